//! Compares how two models look, at rest and through their clips.

use std::ops::ControlFlow;

use maquette_render::Renderer;
use maquette_scene::view::{Background, Figure, Framing, Picture, View};
use maquette_scene::{Clip, Error, Id, Pose, Scene, Transform};

use super::flip::error_map;
use super::verdicts::{ClipName, PictureVerdict};
use crate::jobs::progress::{Progress, step};
use crate::jobs::settings::{refuse_any, settings};

const SIZE: u32 = 512;
const BACKGROUND: [u8; 3] = [128; 3];

/// Between them, these two directions show every side.
const SIDES: [[f32; 3]; 2] = [[0.5, 0.3, 0.85], [-0.5, -0.3, -0.85]];

/// A pixel has changed if a channel is off by more than this many levels of 255.
const VISIBLE_CHANGE: u8 = 16;

/// Rounding moves an edge across a few pixels, so this share of them may change.
const MOST_CHANGED: f64 = 0.002;

/// Each clip gets from one to four moments, so that there are about this many in all.
const MOMENTS: usize = 32;

/// How [`compare_pictures`] judges.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PictureOptions {
    /// The models are alike if no picture has a mean FLIP error above this, from 0 to 1. Without it, they are alike only if
    /// they differ by no more than rounding.
    pub threshold: Option<f32>,
    /// Looks through at most this many clips. By default it looks through all.
    pub most_clips: u32,
}

settings!(PictureOptions { threshold: "threshold", most_clips: "most-clips" });

impl Default for PictureOptions {
    fn default() -> Self {
        Self { threshold: None, most_clips: u32::MAX }
    }
}

/// A moment of a clip of each model.
type Moment = Option<([Id<Clip>; 2], f32)>;

/// Both sides at rest, and then moments of the clips that both models have, from each side in turn.
fn moments(first: &Scene, second: &Scene, most_clips: usize) -> Vec<Moment> {
    let pair = |(id, clip): (Id<Clip>, &Clip)| {
        let mut named = second.all::<Clip>().filter(|(_, other)| other.name == clip.name).map(|(id, _)| id);
        let other = named.clone().find(|&other| other == id).or_else(|| named.next());
        Some([id, other.or(second.get(id).map(|_| id))?]).filter(|_| !clip.channels.is_empty())
    };
    let pairs: Vec<_> = first.all::<Clip>().filter_map(pair).take(most_clips).collect();
    let each = (MOMENTS / pairs.len().max(1)).clamp(1, 4);
    let in_clip = |ids: [Id<Clip>; 2]| {
        (0..each).map(move |at| {
            Some((ids, first[ids[0]].start + first[ids[0]].duration() * (at as f32 + 0.6) / each as f32))
        })
    };
    [None, None].into_iter().chain(pairs.into_iter().flat_map(in_clip)).collect()
}

/// The share of pixels that changed visibly, and the mean difference of a channel.
fn difference(a: &Picture, b: &Picture) -> [f64; 2] {
    let pairs = a.rgba.as_chunks::<4>().0.iter().zip(b.rgba.as_chunks::<4>().0);
    let differences = pairs.map(|(a, b)| [0, 1, 2].map(|lane| a[lane].abs_diff(b[lane])));
    let pixels = f64::from(a.width * a.height);
    let changed = differences.clone().filter(|lanes| lanes.iter().any(|&lane| lane > VISIBLE_CHANGE)).count();
    [changed as f64 / pixels, differences.flatten().map(f64::from).sum::<f64>() / (3.0 * pixels)]
}

/// The mean of `errors` over the pixels at which either picture shows its model.
fn mean_where_covered([a, b]: &[Picture; 2], errors: &[f32]) -> f32 {
    let pixels = a.rgba.chunks(4).zip(b.rgba.chunks(4)).zip(errors);
    let covered =
        pixels.filter(|((a, b), _)| a[..3] != BACKGROUND || b[..3] != BACKGROUND).map(|(_, &error)| f64::from(error));
    (covered.clone().fold(0.0, |sum, error| sum + error) / covered.count().max(1) as f64) as f32
}

/// Both pictures, and their errors from black through red and yellow to white.
fn side_by_side([a, b]: &[Picture; 2], errors: &[f32]) -> Result<Picture, Error> {
    let heat = |error: &f32| [0.0, 1.0, 2.0, -1.0].map(|start| ((3.0 * error - start).clamp(0.0, 1.0) * 255.0) as u8);
    let (heat, row): (Vec<u8>, _) = (errors.iter().flat_map(heat).collect(), 4 * SIZE as usize);
    let rows = a.rgba.chunks(row).zip(b.rgba.chunks(row)).zip(heat.chunks(row));
    Picture::new(3 * SIZE, SIZE, rows.flat_map(|((a, b), heat)| [a, b, heat].concat()).collect())
}

/// Draws both models at rest and at moments of each clip, and compares the pictures. Their images must be decoded. Progress
/// counts the pairs of pictures.
pub fn compare_pictures(
    renderer: &mut Renderer,
    first: &Scene,
    second: &Scene,
    options: &PictureOptions,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<PictureVerdict, Error> {
    refuse_any([(
        options.threshold.is_some_and(|most| !(0.0..=1.0).contains(&most)),
        "the threshold must be from 0 to 1",
    )])?;
    let (mut poses, moments) = ([first, second].map(Pose::rest), moments(first, second, options.most_clips as usize));
    let apart =
        Transform::from_translation(std::array::from_fn(|axis| (second.origin[axis] - first.origin[axis]) as f32));
    let mut verdict = PictureVerdict { threshold: options.threshold, ..PictureVerdict::default() };
    for (number, &moment) in moments.iter().enumerate() {
        step(&mut progress, number, moments.len())?;
        moment
            .into_iter()
            .for_each(|(ids, time)| poses.iter_mut().zip(ids).for_each(|(pose, id)| pose.sample(id, time)));
        let figures = [Figure::new(&poses[0]), Figure::new(&poses[1]).at(apart.to_matrix())];
        let mut view = View::new(SIZE, SIZE).seen_from(Framing::of(&figures).viewpoint(
            SIDES[number % 2],
            Some(Framing::Y_FOV),
            1.0,
        ));
        view.background = Background::Color(BACKGROUND);
        let pictures = [renderer.render(&figures[..1], &view)?.wait()?, renderer.render(&figures[1..], &view)?.wait()?];
        let [share, levels] = difference(&pictures[0], &pictures[1]);
        (verdict.changed, verdict.mean) = (verdict.changed.max(share), verdict.mean.max(levels));
        let errors =
            if levels > 0.0 { error_map(&pictures[0], &pictures[1]) } else { vec![0.0; (SIZE * SIZE) as usize] };
        let flip = mean_where_covered(&pictures, &errors);
        verdict.mean_flip += flip / moments.len() as f32;
        if number == 0 || flip > verdict.flip {
            let clip = moment.map(|([id, _], _)| ClipName { index: id.index(), name: first[id].name.clone() });
            (verdict.flip, verdict.clip, verdict.time) = (flip, clip, moment.map(|(_, time)| time));
            verdict.picture = Some(side_by_side(&pictures, &errors)?);
        }
    }
    verdict.alike =
        options.threshold.map_or(verdict.changed <= MOST_CHANGED && verdict.mean <= 1.0, |most| verdict.flip <= most);
    Ok(verdict)
}
