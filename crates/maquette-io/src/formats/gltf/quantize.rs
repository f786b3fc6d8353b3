//! Stores vertices in 8 and 16 bits, as `KHR_mesh_quantization` allows.
//!
//! Positions are normalised to a cube around their mesh, and the node's transform or the inverse bind matrices scale
//! them back. A stream that would lose too much precision stays as floats.

use glam::{Mat4, Quat, Vec3};
use maquette_scene::{
    Attribute, Blob, Bounds, Component, Factor, Format, Id, Mesh, Node, SceneData, Stream, Transform, Vertices, codes,
    sort,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::repair::layout::Interleaver;
use super::repair::skins;
use crate::formats::memo::Memo;
use crate::formats::report::Report;

/// If outliers make a mesh's bounds this many times larger than most of its vertices need, its positions are not
/// quantised.
const WILD: f32 = 16.0;

/// From the unit cube to a mesh's own space.
#[derive(Clone, Copy)]
struct Cube {
    corner: Vec3,
    side: f32,
}

/// `stream` with each element, padded to four numbers, turned into `T`s.
fn convert<T: maquette_scene::Numbers, const N: usize>(
    stream: &Stream,
    component: Component,
    convert: impl Fn([f32; 4]) -> [T; N],
) -> Stream
where
    [T; N]: bytemuck::Pod,
{
    let mut values = Vec::with_capacity(stream.len());
    match stream.format().width {
        2 => stream.for_each(|[x, y]| values.push(convert([x, y, 0.0, 0.0]))),
        3 => stream.for_each(|[x, y, z]| values.push(convert([x, y, z, 0.0]))),
        _ => stream.for_each(|element| values.push(convert(element))),
    }
    let format = Format::normalized(component, stream.format().width);
    Stream::new(&Blob::from_values(values.into_flattened()), 0, size_of::<[T; N]>(), stream.len(), format)
        .unwrap_or_else(|_| stream.clone())
}

fn unorm16(value: f32) -> u16 {
    (value * 65535.0 + 0.5) as u16
}

/// `None` if the positions are better left as they are.
fn cube_around(mesh: &Mesh, index: usize, report: &mut Report) -> Option<Cube> {
    let mut seen = FxHashSet::default();
    let positions = mesh.primitives.iter().filter_map(|primitive| primitive.positions());
    let positions: Vec<&Stream> = positions.filter(|stream| seen.insert(stream.identity())).collect();
    if positions.iter().any(|stream| stream.format().component != Component::F32) {
        return None;
    }
    let bounds = positions.iter().map(|stream| Bounds::of_stream(stream)).reduce(Bounds::union)?;
    let side = Vec3::from(bounds.size()).max_element();

    let step = positions.iter().map(|stream| stream.len()).sum::<usize>().div_ceil(4096);
    let sample = positions.iter().flat_map(|stream| (0..stream.len()).step_by(step).map(|at| stream.get::<3>(at)));
    let mut sample: Vec<[f32; 3]> = sample.collect();
    let bulk = [0, 1, 2].map(|axis| {
        sort::by(&mut sample, |a, b| a[axis].total_cmp(&b[axis]));
        let trimmed = sample.len() / 20;
        sample[sample.len() - 1 - trimmed][axis] - sample[trimmed][axis]
    });
    if side > WILD * Vec3::from(bulk).max_element() {
        let message = format!("a few positions lie far outside the rest ({side} across), so all stay as floats");
        report.warn(codes::WILD_VALUES, format!("meshes[{index}]"), message);
        return None;
    }
    side.is_normal().then_some(Cube { corner: bounds.min.into(), side })
}

/// Whether each mesh's positions can be scaled without anything else having to follow.
fn scalable_meshes(data: &SceneData) -> Vec<bool> {
    let mut scalable = vec![None; data.meshes.len()];
    for node in &data.nodes {
        node.mesh.into_iter().for_each(|mesh| *scalable[mesh.index()].get_or_insert(true) &= node.instances.is_none());
    }
    let each = data.meshes.iter().zip(scalable).map(|(mesh, scalable)| {
        let parts = mesh.primitives.iter();
        let mut materials =
            parts.flat_map(|part| part.material.into_iter().chain(part.variants.iter().map(|pair| pair.1)));
        // A volume's thickness is in the mesh's own units.
        scalable == Some(true)
            && mesh.targets.is_empty()
            && materials.all(|id| data[id].scalar(Factor::Thickness) == 0.0)
    });
    each.collect()
}

fn quantize_weights(vertices: &mut Vertices, known: &mut Memo<(), Vec<Stream>>) {
    let sets: Vec<&Stream> = (0..=u8::MAX).map_while(|set| vertices.get(&Attribute::Weights(set))).collect();
    if sets.is_empty() || sets.iter().any(|set| set.format().component != Component::F32) {
        return;
    }
    let shorts = known.of((), &sets, || skins::quantize_weights(&sets, Component::U16));
    (0..=u8::MAX).zip(shorts).for_each(|(set, stream)| vertices.insert(Attribute::Weights(set), stream));
}

fn quantize_stream(attribute: &Attribute, stream: &Stream, cube: Option<Cube>) -> Option<Stream> {
    let is_fraction = || stream.flat_floats().iter().all(|number| (0.0..=1.0).contains(number));
    Some(match attribute {
        Attribute::Position => {
            let Cube { corner, side } = cube?;
            convert(stream, Component::U16, |p| {
                ((Vec3::from_slice(&p) - corner) / side).extend(0.0).to_array().map(unorm16)
            })
        }
        Attribute::Normal | Attribute::Tangent => convert(stream, Component::I8, |[x, y, z, sign]| {
            Vec3::new(x, y, z).normalize_or_zero().extend(sign).to_array().map(|number| (number * 127.0).round() as i8)
        }),
        Attribute::TexCoord(_) if is_fraction() => convert(stream, Component::U16, |[u, v, ..]| [u, v].map(unorm16)),
        Attribute::Color(_) if is_fraction() => convert(stream, Component::U16, |colour| colour.map(unorm16)),
        _ => return None,
    })
}

pub(crate) fn quantize(data: &mut SceneData, report: &mut Report) {
    let (mut streams, mut weights, mut interleaver) = (Memo::default(), Memo::default(), Interleaver::default());
    let mut cubes = Vec::with_capacity(data.meshes.len());
    for (index, scalable) in scalable_meshes(data).into_iter().enumerate() {
        let cube = scalable.then(|| cube_around(&data.meshes[index], index, report)).flatten();
        for primitive in &mut data.meshes[index].primitives {
            let before = primitive.vertices.clone();
            for (attribute, stream) in before.iter().filter(|(_, stream)| stream.format().component == Component::F32) {
                let frame = cube.filter(|_| *attribute == Attribute::Position);
                let key =
                    (attribute.clone(), frame.map(|cube| cube.corner.extend(cube.side).to_array().map(f32::to_bits)));
                let short = streams.of(key, &[stream], || quantize_stream(attribute, stream, cube));
                short.into_iter().for_each(|short| primitive.vertices.insert(attribute.clone(), short));
            }
            quantize_weights(&mut primitive.vertices, &mut weights);
            interleaver.restore(&before, &mut primitive.vertices);
        }
        cubes.push(cube);
    }
    scale_back(data, &cubes);
}

fn scale_back(data: &mut SceneData, cubes: &[Option<Cube>]) {
    let animated = data.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.target.node());
    let joints = data.skins.iter().flat_map(|skin| &skin.joints).copied();
    let in_use: FxHashSet<Id<Node>> =
        data.nodes.iter().filter_map(|node| node.parent).chain(animated).chain(joints).collect();
    let (mut scaled_skins, mut originals) = (FxHashMap::default(), Vec::new());
    for id in (0..data.nodes.len()).map(Id::<Node>::new) {
        let Some((mesh, Cube { corner, side })) = data[id].mesh.and_then(|mesh| Some((mesh, cubes[mesh.index()]?)))
        else {
            continue;
        };
        let mesh_from_cube = Transform { translation: corner.into(), scale: [side; 3], ..Transform::IDENTITY };
        let node = &mut data[id];
        if let Some(skin) = node.skin {
            let scaled = *scaled_skins.entry((skin, mesh)).or_insert_with(|| {
                originals.push(skin);
                let (mut skin, mesh_from_cube) =
                    (data[skin].clone(), Mat4::from_cols_array_2d(&mesh_from_cube.to_matrix()));
                let bind = |joint| {
                    skin.inverse_binds.as_ref().map_or(Mat4::IDENTITY, |binds| Mat4::from_cols_array(&binds.get(joint)))
                };
                let binds =
                    (0..skin.joints.len()).map(|joint| (bind(joint) * mesh_from_cube).to_cols_array()).collect();
                skin.inverse_binds = Some(Stream::from_floats(binds));
                data.add(skin)
            });
            data[id].skin = Some(scaled);
        } else if !in_use.contains(&id) && node.camera.is_none() && node.light.is_none() {
            let Transform { translation, rotation, scale } = node.transform;
            let moved = Vec3::from(translation) + Quat::from_array(rotation) * (Vec3::from(scale) * corner);
            node.transform = Transform { translation: moved.into(), rotation, scale: scale.map(|axis| axis * side) };
        } else {
            node.mesh = None;
            let mut child = Node::with_mesh(mesh, mesh_from_cube);
            child.parent = Some(id);
            data.add(child);
        }
    }
    skins::replace_unused_originals(data, &originals);
}

/// Stores skin weights, joints and colours in 8 bits where they fit, for an encoder that works on each attribute alone. With
/// `direction_bits`, normals and tangents become integers for meshopt's filter, unless Draco is going to take them.
pub(crate) fn shorten(data: &mut SceneData, direction_bits: Option<u32>, draco: bool) {
    let (mut streams, mut weights) = (Memo::default(), Memo::default());
    for primitive in data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let bits = direction_bits.filter(|_| !draco || !primitive.targets.is_empty());
        for (attribute, stream) in primitive.vertices.clone().iter() {
            let short = streams.of((attribute.clone(), bits), &[stream], || shortened(attribute, stream, bits));
            short.into_iter().for_each(|short| primitive.vertices.insert(attribute.clone(), short));
        }
        let vertices = primitive.vertices.clone();
        let sets: Vec<&Stream> = (0..=u8::MAX).map_while(|set| vertices.get(&Attribute::Weights(set))).collect();
        if sets.is_empty() {
            continue;
        }
        let bytes = weights.of((), &sets, || skins::quantize_weights(&sets, Component::U8));
        for (set, bytes) in (0..=u8::MAX).zip(bytes) {
            // A joint whose weight is zero, or was rounded to that, should be zero too.
            let name = Attribute::Joints(set);
            let zeroed = vertices.get(&name).and_then(|joints| {
                streams.of((name.clone(), None), &[joints, &bytes], || Some(weighted_joints(joints, &bytes)))
            });
            zeroed.into_iter().for_each(|joints| primitive.vertices.insert(name.clone(), joints));
            primitive.vertices.insert(Attribute::Weights(set), bytes);
        }
    }
}

fn weighted_joints(joints: &Stream, weights: &Stream) -> Stream {
    let (joints, weights) = (joints.integers(), weights.flat_floats());
    let kept = joints.iter().zip(weights.iter()).map(|(&joint, &weight)| if weight > 0.0 { joint as u16 } else { 0 });
    match kept.clone().map(u8::try_from).collect::<Result<Vec<_>, _>>() {
        Ok(bytes) => Stream::packed(bytes.into(), Format::new(Component::U8, 4)),
        Err(_) => Stream::packed(Blob::from_values(kept.collect()), Format::new(Component::U16, 4)),
    }
}

fn shortened(attribute: &Attribute, stream: &Stream, direction_bits: Option<u32>) -> Option<Stream> {
    let unit = |[x, y, z, sign]: [f32; 4]| Vec3::new(x, y, z).normalize_or(Vec3::Y).extend(sign).to_array();
    Some(match attribute {
        Attribute::Normal | Attribute::Tangent if direction_bits? <= 8 => {
            convert(stream, Component::I8, |vector| unit(vector).map(|along| (along * 127.0).round() as i8))
        }
        Attribute::Normal | Attribute::Tangent => {
            convert(stream, Component::I16, |vector| unit(vector).map(|along| (along * 32767.0).round() as i16))
        }
        Attribute::Color(_) => convert(stream, Component::U8, |color| color.map(|share| (share * 255.0 + 0.5) as u8)),
        _ => return None,
    })
}
