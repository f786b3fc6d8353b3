//! The glTF file that a scene was read from, as writers see it, and the rule for when every index must be kept.
//!
//! An extension that maquette does not know can refer to any node, accessor or byte by its index, under any property
//! name. So while a scene has one, the written file keeps every object at its index and every buffer's bytes, and
//! repairs only append. [`keeps_indices`] refuses the changes that cannot work that way.

use std::sync::Arc;

use maquette_scene::{Blob, Error, GltfSource, SceneData, Severity, Stream, codes, sort};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{self, DRACO, INSTANCING, LIGHTS, POINTER};
use super::pointer;
use super::read::accessors::{self, with_replacements};
use super::read::common::Notes;
use crate::formats::report::Report;
use crate::json::{Reader, Value};
use crate::source::is_absolute;
use crate::{Limits, Writer, image_header};

/// Where an accessor or an image names buffer views.
const VIEW_PATHS: [&str; 3] = ["bufferView", "sparse/indices/bufferView", "sparse/values/bufferView"];

/// The source's JSON as a tree. Without a source the tree is `Null`, and so is every lookup in it.
#[derive(Default)]
pub(crate) struct Original<'a> {
    pub root: Value<'a>,
    pub source: Option<&'a GltfSource>,
}

impl<'a> Original<'a> {
    pub fn new(source: Option<&'a GltfSource>, limits: &Limits) -> Result<Self, Error> {
        let Some(source) = source.filter(|source| !source.json.is_empty()) else { return Ok(Self::default()) };
        if source.json_checksum.is_some_and(|expected| crc32fast::hash(&source.json) != expected) {
            let message =
                "this cooked file is damaged: its glTF source does not match its checksum; convert its source again";
            return Err(Error::new(message).with_code(codes::COOKED_FILE_DAMAGED));
        }
        let root = Reader::new(&source.json, limits).lenient_value().map_err(|error| error.at("the glTF source"))?;
        Ok(Self { root, source: Some(source) })
    }

    /// The top-level array at `path`.
    pub fn table(&self, path: &str) -> &[Value<'a>] {
        self.root.at_path(path).items()
    }

    /// The object that a scene's item with this `file_index` came from.
    pub fn item(&self, table: &str, file_index: Option<u32>) -> &Value<'a> {
        match (self.source, file_index) {
            (Some(_), Some(index)) => self.root.at_path(table).item(index as usize),
            _ => Value::NULL,
        }
    }

    /// The object that the JSON index `reference` refers to.
    pub fn referenced(&self, table: &str, reference: &Value) -> &Value<'a> {
        reference.index().map_or(Value::NULL, |index| self.root.get(table).item(index))
    }

    /// The decoded bytes of a buffer view.
    pub fn view_bytes(&self, index: usize) -> Option<Blob> {
        let (source, view) = (self.source?, self.root.get("bufferViews").item(index));
        if let Ok(at) = source.decoded_views.binary_search_by_key(&index, |(view, _)| *view as usize) {
            return Some(source.decoded_views[at].1.clone());
        }
        let (offset, len) = (view.get("byteOffset").index().unwrap_or(0), view.get("byteLength").index()?);
        source.buffers.get(view.get("buffer").index()?)?.as_ref()?.slice(offset..offset.checked_add(len)?)
    }

    /// The elements of an accessor, unless they cannot be read.
    pub fn stream(&self, json: &Value, limits: &Limits) -> Option<Stream> {
        let accessor =
            accessors::parse(&mut Reader::new(json.to_string().as_bytes(), limits), &mut Notes::default()).ok()?;
        let base = match accessor.view {
            None => {
                limits.allow_unbacked(accessor.count).ok().map(|()| Stream::zeros(accessor.count, accessor.format))?
            }
            Some(view) => {
                let stride = self.referenced("bufferViews", json.get("bufferView")).get("byteStride").index();
                let stride = stride.filter(|stride| *stride > 0).unwrap_or(accessor.stored_size());
                accessor
                    .view_of(&self.view_bytes(view as usize)?, accessor.offset, stride, accessor.count as usize)
                    .ok()?
            }
        };
        let Some(sparse) = &accessor.sparse else { return Some(base) };
        let view = |index| self.view_bytes(index).ok_or_else(|| Error::new("has no data"));
        let (indices, values) = accessor.replacements(sparse, view).ok()?;
        with_replacements(&base, &indices, &values).ok()
    }

    /// For each accessor and then for each buffer view, whether anything that maquette reads refers to it.
    pub fn used_accessors_and_views(&self) -> [Vec<bool>; 2] {
        let [mut accessors, mut views] = ["accessors", "bufferViews"].map(|table| vec![false; self.table(table).len()]);
        let mark = |used: &mut [bool], reference: &Value| {
            reference.index().and_then(|index| used.get_mut(index)).into_iter().for_each(|used| *used = true);
        };
        let mut attribute_sets = Vec::new();
        for primitive in self.table("meshes").iter().flat_map(|mesh| mesh.get("primitives").items()) {
            attribute_sets.extend(primitive.get("targets").items().iter().chain([primitive.get("attributes")]));
            mark(&mut accessors, primitive.get("indices"));
            mark(&mut views, primitive.extension(DRACO).get("bufferView"));
        }
        attribute_sets.extend(self.table("nodes").iter().map(|node| node.extension(INSTANCING).get("attributes")));
        for (_, reference) in attribute_sets.into_iter().flat_map(Value::members) {
            mark(&mut accessors, reference);
        }
        for skin in self.table("skins") {
            mark(&mut accessors, skin.get("inverseBindMatrices"));
        }
        for sampler in self.table("animations").iter().flat_map(|clip| clip.get("samplers").items()) {
            mark(&mut accessors, sampler.get("input"));
            mark(&mut accessors, sampler.get("output"));
        }
        for holder in self.table("accessors").iter().chain(self.table("images")) {
            for path in VIEW_PATHS {
                mark(&mut views, holder.at_path(path));
            }
        }
        [accessors, views]
    }

    /// The samplers of the animation `clip` that none of its channels names.
    pub fn unused_samplers<'v>(clip: &'v Value<'a>) -> impl Iterator<Item = (usize, &'v Value<'a>)> {
        let used: FxHashSet<_> =
            clip.get("channels").items().iter().filter_map(|channel| channel.get("sampler").index()).collect();
        clip.get("samplers").items().iter().enumerate().filter(move |(index, _)| !used.contains(index))
    }

    /// The bytes of each view that holds data which the scene has no place for, in order of index.
    pub fn views_of_unused_data(&self) -> Vec<(u32, Blob)> {
        let [used_accessors, mut is_left_out] = self.used_accessors_and_views();
        let samplers = self.table("animations").iter().flat_map(Self::unused_samplers);
        let keys =
            samplers.flat_map(|(_, json)| ["input", "output"].map(|key| self.referenced("accessors", json.get(key))));
        let unused = self.table("accessors").iter().zip(used_accessors).filter(|(_, is_used)| !is_used);
        for accessor in unused.map(|(json, _)| json).chain(keys) {
            let views = VIEW_PATHS.into_iter().filter_map(|path| accessor.at_path(path).index());
            views.for_each(|view| is_left_out.get_mut(view).into_iter().for_each(|is_left_out| *is_left_out = false));
        }
        let wanted = (0..is_left_out.len()).filter(|&view| !is_left_out[view]);
        wanted.filter_map(|view| Some((view as u32, self.view_bytes(view)?))).collect()
    }

    /// Names the first table in which an object of the file is missing from `data`, or has moved.
    fn changed_table(&self, data: &SceneData) -> Option<&'static str> {
        let is_intact = |path: &str, file_indices: &mut dyn Iterator<Item = Option<u32>>| {
            (0..self.table(path).len() as u32).all(|index| file_indices.next() == Some(Some(index)))
        };
        macro_rules! intact {
            ($path:expr, $table:ident) => {
                is_intact($path, &mut data.$table.iter().map(|item| item.file_index))
            };
        }
        // Nodes are in another order in a scene, and are written back in the file's.
        let mut nodes: Vec<_> = data.nodes.iter().filter_map(|node| node.file_index).collect();
        sort::by(&mut nodes, Ord::cmp);
        nodes.dedup();
        let has_all_primitives = data.meshes.iter().zip(self.table("meshes")).all(|(mesh, original)| {
            let mut kept = mesh.primitives.iter().map(|primitive| primitive.file_index).peekable();
            let mut each = (0..).zip(original.get("primitives").items());
            each.all(|(index, json)| kept.next_if_eq(&Some(index)).is_some() || self.has_nothing_to_draw(json))
        });
        let tables = [
            ("nodes", is_intact("nodes", &mut nodes.into_iter().map(Some))),
            ("scenes", intact!("scenes", root_sets)),
            ("meshes", intact!("meshes", meshes) && has_all_primitives),
            ("materials", intact!("materials", materials)),
            ("images", intact!("images", images)),
            ("skins", intact!("skins", skins)),
            ("clips", intact!("animations", clips)),
            ("cameras", intact!("cameras", cameras)),
            ("lights", intact!(&format!("extensions/{LIGHTS}/lights"), lights)),
        ];
        tables.into_iter().find(|(_, is_intact)| !is_intact).map(|(table, _)| table)
    }

    /// Whether loading left `primitive` out of the scene.
    fn has_nothing_to_draw(&self, primitive: &Value) -> bool {
        let count = |path| self.referenced("accessors", primitive.at_path(path)).get("count").index();
        count("attributes/POSITION").is_none_or(|count| count == 0) || count("indices") == Some(0)
    }
}

/// Whether `object`, or an object inside it, has a name, extras or an extension that maquette does not read.
pub(crate) fn has_annotations(object: &Value) -> bool {
    object.members().iter().any(|(key, member)| match &**key {
        "name" | "extras" => true,
        "extensions" => member.members().iter().any(|(name, known)| !names::is_known(name) || has_annotations(known)),
        _ => has_annotations(member),
    })
}

/// Whether the source is sound enough to be copied for the sake of animation pointers that maquette does not play, and
/// has a property that one of them names.
fn can_copy_unplayed_channels(data: &SceneData, original: &Original) -> bool {
    let channels = original.table("animations").iter().flat_map(|clip| clip.get("channels").items());
    let pointers = channels.filter_map(|channel| channel.get("target").extension(POINTER).get("pointer").str());
    let exists = |pointer: &str| {
        let mut value = &original.root;
        for key in pointer.split('/').skip(1) {
            // Extras are kept as text, so what they contain is not checked.
            if matches!(value, Value::Raw(_)) {
                break;
            }
            value = key.parse().map_or_else(|_| value.get(key), |index| value.item(index));
        }
        pointer.starts_with('/') && value.is_some()
    };
    original.source.is_some_and(|source| !source.buffers.is_empty())
        && data.findings.iter().all(|finding| finding.severity < Severity::Error)
        && pointers.filter(|text| pointer::target_of(text).is_none()).any(exists)
}

/// Decides whether the file must keep every index of its source, and refuses a change that cannot.
pub(crate) fn keeps_indices(data: &SceneData, original: &Original, writer: &Writer) -> Result<bool, Error> {
    let Some(source) = original.source else { return Ok(false) };
    if source.unknown_extensions.is_empty()
        && !(source.has_unplayed_channels && can_copy_unplayed_channels(data, original))
    {
        return Ok(false);
    }
    let longest_side = |bytes: &[u8]| image_header(bytes).map(|header| header.width.max(header.height));
    let mut sides = data.images.iter().filter_map(|image| longest_side(image.encoded.as_deref()?));
    let obstacles = [
        (source.is_processed, "mesh and material processing"),
        (writer.quantize, "quantisation"),
        (writer.meshopt, "meshopt compression"),
        (writer.draco, "Draco compression"),
        (writer.compact, "compacting"),
        (writer.compress_textures, "texture compression"),
        (writer.max_texture_size.is_some_and(|limit| sides.any(|side| side > limit)), "scaling images down"),
    ];
    let obstacle = obstacles.into_iter().find(|(applies, _)| *applies).map(|(_, change)| change.to_owned());
    match obstacle.or_else(|| original.changed_table(data).map(|table| format!("removing or reordering {table}"))) {
        None => Ok(true),
        // Loading has reported the channels that cannot be played, and they give way to the change.
        Some(_) if source.unknown_extensions.is_empty() => Ok(false),
        Some(change) => {
            let message = format!(
                "the model uses {}, which maquette does not know and which may refer to any of its data by index; \
                 {change} would change that data",
                source.unknown_extensions.join(", ")
            );
            Err(Error::new(message).with_code(codes::EXTENSION_BLOCKS_CHANGE))
        }
    }
}

/// Warns of each file that an unknown extension in `value` names, since maquette neither reads nor copies it.
pub(crate) fn report_foreign_files(value: &Value, extension: Option<&str>, report: &mut Report) {
    value.items().iter().for_each(|item| report_foreign_files(item, extension, report));
    for (key, member) in value.members() {
        match (extension, member.str()) {
            (None, _) if key == "extensions" => member.members().iter().for_each(|(name, inside)| {
                report_foreign_files(inside, names::is_opaque(name).then_some(name), report);
            }),
            (Some(name), Some(uri)) if (key == "uri" || key.ends_with("Uri")) && !is_absolute(uri) => {
                let message =
                    format!("{name} names the file \"{uri}\", which was not copied; keep it beside the output");
                report.warn(codes::EXTENSION_FILE_NOT_COPIED, "", message);
            }
            _ => report_foreign_files(member, extension, report),
        }
    }
}

/// Whether `value` has a number that could be an index.
fn may_hold_an_index(value: &Value) -> bool {
    value.index().is_some()
        || value.items().iter().chain(value.members().iter().map(|(_, member)| member)).any(may_hold_an_index)
}

/// Drops the unknown extensions of a `.maq` that was written without the objects that they refer to, unless they
/// cannot refer to any.
pub(crate) fn drop_stranded_extensions(data: &mut SceneData, limits: &Limits, report: &mut Report) {
    if data.gltf_source.as_ref().is_some_and(|source| source.json.is_empty()) {
        let (earlier, mut harmless) = (data.findings.len(), FxHashMap::default());
        data.for_each_metadata(&mut |metadata| {
            for (name, text) in metadata.extensions() {
                let json = Reader::new(text.as_bytes(), limits).value();
                *harmless.entry(name.to_owned()).or_insert(true) &= json.is_ok_and(|json| !may_hold_an_index(&json));
            }
        });
        for source in data.gltf_source.iter_mut().map(Arc::make_mut) {
            source.unknown_extensions.retain(|name| harmless.get(name) != Some(&true));
        }
        data.drop_unknown_extensions();
        for mut finding in data.findings.drain(earlier..) {
            finding.message += "; this .maq does not hold the data that they refer to, so convert its source instead";
            report.0.push(finding);
        }
    }
}
