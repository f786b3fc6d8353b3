//! Stacks the frames of a job into one array for each layer.

use std::collections::BTreeMap;

use maquette::{ArrayData, Error, Frame, FrameCamera, FrameSink, Layer, Rendered, Sequence, SurfaceSamples, codes};
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::Array;

/// What Python makes its `Frames` of.
#[derive(IntoPyObject)]
pub struct Arrays {
    layers: Vec<(&'static str, Array)>,
    others: Vec<(&'static str, Array)>,
    points: Option<[Array; 3]>,
    json: String,
}

/// One layer of all frames so far. Only the vector of the layer's type has any values.
#[derive(Default)]
struct Stack {
    channels: usize,
    bytes: Vec<u8>,
    integers: Vec<u32>,
    floats: Vec<f32>,
}

/// A frame without its pixels.
struct Moment {
    view: u32,
    step: u32,
    time: Option<f32>,
    camera: FrameCamera,
    variant: Option<String>,
    light: Option<maquette::FrameLight>,
    joints: Vec<maquette::FrameJoint>,
}

#[derive(Default)]
pub struct Stacks {
    size: [usize; 2],
    has_joints: bool,
    /// The number of frames that the sequences so far have, when they are complete.
    expected: usize,
    layers: BTreeMap<Layer, Stack>,
    linear: Vec<f32>,
    moments: Vec<Moment>,
}

/// Adds `values`. The first frame asks for the memory of all `frames`, so that a job which cannot fit ends at once.
fn append<T: Copy>(stack: &mut Vec<T>, values: &[T], frames: usize) -> Result<(), Error> {
    let total = values.len().saturating_mul(frames);
    stack.try_reserve_exact(total.saturating_sub(stack.len())).map_err(|_| {
        let megabytes = total.saturating_mul(size_of::<T>()) >> 20;
        let message = format!("a layer of {frames} frames needs {megabytes} MB of memory; save them to files instead");
        Error::new(message).with_code(codes::OUT_OF_MEMORY)
    })?;
    stack.extend_from_slice(values);
    Ok(())
}

impl FrameSink for Stacks {
    fn begin(&mut self, sequence: &Sequence) -> Result<(), Error> {
        self.size = sequence.options.size.map(|side| side as usize);
        self.has_joints = sequence.options.joints;
        self.expected += sequence.frames;
        Ok(())
    }

    fn frame(&mut self, frame: Frame) -> Result<(), Error> {
        for (layer, array) in Layer::ALL.iter().filter_map(|&layer| Some((layer, frame.array(layer)?))) {
            let stack = self.layers.entry(layer).or_default();
            stack.channels = array.channels;
            match array.data {
                ArrayData::U8(values) => append(&mut stack.bytes, values, self.expected),
                ArrayData::U32(values) => append(&mut stack.integers, values, self.expected),
                ArrayData::F32(values) => append(&mut stack.floats, values, self.expected),
            }?;
        }
        frame
            .linear
            .iter()
            .try_for_each(|linear| append(&mut self.linear, linear.rgba.as_flattened(), self.expected))?;
        let Frame { view, step, time, camera, variant, light, joints, .. } = frame;
        self.moments.push(Moment { view: view as u32, step: step as u32, time, camera, variant, light, joints });
        Ok(())
    }
}

pub fn sample_arrays(samples: SurfaceSamples) -> [Array; 3] {
    [Array::rows(samples.positions), Array::rows(samples.normals), Array::rows(samples.colors)]
}

impl Stacks {
    pub fn into_arrays(self, rendered: &Rendered) -> Arrays {
        let (Self { size: [width, height], has_joints, layers, linear, moments, .. }, mut arrays) = (self, Vec::new());
        for (layer, Stack { channels, bytes, integers, floats }) in layers {
            let item = &[height, width, channels][..if channels == 1 { 2 } else { 3 }];
            let array = match (bytes.is_empty(), integers.is_empty()) {
                (false, _) => Array::new(bytes, item),
                (_, false) => Array::new(integers, item),
                _ => Array::new(floats, item),
            };
            arrays.push((layer.name(), array));
        }
        arrays.extend((!linear.is_empty()).then(|| ("linear", Array::new(linear, &[height, width, 4]))));
        let told = json!({
            "variants": moments.iter().map(|moment| &moment.variant).collect::<Vec<_>>(),
            "lights": moments.iter().map(|moment| &moment.light).collect::<Vec<_>>(),
            "joints": moments.first().map_or(&[][..], |moment| &moment.joints),
        });
        let points = rendered.points.as_deref().cloned().map(sample_arrays);
        Arrays { layers: arrays, others: other_arrays(&moments, has_joints), points, json: told.to_string() }
    }
}

fn other_arrays(moments: &[Moment], has_joints: bool) -> Vec<(&'static str, Array)> {
    let matrices = |side: usize, of: fn(&FrameCamera) -> &[f64]| {
        Array::new(moments.iter().flat_map(|moment| of(&moment.camera)).copied().collect(), &[side, side])
    };
    let mut arrays = vec![
        ("intrinsics", matrices(3, |camera| camera.intrinsics.as_flattened())),
        ("world_from_camera", matrices(4, |camera| camera.world_from_camera.as_flattened())),
        ("camera_from_world", matrices(4, |camera| camera.camera_from_world.as_flattened())),
        ("view", Array::new(moments.iter().map(|moment| moment.view).collect(), &[])),
        ("step", Array::new(moments.iter().map(|moment| moment.step).collect(), &[])),
        ("time", Array::new(moments.iter().map(|moment| moment.time.unwrap_or(f32::NAN)).collect(), &[])),
    ];
    if has_joints {
        let count = moments.first().map_or(0, |moment| moment.joints.len());
        let stacked =
            |values: Vec<f64>, item: &[usize]| Array::shaped(values, [&[moments.len(), count], item].concat());
        let joints = || moments.iter().flat_map(|moment| &moment.joints);
        let pixels = joints().flat_map(|joint| joint.pixel.unwrap_or([f64::NAN; 2]));
        arrays.extend([
            ("joint_positions", stacked(joints().flat_map(|joint| joint.position).collect(), &[3])),
            ("joint_pixels", stacked(pixels.collect(), &[2])),
            ("joint_depths", stacked(joints().map(|joint| joint.depth).collect(), &[])),
        ]);
    }
    arrays
}
