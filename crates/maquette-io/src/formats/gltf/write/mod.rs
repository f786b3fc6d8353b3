//! Writes a scene that is already legal glTF as JSON and one buffer.

mod buffer;
mod clips;
mod materials;
mod metadata;

use std::collections::BTreeSet;

use maquette_scene::{
    Blob, Camera, Component, Error, Id, Image, Instances, Light, LightKind, Mesh, Node, Primitive, Projection, Sampler,
    Scene, SceneData, Severity, Skin, Stream, Target, Topology, Transform, codes,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{INSTANCING, LIGHTS, MESHOPT_EXT, QUANTIZATION, VARIANTS, VISIBILITY};
use super::repair::{self, needs_quantization};
use super::{container, quantize};
use crate::formats::format::{Contents, Subject};
use crate::formats::report::Report;
use crate::formats::write_images::{self, ImageFile};
use crate::json::Value;
use crate::output::companions::Companions;
use crate::{Codec, Writer};
use buffer::{Buffer, Usage};

struct Document<'a> {
    data: &'a SceneData,
    report: &'a mut Report,
    buffer: Buffer,
    used: BTreeSet<&'a str>,
    required: BTreeSet<&'a str>,
    condemned: BTreeSet<String>,
    /// The targets of pointers, which must be written even at their defaults.
    animated: FxHashSet<Target>,
    /// Each image's index in the file, and the extension that its format needs.
    image_places: Vec<Option<(usize, Option<&'static str>)>>,
    texture_places: FxHashMap<(Id<Image>, Sampler), usize>,
    textures: Vec<Value<'a>>,
    samplers: Vec<Value<'a>>,
}

/// Each item's index once those that are not kept are gone.
fn renumbered(kept: impl Iterator<Item = bool>) -> Vec<Option<usize>> {
    let mut numbers = 0..;
    kept.map(|is_kept| is_kept.then(|| numbers.next()).flatten()).collect()
}

pub(super) fn encode_glb<'a>(
    subject: Subject<'a>,
    writer: &Writer,
    _: &mut Companions,
    report: &mut Report,
) -> Result<Contents<'a>, Error> {
    let (json, binary) = write(subject.scene, writer, None, report)?;
    container::assemble(json, binary).map(Contents::Parts)
}

pub(super) fn encode_gltf<'a>(
    subject: Subject<'a>,
    writer: &Writer,
    companions: &mut Companions,
    report: &mut Report,
) -> Result<Contents<'a>, Error> {
    let (json, _) = write(subject.scene, writer, Some(companions), report)?;
    Ok(Contents::Parts(vec![json.into_bytes().into()]))
}

/// Returns the JSON and the buffer's bytes. `companions` takes the buffer and the images, unless this is a GLB.
fn write(
    scene: &Scene,
    writer: &Writer,
    mut companions: Option<&mut Companions>,
    report: &mut Report,
) -> Result<(String, Vec<Blob>), Error> {
    if writer.meshopt && !Codec::Meshopt.is_available() {
        return Err(Codec::Meshopt.missing());
    }
    for lost in scene.findings.iter().filter(|finding| finding.code == codes::METADATA_NOT_KEPT) {
        report.0.push(lost.clone());
        report.0.last_mut().into_iter().for_each(|lost| lost.severity = Severity::Warning);
    }
    let mut data = scene.clone().edit();
    let images = write_images::to_files(&mut data, writer, write_images::Reader::Gltf, report)?;
    repair::make_legal(&mut data, report);
    if writer.quantize {
        quantize::quantize(&mut data, report);
    }
    let data = &data;
    let targets = data.clips.iter().flat_map(|clip| &clip.channels).map(|channel| channel.target);
    let mut document = Document {
        data,
        condemned: metadata::unsafe_extensions(data, report),
        report,
        buffer: Buffer::default(),
        used: BTreeSet::new(),
        required: BTreeSet::new(),
        animated: targets.filter(|target| target.node().is_none() || matches!(target, Target::Visible(_))).collect(),
        image_places: Vec::new(),
        texture_places: FxHashMap::default(),
        textures: Vec::new(),
        samplers: Vec::new(),
    };
    let mut root = document.tables(&images, companions.as_deref_mut());
    let Document { buffer, mut used, mut required, .. } = document;
    let bytes = buffer.finish(&mut root, companions, writer.meshopt)?;
    if root.get("buffers").items().len() > 1 {
        required.insert(MESHOPT_EXT);
    }
    used.extend(&required);
    root.set("extensionsUsed", Value::from_iter(used));
    root.set("extensionsRequired", Value::from_iter(required));
    Ok((root.to_string(), bytes))
}

impl<'a> Document<'a> {
    fn tables(&mut self, images: &'a [Option<ImageFile>], companions: Option<&mut Companions>) -> Value<'a> {
        let data = self.data;
        let own_name = concat!("maquette ", env!("CARGO_PKG_VERSION"));
        let generator = match data.asset.generator.as_deref() {
            Some(earlier) if earlier.starts_with("maquette") => earlier.into(),
            Some(earlier) => format!("{own_name}, from {earlier}"),
            None => own_name.into(),
        };
        let asset = self.object(None, &data.asset.metadata).with("version", "2.0").with("generator", generator);
        let mut root = Value::object().with("asset", asset.with("copyright", data.asset.copyright.as_deref()));
        for (key, value) in self.object(None, &data.metadata).members() {
            *root.entry(key.clone()) = value.clone();
        }
        root.set("scene", data.default_root_set.map_or(0, Id::index));
        let scenes = data.root_sets.iter().map(|set| {
            let roots = Value::from_iter(set.roots.iter().map(|root| root.index()));
            self.object(set.name.as_deref(), &set.metadata).with("nodes", roots)
        });
        root.set("scenes", Value::from_iter(scenes));

        let mesh_places = renumbered(data.meshes.iter().map(|mesh| !mesh.primitives.is_empty()));
        let skin_places = renumbered(data.skins.iter().map(|skin| !skin.joints.is_empty()));
        let mut children = vec![Vec::new(); data.nodes.len()];
        for (index, node) in data.nodes.iter().enumerate() {
            node.parent.into_iter().for_each(|parent| children[parent.index()].push(index));
        }
        let nodes = data.all::<Node>().zip(children).map(|((id, node), children)| {
            self.node(id, node)
                .with("mesh", node.mesh.and_then(|mesh| mesh_places[mesh.index()]))
                .with("skin", node.skin.and_then(|skin| skin_places[skin.index()]))
                .with("children", Value::from_iter(children))
        });
        root.set("nodes", Value::from_iter(nodes));
        if let Some(empty) = mesh_places.iter().position(Option::is_none) {
            self.report.removed(
                codes::EMPTY_ENTITY,
                format!("meshes[{empty}]"),
                "meshes with nothing to draw were left out",
            );
        }
        let meshes = data.meshes.iter().filter(|mesh| !mesh.primitives.is_empty());
        root.set("meshes", Value::from_iter(meshes.map(|mesh| self.mesh(mesh))));
        let skins = data.skins.iter().filter(|skin| !skin.joints.is_empty());
        root.set("skins", Value::from_iter(skins.map(|skin| self.skin(skin))));
        let clips = data.clips.iter().enumerate();
        root.set("animations", Value::from_iter(clips.filter_map(|(index, clip)| self.clip(index, clip))));
        root.set("cameras", Value::from_iter(data.cameras.iter().map(|camera| self.camera(camera))));

        root.set("images", self.images(images, companions));
        root.set("materials", Value::from_iter(data.all().map(|(id, material)| self.material(id, material))));
        root.set("textures", Value::Array(std::mem::take(&mut self.textures)));
        root.set("samplers", Value::Array(std::mem::take(&mut self.samplers)));
        if !data.lights.is_empty() {
            let lights = Value::from_iter(data.lights.iter().map(|light| self.light(light)));
            self.extension(&mut root, LIGHTS).set("lights", lights);
        }
        if !data.variants.is_empty() {
            let variants = data.variants.iter().map(|variant| Value::object().with("name", variant.name.as_str()));
            self.extension(&mut root, VARIANTS).set("variants", Value::from_iter(variants));
        }
        root
    }

    fn node(&mut self, id: Id<Node>, node: &'a Node) -> Value<'a> {
        let (Transform { translation, rotation, scale }, origin) = (node.transform, self.data.origin);
        let mut json = self.object(node.name.as_deref(), &node.metadata);
        if node.parent.is_none() && origin != [0.0; 3] {
            json.set("translation", [0, 1, 2].map(|axis| f64::from(translation[axis]) + origin[axis]));
        } else {
            json.set("translation", (translation != [0.0; 3]).then_some(translation));
        }
        json.set(
            "rotation",
            (rotation != Transform::IDENTITY.rotation).then(|| rotation.map(|part| part.clamp(-1.0, 1.0))),
        );
        json.set("scale", (scale != [1.0; 3]).then_some(scale));
        json.set("camera", node.camera.map(Id::index));
        json.set("weights", Value::from_iter(node.weights.iter().copied()));
        if let Some(light) = node.light {
            self.extension(&mut json, LIGHTS).set("light", light.index());
        }
        if node.hidden || self.animated.contains(&Target::Visible(id)) {
            self.extension(&mut json, VISIBILITY).set("visible", !node.hidden);
        }
        if let Some(instances) = &node.instances {
            let attributes = self.instances(instances);
            self.extension(&mut json, INSTANCING).set("attributes", attributes);
        }
        json
    }

    fn instances(&mut self, instances: &Instances) -> Value<'a> {
        let placing = [
            ("TRANSLATION", &instances.translations),
            ("ROTATION", &instances.rotations),
            ("SCALE", &instances.scales),
        ];
        let mut members = Vec::new();
        for (name, stream) in placing.into_iter().filter_map(|(name, stream)| Some((name, stream.as_ref()?))) {
            let format = stream.format();
            let is_short_rotation =
                format.width == 4 && format.normalized && matches!(format.component, Component::I8 | Component::I16);
            let floats = (format.component != Component::F32 && !is_short_rotation).then(|| {
                Stream::packed(
                    Blob::from_values(stream.flat_floats().into_owned()),
                    maquette_scene::Format::float(format.width),
                )
            });
            members.push((name.into(), self.buffer.packed(floats.as_ref().unwrap_or(stream), Usage::Other).into()));
        }
        for (name, stream) in instances.custom.iter().filter(|(_, stream)| stream.format().width <= 4) {
            let name = format!("_{}", name.to_string().trim_start_matches('_'));
            members.push((name.into(), self.buffer.packed(stream, Usage::Other).into()));
        }
        Value::Object(members)
    }

    fn primitive(&mut self, primitive: &'a Primitive) -> Value<'a> {
        let all =
            std::iter::once((&primitive.vertices, false)).chain(primitive.targets.iter().map(|target| (target, true)));
        for (vertices, is_delta) in all {
            if vertices.iter().any(|(name, stream)| needs_quantization(name, stream.format(), is_delta) == Some(true)) {
                self.required.insert(QUANTIZATION);
            }
        }
        let is_list = primitive.topology == Topology::Triangles;
        let usage =
            if is_list && primitive.element_count().is_multiple_of(3) { Usage::Triangles } else { Usage::Indices };
        let mut json = (self.object(None, &primitive.metadata))
            .with("attributes", self.buffer.attributes(&primitive.vertices, false))
            .with("indices", primitive.indices.as_ref().map(|indices| self.buffer.packed(indices, usage)))
            .with("material", primitive.material.map(Id::index))
            .with("mode", (!is_list).then_some(primitive.topology as usize))
            .with(
                "targets",
                Value::from_iter(primitive.targets.iter().map(|target| self.buffer.attributes(target, true))),
            );
        if !primitive.variants.is_empty() {
            let mut pairs = primitive.variants.clone();
            pairs.sort_by_key(|(_, material)| *material);
            let mappings = pairs.chunk_by(|a, b| a.1 == b.1).map(|group| {
                let variants = Value::from_iter(group.iter().map(|(variant, _)| variant.index()));
                Value::object().with("material", group[0].1.index()).with("variants", variants)
            });
            self.extension(&mut json, VARIANTS).set("mappings", Value::from_iter(mappings));
        }
        json
    }

    fn mesh(&mut self, mesh: &'a Mesh) -> Value<'a> {
        let mut json = self.object(mesh.name.as_deref(), &mesh.metadata);
        json.set("primitives", Value::from_iter(mesh.primitives.iter().map(|primitive| self.primitive(primitive))));
        json.set("weights", Value::from_iter(mesh.targets.iter().map(|target| target.weight)));
        if mesh.targets.iter().any(|target| target.name.is_some()) {
            let mut extras = mesh.metadata.extras().and_then(metadata::parse).unwrap_or(Value::object());
            if !matches!(extras, Value::Object(_)) {
                self.report.warn(
                    codes::EXTRAS_DROPPED,
                    "meshes",
                    "extras that are not an object gave way to the targets' names",
                );
            }
            extras.set(
                "targetNames",
                Value::from_iter(mesh.targets.iter().map(|target| target.name.as_deref().unwrap_or(""))),
            );
            json.set("extras", extras);
        }
        json
    }

    fn skin(&mut self, skin: &'a Skin) -> Value<'a> {
        self.object(skin.name.as_deref(), &skin.metadata)
            .with("joints", Value::from_iter(skin.joints.iter().map(|joint| joint.index())))
            .with(
                "inverseBindMatrices",
                skin.inverse_binds.as_ref().map(|binds| self.buffer.packed(binds, Usage::Other)),
            )
            .with("skeleton", skin.skeleton.map(Id::index))
    }

    fn camera(&mut self, camera: &'a Camera) -> Value<'a> {
        let planes = Value::object().with("znear", camera.near).with("zfar", camera.far);
        let (kind, lens) = match camera.projection {
            Projection::Perspective { y_fov, aspect } => {
                ("perspective", planes.with("yfov", y_fov).with("aspectRatio", aspect))
            }
            Projection::Orthographic { x_mag, y_mag } => {
                ("orthographic", planes.with("xmag", x_mag).with("ymag", y_mag))
            }
            _ => ("perspective", planes.with("yfov", std::f32::consts::FRAC_PI_4)),
        };
        self.object(camera.name.as_deref(), &camera.metadata).with("type", kind).with(kind, lens)
    }

    fn light(&mut self, light: &'a Light) -> Value<'a> {
        let json = self.object(light.name.as_deref(), &light.metadata).with("color", light.color);
        let json = json.with("intensity", light.intensity).with("range", light.range);
        match light.kind {
            LightKind::Directional => json.with("type", "directional"),
            LightKind::Spot { inner_angle, outer_angle } => {
                let cone = Value::object().with("innerConeAngle", inner_angle).with("outerConeAngle", outer_angle);
                json.with("type", "spot").with("spot", cone)
            }
            _ => json.with("type", "point"),
        }
    }
}
