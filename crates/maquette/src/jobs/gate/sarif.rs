//! Findings in SARIF 2.1.0, which code hosts show beside a change.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf, Prefix};

use maquette_scene::{Finding, Severity, codes};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::jobs::written::path_text;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// RFC 8089 keeps the colon of a drive letter, and makes a host of the server of a network drive.
fn uri(file: &Path) -> String {
    let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let mut parts = file.strip_prefix(".").unwrap_or(file).components();
    let start = match parts.clone().next() {
        _ if !file.is_absolute() => return escaped(&path_text(parts.as_path())),
        Some(Component::Prefix(prefix)) => {
            parts.next();
            match prefix.kind() {
                Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => format!("/{}:", char::from(letter)),
                Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
                    escaped(&format!("{}/{}", server.display(), share.display()))
                }
                _ => escaped(&path_text(prefix.as_os_str().as_ref())),
            }
        }
        _ => String::new(),
    };
    format!("file://{start}{}", escaped(&path_text(parts.as_path())))
}

fn result(file: &Path, finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    };
    let mut location = json!({ "physicalLocation": { "artifactLocation": { "uri": uri(file) } } });
    if !finding.place.is_empty() {
        location["logicalLocations"] = json!([{ "fullyQualifiedName": finding.place }]);
    }
    // A model's names are in the message, where square brackets would make links.
    let text = finding.message.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "ruleId": finding.code, "level": level, "message": { "text": text }, "locations": [location], "occurrenceCount": finding.count })
}

/// A SARIF log of the findings of each file, as JSON text.
pub fn sarif(files: &[(PathBuf, Vec<Finding>)]) -> String {
    let all = files.iter().flat_map(|(file, findings)| findings.iter().map(move |finding| (file, finding)));
    let rule = |code| {
        codes::advice(code).map_or(json!({ "id": code }), |advice| json!({ "id": code, "help": { "text": advice } }))
    };
    let rules: Vec<_> =
        BTreeSet::from_iter(all.clone().map(|(_, finding)| &*finding.code)).into_iter().map(rule).collect();
    let driver = json!({ "name": "maquette", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let results: Vec<_> = all.map(|(file, finding)| result(file, finding)).collect();
    format!("{:#}\n", json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "results": results }] }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_becomes_a_uri() {
        let cases: &[_] = match cfg!(windows) {
            true => &[
                (r".\my art\a.glb", "my%20art/a.glb"),
                (r"C:\my art\a.glb", "file:///C:/my%20art/a.glb"),
                (r"\\?\C:\a.glb", "file:///C:/a.glb"),
                (r"\\studio\art\a.glb", "file://studio/art/a.glb"),
            ],
            false => &[("./my art/a:b.glb", "my%20art/a%3Ab.glb"), ("/my art/a.glb", "file:///my%20art/a.glb")],
        };
        cases.iter().for_each(|(path, uri)| assert_eq!(super::uri(path.as_ref()), *uri));
    }
}
