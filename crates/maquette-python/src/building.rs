//! Builds a model of arrays, which Python has checked and packed into bytes.

use std::collections::HashMap;

use maquette::{
    AlphaMode, Attribute, Blob, Component, Error, Factor, Format, Id, Image, Material, Matrix, Mesh, Node, PixelFormat,
    Pixels, Primitive, SceneData, Slot, Stream, TextureRef, Topology, Transform, Vertices,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::invalid;
use crate::model::Model;
use crate::work;

/// A mesh with one material, and the nodes that show it.
#[derive(FromPyObject)]
pub struct Part {
    name: Option<String>,
    /// For each glTF attribute, the floats in a vertex and their bytes.
    attributes: HashMap<String, (u8, PyBackedBytes)>,
    /// 32-bit indices. Without them, the vertices are points.
    faces: Option<PyBackedBytes>,
    factors: HashMap<String, Vec<f32>>,
    /// The width, the height and the RGBA bytes for each slot.
    textures: HashMap<String, (u32, u32, PyBackedBytes)>,
    alpha_mode: String,
    double_sided: bool,
    /// The name and the columns of the world matrix of each node.
    placements: Vec<(Option<String>, Matrix)>,
}

#[pyfunction]
pub fn build(py: Python, parts: Vec<Part>) -> PyResult<Model> {
    work::compute(py, None, move |_| {
        let mut data = SceneData::new();
        parts.into_iter().try_for_each(|part| add_part(&mut data, part))?;
        data.build().map(Model::from)
    })
}

fn add_part(data: &mut SceneData, mut part: Part) -> Result<(), Error> {
    let (material, mut vertices) = (add_material(data, &mut part)?, Vertices::new());
    for (name, (width, bytes)) in part.attributes {
        vertices.insert(Attribute::from_name(&name), Stream::packed(Blob::new(bytes), Format::float(width)));
    }
    let indices = part.faces.map(|bytes| Stream::packed(Blob::new(bytes), Format::new(Component::U32, 1)));
    let topology = if indices.is_some() { Topology::Triangles } else { Topology::Points };
    let mut primitive = Primitive::new(vertices, indices);
    (primitive.topology, primitive.material) = (topology, Some(material));
    let mut mesh = Mesh::new([primitive]);
    mesh.name = part.name;
    let mesh = data.add(mesh);
    for (name, matrix) in part.placements {
        let mut node = Node::with_mesh(mesh, Transform::IDENTITY);
        (node.name, node.matrix) = (name, (matrix != Transform::IDENTITY.to_matrix()).then(|| Box::new(matrix)));
        data.add(node);
    }
    Ok(())
}

fn add_material(data: &mut SceneData, part: &mut Part) -> Result<Id<Material>, Error> {
    let mut material = Material::default();
    material.double_sided = part.double_sided;
    material.alpha_mode = match &*part.alpha_mode {
        "opaque" => AlphaMode::Opaque,
        "mask" => AlphaMode::Mask,
        "blend" => AlphaMode::Blend,
        other => {
            return Err(invalid(format!("the alpha mode must be opaque, mask or blend, and not {other:?}")));
        }
    };
    for &factor in Factor::ALL {
        part.factors.get(factor.info().name).into_iter().for_each(|values| material.set_factor(factor, values));
    }
    for &slot in Slot::ALL {
        if let Some((width, height, bytes)) = part.textures.remove(slot.info().name) {
            let image = data.add(Image::from_pixels(Pixels::new(width, height, PixelFormat::Rgba8, Blob::new(bytes))));
            material.set_texture(slot, Some(TextureRef::new(image)));
        }
    }
    Ok(data.add(material))
}
