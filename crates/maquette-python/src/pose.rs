//! A model in one pose.

use maquette::{Id, LookAtIk, Matrix, Node, RenderOptions, Transform, TwoBoneIk};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::errors::{id_in, invalid, raise};
use crate::frames::sample_arrays;
use crate::model::Model;
use crate::work;

#[pyclass(skip_from_py_object, module = "maquette._native")]
#[derive(Clone)]
pub struct Pose(pub maquette::Pose);

#[derive(IntoPyObject)]
struct Hit {
    node: usize,
    mesh: usize,
    primitive: usize,
    instance: usize,
    triangle: usize,
    distance: f32,
    position: [f32; 3],
    normal: [f32; 3],
    barycentric: [f32; 3],
}

/// Each matrix as a list of rows.
fn matrices(columns: &[Matrix]) -> Array {
    let numbers = columns.iter().flat_map(|matrix| (0..16).map(|at| matrix[at % 4][at / 4]));
    Array::new(numbers.collect(), &[4, 4])
}

impl Pose {
    fn node(&self, index: usize) -> PyResult<Id<Node>> {
        id_in(&self.0.scene().nodes, "node", index)
    }

    fn change(&mut self, py: Python, change: impl FnOnce(&mut maquette::Pose) + Send) -> PyResult<()> {
        work::briefly(py, || {
            change(&mut self.0);
            Ok(())
        })
    }
}

#[pymethods]
impl Pose {
    #[new]
    fn rest(py: Python, model: &Model) -> PyResult<Self> {
        work::briefly(py, || Ok(Self(maquette::Pose::rest(&model.scene))))
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    fn sample(&mut self, py: Python, clip: usize, time: f32) -> PyResult<()> {
        let clip = id_in(&self.0.scene().clips, "clip", clip)?;
        self.change(py, |pose| pose.sample(clip, time))
    }

    fn triangles(&self, py: Python) -> PyResult<(Array, Array)> {
        let pose = self.0.clone();
        let triangles = work::compute(py, None, move |_| maquette::world_triangles(&pose))?;
        Ok((Array::rows(triangles.positions), Array::rows(triangles.corners)))
    }

    fn surface_samples(&self, py: Python, count: usize, seed: u64) -> PyResult<[Array; 3]> {
        let pose = self.0.clone();
        work::compute(py, None, move |_| {
            let stage = maquette::stage_pose(&pose, &RenderOptions::default())?;
            stage.surface_samples(count, seed).map(sample_arrays)
        })
    }

    fn bounds(&self, py: Python) -> PyResult<Option<[[f32; 3]; 2]>> {
        let bounds = work::briefly(py, || Ok(self.0.bounds()))?;
        Ok((!bounds.is_empty()).then_some([bounds.min, bounds.max]))
    }

    fn worlds(&self) -> Array {
        matrices(self.0.worlds())
    }

    fn joint_matrices(&self, py: Python, node: usize) -> PyResult<Array> {
        let (node, mut palette) = (self.node(node)?, Vec::new());
        work::briefly(py, || {
            self.0.joint_matrices(node, &mut palette);
            Ok(matrices(&palette))
        })
    }

    fn transform(&self, node: usize) -> PyResult<([f32; 3], [f32; 4], [f32; 3])> {
        let Transform { translation, rotation, scale } = self.0.transform(self.node(node)?);
        Ok((translation, rotation, scale))
    }

    fn set_transform(
        &mut self,
        py: Python,
        node: usize,
        translation: [f32; 3],
        rotation: [f32; 4],
        scale: [f32; 3],
    ) -> PyResult<()> {
        let node = self.node(node)?;
        self.change(py, |pose| pose.set_transform(node, Transform { translation, rotation, scale }))
    }

    fn reach(
        &mut self,
        py: Python,
        joints: [usize; 3],
        target: [f32; 3],
        pole: Option<[f32; 3]>,
        weight: f32,
    ) -> PyResult<f32> {
        let mut ik = TwoBoneIk::new([self.node(joints[0])?, self.node(joints[1])?, self.node(joints[2])?], target);
        (ik.pole, ik.weight) = (pole, weight);
        work::briefly(py, || Ok(self.0.reach(&ik)))
    }

    fn look_at(
        &mut self,
        py: Python,
        joint: usize,
        target: [f32; 3],
        forward: Option<[f32; 3]>,
        max_angle: f32,
        weight: f32,
    ) -> PyResult<()> {
        let mut ik = LookAtIk::new(self.node(joint)?, target);
        (ik.forward, ik.max_angle, ik.weight) = (forward, max_angle, weight);
        self.change(py, |pose| pose.look_at(&ik))
    }

    fn morph_weights(&self, node: usize) -> PyResult<Array> {
        Ok(Array::new(self.0.morph_weights(self.node(node)?).into(), &[]))
    }

    fn set_morph_weights(&mut self, py: Python, node: usize, weights: Vec<f32>) -> PyResult<()> {
        let node = self.node(node)?;
        let (given, count) = (weights.len(), self.0.morph_weights(node).len());
        if given != count {
            return Err(raise(invalid(format!("the node has {count} morph targets, but {given} weights were given"))));
        }
        self.change(py, |pose| (0..count).for_each(|target| pose.set_morph_weight(node, target, weights[target])))
    }

    fn set_hidden(&mut self, py: Python, node: usize, hidden: bool) -> PyResult<()> {
        let node = self.node(node)?;
        self.change(py, |pose| pose.set_hidden(node, hidden))
    }

    fn pick(&self, py: Python, origin: [f32; 3], direction: [f32; 3]) -> PyResult<Option<Hit>> {
        Ok(work::briefly(py, || Ok(self.0.pick(origin, direction)))?.map(|hit| Hit {
            node: hit.node.index(),
            mesh: hit.mesh.index(),
            primitive: hit.primitive,
            instance: hit.instance,
            triangle: hit.triangle,
            distance: hit.distance,
            position: hit.position,
            normal: hit.normal,
            barycentric: hit.barycentric,
        }))
    }
}
