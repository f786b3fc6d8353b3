//! Draws the colour of one frame, traced, supersampled or in linear light where the options ask for that.

use std::ops::ControlFlow;

use maquette_render::Renderer;
use maquette_scene::Error;
use maquette_scene::view::{Figure, LinearPicture, Picture, View};

use super::options::RenderOptions;

/// Is told the share of a traced picture that is done, and may cancel it.
pub(crate) type Share<'a> = &'a mut dyn FnMut(f32) -> ControlFlow<()>;

/// The picture, and with a bit depth of 16 the light that it was rounded from.
pub(crate) fn draw(
    renderer: &mut Renderer,
    figures: &[Figure],
    view: &View,
    options: &RenderOptions,
    #[cfg_attr(not(feature = "trace"), expect(unused, reason = "only tracing takes long"))] progress: Share,
) -> Result<(Picture, Option<LinearPicture>), Error> {
    let is_deep = options.bit_depth > 8;
    #[cfg(feature = "trace")]
    if options.trace {
        let mut tracing = options.tracing.clone();
        tracing.seed = options.random.seed;
        let linear = renderer.trace(figures, view, &tracing, progress)?;
        return Ok((linear.to_picture(), is_deep.then_some(linear)));
    }
    if options.supersample == 1 && !is_deep {
        return Ok((renderer.render(figures, view)?.wait()?, None));
    }
    let mut larger = view.clone();
    larger.size = view.size.map(|side| side * options.supersample);
    let linear = renderer.render_linear(figures, &larger)?.wait()?.downsampled(options.supersample);
    Ok((linear.to_picture(), is_deep.then_some(linear)))
}
