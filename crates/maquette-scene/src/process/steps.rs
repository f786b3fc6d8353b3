//! The steps that can be taken on a whole scene, and their order.

use super::batch::{self, Batch};
use super::{Arrangement, generate_normals, generate_tangents, glossiness, prune, share, weights};
use crate::{Attribute, Error, Finding, Scene, SceneData, Severity, Slot, codes};

/// What [`Scene::process`] does. The steps run in the order of the fields, and by default none does.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Processing {
    /// Removes the glTF extensions that maquette does not know. If the scene has any and keeps them, it cannot be
    /// written as glTF or `.maq` after any other step, because their indices might then refer to the wrong data.
    pub drop_unknown_extensions: bool,
    /// Drops meshes, materials, images, skins, cameras, lights and curves that nothing uses.
    pub prune: bool,
    /// Turns specular-glossiness materials into metallic-roughness ones, with new images where they need them. It
    /// needs their images decoded to RGBA.
    pub metallic_roughness: bool,
    /// Keeps at most this many joint influences for each vertex, those with the largest weights, and renormalises them.
    pub max_weights: Option<usize>,
    /// Regenerates normals, with this crease angle in radians. Existing tangents are dropped.
    pub normals: Option<f32>,
    /// Generates tangents where a material has a normal map or is anisotropic, unless the primitive has usable ones.
    pub tangents: bool,
    /// Joins vertices that are equal in every attribute and morph target, and drops those that are not used.
    pub weld: bool,
    /// Reorders triangles for the vertex cache and for less overdraw, and vertices for fetch locality. Triangles with
    /// alpha blending keep their order, because it affects the picture.
    #[cfg(feature = "optimize")]
    pub reorder: bool,
    /// Welds vertices, and converts each primitive to one triangle strip, joined by degenerate triangles.
    #[cfg(feature = "optimize")]
    pub strips: bool,
    /// Rearranges the vertex attributes in buffers.
    pub arrangement: Option<Arrangement>,
    /// Stores equal geometry, materials and images once. Meshes and materials keep their distinct names.
    pub share: bool,
}

impl Processing {
    /// The steps that make a model smaller or faster to draw without changing its names or its appearance.
    #[cfg(feature = "optimize")]
    pub fn optimize() -> Self {
        Self { prune: true, weld: true, reorder: true, share: true, ..Self::default() }
    }
}

impl Scene {
    /// Runs the steps of `processing` in parallel. Primitives that shared vertices still share them afterwards.
    /// Anything that was removed is reported in [`SceneData::findings`].
    pub fn process(self, processing: &Processing) -> Result<Self, Error> {
        if *processing == Processing::default() {
            return Ok(self);
        }
        let mut data = self.edit();
        if processing.drop_unknown_extensions {
            data.drop_unknown_extensions();
        }
        if (Processing { drop_unknown_extensions: false, ..processing.clone() }) == Processing::default() {
            return data.build();
        }
        data.gltf_source.iter_mut().for_each(|source| std::sync::Arc::make_mut(source).is_processed = true);
        if processing.prune {
            prune::prune(&mut data);
        }
        if processing.metallic_roughness {
            glossiness::to_metallic_roughness(&mut data);
        }
        let cuts = batch::for_each(&mut data, |scene, batch| process_batch(scene, batch, processing))?;
        if let (Some(most), Some(cut)) = (processing.max_weights, cuts.into_iter().flatten().reduce(weights::Cut::and))
        {
            let message = format!(
                "{} vertices had more than {most} joints; up to {:.1}% of a vertex's weight went to those that were \
                 kept",
                cut.vertices,
                cut.largest_share * 100.0
            );
            data.findings.push(Finding::new(Severity::Warning, codes::WEIGHTS_CUT, "", message));
        }
        if processing.share {
            share::share(&mut data);
        }
        data.build()
    }
}

fn process_batch(scene: &SceneData, batch: &mut Batch, processing: &Processing) -> Result<Option<weights::Cut>, Error> {
    let cut = processing.max_weights.and_then(|most| weights::limit(&mut batch.vertices, most.max(1)));
    if let Some(crease_angle) = processing.normals {
        batch.rebuild_triangles(|whole| generate_normals(whole, crease_angle));
    }
    if let Some(uv_set) = tangent_uv_set(scene, batch).filter(|_| processing.tangents) {
        if batch.vertices.get(&Attribute::Normal).is_none() {
            // Tangents without normals are ignored, so add the flat normals that glTF implies.
            batch.rebuild_triangles(|whole| generate_normals(whole, 0.0));
        }
        batch.rebuild_triangles(|whole| generate_tangents(whole, uv_set));
    }
    if processing.weld {
        batch.weld();
    }
    #[cfg(feature = "optimize")]
    {
        if processing.strips && !processing.weld {
            batch.weld();
        }
        if processing.reorder || processing.strips {
            super::order::apply(scene, batch, processing.strips)?;
        }
    }
    if let Some(arrangement) = &processing.arrangement {
        batch.vertices = batch.vertices.to_layout(&arrangement.layout_for(&batch.vertices))?;
    }
    Ok(cut)
}

/// The set of texture coordinates that the batch's materials need tangents for, if they need any.
fn tangent_uv_set(scene: &SceneData, batch: &Batch) -> Option<u8> {
    let mut materials = batch.parts.iter().flat_map(|part| &part.materials).map(|&id| &scene[id]);
    let uv_set = materials.find_map(|material| {
        let maps = [Slot::Normal, Slot::ClearcoatNormal, Slot::Anisotropy];
        let mapped = maps.into_iter().find_map(|slot| material.texture(slot)).map(|texture| texture.uv_set);
        mapped.or((material.scalar(crate::Factor::Anisotropy) > 0.0).then_some(0))
    })?;
    batch.vertices.get(&Attribute::TexCoord(uv_set)).map(|_| uv_set)
}
