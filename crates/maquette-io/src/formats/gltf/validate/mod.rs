//! Validates a model: first against the glTF specification, with the Khronos validator's issue codes, and then with
//! maquette's own diagnosis of the loaded scene.
//!
//! The loader repairs what it can and stops at the first error that it cannot repair. Validation must continue through
//! a broken file, so it works on a generic JSON tree. It shares the loader's tables, accessors and decoders.

mod accessors;
mod advice;
mod animations;
mod container;
mod data;
mod meshes;
mod nodes;
mod resources;
mod schema;
mod shapes;

use std::fmt::Display;
use std::path::Path;

use maquette_scene::{AlphaMode, Blob, Error, Finding, Image, Scene, Severity, Slot};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::IgnoredAny;

pub use advice::advice;

use crate::codecs::images::Kind;
use crate::context::Context;
use crate::formats::sniff::{self, BYTE_ORDER_MARK, Container};
use crate::json::{Reader, Value};
use crate::limits::{Budget, LIMIT_EXCEEDED};
use crate::source::{Access, Folder};
use crate::{Loader, Source, image_header};

/// The number of findings with the same code that are listed individually. Further ones are only counted.
const MOST_OF_A_KIND: usize = 3;

/// Collects findings and merges repeats. Messages are formatted only for the findings that are kept.
#[derive(Default)]
struct Findings {
    list: Vec<Finding>,
    /// For each code, the number of findings kept and the index of the last one in `list`.
    kinds: FxHashMap<&'static str, (usize, usize)>,
}

impl Findings {
    #[cold]
    fn add(&mut self, severity: Severity, code: &'static str, place: &dyn Display, message: &dyn Display) {
        let (kept, last) = self.kinds.entry(code).or_default();
        if *kept == MOST_OF_A_KIND {
            self.list[*last].count += 1;
        } else {
            (*kept, *last) = (*kept + 1, self.list.len());
            self.list.push(Finding::new(severity, code, brief(place), brief(message)));
        }
    }

    fn error(&mut self, code: &'static str, place: impl Display, message: impl Display) {
        self.add(Severity::Error, code, &place, &message);
    }

    fn warning(&mut self, code: &'static str, place: impl Display, message: impl Display) {
        self.add(Severity::Warning, code, &place, &message);
    }

    fn absorb(&mut self, other: Self) {
        let mut kinds: Vec<_> = other.kinds.into_iter().collect();
        kinds.sort_unstable_by_key(|(_, (_, last))| *last);
        for (code, _) in kinds {
            for finding in other.list.iter().filter(|finding| finding.code == code) {
                self.add(finding.severity, code, &finding.place, &finding.message);
                self.list[self.kinds[code].1].count += finding.count - 1;
            }
        }
    }
}

/// Truncates text to 300 characters, because a value quoted from a file can be arbitrarily long.
fn brief(text: &dyn Display) -> String {
    let mut text = text.to_string();
    if let Some((end, _)) = text.char_indices().nth(300) {
        text.replace_range(end.., "...");
    }
    text
}

fn from_error(error: &Error, severity: Severity) -> Finding {
    let mut finding = Finding::new(severity, "UNREADABLE", error.place().unwrap_or(""), error.message());
    error.code().into_iter().for_each(|code| finding.code = code.to_owned().into());
    finding
}

/// A glTF file's top-level arrays, each looked up once.
struct Tables<'a> {
    root: &'a Value<'a>,
    declared: FxHashSet<&'a str>,
    accessors: &'a [Value<'a>],
    views: &'a [Value<'a>],
    meshes: &'a [Value<'a>],
    nodes: &'a [Value<'a>],
    skins: &'a [Value<'a>],
}

/// The item that the JSON index `reference` refers to, together with that index.
fn named<'a, T>(items: &'a [T], reference: &Value) -> Option<(usize, &'a T)> {
    let index = reference.index()?;
    Some((index, items.get(index)?))
}

fn validate_gltf(file: &Blob, is_glb: bool, context: &Context, out: &mut Findings) -> Result<(), Error> {
    let chunks = if is_glb { container::split(file, out) } else { Some((file.clone(), None)) };
    let Some((json, binary)) = chunks else { return Ok(()) };
    if json.starts_with(BYTE_ORDER_MARK) {
        out.error("INVALID_JSON", "", "the JSON starts with a byte order mark");
    }
    let text = json.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&json);
    let fault = match str::from_utf8(text) {
        Ok(text) => serde_json::from_str::<IgnoredAny>(text).err().map(|cause| cause.to_string()),
        Err(cause) => Some(cause.to_string()),
    };
    fault.iter().for_each(|cause| out.error("INVALID_JSON", "", format_args!("the JSON cannot be parsed: {cause}")));
    let root = match Reader::new(text, &context.limits).value() {
        Ok(root) => root,
        Err(error) if error.code() == Some(LIMIT_EXCEEDED) => return Err(error),
        Err(_) => return Ok(()),
    };
    let list = |key| root.get(key).items();
    let tables = Tables {
        root: &root,
        declared: list("extensionsUsed").iter().filter_map(Value::str).collect(),
        accessors: list("accessors"),
        views: list("bufferViews"),
        meshes: list("meshes"),
        nodes: list("nodes"),
        skins: list("skins"),
    };
    if schema::check(&tables, out) {
        let mut accessors = accessors::Accessors::new(&tables, out);
        let meshes = meshes::check(&tables, &mut accessors, out);
        let joint_counts = nodes::check(&tables, &meshes, &mut accessors, out);
        animations::check(&tables, &meshes, &mut accessors, out);
        let views = resources::views(&tables, is_glb, binary, context, out)?;
        resources::images(&tables, &views, &mut accessors, is_glb, context, out);
        data::check(&tables, &accessors, &views, &joint_counts, context.budget, out)?;
    }
    for finding in &mut out.list {
        finding.name = object_at(&finding.place)
            .and_then(|(table, index)| list(table).get(index)?.get("name").str())
            .map(|name| brief(&name));
    }
    Ok(())
}

/// The top-level array and index of a JSON path: `("nodes", 3)` for `nodes[3].scale`.
fn object_at(place: &str) -> Option<(&'static str, usize)> {
    let (table, rest) = place.split_once('[')?;
    let known = [
        "accessors",
        "animations",
        "bufferViews",
        "cameras",
        "images",
        "materials",
        "meshes",
        "nodes",
        "scenes",
        "skins",
        "textures",
    ];
    Some((known.into_iter().find(|known| *known == table)?, rest.split_once(']')?.0.parse().ok()?))
}

fn name_in<'a>(scene: &'a Scene, place: &str) -> Option<&'a String> {
    match object_at(place)? {
        ("nodes", index) => {
            let in_file = scene.nodes.iter().find(|node| node.file_index == u32::try_from(index).ok());
            in_file.or(scene.nodes.get(index))?.name.as_ref()
        }
        ("meshes", index) => scene.meshes.get(index)?.name.as_ref(),
        ("materials", index) => scene.materials.get(index)?.name.as_ref(),
        ("images", index) => scene.images.get(index)?.name.as_ref(),
        ("skins", index) => scene.skins.get(index)?.name.as_ref(),
        ("animations", index) => scene.clips.get(index)?.name.as_ref(),
        _ => None,
    }
}

/// Appends the loader's findings and the scene's diagnosis. An image is decoded only if its header is not enough: it is
/// neither PNG nor JPEG, it looks damaged or too large, or a blended material uses its alpha.
fn diagnose(scene: Scene, context: &Context, findings: &mut Vec<Finding>) -> Result<(), Error> {
    let blended = scene.materials.iter().filter(|material| material.alpha_mode == AlphaMode::Blend);
    let blended: FxHashSet<_> =
        blended.filter_map(|material| material.texture(Slot::BaseColor)).map(|texture| texture.image).collect();
    let worth_decoding = scene.all::<Image>().filter(|(id, image)| {
        let Some(encoded) = image.encoded.as_deref().filter(|_| image.pixels.is_none()) else { return false };
        let pixels = image_header(encoded).map_or(0, |header| u64::from(header.width) * u64::from(header.height));
        match Kind::of(encoded) {
            // The decoder reports an image that exceeds the pixel limit, as it would during loading.
            _ if pixels > context.limits.image_pixels => true,
            Some(Kind::Png) => {
                blended.contains(id) || !encoded.ends_with(b"IEND\xAE\x42\x60\x82") || image_header(encoded).is_none()
            }
            Some(Kind::Jpeg) => !encoded.ends_with(b"\xFF\xD9") || image_header(encoded).is_none(),
            _ => true,
        }
    });
    let worth_decoding: FxHashSet<_> = worth_decoding.map(|(id, _)| id).collect();
    let scene = if worth_decoding.is_empty() {
        scene
    } else {
        let mut data = scene.edit();
        crate::used_images::decode_wanted(&mut data, context, |id| worth_decoding.contains(&id))?;
        data.build()?
    };

    // Only the specification checks report errors. The loader's repairs are at most warnings, and are omitted if those
    // checks have already reported the same problem.
    let told: FxHashSet<_> = findings.iter().map(|finding| finding.code.clone()).collect();
    let is_told = |finding: &Finding| {
        let same_image =
            |known: &Finding| known.severity == Severity::Error && object_at(&known.place) == object_at(&finding.place);
        told.contains(&finding.code)
            || matches!(&*finding.code, "IMAGE_MISSING" | "IMAGE_UNDECODABLE") && findings.iter().any(same_image)
    };
    let size_of = |image: &Image| image_header(image.encoded.as_deref()?).map(|header| (header.width, header.height));
    let loading = scene.findings.iter().filter(|finding| finding.code != "METADATA_NOT_KEPT").cloned();
    let mut more: Vec<Finding> = loading
        .chain(maquette_scene::diagnose_with_image_sizes(&scene, size_of))
        .filter(|finding| !is_told(finding))
        .collect();
    for finding in &mut more {
        finding.severity = finding.severity.min(Severity::Warning);
        finding.name = name_in(&scene, &finding.place).map(|name| brief(name));
    }
    findings.append(&mut more);
    Ok(())
}

impl Loader {
    /// Validates the model at `path` and returns all findings, errors first. An unreadable file gives one finding.
    ///
    /// An error is either a violation of the glTF specification, reported with the Khronos validator's code, or a file
    /// that cannot be read. Content that is valid but looks wrong gives a warning or a note. [`advice`] says what to do
    /// about each code.
    pub fn check(&self, path: impl AsRef<Path>) -> Vec<Finding> {
        self.check_file(path.as_ref(), Access::Read)
    }

    /// Like [`Loader::check`], but memory-maps the files.
    ///
    /// # Safety
    /// The model and the files that it references must not be modified or truncated during the call.
    pub unsafe fn check_mapped(&self, path: impl AsRef<Path>) -> Vec<Finding> {
        self.check_file(path.as_ref(), Access::Map)
    }

    /// Like [`Loader::check`], for a model in `bytes`. The files that it references are read from `source`.
    pub fn check_from(&self, bytes: impl Into<Blob>, source: &dyn Source) -> Vec<Finding> {
        self.check_named(&bytes.into(), source, "")
    }

    fn check_file(&self, path: &Path, access: Access) -> Vec<Finding> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match self.read(path, access) {
            Ok(bytes) => self.check_named(&bytes, &Folder::around(path, self.root.as_deref(), access), &name),
            Err(error) => vec![from_error(&error, Severity::Error)],
        }
    }

    fn check_named(&self, bytes: &Blob, source: &dyn Source, name: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Err(error) = self.check_into(bytes, source, name, &mut findings) {
            findings.push(from_error(&error, Severity::Error));
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        findings
    }

    fn check_into(
        &self,
        bytes: &Blob,
        source: &dyn Source,
        name: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Error> {
        self.limits.allow_file(bytes.len() as u64)?;
        let budget = Budget::new(&self.limits);
        let container = sniff::container(bytes).map_err(|error| {
            // The Khronos validator picks the format by file extension. Use its codes when the contents do not match.
            match name.rsplit('.').next().map(str::to_ascii_lowercase).as_deref() {
                Some("glb") if bytes.len() < 12 => error.with_code("GLB_UNEXPECTED_END_OF_HEADER"),
                Some("glb") => error.with_code("GLB_INVALID_MAGIC"),
                Some("gltf") if serde_json::from_slice::<IgnoredAny>(bytes).is_ok() => error.with_code("TYPE_MISMATCH"),
                Some("gltf") => error.with_code("INVALID_JSON"),
                _ => error,
            }
        })?;
        let context = Context::new(self, &budget, source, name);
        let is_gltf = matches!(container, Container::Glb | Container::Gltf);
        match container {
            #[cfg(feature = "zip")]
            Container::Zip => {
                let archive = crate::source::archive::Archive::open(bytes, self, &budget)?;
                return self.check_into(&archive.model()?, &archive, archive.model_name(), findings);
            }
            Container::Cooked => crate::formats::cooked::verify_bulk(bytes)?,
            _ if is_gltf => {
                let mut out = Findings::default();
                let outcome = validate_gltf(bytes, container == Container::Glb, &context, &mut out);
                *findings = out.list;
                outcome?;
            }
            _ => {}
        }

        let loading = self.clone().decode_images(false).parse(bytes.clone());
        match loading.and_then(|parsed| parsed.finish_named(source, name, &Budget::new(&self.limits))) {
            Ok(scene) => diagnose(scene, &context, findings),
            Err(_) if findings.iter().any(|finding| finding.severity == Severity::Error) => Ok(()),
            // A valid glTF file may use features that a reader lacks, or have buffers that only an extension fills.
            Err(error)
                if is_gltf && !matches!(error.code(), Some(LIMIT_EXCEEDED | "IO_ERROR" | "DRACO_DATA_INVALID")) =>
            {
                let message = format!("the file breaks no rule, but maquette cannot load it: {}", error.message());
                findings.push(Finding::new(Severity::Warning, "NOT_LOADABLE", error.place().unwrap_or(""), message));
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}
