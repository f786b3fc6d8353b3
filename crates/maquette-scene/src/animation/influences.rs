//! Reads the joint indices and skin weights of vertices.

use std::borrow::Cow;

use glam::Mat4;

use crate::{Attribute, Stream, Vertices};

/// One `JOINTS_n` and `WEIGHTS_n` pair: four joint indices and four skin weights per vertex.
pub(crate) struct InfluenceSet<'a> {
    joints: Cow<'a, [u32]>,
    weights: Cow<'a, [[f32; 4]]>,
}

/// All the sets of joint indices and skin weights of a primitive's vertices.
#[derive(Default)]
pub(crate) struct Influences<'a>(Vec<InfluenceSet<'a>>);

impl<'a> Influences<'a> {
    pub fn of(vertices: &'a Vertices) -> Self {
        let set = |(attribute, joints): (&Attribute, &'a Stream)| match attribute {
            Attribute::Joints(set) if joints.format().width == 4 => {
                let weights = vertices.get(&Attribute::Weights(*set))?.floats();
                Some(InfluenceSet { joints: joints.integers(), weights })
            }
            _ => None,
        };
        Self(vertices.iter().filter_map(set).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Calls `visit` with each joint that influences `vertex` and its stored weight, which is not renormalised.
    #[inline]
    pub fn for_each(&self, vertex: usize, mut visit: impl FnMut(usize, f32)) {
        for set in &self.0 {
            for (&joint, &weight) in set.joints[vertex * 4..][..4].iter().zip(&set.weights[vertex]) {
                if weight > 0.0 && weight.is_finite() {
                    visit(joint as usize, weight);
                }
            }
        }
    }

    /// The linear blend skinning matrix of `vertex`: the weighted mean of the joint matrices, or `unweighted` if no
    /// joint influences the vertex.
    #[inline]
    pub fn blend(&self, vertex: usize, joints: &[Mat4], unweighted: &Mat4) -> Mat4 {
        let (mut sum, mut total) = (Mat4::ZERO, 0.0);
        self.for_each(vertex, |joint, weight| {
            if let Some(matrix) = joints.get(joint) {
                sum += *matrix * weight;
                total += weight;
            }
        });
        if total >= f32::MIN_POSITIVE { sum * total.recip() } else { *unweighted }
    }
}
