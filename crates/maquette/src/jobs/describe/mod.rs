//! Describes a model: its nodes, meshes, materials and other objects, its vertex layouts and its GPU memory use.

pub(crate) mod description;
pub(crate) mod facts;

use std::collections::{BTreeMap, HashMap, HashSet};

use maquette_io::image_header;
use maquette_scene::{
    Clip, Curve, Factor, Id, Image, Interpolation, Material, Mesh, Node, PixelFormat, Pose, Primitive, Scene, Target,
    upload_plan,
};

use description::{
    AttributeInfo, BoundsInfo, CameraInfo, ChannelInfo, ClipInfo, Description, GpuBytes, ImageInfo, IndicesInfo,
    LightInfo, MaterialInfo, MeshInfo, MorphTargetInfo, NodeInfo, PrimitiveInfo, SceneInfo, SkinInfo, TextureInfo,
    VariantInfo,
};

/// How much [`describe`] lists. By default it lists everything but the channels of clips.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct DescribeOptions {
    /// Truncates each list to this many items. The limit for the list of clips is never below 100.
    pub most: Option<usize>,
    /// Lists each clip's channels.
    pub channels: bool,
}

/// Formats an enum variant's name as lower-case words: `TriangleStrip` becomes `triangle strip`.
fn words(name: impl std::fmt::Debug) -> String {
    let name = format!("{name:?}");
    let mut spaced = String::new();
    for letter in name.chars().take_while(char::is_ascii_alphanumeric) {
        spaced.extend((letter.is_uppercase() && !spaced.is_empty()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced
}

/// Converts `number` to the `f64` with the same decimal digits, so that 0.1 does not print as 0.10000000149.
fn same_digits(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}

/// The index that the node has in its file, which is what other tools show.
pub(crate) fn node_index(scene: &Scene, node: Id<Node>) -> usize {
    scene[node].file_index.map_or(node.index(), |index| index as usize)
}

fn node(scene: &Scene, id: Id<Node>, node: &Node) -> NodeInfo {
    NodeInfo {
        index: node_index(scene, id),
        name: node.name.clone(),
        parent: node.parent.map(|parent| node_index(scene, parent)),
        mesh: node.mesh.map(Id::index),
        skin: node.skin.map(Id::index),
        camera: node.camera.map(Id::index),
        light: node.light.map(Id::index),
        instances: node.instances.as_ref().map(|instances| instances.len()),
        hidden: node.hidden,
    }
}

fn primitive(primitive: &Primitive) -> PrimitiveInfo {
    let (layout, plan) = (primitive.vertices.layout(), upload_plan(primitive));
    let attributes = layout.attributes.iter().map(|placed| {
        let repacked = plan.repacked.iter().find(|(attribute, _)| *attribute == placed.attribute);
        AttributeInfo {
            name: placed.attribute.to_string(),
            format: placed.format.to_string(),
            stream: placed.buffer,
            offset: placed.offset,
            stride: layout.strides[placed.buffer],
            repacked: repacked.map(|(_, why)| why.to_string()),
        }
    });
    let indices = primitive.indices.as_ref();
    PrimitiveInfo {
        mode: words(primitive.topology),
        vertices: primitive.vertices.len(),
        triangles: primitive.triangle_count(),
        material: primitive.material.map(Id::index),
        interleaved: layout.is_interleaved(),
        attributes: attributes.collect(),
        indices: indices.map(|indices| IndicesInfo { count: indices.len(), format: indices.format().to_string() }),
        indices_repacked: plan.repacked_indices.map(|why| why.to_string()),
        uploaded_as_stored: plan.repacked.is_empty() && plan.repacked_indices.is_none(),
        vertex_bytes: plan.vertex_bytes,
        index_bytes: plan.index_bytes,
    }
}

fn triangles(mesh: &Mesh) -> u64 {
    mesh.primitives.iter().map(|part| part.triangle_count() as u64).sum()
}

fn mesh(mesh: &Mesh, most: usize) -> MeshInfo {
    let targets =
        mesh.targets.iter().map(|target| MorphTargetInfo { name: target.name.clone(), weight: target.weight });
    MeshInfo {
        name: mesh.name.clone(),
        triangles: triangles(mesh),
        primitive_count: mesh.primitives.len(),
        primitives: list(&mesh.primitives, most, primitive),
        morph_targets: targets.collect(),
    }
}

fn material(material: &Material) -> MaterialInfo {
    let stated = Factor::ALL.iter().filter(|factor| material.factor(**factor) != factor.info().default);
    let textures = material.textures().map(|(slot, texture)| {
        (slot.info().name, TextureInfo { image: texture.image.index(), uv_set: texture.uv_set })
    });
    MaterialInfo {
        name: material.name.clone(),
        shading: words(material.shading),
        alpha_mode: words(material.alpha_mode),
        double_sided: material.double_sided,
        factors: stated.map(|factor| (factor.info().name, material.factor(*factor).to_vec())).collect(),
        textures: textures.collect(),
    }
}

/// Returns the image's format name, width, height, and size in bytes on a GPU including mipmaps.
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

fn image(image: &Image) -> ImageInfo {
    let measured = measure(image);
    ImageInfo {
        name: image.name.clone(),
        path: image.path.clone(),
        missing: image.encoded.is_none() && image.pixels.is_none(),
        width: measured.as_ref().map(|(_, width, ..)| *width),
        height: measured.as_ref().map(|(_, _, height, _)| *height),
        format: measured.map(|(format, ..)| format),
        bytes: image.encoded.as_ref().map(|bytes| bytes.len()),
    }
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
        Target::Weight(_, target) => format!("weights[{target}]"),
        of_node => words(of_node),
    }
}

fn clip(scene: &Scene, clip: &Clip, with_channels: bool) -> ClipInfo {
    let (mut kinds, mut users_of_times, mut implied) = (BTreeMap::new(), HashMap::new(), 0);
    for curve in clip.channels.iter().map(|channel| &clip.curves[channel.curve]) {
        *kinds.entry(interpolation(curve)).or_insert(0) += 1;
        implied += usize::from(curve.interpolation_implied);
    }
    clip.curves.iter().for_each(|curve| *users_of_times.entry(curve.times.identity()).or_insert(0) += 1);
    let channels = clip.channels.iter().map(|channel| {
        let (curve, node) = (&clip.curves[channel.curve], channel.target.node());
        ChannelInfo {
            node: node.map(|node| node_index(scene, node)),
            node_name: node.and_then(|node| scene[node].name.as_ref()).map(|name| name.chars().take(200).collect()),
            path: path(channel.target),
            sampler: channel.curve,
            interpolation: interpolation(curve),
            interpolation_stated: !curve.interpolation_implied,
            keys: curve.times.len(),
        }
    });
    ClipInfo {
        name: clip.name.clone(),
        start: clip.start,
        end: clip.end,
        channel_count: clip.channels.len(),
        sampler_count: clip.curves.len(),
        interpolations: kinds,
        linear_by_default: implied,
        time_accessors: users_of_times.len(),
        shared_time_accessors: users_of_times.values().filter(|users| **users > 1).count(),
        channels: with_channels.then(|| channels.collect()),
    }
}

/// Returns the number of stored vertices and the GPU memory use. Data that primitives share is counted once.
fn geometry_totals(scene: &Scene) -> (u64, GpuBytes) {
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
    (count, GpuBytes { vertices, indices, morph_targets: targets, textures, total })
}

fn list<T, U>(items: &[T], most: usize, describe: impl Fn(&T) -> U) -> Vec<U> {
    items.iter().take(most).map(describe).collect()
}

/// The bounding box in the file's coordinates.
fn bounds(pose: &Pose) -> Option<BoundsInfo> {
    let in_file = |corner: [f32; 3]| match pose.scene().origin {
        [0.0, 0.0, 0.0] => corner.map(same_digits),
        origin => std::array::from_fn(|axis| f64::from(corner[axis]) + origin[axis]),
    };
    let bounds = Some(pose.bounds()).filter(|bounds| !bounds.is_empty())?;
    Some(BoundsInfo { min: in_file(bounds.min), max: in_file(bounds.max), size: bounds.size().map(same_digits) })
}

fn shown_triangles(pose: &Pose) -> u64 {
    let (scene, triangles_of): (_, Vec<u64>) = (pose.scene(), pose.scene().meshes.iter().map(triangles).collect());
    let shown = scene.all::<Node>().filter(|(id, _)| pose.is_shown(*id));
    shown.filter_map(|(id, node)| Some(triangles_of[node.mesh?.index()] * pose.instance_count(id) as u64)).sum()
}

/// The triangles that the default scene draws, with every instance counted.
pub(crate) fn drawn_triangles(scene: &Scene) -> u64 {
    shown_triangles(&Pose::rest(scene))
}

/// Describes `scene`. Its images need not be decoded.
pub fn describe(scene: &Scene, options: &DescribeOptions) -> Description {
    let (pose, most) = (Pose::rest(scene), options.most.unwrap_or(usize::MAX));
    let (stored_vertices, gpu_bytes) = geometry_totals(scene);
    Description {
        format: scene.asset.format.clone(),
        generator: scene.asset.generator.clone(),
        copyright: scene.asset.copyright.clone(),
        extensions_used: scene.asset.extensions_used.clone(),
        extensions_required: scene.asset.extensions_required.clone(),
        origin: scene.origin,
        bounds: bounds(&pose),
        triangles: shown_triangles(&pose),
        stored_triangles: scene.meshes.iter().map(triangles).sum(),
        stored_vertices,
        gpu_bytes,
        counts: BTreeMap::from([
            ("scenes", scene.root_sets.len()),
            ("nodes", scene.nodes.len()),
            ("meshes", scene.meshes.len()),
            ("materials", scene.materials.len()),
            ("images", scene.images.len()),
            ("skins", scene.skins.len()),
            ("clips", scene.clips.len()),
            ("cameras", scene.cameras.len()),
            ("lights", scene.lights.len()),
            ("variants", scene.variants.len()),
        ]),
        default_scene: scene.shown_root_set().index(),
        scenes: list(&scene.root_sets, most, |set| SceneInfo {
            name: set.name.clone(),
            roots: list(&set.roots, most, |root| node_index(scene, *root)),
        }),
        nodes: scene.all::<Node>().take(most).map(|(id, item)| node(scene, id, item)).collect(),
        meshes: list(&scene.meshes, most, |item| mesh(item, most)),
        materials: list(&scene.materials, most, material),
        images: list(&scene.images, most, image),
        skins: list(&scene.skins, most, |skin| SkinInfo {
            name: skin.name.clone(),
            joints: skin.joints.len(),
            skeleton: skin.skeleton.map(|node| node_index(scene, node)),
        }),
        clips: list(&scene.clips, most.max(100), |item| clip(scene, item, options.channels)),
        cameras: list(&scene.cameras, most, |camera| CameraInfo {
            name: camera.name.clone(),
            projection: words(camera.projection),
        }),
        lights: list(&scene.lights, most, |light| LightInfo {
            name: light.name.clone(),
            kind: words(light.kind),
            intensity: light.intensity,
        }),
        variants: list(&scene.variants, most, |variant| VariantInfo { name: variant.name.clone() }),
    }
}
