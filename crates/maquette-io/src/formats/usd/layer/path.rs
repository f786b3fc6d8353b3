//! Scene paths as text, such as `/World/Chair.points`.

use std::rc::Rc;

/// A name, a path or other text. Most are used many times.
pub type Name = Rc<str>;

/// The key under which a spec holds a variant. The binary format spells it the same way.
pub fn variant_key(set: &str, variant: &str) -> String {
    format!("{{{set}={variant}}}")
}

pub fn child(parent: &str, name: &str) -> String {
    [if parent == "/" { "" } else { parent }, "/", name].concat()
}

/// The parent of a prim path, and the prim's name.
pub fn split_name(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some((parent, name)) => (if parent.is_empty() { "/" } else { parent }, name),
        None => ("/", path),
    }
}

/// The prim's path and the property's name, which is empty if `path` names a prim.
pub fn split_property(path: &str) -> (&str, &str) {
    path.split_once('.').unwrap_or((path, ""))
}

/// What follows `prefix` in `path`, if `path` is that prim or lies below it.
pub fn below<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
}

/// `stated` as an absolute path with no variant selections. A relative one starts from the prim `anchor`.
pub fn absolute(stated: &str, anchor: &str) -> String {
    let mut path = if stated.starts_with('/') { String::new() } else { anchor.trim_end_matches('/').to_owned() };
    let without_variants = stated.split('{').map(|part| part.split_once('}').map_or(part, |(_, after)| after));
    for part in without_variants.flat_map(|part| part.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            path.truncate(path.rfind('/').unwrap_or(0));
        } else {
            path.extend([if part.starts_with('.') { "" } else { "/" }, part]);
        }
    }
    if path.is_empty() { "/".into() } else { path }
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_become_absolute() {
        let cases = [("../C.x", "/A/C.x"), (".x", "/A/B.x"), ("/A{v=w}B", "/A/B"), ("../../..", "/"), ("C", "/A/B/C")];
        for (stated, expected) in cases {
            assert_eq!(super::absolute(stated, "/A/B"), expected);
        }
    }
}
