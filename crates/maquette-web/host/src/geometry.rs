//! Decoding geometry in another WebAssembly module.
//!
//! The viewer's module sends a request through [`DecoderModules`]. The page copies it into the decoder's module, where
//! [`serve_meshopt`] or [`serve_draco`] answers it.

use maquette::web::{BlockFormat, Budget, Decoders, DracoAttribute, DracoMesh, LinkedDecoders, MeshoptView, limits};
use maquette::{Attribute, Blob, Component, Error, Format, Limits, Pixels, Stream};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Reads a module's name and a request, has that module serve it, and returns the length of the answer.
    /// It throws that module's errors.
    fn ask(module: *const u8, module_len: usize, request: *const u8, len: usize) -> usize;
    /// Writes the answer to the last request at `into`.
    fn take_answer(into: *mut u8);
}

/// In the order of their discriminants.
const COMPONENTS: [Component; 6] =
    [Component::I8, Component::U8, Component::I16, Component::U16, Component::U32, Component::F32];

/// The decoder modules that the page has loaded.
#[derive(Debug)]
pub struct DecoderModules;

impl Decoders for DecoderModules {
    fn image(&self, _: &[u8], _: &Limits, _: &Budget, _: Option<&BlockFormat>) -> Result<Pixels, Error> {
        Err(Error::new("the page decodes images, after the scene is read"))
    }

    fn meshopt(&self, view: &MeshoptView, source: &[u8], budget: &Budget) -> Result<Blob, Error> {
        let mut request = Message::default();
        request.word(view.count).word(view.stride).bytes(view.mode.as_bytes()).bytes(view.filter.as_bytes());
        request.bytes(source).send("meshopt", budget).map(|answer| answer.0)
    }

    fn draco(&self, source: &[u8], attributes: &[DracoAttribute], budget: &Budget) -> Result<DracoMesh, Error> {
        let mut request = Message::default();
        request.bytes(source).word(attributes.len());
        for (attribute, id, format) in attributes {
            request.bytes(attribute.to_string().as_bytes()).word(*id).word(format.normalized.into());
        }
        let mut answer = request.send("draco", budget)?;
        let indices = (answer.word() != 0).then(|| answer.stream()).transpose()?;
        let mut mesh = DracoMesh { vertices: Default::default(), indices };
        while !answer.0.is_empty() {
            mesh.vertices.insert(Attribute::from_name(&answer.text()), answer.stream()?);
        }
        Ok(mesh)
    }
}

/// Decodes one buffer view.
pub fn serve_meshopt(request: Vec<u8>) -> Result<Blob, Error> {
    let mut request = Received(request.into());
    let (count, stride, mode, filter) = (request.word(), request.word(), request.text(), request.text());
    let view = MeshoptView { stride, count, mode, filter, ..MeshoptView::default() };
    LinkedDecoders.meshopt(&view, &request.bytes(), &Budget::new(&limits()))
}

/// Decodes one primitive.
pub fn serve_draco(request: Vec<u8>) -> Result<Vec<u8>, Error> {
    let mut request = Received(request.into());
    let (source, count) = (request.bytes(), request.word());
    let attributes = Vec::from_iter((0..count).map(|_| {
        // Of the stated format, the decoder uses only whether it is normalised.
        let (attribute, id, mut format) =
            (Attribute::from_name(&request.text()), request.word(), Format::new(Component::U8, 1));
        format.normalized = request.word() != 0;
        (attribute, id, format)
    }));
    let mesh = LinkedDecoders.draco(&source, &attributes, &Budget::new(&limits()))?;

    let mut answer = Message::default();
    answer.word(mesh.indices.is_some().into());
    mesh.indices.iter().for_each(|indices| answer.stream(indices));
    for (attribute, stream) in mesh.vertices.iter() {
        answer.bytes(attribute.to_string().as_bytes()).stream(stream);
    }
    Ok(answer.0)
}

/// A request or an answer: little-endian words, and byte strings that each follow their length.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn word(&mut self, word: usize) -> &mut Self {
        self.0.extend_from_slice(&word.to_le_bytes());
        self
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.word(bytes.len()).0.extend_from_slice(bytes);
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self
    }

    fn stream(&mut self, stream: &Stream) {
        let format = stream.format();
        self.word(format.component as usize).word(format.width.into()).word(format.normalized.into());
        self.word(stream.stride()).word(stream.len()).bytes(stream.bytes());
    }

    fn send(&self, module: &str, budget: &Budget) -> Result<Received, Error> {
        // SAFETY: the pointers and lengths are those of a string and a slice.
        let len = unsafe { ask(module.as_ptr(), module.len(), self.0.as_ptr(), self.0.len()) };
        let mut answer = vec![0; budget.spend(len as u64)?];
        // SAFETY: the page writes the `len` bytes that it has just announced.
        unsafe { take_answer(answer.as_mut_ptr()) };
        Ok(Received(answer.into()))
    }
}

/// What is left to read of a [`Message`]. Both ends are this crate, so it is trusted.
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

    fn bytes(&mut self) -> Blob {
        let len = self.word();
        self.take(len)
    }

    fn text(&mut self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    fn stream(&mut self) -> Result<Stream, Error> {
        let mut format = Format::new(COMPONENTS[self.word()], self.word() as u8);
        format.normalized = self.word() != 0;
        let (stride, count) = (self.word(), self.word());
        Stream::new(&self.bytes(), 0, stride, count, format)
    }
}
