//! The camera of a frame, with its near and far planes fitted to what is in view.

use glam::{Mat4, Vec2, Vec3A, Vec4};
use maquette_scene::Bounds;
use maquette_scene::view::{Figure, Framing, View, Viewpoint, clip_range, corners, is_perspective, projection_matrix};

use super::culling::{Frustum, Visibility};
use super::placements::Placements;
use crate::resources::uniforms::CameraUniform;

/// The view's own viewpoint, or else one that frames `figures`.
pub(crate) fn viewpoint_of(view: &View, figures: &[Figure]) -> Viewpoint {
    view.viewpoint.unwrap_or_else(|| {
        let mut framing = Framing::of(figures);
        let side = framing.best_side();
        if view.ground && view.shadows {
            framing.include_ground();
        }
        framing.viewpoint(side, Some(Framing::Y_FOV), view.aspect())
    })
}

/// The camera's uniform, with the tightest clip planes around the placements and the flat box of the `ground`.
pub(crate) fn fitted_camera(
    viewpoint: &Viewpoint,
    size: [u32; 2],
    placements: &Placements,
    ground: Option<Bounds>,
    reversed_depth: bool,
) -> CameraUniform {
    let aspect = size[0] as f32 / size[1] as f32;
    let world_from_camera = Mat4::from_cols_array_2d(&viewpoint.world_from_camera);
    let camera_from_world = world_from_camera.inverse();
    let depth_plane = -camera_from_world.row(2);
    let depths = |bounds: Bounds| {
        let depths = corners(bounds).map(|corner| depth_plane.dot(corner.extend(1.0)));
        depths.clone().fold(f32::INFINITY, f32::min)..depths.fold(f32::NEG_INFINITY, f32::max)
    };
    let mut content = depths(placements.bounds.unwrap_or(Bounds::EMPTY));
    if content.start < 0.01 * content.end && is_perspective(viewpoint) {
        // The camera is inside or next to the scene, so the near plane is fitted to the placements in the frustum.
        let frustum = Frustum::new(&(projection_matrix(viewpoint, aspect, 1.0..2.0, false) * camera_from_world));
        let forward = Vec3A::from_vec4(depth_plane);
        let shown = placements
            .volumes
            .boxes
            .iter()
            .zip(&placements.volumes.visibilities)
            .filter(|(_, visibility)| **visibility != Visibility::Hidden);
        let in_view = shown.map(|(aabb, _)| aabb).filter(|aabb| frustum.touches(aabb));
        let nearest = in_view.map(|aabb| forward.dot(aabb.center) + depth_plane.w - forward.abs().dot(aabb.half_size));
        // A box around the camera would put the near plane at zero and lose all depth precision, so such a box counts
        // as starting at a small fraction of the far distance.
        let surrounding = 2e-5 * content.end;
        content.start = nearest.map(|depth| if depth > 0.0 { depth } else { surrounding }).fold(content.end, f32::min);
    }
    if let Some(bounds) = ground {
        let ground = depths(bounds);
        let [x, y] = viewpoint.half_extent(aspect);
        let under_eye = (world_from_camera.w_axis.y - bounds.min[1]).abs() / (1.0 + x * x + y * y).sqrt();
        let nearest = if is_perspective(viewpoint) { ground.start.max(under_eye) } else { ground.start };
        content = content.start.min(nearest)..content.end.max(ground.end);
    }
    let clip_from_camera = projection_matrix(viewpoint, aspect, clip_range(viewpoint, content), reversed_depth);
    let eye = if is_perspective(viewpoint) { world_from_camera.w_axis } else { world_from_camera.z_axis };
    let view_from_camera = Mat4::from_cols(clip_from_camera.row(0), clip_from_camera.row(1), Vec4::NEG_Z, Vec4::W);
    let world_from_view = world_from_camera * view_from_camera.transpose().inverse();
    let pixel = 2.0 / Vec2::new(size[0] as f32, size[1] as f32);
    CameraUniform {
        clip_from_world: clip_from_camera * camera_from_world,
        eye,
        depth_plane,
        world_from_view,
        pixel,
        pixel_in_world: world_from_view.y_axis.length() * pixel.y,
        exposure: 1.0,
        ..CameraUniform::default()
    }
}
