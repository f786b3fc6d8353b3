//! Compares models' files, one pair at a time or those of two folders.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use maquette_io::{InputLog, Naming, OutputFile, Raster};
use maquette_render::{GpuOptions, Renderer};
use maquette_scene::{Error, Finding};

use super::pictures::{PictureOptions, compare_pictures};
use super::verdicts::Comparison;
use super::{CompareOptions, compare};
use crate::jobs::batch::listing::{self, Entry};
use crate::jobs::guard;
use crate::jobs::load_options::LoadOptions;
use crate::jobs::progress::Progress;

/// Loads and compares pairs of files. It opens its renderer once, when the first pictures are needed.
#[derive(Default)]
#[non_exhaustive]
pub struct FileComparer {
    /// How geometry is compared.
    pub geometry: CompareOptions,
    /// How pictures are compared, if they are to be.
    pub pictures: Option<PictureOptions>,
    /// How the models are read.
    pub load: LoadOptions,
    /// The adapter that draws the pictures.
    pub gpu: GpuOptions,
    renderer: Option<Renderer>,
}

impl FileComparer {
    /// The comparison, and what loading found in each model. With `output`, it writes a PNG of the two pictures that differ
    /// most, beside their difference.
    pub fn compare(
        &mut self,
        files: [&ModelFile; 2],
        output: Option<(&Path, Naming)>,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(Comparison, [Vec<Finding>; 2]), Error> {
        let log = InputLog::new();
        let load = |file: &ModelFile| {
            let mut options = self.load.clone();
            options.archive_entry = file.archive_entry.clone().or(options.archive_entry);
            options.logging_loader(&log).decode_images(self.pictures.is_some()).block_format(|| None).load(&file.path)
        };
        let (first, second) = maquette_scene::parallel::join(|| load(files[0]), || load(files[1]));
        let (first, second) = (first?, second?);
        guard::spare_inputs(&files[0].path, &log.inputs(), output.map(|(path, _)| path.to_owned()))?;
        let mut comparison = compare(&first, &second, &self.geometry, &mut progress)?;
        if let Some(options) = &self.pictures {
            let renderer = match &mut self.renderer {
                Some(renderer) => renderer,
                none => none.insert(Renderer::new(&self.gpu)?),
            };
            let verdict = compare_pictures(renderer, &first, &second, options, progress);
            [&first, &second].into_iter().for_each(|scene| _ = renderer.remove(scene));
            comparison.pictures = Some(verdict?);
        }
        if let Some(((path, naming), picture)) =
            output.zip(comparison.pictures.as_ref().and_then(|seen| seen.picture.as_ref()))
        {
            path.parent().map_or(Ok(()), guard::make_folder)?;
            OutputFile::with(path, naming, |file| {
                Raster::from_rgba([picture.width, picture.height], &picture.rgba).write_png(file)
            })?
            .commit()?;
        }
        Ok((comparison, [first.findings.clone(), second.findings.clone()]))
    }
}

/// Where a model is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelFile {
    /// Its file, which may be an archive.
    pub path: PathBuf,
    /// Its path in that archive.
    pub archive_entry: Option<String>,
}

impl ModelFile {
    /// The model in the file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), archive_entry: None }
    }
}

/// A model of one folder and its counterpart in another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelPair {
    /// Its path below the first folder that has it.
    pub name: PathBuf,
    /// Its file in each folder, or `None` in one that lacks it.
    pub files: [Option<ModelFile>; 2],
}

/// Pairs the models below two folders by their paths, as a folder conversion names them: `a/Box.fbx` goes with `a/Box.fbx`,
/// `a/Box.fbx.glb` or `a/Box.glb`. Levels of detail that only the second has, such as `a/Box.lod1.glb`, are left out.
pub fn pair_models(first: &Path, second: &Path) -> Result<Vec<ModelPair>, Error> {
    let models = |folder: &Path, other: &Path| {
        let (except, unread) = (Some(other).filter(|other| !guard::is_same(folder, other)), &mut BTreeMap::new());
        let entries = listing::chosen(listing::below(folder, except, unread)?, &[], &LoadOptions::default(), unread);
        let named = |Entry { place, path, archive_entry, .. }| (place, ModelFile { path, archive_entry });
        Ok::<_, Error>(entries.into_iter().map(named))
    };
    let mut left: BTreeMap<_, _> = models(second, first)?.collect();
    let mut pairs: Vec<_> =
        models(first, second)?.map(|(name, file)| ModelPair { name, files: [Some(file), None] }).collect();
    let [same, bare]: [fn(&Path) -> PathBuf; 2] = [Path::to_path_buf, |path| path.with_extension("")];
    for [key_of_first, key_of_second] in [[same, same], [same, bare], [bare, bare]] {
        let mut by_key: BTreeMap<_, _> = left.keys().map(|name| (key_of_second(name), name.clone())).collect();
        for pair in pairs.iter_mut().filter(|pair| pair.files[1].is_none()) {
            pair.files[1] = by_key.remove(&key_of_first(&pair.name)).and_then(|name| left.remove(&name));
        }
    }
    let is_level = |name: &PathBuf| {
        let level = bare(name).extension().and_then(|word| word.to_str()?.strip_prefix("lod")?.parse::<u8>().ok());
        level.is_some()
    };
    left.retain(|name, _| !is_level(name));
    pairs.extend(left.into_iter().map(|(name, path)| ModelPair { name, files: [None, Some(path)] }));
    if pairs.is_empty() { Err(Error::new("holds no model").in_file(first.display())) } else { Ok(pairs) }
}
