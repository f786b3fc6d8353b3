//! Generates the mipmaps that a scene's materials need, for each image as soon as it is decoded.

use maquette_scene::{AlphaMode, Error, Id, Image, Material, PixelFormat, Pixels, Scene, Slot};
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
    is_blended: bool,
}

/// An image with its mipmaps, ready for [`Renderer::upload_image`](crate::Renderer::upload_image).
#[derive(Debug)]
pub struct PreparedImage {
    pub(crate) id: Id<Image>,
    /// Each mipmap chain, with whether it is sRGB. An error is reported when the model is added to a renderer.
    pub(crate) mipmapped: Result<Vec<(bool, Pixels)>, Error>,
    pub(crate) is_opaque: Option<bool>,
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
                usage.is_blended |= has_alpha && material.alpha_mode == AlphaMode::Blend;
            }
        }
        Self(uses)
    }

    /// Generates the mipmaps of the scene's image `id`, whose decoded texels are `pixels`. It needs no device.
    ///
    /// # Panics
    /// If the scene has no image `id`.
    pub fn prepare(&self, id: Id<Image>, pixels: &Pixels) -> PreparedImage {
        let Use { drawn, possible, is_blended } = self.0[id.index()];
        let kinds = [false, true].into_iter().filter(|&srgb| drawn[usize::from(srgb)]);
        PreparedImage {
            id,
            mipmapped: kinds.map(|srgb| Ok((srgb, pixels.try_with_mipmaps(srgb)?))).collect(),
            is_opaque: is_blended.then(|| is_opaque(pixels)),
            kept: (possible != drawn).then(|| pixels.clone()),
        }
    }
}

/// Whether every texel is known to have an alpha of one.
pub(crate) fn is_opaque(pixels: &Pixels) -> bool {
    let all_opaque = |run: &[[u8; 4]]| run.iter().fold(u8::MAX, |all, texel| all & texel[3]) == u8::MAX;
    pixels.format == PixelFormat::Rgba8 && pixels.levels[0].as_chunks().0.chunks(4096).all(all_opaque)
}
