//! The top-level object, and the tables of nodes, meshes, skins, cameras and lights.

use maquette_scene::{
    Blob, Camera, Component, Format, Id, Instances, Light, LightKind, Material, Mesh, Node, Primitive, Projection,
    Skin, Stream, Target, Topology, Transform, Variant, codes, sort,
};
use rustc_hash::FxHashMap;

use super::buffer::Usage;
use super::document::Document;
use crate::formats::gltf::names::{self, INSTANCING, LIGHTS, QUANTIZATION, VARIANTS, VISIBILITY};
use crate::formats::gltf::repair::needs_quantization;
use crate::formats::write_images::ImageFile;
use crate::json::{Reader, Value};
use crate::output::companions::Companions;

/// Each item's index once those that are not kept are gone.
fn renumbered(kept: impl Iterator<Item = bool>) -> Vec<Option<usize>> {
    let mut numbers = 0..;
    kept.map(|is_kept| is_kept.then(|| numbers.next()).flatten()).collect()
}

impl<'a> Document<'a> {
    pub fn tables(&mut self, images: &'a [Option<ImageFile>], companions: Option<&mut Companions>) -> Value<'a> {
        let (data, original) = (self.data, self.original);
        let own_name = concat!("maquette ", env!("CARGO_PKG_VERSION"));
        let generator = match data.asset.generator.as_deref() {
            Some(earlier) if earlier.starts_with("maquette") => earlier.into(),
            Some(earlier) => format!("{own_name}, from {earlier}"),
            None => own_name.into(),
        };
        let mut asset = self.object(None, &data.asset.metadata).with("version", "2.0").with("generator", generator);
        self.copy_undefined(&mut asset, original.root.get("asset"));
        let mut root = Value::object().with("asset", asset.with("copyright", data.asset.copyright.as_deref()));
        for (key, value) in self.object(None, &data.metadata).members() {
            *root.entry(key.clone()) = value.clone();
        }
        self.copy_undefined(&mut root, &original.root);
        root.set("scene", data.default_root_set.map_or(0, Id::index));
        let scenes = data.root_sets.iter().map(|set| {
            let roots = Value::from_iter(set.roots.iter().map(|&root| self.node_index(root)));
            let mut json = self.object(set.name.as_deref(), &set.metadata).with("nodes", roots);
            self.copy_undefined(&mut json, original.item("scenes", set.file_index));
            json
        });
        root.set("scenes", Value::from_iter(scenes));

        // glTF has no empty meshes or skins.
        let mesh_indices = renumbered(data.meshes.iter().map(|mesh| self.keeps_indices || !mesh.primitives.is_empty()));
        let skin_indices = renumbered(data.skins.iter().map(|skin| self.keeps_indices || !skin.joints.is_empty()));
        root.set("nodes", self.nodes(&mesh_indices, &skin_indices));
        if let Some(empty) = mesh_indices.iter().position(Option::is_none) {
            self.report.removed(
                codes::EMPTY_ENTITY,
                format!("meshes[{empty}]"),
                "left out meshes with nothing to draw",
            );
        }
        let meshes = data.meshes.iter().zip(mesh_indices).filter(|(_, index)| index.is_some());
        root.set("meshes", Value::from_iter(meshes.map(|(mesh, _)| self.mesh(mesh))));
        let skins = data.skins.iter().zip(skin_indices).filter(|(_, index)| index.is_some());
        root.set("skins", Value::from_iter(skins.map(|(skin, _)| self.skin(skin))));
        let clips = data.clips.iter().enumerate();
        root.set("animations", Value::from_iter(clips.filter_map(|(index, clip)| self.clip(index, clip))));
        root.set("cameras", Value::from_iter(data.cameras.iter().map(|camera| self.camera(camera))));

        root.set("images", self.images(images, companions));
        self.copy_source_textures();
        root.set("materials", Value::from_iter(data.all().map(|(id, material)| self.material(id, material))));
        root.set("textures", Value::Array(std::mem::take(&mut self.textures)));
        root.set("samplers", Value::Array(std::mem::take(&mut self.samplers)));
        if !data.lights.is_empty() {
            let lights = Value::from_iter(data.lights.iter().map(|light| self.light(light)));
            self.extension(&mut root, LIGHTS).set("lights", lights);
        }
        if !data.variants.is_empty() {
            let variants = Value::from_iter(data.variants.iter().enumerate().map(|(index, variant)| {
                let (mut json, source) =
                    (Value::object(), original.root.extension(VARIANTS).get("variants").item(index));
                if source.get("name").str() == Some(&variant.name) {
                    self.annotate(&mut json, source);
                }
                json.with("name", variant.name.as_str())
            }));
            self.extension(&mut root, VARIANTS).set("variants", variants);
        }
        for name in [LIGHTS, VARIANTS] {
            if root.extension(name).is_some() {
                self.annotate(root.entry("extensions").entry(name), original.root.extension(name));
            }
        }
        root
    }

    /// Each level is shown until the node covers a quarter of what it did at the level before, and the last one for ever.
    pub fn add_lods(&mut self, root: &mut Value<'a>, lods: &[(Id<Node>, Vec<Id<Node>>)]) {
        for (node, levels) in lods {
            let Value::Array(nodes) = root.entry("nodes") else { return };
            let json = &mut nodes[self.node_index(*node)];
            let ids = Value::from_iter(levels.iter().map(|&level| self.node_index(level)));
            self.extension(json, "MSFT_lod").set("ids", ids);
            let coverages = (1..=levels.len() as i32).map(|level| 0.25f32.powi(level)).chain([0.0]);
            json.entry("extras").set("MSFT_screencoverage", Value::from_iter(coverages));
        }
    }

    fn nodes(&mut self, mesh_indices: &[Option<usize>], skin_indices: &[Option<usize>]) -> Value<'a> {
        let data = self.data;
        let mut children = vec![Vec::new(); data.nodes.len()];
        for (id, node) in data.all::<Node>() {
            node.parent.into_iter().for_each(|parent| children[parent.index()].push(id));
        }
        let mut nodes = vec![Value::Null; data.nodes.len()];
        for ((id, node), mut children) in data.all::<Node>().zip(children) {
            let original = self.original.item("nodes", node.file_index);
            // A scene stores only parents, so the order of children comes from the source.
            if let listed @ [_, _, ..] = original.get("children").items() {
                let ranks: FxHashMap<_, _> = listed.iter().map(Value::index).zip(0..).collect();
                let rank = |child: &Id<Node>| ranks.get(&data[*child].file_index.map(|index| index as usize)).copied();
                sort::by_key(&mut children, |child| rank(child).unwrap_or(usize::MAX));
            }
            nodes[self.node_index(id)] = (self.node(id, node, original))
                .with("mesh", node.mesh.and_then(|mesh| mesh_indices[mesh.index()]))
                .with("skin", node.skin.and_then(|skin| skin_indices[skin.index()]))
                .with("children", Value::from_iter(children.into_iter().map(|child| self.node_index(child))));
        }
        Value::Array(nodes)
    }

    fn node(&mut self, id: Id<Node>, node: &'a Node, original: &'a Value<'a>) -> Value<'a> {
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
            let attributes = self.instances(instances, original.extension(INSTANCING).get("attributes"));
            self.extension(&mut json, INSTANCING).set("attributes", attributes);
        }
        self.annotate_node(&mut json, original);
        json
    }

    fn instances(&mut self, instances: &Instances, original: &Value) -> Value<'a> {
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
                Stream::packed(Blob::from_values(stream.flat_floats().into_owned()), Format::float(format.width))
            });
            members.push((
                name.into(),
                self.accessor(floats.as_ref().unwrap_or(stream), Usage::Other, original.get(name)).into(),
            ));
        }
        for (name, stream) in instances.custom.iter().filter(|(_, stream)| stream.format().width <= 4) {
            let name = name.to_string();
            let accessor = self.accessor(stream, Usage::Other, original.get(&name));
            let is_valid = names::is_custom_attribute(&name, &|extension| self.has_unknown_extension(extension));
            members.push((if is_valid { name } else { format!("_{name}") }.into(), accessor.into()));
        }
        Value::Object(members)
    }

    fn primitive(&mut self, primitive: &'a Primitive, original: &'a Value<'a>) -> Value<'a> {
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
        let indices = |this: &mut Self, indices| this.accessor(indices, usage, original.get("indices"));
        let mut json = self.object(None, &primitive.metadata);
        if self.draco_geometry(primitive, &mut json).is_none() {
            json.set("attributes", self.attributes(&primitive.vertices, false, original.get("attributes")));
            json.set("indices", primitive.indices.as_ref().map(|stream| indices(self, stream)));
        }
        json.set("material", primitive.material.map(Id::index));
        json.set("mode", (!is_list).then_some(primitive.topology as usize));
        let targets = primitive.targets.iter().enumerate();
        let targets = targets.map(|(index, target)| self.attributes(target, true, original.get("targets").item(index)));
        json.set("targets", Value::from_iter(targets));
        if !primitive.variants.is_empty() {
            let mappings = self.mappings(&primitive.variants, original.extension(VARIANTS).get("mappings").items());
            self.extension(&mut json, VARIANTS).set("mappings", mappings);
        }
        self.annotate_parts(&mut json, original, &|_| false);
        json
    }

    /// A primitive's `KHR_materials_variants` mappings. Those of the source keep their order and annotations, and any
    /// other pairs are grouped by material.
    fn mappings(&mut self, pairs: &[(Id<Variant>, Id<Material>)], originals: &'a [Value<'a>]) -> Value<'a> {
        let mapping = |material: Id<Material>, variants: Vec<usize>| {
            Value::object().with("material", material.index()).with("variants", Value::from_iter(variants))
        };
        let mut left: FxHashMap<usize, _> =
            pairs.iter().map(|(variant, material)| (variant.index(), *material)).collect();
        let mut mappings = Vec::new();
        for original in originals {
            let listed = original.get("variants").items().iter().filter_map(Value::index);
            let stated = original.get("material").index().and_then(|index| self.source_materials.get(&index));
            // The stated material may have been merged into an equal one.
            let Some(&material) = stated.or_else(|| listed.clone().find_map(|variant| left.get(&variant))) else {
                continue;
            };
            let variants: Vec<_> = listed
                .filter(|variant| left.get(variant) == Some(&material) && left.remove(variant).is_some())
                .collect();
            if !variants.is_empty() {
                let mut json = mapping(material, variants);
                self.annotate(&mut json, original);
                mappings.push(json);
            }
        }
        let mut left: Vec<_> = left.into_iter().map(|(variant, material)| (material, variant)).collect();
        sort::by(&mut left, Ord::cmp);
        let groups = left.chunk_by(|a, b| a.0 == b.0);
        mappings.extend(groups.map(|group| mapping(group[0].0, group.iter().map(|(_, variant)| *variant).collect())));
        Value::Array(mappings)
    }

    fn mesh(&mut self, mesh: &'a Mesh) -> Value<'a> {
        let originals = self.original.item("meshes", mesh.file_index).get("primitives");
        // Primitives that have nothing to draw are not in the scene, and are copied to keep the others' indices.
        let mut primitives = if self.keeps_indices { originals.items().to_vec() } else { Vec::new() };
        let mut next = 0;
        for primitive in &mesh.primitives {
            let index = primitive.file_index.map_or(usize::MAX, |index| index as usize);
            let json = self.primitive(primitive, originals.item(index));
            if self.keeps_indices && (next..originals.items().len()).contains(&index) {
                (primitives[index], next) = (json, index + 1);
            } else {
                primitives.push(json);
            }
        }
        let mut json = self.object(mesh.name.as_deref(), &mesh.metadata).with("primitives", Value::Array(primitives));
        self.copy_undefined(&mut json, self.original.item("meshes", mesh.file_index));
        json.set("weights", Value::from_iter(mesh.targets.iter().map(|target| target.weight)));
        if mesh.targets.iter().any(|target| target.name.is_some()) {
            let stored = mesh.metadata.extras().filter(|_| json.get("extras").is_some());
            let stored = stored.and_then(|text| Reader::new(text.as_bytes(), self.limits).value().ok());
            let mut extras = stored.unwrap_or(Value::object());
            if !matches!(extras, Value::Object(_)) {
                let message = "replaced extras that are not an object with the names of the morph targets";
                self.report.warn(codes::EXTRAS_DROPPED, "meshes", message);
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
        let original = self.original.item("skins", skin.file_index);
        let (mut json, reference) =
            (self.object(skin.name.as_deref(), &skin.metadata), original.get("inverseBindMatrices"));
        self.copy_undefined(&mut json, original);
        json.with("joints", Value::from_iter(skin.joints.iter().map(|&joint| self.node_index(joint))))
            .with(
                "inverseBindMatrices",
                skin.inverse_binds.as_ref().map(|binds| self.accessor(binds, Usage::Other, reference)),
            )
            .with("skeleton", skin.skeleton.map(|node| self.node_index(node)))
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
        let mut json = self.object(camera.name.as_deref(), &camera.metadata).with("type", kind).with(kind, lens);
        self.annotate_parts(&mut json, self.original.item("cameras", camera.file_index), &|_| false);
        json
    }

    fn light(&mut self, light: &'a Light) -> Value<'a> {
        let json = self.object(light.name.as_deref(), &light.metadata).with("color", light.color);
        let json = json.with("intensity", light.intensity).with("range", light.range);
        let mut json = match light.kind {
            LightKind::Directional => json.with("type", "directional"),
            LightKind::Spot { inner_angle, outer_angle } => {
                let cone = Value::object().with("innerConeAngle", inner_angle).with("outerConeAngle", outer_angle);
                json.with("type", "spot").with("spot", cone)
            }
            _ => json.with("type", "point"),
        };
        let original = self.original.item("extensions/KHR_lights_punctual/lights", light.file_index);
        self.annotate_parts(&mut json, original, &|_| false);
        json
    }
}
