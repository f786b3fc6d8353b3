//! Damaged files either load as a sound scene or are refused.

use maquette::{Limits, Loader, MemorySource, Writer};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{obj, ply, stl};
use crate::fixture::*;

const LIBRARY: &str =
    "newmtl old oak\nKd 1 0.5 0\nd 0.5\nNs 10\nKe 1 2 3\nmap_Kd -s 2 2 -o 1 a.png\nmap_d -mm 0 1 a.png\n";

pub fn exercise(bytes: Vec<u8>, source: &MemorySource) {
    let mut limits = Limits::default();
    limits.decoded_bytes = 1 << 22;
    match Loader::new().limits(limits).load_from(bytes, source) {
        Ok(scene) => {
            let glb = Writer::new().to_glb(&scene).unwrap().0;
            assert_eq!(errors(glb), [""; 0]);
            load(Writer::new().to_usdz(&scene).unwrap().0).unwrap();
        }
        Err(error) => assert!(error.code().is_some(), "{error}"),
    }
}

pub fn odd_word() -> impl Strategy<Value = &'static str> {
    select(&[
        "",
        "0",
        "-1",
        "1",
        "2",
        "7",
        "4294967296",
        "-9999999999999999999",
        "1e39",
        "1e-46",
        "nan",
        "-inf",
        "\\",
        "/",
        "\n",
        "é",
    ])
}

/// `text` with some of its words replaced.
pub fn with_words(text: &str, changes: &[(Index, &str)]) -> Vec<u8> {
    let is_separator = |c: char| " \n/,()[]".contains(c);
    let mut words: Vec<String> = text.split_inclusive(is_separator).map(String::from).collect();
    for (place, word) in changes {
        let old = place.get_mut(&mut words);
        *old = format!("{word}{}", old.trim_start_matches(|c| !is_separator(c)));
    }
    words.concat().into_bytes()
}

fn source(library: Vec<u8>) -> MemorySource {
    let mut source = MemorySource::new();
    source.insert("a.mtl", library);
    source.insert("a.png", swatch(1));
    source
}

fn samples() -> Vec<Vec<u8>> {
    let binary = stl::binary(b"", &[([[0.0; 3], [1.0; 3], [0.0, 1.0, 2.0]], 0x8001), ([[1.0; 3]; 3], 0)]);
    [obj::RICH.into(), stl::TEXT.into(), binary].into_iter().chain(ply::ENCODINGS.map(ply::square)).collect()
}

#[test]
fn every_truncation_is_survived() {
    for sample in samples() {
        (0..sample.len()).for_each(|end| exercise(sample[..end].to_vec(), &source(LIBRARY.into())));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn changed_bytes_are_survived(changes in proptest::collection::vec(any::<(Index, u8)>(), 1..4)) {
        for mut bytes in samples() {
            changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            exercise(bytes, &source(LIBRARY.into()));
        }
    }

    #[test]
    fn changed_words_are_survived(changes in proptest::collection::vec((any::<Index>(), odd_word()), 1..4)) {
        for text in [obj::RICH, stl::TEXT, &String::from_utf8(ply::square("ascii")).unwrap()] {
            exercise(with_words(text, &changes), &source(LIBRARY.into()));
        }
        exercise(obj::RICH.into(), &source(with_words(LIBRARY, &changes)));
    }

    #[test]
    fn any_triangles_come_back_as_they_were(corners in proptest::collection::vec([[-3i8..3, -3i8..3, -3i8..3], [-3i8..3, -3i8..3, -3i8..3], [-3i8..3, -3i8..3, -3i8..3]], 1..200)) {
        let triangles: Vec<_> = corners.iter().map(|triangle| (triangle.map(|corner| corner.map(f32::from)), 0)).collect();
        let expected: Vec<_> = corners.as_flattened().iter().map(|&[x, y, z]| [x, z, -y].map(f64::from)).collect();
        prop_assert_eq!(crate::fixture::corners(&load(stl::binary(b"", &triangles)).unwrap(), None), expected);
    }
}
