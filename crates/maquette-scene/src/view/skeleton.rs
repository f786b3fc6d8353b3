//! A model's joints and bones, as a second figure that shows through the model.

use glam::{Quat, Vec3};

use super::figure::{Change, Figure};
use crate::{
    AlphaMode, Attribute, Bounds, Error, Factor, Id, Material, Mesh, Node, Pose, Primitive, SceneData, Shading, Stream,
    Transform, Vertices,
};

const JOINT_COLOR: [f32; 4] = [1.0, 0.3, 0.02, 1.0];
const BONE_COLOR: [f32; 4] = [0.03, 0.25, 0.9, 1.0];
const GHOST_COLOR: [f32; 4] = [0.45, 0.45, 0.45, 0.2];

/// A model's joints and bones, as a figure that is drawn inside a translucent copy of the model.
pub struct Skeleton {
    /// Each joint, and the nearest joint above it.
    joints: Vec<(Id<Node>, Option<Id<Node>>)>,
    /// The radius of a joint's mark.
    radius: f32,
    /// Has two nodes for each joint: its mark, and the bone that leads to it.
    marks: Pose,
    ghost: Vec<Change>,
}

impl Skeleton {
    /// Whether `scene` is a skeleton and nothing else, as a file with one motion in it often is.
    pub fn is_all_of(scene: &SceneData) -> bool {
        let is_bone = |node: &Node| node.parent.is_some() && !is_equipment(node);
        scene.nodes.iter().all(|node| node.mesh.is_none()) && scene.nodes.iter().any(is_bone)
    }

    /// The joints of all skins. A model with no skin moves by its nodes, so there every node counts that has a parent
    /// or a child, but cameras and lights. Hidden nodes are left out.
    pub fn new(pose: &Pose) -> Result<Self, Error> {
        let scene = pose.scene();
        let mut is_joint = vec![false; scene.nodes.len()];
        for (id, node) in scene.all::<Node>().filter(|(_, node)| scene.skins.is_empty() && !is_equipment(node)) {
            is_joint[id.index()] = node.parent.is_some() || node.mesh.is_some();
            node.parent.into_iter().for_each(|parent| is_joint[parent.index()] = !is_equipment(&scene[parent]));
        }
        scene.skins.iter().flat_map(|skin| &skin.joints).for_each(|joint| is_joint[joint.index()] = true);
        let (mut nearest, mut joints, mut extent) = (Vec::new(), Vec::new(), pose.bounds());
        for (id, node) in scene.all::<Node>() {
            let above = node.parent.and_then(|parent| nearest[parent.index()]);
            nearest.push(if is_joint[id.index()] { Some(id) } else { above });
            if is_joint[id.index()] && pose.is_shown(id) {
                joints.push((id, above));
                extent.include(position(pose, id).into());
            }
        }

        let mut data = SceneData::new();
        let meshes = [octahedron(&mut data, [-1.0, 0.0], JOINT_COLOR), octahedron(&mut data, [0.0, 0.15], BONE_COLOR)];
        data.nodes =
            joints.iter().flat_map(|_| meshes).map(|mesh| Node::with_mesh(mesh, Transform::IDENTITY)).collect();
        let mut faint = Material::default().with_factor(Factor::BaseColor, &GHOST_COLOR);
        faint.set_factor(Factor::Metallic, &[0.0]);
        faint.alpha_mode = AlphaMode::Blend;
        let solid = scene.all::<Node>().filter(|(_, node)| node.mesh.is_some());
        let ghost = solid.map(|(id, _)| Change::material(id, faint.clone())).collect();
        let mut skeleton = Self { joints, radius: mark_radius(extent), marks: Pose::rest(&data.build()?), ghost };
        skeleton.follow(pose);
        Ok(skeleton)
    }

    /// Each joint, with the nearest joint above it. Parents come first.
    pub fn joints(&self) -> &[(Id<Node>, Option<Id<Node>>)] {
        &self.joints
    }

    /// Moves the joints and bones to where they are in `pose`.
    pub fn follow(&mut self, pose: &Pose) {
        let radius = self.radius;
        let placed = self.joints.iter().flat_map(|&(joint, above)| {
            let (tip, root) = (position(pose, joint), position(pose, above.unwrap_or(joint)));
            let (direction, length) = ((tip - root).normalize_or(Vec3::Y), tip.distance(root));
            let width = (0.12 * length).min(2.0 * radius);
            let mark = Transform { scale: [radius; 3], ..Transform::from_translation(tip.into()) };
            let rotation = Quat::from_rotation_arc(Vec3::Y, direction).into();
            [mark, Transform { translation: root.into(), rotation, scale: [width, length, width] }]
        });
        self.marks.set_transforms(placed.enumerate().map(|(index, transform)| (Id::new(index), transform)));
    }

    /// `model` made translucent, and the joints and bones.
    pub fn figures<'a>(&'a self, model: Figure<'a>) -> [Figure<'a>; 2] {
        [model.with_changes(&self.ghost), Figure::new(&self.marks).at(model.transform)]
    }
}

fn is_equipment(node: &Node) -> bool {
    node.mesh.is_none() && (node.camera.is_some() || node.light.is_some())
}

fn position(pose: &Pose, node: Id<Node>) -> Vec3 {
    Vec3::from_slice(&pose.world(node)[3])
}

fn mark_radius(extent: Bounds) -> f32 {
    Some(0.009 * Vec3::from(extent.size()).max_element()).filter(|radius| radius.is_normal()).unwrap_or(0.01)
}

/// Reaches along Y from `foot` to 1, and is widest at `waist`. Its facets are shaded by colour, so it needs no light.
fn octahedron(data: &mut SceneData, [foot, waist]: [f32; 2], color: [f32; 4]) -> Id<Mesh> {
    let ring = [[1.0, waist, 0.0], [0.0, waist, -1.0], [-1.0, waist, 0.0], [0.0, waist, 1.0]];
    let (mut positions, mut shades) = (Vec::new(), Vec::new());
    for (side, shade) in [1.0, 0.55, 0.85, 0.45].into_iter().enumerate() {
        let (from, to) = (ring[side], ring[(side + 1) % 4]);
        positions.extend([from, to, [0.0, 1.0, 0.0], to, from, [0.0, foot, 0.0]]);
        shades.extend([[shade; 3]; 3].into_iter().chain([[0.6 * shade; 3]; 3]));
    }
    let vertices = Vertices::new()
        .with(Attribute::Position, Stream::from_floats(positions))
        .with(Attribute::Color(0), Stream::from_floats(shades));
    let (mut primitive, mut material) = (Primitive::new(vertices, None), Material::default());
    material.shading = Shading::Unlit;
    primitive.material = Some(data.add(material.with_factor(Factor::BaseColor, &color)));
    data.add(Mesh::new([primitive]))
}
