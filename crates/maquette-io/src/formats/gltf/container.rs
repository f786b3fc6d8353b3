//! The GLB container: the one parser that loading and validation share, and the writer.

use maquette_scene::{Blob, Error, Finding, Severity, codes, cold_path};

use crate::formats::format::BYTE_ORDER_MARK;

pub(super) const MAGIC: &[u8; 4] = b"glTF";
const JSON_CHUNK: u32 = u32::from_le_bytes(*b"JSON");
const BINARY_CHUNK: u32 = u32::from_le_bytes(*b"BIN\0");

#[derive(Default)]
pub(crate) struct Chunks {
    /// Without any byte order mark. It is empty if the file has no JSON that can be read.
    pub json: Blob,
    pub binary: Option<Blob>,
    pub is_glb: bool,
    /// Why the file cannot be loaded. Validation continues with the chunks that were found.
    pub failure: Option<Error>,
}

/// Splits a `.glb` or `.gltf` into its JSON and its binary chunk, and adds a finding for each violation that it tolerates.
pub(crate) fn split(file: &Blob, findings: &mut Vec<Finding>) -> Chunks {
    let mut chunks = Chunks { is_glb: file.starts_with(MAGIC), ..Chunks::default() };
    if !chunks.is_glb {
        chunks.json = file.clone();
    } else if let Some(sound) = sound_chunks(file) {
        (chunks.json, chunks.binary) = sound;
    } else {
        chunks.failure = cold_path(|| split_glb(file, &mut chunks, findings)).err();
    }
    if chunks.json.starts_with(BYTE_ORDER_MARK) {
        let message = "the JSON starts with a byte order mark, which was skipped";
        findings.push(Finding::new(Severity::Error, codes::INVALID_JSON, "", message));
        chunks.json = chunks.json.slice(BYTE_ORDER_MARK.len()..chunks.json.len()).unwrap_or_default();
    }
    chunks
}

fn word_at(file: &[u8], at: usize) -> Option<u32> {
    file.get(at..)?.first_chunk().map(|bytes| u32::from_le_bytes(*bytes))
}

/// The JSON and the binary chunk of a GLB that has nothing else, and breaks no rule.
fn sound_chunks(file: &Blob) -> Option<(Blob, Option<Blob>)> {
    let chunk = |at: usize, kind: u32| {
        let len = word_at(file, at).filter(|len| *len > 0 && len % 4 == 0 && word_at(file, at + 4) == Some(kind))?;
        file.slice(at + 8..(at + 8).checked_add(len as usize)?)
    };
    (word_at(file, 4)? == 2 && word_at(file, 8)? as usize == file.len()).then_some(())?;
    let json = chunk(12, JSON_CHUNK)?;
    let binary = chunk(20 + json.len(), BINARY_CHUNK);
    (20 + json.len() + binary.as_ref().map_or(0, |binary| 8 + binary.len()) == file.len()).then_some((json, binary))
}

/// Says how a program that treated the GLB as text has changed it, if one has. Call it only if the header is wrong.
#[cold]
fn text_damage(file: &[u8]) -> Option<&'static str> {
    let has_stated_length = |bytes: Vec<u8>| word_at(&bytes, 8).is_some_and(|len| len as usize == bytes.len());
    if file.starts_with(b"glTF\x02   ") {
        return Some("its zero bytes became spaces");
    }
    if let Ok(text) = str::from_utf8(file) {
        let is_latin_1 = !text.is_ascii()
            && text.chars().all(|c| c <= '\u{ff}')
            && has_stated_length(text.chars().map(|c| c as u8).collect());
        // Each replacement character takes three bytes in the place of one, so the file is not merely cut short.
        let outside_json = word_at(file, 12).and_then(|len| file.get((len as usize).saturating_add(20)..));
        let is_replaced = |part: &[u8]| part.windows(3).any(|bytes| bytes == "\u{fffd}".as_bytes());
        if is_latin_1 || is_replaced(&file[..file.len().min(20)]) || outside_json.is_some_and(is_replaced) {
            return Some("its bytes were encoded as UTF-8");
        }
    }
    let has = |part: &[u8]| memchr::memmem::find(file, part).is_some();
    let missing = word_at(file, 8).map_or(0, |len| (len as usize).saturating_sub(file.len()));
    // The signature of a PNG has a CR LF, and a large file has some by chance.
    if missing > 0 && !has(b"\r\n") && (has(b"\x89PNG\n") || file.len() > (1 << 19).max(missing.saturating_mul(4096))) {
        return Some("each CR LF in it became a line feed");
    }
    let mut ahead = file.iter().skip(1);
    let restored = file.iter().copied().filter(|byte| (ahead.next(), *byte) != (Some(&b'\n'), b'\r'));
    (has_stated_length(restored.collect()) && !has_stated_length(file.to_vec()))
        .then_some("its line feeds became CR LF")
}

fn split_glb(file: &Blob, chunks: &mut Chunks, findings: &mut Vec<Finding>) -> Result<(), Error> {
    let word = |at: usize| word_at(file, at);
    let fail = |code, message: String| Error::new(message).with_code(code);
    let (Some(version), Some(stated_len)) = (word(4), word(8).map(|len| len as usize)) else {
        let message = format!("the file is cut short: a GLB header takes 12 bytes, but there are {}", file.len());
        return Err(fail(codes::GLB_UNEXPECTED_END_OF_HEADER, message));
    };
    if let Some(damage) = (version != 2 || stated_len != file.len()).then(|| text_damage(file)).flatten() {
        let code = if version == 2 { codes::GLB_LENGTH_MISMATCH } else { codes::GLB_INVALID_VERSION };
        let message = format!("this GLB was damaged by being saved as text ({damage}); fetch it again as binary");
        return Err(fail(code, message));
    }
    if version != 2 {
        let advice = if version == 1 { "; `gltf-pipeline` upgrades glTF 1.0 files" } else { "" };
        return Err(fail(
            codes::GLB_INVALID_VERSION,
            format!("this is GLB version {version}; expected version 2{advice}"),
        ));
    }
    let sizes = format!("its header says {stated_len} bytes, and it has {}", file.len());
    let mut report = |severity, code, message: String| Finding::new(severity, code, "", message).fold_into(findings);
    if stated_len <= 12 {
        report(Severity::Error, codes::GLB_LENGTH_TOO_SMALL, format!("there is no room for a chunk: {sizes}"));
    }

    let (mut has_json, mut has_binary, mut at, mut number, mut outcome) = (false, false, 12, 0, Ok(()));
    while at < file.len() && (at < stated_len || !has_binary && matches!(word(at + 4), Some(JSON_CHUNK | BINARY_CHUNK)))
    {
        let (Some(len), Some(kind)) = (word(at), word(at + 4)) else {
            let code = codes::GLB_UNEXPECTED_END_OF_CHUNK_HEADER;
            if has_json && stated_len <= file.len() {
                report(Severity::Error, code, format!("{} stray bytes end the file", file.len() - at));
            } else {
                outcome = Err(fail(code, format!("the file is cut short inside a chunk's header: {sizes}")));
            }
            break;
        };
        let (end, name) = ((at + 8).saturating_add(len as usize), kind.to_le_bytes());
        let is_known = matches!(kind, JSON_CHUNK | BINARY_CHUNK);
        let is_needed = kind == JSON_CHUNK && !has_json || kind == BINARY_CHUNK && !has_binary;
        // A last chunk that lacks only its padding has lost nothing.
        let is_lost = is_needed && end > file.len().saturating_add(3);
        let faults = [
            (len % 4 != 0, codes::GLB_CHUNK_LENGTH_UNALIGNED, "is not a multiple of 4 long"),
            (end > stated_len, codes::GLB_CHUNK_TOO_BIG, "ends after the file's stated length"),
            (number == 0 && kind != JSON_CHUNK, codes::GLB_UNEXPECTED_FIRST_CHUNK, "comes before the JSON"),
            (number > 1 && kind == BINARY_CHUNK && is_needed, codes::GLB_UNEXPECTED_BIN_CHUNK, "must be the second"),
            (is_known && !is_needed, codes::GLB_DUPLICATE_CHUNK, "is the second of its type, and was skipped"),
            (len == 0 && kind == JSON_CHUNK, codes::GLB_EMPTY_CHUNK, "is empty"),
            (end > file.len() && !is_lost, codes::GLB_UNEXPECTED_END_OF_CHUNK_DATA, "is cut short"),
            (!is_known, codes::GLB_UNKNOWN_CHUNK_TYPE, "has an unknown type, and was skipped"),
        ];
        for (_, code, what) in faults.into_iter().filter(|(applies, ..)| *applies) {
            let severity = if code == codes::GLB_UNKNOWN_CHUNK_TYPE { Severity::Warning } else { Severity::Error };
            report(severity, code, format!("the {} chunk at byte {at}, of {len} bytes, {what}", name.escape_ascii()));
        }
        let chunk = file.slice(at + 8..end.min(file.len())).filter(|_| !is_lost);
        match kind {
            JSON_CHUNK if is_needed => (chunks.json, has_json) = (chunk.unwrap_or_default(), true),
            BINARY_CHUNK if is_needed => (chunks.binary, has_binary) = (chunk, true),
            _ => {}
        }
        if is_lost {
            let message = format!("the file is cut short: a chunk ends at byte {end}, {sizes}");
            outcome = Err(fail(codes::GLB_UNEXPECTED_END_OF_CHUNK_DATA, message));
        }
        // Some writers pad a chunk without counting the padding.
        at = if word(end.saturating_add(4)) == Some(BINARY_CHUNK) { end } else { end.saturating_add(3) & !3 };
        number += 1;
    }
    if stated_len != file.len() {
        let (severity, code) = match at.min(file.len()) {
            end if end == stated_len => (Severity::Warning, codes::GLB_EXTRA_DATA),
            _ => (Severity::Error, codes::GLB_LENGTH_MISMATCH),
        };
        report(severity, code, format!("the file's length is wrong: {sizes}"));
    }
    outcome?;
    if has_json {
        Ok(())
    } else {
        let code = if stated_len <= 12 { codes::GLB_LENGTH_TOO_SMALL } else { codes::GLB_UNEXPECTED_FIRST_CHUNK };
        Err(fail(code, format!("there is no JSON chunk: {sizes}")))
    }
}

/// Returns the pieces of a GLB. The length of `binary` must be a multiple of 4.
pub(super) fn assemble(json: String, binary: Vec<Blob>) -> Result<Vec<Blob>, Error> {
    let mut json = json.into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let binary_len: usize = binary.iter().map(|part| part.len()).sum();
    let len = 20 + json.len() as u64 + if binary.is_empty() { 0 } else { 8 + binary_len as u64 };
    let too_large = |_| Error::new(format!("{len} bytes are more than a GLB can hold; write a .gltf or a .maq"));
    let words = |words: &[u32]| Blob::from(words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>());
    let header =
        words(&[u32::from_le_bytes(*MAGIC), 2, len.try_into().map_err(too_large)?, json.len() as u32, JSON_CHUNK]);
    let binary_header = (!binary.is_empty()).then(|| words(&[binary_len as u32, BINARY_CHUNK]));
    Ok([header, json.into()].into_iter().chain(binary_header).chain(binary).collect())
}
