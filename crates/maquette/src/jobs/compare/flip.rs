//! FLIP, the difference that a viewer sees when flipping between two pictures.
//!
//! Andersson and others, "FLIP: A Difference Evaluator for Alternating Images", 2020. Each filter here is separable.

use std::f32::consts::PI;

use glam::{Mat3, Vec3};
use maquette_scene::view::Picture;
use maquette_scene::{linear_from_srgb, parallel};

/// The paper's viewer: 0.7 m from a 4K screen that is 0.7 m wide.
const PIXELS_PER_DEGREE: f32 = 67.02;
/// Three standard deviations of the widest colour filter, and of the feature filters.
const COLOR_RADIUS: i32 = 10;
const FEATURE_RADIUS: i32 = 9;
const XYZ_FROM_RGB: Mat3 = Mat3::from_cols_array(&[
    0.412_386_56,
    0.212_636_82,
    0.019_330_62,
    0.357_591_5,
    0.715_183,
    0.119_197_16,
    0.180_450_5,
    0.072_180_2,
    0.950_372_6,
]);

struct Plane<'a> {
    width: usize,
    values: &'a [f32],
}

impl Plane<'_> {
    /// The plane filtered along its rows and then its columns. Its edges repeat.
    fn filtered(&self, across: &[f32], down: &[f32]) -> Vec<f32> {
        let (width, height, radius) = (self.width, self.values.len() / self.width, across.len() / 2);
        let add = |sums: &mut [f32], values: &[f32], weight: f32| {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value)
        };
        let (mut rows, mut result) = (vec![0.0; self.values.len()], vec![0.0; self.values.len()]);
        for (sums, row) in rows.chunks_mut(width).zip(self.values.chunks(width)) {
            let padded = [&vec![row[0]; radius], row, &vec![row[width - 1]; radius]].concat();
            across.iter().enumerate().for_each(|(tap, &weight)| add(sums, &padded[tap..], weight));
        }
        for (y, sums) in result.chunks_mut(width).enumerate() {
            let row = |tap: usize| &rows[(y + tap).saturating_sub(radius).min(height - 1) * width..];
            down.iter().enumerate().for_each(|(tap, &weight)| add(sums, row(tap), weight));
        }
        result
    }

    /// The plane as the eye blurs it. Each term is the weight and the spread of one Gaussian.
    fn blurred(&self, terms: &[[f32; 2]]) -> Vec<f32> {
        let (mut sums, mut total) = (vec![0.0; self.values.len()], 0.0);
        for &[amplitude, spread] in terms {
            let kernel: Vec<f32> = (-COLOR_RADIUS..=COLOR_RADIUS)
                .map(|x| (-(PI * x as f32 / PIXELS_PER_DEGREE).powi(2) / spread).exp())
                .collect();
            let weight = amplitude * (PI / spread).sqrt();
            total += weight * kernel.iter().sum::<f32>().powi(2);
            sums.iter_mut().zip(self.filtered(&kernel, &kernel)).for_each(|(sum, value)| *sum += weight * value);
        }
        sums.into_iter().map(|sum| sum / total).collect()
    }

    /// The strength of edges or of points, for a `shape` that is the first or the second derivative of a Gaussian over it.
    fn features(&self, shape: fn(f32) -> f32) -> Vec<f32> {
        let offsets = (-FEATURE_RADIUS..=FEATURE_RADIUS).map(|x| x as f32 / (0.041 * PIXELS_PER_DEGREE));
        // The positive weights sum to 1, and the negative ones to -1.
        let balanced = |shape: fn(f32) -> f32| -> Vec<f32> {
            let weights = offsets.clone().map(|x| shape(x) * (-x * x / 2.0).exp());
            let sum = |sign: f32| weights.clone().map(|weight| (weight * sign).max(0.0)).sum::<f32>();
            weights.clone().map(|weight| if weight == 0.0 { 0.0 } else { weight / sum(weight.signum()) }).collect()
        };
        let (smooth, shaped) = (balanced(|_| 1.0), balanced(shape));
        self.filtered(&shaped, &smooth)
            .into_iter()
            .zip(self.filtered(&smooth, &shaped))
            .map(|(x, y)| (x * x + y * y).sqrt())
            .collect()
    }
}

/// L*a*b*, with its chroma scaled by its lightness for the Hunt effect.
fn hunt_lab(rgb: Vec3) -> Vec3 {
    let curve = |t: f32| if t > 216.0 / 24389.0 { t.cbrt() } else { t * 841.0 / 108.0 + 4.0 / 29.0 };
    let [x, y, z] = (XYZ_FROM_RGB * rgb / (XYZ_FROM_RGB * Vec3::ONE)).to_array().map(curve);
    let lightness = 116.0 * y - 16.0;
    Vec3::new(lightness, 5.0 * (x - y) * lightness, 2.0 * (y - z) * lightness)
}

fn color_distance(a: Vec3, b: Vec3) -> f32 {
    let apart = a - b;
    (apart.x.abs() + (apart.y * apart.y + apart.z * apart.z).sqrt()).powf(0.7)
}

/// The colour that is seen at each pixel, and the strength of edges and of points there.
fn perceived(picture: &Picture) -> (Vec<Vec3>, [Vec<f32>; 2]) {
    let light: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f64 / 255.0) as f32);
    let (white, width, rgb_from_xyz) = (XYZ_FROM_RGB * Vec3::ONE, picture.width as usize, XYZ_FROM_RGB.inverse());
    let opponents = picture.rgba.as_chunks::<4>().0.iter().map(|&[r, g, b, _]| {
        let xyz = XYZ_FROM_RGB * Vec3::from([r, g, b].map(|code| light[usize::from(code)])) / white;
        (xyz.y, xyz.x - xyz.y, xyz.y - xyz.z)
    });
    let (luminance, red, yellow): (Vec<_>, Vec<_>, Vec<_>) = opponents.collect();
    let [luminance, red, yellow] = [&luminance, &red, &yellow].map(|values| Plane { width, values });
    let blurred = [
        luminance.blurred(&[[1.0, 0.0047]]),
        red.blurred(&[[1.0, 0.0053]]),
        yellow.blurred(&[[34.1, 0.04], [13.5, 0.025]]),
    ];
    let color = |at: usize| {
        let [y, red, yellow] = blurred.each_ref().map(|plane| plane[at]);
        hunt_lab((rgb_from_xyz * (Vec3::new(y + red, y, y - yellow) * white)).clamp(Vec3::ZERO, Vec3::ONE))
    };
    (
        (0..luminance.values.len()).map(color).collect(),
        [luminance.features(|x| -x), luminance.features(|x| x * x - 1.0)],
    )
}

/// The error at each pixel of two pictures of one size, from 0 to 1.
pub(super) fn error_map(first: &Picture, second: &Picture) -> Vec<f32> {
    let ((colors, features), (other_colors, other_features)) =
        parallel::join(|| perceived(first), || perceived(second));
    let largest = color_distance(hunt_lab(Vec3::Y), hunt_lab(Vec3::Z));
    let error = |at: usize| {
        // The first 40% of the distances get 95% of the range.
        let share = color_distance(colors[at], other_colors[at]) / largest;
        let color = if share < 0.4 { share * 0.95 / 0.4 } else { 0.95 + (share - 0.4) * 0.05 / 0.6 };
        let [edges, points] = [0, 1].map(|kind| (features[kind][at] - other_features[kind][at]).abs());
        color.powf(1.0 - (edges.max(points) / 2f32.sqrt()).sqrt())
    };
    (0..colors.len()).map(error).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(color: impl Fn(u32, u32) -> [u8; 3]) -> Picture {
        let pixels = (0..32 * 32).map(|at| color(at % 32, at / 32)).flat_map(|[r, g, b]| [r, g, b, 255]);
        Picture::new(32, 32, pixels.collect()).unwrap()
    }

    /// The expected means are those of NVIDIA's `flip-evaluator` for the same pictures.
    #[test]
    fn the_mean_is_that_of_the_reference_implementation() {
        let board = picture(|x, y| if (x / 4 + y / 4) % 2 == 0 { [200, 40, 40] } else { [20, 60, 220] });
        let ramp = picture(|x, y| [8 * x as u8, 8 * y as u8, 128]);
        let dotted = picture(|x, y| if (x, y) == (16, 16) { [255; 3] } else { [8 * x as u8, 8 * y as u8, 120] });
        for (first, second, expected) in [(&ramp, &ramp, 0.0), (&board, &ramp, 0.8161), (&ramp, &dotted, 0.1233)] {
            let mean = error_map(first, second).iter().sum::<f32>() / 1024.0;
            assert!((mean - expected).abs() < 5e-4, "{mean}, and not {expected}");
        }
    }
}
