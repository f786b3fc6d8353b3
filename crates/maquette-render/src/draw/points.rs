//! The size of points, which is chosen so that a point cloud reads as a surface.

use glam::Vec3;
use maquette_scene::Bounds;
use maquette_scene::view::View;

use crate::resources::uniforms::CameraUniform;

/// The vertex shader reads an offset from four signed bits.
const MAX_DIAMETER: f32 = 15.0;

/// The bits for each pixel of a point but its middle one, when `count` points lie in `bounds`.
///
/// Points are about as wide as the gaps between them, so all of them together cover about as many pixels as the picture
/// has, and a dense cloud is drawn only once.
pub(crate) fn point_offsets(count: u64, bounds: Option<Bounds>, camera: &CameraUniform, view: &View) -> Vec<u32> {
    let Some(bounds) = bounds.filter(|_| count > 0) else { return Vec::new() };
    let (side, diagonal) = (view.size[0].min(view.size[1]) as f32, Vec3::from(bounds.size()).length());
    let across = diagonal / (camera.pixel_in_world * camera.clip_w(bounds.center().into()).max(1e-30));
    let gap = 0.9 * across.max(0.5 * side).min(4.0 * side) / (count as f32).sqrt();
    // Multisampling would spread a single pixel thinly over four.
    let most = (side / 100.0).max(if view.samples > 1 { 2.0 } else { 1.0 });
    let diameter = gap.min(most).round().clamp(1.0, MAX_DIAMETER) as i32;
    let (pixels, middle) = (-(diameter - 1) / 2..=diameter / 2, 1 - diameter % 2);
    let square = pixels.clone().flat_map(|x| pixels.clone().map(move |y| [x, y]));
    let is_in_disc = |&[x, y]: &[i32; 2]| (2 * x - middle).pow(2) + (2 * y - middle).pow(2) <= diameter * diameter;
    square.filter(is_in_disc).map(|[x, y]| ((x & 15) << 24 | y << 28) as u32).filter(|&bits| bits != 0).collect()
}
