//! A frame's layers as plain arrays of numbers, for fronts and sinks that treat all layers alike.

use super::frame::Frame;
use super::values::Layer;

/// The numbers of one layer, in rows from the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LayerArray<'a> {
    /// The numbers of each pixel, from 1 to 4.
    pub channels: usize,
    /// All numbers.
    pub data: ArrayData<'a>,
}

/// The numbers of a [`LayerArray`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArrayData<'a> {
    /// Colours and masks.
    U8(&'a [u8]),
    /// Ids.
    U32(&'a [u32]),
    /// Everything else.
    F32(&'a [f32]),
}

impl Frame {
    /// The numbers of `layer`, if the frame has it.
    pub fn array(&self, layer: Layer) -> Option<LayerArray<'_>> {
        fn vectors<const N: usize>(values: &Option<Vec<[f32; N]>>) -> Option<(usize, ArrayData<'_>)> {
            Some((N, ArrayData::F32(values.as_ref()?.as_flattened())))
        }
        let (channels, data) = match layer {
            Layer::Color => (4, ArrayData::U8(&self.color.as_ref()?.rgba)),
            Layer::BaseColor => (4, ArrayData::U8(self.base_color.as_ref()?.as_flattened())),
            Layer::Mask => (1, ArrayData::U8(self.mask.as_ref()?)),
            Layer::Ids => (1, ArrayData::U32(self.ids.as_ref()?)),
            Layer::Depth => (1, ArrayData::F32(self.depth.as_ref()?)),
            Layer::Roughness => (1, ArrayData::F32(self.roughness.as_ref()?)),
            Layer::Metalness => (1, ArrayData::F32(self.metalness.as_ref()?)),
            Layer::Normals => vectors(&self.normals)?,
            Layer::CameraNormals => vectors(&self.camera_normals)?,
            Layer::Emission => vectors(&self.emission)?,
            Layer::Position => vectors(&self.position)?,
            Layer::Flow => vectors(&self.flow)?,
        };
        Some(LayerArray { channels, data })
    }
}
