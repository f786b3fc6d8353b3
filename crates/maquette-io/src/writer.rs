//! Writes GLB, glTF, cooked and OBJ files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use maquette_scene::{Blob, Error, Finding, Pose, Scene, Severity};

use crate::formats::cooked;
use crate::formats::gltf::{quantize, repair, write as gltf};
use crate::formats::report::Report;
use crate::formats::{obj, write_images as images};
use crate::output::whole_file::Staged;
use crate::{Codec, Limits, write_whole};

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileFormat {
    /// glTF in one binary file.
    Glb,
    /// glTF as JSON, with a `.bin` and the images beside it.
    Gltf,
    /// maquette's own `.maq`, which loads by mapping.
    Cooked,
    /// Wavefront OBJ: one pose as world-space triangles, with an `.mtl` and the images beside it.
    Obj,
}

impl FileFormat {
    /// Its file extension, without the dot.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Gltf => "gltf",
            Self::Cooked => "maq",
            Self::Obj => "obj",
        }
    }

    /// The format that has this extension, in any letter case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        let all = [Self::Glb, Self::Gltf, Self::Cooked, Self::Obj];
        all.into_iter().find(|format| format.extension().eq_ignore_ascii_case(extension))
    }
}

/// How models are written. The same scene always gives the same bytes.
///
/// Every method returns what had to be changed or left out. Written glTF is valid, whatever was loaded.
///
/// ```no_run
/// # use maquette_io::{load, Writer};
/// let findings = Writer::new().max_texture_size(1024).save(&load("lamp.fbx")?, "lamp.glb")?;
/// # Ok::<(), maquette_scene::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Writer {
    quantize: bool,
    meshopt: bool,
    pub(crate) compress_textures: bool,
    pub(crate) max_texture_size: Option<u32>,
    pub(crate) limits: Limits,
}

impl Writer {
    /// Keeps vertices and images as they are.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stores vertices in 8 and 16 bits, as `KHR_mesh_quantization` allows, except where that would spoil them.
    #[must_use]
    pub fn quantize(mut self, quantize: bool) -> Self {
        self.quantize = quantize;
        self
    }

    /// Compresses glTF's buffers with `EXT_meshopt_compression`, which loses nothing. Needs the `meshopt` feature.
    #[must_use]
    pub fn meshopt(mut self, compress: bool) -> Self {
        self.meshopt = compress;
        self
    }

    /// Stores a cooked file's textures as BC7, in a quarter of the space, at a small loss.
    #[must_use]
    pub fn compress_textures(mut self, compress: bool) -> Self {
        self.compress_textures = compress;
        self
    }

    /// Halves each image until neither side is longer than `pixels`.
    #[must_use]
    pub fn max_texture_size(mut self, pixels: u32) -> Self {
        self.max_texture_size = Some(pixels.max(1));
        self
    }

    /// Replaces the bounds on the images that must be decoded in order to be written.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Writes `scene` in the format that `path`'s extension names. An OBJ gets the rest pose.
    ///
    /// All the files appear, or none. Images beside the model are named after their contents, so models in one
    /// folder share them.
    pub fn save(&self, scene: &Scene, path: impl AsRef<Path>) -> Result<Vec<Finding>, Error> {
        let (path, mut report) = (path.as_ref(), Report::default());
        let format = path.extension().and_then(|extension| FileFormat::from_extension(extension.to_str()?));
        let unknown = || Error::new("expected a name that ends in .glb, .gltf, .maq or .obj").in_file(path.display());
        match format.ok_or_else(unknown)? {
            FileFormat::Obj => return self.save_obj(&Pose::rest(scene), path),
            FileFormat::Glb => write_parts(path, &self.glb(scene, &mut report)?)?.commit()?,
            FileFormat::Cooked => write_parts(path, &self.cooked(scene, &mut report)?)?.commit()?,
            FileFormat::Gltf => {
                let (mut beside, binary_path) = (images::Beside::new(path), path.with_extension("bin"));
                let name = binary_path.file_name().unwrap_or_default().to_string_lossy();
                let (json, binary) = self.gltf(scene, Some((&name, &mut beside)), &mut report)?;
                let binary = (!binary.is_empty()).then(|| write_parts(&binary_path, &binary)).transpose()?;
                commit_all(&beside, binary, write_parts(path, &[json.into_bytes().into()])?)?;
            }
        }
        Ok(report.0)
    }

    /// Writes every triangle of `pose`'s scene, hidden or not, in world space.
    pub fn save_obj(&self, pose: &Pose, path: impl AsRef<Path>) -> Result<Vec<Finding>, Error> {
        let (path, mut report) = (path.as_ref(), Report::default());
        let (mut beside, library_path) = (images::Beside::new(path), path.with_extension("mtl"));
        let library = obj::Library::new(pose, self, &mut beside, &mut report)?;
        let library_file = write_parts(&library_path, &[library.text.clone().into_bytes().into()])?;
        let library_name = library_path.file_name().unwrap_or_default().to_string_lossy();
        let model = Staged::new(path, |out| obj::write(out, pose, &library, &library_name, &mut report))?;
        commit_all(&beside, Some(library_file), model)?;
        Ok(report.0)
    }

    /// The bytes of a GLB.
    pub fn to_glb(&self, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        let mut report = Report::default();
        Ok((concatenate(&self.glb(scene, &mut report)?), report.0))
    }

    /// The bytes of a cooked file.
    pub fn to_cooked(&self, scene: &Scene) -> Result<(Vec<u8>, Vec<Finding>), Error> {
        let mut report = Report::default();
        Ok((concatenate(&self.cooked(scene, &mut report)?), report.0))
    }

    fn gltf(
        &self,
        scene: &Scene,
        beside: Option<(&str, &mut images::Beside)>,
        report: &mut Report,
    ) -> Result<(String, Vec<Blob>), Error> {
        if self.meshopt && !Codec::Meshopt.is_available() {
            return Err(Codec::Meshopt.missing());
        }
        for lost in scene.findings.iter().filter(|finding| finding.code == "METADATA_NOT_KEPT") {
            report.0.push(lost.clone());
            report.0.last_mut().into_iter().for_each(|lost| lost.severity = Severity::Warning);
        }
        let mut data = scene.clone().edit();
        let images = images::to_files(&mut data, self, images::Reader::Gltf, report)?;
        repair::make_legal(&mut data, report);
        if self.quantize {
            quantize::quantize(&mut data, report);
        }
        gltf::write(&data, &images, self.meshopt, beside, report)
    }

    fn glb(&self, scene: &Scene, report: &mut Report) -> Result<Vec<Blob>, Error> {
        let (json, binary) = self.gltf(scene, None, report)?;
        gltf::glb(json, binary)
    }

    fn cooked(&self, scene: &Scene, report: &mut Report) -> Result<Vec<Blob>, Error> {
        let mut data = cooked::with_tangents(scene)?;
        if self.quantize {
            repair::make_legal(&mut data, report);
            quantize::quantize(&mut data, report);
            data = data.build()?.edit();
        }
        images::cook(&mut data, self, report)?;
        cooked::write(data)
    }
}

pub(crate) fn concatenate(parts: &[Blob]) -> Vec<u8> {
    parts.iter().map(|part| &**part).collect::<Vec<_>>().concat()
}

fn write_parts(path: &Path, parts: &[Blob]) -> Result<Staged, Error> {
    Staged::new(path, |out: &mut dyn Write| parts.iter().try_for_each(|part| out.write_all(part)))
}

/// Puts the images in place, then the model's companion, and last the model, so that it never names a missing file.
fn commit_all(images: &images::Beside, companion: Option<Staged>, model: Staged) -> Result<(), Error> {
    let mut created = Vec::new();
    let outcome = images.files().filter(|(path, _)| !path.exists()).try_for_each(|(path, bytes)| {
        write_whole(&path, |out| -> io::Result<()> { out.write_all(bytes) }).map(|()| created.push(path))
    });
    let outcome = outcome.and_then(|()| companion.into_iter().chain([model]).try_for_each(Staged::commit));
    if outcome.is_err() {
        created.iter().for_each(|path| drop(fs::remove_file(path)));
    }
    outcome
}
