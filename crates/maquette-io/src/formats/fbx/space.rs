//! The space that each node gets, which need not be the one it has in the file.
//!
//! Exporters leave unit factors of 100 on nodes, and surveys put vertices kilometres from their node's origin.
//! Giving a node a scaled or shifted space cures both and moves nothing, as long as its children, its mesh, its
//! keys and its bind matrices all follow. That happens here, while numbers are still doubles.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DQuat, DVec3};
use maquette_scene::{Id, Node, Transform};

/// From here on, in metres, a 32-bit float steps by half a millimetre or more.
const FAR: f64 = 4096.0;

/// Something is moved only if it lies this many times its own size away.
const SIZES_AWAY: f64 = 16.0;

/// Turns a point of a space in the file into one of the space that takes its place.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Refit {
    /// The point that becomes the origin.
    pub centre: DVec3,
    /// What lengths are multiplied by.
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
    /// Where the scene's origin lies in the file.
    pub origin: DVec3,
    /// The length of the diagonal of the box around all meshes and nodes.
    pub size: f64,
    /// By `typed_id`. The root's is the scene's.
    pub nodes: Vec<Refit>,
    /// By `typed_id`.
    pub meshes: Vec<Refit>,
    /// The scene's id for each node but the root, by `typed_id`.
    ids: Vec<Option<Id<Node>>>,
    /// The `typed_id` of each of the scene's nodes: depth first, which keeps a skeleton together.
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

fn box_around(points: impl Iterator<Item = DVec3>) -> (DVec3, DVec3) {
    points
        .filter(|point| point.is_finite())
        .fold((DVec3::MAX, DVec3::MIN), |(min, max), point| (min.min(point), max.max(point)))
}

/// The middle of a box in whole units, if it is far away once `scale` has made metres of them.
fn far_centre((min, max): (DVec3, DVec3), scale: f64) -> DVec3 {
    let centre = (min + max) * 0.5;
    let far = centre.length() * scale > FAR && centre.length() > SIZES_AWAY * min.distance(max);
    if far && centre.length() < 1e30 { (centre * scale).round() / scale } else { DVec3::ZERO }
}

/// The part of `node`'s scale that is only a change of units, given the factor that its parent's space has.
fn unit_factor(scene: &ufbx::Scene, node: &ufbx::Node, above: f64) -> f64 {
    let (scale, unit) = (vector(node.local_transform.scale).abs(), scene.settings.unit_meters);
    let is_scale = |factor: f64| (scale / factor - 1.0).abs().max_element() < 1e-4;
    let near_top = node.node_depth <= 2 + u32::from(node.is_scale_helper);
    let stated = [100.0, 0.01, 1.0 / unit, unit].into_iter().find(|&factor| near_top && is_scale(factor));
    // Blender multiplies each top object's own scale by 100.
    let from_blender = matches!(scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii);
    let hidden = from_blender && node.node_depth == 1 && (unit - 0.01).abs() < 1e-9 && scale.element_product() > 1000.0;
    stated.or(is_scale(1.0 / above).then_some(1.0 / above)).unwrap_or(if hidden { 100.0 } else { 1.0 })
}

/// What turns glTF's camera or light, which looks along -Z, to where FBX's does: +X for one, -Y for the other.
pub(super) fn aim(is_camera: bool) -> DQuat {
    if is_camera { DQuat::from_rotation_y(-FRAC_PI_2) } else { DQuat::from_rotation_x(-FRAC_PI_2) }
}

/// Whether `node` holds a camera or a light and nothing else, so that it can itself be turned by [`aim`].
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
                // A group left at the file's origin would hand its children translations too large for floats.
                let centre = world.inverse().transform_point3(origin);
                Refit { centre: if centre.is_finite() { centre } else { DVec3::ZERO }, factor }
            } else {
                Refit { centre: DVec3::ZERO, factor }
            };
        }
        let meshes = meshes.into_iter().map(|refit| refit.unwrap_or(Refit::NONE)).collect();
        Self { origin, size: if min.x <= max.x { min.distance(max) } else { 0.0 }, nodes, meshes, ids, order }
    }

    /// The scene's id for `node`. The root has none.
    pub fn id(&self, node: &ufbx::Node) -> Option<Id<Node>> {
        self.ids[index(&node.element)]
    }

    /// What turns a transform that `node` has in the file into its transform in the scene.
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
