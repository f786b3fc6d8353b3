//! Walks the prims of a stage, and gives a node to each that has a place in space.

use maquette_scene::{Error, Id, Node, Target};

use super::instancer::Census;
use super::meshes::Meshes;
use super::reader::Reader;
use super::roles::{Inherited, Role, is_invisible, is_rendered, shown_children};
use super::skin::Skins;
use super::xform::Xform;
use crate::formats::usd::layer::Field;
use crate::formats::usd::stage::{Attribute, Prim, Stage, When};

struct Walk<'s> {
    meshes: Meshes<'s>,
    skins: Skins<'s>,
    /// The prims that are yet to be added, the next one last.
    pending: Vec<(Prim<'s>, Inherited)>,
}

pub(super) fn add_prims<'s>(stage: &'s Stage<'s>, reader: &mut Reader<'s>) -> Result<(), Error> {
    Census::new(reader.context).count(stage.root(), 0)?;
    // A scope that holds only materials or the like gets no node.
    let mut is_needed = vec![false; stage.prims().len()];
    for prim in stage.prims().rev() {
        is_needed[prim.id] = Role::of(prim) != Role::Scope || shown_children(prim).any(|child| is_needed[child.id]);
    }
    let top = Inherited { parent: None, instance: None, is_rendered: true };
    let pending = shown_children(stage.root()).rev().map(|prim| (prim, top)).collect();
    let mut walk = Walk { meshes: Meshes::new(stage, reader.context), skins: Skins::default(), pending };
    while let Some((prim, inherited)) = walk.pending.pop() {
        if is_needed[prim.id] {
            let placed = |error: Error| if error.place().is_none() { error.at(prim.path()) } else { error };
            walk.add_prim(prim, inherited, reader).map_err(placed)?;
        }
    }
    walk.skins.bind(reader)
}

impl<'s> Walk<'s> {
    fn add_prim(&mut self, prim: Prim<'s>, above: Inherited, reader: &mut Reader<'s>) -> Result<(), Error> {
        let role = Role::of(prim);
        let xform = if role.has_transform() { Xform::of(prim, reader)? } else { Xform::default() };
        let node = reader.add_xform(prim, &xform.ops, if xform.resets { above.instance } else { above.parent })?;
        // A prim that leaves its ancestors' space is still hidden with them.
        let hiders = prim.ancestry().take(if xform.resets { usize::MAX } else { 1 });
        let visibilities = Vec::from_iter(hiders.filter_map(|prim| prim.attribute("visibility")));
        reader.set_visibility(node, &visibilities, prim.rest())?;
        if prim.field(Field::Clips).is_some() {
            prim.not_carried("value clips were left out; flatten the stage to keep their animation");
        }
        let below = Inherited { parent: Some(node), is_rendered: is_rendered(prim, above.is_rendered), ..above };
        match role {
            Role::Scope | Role::Xform | Role::Resource => {}
            Role::Skeleton => self.skins.add_skeleton(prim, above.instance, reader.add_joints(prim, node)?),
            Role::Camera => reader.add_camera(prim, node)?,
            _ if !below.is_rendered => {
                reader.findings.not_shown(prim.path(), "prims whose purpose is guide or proxy were left out");
            }
            Role::Geometry => {
                if let Some(mesh) = self.meshes.get(prim, reader)? {
                    reader.data[node].mesh = Some(mesh.id);
                    reader.animate_morphs(prim, node, &mesh.morphs)?;
                    if mesh.is_skinned {
                        self.skins.defer(prim, node, above.instance);
                    }
                }
            }
            Role::Instancer => reader.add_instances(prim, below, &mut self.meshes, &mut self.pending)?,
            Role::Light => reader.add_light(prim, node),
            Role::Unsupported { .. } => {
                prim.not_carried(format!("prims of the type {} were left out", prim.type_name()))
            }
        }
        self.pending.extend(shown_children(prim).rev().map(|child| (child, below)));
        Ok(())
    }
}

impl Reader<'_> {
    fn set_visibility(&mut self, node: Id<Node>, visibilities: &[Attribute], rest: When) -> Result<(), Error> {
        let shown = |when| f32::from(!visibilities.iter().any(|visibility| is_invisible(visibility, when)));
        self.data[node].hidden = shown(rest) == 0.0;
        if visibilities.iter().any(Attribute::has_samples) {
            let keys = self.timeline.keys(self.timeline.codes(visibilities.iter().copied())?);
            self.timeline.allow(&keys, visibilities.len())?;
            let values = keys.codes.iter().map(|&code| shown(When::At(code))).collect();
            self.timeline.add(Target::Visible(node), &keys, values, &[shown(rest)]);
        }
        Ok(())
    }
}
