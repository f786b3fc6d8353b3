//! The shadow pass, which draws the tiles of a depth atlas. The punctual lights have one atlas, and the sky another.

use glam::{Vec2, Vec3, Vec4};
use maquette_scene::Error;

use super::context::{Context, Planner};
use crate::draw::batches::DrawState;
use crate::draw::culling::Frustum;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::keys::Stage;
use crate::pipeline::layouts::DEPTH_FORMAT;
use crate::resources::frame_data::CameraId;
use crate::resources::targets::kept_texture;
use crate::resources::uniforms::{CameraUniform, ShadowTile};

/// The tiles of an atlas.
#[derive(Default)]
pub(super) struct Atlas {
    /// The width and height in texels that the tiles take.
    pub size: [u32; 2],
    /// Whether they are drawn three times, one below the other, for the red, green and blue that glass lets through.
    pub is_tinted: bool,
    pub tiles: Vec<ShadowTile>,
}

impl Atlas {
    fn texture_size(&self) -> [u32; 2] {
        [self.size[0], self.size[1] * if self.is_tinted { 3 } else { 1 }]
    }

    /// The size of a texel in texture coordinates.
    pub fn texel(&self) -> Vec2 {
        Vec2::from(self.texture_size().map(|side| side.max(1) as f32)).recip()
    }
}

pub(super) struct ShadowPass {
    size: [u32; 2],
    casters: Vec<DrawQueue>,
    /// For each tile of each channel: its corner and side in texels, its camera, and an index into `casters`.
    tiles: Vec<(Vec4, CameraId, usize)>,
}

impl ShadowPass {
    pub fn plan(planner: &mut Planner, atlas: &Atlas, casts: fn(&DrawState) -> bool) -> Self {
        let channels: &[Vec3] = if atlas.is_tinted { &Vec3::AXES } else { &[Vec3::splat(1.0 / 3.0)] };
        let mut pass = Self { size: atlas.texture_size(), casters: Vec::new(), tiles: Vec::new() };
        for tile in &atlas.tiles {
            for (copy, channel) in (0..).zip(channels) {
                let (clip_from_world, channel) = (tile.tile_from_world, channel.extend(0.0));
                let camera = planner.add_camera(CameraUniform { clip_from_world, channel, ..CameraUniform::default() });
                pass.tiles.push((tile.area + Vec4::Y * (copy * atlas.size[1]) as f32, camera, pass.casters.len()));
            }
            let casters = planner.lister.all(&Frustum::new(&tile.tile_from_world), true, casts);
            pass.casters.push(planner.queue(&casters, Stage::Shadow));
        }
        pass
    }

    /// Draws the atlas into `kept`, and returns it. There is none if it has no tiles.
    pub fn encode(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        kept: &mut Option<wgpu::TextureView>,
    ) -> Result<Option<wgpu::TextureView>, Error> {
        if self.tiles.is_empty() {
            return Ok(None);
        }
        let view = &kept_texture(context.gpu, kept, "shadows", self.size, DEPTH_FORMAT)?;
        let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
        let depth_stencil_attachment =
            Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
        let mut pass =
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { depth_stencil_attachment, ..Default::default() });
        for &(area, camera, casters) in &self.tiles {
            pass.set_viewport(area.x, area.y, area.z, area.z, 0.0, 1.0);
            context.cameras.set(&mut pass, camera);
            context.meshes.record(&mut pass, &self.casters[casters]);
        }
        Ok(Some(view.clone()))
    }
}
