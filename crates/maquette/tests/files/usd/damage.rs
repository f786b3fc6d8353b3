//! Damaged layers and packages either load as a sound scene or are refused.

use maquette::MemorySource;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::animation::{RIG, timed};
use super::materials::{DIFFUSE, image, textured_layer};
use super::*;
use crate::fixture::{assert_alike, assert_says};
use crate::meshes::damage::{exercise, odd_word, with_words};
use crate::meshes::load_with;

const COMPOSED: &str = r#"
class "Class" { float xformOp:rotateY.timeSamples = { 10: 0, 20: 400, } }
def Xform "A" (inherits = </Class> variantSets = "v" variants = { string v = "x" } customData = { int n = 1 }) {
    uniform token[] xformOpOrder = [ "xformOp:rotateY" ]
    variantSet "v" = { "x" { def Capsule "C" { double radius = 2 } } }
    def Camera "Eye" { float focalLength = 20 float2 clippingRange = (1, 9) }
    def SphereLight "Bulb" { float inputs:intensity = 3 } }
def PointInstancer "I" { rel prototypes = [</I/B>] int[] protoIndices = [0, 0] point3f[] positions = [(0, 0, 0), (1, 2, 3)]
    quath[] orientations = [(1, 0, 0, 0), (0, 1, 0, 0)]
    def "B" (references = </A> (offset = 2; scale = 3) instanceable = true) {} }"#;

fn source() -> MemorySource {
    let mut source = MemorySource::new();
    source.insert("maps/a.png", image());
    source
}

fn texts() -> [String; 3] {
    [timed(RIG), timed(COMPOSED), textured_layer(DIFFUSE, "float4 inputs:bias = (0, 1, 0, 0)")]
}

/// A package, and the binary layer in it.
fn binaries() -> [Vec<u8>; 2] {
    let package = usdz(&loaded(timed(RIG))).0;
    [entries(&package)[0].2.to_vec(), package]
}

#[test]
fn truncations_are_survived_and_a_cut_binary_is_refused() {
    for text in texts() {
        assert!(!loaded(&text).meshes.is_empty());
        (0..text.len()).step_by(3).for_each(|end| exercise(text.as_bytes()[..end].to_vec(), &source()));
    }
    for binary in binaries() {
        assert_eq!(loaded(&binary).skins.len(), 1);
        (0..binary.len()).step_by(7).for_each(|end| assert!(load_with(&binary[..end], &[]).is_err(), "{end}"));
    }
}

#[test]
fn a_table_that_claims_a_trillion_rows_is_refused() {
    let [mut layer, _] = binaries();
    let offset = |at: usize| u64::from_le_bytes(*layer[at..].first_chunk().unwrap()) as usize;
    let tokens = offset(offset(16) + 24);
    layer[tokens..][..8].copy_from_slice(&(1u64 << 40).to_le_bytes());
    assert_says(load_with(&layer, &[]).unwrap_err(), &["`decoded-bytes` limit"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn changed_bytes_are_survived(changes in proptest::collection::vec(any::<(Index, u8)>(), 1..4)) {
        for mut bytes in texts().map(String::into_bytes).into_iter().chain(binaries()) {
            changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            exercise(bytes, &source());
        }
    }

    #[test]
    fn changed_numbers_are_survived(changes in proptest::collection::vec((any::<Index>(), odd_word()), 1..4)) {
        for text in texts() {
            exercise(with_words(&text, &changes), &source());
            let mut parts = Vec::from_iter(text.split_inclusive(['0', '1', '2']).map(String::from));
            for (place, word) in &changes {
                let part = place.get_mut(&mut parts);
                part.pop();
                part.push_str(word);
            }
            exercise(parts.concat().into_bytes(), &source());
        }
    }

    #[test]
    fn any_triangles_come_back_from_text_and_from_binary(indices in proptest::collection::vec([0..300u32, 0..300u32, 0..300u32], 1..80)) {
        let point = |index: u32| [f64::from(index), f64::from(index % 7), 0.5];
        let points = Vec::from_iter((0..300).map(point).map(|[x, y, z]| (x, y, z)));
        let (counts, indices) = (vec![3; indices.len()], indices.as_flattened());
        let scene = stage(&format!(
            "def Mesh \"M\" {{ point3f[] points = {points:?} int[] faceVertexCounts = {counts:?} int[] faceVertexIndices = {indices:?} }}"
        ));
        let expected = Vec::from_iter(indices.iter().copied().map(point));
        prop_assert_eq!(&corners(&scene, None), &expected);
        assert_alike(&corners(&loaded(usdz(&scene).0), None), &expected, 0.0);
    }
}
