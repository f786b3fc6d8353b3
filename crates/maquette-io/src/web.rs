//! The loader in pieces, for the browser viewer, which links each decoder into a WebAssembly module of its own.
//!
//! Only `maquette-web` sets the `cfg` that compiles this. The viewer's module calls an `ask_` function, the page
//! carries the request to the decoder's module, and that calls the matching `serve_` function.

use maquette_scene::{
    Attribute, Blob, Component, Error, Finding, Format, Image, PixelFormat, Pixels, Scene, SceneData, Severity, Stream,
};

use crate::context::Context;
use crate::gltf::buffers::Compressed;
use crate::gltf::draco::{self, Wanted};
use crate::gltf::meshes::Unpacked;
use crate::gltf::meshopt;
use crate::limits::Budget;
use crate::memory::zeroed;
use crate::sniff::{self, Container};
use crate::{Limits, Loader, Parsed, Source, Writer};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// JavaScript's `Number`, which spares the tables of Rust's parser.
    safe fn number(text: *const u8, len: usize) -> f64;
    /// Has a decoder's module serve a request, and gives the length of its answer. It throws that module's errors.
    safe fn ask(module: *const u8, module_len: usize, request: *const u8, len: usize) -> usize;
    fn take_answer(into: *mut u8);
}

/// What fits in WebAssembly's 4 GiB, beside the copies that go to the GPU.
pub fn limits() -> Limits {
    Limits { file_bytes: 1 << 30, decoded_bytes: 2 << 30, image_pixels: 1 << 28, ..Limits::default() }
}

pub(crate) fn parse_number(text: &str) -> Option<f64> {
    Some(number(text.as_ptr(), text.len())).filter(|number| !text.is_empty() && !number.is_nan())
}

/// Whether [`convert`] must make it a GLB first.
pub fn is_foreign(parsed: &Parsed) -> bool {
    parsed.document.is_none()
}

/// [`Parsed::finish`] for glTF alone. No image is decoded.
pub fn finish(parsed: Parsed, source: &dyn Source) -> Result<Scene, Error> {
    let budget = Budget::new(&parsed.loader.limits);
    let context = Context::new(&parsed.loader, &budget, source, "");
    let scene = parsed.document.ok_or_else(|| Error::new("is not glTF"))?.finish(&context, SceneData::build)?;
    context.limits.allow_placements(&scene).map(|()| scene)
}

/// [`Context::fetch_image`] with no search, which the page has done.
pub(crate) fn fetch_image(context: &Context, image: &mut Image, path: String, place: String, all: &mut Vec<Finding>) {
    match context.read_exactly(&[&path]) {
        Ok((_, bytes)) => image.encoded = Some(bytes),
        Err(_) => {
            let message = format!("the image \"{path}\" was not found; materials keep their plain colour");
            all.push(Finding::new(Severity::Warning, "IMAGE_MISSING", place, message));
        }
    }
    image.path = Some(path);
}

/// An FBX or a cooked file as a GLB, with the findings of both reading and writing.
pub fn convert(bytes: &Blob, name: &str, source: &dyn Source) -> Result<(Vec<u8>, Vec<Finding>), Error> {
    let (loader, budget) = (Loader::new().limits(limits()), Budget::new(&limits()));
    let context = Context::new(&loader, &budget, source, name);
    let data = match sniff::container(bytes)? {
        Container::Fbx => crate::fbx::read(bytes, &context)?,
        Container::Cooked => crate::cooked::read(bytes, &context)?,
        _ => return Err(Error::new("is an archive inside another; unpack the outer one first")),
    };
    let scene = data.build()?;
    let (glb, findings) = Writer::new().limits(limits()).to_glb(&scene)?;
    Ok((glb, [scene.findings.clone(), findings].concat()))
}

/// A KTX2 image in `block_format`, or as RGBA.
pub fn transcode(bytes: &[u8], block_format: Option<PixelFormat>) -> Result<Pixels, Error> {
    crate::images::decode_ktx2(bytes, &limits(), &move || block_format)
}

/// A request or an answer: little-endian words, and runs of bytes that each follow their length.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn word(&mut self, word: usize) -> &mut Self {
        self.0.extend_from_slice(&word.to_le_bytes());
        self
    }

    fn run(&mut self, bytes: &[u8]) -> &mut Self {
        self.word(bytes.len()).0.extend_from_slice(bytes);
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self
    }

    fn send(&self, module: &str, budget: &Budget) -> Result<Received, Error> {
        let len = ask(module.as_ptr(), module.len(), self.0.as_ptr(), self.0.len());
        let mut answer = zeroed(budget.spend(len as u64)?)?;
        // SAFETY: the page writes the `len` bytes that it has just announced.
        unsafe { take_answer(answer.as_mut_ptr()) };
        Ok(Received(answer.into()))
    }
}

/// What is left to read of a [`Message`]. Both ends are this file, so it is trusted.
struct Received(Blob);

impl Received {
    fn take(&mut self, len: usize) -> Blob {
        let taken = self.0.slice(0..len).unwrap_or_default();
        self.0 = self.0.slice(len.next_multiple_of(4)..self.0.len()).unwrap_or_default();
        taken
    }

    fn word(&mut self) -> usize {
        self.take(4).first_chunk().map_or(0, |word| usize::from_le_bytes(*word))
    }

    fn run(&mut self) -> Blob {
        let len = self.word();
        self.take(len)
    }

    fn text(&mut self) -> String {
        String::from_utf8_lossy(&self.run()).into_owned()
    }
}

pub(crate) fn ask_meshopt(view: &Compressed, source: &[u8], budget: &Budget) -> Result<Blob, Error> {
    let mut request = Message::default();
    request.word(view.count).word(view.stride).run(view.mode.as_bytes()).run(view.filter.as_bytes()).run(source);
    request.send("meshopt", budget).map(|answer| answer.0)
}

/// Decodes one buffer view.
pub fn serve_meshopt(request: Vec<u8>) -> Result<Blob, Error> {
    let mut request = Received(request.into());
    let (count, stride, mode, filter) = (request.word(), request.word(), request.text(), request.text());
    let view = Compressed { buffer: 0, offset: 0, len: 0, stride, count, mode, filter };
    meshopt::decode(&view, &request.run(), &Budget::new(&limits()))
}

/// In the order of their discriminants.
const COMPONENTS: [Component; 6] =
    [Component::I8, Component::U8, Component::I16, Component::U16, Component::U32, Component::F32];

pub(crate) fn ask_draco(bytes: &[u8], wanted: &[Wanted], budget: &Budget) -> Result<Unpacked, Error> {
    let mut request = Message::default();
    request.run(bytes).word(wanted.len());
    for (attribute, id, format) in wanted {
        request.run(attribute.to_string().as_bytes()).word(*id).word(format.normalized.into());
    }
    let mut answer = request.send("draco", budget)?;
    let corners = Some(answer.run()).filter(|corners| !corners.is_empty());
    let indices = corners.map(|corners| Stream::packed(corners, Format::new(COMPONENTS[answer.word()], 1)));
    let mut unpacked = Unpacked { vertices: Default::default(), indices };
    while !answer.0.is_empty() {
        let attribute = Attribute::from_name(&answer.text());
        let mut format = Format::new(COMPONENTS[answer.word()], answer.word() as u8);
        format.normalized = answer.word() != 0;
        let (stride, count) = (answer.word(), answer.word());
        unpacked.vertices.insert(attribute, Stream::new(&answer.run(), 0, stride, count, format)?);
    }
    Ok(unpacked)
}

/// Decodes one primitive.
pub fn serve_draco(request: Vec<u8>) -> Result<Vec<u8>, Error> {
    let mut request = Received(request.into());
    let (bytes, count) = (request.run(), request.word());
    let wanted = (0..count).map(|_| {
        // Of the stated format, only whether it is normalised counts.
        let (attribute, id, mut format) =
            (Attribute::from_name(&request.text()), request.word(), Format::new(Component::U8, 1));
        format.normalized = request.word() != 0;
        (attribute, id, format)
    });
    let unpacked = draco::decode(&bytes, &wanted.collect::<Vec<Wanted>>(), &Budget::new(&limits()))?;

    let mut answer = Message::default();
    match &unpacked.indices {
        Some(indices) => answer.run(indices.bytes()).word(indices.format().component as usize),
        None => answer.run(&[]),
    };
    for (attribute, stream) in unpacked.vertices.iter() {
        let format = stream.format();
        answer.run(attribute.to_string().as_bytes()).word(format.component as usize).word(format.width.into());
        answer.word(format.normalized.into()).word(stream.stride()).word(stream.len()).run(stream.bytes());
    }
    Ok(answer.0)
}
