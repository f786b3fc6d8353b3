//! The work on a scene that needs no device, so that it can run while one starts.

use maquette_scene::{Finding, Image, Scene, Severity, codes, parallel};

use super::geometry::Geometry;
use super::image_uses::ImageUses;
use super::images::Images;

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
        let (geometry, images) = parallel::join(|| Geometry::new(scene, u64::MAX), || mipmapped(scene));
        Self { scene: scene.clone(), geometry, images }
    }

    /// Adds images that were decoded after the scene was loaded, as [`ImageUses`](crate::ImageUses) describes.
    ///
    /// They must have been uploaded by the renderer that this is added to, or by a sibling of it. If one of them
    /// failed, [`Renderer::add`](crate::Renderer::add) returns its error.
    pub fn add_images(&mut self, uploaded: UploadedImages) {
        self.images.findings.retain(|finding| finding.code != codes::IMAGES_NOT_DECODED);
        self.images.merge(uploaded.0);
    }
}

/// The textures that [`Renderer::upload_image`](crate::Renderer::upload_image) has made for one scene.
#[derive(Default)]
pub struct UploadedImages(pub(crate) Images);

fn mipmapped(scene: &Scene) -> Images {
    let decoded: Vec<_> = scene.all::<Image>().filter_map(|(id, image)| Some((id, image.pixels.as_ref()?))).collect();
    let mut images = Images::default();
    if !decoded.is_empty() {
        let uses = ImageUses::of(scene);
        let prepared: Vec<_> =
            parallel::map(decoded.len(), 1, |index| uses.prepare_whole(decoded[index].0, decoded[index].1));
        prepared.into_iter().zip(&decoded).for_each(|(image, &(id, _))| images.hold(id, image));
        decoded.into_iter().for_each(|(id, pixels)| images.keep(id, pixels.clone()));
    } else if was_never_decoded(scene) {
        let message = "the scene was loaded with `decode_images(false)`, so it is drawn without its textures";
        images.findings.push(Finding::new(Severity::Warning, codes::IMAGES_NOT_DECODED, "", message));
    }
    images
}

/// Whether a scene with no decoded image has images that were never tried, as opposed to ones that failed to decode.
fn was_never_decoded(scene: &Scene) -> bool {
    let mut textures = scene.materials.iter().flat_map(|material| material.textures());
    textures.any(|(_, texture)| scene[texture.image].encoded.is_some())
        && !scene.findings.iter().any(|finding| finding.code == codes::IMAGE_UNDECODABLE)
}

impl std::fmt::Debug for Prepared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prepared").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for UploadedImages {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UploadedImages").finish_non_exhaustive()
    }
}
