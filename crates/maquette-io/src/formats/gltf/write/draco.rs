//! Writes primitives with `KHR_draco_mesh_compression`.

use maquette_scene::{Error, Primitive, SceneData};

use super::document::{Bitstreams, Document};
use crate::Writer;
use crate::formats::gltf::names::DRACO;
use crate::json::Value;

/// Compresses the primitives that Draco can hold, and gives each the vertices that a decoder will get, since its accessors must
/// describe those. Draco reorders vertices, so primitives with morph targets stay as they are.
#[cfg(feature = "draco-encoder")]
pub(super) fn compress(data: &mut SceneData, writer: &Writer) -> Result<Bitstreams, Error> {
    use crate::codecs::{draco, encoders};
    use maquette_scene::{Blob, Stream, Topology, parallel};
    use rustc_hash::FxHashMap;

    let has_face = |part: &Primitive| part.triangles().iter().any(|[a, b, c]| a != b && b != c && a != c);
    let all = data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    let parts: Vec<_> = all.filter(|part| part.targets.is_empty() && has_face(part)).collect();
    // Primitives that differ only in their materials share one bitstream.
    let (mut numbers, mut distinct) = (FxHashMap::default(), Vec::<&Primitive>::new());
    let number = |part: &'_ &mut Primitive| {
        let streams: Vec<_> = part.vertices.iter().map(|(name, stream)| (name.clone(), stream.identity())).collect();
        let next = numbers.len();
        *numbers.entry((streams, part.indices.as_ref().map(Stream::identity), part.topology)).or_insert(next)
    };
    let numbers: Vec<usize> = parts.iter().map(number).collect();
    for (part, &number) in parts.iter().zip(&numbers) {
        distinct.extend((number == distinct.len()).then_some(&**part));
    }
    let done = parallel::map(distinct.len(), 1, |at| {
        let bytes = encoders::draco::encode(distinct[at], writer.normal_bits.unwrap_or(10))?;
        let wanted: Vec<_> = (0..)
            .zip(distinct[at].vertices.iter())
            .map(|(id, (name, stream))| (name.clone(), id, stream.format()))
            .collect();
        let decoded = draco::decode(&bytes, &wanted, &crate::limits::Budget::new(&writer.limits))?;
        Ok((Blob::from(bytes), decoded))
    });
    let (done, mut bitstreams) = (done.into_iter().collect::<Result<Vec<_>, Error>>()?, Bitstreams::default());
    for (part, (bytes, decoded)) in parts.into_iter().zip(numbers.iter().map(|&number| &done[number])) {
        let Some(indices) = decoded.indices.clone() else { continue };
        bitstreams.insert(indices.bytes().allocation_id(), (bytes.clone(), None));
        (part.topology, part.vertices, part.indices) = (Topology::Triangles, decoded.vertices.clone(), Some(indices));
    }
    Ok(bitstreams)
}

#[cfg(not(feature = "draco-encoder"))]
pub(super) fn compress(_: &mut SceneData, _: &Writer) -> Result<Bitstreams, Error> {
    Err(crate::codecs::encoders::missing("Draco", "draco-encoder"))
}

impl<'a> Document<'a> {
    /// Gives `json` the attributes, the indices and the extension of `primitive`, if it was compressed.
    pub fn draco_geometry(&mut self, primitive: &'a Primitive, json: &mut Value<'a>) -> Option<()> {
        let indices = primitive.indices.as_ref()?;
        let (bytes, written) = self.bitstreams.get_mut(&indices.bytes().allocation_id())?;
        let [view, first] = *written.get_or_insert_with(|| {
            let first = self.buffer.add_accessor(indices, None, false);
            for (name, stream) in primitive.vertices.iter() {
                self.buffer.add_accessor(stream, None, *name == maquette_scene::Attribute::Position);
            }
            [self.buffer.whole_view(bytes.clone(), None), first]
        });
        let numbered = |from: usize| {
            primitive.vertices.iter().zip(from..).map(|((name, _), at)| (name.to_string().into(), at.into())).collect()
        };
        json.set("attributes", Value::Object(numbered(first + 1)));
        json.set("indices", first);
        let ids = numbered(0);
        *self.extension(json, DRACO) = Value::object().with("bufferView", view).with("attributes", Value::Object(ids));
        self.required.insert(DRACO);
        Some(())
    }
}
