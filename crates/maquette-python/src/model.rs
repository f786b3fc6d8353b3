//! A loaded model, and the jobs that take one.

use std::path::PathBuf;
use std::sync::Arc;

use maquette::{
    CompareOptions, ConvertOptions, DescribeOptions, Error, InputLog, Inputs, Json, LoadOptions, PixelFormat, Scene,
};
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::Array;
use crate::errors::{id_in, invalid, raise};
use crate::options::{Words, parse};
use crate::source::Source;
use crate::{tables, work};

#[pyclass(frozen, skip_from_py_object, module = "maquette._native")]
#[derive(Clone)]
pub struct Model {
    pub scene: Scene,
    /// The file that it was loaded from and all that was read for it, which no job may write over.
    pub source: Option<Arc<(PathBuf, Inputs)>>,
    load: LoadOptions,
}

impl From<Scene> for Model {
    fn from(scene: Scene) -> Self {
        Self { scene, source: None, load: LoadOptions::default() }
    }
}

#[pyfunction]
pub fn load(py: Python, source: Source, name: PathBuf, options: Words, decode_images: bool) -> PyResult<Model> {
    let load: LoadOptions = parse(&options)?;
    work::compute(py, None, move |_| {
        let (path, log) = (source.path(), InputLog::new());
        let loader = load.loader().decode_images(decode_images).block_format(|| None).log_inputs(&log);
        let scene = source.load(&loader, &name.file_name().unwrap_or_default().to_string_lossy())?;
        Ok(Model { scene, source: path.map(|path| Arc::new((path, log.inputs()))), load })
    })
}

/// The comparison as JSON.
#[pyfunction]
pub fn compare(py: Python, first: &Model, second: &Model, tolerance: f32) -> PyResult<String> {
    let (first, second, mut options) = (first.scene.clone(), second.scene.clone(), CompareOptions::default());
    options.tolerance = tolerance;
    work::compute(py, None, move |control| {
        let comparison = maquette::compare(&first, &second, &options, control.progress())?;
        let mut fields = json!(comparison);
        fields["alike"] = comparison.is_alike().into();
        Ok(fields.to_string())
    })
}

#[pymethods]
impl Model {
    fn origin(&self) -> [f64; 3] {
        self.scene.origin
    }

    fn findings(&self) -> String {
        json!(Json(&self.scene.findings[..])).to_string()
    }

    fn nodes(&self) -> Vec<tables::Node> {
        self.scene.nodes.iter().map(Into::into).collect()
    }

    fn meshes(&self) -> Vec<tables::Mesh> {
        self.scene.meshes.iter().map(Into::into).collect()
    }

    fn materials(&self) -> Vec<tables::Material> {
        self.scene.materials.iter().map(Into::into).collect()
    }

    fn images(&self) -> Vec<tables::Image> {
        self.scene.images.iter().map(Into::into).collect()
    }

    fn skins(&self) -> Vec<tables::Skin> {
        self.scene.skins.iter().map(Into::into).collect()
    }

    fn clips(&self) -> Vec<tables::Clip> {
        self.scene.clips.iter().map(Into::into).collect()
    }

    fn channels(&self, clip: usize) -> PyResult<Vec<tables::Channel>> {
        let clip = &self.scene[id_in(&self.scene.clips, "clip", clip)?];
        Ok(clip.channels.iter().map(|channel| tables::Channel::new(clip, channel)).collect())
    }

    /// The index of the clip with this name, or with no name of the first clip that has motion.
    fn find_clip(&self, name: Option<&str>) -> PyResult<usize> {
        let no_clip = || Error::new("a time needs a clip, and the model has none that animates anything");
        let clip =
            name.map_or_else(|| self.scene.default_clip().ok_or_else(no_clip), |name| self.scene.find_clip(name));
        clip.map(|clip| clip.index()).map_err(raise)
    }

    fn triangles(&self, py: Python, mesh: usize, primitive: usize) -> PyResult<Array> {
        let primitives = &self.scene[id_in(&self.scene.meshes, "mesh", mesh)?].primitives;
        let primitive = &primitives[id_in(primitives, "primitive", primitive)?.index()];
        work::briefly(py, || Ok(Array::rows(primitive.triangles().into_owned())))
    }

    fn pixels(&self, py: Python, image: usize) -> PyResult<Array> {
        let (image, loader) = (self.scene[id_in(&self.scene.images, "image", image)?].clone(), self.load.loader());
        let pixels = match image.pixels.clone().filter(|pixels| pixels.format == PixelFormat::Rgba8) {
            Some(pixels) => pixels,
            None => work::compute(py, None, move |_| loader.decode_image(&image))?,
        };
        let level = pixels.levels.first().filter(|_| pixels.format == PixelFormat::Rgba8);
        let level = level.ok_or_else(|| raise(invalid("the image is in a format that only a GPU reads")))?;
        let (width, height) = (pixels.width as usize, pixels.height as usize);
        Ok(Array::view::<u8>(level, vec![height, width, 4], vec![width * 4, 4, 1]))
    }

    fn describe(&self, py: Python, channels: bool) -> PyResult<String> {
        let (scene, mut options) = (self.scene.clone(), DescribeOptions::default());
        options.channels = channels;
        work::compute(py, None, move |_| Ok(json!(maquette::describe(&scene, &options)).to_string()))
    }

    fn diagnose(&self, py: Python) -> PyResult<String> {
        let scene = self.scene.clone();
        work::compute(py, None, move |_| Ok(json!(Json(&maquette::diagnose(&scene)[..])).to_string()))
    }

    fn edited(&self, py: Python, options: Words) -> PyResult<Self> {
        let (model, options) = (self.clone(), parse::<ConvertOptions>(&options)?);
        work::compute(py, None, move |_| Ok(Self { scene: maquette::edit_scene(&model.scene, &options)?, ..model }))
    }

    /// It returns the findings as JSON.
    fn save(&self, py: Python, output: PathBuf, options: Words) -> PyResult<String> {
        let (model, options) = (self.clone(), parse::<ConvertOptions>(&options)?);
        work::compute(py, None, move |_| {
            let findings = maquette::save_scene(&model.scene, output, &options, model.source.as_deref())?;
            Ok(json!(Json(&findings[..])).to_string())
        })
    }

    fn encode(&self, py: Python, options: Words) -> PyResult<Vec<u8>> {
        let (scene, options) = (self.scene.clone(), parse::<ConvertOptions>(&options)?);
        work::compute(py, None, move |_| Ok(maquette::encode_scene(&scene, &options)?.0))
    }
}
