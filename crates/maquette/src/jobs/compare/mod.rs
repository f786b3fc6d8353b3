//! Compares two models: their materials, and their posed geometry at rest and through every clip.

mod cloud;
#[cfg(feature = "render")]
pub(crate) mod files;
#[cfg(feature = "render")]
mod flip;
mod images;
mod materials;
mod moments;
mod paint;
#[cfg(feature = "render")]
pub(crate) mod pictures;
mod poses;
mod structure;
pub(crate) mod verdicts;

use std::ops::ControlFlow;

use maquette_scene::{Error, Scene};

use super::progress::Progress;
use super::settings::refuse_any;
use poses::Comparer;
use verdicts::{Comparison, PoseVerdict};

/// How closely [`compare`] looks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CompareOptions {
    /// How far apart vertices may be, as a share of the larger model's diagonal. The default is 0.001.
    pub tolerance: f32,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { tolerance: 0.001 }
    }
}

/// Tells whether two models have the same materials and pose alike. Welding, reordering and renumbering make no
/// difference. It needs no adapter, and the models' images need not be decoded. Progress counts clips.
pub fn compare(
    first: &Scene,
    second: &Scene,
    options: &CompareOptions,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Comparison, Error> {
    refuse_any([(!(0.0..=1.0).contains(&options.tolerance), "the tolerance must be from 0 to 1")])?;
    let (scenes, mut at_rest) = ([first, second], PoseVerdict::default());
    let mut comparer = Comparer::new(scenes, options.tolerance);
    let clouds = comparer.compare(None, &mut at_rest);
    let materials = materials::compare(
        scenes,
        &clouds,
        &comparer.paints(),
        comparer.size,
        comparer.tolerance.into(),
        at_rest.alike,
    );
    let vertices = clouds.map(|cloud| cloud.points.len()).into_iter().max().unwrap_or(0);
    let poses = [at_rest].into_iter().chain(comparer.compare_clips(vertices, &mut progress)?).collect();
    Ok(Comparison {
        tolerance: comparer.tolerance,
        structure: structure::compare(scenes),
        materials,
        poses,
        pictures: None,
    })
}
