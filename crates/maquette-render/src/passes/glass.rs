//! The glass pass: transmissive surfaces, which refract a backdrop.
//!
//! The backdrop is the scene without its glass, drawn first as linear radiance. Rough glass samples its mipmaps.

use glam::Vec4;
use maquette_scene::Error;
use maquette_scene::view::{ToneMap, View};

use super::blend::BlendPass;
use super::context::{Context, Planner};
use super::ground::GroundPass;
use super::opaque::{Destination, OpaquePass};
use crate::device::gpu::{texture_descriptor, whole_view};
use crate::draw::lists::{Draw, Frustum};
use crate::draw::recorder::DrawQueue;
use crate::pipeline::blit::Blit;
use crate::pipeline::keys::{Attachments, Stage};
use crate::pipeline::layouts::DEPTH_FORMAT;
use crate::resources::targets::{RenderTarget, clear_color};
use crate::resources::uniforms::CameraUniform;

const BACKDROP_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

pub(super) struct GlassPass {
    queue: DrawQueue,
    /// The passes that draw the backdrop, if any glass is in view.
    behind: Option<(OpaquePass, BlendPass, Attachments)>,
}

impl GlassPass {
    /// `opaque` are the picture's opaque draws, and `stage` is the one that it draws them with.
    pub fn plan(planner: &mut Planner, camera: &CameraUniform, opaque: &[Draw], stage: Stage) -> Self {
        let frustum = &Frustum::new(&camera.clip_from_world);
        let draws = planner.lister.unblended(frustum, true);
        let queue = planner.queue(&draws, stage);

        let placements = planner.lister.placements;
        let depth = |placement| placements.depth(placement, camera.depth_plane);
        let glass = planner.lister.visible(frustum, |state| state.is_glass);
        let nearest_glass = glass.into_iter().map(|(_, placement)| depth(placement)).reduce(f32::min);
        let (Some(nearest_glass), Stage::Color { attachments, lights, show: None, .. }) = (nearest_glass, stage) else {
            return Self { queue, behind: None };
        };
        // The backdrop shares the picture's projection, and so its depth direction.
        let attachments = Attachments { color: BACKDROP_FORMAT, depth: DEPTH_FORMAT, ..attachments };
        let stage = Stage::Color { attachments, lights, tone_map: ToneMap::None, show: None };
        let unexposed = planner.add_camera(CameraUniform { exposure: Vec4::ONE, ..*camera });
        let opaque = OpaquePass::plan(planner, opaque, unexposed, stage);
        let mut blended = BlendPass::list(planner, frustum);
        blended
            .retain(|&(batch, placement)| !planner.lister.state(batch).is_glass && depth(placement) >= nearest_glass);
        let blend = BlendPass::plan(planner, blended, camera.depth_plane, stage);
        Self { queue, behind: Some((opaque, blend, attachments)) }
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Draws the backdrop and its mipmaps into `kept`, and returns it. There is none if no glass is in view.
    pub fn encode_backdrop(
        &mut self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        kept: &mut Option<Backdrop>,
        view: &View,
        lighting: &wgpu::BindGroup,
        ground: Option<&mut GroundPass>,
    ) -> Result<Option<wgpu::TextureView>, Error> {
        let Some((opaque, blend, attachments)) = self.behind.take() else { return Ok(None) };
        let fitting = kept.take().filter(|kept| kept.size == view.size && kept.target.attachments == attachments);
        let backdrop = kept.insert(fitting.map_or_else(|| Backdrop::new(context, view.size, attachments), Ok)?);

        let clear = Some(clear_color(view.background, true));
        let destination = Destination { target: &backdrop.target, clear, may_submit: false };
        let mut pass = opaque.encode(context, encoder, destination, lighting);
        if let Some(ground) = ground {
            ground.draw(context, &mut pass, attachments)?;
        }
        blend.draw(context, &mut pass);
        drop(pass);
        for pair in backdrop.levels.windows(2) {
            backdrop.downsample.encode(context.gpu, context.layouts, encoder, &pair[0], &pair[1]);
        }
        Ok(Some(backdrop.all_levels.clone()))
    }

    /// Draws the glass. The backdrop must be bound.
    pub fn draw(&self, context: &mut Context, pass: &mut wgpu::RenderPass) {
        context.meshes.record(pass, &self.queue);
    }
}

/// The backdrop's texture, which is kept from frame to frame.
pub(super) struct Backdrop {
    size: [u32; 2],
    all_levels: wgpu::TextureView,
    levels: Vec<wgpu::TextureView>,
    target: RenderTarget,
    downsample: Blit,
}

impl Backdrop {
    fn new(&Context { gpu, layouts, .. }: &Context, size: [u32; 2], attachments: Attachments) -> Result<Self, Error> {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let mut descriptor = texture_descriptor("backdrop", size, BACKDROP_FORMAT, usage);
        descriptor.mip_level_count = descriptor.size.max_mips(wgpu::TextureDimension::D2);
        let texture = gpu.create_texture(&descriptor)?;
        let level = |base_mip_level| {
            texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            })
        };
        let levels: Vec<_> = (0..descriptor.mip_level_count).map(level).collect();
        let target = RenderTarget::new(gpu, levels[0].clone(), size, attachments)?;
        let downsample = Blit::new(gpu, layouts, BACKDROP_FORMAT);
        Ok(Self { size, all_levels: whole_view(&texture), levels, target, downsample })
    }
}
