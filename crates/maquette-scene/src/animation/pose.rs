//! One instance of a scene at one moment.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Mat4, Vec4};

use super::properties::Copies;
use super::rig::{CELLS_PER_NODE, cells_of, transform_of};
use super::tracks::Cursor;
use super::worlds;
use crate::{Camera, Clip, Id, Light, Material, Matrix, Node, RootSet, Scene, Target, Transform};

/// Where every node of one instance of a [`Scene`] is, and whatever else a clip or the caller has changed.
///
/// The scene itself never changes, so any number of poses share it. World matrices are up to date after every
/// call, and are always finite. Methods that take an [`Id`] panic if it is not one of this scene's.
#[derive(Clone)]
pub struct Pose {
    pub(super) scene: Scene,
    pub(super) cells: Vec<Vec4>,
    pub(super) worlds: Vec<Mat4>,
    visibility: Vec<Visibility>,
    root_set: Id<RootSet>,
    copies: Copies,
    /// The clips whose values are in the cells, which go back to rest when others take their place.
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

/// A number that no other pose has had. Each pose counts in a block of its own, so threads do not contend.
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
    /// The nodes' stored transforms and default morph weights.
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

    /// A number that changes whenever anything in the pose does, and that no other pose in the process has had.
    pub fn revision(&self) -> u64 {
        self.revision.0
    }

    /// Sets what `clip` animates to its value at `seconds`, on the clip's own key times and clamped to them.
    ///
    /// What an earlier clip animated, and this one does not, goes back to rest. The caller's own changes to
    /// anything else stay. After the first call for a clip, nothing is allocated, and a time near the last one
    /// needs no search.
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

    /// Puts what the applied clips animate back to rest, and forgets them. World matrices are left stale.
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

    /// Works out everything that follows from the cells.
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
                } else {
                    self.copies.set(&self.scene, target, value);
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

    /// From `node`'s space to its parent's.
    pub fn transform(&self, node: Id<Node>) -> Transform {
        transform_of(&self.cells[..self.worlds.len() * CELLS_PER_NODE].as_chunks().0[node.index()])
    }

    /// Overrides one node, and moves all below it. It holds until a clip that animates the node is sampled.
    ///
    /// The rotation is normalised. A translation, rotation or scale that is not finite is left as it was.
    pub fn set_transform(&mut self, node: Id<Node>, transform: Transform) {
        self.set_transforms([(node, transform)]);
    }

    /// [`Pose::set_transform`] for many nodes, with world matrices worked out once.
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

    /// From `node`'s space to the scene's.
    #[inline]
    pub fn world(&self, node: Id<Node>) -> Matrix {
        self.worlds[node.index()].to_cols_array_2d()
    }

    /// [`Pose::world`] of every node, by the node's index.
    #[inline]
    pub fn worlds(&self) -> &[Matrix] {
        bytemuck::cast_slice(&self.worlds)
    }

    /// The weight of each morph target of `node`'s mesh.
    pub fn morph_weights(&self, node: Id<Node>) -> &[f32] {
        &bytemuck::cast_slice(&self.cells)[self.scene.rig().weight_range(node)]
    }

    /// Overrides the weight of the morph target at index `target`. One that the mesh lacks, or a weight that is
    /// not finite, changes nothing.
    pub fn set_morph_weight(&mut self, node: Id<Node>, target: usize, weight: f32) {
        let weights: &mut [f32] = &mut bytemuck::cast_slice_mut(&mut self.cells)[self.scene.rig().weight_range(node)];
        if let Some(held) = weights.get_mut(target).filter(|_| weight.is_finite()) {
            *held = weight;
            self.revision.advance();
        }
    }

    /// Whether `node` is in the pose's root set, and neither it nor a node above it is hidden.
    #[inline]
    pub fn is_shown(&self, node: Id<Node>) -> bool {
        self.visibility[node.index()].shown
    }

    /// Whether `node` is one of the pose's roots or lies below one, hidden or not.
    #[inline]
    pub fn is_in_root_set(&self, node: Id<Node>) -> bool {
        self.visibility[node.index()].in_root_set
    }

    /// Hides or shows `node` and all below it.
    pub fn set_hidden(&mut self, node: Id<Node>, hidden: bool) {
        self.visibility[node.index()].hidden = hidden;
        self.update_visibility(self.scene.rig().subtree_range(node));
    }

    /// The roots that are shown: at first, [`Scene::shown_root_set`].
    pub fn root_set(&self) -> Id<RootSet> {
        self.root_set
    }

    /// Shows another of the file's sets of roots.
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

    /// A material as this pose has it.
    pub fn material(&self, id: Id<Material>) -> &Material {
        self.copies.materials.get(&id).unwrap_or_else(|| &self.scene[id])
    }

    /// A material to change for this pose alone. It is copied on first use.
    pub fn material_mut(&mut self, id: Id<Material>) -> &mut Material {
        self.revision.advance();
        self.copies.material(&self.scene, id)
    }

    /// The materials that a clip or the caller has changed, in the order of their ids.
    pub fn changed_materials(&self) -> impl ExactSizeIterator<Item = (Id<Material>, &Material)> {
        self.copies.materials.iter().map(|(id, material)| (*id, material))
    }

    /// A light as this pose has it.
    pub fn light(&self, id: Id<Light>) -> &Light {
        self.copies.lights.get(&id).unwrap_or_else(|| &self.scene[id])
    }

    /// A light to change for this pose alone.
    pub fn light_mut(&mut self, id: Id<Light>) -> &mut Light {
        self.revision.advance();
        self.copies.light(&self.scene, id)
    }

    /// A camera as this pose has it.
    pub fn camera(&self, id: Id<Camera>) -> &Camera {
        self.copies.cameras.get(&id).unwrap_or_else(|| &self.scene[id])
    }

    /// A camera to change for this pose alone.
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
