//! The files of one conversion, written but not yet at their paths.

use std::path::{Path, PathBuf};

use maquette_io::{FileFormat, Naming, StagedModel};
use maquette_scene::{Error, Finding};

use super::edits::Edited;
use super::options::ConvertOptions;
use crate::jobs::series::Series;

#[derive(Clone, Copy)]
pub(crate) struct Destination<'a> {
    pub path: &'a Path,
    pub format: FileFormat,
    pub naming: Naming,
    /// Whether a different file that is already at the path may be replaced.
    pub may_replace: bool,
}

pub(super) struct Staged {
    pub edited: Edited,
    pub model: StagedModel,
    path: PathBuf,
    /// The files of the levels of detail, or of the single clips.
    parts: Vec<(PathBuf, StagedModel)>,
    series: Series,
    /// Where the parts are listed if they are clips. A clip's file may be its only copy, so no later run removes it.
    clip_files: Option<Series>,
}

impl Staged {
    pub fn new(edited: Edited, output: Destination, options: &ConvertOptions) -> Result<Self, Error> {
        let (format, path) = (output.format, output.path);
        let model = edited.writer.stage(format, &edited.scene, edited.pose.as_ref(), path, output.naming)?;
        let paths: Vec<_> = edited
            .parts
            .iter()
            .map(|(name, _)| path.with_extension(format!("{name}.{}", format.extension())))
            .collect();
        let series = Series::new(path, ("/levels", false), false, !paths.is_empty() && !options.clips.split);
        let clip_files = options.clips.split.then(|| Series::new(path, ("/clips", false), false, true));
        if !paths.is_empty() && !options.overwrite {
            series.admit(&paths)?;
        }
        let stage = |(path, part): (PathBuf, _)| {
            let pose = format.holds_one_pose().then(|| options.pose.pose(part)).transpose()?;
            edited.writer.stage(format, part, pose.as_ref(), &path, Naming::Derived).map(|staged| (path, staged))
        };
        let parts = paths
            .into_iter()
            .zip(edited.parts.iter().map(|(_, part)| part))
            .map(stage)
            .collect::<Result<_, Error>>()?;
        Ok(Self { edited, model, path: path.into(), parts, series, clip_files })
    }

    /// The model's file, its companions, and then the parts with theirs.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let mut paths = Vec::<PathBuf>::new();
        for (path, model) in
            [(&self.path, &self.model)].into_iter().chain(self.parts.iter().map(|(path, part)| (path, part)))
        {
            let new: Vec<_> = [&**path]
                .into_iter()
                .chain(model.companions())
                .filter(|path| !paths.iter().any(|known| known == path))
                .map(Path::to_owned)
                .collect();
            paths.extend(new);
        }
        paths
    }

    /// Puts the files in place, removes the levels of an earlier conversion, and returns what writing found.
    pub fn commit(mut self) -> Result<Vec<Finding>, Error> {
        let paths: Vec<_> = self.parts.iter().map(|(path, _)| path.clone()).collect();
        let levels = if self.clip_files.is_some() { &[] } else { &paths[..] };
        if !levels.is_empty() {
            self.series.claim(levels)?;
        }
        self.parts.into_iter().try_for_each(|(_, part)| part.commit().map(drop))?;
        self.clip_files.into_iter().try_for_each(|mut list| list.add(&paths))?;
        let findings = self.model.commit()?;
        self.series.finish(levels, true).map(|()| findings)
    }
}
