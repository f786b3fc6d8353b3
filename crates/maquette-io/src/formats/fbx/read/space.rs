//! Adjusts each node's local coordinate space, to remove unit scales and large offsets.
//!
//! Exporters leave unit conversion scales such as 100 on nodes, and survey data puts vertices kilometres from their
//! node's origin. Scaling or shifting a node's local space fixes both. World positions stay the same, provided that the
//! node's children, mesh, keyframes and inverse bind matrices are all adjusted to match. This is done in double
//! precision, before the conversion to 32-bit floats.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3};
use maquette_scene::{Id, Node, Transform};

/// The distance in metres beyond which the precision of a 32-bit float is half a millimetre or worse.
const FAR: f64 = 4096.0;

/// Geometry is recentred only if its distance from the origin is more than this many times its own size.
const SIZES_AWAY: f64 = 16.0;

/// A shift and a uniform scale, which map a local space of the file to the adjusted space that replaces it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Refit {
    /// The point that becomes the origin.
    pub centre: DVec3,
    /// The uniform scale, which is applied after the shift.
    pub factor: f64,
}

impl Refit {
    const NONE: Self = Self { centre: DVec3::ZERO, factor: 1.0 };

    pub fn point(&self, point: ufbx::Vec3) -> [f32; 3] {
        ((vector(point) - self.centre) * self.factor).as_vec3().into()
    }

    pub fn new_from_old(&self) -> DAffine3 {
        DAffine3::from_scale(DVec3::splat(self.factor)) * DAffine3::from_translation(-self.centre)
    }
}

pub(super) struct Space {
    /// The position of the scene's origin, in the file's world space.
    pub origin: DVec3,
    /// The diagonal of the bounding box of all meshes, or of all nodes if there are no meshes.
    pub size: f64,
    /// Each node's adjustment, by `typed_id`. The root node's entry is the adjustment of the whole scene.
    pub nodes: Vec<Refit>,
    /// Each mesh's adjustment, by `typed_id`.
    pub meshes: Vec<Refit>,
    /// The scene node ID of each FBX node except the root, by `typed_id`.
    ids: Vec<Option<Id<Node>>>,
    /// The `typed_id` of each scene node. The order is depth-first, which keeps a skeleton's joints adjacent.
    pub order: Vec<usize>,
}

pub(super) fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

pub(super) fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}

pub(super) fn index(element: &ufbx::Element) -> usize {
    element.typed_id as usize
}

pub(super) fn is_from_blender(scene: &ufbx::Scene) -> bool {
    matches!(scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

fn box_around(points: impl Iterator<Item = DVec3>) -> (DVec3, DVec3) {
    points
        .filter(|point| point.is_finite())
        .fold((DVec3::MAX, DVec3::MIN), |(min, max), point| (min.min(point), max.max(point)))
}

/// Returns the centre of a box, rounded to whole metres, if the box is far from the origin, and otherwise zero. `scale`
/// is the number of metres per unit.
fn far_centre((min, max): (DVec3, DVec3), scale: f64) -> DVec3 {
    let centre = (min + max) * 0.5;
    let far = centre.length() * scale > FAR && centre.length() > SIZES_AWAY * min.distance(max);
    if far && centre.length() < 1e30 { (centre * scale).round() / scale } else { DVec3::ZERO }
}

/// The part of `node`'s scale that is only a unit conversion. `above` is the scale factor of its parent's space.
fn unit_factor(scene: &ufbx::Scene, node: &ufbx::Node, above: f64) -> f64 {
    let (scale, unit) = (vector(node.local_transform.scale).abs(), scene.settings.unit_meters);
    let is_scale = |factor: f64| (scale / factor - 1.0).abs().max_element() < 1e-4;
    let near_top = node.node_depth <= 2 + u32::from(node.is_scale_helper);
    let stated = [100.0, 0.01, 1.0 / unit, unit].into_iter().find(|&factor| near_top && is_scale(factor));
    // Blender multiplies the scale of each top-level object by 100.
    let hidden = is_from_blender(scene)
        && node.node_depth == 1
        && (unit - 0.01).abs() < 1e-9
        && scale.element_product() > 1000.0;
    stated.or(is_scale(1.0 / above).then_some(1.0 / above)).unwrap_or(if hidden { 100.0 } else { 1.0 })
}

/// The rotation from glTF's -Z viewing direction to FBX's, which is +X for a camera and -Y for a light.
pub(super) fn aim(is_camera: bool) -> DQuat {
    if is_camera { DQuat::from_rotation_y(-FRAC_PI_2) } else { DQuat::from_rotation_x(-FRAC_PI_2) }
}

/// Whether `node` has only a camera or only a light, so that [`aim`] can rotate it without affecting anything else.
pub(super) fn is_aimed(node: &ufbx::Node) -> bool {
    let is_joint = || node.element.connections_src.iter().any(|link| link.dst.type_ == ufbx::ElementType::SkinCluster);
    node.camera.is_some() != node.light.is_some() && node.mesh.is_none() && node.children.is_empty() && !is_joint()
}

impl Space {
    pub fn new(scene: &ufbx::Scene) -> Self {
        let (mut ids, mut order) = (vec![None; scene.nodes.len()], Vec::with_capacity(scene.nodes.len()));
        let mut waiting: Vec<&ufbx::Node> = vec![&scene.root_node];
        while let Some(node) = waiting.pop() {
            if !node.is_root {
                ids[index(&node.element)] = Some(Id::new(order.len()));
                order.push(index(&node.element));
            }
            waiting.extend(node.children.as_ref().iter().rev().map(|child| &**child));
        }

        let boxes: Vec<_> =
            scene.meshes.iter().map(|mesh| box_around(mesh.vertices.iter().map(|&v| vector(v)))).collect();
        let corners = |node: &ufbx::Ref<ufbx::Node>| {
            let (min, max) =
                node.mesh.as_ref().map(|mesh| boxes[index(&mesh.element)]).filter(|(min, max)| min.x <= max.x)?;
            Some([min, max].map(|corner| affine(&node.geometry_to_world).transform_point3(corner)))
        };
        let shown = box_around(scene.nodes.iter().filter_map(corners).flatten());
        let joints =
            scene.nodes.iter().filter(|node| !node.is_root).map(|node| affine(&node.node_to_world).translation);
        let (min, max) = if shown.0.x <= shown.1.x { shown } else { box_around(joints) };
        let origin = far_centre(shown, 1.0);

        let mut nodes = vec![Refit { centre: origin, factor: 1.0 }; scene.nodes.len()];
        let mut meshes: Vec<Option<Refit>> = vec![None; scene.meshes.len()];
        for node in order.iter().map(|&at| &scene.nodes[at]) {
            let above = node.parent.as_ref().map_or(1.0, |parent| nodes[index(&parent.element)].factor);
            let factor =
                Some(above * unit_factor(scene, node, above)).filter(|f| (1e-9..1e9).contains(f)).unwrap_or(above);
            let world = affine(&node.node_to_world);
            nodes[index(&node.element)] = if let Some(mesh) = node.mesh.as_ref().map(|mesh| index(&mesh.element)) {
                *meshes[mesh]
                    .get_or_insert_with(|| Refit { centre: far_centre(boxes[mesh], world.x_axis.length()), factor })
            } else if origin != DVec3::ZERO && !node.children.is_empty() && world.translation.distance(origin) > FAR {
                // If a group stayed at the file's origin, its children's translations would be too large for 32-bit
                // floats.
                let centre = world.inverse().transform_point3(origin);
                Refit { centre: if centre.is_finite() { centre } else { DVec3::ZERO }, factor }
            } else {
                Refit { centre: DVec3::ZERO, factor }
            };
        }
        let meshes = meshes.into_iter().map(|refit| refit.unwrap_or(Refit::NONE)).collect();
        Self { origin, size: if min.x <= max.x { min.distance(max) } else { 0.0 }, nodes, meshes, ids, order }
    }

    /// The scene node ID of `node`, or `None` for the FBX root node.
    pub fn id(&self, node: &ufbx::Node) -> Option<Id<Node>> {
        self.ids[index(&node.element)]
    }

    /// Returns the conversion from `node`'s local transform in the file to its local transform in the scene.
    pub fn placing(&self, node: &ufbx::Node) -> Placing {
        Placing {
            own: self.nodes[index(&node.element)],
            parent: node.parent.as_ref().map_or(Refit::NONE, |parent| self.nodes[index(&parent.element)]),
            aim: is_aimed(node).then(|| aim(node.camera.is_some())),
        }
    }
}

pub(super) struct Placing {
    own: Refit,
    pub parent: Refit,
    aim: Option<DQuat>,
}

impl Placing {
    #[inline]
    pub fn apply(&self, local: &ufbx::Transform) -> Transform {
        let ufbx::Quat { x, y, z, w } = local.rotation;
        let (mut rotation, mut scale) = (DQuat::from_xyzw(x, y, z, w), vector(local.scale));
        let translation = vector(local.translation) + rotation * (scale * self.own.centre) - self.parent.centre;
        if let Some(aim) = self.aim {
            let axes = [DVec3::X, DVec3::Y, DVec3::Z].map(|axis| (aim * axis).abs().dot(scale));
            (rotation, scale) = (rotation * aim, axes.into());
        }
        Transform {
            translation: (translation * self.parent.factor).as_vec3().into(),
            rotation: rotation.as_quat().into(),
            scale: (scale * (self.parent.factor / self.own.factor)).as_vec3().into(),
        }
    }
}
