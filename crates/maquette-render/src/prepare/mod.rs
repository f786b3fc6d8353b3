//! The work on a scene that needs no device, so that it can run while one starts.

pub(crate) mod deltas;
pub(crate) mod geometry;
pub(crate) mod packing;
mod pooling;
mod splitting;

use maquette_scene::{Id, Image, Pixels, Scene};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use geometry::Geometry;

/// A scene with its mipmaps and tangents made, and its buffers laid out: all that is left is to upload it.
///
/// A [`Renderer`](crate::Renderer) does this itself for a scene that it has not seen. Do it on another thread, and
/// hand the result to [`Renderer::add`](crate::Renderer::add), to keep that work away from drawing.
pub struct Prepared {
    pub(crate) scene: Scene,
    pub(crate) geometry: Geometry,
    /// By image, and whether it is read as sRGB.
    pub(crate) mipmapped: FxHashMap<(Id<Image>, bool), Pixels>,
}

impl Prepared {
    /// Prepares `scene`, on all cores.
    pub fn new(scene: &Scene) -> Self {
        let (geometry, mipmapped) = rayon::join(|| Geometry::new(scene, u64::MAX), || mipmapped(scene));
        Self { scene: scene.clone(), geometry, mipmapped }
    }
}

fn mipmapped(scene: &Scene) -> FxHashMap<(Id<Image>, bool), Pixels> {
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let materials: FxHashSet<_> = primitives.filter_map(|primitive| primitive.material).collect();
    let textures = materials.into_iter().flat_map(|material| scene[material].textures());
    let uses: FxHashSet<_> = textures.map(|(slot, texture)| (texture.image, slot.info().srgb)).collect();
    let uses: Vec<_> = uses.into_iter().collect();
    let make =
        |(image, srgb): (Id<Image>, bool)| Some(((image, srgb), scene[image].pixels.as_ref()?.with_mipmaps(srgb)));
    uses.into_par_iter().with_max_len(1).filter_map(make).collect()
}
