//! The loader in pieces, for the browser viewer.
//!
//! The viewer's first download links only [`Gltf`], which reaches everything large through traits. Each decoder is a
//! WebAssembly module of its own, which is fetched when a file needs it. This module changes with the viewer.

use std::io;

pub use maquette_scene::cold_path;
pub use maquette_scene::view::{pack_environment, unpack_environment};
use maquette_scene::{Blob, Error, Finding, Image, Pixels, Scene, SceneData, Severity, codes};

pub use crate::codecs::decoders::{BlockFormat, Decoders, DracoAttribute, DracoMesh, MeshoptView};
use crate::codecs::images::allowance::Allowance;
use crate::codecs::images::decode::decode_classic;
pub use crate::codecs::linked::LinkedDecoders;
use crate::context::Context;
use crate::formats::format::{Document, Reading};
use crate::formats::table::Kind;
pub use crate::json::NumberParser;
pub use crate::limits::Budget;
use crate::source::fetch::Fetch;
use crate::source::files::Files;
use crate::source::{file_name, is_absolute, normalize};
use crate::{Codec, InputLog, Limits, Loader, Source, Writer};

/// What fits in WebAssembly's 4 GiB, beside the copies that go to the GPU.
pub fn limits() -> Limits {
    Limits { file_bytes: 1 << 30, decoded_bytes: 2 << 30, image_pixels: 1 << 28, ..Limits::default() }
}

/// A glTF or GLB file that is parsed, and whose other files are not read yet.
pub struct Gltf(Box<dyn Document>);

impl Gltf {
    /// Parses `bytes`. It returns `None` for a model in another format, which [`convert`] makes a GLB.
    pub fn parse(bytes: &Blob, parse_number: NumberParser) -> Result<Option<Self>, Error> {
        limits().allow_file(bytes.len() as u64)?;
        // The converter tells the other formats apart, so that a new one adds nothing to the first download.
        if !crate::formats::gltf::has_signature(bytes) {
            return Ok(None);
        }
        Ok(Some(Self(Box::new(crate::formats::gltf::read::parse(bytes, &limits(), parse_number)?))))
    }

    /// As [`Parsed::files`](crate::Parsed::files).
    pub fn files(&self) -> Vec<String> {
        self.0.files()
    }

    /// As [`Parsed::codecs`](crate::Parsed::codecs).
    pub fn codecs(&self) -> Vec<Codec> {
        self.0.codecs()
    }

    /// Builds the scene, and decodes no image. `source` must hold only files that the model may read.
    pub fn finish(self, source: &dyn Source, decoders: &dyn Decoders) -> Result<Scene, Error> {
        let (loader, limits, files) = (&Loader::new(), limits(), Box::new(Prefetched(source)));
        let context = Context { loader, model_name: "", limits, budget: &Budget::new(&limits), files, decoders };
        let scene = self.0.finish(&context, &SceneData::build)?;
        limits.allow_placements(&scene).map(|()| scene)
    }
}

/// The files that the page has checked, searched for and fetched.
struct Prefetched<'a>(&'a dyn Source);

impl Fetch for Prefetched<'_> {
    fn read_exactly(&self, paths: &[&str]) -> io::Result<(String, Blob)> {
        if is_absolute(paths[0]) {
            return Err(io::Error::other("an absolute path or address is never fetched"));
        }
        let path = normalize(paths[0]);
        self.0.read(&path, limits().file_bytes).map(|bytes| (path, bytes))
    }

    fn fetch_file(&self, paths: &[&str], place: &str, _: &mut Vec<Finding>) -> Result<Blob, Error> {
        let unread = |cause| Error::new(format!("cannot read \"{}\": {cause}", paths[0])).at(place);
        self.read_exactly(paths).map(|(_, bytes)| bytes).map_err(|cause| unread(cause).with_code(codes::IO_ERROR))
    }

    fn fetch_image(
        &self,
        image: &mut Image,
        paths: &[&str],
        _: bool,
        place: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Error> {
        match self.fetch_file(paths, place, findings) {
            Ok(bytes) => image.encoded = Some(bytes),
            Err(error) => {
                let message = format!("{}; materials keep their plain colour", error.message());
                findings.push(Finding::new(Severity::Warning, codes::IMAGE_MISSING, place, message));
            }
        }
        image.path = Some(paths[0].into());
        Ok(())
    }
}

/// The decoders that [`convert`] links. The others serve only glTF, and would double the size of its module.
#[derive(Debug)]
struct ConverterDecoders;

impl Decoders for ConverterDecoders {
    fn image(&self, bytes: &[u8], limits: &Limits, budget: &Budget, _: Option<&BlockFormat>) -> Result<Pixels, Error> {
        decode_classic(bytes, Allowance { limits, budget })
    }

    fn meshopt(&self, _: &MeshoptView, _: &[u8], _: &Budget) -> Result<Blob, Error> {
        Err(Codec::Meshopt.missing())
    }

    fn draco(&self, _: &[u8], _: &[DracoAttribute], _: &Budget) -> Result<DracoMesh, Error> {
        Err(Codec::Draco.missing())
    }
}

/// What [`convert`] made of a model.
pub struct Converted {
    /// The model as a GLB.
    pub glb: Vec<u8>,
    /// Those of both reading and writing.
    pub findings: Vec<Finding>,
}

/// Converts a model in any other format to a GLB. Its searches for images go to `log`.
pub fn convert(bytes: &Blob, name: &str, source: &dyn Source, log: &InputLog) -> Result<Converted, Error> {
    let (loader, budget) = (Loader::new().limits(limits()).log_inputs(log), Budget::new(&limits()));
    let files = Box::new(Files::new(&loader, source, name));
    let context = Context {
        loader: &loader,
        model_name: name,
        limits: limits(),
        budget: &budget,
        files,
        decoders: &ConverterDecoders,
    };
    let data = match Kind::sniff(bytes, name)?.reading() {
        Reading::Direct(read) => read(bytes, &context)?,
        _ => return Err(Error::new("is an archive inside another; unpack the outer one first")),
    };
    let scene = data.build()?;
    let mut writer = Writer::with_decoders(&ConverterDecoders).limits(limits());
    writer.keeps_dual_quaternions = true;
    let (glb, findings) = writer.to_glb(&scene)?;
    Ok(Converted { glb, findings: [scene.findings.clone(), findings].concat() })
}

/// As [`Loader::check`], for the model `name` in `bytes`. Its searches for images go to `log`.
pub fn check(bytes: &Blob, name: &str, source: &dyn Source, log: &InputLog) -> Vec<Finding> {
    Loader::new().limits(limits()).log_inputs(log).check_named(bytes, source, name)
}

/// The file names of the missing images in `log` that have absolute paths. A source is never asked for such a path.
pub fn sought_names(log: &InputLog) -> Vec<String> {
    let sought = log.inputs().searches.into_iter().filter(|(stated, found)| found.is_none() && is_absolute(stated));
    sought.map(|(stated, _)| file_name(&stated).to_owned()).collect()
}

/// Decodes and prefilters a Radiance `.hdr` panorama.
#[cfg(feature = "hdr")]
pub fn environment(bytes: &[u8]) -> Result<maquette_scene::view::Environment, Error> {
    let (width, height, radiance) = crate::decode_hdr(bytes)?;
    maquette_scene::view::Environment::from_panorama(width, height, &radiance)
}

/// Transcodes a KTX2 image to `block_format`, or to RGBA8.
#[cfg(feature = "basis")]
pub fn transcode(bytes: &[u8], block_format: Option<maquette_scene::PixelFormat>) -> Result<Pixels, Error> {
    let allowance = Allowance { limits: &limits(), budget: &Budget::new(&limits()) };
    crate::codecs::basis::decode(bytes, allowance, Some(&move || block_format))
}
