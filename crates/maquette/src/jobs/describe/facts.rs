//! The few facts about a model that people filter a collection by.

use std::collections::HashSet;

use maquette_scene::{Material, Pose, Scene};
use serde::{Deserialize, Serialize};

use super::description::BoundsInfo;
use super::{bounds, shown_triangles};

/// What a batch's report says of each model, under `model`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Facts {
    /// The format that it was read from, such as `GLB` or `FBX 7400`.
    pub format: Option<String>,
    /// The copyright notice in its file.
    pub copyright: Option<String>,
    /// The bounding box of the rest pose, in the file's coordinates.
    pub bounds: Option<BoundsInfo>,
    /// The triangles that the default scene draws, with every instance counted.
    pub triangles: u64,
    /// The number of materials.
    pub materials: usize,
    /// The number of images that materials use.
    pub textures: usize,
    /// The number of nodes that are joints of a skin.
    pub joints: usize,
    /// The number of clips that animate something.
    pub clips: usize,
}

impl Facts {
    /// The facts of `scene`, whose images need not be decoded.
    pub fn of(scene: &Scene) -> Self {
        let (pose, textures) = (Pose::rest(scene), scene.materials.iter().flat_map(Material::textures));
        Self {
            format: scene.asset.format.clone(),
            copyright: scene.asset.copyright.clone(),
            bounds: bounds(&pose),
            triangles: shown_triangles(&pose),
            materials: scene.materials.len(),
            textures: textures.map(|(_, texture)| texture.image).collect::<HashSet<_>>().len(),
            joints: scene.skins.iter().flat_map(|skin| &skin.joints).collect::<HashSet<_>>().len(),
            clips: scene.clips.iter().filter(|clip| !clip.channels.is_empty()).count(),
        }
    }
}
