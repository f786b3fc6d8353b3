use maquette::*;

use crate::fbx_text::*;
use crate::fixtures::{assert_near, codes};

/// One row of texels as a TGA file, the simplest format that has alpha.
pub fn tga(texels: &[[u8; 4]]) -> Vec<u8> {
    let header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, texels.len() as u8, 0, 1, 0, 32, 8];
    header.into_iter().chain(texels.iter().flat_map(|&[r, g, b, a]| [b, g, r, a])).collect()
}

fn grey(levels: &[u8]) -> Vec<u8> {
    tga(&levels.iter().map(|&level| [level, level, level, 255]).collect::<Vec<_>>())
}

pub fn painted(properties: &[String]) -> (Fbx, u64) {
    let mut fbx = Fbx::default();
    let node = fbx.node("square", ROOT, &[]);
    fbx.square(node, &[layer("UV", 1, "AllSame", "UV", &[0.5, 0.5], None)]);
    let material = fbx.material(node, "paint", properties);
    (fbx, material)
}

fn texels(scene: &Scene, slot: Slot) -> Vec<u8> {
    scene[scene.materials[0].texture(slot).unwrap().image].pixels.as_ref().unwrap().levels[0].to_vec()
}

#[test]
fn phong_is_a_plain_non_metal() {
    let shiny = [
        vector("DiffuseColor", [1.0, 0.5, 0.0]),
        number("DiffuseFactor", 0.8),
        vector("SpecularColor", [0.5; 3]),
        number("ShininessExponent", 30.0),
    ];
    let scene =
        painted(&[&shiny[..], &[vector("EmissiveColor", [1.0, 0.5, 0.0]), number("EmissiveFactor", 4.0)]].concat())
            .0
            .load();
    let factors = [Factor::BaseColor, Factor::Metallic, Factor::Roughness, Factor::Emissive, Factor::EmissiveStrength];
    assert_near(
        factors.map(|factor| scene.materials[0].factor(factor)).concat(),
        [0.8, 0.4, 0.0, 1.0, 0.0, 0.5, 1.0, 0.5, 0.0, 4.0],
        1e-6,
    );
}

#[test]
fn opacity_is_found_whichever_tool_wrote_it() {
    let (factor, tint) = (|value| number("TransparencyFactor", value), |value| vector("TransparentColor", [value; 3]));
    let cases = [
        ("Maya, solid", vec![factor(1.0), tint(0.0)], 1.0),
        ("Maya, glass", vec![factor(1.0), tint(0.75)], 0.25),
        ("3ds Max, solid", vec![factor(0.0), tint(1.0)], 1.0),
        ("3ds Max, glass", vec![factor(0.75), tint(1.0), number("Opacity", 1.0)], 0.25),
        ("Blender, glass", vec![factor(0.75), tint(0.8), number("Opacity", 0.25)], 0.25),
        ("a factor alone", vec![factor(0.75)], 0.25),
        ("opacity alone", vec![number("Opacity", 0.25)], 0.25),
        ("opacity written as transparency", vec![factor(1.0), tint(1.0)], 1.0),
    ];
    for (tool, properties, opacity) in cases {
        let scene = painted(&properties).0.load();
        let mode = if opacity < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
        assert_eq!(
            (scene.materials[0].factor(Factor::BaseColor)[3], scene.materials[0].alpha_mode),
            (opacity, mode),
            "{tool}"
        );
    }
}

#[test]
fn textures_are_found_wherever_they_have_gone_and_replace_the_colour() {
    let cases = [
        (r"C:\Users\artist\work\wood.tga", "wood.tga"),
        (r"maps\Wood.TGA", "maps/wood.tga"),
        (r"..\..\sourceimages\wood.tga", "textures/wood.tga"),
        ("wood.psd", "wood.tga"),
        ("bois_é.tga", "bois_é.tga"),
    ];
    for (stated, shipped) in cases {
        let (mut fbx, material) = painted(&[vector("DiffuseColor", [0.0; 3])]);
        fbx.texture(material, "DiffuseColor", stated, &[]);
        let scene = fbx.load_with(&[(shipped, grey(&[9]))]);
        assert_eq!(
            (texels(&scene, Slot::BaseColor), scene.images[0].path.as_deref()),
            (vec![9, 9, 9, 255], Some(shipped))
        );
        assert_eq!(scene.materials[0].factor(Factor::BaseColor), [1.0; 4]);
    }
}

#[test]
fn a_missing_or_broken_texture_leaves_the_plain_colour_and_one_warning() {
    for (files, code) in
        [(vec![], "IMAGE_MISSING"), (vec![("wood.tga", b"not a picture".to_vec())], "IMAGE_UNDECODABLE")]
    {
        let (mut fbx, material) = painted(&[vector("DiffuseColor", [0.5, 0.25, 0.0])]);
        fbx.texture(material, "DiffuseColor", "wood.tga", &[]);
        fbx.texture(material, "EmissiveColor", "wood.tga", &[]);
        let scene = fbx.load_with(&files);
        assert_eq!(
            (scene.materials[0].factor(Factor::BaseColor), codes(&scene.findings)),
            (&[0.5, 0.25, 0.0, 1.0][..], vec![code])
        );
        assert_eq!(scene.materials[0].factor(Factor::Emissive), [0.0; 3]);
    }
}

#[test]
fn embedded_bytes_serve_every_texture_that_names_them() {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let sextets = |bytes: &[u8]| {
        [18, 12, 6, 0].map(|shift| {
            char::from(DIGITS[(u32::from_be_bytes([0, bytes[0], bytes[1], bytes[2]]) >> shift & 63) as usize])
        })
    };
    let base64: String = grey(&[1, 2, 3]).chunks(3).flat_map(sextets).collect();
    let (mut fbx, material) = painted(&[number("EmissiveFactor", 1.0)]);
    let first = fbx.texture(material, "DiffuseColor", r"D:\gone\skin.tga", &[]);
    fbx.texture(material, "EmissiveColor", r"D:\gone\skin.tga", &[]);
    let video = fbx.object(
        "Video",
        "skin",
        "Clip",
        &[],
        &format!("RelativeFilename: \"D:\\gone\\skin.tga\"\nContent: , \"{base64}\"\n"),
    );
    fbx.connect(video, first);
    let scene = fbx.load_with(&[("skin.tga", grey(&[200]))]);
    assert_eq!((scene.images.len(), texels(&scene, Slot::BaseColor)[4], texels(&scene, Slot::Emissive)[8]), (1, 2, 3));
    assert_eq!(scene.findings, []);
}

#[test]
fn a_texture_keeps_its_uv_set_wrapping_and_placement() {
    let (mut fbx, material) = painted(&[]);
    let placement = [
        vector("Translation", [0.25, 0.5, 0.0]),
        vector("Rotation", [0.0, 0.0, 90.0]),
        vector("Scaling", [2.0, 3.0, 1.0]),
    ];
    fbx.texture(
        material,
        "DiffuseColor",
        "wood.tga",
        &[&placement[..], &[text("UVSet", "UV1"), integer("WrapModeV", 1)]].concat(),
    );
    let scene = fbx.load_with(&[("wood.tga", grey(&[9]))]);
    let texture = scene.materials[0].texture(Slot::BaseColor).unwrap();
    assert_eq!((texture.uv_set, texture.sampler.wrap), (1, [Wrap::Repeat, Wrap::Clamp]));
    // In the file, (0.1, 0.2) is scaled to (0.2, 0.6), turned to (-0.6, 0.2) and moved to (-0.35, 0.7).
    assert_near(texture.transform.rows().map(|[u, v, one]| u * 0.1 + v * 0.8 + one), [-0.35, 0.3], 1e-6);
}

#[test]
fn an_opacity_map_goes_into_the_colours_alpha() {
    for (alphas, mode) in [([0, 255], AlphaMode::Mask), ([100, 255], AlphaMode::Blend)] {
        let (mut fbx, material) = painted(&[]);
        fbx.texture(material, "DiffuseColor", "leaf.tga", &[]);
        fbx.texture(material, "TransparentColor", "mask.tga", &[]);
        let scene = fbx.load_with(&[("leaf.tga", tga(&[[1, 2, 3, 255]])), ("mask.tga", grey(&alphas))]);
        assert_eq!(
            (texels(&scene, Slot::BaseColor), scene.materials[0].alpha_mode),
            (vec![1, 2, 3, alphas[0], 1, 2, 3, 255], mode)
        );
    }
}

#[test]
fn a_colour_textures_own_alpha_counts_only_as_a_clean_cut_out_in_a_png() {
    let png = |texels: &[[u8; 4]]| {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, texels.len() as u32, 1);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(texels.as_flattened()).unwrap();
        bytes
    };
    let (net, gloss) = ([[0; 4], [255; 4]], [[90; 4], [255; 4]]);
    for (image, mode) in
        [(png(&net), AlphaMode::Mask), (png(&gloss), AlphaMode::Opaque), (tga(&net), AlphaMode::Opaque)]
    {
        let (mut fbx, material) = painted(&[]);
        fbx.texture(material, "DiffuseColor", "net", &[]);
        assert_eq!(fbx.load_with(&[("net", image)]).materials[0].alpha_mode, mode);
    }
}

#[test]
fn a_physical_materials_maps_are_packed_as_gltf_wants() {
    let class = [integer("3dsMax|ClassIDa", 1_030_429_932), integer("3dsMax|ClassIDb", -559_038_463)];
    let values = [number("3dsMax|Parameters|metalness", 0.75), number("3dsMax|Parameters|roughness", 0.25)];
    let (mut fbx, material) = painted(&[class, values].concat());
    let scene = fbx.load_with(&[]);
    assert_eq!([Factor::Metallic, Factor::Roughness].map(|factor| scene.materials[0].scalar(factor)), [0.75, 0.25]);

    for name in ["roughness", "metalness", "bump"] {
        fbx.texture(material, &format!("3dsMax|Parameters|{name}_map"), &format!("{name}.tga"), &[]);
    }
    let files = |bump| [("roughness.tga", grey(&[10, 20])), ("metalness.tga", grey(&[200])), ("bump.tga", bump)];
    let scene = fbx.load_with(&files(tga(&[[128, 128, 255, 255]])));
    assert_eq!(texels(&scene, Slot::MetallicRoughness), [255, 10, 200, 255, 255, 20, 200, 255]);
    assert_eq!((scene.materials[0].scalar(Factor::Metallic), texels(&scene, Slot::Normal)[2]), (1.0, 255));

    let scene = fbx.load_with(&files(grey(&[128])));
    assert_eq!((texels(&scene, Slot::Normal), codes(&scene.findings)), (vec![128, 128, 255, 255], vec![]));
}

#[test]
fn a_height_map_becomes_a_normal_map_that_leans_downhill() {
    let (mut fbx, material) = painted(&[number("BumpFactor", 0.5)]);
    fbx.texture(material, "Bump", "bump.tga", &[]);
    // 200 texels wide, so white stands 2 texels above black, and this ramp rises by half a texel for each.
    let mut heights = [0; 200];
    heights[100..105].copy_from_slice(&[0, 64, 128, 191, 255]);
    let mut image = grey(&heights);
    let scene = fbx.load_with(&[("bump.tga", image.clone())]);
    let normal = |scene: &Scene, at: usize| {
        texels(scene, Slot::Normal)[4 * at..][..3].iter().map(|&code| f32::from(code) / 127.5 - 1.0).collect::<Vec<_>>()
    };
    assert_near(normal(&scene, 102), [-0.447, 0.0, 0.894], 0.01);
    assert_near(normal(&scene, 50), [0.0, 0.0, 1.0], 0.01);
    assert_eq!((scene.materials[0].scalar(Factor::NormalScale), codes(&scene.findings)), (0.5, vec![]));

    // A TGA starts at the bottom, so as one column the ramp rises towards the top, and its normal leans down.
    (image[12], image[14]) = (1, 200);
    assert_near(normal(&fbx.load_with(&[("bump.tga", image)]), 199 - 102), [0.0, -0.447, 0.894], 0.01);
}

#[test]
fn blenders_colours_are_read_as_blender_reads_them() {
    let mut fbx = Fbx::default();
    let node = fbx.node("square", ROOT, &[]);
    fbx.square(node, &[layer("Color", 0, "AllSame", "Colors", &[0.5, 1.0, 0.0, 0.5], None)]);
    fbx.material(node, "paint", &[vector("DiffuseColor", [0.5; 3]), number("DiffuseFactor", 0.8)]);
    for (creator, base, red) in [("Blender (stable FBX IO) - 2.79 (sub 0) - 3.7.17", 0.5, 0.214), ("FBX SDK", 0.4, 0.5)]
    {
        fbx.creator = creator;
        let scene = fbx.load();
        let colors = scene.meshes[0].primitives[0].vertices.get(&Attribute::Color(0)).unwrap();
        assert_near(colors.get::<4>(0), [red, 1.0, 0.0, 0.5], 1e-3);
        assert_near([scene.materials[0].scalar(Factor::BaseColor)], [base], 1e-6);
    }
}

#[test]
fn a_stingray_material_keeps_its_values() {
    let values = [
        vector("Maya|base_color", [0.5, 0.25, 0.0]),
        number("Maya|metallic", 0.75),
        number("Maya|roughness", 0.25),
        vector("Maya|emissive", [0.0, 1.0, 0.0]),
        number("Maya|emissive_intensity", 0.5),
    ];
    let (mut fbx, material) = painted(&values);
    let shader = fbx.object("Implementation", "stingray", "", &[text("RenderAPI", "SFX_PBS_SHADER")], "");
    fbx.connect(material, shader);
    let entry = |name| format!("Entry: \"Maya|{name}\", \"FbxPropertyEntry\", \"{name}\", \"FbxSemanticEntry\"\n");
    let entries = ["base_color", "metallic", "roughness", "emissive", "emissive_intensity"].map(entry).concat();
    let table = fbx.object("BindingTable", "root", "", &[], &entries);
    fbx.connect(table, shader);
    let (scene, factors) = (fbx.load(), [Factor::BaseColor, Factor::Metallic, Factor::Roughness, Factor::Emissive]);
    let found = factors.map(|factor| scene.materials[0].factor(factor)).concat();
    assert_near(found, [0.5, 0.25, 0.0, 1.0, 0.75, 0.25, 0.0, 0.5, 0.0], 1e-6);
}
