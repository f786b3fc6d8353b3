//! Generates the mipmaps that a scene's materials need, for each image as soon as it is decoded.

use maquette_scene::{AlphaMode, AlphaUse, Error, Id, Image, Material, Pixels, Scene, Slot, is_opaque, mipmapped};
use rustc_hash::FxHashSet;

use crate::pipeline::features::Features;

/// How a scene's materials use each of its images: as sRGB colour or as data, and whether its alpha matters.
///
/// It lets a caller prepare and upload each image as soon as it is decoded, so that the texels of a whole model are
/// never in memory at once. Pass each image through [`ImageUses::prepare`] and
/// [`Renderer::upload_image`](crate::Renderer::upload_image), and then call
/// [`Prepared::add_images`](crate::Prepared::add_images).
#[derive(Debug)]
pub struct ImageUses(Vec<Use>);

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
#[derive(Debug)]
pub struct PreparedImage {
    pub(crate) id: Id<Image>,
    /// Each mipmap chain, with whether it is sRGB. An error is reported when the model is added to a renderer.
    pub(crate) mipmapped: Result<Vec<(bool, Pixels)>, Error>,
    pub(crate) is_opaque: Option<bool>,
    pub(crate) alpha: AlphaUse,
    /// The decoded texels, if a later frame may need another mipmap chain of them.
    pub(crate) kept: Option<Pixels>,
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
        Self(uses)
    }

    /// Generates the mipmaps of the scene's image `id`, whose decoded texels are `pixels`. It needs no device.
    ///
    /// # Panics
    /// If the scene has no image `id`.
    pub fn prepare(&self, id: Id<Image>, pixels: &Pixels) -> PreparedImage {
        let Use { drawn, possible, alpha, has_alpha } = self.0[id.index()];
        let kinds = [false, true].into_iter().filter(|&srgb| drawn[usize::from(srgb)]);
        PreparedImage {
            id,
            mipmapped: kinds.map(|srgb| Ok((srgb, mipmapped(pixels, srgb, alpha)?))).collect(),
            is_opaque: has_alpha.then(|| is_opaque(pixels)),
            alpha,
            kept: (possible != drawn).then(|| pixels.clone()),
        }
    }
}
