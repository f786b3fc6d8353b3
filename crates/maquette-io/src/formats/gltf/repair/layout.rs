//! Restores a primitive's interleaving after some of its attributes were replaced.

use maquette_scene::{Stream, VertexLayout, Vertices};

use crate::formats::memo::Memo;

/// Remembers its results, so that primitives that shared their vertices still do.
#[derive(Default)]
pub(crate) struct Interleaver(Memo<VertexLayout, Option<Vertices>>);

impl Interleaver {
    /// Groups the attributes of `after` into buffers as they were in `before`. A new attribute joins the others if they
    /// were all in one buffer.
    pub fn restore(&mut self, before: &Vertices, after: &mut Vertices) {
        let identities = |vertices| Vertices::iter(vertices).map(|(_, stream)| stream.identity());
        if identities(before).eq(identities(after)) {
            return;
        }
        let old = before.layout();
        if !old.is_interleaved() {
            return;
        }
        let mut buffers = vec![Vec::new(); old.strides.len()];
        for placed in &old.attributes {
            buffers[placed.buffer]
                .extend(after.get(&placed.attribute).map(|stream| (placed.attribute.clone(), stream.format())));
        }
        for (attribute, stream) in after.iter().filter(|(attribute, _)| before.get(attribute).is_none()) {
            let added = (attribute.clone(), stream.format());
            if old.strides.len() == 1 { buffers[0].push(added) } else { buffers.push(vec![added]) }
        }
        let layout = buffers
            .into_iter()
            .filter(|buffer| !buffer.is_empty())
            .fold(VertexLayout::default(), VertexLayout::with_buffer);
        let streams: Vec<&Stream> = after.iter().map(|(_, stream)| stream).collect();
        if let Some(interleaved) = self.0.of(layout.clone(), &streams, || after.to_layout(&layout).ok()) {
            *after = interleaved;
        }
    }
}
