//! Writes a scene as glTF: repairs it, turns its tables into JSON, and adds back what only its source holds.

mod accessors;
mod annotations;
mod buffer;
mod clips;
mod compact;
mod document;
mod draco;
mod filters;
mod materials;
mod tables;
mod unused;

use maquette_scene::{Blob, Error, Scene, sort};

use super::names::{DRACO, MESHOPT_EXT};
use super::original::{self, Original};
use super::{container, quantize, repair};
use crate::formats::format::{Contents, Subject};
use crate::formats::report::Report;
use crate::formats::write_images::{self, Reader};
use crate::formats::{dual_quaternions, markers};
use crate::json::Value;
use crate::output::companions::Companions;
use crate::{Codec, Writer};
use document::Document;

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
    let mut data = scene.clone().edit();
    original::drop_stranded_extensions(&mut data, &writer.limits, report);
    let original = Original::new(scene.gltf_source.as_deref(), &writer.limits)?;
    let keeps_indices = original::keeps_indices(&data, &original, writer)?;
    if !data.unknown_extensions().is_empty() {
        original::report_foreign_files(&original.root, None, report);
    }
    let reader = if keeps_indices { Reader::GltfWithSameIndices } else { Reader::Gltf };
    let images = write_images::to_files(&mut data, writer, reader, report)?;
    if !writer.keeps_dual_quaternions {
        dual_quaternions::report_loss(scene, "glTF", report);
        dual_quaternions::remove(&mut data);
    }
    repair::make_valid(&mut data, keeps_indices, report);
    markers::store(&mut data, report);
    if writer.quantize {
        quantize::quantize(&mut data, report);
    }
    let filter_bits = writer.normal_bits.filter(|_| writer.meshopt);
    if filter_bits.is_some() || writer.draco {
        quantize::shorten(&mut data, filter_bits, writer.draco);
    }
    let bitstreams = if writer.draco { draco::compress(&mut data, writer)? } else { <_>::default() };

    let mut document = Document::new(&data, &original, keeps_indices, &writer.limits, report);
    document.keeps_unused &= !writer.quantize && !writer.meshopt && !writer.draco && !writer.compact;
    (document.bitstreams, document.buffer.filter_bits) = (bitstreams, filter_bits);
    document.copy_source_accessors();
    let mut root = document.tables(&images, companions.as_deref_mut());
    document.add_lods(&mut root, &writer.lods);
    let (bytes, is_compressed) = document.finish_buffers(&mut root, companions, writer.meshopt)?;
    document.report_lost_properties(&root);
    let Document { mut used, mut required, .. } = document;
    required.extend(is_compressed.then_some(MESHOPT_EXT));
    let listed = |key| original.root.get(key).items().iter().filter_map(Value::str).filter(|name| *name != DRACO);
    if keeps_indices {
        used.extend(listed("extensionsUsed").filter(|name| data.asset.extensions_used.iter().any(|used| used == name)));
    }
    required.extend(listed("extensionsRequired").filter(|name| used.contains(name)));
    used.extend(&required);
    for (key, names) in [("extensionsUsed", used), ("extensionsRequired", required)] {
        let mut names = Vec::from_iter(names);
        sort::by(&mut names, Ord::cmp);
        root.set(key, Value::from_iter(names));
    }
    if writer.compact {
        compact::compact(&mut root);
    }
    Ok((root.to_string(), bytes))
}
