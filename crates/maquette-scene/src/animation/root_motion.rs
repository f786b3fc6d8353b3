//! Root motion: extracting a character's horizontal movement and yaw from its pose.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

use super::rig::CELLS_PER_NODE;
use super::tracks::{Cursor, Tracks};
use crate::{Clip, Id, Node, Scene, Target, Transform, cold_path};

/// Which motion a [`Mixer`](crate::Mixer) extracts from the pose and returns as a [`RootStep`].
///
/// The node should be the topmost one that the clips animate, usually the hips. Its vertical motion always stays in the
/// pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootMotion {
    /// No root motion is extracted, so the clips move the character within the pose.
    #[default]
    Off,
    /// Extracts the node's translation along X and Z.
    Travel(Id<Node>),
    /// Extracts the node's translation along X and Z, and its rotation about +Y (yaw).
    TravelAndTurn(Id<Node>),
}

/// A root motion delta: a horizontal translation and a yaw, in the model's local space as it was before the step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RootStep {
    /// The translation in metres. Its Y component is zero.
    pub translation: [f32; 3],
    /// The yaw in radians about +Y, counter-clockwise as seen from above. It is applied after the translation.
    pub turn: f32,
}

impl RootStep {
    /// The single step that equals this step followed by `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self { translation: self.carry(next.translation.into()).into(), turn: self.turn + next.turn }
    }

    /// Applies this step to a model whose transform is `place`, and returns its new transform.
    pub fn apply(self, place: Transform) -> Transform {
        let (rotation, scale) = (Quat::from_array(place.rotation), Vec3::from(place.scale));
        let translation = Vec3::from(place.translation) + rotation * (scale * Vec3::from(self.translation));
        let turn = Quat::from_rotation_y(self.turn * (scale.x * scale.z).signum());
        Transform { translation: translation.into(), rotation: (rotation * turn).normalize().into(), ..place }
    }

    fn carry(self, point: Vec3) -> Vec3 {
        Vec3::from(self.translation) + point.rotate_y(self.turn)
    }

    fn inverse(self) -> Self {
        Self { translation: (-Vec3::from(self.translation)).rotate_y(-self.turn).into(), turn: -self.turn }
    }

    /// This step repeated `times` times. Exponentiation by squaring keeps an update fast however many loops it spans.
    fn repeated(self, times: i64) -> Self {
        let (mut total, mut power) = (Self::default(), if times < 0 { self.inverse() } else { self });
        let mut left = times.unsigned_abs();
        while left > 0 {
            total = if left % 2 == 1 { total.then(power) } else { total };
            (power, left) = (power.then(power), left / 2);
        }
        total
    }

    pub(super) fn to_cell(self) -> Vec4 {
        Vec3::from(self.translation).extend(self.turn)
    }

    pub(super) fn from_cell(cell: Vec4) -> Self {
        if cell.is_finite() { Self { translation: cell.truncate().into(), turn: cell.w } } else { Self::default() }
    }
}

/// The root node's trajectory in one clip, relative to the clip's first frame.
#[derive(Clone, Debug)]
pub(super) struct RootPath {
    pub node: Id<Node>,
    tracks: Arc<Tracks>,
    cursor: Cursor,
    /// The root's translation and rotation at the clip's start.
    first: [Vec4; 2],
    world_from_parent: Mat4,
    parent_from_world: Mat4,
    /// +Y in the parent's space, as an axis of rotation.
    up: Vec3,
    /// The accumulated yaw at each rotation keyframe and halfway between them, as (time, radians). It is used to unwrap
    /// angles beyond a full turn. Empty if yaw is not extracted.
    turns: Vec<(f32, f32)>,
    whole: RootStep,
}

impl RootPath {
    /// Returns `None` if `clip` has no root motion to extract.
    pub fn new(scene: &Scene, clip: Id<Clip>, motion: RootMotion) -> Option<Self> {
        let (RootMotion::Travel(node) | RootMotion::TravelAndTurn(node)) = motion else { return None };
        cold_path(|| Self::of_node(scene, clip, motion, node))
    }

    fn of_node(scene: &Scene, clip: Id<Clip>, motion: RootMotion, node: Id<Node>) -> Option<Self> {
        let (rig, held) = (scene.rig(), &scene[clip]);
        let own = [Target::Translation(node), Target::Rotation(node)].map(|target| held.channel(target));
        own[0].or(own[1])?;

        let mut start = crate::Pose::rest(scene);
        start.sample(clip, held.start);
        let world_from_parent = scene[node].parent.map_or(Mat4::IDENTITY, |parent| start.worlds[parent.index()]);
        let parent_from_world = world_from_parent.try_inverse().filter(Mat4::is_finite)?;
        let handedness = Mat3::from_mat4(world_from_parent).determinant().signum();
        let mut path = Self {
            node,
            tracks: Arc::new(Tracks::new(held, own.into_iter().flatten(), &|target| rig.locate(target))),
            cursor: Cursor::default(),
            first: [0, 1].map(|part| start.cells[node.index() * CELLS_PER_NODE + part]),
            world_from_parent,
            parent_from_world,
            up: (parent_from_world.transform_vector3(Vec3::Y) * handedness).try_normalize()?,
            turns: Vec::new(),
            whole: RootStep::default(),
        };
        if let (RootMotion::TravelAndTurn(_), Some(rotation)) = (motion, own[1]) {
            let (times, mut turn) = (held.curves[rotation.curve].times.flat_floats(), 0.0);
            let halfway = times.windows(2).flat_map(|pair| [pair[0], pair[0].midpoint(pair[1])]);
            for time in halfway.chain(times.last().copied()) {
                let [_, rotation] = path.local(time);
                turn = path.turn_near(rotation, turn);
                path.turns.push((time, turn));
            }
        }
        path.whole = path.at(held.end).0;
        Some(path)
    }

    fn local(&mut self, seconds: f32) -> [Vec4; 2] {
        self.tracks.sample(seconds, &mut self.cursor);
        let mut local = self.first;
        for output in &self.tracks.outputs {
            local[output.cell as usize % CELLS_PER_NODE] = self.cursor.values[output.value as usize];
        }
        local
    }

    /// The twist about the vertical axis since the clip's start, unwrapped by whole turns to be nearest to `guess`.
    fn turn_near(&self, rotation: Vec4, guess: f32) -> f32 {
        let change = Quat::from_vec4(rotation) * Quat::from_vec4(self.first[1]).inverse();
        let twist = 2.0 * change.xyz().dot(self.up).atan2(change.w);
        guess + (twist - guess + PI).rem_euclid(TAU) - PI
    }

    /// Returns the root motion from the clip's start to `seconds`, and the root's local translation and rotation with
    /// that motion removed.
    pub fn at(&mut self, seconds: f32) -> (RootStep, [Vec4; 2]) {
        let [translation, rotation] = self.local(seconds);
        let earlier = self.turns.get(self.turns.partition_point(|&(time, _)| time <= seconds).saturating_sub(1));
        let turn = earlier.map_or(0.0, |&(_, guess)| self.turn_near(rotation, guess));
        let [anchor, now] =
            [self.first[0], translation].map(|at| self.world_from_parent.transform_point3(at.truncate()));
        let moved = RootStep { translation: (now - anchor.rotate_y(turn)).with_y(0.0).into(), turn };

        let held = self.parent_from_world.transform_point3(anchor.with_y(now.y)).extend(0.0);
        let unturned = Quat::from_axis_angle(self.up, -turn) * Quat::from_vec4(rotation);
        (moved, [if held.is_finite() { held } else { translation }, unturned.into()])
    }

    /// The root motion between the clip times `from` and `to`, given that playback wrapped around `wraps` times in
    /// between.
    pub fn step(&mut self, from: f32, wraps: i64, to: f32) -> RootStep {
        self.at(from).0.inverse().then(self.whole.repeated(wraps)).then(self.at(to).0)
    }
}
