//! Comparing two models' posed geometry, at rest and through every clip.

use maquette::{Clip, Id, Node, Pose, Scene};

use super::cloud::{Cloud, Sampler};

/// The vertices posed for all clips together, which keeps a large model's comparison to seconds.
const VERTEX_BUDGET: usize = 20_000_000;

/// The worst of one clip, or of the rest pose.
pub struct Verdict {
    /// The clip in each model. Neither, for the rest pose.
    pub clips: [Option<Id<Clip>>; 2],
    pub moments: usize,
    /// In metres, from a vertex of one model to the nearest of the other.
    pub distance: f32,
    pub time: Option<f32>,
    /// Which model has that vertex, and on what node.
    pub node: Option<(usize, Id<Node>)>,
    /// How the triangles differ though the vertices do not.
    pub surface: Option<String>,
    pub alike: bool,
}

/// Clips that animate something pair off by name, and those that are left in order.
fn pair_clips(scenes: &[Scene; 2]) -> Vec<[Option<Id<Clip>>; 2]> {
    let [first, mut second] = scenes.each_ref().map(|scene| {
        scene.all::<Clip>().filter(|(_, clip)| !clip.channels.is_empty()).map(|(id, _)| Some(id)).collect::<Vec<_>>()
    });
    let name = |side: usize, clip: Option<Id<Clip>>| clip.and_then(|clip| scenes[side][clip].name.as_ref());
    let mut by_name = std::collections::HashMap::<_, Vec<usize>>::new();
    (0..second.len()).rev().for_each(|at| by_name.entry(name(1, second[at])).or_default().push(at));
    let mut namesake = |clip| by_name.get_mut(&name(0, clip))?.pop().and_then(|at| second[at].take());
    let mut pairs: Vec<_> = first.into_iter().map(|clip| [clip, namesake(clip)]).collect();
    let mut left = second.into_iter().flatten();
    pairs.iter_mut().filter(|pair| pair[1].is_none()).for_each(|pair| pair[1] = left.next());
    pairs.extend(left.map(|clip| [None, Some(clip)]));
    pairs
}

/// The key times of both clips and the times halfway between them, thinned evenly to `most`.
fn moments(clips: [&Clip; 2], most: usize) -> Vec<f32> {
    let mut seen = std::collections::HashSet::new();
    let curves = clips.iter().flat_map(|clip| clip.channels.iter().map(|channel| &clip.curves[channel.curve].times));
    let mut keys: Vec<f32> =
        curves.filter(|times| seen.insert(times.identity())).flat_map(|t| t.flat_floats().into_owned()).collect();
    keys.sort_by(f32::total_cmp);
    // Of keys that differ by rounding, the last is after any step in both models.
    keys.reverse();
    keys.dedup_by(|earlier, later| *later - *earlier < 1e-5);
    keys.reverse();
    let halfway = keys.windows(2).flat_map(|pair| [pair[0], pair[0].midpoint(pair[1])]);
    let all: Vec<f32> = halfway.chain(keys.last().copied()).collect();
    if all.len() <= most { all } else { (0..most).map(|at| all[at * (all.len() - 1) / (most - 1)]).collect() }
}

struct Comparer {
    poses: [Pose; 2],
    samplers: [Sampler; 2],
    twins: [Vec<u32>; 2],
    size: f64,
    tolerance: f32,
    vertices: usize,
}

impl Comparer {
    fn compare(&mut self, time: Option<f32>, verdict: &mut Verdict) {
        let clouds: [Cloud; 2] =
            rayon::join(|| self.samplers[0].cloud(&self.poses[0]), || self.samplers[1].cloud(&self.poses[1])).into();
        self.vertices = clouds[0].points.len().max(clouds[1].points.len());
        for (side, twins) in self.twins.iter_mut().enumerate() {
            let furthest = clouds[side].furthest_from(&clouds[1 - side], twins, self.tolerance);
            if let Some((point, distance)) = furthest.filter(|&(_, distance)| distance > verdict.distance) {
                (verdict.distance, verdict.time, verdict.node) =
                    (distance, time, Some((side, clouds[side].owner(point))));
            }
        }
        let [a, b] = clouds.map(|cloud| cloud.surface);
        // A mesh that a clip has shrunk to nothing still has rounding errors.
        let (area, slack) = (a.area.max(b.area), f64::from(self.tolerance) * self.size * 0.01);
        let share = (10.0 * f64::from(self.tolerance) / self.size).max(0.01);
        let turned = (0..3).any(|axis| (a.facing[axis] - b.facing[axis]).abs() > share * area + slack)
            || (a.volume - b.volume).abs()
                > 2.0 * share * a.volume.abs() + (area * f64::from(self.tolerance)).max(slack * self.size);
        let surface = if (a.area - b.area).abs() > share * area + slack {
            Some(format!("the triangles cover {:.4} m² and {:.4} m²", a.area, b.area))
        } else {
            turned.then(|| "some triangles face the other way".to_owned())
        };
        verdict.surface = verdict.surface.take().or(surface);
        verdict.moments += 1;
        verdict.alike = verdict.distance <= self.tolerance && verdict.surface.is_none();
    }
}

/// The distance that counts as alike, and a verdict for the rest pose and then for each clip. `share` is that
/// distance over the diagonal of the larger model.
pub fn compare(scenes: &[Scene; 2], share: f32) -> (f32, Vec<Verdict>) {
    let poses = scenes.each_ref().map(Pose::rest);
    let bounds = poses.each_ref().map(Pose::bounds);
    let diagonal =
        |bounds: &maquette::Bounds| bounds.size().iter().map(|&side| f64::from(side).powi(2)).sum::<f64>().sqrt();
    let size = bounds.iter().map(diagonal).fold(1e-9, f64::max);
    let middle = if bounds[0].is_empty() { [0.0; 3] } else { bounds[0].center() };
    let centre = std::array::from_fn(|axis| scenes[0].origin[axis] + f64::from(middle[axis]));
    let samplers = scenes.each_ref().map(|scene| Sampler::new(scene, centre));
    let mut comparer =
        Comparer { poses, samplers, twins: <_>::default(), size, tolerance: size as f32 * share, vertices: 0 };

    let blank =
        |clips| Verdict { clips, moments: 0, distance: 0.0, time: None, node: None, surface: None, alike: false };
    let mut verdicts = vec![blank([None; 2])];
    comparer.compare(None, &mut verdicts[0]);
    let pairs = pair_clips(scenes);
    let most = (VERTEX_BUDGET / (comparer.vertices * pairs.len()).max(1)).clamp(5, 10_000);
    for clips in pairs {
        let mut verdict = blank(clips);
        if let [Some(a), Some(b)] = clips {
            for time in moments([&scenes[0][a], &scenes[1][b]], most) {
                comparer.poses.iter_mut().zip([a, b]).for_each(|(pose, clip)| pose.sample(clip, time));
                comparer.compare(Some(time), &mut verdict);
            }
        }
        verdicts.push(verdict);
    }
    (comparer.tolerance, verdicts)
}
