//! What is written beside colour: depth, normals, masks and ids, and each view's camera.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::{DMat4, DVec3, Mat4};
use maquette::{Error, Object, Projection, Surfaces};
use maquette_io::write_whole;
use serde_json::{Value, json};

use super::files::{self, Format};
use super::shoot::Shot;
use crate::stage::Stage;
use crate::terminal::JSON_VERSION;

const CONVENTION: &str = "OpenCV: the camera looks along +Z, with +X right and +Y down. Matrices are lists of rows, and \
    multiply column vectors. Pixel (x, y) has its middle at (x + 0.5, y + 0.5). Intrinsics take a point of the camera to \
    pixels: after dividing by its Z for a perspective camera, and with Z replaced by 1 for an orthographic one. Depth is \
    that Z, in the world's units, and 0 where there is nothing. The world is right-handed with +Y up.";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Layer {
    /// The picture
    Color,
    /// Metres along the camera's axis, as floats in .depth.npy
    Depth,
    /// World normals, from -1 to 1 as 0 to 255, in .normals.png
    Normals,
    /// The unlit base colour, in .base-color.png
    BaseColor,
    /// White where there is a surface, in .mask.png
    Mask,
    /// A number for each primitive of each node, or 0, in .ids.npy
    Ids,
}

impl Layer {
    /// How its file's name ends. The picture's depends on its format.
    pub fn ending(self) -> Option<&'static str> {
        match self {
            Self::Color => None,
            Self::Depth => Some("depth.npy"),
            Self::Normals => Some("normals.png"),
            Self::BaseColor => Some("base-color.png"),
            Self::Mask => Some("mask.png"),
            Self::Ids => Some("ids.npy"),
        }
    }
}

pub struct Dataset {
    size: [u32; 2],
    views: Vec<Value>,
    /// Numbered as they are first seen, so that an id means the same in every view.
    ids: BTreeMap<Object, u32>,
}

impl Dataset {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, views: Vec::new(), ids: BTreeMap::new() }
    }

    pub fn write_layers(
        &mut self,
        layers: &[Layer],
        surfaces: &Surfaces,
        path: impl Fn(Layer) -> PathBuf,
    ) -> Result<Vec<PathBuf>, Error> {
        let (size, mut written) = (self.size, Vec::new());
        let mut file =
            |layer: Layer| layers.contains(&layer).then(|| path(layer)).inspect(|path| written.push(path.clone()));
        if let Some(path) = file(Layer::Depth) {
            files::write_npy(&path, size, "<f4", surfaces.depths().map(f32::to_le_bytes))?;
        }
        if let Some(path) = file(Layer::Normals) {
            let encode = |normal: [f32; 3]| {
                let [x, y, z] = normal.map(|along| (along * 127.5 + 128.0) as u8);
                if normal == [0.0; 3] { [0; 4] } else { [x, y, z, u8::MAX] }
            };
            files::write_rgba(&path, Format::Png, size, &surfaces.normals().flat_map(encode).collect::<Vec<u8>>())?;
        }
        if let Some(path) = file(Layer::BaseColor) {
            files::write_rgba(&path, Format::Png, size, &surfaces.base_colors().flatten().collect::<Vec<u8>>())?;
        }
        if let Some(path) = file(Layer::Mask) {
            files::write_grey(&path, size, &surfaces.base_colors().map(|[.., alpha]| alpha).collect::<Vec<u8>>())?;
        }
        if let Some(path) = file(Layer::Ids) {
            let mut id = |object: Object| {
                let next = self.ids.len() as u32 + 1;
                *self.ids.entry(object).or_insert(next)
            };
            files::write_npy(
                &path,
                size,
                "<u4",
                surfaces.objects().map(|object| object.map_or(0, &mut id).to_le_bytes()),
            )?;
        }
        Ok(written)
    }

    pub fn add_view(&mut self, shot: &Shot, stage: &Stage, files: &[PathBuf]) {
        let [width, height] = self.size.map(f64::from);
        let [x, y] = shot.viewpoint.half_extent((width / height) as f32).map(f64::from);
        let is_flat = matches!(shot.viewpoint.projection, Projection::Orthographic { .. });
        let placed = Mat4::from_cols_array_2d(&shot.viewpoint.world_from_camera).as_dmat4();
        let world_from_camera =
            DMat4::from_translation(stage.origin) * placed * DMat4::from_scale(DVec3::new(1.0, -1.0, -1.0));
        self.views.push(json!({
            "files": files.iter().filter_map(|file| file.file_name()).map(|name| name.to_string_lossy()).collect::<Vec<_>>(),
            "time": shot.time,
            "projection": if is_flat { "orthographic" } else { "perspective" },
            "intrinsics": [[width / 2.0 / x, 0.0, width / 2.0], [0.0, height / 2.0 / y, height / 2.0], [0.0, 0.0, 1.0]],
            "camera_from_world": rows(world_from_camera.inverse()),
            "world_from_camera": rows(world_from_camera),
        }));
    }

    pub fn write_json(self, path: &Path, stage: &Stage) -> Result<(), Error> {
        let scene = stage.scene();
        let mut objects: Vec<_> = self.ids.into_iter().collect();
        objects.sort_by_key(|&(_, id)| id);
        let describe = |(object, id): (Object, u32)| {
            let node = &scene[object.node];
            let mesh = node.mesh.map(|mesh| &scene[mesh]);
            let material = mesh.and_then(|mesh| mesh.primitives[object.primitive].material_for(stage.variant));
            json!({
                "id": id,
                "node": node.file_index.map_or(object.node.index(), |index| index as usize),
                "node_name": node.name,
                "mesh_name": mesh.and_then(|mesh| mesh.name.as_ref()),
                "material_name": material.and_then(|material| scene[material].name.as_ref()),
                "primitive": object.primitive,
                "instance": object.instance,
            })
        };
        let scene_from_file = DMat4::from_translation(-DVec3::from(scene.origin));
        let description = json!({
            "version": JSON_VERSION,
            "convention": CONVENTION,
            "width": self.size[0],
            "height": self.size[1],
            "world_from_model": rows(DMat4::from_translation(stage.origin) * stage.world_from_scene.as_dmat4() * scene_from_file),
            "views": self.views,
            "objects": objects.into_iter().map(describe).collect::<Vec<_>>(),
        });
        write_whole(path, |file| writeln!(file, "{description}"))
    }
}

fn rows(matrix: DMat4) -> [[f64; 4]; 4] {
    matrix.transpose().to_cols_array_2d()
}
