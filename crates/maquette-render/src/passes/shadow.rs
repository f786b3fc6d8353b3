//! The shadow pass. All shadow maps are tiles of one depth atlas: one tile for a directional or a spot light, and six
//! for a point light.

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3, Vec4};
use maquette_scene::view::{corners, look_to};
use maquette_scene::{Bounds, Error, LightKind};

use super::context::{Context, Planner};
use crate::device::gpu::whole_view;
use crate::draw::lights::PlacedLight;
use crate::draw::lists::Frustum;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::keys::Stage;
use crate::pipeline::layouts::DEPTH_FORMAT;
use crate::resources::frame_data::CameraId;
use crate::resources::uniforms::{CameraUniform, MAX_SHADOW_TILES, ShadowTile};

/// The margin at a tile's edge in texels, for the filter and the normal offset.
const BORDER: f32 = 8.0;
/// A spot wider than this is shadowed like a point light, since one perspective cannot cover it well.
const WIDEST_SPOT: f32 = 1.1;

pub(super) struct ShadowPass {
    side: u32,
    /// For each tile, its corner and side in texels, its camera and its shadow casters.
    tiles: Vec<(Vec4, CameraId, DrawQueue)>,
}

impl ShadowPass {
    pub fn plan(planner: &mut Planner, layout: &ShadowLayout) -> Self {
        let plan_tile = |tile: &ShadowTile| {
            let camera = CameraUniform { clip_from_world: tile.tile_from_world, ..CameraUniform::default() };
            let casters = planner.lister.all(&Frustum::new(&tile.tile_from_world), true);
            (tile.area, planner.add_camera(camera), planner.queue(&casters, Stage::Shadow))
        };
        Self { side: layout.side, tiles: layout.tiles.iter().map(plan_tile).collect() }
    }

    /// Draws the atlas into `kept`, and returns it. There is none if nothing casts a shadow.
    pub fn encode(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        kept: &mut Option<wgpu::TextureView>,
    ) -> Result<Option<wgpu::TextureView>, Error> {
        if self.tiles.is_empty() {
            return Ok(None);
        }
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT;
        let view = match kept.take().filter(|atlas| atlas.texture().width() == self.side) {
            Some(atlas) => kept.insert(atlas),
            None => kept.insert(whole_view(&context.gpu.texture("shadows", [self.side; 2], DEPTH_FORMAT, usage)?)),
        };
        let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
        let depth_stencil_attachment =
            Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
        let mut pass =
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { depth_stencil_attachment, ..Default::default() });
        for (area, camera, casters) in &self.tiles {
            pass.set_viewport(area.x, area.y, area.z, area.z, 0.0, 1.0);
            context.cameras.set(&mut pass, *camera);
            context.meshes.record(&mut pass, casters);
        }
        Ok(Some(view.clone()))
    }
}

/// How the atlas is divided among the lights.
#[derive(Default)]
pub(super) struct ShadowLayout {
    /// The atlas's width and height in texels.
    pub side: u32,
    pub tiles: Vec<ShadowTile>,
    /// The number of lights that got no tile.
    pub unshadowed: usize,
}

/// Gives tiles to the lights that are brightest at the middle of `bounds`. `first` takes tile 0, if there is one.
pub(super) fn assign_tiles(
    lights: &mut [PlacedLight],
    bounds: Bounds,
    first: Option<Mat4>,
    max_side: u32,
) -> ShadowLayout {
    let (center, radius) = (Vec3::from(bounds.center()), (Vec3::from(bounds.size()).length() / 2.0).max(1e-12));
    let brightness = |light: &PlacedLight| {
        let distance = (light.record.position.truncate() - center * light.record.position.w).length();
        light.record.power.truncate().max_element() / distance.max(radius * light.record.position.w).powi(2)
    };
    lights.sort_by(|a, b| brightness(b).total_cmp(&brightness(a)));

    let (mut layout, mut count) = (ShadowLayout::default(), usize::from(first.is_some()));
    for light in lights.iter_mut() {
        let needed = match light.kind {
            LightKind::Directional => 1,
            LightKind::Spot { outer_angle, .. } if outer_angle <= WIDEST_SPOT => 1,
            _ => 6,
        };
        if count + needed <= MAX_SHADOW_TILES {
            light.record.shadow = Vec4::new(count as f32, needed as f32, 0.0, 0.0);
            count += needed;
        } else {
            layout.unshadowed += 1;
        }
    }
    if count == 0 {
        return layout;
    }
    let across = (count as f32).sqrt().ceil() as u32;
    let wanted = if lights.is_empty() { 512 } else { 2048 * across };
    layout.side = wanted.min(max_side);
    let texels = (layout.side / across / 4 * 4) as f32;

    let mut views: Vec<Mat4> = first.into_iter().collect();
    for light in lights.iter_mut().filter(|light| light.record.shadow.y > 0.0) {
        [light.record.shadow.z, light.record.shadow.w] = add_views(light, bounds, texels, &mut views);
    }
    let area = |tile: u32| Vec4::new((tile % across) as f32, (tile / across) as f32, 1.0, 0.0) * texels;
    layout.tiles =
        (0..).zip(views).map(|(tile, tile_from_world)| ShadowTile { tile_from_world, area: area(tile) }).collect();
    layout
}

/// Appends the world-to-clip matrix of each of the light's tiles. It returns the world size of a texel at the light,
/// and the growth of that size per unit of distance.
fn add_views(light: &PlacedLight, bounds: Bounds, texels: f32, views: &mut Vec<Mat4>) -> [f32; 2] {
    let widen = texels / (texels - 2.0 * BORDER);
    if light.kind == LightKind::Directional {
        let light_from_world = look_to(bounds.center().into(), light.direction, Vec3::Y).inverse();
        let half_size =
            corners(bounds).map(|corner| light_from_world.transform_point3(corner).abs()).fold(Vec3::ZERO, Vec3::max);
        let half = half_size.truncate().max_element().max(1e-12) * widen;
        let depth = half_size.z + 0.1 * half;
        views.push(directx::orthographic(-half, half, -half, half, -depth, depth) * light_from_world);
        return [2.0 * half / texels, 0.0];
    }

    let position = light.record.position.truncate();
    let far = corners(bounds).map(|corner| corner.distance(position)).fold(1e-12, f32::max) * 1.05;
    let gap = position.clamp(bounds.min.into(), bounds.max.into()).distance(position);
    let near = (0.4 * gap).max(far * 1e-3);
    let (slope, directions) = match light.kind {
        LightKind::Spot { outer_angle, .. } if light.record.shadow.y == 1.0 => {
            (outer_angle.max(0.01).tan(), vec![light.direction])
        }
        _ => (1.0, vec![Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z]),
    };
    let projection = directx::perspective(2.0 * (slope * widen).atan(), 1.0, near, far);
    views.extend(directions.into_iter().map(|direction| projection * look_to(position, direction, Vec3::Y).inverse()));
    [0.0, 2.0 * slope * widen / texels]
}
