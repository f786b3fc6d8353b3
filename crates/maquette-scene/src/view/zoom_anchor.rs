//! Finds the point of a model that a zoom approaches.

use glam::{Mat4, Vec2, Vec3};

use super::figure::Figure;
use super::framing::shown_meshes;
use super::viewpoint::{Viewpoint, is_perspective};
use crate::{Id, Node};

/// The camera stops this share of a mesh's size in front of it.
const CLEARANCE: f32 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(super) struct ZoomAnchor {
    pub point: Vec3,
    /// The least depth at which the camera may see the point.
    pub closest: f32,
}

/// Gives the surface that a camera sees at a cursor: the index of its figure, its node, and its point in the world.
pub(super) type Picker<'a> = &'a mut dyn FnMut(&Viewpoint, [f32; 2]) -> Option<(usize, Id<Node>, [f32; 3])>;

/// A [`Picker`]'s answer, found by casting a ray on the CPU.
pub(super) fn pick_by_ray(
    figures: &[Figure],
    viewpoint: &Viewpoint,
    [right, up]: [f32; 2],
) -> Option<(usize, Id<Node>, [f32; 3])> {
    // In a picture of two by two pixels, a pixel is the cursor's unit.
    let (origin, direction) = viewpoint.ray([2, 2], [1.0 + right, 1.0 - up]);
    figures.iter().enumerate().find_map(|(index, figure)| {
        let world_from_scene = Mat4::from_cols_array_2d(&figure.transform);
        let scene_from_world = world_from_scene.inverse();
        let origin = scene_from_world.transform_point3(origin.into());
        let hit = figure.pose.pick(origin.into(), scene_from_world.transform_vector3(direction.into()).into())?;
        Some((index, hit.node, world_from_scene.transform_point3(hit.position.into()).into()))
    })
}

impl ZoomAnchor {
    /// The surface under `cursor`. If there is none, the vertex that is nearest to the cursor, or what hides that.
    pub fn find(viewpoint: &Viewpoint, cursor: Vec2, figures: &[Figure], pick: Picker) -> Option<Self> {
        let mut under = |place: Vec2| {
            let (figure, node, point) = pick(viewpoint, place.into())?;
            Some(Self::on(&figures[figure], node, point.into()))
        };
        under(cursor).or_else(|| {
            let (place, vertex) = Self::nearest_vertex(viewpoint, cursor, figures)?;
            // Beside the model, a ray or a pixel may just miss the vertex, and meet something far behind it.
            let depth = |anchor: &Self| anchor.point.dot(-Vec3::from_slice(&viewpoint.world_from_camera[2]));
            under(place).filter(|hiding| depth(hiding) < depth(&vertex)).or(Some(vertex))
        })
    }

    /// The anchor at `point` of the world, which is on `node`'s mesh.
    fn on(figure: &Figure, node: Id<Node>, point: Vec3) -> Self {
        let world_from_scene = Mat4::from_cols_array_2d(&figure.transform);
        let size = world_from_scene.transform_vector3(figure.pose.node_bounds(node).size().into()).length();
        Self { point, closest: (CLEARANCE * size).max(1e-4 * point.abs().max_element()).max(1e-12) }
    }

    /// The vertex in front of the camera that is nearest to `cursor`, and its place in the picture.
    fn nearest_vertex(viewpoint: &Viewpoint, cursor: Vec2, figures: &[Figure]) -> Option<(Vec2, Self)> {
        let camera_from_world = Mat4::from_cols_array_2d(&viewpoint.world_from_camera).inverse();
        let (half_height, has_perspective) = (viewpoint.half_extent(1.0)[1], is_perspective(viewpoint));
        let (mut least, mut nearest) = (f32::INFINITY, None);
        for figure in figures {
            let camera_from_scene = camera_from_world * Mat4::from_cols_array_2d(&figure.transform);
            for (node, mesh) in shown_meshes(figure.pose) {
                for primitive in &mesh.primitives {
                    for posed in figure.pose.posed_vertices(node, primitive) {
                        for &position in posed.positions.iter() {
                            let seen = camera_from_scene.transform_point3(position.into());
                            let scale = half_height * if has_perspective { -seen.z } else { 1.0 };
                            let place = Vec2::new(seen.x, seen.y) / scale;
                            if scale > 0.0 && place.distance_squared(cursor) < least {
                                (least, nearest) =
                                    (place.distance_squared(cursor), Some((place, figure, node, position)));
                            }
                        }
                    }
                }
            }
        }
        let (place, figure, node, position) = nearest?;
        Some((
            place,
            Self::on(figure, node, Mat4::from_cols_array_2d(&figure.transform).transform_point3(position.into())),
        ))
    }
}
