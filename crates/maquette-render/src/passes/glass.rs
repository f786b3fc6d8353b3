//! The glass pass: transmissive surfaces, which refract a backdrop.
//!
//! The backdrop is the scene without its nearest glass, drawn first as linear radiance. Each farther layer of glass is
//! drawn into it in turn, and refracts what it held before. Rough glass samples its mipmaps.

use maquette_scene::Error;
use maquette_scene::cold_path;
use maquette_scene::view::{ToneMap, View};

use super::blend::BlendPass;
use super::context::{Context, Planner};
use super::ground::{GroundMap, GroundPass};
use super::opaque::{Destination, OpaquePass};
use super::peel::{PeelPass, entering_faces};
use crate::device::gpu::{texture_descriptor, whole_view};
use crate::draw::culling::Frustum;
use crate::draw::lists::Draw;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::blit::Blit;
use crate::pipeline::keys::{Attachments, ColorStage, Contrast, LayerTest, Stage};
use crate::pipeline::layouts::DEPTH_FORMAT;
use crate::resources::frame_data::{CameraId, LightingInputs};
use crate::resources::targets::{RenderTarget, clear_color, kept_texture};
use crate::resources::uniforms::CameraUniform;

const BACKDROP_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

pub(super) struct GlassPass {
    queue: DrawQueue,
    /// There is none unless glass is in view.
    behind: Option<Behind>,
}

/// The passes that draw the backdrop.
struct Behind {
    attachments: Attachments,
    opaque: OpaquePass,
    ground: Option<GroundPass>,
    glass: DrawQueue,
    blend: BlendPass,
    /// One for each layer, from the nearest.
    cameras: Vec<CameraId>,
    is_rough: bool,
}

impl GlassPass {
    /// `opaque` are the picture's opaque draws, and `stage` is the one that it draws them with.
    pub fn plan(
        planner: &mut Planner,
        (camera, view): (&CameraUniform, &View),
        (opaque, stage): (&[Draw], ColorStage),
        peel: &PeelPass,
        has_ground: bool,
    ) -> Self {
        let frustum = &Frustum::new(&camera.clip_from_world);
        let draws = planner.lister.unblended(frustum, true);
        let queue = planner.queue(&draws, Stage::Color(stage));
        let glass = planner.lister.visible(frustum, |state| state.is_glass);
        if glass.is_empty() || stage.show.is_some() {
            return Self { queue, behind: None };
        }
        let behind = cold_path(|| {
            // The backdrop shares the picture's projection, and so its depth direction.
            let attachments = Attachments { color: BACKDROP_FORMAT, depth: DEPTH_FORMAT, ..stage.attachments };
            let stage = ColorStage { attachments, tone_map: ToneMap::None, contrast: Contrast::None, ..stage };
            let cameras = peel.layer_cameras(planner, &CameraUniform { exposure: 1.0, ..*camera });
            let (mut blended, mut layered, mut farther) = (BlendPass::list(planner, frustum), stage, Vec::new());
            if peel.has_layers() {
                (layered.layers, farther) = (LayerTest::BehindGlass, entering_faces(planner, draws));
            } else {
                blended.retain(|(batch, _)| !planner.lister.state(batch).is_glass);
            }
            Behind {
                attachments,
                is_rough: glass.iter().any(|(batch, _)| planner.lister.state(batch).glass.is_rough),
                opaque: OpaquePass::plan(planner, opaque, cameras[0], stage, Some(view.background)),
                ground: has_ground.then(|| GroundPass::plan(planner, stage, view.background)),
                glass: planner.queue(&farther, Stage::Color(layered)),
                blend: BlendPass::plan(planner, blended, camera.depth_plane, layered),
                cameras,
            }
        });
        Self { queue, behind: Some(behind) }
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Draws the backdrop into `kept` and adds it to `inputs`, if any glass is in view.
    pub fn encode_backdrop(
        &mut self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        (kept, view): (&mut Option<Backdrop>, &View),
        ground_map: &GroundMap,
        inputs: &mut LightingInputs,
    ) -> Result<(), Error> {
        let Some(behind) = self.behind.take() else { return Ok(()) };
        cold_path(|| behind.encode(context, encoder, (kept, view), ground_map, inputs))
    }

    /// Draws the glass. The backdrop must be bound.
    pub fn draw(&self, context: &mut Context, pass: &mut wgpu::RenderPass) {
        context.meshes.record(pass, &self.queue);
    }
}

impl Behind {
    fn encode(
        self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        (kept, view): (&mut Option<Backdrop>, &View),
        ground_map: &GroundMap,
        inputs: &mut LightingInputs,
    ) -> Result<(), Error> {
        let Self { attachments, opaque, ground, glass, blend, cameras, is_rough } = self;
        let fitting = kept.take().filter(|kept| kept.size == view.size && kept.target.attachments == attachments);
        let backdrop = kept.insert(fitting.map_or_else(|| Backdrop::new(context, view.size, attachments), Ok)?);
        let (mut target, mut levels) = (backdrop.target.clone(), backdrop.levels.clone());
        levels.truncate(if is_rough { usize::MAX } else { 1 });
        if cameras.len() > 1 {
            // A pass cannot read the texture that it draws into, so the layers are drawn into another one and copied.
            levels.insert(0, kept_texture(context.gpu, &mut backdrop.copy, "layers", view.size, BACKDROP_FORMAT)?);
            *target.resolve.as_mut().unwrap_or(&mut target.color) = levels[0].clone();
            inputs.backdrop = backdrop.all_levels.clone();
        }
        let publish = |context: &Context, encoder: &mut wgpu::CommandEncoder| {
            for pair in levels.windows(2) {
                backdrop.resample.encode(context.gpu, context.layouts, encoder, &pair[0], &pair[1]);
            }
        };

        let (lighting, clear) = (context.lighting(inputs), Some(clear_color(view.background, true)));
        let mut pass =
            opaque.encode(context, encoder, Destination { target: &target, clear, may_submit: false }, &lighting);
        ground.inspect(|ground| ground.draw(context, &mut pass, ground_map));
        for &camera in cameras[1..].iter().rev() {
            drop(pass);
            publish(context, encoder);
            pass = target.begin(encoder, None);
            context.bind(&mut pass, camera, &lighting);
            context.meshes.record(&mut pass, &glass);
            blend.draw(context, &mut pass, camera);
        }
        blend.draw(context, &mut pass, cameras[0]);
        drop(pass);
        publish(context, encoder);
        inputs.backdrop = backdrop.all_levels.clone();
        Ok(())
    }
}

/// The backdrop's texture, which is kept from frame to frame.
pub(super) struct Backdrop {
    size: [u32; 2],
    all_levels: wgpu::TextureView,
    levels: Vec<wgpu::TextureView>,
    target: RenderTarget,
    copy: Option<wgpu::TextureView>,
    resample: Blit,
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
        let resample = Blit::new(gpu, layouts, BACKDROP_FORMAT);
        Ok(Self { size, all_levels: whole_view(&texture), levels, target, copy: None, resample })
    }
}
