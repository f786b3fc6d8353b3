//! The animation data that all poses of a scene share, computed on first use.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{Mat4, Vec4};
use rustc_hash::FxHashMap;

use super::properties;
use super::reach::MeshReach;
use super::tracks::{Location, Tracks};
use crate::{Bounds, Clip, Id, Mesh, Node, SceneData, Skin, Target, Transform};

/// Each node has three cells: its translation, its rotation and its scale.
pub(super) const CELLS_PER_NODE: usize = 3;

/// The layout of a pose's cells, and caches derived from the scene. Node transforms come first in the cells, then morph
/// weights, then the other animated properties.
pub(crate) struct Rig {
    /// The value of every cell in the rest pose.
    pub(super) rest: Vec<Vec4>,
    pub(super) parents: Vec<Option<Id<Node>>>,
    /// For each node, the index just past its last descendant. That range may also contain nodes that are not its
    /// descendants.
    pub(super) subtree_ends: Vec<u32>,
    /// Indices at which the node array splits into independent subtrees, which threads can update in parallel. They are
    /// at least 1,024 nodes apart.
    cuts: Vec<usize>,
    /// Whether any node has a matrix with shear.
    pub(super) has_shear: bool,
    /// The first cell and the number of weights of each node whose mesh has morph targets.
    weights: FxHashMap<Id<Node>, (usize, usize)>,
    /// For each node that has a channel for a single morph weight, the first of a run of cells that hold one weight each.
    /// Cells are blended whole, so this lets clips drive its weights independently. Poses copy them to `weights`.
    single_weights: FxHashMap<Id<Node>, usize>,
    /// The cell index of each material, light, camera or visibility property that some clip animates.
    properties: FxHashMap<Target, usize>,
    tracks: Vec<OnceLock<Tracks>>,
    inverse_binds: OnceLock<Vec<Arc<[Mat4]>>>,
    reaches: Vec<OnceLock<Box<MeshReach>>>,
    /// For each instanced node, the bounding box of all its instances, in the node's space and without morphing.
    pub(super) instance_bounds: OnceLock<FxHashMap<Id<Node>, Bounds>>,
    #[cfg(feature = "bvh")]
    pub(crate) trees: crate::spatial::trees::Trees,
}

impl crate::Scene {
    #[inline]
    pub(crate) fn rig(&self) -> &Rig {
        self.derived(|| Rig::new(self))
    }
}

impl Rig {
    pub(crate) fn new(scene: &SceneData) -> Self {
        let mut rest = Vec::with_capacity(scene.nodes.len() * CELLS_PER_NODE);
        let (mut parents, mut morphed, mut has_shear) = (Vec::with_capacity(scene.nodes.len()), Vec::new(), false);
        for (id, node) in scene.all::<Node>() {
            rest.extend(cells_of(&node.transform));
            parents.push(node.parent);
            has_shear |= node.matrix.is_some();
            morphed.extend(node.mesh.filter(|&mesh| !scene[mesh].targets.is_empty()).map(|mesh| (id, mesh)));
        }

        let mut weights = FxHashMap::default();
        for (node, mesh) in morphed {
            let (first, targets) = (rest.len(), &scene[mesh].targets);
            weights.insert(node, (first, targets.len()));
            rest.resize(first + targets.len().div_ceil(4), Vec4::ZERO);
            for (index, target) in targets.iter().enumerate() {
                rest[first + index / 4][index % 4] = scene[node].weights.get(index).copied().unwrap_or(target.weight);
            }
        }

        let (mut properties, mut single_weights) = (FxHashMap::default(), FxHashMap::default());
        for channel in scene.clips.iter().flat_map(|clip| &clip.channels) {
            if let Target::Weight(node, _) = channel.target
                && let Some(&(first, count)) = weights.get(&node)
            {
                single_weights.entry(node).or_insert_with(|| {
                    (0..count).for_each(|index| rest.push(Vec4::X * rest[first + index / 4][index % 4]));
                    rest.len() - count
                });
            }
            if let Some(value) = properties::at_rest(scene, channel.target) {
                properties.entry(channel.target).or_insert_with(|| {
                    rest.push(value);
                    rest.len() - 1
                });
            }
        }

        let mut subtree_ends: Vec<u32> = (1..=parents.len() as u32).collect();
        for (node, parent) in parents.iter().enumerate().rev() {
            if let Some(parent) = parent {
                subtree_ends[parent.index()] = subtree_ends[parent.index()].max(subtree_ends[node]);
            }
        }

        let (mut cuts, mut reached) = (Vec::new(), 0);
        for (node, &end) in subtree_ends.iter().enumerate() {
            if reached == node && node >= cuts.last().unwrap_or(&0) + 1024 {
                cuts.push(node);
            }
            reached = reached.max(end as usize);
        }

        Self {
            cuts,
            rest,
            parents,
            subtree_ends,
            has_shear,
            weights,
            single_weights,
            properties,
            tracks: scene.clips.iter().map(|_| OnceLock::new()).collect(),
            inverse_binds: OnceLock::new(),
            reaches: scene.meshes.iter().map(|_| OnceLock::new()).collect(),
            instance_bounds: OnceLock::new(),
            #[cfg(feature = "bvh")]
            trees: Default::default(),
        }
    }

    /// Where `target` is in a pose's cells, or `None` if the scene has no such property.
    pub(super) fn locate(&self, target: Target) -> Option<Location> {
        let (cell, numbers) = match target {
            Target::Translation(node) => Some((node.index() * CELLS_PER_NODE, 3)),
            Target::Rotation(node) => Some((node.index() * CELLS_PER_NODE + 1, 4)),
            Target::Scale(node) => Some((node.index() * CELLS_PER_NODE + 2, 3)),
            Target::Weights(node) => {
                self.weights.get(&node).map(|&(cell, count)| (*self.single_weights.get(&node).unwrap_or(&cell), count))
            }
            Target::Weight(node, index) => Some((self.single_weights.get(&node)? + usize::from(index), 1)),
            _ => self.properties.get(&target).map(|&cell| (cell, properties::width(target))),
        }?;
        let is_spread = matches!(target, Target::Weights(node) if self.single_weights.contains_key(&node));
        Some(Location { cell, numbers, lanes_per_cell: if is_spread { 1 } else { 4 } })
    }

    /// The range of `node`'s morph weights when the cells are viewed as a flat array of floats.
    pub(super) fn weight_range(&self, node: Id<Node>) -> Range<usize> {
        self.weights.get(&node).map_or(0..0, |&(cell, count)| cell * 4..cell * 4 + count)
    }

    /// The range of node indices to update when `node` changes. It contains the node and all its descendants.
    pub(super) fn subtree_range(&self, node: Id<Node>) -> Range<usize> {
        node.index()..self.subtree_ends[node.index()] as usize
    }

    /// The first index in `cuts` that is at or after `node`.
    pub(super) fn cut_near(&self, node: usize) -> Option<usize> {
        self.cuts.get(self.cuts.partition_point(|&cut| cut < node)).copied()
    }

    #[inline]
    pub(super) fn tracks(&self, scene: &SceneData, clip: Id<Clip>) -> &Tracks {
        self.tracks[clip.index()]
            .get_or_init(|| Tracks::new(&scene[clip], &scene[clip].channels, &|target| self.locate(target)))
    }

    /// The skin's inverse bind matrices, from mesh space to each joint's space. Joints past the end of the slice use
    /// the identity matrix.
    pub(crate) fn inverse_binds(&self, scene: &SceneData, skin: Id<Skin>) -> &[Mat4] {
        let decode = || {
            let mut known = FxHashMap::<_, Arc<[Mat4]>>::default();
            let of = |skin: &Skin| {
                let Some(stream) = skin.inverse_binds.as_ref() else { return Arc::default() };
                let used = stream.slice(0, skin.joints.len()).unwrap_or_else(|| stream.clone());
                let read = || used.floats::<16>().iter().map(affine).collect();
                known.entry(used.identity()).or_insert_with(read).clone()
            };
            scene.skins.iter().map(of).collect()
        };
        &self.inverse_binds.get_or_init(decode)[skin.index()]
    }

    pub(crate) fn reach(&self, scene: &crate::Scene, mesh: Id<Mesh>) -> &MeshReach {
        self.reaches[mesh.index()].get_or_init(|| Box::new(MeshReach::new(scene, mesh)))
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rig({} cells)", self.rest.len())
    }
}

/// Forces the last row to (0, 0, 0, 1). glTF requires that, but some exporters leave rounding errors in it.
fn affine(numbers: &[f32; 16]) -> Mat4 {
    let mut matrix = Mat4::from_cols_array(numbers);
    (matrix.x_axis.w, matrix.y_axis.w, matrix.z_axis.w, matrix.w_axis.w) = (0.0, 0.0, 0.0, 1.0);
    matrix
}

#[inline]
pub(crate) fn cells_of(transform: &Transform) -> [Vec4; CELLS_PER_NODE] {
    let padded = |[x, y, z]: [f32; 3]| Vec4::new(x, y, z, 0.0);
    [padded(transform.translation), transform.rotation.into(), padded(transform.scale)]
}

#[inline]
pub(super) fn transform_of(cells: &[Vec4; CELLS_PER_NODE]) -> Transform {
    Transform { translation: cells[0].truncate().into(), rotation: cells[1].into(), scale: cells[2].truncate().into() }
}
