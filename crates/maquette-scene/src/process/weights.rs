//! Limits the number of joint influences per vertex.

use crate::animation::Influences;
use crate::{Attribute, Blob, Component, Format, Stream, Vertices, sort};

/// How much weight was removed.
#[derive(Clone, Copy, Default)]
pub(super) struct Cut {
    pub vertices: usize,
    /// The largest fraction of its weight that any vertex lost.
    pub largest_share: f32,
}

impl Cut {
    pub fn and(self, other: Self) -> Self {
        Self { vertices: self.vertices + other.vertices, largest_share: self.largest_share.max(other.largest_share) }
    }
}

/// Keeps each vertex's `most` largest weights. `None` if no vertex had more.
pub(super) fn limit(vertices: &mut Vertices, most: usize) -> Option<Cut> {
    let old_sets = vertices.iter().filter(|(attribute, _)| matches!(attribute, Attribute::Joints(_))).count();
    if old_sets * 4 <= most {
        return None;
    }
    let (influences, count) = (Influences::of(vertices), vertices.len());
    let mut sets = vec![(vec![[0u16; 4]; count], vec![[0f32; 4]; count]); most.div_ceil(4)];
    let (mut cut, mut pulls) = (Cut::default(), Vec::new());
    for vertex in 0..count {
        pulls.clear();
        influences.for_each(vertex, |joint, weight| pulls.push((joint as u16, weight)));
        sort::by(&mut pulls, |a, b| b.1.total_cmp(&a.1));
        let (kept, lost) = pulls.split_at(most.min(pulls.len()));
        let [kept_sum, lost_sum] = [kept, lost].map(|pulls| pulls.iter().map(|pull| pull.1).sum::<f32>());
        if !lost.is_empty() {
            cut = cut.and(Cut { vertices: 1, largest_share: lost_sum / (kept_sum + lost_sum) });
        }
        for (slot, &(joint, weight)) in kept.iter().enumerate() {
            let (joints, weights) = &mut sets[slot / 4];
            (joints[vertex][slot % 4], weights[vertex][slot % 4]) = (joint, weight / kept_sum);
        }
    }
    let others =
        vertices.iter().filter(|(attribute, _)| !matches!(attribute, Attribute::Joints(_) | Attribute::Weights(_)));
    *vertices = others.map(|(attribute, stream)| (attribute.clone(), stream.clone())).collect();
    for (set, (joints, weights)) in (0..=u8::MAX).zip(sets) {
        vertices
            .insert(Attribute::Joints(set), Stream::packed(Blob::from_values(joints), Format::new(Component::U16, 4)));
        vertices.insert(Attribute::Weights(set), Stream::from_floats(weights));
    }
    (cut.vertices > 0).then_some(cut)
}
