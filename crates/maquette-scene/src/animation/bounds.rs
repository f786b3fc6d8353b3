//! Axis-aligned bounding boxes of posed meshes: conservative ones that are cheap enough for culling in every frame, and
//! exact ones for framing a camera.

use glam::{Mat4, Vec3, Vec3A};

use super::Pose;
use super::deform::morphed;
use super::reach::distinct_primitives;
use crate::{Attribute, Bounds, Id, Instances, Node, parallel};

fn grown(bounds: Bounds, [down, up]: [Vec3; 2]) -> Bounds {
    Bounds { min: (Vec3::from(bounds.min) + down).into(), max: (Vec3::from(bounds.max) + up).into() }
}

fn around_instances(mesh: Bounds, instances: &Instances) -> Bounds {
    let each = (0..instances.len()).map(|index| mesh.transformed(&instances.transform(index).to_matrix()));
    each.fold(Bounds::EMPTY, Bounds::union)
}

/// Whether `matrix` keeps axis-aligned boxes axis-aligned, so that a tight bounding box stays tight.
fn keeps_axes(matrix: &Mat4) -> bool {
    let rows = matrix.transpose().abs();
    [rows.x_axis, rows.y_axis, rows.z_axis].iter().all(|row| {
        let row = row.truncate();
        row.element_sum() <= row.max_element() * (1.0 + 1e-6)
    })
}

impl Pose {
    /// A conservative world-space bounding box of `node`'s posed mesh, including all its instances. Only the first call
    /// for a mesh reads its vertices, so this is cheap enough for culling in every frame.
    pub fn node_bounds(&self, node: Id<Node>) -> Bounds {
        let (scene, held) = (&self.scene, &self.scene[node]);
        let Some(mesh) = held.mesh else { return Bounds::EMPTY };
        let world = &self.worlds()[node.index()];
        if held.skin.is_none() && scene[mesh].targets.is_empty() {
            let stored = |mesh| scene.primitive_bounds(mesh).iter().copied().fold(Bounds::EMPTY, Bounds::union);
            if held.instances.is_none() {
                return stored(mesh).transformed(world);
            }
            let of =
                |(id, node): (_, &Node)| Some((id, around_instances(stored(node.mesh?), node.instances.as_ref()?)));
            let all = scene.rig().instance_bounds.get_or_init(|| scene.all::<Node>().filter_map(of).collect());
            return all[&node].transformed(world);
        }

        let reach = scene.rig().reach(scene, mesh);
        let morph = reach.morph_reach(self.morph_weights(node));
        if held.skin.is_none() {
            let one = grown(reach.stored, morph);
            return held
                .instances
                .as_ref()
                .map_or(one, |instances| around_instances(one, instances))
                .transformed(world);
        }
        // A skinned position is a weighted mean of the vertex as transformed by each of its joints, so it lies inside
        // the bounding box of all the joints' transformed boxes.
        let (joints, inverse_binds) = self.skin_of(node);
        let (mut low, mut high) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        for &(joint, bounds) in &reach.joints {
            let known = joint < joints.len();
            let matrix =
                if known { self.joint_matrix(joints, inverse_binds, joint) } else { self.worlds[node.index()] };
            let Bounds { min, max } = grown(bounds, morph);
            let (min, max) = (Vec3A::from(min), Vec3A::from(max));
            let center = matrix.transform_point3a((min + max) * 0.5);
            let half = matrix.abs().transform_vector3a((max - min) * 0.5);
            (low, high) = (low.min(center - half), high.max(center + half));
        }
        if reach.has_dual_quaternions && low.x <= high.x {
            // Such a vertex lies on an arc between those positions, which bulges by at most half of its chord.
            let bulge = 0.5 * low.distance(high);
            (low, high) = (low - bulge, high + bulge);
        }
        grown(reach.unweighted, morph).transformed(world).union(Bounds { min: low.into(), max: high.into() })
    }

    /// The tight world-space bounding box of the posed vertices of all visible meshes.
    pub fn bounds(&self) -> Bounds {
        let (mut tight, mut loose) = (Bounds::EMPTY, Vec::new());
        for (id, node) in self.scene.all::<Node>().filter(|&(id, node)| node.mesh.is_some() && self.is_shown(id)) {
            let rigid = node.skin.is_none() && node.instances.is_none() && self.morph_weights(id).is_empty();
            match self.node_bounds(id) {
                exact if rigid && keeps_axes(&self.worlds[id.index()]) => tight = tight.union(exact),
                bounds if !bounds.is_empty() => loose.push((id, bounds)),
                _ => {}
            }
        }
        // Measure the outermost node on each of the six sides first. Most other nodes then lie inside the result, and
        // their vertices need not be read.
        for side in 0..6 {
            let reach = |bounds: &Bounds| if side < 3 { -bounds.min[side] } else { bounds.max[side - 3] };
            let outermost = (0..loose.len()).max_by(|&a, &b| reach(&loose[a].1).total_cmp(&reach(&loose[b].1)));
            if let Some(at) = outermost.filter(|&at| reach(&loose[at].1) > reach(&tight)) {
                tight = self.grow_around(tight, loose.swap_remove(at).0);
            }
        }
        loose.retain(|(_, bounds)| tight.union(*bounds) != tight);
        let grow = |sofar: Bounds, &(node, bounds): &(Id<Node>, Bounds)| {
            if sofar.union(bounds) == sofar { sofar } else { self.grow_around(sofar, node) }
        };
        let per_task = if loose.len() < 64 { 64 } else { loose.len().div_ceil(8 * parallel::threads()) };
        let tasks: Vec<_> = loose.chunks(per_task).collect();
        parallel::map(tasks.len(), 1, |task| tasks[task].iter().fold(tight, grow))
            .into_iter()
            .fold(tight, Bounds::union)
    }

    /// Returns `bounds`, extended to contain every posed vertex of `node`.
    fn grow_around(&self, bounds: Bounds, node: Id<Node>) -> Bounds {
        let (mut low, mut high) = (Vec3A::from(bounds.min), Vec3A::from(bounds.max));
        let Some(mesh) = self.scene[node].mesh else { return bounds };
        let rigid = self.scene[node].skin.is_none() && self.morph_weights(node).is_empty();
        let stored = self.scene.primitive_bounds(mesh).iter().copied().fold(Bounds::EMPTY, Bounds::union);
        for primitive in distinct_primitives(&self.scene[mesh]) {
            let positions = morphed(primitive, &Attribute::Position, self.morph_weights(node)).unwrap_or_default();
            for instance in 0..self.instance_count(node) {
                let placer = self.placer(node, primitive, instance);
                let sofar = Bounds { min: low.into(), max: high.into() };
                if rigid && sofar.union(stored.transformed(&placer.world_from_mesh.to_cols_array_2d())) == sofar {
                    continue;
                }
                placer.for_each_position(&positions, |point| {
                    if point.is_finite() {
                        (low, high) = (low.min(point), high.max(point));
                    }
                });
            }
        }
        Bounds { min: low.into(), max: high.into() }
    }
}
