//! The steps that make a model smaller at a loss that the caller bounds.

mod attributes;
mod clips;
mod join;
mod keys;
mod merge;
mod rounding;
mod scale;
mod simplify;
mod textures;

use super::{prune, share};
use crate::{Error, Scene, parallel};
use scale::Scales;

pub use textures::{fold_constant_textures, texels_needed};

/// A length that an error may reach.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// In metres.
    Metres(f32),
    /// As a share of the diagonal of the model's bounding box.
    Share(f32),
}

impl Tolerance {
    fn metres(self, size: f32) -> f32 {
        match self {
            Self::Metres(metres) => metres,
            Self::Share(share) => share * size,
        }
    }

    /// Its number, in its own unit.
    pub fn amount(self) -> f32 {
        self.metres(1.0)
    }
}

/// What [`Scene::reduce`] does. The steps run in the order of the fields, and by default none does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reduction {
    /// Drops the texture coordinates, tangents, normals, colours and joints that change nothing in the picture.
    pub drop_unused_attributes: bool,
    /// Drops normals that are those of their triangles, which glTF then implies.
    pub drop_flat_normals: bool,
    /// Removes the triangles whose loss moves the surface, its shading and its textures by less than this.
    pub simplify: Option<Tolerance>,
    /// Removes more triangles, the least visible first, until the default scene draws at most this many.
    pub max_triangles: Option<u64>,
    /// How much simplifying cares for normals, colours, textures and deformation, beside the shape. The default is 1.
    pub attribute_weight: f32,
    /// Draws the copies of a mesh that never move apart as GPU instances.
    pub instance: bool,
    /// Joins the meshes that never move apart into one primitive for each material, and removes the nodes that this
    /// leaves empty. Animated nodes, joints, and nodes with extras are kept.
    pub join: bool,
    /// Makes instancing and joining keep every node that has a name.
    pub keep_names: bool,
    /// Rounds positions, by at most this, to a grid that compresses well.
    pub position_error: Option<Tolerance>,
    /// Rounds texture coordinates to this many binary places.
    pub uv_bits: Option<u32>,
    /// Drops and rounds keys, as long as no vertex strays further than this in any clip.
    pub clip_error: Option<Tolerance>,
    /// Lets `clip_error` store rotations in 16 bits, rounded as meshopt's filter does.
    pub short_rotations: bool,
}

impl Default for Reduction {
    fn default() -> Self {
        Self {
            drop_unused_attributes: false,
            drop_flat_normals: false,
            simplify: None,
            max_triangles: None,
            attribute_weight: 1.0,
            instance: false,
            join: false,
            keep_names: false,
            position_error: None,
            uv_bits: None,
            clip_error: None,
            short_rotations: false,
        }
    }
}

/// The largest errors that [`Scene::reduce`] made, in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ReductionErrors {
    /// Of simplifying, as the simplifier estimates it from the shape and the attributes.
    pub simplification: f32,
    /// How far rounding moved a vertex.
    pub rounding: f32,
    /// A bound on how far a vertex strays in any clip, taken at each key of the source and halfway between them.
    pub clips: f32,
}

impl Scene {
    /// Runs the steps of `reduction`. Vertices come out welded, in an order that compresses well, with a buffer for
    /// each attribute. Images and materials keep their ids.
    pub fn reduce(self, reduction: &Reduction) -> Result<(Self, ReductionErrors), Error> {
        if *reduction == Reduction::default() {
            return Ok((self, ReductionErrors::default()));
        }
        let (scales, mut errors) = (Scales::of(&self), ReductionErrors::default());
        let clip_error = reduction.clip_error.map(|tolerance| tolerance.metres(scales.size));
        let clips = clip_error.map(|metres| clips::reduce(&self, &scales, metres, reduction.short_rotations));
        let mut data = self.edit();
        data.gltf_source.iter_mut().for_each(|source| std::sync::Arc::make_mut(source).is_processed = true);
        if let Some((clips, error)) = clips.transpose()? {
            (data.clips, errors.clips) = (clips, error);
        }
        if (reduction.join || reduction.instance) && !reduction.keep_names {
            // Meshes that differ only in their names are copies of one another.
            data.meshes.iter_mut().for_each(|mesh| mesh.name = None);
            share::share_meshes(&mut data);
        }
        let (skinned, spared) = (attributes::skinned_meshes(&data), attributes::with_animated_anisotropy(&data));
        data.meshes = parallel::map(data.meshes.len(), 1, |index| {
            attributes::cleaned(&data, &data.meshes[index], skinned[index], &spared, reduction)
        });
        errors.simplification = simplify::apply(&mut data, &scales, reduction)?;
        if reduction.join || reduction.instance {
            share::share_meshes(&mut data);
            join::apply(&mut data, reduction);
            prune::drop_unused_meshes(&mut data);
        }
        // Joining has changed the nodes.
        let joined = data.build()?;
        let scales = Scales { size: scales.size, ..Scales::of(&joined) };
        let mut data = joined.edit();
        errors.rounding = rounding::apply(&mut data, &scales, reduction)?;
        share::share_meshes(&mut data);
        Ok((data.build()?, errors))
    }
}
