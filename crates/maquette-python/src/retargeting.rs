//! Plays the poses of one model on another.

use maquette::{BoneMap, Error, Humanoid};
use pyo3::prelude::*;

use crate::model::Model;
use crate::pose::Pose;
use crate::work;

fn map_of(motion: &Model, character: &Model, json: Option<&str>) -> Result<BoneMap, Error> {
    let (motion, character) = (&motion.scene, &character.scene);
    json.map_or_else(|| Ok(BoneMap::new(motion, character)), |json| BoneMap::from_json(json, motion, character))
}

/// The map as JSON.
#[pyfunction]
pub fn bone_map(py: Python, motion: &Model, character: &Model) -> PyResult<String> {
    work::briefly(py, || Ok(map_of(motion, character, None)?.to_json(&motion.scene, &character.scene)))
}

#[pyfunction]
pub fn humanoid(py: Python, model: &Model) -> PyResult<Option<Vec<(String, usize)>>> {
    let bones = |humanoid: Humanoid| humanoid.bones.into_iter().map(|(name, node)| (name, node.index())).collect();
    work::briefly(py, || Ok(Humanoid::of(&model.scene).map(bones)))
}

#[pyfunction]
pub fn with_clips_of(
    py: Python,
    character: &Model,
    motion: &Model,
    label: String,
    map: Option<String>,
) -> PyResult<Model> {
    let (mut character, motion) = (character.clone(), motion.clone());
    work::compute(py, None, move |_| {
        let map = map_of(&motion, &character, map.as_deref())?;
        character.scene = character.scene.with_mapped_clips_of(&motion.scene, &label, &map)?;
        Ok(character)
    })
}

#[pyclass(module = "maquette._native")]
pub struct Retargeting {
    retargeting: maquette::Retargeting,
    motion: maquette::Scene,
    pose: maquette::Pose,
}

#[pymethods]
impl Retargeting {
    #[new]
    fn new(py: Python, motion: &Model, character: &Model, map: Option<&str>) -> PyResult<Self> {
        work::briefly(py, || {
            let map = map_of(motion, character, map)?;
            let retargeting = maquette::Retargeting::with_map(&motion.scene, &character.scene, &map)?;
            Ok(Self { retargeting, motion: motion.scene.clone(), pose: maquette::Pose::rest(&character.scene) })
        })
    }

    fn apply(&mut self, py: Python, motion: &Pose) -> PyResult<Pose> {
        work::briefly(py, || {
            if !motion.0.scene().is_same(&self.motion) {
                return Err(crate::errors::invalid("the pose is not of the motion that this retargeting was made for"));
            }
            self.retargeting.apply(&motion.0, &mut self.pose);
            Ok(Pose(self.pose.clone()))
        })
    }

    fn reset(&mut self) {
        self.retargeting.reset();
    }
}
