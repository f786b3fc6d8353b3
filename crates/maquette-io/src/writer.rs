//! Saves models to files or to memory, in any format of the table that can be written.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use maquette_scene::{Error, Finding, Pose, Scene};

use crate::formats::format::{Contents, Subject, concatenate};
use crate::formats::report::Report;
use crate::output::companions::Companions;
use crate::output::whole_file::Staged;
use crate::{FileFormat, Writer, write_whole};

impl Writer {
    /// Writes `scene` in the format that `path`'s extension names. An OBJ gets the rest pose.
    ///
    /// All the files appear, or none. Images beside the model are named after their contents, so models in one
    /// folder share them.
    pub fn save(&self, scene: &Scene, path: impl AsRef<Path>) -> Result<Vec<Finding>, Error> {
        let path = path.as_ref();
        let format = path.extension().and_then(|extension| FileFormat::from_extension(extension.to_str()?));
        let unknown = || {
            let known: Vec<_> = FileFormat::ALL.iter().map(|format| format!(".{}", format.extension())).collect();
            Error::new(format!("expected a name that ends in one of {}", known.join(", "))).in_file(path.display())
        };
        self.save_as(format.ok_or_else(unknown)?, Subject { scene, pose: None }, path)
    }

    /// Writes the triangles of `pose` in world space.
    pub fn save_obj(&self, pose: &Pose, path: impl AsRef<Path>) -> Result<Vec<Finding>, Error> {
        self.save_as(FileFormat::Obj, Subject { scene: pose.scene(), pose: Some(pose) }, path.as_ref())
    }

    /// The bytes of a GLB.
    pub fn to_glb(&self, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        self.to_bytes(FileFormat::Glb, scene)
    }

    /// The bytes of a cooked file.
    pub fn to_cooked(&self, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        self.to_bytes(FileFormat::Cooked, scene)
    }

    #[inline]
    fn encode<'a>(
        &self,
        format: FileFormat,
        subject: Subject<'a>,
        companions: &mut Companions,
        report: &mut Report,
    ) -> Result<Contents<'a>, Error> {
        let encode = format.kind().encoder().expect("every FileFormat has an encoder");
        encode(subject, self, companions, report)
    }

    /// For a format that needs no companion files.
    #[inline]
    fn to_bytes(&self, format: FileFormat, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        let (mut bytes, mut report) = (Vec::new(), Report::default());
        match self.encode(format, Subject { scene, pose: None }, &mut Companions::default(), &mut report)? {
            Contents::Parts(parts) => bytes = concatenate(&parts),
            streamed => streamed.write_to(&mut bytes, &mut report).map_err(|cause| Error::new(cause.to_string()))?,
        }
        Ok((bytes, report.0))
    }

    fn save_as(&self, format: FileFormat, subject: Subject, path: &Path) -> Result<Vec<Finding>, Error> {
        let (mut companions, mut report) = (Companions::new(path), Report::default());
        let contents = self.encode(format, subject, &mut companions, &mut report)?;
        let mut staged = Vec::new();
        for (path, parts) in &companions.files {
            staged
                .push(Staged::new(path, |out: &mut dyn Write| parts.iter().try_for_each(|part| out.write_all(part)))?);
        }
        staged.push(Staged::new(path, |out| contents.write_to(out, &mut report))?);
        commit_all(&companions, staged)?;
        Ok(report.0)
    }
}

/// Puts the images in place and then `staged`, which ends with the model, so that it never names a missing file.
fn commit_all(companions: &Companions, staged: Vec<Staged>) -> Result<(), Error> {
    let mut created = Vec::new();
    let outcome = companions.images().filter(|(path, _)| !path.exists()).try_for_each(|(path, bytes)| {
        write_whole(&path, |out| -> io::Result<()> { out.write_all(bytes) }).map(|()| created.push(path))
    });
    let outcome = outcome.and_then(|()| staged.into_iter().try_for_each(Staged::commit));
    if outcome.is_err() {
        created.iter().for_each(|path| drop(fs::remove_file(path)));
    }
    outcome
}
