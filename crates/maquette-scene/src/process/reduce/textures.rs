//! What a model needs of its textures: which are only a factor, and how many texels of the others can be seen.

use glam::{Vec2, Vec3};

use super::attributes::materials_of;
use super::scale::Scales;
use crate::{
    AlphaMode, Attribute, Factor, Filter, Material, PixelFormat, Pixels, Scene, SceneData, Slot, Target,
    linear_from_srgb, parallel, sort,
};

/// A channel is constant if it varies by no more than this many levels, as a JPEG of one colour does.
const NOISE: u8 = 3;
/// A texture is sized for this share of its surface. The rest, where it is stretched most, is a little softer.
const SHARP_SHARE: f32 = 0.75;

/// The factors that a slot's texture multiplies, each with the channels that do so.
fn factors_of(slot: Slot) -> &'static [(Factor, &'static [usize])] {
    match slot {
        Slot::BaseColor => &[(Factor::BaseColor, &[0, 1, 2, 3])],
        Slot::MetallicRoughness => &[(Factor::Roughness, &[1]), (Factor::Metallic, &[2])],
        Slot::Emissive => &[(Factor::Emissive, &[0, 1, 2])],
        Slot::Specular => &[(Factor::Specular, &[3])],
        Slot::SpecularColor => &[(Factor::SpecularColor, &[0, 1, 2])],
        Slot::Clearcoat => &[(Factor::Clearcoat, &[0])],
        Slot::ClearcoatRoughness => &[(Factor::ClearcoatRoughness, &[1])],
        Slot::SheenColor => &[(Factor::SheenColor, &[0, 1, 2])],
        Slot::SheenRoughness => &[(Factor::SheenRoughness, &[3])],
        Slot::Transmission => &[(Factor::Transmission, &[0])],
        Slot::Thickness => &[(Factor::Thickness, &[1])],
        Slot::Iridescence => &[(Factor::Iridescence, &[0])],
        Slot::DiffuseTransmission => &[(Factor::DiffuseTransmission, &[3])],
        Slot::DiffuseTransmissionColor => &[(Factor::DiffuseTransmissionColor, &[0, 1, 2])],
        Slot::GlossyDiffuse => &[(Factor::GlossyDiffuse, &[0, 1, 2, 3])],
        Slot::SpecularGlossiness => &[(Factor::GlossySpecular, &[0, 1, 2]), (Factor::Glossiness, &[3])],
        _ => &[],
    }
}

/// The value of each channel that is constant.
fn constants(pixels: &Pixels) -> [Option<f32>; 4] {
    let (mut low, mut high) = ([u8::MAX; 64], [0; 64]);
    let varies = |low: &[u8; 64], high: &[u8; 64], lane: usize| {
        let (least, most) = (low.iter().skip(lane).step_by(4).min(), high.iter().skip(lane).step_by(4).max());
        least
            .zip(most)
            .filter(|(least, most)| most.saturating_sub(**least) <= NOISE)
            .map(|(&least, &most)| f32::from(least).midpoint(most.into()))
    };
    for chunk in pixels.levels[0].chunks(64) {
        for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(chunk) {
            (*low, *high) = (value.min(*low), value.max(*high));
        }
    }
    [0, 1, 2, 3].map(|lane| varies(&low, &high, lane))
}

/// Moves a constant texture into the material's factors. Returns whether the material no longer needs it.
fn fold(material: &mut Material, slot: Slot, mut levels: [Option<f32>; 4]) -> bool {
    let is_near = |lane: usize, level: f32| levels[lane].is_some_and(|own| (own - level).abs() <= f32::from(NOISE));
    match slot {
        Slot::Normal | Slot::ClearcoatNormal => return is_near(0, 127.5) && is_near(1, 127.5) && is_near(2, 255.0),
        Slot::Occlusion => return is_near(0, 255.0),
        Slot::BaseColor | Slot::GlossyDiffuse if material.alpha_mode == AlphaMode::Opaque => levels[3] = Some(255.0),
        _ => {}
    }
    let factors = factors_of(slot);
    let is_settled = |&(factor, lanes): &(Factor, &[usize])| {
        material.factor(factor).iter().zip(lanes).all(|(&own, &lane)| own == 0.0 || levels[lane].is_some())
    };
    if factors.is_empty() || !factors.iter().all(is_settled) {
        return false;
    }
    for &(factor, lanes) in factors {
        let value = |lane: usize| {
            let share = levels[lane].unwrap_or(0.0) / 255.0;
            if slot.info().srgb && lane < 3 { linear_from_srgb(share.into()) as f32 } else { share }
        };
        let product: Vec<f32> =
            material.factor(factor).iter().zip(lanes).map(|(own, &lane)| own * value(lane)).collect();
        material.set_factor(factor, &product);
    }
    true
}

/// Replaces each texture that has one colour by its material's factors, and returns how many there were. It looks only at
/// images that are decoded to RGBA, and leaves animated materials alone.
pub fn fold_constant_textures(data: &mut SceneData) -> usize {
    let decoded = |at: usize| data.images[at].pixels.as_ref().filter(|pixels| pixels.format == PixelFormat::Rgba8);
    let levels = parallel::map(data.images.len(), 1, |at| decoded(at).map_or([None; 4], constants));
    let mut is_animated = vec![false; data.materials.len()];
    for channel in data.clips.iter().flat_map(|clip| &clip.channels) {
        if let Target::Factor(material, _) | Target::Uv(material, ..) = channel.target {
            is_animated[material.index()] = true;
        }
    }
    let mut folded = 0;
    for (material, _) in data.materials.iter_mut().zip(is_animated).filter(|(_, is_animated)| !is_animated) {
        for (slot, image) in material.textures().map(|(slot, texture)| (slot, texture.image)).collect::<Vec<_>>() {
            if fold(material, slot, levels[image.index()]) {
                material.set_texture(slot, None);
                folded += 1;
            }
        }
    }
    folded
}

/// For each image, the texels along the side of a square of its area that can be told apart when the diagonal of the model's
/// bounding box is `screen` pixels long. It is infinite for pixel art, and where the size cannot be told.
pub fn texels_needed(scene: &Scene, screen: f32) -> Vec<f32> {
    let scales = Scales::of(scene);
    // Each triangle's need, and its area.
    let mut needs = vec![Vec::<(f32, f32)>::new(); scene.images.len()];
    for (mesh, scale) in scene.meshes.iter().zip(scales.of_meshes(scene)) {
        for (primitive, positions) in mesh.primitives.iter().filter_map(|part| Some((part, part.positions()?))) {
            for (_, texture) in materials_of(scene, primitive).flat_map(Material::textures) {
                let (needs, triangles) = (&mut needs[texture.image.index()], primitive.triangles());
                let uvs = primitive.vertices.get(&Attribute::TexCoord(texture.uv_set));
                let Some(uvs) =
                    uvs.filter(|_| texture.sampler.magnify != Some(Filter::Nearest) && !triangles.is_empty())
                else {
                    needs.push((f32::INFINITY, f32::MAX));
                    continue;
                };
                let (every, [across, down]) = (triangles.len().div_ceil(4096), texture.transform.scale);
                for triangle in triangles.iter().step_by(every) {
                    let [a, b, c] = triangle.map(|at| Vec3::from(positions.get(at as usize)) * (scale / scales.size));
                    let [u, v, w] = triangle.map(|at| Vec2::from(uvs.get(at as usize)));
                    let (area, uv_area) =
                        ((b - a).cross(c - a).length(), ((v - u).perp_dot(w - u) * across * down).abs());
                    needs.extend(area.is_normal().then(|| (screen * (area / uv_area).sqrt(), area * every as f32)));
                }
            }
        }
    }
    let needed = |mut needs: Vec<(f32, f32)>| {
        sort::by(&mut needs, |a, b| a.0.total_cmp(&b.0));
        let mut left = f64::from(SHARP_SHARE) * needs.iter().map(|need| f64::from(need.1)).sum::<f64>();
        let reached = needs.into_iter().find(|need| {
            left -= f64::from(need.1);
            left <= 0.0
        });
        reached.map_or(f32::INFINITY, |need| need.0)
    };
    needs.into_iter().map(needed).collect()
}
