//! Generates the mipmaps that a scene's materials need, for each image as soon as it is decoded.

use maquette_scene::{AlphaMode, AlphaUse, Error, Id, Image, Material, Pixels, Scene, Slot, is_opaque, mipmapped};
use rustc_hash::FxHashSet;

use super::bands::{self, Band, SpareBands};
use crate::pipeline::features::Features;

/// How a scene's materials use each of its images: as sRGB colour or as data, and whether its alpha matters.
///
/// It lets a caller prepare and upload each image as soon as it is decoded, so that the texels of a whole model are
/// never in memory at once. Pass each image through [`ImageUses::prepare`] and
/// [`Renderer::upload_image`](crate::Renderer::upload_image), and then call
/// [`Prepared::add_images`](crate::Prepared::add_images).
pub struct ImageUses(Vec<Use>, SpareBands);

#[derive(Clone, Copy, Debug, Default)]
struct Use {
    /// Whether the first frame needs it as linear data, and whether as sRGB.
    drawn: [bool; 2],
    /// The same for any later frame, which may use a variant or a changed material.
    possible: [bool; 2],
    alpha: AlphaUse,
    /// Whether a blended or masked material takes its alpha.
    has_alpha: bool,
}

/// An image with its mipmaps, ready for [`Renderer::upload_image`](crate::Renderer::upload_image).
pub struct PreparedImage {
    pub(crate) id: Id<Image>,
    pub(crate) part: ImagePart,
}

pub(crate) enum ImagePart {
    Whole(WholeImage),
    Band(Band),
}

pub(crate) struct WholeImage {
    /// Each mipmap chain, with whether it is sRGB. An error is reported when the model is added to a renderer.
    pub mipmapped: Result<Vec<(bool, Pixels)>, Error>,
    pub is_opaque: Option<bool>,
    pub alpha: AlphaUse,
    /// The decoded texels, if a later frame may need another mipmap chain of them.
    pub kept: Option<Pixels>,
}

impl ImageUses {
    /// Collects the uses from the materials of `scene`. Its images need not be decoded.
    pub fn of(scene: &Scene) -> Self {
        let meshes: FxHashSet<_> = scene.nodes.iter().filter_map(|node| node.mesh).collect();
        let primitives = meshes.into_iter().flat_map(|mesh| &scene[mesh].primitives);
        let shown: FxHashSet<_> = primitives.filter_map(|primitive| primitive.material).collect();
        let mut uses = vec![Use::default(); scene.images.len()];
        for (id, material) in scene.all::<Material>() {
            let features = Features::of(material, |_| true);
            for (slot, texture) in material.textures() {
                let (usage, srgb) = (&mut uses[texture.image.index()], usize::from(slot.info().srgb));
                usage.drawn[srgb] |= shown.contains(&id) && features.map(slot).is_some();
                usage.possible[srgb] = true;
                let has_alpha = matches!(slot, Slot::BaseColor | Slot::GlossyDiffuse);
                usage.has_alpha |= has_alpha && material.alpha_mode != AlphaMode::Opaque;
                usage.alpha.include(material, slot);
            }
        }
        Self(uses, SpareBands::default())
    }

    /// Generates the mipmaps of the scene's image `id`, whose decoded texels are `pixels`. It needs no device.
    ///
    /// # Panics
    /// If the scene has no image `id`.
    pub fn prepare(&self, id: Id<Image>, pixels: &Pixels) -> PreparedImage {
        PreparedImage { id, part: ImagePart::Whole(self.prepare_whole(id, pixels)) }
    }

    /// As [`ImageUses::prepare`], for an image of `size` whose rows `read` gives in order. `send` gets it in parts.
    ///
    /// If this returns `None`, the image must be prepared whole. That replaces any parts that were sent.
    #[doc(hidden)]
    pub fn prepare_rows(
        &self,
        (id, size): (Id<Image>, [u32; 2]),
        read: &mut dyn FnMut(&mut [u8]) -> Option<()>,
        send: &mut dyn FnMut(PreparedImage),
    ) -> Option<()> {
        let Use { drawn: drawn @ [linear, srgb], possible, has_alpha, .. } = self.0[id.index()];
        (linear != srgb && possible == drawn && !has_alpha).then_some(())?;
        bands::split(size, (srgb, &self.1), read, &mut |band| send(PreparedImage { id, part: ImagePart::Band(band) }))
    }

    pub(super) fn prepare_whole(&self, id: Id<Image>, pixels: &Pixels) -> WholeImage {
        let Use { drawn, possible, alpha, has_alpha } = self.0[id.index()];
        let kinds = [false, true].into_iter().filter(|&srgb| drawn[usize::from(srgb)]);
        WholeImage {
            mipmapped: kinds.map(|srgb| Ok((srgb, mipmapped(pixels, srgb, alpha)?))).collect(),
            is_opaque: has_alpha.then(|| is_opaque(pixels)),
            alpha,
            kept: (possible != drawn).then(|| pixels.clone()),
        }
    }
}

impl std::fmt::Debug for ImageUses {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ImageUses").field(&self.0).finish()
    }
}

impl std::fmt::Debug for PreparedImage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PreparedImage").field("id", &self.id).finish_non_exhaustive()
    }
}
