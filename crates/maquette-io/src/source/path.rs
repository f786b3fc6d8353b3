//! Paths as models spell them, and as a [`Source`](super::Source) takes them.

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// The path from the model of a file that another of its files, the one at `namer`, calls `stated`.
pub(crate) fn beside(namer: &str, stated: &str) -> String {
    let folder = if is_absolute(stated) { "" } else { &namer[..namer.len() - file_name(namer).len()] };
    format!("{folder}{stated}")
}

/// `path` as a [`Source`](super::Source) takes it. Backslashes count as separators on every system.
pub(crate) fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether `path` starts with a root, a drive letter or a scheme such as `https:`.
pub(crate) fn is_absolute(path: &str) -> bool {
    let is_scheme = |stem: &str| stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    path.starts_with(['/', '\\']) || path.split_once(':').is_some_and(|(stem, _)| is_scheme(stem))
}

/// Whether `name` is that of a hidden file or folder, such as `.env` or `.git`.
pub(crate) fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b".") && name != b".."
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `name` up to its last dot.
pub(crate) fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// A form in which two names are equal if Windows or macOS would take them for one file: it ignores letter case, and
/// whether an accent is a character of its own, as it is in archives made on macOS.
pub(crate) fn fold(name: &str) -> String {
    // Unicode's tables would take a sixth of the browser's download, so there the page composes the names.
    #[cfg(not(target_family = "wasm"))]
    let name: String = unicode_normalization::UnicodeNormalization::nfc(name).collect();
    name.to_lowercase()
}
