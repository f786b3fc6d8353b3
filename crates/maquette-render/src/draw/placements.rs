//! Updates each placement from its figure's pose: its transform, its skinning and morphing data, and its bounding box.
//!
//! A placement is four texels of the frame table. The first three are the rows of its matrix. The fourth holds its
//! first joint matrix, its number of joints, the start of its deformer, and the texels of its morph targets. A
//! deformer is a texel that points to any joint sets beyond the first, and then a texel for each active morph target,
//! with the starts of its position, normal and tangent deltas and its weight. If targets move texture coordinates or
//! colours, each has a second texel with the starts of those.

use glam::{Mat4, Vec3A, Vec4};
use maquette_scene::view::Figure;
use maquette_scene::{Bounds, Id, Matrix, Node, parallel};
use rustc_hash::FxHashMap;

use super::batches::{Batches, Object};
use super::culling::{Aabb, Visibility, Volumes};
use crate::resources::geometry::Part;
use crate::resources::model::Model;

const NODES_PER_TASK: usize = 32;

impl Aabb {
    fn of(bounds: &Bounds, matrix: &Mat4) -> Self {
        let (min, max) = (Vec3A::from(bounds.min) * 0.5, Vec3A::from(bounds.max) * 0.5);
        Self { center: matrix.transform_point3a(min + max), half_size: matrix.abs().transform_vector3a(max - min) }
    }
}

#[derive(Default)]
pub(crate) struct Placements {
    pub table: Vec<[u32; 4]>,
    pub volumes: Volumes,
    /// The centre of each placement, for depth sorting. The primitives of a deformed mesh share a box, but not a
    /// centre.
    pub centers: Vec<Vec3A>,
    /// The bounding box of all visible placements.
    pub bounds: Option<Bounds>,
    /// The pose revision and the transform of each figure at the last update.
    last_update: Vec<(u64, Matrix)>,
    deformed: Vec<Deformed>,
    /// For each placement that is deformed, its index in `deformed`.
    deformed_of: Vec<usize>,
    /// The number of texels of placements and joints. The deformers after them vary in size with the morph weights.
    fixed_texels: usize,
}

/// What the primitives of one skinned or morphed node share.
#[derive(Clone, Copy)]
struct Deformed {
    aabb: Aabb,
    mirrored: bool,
    figure: usize,
    node: Id<Node>,
    first_texel: usize,
    joints: usize,
}

impl Placements {
    /// Returns whether anything changed. `is_new` says that `batches` were rebuilt.
    pub fn update(&mut self, batches: &Batches, is_new: bool, models: &[Model], figures: &[Figure]) -> bool {
        let now = figures.iter().map(|figure| (figure.pose.revision(), figure.transform));
        if !is_new && now.clone().eq(self.last_update.iter().copied()) {
            return false;
        }
        self.last_update.clear();
        self.last_update.extend(now);
        let count = batches.objects.len();
        if is_new {
            self.list_deformed(batches, models, figures);
        }
        self.table.resize(self.fixed_texels, [0; 4]);
        self.volumes.visibilities.resize(count, Visibility::Hidden);
        self.volumes.boxes.resize(count, Aabb::default());
        self.centers.resize(count, Vec3A::ZERO);
        self.deform(figures);

        for batch in &batches.batches {
            let state = &batches.states[batch.state as usize];
            let part = &models[state.model].geometry.parts[batch.part as usize];
            for index in batch.placements.clone().map(|index| index as usize) {
                let object = &batches.objects[index];
                self.volumes.visibilities[index] =
                    self.place(index, object, &figures[object.figure], part, state.skinned);
            }
        }
        let [min, max] = self.volumes.cluster();
        self.bounds = (min.x <= max.x).then(|| Bounds { min: min.into(), max: max.into() });
        true
    }

    /// The distance of a placement's centre in front of the camera whose plane is `depth_plane`.
    pub fn depth(&self, placement: u32, depth_plane: Vec4) -> f32 {
        depth_plane.dot(self.centers[placement as usize].extend(1.0))
    }

    fn place(&mut self, index: usize, object: &Object, figure: &Figure, part: &Part, skinned: bool) -> Visibility {
        let (pose, node) = (figure.pose, object.node);
        if !pose.is_shown(node) || part.bounds.is_empty() {
            return Visibility::Hidden;
        }
        let world_from_mesh = Mat4::from_cols_array_2d(&figure.transform) * pose.instance_matrix(node, object.instance);
        let (mut aabb, mut mirrored) = (Aabb::of(&part.bounds, &world_from_mesh), mirrors(&world_from_mesh));
        let mut deformation = [0; 4];
        self.centers[index] = aabb.center;
        if skinned || part.deltas.is_some() {
            let deformed = self.deformed[self.deformed_of[index]];
            if skinned {
                let anchor = deformed.first_texel + 3 * (part.anchor_joint as usize).min(deformed.joints);
                let center = Vec3A::from(part.bounds.center()).extend(1.0);
                self.centers[index] =
                    Vec3A::from_array(std::array::from_fn(|row| center.dot(bytemuck::cast(self.table[anchor + row]))));
            }
            (aabb, mirrored) = (deformed.aabb, if skinned { deformed.mirrored } else { mirrored });
            deformation = [deformed.first_texel as u32, deformed.joints as u32, self.table.len() as u32, 0];
        }
        if let Some(deltas) = &part.deltas {
            self.table.push([deltas.more_joints[0], deltas.more_joints[1], 0, 0]);
            for (target, (&at, &weight)) in deltas.targets.iter().zip(pose.morph_weights(node)).enumerate() {
                let paint = deltas.paints.get(target);
                if weight != 0.0 && (at != [0; 3] || paint.is_some()) {
                    self.table.push([at[0], at[1], at[2], weight.to_bits()]);
                    self.table.extend(paint);
                }
            }
            deformation[3] = self.table.len() as u32 - deformation[2] - 1;
        }
        let [x, y, z] = rows(&world_from_mesh);
        self.table[4 * index..][..4].copy_from_slice(&[x, y, z, deformation]);
        self.volumes.boxes[index] = aabb;
        match (aabb.center + aabb.half_size).is_finite() {
            true if mirrored => Visibility::Mirrored,
            true => Visibility::Shown,
            false => Visibility::Hidden,
        }
    }

    /// Gives each skinned or morphed node its place in the table, after the placements.
    fn list_deformed(&mut self, batches: &Batches, models: &[Model], figures: &[Figure]) {
        let (mut known, mut next_texel) = (FxHashMap::default(), 4 * batches.objects.len());
        self.deformed.clear();
        self.deformed_of.clear();
        self.deformed_of.resize(batches.objects.len(), 0);
        for batch in &batches.batches {
            let state = &batches.states[batch.state as usize];
            if !state.skinned && models[state.model].geometry.parts[batch.part as usize].deltas.is_none() {
                continue;
            }
            for index in batch.placements.clone().map(|index| index as usize) {
                let Object { figure, node, .. } = batches.objects[index];
                self.deformed_of[index] = *known.entry((figure, node)).or_insert_with(|| {
                    let scene = figures[figure].pose.scene();
                    let joints = scene[node].skin.map_or(0, |skin| scene[skin].joints.len());
                    self.deformed.push(Deformed {
                        figure,
                        node,
                        first_texel: next_texel,
                        joints,
                        aabb: Aabb::default(),
                        mirrored: false,
                    });
                    next_texel += 3 * (joints + 1);
                    self.deformed.len() - 1
                });
            }
        }
        self.fixed_texels = next_texel;
    }

    /// Writes the joint matrices, on all cores if there are many.
    fn deform(&mut self, figures: &[Figure]) {
        let mut rest = &mut self.table[4 * self.deformed_of.len()..];
        let palettes = self
            .deformed
            .iter_mut()
            .filter_map(|deformed| Some((rest.split_off_mut(..3 * (deformed.joints + 1))?, deformed)));
        let mut palettes: Vec<_> = palettes.collect();
        let write = |chunk: &mut [(&mut [[u32; 4]], &mut Deformed)]| {
            let mut joints = Vec::new();
            chunk
                .iter_mut()
                .for_each(|(texels, deformed)| deformed.update(&figures[deformed.figure], texels, &mut joints));
        };
        let per_task = if palettes.len() > 2 * NODES_PER_TASK { NODES_PER_TASK } else { 2 * NODES_PER_TASK };
        parallel::for_each(palettes.chunks_mut(per_task), write);
    }
}

impl Deformed {
    fn update(&mut self, figure: &Figure, texels: &mut [[u32; 4]], joints: &mut Vec<Matrix>) {
        let (pose, world_from_scene) = (figure.pose, Mat4::from_cols_array_2d(&figure.transform));
        if !pose.is_shown(self.node) {
            return;
        }
        joints.clear();
        pose.joint_matrices(self.node, joints);
        let is_moved = world_from_scene != Mat4::IDENTITY;
        for (to, joint) in texels.as_chunks_mut().0.iter_mut().zip(joints.iter().map(Mat4::from_cols_array_2d)) {
            *to = rows(&if is_moved { world_from_scene * joint } else { joint });
        }
        self.aabb = Aabb::of(&pose.node_bounds(self.node), &world_from_scene);
        self.mirrored = pose.is_mirrored(self.node) != mirrors(&world_from_scene);
    }
}

fn mirrors(matrix: &Mat4) -> bool {
    glam::Mat3A::from_mat4(*matrix).determinant() < 0.0
}

fn rows(matrix: &Mat4) -> [[u32; 4]; 3] {
    let rows = matrix.transpose();
    bytemuck::cast([rows.x_axis, rows.y_axis, rows.z_axis])
}
