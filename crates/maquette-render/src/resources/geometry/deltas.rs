//! The data that the vertex shader looks up by vertex index: morph target deltas, and joint sets beyond the first.

use maquette_scene::{Attribute, Component, Error, Format, Primitive, Stream, memory};
use rustc_hash::FxHashMap;

/// Where one primitive's data starts in the table.
#[derive(Clone, Debug, Default)]
pub(crate) struct DeltaOffsets {
    /// For each target, the first texel of its position, normal and tangent deltas, or zero if it has none.
    pub targets: Vec<[u32; 3]>,
    /// The first texel of the further joints, and the number of sets. Each set of a vertex is joints, then weights.
    pub more_joints: [u32; 2],
}

/// The table's contents. Its texels are allocated only after its size was checked against the device's limits.
#[derive(Default)]
pub(crate) struct DeltaTable {
    /// Streams of one length, whose elements are interleaved.
    blocks: Vec<Vec<Stream>>,
    texels: u64,
    known: FxHashMap<Vec<Identity>, u32>,
}

type Identity = (usize, usize, u32, u32, Format);

impl DeltaTable {
    pub fn add(&mut self, primitive: &Primitive) -> Option<Box<DeltaOffsets>> {
        let mut offsets = DeltaOffsets::default();
        for target in &primitive.targets {
            offsets.targets.push([Attribute::Position, Attribute::Normal, Attribute::Tangent].map(|attribute| {
                let moving = target.get(&attribute).filter(|stream| !is_all_zero(stream));
                moving.map_or(0, |stream| self.block(vec![stream.clone()]))
            }));
        }
        let get = |attribute| primitive.vertices.get(&attribute).cloned();
        let sets = (1..=u8::MAX).map_while(|set| Some([get(Attribute::Joints(set))?, get(Attribute::Weights(set))?]));
        let streams: Vec<Stream> = sets.flatten().collect();
        if !streams.is_empty() {
            let sets = streams.len() as u32 / 2;
            offsets.more_joints = [self.block(streams), sets];
        }
        (!offsets.targets.is_empty() || offsets.more_joints[1] > 0).then(|| Box::new(offsets))
    }

    fn block(&mut self, streams: Vec<Stream>) -> u32 {
        *self.known.entry(streams.iter().map(Stream::identity).collect()).or_insert_with(|| {
            let first = 1 + self.texels;
            self.texels += streams.iter().map(|stream| stream.len() as u64).sum::<u64>();
            self.blocks.push(streams);
            first as u32
        })
    }

    /// The number of texels, including the zero texel at the start.
    pub fn len(&self) -> u64 {
        1 + self.texels
    }

    /// The texels, padded with zeros to a multiple of `row_len`.
    pub fn fill(&self, row_len: usize) -> Result<Vec<[f32; 4]>, Error> {
        let mut table = memory::zeroed((self.len() as usize).next_multiple_of(row_len))?;
        let mut first = 1;
        for streams in &self.blocks {
            for (lane, stream) in streams.iter().enumerate() {
                let mut at = first + lane;
                let mut put = |texel| {
                    table[at] = texel;
                    at += streams.len();
                };
                match stream.format().width {
                    3 => stream.for_each(|[x, y, z]| put([x, y, z, 0.0])),
                    _ => stream.for_each(put),
                }
            }
            first += streams.len() * streams[0].len();
        }
        Ok(table)
    }
}

fn is_all_zero(stream: &Stream) -> bool {
    let distinct = if stream.stride() == 0 { 1 } else { stream.len() };
    let is_zero = |element: &[u8]| match stream.format().component {
        Component::F32 => element.as_chunks().0.iter().all(|&number| f32::from_le_bytes(number) == 0.0),
        _ => element.iter().all(|&byte| byte == 0),
    };
    stream.elements().take(distinct).all(is_zero)
}
