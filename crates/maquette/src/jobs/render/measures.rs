//! How much of its frames a model covers, and how bright it is there.

use maquette_render::Surfaces;
use maquette_scene::view::{Background, Picture};

/// Every this many rows, one is measured.
const ROW_STEP: usize = 4;

#[derive(Default)]
pub(super) struct Measures {
    pixels: u64,
    covered: u64,
    /// The covered pixels that had a colour, and the sum of their lumas in 255ths, times 256.
    colored: u64,
    luma: u64,
}

impl Measures {
    pub fn add(&mut self, size: [u32; 2], picture: Option<&Picture>, surfaces: Option<&Surfaces>, behind: Background) {
        let (width, colors) = (size[0] as usize, picture.map(|picture| picture.rgba.as_chunks::<4>().0));
        for start in (0..size[1] as usize).step_by(ROW_STEP).map(|row| row * width) {
            let row = colors.map(|colors| &colors[start..][..width]);
            match (surfaces, row, behind) {
                (Some(surfaces), ..) => {
                    self.add_row(surfaces.depth_map()[start..][..width].iter().map(|&z| z != 0.0), row)
                }
                (_, Some(colors), Background::Color([r, g, b])) => {
                    self.add_row(colors.iter().map(|&color| color != [r, g, b, u8::MAX]), row);
                }
                (_, Some(colors), Background::Transparent) => {
                    self.add_row(colors.iter().map(|color| color[3] > 0), row)
                }
                _ => {}
            }
        }
    }

    fn add_row(&mut self, is_covered: impl Iterator<Item = bool>, colors: Option<&[[u8; 4]]>) {
        for (at, is_covered) in is_covered.enumerate() {
            (self.pixels, self.covered) = (self.pixels + 1, self.covered + u64::from(is_covered));
            if let Some([r, g, b, _]) = colors.filter(|_| is_covered).map(|colors| colors[at].map(u64::from)) {
                // The weights of ITU-R BT.709.
                (self.colored, self.luma) = (self.colored + 1, self.luma + 54 * r + 183 * g + 19 * b);
            }
        }
    }

    pub fn coverage(&self) -> Option<f32> {
        (self.pixels > 0).then(|| (self.covered as f64 / self.pixels as f64) as f32)
    }

    pub fn brightness(&self) -> Option<f32> {
        (self.colored > 0).then(|| (self.luma as f64 / self.colored as f64 / (255.0 * 256.0)) as f32)
    }
}
