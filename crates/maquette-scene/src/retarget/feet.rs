//! Keeps a character's feet planted where the motion's are.
//!
//! Scaling the motion by leg length would be enough if the two bodies had equal proportions. As they do not, each foot
//! has an offset from its scaled path. The offset follows what the character's own leg would give, but only as fast as
//! the motion's foot moves, so it is constant while that foot stands. This needs no detection of contacts and no later
//! frames.

use glam::Vec3;

/// How quickly the offset follows, for each leg length that the foot travels.
const FOLLOWING: f32 = 8.0;
/// A foot counts as lifted at this share of the leg's length above the ground.
const LIFTED: f32 = 0.05;

/// One foot in one frame, in the character's world.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// The motion's ankle, after scaling.
    pub ankle: Vec3,
    /// The vector from the ankle to the toe: the motion's after scaling, and the character's.
    pub toes: [Vec3; 2],
    /// The character's ankle if its leg only took the directions of the motion's bones.
    pub unbent: Vec3,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ground {
    pub up: Vec3,
    /// The height of the character's ankles when it stands.
    pub ankle_level: f32,
    pub leg_length: f32,
    /// How far the toe of a flat foot is below its ankle: the motion's after scaling, and the character's.
    pub toe_drops: [f32; 2],
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Foot {
    offset: Option<Vec3>,
    previous: Option<Step>,
}

impl Foot {
    /// Keeps the offset, but does not take the way to the next frame as travel.
    pub fn wrap_around(&mut self) {
        self.previous = None;
    }

    /// Where the character's ankle belongs, and how firmly the foot stands there, from 0 to 1.
    pub fn place(&mut self, step: Step, ground: &Ground) -> (Vec3, f32) {
        let Ground { up, leg_length, .. } = *ground;
        let [own_dip, dip] = [0, 1].map(|side| (-up.dot(step.toes[side]) - ground.toe_drops[side]).max(0.0));
        let clearance = up.dot(step.ankle) - ground.ankle_level - own_dip;
        let lifted = (clearance / (LIFTED * leg_length)).clamp(0.0, 1.0);

        let goal = (step.unbent - step.ankle).reject_from_normalized(up);
        let mut offset = self.offset.unwrap_or(goal);
        if let Some(before) = self.previous.replace(step) {
            let ankle_travel = step.ankle.distance(before.ankle);
            let toe_travel = (step.ankle + step.toes[0]).distance(before.ankle + before.toes[0]);
            // While the heel rises, the foot turns about its toe, and feet of other lengths move their ankles differently.
            let on_toe = ankle_travel.powi(2) / (ankle_travel.powi(2) + toe_travel.powi(2)).max(f32::MIN_POSITIVE);
            let turning = (step.toes[0] - before.toes[0]) - (step.toes[1] - before.toes[1]);
            offset += turning.reject_from_normalized(up) * on_toe * (1.0 - lifted);
            let rate = FOLLOWING * (0.1 + 0.9 * lifted) / leg_length;
            offset = goal.lerp(offset, (-rate * ankle_travel.min(toe_travel)).exp());
        }
        self.offset = Some(offset).filter(|offset| offset.is_finite());

        let standing = ground.ankle_level + clearance + dip;
        let freedom = (clearance / (0.5 * leg_length)).clamp(0.0, 1.0);
        let height = standing + (up.dot(step.unbent) - standing) * freedom;
        (step.ankle.reject_from_normalized(up) + offset + up * height, 1.0 - lifted)
    }
}
