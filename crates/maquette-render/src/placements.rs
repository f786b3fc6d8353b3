//! Follows the figures' poses: where each placement is, how it is deformed, and what box holds it.
//!
//! A placement is four texels of the frame's table: three rows of its matrix, then its first joint matrix, its number
//! of joints, its deformer, and its number of active morph targets. A deformer is a texel that leads to any further
//! joints, then a texel for each active target: where its three kinds of deltas start, and its weight.

use glam::{Mat4, Vec3A};
use maquette_scene::{Bounds, Id, Matrix, Node, Pose};
use rustc_hash::FxHashMap;

use crate::batches::Batches;
use crate::model::Model;
use crate::prepare::geometry::Part;
use crate::{Figure, Object};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    #[default]
    Hidden,
    Shown,
    Mirrored,
}

/// A box in the world.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub center: Vec3A,
    pub reach: Vec3A,
}

impl Extent {
    fn of(bounds: &Bounds, matrix: &Mat4) -> Self {
        let (min, max) = (Vec3A::from(bounds.min) * 0.5, Vec3A::from(bounds.max) * 0.5);
        Self { center: matrix.transform_point3a(min + max), reach: matrix.abs().transform_vector3a(max - min) }
    }
}

#[derive(Default)]
pub(crate) struct Placements {
    pub table: Vec<[u32; 4]>,
    pub presences: Vec<Presence>,
    pub extents: Vec<Extent>,
    /// Around all that is shown.
    pub bounds: Option<Bounds>,
    followed: Vec<(u64, Matrix)>,
    deformed: FxHashMap<(usize, Id<Node>), Deformed>,
    joints: Vec<Matrix>,
}

/// What the primitives of one skinned or morphed node share.
#[derive(Clone, Copy)]
struct Deformed {
    extent: Extent,
    mirrored: bool,
    /// The first joint matrix, and the number of joints.
    palette: [u32; 2],
}

impl Placements {
    /// Says whether anything changed.
    pub fn update(&mut self, batches: &Batches, is_new: bool, models: &[Model], figures: &[Figure]) -> bool {
        let now = figures.iter().map(|figure| (figure.pose.revision(), figure.transform));
        if !is_new && now.clone().eq(self.followed.iter().copied()) {
            return false;
        }
        self.followed.clear();
        self.followed.extend(now);
        let count = batches.objects.len();
        self.table.resize(4 * count, [0; 4]);
        self.presences.resize(count, Presence::Hidden);
        self.extents.resize(count, Extent::default());
        self.deformed.clear();

        let (mut min, mut max) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        for batch in &batches.batches {
            let style = &batches.styles[batch.style as usize];
            let part = &models[style.model].geometry.parts[batch.part as usize];
            for index in batch.placements.clone().map(|index| index as usize) {
                let object = &batches.objects[index];
                self.presences[index] = self.place(index, object, &figures[object.figure], part, style.skinned);
                if self.presences[index] != Presence::Hidden {
                    let Extent { center, reach } = self.extents[index];
                    (min, max) = (min.min(center - reach), max.max(center + reach));
                }
            }
        }
        self.bounds = (min.x <= max.x).then(|| Bounds { min: min.into(), max: max.into() });
        true
    }

    fn place(&mut self, index: usize, object: &Object, figure: &Figure, part: &Part, skinned: bool) -> Presence {
        let (pose, node) = (figure.pose, object.node);
        if !pose.is_shown(node) || part.bounds.is_empty() {
            return Presence::Hidden;
        }
        let world_from_scene = Mat4::from_cols_array_2d(&figure.transform);
        let mut world_from_mesh = world_from_scene * Mat4::from_cols_array_2d(&pose.world(node));
        if object.instance > 0 || pose.scene()[node].instances.is_some() {
            world_from_mesh *= instance_matrix(pose, node, object.instance);
        }
        let (mut extent, mut mirrored) = (Extent::of(&part.bounds, &world_from_mesh), mirrors(&world_from_mesh));
        let mut deformation = [0; 4];
        if skinned || part.deltas.is_some() {
            let deformed = self.deformed(object, pose, &world_from_scene);
            (extent, mirrored) = (deformed.extent, if skinned { deformed.mirrored } else { mirrored });
            deformation = [deformed.palette[0], deformed.palette[1], self.table.len() as u32, 0];
        }
        if let Some(deltas) = &part.deltas {
            self.table.push([deltas.more_joints[0], deltas.more_joints[1], 0, 0]);
            let active = deltas
                .targets
                .iter()
                .zip(pose.morph_weights(node))
                .filter(|(at, weight)| **weight != 0.0 && **at != [0; 3]);
            self.table.extend(
                active.map(|(&[position, normal, tangent], weight)| [position, normal, tangent, weight.to_bits()]),
            );
            deformation[3] = self.table.len() as u32 - deformation[2] - 1;
        }
        let [x, y, z] = rows(&world_from_mesh);
        self.table[4 * index..][..4].copy_from_slice(&[x, y, z, deformation]);
        self.extents[index] = extent;
        match (extent.center + extent.reach).is_finite() {
            true if mirrored => Presence::Mirrored,
            true => Presence::Shown,
            false => Presence::Hidden,
        }
    }

    fn deformed(&mut self, object: &Object, pose: &Pose, world_from_scene: &Mat4) -> Deformed {
        *self.deformed.entry((object.figure, object.node)).or_insert_with(|| {
            self.joints.clear();
            pose.joint_matrices(object.node, &mut self.joints);
            let palette = [self.table.len() as u32, self.joints.len().saturating_sub(1) as u32];
            let joints = self.joints.iter().map(Mat4::from_cols_array_2d);
            if *world_from_scene == Mat4::IDENTITY {
                self.table.extend(joints.flat_map(|joint| rows(&joint)));
            } else {
                self.table.extend(joints.flat_map(|joint| rows(&(*world_from_scene * joint))));
            }
            let extent = Extent::of(&pose.node_bounds(object.node), world_from_scene);
            Deformed { extent, mirrored: pose.is_mirrored(object.node) != mirrors(world_from_scene), palette }
        })
    }
}

/// A skinned mesh ignores its node, and so its node's instances.
fn instance_matrix(pose: &Pose, node: Id<Node>, instance: usize) -> Mat4 {
    let node = &pose.scene()[node];
    let instances = node.instances.as_ref().filter(|_| node.skin.is_none());
    instances.map_or(Mat4::IDENTITY, |instances| Mat4::from_cols_array_2d(&instances.transform(instance).to_matrix()))
}

fn mirrors(matrix: &Mat4) -> bool {
    glam::Mat3A::from_mat4(*matrix).determinant() < 0.0
}

fn rows(matrix: &Mat4) -> [[u32; 4]; 3] {
    let rows = matrix.transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis].map(bytemuck::cast)
}
