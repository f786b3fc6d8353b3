//! The JSON file that describes a dataset's cameras and object ids.

use std::path::{Path, PathBuf};

use maquette_io::{Naming, OutputFile};
use maquette_scene::Error;
use serde_json::{Value, json};

use crate::jobs::guard;
use crate::jobs::json::JSON_VERSION;
use crate::jobs::render::frame::{Frame, Rendered};

const CONVENTION: &str = "OpenCV: the camera looks along +Z, with +X right and +Y down. Matrices are lists of rows, and \
    multiply column vectors. Pixel (x, y) has its middle at (x + 0.5, y + 0.5). Intrinsics take a point of the camera to \
    pixels: after dividing by its Z for a perspective camera, and with Z replaced by 1 for an orthographic one. Depth is \
    that Z, in the world's units, and 0 where there is nothing. The world is right-handed with +Y up.";

pub(super) struct Dataset {
    pub path: PathBuf,
    size: [u32; 2],
    views: Vec<Value>,
}

impl Dataset {
    /// The description goes beside `output`. It replaces only an earlier description, and no other JSON file.
    pub fn new(output: &Path, size: [u32; 2]) -> Result<Self, Error> {
        let path = output.with_extension("json");
        let is_description = || {
            let old: Option<Value> = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            old.is_some_and(|old| old["convention"].is_string() && old["world_from_model"].is_array())
        };
        if path.is_file() && !path.is_symlink() && !is_description() {
            return Err(guard::refused(&path, "is not the description of an earlier dataset"));
        }
        Ok(Self { path, size, views: Vec::new() })
    }

    pub fn add_view(&mut self, frame: &Frame, files: &[PathBuf]) {
        let names = files.iter().filter_map(|file| file.file_name()).map(|name| name.to_string_lossy());
        self.views.push(json!({
            "files": names.collect::<Vec<_>>(),
            "time": frame.time,
            "projection": if frame.camera.is_orthographic { "orthographic" } else { "perspective" },
            "intrinsics": frame.camera.intrinsics,
            "camera_from_world": frame.camera.camera_from_world,
            "world_from_camera": frame.camera.world_from_camera,
        }));
    }

    pub fn write(&self, rendered: &Rendered) -> Result<(), Error> {
        let description = json!({
            "version": JSON_VERSION,
            "convention": CONVENTION,
            "width": self.size[0],
            "height": self.size[1],
            "world_from_model": rendered.world_from_model,
            "views": self.views,
            "objects": rendered.objects,
        });
        OutputFile::with(&self.path, Naming::Derived, |file| writeln!(file, "{description}"))?.commit()
    }
}
