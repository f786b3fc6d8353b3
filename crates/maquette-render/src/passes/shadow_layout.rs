//! Divides the shadow atlas among the punctual lights: one tile for a spot light, six for a point light, and for a
//! directional light one, with up to three finer cascades if the camera looks at a small part of the scene.

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3, Vec4};
use maquette_scene::view::{corners, look_to};
use maquette_scene::{Bounds, LightKind};

use super::shadow::Atlas;
use crate::draw::focus::Focus;
use crate::draw::lights::PlacedLight;
use crate::resources::uniforms::{MAX_SHADOW_TILES, ShadowTile};

/// The margin at a tile's edge in texels, for the filter and the normal offset.
const BORDER: f32 = 8.0;
/// A spot wider than this is shadowed like a point light, since one perspective cannot cover it well.
const WIDEST_SPOT: f32 = 1.1;
/// Each cascade is at least this many times as wide as the one before.
const CASCADE_GROWTH: f32 = 4.0;

#[derive(Default)]
pub(super) struct ShadowLayout {
    pub atlas: Atlas,
    pub has_cascades: bool,
    /// The number of lights that got no tile.
    pub unshadowed: usize,
}

/// Gives tiles to the lights that are brightest at the middle of `bounds`.
pub(super) fn assign_tiles(lights: &mut [PlacedLight], bounds: Bounds, focus: &Focus, max_side: u32) -> ShadowLayout {
    let (center, radius) = (Vec3::from(bounds.center()), (Vec3::from(bounds.size()).length() / 2.0).max(1e-12));
    let brightness = |light: &PlacedLight| {
        let distance = (light.record.position.truncate() - center * light.record.position.w).length();
        light.record.power.truncate().max_element() / distance.max(radius * light.record.position.w).powi(2)
    };
    lights.sort_by(|a, b| brightness(b).total_cmp(&brightness(a)));
    let growth = (radius / focus.radius).sqrt().sqrt().max(CASCADE_GROWTH);
    let radii = [1.0, growth, growth * growth].map(|factor| factor * focus.radius);
    let cascades: Vec<_> = radii.into_iter().filter(|&own| own < 0.4 * radius).map(|own| focus.sphere(own)).collect();

    let (mut layout, mut count) = (ShadowLayout::default(), 0);
    let spare = MAX_SHADOW_TILES.saturating_sub(lights.len());
    for light in lights.iter_mut() {
        let (faces, levels) = match light.kind {
            LightKind::Directional if count + cascades.len() <= spare.min(MAX_SHADOW_TILES / 8) => {
                (1, 1 + cascades.len())
            }
            LightKind::Directional => (1, 1),
            LightKind::Spot { outer_angle, .. } if outer_angle <= WIDEST_SPOT => (1, 1),
            _ => (6, 1),
        };
        if count + faces * levels <= MAX_SHADOW_TILES {
            light.record.shadow = Vec4::new(count as f32, faces as f32, levels as f32, 0.0);
            count += faces * levels;
            layout.has_cascades |= levels > 1;
        } else {
            layout.unshadowed += 1;
        }
    }
    if count == 0 {
        return layout;
    }
    let across = (count as f32).sqrt().ceil() as u32;
    // A side that is a multiple of 16 keeps a cascade's texels in place when its centre moves by a step.
    let texels = (2048 * across).min(max_side) / across / 16 * 16;
    layout.atlas.size = [texels * across, texels * (count as u32).div_ceil(across)];

    let mut views = Vec::new();
    for light in lights.iter_mut().filter(|light| light.record.shadow.y > 0.0) {
        match light.kind {
            LightKind::Directional => {
                let cascades = &cascades[..light.record.shadow.z as usize - 1];
                add_parallel_views(light.direction, bounds, cascades, texels as f32, &mut views);
            }
            _ => light.record.shadow.w = add_perspective_views(light, bounds, texels as f32, &mut views),
        }
    }
    let corner = |tile: u32| Vec3::new((tile % across) as f32, (tile / across) as f32, 1.0) * texels as f32;
    let tile = |(index, (tile_from_world, texel))| ShadowTile { tile_from_world, area: corner(index).extend(texel) };
    layout.atlas.tiles = (0..).zip(views).map(tile).collect();
    layout
}

/// Appends the world-to-clip matrix and the world size of a texel for each cascade, and then for all of `bounds`.
fn add_parallel_views(
    direction: Vec3,
    bounds: Bounds,
    cascades: &[(Vec3, f32)],
    texels: f32,
    views: &mut Vec<(Mat4, f32)>,
) {
    let light_from_world = look_to(bounds.center().into(), direction, Vec3::Y).inverse();
    let half_size =
        corners(bounds).map(|corner| light_from_world.transform_point3(corner).abs()).fold(Vec3::ZERO, Vec3::max);
    let whole = half_size.truncate().max_element().max(1e-12) * texels / (texels - 2.0 * BORDER);
    let depth = half_size.z + 0.1 * whole;
    for &(center, half) in cascades.iter().chain(&[(bounds.center().into(), whole)]) {
        let texel = 2.0 * half / texels;
        let [x, y, _] = ((light_from_world.transform_point3(center) / texel).round() * texel).to_array();
        let projection = directx::orthographic(x - half, x + half, y - half, y + half, -depth, depth);
        views.push((projection * light_from_world, texel));
    }
}

/// Appends the world-to-clip matrix of each of the light's tiles, and returns a texel's world size per unit of distance.
fn add_perspective_views(light: &PlacedLight, bounds: Bounds, texels: f32, views: &mut Vec<(Mat4, f32)>) -> f32 {
    let (position, widen) = (light.record.position.truncate(), texels / (texels - 2.0 * BORDER));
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
    let view = |direction| (projection * look_to(position, direction, Vec3::Y).inverse(), 0.0);
    views.extend(directions.into_iter().map(view));
    2.0 * slope * widen / texels
}
