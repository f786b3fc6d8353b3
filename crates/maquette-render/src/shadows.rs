//! Shares one depth texture among the lights: a tile for a sun or a spot, and six for a light that shines all round.

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3, Vec4};
use maquette_scene::{Bounds, LightKind};

use crate::framing::corners;
use crate::lights::{MOST_TILES, PlacedLight, ShadowTile};
use crate::viewpoint::facing;

/// Texels kept clear at a tile's edge, for the filter and the lift off the surface.
const BORDER: f32 = 8.0;
/// A spot wider than this is shadowed like a point light, since one perspective cannot cover it well.
const WIDEST_SPOT: f32 = 1.1;

#[derive(Default)]
pub(crate) struct ShadowPlan {
    pub side: u32,
    pub tiles: Vec<ShadowTile>,
    /// How many lights there was no tile left for.
    pub unshadowed: usize,
}

/// Gives tiles to the lights that are brightest at the middle of `bounds`. `first` takes tile 0, if there is one.
pub(crate) fn plan(lights: &mut [PlacedLight], bounds: Bounds, first: Option<Mat4>, largest_side: u32) -> ShadowPlan {
    let (center, radius) = (Vec3::from(bounds.center()), (Vec3::from(bounds.size()).length() / 2.0).max(1e-12));
    let brightness = |light: &PlacedLight| {
        let distance = (light.record.place.truncate() - center * light.record.place.w).length();
        light.record.power.truncate().max_element() / distance.max(radius * light.record.place.w).powi(2)
    };
    lights.sort_by(|a, b| brightness(b).total_cmp(&brightness(a)));

    let (mut plan, mut count) = (ShadowPlan::default(), usize::from(first.is_some()));
    for light in lights.iter_mut() {
        let needed = match light.kind {
            LightKind::Directional => 1,
            LightKind::Spot { outer_angle, .. } if outer_angle <= WIDEST_SPOT => 1,
            _ => 6,
        };
        if count + needed <= MOST_TILES {
            light.record.shadow = Vec4::new(count as f32, needed as f32, 0.0, 0.0);
            count += needed;
        } else {
            plan.unshadowed += 1;
        }
    }
    if count == 0 {
        return plan;
    }
    let across = (count as f32).sqrt().ceil() as u32;
    let wanted = if lights.is_empty() { 512 } else { 2048 * across };
    plan.side = wanted.min(largest_side);
    let texels = (plan.side / across / 4 * 4) as f32;

    let mut views: Vec<Mat4> = first.into_iter().collect();
    for light in lights.iter_mut().filter(|light| light.record.shadow.y > 0.0) {
        [light.record.shadow.z, light.record.shadow.w] = add_views(light, bounds, texels, &mut views);
    }
    let area = |tile: u32| Vec4::new((tile % across) as f32, (tile / across) as f32, 1.0, 0.0) * texels;
    plan.tiles =
        (0..).zip(views).map(|(tile, tile_from_world)| ShadowTile { tile_from_world, area: area(tile) }).collect();
    plan
}

/// Adds the light's matrices, and gives a texel's width at no distance and its growth with distance.
fn add_views(light: &PlacedLight, bounds: Bounds, texels: f32, views: &mut Vec<Mat4>) -> [f32; 2] {
    let widen = texels / (texels - 2.0 * BORDER);
    if light.kind == LightKind::Directional {
        let light_from_world = facing(bounds.center().into(), light.direction, Vec3::Y).inverse();
        let reach =
            corners(bounds).map(|corner| light_from_world.transform_point3(corner).abs()).fold(Vec3::ZERO, Vec3::max);
        let half = reach.truncate().max_element().max(1e-12) * widen;
        let depth = reach.z + 0.1 * half;
        views.push(directx::orthographic(-half, half, -half, half, -depth, depth) * light_from_world);
        return [2.0 * half / texels, 0.0];
    }

    let position = light.record.place.truncate();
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
    views.extend(directions.into_iter().map(|direction| projection * facing(position, direction, Vec3::Y).inverse()));
    [0.0, 2.0 * slope * widen / texels]
}
