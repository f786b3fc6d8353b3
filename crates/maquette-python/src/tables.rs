//! The rows of a model's tables. Each becomes a dictionary, of which Python makes the class of the same name.

use std::collections::BTreeMap;

use maquette::{Factor, Id, Target, Vertices};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::stream::Stream;

/// The name of an enum's variant, without its fields: `TriangleStrip` becomes `triangle_strip`.
fn snake_case(variant: impl std::fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        name.extend((letter.is_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

fn streams(vertices: &Vertices) -> BTreeMap<String, Stream> {
    vertices.iter().map(|(attribute, stream)| (attribute.to_string(), Stream(stream.clone()))).collect()
}

#[derive(IntoPyObject)]
pub struct Node {
    name: Option<String>,
    file_index: Option<u32>,
    parent: Option<usize>,
    mesh: Option<usize>,
    skin: Option<usize>,
    translation: (f32, f32, f32),
    rotation: (f32, f32, f32, f32),
    scale: (f32, f32, f32),
}

impl From<&maquette::Node> for Node {
    fn from(node: &maquette::Node) -> Self {
        Self {
            name: node.name.clone(),
            file_index: node.file_index,
            parent: node.parent.map(Id::index),
            mesh: node.mesh.map(Id::index),
            skin: node.skin.map(Id::index),
            translation: node.transform.translation.into(),
            rotation: node.transform.rotation.into(),
            scale: node.transform.scale.into(),
        }
    }
}

#[derive(IntoPyObject)]
pub struct Mesh {
    name: Option<String>,
    primitives: Vec<Primitive>,
    target_names: Vec<Option<String>>,
}

#[derive(IntoPyObject)]
struct Primitive {
    topology: String,
    material: Option<usize>,
    vertices: BTreeMap<String, Stream>,
    indices: Option<Stream>,
    targets: Vec<BTreeMap<String, Stream>>,
}

impl From<&maquette::Mesh> for Mesh {
    fn from(mesh: &maquette::Mesh) -> Self {
        let primitive = |primitive: &maquette::Primitive| Primitive {
            topology: snake_case(primitive.topology),
            material: primitive.material.map(Id::index),
            vertices: streams(&primitive.vertices),
            indices: primitive.indices.clone().map(Stream),
            targets: primitive.targets.iter().map(streams).collect(),
        };
        Self {
            name: mesh.name.clone(),
            primitives: mesh.primitives.iter().map(primitive).collect(),
            target_names: mesh.targets.iter().map(|target| target.name.clone()).collect(),
        }
    }
}

#[derive(IntoPyObject)]
pub struct Material {
    name: Option<String>,
    shading: String,
    alpha_mode: String,
    double_sided: bool,
    factors: BTreeMap<&'static str, Vec<f32>>,
    textures: BTreeMap<&'static str, Texture>,
}

#[derive(IntoPyObject)]
struct Texture {
    image: usize,
    uv_set: u8,
    uv_transform: Array,
    wrap: (String, String),
}

impl From<&maquette::Material> for Material {
    fn from(material: &maquette::Material) -> Self {
        let texture = |texture: &maquette::TextureRef| Texture {
            image: texture.image.index(),
            uv_set: texture.uv_set,
            uv_transform: Array::rows(texture.transform.rows().into()),
            wrap: texture.sampler.wrap.map(snake_case).into(),
        };
        Self {
            name: material.name.clone(),
            shading: snake_case(material.shading),
            alpha_mode: snake_case(material.alpha_mode),
            double_sided: material.double_sided,
            factors: Factor::ALL.iter().map(|&factor| (factor.info().name, material.factor(factor).into())).collect(),
            textures: material.textures().map(|(slot, used)| (slot.info().name, texture(used))).collect(),
        }
    }
}

#[derive(IntoPyObject)]
pub struct Image {
    name: Option<String>,
    path: Option<String>,
    encoded: Option<Array>,
}

impl From<&maquette::Image> for Image {
    fn from(image: &maquette::Image) -> Self {
        let encoded = image.encoded.as_ref().map(|bytes| Array::view::<u8>(bytes, vec![bytes.len()], vec![1]));
        Self { name: image.name.clone(), path: image.path.clone(), encoded }
    }
}

#[derive(IntoPyObject)]
pub struct Skin {
    name: Option<String>,
    joints: Array,
    inverse_binds: Option<Stream>,
}

impl From<&maquette::Skin> for Skin {
    fn from(skin: &maquette::Skin) -> Self {
        let joints = Array::new(skin.joints.iter().map(|joint| joint.index() as u32).collect(), &[]);
        Self { name: skin.name.clone(), joints, inverse_binds: skin.inverse_binds.clone().map(Stream) }
    }
}

#[derive(IntoPyObject)]
pub struct Clip {
    name: Option<String>,
    start: f32,
    end: f32,
    markers: Vec<(String, f32)>,
}

impl From<&maquette::Clip> for Clip {
    fn from(clip: &maquette::Clip) -> Self {
        let markers = clip.markers.iter().map(|marker| (marker.name.clone(), marker.time)).collect();
        Self { name: clip.name.clone(), start: clip.start, end: clip.end, markers }
    }
}

#[derive(IntoPyObject)]
pub struct Channel {
    table: &'static str,
    index: usize,
    property: String,
    interpolation: String,
    times: Stream,
    values: Stream,
}

impl Channel {
    pub fn new(clip: &maquette::Clip, channel: &maquette::Channel) -> Self {
        let (table, index, property) = match channel.target {
            Target::Weight(node, target) => ("nodes", node.index(), format!("weights[{target}]")),
            Target::Factor(material, factor) => ("materials", material.index(), factor.info().name.to_owned()),
            Target::Uv(material, slot, part) => {
                ("materials", material.index(), format!("{}.uv_{}", slot.info().name, snake_case(part)))
            }
            Target::Light(light, property) => ("lights", light.index(), snake_case(property)),
            Target::Camera(camera, property) => ("cameras", camera.index(), snake_case(property)),
            other => ("nodes", other.node().map_or(0, Id::index), snake_case(other)),
        };
        let curve = &clip.curves[channel.curve];
        let (times, values) = (Stream(curve.times.clone()), Stream(curve.values.clone()));
        Self { table, index, property, interpolation: snake_case(curve.interpolation), times, values }
    }
}
