//! A posed scene, placed in the world.

use glam::Mat4;

use crate::{Factor, Hit, Id, Light, LightKind, Material, Matrix, Node, Pose, Shading, Slot, Transform, Variant};

/// The light that a highlighted part emits, and what its base colour is multiplied by.
const HIGHLIGHT_GLOW: [f32; 3] = [0.7, 0.03, 0.45];
const HIGHLIGHT_DIMMING: f32 = 0.35;

/// A scene in a pose, placed in the world. Figures of one scene share its geometry, and are drawn instanced.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Figure<'a> {
    /// The pose, which refers to its scene.
    pub pose: &'a Pose,
    /// The scene-to-world transform.
    pub transform: Matrix,
    /// The material variant, as in `KHR_materials_variants`.
    pub variant: Option<Id<Variant>>,
    /// Overrides for this figure alone. Where two apply to the same primitive, the later one wins.
    pub changes: &'a [Change],
}

impl<'a> Figure<'a> {
    /// `pose` at the origin, with no variant and no changes.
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

    /// The lights that are shown, each with its light-to-world transform. Their intensity and range follow the figure's
    /// scale, so that it looks the same at any size.
    pub fn lights(&self) -> impl Iterator<Item = (Light, Matrix)> + use<'a> {
        let (pose, world_from_scene) = (self.pose, Mat4::from_cols_array_2d(&self.transform));
        let (scene, scale) = (pose.scene(), world_from_scene.x_axis.length());
        let nodes = scene.all::<Node>().take(if scene.lights.is_empty() { 0 } else { usize::MAX });
        nodes.filter_map(move |(id, node)| {
            let own = pose.light(node.light.filter(|_| pose.is_shown(id))?);
            let intensity = own.intensity * if own.kind == LightKind::Directional { 1.0 } else { scale * scale };
            let range = own.range.map(|range| range * scale);
            let world = world_from_scene * Mat4::from_cols_array_2d(&pose.world(id));
            Some((Light { color: own.color, range, ..Light::new(own.kind, intensity) }, world.to_cols_array_2d()))
        })
    }
}

/// Hides a node's mesh or a part of it, or draws it with another material.
///
/// Changing factors, texture transforms or images is cheap. Only a material that needs another shader builds a
/// pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The node whose mesh is changed.
    pub node: Id<Node>,
    /// Limits the change to this primitive of the mesh.
    pub primitive: Option<usize>,
    /// Limits the change to this instance of the node.
    pub instance: Option<usize>,
    /// The material to draw with, or `None` to hide the mesh.
    pub material: Option<Material>,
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

    /// Makes the primitive of `figure` that `hit` is on glow magenta, which few models are. Its textures still show.
    pub fn highlight(figure: &Figure, hit: &Hit) -> Self {
        let own = figure.pose.scene()[hit.mesh].primitives[hit.primitive].material_for(figure.variant);
        let mut material = own.map_or_else(Material::default, |own| figure.pose.material(own).clone());
        // An unlit material emits nothing.
        if material.shading == Shading::Unlit {
            material.shading = Shading::default();
        }
        let dimmed: [f32; 3] = std::array::from_fn(|at| material.factor(Factor::BaseColor)[at] * HIGHLIGHT_DIMMING);
        material.set_factor(Factor::BaseColor, &dimmed);
        material.set_factor(Factor::Emissive, &HIGHLIGHT_GLOW);
        material.set_factor(Factor::EmissiveStrength, &[1.0]);
        material.set_texture(Slot::Emissive, None);
        Self::material(hit.node, material).of_primitive(hit.primitive).of_instance(hit.instance)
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
}
