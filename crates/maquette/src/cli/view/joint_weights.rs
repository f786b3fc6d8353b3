//! The skin weights of one joint, as a heat map on the model.

use glam::Vec3;
use maquette::{Attribute, Error, Factor, Id, Material, Node, Pose, Primitive, Scene, Stream};

use super::stand_in::StandIn;

/// Linear colours: that of a vertex which the joint does not move, and those of weights from 0 to 1.
const UNMOVED: [f32; 3] = [0.3; 3];
const HEAT: [[f32; 3]; 5] = [[0.0, 0.05, 0.9], [0.0, 0.7, 0.8], [0.0, 0.7, 0.0], [0.9, 0.8, 0.0], [0.9, 0.0, 0.0]];

pub struct JointWeights {
    pub joint: Id<Node>,
    pub painted: StandIn,
}

pub fn is_joint(scene: &Scene, node: Id<Node>) -> bool {
    scene.skins.iter().any(|skin| skin.joints.contains(&node))
}

impl JointWeights {
    pub fn new(pose: &Pose, joint: Id<Node>) -> Result<Self, Error> {
        let mut matte = Material::default().with_factor(Factor::Metallic, &[0.0]);
        matte.double_sided = true;
        let paint = |node: &Node, primitive: &Primitive| {
            let joints = node.skin.map_or(&[][..], |skin| &pose.scene()[skin].joints);
            Stream::from_floats(
                shares(primitive, |index| joints.get(index) == Some(&joint)).into_iter().map(heat).collect(),
            )
        };
        Ok(Self { joint, painted: StandIn::new(pose, matte, |_| true, None, Some(&paint))? })
    }
}

/// The share of each vertex's weight that goes to the joints of its skin that are `wanted`.
fn shares(primitive: &Primitive, wanted: impl Fn(usize) -> bool) -> Vec<f32> {
    let (vertices, mut sums) = (&primitive.vertices, vec![(0.0, 0.0); primitive.vertices.len()]);
    let sets = (0..=u8::MAX)
        .map_while(|set| vertices.get(&Attribute::Joints(set)).zip(vertices.get(&Attribute::Weights(set))));
    for (joints, weights) in sets {
        for ((own, total), (joints, weights)) in
            sums.iter_mut().zip(joints.floats::<4>().iter().zip(&*weights.floats::<4>()))
        {
            for (&joint, &weight) in joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
                *own += if wanted(joint as usize) { weight } else { 0.0 };
                *total += weight;
            }
        }
    }
    sums.into_iter().map(|(own, total)| if own > 0.0 { own / total } else { 0.0 }).collect()
}

fn heat(weight: f32) -> [f32; 3] {
    let place = weight.min(1.0) * (HEAT.len() - 1) as f32;
    let below = (place as usize).min(HEAT.len() - 2);
    if weight > 0.0 {
        Vec3::from(HEAT[below]).lerp(HEAT[below + 1].into(), place - below as f32).into()
    } else {
        UNMOVED
    }
}
