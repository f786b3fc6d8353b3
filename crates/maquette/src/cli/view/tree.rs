//! The state of the node tree panel: which nodes it lists, and at what depth.

use maquette::{Id, Node, Scene};

/// The tree starts expanded by as many levels as fit in this number of rows.
const FIRST_ROWS: usize = 24;

pub struct Tree {
    /// Every node with its depth, in depth-first order.
    outline: Vec<(Id<Node>, usize)>,
    /// Whether each node is expanded, by node index. `None` for a leaf.
    is_open: Vec<Option<bool>>,
    pub filter: String,
    pub rows: Vec<(Id<Node>, usize)>,
    /// The row that the panel should scroll to on its next frame.
    pub wanted_row: Option<usize>,
}

impl Tree {
    pub fn new(scene: &Scene) -> Self {
        let (mut children, mut stack) = (vec![Vec::new(); scene.nodes.len()], Vec::new());
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            match node.parent {
                Some(parent) => children[parent.index()].push(Id::new(index)),
                None => stack.push((Id::<Node>::new(index), 0)),
            }
        }
        let (mut outline, mut at_depth) = (Vec::new(), [0; FIRST_ROWS + 1]);
        while let Some((node, depth)) = stack.pop() {
            outline.push((node, depth));
            at_depth[depth.min(FIRST_ROWS)] += 1;
            stack.extend(children[node.index()].iter().map(|&child| (child, depth + 1)));
        }
        let levels = (1..=FIRST_ROWS).take_while(|&n| at_depth[..n].iter().sum::<usize>() <= FIRST_ROWS).count();
        let mut is_open = vec![None; scene.nodes.len()];
        for &(node, depth) in outline.iter().filter(|(node, _)| !children[node.index()].is_empty()) {
            is_open[node.index()] = Some(depth + 1 < levels);
        }
        let mut tree = Self { outline, is_open, filter: String::new(), rows: Vec::new(), wanted_row: None };
        tree.list(scene);
        tree
    }

    /// Whether the node's row is expanded. `None` if it cannot be expanded: it is a leaf, or a filter is active.
    pub fn is_open(&self, node: Id<Node>) -> Option<bool> {
        self.is_open[node.index()].filter(|_| self.filter.is_empty())
    }

    pub fn toggle(&mut self, scene: &Scene, node: Id<Node>) {
        self.is_open[node.index()] = self.is_open[node.index()].map(|is_open| !is_open);
        self.list(scene);
    }

    /// Expands all ancestors of `node`, and scrolls to it.
    pub fn reveal(&mut self, scene: &Scene, node: Id<Node>) {
        for above in std::iter::successors(scene[node].parent, |&above| scene[above].parent) {
            self.is_open[above.index()] = Some(true);
        }
        self.list(scene);
        self.wanted_row = self.rows.iter().position(|&(listed, _)| listed == node);
    }

    /// Rebuilds the rows from the expanded branches or, if there is a filter, from the nodes whose names contain it.
    pub fn list(&mut self, scene: &Scene) {
        let (filter, mut closed_at) = (self.filter.to_lowercase(), usize::MAX);
        let row = |&(node, depth): &(Id<Node>, usize)| {
            if !filter.is_empty() {
                return scene[node].name.as_ref()?.to_lowercase().contains(&filter).then_some((node, 0));
            }
            (depth <= closed_at).then(|| {
                closed_at = if self.is_open[node.index()] == Some(false) { depth } else { usize::MAX };
                (node, depth)
            })
        };
        self.rows = self.outline.iter().filter_map(row).collect();
    }
}

#[cfg(test)]
mod tests {
    use maquette::SceneData;

    use super::*;

    #[test]
    fn rows_follow_open_branches_and_the_filter() {
        let mut data = SceneData::new();
        for (name, parent) in [("Hips", None), ("Lamp", None), ("Leg", Some(0)), ("Foot", Some(2)), ("Spine", Some(0))]
        {
            let mut node = Node::default();
            (node.name, node.parent) = (Some(name.into()), parent.map(Id::new));
            data.add(node);
        }
        let scene = data.build().unwrap();
        let text = |tree: &Tree| {
            let row = |&(node, depth): &(Id<Node>, usize)| ">".repeat(depth) + scene[node].name.as_ref().unwrap();
            tree.rows.iter().map(row).collect::<Vec<_>>().join(" ")
        };
        let mut tree = Tree::new(&scene);
        assert_eq!(text(&tree), "Hips >Leg >>Foot >Spine Lamp");
        tree.toggle(&scene, scene.node_named("Hips").unwrap());
        assert_eq!(text(&tree), "Hips Lamp");
        tree.reveal(&scene, scene.node_named("Foot").unwrap());
        assert_eq!((tree.rows.len(), tree.wanted_row), (5, Some(2)));
        tree.filter = "l".into();
        tree.list(&scene);
        assert_eq!(text(&tree), "Leg Lamp");
    }
}
