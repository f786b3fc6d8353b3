//! Writes primitives with `KHR_draco_mesh_compression`.

use maquette_scene::{Blob, Error, Primitive, SceneData};
use rustc_hash::FxHashMap;

use super::document::Document;
use crate::Writer;
use crate::formats::gltf::names::DRACO;
use crate::json::Value;

/// The bitstream of each compressed primitive, by the allocation of its indices.
pub(super) type Bitstreams = FxHashMap<usize, Blob>;

/// Compresses the primitives that Draco can hold, and gives each the vertices that a decoder will get, since its accessors must
/// describe those. Draco reorders vertices, so primitives with morph targets stay as they are.
#[cfg(feature = "draco-encoder")]
pub(super) fn compress(data: &mut SceneData, writer: &Writer) -> Result<Bitstreams, Error> {
    use crate::codecs::{draco, encoders};
    use maquette_scene::{Topology, parallel};

    let has_face = |part: &Primitive| part.triangles().iter().any(|[a, b, c]| a != b && b != c && a != c);
    let all = data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    let parts: Vec<_> = all.filter(|part| part.targets.is_empty() && has_face(part)).collect();
    let done = parallel::map(parts.len(), 1, |at| {
        let bytes = encoders::draco::encode(parts[at], writer.normal_bits.unwrap_or(10))?;
        let wanted: Vec<_> = (0..)
            .zip(parts[at].vertices.iter())
            .map(|(id, (name, stream))| (name.clone(), id, stream.format()))
            .collect();
        draco::decode(&bytes, &wanted, &crate::limits::Budget::new(&writer.limits)).map(|decoded| (bytes, decoded))
    });
    let mut bitstreams = Bitstreams::default();
    for (part, done) in parts.into_iter().zip(done) {
        let (bytes, decoded) = done?;
        let Some(indices) = decoded.indices else { continue };
        bitstreams.insert(indices.bytes().allocation_id(), bytes.into());
        (part.topology, part.vertices, part.indices) = (Topology::Triangles, decoded.vertices, Some(indices));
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
        let bytes = self.bitstreams.get(&indices.bytes().allocation_id())?.clone();
        let (mut accessors, mut ids) = (Vec::new(), Vec::new());
        for (id, (name, stream)) in primitive.vertices.iter().enumerate() {
            let accessor = self.buffer.add_accessor(stream, None, *name == maquette_scene::Attribute::Position);
            accessors.push((name.to_string().into(), accessor.into()));
            ids.push((name.to_string().into(), id.into()));
        }
        json.set("attributes", Value::Object(accessors));
        json.set("indices", self.buffer.add_accessor(indices, None, false));
        let view = self.buffer.whole_view(bytes, None);
        *self.extension(json, DRACO) = Value::object().with("bufferView", view).with("attributes", Value::Object(ids));
        self.required.insert(DRACO);
        Some(())
    }
}
