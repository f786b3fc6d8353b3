//! Recentres a glTF model that is far from the origin, from the doubles in its text.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use maquette_scene::{Error, Scene, cold_path};

use crate::formats::recentre::{bring_near, may_be_far};
use crate::json::Reader;

/// `json` is at the start of the file's text, which is read again for its doubles if the model is far away.
pub(super) fn recentre(scene: Scene, json: Reader) -> Result<Scene, Error> {
    if may_be_far(&scene) { cold_path(|| bring_near(scene, &exact_transforms(json)?)) } else { Ok(scene) }
}

/// Each node's transform in double precision. For a model on the globe, a rotation rounded to 32 bits is off by
/// decimetres.
fn exact_transforms(mut json: Reader) -> Result<Vec<DAffine3>, Error> {
    let mut transforms = Vec::new();
    let mut read_node = |json: &mut Reader, _| {
        let (mut translation, mut rotation, mut scale, mut matrix) =
            (DVec3::ZERO, DVec4::W, DVec3::ONE, DMat4::IDENTITY);
        json.object(|json, key| match key {
            b"translation" => json.numbers::<3>().map(|numbers| translation = numbers.into()),
            b"rotation" => json.numbers::<4>().map(|numbers| rotation = numbers.into()),
            b"scale" => json.numbers::<3>().map(|numbers| scale = numbers.into()),
            b"matrix" => json.numbers().map(|numbers| matrix = DMat4::from_cols_array(&numbers)),
            _ => json.skip(),
        })?;
        let rotation = DQuat::from_vec4(rotation.normalize_or(DVec4::W));
        let composed = DAffine3::from_scale_rotation_translation(scale, rotation, translation);
        transforms.push(if matrix == DMat4::IDENTITY { composed } else { DAffine3::from_mat4(matrix) });
        Ok(())
    };
    json.object(|json, key| if key == b"nodes" { json.array(&mut read_node) } else { json.skip() })?;
    Ok(transforms)
}
