//! Aims the cameras and lights that have a look-at target, at rest and in every clip.

use glam::{Mat4, Quat, Vec3};
use maquette_scene::view::look_to;
use maquette_scene::{Channel, Clip, Curve, Error, Id, Interpolation, Node, Pose, Scene, SceneData, Stream, Target};

use super::file::File;
use crate::context::Context;

/// An aim is sampled this often a second, besides at the keys of the nodes that it depends on.
const SAMPLES_A_SECOND: f32 = 30.0;

/// A node that holds a camera or a light, and what it looks at.
pub(super) struct Aim {
    holder: Id<Node>,
    target: Id<Node>,
    /// The node that is above the camera. Without it, +Y is up.
    up: Option<Id<Node>>,
    roll: f32,
}

impl Aim {
    /// The aim of `holder`, which stands for the file's `node`, if that has a target.
    pub fn of(file: &File, node: &ufbx::Node, holder: Id<Node>) -> Option<Self> {
        let linked = |property: &str| {
            let mut links = node.element.connections_dst.iter().filter(|link| &*link.dst_prop == property);
            links.find_map(|link| file.space.id(ufbx::as_node(&link.src)?))
        };
        let degrees = node.camera.as_ref().and_then(|camera| ufbx::find_prop(&camera.element.props, "Roll"));
        let roll = degrees.map(|roll| roll.value_vec4.x.to_radians() as f32).filter(|roll| roll.is_finite());
        Some(Self {
            holder,
            target: linked("LookAtProperty")?,
            up: linked("UpVectorProperty"),
            roll: roll.unwrap_or(0.0),
        })
    }
}

/// The nodes and their motion alone, as a scene that can be posed.
struct Hierarchy {
    scene: Scene,
    /// Each node's id in `scene`, which orders them its own way.
    ids: Vec<Id<Node>>,
}

impl Hierarchy {
    fn new(data: &SceneData) -> Result<Self, Error> {
        let mut bare = SceneData::new();
        for (index, source) in (0..).zip(&data.nodes) {
            let mut node = Node::default();
            (node.parent, node.transform, node.file_index) = (source.parent, source.transform, Some(index));
            bare.add(node);
        }
        bare.clips.clone_from(&data.clips);
        bare.clips.iter_mut().for_each(|clip| clip.channels.retain(|channel| moved_node(channel).is_some()));
        let (scene, mut ids) = (bare.build()?, vec![Id::new(0); data.nodes.len()]);
        scene.all::<Node>().for_each(|(id, node)| node.file_index.into_iter().for_each(|at| ids[at as usize] = id));
        Ok(Self { scene, ids })
    }

    /// The local rotation that points the holder's -Z at its target.
    fn rotation(&self, pose: &Pose, aim: &Aim) -> [f32; 4] {
        let (holder, world) = (self.ids[aim.holder.index()], |node| Mat4::from_cols_array_2d(&pose.world(node)));
        let towards = |node: Id<Node>| (world(self.ids[node.index()]).w_axis - world(holder).w_axis).truncate();
        let parent_from_world = self.scene[holder].parent.map_or(Mat4::IDENTITY, |parent| world(parent).inverse());
        let [forward, up] =
            [towards(aim.target), aim.up.map_or(Vec3::Y, towards)].map(|way| parent_from_world.transform_vector3(way));
        (Quat::from_mat4(&look_to(Vec3::ZERO, forward, up)) * Quat::from_rotation_z(-aim.roll)).normalize().into()
    }
}

fn moved_node(channel: &Channel) -> Option<Id<Node>> {
    match channel.target {
        Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => Some(node),
        _ => None,
    }
}

/// The times at which `clip` may change `aim`.
fn sample_times(clip: &Clip, aim: &Aim, nodes: &[Node], context: &Context) -> Result<Vec<f32>, Error> {
    let mut matters = vec![false; nodes.len()];
    for end in [aim.holder, aim.target].into_iter().chain(aim.up) {
        std::iter::successors(Some(end), |node| nodes[node.index()].parent)
            .for_each(|node| matters[node.index()] = true);
    }
    let channels = clip.channels.iter().filter(|channel| moved_node(channel).is_some_and(|node| matters[node.index()]));
    let mut times: Vec<f32> =
        channels.flat_map(|channel| clip.curves[channel.curve].times.flat_floats().into_owned()).collect();
    let frames = (times.iter().copied().fold(0.0, f32::max) * SAMPLES_A_SECOND) as u64;
    context.budget.spend(frames.saturating_add(times.len() as u64).saturating_mul(20))?;
    times.extend((0..frames).map(|frame| frame as f32 / SAMPLES_A_SECOND));
    times.sort_by(f32::total_cmp);
    times.dedup();
    Ok(times)
}

pub(super) fn apply(aims: &[Aim], data: &mut SceneData, context: &Context) -> Result<(), Error> {
    if aims.is_empty() {
        return Ok(());
    }
    let hierarchy = Hierarchy::new(data)?;
    let mut pose = Pose::rest(&hierarchy.scene);
    aims.iter().for_each(|aim| data[aim.holder].transform.rotation = hierarchy.rotation(&pose, aim));
    for (index, clip) in data.clips.iter_mut().enumerate() {
        for aim in aims {
            let times = sample_times(clip, aim, &data.nodes, context)?;
            if times.is_empty() {
                continue;
            }
            let at = |&time: &f32| {
                pose.sample(Id::new(index), time);
                hierarchy.rotation(&pose, aim)
            };
            let rotations = Stream::from_floats(times.iter().map(at).collect());
            let (target, curve) = (
                Target::Rotation(aim.holder),
                Curve::new(Stream::from_scalars(times), rotations, Interpolation::Linear),
            );
            clip.channels.retain(|channel| channel.target != target);
            clip.channels.push(Channel::new(target, clip.curves.len()));
            clip.curves.push(curve);
        }
    }
    Ok(())
}
