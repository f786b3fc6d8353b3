//! Render targets, and the cache of those for offscreen pictures.

use maquette_scene::view::Background;
use maquette_scene::{Error, codes, linear_from_srgb};

use crate::device::gpu::{Gpu, texture_descriptor, whole_view};
use crate::device::readback::Spares;
use crate::pipeline::keys::Attachments;
use crate::pipeline::layouts::DEPTH_FORMAT;

/// The colour and depth attachments that meshes are drawn into.
#[derive(Clone)]
pub(crate) struct RenderTarget {
    pub color: wgpu::TextureView,
    pub resolve: Option<wgpu::TextureView>,
    pub depth: wgpu::TextureView,
    pub attachments: Attachments,
}

impl RenderTarget {
    /// Creates the depth attachment, and with MSAA the multisampled colour attachment, for drawing into `result`.
    pub fn new(gpu: &Gpu, result: wgpu::TextureView, size: [u32; 2], attachments: Attachments) -> Result<Self, Error> {
        let attachment = |label, format| {
            let descriptor = texture_descriptor(label, size, format, wgpu::TextureUsages::RENDER_ATTACHMENT);
            let texture =
                gpu.create_texture(&wgpu::TextureDescriptor { sample_count: attachments.samples, ..descriptor });
            texture.map(|texture| whole_view(&texture))
        };
        let (color, resolve) = match attachments.samples {
            1 => (result, None),
            _ => (attachment("samples", attachments.color)?, Some(result)),
        };
        Ok(Self { color, resolve, depth: attachment("depth", attachments.depth)?, attachments })
    }

    /// Begins a render pass. With no `clear` colour, both colour and depth are loaded.
    pub fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder, clear: Option<wgpu::Color>) -> wgpu::RenderPass<'a> {
        self.begin_with(encoder, clear, clear.is_some())
    }

    pub fn begin_with<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        clear: Option<wgpu::Color>,
        clears_depth: bool,
    ) -> wgpu::RenderPass<'a> {
        let farthest = if self.attachments.reversed_depth { 0.0 } else { 1.0 };
        // Discarding would have wgpu clear them again before their next use.
        let store = wgpu::StoreOp::Store;
        let color = wgpu::RenderPassColorAttachment {
            view: &self.color,
            depth_slice: None,
            resolve_target: self.resolve.as_ref(),
            ops: wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store },
        };
        let load = if clears_depth { wgpu::LoadOp::Clear(farthest) } else { wgpu::LoadOp::Load };
        let depth_ops = Some(wgpu::Operations { load, store });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}

/// The texture in `kept`, which passes draw into and read. It is replaced if it has another size.
pub(crate) fn kept_texture(
    gpu: &Gpu,
    kept: &mut Option<wgpu::TextureView>,
    label: &str,
    size: [u32; 2],
    format: wgpu::TextureFormat,
) -> Result<wgpu::TextureView, Error> {
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT;
    let fitting = kept.take().filter(|view| [view.texture().width(), view.texture().height()] == size);
    let new = || gpu.texture(label, size, format, usage).map(|texture| whole_view(&texture));
    Ok(kept.insert(fitting.map_or_else(new, Ok)?).clone())
}

/// Two colour textures with one depth buffer, for passes that each read what the one before has drawn.
#[derive(Default)]
pub(crate) struct PingPong([Option<wgpu::TextureView>; 3]);

impl PingPong {
    /// The target for the pass of number `turn`.
    pub fn target(
        &mut self,
        gpu: &Gpu,
        turn: usize,
        size: [u32; 2],
        attachments: Attachments,
    ) -> Result<RenderTarget, Error> {
        let color = kept_texture(gpu, &mut self.0[turn % 2], "pass", size, attachments.color)?;
        let depth = kept_texture(gpu, &mut self.0[2], "depth", size, attachments.depth)?;
        Ok(RenderTarget { color, resolve: None, depth, attachments })
    }
}

/// The colour to clear to for `background`: as linear light, or else as sRGB values.
pub(crate) fn clear_color(background: Background, linear: bool) -> wgpu::Color {
    let codes = match background {
        Background::Color(codes) => codes,
        Background::Transparent => return wgpu::Color::TRANSPARENT,
        _ => [0; 3],
    };
    let [r, g, b] = codes.map(|code| f64::from(code) / 255.0).map(|v| if linear { linear_from_srgb(v) } else { v });
    wgpu::Color { r, g, b, a: 1.0 }
}

/// The targets of the last few frames, for the next ones to use.
#[derive(Default)]
pub(crate) struct OffscreenTargets {
    targets: Vec<(wgpu::Texture, RenderTarget)>,
    pub spares: Spares,
}

impl OffscreenTargets {
    pub fn get(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        color: wgpu::TextureFormat,
        samples: u32,
    ) -> Result<(wgpu::Texture, RenderTarget), Error> {
        check_size(gpu, size, color)?;
        if !matches!(samples, 1 | 4) {
            return Err(Error::new(format!("{samples} samples per pixel were asked for; expected 1 or 4")));
        }
        let attachments = Attachments { color, depth: DEPTH_FORMAT, samples, reversed_depth: true };
        let fits = |(texture, target): &(wgpu::Texture, RenderTarget)| {
            [texture.width(), texture.height()] == size && target.attachments == attachments
        };
        if let Some(kept) = self.targets.iter().find(|kept| fits(kept)) {
            return Ok(kept.clone());
        }
        let texture = gpu.texture(
            "picture",
            size,
            color,
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        )?;
        let target = RenderTarget::new(gpu, whole_view(&texture), size, attachments)?;
        self.targets.truncate(2);
        self.targets.insert(0, (texture, target));
        Ok(self.targets[0].clone())
    }
}

fn check_size(gpu: &Gpu, [width, height]: [u32; 2], format: wgpu::TextureFormat) -> Result<(), Error> {
    let side = gpu.limits.max_texture_dimension_2d;
    let bytes = (u64::from(width) * u64::from(format.block_copy_size(None).unwrap_or(4))).next_multiple_of(256);
    if width.min(height) == 0 || width.max(height) > side || bytes * u64::from(height) > gpu.limits.max_buffer_size {
        let limits = format!("1 to {side} pixels a side, in {} MiB", gpu.limits.max_buffer_size >> 20);
        return Err(Error::new(format!("a picture of {width}x{height} was asked for; {} draws {limits}", gpu.adapter))
            .with_code(codes::PICTURE_SIZE_UNSUPPORTED));
    }
    Ok(())
}
