//! Collects the findings of a writer.

use maquette_scene::{Finding, Severity};

/// What writing changed or left out.
#[derive(Default)]
pub(crate) struct Report(pub Vec<Finding>);

impl Report {
    pub(crate) fn warn(&mut self, code: &'static str, place: impl Into<String>, message: impl Into<String>) {
        Finding::new(Severity::Warning, code, place, message).fold_into(&mut self.0);
    }

    /// A warning that something was left out.
    pub(crate) fn removed(&mut self, code: &'static str, place: impl Into<String>, message: impl Into<String>) {
        Finding::new(Severity::Warning, code, place, message).with_loss().fold_into(&mut self.0);
    }

    /// Reports a change that does not affect the model's appearance.
    pub(crate) fn note(&mut self, code: &'static str, place: impl Into<String>, message: impl Into<String>) {
        Finding::new(Severity::Info, code, place, message).fold_into(&mut self.0);
    }
}
