//! Samples the clip that is written. USD interpolates only linearly, so steps and splines get extra samples.

use maquette_scene::{Clip, Curve, Error, Id, Interpolation, Node, Pose, Scene, Target, Transform};
use rustc_hash::FxHashMap;

use crate::limits::Budget;

/// The usual frame rates all divide it, so their frames fall on whole time codes.
pub(super) const CODES_PER_SECOND: f64 = 120.0;

/// How long a step takes, in seconds.
const STEP_SECONDS: f32 = 1e-4;

/// A spline gets this many samples a second, within limits for each gap between its keys.
const SPLINE_RATE: f32 = 60.0;
const SPLINE_SAMPLES: (usize, usize) = (4, 256);

/// The time code of a time in seconds. One that is whole but for rounding is made whole.
pub(super) fn code(seconds: f32) -> f64 {
    let code = f64::from(seconds) * CODES_PER_SECOND;
    if (code - code.round()).abs() <= code.abs() * f64::from(f32::EPSILON) { code.round() } else { code }
}

/// What a channel changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Aspect {
    Transform,
    Weights,
    Visibility,
}

/// The state of a node at one time.
pub(super) struct Sample {
    pub transform: Transform,
    pub weights: Box<[f32]>,
    pub is_hidden: bool,
    /// Whether neither it nor an ancestor is hidden.
    pub is_shown: bool,
}

pub(super) struct Motion<'a> {
    pub clip: Option<Id<Clip>>,
    scene: &'a Scene,
    curves: FxHashMap<(Id<Node>, Aspect), Vec<&'a Curve>>,
    budget: &'a Budget,
}

impl<'a> Motion<'a> {
    pub fn new(scene: &'a Scene, budget: &'a Budget) -> Self {
        let (clip, mut curves) = (scene.default_clip(), FxHashMap::<_, Vec<_>>::default());
        for clip in clip.map(|clip| &scene[clip]).iter() {
            for channel in &clip.channels {
                let key = match channel.target {
                    Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) => {
                        (node, Aspect::Transform)
                    }
                    Target::Weights(node) | Target::Weight(node, _) => (node, Aspect::Weights),
                    Target::Visible(node) => (node, Aspect::Visibility),
                    _ => continue,
                };
                curves.entry(key).or_default().push(&clip.curves[channel.curve]);
            }
        }
        Self { clip, scene, curves, budget }
    }

    pub fn changes(&self, node: Id<Node>, aspect: Aspect) -> bool {
        self.curves.contains_key(&(node, aspect))
    }

    /// The times in seconds, ascending, between which all of `changes` are linear.
    pub fn times(&self, changes: impl IntoIterator<Item = (Id<Node>, Aspect)>) -> Result<Vec<f32>, Error> {
        let mut times = Vec::new();
        for curve in changes.into_iter().filter_map(|change| self.curves.get(&change)).flatten() {
            self.budget.spend(16 * curve.times.len() as u64)?;
            let keys = curve.times.flat_floats();
            times.extend(keys.iter());
            for &[from, to] in keys.array_windows() {
                if curve.interpolation == Interpolation::Step || from == to {
                    times.extend(
                        Some((to - STEP_SECONDS).min(to * (1.0 - 8.0 * f32::EPSILON))).filter(|&time| time > keys[0]),
                    );
                } else if curve.interpolation == Interpolation::CubicSpline {
                    let count =
                        (((to - from) * SPLINE_RATE).round() as usize).clamp(SPLINE_SAMPLES.0, SPLINE_SAMPLES.1);
                    self.budget.spend(8 * count as u64)?;
                    times.extend((1..count).map(|step| from + (to - from) * (step as f32 / count as f32)));
                }
            }
        }
        times.retain(|time| time.is_finite());
        times.sort_unstable_by(|a, b| b.total_cmp(a));
        // Of times that have one time code, the latest is kept, since a step has happened by then.
        times.dedup_by_key(|time| code(*time));
        times.reverse();
        Ok(times)
    }

    /// The samples of each node at its own times. The scene is posed once for each distinct time.
    pub fn sample(&self, wanted: &[(Id<Node>, &[f32])]) -> Result<Vec<Vec<Sample>>, Error> {
        let (mut pose, mut events) = (Pose::rest(self.scene), Vec::new());
        for (track, (node, times)) in wanted.iter().enumerate() {
            self.budget.spend(times.len() as u64 * (256 + 8 * pose.morph_weights(*node).len() as u64))?;
            events.extend(times.iter().map(|&time| (time, track)));
        }
        events.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut tracks = Vec::from_iter(wanted.iter().map(|(_, times)| Vec::with_capacity(times.len())));
        for moment in events.chunk_by(|a, b| a.0 == b.0) {
            self.budget.spend(self.scene.nodes.len() as u64)?;
            self.clip.into_iter().for_each(|clip| pose.sample(clip, moment[0].0));
            for &(_, track) in moment {
                let node = wanted[track].0;
                let (transform, weights) = (pose.transform(node), pose.morph_weights(node).into());
                tracks[track].push(Sample {
                    transform,
                    weights,
                    is_hidden: pose.is_hidden(node),
                    is_shown: pose.is_shown(node),
                });
            }
        }
        Ok(tracks)
    }
}

pub(super) fn codes(times: &[f32]) -> Vec<f64> {
    times.iter().map(|&time| code(time)).collect()
}
