//! Sums of the vertex colours and texture coordinates, in a form that no welding or reordering changes.

use std::collections::BTreeMap;

use glam::{DVec3, DVec4};
use maquette_scene::{Id, Material, Node, Pose, Primitive};

/// Four components of colour, each as its distance from white, and two of texture coordinates.
type Values = [f32; 6];

/// The integrals of each of [`Values`] over a surface.
#[derive(Clone, Copy, Default)]
pub(super) struct Paint {
    /// Weighted by the position's three coordinates, and by 1.
    moments: [DVec4; 6],
    magnitudes: [f64; 6],
}

/// The values at each vertex, or `None` if all are zero. The coordinates are those of the material's first texture,
/// after its transform, since tools that quantise them put their scale there.
fn values(pose: &Pose, node: Id<Node>, primitive: &Primitive) -> Option<Vec<Values>> {
    let texture = primitive.material.and_then(|material| pose.scene()[material].textures().next());
    let uvs = texture.and_then(|(_, texture)| pose.posed_uvs(node, primitive, texture.uv_set).zip(Some(texture)));
    let colors = pose.posed_colors(node, primitive);
    (colors.is_some() || uvs.is_some()).then_some(())?;
    let at = |vertex: usize| {
        let mut values = Values::default();
        if let Some(colors) = &colors {
            values.iter_mut().zip(colors[vertex]).for_each(|(value, part)| *value = 1.0 - part);
        }
        if let Some((uvs, texture)) = &uvs {
            let [u, v] = uvs[vertex];
            [values[4], values[5]] = texture.transform.rows().map(|row| row[0] * u + row[1] * v + row[2]);
        }
        values
    };
    Some((0..primitive.vertices.len()).map(at).collect())
}

impl Paint {
    /// The paint of each material in `pose`. Positions are moved by `shift`, and measured in units of `size`.
    pub fn of(pose: &Pose, shift: [f64; 3], size: f64) -> BTreeMap<Option<Id<Material>>, Self> {
        let (scene, mut all) = (pose.scene(), BTreeMap::<_, Self>::new());
        let shown = scene.all::<Node>().filter(|&(id, _)| pose.is_shown(id));
        for (id, mesh) in shown.filter_map(|(id, node)| Some((id, node.mesh?))) {
            for primitive in &scene[mesh].primitives {
                let Some(values) = values(pose, id, primitive) else { continue };
                let (paint, triangles) = (all.entry(primitive.material).or_default(), primitive.triangles());
                for copy in pose.posed_vertices(id, primitive) {
                    let corner = |vertex: u32| {
                        let position = DVec3::from(copy.positions[vertex as usize].map(f64::from)) + DVec3::from(shift);
                        (position / size, values[vertex as usize])
                    };
                    triangles.iter().for_each(|triangle| paint.add(triangle.map(corner)));
                }
            }
        }
        all
    }

    fn add(&mut self, corners: [(DVec3, Values); 3]) {
        let [a, b, c] = corners.map(|(position, _)| position);
        let area = (b - a).cross(c - a).length() / 2.0;
        for (position, values) in corners {
            // This weight makes the sum exact for values that vary linearly, so it does not depend on the tessellation.
            let weight = ((a + b + c + position) / 4.0).extend(1.0) * area / 3.0;
            for (index, value) in
                values.into_iter().map(f64::from).enumerate().filter(|(_, value)| (value * area).is_finite())
            {
                self.moments[index] += weight * value;
                self.magnitudes[index] += weight.w * value.abs();
            }
        }
    }

    pub fn join(&mut self, other: &Self) {
        self.moments.iter_mut().zip(other.moments).for_each(|(own, other)| *own += other);
        self.magnitudes.iter_mut().zip(other.magnitudes).for_each(|(own, other)| *own += other);
    }

    /// Names what differs by more than `share`, on a surface of this `area`.
    pub fn difference(&self, other: &Self, area: f64, share: f64) -> Option<&'static str> {
        let differs = |&index: &usize| {
            let slack = share * (self.magnitudes[index].max(other.magnitudes[index]) + 0.25 * area);
            !self.moments[index].abs_diff_eq(other.moments[index], slack)
        };
        (0..6).find(differs).map(|index| if index < 4 { "vertex colours" } else { "texture coordinates" })
    }
}
