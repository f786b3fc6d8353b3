//! Recognises files that often arrive under a model's name but are something else.

use memchr::memmem;

use super::format::Probe;

/// Describes the file as the end of a sentence that starts with "this", if it is a known impostor.
pub(super) fn describe(&Probe { bytes, text: head, .. }: &Probe) -> Option<&'static str> {
    const STARTS: &[(&[u8], &str)] = &[
        (b"version https://git-lfs", "is a Git LFS pointer, not the model; `git lfs pull` fetches that"),
        (b"/annex/objects/", "is a git-annex pointer, not the model; `git annex get` fetches that"),
        (b"\xFF\xFE", "is UTF-16 text; a text format must be UTF-8, and a binary file saved as text is lost"),
        (b"\xFE\xFF", "is UTF-16 text; a text format must be UTF-8, and a binary file saved as text is lost"),
        (b"\x1F\x8B", "is compressed with gzip; unpack it first"),
        (b"Rar!", "is a RAR archive; unpack it first"),
        (b"7z\xBC\xAF", "is a 7-Zip archive; unpack it first"),
        (b"BLENDER", "is a Blender file; export it as glTF or FBX"),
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
        _ => None,
    }
}
