//! Findings and errors as JSON, in the form that reports and the command line share.

use maquette_scene::{Error, Finding, Severity, codes};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// The `version` of a report's lines, of a dataset's description, and of the command line's JSON.
pub const JSON_VERSION: u32 = 1;

/// Makes a [`Finding`], a slice of them or an [`Error`] serialisable, with the fields that they have in a report.
#[derive(Debug)]
pub struct Json<'a, T: ?Sized>(pub &'a T);

const SEVERITIES: [(Severity, &str); 3] =
    [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "info")];

impl Serialize for Json<'_, Finding> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let finding = self.0;
        let fields = json!({
            "code": finding.code,
            "severity": SEVERITIES.iter().find(|(severity, _)| *severity == finding.severity).map(|(_, name)| name),
            "place": Some(&finding.place).filter(|place| !place.is_empty()),
            "pointer": finding.pointer(),
            "name": finding.name,
            "message": finding.message,
            "advice": codes::advice(&finding.code),
            "count": finding.count,
        });
        fields.serialize(serializer)
    }
}

impl Serialize for Json<'_, [Finding]> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Json))
    }
}

impl Serialize for Json<'_, Error> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let error = self.0;
        json!({ "code": error.code(), "file": error.file(), "place": error.place(), "message": error.message() })
            .serialize(serializer)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn findings_from(list: &Value) -> Vec<Finding> {
    let finding = |fields: &Value| {
        let severity = SEVERITIES.iter().find(|(_, name)| fields["severity"] == *name)?.0;
        let code = codes::find(text(&fields["code"]))?;
        let mut finding = Finding::new(severity, code, text(&fields["place"]), text(&fields["message"]));
        finding.name = fields["name"].as_str().map(Into::into);
        finding.count = fields["count"].as_u64()? as usize;
        Some(finding)
    };
    list.as_array().into_iter().flatten().filter_map(finding).collect()
}

pub(crate) fn error_from(fields: &Value) -> Error {
    let error = fields["place"].as_str().into_iter().fold(Error::new(text(&fields["message"])), Error::at);
    let error = fields["file"].as_str().into_iter().fold(error, Error::in_file);
    codes::find(text(&fields["code"])).into_iter().fold(error, Error::with_code)
}
