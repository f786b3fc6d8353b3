//! Cuts a primitive that no buffer of the device could hold into parts that fit.

use maquette_scene::{Attribute, Blob, Primitive, Stream, Topology, Vertices};
use rustc_hash::FxHashMap;

/// Parts of at most `max_elements` indices each, which between them draw what `primitive` does.
pub(super) fn split(primitive: &Primitive, max_elements: usize) -> Vec<Primitive> {
    let (topology, elements) = as_list(primitive);
    let part = |elements: &[u32]| {
        let (mut kept, mut renumbered) = (Vec::new(), FxHashMap::default());
        let renumber = |&vertex: &u32| {
            *renumbered.entry(vertex).or_insert_with(|| {
                kept.push(vertex);
                kept.len() as u32 - 1
            })
        };
        let indices = Stream::from_indices(elements.iter().map(renumber).collect());
        let mut part = Primitive::new(gather(&primitive.vertices, &kept), Some(indices));
        part.targets = primitive.targets.iter().map(|target| gather(target, &kept)).collect();
        part.topology = topology;
        part
    };
    // A multiple of six indices holds whole triangles and whole lines.
    elements.chunks((max_elements / 6).max(1) * 6).map(part).collect()
}

fn as_list(primitive: &Primitive) -> (Topology, Vec<u32>) {
    if primitive.topology.has_triangles() {
        return (Topology::Triangles, primitive.triangles().into_owned().into_flattened());
    }
    let mut elements = primitive.elements().into_owned();
    if primitive.topology == Topology::LineLoop {
        elements.extend(elements.first().copied());
    }
    match primitive.topology {
        Topology::Points | Topology::Lines => (primitive.topology, elements),
        _ => (Topology::Lines, elements.windows(2).flatten().copied().collect()),
    }
}

fn gather(vertices: &Vertices, kept: &[u32]) -> Vertices {
    let gathered = |(attribute, stream): (&Attribute, &Stream)| {
        let (size, stored) = (stream.format().size(), &stream.bytes()[..]);
        let mut bytes = vec![0; size.next_multiple_of(4) * kept.len()];
        for (to, &vertex) in bytes.chunks_exact_mut(size.next_multiple_of(4)).zip(kept) {
            to[..size].copy_from_slice(&stored[vertex as usize * stream.stride()..][..size]);
        }
        let stream = Stream::new(&Blob::from(bytes), 0, size.next_multiple_of(4), kept.len(), stream.format());
        Some((attribute.clone(), stream.ok()?))
    };
    vertices.iter().filter_map(gathered).collect()
}
