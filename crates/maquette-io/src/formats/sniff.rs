//! Tells a file's format from its first bytes.

use maquette_scene::Error;
use memchr::memmem;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
pub(crate) const COOKED_MAGIC: &[u8; 8] = b"\x89MAQ\r\n\x1a\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Container {
    Glb,
    Gltf,
    Fbx,
    Cooked,
    Zip,
}

pub(crate) fn container(bytes: &[u8]) -> Result<Container, Error> {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
    let head = &text[..text.len().min(2048)];
    if bytes.starts_with(b"glTF") {
        Ok(Container::Glb)
    } else if text.starts_with(b"{") {
        Ok(Container::Gltf)
    } else if bytes.starts_with(COOKED_MAGIC) {
        Ok(Container::Cooked)
    } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
        Ok(Container::Zip)
    } else if let Some(what) = impostor(bytes, head) {
        Err(Error::new(format!("this {what}")).with_code("UNKNOWN_FORMAT"))
    } else if bytes.starts_with(b"Kaydara FBX Binary") || is_ascii_fbx(head) {
        Ok(Container::Fbx)
    } else {
        let start = bytes[..bytes.len().min(12)].escape_ascii();
        let message = format!("starts with \"{start}\"; expected glTF, GLB, FBX, a cooked .maq or a zip archive");
        Err(Error::new(message).with_code("UNKNOWN_FORMAT"))
    }
}

fn is_ascii_fbx(head: &[u8]) -> bool {
    let has = |word: &str| memmem::find(head, word.as_bytes()).is_some();
    has("FBXHeaderExtension") || has("FBXVersion") || head.starts_with(b";") && (has("FBX") || has("Kaydara"))
}

/// What else people save under a model's name.
fn impostor(bytes: &[u8], head: &[u8]) -> Option<&'static str> {
    const STARTS: &[(&[u8], &str)] = &[
        (b"version https://git-lfs", "is a Git LFS pointer, not the model; `git lfs pull` fetches that"),
        (b"/annex/objects/", "is a git-annex pointer, not the model; `git annex get` fetches that"),
        (b"\xFF\xFE", "is UTF-16 text; glTF must be UTF-8, and a binary file saved as text cannot be recovered"),
        (b"\xFE\xFF", "is UTF-16 text; glTF must be UTF-8, and a binary file saved as text cannot be recovered"),
        (b"\x1F\x8B", "is compressed with gzip; unpack it first"),
        (b"Rar!", "is a RAR archive; unpack it first"),
        (b"7z\xBC\xAF", "is a 7-Zip archive; unpack it first"),
        (b"BLENDER", "is a Blender file; export it as glTF or FBX"),
        (b"PXR-USDC", "is a USD file; export it as glTF or FBX"),
        (b"\x89PNG", "is a PNG image, not a model"),
        (b"\xFF\xD8\xFF", "is a JPEG image, not a model"),
        (b"\x89MAQ", "is a cooked file that was damaged by being copied as text"),
        (b"\xEF\xBF\xBDMAQ", "is a cooked file that was damaged by being copied as text"),
        (b"\xEF\xBB\xBFglTF", "is a GLB that was damaged by being saved as text; fetch it again as binary"),
        (b"Kaydara FBX Binary  \0\x1A\r", "is a binary FBX that was damaged by being copied as text"),
        (b"Kaydara FBX Binary   ", "is a binary FBX that was damaged by being saved as text; fetch it again as binary"),
    ];
    if bytes.is_empty() {
        return Some("file is empty");
    }
    if let Some((_, what)) = STARTS.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Some(what);
    }
    let lower = head.to_ascii_lowercase();
    let has = |word: &str| memmem::find(&lower, word.as_bytes()).is_some();
    match head.first() {
        Some(b'<') if has("<collada") => Some("is a COLLADA file; export it as glTF or FBX"),
        Some(b'<') if has("html") || has("<head") || has("<body") => {
            Some("is a web page (HTML), not a model; download the raw file instead")
        }
        Some(b'<') => Some("is XML, perhaps a server's error message, not a model"),
        Some(b'#' | b'v' | b'o' | b'm') if has("\nv ") => Some("is a Wavefront OBJ, which is written but not read"),
        _ => None,
    }
}
