//! Comparing how two models look at rest.

use maquette_render::Renderer;
use maquette_scene::view::{Figure, Framing, Picture, View};
use maquette_scene::{Error, Pose, Scene, Transform};

use super::verdicts::PictureVerdict;

const SIZE: u32 = 512;

/// Between them, these two directions show every side.
const SIDES: [[f32; 3]; 2] = [[0.5, 0.3, 0.85], [-0.5, -0.3, -0.85]];

/// A pixel has changed if a channel is off by more than this many levels of 255.
const VISIBLE_CHANGE: u8 = 16;

/// Rounding moves an edge across a few pixels, so this share of them may change.
const MOST_CHANGED: f64 = 0.002;

/// The share of pixels that changed visibly, and the mean difference of a channel.
fn difference(a: &Picture, b: &Picture) -> [f64; 2] {
    let pairs = a.rgba.as_chunks::<4>().0.iter().zip(b.rgba.as_chunks::<4>().0);
    let differences = pairs.map(|(a, b)| [0, 1, 2].map(|lane| a[lane].abs_diff(b[lane])));
    let pixels = f64::from(a.width * a.height);
    let changed = differences.clone().filter(|lanes| lanes.iter().any(|&lane| lane > VISIBLE_CHANGE)).count();
    [changed as f64 / pixels, differences.flatten().map(f64::from).sum::<f64>() / (3.0 * pixels)]
}

/// Draws both models at rest, from the front and from the back, and compares the pictures. Their images must be decoded.
pub fn compare_pictures(renderer: &mut Renderer, first: &Scene, second: &Scene) -> Result<PictureVerdict, Error> {
    let poses = [first, second].map(Pose::rest);
    let apart = std::array::from_fn(|axis| (second.origin[axis] - first.origin[axis]) as f32);
    let figures = [Figure::new(&poses[0]), Figure::new(&poses[1]).at(Transform::from_translation(apart).to_matrix())];
    let (framing, [mut changed, mut mean]) = (Framing::of(&figures), [0f64; 2]);
    for side in SIDES {
        let view = View::new(SIZE, SIZE).seen_from(framing.viewpoint(side, Some(Framing::Y_FOV), 1.0));
        let first = renderer.render(&figures[..1], &view)?.wait()?;
        let [share, levels] = difference(&first, &renderer.render(&figures[1..], &view)?.wait()?);
        (changed, mean) = (changed.max(share), mean.max(levels));
    }
    Ok(PictureVerdict { alike: changed <= MOST_CHANGED && mean <= 1.0, changed, mean })
}
