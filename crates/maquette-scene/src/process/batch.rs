//! Groups primitives that share their vertices. They are processed together so that they still share them afterwards.

use rustc_hash::FxHashMap;

use super::gather::{gather_targets, gather_vertices};
use super::weld::first_equals;
use crate::{Error, Id, Material, Primitive, SceneData, Stream, Topology, Vertices, parallel};

pub(super) struct Batch {
    pub vertices: Vertices,
    pub targets: Vec<Vertices>,
    /// Either all of the parts are triangles, or none is.
    pub parts: Vec<Part>,
}

/// A topology and an index buffer for a batch's vertices. Several primitives may have the same one.
pub(super) struct Part {
    pub topology: Topology,
    pub indices: Option<Stream>,
    /// Every material that it may be drawn with.
    pub materials: Vec<Id<Material>>,
    /// The mesh index and the primitive index of each primitive that has this part.
    users: Vec<(usize, usize)>,
}

/// Calls `work` on every batch in parallel, and writes the results back to the primitives.
pub(super) fn for_each<T: Send>(
    data: &mut SceneData,
    work: impl Fn(&SceneData, &mut Batch) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let mut batches = batches_of(data);
    let named = |batch: &mut Batch| {
        let (mesh, primitive) = batch.parts[0].users[0];
        work(data, batch).map_err(|error| error.at(format!("meshes[{mesh}].primitives[{primitive}]")))
    };
    let mut outcomes: Vec<_> = batches.iter().map(|_| None).collect();
    parallel::for_each(batches.iter_mut().zip(&mut outcomes), |(batch, outcome)| *outcome = Some(named(batch)));
    for batch in &batches {
        for (part, &(mesh, index)) in batch.parts.iter().flat_map(|part| part.users.iter().map(move |at| (part, at))) {
            let primitive = &mut data.meshes[mesh].primitives[index];
            (primitive.topology, primitive.indices) = (part.topology, part.indices.clone());
            (primitive.vertices, primitive.targets) = (batch.vertices.clone(), batch.targets.clone());
        }
    }
    outcomes.into_iter().flatten().collect()
}

/// A key that is equal for two primitives exactly when their vertices and morph targets are the same memory.
pub(super) fn vertex_identity(primitive: &Primitive) -> impl std::hash::Hash + Eq + Clone + use<> {
    let of = |vertices: &Vertices| vertices.iter().map(|(name, stream)| (name.clone(), stream.identity())).collect();
    [&primitive.vertices].into_iter().chain(&primitive.targets).map(of).collect::<Vec<Vec<_>>>()
}

fn batches_of(data: &SceneData) -> Vec<Batch> {
    let (mut batches, mut batch_of, mut part_of) = (Vec::<Batch>::new(), FxHashMap::default(), FxHashMap::default());
    for (mesh, held) in data.meshes.iter().enumerate() {
        for (index, primitive) in held.primitives.iter().enumerate() {
            let Primitive { topology, vertices, indices, targets, .. } = primitive;
            let batch = *batch_of.entry((vertex_identity(primitive), topology.has_triangles())).or_insert_with(|| {
                batches.push(Batch { vertices: vertices.clone(), targets: targets.clone(), parts: Vec::new() });
                batches.len() - 1
            });
            let parts = &mut batches[batch].parts;
            let part =
                *part_of.entry((batch, *topology, indices.as_ref().map(Stream::identity))).or_insert_with(|| {
                    parts.push(Part {
                        topology: *topology,
                        indices: indices.clone(),
                        materials: vec![],
                        users: vec![],
                    });
                    parts.len() - 1
                });
            parts[part].users.push((mesh, index));
            parts[part].materials.extend(primitive.material.into_iter().chain(primitive.variants.iter().map(|v| v.1)));
        }
    }
    batches
}

impl Batch {
    /// One of its parts, without morph targets.
    pub fn primitive(&self, part: &Part) -> Primitive {
        Primitive { topology: part.topology, ..Primitive::new(self.vertices.clone(), part.indices.clone()) }
    }

    /// Each part's indices.
    pub fn elements(&self) -> Vec<Vec<u32>> {
        self.parts.iter().map(|part| self.primitive(part).elements().into_owned()).collect()
    }

    /// Stores each part's indices as a range of one buffer.
    pub fn set_elements(&mut self, elements: &[Vec<u32>]) {
        let (all, mut first) = (Stream::from_indices(elements.concat()), 0);
        for (part, own) in self.parts.iter_mut().zip(elements) {
            part.indices = all.slice(first, own.len());
            first += own.len();
        }
    }

    /// Keeps only the vertices that `elements` refer to, in order of first use, and stores the remapped indices.
    pub fn compact(&mut self, mut elements: Vec<Vec<u32>>) {
        let (mut places, mut sources) = (vec![u32::MAX; self.vertices.len()], Vec::new());
        for index in elements.iter_mut().flatten() {
            let place = &mut places[*index as usize];
            if *place == u32::MAX {
                *place = sources.len() as u32;
                sources.push(*index);
            }
            *index = *place;
        }
        if !sources.iter().copied().eq(0..places.len() as u32) {
            self.vertices = gather_vertices(&self.vertices, &sources);
            self.targets = gather_targets(&self.targets, &sources);
        }
        match &mut self.parts[..] {
            [only] if only.indices.is_none() && elements[0].iter().copied().eq(0..sources.len() as u32) => {}
            _ => self.set_elements(&elements),
        }
    }

    pub fn weld(&mut self) {
        let firsts = first_equals([&self.vertices].into_iter().chain(&self.targets));
        let mut elements = self.elements();
        elements.iter_mut().flatten().for_each(|index| *index = firsts[*index as usize]);
        self.compact(elements);
    }

    /// Calls `work` with all the triangles as one list, and distributes the resulting triangles to the parts again.
    pub fn rebuild_triangles(&mut self, work: impl FnOnce(&Primitive) -> Option<Primitive>) {
        let list = |part| self.primitive(part).triangles().into_owned().into_flattened();
        let mut lists: Vec<Vec<u32>> = self.parts.iter().map(list).collect();
        let whole = Primitive::new(self.vertices.clone(), Some(Stream::from_indices(lists.concat())));
        let Some(rebuilt) = work(&Primitive { targets: self.targets.clone(), ..whole }) else { return };
        if rebuilt.vertices.len() != self.vertices.len() {
            lists.iter_mut().flatten().zip(rebuilt.elements().iter()).for_each(|(old, &new)| *old = new);
            self.parts.iter_mut().for_each(|part| part.topology = Topology::Triangles);
            self.set_elements(&lists);
        }
        (self.vertices, self.targets) = (rebuilt.vertices, rebuilt.targets);
    }
}
