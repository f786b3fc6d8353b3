//! Blurs radiance for each roughness, as the split sum needs it (Karis 2013).

use std::f32::consts::{PI, TAU};

use glam::{Vec3A, Vec4};

use super::octahedral::OctahedralMap;
use super::sources::{LIGHT_SOURCES, LightSource, light_sources};

/// Maps for roughness 0, 1/8 and so on to 1. The shader's `ROUGHEST_TILE` is one less.
pub(super) const ROUGHNESS_STEPS: usize = 9;

/// The map for each roughness, then the irradiance over pi. `detail` is the side of the first blurred map, less one.
pub(super) fn prefilter(sharp: OctahedralMap, detail: usize) -> (Vec<OctahedralMap>, [LightSource; LIGHT_SOURCES]) {
    let mut chain = vec![sharp];
    while chain[chain.len() - 1].side > 17 {
        chain.push(chain[chain.len() - 1].halved());
    }
    let wide = (detail / 8).max(16) + 1;
    let source = |side: usize| chain.iter().find(|map| map.side <= side).unwrap_or(&chain[0]);
    let mut maps = vec![chain[0].clone()];
    for step in 1..ROUGHNESS_STEPS {
        let alpha = (step as f32 / (ROUGHNESS_STEPS - 1) as f32).powi(2);
        maps.push(match step {
            1 => by_sampling(&chain, detail + 1, alpha, 32),
            2 => by_sampling(&chain, detail / 2 + 1, alpha, 96),
            3 => by_summing(source(2 * wide - 1), 33, |cosine| ggx_weight(cosine, alpha)),
            _ => by_summing(source(wide), wide, |cosine| ggx_weight(cosine, alpha)),
        });
    }
    maps.push(by_summing(source(wide), wide, |cosine| cosine));
    (maps, light_sources(source(65)))
}

/// The GGX weight, up to a constant, of light at `cosine` from the reflection direction, for a view along the normal.
fn ggx_weight(cosine: Vec4, alpha: f32) -> Vec4 {
    let root = (cosine * 0.5 + 0.5) * (alpha * alpha - 1.0) + 1.0;
    masking(cosine, alpha) / (root * root)
}

/// Smith's G1. With the plain cosine that is usual in its place, a rough lobe would lose its tail, and rough metal would
/// miss a bright sky that it does not face.
fn masking(cosine: Vec4, alpha: f32) -> Vec4 {
    2.0 * cosine / (cosine + (cosine * cosine * (1.0 - alpha * alpha) + alpha * alpha).sqrt())
}

/// Convolves with every texel of `source`. For a wide lobe and a small map that is quick, and has no noise.
fn by_summing(source: &OctahedralMap, side: usize, weight: impl Fn(Vec4) -> Vec4 + Sync) -> OctahedralMap {
    let mut groups_of_four = vec![[Vec4::ZERO; 7]; source.texels.len().div_ceil(4)];
    for (index, (direction, solid_angle, radiance)) in source.patches().enumerate() {
        let numbers = direction.to_array().into_iter().chain((radiance * solid_angle).extend(solid_angle).to_array());
        groups_of_four[index / 4].iter_mut().zip(numbers).for_each(|(lanes, number)| lanes[index % 4] = number);
    }
    OctahedralMap::from_directions(side, |normal| {
        let mut sums = [Vec4::ZERO; 4];
        for [x, y, z, amounts @ ..] in &groups_of_four {
            let share = weight((*x * normal.x + *y * normal.y + *z * normal.z).max(Vec4::ZERO));
            sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += *amount * share);
        }
        let [red, green, blue, total] = sums.map(Vec4::element_sum);
        Vec3A::new(red, green, blue) / total
    })
}

/// Filtered importance sampling: each sample reads a map whose texels are about as large as its share of the lobe
/// (Křivánek and Colbert 2008).
fn by_sampling(chain: &[OctahedralMap], side: usize, alpha: f32, count: u32) -> OctahedralMap {
    let texel_angle = 4.0 * PI / chain[0].texels.len() as f32;
    let sample = |index: u32| {
        let share = (index as f32 + 0.5) / count as f32;
        let cos2 = (1.0 - share) / (1.0 + (alpha * alpha - 1.0) * share);
        let (sin, cos) = (TAU * index.reverse_bits() as f32 / 2f32.powi(32)).sin_cos();
        let across = 2.0 * (cos2 * (1.0 - cos2)).sqrt();
        let density = alpha * alpha / (4.0 * PI * (cos2 * (alpha * alpha - 1.0) + 1.0).powi(2));
        let level = (0.5 * (1.0 / (count as f32 * density * texel_angle)).log2()).round() as usize;
        (Vec3A::new(across * cos, across * sin, 2.0 * cos2 - 1.0), &chain[level.min(chain.len() - 1)])
    };
    let weighted = |(light, map): (Vec3A, _)| (light, map, masking(Vec4::splat(light.z), alpha).x);
    let samples: Vec<_> = (0..count).map(sample).filter(|(light, _)| light.z > 0.0).map(weighted).collect();
    let total: f32 = samples.iter().map(|(.., weight)| weight).sum();
    OctahedralMap::from_directions(side, |normal| {
        let (x, y) = normal.any_orthonormal_pair();
        let each = samples
            .iter()
            .map(|(light, map, weight)| map.sample(x * light.x + y * light.y + normal * light.z) * *weight);
        each.sum::<Vec3A>() / total
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lit_half_gives_the_irradiance_that_geometry_says() {
        let sky = Vec3A::new(0.3, 0.5, -0.8).normalize();
        let sharp = OctahedralMap::from_directions(129, |to| Vec3A::splat(if to.dot(sky) > 0.0 { 1.0 } else { 0.0 }));
        let irradiance = prefilter(sharp, 64).0.pop().unwrap();
        for normal in [sky, -sky, Vec3A::X, Vec3A::NEG_Y, Vec3A::Z] {
            let expected = 0.5 + 0.5 * normal.dot(sky);
            assert!((irradiance.sample(normal).x - expected).abs() < 0.015, "{normal}");
        }
    }

    #[test]
    fn fully_rough_metal_reflects_as_much_light_from_the_side_as_ggx_does() {
        // At a roughness of one, light at the cosine c has the weight c / (1 + c), whose integral is c - ln(1 + c).
        let sharp = OctahedralMap::from_directions(129, |to| Vec3A::splat(if to.z < 0.5 { 1.0 } else { 0.0 }));
        let roughest = &prefilter(sharp, 64).0[ROUGHNESS_STEPS - 1];
        let (found, expected) = (roughest.sample(Vec3A::Z).x, (0.5 - 1.5f32.ln()) / (1.0 - 2f32.ln()));
        assert!((found - expected).abs() < 0.02, "{found} and {expected}");
    }

    #[test]
    fn even_light_stays_even_at_every_roughness() {
        for map in prefilter(OctahedralMap::from_directions(129, |_| Vec3A::ONE), 64).0 {
            assert!(map.texels.iter().all(|texel| texel.abs_diff_eq(Vec3A::ONE, 1e-4)));
        }
    }
}
