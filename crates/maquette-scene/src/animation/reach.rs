//! Bounding boxes of a mesh's joints and morph targets, measured once for all poses.

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::influences::Influences;
use crate::{Attribute, Bounds, Id, Mesh, Primitive, Scene, Stream, Vertices};

/// glTF stores joint indices in at most 16 bits.
const MOST_JOINTS: usize = 1 << 16;

/// Precomputed mesh-space bounding boxes, from which the bounds of any pose follow without reading the vertices.
pub(crate) struct MeshReach {
    pub stored: Bounds,
    /// For each morph target, the bounding box of its position deltas, extended to include zero.
    targets: Vec<Bounds>,
    /// For each joint that influences any vertex, its index in the skin and the bounding box of those vertices.
    pub joints: Vec<(usize, Bounds)>,
    pub unweighted: Bounds,
    pub heaviest_joint: Option<usize>,
    pub has_dual_quaternions: bool,
}

/// The primitives of `mesh`, skipping any that shares its positions, joints, weights and morph deltas with an earlier
/// one.
pub(super) fn distinct_primitives(mesh: &Mesh) -> impl Iterator<Item = &Primitive> {
    let mut seen = FxHashSet::default();
    mesh.primitives.iter().filter(move |primitive| {
        let placing = |attribute: &Attribute| {
            matches!(
                attribute,
                Attribute::Position | Attribute::Joints(_) | Attribute::Weights(_) | Attribute::DualQuaternion
            )
        };
        let streams = [&primitive.vertices].into_iter().chain(&primitive.targets).flat_map(Vertices::iter);
        mesh.primitives.len() == 1
            || seen.insert(streams.filter(|(a, _)| placing(a)).map(|(_, s)| s.identity()).collect::<Vec<_>>())
    })
}

impl MeshReach {
    pub fn new(scene: &Scene, mesh: Id<Mesh>) -> Self {
        let stored = scene.primitive_bounds(mesh).iter().copied().fold(Bounds::EMPTY, Bounds::union);
        let mut targets = vec![Bounds { min: [0.0; 3], max: [0.0; 3] }; scene[mesh].targets.len()];
        let (mut joints, mut unweighted) = (Vec::<(Bounds, f32)>::new(), Bounds::EMPTY);
        let mut measured = FxHashMap::default();
        let mut measure =
            |deltas: &Stream| *measured.entry(deltas.identity()).or_insert_with(|| Bounds::of_stream(deltas));
        for primitive in distinct_primitives(&scene[mesh]) {
            for (reach, target) in targets.iter_mut().zip(&primitive.targets) {
                *reach = reach.union(target.get(&Attribute::Position).map_or(Bounds::EMPTY, &mut measure));
            }
            let (Some(positions), influences) = (primitive.positions(), Influences::of(&primitive.vertices)) else {
                continue;
            };
            if influences.is_empty() {
                unweighted = stored;
                continue;
            }
            for (vertex, &position) in positions.floats::<3>().iter().enumerate() {
                let mut weighted = false;
                influences.for_each(vertex, |joint, weight| {
                    if joint < MOST_JOINTS {
                        joints.resize(joints.len().max(joint + 1), (Bounds::EMPTY, 0.0));
                        joints[joint].0.include(position);
                        joints[joint].1 += weight;
                        weighted = true;
                    }
                });
                if !weighted {
                    unweighted.include(position);
                }
            }
        }
        let heaviest_joint = (0..joints.len()).max_by(|&a, &b| joints[a].1.total_cmp(&joints[b].1));
        let joints = joints.into_iter().map(|(bounds, _)| bounds).enumerate().filter(|(_, bounds)| !bounds.is_empty());
        let has_dual_quaternions =
            scene[mesh].primitives.iter().any(|part| part.vertices.get(&Attribute::DualQuaternion).is_some());
        Self { stored, targets, joints: joints.collect(), unweighted, heaviest_joint, has_dual_quaternions }
    }

    pub fn has_unweighted(&self) -> bool {
        !self.unweighted.is_empty()
    }

    /// The largest negative and positive displacement along each axis that the morph `weights` can give a vertex.
    pub fn morph_reach(&self, weights: &[f32]) -> [Vec3; 2] {
        self.targets.iter().zip(weights).fold([Vec3::ZERO; 2], |[down, up], (deltas, &weight)| {
            let (a, b) = (Vec3::from(deltas.min) * weight, Vec3::from(deltas.max) * weight);
            [down + a.min(b), up + a.max(b)]
        })
    }
}
