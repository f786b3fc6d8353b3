//! The work on a scene that needs no device, so that it can run while one starts.

pub(crate) mod deltas;
pub(crate) mod geometry;
pub(crate) mod packing;
mod pooling;
mod splitting;

use maquette_scene::{Finding, Image, Scene, Severity};
use rayon::prelude::*;

use crate::image_uses::ImageUses;
use crate::images::Images;
use geometry::Geometry;

const NOT_DECODED: &str = "IMAGES_NOT_DECODED";

/// A scene with its mipmaps and tangents made, and its buffers laid out: all that is left is to upload it.
///
/// A [`Renderer`](crate::Renderer) does this itself for a scene that it has not seen. Do it on another thread, and
/// hand the result to [`Renderer::add`](crate::Renderer::add), to keep that work away from drawing.
pub struct Prepared {
    pub(crate) scene: Scene,
    pub(crate) geometry: Geometry,
    pub(crate) images: Images,
}

impl Prepared {
    /// Prepares `scene`, on all cores.
    pub fn new(scene: &Scene) -> Self {
        let (geometry, images) = rayon::join(|| Geometry::new(scene, u64::MAX), || mipmapped(scene));
        Self { scene: scene.clone(), geometry, images }
    }

    /// Takes the images that were decoded after the scene was loaded, and uploaded for the renderer that this goes to.
    #[doc(hidden)]
    pub fn add_images(&mut self, uploaded: UploadedImages) {
        self.images.findings.retain(|finding| finding.code != NOT_DECODED);
        self.images.merge(uploaded.0);
    }
}

/// What a renderer has made of a scene's [`PreparedImage`](crate::PreparedImage)s.
#[doc(hidden)]
#[derive(Default)]
pub struct UploadedImages(pub(crate) Images);

fn mipmapped(scene: &Scene) -> Images {
    let decoded: Vec<_> = scene.all::<Image>().filter_map(|(id, image)| Some((id, image.pixels.as_ref()?))).collect();
    let mut images = Images::default();
    if !decoded.is_empty() {
        let uses = ImageUses::of(scene);
        let prepared: Vec<_> =
            decoded.par_iter().with_max_len(1).map(|&(id, pixels)| uses.prepare(id, pixels)).collect();
        prepared.into_iter().for_each(|image| images.hold(image));
        decoded.into_iter().for_each(|(id, pixels)| images.keep(id, pixels.clone()));
    } else if !cfg!(maquette_web) && was_never_decoded(scene) {
        let message = "the scene was loaded with `decode_images(false)`, so it is drawn without its textures";
        images.findings.push(Finding::new(Severity::Warning, NOT_DECODED, "", message));
    }
    images
}

/// For a scene with no pixels: whether that is for want of trying.
fn was_never_decoded(scene: &Scene) -> bool {
    let mut textures = scene.materials.iter().flat_map(|material| material.textures());
    textures.any(|(_, texture)| scene[texture.image].encoded.is_some())
        && !scene.findings.iter().any(|finding| finding.code == "IMAGE_UNDECODABLE")
}

impl std::fmt::Debug for Prepared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prepared").finish_non_exhaustive()
    }
}
