//! Bindings, UsdPreviewSurface and textures.

use maquette::{AlphaMode, Attribute, Factor, Slot, Wrap};

use super::*;
use crate::fixture::{assert_says, png};
use crate::meshes::{assert_near, at_corners, load_with, material, primitives};

fn plain(name: &str) -> String {
    format!(
        r#"def Material "{name}" {{ token outputs:surface.connect = <S.outputs:surface>
        def Shader "S" {{ uniform token info:id = "UsdPreviewSurface" }} }}"#
    )
}

fn bound_names(body: &str) -> Vec<String> {
    let scene = stage(&[plain("A"), plain("B"), plain("C"), body.to_owned()].join("\n"));
    (0..primitives(&scene).len()).map(|at| material(&scene, at).name.clone().unwrap_or_default()).collect()
}

/// A triangle whose surface has the inputs `surface`, and whose texture shader `T` has the inputs `texture`.
pub fn textured_layer(surface: &str, texture: &str) -> String {
    layer(&format!(
        r#"def Mesh "Mesh" {{ TRIANGLE rel material:binding = </M>
            texCoord2f[] primvars:st = [(0, 0), (0, 0), (0, 0)] (interpolation = "vertex")
            texCoord2f[] primvars:other = [(0, 0), (1, 0), (0, 1)] (interpolation = "vertex") }}
        def Material "M" {{ token outputs:surface.connect = </M/S.outputs:surface> string inputs:set = "other"
            def Shader "S" {{ uniform token info:id = "UsdPreviewSurface" {surface} }}
            def Shader "T" {{ uniform token info:id = "UsdUVTexture" asset inputs:file = @maps/a.png@
                float2 inputs:st.connect = </M/X.outputs:result> {texture} }}
            def Shader "X" {{ uniform token info:id = "UsdTransform2d" float2 inputs:in.connect = </M/R.outputs:result>
                float inputs:rotation = 90 float2 inputs:scale = (2, 3) float2 inputs:translation = (0.25, 0.5) }}
            def Shader "R" {{ uniform token info:id = "UsdPrimvarReader_float2" string inputs:varname.connect = </M.inputs:set> }} }}"#
    ))
}

pub fn image() -> Vec<u8> {
    png(1, 1, |_, _| [200, 100, 50, 128])
}

fn textured(surface: &str, texture: &str) -> Scene {
    load_with(textured_layer(surface, texture), &[("maps/a.png", &image())]).unwrap()
}

fn texel(scene: &Scene, slot: Slot) -> &[u8] {
    &scene[material(scene, 0).texture(slot).unwrap().image].pixels.as_ref().unwrap().levels[0]
}

pub const DIFFUSE: &str = "color3f inputs:diffuseColor.connect = </M/T.outputs:rgb>";

#[test]
fn the_nearest_binding_wins_unless_an_ancestor_is_stronger() {
    let tree = |strength| {
        format!(
            r#"def Xform "X" {{ rel material:binding = </A> (bindMaterialAs = "{strength}")
            def Mesh "Inherits" {{ TRIANGLE }} def Mesh "Own" {{ TRIANGLE rel material:binding = </B> }}
            def Mesh "Preview" {{ TRIANGLE rel material:binding = </B> rel material:binding:preview = </C> }} }}"#
        )
    };
    assert_eq!(bound_names(&tree("weakerThanDescendants")), ["A", "B", "C"]);
    assert_eq!(bound_names(&tree("strongerThanDescendants")), ["A", "A", "C"]);
}

#[test]
fn collections_and_subsets_bind_materials() {
    let collected = r#"def Xform "X" { rel material:binding = </A> rel material:binding:collection:red = [</X.collection:red>, </B>]
        rel collection:red:includes = </X> rel collection:red:excludes = </X/Out>
        def Mesh "In" { TRIANGLE } def Mesh "Out" { TRIANGLE } }"#;
    assert_eq!(bound_names(collected), ["B", "A"]);
    let divided = r#"def Cube "Cube" { rel material:binding = </A>
        def GeomSubset "Top" { int[] indices = [2, 3] rel material:binding = </B> } }"#;
    assert_eq!(bound_names(divided), ["A", "B"]);
    let scene = stage(&[plain("A"), plain("B"), divided.to_owned()].join("\n"));
    assert_eq!(Vec::from_iter(primitives(&scene).iter().map(|primitive| primitive.triangle_count())), [8, 4]);
}

#[test]
fn values_and_defaults_become_factors() {
    let scene =
        textured("float inputs:opacity = 0.5 color3f inputs:emissiveColor = (4, 2, 0) float inputs:clearcoat = 1", "");
    let factors = [
        Factor::BaseColor,
        Factor::Roughness,
        Factor::Metallic,
        Factor::Emissive,
        Factor::EmissiveStrength,
        Factor::ClearcoatRoughness,
    ];
    let found = factors.map(|factor| material(&scene, 0).factor(factor)).concat();
    assert_near(&found, &[0.18, 0.18, 0.18, 0.5, 0.5, 0.0, 1.0, 0.5, 0.0, 4.0, 0.01]);
    assert_eq!((material(&scene, 0).alpha_mode, scene.images.len()), (AlphaMode::Blend, 0));
    let specular = textured("int inputs:useSpecularWorkflow = 1 color3f inputs:specularColor = (0.04, 0.08, 0)", "");
    assert_near(material(&specular, 0).factor(Factor::SpecularColor), &[1.0, 2.0, 0.0]);
}

/// Where the corners of the first primitive sample the base colour, with the origin at the top left.
pub fn sampled_uvs(scene: &Scene) -> Vec<f32> {
    let texture = material(scene, 0).texture(Slot::BaseColor).unwrap();
    let uvs = at_corners::<2>(primitives(scene)[0], Attribute::TexCoord(texture.uv_set));
    uvs.iter().flat_map(|[u, v]| texture.transform.rows().map(|row| row[0] * u + row[1] * v + row[2])).collect()
}

#[test]
fn a_texture_has_its_coordinates_transform_wrap_modes_and_scale() {
    let surface =
        format!("{DIFFUSE} float inputs:opacity.connect = </M/T.outputs:a> float inputs:opacityThreshold = 0.25");
    let scene = textured(
        &surface,
        "token inputs:wrapS = \"mirror\" token inputs:wrapT = \"clamp\" float4 inputs:scale = (1, 0.5, 0, 0.75)",
    );
    // USD scales, turns and moves (0, 0), (1, 0) and (0, 1) to (0.25, 0.5), (0.25, 2.5) and (-2.75, 0.5).
    assert_near(&sampled_uvs(&scene), &[0.25, 0.5, 0.25, -1.5, -2.75, 0.5]);
    let found = material(&scene, 0);
    assert_eq!(found.texture(Slot::BaseColor).unwrap().sampler.wrap, [Wrap::Mirror, Wrap::Clamp]);
    assert_eq!((found.factor(Factor::BaseColor), found.alpha_mode), (&[1.0, 0.5, 0.0, 0.75][..], AlphaMode::Mask));
    assert_eq!((found.scalar(Factor::AlphaCutoff), scene.images.len()), (0.25, 1));
}

#[test]
fn channels_biases_and_colour_spaces_that_a_scene_lacks_are_baked() {
    let scalars = "float inputs:roughness.connect = </M/T.outputs:r> float inputs:metallic.connect = </M/T.outputs:a>";
    assert_eq!(texel(&textured(scalars, ""), Slot::MetallicRoughness)[1..3], [200, 128]);
    let inverted = "float4 inputs:scale = (-1, 1, 1, 1) float4 inputs:bias = (1, 0, 0, 0)";
    assert_eq!(texel(&textured(scalars, inverted), Slot::MetallicRoughness)[1], 55);
    assert_eq!(
        texel(&textured(scalars, "token inputs:sourceColorSpace = \"sRGB\""), Slot::MetallicRoughness)[1..3],
        [147, 128]
    );
    assert_eq!(texel(&textured(DIFFUSE, "token inputs:sourceColorSpace = \"raw\""), Slot::BaseColor)[0], 229);
    let normal = "normal3f inputs:normal.connect = </M/T.outputs:rgb>";
    let direct_x = "float4 inputs:scale = (2, -2, 2, 1) float4 inputs:bias = (-1, 1, -1, 0)";
    assert_eq!(texel(&textured(normal, direct_x), Slot::Normal)[..3], [200, 155, 50]);
    assert_eq!(texel(&textured(normal, ""), Slot::Normal)[..3], [200, 100, 50]);
    assert_eq!(
        texel(&textured(&format!("{DIFFUSE} float inputs:opacity = 0.5"), ""), Slot::BaseColor),
        [200, 100, 50, 255]
    );
}

#[test]
fn textures_are_found_in_packages_and_never_outside_the_folder() {
    let text = textured_layer(DIFFUSE, "");
    let scene = loaded(package(&[("root.usda", text.as_bytes()), ("Maps/A.png", &image())]));
    assert_eq!(texel(&scene, Slot::BaseColor), [200, 100, 50, 128]);
    let folder = Folder::new();
    folder.put("a.png", image());
    let scene = maquette::load(folder.put("model/a.usda", text.replace("maps/a", "../a"))).unwrap();
    assert_says(told(&scene.findings), &["IMAGE_MISSING /M/T", "outside the model's folder"]);
    assert!(scene.images.is_empty());
}

#[test]
fn other_shaders_and_circular_connections_are_named() {
    let other = loaded(textured_layer("", "").replace("UsdPreviewSurface", "PxrSurface"));
    assert_says(told(&other.findings), &["USD_NOT_CARRIED /M/S the shader PxrSurface was left out"]);
    let circular = textured("float inputs:ior.connect = </M/S.inputs:ior>", "");
    assert_says(told(&circular.findings), &["inputs:ior form a cycle"]);
}
