//! What `info` says of a model, as JSON. The text is made from this.

use std::collections::{BTreeMap, HashMap, HashSet};

use maquette::{
    Clip, Curve, Factor, Id, Image, Interpolation, Material, Mesh, Node, PixelFormat, Pose, Primitive, Scene, Target,
    upload_plan,
};
use maquette_io::image_header;
use serde_json::{Value, json};

use crate::terminal::findings_json;

/// `TriangleStrip` as `triangle strip`.
fn words(name: impl std::fmt::Debug) -> String {
    let name = format!("{name:?}");
    let mut spaced = String::new();
    for letter in name.chars().take_while(char::is_ascii_alphanumeric) {
        spaced.extend((letter.is_uppercase() && !spaced.is_empty()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced
}

/// A float with the digits that it has, and not those of the nearest double.
fn short(number: f32) -> Value {
    number.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

fn shorts(numbers: &[f32]) -> Value {
    numbers.iter().copied().map(short).collect()
}

/// The index that the node has in its file, which is what other tools show.
pub fn node_index(scene: &Scene, node: Id<Node>) -> usize {
    scene[node].file_index.map_or(node.index(), |index| index as usize)
}

fn node(scene: &Scene, id: Id<Node>, node: &Node) -> Value {
    json!({
        "index": node_index(scene, id),
        "name": node.name,
        "parent": node.parent.map(|parent| node_index(scene, parent)),
        "mesh": node.mesh.map(Id::index),
        "skin": node.skin.map(Id::index),
        "camera": node.camera.map(Id::index),
        "light": node.light.map(Id::index),
        "instances": node.instances.as_ref().map(|instances| instances.len()),
        "hidden": node.hidden,
    })
}

fn primitive(primitive: &Primitive) -> Value {
    let (layout, plan) = (primitive.vertices.layout(), upload_plan(primitive));
    let attributes = layout.attributes.iter().map(|placed| {
        let repacked = plan.repacked.iter().find(|(attribute, _)| *attribute == placed.attribute);
        json!({
            "name": placed.attribute.to_string(),
            "format": placed.format.to_string(),
            "stream": placed.buffer,
            "offset": placed.offset,
            "stride": layout.strides[placed.buffer],
            "repacked": repacked.map(|(_, why)| why.to_string()),
        })
    });
    json!({
        "mode": words(primitive.topology),
        "vertices": primitive.vertices.len(),
        "triangles": primitive.triangle_count(),
        "material": primitive.material.map(Id::index),
        "interleaved": layout.is_interleaved(),
        "attributes": Value::from_iter(attributes),
        "indices": primitive.indices.as_ref().map(|indices| json!({ "count": indices.len(), "format": indices.format().to_string() })),
        "indices_repacked": plan.repacked_indices.map(|why| why.to_string()),
        "uploaded_as_stored": plan.repacked.is_empty() && plan.repacked_indices.is_none(),
        "vertex_bytes": plan.vertex_bytes,
        "index_bytes": plan.index_bytes,
    })
}

fn triangles(mesh: &Mesh) -> u64 {
    mesh.primitives.iter().map(|part| part.triangle_count() as u64).sum()
}

fn mesh(mesh: &Mesh, most: usize) -> Value {
    json!({
        "name": mesh.name,
        "triangles": triangles(mesh),
        "primitive_count": mesh.primitives.len(),
        "primitives": Value::from_iter(mesh.primitives.iter().take(most).map(primitive)),
        "morph_targets": Value::from_iter(mesh.targets.iter().map(|target| json!({ "name": target.name, "weight": short(target.weight) }))),
    })
}

fn material(material: &Material) -> Value {
    let stated = Factor::ALL.iter().filter(|factor| material.factor(**factor) != factor.info().default);
    let textures = material
        .textures()
        .map(|(slot, texture)| (slot.info().name, json!({ "image": texture.image.index(), "uv_set": texture.uv_set })));
    json!({
        "name": material.name,
        "shading": words(material.shading),
        "alpha_mode": words(material.alpha_mode),
        "double_sided": material.double_sided,
        "factors": Value::from_iter(stated.map(|factor| (factor.info().name, shorts(material.factor(*factor))))),
        "textures": Value::from_iter(textures),
    })
}

/// The image's format, its size, and the bytes that it takes on a GPU with its mipmaps.
fn measure(image: &Image) -> Option<(String, u32, u32, u64)> {
    let header = image.encoded.as_deref().and_then(image_header);
    let (name, format, width, height) = match (&image.pixels, header) {
        (Some(pixels), _) => {
            (format!("{:?}", pixels.format).to_uppercase(), pixels.format, pixels.width, pixels.height)
        }
        (None, header) => (header?.format.into(), PixelFormat::Rgba8, header?.width, header?.height),
    };
    let levels =
        (0..=width.max(height).ilog2()).map(|level| format.byte_len((width >> level).max(1), (height >> level).max(1)));
    Some((name, width, height, levels.fold(0, u64::saturating_add)))
}

fn image(image: &Image) -> Value {
    let measured = measure(image);
    json!({
        "name": image.name,
        "path": image.path,
        "missing": image.encoded.is_none() && image.pixels.is_none(),
        "format": measured.as_ref().map(|(format, ..)| format),
        "width": measured.as_ref().map(|(_, width, ..)| width),
        "height": measured.as_ref().map(|(_, _, height, _)| height),
        "bytes": image.encoded.as_ref().map(|bytes| bytes.len()),
    })
}

fn interpolation(curve: &Curve) -> &'static str {
    match curve.interpolation {
        Interpolation::Step => "STEP",
        Interpolation::CubicSpline => "CUBICSPLINE",
        _ => "LINEAR",
    }
}

fn path(target: Target) -> String {
    match target {
        Target::Factor(material, factor) => format!("materials[{}].{}", material.index(), factor.info().name),
        Target::Uv(material, slot, property) => {
            format!("materials[{}].{}.{}", material.index(), slot.info().name, words(property))
        }
        Target::Light(light, property) => format!("lights[{}].{}", light.index(), words(property)),
        Target::Camera(camera, property) => format!("cameras[{}].{}", camera.index(), words(property)),
        of_node => words(of_node),
    }
}

fn clip(scene: &Scene, clip: &Clip, with_channels: bool) -> Value {
    let (mut kinds, mut users_of_times, mut implied) = (BTreeMap::new(), HashMap::new(), 0);
    for curve in clip.channels.iter().map(|channel| &clip.curves[channel.curve]) {
        *kinds.entry(interpolation(curve)).or_insert(0) += 1;
        implied += usize::from(curve.interpolation_implied);
    }
    clip.curves.iter().for_each(|curve| *users_of_times.entry(curve.times.identity()).or_insert(0) += 1);
    let mut json = json!({
        "name": clip.name,
        "start": short(clip.start),
        "end": short(clip.end),
        "channel_count": clip.channels.len(),
        "sampler_count": clip.curves.len(),
        "interpolations": kinds,
        "linear_by_default": implied,
        "time_accessors": users_of_times.len(),
        "shared_time_accessors": users_of_times.values().filter(|users| **users > 1).count(),
    });
    if with_channels {
        let channels = clip.channels.iter().map(|channel| {
            let (curve, node) = (&clip.curves[channel.curve], channel.target.node());
            json!({
                "node": node.map(|node| node_index(scene, node)),
                "node_name": node.and_then(|node| scene[node].name.as_ref()).map(|name| name.chars().take(200).collect::<String>()),
                "path": path(channel.target),
                "sampler": channel.curve,
                "interpolation": interpolation(curve),
                "interpolation_stated": !curve.interpolation_implied,
                "keys": curve.times.len(),
            })
        });
        json["channels"] = channels.collect();
    }
    json
}

/// The vertices that are stored and the bytes that are uploaded, counting once what primitives share.
fn geometry_totals(scene: &Scene) -> (u64, Value) {
    let (mut seen_vertices, mut seen_indices) = (HashSet::new(), HashSet::new());
    let [mut count, mut vertices, mut indices, mut targets] = [0u64; 4];
    for part in scene.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let plan = upload_plan(part);
        if seen_vertices.insert(part.vertices.iter().map(|(_, stream)| stream.identity()).collect::<Vec<_>>()) {
            (count, vertices) = (count + part.vertices.len() as u64, vertices + plan.vertex_bytes);
            targets += part
                .targets
                .iter()
                .flat_map(|target| target.iter())
                .map(|(_, deltas)| deltas.len() as u64 * 12)
                .sum::<u64>();
        }
        if part.indices.as_ref().is_none_or(|stream| seen_indices.insert(stream.identity())) {
            indices += plan.index_bytes;
        }
    }
    let used: HashSet<_> =
        scene.materials.iter().flat_map(Material::textures).map(|(_, texture)| texture.image).collect();
    let textures =
        used.into_iter().filter_map(|id| measure(&scene[id])).map(|(.., bytes)| bytes).fold(0, u64::saturating_add);
    let total = (vertices + indices + targets).saturating_add(textures);
    (
        count,
        json!({ "vertices": vertices, "indices": indices, "morph_targets": targets, "textures": textures, "total": total }),
    )
}

/// Lists stop after `most` items, but `counts` has their whole lengths.
pub fn scene(scene: &Scene, most: usize, with_channels: bool) -> Value {
    fn list<T>(items: &[T], most: usize, describe: impl Fn(&T) -> Value) -> Value {
        items.iter().take(most).map(describe).collect()
    }
    let pose = Pose::rest(scene);
    let (bounds, triangles_of): (_, Vec<u64>) = (pose.bounds(), scene.meshes.iter().map(triangles).collect());
    let shown = scene.all::<Node>().filter(|(id, _)| pose.is_shown(*id));
    let shown: u64 =
        shown.filter_map(|(id, node)| Some(triangles_of[node.mesh?.index()] * pose.instance_count(id) as u64)).sum();
    let in_file = |corner: [f32; 3]| match scene.origin {
        [0.0, 0.0, 0.0] => shorts(&corner),
        origin => (0..3).map(|axis| f64::from(corner[axis]) + origin[axis]).collect(),
    };
    let (vertices, gpu_bytes) = geometry_totals(scene);
    json!({
        "ok": true,
        "format": scene.asset.format,
        "generator": scene.asset.generator,
        "copyright": scene.asset.copyright,
        "extensions_used": scene.asset.extensions_used,
        "extensions_required": scene.asset.extensions_required,
        "origin": scene.origin,
        "bounds": (!bounds.is_empty()).then(|| json!({ "min": in_file(bounds.min), "max": in_file(bounds.max), "size": shorts(&bounds.size()) })),
        "triangles": shown,
        "stored_triangles": triangles_of.iter().sum::<u64>(),
        "stored_vertices": vertices,
        "gpu_bytes": gpu_bytes,
        "counts": {
            "nodes": scene.nodes.len(), "meshes": scene.meshes.len(), "materials": scene.materials.len(),
            "images": scene.images.len(), "skins": scene.skins.len(), "clips": scene.clips.len(),
            "cameras": scene.cameras.len(), "lights": scene.lights.len(), "variants": scene.variants.len(),
            "scenes": scene.root_sets.len(),
        },
        "default_scene": scene.shown_root_set().index(),
        "scenes": list(&scene.root_sets, most, |set| {
            json!({ "name": set.name, "roots": list(&set.roots, most, |root| node_index(scene, *root).into()) })
        }),
        "nodes": Value::from_iter(scene.all::<Node>().take(most).map(|(id, item)| node(scene, id, item))),
        "meshes": list(&scene.meshes, most, |item| mesh(item, most)),
        "materials": list(&scene.materials, most, material),
        "images": list(&scene.images, most, image),
        "skins": list(&scene.skins, most, |skin| {
            json!({ "name": skin.name, "joints": skin.joints.len(), "skeleton": skin.skeleton.map(|node| node_index(scene, node)) })
        }),
        "clips": list(&scene.clips, most.max(100), |item| clip(scene, item, with_channels)),
        "cameras": list(&scene.cameras, most, |camera| json!({ "name": camera.name, "type": words(camera.projection) })),
        "lights": list(&scene.lights, most, |light| json!({ "name": light.name, "type": words(light.kind), "intensity": short(light.intensity) })),
        "variants": list(&scene.variants, most, |variant| json!({ "name": variant.name })),
        "findings": findings_json(&scene.findings),
    })
}
