//! The data that the vertex shader looks up by vertex index: morph target deltas, and joint sets beyond the first.

use maquette_scene::{Attribute, Component, Error, Format, Primitive, Stream, cold_path, memory};
use rustc_hash::FxHashMap;

use crate::shaders::compose::MORPHED_UV_SETS;

/// Sparse morph targets are expanded, which is faster to draw, only while the table stays within this size (64 MiB).
const MAX_EXPANDED_TEXELS: u64 = 4 << 20;
/// The shader's `SPARSE_BIT`, which marks the offset of a [`Block::Sparse`].
const SPARSE_BIT: u32 = 1 << 31;

/// Where one primitive's data starts in the table.
#[derive(Clone, Debug, Default)]
pub(crate) struct DeltaOffsets {
    /// For each target, the first texel of its position, normal and tangent deltas, or zero if it has none.
    pub targets: Vec<[u32; 3]>,
    /// The same for its sets of texture coordinates and then its colours. It is empty if no target moves those.
    pub paints: Vec<[u32; 4]>,
    /// The first texel of the further joints, and the number of sets. Each set of a vertex is joints, then weights.
    pub more_joints: [u32; 2],
}

impl DeltaOffsets {
    pub fn has_sparse_target(&self) -> bool {
        self.targets.as_flattened().iter().chain(self.paints.as_flattened()).any(|offset| offset & SPARSE_BIT != 0)
    }
}

enum Block {
    /// A texel for each element of streams of one length, interleaved.
    Dense(Vec<Stream>),
    /// A texel with the number of stored deltas, and then a texel for each: X, Y, Z and its vertex index, ascending.
    Sparse(Stream),
}

impl Block {
    fn texels(&self) -> usize {
        match self {
            Self::Dense(streams) => streams.len() * streams[0].len(),
            Self::Sparse(stream) => 1 + stream.sparse().map_or(0, |(vertices, _)| vertices.len()),
        }
    }

    fn fill(&self, texels: &mut [[f32; 4]]) {
        let write = |stream: &Stream, texels: &mut [[f32; 4]], step: usize| {
            let mut slots = texels.iter_mut().step_by(step);
            let mut put = |texel| slots.next().into_iter().for_each(|slot| *slot = texel);
            match stream.format().width {
                2 => stream.for_each(|[x, y]| put([x, y, 0.0, 0.0])),
                3 => stream.for_each(|[x, y, z]| put([x, y, z, 0.0])),
                _ => stream.for_each(put),
            }
        };
        match self {
            Self::Dense(streams) => {
                streams.iter().enumerate().for_each(|(lane, stream)| write(stream, &mut texels[lane..], streams.len()));
            }
            Self::Sparse(stream) => {
                let Some((vertices, deltas)) = stream.sparse() else { return };
                texels[0][0] = f32::from_bits(vertices.len() as u32);
                write(deltas, &mut texels[1..], 1);
                texels[1..].iter_mut().zip(vertices).for_each(|(texel, &vertex)| texel[3] = f32::from_bits(vertex));
            }
        }
    }
}

/// The table's contents. Its texels are allocated only after its size was checked against the device's limits.
#[derive(Default)]
pub(crate) struct DeltaTable {
    blocks: Vec<Block>,
    texels: u64,
    known: FxHashMap<Vec<Identity>, u32>,
}

type Identity = (usize, usize, u32, u32, Format);

impl DeltaTable {
    pub fn add(&mut self, primitive: &Primitive) -> Option<Box<DeltaOffsets>> {
        let has_any = !primitive.targets.is_empty() || primitive.vertices.get(&Attribute::Joints(1)).is_some();
        if has_any { cold_path(|| self.add_streams(primitive)) } else { None }
    }

    fn add_streams(&mut self, primitive: &Primitive) -> Option<Box<DeltaOffsets>> {
        let mut offsets = DeltaOffsets::default();
        let streams = primitive.targets.iter().map(|target| target.iter().len() as u64).sum::<u64>();
        let may_expand = self.texels + streams * primitive.vertices.len() as u64 <= MAX_EXPANDED_TEXELS;
        for target in &primitive.targets {
            let mut offset = |attribute: Attribute| {
                // A sparse texel has no room for a colour's alpha.
                let may_be_sparse = !may_expand && attribute != Attribute::Color(0);
                let moving = target.get(&attribute).filter(|stream| !is_all_zero(stream));
                moving.map_or(0, |stream| self.block(vec![stream.clone()], may_be_sparse && stream.sparse().is_some()))
            };
            offsets.targets.push([Attribute::Position, Attribute::Normal, Attribute::Tangent].map(&mut offset));
            let paint = |lane| if lane < MORPHED_UV_SETS { Attribute::TexCoord(lane) } else { Attribute::Color(0) };
            offsets.paints.push([0, 1, 2, 3].map(|lane| offset(paint(lane))));
        }
        if offsets.paints.iter().all(|paint| *paint == [0; 4]) {
            offsets.paints = Vec::new();
        }
        let get = |attribute| primitive.vertices.get(&attribute).cloned();
        let sets = (1..=u8::MAX).map_while(|set| Some([get(Attribute::Joints(set))?, get(Attribute::Weights(set))?]));
        let streams: Vec<Stream> = sets.flatten().collect();
        if !streams.is_empty() {
            let sets = streams.len() as u32 / 2;
            offsets.more_joints = [self.block(streams, false), sets];
        }
        (!offsets.targets.is_empty() || offsets.more_joints[1] > 0).then(|| Box::new(offsets))
    }

    /// The offset of the block for `streams`, which is added if it is new.
    fn block(&mut self, mut streams: Vec<Stream>, is_sparse: bool) -> u32 {
        *self.known.entry(streams.iter().map(Stream::identity).collect()).or_insert_with(|| {
            let block = if is_sparse { Block::Sparse(streams.swap_remove(0)) } else { Block::Dense(streams) };
            let first = (1 + self.texels) as u32;
            self.texels += block.texels() as u64;
            self.blocks.push(block);
            if is_sparse { first | SPARSE_BIT } else { first }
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
        for block in &self.blocks {
            block.fill(&mut table[first..][..block.texels()]);
            first += block.texels();
        }
        Ok(table)
    }
}

fn is_all_zero(stream: &Stream) -> bool {
    let stream = stream.sparse().map_or(stream, |(_, stored)| stored);
    let distinct = if stream.stride() == 0 { 1 } else { stream.len() };
    let is_zero = |element: &[u8]| match stream.format().component {
        Component::F32 => element.as_chunks().0.iter().all(|&number| f32::from_le_bytes(number) == 0.0),
        _ => element.iter().all(|&byte| byte == 0),
    };
    stream.elements().take(distinct).all(is_zero)
}
