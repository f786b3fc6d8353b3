//! Makes a scene's images ready to upload, each as soon as it is decoded.

use maquette_scene::{AlphaMode, Id, Image, Material, PixelFormat, Pixels, Scene, Slot};
use rustc_hash::FxHashSet;

use crate::features::{Features, MOST_BINDINGS};

/// How a scene reads each of its images.
#[doc(hidden)]
pub struct ImageUses(Vec<Use>);

#[derive(Clone, Copy, Default)]
struct Use {
    /// Whether a texture of its own is needed from the start: as numbers, and as sRGB.
    drawn: [bool; 2],
    /// The same, for variants and for maps that only a change would bring into play.
    possible: [bool; 2],
    /// Whether its material has so many maps that they may be packed into arrays.
    is_packed: bool,
    is_blended: bool,
}

/// An image with the mipmaps that will be drawn.
#[doc(hidden)]
pub struct PreparedImage {
    pub(crate) id: Id<Image>,
    /// Each with whether it is read as sRGB.
    pub(crate) mipmapped: Vec<(bool, Pixels)>,
    pub(crate) is_opaque: Option<bool>,
    /// Its texels, if they may be needed again once those are uploaded.
    pub(crate) kept: Option<Pixels>,
}

impl ImageUses {
    pub fn of(scene: &Scene) -> Self {
        let meshes: FxHashSet<_> = scene.nodes.iter().filter_map(|node| node.mesh).collect();
        let primitives = meshes.into_iter().flat_map(|mesh| &scene[mesh].primitives);
        let shown: FxHashSet<_> = primitives.filter_map(|primitive| primitive.material).collect();
        let mut uses = vec![Use::default(); scene.images.len()];
        for (id, material) in scene.all::<Material>() {
            let features = Features::of(material, |_| true);
            for (slot, texture) in material.textures() {
                let (usage, srgb) = (&mut uses[texture.image.index()], usize::from(slot.info().srgb));
                usage.drawn[srgb] |= shown.contains(&id) && features.map(slot).is_some_and(|map| map.layer.is_none());
                usage.possible[srgb] = true;
                usage.is_packed |= material.textures().len() > MOST_BINDINGS;
                let has_alpha = matches!(slot, Slot::BaseColor | Slot::GlossyDiffuse);
                usage.is_blended |= has_alpha && material.alpha_mode == AlphaMode::Blend;
            }
        }
        Self(uses)
    }

    pub fn prepare(&self, id: Id<Image>, pixels: &Pixels) -> PreparedImage {
        let Use { drawn, possible, is_packed, is_blended } = self.0[id.index()];
        let kinds = [false, true].into_iter().filter(|&srgb| drawn[usize::from(srgb)]);
        PreparedImage {
            id,
            mipmapped: kinds.map(|srgb| (srgb, pixels.with_mipmaps(srgb))).collect(),
            is_opaque: is_blended.then(|| is_opaque(pixels)),
            kept: (is_packed || possible != drawn).then(|| pixels.clone()),
        }
    }
}

/// Whether every texel is known to have an alpha of one.
pub(crate) fn is_opaque(pixels: &Pixels) -> bool {
    let all_solid = |run: &[[u8; 4]]| run.iter().fold(u8::MAX, |all, texel| all & texel[3]) == u8::MAX;
    pixels.format == PixelFormat::Rgba8 && pixels.levels[0].as_chunks().0.chunks(4096).all(all_solid)
}
