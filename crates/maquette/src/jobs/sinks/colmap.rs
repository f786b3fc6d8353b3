//! The three files of a COLMAP model, as text. Its cameras have the same convention as a dataset's own.

use std::io::{self, Write};

use glam::DQuat;
use maquette_scene::view::SurfaceSamples;

use super::dataset::WrittenView;
use crate::jobs::render::frame::from_rows;
use crate::jobs::render::values::Layer;

/// The views share one camera if they can.
fn camera_count(views: &[WrittenView]) -> usize {
    if views.iter().all(|view| view.camera.intrinsics == views[0].camera.intrinsics) { 1 } else { views.len() }
}

pub(super) fn cameras(file: &mut dyn Write, views: &[WrittenView], [width, height]: [u32; 2]) -> io::Result<()> {
    (1..=camera_count(views)).zip(views).try_for_each(|(id, view)| {
        let [[fx, _, cx], [_, fy, cy], _] = view.camera.intrinsics;
        writeln!(file, "{id} PINHOLE {width} {height} {fx} {fy} {cx} {cy}")
    })
}

/// Each image has a second line for its 2D points, which is empty.
pub(super) fn images(file: &mut dyn Write, views: &[WrittenView]) -> io::Result<()> {
    let cameras = camera_count(views);
    (1..).zip(views).try_for_each(|(id, view)| {
        let camera_from_world = from_rows(&view.camera.camera_from_world);
        let [x, y, z, w] = DQuat::from_mat4(&camera_from_world).normalize().to_array();
        let [tx, ty, tz, _] = camera_from_world.w_axis.to_array();
        let name = view.file(Layer::Color).and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        writeln!(file, "{id} {w} {x} {y} {z} {tx} {ty} {tz} {} {name}\n", cameras.min(id))
    })
}

/// The points have no error and no track.
pub(super) fn points(file: &mut dyn Write, points: &SurfaceSamples) -> io::Result<()> {
    let mut all = (1u64..).zip(points.positions.iter().zip(&points.colors));
    all.try_for_each(|(id, ([x, y, z], [r, g, b]))| writeln!(file, "{id} {x} {y} {z} {r} {g} {b} 0"))
}
