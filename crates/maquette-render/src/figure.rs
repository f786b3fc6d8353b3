//! One appearance of a scene in a picture.

use maquette_scene::{Id, Material, Matrix, Node, Pose, Transform, Variant};

/// A scene in a pose, placed in the world. Figures of one scene share its geometry, and are drawn instanced.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Figure<'a> {
    /// The pose, which knows its scene.
    pub pose: &'a Pose,
    /// From the scene's space to the world.
    pub transform: Matrix,
    /// The choice of materials.
    pub variant: Option<Id<Variant>>,
    /// What is different for this figure alone. Of two changes to one thing, the later counts.
    pub changes: &'a [Change],
}

impl<'a> Figure<'a> {
    /// `pose` as it stands.
    pub fn new(pose: &'a Pose) -> Self {
        Self { pose, transform: Transform::IDENTITY.to_matrix(), variant: None, changes: &[] }
    }

    /// Sets [`Figure::transform`].
    #[must_use]
    pub fn at(self, transform: Matrix) -> Self {
        Self { transform, ..self }
    }

    /// Sets [`Figure::variant`].
    #[must_use]
    pub fn with_variant(self, variant: Option<Id<Variant>>) -> Self {
        Self { variant, ..self }
    }

    /// Sets [`Figure::changes`].
    #[must_use]
    pub fn with_changes(self, changes: &'a [Change]) -> Self {
        Self { changes, ..self }
    }
}

/// Hides a node's mesh or a part of it, or draws it with another material.
///
/// New factors, texture transforms and images cost next to nothing. Only a new kind of material builds a pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// Whose mesh is changed.
    pub node: Id<Node>,
    /// Only this primitive of the mesh.
    pub primitive: Option<usize>,
    /// Only this one of the node's instances.
    pub instance: Option<usize>,
    /// What it is drawn with, or `None` to hide it.
    pub(crate) material: Option<Material>,
}

impl Change {
    /// Hides the node's mesh, but not the nodes below it.
    pub fn hide(node: Id<Node>) -> Self {
        Self { node, primitive: None, instance: None, material: None }
    }

    /// Draws the node's mesh with `material`, whose images are the scene's or were added to it by the renderer.
    pub fn material(node: Id<Node>, material: Material) -> Self {
        Self { material: Some(material), ..Self::hide(node) }
    }

    /// Sets [`Change::primitive`].
    #[must_use]
    pub fn of_primitive(self, primitive: usize) -> Self {
        Self { primitive: Some(primitive), ..self }
    }

    /// Sets [`Change::instance`].
    #[must_use]
    pub fn of_instance(self, instance: usize) -> Self {
        Self { instance: Some(instance), ..self }
    }

    pub(crate) fn covers(&self, primitive: usize, instance: usize) -> bool {
        self.primitive.is_none_or(|only| only == primitive) && self.instance.is_none_or(|only| only == instance)
    }
}
