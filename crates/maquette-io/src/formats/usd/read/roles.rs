//! Which prims are a part of the model, and as what.

use maquette_scene::{Id, Node};

use crate::formats::usd::stage::{Attribute, Prim, When};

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
