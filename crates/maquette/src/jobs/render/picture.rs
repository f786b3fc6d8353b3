//! Draws the colour of one frame, supersampled or in linear light where the options ask for that.

use maquette_render::Renderer;
use maquette_scene::Error;
use maquette_scene::view::{Figure, LinearPicture, Picture, View};

use super::options::RenderOptions;

/// The picture, and with a bit depth of 16 the light that it was rounded from.
pub(crate) fn draw(
    renderer: &mut Renderer,
    figures: &[Figure],
    view: &View,
    options: &RenderOptions,
) -> Result<(Picture, Option<LinearPicture>), Error> {
    let is_deep = options.bit_depth > 8;
    if options.supersample == 1 && !is_deep {
        return Ok((renderer.render(figures, view)?.wait()?, None));
    }
    let mut larger = view.clone();
    larger.size = view.size.map(|side| side * options.supersample);
    let linear = renderer.render_linear(figures, &larger)?.wait()?.downsampled(options.supersample);
    Ok((linear.to_picture(), is_deep.then_some(linear)))
}
