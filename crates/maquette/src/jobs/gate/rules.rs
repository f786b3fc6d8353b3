//! Reads the TOML file of a gate's rules.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use maquette_scene::{Error, Severity, codes};
use serde::Deserialize;
use toml::Spanned;

use super::budgets::Budgets;
use crate::jobs::settings::invalid;

#[derive(Debug, Default)]
pub(super) struct Rules {
    pub budgets: Option<Budgets>,
    /// A code with `None` is left out.
    pub severities: HashMap<&'static str, Option<Severity>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    budgets: Option<Budgets>,
    #[serde(default)]
    severity: BTreeMap<Spanned<String>, Spanned<String>>,
}

impl Rules {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|cause| invalid(format!("cannot be read: {cause}")));
        bytes
            .and_then(|bytes| Self::parse(&encoding_rs::UTF_8.decode(&bytes).0))
            .map_err(|error| error.in_file(path.display()))
    }

    fn parse(text: &str) -> Result<Self, Error> {
        let mistake = |span: Range<usize>, message: &str| {
            invalid(message)
                .at(format!("line {}", text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1))
        };
        let file: File =
            toml::from_str(text).map_err(|cause| mistake(cause.span().unwrap_or_default(), cause.message()))?;
        let severity = |(code, level): (&Spanned<String>, &Spanned<String>)| {
            let known = codes::find(&code.get_ref().to_uppercase().replace('-', "_"));
            let known =
                known.ok_or_else(|| mistake(code.span(), &format!("no finding has the code {}", code.get_ref())))?;
            match &*level.get_ref().to_lowercase() {
                "error" => Ok((known, Some(Severity::Error))),
                "warning" => Ok((known, Some(Severity::Warning))),
                "info" | "note" => Ok((known, Some(Severity::Info))),
                "off" => Ok((known, None)),
                _ => Err(mistake(level.span(), "expected error, warning, info or off")),
            }
        };
        Ok(Self { severities: file.severity.iter().map(severity).collect::<Result<_, _>>()?, budgets: file.budgets })
    }
}
