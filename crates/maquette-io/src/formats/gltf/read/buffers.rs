//! Buffers and their views.

use maquette_scene::{Blob, Error, Finding, GltfSource, Metadata, Severity, codes};

use super::common::{Notes, item, missing};
use crate::Codec;
use crate::codecs::decoders::MeshoptView;
use crate::context::Context;
use crate::formats::gltf::names::{MESHOPT_EXT, MESHOPT_KHR};
use crate::formats::gltf::uri::{self, Uri};
use crate::json::{Reader, Value};

pub(crate) struct Buffer {
    pub uri: Option<Uri>,
    len: usize,
    /// Whether it is the uncompressed fallback for readers without meshopt, and so need not be read.
    pub is_fallback: bool,
}

pub(crate) struct View {
    buffer: u32,
    pub stride: Option<u32>,
    offset: usize,
    len: usize,
    meshopt: Option<Box<MeshoptView>>,
}

pub(crate) fn parse_buffer(json: &mut Reader, text: &Blob, notes: &mut Notes) -> Result<Buffer, Error> {
    let (mut uri, mut len, mut is_fallback, mut metadata) = (None, None, false, Metadata::default());
    json.object(|json, key| {
        match key {
            b"uri" => uri = Some(Uri::new(json.bytes()?, text)),
            b"byteLength" => len = Some(json.unsigned()?),
            b"extensions" => notes.extensions(json, &mut metadata, |json, name| {
                let is_meshopt = matches!(name, MESHOPT_EXT | MESHOPT_KHR);
                is_fallback |= is_meshopt && json.value()?.get("fallback").is_true();
                Ok(is_meshopt)
            })?,
            _ => notes.other_member(json, key, &mut metadata)?,
        }
        Ok(())
    })?;
    notes.leave_in_source(&metadata);
    let is_fallback = is_fallback && Codec::Meshopt.is_available();
    Ok(Buffer { uri, len: len.ok_or_else(|| missing("byteLength"))?, is_fallback })
}

#[inline]
pub(crate) fn parse_view(json: &mut Reader, notes: &mut Notes) -> Result<View, Error> {
    let (mut buffer, mut len, mut offset, mut stride) = (None, None, 0, None);
    let (mut meshopt, mut metadata) = (None, Metadata::default());
    json.object(|json, key| {
        match key {
            b"buffer" => buffer = Some(json.unsigned()?),
            b"byteOffset" => offset = json.unsigned()?,
            b"byteLength" => len = Some(json.unsigned()?),
            b"byteStride" => stride = Some(json.unsigned()?),
            b"extensions" => notes.extensions(json, &mut metadata, |json, name| {
                let is_meshopt = matches!(name, MESHOPT_EXT | MESHOPT_KHR);
                if is_meshopt {
                    meshopt = Some(Box::new(compressed(&json.value()?)?)).filter(|_| Codec::Meshopt.is_available());
                }
                Ok(is_meshopt)
            })?,
            _ => notes.other_member(json, key, &mut metadata)?,
        }
        Ok(())
    })?;
    notes.leave_in_source(&metadata);
    let buffer = buffer.ok_or_else(|| missing("buffer"))?;
    Ok(View { buffer, stride, offset, len: len.ok_or_else(|| missing("byteLength"))?, meshopt })
}

pub(crate) fn compressed(extension: &Value) -> Result<MeshoptView, Error> {
    let required = |key| extension.get(key).index().ok_or_else(|| missing(key));
    Ok(MeshoptView {
        buffer: required("buffer")?,
        offset: extension.get("byteOffset").index().unwrap_or(0),
        len: required("byteLength")?,
        stride: required("byteStride")?,
        count: required("count")?,
        mode: extension.get("mode").string().ok_or_else(|| missing("mode"))?,
        filter: extension.get("filter").str().unwrap_or("NONE").into(),
    })
}

/// Warns of a backslash, and gives the name with its escapes decoded.
pub(crate) fn file_path(literal: &str, place: &str, findings: &mut Vec<Finding>) -> String {
    if literal.contains('\\') {
        let message = format!("the URI \"{literal}\" has backslashes, which were taken as folder separators");
        Finding::new(Severity::Warning, codes::URI_BACKSLASH, place, message).fold_into(findings);
    }
    uri::unescape(literal)
}

/// The bytes behind every view.
pub(crate) struct Views<'a> {
    pub views: &'a [View],
    buffers: Vec<Blob>,
    /// For each view, or for none if the file has no meshopt data.
    decoded: Vec<Option<Blob>>,
}

impl<'a> Views<'a> {
    pub fn fetch(
        buffers: &[Buffer],
        views: &'a [View],
        binary_chunk: Option<&Blob>,
        wants_unused: bool,
        context: &Context,
        findings: &mut Vec<Finding>,
    ) -> Result<Self, Error> {
        let mut is_used = vec![false; buffers.len()];
        for view in views {
            let buffer = view.meshopt.as_ref().map_or(view.buffer as usize, |compressed| compressed.buffer);
            is_used.get_mut(buffer).into_iter().for_each(|used| *used = true);
        }
        let mut fetched = Vec::with_capacity(buffers.len());
        for (index, buffer) in buffers.iter().enumerate() {
            let place = format!("buffers[{index}]");
            let bytes = match (&buffer.uri, binary_chunk) {
                // A buffer that only an unknown extension uses is not needed for loading, so it may be missing.
                (Some(Uri::Data(data)), _) if !is_used[index] && wants_unused => {
                    uri::decode_data(data).unwrap_or_default()
                }
                (Some(Uri::File(literal)), _) if !is_used[index] && wants_unused => context
                    .files
                    .read_exactly(&[&uri::unescape(literal), literal])
                    .map(|(_, bytes)| bytes)
                    .unwrap_or_default(),
                (None, Some(chunk)) if index == 0 => chunk.clone(),
                _ if !is_used[index] => Blob::default(),
                (Some(Uri::Data(data)), _) => uri::decode_data(data).map_err(|error| error.at(&place))?,
                (Some(Uri::File(literal)), _) => {
                    context.files.fetch_file(&[&file_path(literal, &place, findings), literal], &place, findings)?
                }
                (None, _) => {
                    let message = "has no `uri`, and the file has no binary chunk for it";
                    return Err(Error::new(message).at(place).with_code(codes::BUFFER_MISSING_GLB_DATA));
                }
            };
            // A wrong `byteLength` is harmless as long as every view is within the actual data.
            if is_used[index] && bytes.len() < buffer.len {
                let message = format!("byteLength is {}, but there are only {} bytes", buffer.len, bytes.len());
                Finding::new(Severity::Error, codes::BUFFER_BYTE_LENGTH_MISMATCH, place, message).fold_into(findings);
            }
            fetched.push(bytes);
        }
        let mut all = Self { views, buffers: fetched, decoded: Vec::new() };
        all.decoded = all.decompress(context)?;
        Ok(all)
    }

    /// Stores the buffers and the decoded views in `source`. A buffer ends at its stated length or with its last view.
    pub fn keep_in(&self, buffers: &[Buffer], source: &mut GltfSource) {
        let mut ends: Vec<usize> = buffers.iter().map(|buffer| buffer.len).collect();
        for view in self.views {
            let stored = view.meshopt.as_ref().map(|packed| (packed.buffer, packed.offset, packed.len));
            let (buffer, offset, len) = stored.unwrap_or((view.buffer as usize, view.offset, view.len));
            ends.get_mut(buffer).into_iter().for_each(|end| *end = offset.saturating_add(len).max(*end));
        }
        let kept = self.buffers.iter().zip(ends).map(|(bytes, end)| bytes.slice(0..end.min(bytes.len())));
        source.buffers = kept.map(|bytes| bytes.filter(|bytes| !bytes.is_empty())).collect();
        source.decoded_views =
            (0..).zip(&self.decoded).filter_map(|(index, bytes)| Some((index, bytes.clone()?))).collect();
    }

    fn decompress(&self, context: &Context) -> Result<Vec<Option<Blob>>, Error> {
        if self.views.iter().all(|view| view.meshopt.is_none()) {
            return Ok(Vec::new());
        }
        let decode = |(index, view): (usize, &View)| {
            let Some(compressed) = &view.meshopt else { return Ok(None) };
            let source = self.part_of_buffer(compressed.buffer, compressed.offset, compressed.len);
            let bytes = source.and_then(|source| context.decoders.meshopt(compressed, &source, context.budget));
            bytes.map(Some).map_err(|error| error.at(format!("bufferViews[{index}]")))
        };
        // Collect first, so that the reported error is the first view's and does not depend on timing.
        maquette_scene::parallel::map(self.views.len(), 1, |index| decode((index, &self.views[index])))
            .into_iter()
            .collect()
    }

    #[inline]
    fn part_of_buffer(&self, buffer: usize, offset: usize, len: usize) -> Result<Blob, Error> {
        let bytes = item(&self.buffers, "buffers", buffer)?;
        let end = offset.saturating_add(len);
        bytes.slice(offset..end).ok_or_else(|| {
            let message = format!("ends at byte {end}, but buffers[{buffer}] has {}; is it cut short?", bytes.len());
            Error::new(message).with_code(codes::BUFFER_VIEW_TOO_LONG)
        })
    }

    /// The bytes of view `index`, which the object at `user` names.
    #[inline]
    pub fn bytes(&self, index: usize, user: impl FnOnce() -> String) -> Result<Blob, Error> {
        let view = item(self.views, "bufferViews", index).map_err(|error| error.at(user()))?;
        if let Some(Some(decoded)) = self.decoded.get(index) {
            return Ok(decoded.clone());
        }
        let bytes = self.part_of_buffer(view.buffer as usize, view.offset, view.len);
        bytes.map_err(|error| error.at(format!("bufferViews[{index}]")))
    }
}
