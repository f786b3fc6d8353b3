//! Holds models to a project's own rules: budgets, and the severity of each code.

mod budgets;
mod rules;
pub(crate) mod sarif;

use std::path::{Path, PathBuf};

use maquette_io::{InputLog, Loader, Source};
use maquette_scene::{Blob, Error, Finding, Scene, Severity};

use super::load_options::LoadOptions;
use super::settings::{named, settings};
use rules::Rules;

/// The findings that count as errors, besides those that are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Deny {
    /// Every warning.
    Warnings,
}

named!(Deny { Self::Warnings => "warnings" });

/// What a [`Gate`] holds models to. By default that is what [`Loader::check`] does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// A TOML file with the tables `budgets` and `severity`.
    pub rules: Option<PathBuf>,
    /// Makes errors of lesser findings, after the rules have set their severities.
    pub deny: Option<Deny>,
    /// How the models are read.
    pub load: LoadOptions,
}

settings!(CheckOptions { rules: "rules", deny: "deny" } and load);

/// Checks models, and holds them to the rules of its options. A model passes if none of its findings is an error.
#[derive(Debug)]
pub struct Gate {
    rules: Rules,
    options: CheckOptions,
}

impl Gate {
    /// Reads the rules. A mistake in them is an error with its line, and with the code `INVALID_OPTIONS`.
    pub fn new(options: &CheckOptions) -> Result<Self, Error> {
        Ok(Self {
            rules: options.rules.as_deref().map(Rules::read).transpose()?.unwrap_or_default(),
            options: options.clone(),
        })
    }

    /// The findings of the model at `path`, errors first.
    pub fn check(&self, path: impl AsRef<Path>) -> Vec<Finding> {
        self.check_logged(path.as_ref(), &InputLog::new())
    }

    /// As [`Gate::check`], for a model in `bytes` whose other files `source` has. Its size is that of `bytes`.
    pub fn check_from(&self, bytes: impl Into<Blob>, source: &dyn Source) -> Vec<Finding> {
        let (loader, bytes) = (self.options.load.loader().decode_images(false), bytes.into());
        self.judge(loader.check_from(bytes.clone(), source), || {
            Some((loader.load_from(bytes.clone(), source).ok()?, bytes.len() as u64))
        })
    }

    pub(crate) fn check_logged(&self, path: &Path, log: &InputLog) -> Vec<Finding> {
        self.judge(self.options.load.logging_loader(log).check(path), || {
            let own = InputLog::new();
            let scene = Loader::decode_images(self.options.load.logging_loader(&own), false).load(path).ok()?;
            Some((scene, own.inputs().files.values().flatten().map(|stamp| stamp.bytes).sum()))
        })
    }

    /// `load` gives the model and the size of its files.
    fn judge(&self, mut findings: Vec<Finding>, load: impl FnOnce() -> Option<(Scene, u64)>) -> Vec<Finding> {
        match self.rules.budgets.as_ref().map(|budgets| (budgets, load())) {
            Some((budgets, Some((scene, bytes)))) => findings.extend(budgets.findings(&scene, bytes)),
            Some((_, None)) => findings.push(budgets::unmeasured()),
            None => {}
        }
        findings.retain_mut(|finding| {
            let severity = self.rules.severities.get(&*finding.code).copied().unwrap_or(Some(finding.severity));
            let is_denied = severity == Some(Severity::Warning) && self.options.deny == Some(Deny::Warnings);
            severity.map(|severity| finding.severity = if is_denied { Severity::Error } else { severity }).is_some()
        });
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        findings
    }
}
