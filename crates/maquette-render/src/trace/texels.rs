//! Packs the images of a traced picture into one texture, since a ray may meet any material.

use maquette_scene::{Error, codes};

use super::kernels::{Kernel, Kernels, constants, dispatch};
use super::materials::Source;
use crate::device::gpu::{Gpu, whole_view};
use crate::resources::model::Model;

/// A gigabyte of them. With more, the largest images are packed from a smaller mipmap.
const MAX_TEXELS: u64 = 1 << 28;

pub(super) struct Texels {
    pub sources: Vec<Source>,
    /// The first texel, the width and the height of each.
    pub places: Vec<[u32; 3]>,
    pub view: wgpu::TextureView,
}

impl Texels {
    pub fn pack(gpu: &Gpu, kernels: &mut Kernels, sources: &[Source], models: &mut [Model]) -> Result<Self, Error> {
        let most_rows = gpu.limits.max_texture_dimension_2d;
        let width = 1 << most_rows.min(16384).ilog2();
        let size = |index: usize, level: u32| {
            let texture = sources[index].view.texture();
            [texture.width(), texture.height()].map(|side| (side >> level).max(1))
        };
        let area = |(index, &level): (usize, &u32)| size(index, level).map(u64::from).iter().product::<u64>();
        let mut levels = vec![0; sources.len()];
        while levels.iter().enumerate().map(area).sum::<u64>() > MAX_TEXELS.min(u64::from(width) * u64::from(most_rows))
        {
            let has_smaller =
                |&(index, &level): &(usize, &u32)| level + 1 < sources[index].view.texture().mip_level_count();
            let largest =
                levels.iter().enumerate().filter(has_smaller).max_by_key(|&image| area(image)).map(|(index, _)| index);
            let too_many = || {
                Error::new(format!("the images are too large to trace on {}", gpu.adapter))
                    .with_code(codes::TOO_LARGE_TO_TRACE)
            };
            levels[largest.ok_or_else(too_many)?] += 1;
        }
        let (mut places, mut count) = (Vec::new(), 0);
        for (index, (&level, source)) in levels.iter().zip(sources).enumerate() {
            let [width, height] = size(index, level);
            places.push([count, width, height]);
            count += width * height;
            if level > 0 {
                let message = format!("the images are too large to trace together; it is traced at {width}x{height}");
                models[source.model].images.warn(source.image, codes::IMAGE_SCALED_DOWN, message);
            }
        }
        let usage = wgpu::TextureUsages::STORAGE_BINDING;
        let view = whole_view(&gpu.texture(
            "texels",
            [width, count.div_ceil(width).max(1)],
            wgpu::TextureFormat::R32Uint,
            usage,
        )?);
        for ((source, level), place) in sources.iter().zip(levels).zip(&places) {
            let (pipeline, layout) = kernels.get(gpu, Kernel::Pack)?;
            let copy = constants(
                gpu,
                bytemuck::bytes_of(&[place[0], level, source.view.texture().format().is_srgb().into(), width]),
            )?;
            let views = [&source.view, &view].map(wgpu::BindingResource::TextureView);
            let (group, mut encoder) =
                (gpu.bind(&layout, views.into_iter().chain([copy.as_entire_binding()])), gpu.encoder());
            dispatch(&mut encoder, &pipeline, &[&group], [place[1], place[2]].map(|side| side.div_ceil(16)));
            gpu.queue.submit([encoder.finish()]);
        }
        Ok(Self { sources: sources.to_vec(), places, view })
    }
}
