//! Layers, arcs and packages.

use maquette::{Loader, Scene, codes};

use super::*;
use crate::fixture::assert_says;
use crate::meshes::load_with;

pub(super) fn composed(root: &str, files: &[(&str, String)]) -> Scene {
    load_with(root, &Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_bytes())))).unwrap()
}

fn asset(x: f32) -> String {
    layer_with("defaultPrim = \"A\"", &format!("def Mesh \"A\" {{\nTRIANGLE {} }}", moved(x)))
}

#[test]
fn an_earlier_sublayer_is_stronger_and_paths_start_at_their_layer() {
    let root = layer_with("subLayers = [@parts/strong.usda@, @parts/weak.usda@]", "");
    let weak = layer(&format!("def \"A\" (references = @./mesh.usda@) {{ {} }}", moved(1.0)));
    let strong = layer("over \"A\" { double3 xformOp:translate = (2, 0, 0) }");
    let scene =
        composed(&root, &[("parts/strong.usda", strong), ("parts/weak.usda", weak), ("parts/mesh.usda", asset(3.0))]);
    assert_eq!((places(&scene, None), told(&scene.findings)), (vec![2.0], String::new()));
}

#[test]
fn layers_in_two_folders_that_spell_a_reference_alike_add_both() {
    let part = || layer("def Xform \"A\" (prepend references = @./part.usda@) {}");
    let holding = |name, x| layer(&format!("def \"P\" {{ def Mesh \"{name}\" {{ TRIANGLE {} }} }}", moved(x)));
    let files = [
        ("a/top.usda", part()),
        ("a/part.usda", holding("L", 1.0)),
        ("b/top.usda", part()),
        ("b/part.usda", holding("R", 2.0)),
    ];
    assert_eq!(
        places(&composed(&layer_with("subLayers = [@a/top.usda@, @b/top.usda@]", ""), &files), None),
        [2.0, 1.0]
    );
}

#[test]
fn arcs_are_local_inherits_variants_references_payloads_and_specializes_in_that_order() {
    let arcs = [
        "inherits = </Class>",
        "variants = { string v = \"on\" }",
        "references = @reference.usda@",
        "payload = @payload.usda@",
        "specializes = </Base>",
    ];
    for first in 0..arcs.len() {
        let root = layer(&format!(
            "class \"Class\" {{ {} }}\nclass \"Base\" {{ {} }}
            def Mesh \"A\" (variantSets = \"v\"\n{}) {{ TRIANGLE variantSet \"v\" = {{ \"on\" {{ {} }} \"off\" {{ }} }} }}",
            moved(0.0),
            moved(4.0),
            arcs[first..].join("\n"),
            moved(1.0),
        ));
        let scene = composed(&root, &[("reference.usda", asset(2.0)), ("payload.usda", asset(3.0))]);
        assert_eq!(places(&scene, None), [first as f64]);
    }
}

#[test]
fn a_referencing_layer_chooses_variants_and_overrides_classes() {
    let variants = format!("variantSet \"v\" = {{ \"near\" {{ {} }} \"far\" {{ {} }} }}", moved(1.0), moved(2.0));
    for arc in ["inherits", "specializes"] {
        let model = layer(&format!(
            "def Mesh \"A\" (variantSets = \"v\"\nvariants = {{ string v = \"near\" }}) {{ TRIANGLE {variants} }}
            def Mesh \"B\" ({arc} = </Class>) {{ TRIANGLE }}\nclass \"Class\" {{ {} }}",
            moved(3.0)
        ));
        let root = layer(
            r#"def "Plain" (references = @m.usda@</A>) {}
            def "Chosen" (references = @m.usda@</A> variants = { string v = "far" }) {}
            def "Classed" (references = @m.usda@</B>) {}
            class "Class" { double3 xformOp:translate = (4, 0, 0) }"#,
        );
        assert_eq!(places(&composed(&root, &[("m.usda", model)]), None), [1.0, 2.0, 4.0], "{arc}");
    }
}

#[test]
fn overs_classes_and_inactive_prims_are_not_shown() {
    let scene = stage(
        r#"over Mesh "Over" { TRIANGLE }
        class Xform "Class" { def Mesh "Inside" { TRIANGLE } }
        def Xform "Off" (active = false) { def Mesh "Inside" { TRIANGLE } }
        def Mesh "Shown" { TRIANGLE }"#,
    );
    assert_eq!(Vec::from_iter(scene.nodes.iter().map(|node| node.name.as_deref())), [Some("Shown")]);
}

#[test]
fn instances_share_a_mesh_and_ignore_overrides_below_them() {
    let copy = |name, x| {
        format!(
            "def Xform \"{name}\" (instanceable = true\nreferences = </P>) {{ {} over \"M\" {{ {} }} }}\n",
            moved(x),
            moved(9.0)
        )
    };
    let scene =
        stage(&format!("class \"P\" {{ def Mesh \"M\" {{ TRIANGLE }} }}\n{}{}", copy("A", 1.0), copy("B", 2.0)));
    assert_eq!((places(&scene, None), scene.meshes.len(), scene.materials.len()), (vec![1.0, 2.0], 1, 1));
}

#[test]
fn offsets_and_rates_of_layers_map_time() {
    let moving = r#"def Mesh "A" { TRIANGLE
        double3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 10: (10, 0, 0) }
        uniform token[] xformOpOrder = ["xformOp:translate"] }
        def "Copy" (references = </A>) {}"#;
    let root = layer_with("timeCodesPerSecond = 20\nsubLayers = [@a.usda@ (offset = 20; scale = 2)]", "");
    let scene = composed(&root, &[("a.usda", layer_with("timeCodesPerSecond = 10", moving))]);
    assert_eq!((scene.clips[0].end, places(&scene, Some(2.0))), (3.0, vec![5.0, 5.0]));
}

#[test]
fn a_missing_layer_is_named_and_a_damaged_one_is_an_error_with_its_line() {
    let root = layer("def \"A\" (payload = @gone.usda@) {}\ndef Mesh \"B\" { TRIANGLE }");
    let scene = composed(&root, &[]);
    assert_eq!(places(&scene, None), [0.0]);
    assert_says(told(&scene.findings), &["FILE_MISSING /A", "gone.usda"]);
    let error = load_with(&root, &[("gone.usda", b"#usda 1.0\n\ndef Mesh {")]).unwrap_err();
    assert_says(error, &["gone.usda", "line 3", "expected"]);
}

#[test]
fn layers_outside_the_folder_need_a_root() {
    let folder = Folder::new();
    let outside = folder.put("other/a.usda", asset(1.0));
    let root = format!(
        "def \"A\" (references = @../other/a.usda@) {{}}\ndef \"B\" (references = @{}@) {{}}",
        outside.display()
    );
    let path = folder.put("model/SCENE.USD", layer(&root));
    let confined = maquette::load(&path).unwrap();
    assert_eq!(confined.meshes.len(), 0);
    assert_says(folder.run("info model/SCENE.USD").err, &["--root", "an absolute path is never opened"]);
    assert_eq!(places(&Loader::new().root(folder.path("")).load(&path).unwrap(), None), [1.0]);
}

#[test]
fn a_package_opens_its_first_layer_and_packages_inside_it() {
    let inner = package(&[("a.usda", asset(1.0).as_bytes()), ("b.usda", asset(2.0).as_bytes())]);
    let root = layer("def \"A\" (references = @in/p.usdz@) {}\ndef \"B\" (references = @in/p.usdz[b.usda]@) {}");
    let scene =
        loaded(package(&[("z.usda", root.as_bytes()), ("a.usda", asset(7.0).as_bytes()), ("in/p.usdz", &inner)]));
    assert_eq!((places(&scene, None), scene.asset.format.as_deref()), (vec![1.0, 2.0], Some("USDZ")));
}

#[test]
fn a_zip_download_opens_its_topmost_layer() {
    let root = layer("def \"A\" (references = @parts/a.usda@) { double3 xformOp:translate = (2, 0, 0) }");
    let archive = package(&[("chair/parts/a.usda", asset(1.0).as_bytes()), ("chair/chair.usda", root.as_bytes())]);
    assert_eq!(places(&maquette::load(Folder::new().put("chair.zip", archive)).unwrap(), None), [2.0]);
}

#[test]
fn cycles_are_cut_and_named() {
    let root = layer_with(
        "subLayers = [@a.usda@]",
        r#"def Mesh "A" (references = </B>) { TRIANGLE }
        def "B" (references = </A>) {}
        def "C" { def "D" (inherits = </C>) {} }"#,
    );
    let scene = composed(&root, &[("a.usda", layer_with("subLayers = [@a.usda@]", ""))]);
    assert_eq!(places(&scene, None), [0.0, 0.0]);
    assert_says(told(&scene.findings), &["USD_NOT_CARRIED", "it forms a cycle"]);
}

#[test]
fn a_class_that_a_reference_maps_onto_an_ancestor_ends() {
    let root = layer("def Xform \"Top\" (references = @a.usda@</Class>) {}");
    let a = layer("def \"Class\" { def Xform \"Child\" (references = @b.usda@</B>) {} }");
    let scene = composed(&root, &[("a.usda", a), ("b.usda", layer("def \"B\" (inherits = </Class>) {}"))]);
    assert_eq!(scene.nodes.len(), 2);
}

#[test]
fn references_that_multiply_are_refused_before_they_take_the_memory() {
    let level = |n| {
        format!(
            "class \"L{n}\" {{ def \"a\" (references = </L{0}>) {{}} def \"b\" (references = </L{0}>) {{}} }}\n",
            n + 1
        )
    };
    let text = layer(&format!("{}class \"L40\" {{}}", String::from_iter((0..40).map(level))));
    let mut limits = maquette::Limits::default();
    limits.decoded_bytes = 1 << 28;
    let error = Loader::new().limits(limits).load_bytes(text.into_bytes()).unwrap_err();
    assert_says(error, &["prims", "`items` limit"]);
}

#[test]
fn deep_nesting_and_long_chains_are_refused() {
    let nested = "def \"a\" {".repeat(50_000) + &"}".repeat(50_000);
    let chain = String::from_iter((0..500).map(|n| format!("def \"P{n}\" (references = </P{}>) {{}}\n", n + 1)));
    for (text, why) in [(nested, "nested more than 1024 deep"), (chain, "64 in a row")] {
        let error = load_with(layer(&text), &[]).unwrap_err();
        assert_eq!(error.code(), Some(codes::LIMIT_EXCEEDED));
        assert_says(error, &[why]);
    }
}
