//! The picture that is seen through glass: the scene without it, as radiance, with mipmaps for rough glass.

use crate::encode::{Canvas, color_pass};
use crate::gpu::{Gpu, texture_descriptor, whole_view};
use crate::keys::Attachments;
use crate::layouts::{DEPTH_FORMAT, Layouts};
use crate::pipelines::plain_pipeline;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

pub(crate) struct Backdrop {
    pub size: [u32; 2],
    pub whole: wgpu::TextureView,
    pub canvas: Canvas,
    levels: Vec<wgpu::TextureView>,
    halve: wgpu::RenderPipeline,
}

impl Backdrop {
    /// It keeps the depth direction of the picture, whose projection it shares.
    pub fn attachments(picture: Attachments) -> Attachments {
        Attachments { color: FORMAT, depth: DEPTH_FORMAT, ..picture }
    }

    pub fn new(gpu: &Gpu, layouts: &Layouts, size: [u32; 2], attachments: Attachments) -> Self {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let mut descriptor = texture_descriptor("behind glass", size, FORMAT, usage);
        descriptor.mip_level_count = descriptor.size.max_mips(wgpu::TextureDimension::D2);
        let texture = gpu.device.create_texture(&descriptor);
        let level = |base_mip_level| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            })
        };
        let levels: Vec<_> = (0..descriptor.mip_level_count).map(level).collect();
        let halve =
            plain_pipeline(gpu, include_str!("shaders/halve.wgsl"), &[Some(&layouts.picture)], FORMAT.into(), None);
        let canvas = Canvas::around(gpu, levels[0].clone(), size, attachments);
        Self { size, whole: whole_view(&texture), canvas, levels, halve }
    }

    pub fn encode_mipmaps(&self, gpu: &Gpu, layouts: &Layouts, encoder: &mut wgpu::CommandEncoder) {
        for pair in self.levels.windows(2) {
            let larger =
                [wgpu::BindingResource::TextureView(&pair[0]), wgpu::BindingResource::Sampler(&layouts.bilinear)];
            let mut pass = color_pass(encoder, &pair[1]);
            pass.set_pipeline(&self.halve);
            pass.set_bind_group(0, &gpu.bind(&layouts.picture, larger), &[]);
            pass.draw(0..3, 0..1);
        }
    }
}
