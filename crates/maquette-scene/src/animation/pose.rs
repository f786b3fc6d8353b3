//! The pose: the animated state of one instance of a scene.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Mat4, Vec4};

use super::properties::Copies;
use super::rig::{CELLS_PER_NODE, cells_of, transform_of};
use super::tracks::Cursor;
use super::worlds;
use crate::{Camera, Clip, Id, Light, Material, Matrix, Node, RootSet, Scene, Target, Transform, cold_path};

/// The animated state of one instance of a [`Scene`]: each node's local transform and world matrix, the morph weights,
/// and any other property that a clip or the caller has changed.
///
/// The scene is immutable, so any number of poses can share it. World matrices are up to date after every call, and are
/// always finite. Methods that take an [`Id`] panic if it does not belong to this scene.
#[derive(Clone)]
pub struct Pose {
    pub(crate) scene: Scene,
    pub(super) cells: Vec<Vec4>,
    pub(super) worlds: Vec<Mat4>,
    visibility: Vec<Visibility>,
    root_set: Id<RootSet>,
    copies: Copies,
    /// The clips whose values are currently in `cells`. Their targets are reset to the rest pose when other clips
    /// replace them.
    pub(super) applied: Vec<Id<Clip>>,
    cursor: Cursor,
    revision: Revision,
}

#[derive(Clone, Copy, Default)]
struct Visibility {
    hidden: bool,
    in_root_set: bool,
    shown: bool,
}

/// A change counter whose values are unique across all poses. Each pose reserves its own block of values, so threads do
/// not contend for the global counter.
struct Revision(u64);

impl Revision {
    const BLOCK: u64 = 1 << 16;

    fn new() -> Self {
        static NEXT_BLOCK: AtomicU64 = AtomicU64::new(Revision::BLOCK);
        Self(NEXT_BLOCK.fetch_add(Self::BLOCK, Ordering::Relaxed))
    }

    fn advance(&mut self) {
        self.0 += 1;
        if self.0.is_multiple_of(Self::BLOCK) {
            *self = Self::new();
        }
    }
}

impl Clone for Revision {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl Pose {
    /// Creates the rest pose, from the nodes' stored transforms and default morph weights.
    pub fn rest(scene: &Scene) -> Self {
        let mut pose = Self {
            scene: scene.clone(),
            cells: scene.rig().rest.clone(),
            worlds: bytemuck::zeroed_vec(scene.nodes.len()),
            visibility: scene
                .nodes
                .iter()
                .map(|node| Visibility { hidden: node.hidden, ..Default::default() })
                .collect(),
            root_set: scene.shown_root_set(),
            copies: Copies::default(),
            applied: Vec::new(),
            cursor: Cursor::default(),
            revision: Revision::new(),
        };
        pose.set_root_set(pose.root_set);
        pose.update_worlds(0..scene.nodes.len());
        pose
    }

    /// The scene that this is a pose of.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// A change counter. It gets a new value whenever the pose is modified, and no two poses in a process ever have the
    /// same value.
    pub fn revision(&self) -> u64 {
        self.revision.0
    }

    /// Samples `clip` at `seconds` and writes the result into the pose. The time is on the clip's keyframe timeline,
    /// and is clamped to its range.
    ///
    /// Properties that the previous clip animated and this one does not are reset to their rest values. The caller's
    /// changes to all other properties are kept. Only the first call for a clip allocates, and a time close to the
    /// previous one needs no keyframe search.
    pub fn sample(&mut self, clip: Id<Clip>, seconds: f32) {
        if self.applied != [clip] {
            self.release_clips();
            self.applied.push(clip);
        }
        let tracks = self.scene.rig().tracks(&self.scene, clip);
        tracks.sample(seconds, &mut self.cursor);
        tracks.write(&self.cursor.values, &mut self.cells);
        self.finish_frame();
    }

    /// Resets everything that the applied clips animate to its rest value, and clears the list of applied clips. World
    /// matrices are left stale.
    pub(super) fn release_clips(&mut self) {
        self.reset_applied_cells();
        self.apply_properties();
        self.applied.clear();
    }

    pub(super) fn reset_applied_cells(&mut self) {
        let rig = self.scene.rig();
        for output in self.applied.iter().flat_map(|&clip| &rig.tracks(&self.scene, clip).outputs) {
            self.cells[output.cell as usize] = rig.rest[output.cell as usize];
        }
    }

    /// Updates the state that is derived from the cells: visibility, materials, lights, cameras and world matrices.
    pub(super) fn finish_frame(&mut self) {
        self.apply_properties();
        self.update_worlds(0..self.worlds.len());
    }

    fn apply_properties(&mut self) {
        let mut visibility_changed = false;
        for &clip in &self.applied {
            for &(target, cell) in &self.scene.rig().tracks(&self.scene, clip).properties {
                let value = self.cells[cell as usize];
                if let Target::Visible(node) = target {
                    let hidden = value.x < 0.5;
                    visibility_changed |=
                        std::mem::replace(&mut self.visibility[node.index()].hidden, hidden) != hidden;
                } else if let Target::Weight(node, index) = target {
                    let at = self.scene.rig().weight_range(node).start + usize::from(index);
                    self.cells[at / 4][at % 4] = value.x;
                } else {
                    cold_path(|| self.copies.set(&self.scene, target, value));
                }
            }
        }
        if visibility_changed {
            self.update_visibility(0..self.visibility.len());
        }
    }

    fn update_worlds(&mut self, range: Range<usize>) {
        worlds::update(&self.scene, self.scene.rig(), &self.cells, &mut self.worlds, range);
        self.revision.advance();
    }

    /// The local transform of `node`, from its own space to its parent's.
    pub fn transform(&self, node: Id<Node>) -> Transform {
        transform_of(&self.cells[..self.worlds.len() * CELLS_PER_NODE].as_chunks().0[node.index()])
    }

    /// Sets the local transform of `node`, and updates its world matrix and those of its descendants. The override
    /// lasts until a clip that animates the node is sampled.
    ///
    /// The rotation is normalised. A translation, rotation or scale that is not finite is ignored, and keeps its
    /// previous value.
    pub fn set_transform(&mut self, node: Id<Node>, transform: Transform) {
        self.set_transforms([(node, transform)]);
    }

    /// Like [`Pose::set_transform`] for many nodes, but recomputes the world matrices only once.
    pub fn set_transforms(&mut self, transforms: impl IntoIterator<Item = (Id<Node>, Transform)>) {
        let (mut start, mut end) = (usize::MAX, 0);
        for (node, transform) in transforms {
            let below = self.scene.rig().subtree_range(node);
            (start, end) = (start.min(below.start), end.max(below.end));
            let mut given = cells_of(&transform);
            given[1] = given[1].normalize_or(Vec4::NAN);
            let cells = self.cells[node.index() * CELLS_PER_NODE..].iter_mut();
            cells.zip(given).filter(|(_, given)| given.is_finite()).for_each(|(cell, given)| *cell = given);
        }
        self.update_worlds(start.min(end)..end);
    }

    /// The world matrix of `node`, from its own space to world space.
    #[inline]
    pub fn world(&self, node: Id<Node>) -> Matrix {
        self.worlds[node.index()].to_cols_array_2d()
    }

    /// The world matrix of every node, indexed by node.
    #[inline]
    pub fn worlds(&self) -> &[Matrix] {
        bytemuck::cast_slice(&self.worlds)
    }

    /// The weight of each morph target of `node`'s mesh.
    pub fn morph_weights(&self, node: Id<Node>) -> &[f32] {
        &bytemuck::cast_slice(&self.cells)[self.scene.rig().weight_range(node)]
    }

    /// Sets the weight of the morph target at index `target`. Does nothing if the mesh has no such target or the weight
    /// is not finite.
    pub fn set_morph_weight(&mut self, node: Id<Node>, target: usize, weight: f32) {
        let weights: &mut [f32] = &mut bytemuck::cast_slice_mut(&mut self.cells)[self.scene.rig().weight_range(node)];
        if let Some(held) = weights.get_mut(target).filter(|_| weight.is_finite()) {
            *held = weight;
            self.revision.advance();
        }
    }

    /// Whether `node` is visible: it is in the pose's root set, and neither it nor any ancestor is hidden.
    #[inline]
    pub fn is_shown(&self, node: Id<Node>) -> bool {
        self.visibility[node.index()].shown
    }

    /// Whether `node` is one of the pose's roots or a descendant of one, even if it is hidden.
    #[inline]
    pub fn is_in_root_set(&self, node: Id<Node>) -> bool {
        self.visibility[node.index()].in_root_set
    }

    /// Whether `node` itself is hidden, whatever its ancestors are.
    pub fn is_hidden(&self, node: Id<Node>) -> bool {
        self.visibility[node.index()].hidden
    }

    /// Hides or shows `node` and its descendants.
    pub fn set_hidden(&mut self, node: Id<Node>, hidden: bool) {
        self.visibility[node.index()].hidden = hidden;
        self.update_visibility(self.scene.rig().subtree_range(node));
    }

    /// The root set (a glTF scene) that the pose shows. Initially it is [`Scene::shown_root_set`].
    pub fn root_set(&self) -> Id<RootSet> {
        self.root_set
    }

    /// Switches to another of the file's root sets.
    pub fn set_root_set(&mut self, root_set: Id<RootSet>) {
        let roots = &self.scene[root_set].roots;
        self.root_set = root_set;
        self.visibility.iter_mut().for_each(|node| node.in_root_set = false);
        roots.iter().for_each(|root| self.visibility[root.index()].in_root_set = true);
        self.update_visibility(0..self.visibility.len());
    }

    fn update_visibility(&mut self, range: Range<usize>) {
        let parents = &self.scene.rig().parents;
        for node in range {
            let own = self.visibility[node];
            let above = parents[node].map(|parent| self.visibility[parent.index()]);
            let (in_root_set, shown) = above.map_or((own.in_root_set, own.in_root_set), |a| (a.in_root_set, a.shown));
            self.visibility[node] = Visibility { hidden: own.hidden, in_root_set, shown: shown && !own.hidden };
        }
        self.revision.advance();
    }

    /// A material, including the changes that clips or the caller have made in this pose.
    pub fn material(&self, id: Id<Material>) -> &Material {
        self.copies.materials.get(&id).unwrap_or_else(|| &self.scene[id])
    }

    /// Mutable access to a material. The first use copies it, so changes affect only this pose.
    pub fn material_mut(&mut self, id: Id<Material>) -> &mut Material {
        self.revision.advance();
        self.copies.material(&self.scene, id)
    }

    /// The materials that a clip or the caller has changed, in the order of their ids.
    pub fn changed_materials(&self) -> impl ExactSizeIterator<Item = (Id<Material>, &Material)> {
        self.copies.materials.iter().map(|(id, material)| (*id, material))
    }

    /// A light, including the changes that clips or the caller have made in this pose.
    pub fn light(&self, id: Id<Light>) -> &Light {
        self.copies.lights.get(&id).unwrap_or_else(|| &self.scene[id])
    }

    /// Mutable access to a light. Changes affect only this pose.
    pub fn light_mut(&mut self, id: Id<Light>) -> &mut Light {
        self.revision.advance();
        self.copies.light(&self.scene, id)
    }

    /// A camera, including the changes that clips or the caller have made in this pose.
    pub fn camera(&self, id: Id<Camera>) -> &Camera {
        self.copies.cameras.get(&id).unwrap_or_else(|| &self.scene[id])
    }

    /// Mutable access to a camera. Changes affect only this pose.
    pub fn camera_mut(&mut self, id: Id<Camera>) -> &mut Camera {
        self.revision.advance();
        self.copies.camera(&self.scene, id)
    }
}

impl fmt::Debug for Pose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pose").field("nodes", &self.worlds.len()).field("clips", &self.applied).finish_non_exhaustive()
    }
}
