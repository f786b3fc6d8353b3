//! The names of the files of one sequence of frames, in each layout.

use std::path::{Path, PathBuf};

use super::layer_files::LayerFiles;
use crate::jobs::render::frame::Sequence;
use crate::jobs::render::values::{Layer, Layout};

/// Numbers frames as `007`, or as `007_012` for a view and a step.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    views: usize,
    /// The digits of the view and of the step. One that is not in the name has none.
    digits: [Option<usize>; 2],
}

impl Numbering {
    pub fn new(sequence: &Sequence) -> Self {
        let (options, digits) = (sequence.options, |count: usize| (count - 1).to_string().len().max(3));
        let (has_views, views) = (options.has_views(), sequence.views);
        let steps = (options.animate || !has_views).then(|| digits(sequence.frames / views));
        Self { views, digits: [has_views.then(|| digits(views)), steps] }
    }

    pub fn of(&self, index: usize) -> String {
        let parts = [index % self.views, index / self.views].into_iter().zip(self.digits);
        parts
            .filter_map(|(number, digits)| Some(format!("{number:0width$}", width = digits?)))
            .collect::<Vec<_>>()
            .join("_")
    }
}

pub(super) struct Names {
    /// The picture that the other files are named after, or the folder that holds them.
    pub output: PathBuf,
    pub files: LayerFiles,
    /// It is `None` for a single picture.
    pub numbering: Option<Numbering>,
}

impl Names {
    /// The folder that the dataset's JSON names its files from.
    pub fn folder(&self) -> &Path {
        if self.files.layout.is_folder() { &self.output } else { self.output.parent().unwrap_or(Path::new("")) }
    }

    pub fn layer(&self, index: usize, layer: Layer) -> PathBuf {
        let number = self.numbering.map_or(String::new(), |numbering| numbering.of(index) + ".");
        let inside = |folder: &str, name: String| self.output.join(folder).join(number.clone() + &name);
        match (self.files.layout, layer) {
            (Layout::Files, Layer::Color) if number.is_empty() => self.output.clone(),
            (Layout::Files, _) => self.output.with_extension(number.clone() + &self.files.ending(layer)),
            (_, Layer::Color) => inside("images", self.files.extension(layer)),
            // COLMAP looks for a mask under its image's whole name.
            (Layout::Colmap, Layer::Mask) => inside("mask", self.files.extension(Layer::Color) + ".png"),
            _ => inside(layer.name(), self.files.extension(layer)),
        }
    }

    pub fn description(&self) -> PathBuf {
        if self.files.layout.is_folder() { self.output.join("views.json") } else { self.output.with_extension("json") }
    }

    pub fn points(&self) -> PathBuf {
        if self.files.layout.is_folder() {
            self.output.join("points.ply")
        } else {
            self.output.with_extension("points.ply")
        }
    }

    /// The files in which another tool finds the cameras.
    pub fn indexes(&self) -> Vec<PathBuf> {
        let names: &[&str] = match self.files.layout {
            Layout::Nerfstudio => &["transforms.json"],
            Layout::Colmap => &["sparse/0/cameras.txt", "sparse/0/images.txt", "sparse/0/points3D.txt"],
            _ => &[],
        };
        names.iter().map(|name| self.output.join(name)).collect()
    }
}
