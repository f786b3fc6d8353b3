//! Previews of a material's textures.

use std::collections::HashMap;

use egui::{Color32, ColorImage, TextureHandle, TextureOptions, Ui, Vec2};
use maquette::{Id, Image, Loader, PixelFormat, Pixels};

use crate::cli::view::model::Model;

/// The sides of a preview in its row and on hover, in egui's points.
const SMALL: f32 = 64.0;
const LARGE: u32 = 384;
/// A texel of a preview is the mean of at most this many texels across and down.
const TAPS: u32 = 4;

/// The previews of one model, by image and by whether alpha is shown. They are kept in egui's memory, because they
/// must go when that does after a device loss.
#[derive(Clone, Default)]
struct Previews {
    model: u64,
    textures: HashMap<(Id<Image>, bool), Option<TextureHandle>>,
}

/// Draws a small preview of `image`, and a larger one on hover. With `has_alpha`, a checkerboard shows through it.
pub fn show(ui: &mut Ui, model: &Model, image: Id<Image>, has_alpha: bool) {
    let id = egui::Id::unique("previews");
    let mut previews =
        ui.data(|data| data.get_temp::<Previews>(id)).filter(|kept| kept.model == model.serial).unwrap_or_default();
    let make = || {
        Some(ui.ctx().load_texture(
            "preview",
            reduced(&rgba(&model.scene()[image])?, has_alpha),
            TextureOptions::LINEAR,
        ))
    };
    let texture = previews.textures.entry((image, has_alpha)).or_insert_with(make).clone();
    ui.data_mut(|data| data.insert_temp(id, Previews { model: model.serial, ..previews }));

    let Some(texture) = texture else { return };
    let sized = |side: f32| egui::Image::new(&texture).fit_to_exact_size(Vec2::splat(side));
    ui.add_sized(Vec2::splat(SMALL), sized(SMALL)).on_hover_ui(|ui| _ = ui.add(sized(LARGE as f32)));
}

/// An image that was transcoded for the GPU is decoded again.
fn rgba(image: &Image) -> Option<Pixels> {
    let pixels = image.pixels.clone()?;
    let pixels = if pixels.format == PixelFormat::Rgba8 { pixels } else { Loader::new().decode_image(image).ok()? };
    (pixels.format == PixelFormat::Rgba8).then_some(pixels)
}

/// `pixels` with a longer side of [`LARGE`]. A small image is enlarged without smoothing, so that its texels show.
fn reduced(pixels: &Pixels, has_alpha: bool) -> ColorImage {
    let (sides, texels) = ([pixels.width, pixels.height].map(u64::from), pixels.levels[0].as_chunks::<4>().0);
    let size = sides.map(|side| (side * u64::from(LARGE) / sides[0].max(sides[1])).max(1));
    let taps = (sides[0] / size[0]).clamp(1, TAPS.into());
    let texel = |x: u64, y: u64| {
        let source = |at: u64, tap: u64, axis: usize| (at * taps + tap) * sides[axis] / (size[axis] * taps);
        let behind = if (x / 24 + y / 24).is_multiple_of(2) { 200 } else { 140 };
        let mut sum = [0; 3];
        for tap in 0..taps * taps {
            let [color @ .., alpha] = texels[(source(y, tap / taps, 1) * sides[0] + source(x, tap % taps, 0)) as usize];
            let alpha = if has_alpha { u64::from(alpha) } else { 255 };
            sum.iter_mut().zip(color).for_each(|(sum, part)| *sum += u64::from(part) * alpha + behind * (255 - alpha));
        }
        let [r, g, b] = sum.map(|sum| (sum / (255 * taps * taps)) as u8);
        Color32::from_rgb(r, g, b)
    };
    ColorImage::new(
        size.map(|side| side as usize),
        (0..size[0] * size[1]).map(|at| texel(at % size[0], at / size[0])).collect(),
    )
}
