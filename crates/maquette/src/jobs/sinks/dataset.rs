//! The JSON that describes a dataset's cameras, lights, joints and object ids.

use std::path::Path;

use serde_json::{Value, json};

use super::layer_files::LayerFiles;
use crate::jobs::json::JSON_VERSION;
use crate::jobs::render::frame::{Frame, FrameCamera};
use crate::jobs::render::values::Layer;

const CONVENTION: &str = "COLMAP: the camera looks along +Z, with +X right and +Y down. Matrices are lists of rows, and \
    multiply column vectors. Pixel (x, y) has its middle at (x + 0.5, y + 0.5), so for OpenCV subtract 0.5 from the \
    principal point. Intrinsics take a point of the camera to pixels: after dividing by its Z for a perspective camera, \
    and with Z replaced by 1 for an orthographic one. Depth times depth_scale is that Z, in the world's units, and 0 \
    where there is nothing. The world is right-handed with +Y up.";

/// What the files that other tools read need to know of a frame.
pub(super) struct WrittenView {
    pub camera: FrameCamera,
    pub step: usize,
    /// Each layer's path from the dataset's folder.
    pub files: Vec<(Layer, String)>,
}

impl WrittenView {
    pub fn file(&self, layer: Layer) -> Option<&str> {
        self.files.iter().find(|(own, _)| *own == layer).map(|(_, path)| &**path)
    }
}

/// The fields that are the same for all frames.
pub(super) fn common_fields([width, height]: [u32; 2], world_from_model: [[f64; 4]; 4]) -> Value {
    json!({
        "version": JSON_VERSION, "convention": CONVENTION, "width": width, "height": height,
        "world_from_model": world_from_model,
    })
}

pub(super) fn view_fields(frame: &Frame, files: &LayerFiles) -> Value {
    let mut fields = json!({
        "view": frame.view,
        "step": frame.step,
        "time": frame.time,
        "projection": if frame.camera.is_orthographic { "orthographic" } else { "perspective" },
        "intrinsics": frame.camera.intrinsics,
        "camera_from_world": frame.camera.camera_from_world,
        "world_from_camera": frame.camera.world_from_camera,
    });
    files.depth_scale(frame).into_iter().for_each(|scale| fields["depth_scale"] = scale.into());
    frame.light.iter().for_each(|light| fields["light"] = json!(light));
    if !frame.joints.is_empty() {
        fields["joints"] = json!(frame.joints);
    }
    fields
}

/// Whether the file at `path` is the description of a dataset, and not some other JSON.
pub(super) fn is_description(path: &Path) -> bool {
    let old: Option<Value> = std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    old.is_some_and(|old| old["convention"].is_string() && old["world_from_model"].is_array())
}
