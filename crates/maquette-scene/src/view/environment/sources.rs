//! Divides an environment into a few cones of light, for which a renderer can draw shadow maps.

use glam::Vec3A;

use super::octahedral::OctahedralMap;

/// The number of cones that an environment is divided into.
pub const LIGHT_SOURCES: usize = 16;

/// A sun is what lies within 8 degrees of the brightest point, if that is a tenth of all the light.
const SUN_COSINE: f32 = 0.99;
const SUN_SHARE: f32 = 0.1;
const ROUNDS: usize = 4;

/// A cone of an environment's light.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LightSource {
    /// The unit direction that the light comes from.
    pub toward: Vec3A,
    /// The tangent of the cone's half angle.
    pub spread: f32,
    /// Its share of the environment's light, in each channel.
    pub power: Vec3A,
}

/// Clusters the texels of `map` by k-means, so that brighter parts get narrower cones. A sun gets one of its own.
pub(super) fn light_sources(map: &OctahedralMap) -> [LightSource; LIGHT_SOURCES] {
    let patches: Vec<_> = map.patches().map(|(toward, area, light)| (toward, area, light * area)).collect();
    let (mut peak, mut brightest, mut total) = (Vec3A::Y, 0.0, f32::MIN_POSITIVE);
    for &(toward, area, power) in &patches {
        total += power.element_sum();
        if power.element_sum() / area > brightest {
            (peak, brightest) = (toward, power.element_sum() / area);
        }
    }
    let is_near_peak = |toward: Vec3A| toward.dot(peak) > SUN_COSINE;
    let near_peak: f32 = patches.iter().filter(|patch| is_near_peak(patch.0)).map(|patch| patch.2.element_sum()).sum();
    let suns = usize::from(near_peak > SUN_SHARE * total);

    let mut sources: [LightSource; LIGHT_SOURCES] = std::array::from_fn(|index| {
        // A Fibonacci spiral spreads them evenly.
        let y = 1.0 - 2.0 * (index as f32 + 0.5) / LIGHT_SOURCES as f32;
        let ((z, x), radius) = ((2.399_963 * index as f32).sin_cos(), (1.0 - y * y).sqrt());
        LightSource { toward: Vec3A::new(x * radius, y, z * radius), ..LightSource::default() }
    });
    for round in 1..=ROUNDS {
        let mut sums = [(Vec3A::ZERO, 0.0, Vec3A::ZERO); LIGHT_SOURCES];
        for &(toward, area, power) in &patches {
            let closeness = |index: usize| sources[index].toward.dot(toward);
            let nearest = match suns > 0 && is_near_peak(toward) {
                true => 0,
                false => (suns..LIGHT_SOURCES).fold(suns, |a, b| if closeness(b) > closeness(a) { b } else { a }),
            };
            // While the cones move, brightness counts by its root, or none would be left for the dim side.
            let share = power.element_sum() / total;
            let weight = if round < ROUNDS { (share * area).sqrt() } else { share };
            let sum = &mut sums[nearest];
            *sum = (sum.0 + toward * weight, sum.1 + weight, sum.2 + power / total);
        }
        for (source, (direction, weight, power)) in sources.iter_mut().zip(sums) {
            // The mean of the directions in a cone has the length (1 + cos θ) / 2.
            let cosine = (2.0 * direction.length() / f32::max(weight, 1e-30) - 1.0).clamp(0.6, 1.0);
            let toward = direction.try_normalize().unwrap_or(source.toward);
            *source = LightSource { toward, spread: (1.0 - cosine * cosine).sqrt() / cosine, power };
        }
    }
    sources
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sun_gets_a_narrow_cone_and_the_sky_is_shared_out() {
        let sun = Vec3A::new(0.5, 0.6, -0.3).normalize();
        let light = |toward: Vec3A| Vec3A::splat(if toward.dot(sun) > 0.998 { 1000.0 } else { 1.0 });
        let [first, rest @ ..] = light_sources(&OctahedralMap::from_directions(65, light));
        assert!(first.toward.dot(sun) > 0.9995 && first.spread < 0.1, "{first:?}");
        assert!((first.power.element_sum() - 0.5).abs() < 0.1, "{first:?}");
        assert!(rest.iter().all(|source| (0.015..0.06).contains(&source.power.element_sum()) && source.spread > 0.3));
    }

    #[test]
    fn darkness_has_sources_of_no_power() {
        let sources = light_sources(&OctahedralMap::from_directions(17, |_| Vec3A::ZERO));
        assert!(sources.iter().all(|source| source.power == Vec3A::ZERO && source.toward.is_normalized()));
    }
}
