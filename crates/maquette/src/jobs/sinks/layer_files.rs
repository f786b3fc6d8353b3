//! The file format of each layer, and its encoding.

use std::io::{self, Write};

use maquette_io::Raster;

use super::images::{encode_color, write_png16};
use super::numpy::{write_npy, write_npz};
use crate::jobs::render::arrays::{ArrayData, LayerArray};
use crate::jobs::render::frame::Frame;
use crate::jobs::render::options::RenderOptions;
use crate::jobs::render::values::{ArrayFormat, Layer, Layout, PictureFormat};
use crate::jobs::settings::OptionValue;

/// nerfstudio takes depth in millimetres, whatever the file's format.
const MILLIMETRE: f32 = 0.001;

#[derive(Clone)]
pub(super) struct LayerFiles {
    pub size: [u32; 2],
    pub layers: Vec<Layer>,
    pub layout: Layout,
    format: PictureFormat,
    arrays: ArrayFormat,
    is_dataset: bool,
}

impl LayerFiles {
    pub fn new(options: &RenderOptions) -> Self {
        Self {
            size: options.size,
            layers: options.drawn_layers().collect(),
            layout: options.layout,
            format: options.format.unwrap_or(PictureFormat::Png),
            arrays: options.array_format(),
            is_dataset: options.is_dataset(),
        }
    }

    /// The format of a layer other than the colour.
    fn format_of(&self, layer: Layer) -> ArrayFormat {
        match (layer, self.arrays) {
            (Layer::Emission | Layer::Position | Layer::Flow, ArrayFormat::Png) => ArrayFormat::Npz,
            (Layer::Emission | Layer::Position | Layer::Flow | Layer::Depth | Layer::Ids, arrays) => arrays,
            _ => ArrayFormat::Png,
        }
    }

    pub fn extension(&self, layer: Layer) -> String {
        if layer == Layer::Color { self.format.extension() } else { self.format_of(layer).text() }
    }

    /// What follows the frame's number in a file's name, such as `depth.npy`.
    pub fn ending(&self, layer: Layer) -> String {
        let extension = self.extension(layer);
        if layer == Layer::Color { extension } else { format!("{}.{extension}", layer.name()) }
    }

    /// The metres for which the frame's depth file holds 1, if it has one. A PNG gets the finest power of two that fits.
    pub fn depth_scale(&self, frame: &Frame) -> Option<f32> {
        let farthest = |depths: &[f32]| depths.iter().copied().fold(f32::MIN_POSITIVE * 65536.0, f32::max);
        frame.depth.as_ref().map(|depths| match (self.layout, self.arrays) {
            (Layout::Nerfstudio, _) => MILLIMETRE,
            (_, ArrayFormat::Png) => (f64::from(farthest(depths)) / 65535.0).log2().ceil().exp2() as f32,
            _ => 1.0,
        })
    }

    pub fn encode(&self, frame: &Frame, layer: Layer, file: &mut dyn Write) -> io::Result<()> {
        if let Some(picture) = frame.color.as_ref().filter(|_| layer == Layer::Color) {
            return match (self.format, &frame.linear) {
                (PictureFormat::Png, None) if self.is_dataset => {
                    Raster::from_rgba(self.size, &picture.rgba).write_png_in_haste(file)
                }
                (format, linear) => encode_color(file, format, picture, linear.as_ref()),
            };
        }
        let LayerArray { channels, mut data } =
            frame.array(layer).ok_or_else(|| io::Error::other("the frame lacks a layer"))?;
        let scaled: Vec<f32>;
        if let (Layer::Depth, ArrayData::F32(depths)) = (layer, data)
            && let Some(scale) = self.depth_scale(frame).filter(|&scale| scale != 1.0)
        {
            scaled = depths.iter().map(|depth| depth / scale).collect();
            data = ArrayData::F32(&scaled);
        }
        let shape = &[self.size[1] as usize, self.size[0] as usize, channels][..if channels == 1 { 2 } else { 3 }];
        match self.format_of(layer) {
            ArrayFormat::Npy => write_npy(file, shape, data),
            ArrayFormat::Npz => write_npz(file, &[(layer.name(), shape, data)]),
            ArrayFormat::Png => self.encode_png(file, layer, channels, data),
        }
    }

    fn encode_png(&self, file: &mut dyn Write, layer: Layer, channels: usize, data: ArrayData) -> io::Result<()> {
        let (size, grey) = (self.size, png::ColorType::Grayscale);
        match data {
            ArrayData::U8(values) if channels == 1 => Raster::from_grey(size, values).write_png_in_haste(file),
            ArrayData::U8(rgba) => Raster::from_rgba(size, rgba).write_png_in_haste(file),
            ArrayData::U32(ids) if ids.iter().any(|&id| id > 65535) => {
                Err(io::Error::other("a PNG holds ids up to 65535, and the model has more objects; write npz arrays"))
            }
            ArrayData::U32(ids) => write_png16(file, size, grey, ids.iter().map(|&id| id as u16)),
            ArrayData::F32(depths) if layer == Layer::Depth && depths.iter().any(|&depth| depth >= 65535.5) => {
                Err(io::Error::other(
                    "a PNG holds depths up to 65.535 m; write npy arrays, or fit the model to the unit box",
                ))
            }
            // Zero means that there is no surface, so no surface rounds to it.
            ArrayData::F32(depths) if layer == Layer::Depth => write_png16(
                file,
                size,
                grey,
                depths.iter().map(|&depth| ((depth + 0.5) as u16).max((depth > 0.0).into())),
            ),
            ArrayData::F32(shares) if channels == 1 => {
                let values: Vec<u8> = shares.iter().map(|share| (share * 255.0 + 0.5) as u8).collect();
                Raster::from_grey(size, &values).write_png_in_haste(file)
            }
            ArrayData::F32(normals) => {
                let encode = |normal: &[f32; 3]| {
                    // Adding 2 to the 23rd leaves the nearest whole number in the lowest bits, sooner than a cast does.
                    let [x, y, z] = normal.map(|along| (along * 127.499 + 127.5 + 8_388_608.0).to_bits() as u8);
                    if normal.iter().fold(0, |bits, along| bits | along.to_bits() << 1) == 0 {
                        [0; 4]
                    } else {
                        [x, y, z, u8::MAX]
                    }
                };
                let texels: Vec<[u8; 4]> = normals.as_chunks().0.iter().map(encode).collect();
                Raster::from_rgba(size, texels.as_flattened()).write_png_in_haste(file)
            }
        }
    }
}
