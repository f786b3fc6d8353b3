//! Collects what reading or writing USD left out or changed.

use std::cell::RefCell;

use maquette_scene::{Finding, Severity, codes};

/// Beyond this many findings, the rest are counted under the first that has their code.
const MOST_DISTINCT: usize = 64;

/// Findings with the same message become one, which has the first place and a count.
#[derive(Default)]
pub(super) struct Findings(RefCell<Vec<Finding>>);

impl Findings {
    pub fn add(&self, finding: Finding) {
        let mut findings = self.0.borrow_mut();
        match findings.iter().position(|known| known.message == finding.message) {
            Some(known) => findings[known].count += finding.count,
            None if findings.len() < MOST_DISTINCT => findings.push(finding),
            None => finding.fold_into(&mut findings),
        }
    }

    /// Reports content that is missing from the result, or only approximated there.
    pub fn not_carried(&self, place: &str, message: impl Into<String>) {
        self.add(Finding::new(Severity::Warning, codes::USD_NOT_CARRIED, place, message));
    }

    /// Reports content that is missing from the result, and that USD's own viewers do not show by default either.
    pub fn not_shown(&self, place: &str, message: impl Into<String>) {
        self.add(Finding::new(Severity::Info, codes::USD_NOT_CARRIED, place, message));
    }

    pub fn take(&self) -> Vec<Finding> {
        self.0.take()
    }
}
