//! Walks the prims of a stage, and gives a node to each that has a place in space.

use glam::DAffine3;
use maquette_scene::{Error, Id, Node, Target};

use super::Reader;
use super::instancer::Census;
use super::space::Local;
use super::xform::Xform;
use crate::formats::usd::layer::{Field, allow_items};
use crate::formats::usd::stage::{Attribute, Prim, Stage, When};

/// What a prim's type means for a scene.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It has children, and no transform.
    Scope,
    Xform,
    Geometry,
    Instancer,
    Skeleton,
    Camera,
    Light,
    /// Other prims use it, or it has nothing to do with the model's look.
    Resource,
    /// A scene has no equivalent for it, but its children are read.
    Unsupported {
        has_transform: bool,
    },
}

impl Role {
    pub fn of(prim: Prim) -> Self {
        match prim.type_name() {
            "" | "Scope" => Self::Scope,
            "Xform" | "SkelRoot" => Self::Xform,
            "Mesh" | "Points" | "BasisCurves" | "Cube" | "Sphere" | "Plane" | "Cone" => Self::Geometry,
            "Cylinder" | "Cylinder_1" | "Capsule" | "Capsule_1" => Self::Geometry,
            "PointInstancer" => Self::Instancer,
            "Skeleton" => Self::Skeleton,
            "Camera" => Self::Camera,
            "DistantLight" | "SphereLight" | "DiskLight" | "RectLight" | "CylinderLight" => Self::Light,
            "Material" | "Shader" | "NodeGraph" | "GeomSubset" | "SkelAnimation" | "BlendShape" => Self::Resource,
            "RenderSettings" | "RenderProduct" | "RenderVar" | "RenderPass" | "Backdrop" => Self::Resource,
            "NurbsPatch" | "NurbsCurves" | "HermiteCurves" | "TetMesh" | "Volume" | "DomeLight" | "DomeLight_1" => {
                Self::Unsupported { has_transform: true }
            }
            _ => Self::Unsupported { has_transform: false },
        }
    }

    pub fn has_transform(self) -> bool {
        !matches!(self, Self::Scope | Self::Resource | Self::Unsupported { has_transform: false })
    }
}

/// What a prim gets from those above it.
#[derive(Clone, Copy)]
pub(super) struct Inherited {
    pub parent: Option<Id<Node>>,
    /// The node of the point instance that it is a part of. A prototype's prims are visited once for each.
    pub instance: Option<Id<Node>>,
    /// Whether its purpose is `default` or `render`.
    pub is_rendered: bool,
}

pub(super) fn is_rendered(prim: Prim, inherited: bool) -> bool {
    prim.text("purpose").map_or(inherited, |purpose| !matches!(purpose, "guide" | "proxy"))
}

/// The children that are a part of the model. Those of an instancer are shown only as its prototypes.
pub(super) fn shown_children(prim: Prim<'_>) -> impl DoubleEndedIterator<Item = Prim<'_>> {
    let is_instancer = Role::of(prim) == Role::Instancer;
    prim.children().filter(move |child| !is_instancer && child.is_defined() && Role::of(*child) != Role::Resource)
}

pub(super) fn is_invisible(visibility: &Attribute, when: When) -> bool {
    visibility.held(when).and_then(|value| value.text()).is_some_and(|token| &**token == "invisible")
}

impl<'s> Reader<'s> {
    pub fn add_prims(&mut self, stage: &'s Stage<'s>) -> Result<(), Error> {
        Census::new(self.context).count(stage.root(), 0)?;
        // A scope that holds only materials or the like gets no node.
        let mut is_needed = vec![false; stage.prims().len()];
        for prim in stage.prims().rev() {
            is_needed[prim.id] = Role::of(prim) != Role::Scope || shown_children(prim).any(|child| is_needed[child.id]);
        }
        let top = Inherited { parent: None, instance: None, is_rendered: true };
        let mut pending = Vec::from_iter(shown_children(stage.root()).rev().map(|prim| (prim, top)));
        while let Some((prim, inherited)) = pending.pop() {
            if is_needed[prim.id] {
                let placed = |error: Error| if error.place().is_none() { error.at(prim.path()) } else { error };
                self.add_prim(prim, inherited, &mut pending).map_err(placed)?;
            }
        }
        Ok(())
    }

    fn add_prim(
        &mut self,
        prim: Prim<'s>,
        above: Inherited,
        pending: &mut Vec<(Prim<'s>, Inherited)>,
    ) -> Result<(), Error> {
        let role = Role::of(prim);
        let xform = if role.has_transform() { Xform::of(prim, self)? } else { Xform::default() };
        let node = self.add_xform(prim, &xform.ops, if xform.resets { above.instance } else { above.parent })?;
        // A prim that leaves its ancestors' space is still hidden with them.
        let hiders = prim.ancestry().take(if xform.resets { usize::MAX } else { 1 });
        self.set_visibility(
            node,
            &Vec::from_iter(hiders.filter_map(|prim| prim.attribute("visibility"))),
            prim.rest(),
        )?;
        if prim.field(Field::Clips).is_some() {
            prim.not_carried("value clips were left out; flatten the stage to keep their animation");
        }
        let below = Inherited { parent: Some(node), is_rendered: is_rendered(prim, above.is_rendered), ..above };
        match role {
            Role::Scope | Role::Xform | Role::Resource => {}
            Role::Skeleton => self.add_joints(prim, node, above.instance)?,
            Role::Camera => self.add_camera(prim, node)?,
            _ if !below.is_rendered => {
                self.findings.not_shown(prim.path(), "prims whose purpose is guide or proxy were left out");
            }
            Role::Geometry => self.add_geometry(prim, node, above.instance)?,
            Role::Instancer => self.add_instances(prim, below, pending)?,
            Role::Light => self.add_light(prim, node),
            Role::Unsupported { .. } => {
                prim.not_carried(format!("prims of the type {} were left out", prim.type_name()))
            }
        }
        pending.extend(shown_children(prim).rev().map(|child| (child, below)));
        Ok(())
    }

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
