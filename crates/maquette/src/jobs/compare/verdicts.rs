//! The result of comparing two models.

use maquette_scene::view::Picture;
use serde::Serialize;

/// How two models differ, as [`compare`](crate::compare) gives it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// How far apart vertices may be and still count as alike, in metres.
    pub tolerance: f32,
    /// The differences in counts and names. These do not make the models differ.
    pub structure: Vec<String>,
    /// The differences in the materials and textures that are drawn.
    pub materials: Vec<String>,
    /// The verdict for the rest pose, and then one for each clip.
    pub poses: Vec<PoseVerdict>,
    /// The verdict of `compare_pictures`, if the caller adds it.
    pub pictures: Option<PictureVerdict>,
}

impl Comparison {
    /// Whether the materials, every pose and any pictures are alike. If the pictures had a threshold, they alone decide, as
    /// long as both models have the same clips.
    pub fn is_alike(&self) -> bool {
        match &self.pictures {
            Some(seen) if seen.threshold.is_some() => {
                seen.alike && self.poses.iter().all(|pose| pose.clips[0].is_some() == pose.clips[1].is_some())
            }
            seen => {
                self.materials.is_empty()
                    && self.poses.iter().all(|pose| pose.alike)
                    && seen.as_ref().is_none_or(|seen| seen.alike)
            }
        }
    }
}

/// The largest difference in one pair of clips, or in the rest pose.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PoseVerdict {
    /// The clip in each model. Both are `None` for the rest pose, and one is if only the other model has the clip.
    pub clips: [Option<ClipName>; 2],
    /// Whether the models are alike at every moment that was compared.
    pub alike: bool,
    /// The number of moments that were compared.
    pub moments: usize,
    /// The largest distance from a vertex of one model to the nearest of the other, in metres.
    pub distance: f32,
    /// The node that has that vertex, by its name or else its place in its file.
    pub node: Option<String>,
    /// The moment of that distance.
    pub time: Option<f32>,
    /// How the triangles differ in area, in facing or in their animated materials, if they do.
    pub surface: Option<String>,
}

/// Names a clip of one of the compared models.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ClipName {
    /// The clip's index.
    pub index: usize,
    /// Its name.
    pub name: Option<String>,
}

/// How two models' pictures differ. Each figure is that of the pair of pictures in which it is largest.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PictureVerdict {
    /// Whether the difference is within the threshold, or without one no more than rounding would cause.
    pub alike: bool,
    /// The share of pixels that changed visibly.
    pub changed: f64,
    /// The mean difference of a channel, in levels of 255.
    pub mean: f64,
    /// The mean FLIP error over the pixels that show a model, from 0 to 1.
    pub flip: f32,
    /// The same, averaged over all pairs of pictures.
    pub mean_flip: f32,
    /// The most that `flip` was allowed to be.
    pub threshold: Option<f32>,
    /// The clip of the first model in which `flip` was found, or `None` for the rest pose.
    pub clip: Option<ClipName>,
    /// The moment of that clip.
    pub time: Option<f32>,
    /// That pair of pictures, and a map of their errors, side by side.
    #[serde(skip)]
    pub picture: Option<Picture>,
}
