//! Saves models to files or to memory, in any format of the table that can be written.

use std::path::Path;

use maquette_scene::{Error, Finding, Pose, Scene, codes};

use crate::formats::format::{Contents, Subject, concatenate};
use crate::formats::report::Report;
use crate::output::companions::Companions;
use crate::output::file::{Naming, OutputFile};
use crate::output::model::StagedModel;
use crate::{FileFormat, Writer};

impl Writer {
    /// Writes `scene` in the format that `path`'s extension names. A format that stores one pose gets the rest pose.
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
        self.stage(format.ok_or_else(unknown)?, scene, None, path, Naming::Given)?.commit()
    }

    /// Writes the triangles of `pose` in world space.
    pub fn save_obj(&self, pose: &Pose, path: impl AsRef<Path>) -> Result<Vec<Finding>, Error> {
        self.stage(FileFormat::Obj, pose.scene(), Some(pose), path.as_ref(), Naming::Given)?.commit()
    }

    /// The bytes of a GLB.
    pub fn to_glb(&self, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        self.to_bytes(FileFormat::Glb, scene)
    }

    /// The bytes of a cooked file.
    pub fn to_cooked(&self, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        self.to_bytes(FileFormat::Cooked, scene)
    }

    /// The bytes of a USDZ, which has the scene's default clip. It needs the `usd` feature.
    pub fn to_usdz(&self, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        self.to_bytes(FileFormat::Usdz, scene)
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

    /// Encodes `scene` for `path` without putting it there yet, so that the caller can first look at its findings and
    /// its size. A format that stores one pose gets `pose`, or else the rest pose.
    pub fn stage(
        &self,
        format: FileFormat,
        scene: &Scene,
        pose: Option<&Pose>,
        path: &Path,
        naming: Naming,
    ) -> Result<StagedModel, Error> {
        let (mut companions, mut report) = (Companions::new(path), Report::default());
        let contents = self.encode(format, Subject { scene, pose }, &mut companions, &mut report)?;
        let companions = companions.into_files();
        if naming == Naming::Given && !companions.is_empty() && links_to_another_folder(path) {
            let message = "is a link to another folder, where the model would not find its other files; write to the \
                           file that it points to";
            return Err(Error::new(message).with_code(codes::OUTPUT_REFUSED).in_file(path.display()));
        }
        let file = OutputFile::with(path, naming, |out| contents.write_to(out, &mut report))?;
        Ok(StagedModel { file, companions, findings: report.0 })
    }
}

fn links_to_another_folder(path: &Path) -> bool {
    let folder = || path.with_file_name(".").canonicalize().ok();
    path.is_symlink()
        && path.is_file()
        && path.canonicalize().is_ok_and(|target| target.parent() != folder().as_deref())
}
