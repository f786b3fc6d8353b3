//! Puts a model and its companion files in place, so that the model never names a file that is missing.

use std::path::{Path, PathBuf};

use maquette_scene::{Blob, Error, Finding};

use super::file::{Naming, OutputFile};

/// A model that is encoded, and is not yet at its path. Dropping it leaves no trace.
#[derive(Debug)]
pub struct StagedModel {
    pub(crate) file: OutputFile,
    pub(crate) companions: Vec<(PathBuf, Vec<Blob>)>,
    pub(crate) findings: Vec<Finding>,
}

impl StagedModel {
    /// What had to be changed or left out.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The model's own file.
    pub fn file(&self) -> &OutputFile {
        &self.file
    }

    /// The buffers, material libraries and images that go beside it. They are named after their contents, and never
    /// replace a file.
    pub fn companions(&self) -> impl Iterator<Item = &Path> {
        self.companions.iter().map(|(path, _)| &**path)
    }

    /// The size of the model with its companion files.
    pub fn bytes(&self) -> u64 {
        let parts = self.companions.iter().flat_map(|(_, parts)| parts);
        self.file.written() + parts.map(|part| part.len() as u64).sum::<u64>()
    }

    /// Writes the companion files and then puts the model in place. If that fails, all is left as it was.
    pub fn commit(self) -> Result<Vec<Finding>, Error> {
        // All are written before any is named, so that a full disk leaves none that another model could come to share.
        // They are named in groups only to stay below the limit on open files.
        let mut created = Vec::new();
        let missing: Vec<_> = self.companions.iter().filter(|(path, _)| !path.exists()).collect();
        let outcome = missing.chunks(32).try_for_each(|group| {
            let stage = |(path, parts): &&(PathBuf, Vec<Blob>)| {
                let fill = |out: &mut dyn std::io::Write| parts.iter().try_for_each(|part| out.write_all(part));
                let file = OutputFile::with(path, Naming::Derived, fill)?;
                if self.file.replaces() { file.sync().map(|()| file) } else { Ok(file) }
            };
            let files = group.iter().map(stage).collect::<Result<Vec<_>, Error>>()?;
            files.into_iter().zip(group).try_for_each(|(file, (path, _))| file.commit().map(|()| created.push(path)))
        });
        let outcome = outcome.and_then(|()| self.file.commit_synced());
        if outcome.is_err() {
            created.into_iter().for_each(|path| drop(std::fs::remove_file(path)));
        }
        outcome.map(|()| self.findings)
    }
}
