//! The state that the parts of the glTF writer share.

use std::ptr;

use maquette_scene::{Id, Image, Material, Node, Sampler, SceneData, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer::Buffer;
use crate::Limits;
use crate::formats::gltf::original::Original;
use crate::formats::gltf::validate::undefined::undefined_properties;
use crate::formats::report::Report;
use crate::json::Value;

/// The bitstream of each compressed primitive, by the allocation of its indices, and once it is written the indices of its
/// view and of its first accessor.
pub(super) type Bitstreams = FxHashMap<usize, (maquette_scene::Blob, Option<[usize; 2]>)>;

pub(super) struct Document<'a> {
    pub data: &'a SceneData,
    pub original: &'a Original<'a>,
    /// Whether every object and byte of the source stays where it was.
    pub keeps_indices: bool,
    /// Whether the source's data that nothing uses is written. An option that makes the file smaller leaves it out.
    pub keeps_unused: bool,
    /// The address of each member of the source that glTF does not define.
    pub undefined: FxHashSet<*const Value<'a>>,
    pub limits: &'a Limits,
    pub report: &'a mut Report,
    pub buffer: Buffer<'a>,
    /// The Draco bitstream of each compressed primitive, by the allocation of its indices.
    pub bitstreams: Bitstreams,
    pub used: FxHashSet<&'a str>,
    pub required: FxHashSet<&'a str>,
    /// The targets of animation pointers, which must be written even if they have their default values.
    pub animated: FxHashSet<Target>,
    /// Each node's index in the output. It is empty if nodes keep the scene's order.
    node_indices: Vec<usize>,
    /// The material that has each index of the source.
    pub source_materials: FxHashMap<usize, Id<Material>>,
    /// Each image's index in the output, and the extension that its format needs.
    pub image_indices: Vec<Option<(usize, Option<&'static str>)>>,
    /// The output index of each texture of the source.
    pub source_textures: Vec<Option<usize>>,
    pub new_textures: FxHashMap<(Id<Image>, Sampler), usize>,
    pub textures: Vec<Value<'a>>,
    pub samplers: Vec<Value<'a>>,
    /// For pairs of an output accessor and a source accessor, the accessor that has the first's data and the second's
    /// name and extras.
    pub annotated_accessors: FxHashMap<(usize, usize), usize>,
    /// The first vertex attribute that reads each source view without a `byteStride`. No other may.
    pub tight_views: FxHashMap<usize, usize>,
    /// For each source accessor that was considered for reuse, the stream that it holds.
    pub source_streams: FxHashMap<usize, Option<maquette_scene::Stream>>,
}

impl<'a> Document<'a> {
    pub fn new(
        data: &'a SceneData,
        original: &'a Original<'a>,
        keeps_indices: bool,
        limits: &'a Limits,
        report: &'a mut Report,
    ) -> Self {
        let targets = data.clips.iter().flat_map(|clip| &clip.channels).map(|channel| channel.target);
        let is_pointer =
            |target: &Target| target.node().is_none() || matches!(target, Target::Visible(_) | Target::Weight(..));
        let mut source_materials = FxHashMap::default();
        for (id, material) in data.all::<Material>() {
            material.file_index.into_iter().for_each(|index| _ = source_materials.entry(index as usize).or_insert(id));
        }
        Self {
            data,
            original,
            keeps_indices,
            keeps_unused: original.source.is_some_and(|source| !source.is_processed),
            undefined: undefined_properties(&original.root)
                .into_iter()
                .map(|(_, value)| ptr::from_ref(value))
                .collect(),
            limits,
            report,
            buffer: Buffer::default(),
            bitstreams: FxHashMap::default(),
            used: FxHashSet::default(),
            required: FxHashSet::default(),
            animated: targets.filter(is_pointer).collect(),
            node_indices: if keeps_indices { source_order(data, original.table("nodes").len()) } else { Vec::new() },
            source_materials,
            image_indices: Vec::new(),
            source_textures: Vec::new(),
            new_textures: FxHashMap::default(),
            textures: Vec::new(),
            samplers: Vec::new(),
            annotated_accessors: FxHashMap::default(),
            tight_views: FxHashMap::default(),
            source_streams: FxHashMap::default(),
        }
    }

    pub fn node_index(&self, node: Id<Node>) -> usize {
        self.node_indices.get(node.index()).copied().unwrap_or(node.index())
    }

    /// The object of `extension` in `holder`, which is added if it is not there.
    pub fn extension<'v>(&mut self, holder: &'v mut Value<'a>, extension: &'a str) -> &'v mut Value<'a> {
        self.used.insert(extension);
        holder.entry("extensions").entry(extension)
    }
}

/// Gives each of the source's `count` nodes its index there, and any new node an index after those.
fn source_order(data: &SceneData, count: usize) -> Vec<usize> {
    let (mut is_free, mut later) = (vec![true; count], count..);
    let index_of = |node: &Node| {
        let own = node.file_index.map(|index| index as usize);
        own.filter(|&index| is_free.get_mut(index).is_some_and(std::mem::take)).or_else(|| later.next())
    };
    data.nodes.iter().filter_map(index_of).collect()
}
