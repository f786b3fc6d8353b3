//! `maquette check`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Error, FileFormat, Finding, Loader, Severity, Writer, advice};
use serde_json::json;

use crate::load_args::{LoadArgs, load_mapped};
use crate::paths;
use crate::terminal::{self, findings_json, printable, severity_name};

/// Say what is wrong with a model, by glTF's rules and in an artist's words, and mend what can be
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  maquette check hero.glb\n  maquette check hero.glb --fix mended.glb")]
pub struct Args {
    /// A .glb, .gltf, .fbx, .maq or .zip
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write a valid .glb or .gltf, and report on that: what was changed, and what is still wrong
    #[arg(long, value_name = "OUT")]
    fix: Option<PathBuf>,
    #[command(flatten)]
    load: LoadArgs,
}

fn check(loader: &Loader, path: &Path) -> Vec<Finding> {
    // SAFETY: as for `load_mapped`, and the mapping ends with the call.
    unsafe { loader.check_mapped(path) }
}

/// Writes the mended copy. Gives what was changed, and what is wrong with the copy.
fn fix(args: &Args, loader: &Loader, output: &Path, before: &[Finding]) -> Result<(Vec<Finding>, Vec<Finding>), Error> {
    let scene = load_mapped(&loader.clone().decode_images(false), &args.file)?;
    let written = Writer::new().limits(args.load.limits()).save(&scene, output)?;
    let after = check(&Loader::new().limits(args.load.limits()), output);

    let is_gone = |finding: &&Finding| !after.iter().any(|left| left.code == finding.code);
    let loading = scene.findings.iter().filter(|finding| finding.severity > Severity::Info).filter(is_gone);
    let mut changes: Vec<Finding> = loading.cloned().chain(written).collect();
    // The rest went by the file being written anew.
    let untold = before.iter().filter(|finding| finding.severity > Severity::Info).filter(is_gone);
    let untold: Vec<Finding> =
        untold.filter(|finding| !changes.iter().any(|told| told.code == finding.code)).cloned().collect();
    changes.extend(untold);
    Ok((changes, after))
}

struct Page {
    text: String,
    has_colour: bool,
}

impl Page {
    /// Writing to a `String` cannot fail, so errors are not passed on.
    fn finding(&mut self, label: &str, file: &Path, finding: &Finding, advice: Option<&str>) {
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
    let loader = args.load.loader();
    if let Some(output) = &args.fix {
        let format = output.extension().and_then(|extension| FileFormat::from_extension(extension.to_str()?));
        if !matches!(format, Some(FileFormat::Glb | FileFormat::Gltf)) {
            return Ok(terminal::wrong_usage("--fix writes a .glb or a .gltf"));
        }
        if paths::would_touch(&loader, &args.file, output) {
            return Ok(terminal::wrong_usage("--fix never touches its input; give the output another name"));
        }
    }
    let (mut findings, mut changes, mut subject) = (check(&loader, &args.file), None, &args.file);
    if let Some(output) = &args.fix {
        match fix(args, &loader, output, &findings) {
            Ok((made, left)) => (changes, findings, subject) = (Some(made), left, output),
            Err(error) => {
                findings.push(Finding::new(Severity::Error, "NOT_MENDED", "", format!("nothing was written: {error}")))
            }
        }
    }

    let is_sound = findings.iter().all(|finding| finding.severity != Severity::Error);
    if args.json {
        let mut report =
            json!({ "ok": is_sound, "file": args.file.display().to_string(), "findings": findings_json(&findings) });
        if let Some(changes) = &changes {
            (report["output"], report["fixed"]) = (subject.display().to_string().into(), findings_json(changes));
        }
        terminal::print_json(report)?;
    } else {
        let mut page = Page { text: String::new(), has_colour: terminal::has_colour(&std::io::stdout()) };
        changes.iter().flatten().for_each(|change| page.finding("fixed", &args.file, change, None));
        for (index, finding) in findings.iter().enumerate() {
            let label = if finding.severity == Severity::Info { "note" } else { severity_name(finding.severity) };
            let is_last_of_kind = findings.get(index + 1).is_none_or(|next| next.code != finding.code);
            page.finding(label, subject, finding, advice(&finding.code).filter(|_| is_last_of_kind));
        }
        page.summary(subject, &findings);
        terminal::print(&page.text)?;
    }
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
