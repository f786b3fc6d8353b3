//! Findings in SARIF 2.1.0, which code hosts show beside a change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use maquette_scene::{Finding, Severity, codes};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::jobs::written::path_text;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

fn result(file: &Path, finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    };
    let path = utf8_percent_encode(&path_text(file.strip_prefix(".").unwrap_or(file)), ESCAPED).to_string();
    let uri = if file.is_absolute() { format!("file:///{}", path.trim_start_matches('/')) } else { path };
    let mut location = json!({ "physicalLocation": { "artifactLocation": { "uri": uri } } });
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
