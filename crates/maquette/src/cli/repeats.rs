//! Says each kind of warning once in a run over many models, and counts the rest.

use std::collections::{BTreeMap, BTreeSet};

use maquette::{Finding, Severity};

use crate::cli::terminal;

/// For each code that was shown, the further models that had it.
#[derive(Default)]
pub struct Repeats(BTreeMap<String, usize>);

impl Repeats {
    /// Those of one model's findings that are to be shown: errors, substitutions, and the kinds that no model had before.
    /// With `--verbose` that is all of them.
    pub fn news(&mut self, findings: &[Finding]) -> Vec<Finding> {
        let may_wait = |finding: &&Finding| {
            finding.severity == Severity::Warning && !terminal::is_substitution(finding) && !terminal::is_verbose()
        };
        let codes: BTreeSet<_> = findings.iter().filter(may_wait).map(|finding| &*finding.code).collect();
        let news = findings
            .iter()
            .filter(|finding| !may_wait(finding) || !self.0.contains_key(&*finding.code))
            .cloned()
            .collect();
        codes.into_iter().for_each(|code| _ = self.0.entry(code.into()).and_modify(|more| *more += 1).or_default());
        news
    }

    pub fn conclude(self) {
        for (code, more) in self.0.into_iter().filter(|(_, more)| *more > 0) {
            let models = if more == 1 { "model has" } else { "models have" };
            terminal::warning(format_args!("{more} more {models} {code}; --verbose shows each"));
        }
    }
}
