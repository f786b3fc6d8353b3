//! Takes the lossy steps of a conversion. Geometry and textures are done apart, so that a search can mix them.

use std::sync::Arc;

use maquette_io::{TextureEncoding, TextureUse};
use maquette_scene::{
    Error, Image, PixelFormat, Processing, ReductionErrors, Scene, fold_constant_textures, parallel, texels_needed,
};
use serde::Serialize;

use super::options::ConvertOptions;
use crate::jobs::describe::drawn_triangles;
use crate::jobs::progress::{Callback, step};

const DEFAULT_QUALITY: u32 = 75;

/// The largest errors of a conversion's lossy steps. One that was not taken has 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Losses {
    /// See [`ReductionErrors::simplification`].
    pub simplification: f32,
    /// See [`ReductionErrors::rounding`].
    pub rounding: f32,
    /// See [`ReductionErrors::clips`].
    pub clips: f32,
    /// The root mean square error that encoding gave the worst texture, in levels of 255, at the size that it has now.
    pub textures: f32,
    /// The mean FLIP error of the result's pictures, if a budget was met by drawing it.
    pub flip: Option<f32>,
}

#[derive(Clone)]
pub(super) struct Geometry(Scene, ReductionErrors);

#[derive(Clone)]
pub(super) struct Textures(Vec<Image>, f32);

/// The steps that change which images there are.
pub(super) fn prepare(scene: Scene, options: &ConvertOptions) -> Result<Scene, Error> {
    let (shrink, mut data) = (&options.shrink, scene.edit());
    if shrink.fold_textures {
        let (uses, loader) = (TextureUse::of_all(&data), options.load.loader());
        let is_plain = |image: &Image| image.pixels.as_ref().is_some_and(|pixels| pixels.format == PixelFormat::Rgba8);
        for (image, _) in data.images.iter_mut().zip(uses).filter(|(image, usage)| usage.is_some() && !is_plain(image))
        {
            image.pixels = loader.decode_image(image).ok().or(image.pixels.take());
        }
        fold_constant_textures(&mut data);
    }
    if shrink.texture_format.is_some() {
        data.gltf_source.iter_mut().for_each(|source| Arc::make_mut(source).fallback_images.clear());
    }
    let mut tidying = Processing::default();
    (tidying.prune, tidying.share) = (true, true);
    data.build()?.process(&tidying)
}

pub(super) fn geometry(scene: &Scene, options: &ConvertOptions, attribute_weight: f32) -> Result<Geometry, Error> {
    let triangles = options.shrink.simplify_ratio.map_or(0, |_| drawn_triangles(scene));
    let mut reduction = options.shrink.reduction(triangles, options.meshopt);
    reduction.attribute_weight = attribute_weight;
    scene.clone().reduce(&reduction).map(|(scene, errors)| Geometry(scene, errors))
}

/// `progress` counts the images.
pub(super) fn textures(scene: &Scene, options: &ConvertOptions, progress: Callback) -> Result<Textures, Error> {
    let (shrink, writer, uses) = (&options.shrink, options.writer(), TextureUse::of_all(scene));
    if !shrink.encodes_textures() {
        return Ok(Textures(scene.images.clone(), 0.0));
    }
    let needed = shrink.screen_size.map(|pixels| texels_needed(scene, pixels as f32));
    let encode = |index: usize| {
        let (image, has_texels) =
            (&scene.images[index], |image: &Image| image.pixels.is_some() || image.encoded.is_some());
        // Loading has reported an image that is missing or damaged.
        let is_damaged = scene.findings.iter().any(|found| {
            found.code == maquette_scene::codes::IMAGE_UNDECODABLE && found.place == format!("images[{index}]")
        });
        let Some(usage) = uses[index].filter(|_| has_texels(image) && !is_damaged) else {
            return Ok((image.clone(), 0.0));
        };
        let encoding = TextureEncoding {
            format: shrink.texture_format,
            quality: shrink.texture_quality.unwrap_or(DEFAULT_QUALITY),
            texels_needed: needed.as_ref().map_or(f32::INFINITY, |needed| needed[index]),
            longest_side: options.max_texture_size.unwrap_or(u32::MAX),
        };
        writer.encode_texture(image, usage, encoding).map_err(|error| error.at(format!("images[{index}]")))
    };
    let (mut done, count, together) = (Textures(Vec::new(), 0.0), scene.images.len(), 4 * parallel::threads());
    for first in (0..count).step_by(together) {
        step(progress, first, count)?;
        for encoded in parallel::map(together.min(count - first), 1, |at| encode(first + at)) {
            let (image, error) = encoded?;
            done.0.push(image);
            done.1 = done.1.max(error);
        }
    }
    step(progress, count, count).map(|()| done)
}

impl Geometry {
    #[cfg(feature = "render")]
    pub fn triangles(&self) -> u64 {
        drawn_triangles(&self.0)
    }

    pub fn with(&self, Textures(images, textures): Textures) -> Result<(Scene, Losses), Error> {
        let (mut data, ReductionErrors { simplification, rounding, clips, .. }) = (self.0.clone().edit(), self.1);
        data.images = images;
        Ok((data.build()?, Losses { simplification, rounding, clips, textures, flip: None }))
    }
}
