//! The nodes that the user has hidden or isolated.

use maquette::{Change, Error, Figure, Id, Node, Pose, Skeleton};

use super::selection::{Selection, subtree};

#[derive(Default)]
pub struct Visibility {
    hidden: Vec<Id<Node>>,
    /// The node that is shown alone, with its descendants.
    pub isolated: Option<Selection>,
    /// The changes that hide the other meshes, after those of the skeleton overlay. Hiding their nodes instead would
    /// also hide the lights, the joints and the isolated node below them.
    pub changes: Vec<Change>,
}

impl Visibility {
    pub fn hides_something(&self) -> bool {
        !self.hidden.is_empty() || self.isolated.is_some()
    }

    pub fn set_hidden(&mut self, pose: &mut Pose, node: Id<Node>, is_hidden: bool) {
        pose.set_hidden(node, is_hidden);
        self.hidden.retain(|&other| other != node);
        self.hidden.extend(is_hidden.then_some(node));
    }

    /// Undoes what the user did. What the file or the options hide stays hidden.
    pub fn show_all(&mut self, pose: &mut Pose) {
        self.hidden.drain(..).for_each(|node| pose.set_hidden(node, false));
        self.isolated = None;
    }

    /// Brings the isolated silhouette and the changes up to date.
    pub fn update(&mut self, pose: &Pose, skeleton: Option<&Skeleton>) -> Result<(), Error> {
        self.isolated = self.isolated.take().map(|old| Selection::new(pose, old.node, None)).transpose()?;
        self.changes = skeleton.map_or(Vec::new(), |skeleton| skeleton.figures(Figure::new(pose))[0].changes.to_vec());
        if let Some(isolated) = &self.isolated {
            let is_inside = subtree(pose.scene(), isolated.node);
            let others = pose.scene().all::<Node>().filter(|(id, node)| node.mesh.is_some() && !is_inside[id.index()]);
            self.changes.extend(others.map(|(id, _)| Change::hide(id)));
        }
        Ok(())
    }
}
