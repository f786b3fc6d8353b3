//! Comparing how two models look at rest.

use maquette::{Error, Figure, Framing, GpuOptions, Picture, Pose, Renderer, Scene, Transform, View};

const SIZE: u32 = 512;

/// Between them, these two directions show every side.
const SIDES: [[f32; 3]; 2] = [[0.5, 0.3, 0.85], [-0.5, -0.3, -0.85]];

/// A pixel has changed if a channel is off by more than this many levels of 255.
const VISIBLE_CHANGE: u8 = 16;

/// Rounding moves an edge across a few pixels, so this share of them may change.
const MOST_CHANGED: f64 = 0.002;

/// The worse of the two views.
#[derive(Clone, Copy, Default)]
pub struct Verdict {
    /// The share of pixels that changed visibly.
    pub changed: f64,
    /// The mean difference of a channel, in levels of 255.
    pub mean: f64,
}

impl Verdict {
    pub fn is_alike(self) -> bool {
        self.changed <= MOST_CHANGED && self.mean <= 1.0
    }

    fn between(a: &Picture, b: &Picture) -> Self {
        let pairs = a.rgba.as_chunks::<4>().0.iter().zip(b.rgba.as_chunks::<4>().0);
        let differences = pairs.map(|(a, b)| [0, 1, 2].map(|lane| a[lane].abs_diff(b[lane])));
        let pixels = f64::from(a.width * a.height);
        let changed = differences.clone().filter(|lanes| lanes.iter().any(|&lane| lane > VISIBLE_CHANGE)).count();
        Self {
            changed: changed as f64 / pixels,
            mean: differences.flatten().map(f64::from).sum::<f64>() / (3.0 * pixels),
        }
    }
}

pub fn compare(scenes: &[Scene; 2], options: &GpuOptions) -> Result<Verdict, Error> {
    let (mut renderer, poses) = (Renderer::new(options)?, scenes.each_ref().map(Pose::rest));
    let apart = std::array::from_fn(|axis| (scenes[1].origin[axis] - scenes[0].origin[axis]) as f32);
    let figures = [Figure::new(&poses[0]), Figure::new(&poses[1]).at(Transform::from_translation(apart).to_matrix())];
    let (framing, mut worst) = (Framing::of(&figures), Verdict::default());
    for side in SIDES {
        let view = View::new(SIZE, SIZE).seen_from(framing.viewpoint(side, Some(Framing::Y_FOV), 1.0));
        let first = renderer.render(&figures[..1], &view)?.wait()?;
        let verdict = Verdict::between(&first, &renderer.render(&figures[1..], &view)?.wait()?);
        worst = Verdict { changed: worst.changed.max(verdict.changed), mean: worst.mean.max(verdict.mean) };
    }
    Ok(worst)
}
