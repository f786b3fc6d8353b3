//! The scene that is being built, and what every kind of prim needs in order to add to it.

use glam::DAffine3;
use maquette_scene::{Error, Id, Node, SceneData};

use super::space::{Local, Space};
use super::timeline::Timeline;
use crate::context::Context;
use crate::formats::usd::findings::Findings;
use crate::formats::usd::layer::allow_items;

pub(super) struct Reader<'s> {
    pub context: &'s Context<'s>,
    pub findings: &'s Findings,
    pub space: Space,
    pub timeline: Timeline<'s>,
    pub data: SceneData,
    /// The local transform of each node in double precision, for recentring.
    pub exact: Vec<DAffine3>,
}

impl Reader<'_> {
    pub fn add_node(&mut self, name: String, parent: Option<Id<Node>>, local: &Local) -> Result<Id<Node>, Error> {
        let index = allow_items("nodes", self.data.nodes.len() as u64, self.context)?;
        self.context.budget.spend((size_of::<Node>() + size_of::<DAffine3>() + name.len()) as u64)?;
        let (mut node, matrix) = (Node::default(), local.matrix());
        (node.name, node.parent, node.file_index) = (Some(name), parent, Some(index as u32));
        node.transform = local.transform();
        node.matrix = local.sheared.map(|_| Box::new(matrix.as_mat4().to_cols_array_2d()));
        self.exact.push(DAffine3::from_mat4(matrix));
        Ok(self.data.add(node))
    }
}
