//! The arrays of a `Mesh` prim: its points, faces, primvars, skin weights and blend shapes.

use std::rc::Rc;

use maquette_scene::{AlphaMode, Attribute, Bounds, Error, Id, Material, Mesh, Primitive, Skin, Stream};
use rustc_hash::FxHashMap;

use super::author::{Properties, PropertyMap, float_array, int_array, matrices, token};
use super::materials::uv_name;
use super::skeleton::{Binding, for_each_influence};
use crate::formats::mesh::posed::base_color;
use crate::formats::mesh::vertices::{allocate, gather, normal_stream, unit};
use crate::formats::usd::layer::{Scalar, Value};
use crate::limits::Budget;

/// The properties of a mesh prim that do not depend on where it is, and those of each of its blend shapes.
pub(super) struct Geometry {
    pub mesh: PropertyMap,
    pub shapes: Vec<PropertyMap>,
}

/// A mesh, one of its primitives, its skin, and the joint for vertices without weights.
type Key = (Id<Mesh>, usize, Option<Id<Skin>>, Option<u32>);

/// Nodes that show the same mesh share its arrays.
pub(super) type Geometries = FxHashMap<Key, Rc<Geometry>>;

/// The vertices that a primitive's triangles use, which become the points.
struct Points<'a> {
    vertices: Vec<u32>,
    budget: &'a Budget,
}

impl Points<'_> {
    /// The value of each point, in which what is not finite is zero.
    fn of<const N: usize>(&self, stream: &Stream) -> Result<Vec<[f32; N]>, Error>
    where
        [f32; N]: bytemuck::Zeroable,
    {
        self.budget.spend((4 * N * stream.len()) as u64)?;
        let values = stream.floats::<N>();
        gather(&self.vertices, self.budget, |&vertex| {
            values[vertex as usize].map(|part| if part.is_finite() { part } else { 0.0 })
        })
    }
}

impl Geometry {
    pub fn of(
        primitive: &Primitive,
        material: &Material,
        skin: Option<(&Binding, u32)>,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let (vertices, mut mesh) = (&primitive.vertices, PropertyMap::new());
        budget.spend(28 * primitive.triangle_count() as u64)?;
        let mut corners = primitive.triangles().as_flattened().to_vec();
        let mut point_of: Vec<u32> = allocate(vertices.len(), budget)?;
        corners.iter().for_each(|&vertex| point_of[vertex as usize] = 1);
        let points = Points {
            vertices: (0..vertices.len() as u32).filter(|&vertex| point_of[vertex as usize] == 1).collect(),
            budget,
        };
        (0..).zip(&points.vertices).for_each(|(point, &vertex)| point_of[vertex as usize] = point);
        corners.iter_mut().for_each(|corner| *corner = point_of[*corner as usize]);

        let mut properties = Properties(&mut mesh);
        let positions =
            primitive.positions().map(|positions| points.of::<3>(positions)).transpose()?.unwrap_or_default();
        let normals = vertices.get(&Attribute::Normal).map(|normals| points.of::<3>(normals)).transpose()?;
        let normals =
            normals.and_then(|normals| normal_stream(normals.into_iter().map(unit).collect(), &positions, &corners));
        if let Some(normals) = &normals {
            properties.set_for_points("normal3f[] normals", float_array(normals.floats::<3>().into_owned()), 1);
        }
        let mut bounds = Bounds::EMPTY;
        positions.iter().for_each(|&position| bounds.include(position));
        properties.set("float3[] extent", float_array(vec![bounds.min, bounds.max]));
        properties.set("point3f[] points", float_array(positions));
        properties.set("int[] faceVertexCounts", int_array(vec![3; corners.len() / 3]));
        properties.set("int[] faceVertexIndices", int_array(corners));
        properties.set("uniform token subdivisionScheme", token("none"));
        properties.set("uniform bool doubleSided", Value::from_number(Scalar::Bool, material.double_sided.into()));
        for (attribute, stream) in vertices.iter() {
            match *attribute {
                Attribute::TexCoord(set) => {
                    let uvs = points.of::<2>(stream)?.into_iter().map(|[u, v]| [u, 1.0 - v]).collect();
                    properties.set_for_points(&format!("texCoord2f[] primvars:{}", uv_name(set)), float_array(uvs), 1);
                }
                Attribute::Color(0) => {
                    set_colors(&mut properties, &points.of::<4>(stream)?, stream.format().width == 4, material)
                }
                _ => {}
            }
        }
        if let Some((binding, own_joint)) = skin {
            set_influences(&mut properties, primitive, &points, binding, own_joint)?;
        }
        let shapes = primitive.targets.iter().map(|target| {
            let normals = target.get(&Attribute::Normal).filter(|_| normals.is_some());
            blend_shape(&points, target.get(&Attribute::Position), normals)
        });
        Ok(Self { shapes: shapes.collect::<Result<_, _>>()?, mesh })
    }
}

/// A shader cannot multiply a primvar, so the material's colour is multiplied in here.
fn set_colors(properties: &mut Properties, colors: &[[f32; 4]], has_alpha: bool, material: &Material) {
    let factor = base_color(material);
    let tinted = colors.iter().map(|color| [0, 1, 2].map(|lane| color[lane] * factor[lane]));
    properties.set_for_points("color3f[] primvars:displayColor", float_array(tinted.collect()), 1);
    if has_alpha && material.alpha_mode != AlphaMode::Opaque {
        let opacities = colors.iter().map(|color| [color[3] * factor[3]]).collect();
        properties.set_for_points("float[] primvars:displayOpacity", float_array(opacities), 1);
    }
}

fn set_influences(
    properties: &mut Properties,
    primitive: &Primitive,
    points: &Points,
    binding: &Binding,
    own_joint: u32,
) -> Result<(), Error> {
    let (count, budget) = (primitive.vertices.len(), points.budget);
    let mut counts: Vec<u16> = allocate(count, budget)?;
    for_each_influence(primitive, binding.joints.len(), |vertex, _, _| counts[vertex] += 1);
    let size = counts.iter().copied().max().map_or(1, usize::from).max(1);
    let mut pulls: Vec<(u32, f32)> = allocate(count * size, budget)?;
    counts.fill(0);
    for_each_influence(primitive, binding.joints.len(), |vertex, joint, weight| {
        pulls[vertex * size + usize::from(counts[vertex])] = (binding.joints[joint], weight);
        counts[vertex] += 1;
    });
    budget.spend(8 * (points.vertices.len() * size) as u64)?;
    let (mut joints, mut weights) = (Vec::new(), Vec::new());
    for &vertex in &points.vertices {
        let row = &mut pulls[vertex as usize * size..][..size];
        if row[0].1 == 0.0 {
            row[0] = (own_joint, 1.0);
        }
        // A player that takes fewer joints takes the first.
        row.sort_by(|a, b| b.1.total_cmp(&a.1));
        let total: f64 = row.iter().map(|(_, weight)| f64::from(*weight)).sum();
        joints.extend(row.iter().map(|(joint, _)| joint));
        weights.extend(row.iter().map(|(_, weight)| [(f64::from(*weight) / total) as f32]));
    }
    properties.set_for_points("int[] primvars:skel:jointIndices", int_array(joints), size);
    properties.set_for_points("float[] primvars:skel:jointWeights", float_array(weights), size);
    properties.set("matrix4d primvars:skel:geomBindTransform", matrices(false, [binding.bind_from_mesh]));
    Ok(())
}

/// A blend shape with only the points that it moves. It has at least one, since no indices would mean all points.
fn blend_shape(points: &Points, offsets: Option<&Stream>, normals: Option<&Stream>) -> Result<PropertyMap, Error> {
    let offsets =
        offsets.map_or_else(|| allocate(points.vertices.len(), points.budget), |offsets| points.of::<3>(offsets))?;
    let normals = normals.map(|normals| points.of::<3>(normals)).transpose()?;
    let moves = |&point: &usize| {
        offsets[point] != [0.0; 3] || normals.as_ref().is_some_and(|normals| normals[point] != [0.0; 3])
    };
    let mut moved = Vec::from_iter((0..offsets.len()).filter(moves));
    moved.extend(moved.is_empty().then_some(0));
    let (mut shape, chosen) =
        (PropertyMap::new(), |all: &[[f32; 3]]| float_array(moved.iter().map(|&point| all[point]).collect()));
    let mut properties = Properties(&mut shape);
    properties.set("uniform vector3f[] offsets", chosen(&offsets));
    normals.iter().for_each(|normals| properties.set("uniform vector3f[] normalOffsets", chosen(normals)));
    properties.set("uniform int[] pointIndices", int_array(moved.iter().map(|&point| point as u32).collect()));
    Ok(shape)
}
