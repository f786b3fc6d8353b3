//! `maquette check`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{CheckOptions, Deny, Error, Finding, Fixed, Gate, Severity, Task, codes};
use serde_json::json;

use crate::cli::args::batch::BatchArgs;
use crate::cli::args::load::LoadArgs;
use crate::cli::args::value::named;
use crate::cli::repeats::Repeats;
use crate::cli::terminal::{self, findings_json, printable};
use crate::cli::{advice, batch, truncation};

/// Say what is wrong with a model, or with every model below a folder, and write a repaired copy
#[derive(clap::Args)]
#[command(after_help = "Examples:
  maquette check hero.glb
  maquette check hero.glb --fix mended.glb
  maquette check uploads -o checked --resume
  maquette check assets hero.glb --rules rules.toml --deny warnings --sarif")]
pub struct Args {
    /// Models, and folders of them
    #[arg(value_name = "FILE|FOLDER", required_unless_present = "list")]
    inputs: Vec<PathBuf>,
    /// A TOML file with budgets, and with the severity of each code
    #[arg(long, value_name = "FILE", conflicts_with = "fix")]
    rules: Option<PathBuf>,
    /// Count these findings as errors
    #[arg(long, value_name = "FINDINGS", value_parser = named::<Deny>(), conflicts_with = "fix")]
    deny: Option<Deny>,
    /// Print the findings as SARIF 2.1.0
    #[arg(long, conflicts_with_all = ["json", "fix"])]
    sarif: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write a valid .glb or .gltf, and report what was fixed, what was removed and what is still wrong
    #[arg(long, value_name = "OUT")]
    fix: Option<PathBuf>,
    /// With a folder or a list, write report.jsonl to this folder instead of printing each finding
    #[arg(short, long, value_name = "OUTFOLDER", conflicts_with = "fix")]
    output: Option<PathBuf>,
    #[command(flatten)]
    load: LoadArgs,
    #[command(flatten)]
    batch: BatchArgs,
}

struct Page {
    text: String,
    has_colour: bool,
}

impl Page {
    fn new() -> Self {
        Self { text: String::new(), has_colour: terminal::has_colour(&std::io::stdout()) }
    }

    /// Writes each finding, and then a line that counts `all`. Consecutive findings with one code get their advice only once.
    fn findings(&mut self, file: &Path, findings: &[Finding], all: &[Finding]) {
        for (index, finding) in findings.iter().enumerate() {
            let label = match finding.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Info => "note",
            };
            let is_last_of_kind = findings.get(index + 1).is_none_or(|next| next.code != finding.code);
            let advice = [codes::advice(&finding.code), advice::of(&finding.code, &finding.message)];
            self.finding(label, file, finding, advice.into_iter().flatten().filter(|_| is_last_of_kind));
        }
        self.summary(file, all);
    }

    /// Writing to a `String` cannot fail, so errors are not passed on.
    fn finding(&mut self, label: &str, file: &Path, finding: &Finding, advice: impl IntoIterator<Item = &'static str>) {
        let heading = format!("{label}[{}]", printable(&finding.code));
        let heading = if self.has_colour { terminal::coloured(label, &heading) } else { heading };
        let name = finding.name.as_ref().map_or(String::new(), |name| format!(" \"{name}\""));
        let place = finding.pointer().unwrap_or_else(|| finding.place.clone());
        let place = if place.is_empty() { place } else { format!(": {place}{name}") };
        let _ = writeln!(self.text, "{heading}: {}", printable(&finding.message));
        let _ = writeln!(self.text, "  --> {}", printable(format_args!("{}{place}", file.display())));
        if finding.count > 1 {
            let _ = writeln!(self.text, "   = and {} more like it", finding.count - 1);
        }
        advice.into_iter().for_each(|advice| _ = writeln!(self.text, "   = help: {advice}"));
        self.text.push('\n');
    }

    fn summary(&mut self, file: &Path, findings: &[Finding]) {
        let kinds = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")];
        let counts = kinds.into_iter().filter_map(|(severity, name)| {
            let count: usize =
                findings.iter().filter(|finding| finding.severity == severity).map(|finding| finding.count).sum();
            (count > 0).then(|| format!("{count} {name}{}", if count == 1 { "" } else { "s" }))
        });
        let counts =
            if findings.is_empty() { "nothing is wrong".into() } else { counts.collect::<Vec<_>>().join(", ") };
        let _ = writeln!(self.text, "{}: {counts}", printable(file.display()));
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let mut options = CheckOptions::default();
    (options.rules, options.deny, options.load) = (args.rules.clone(), args.deny, args.load.options()?);
    let only = args.inputs.first().filter(|_| args.inputs.len() == 1).map(PathBuf::as_path);
    let Some(file) = args.batch.single_model(only)? else { return run_batch(args, only, options) };
    if args.output.is_some() {
        return Err(terminal::wrong_usage("--output is for a folder or a --list; --fix OUT writes a repaired copy"));
    }
    truncation::guard(file, args.json, 1);
    let load = options.load.clone();
    let (findings, fixed) = match args.fix.as_deref().map(|output| (output, maquette::fix(file, output, &load))) {
        None => (Gate::new(&options)?.check(file), None),
        Some((output, Ok(fixed))) => (fixed.remaining.clone(), Some((output, fixed))),
        Some((_, Err(error))) if terminal::is_wrong_usage(&error) => return Err(error),
        Some((_, Err(error))) => {
            let message = format!("nothing was written: {error}");
            let message = advice::appended(error.code().unwrap_or_default(), &message);
            (
                [load.loader().check(file), vec![Finding::new(Severity::Error, codes::NOT_MENDED, "", message)]]
                    .concat(),
                None,
            )
        }
    };

    let is_sound = findings.iter().all(|finding| finding.severity != Severity::Error);
    if args.sarif {
        terminal::print(&maquette::sarif(&[(file.into(), findings)]))?;
    } else if args.json {
        let mut report =
            json!({ "ok": is_sound, "file": file.display().to_string(), "findings": findings_json(&findings) });
        if let Some((output, Fixed { fixed, removed, .. })) = &fixed {
            report["output"] = output.display().to_string().into();
            (report["fixed"], report["removed"]) = (findings_json(fixed), findings_json(removed));
        }
        terminal::print_json(&report)?;
    } else {
        let mut page = Page::new();
        if let Some((_, Fixed { fixed, removed, .. })) = &fixed {
            fixed.iter().for_each(|change| page.finding("fixed", file, change, None));
            removed.iter().for_each(|change| page.finding("removed", file, change, None));
        }
        page.findings(fixed.as_ref().map_or(file, |(output, _)| output), &findings, &findings);
        if args.fix.is_none() && !is_sound && args.rules.is_none() && args.deny.is_none() {
            page.text += "If the model loads, --fix OUT.glb writes a repaired copy.\n";
        }
        terminal::print(&page.text)?;
    }
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// `only` is the one folder that was given, if there are not several inputs.
fn run_batch(args: &Args, only: Option<&Path>, options: CheckOptions) -> Result<ExitCode, Error> {
    if args.fix.is_some() {
        return Err(terminal::wrong_usage(
            "--fix is for one model; `maquette convert IN OUT` writes valid copies of many",
        ));
    }
    let mut batch = args.batch.batch(Task::Check(options), only, args.output.as_deref())?;
    if args.inputs.len() > 1 {
        let name = |input: &PathBuf| {
            input
                .to_str()
                .map(str::to_owned)
                .ok_or_else(|| terminal::wrong_usage("the names of several inputs must be Unicode"))
        };
        batch.list.get_or_insert_default().extend(args.inputs.iter().map(name).collect::<Result<Vec<_>, _>>()?);
    }
    let (mut checked, mut repeats) = (Vec::new(), Repeats::default());
    let summary = batch::run(&batch, |outcome| {
        let (file, failure) =
            (batch::path_of(outcome), outcome.error.iter().map(|error| Finding::from_error(Severity::Error, error)));
        if args.sarif || args.json && args.output.is_none() {
            checked.push((file, outcome.findings.iter().cloned().chain(failure).collect::<Vec<_>>()));
        } else if args.output.is_none() && outcome.error.is_none() {
            let mut page = Page::new();
            page.findings(&file, &repeats.news(&outcome.findings), &outcome.findings);
            let _ = terminal::print(&page.text);
        }
    })?;
    repeats.conclude();
    checked.sort_by(|a, b| a.0.cmp(&b.0));
    if args.sarif {
        terminal::print(&maquette::sarif(&checked))?;
        return Ok(if summary.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let mut listed = Vec::new();
    for (file, finding) in checked.iter().flat_map(|(file, findings)| findings.chunks(1).map(move |one| (file, one))) {
        listed.push_mut(findings_json(finding)[0].take())["file"] = file.display().to_string().into();
    }
    batch::conclude(&summary, "passed", args.json, json!({ "findings": listed }))
}
