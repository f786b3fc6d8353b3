//! Bounding volume hierarchies, for picking and for the path tracer. `obvhs` builds them.

use glam::Vec3A;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::reinsertion::ReinsertionOptimizer;
use obvhs::cwbvh::bvh2_to_cwbvh::bvh2_to_cwbvh;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};

use crate::Bounds;

/// A refitted tree is built anew once rays would visit this many times as many nodes.
const MAX_DECAY: f32 = 1.3;

/// A binary tree of finite boxes, with one in each leaf.
pub struct Bvh {
    tree: Bvh2,
    cost_when_built: f32,
}

/// A compressed tree with eight children to a node (Ylitie, Karras and Laine 2017).
pub struct WideBvh {
    /// The nodes as that paper lays them out, but with each axis's lower and upper planes side by side.
    pub nodes: Vec<[[u32; 4]; 5]>,
    /// The index of the box at each place of the leaves.
    pub order: Vec<u32>,
    /// The number of levels.
    pub depth: u32,
}

/// Each box grows by a different trifle, because a heap of equal boxes would be chained into a list.
fn padded((index, bounds): (usize, &Bounds)) -> Aabb {
    let (min, max) = (Vec3A::from(bounds.min), Vec3A::from(bounds.max));
    let trifle = 1e-4 * ((index as u32).wrapping_mul(0x9e37_79b1) as f32 / u32::MAX as f32);
    let padding = (max - min).max_element() * trifle + min.abs().max(max.abs()).max_element() * 2e-7;
    Aabb::new(min - padding, max + padding)
}

impl Bvh {
    /// Builds the tree.
    pub fn new(boxes: &[Bounds]) -> Self {
        let boxes: Vec<Aabb> = boxes.iter().enumerate().map(padded).collect();
        let indices = (0..boxes.len() as u32).collect();
        let mut tree = PlocBuilder::with_capacity(boxes.len()).build(
            PlocSearchDistance::Low,
            &boxes,
            indices,
            SortPrecision::U64,
            2,
        );
        ReinsertionOptimizer::default().run(&mut tree, 0.02, None);
        Self { cost_when_built: cost(&tree), tree }
    }

    /// The tree for boxes that have moved. It keeps its shape unless that has become slow.
    #[must_use]
    pub fn refitted(mut self, boxes: &[Bounds]) -> Self {
        if boxes.len() != self.tree.primitive_indices.len() {
            return Self::new(boxes);
        }
        for node in self.tree.nodes.iter_mut().filter(|node| node.is_leaf()) {
            let index = self.tree.primitive_indices[node.first_index as usize] as usize;
            node.set_aabb(padded((index, &boxes[index])));
        }
        self.tree.refit_all();
        if cost(&self.tree) > MAX_DECAY * self.cost_when_built { Self::new(boxes) } else { self }
    }

    /// The same tree in the form that a GPU walks.
    pub fn widened(&self) -> WideBvh {
        let wide = bvh2_to_cwbvh(&self.tree, 3, true, false);
        let mut depths = vec![1; wide.nodes.len()];
        for (index, node) in wide.nodes.iter().enumerate() {
            let below = depths[index] + 1;
            depths[node.child_base_idx as usize..][..node.imask.count_ones() as usize].fill(below);
        }
        let nodes = wide.nodes.iter().map(|&node| bytemuck::cast(node)).collect();
        WideBvh { nodes, order: wide.primitive_indices, depth: depths.into_iter().max().unwrap_or(0) }
    }

    /// Calls `visit` with the index of each box that `enters` gives a distance for, unless that lies beyond the least
    /// distance that `visit` has returned.
    pub(super) fn walk(&self, enters: impl Fn(Bounds) -> Option<f64>, mut visit: impl FnMut(usize) -> Option<f64>) {
        let entry = |index: u32| {
            let node = self.tree.nodes.get(index as usize)?;
            Some((node, enters(Bounds { min: node.aabb().min.into(), max: node.aabb().max.into() })?))
        };
        let (mut stack, mut nearest) = (Vec::from_iter(entry(0)), f64::INFINITY);
        while let Some((node, distance)) = stack.pop() {
            if distance <= nearest && node.is_leaf() {
                nearest = visit(self.tree.primitive_indices[node.first_index as usize] as usize)
                    .map_or(nearest, |met| met.min(nearest));
            } else if distance <= nearest {
                let mut children = [entry(node.first_index), entry(node.first_index + 1)];
                children.sort_by(|a, b| {
                    b.map(|child| child.1).partial_cmp(&a.map(|child| child.1)).unwrap_or(std::cmp::Ordering::Equal)
                });
                stack.extend(children.into_iter().flatten());
            }
        }
    }
}

/// The number of nodes that a random ray through the root meets, by the surface area heuristic.
fn cost(tree: &Bvh2) -> f32 {
    let areas = tree.nodes.iter().map(|node| f64::from(node.aabb().half_area()));
    (areas.clone().sum::<f64>() / areas.take(1).sum::<f64>().max(f64::MIN_POSITIVE)) as f32
}

impl std::fmt::Debug for Bvh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bvh").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for WideBvh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WideBvh").finish_non_exhaustive()
    }
}
