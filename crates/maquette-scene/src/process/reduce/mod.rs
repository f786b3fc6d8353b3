//! The steps that make a model smaller at a loss that the caller bounds.

mod attributes;
mod clips;
mod join;
mod keys;
mod merge;
mod options;
mod rounding;
mod scale;
mod simplify;
mod textures;

use super::{prune, share};
use crate::{Error, Scene, parallel};
use scale::Scales;

pub use options::{Reduction, Tolerance};
pub use textures::{fold_constant_textures, texels_needed};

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
