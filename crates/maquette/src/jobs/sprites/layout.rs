//! The size and the scale of a sheet's sprites, and their places in the atlas.

use glam::Vec2;
use maquette_scene::Error;

use super::options::SpriteOptions;

/// The transparent pixels around each sprite's content, so that filtering does not reach into its neighbours.
const BORDER: f32 = 1.0;
/// The largest texture that GPUs commonly take.
const LONGEST_SIDE: u64 = 16384;

pub(super) struct Layout {
    pub size: [u32; 2],
    pub pivot: [u32; 2],
    pub pixels_per_metre: f32,
    pub atlas: [u32; 2],
    /// The top left pixel of each sprite.
    pub corners: Vec<[u32; 2]>,
}

impl Layout {
    /// `low` and `high` bound all sprites, in metres to the right of the pivot and above it. `rows` has the number of
    /// frames of each clip in each direction.
    pub fn new([low, high]: [Vec2; 2], rows: &[usize], options: &SpriteOptions) -> Result<Self, Error> {
        let half_width = low.x.abs().max(high.x.abs());
        // Each of the two sides of the pivot is rounded up to whole pixels.
        let room = Vec2::from(options.render.size.map(|side| side as f32)) - 2.0 * (BORDER + 1.0);
        let fitting = (room / Vec2::new(2.0 * half_width, high.y - low.y)).min_element();
        let pixels_per_metre = options.pixels_per_metre.unwrap_or(if fitting.is_normal() { fitting } else { 1.0 });
        let [side, above, below] =
            [half_width, high.y, -low.y].map(|metres| ((metres * pixels_per_metre).ceil() + BORDER).min(1e9) as u64);
        let (width, height, count) = (2 * side, above + below, rows.iter().sum::<usize>() as u64);

        // Each clip and direction gets a row, unless that is too long or too high. Then the sprites fill a square.
        let longest = rows.iter().copied().max().unwrap_or(1) as u64;
        let has_rows = (longest * width).max(rows.len() as u64 * height) <= LONGEST_SIDE / 4;
        let columns = if has_rows {
            longest
        } else {
            ((count * height) as f64 / width as f64).sqrt().ceil().min(count as f64) as u64
        };
        let atlas = [columns * width, if has_rows { rows.len() as u64 } else { count.div_ceil(columns) } * height];
        if atlas[0].max(atlas[1]) > LONGEST_SIDE {
            let message = format!(
                "{count} sprites of {width}x{height} need an atlas of {}x{}, which is over {LONGEST_SIDE} a side; \
                 choose fewer clips, directions or frames, or a smaller scale",
                atlas[0], atlas[1]
            );
            return Err(Error::new(message));
        }
        let in_rows =
            (0..).zip(rows).flat_map(|(row, &frames)| (0..frames as u64).map(move |frame| row * columns + frame));
        let cells = in_rows.zip(0..).map(|(in_row, packed)| if has_rows { in_row } else { packed });
        Ok(Self {
            size: [width as u32, height as u32],
            pivot: [side as u32, above as u32],
            pixels_per_metre,
            atlas: atlas.map(|side| side as u32),
            corners: cells.map(|cell| [(cell % columns * width) as u32, (cell / columns * height) as u32]).collect(),
        })
    }
}
