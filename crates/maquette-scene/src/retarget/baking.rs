//! Records a retargeted clip as keyframes.

use glam::Vec4;

use super::plan::Drive;
use super::solver::Retargeting;
use crate::animation::cells_of;
use crate::animation::curves::{self, frame_times};
use crate::{Clip, Curve, Error, Id, Interpolation, Pose, Stream, Target};

/// Keys are at most this many seconds apart. Feet that are planted at the keys then stay so between them.
const LONGEST_GAP: f32 = 1.0 / 30.0;

impl Retargeting {
    /// Whether the motion's driving nodes have the same rotations in both poses.
    fn is_loop(&self, [first, last]: [&Pose; 2]) -> bool {
        self.plan.joints.iter().all(|joint| match joint.drive {
            Drive::Aim(tap, ..) => super::geometry::turn_between(first, last, tap.node).w.abs() > 0.99,
            _ => true,
        })
    }

    /// The channels that make the character move as the motion's `clip` does.
    pub(super) fn bake(&mut self, clip: Id<Clip>) -> Result<Vec<(Target, Curve)>, Error> {
        let plan = self.plan.clone();
        let [motion, character] = plan.references.each_ref().map(Pose::scene);
        let matters = |target: Target| target.node().is_some_and(|node| plan.is_carried[node.index()]);
        let curves = motion[clip].channels.iter().filter(|channel| matters(channel.target));
        let times = frame_times(
            curves.map(|channel| &motion[clip].curves[channel.curve]),
            [motion[clip].start, motion[clip].end],
            LONGEST_GAP,
        );
        curves::allow_keys(times.len(), 3 * plan.posed.len())?;

        let [mut pose, mut last] = [motion[clip].start, motion[clip].end].map(|time| {
            let mut pose = Pose::rest(motion);
            pose.sample(clip, time);
            pose
        });
        self.reset();
        // A loop is played twice, so that its feet start where they end.
        for &time in times.iter().filter(|_| !plan.legs.is_empty()).take(if self.is_loop([&pose, &last]) {
            usize::MAX
        } else {
            0
        }) {
            last.sample(clip, time);
            self.solve(&last);
        }
        self.wrap_around();
        let mut keys = vec![[const { Vec::<Vec4>::new() }; 3]; plan.posed.len()];
        for &time in &times {
            pose.sample(clip, time);
            self.solve(&pose);
            for (node, keys) in plan.posed.iter().zip(&mut keys) {
                keys.iter_mut().zip(cells_of(&self.locals[node.index()])).for_each(|(keys, cell)| keys.push(cell));
            }
        }

        let ends = Stream::from_scalars(times[..1].iter().chain(times[1..].last()).copied().collect());
        let (times, mut channels) = (Stream::from_scalars(times), Vec::new());
        for (&node, parts) in plan.posed.iter().zip(keys) {
            let targets = [Target::Translation(node), Target::Rotation(node), Target::Scale(node)];
            for ((target, mut keys), at_rest) in
                targets.into_iter().zip(parts).zip(cells_of(&character[node].transform))
            {
                let mut before = at_rest;
                for key in keys.iter_mut().filter(|_| matches!(target, Target::Rotation(_))) {
                    *key *= key.dot(before).signum();
                    before = *key;
                }
                let stays_at = |value: Vec4| keys.iter().all(|key| key.distance(value) <= 2e-5 * value.length());
                let used = if stays_at(keys[0]) { &ends } else { &times };
                if !stays_at(at_rest) || (channels.is_empty() && targets[1] == target) {
                    let values = curves::transform_stream(target, keys.iter().copied().take(used.len()));
                    channels.push((target, Curve::new(used.clone(), values, Interpolation::Linear)));
                }
            }
        }
        Ok(channels)
    }
}
