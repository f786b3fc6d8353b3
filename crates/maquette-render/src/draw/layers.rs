//! Bounds the number of see-through surfaces that can lie behind one pixel, since each costs a pass.

use maquette_scene::cold_path;
use std::ops::Range;

use glam::{Vec2, Vec3A};

use super::batches::Batch;
use super::lists::DrawLister;
use crate::pipeline::keys::Sides;
use crate::resources::geometry::convexity::Convexity;
use crate::resources::uniforms::CameraUniform;

/// Surfaces beyond this many share the last layer, where they are ordered by the centres of their bounding boxes.
const MAX_LAYERS: usize = 8;
/// Each layer of glass also costs a copy of the picture, and the far ones add little.
const MAX_GLASS_LAYERS: usize = 5;
/// More placements than this are assumed to overlap.
const MAX_COMPARED: usize = 96;

pub(crate) struct Layers {
    pub count: usize,
    /// The distances in front of the camera between which they lie.
    pub depths: Range<f32>,
}

impl Layers {
    /// `placed` are the see-through placements in view.
    pub fn of(lister: &DrawLister, placed: &[(&Batch, u32)], camera: &CameraUniform) -> Self {
        if placed.is_empty() {
            Self { count: 1, depths: 0.0..1.0 }
        } else {
            cold_path(|| Self::bound(lister, placed, camera))
        }
    }

    fn bound(lister: &DrawLister, placed: &[(&Batch, u32)], camera: &CameraUniform) -> Self {
        let has_blending = placed.iter().any(|(batch, _)| lister.state(batch).is_blended());
        let most = if has_blending { MAX_LAYERS } else { MAX_GLASS_LAYERS };
        let (mut depths, mut rectangles) = (f32::MAX..f32::MIN, Vec::new());
        for &(batch, placement) in placed {
            let aabb = &lister.placements.volumes.boxes[placement as usize];
            let (mut low, mut high) = (Vec2::MAX, Vec2::MIN);
            for corner in 0..8 {
                let signs = Vec3A::from_array([0, 1, 2].map(|axis| (corner >> axis & 1) as f32 * 2.0 - 1.0));
                let point = (aabb.center + aabb.half_size * signs).extend(1.0);
                let (clip, depth) = (camera.clip_from_world * point, camera.depth_plane.dot(point));
                depths = depths.start.min(depth)..depths.end.max(depth);
                let place = clip.truncate().truncate() / clip.w;
                (low, high) = if clip.w > 0.0 { (low.min(place), high.max(place)) } else { (Vec2::MIN, Vec2::MAX) };
            }
            let has_two_sides = lister.sides(batch) == Sides::Both && !lister.state(batch).has_volume;
            let layers = match batch.convexity {
                Convexity::Flat => 1,
                Convexity::Convex => 1 + usize::from(has_two_sides),
                Convexity::Other => most,
            };
            rectangles.push((low, high, layers));
        }
        // Where rectangles overlap most deeply, there is the corner of an overlap of two of them.
        let layers_at = |point: Vec2| {
            let over = rectangles.iter().filter(|(low, high, _)| point.cmpge(*low).all() && point.cmple(*high).all());
            over.map(|(.., layers)| layers).sum::<usize>()
        };
        let corners = rectangles.iter().flat_map(|a| rectangles.iter().map(|b| Vec2::new(a.0.x, b.0.y)));
        let count = if placed.len() > MAX_COMPARED { most } else { corners.map(layers_at).fold(1, usize::max) };

        let margin = 0.1 * (depths.end - depths.start) + 1e-3 * depths.end.abs();
        let nearest = if camera.eye.w > 0.0 { 0.0 } else { f32::MIN };
        Self { count: count.min(most), depths: (depths.start - margin).max(nearest)..depths.end + margin }
    }
}
