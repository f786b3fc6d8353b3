//! Reads a glTF file in two steps: first the JSON, and then the buffers and images that it refers to.

use maquette_scene::{
    Blob, Camera, Clip, Error, Finding, GltfSource, Light, Material, Mesh, Node, Scene, SceneData, Severity, Variant,
    codes,
};

use super::accessors::{self, Accessor, Accessors};
use super::buffers::{self, Buffer, View, Views};
use super::common::{self, Notes};
use super::small_tables::{self, ImageLink};
use super::{clips, materials, meshes, nodes, recentre, source};
use crate::context::Context;
use crate::formats::format::{self, Build};
use crate::formats::gltf::container as glb;
use crate::formats::gltf::names::{self, LIGHTS, VARIANTS};
use crate::formats::gltf::uri::{self, Uri};
use crate::json::{NumberParser, Reader, Value};
use crate::limits::Budget;
use crate::source::{is_absolute, normalize};
use crate::{Codec, Limits};

/// A scene's tables without their bulk data, and the locations of that data.
#[derive(Default)]
pub(crate) struct Document {
    data: SceneData,
    json: Blob,
    binary_chunk: Option<Blob>,
    buffers: Vec<Buffer>,
    views: Vec<View>,
    accessors: Vec<Accessor>,
    images: Vec<ImageLink>,
    meshes: meshes::Links,
    nodes: nodes::Links,
    inverse_binds: Vec<Option<u32>>,
    samplers: Vec<Vec<clips::Sampler>>,
    /// It gets the buffers when they are fetched.
    source: GltfSource,
    /// Whether the JSON holds more than the tables do.
    needs_source: bool,
    /// The memory that the tables take, which is charged to the load's budget.
    table_bytes: u64,
    parse_number: Option<NumberParser>,
}

pub(crate) fn parse(file: &Blob, limits: &Limits, parse_number: NumberParser) -> Result<Document, Error> {
    let (mut document, mut notes) =
        (Document { parse_number: Some(parse_number), ..Document::default() }, Notes::default());
    let chunks = glb::split(file, &mut notes.findings);
    // These make no difference to loading, or repeat what GLB_LENGTH_MISMATCH says. Validation reports them.
    let for_validation = [codes::GLB_CHUNK_TOO_BIG, codes::GLB_LENGTH_TOO_SMALL, codes::GLB_UNEXPECTED_BIN_CHUNK];
    notes.findings.retain(|finding| !for_validation.contains(&&*finding.code));
    if let Some(error) = chunks.failure {
        return Err(error);
    }
    (document.json, document.binary_chunk) = (chunks.json.clone(), chunks.binary);
    document.data.asset.format = Some(if chunks.is_glb { "GLB" } else { "glTF" }.into());

    let mut small = Vec::new();
    if let Err(error) = document.parse_large_tables(&chunks.json, limits, &mut small, &mut notes) {
        // glTF 1.0 has objects where 2.0 has arrays, and its version may come after them.
        let mut asset = Value::Null;
        let _ = document
            .reader(&chunks.json, limits)
            .object(|json, key| if key == b"asset" { json.value().map(|value| asset = value) } else { json.skip() });
        return Err(small_tables::require_version(&asset, parse_number).err().unwrap_or(error));
    }
    let mut source = GltfSource::default();
    document.read_small_tables(&Value::Object(small), limits, &mut source, &mut notes)?;
    nodes::link_parents(&mut document.data.nodes, &document.nodes, &mut notes)?;
    document.settle_extensions(&mut notes)?;
    source.unknown_extensions =
        document.data.asset.extensions_used.iter().filter(|name| names::is_opaque(name)).cloned().collect();
    (source.json, source.has_unplayed_channels) = (chunks.json.clone(), notes.has_unplayed_channels);
    document.needs_source = notes.needs_source || notes.has_unplayed_channels || !source.unknown_extensions.is_empty();
    (document.source, document.data.findings) = (source, notes.findings);
    Ok(document)
}

/// Reads each item of the list at `path`, and names it in any error.
fn each<T>(root: &Value, path: &str, mut read: impl FnMut(&Value, usize) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    let (list, place) = (root.at_path(path), path.replace('/', "."));
    if list.is_some() && !matches!(list, Value::Array(_)) {
        return Err(Error::new("is not an array").at(place).with_code(codes::TYPE_MISMATCH));
    }
    let items = list.items().iter().enumerate();
    items.map(|(index, item)| read(item, index).map_err(|error| error.at(format!("{place}[{index}]")))).collect()
}

impl Document {
    fn parse_number(&self) -> NumberParser {
        self.parse_number.expect("`parse` sets it")
    }

    fn reader<'a>(&self, text: &'a [u8], limits: &Limits) -> Reader<'a> {
        Reader::with_parser(text, limits, self.parse_number())
    }

    /// Reads the tables that can be long, and leaves the others in `small`.
    fn parse_large_tables<'a>(
        &mut self,
        text: &'a Blob,
        limits: &Limits,
        small: &mut Vec<(std::borrow::Cow<'a, str>, Value<'a>)>,
        notes: &mut Notes,
    ) -> Result<(), Error> {
        let (mut json, data) = (self.reader(text, limits), &mut self.data);
        let (mut nodes, mut meshes) = (nodes::Table::default(), meshes::Table::default());
        // Append to each list, so that it stays consistent with its links even if its key occurs twice.
        json.object(|json, key| match key {
            b"nodes" => notes.table(json, &mut nodes, size_of::<Node>(), nodes::Table::parse_item),
            b"meshes" => {
                notes.table(json, &mut meshes, size_of::<Mesh>(), |json, table, notes| table.parse_item(json, notes))
            }
            b"accessors" => notes.list(json, accessors::parse).map(|list| self.accessors = list),
            b"bufferViews" => notes.list(json, buffers::parse_view).map(|list| self.views = list),
            b"buffers" => json.list(|json| buffers::parse_buffer(json, text, notes)).map(|list| self.buffers = list),
            b"scenes" => json.list(|json| nodes::parse_root_set(json, notes)).map(|list| data.root_sets = list),
            b"scene" => common::optional_id(json).map(|id| data.default_root_set = id),
            b"images" => (json.list(|json| small_tables::parse_image(json, text, notes)))
                .map(|list| (data.images, self.images) = list.into_iter().unzip()),
            b"skins" => (json.list(|json| nodes::parse_skin(json, notes)))
                .map(|list| (data.skins, self.inverse_binds) = list.into_iter().unzip()),
            b"animations" => json.table(size_of::<(Clip, Vec<clips::Sampler>)>(), |json| {
                let (clip, samplers) = clips::parse(json, data.clips.len(), notes)?;
                data.clips.push(clip);
                self.samplers.push(samplers);
                Ok(())
            }),
            b"asset"
            | b"materials"
            | b"textures"
            | b"samplers"
            | b"cameras"
            | b"extensions"
            | b"extensionsUsed"
            | b"extensionsRequired" => {
                json.value().map(|value| small.push((String::from_utf8_lossy(key).into_owned().into(), value)))
            }
            b"extras" => json.raw().map(|raw| small.push(("extras".into(), Value::Raw(String::from_utf8_lossy(raw))))),
            _ => json.skip().map(|()| notes.needs_source = true),
        })?;
        (data.nodes, self.nodes, data.meshes, self.meshes) = (nodes.nodes, nodes.links, meshes.meshes, meshes.links);
        self.table_bytes = json.table_bytes();
        if !json.is_finished() {
            notes.violation(
                codes::INVALID_JSON,
                "",
                format!("{}; the rest was ignored", json.expected("the end of the text")),
            );
        }
        Ok(())
    }

    fn read_small_tables(
        &mut self,
        root: &Value,
        limits: &Limits,
        source: &mut GltfSource,
        notes: &mut Notes,
    ) -> Result<(), Error> {
        let (parse_number, data) = (self.parse_number(), &mut self.data);
        let lights = format!("extensions/{LIGHTS}/lights");
        let sizes =
            [("materials", size_of::<Material>()), ("cameras", size_of::<Camera>()), (&lights, size_of::<Light>())];
        self.table_bytes +=
            sizes.iter().map(|(path, size)| root.at_path(path).items().len() as u64 * *size as u64).sum::<u64>();
        Budget::new(limits).spend(self.table_bytes)?;
        small_tables::require_version(root.get("asset"), parse_number)?;
        if !root.get("asset").is_some() {
            if data.nodes.is_empty() && data.meshes.is_empty() {
                let message = "this is JSON but not glTF: it has no `asset`, no nodes and no meshes";
                return Err(Error::new(message).with_code(codes::UNDEFINED_PROPERTY));
            }
            notes.violation(codes::UNDEFINED_PROPERTY, "", "there is no `asset`; read as glTF 2.0");
        }
        small_tables::asset(root.get("asset"), &mut data.asset, notes);
        let names = |key| root.get(key).items().iter().filter_map(Value::string).collect();
        (data.asset.extensions_used, data.asset.extensions_required) =
            (names("extensionsUsed"), names("extensionsRequired"));
        data.metadata = notes.metadata(root, |name| matches!(name, LIGHTS | VARIANTS));

        let samplers = each(root, "samplers", |json, _| Ok(materials::sampler(json)))?;
        let textures = each(root, "textures", |json, _| materials::texture(json, &samplers))?;
        data.materials = each(root, "materials", |json, index| materials::material(json, index, &textures, notes))?;
        data.cameras = each(root, "cameras", |json, _| small_tables::camera(json, notes))?;
        data.lights = each(root, &lights, |json, _| small_tables::light(json, notes))?;
        data.variants = each(root, &format!("extensions/{VARIANTS}/variants"), |json, _| {
            let mut variant = Variant::default();
            variant.name = json.get("name").string().unwrap_or_default();
            notes.needs_source |= json.members().len() > 1;
            Ok(variant)
        })?;

        ["samplers", "textures"].into_iter().for_each(|table| notes.scan(root.get(table)));
        notes.needs_source |= [LIGHTS, VARIANTS].into_iter().any(|name| root.extension(name).members().len() > 1);
        for (json, texture) in root.get("textures").items().iter().zip(&textures) {
            let Some(shown) = texture.map(|texture| texture.image.index()) else { continue };
            let others = materials::image_sources(json).filter(|(_, image)| *image != shown);
            source.fallback_images.extend(others.map(|(_, image)| (shown as u32, image as u32)));
        }
        // Without the source, writers make one texture for each pair of image and sampler that a material uses.
        let used = data.materials.iter().flat_map(|material| material.textures());
        let used: rustc_hash::FxHashSet<_> = used.map(|(_, texture)| (texture.image, texture.sampler)).collect();
        notes.needs_source |= used.len() != textures.len() || !source.fallback_images.is_empty();
        Ok(())
    }

    /// Refuses a required extension that cannot be read, and warns of optional and undeclared ones.
    fn settle_extensions(&mut self, notes: &mut Notes) -> Result<(), Error> {
        let asset = &mut self.data.asset;
        for name in &asset.extensions_required {
            if !names::is_known(name) {
                let message = format!("the file requires {name}, which maquette does not read; export it without that");
                return Err(Error::new(message).at("extensionsRequired").with_code(codes::UNSUPPORTED_EXTENSION));
            }
            if let Some(codec) = names::codec_of(name).filter(|codec| !codec.is_available()) {
                return Err(codec.missing().at(name).at("extensionsRequired"));
            }
        }
        let declared: rustc_hash::FxHashSet<&String> = asset.extensions_used.iter().collect();
        let undeclared = Vec::from_iter(notes.extensions.iter().filter(|name| !declared.contains(name)).cloned());
        for name in undeclared {
            notes.violation(
                codes::UNDECLARED_EXTENSION,
                "extensionsUsed",
                format!("{name} is used but not listed here"),
            );
            asset.extensions_used.push(name);
        }
        for name in &asset.extensions_used {
            if !names::is_known(name) || names::codec_of(name).is_some_and(|codec| !codec.is_available()) {
                let message = format!("the model is shown without what the extension {name} adds");
                notes.findings.push(Finding::new(
                    Severity::Warning,
                    codes::UNSUPPORTED_EXTENSION,
                    "extensionsUsed",
                    message,
                ));
            }
        }
        Ok(())
    }
}

impl format::Document for Document {
    fn files(&self) -> Vec<String> {
        let buffers = self.buffers.iter().filter(|buffer| !buffer.is_fallback).map(|buffer| &buffer.uri);
        let uris = buffers.chain(self.images.iter().map(|image| &image.uri));
        let names =
            uris.filter_map(|uri| if let Some(Uri::File(name)) = uri { Some(uri::unescape(name)) } else { None });
        let mut files: Vec<String> = names.filter(|name| !is_absolute(name)).map(|name| normalize(&name)).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    fn codecs(&self) -> Vec<Codec> {
        let mut codecs: Vec<_> =
            self.data.asset.extensions_used.iter().filter_map(|name| names::codec_of(name)).collect();
        codecs.sort_unstable();
        codecs.dedup();
        codecs
    }

    fn finish(self: Box<Self>, context: &Context, build: &Build) -> Result<Scene, Error> {
        let (parse_number, mut data) = (self.parse_number(), self.data);
        context.budget.spend(self.table_bytes)?;
        let keeps_all = !self.source.unknown_extensions.is_empty();
        let chunk = self.binary_chunk.as_ref();
        let views = Views::fetch(&self.buffers, &self.views, chunk, keeps_all, context, &mut data.findings)?;
        let mut accessors = Accessors::new(&self.accessors, &views, context);
        meshes::finish(&mut data.meshes, &self.meshes, &mut accessors)?;
        nodes::finish_instances(&mut data.nodes, &self.nodes, &mut accessors)?;
        for (index, (skin, accessor)) in data.skins.iter_mut().zip(self.inverse_binds).enumerate() {
            let place = || format!("skins[{index}].inverseBindMatrices");
            skin.inverse_binds = accessor.map(|accessor| accessors.stream(accessor, &place)).transpose()?;
        }
        for (index, (clip, samplers)) in data.clips.iter_mut().zip(&self.samplers).enumerate() {
            clips::finish(clip, index, samplers, &mut accessors)?;
        }
        data.findings.append(&mut accessors.findings);
        if self.needs_source || accessors.has_unread_data(&mut self.images.iter().filter_map(|image| image.view)) {
            let mut kept = self.source;
            views.keep_in(&self.buffers, &mut kept);
            source::attach(&mut data, kept);
        }
        let mut is_used = vec![false; data.images.len()];
        for (_, texture) in data.materials.iter().flat_map(|material| material.textures()) {
            is_used.get_mut(texture.image.index()).into_iter().for_each(|is_used| *is_used = true);
        }
        for (shown, fallback) in data.fallback_images() {
            is_used[fallback.index()] |= is_used[shown.index()];
        }
        for (index, (image, link)) in data.images.iter_mut().zip(&self.images).enumerate() {
            small_tables::fetch_image(image, index, link, is_used[index], &views, context, &mut data.findings)?;
        }
        recentre::recentre(build(data)?, Reader::with_parser(&self.json, &context.limits, parse_number))
    }
}
