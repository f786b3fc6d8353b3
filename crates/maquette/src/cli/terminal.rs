//! What every command prints, and where.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use maquette::{Error, Finding, Severity, advice};
use serde_json::{Value, json};

/// The `version` of every JSON object that is printed, and of every line of a report.
pub const JSON_VERSION: u32 = 1;

static VOLUME: OnceLock<Volume> = OnceLock::new();

/// How much is said beside results and errors.
#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Messages")]
pub struct Volume {
    /// Print no warnings, progress or summary: only results and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Also print notes on the model, the adapter, and times
    #[arg(short, long, global = true)]
    verbose: bool,
}

impl Volume {
    pub fn set(self) {
        let _ = VOLUME.set(self);
    }

    fn get() -> Self {
        VOLUME.get().copied().unwrap_or_default()
    }
}

/// `text` with control characters escaped, so that a name from a file cannot steer the terminal.
pub fn printable(text: impl Display) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut escaped = String::new();
    text.to_string().chars().for_each(|c| if steers(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) });
    escaped
}

/// Writes results to standard output. A reader that has had enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<(), Error> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints `object` with its `version`.
pub fn print_json(mut object: Value) -> Result<(), Error> {
    object["version"] = JSON_VERSION.into();
    print(&format!("{object:#}\n"))
}

/// Tells on standard output what was written.
pub fn summary(text: &str) -> Result<(), Error> {
    if Volume::get().quiet { Ok(()) } else { print(text) }
}

/// As no-color.org has it, an empty `NO_COLOR` is not set.
pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// `text` in the colour that goes with `label`.
pub fn coloured(label: &str, text: &str) -> String {
    let colour = match label {
        "error" => 31,
        "fixed" => 32,
        "warning" => 33,
        _ => 36,
    };
    format!("\x1b[1;{colour}m{text}\x1b[0m")
}

/// Writes a line to standard error. There is nowhere to report that this failed.
fn tell(label: &str, line: impl Display) {
    let label = if has_colour(&io::stderr()) { &coloured(label, label) } else { label };
    let _ = writeln!(io::stderr(), "{label}: {}", printable(line));
}

pub fn error(line: impl Display) {
    tell("error", line);
}

pub fn warning(line: impl Display) {
    if !Volume::get().quiet {
        tell("warning", line);
    }
}

/// Said only with `--verbose`.
pub fn detail(line: impl Display) {
    if Volume::get().verbose {
        tell("note", line);
    }
}

/// Tells of the flaws in `file` that did not stop the work.
pub fn warn(file: impl Display, findings: &[Finding]) {
    for finding in findings {
        let line = format_args!("{file}: {finding}");
        if finding.severity > Severity::Info { warning(line) } else { detail(line) }
    }
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "info",
    }
}

/// A list of findings, as every command's JSON has it.
pub fn findings_json<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Value {
    let describe = |finding: &Finding| {
        json!({
            "code": finding.code,
            "severity": severity_name(finding.severity),
            "place": Some(&finding.place).filter(|place| !place.is_empty()),
            "pointer": finding.pointer(),
            "name": finding.name,
            "message": finding.message,
            "advice": advice(&finding.code),
            "count": finding.count,
        })
    };
    findings.into_iter().map(describe).collect()
}

/// The `error` field of a JSON object or of a report's line.
pub fn error_json(error: &Error) -> Value {
    json!({ "code": error.code(), "file": error.file(), "place": error.place(), "message": error.message() })
}

/// Tells why a command failed.
pub fn report_error(error: &Error, as_json: bool) {
    self::error(error);
    if as_json {
        let _ = print_json(json!({ "ok": false, "error": error_json(error) }));
    }
}

/// Tells what is wrong with a command line that parses, and gives the exit code for that.
pub fn wrong_usage(why: impl Display) -> std::process::ExitCode {
    error(why);
    2.into()
}

/// A bar on standard error, which is drawn only if that is a terminal.
pub fn progress_bar(steps: usize, unit: &str) -> indicatif::ProgressBar {
    if Volume::get().quiet {
        return indicatif::ProgressBar::hidden();
    }
    let style = indicatif::ProgressStyle::with_template(&format!("{{bar:40}} {{pos}}/{{len}} {unit}, {{eta}} left"));
    indicatif::ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar()))
}
