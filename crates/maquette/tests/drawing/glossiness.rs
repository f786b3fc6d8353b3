//! Specular-glossiness materials, turned into metallic-roughness ones.

use tempfile::TempDir;

use crate::commands::run;
use crate::fixtures::*;

const GOLD: [f32; 3] = [1.0, 0.77, 0.34];
/// In sRGB: red paint and gold, then the same for their highlights, whose alpha is gloss.
const DIFFUSE: [[u8; 4]; 2] = [[200, 30, 30, 255], [0, 0, 0, 128]];
const SPECULAR: [[u8; 4]; 2] = [[56, 56, 56, 51], [255, 227, 158, 153]];

fn glossy(diffuse: [f32; 4], specular: [f32; 3], glossiness: f32) -> Material {
    let mut material = Material::default().with_factor(Factor::GlossyDiffuse, &diffuse);
    material.shading = Shading::SpecularGlossiness;
    material.with_factor(Factor::GlossySpecular, &specular).with_factor(Factor::Glossiness, &[glossiness])
}

fn textured(data: &mut SceneData) -> Material {
    let material = glossy(WHITE, [1.0; 3], 1.0).with_texture(Slot::GlossyDiffuse, texture(data, 2, &DIFFUSE));
    material.with_texture(Slot::SpecularGlossiness, texture(data, 2, &SPECULAR))
}

fn converted(scene: &Scene) -> Scene {
    let mut processing = Processing::default();
    processing.metallic_roughness = true;
    scene.clone().process(&processing).unwrap()
}

fn texels(scene: &Scene, slot: Slot) -> Vec<u8> {
    scene[scene.materials[0].texture(slot).unwrap().image].pixels.as_ref().unwrap().levels[0].to_vec()
}

#[test]
fn paint_and_metal_get_their_factors() {
    for (material, expected) in [
        (glossy([0.8, 0.1, 0.2, 0.5], [0.04; 3], 0.25), [0.8, 0.1, 0.2, 0.5, 0.0, 0.75]),
        (glossy([0.0, 0.0, 0.0, 1.0], GOLD, 0.9), [1.0, 0.77, 0.34, 1.0, 1.0, 0.1]),
        // Grey 0.5 at half metalness reflects 0.27, and scatters 0.24 of the 0.73 that is left.
        (glossy([0.24 / 0.73, 0.24 / 0.73, 0.24 / 0.73, 1.0], [0.27; 3], 0.5), [0.5, 0.5, 0.5, 1.0, 0.5, 0.5]),
    ] {
        let material = &converted(&swatch(|_| material)).materials[0];
        let found =
            [Factor::BaseColor, Factor::Metallic, Factor::Roughness].map(|factor| material.factor(factor)).concat();
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4), "{found:?}");
        assert_eq!(material.shading, Shading::MetallicRoughness);
    }
}

#[test]
fn convert_bakes_new_textures_and_drops_the_old() {
    let folder = TempDir::new().unwrap();
    Writer::new().save(&swatch(textured), folder.path().join("old.glb")).unwrap();
    run(folder.path(), "convert old.glb new.glb --metallic-roughness", 0);
    run(folder.path(), "check new.glb", 0);
    let scene = load(folder.path().join("new.glb")).unwrap();
    assert_eq!((scene.images.len(), &scene.asset.extensions_used[..]), (2, &[][..]));
    assert_eq!(texels(&scene, Slot::BaseColor), [200, 30, 30, 255, 255, 227, 158, 128]);
    assert_eq!(texels(&scene, Slot::MetallicRoughness), [255, 204, 0, 255, 255, 102, 255, 255]);
}

#[test]
fn the_picture_stays_however_the_textures_lie() {
    let diffuse_alone = swatch(|data| {
        glossy([0.5, 1.0, 1.0, 1.0], [0.04; 3], 0.3).with_texture(Slot::GlossyDiffuse, texture(data, 2, &DIFFUSE))
    });
    assert_eq!(texels(&converted(&diffuse_alone), Slot::BaseColor), DIFFUSE.concat(), "the image is used as it is");
    let of_two_sizes =
        swatch(|data| textured(data).with_texture(Slot::SpecularGlossiness, texture(data, 1, &SPECULAR[..1])));
    let lying_apart = swatch(|data| {
        let mut material = textured(data);
        material.texture_mut(Slot::SpecularGlossiness).unwrap().transform.offset = [0.25, 0.0];
        material
    });
    let tinted = scene(|data| {
        let (material, colours) = (textured(data), Stream::from_floats(vec![[1.0, 0.2, 0.0]; 4]));
        put(data, with(square(), Attribute::Color(0), colours), material, Transform::IDENTITY);
    });
    on_each_backend(|renderer| {
        for scene in [&swatch(textured), &diffuse_alone, &of_two_sizes, &lying_apart, &tinted] {
            let (after, view) = (converted(scene), plain().with_sun([0.3, 0.0, -1.0], 2.0));
            assert_eq!(after.materials[0].shading, Shading::MetallicRoughness);
            let (before, after) = (draw(renderer, scene, &view), draw(renderer, &after, &view));
            assert!(count(&before, |[red, ..]| red > 60) >= 32 * 16);
            assert_eq!(differing(&before, &after, 3), 0);
        }
    });
}

#[test]
fn a_material_that_a_clip_animates_stays_with_a_warning() {
    let mut data = swatch(textured).edit();
    let mut clip = Clip::default();
    let [times, values] = [0, 1].map(|_| Stream::from_scalars(vec![0.0, 1.0]));
    clip.curves.push(Curve::new(times, values, Interpolation::Linear));
    clip.channels.push(Channel::new(Target::Factor(Id::new(0), Factor::Glossiness), 0));
    data.add(clip);
    let scene = converted(&data.build().unwrap());
    assert_eq!((scene.materials[0].shading, scene.images.len()), (Shading::SpecularGlossiness, 2));
    assert_eq!(scene.findings[0].code, "MATERIAL_NOT_CONVERTED");
}
