//! Drops and rounds the keys of clips, within an error that is measured on the skin.
//!
//! Each node gets the box around the vertices that it moves. No vertex strays further than the corners of its joints' boxes,
//! so posing those bounds the error. A clip that strays too far is done again with tighter tolerances.

use glam::{Mat4, Vec3};

use super::keys::{Keys, needed_keys};
use super::scale::Scales;
use crate::view::corners;
use crate::{
    Attribute, Blob, Bounds, Channel, Clip, Curve, Error, Format, Id, Node, Pose, Scene, SceneData, Stream, Target,
    parallel,
};

/// A node that moves no vertex may carry something at run time, so it counts as holding this share of the model.
const BARE_NODE: f32 = 0.005;
/// The share of the error that goes to morph weights, in a clip that has them.
const MORPH_SHARE: f32 = 0.25;
/// The share of a channel's tolerance that rounding may take.
const ROUNDING_SHARE: f32 = 0.6;
/// About what the JSON of a curve's own times takes, and what a time and a value take once compressed, in bytes.
const COSTS: [f32; 3] = [115.0, 2.5, 4.5];
const MOST_TRIES: usize = 6;

struct Skin<'a> {
    scene: &'a Scene,
    scales: &'a Scales,
    /// The nodes alone, to be posed.
    bones: SceneData,
    /// For each node, the box in its own space.
    boxes: Vec<Bounds>,
    /// For each node, the metres to the furthest vertex that it or a node below it moves.
    reaches: Vec<f32>,
    /// For each node, the metres that a vertex can move for a unit change of its morph weights.
    morph_reaches: Vec<f32>,
}

impl<'a> Skin<'a> {
    fn of(scene: &'a Scene, scales: &'a Scales) -> Self {
        let (mut boxes, mut morph_reaches) = (vec![Bounds::EMPTY; scene.nodes.len()], vec![0f32; scene.nodes.len()]);
        for (id, node, mesh) in scene.all::<Node>().filter_map(|(id, node)| Some((id, node, &scene[node.mesh?]))) {
            for (primitive, positions) in mesh.primitives.iter().filter_map(|part| Some((part, part.positions()?))) {
                let furthest =
                    |deltas: &Stream| corners(Bounds::of_stream(deltas)).map(Vec3::length_squared).fold(0.0, f32::max);
                let morphed = primitive
                    .targets
                    .iter()
                    .filter_map(|target| target.get(&Attribute::Position))
                    .map(furthest)
                    .sum::<f32>()
                    .sqrt();
                morph_reaches[id.index()] = morph_reaches[id.index()].max(morphed * scales.of_mesh_at(scene, id));
                let mut add = |owner: Id<Node>, held: Bounds, matrix: Mat4| {
                    let grown =
                        Bounds { min: held.min.map(|low| low - morphed), max: held.max.map(|high| high + morphed) };
                    boxes[owner.index()] = boxes[owner.index()].union(grown.transformed(&matrix.to_cols_array_2d()));
                };
                let Some(skin) = node.skin.map(|skin| &scene[skin]) else {
                    let (held, copies) = (Bounds::of_stream(positions), node.instances.as_deref());
                    let copy = |at| {
                        copies.map_or(Mat4::IDENTITY, |copies| {
                            Mat4::from_cols_array_2d(&copies.transform(at).to_matrix())
                        })
                    };
                    (0..copies.map_or(1, |copies| copies.len())).for_each(|at| add(id, held, copy(at)));
                    continue;
                };
                let (mut held, positions, vertices) =
                    (vec![Bounds::EMPTY; skin.joints.len()], positions.floats::<3>(), &primitive.vertices);
                for (joints, weights) in (0..=u8::MAX)
                    .map_while(|set| vertices.get(&Attribute::Joints(set)).zip(vertices.get(&Attribute::Weights(set))))
                {
                    for (at, (&joint, &weight)) in
                        joints.integers().iter().zip(weights.flat_floats().iter()).enumerate()
                    {
                        held.get_mut(joint as usize)
                            .filter(|_| weight > 0.0)
                            .into_iter()
                            .for_each(|held| held.include(positions[at / 4]));
                    }
                }
                let bind = |at| {
                    skin.inverse_binds.as_ref().map_or(Mat4::IDENTITY, |binds| Mat4::from_cols_array(&binds.get(at)))
                };
                held.into_iter().enumerate().for_each(|(at, held)| add(skin.joints[at], held, bind(at)));
            }
        }
        let mut reaches = vec![0f32; scene.nodes.len()];
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            let scale = scales.of_nodes[index].max(1e-12);
            if boxes[index].is_empty() {
                boxes[index] =
                    Bounds { min: [-BARE_NODE * scales.size / scale; 3], max: [BARE_NODE * scales.size / scale; 3] };
            }
            reaches[index] = corners(boxes[index]).map(|corner| corner.length() * scale).fold(reaches[index], f32::max);
            if let Some(parent) = node.parent.map(Id::index) {
                let bone = Vec3::from(node.transform.translation).length() * scales.of_nodes[parent];
                reaches[parent] = reaches[parent].max(bone + reaches[index]);
            }
        }
        let bone = |node: &Node| Node {
            parent: node.parent,
            transform: node.transform,
            matrix: node.matrix.clone(),
            ..Node::default()
        };
        let bones = SceneData { nodes: scene.nodes.iter().map(bone).collect(), ..SceneData::default() };
        Self { scene, scales, bones, boxes, reaches, morph_reaches }
    }

    /// The metres that a vertex moves for a unit change of `target`, and the target's value at rest.
    fn leverage(&self, target: Target) -> Option<(f32, Vec<f32>)> {
        let id = target.node()?;
        let (node, reach) = (&self.scene[id], self.reaches[id.index()]);
        let above = node.parent.map_or(1.0, |parent| self.scales.of_nodes[parent.index()]);
        Some(match target {
            Target::Translation(_) => (above, node.transform.translation.into()),
            Target::Rotation(_) => (reach, node.transform.rotation.into()),
            Target::Scale(_) => {
                (reach * above / self.scales.of_nodes[id.index()].max(1e-12), node.transform.scale.into())
            }
            Target::Weights(_) if node.weights.is_empty() => (
                self.morph_reaches[id.index()],
                self.scene[node.mesh?].targets.iter().map(|target| target.weight).collect(),
            ),
            Target::Weights(_) => (self.morph_reaches[id.index()], node.weights.to_vec()),
            _ => return None,
        })
    }

    /// The furthest that a corner of a box is apart in the two clips, at `moments`.
    fn distance(&self, clips: [&Clip; 2], moments: &[f32]) -> Result<f32, Error> {
        let mut data = self.bones.clone();
        for clip in clips {
            let clip = data.add(clip.clone());
            data[clip].channels.retain(|channel| {
                matches!(channel.target, Target::Translation(_) | Target::Rotation(_) | Target::Scale(_))
            });
        }
        let (bones, mut furthest) = (data.build()?, 0f32);
        let mut poses = [(); 2].map(|()| Pose::rest(&bones));
        for &time in moments {
            poses.iter_mut().enumerate().for_each(|(clip, pose)| pose.sample(Id::new(clip), time));
            for ((a, b), held) in
                poses[0].worlds().iter().zip(poses[1].worlds()).zip(&self.boxes).filter(|((a, b), _)| a != b)
            {
                let apart = Mat4::from_cols_array_2d(a) - Mat4::from_cols_array_2d(b);
                furthest =
                    corners(*held).map(|corner| (apart * corner.extend(1.0)).length_squared()).fold(furthest, f32::max);
            }
        }
        Ok(furthest.sqrt())
    }
}

/// A channel that can be reduced.
struct Track {
    target: Target,
    /// The format of the source's values.
    format: Format,
    keys: Keys,
    leverage: f32,
    rest: Vec<f32>,
    /// The keys at the clip's shared times, if they may be moved there.
    shared: Option<Keys>,
}

impl Track {
    fn curve(&self, keys: &Keys, kept: &[usize]) -> Curve {
        let mut curve = keys.curve(kept);
        if curve.values.format() == Format::float(1) {
            curve.values = Stream::packed(Blob::clone(curve.values.bytes()), Format::float(self.format.width));
        }
        curve
    }
}

/// Every key time of `tracks` and the ends of `clip`, without those that differ only by rounding.
fn all_times(clip: &Clip, tracks: &[Track]) -> Vec<f32> {
    let mut times: Vec<f32> =
        tracks.iter().flat_map(|track| &track.keys.times).copied().chain([clip.start, clip.end]).collect();
    times.sort_unstable_by(f32::total_cmp);
    times.dedup_by(|later, earlier| *later - *earlier < 1e-5 && *later != clip.end || later == earlier);
    times
}

/// `clip` with `tracks` in place of their channels, where each may move a vertex by what `metres` gives for it.
fn rebuilt(clip: &Clip, tracks: &[Track], metres: impl Fn(&Track) -> f32, as_shorts: bool) -> Clip {
    let mut reduced = Clip { channels: Vec::new(), curves: Vec::new(), ..clip.clone() };
    let mut add = |target, curve| {
        reduced.channels.push(Channel::new(target, reduced.curves.len()));
        reduced.curves.push(curve);
    };
    let (mut moving, mut scratch) = (Vec::new(), Vec::new());
    for track in tracks {
        let (keys, tolerance) = (&track.keys, (metres(track) / track.leverage.max(1e-20)).min(0.1));
        let stays_at =
            |value: &[f32], error| (0..keys.times.len()).all(|at| keys.distance(keys.key(at), value) <= error);
        // A constant error lasts all through the clip, so it gets less of the tolerance.
        if stays_at(&track.rest, 0.25 * tolerance) {
            continue;
        } else if stays_at(keys.key(0), 0.25 * tolerance) {
            add(track.target, track.curve(&keys.resampled(&[clip.start]).rounded(0.25 * tolerance, as_shorts), &[0]));
        } else {
            moving.push((
                track,
                tolerance,
                track.shared.as_ref().map(|keys| keys.rounded(ROUNDING_SHARE * tolerance, as_shorts)),
            ));
        }
    }
    let sharing = || {
        moving
            .iter()
            .filter_map(|(track, tolerance, coarse)| Some((track.shared.as_ref()?, coarse.as_ref()?, tolerance)))
    };
    let shared = sharing().next().map(|(first, ..)| {
        needed_keys(first.times.len(), |ends, at| {
            sharing()
                .map(|(exact, coarse, tolerance)| coarse.error(exact, ends, at, &mut scratch) / tolerance)
                .fold(0.0, f32::max)
        })
    });
    for (track, tolerance, coarse) in &moving {
        let own = track.keys.rounded(ROUNDING_SHARE * tolerance, as_shorts);
        let kept = needed_keys(own.times.len(), |ends, at| own.error(&track.keys, ends, at, &mut scratch) / tolerance);
        let is_smaller = |(_, shared): &(_, &Vec<usize>)| {
            shared.len() as f32 * COSTS[2] < COSTS[0] + kept.len() as f32 * (COSTS[1] + COSTS[2])
        };
        let (keys, kept) = coarse.as_ref().zip(shared.as_ref()).filter(is_smaller).unwrap_or((&own, &kept));
        add(track.target, track.curve(keys, kept));
    }
    let is_reduced: rustc_hash::FxHashSet<_> = tracks.iter().map(|track| track.target).collect();
    let others = clip.channels.iter().filter(|channel| !is_reduced.contains(&channel.target));
    others.for_each(|channel| add(channel.target, clip.curves[channel.curve].clone()));

    // A clip is as long as its curves, so one of them must reach both ends.
    let reaches = |time: f32| {
        reduced
            .curves
            .iter()
            .any(|curve| [0, curve.times.len() - 1].map(|at| curve.times.get::<1>(at)[0]).contains(&time))
    };
    if let Some(track) =
        tracks.iter().min_by_key(|track| track.keys.times.len()).filter(|_| !reaches(clip.start) || !reaches(clip.end))
    {
        let mut times = [&[clip.start], &track.keys.times[..], &[clip.end]].concat();
        times.dedup();
        let whole = track.keys.resampled(&times);
        reduced.channels.retain(|channel| channel.target != track.target);
        reduced.channels.push(Channel::new(track.target, reduced.curves.len()));
        reduced.curves.push(track.curve(&whole, &Vec::from_iter(0..times.len())));
    }
    reduced
}

fn reduce_clip(skin: &Skin, clip: &Clip, metres: f32, as_shorts: bool) -> Result<(Clip, f32), Error> {
    let track = |channel: &Channel| {
        let (curve, (leverage, rest)) = (&clip.curves[channel.curve], skin.leverage(channel.target)?);
        let keys = Keys::of(curve, matches!(channel.target, Target::Rotation(_)));
        Some(Track { target: channel.target, format: curve.values.format(), keys, leverage, rest, shared: None })
    };
    let mut tracks: Vec<Track> = clip.channels.iter().filter_map(track).collect();
    let times = all_times(clip, &tracks);
    // Curves that were each keyed at other times would take more room at the times of all.
    let can_share = times.len() <= 4 * tracks.iter().map(|track| track.keys.times.len()).max().unwrap_or(0);
    for track in tracks.iter_mut().filter(|track| can_share && !track.keys.is_stepped) {
        track.shared = track.keys.times.is_sorted_by(|a, b| b - a >= 1e-5).then(|| track.keys.resampled(&times));
    }
    let halfway = times.array_windows().flat_map(|&[from, to]| [from, from.midpoint(to)]);
    let moments: Vec<f32> = halfway.chain(times.last().copied()).collect();
    let is_morph = |track: &Track| matches!(track.target, Target::Weights(_));
    let for_morphs = if tracks.iter().any(is_morph) { MORPH_SHARE * metres } else { 0.0 };
    let (for_bones, mut share) = (metres - for_morphs, 0.45);
    for _ in 0..MOST_TRIES {
        let reduced =
            rebuilt(clip, &tracks, |track| if is_morph(track) { for_morphs } else { share * for_bones }, as_shorts);
        let error = skin.distance([clip, &reduced], &moments)?;
        if error <= for_bones {
            return Ok((reduced, error + for_morphs));
        }
        share *= (0.85 * for_bones / error).clamp(0.2, 0.8);
    }
    Ok((clip.clone(), 0.0))
}

/// The clips, and the bound on how far a vertex strays in them.
pub(super) fn reduce(scene: &Scene, scales: &Scales, metres: f32, as_shorts: bool) -> Result<(Vec<Clip>, f32), Error> {
    if scene.clips.is_empty() {
        return Ok((Vec::new(), 0.0));
    }
    let skin = Skin::of(scene, scales);
    let done = parallel::map(scene.clips.len(), 1, |at| reduce_clip(&skin, &scene.clips[at], metres, as_shorts));
    let (clips, errors): (Vec<_>, Vec<_>) = done.into_iter().collect::<Result<_, _>>()?;
    Ok((clips, errors.into_iter().fold(0.0, f32::max)))
}
