//! Lists the primitives that the figures show, each with its material.

use glam::Mat4;
use maquette_scene::view::Figure;
use maquette_scene::{Id, Material, Mesh, Node, Primitive};
use rustc_hash::FxHashMap;

use crate::draw::batches::{Object, applies_to};

/// One primitive of one instance of one node.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Part {
    pub object: Object,
    pub model: usize,
    pub mesh: Id<Mesh>,
    /// An index into [`Parts::materials`].
    pub material: usize,
}

/// A material as one figure uses it.
pub(super) struct UsedMaterial<'a> {
    pub material: &'a Material,
    pub model: usize,
    /// The figure's scale, by which its volumes grow.
    pub scale: f32,
}

pub(super) struct Parts<'a> {
    pub figures: &'a [Figure<'a>],
    pub list: Vec<Part>,
    /// The first is the default material, and stands for none where the shader needs that.
    pub materials: Vec<UsedMaterial<'a>>,
    pub triangles: u64,
    pub leaves_out_lines: bool,
}

impl<'a> Parts<'a> {
    /// `model_of` has the model of each figure.
    pub fn of(figures: &'a [Figure<'a>], model_of: &[usize]) -> Self {
        static DEFAULT: std::sync::LazyLock<Material> = std::sync::LazyLock::new(Material::default);
        let materials = vec![UsedMaterial { material: &DEFAULT, model: 0, scale: 1.0 }];
        let mut parts = Self { figures, list: Vec::new(), materials, triangles: 0, leaves_out_lines: false };
        let mut known = FxHashMap::default();
        for (number, (figure, &model)) in figures.iter().zip(model_of).enumerate() {
            let (pose, scale) = (figure.pose, glam::Vec3::from_slice(&figure.transform[0]).length());
            let shown = pose.scene().all::<Node>().filter(|&(id, _)| pose.is_shown(id));
            for (node, mesh) in shown.filter_map(|(id, node)| Some((id, node.mesh?))) {
                let changes: Vec<_> = figure.changes.iter().filter(|change| change.node == node).collect();
                for (primitive, stored) in pose.scene()[mesh].primitives.iter().enumerate() {
                    let usual = stored.material_for(figure.variant).map_or(&*DEFAULT, |id| pose.material(id));
                    for instance in 0..pose.instance_count(node) {
                        let change = changes.iter().rfind(|change| applies_to(change, primitive, instance));
                        let Some(material) = change.map_or(Some(usual), |change| change.material.as_ref()) else {
                            continue;
                        };
                        if stored.triangle_count() == 0 {
                            parts.leaves_out_lines |= !stored.topology.has_triangles() && stored.element_count() > 0;
                            continue;
                        }
                        let key = (std::ptr::from_ref(material), scale.to_bits());
                        let material = *known.entry(key).or_insert_with(|| {
                            parts.materials.push(UsedMaterial { material, model, scale });
                            parts.materials.len() - 1
                        });
                        let object = Object { figure: number, node, primitive, instance };
                        parts.list.push(Part { object, model, mesh, material });
                        parts.triangles += stored.triangle_count() as u64;
                    }
                }
            }
        }
        parts
    }

    pub fn primitive(&self, part: &Part) -> &'a Primitive {
        &self.figures[part.object.figure].pose.scene()[part.mesh].primitives[part.object.primitive]
    }

    /// The mesh-to-world matrix of a part that is neither skinned nor morphed.
    pub fn rigid_transform(&self, part: &Part) -> Option<Mat4> {
        let (figure, Object { node, instance, .. }) = (&self.figures[part.object.figure], part.object);
        let is_rigid = figure.pose.scene()[node].skin.is_none() && figure.pose.morph_weights(node).is_empty();
        is_rigid.then(|| Mat4::from_cols_array_2d(&figure.transform) * figure.pose.instance_matrix(node, instance))
    }
}
