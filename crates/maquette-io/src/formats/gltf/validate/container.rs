//! Validates the GLB container: its header and its chunks.

use maquette_scene::Blob;

use super::Findings;
use crate::formats::gltf::container::{BINARY_CHUNK, JSON_CHUNK};

/// Returns the JSON chunk and the binary chunk, or `None` if the container is too damaged to yield any JSON.
pub(super) fn split(file: &Blob, out: &mut Findings) -> Option<(Blob, Option<Blob>)> {
    let word = |at: usize| file.get(at..)?.first_chunk().map(|bytes| u32::from_le_bytes(*bytes));
    let (Some(version), Some(stated)) = (word(4), word(8).map(|len| len as usize)) else {
        out.error(
            "GLB_UNEXPECTED_END_OF_HEADER",
            "",
            format_args!("the header takes 12 bytes, but there are {}", file.len()),
        );
        return None;
    };
    if version != 2 {
        out.error("GLB_INVALID_VERSION", "", format_args!("the container is version {version}; expected 2"));
        return None;
    }
    if stated <= 12 {
        out.error("GLB_LENGTH_TOO_SMALL", "", format_args!("the stated length, {stated}, leaves no room for a chunk"));
    }

    let (mut chunks, mut at, mut number) = ([None, None], 12, 0);
    while at < file.len() && at != stated {
        let (Some(len), Some(kind)) = (word(at).map(|len| len as usize), word(at + 4)) else {
            out.error(
                "GLB_UNEXPECTED_END_OF_CHUNK_HEADER",
                "",
                format_args!("the file ends inside the chunk header at byte {at}"),
            );
            break;
        };
        let (end, name) = ((at + 8).saturating_add(len), kind.to_le_bytes());
        let mut fault = |is_so: bool, code, what: &str| {
            if is_so {
                out.error(
                    code,
                    "",
                    format_args!("the {} chunk at byte {at}, of {len} bytes, {what}", name.escape_ascii()),
                );
            }
        };
        let known = [JSON_CHUNK, BINARY_CHUNK].iter().position(|known| *known == kind);
        let is_repeat = known.is_some_and(|known| chunks[known].is_some());
        fault(len % 4 != 0, "GLB_CHUNK_LENGTH_UNALIGNED", "has a length that is not a multiple of 4");
        fault(end > stated, "GLB_CHUNK_TOO_BIG", "ends after the file's stated length");
        fault(number == 0 && kind != JSON_CHUNK, "GLB_UNEXPECTED_FIRST_CHUNK", "is first, but the JSON chunk must be");
        fault(number > 1 && kind == BINARY_CHUNK && !is_repeat, "GLB_UNEXPECTED_BIN_CHUNK", "must be the second chunk");
        fault(is_repeat, "GLB_DUPLICATE_CHUNK", "duplicates an earlier chunk's type");
        fault(len == 0 && kind == JSON_CHUNK, "GLB_EMPTY_CHUNK", "must not be empty");
        fault(end > file.len(), "GLB_UNEXPECTED_END_OF_CHUNK_DATA", "is cut short");
        match known {
            Some(known) if !is_repeat => chunks[known] = file.slice(at + 8..end),
            Some(_) => {}
            None => out.warning(
                "GLB_UNKNOWN_CHUNK_TYPE",
                "",
                format_args!("the chunk at byte {at} is of the unknown type {kind:#x}"),
            ),
        }
        (at, number) = (end, number + 1);
    }
    let sizes = format!("the header says {stated} bytes, and the file has {}", file.len());
    if at == stated && stated < file.len() {
        out.warning("GLB_EXTRA_DATA", "", sizes);
    } else if stated != file.len() {
        out.error("GLB_LENGTH_MISMATCH", "", sizes);
    }
    let [json, binary] = chunks;
    Some((json.filter(|json| !json.is_empty())?, binary))
}
