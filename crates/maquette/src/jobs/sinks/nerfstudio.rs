//! nerfstudio's `transforms.json`. Its cameras look along -Z with +Y up, and a pixel's centre is at +0.5.

use glam::{DMat4, DVec3};
use serde_json::{Value, json};

use super::dataset::WrittenView;
use crate::jobs::render::frame::{from_rows, rows};
use crate::jobs::render::values::Layer;

pub(super) fn transforms(views: &[WrittenView], [width, height]: [u32; 2], has_points: bool) -> Value {
    let lens = |view: &WrittenView| {
        let [[fl_x, _, cx], [_, fl_y, cy], _] = view.camera.intrinsics;
        let angle = 2.0 * (f64::from(width) / 2.0 / fl_x).atan();
        json!({ "fl_x": fl_x, "fl_y": fl_y, "cx": cx, "cy": cy, "camera_angle_x": angle })
    };
    // nerfstudio takes a lens at the top for every frame, even for one that has its own.
    let shared =
        views.first().filter(|first| views.iter().all(|view| view.camera.intrinsics == first.camera.intrinsics));
    let last_step = views.last().map_or(0, |view| view.step);
    let frame = |view: &WrittenView| {
        let mut frame = if shared.is_some() { json!({}) } else { lens(view) };
        let placed = from_rows(&view.camera.world_from_camera) * DMat4::from_scale(DVec3::new(1.0, -1.0, -1.0));
        frame["transform_matrix"] = json!(rows(placed));
        for (key, layer) in [("file_path", Layer::Color), ("depth_file_path", Layer::Depth), ("mask_path", Layer::Mask)]
        {
            view.file(layer).into_iter().for_each(|path| frame[key] = path.into());
        }
        if last_step > 0 {
            frame["time"] = (view.step as f64 / last_step as f64).into();
        }
        frame
    };
    let mut all = shared.map_or(json!({}), lens);
    (all["camera_model"], all["w"], all["h"]) = ("OPENCV".into(), width.into(), height.into());
    all["frames"] = views.iter().map(frame).collect();
    if has_points {
        all["ply_file_path"] = "points.ply".into();
    }
    all
}
