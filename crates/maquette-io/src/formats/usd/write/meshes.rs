//! Writes each primitive as a `Mesh` prim, bound to its material, its blend shapes and the skeleton.

use std::rc::Rc;

use maquette_scene::{Error, Finding, Id, Node, Severity, codes};

use super::author::{Prim, tokens};
use super::exporter::Exporter;
use super::geometry::Geometry;

impl Exporter<'_> {
    pub fn add_mesh(&mut self, id: Id<Node>, parent: &Prim) -> Result<(), Error> {
        let (scene, skeleton, node) = (self.scene, self.skeleton, &self.scene[id]);
        let Some(mesh) = node.mesh else { return Ok(()) };
        for (number, primitive) in scene[mesh].primitives.iter().enumerate() {
            if primitive.triangle_count() == 0 {
                let (place, message) = (format!("meshes[{}]", mesh.index()), "points and lines were left out");
                self.findings.add(Finding::new(Severity::Warning, codes::NOT_TRIANGLES, place, message));
                continue;
            }
            let key = (mesh, number, node.skin, skeleton.own_joints.get(&id).copied());
            let geometry = match self.geometries.get(&key) {
                Some(known) => known.clone(),
                None => {
                    let binding = node.skin.map(|skin| (&skeleton.bindings[&skin], key.3.unwrap_or_default()));
                    let made =
                        Rc::new(Geometry::of(primitive, self.materials.get(primitive.material), binding, self.budget)?);
                    self.geometries.entry(key).or_insert(made).clone()
                }
            };
            let prim = self.author.define(parent, "Mesh", scene[mesh].name.as_deref(), "Mesh")?;
            self.author.properties(&prim).0.clone_from(&geometry.mesh);
            let material = self.materials.prim(primitive, &mut self.author, &self.root, self.findings)?;
            self.author.properties(&prim).relate("material:binding", [&material]);

            let mut shapes = Vec::new();
            for (target, properties) in scene[mesh].targets.iter().zip(&geometry.shapes) {
                shapes.push(self.author.define(&prim, "BlendShape", target.name.as_deref(), "Shape")?);
                self.author.properties(&shapes[shapes.len() - 1]).0.clone_from(properties);
            }
            let mut properties = self.author.properties(&prim);
            if !shapes.is_empty() {
                properties.set(
                    "uniform token[] skel:blendShapes",
                    tokens(skeleton.shape_names[&id].iter().map(String::as_str)),
                );
                properties.relate("skel:blendShapeTargets", &shapes);
            }
            let deforms = node.skin.is_some() || !shapes.is_empty();
            if deforms {
                properties.relate("skel:skeleton", &skeleton.prim);
            }
            self.author.apply_schemas(&prim, &["MaterialBindingAPI", "SkelBindingAPI"][..1 + usize::from(deforms)]);
        }
        Ok(())
    }
}
