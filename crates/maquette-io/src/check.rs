//! `Loader::check`: a format's own validation, then what loading found, then the diagnosis of the loaded scene.

use std::path::Path;

use maquette_scene::{AlphaMode, Blob, Error, Finding, Image, Scene, Severity, Slot, codes, sort};
use rustc_hash::FxHashSet;

use crate::codecs::images::Kind;
use crate::context::Context;
use crate::formats::gltf::validate::findings::{brief, object_at};
use crate::formats::table;
use crate::limits::Budget;
use crate::source::Access;
use crate::{Loader, Source, image_header};

/// Whether `validated` already has the fault that the loader reported as `finding`.
fn is_duplicate(finding: &Finding, validated: &[Finding]) -> bool {
    let object = object_at(&finding.place);
    if matches!(&*finding.code, codes::IMAGE_MISSING | codes::IMAGE_UNDECODABLE) {
        return validated.iter().any(|known| known.severity == Severity::Error && object_at(&known.place) == object);
    }
    let same_code = validated.iter().filter(|known| known.code == finding.code);
    let table_of = |object: Option<(&'static str, usize)>| object.map(|(table, _)| table);
    // The loader may place an accessor's fault at the object that uses it, or the other way round.
    let is_about_accessor = finding.code.contains("ACCESSOR_") || table_of(object) == Some("accessors");
    let may_be_same = |known: &Finding| {
        let other = object_at(&known.place);
        let tables = [table_of(object), table_of(other)];
        let is_same_data = is_about_accessor && tables[0] != tables[1];
        // Past the first few, the validator only counts, so it may have counted this one.
        object.is_none() || other == object || is_same_data || known.count > 1 && tables[0] == tables[1]
    };
    same_code.clone().any(may_be_same) && same_code.map(|known| known.count).sum::<usize>() >= finding.count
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

    // Only the specification checks report errors. The loader's findings are at most warnings, but for a missing texture,
    // and are omitted if those checks have already reported the same problem.
    let size_of = |image: &Image| image_header(image.encoded.as_deref()?).map(|header| (header.width, header.height));
    let loading = scene.findings.iter().cloned();
    let mut more: Vec<Finding> = loading
        .chain(maquette_scene::diagnose_with_image_sizes(&scene, size_of))
        .filter(|finding| !is_duplicate(finding, findings))
        .collect();
    for finding in &mut more {
        let is_missing = finding.code == codes::IMAGE_MISSING;
        finding.severity = if is_missing { Severity::Error } else { finding.severity.min(Severity::Warning) };
        finding.name = name_in(&scene, &finding.place).map(|name| brief(name));
    }
    findings.append(&mut more);
    Ok(())
}

impl Loader {
    /// Validates the model at `path` and returns all findings, errors first. An unreadable file gives one finding.
    ///
    /// An error is either a violation of the glTF specification, reported with the Khronos validator's code, a missing
    /// texture, or a file that cannot be read. Content that is valid but looks wrong gives a warning or a note. [`advice`](maquette_scene::codes::advice) says what to do
    /// about each code.
    pub fn check(&self, path: impl AsRef<Path>) -> Vec<Finding> {
        self.check_file(path.as_ref(), self.access)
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
            Ok(bytes) => self.check_named(&bytes, &self.folder_around(path, access), &name),
            Err(error) => vec![Finding::from_error(Severity::Error, &error)],
        }
    }

    pub(crate) fn check_named(&self, bytes: &Blob, source: &dyn Source, name: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Err(error) = self.check_into(bytes, source, name, &mut findings) {
            findings.push(Finding::from_error(Severity::Error, &error));
        }
        sort::by_key(&mut findings, |finding| std::cmp::Reverse(finding.severity));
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
        let kind = table::Kind::sniff(bytes, name).map_err(|error| {
            // The Khronos validator picks the format by file extension. Use its codes when the contents do not match.
            match name.rsplit('.').next().map(str::to_ascii_lowercase).as_deref() {
                Some("glb") if bytes.len() < 12 => error.with_code(codes::GLB_UNEXPECTED_END_OF_HEADER),
                Some("glb") => error.with_code(codes::GLB_INVALID_MAGIC),
                Some("gltf") if crate::json::check_syntax(bytes).is_ok() => error.with_code(codes::TYPE_MISMATCH),
                Some("gltf") => error.with_code(codes::INVALID_JSON),
                _ => error,
            }
        })?;
        let context = Context::new(self, &budget, source, name);
        #[cfg(feature = "zip")]
        if kind == table::Kind::Zip {
            let archive = crate::source::archive::Archive::open(bytes, self, &budget)?;
            return self.check_into(&archive.model()?, &archive, archive.model_name(), findings);
        }
        if let Some(validate) = kind.validator() {
            validate(bytes, &context, findings)?;
        }
        let is_gltf = matches!(kind, table::Kind::Glb | table::Kind::Gltf);

        let loading = self.clone().decode_images(false).parse_named(bytes.clone(), name);
        match loading.and_then(|parsed| parsed.finish_named(source, name, &Budget::new(&self.limits))) {
            Ok(scene) => diagnose(scene, &context, findings),
            Err(_) if findings.iter().any(|finding| finding.severity == Severity::Error) => Ok(()),
            // A valid glTF file may use features that a reader lacks, or have buffers that only an extension fills.
            Err(error)
                if is_gltf
                    && !matches!(
                        error.code(),
                        Some(
                            codes::LIMIT_EXCEEDED | codes::OUT_OF_MEMORY | codes::IO_ERROR | codes::DRACO_DATA_INVALID
                        )
                    ) =>
            {
                let message = format!("the file breaks no rule, but maquette cannot load it: {}", error.message());
                findings.push(Finding::new(
                    Severity::Warning,
                    codes::NOT_LOADABLE,
                    error.place().unwrap_or(""),
                    message,
                ));
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}
