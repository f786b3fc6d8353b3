//! Collects what the checks repaired or removed.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::{Error, Finding, Id, Severity, codes, cold_path};

/// The most findings with one code that are listed separately. Further ones are only counted.
pub(super) const MAX_LISTED_PER_CODE: usize = 16;

pub(super) struct Report(pub Vec<Finding>);

impl Report {
    /// Reports a violation of the specification that was repaired.
    #[cold]
    pub fn repaired(&mut self, code: &'static str, place: String, message: impl Into<String>) {
        Finding::new(Severity::Error, code, place, message).fold_into(&mut self.0);
    }

    /// A violation of the specification that was resolved by leaving something out.
    #[cold]
    pub fn removed(&mut self, code: &'static str, place: String, message: impl Into<String>) {
        Finding::new(Severity::Error, code, place, message).with_loss().fold_into(&mut self.0);
    }

    #[cold]
    pub fn warn(&mut self, code: &'static str, place: String, message: impl Into<String>) {
        Finding::new(Severity::Warning, code, place, message).fold_into(&mut self.0);
    }

    pub fn folded(self) -> Vec<Finding> {
        if self.0.len() < 2 { self.0 } else { cold_path(|| self.fold()) }
    }

    fn fold(self) -> Vec<Finding> {
        let mut kinds = FxHashMap::<(Cow<'static, str>, Severity, bool), Vec<usize>>::default();
        let mut kept: Vec<Finding> = Vec::new();
        for finding in self.0 {
            let kind = kinds.entry((finding.code.clone(), finding.severity, finding.lost)).or_default();
            let same = kind.iter().find(|&&at| kept[at].place == finding.place && kept[at].message == finding.message);
            match same.or(kind.get(MAX_LISTED_PER_CODE - 1)) {
                Some(&at) => kept[at].count = kept[at].count.saturating_add(finding.count),
                None => {
                    kind.push(kept.len());
                    kept.push(finding);
                }
            }
        }
        kept
    }
}

/// Refuses an id that is past the end of `table`, which has `len` items.
#[inline]
pub(super) fn require<T>(
    id: Option<Id<T>>,
    table: &str,
    len: usize,
    place: impl FnOnce() -> String,
) -> Result<(), Error> {
    match id {
        Some(id) if id.index() >= len => {
            let message = format!("names {table}[{}], but there are {len}", id.index());
            Err(Error::new(message).at(place()).with_code(codes::UNRESOLVED_REFERENCE))
        }
        _ => Ok(()),
    }
}
