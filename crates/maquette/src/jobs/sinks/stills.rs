//! Writes one sequence as a file for each layer of each frame, with the files that describe them.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use maquette_io::{Naming, OutputFile};
use maquette_scene::Error;
use maquette_scene::view::SurfaceSamples;
use serde_json::{Value, json};

use super::dataset::{WrittenView, common_fields, is_description, view_fields};
use super::names::Names;
use super::{colmap, nerfstudio, points};
use crate::jobs::guard;
use crate::jobs::render::frame::{Frame, Rendered, Sequence};
use crate::jobs::render::values::{Layer, Layout};
use crate::jobs::written::path_text;

pub(super) struct Stills {
    names: Names,
    /// Who named the output.
    naming: Naming,
    frames: usize,
    is_dataset: bool,
    has_points: bool,
    views: Vec<WrittenView>,
    described: Vec<Value>,
}

impl Stills {
    pub fn new(names: Names, naming: Naming, sequence: &Sequence) -> Self {
        let (is_dataset, has_points) = (sequence.options.is_dataset(), sequence.points.is_some());
        Self {
            names,
            naming,
            frames: sequence.frames,
            is_dataset,
            has_points,
            views: Vec::new(),
            described: Vec::new(),
        }
    }

    /// Every file that will be written.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let names = &self.names;
        let layers = (0..self.frames)
            .flat_map(move |index| names.files.layers.iter().map(move |&layer| names.layer(index, layer)));
        layers.chain(self.other_paths())
    }

    /// Every file whose name the user did not give. The description is left out, since its contents tell whose it is.
    pub fn derived_paths(&self) -> Vec<PathBuf> {
        let description = self.names.description();
        self.paths()
            .filter(|path| *path != description && (self.naming == Naming::Derived || *path != self.names.output))
            .collect()
    }

    fn other_paths(&self) -> impl Iterator<Item = PathBuf> {
        let (description, points) = (self.names.description(), self.names.points());
        self.names
            .indexes()
            .into_iter()
            .chain(self.has_points.then_some(points))
            .chain(self.is_dataset.then_some(description))
    }

    /// Makes the folders. It fails if that would follow a link, or replace JSON that is no dataset's.
    pub fn prepare(&self) -> Result<(), Error> {
        let names = &self.names;
        let is_taken = |path: &PathBuf| path.is_file() && !path.is_symlink();
        let description = Some(names.description()).filter(|path| self.is_dataset && is_taken(path));
        if let Some(path) = description.filter(|path| !is_description(path)) {
            return Err(guard::refused(&path, "is not the description of an earlier dataset"));
        }
        let firsts = names.files.layers.iter().map(|&layer| names.layer(0, layer)).chain(self.other_paths());
        for folder in BTreeSet::from_iter(firsts.filter_map(|path| Some(path.parent()?.to_owned()))) {
            let is_derived = |above: &&Path| {
                above.starts_with(&names.output) && (*above != names.output || self.naming == Naming::Derived)
            };
            if let Some(link) = folder.ancestors().take_while(is_derived).find(|above| above.is_symlink()) {
                return Err(guard::refused(link, "is a link"));
            }
            guard::make_folder(&folder)?;
        }
        Ok(())
    }

    /// Writes the layers of `frame`, and adds their paths to `written`.
    pub fn add(&mut self, frame: &Frame, written: &mut Vec<PathBuf>) -> Result<(), Error> {
        let (names, mut files) = (&self.names, Vec::new());
        if frame.camera.is_orthographic && names.files.layout.is_folder() {
            return Err(Error::new("nerfstudio and COLMAP need perspective cameras"));
        }
        for &layer in &names.files.layers {
            let path = names.layer(frame.index, layer);
            let naming = if layer == Layer::Color && path == names.output { self.naming } else { Naming::Derived };
            OutputFile::with(&path, naming, |file| names.files.encode(frame, layer, file))?.commit()?;
            files.push((layer, path_text(path.strip_prefix(names.folder()).unwrap_or(&path))));
            written.push(path);
        }
        if self.is_dataset {
            let mut fields = view_fields(frame, &names.files);
            fields["files"] = files.iter().map(|(_, path)| &**path).collect();
            self.described.push(fields);
            self.views.push(WrittenView { camera: frame.camera, step: frame.step, files });
        }
        Ok(())
    }

    /// Writes the files that describe the frames, and adds their paths to `written`.
    pub fn finish(self, rendered: &Rendered, written: &mut Vec<PathBuf>) -> Result<(), Error> {
        let (names, size, views) = (&self.names, self.names.files.size, &self.views);
        let mut write = |path: &Path, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            OutputFile::with(path, Naming::Derived, fill)?.commit().map(|()| written.push(path.into()))
        };
        rendered.points.iter().try_for_each(|all| write(&names.points(), &|file| points::write_ply(file, all)))?;
        match (names.files.layout, &names.indexes()[..]) {
            (Layout::Nerfstudio, [path]) => {
                write(path, &|file| writeln!(file, "{}", nerfstudio::transforms(views, size, self.has_points)))?;
            }
            (Layout::Colmap, [cameras, images, points]) => {
                let none = SurfaceSamples::default();
                write(cameras, &|file| colmap::cameras(file, views, size))?;
                write(images, &|file| colmap::images(file, views))?;
                write(points, &|file| colmap::points(file, rendered.points.as_deref().unwrap_or(&none)))?;
            }
            _ => {}
        }
        if !self.is_dataset {
            return Ok(());
        }
        let mut description = common_fields(size, rendered.world_from_model);
        (description["views"], description["objects"]) = (self.described.into(), json!(rendered.objects));
        write(&names.description(), &|file| writeln!(file, "{description}"))
    }
}
