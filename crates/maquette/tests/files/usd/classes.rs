//! Classes that other layers override. OpenUSD gives the same result for each of these stages.

use super::composition::composed;
use super::*;
use crate::fixture::assert_says;

/// The places of the triangles of `root`, which can refer to `a.usda` and `b.usda`. `AT1` to `AT4` move a prim.
fn places_of(layers: [&str; 3]) -> Vec<f64> {
    let placed =
        |text: &str| (1..=4u8).fold(text.to_owned(), |text, x| text.replace(&format!("AT{x}"), &moved(x.into())));
    let [root, a, b] = layers.map(|text| layer(&placed(text)));
    let scene = composed(&root, &[("a.usda", a), ("b.usda", b)]);
    assert_eq!(told(&scene.findings), "");
    places(&scene, None)
}

#[test]
fn a_reference_to_a_child_takes_the_overrides_of_its_parents_class() {
    for arc in ["inherits", "specializes"] {
        let root = r#"def "A" (references = @a.usda@</Set/Chair>) {} class "K" { over "Chair" { AT1 } }"#;
        let a = format!(r#"def "Set" ({arc} = </K>) {{ def Mesh "Chair" {{ TRIANGLE }} }}"#);
        assert_eq!(places_of([root, &a, ""]), [1.0], "{arc}");
    }
}

#[test]
fn a_reference_may_lead_to_a_child_that_only_a_class_has() {
    let a = r#"def "Set" (specializes = </K>) {} class "K" { def Mesh "Chair" { TRIANGLE AT2 } }"#;
    assert_eq!(places_of([r#"def "A" (references = @a.usda@</Set/Chair>) {}"#, a, ""]), [2.0]);
    let scene = composed(
        &layer(r#"def "A" (references = @a.usda@</Set/Desk>) {}"#),
        &[("a.usda", layer(&a.replace("AT2", "")))],
    );
    assert_says(told(&scene.findings), &["</Set/Desk>", "there is no such prim"]);
}

#[test]
fn an_override_of_a_class_is_stronger_than_that_of_its_base() {
    let root = r#"def "A" (references = @a.usda@</B>) {} class "Base" { AT1 } class "K" { AT2 }"#;
    let a = r#"def Mesh "B" (inherits = </K>) { TRIANGLE AT3 } class "K" (inherits = </Base>) {}"#;
    assert_eq!(places_of([root, a, ""]), [2.0]);
    assert_eq!(places_of([&root.replace("AT2", ""), a, ""]), [1.0]);
}

#[test]
fn what_a_specialized_prim_inherits_stays_weaker_than_the_reference() {
    let root = r#"def "A" (references = @a.usda@</B>) {} class "Base" { AT1 }"#;
    let a = r#"def Mesh "B" (specializes = </K>) { TRIANGLE AT2 } class "K" (inherits = </Base>) { AT3 }"#;
    assert_eq!(places_of([root, a, ""]), [2.0]);
    assert_eq!(places_of([root, &a.replace("AT2", ""), ""]), [1.0]);
}

#[test]
fn an_override_gets_the_arcs_of_its_own_ancestors() {
    let root = r#"def "A" (references = @a.usda@</B>) {} class "Kinds" (references = @b.usda@</Library>) {}"#;
    let a = r#"def Mesh "B" (inherits = </Kinds/K>) { TRIANGLE AT1 }"#;
    assert_eq!(places_of([root, a, r#"def "Library" { def "K" { AT2 } }"#]), [2.0]);
}

#[test]
fn the_nearest_override_of_a_specialized_prim_is_the_strongest() {
    let root = r#"def "A" (references = @a.usda@</B> specializes = </Own>) {} class "K" { AT1 } class "Own" { AT4 }"#;
    let a = r#"def "B" (references = @b.usda@</C>) {} class "K" { AT2 }"#;
    let b = r#"def Mesh "C" (specializes = </K>) { TRIANGLE } class "K" { AT3 }"#;
    let mut layers = [root, a, b].map(String::from);
    for x in 1..=4u8 {
        assert_eq!(places_of(layers.each_ref().map(|text| &**text)), [f64::from(x)]);
        layers = layers.map(|text| text.replace(&format!("AT{x}"), ""));
    }
}

#[test]
fn a_class_inside_a_model_is_overridden_inside_each_reference_to_it() {
    let root =
        r#"def "A" (references = @a.usda@</B>) { class "K" { AT2 } } def "Other" (references = @a.usda@</B>) {}"#;
    let a = r#"def "B" { class "K" { AT1 } def Mesh "Part" (inherits = </B/K>) { TRIANGLE } }"#;
    assert_eq!(places_of([root, a, ""]), [2.0, 1.0]);
}

#[test]
fn a_class_that_two_arcs_reach_has_the_strength_of_the_stronger() {
    let root = r#"def "A" (references = @a.usda@</B> payload = @a.usda@</C>) {} class "K" { AT1 }"#;
    let a = r#"def Mesh "B" (inherits = </K>) { TRIANGLE } def "C" (specializes = </K>) { AT2 }"#;
    assert_eq!(places_of([root, a, ""]), [1.0]);
}
