//! The loader in pieces, for the browser viewer, which links each decoder into a WebAssembly module of its own.
//!
//! Only `maquette-web` sets the `cfg` that compiles this.

use maquette_scene::{Blob, Error, Finding, PixelFormat, Pixels, Scene, SceneData};

use crate::codecs::{draco, meshopt};
use crate::context::Context;
use crate::formats::format::Reading;
use crate::formats::table::Kind;
use crate::limits::Budget;
use crate::{Limits, Loader, Parsed, Source, Writer};

/// What fits in WebAssembly's 4 GiB, beside the copies that go to the GPU.
pub fn limits() -> Limits {
    Limits { file_bytes: 1 << 30, decoded_bytes: 2 << 30, image_pixels: 1 << 28, ..Limits::default() }
}

/// [`Loader::parse`] with only the glTF reader, so that the first download links no other.
pub fn parse(bytes: Blob) -> Result<Parsed, Error> {
    let (loader, kind) = (Loader::new().limits(limits()), Kind::sniff(&bytes, "")?);
    loader.limits.allow_file(bytes.len() as u64)?;
    let is_gltf = matches!(kind, Kind::Glb | Kind::Gltf);
    let document = is_gltf.then(|| crate::formats::gltf::read::parse(&bytes, &loader.limits)).transpose()?;
    Ok(Parsed { loader, bytes, kind, document: document.map(|document| Box::new(document) as _) })
}

/// Whether [`convert`] must make it a GLB first.
pub fn is_foreign(parsed: &Parsed) -> bool {
    parsed.document.is_none()
}

/// [`Parsed::finish`] for glTF alone. No image is decoded.
pub fn finish(parsed: Parsed, source: &dyn Source) -> Result<Scene, Error> {
    let budget = Budget::new(&parsed.loader.limits);
    let context = Context::new(&parsed.loader, &budget, source, "");
    let scene = parsed.document.ok_or_else(|| Error::new("is not glTF"))?.finish(&context, &SceneData::build)?;
    context.limits.allow_placements(&scene).map(|()| scene)
}

/// An FBX or a cooked file as a GLB, with the findings of both reading and writing.
pub fn convert(bytes: &Blob, name: &str, source: &dyn Source) -> Result<(Vec<u8>, Vec<Finding>), Error> {
    let (loader, budget) = (Loader::new().limits(limits()), Budget::new(&limits()));
    let context = Context::new(&loader, &budget, source, name);
    let data = match Kind::sniff(bytes, name)?.reading() {
        Reading::Direct(read) => read(bytes, &context)?,
        _ => return Err(Error::new("is an archive inside another; unpack the outer one first")),
    };
    let scene = data.build()?;
    let (glb, findings) = Writer::new().limits(limits()).to_glb(&scene)?;
    Ok((glb, [scene.findings.clone(), findings].concat()))
}

/// A KTX2 image in `block_format`, or as RGBA.
pub fn transcode(bytes: &[u8], block_format: Option<PixelFormat>) -> Result<Pixels, Error> {
    crate::codecs::images::decode_ktx2(bytes, &limits(), &move || block_format)
}

/// Decodes one buffer view.
pub fn serve_meshopt(request: Vec<u8>) -> Result<Blob, Error> {
    meshopt::remote::serve(request, &Budget::new(&limits()))
}

/// Decodes one primitive.
pub fn serve_draco(request: Vec<u8>) -> Result<Vec<u8>, Error> {
    draco::remote::serve(request, &Budget::new(&limits()))
}
