//! A posed model as one triangle mesh.

use maquette_scene::{Error, Node, Pose, codes};

/// The triangles of a pose, as [`world_triangles`] gives them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Triangles {
    /// The positions in world space, relative to [`SceneData::origin`](crate::SceneData::origin).
    pub positions: Vec<[f32; 3]>,
    /// The corners of each triangle, counter-clockwise from its front.
    pub corners: Vec<[u32; 3]>,
}

/// The triangles that an OBJ of `pose` holds: those of every instance, skinned and morphed, without points and lines.
///
/// Each primitive's vertices keep their order. Those that none of its triangles uses are left out.
pub fn world_triangles(pose: &Pose) -> Result<Triangles, Error> {
    let (scene, mut all) = (pose.scene(), Triangles::default());
    let mut left_out = Vec::<bool>::with_capacity(scene.nodes.len());
    for (id, node) in scene.all::<Node>() {
        let is_hidden = pose.is_hidden(id) && !node.hiding_is_display_only;
        left_out.push(is_hidden || node.parent.map_or(!pose.is_in_root_set(id), |parent| left_out[parent.index()]));
        let Some(mesh) = node.mesh.filter(|_| !left_out[id.index()]) else { continue };
        for primitive in scene[mesh].primitives.iter().filter(|primitive| primitive.triangle_count() > 0) {
            let triangles = primitive.triangles();
            let (used, new_index) = used_vertices(&triangles, primitive.vertices.len());
            all.reserve(used.len(), triangles.len(), pose.instance_count(id))?;
            for posed in pose.posed_vertices(id, primitive) {
                let first = all.positions.len() as u32;
                all.positions.extend(used.iter().map(|&vertex| posed.positions[vertex]));
                all.corners.extend(triangles.iter().map(|&[a, b, c]| {
                    if posed.mirrored { [a, c, b] } else { [a, b, c] }.map(|corner| first + new_index[corner as usize])
                }));
            }
        }
    }
    Ok(all)
}

/// The vertices that `triangles` use, in order, and for each vertex its index among those.
fn used_vertices(triangles: &[[u32; 3]], vertex_count: usize) -> (Vec<usize>, Vec<u32>) {
    let mut new_index = vec![u32::MAX; vertex_count];
    triangles.as_flattened().iter().for_each(|&corner| new_index[corner as usize] = 0);
    let used: Vec<usize> = (0..vertex_count).filter(|&vertex| new_index[vertex] == 0).collect();
    used.iter().enumerate().for_each(|(index, &vertex)| new_index[vertex] = index as u32);
    (used, new_index)
}

impl Triangles {
    fn reserve(&mut self, vertices: usize, triangles: usize, instances: usize) -> Result<(), Error> {
        let (vertices, triangles) = (vertices.saturating_mul(instances), triangles.saturating_mul(instances));
        let fits = u32::try_from(self.positions.len().saturating_add(vertices)).is_ok()
            && self.positions.try_reserve(vertices).is_ok()
            && self.corners.try_reserve(triangles).is_ok();
        let too_many = || Error::new("with all its instances, the model is too large for one mesh in memory");
        if fits { Ok(()) } else { Err(too_many().with_code(codes::OUT_OF_MEMORY)) }
    }
}
