//! Splits a file into its JSON and its binary chunk.

use maquette_scene::{Blob, Error, Finding, Severity};

use crate::formats::sniff::BYTE_ORDER_MARK;

pub(crate) const JSON_CHUNK: u32 = u32::from_le_bytes(*b"JSON");
pub(crate) const BINARY_CHUNK: u32 = u32::from_le_bytes(*b"BIN\0");

pub(crate) struct Chunks {
    pub json: Blob,
    pub binary: Option<Blob>,
    pub is_glb: bool,
}

pub(crate) fn split(file: &Blob, findings: &mut Vec<Finding>) -> Result<Chunks, Error> {
    let is_glb = file.starts_with(b"glTF");
    let (mut json, binary) = if is_glb { split_glb(file, findings)? } else { (file.clone(), None) };
    if json.starts_with(BYTE_ORDER_MARK) {
        let message = "the JSON starts with a byte order mark, which was skipped";
        findings.push(Finding::new(Severity::Error, "INVALID_JSON", "", message));
        json = json.slice(BYTE_ORDER_MARK.len()..json.len()).unwrap_or_default();
    }
    Ok(Chunks { json, binary, is_glb })
}

fn split_glb(file: &Blob, findings: &mut Vec<Finding>) -> Result<(Blob, Option<Blob>), Error> {
    let word = |at: usize| file.get(at..)?.first_chunk().map(|bytes| u32::from_le_bytes(*bytes));
    let mut slip = |code, message: String| Finding::new(Severity::Error, code, "", message).fold_into(findings);
    let (Some(version), Some(stated_len)) = (word(4), word(8)) else {
        let message = format!("the file is cut short: a GLB header takes 12 bytes, but there are {}", file.len());
        return Err(Error::new(message).with_code("GLB_UNEXPECTED_END_OF_HEADER"));
    };
    if version != 2 {
        let advice = if version == 1 { "; `gltf-pipeline` upgrades glTF 1.0 files" } else { "" };
        let message = format!("this is GLB version {version}; expected version 2{advice}");
        return Err(Error::new(message).with_code("GLB_INVALID_VERSION"));
    }
    let stated_len = stated_len as usize;
    let sizes = format!("its header says {stated_len} bytes, and it has {}", file.len());

    let (mut json, mut binary, mut at, mut unknown) = (None, None, 12, 0);
    while at < file.len()
        && (at < stated_len || binary.is_none() && matches!(word(at + 4), Some(JSON_CHUNK | BINARY_CHUNK)))
    {
        let (Some(len), Some(kind)) = (word(at), word(at + 4)) else {
            if json.is_some() && stated_len <= file.len() {
                slip("GLB_UNEXPECTED_END_OF_CHUNK_HEADER", format!("{} stray bytes end the file", file.len() - at));
                break;
            }
            let message = format!("the file is cut short inside a chunk's header: {sizes}");
            return Err(Error::new(message).with_code("GLB_UNEXPECTED_END_OF_CHUNK_HEADER"));
        };
        let end = (at + 8).saturating_add(len as usize);
        let is_needed = kind == JSON_CHUNK && json.is_none() || kind == BINARY_CHUNK && binary.is_none();
        // A last chunk that lacks only its padding has lost nothing.
        if end > file.len().saturating_add(3) && is_needed {
            let message = format!("the file is cut short: a chunk ends at byte {end}, {sizes}");
            return Err(Error::new(message).with_code("GLB_UNEXPECTED_END_OF_CHUNK_DATA"));
        }
        if end > file.len() {
            slip("GLB_UNEXPECTED_END_OF_CHUNK_DATA", format!("the last chunk should end at byte {end}: {sizes}"));
        }
        if len % 4 != 0 {
            slip("GLB_CHUNK_LENGTH_UNALIGNED", format!("a chunk is {len} bytes long, which is not a multiple of 4"));
        }
        let chunk = file.slice(at + 8..end.min(file.len()));
        match kind {
            JSON_CHUNK if is_needed => json = chunk,
            BINARY_CHUNK if is_needed => binary = chunk,
            JSON_CHUNK | BINARY_CHUNK => slip("GLB_DUPLICATE_CHUNK", format!("skipped a second chunk at byte {at}")),
            _ => unknown += 1,
        }
        if at == 12 && kind != JSON_CHUNK {
            slip("GLB_UNEXPECTED_FIRST_CHUNK", "the first chunk is not the JSON".into());
        }
        // Some writers pad a chunk without counting the padding.
        let padded = end.saturating_add(3) & !3;
        at = if word(end.saturating_add(4)) == Some(BINARY_CHUNK) { end } else { padded };
    }
    if stated_len != file.len() {
        let (severity, code) = match at.min(file.len()) {
            end if end == stated_len => (Severity::Warning, "GLB_EXTRA_DATA"),
            _ => (Severity::Error, "GLB_LENGTH_MISMATCH"),
        };
        findings.push(Finding::new(severity, code, "", format!("the file's length is off: {sizes}")));
    }
    if unknown > 0 {
        let message = format!("skipped {unknown} chunks of unknown type");
        findings.push(Finding::new(Severity::Warning, "GLB_UNKNOWN_CHUNK_TYPE", "", message));
    }
    let missing = || Error::new(format!("there is no JSON chunk: {sizes}")).with_code("GLB_UNEXPECTED_FIRST_CHUNK");
    Ok((json.ok_or_else(missing)?, binary))
}
