//! Terminal output for all commands: results, warnings, errors, JSON and progress bars.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::{Mutex, OnceLock, PoisonError};

use maquette::{Error, Finding, JSON_VERSION, Json, Progress, Severity, codes};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::advice;

/// The advice that has already been printed, so that it is not repeated.
static GIVEN_ADVICE: Mutex<Vec<&str>> = Mutex::new(Vec::new());
static VOLUME: OnceLock<Volume> = OnceLock::new();

/// The verbosity options. Results and errors are always printed.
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

/// Escapes control characters and bidirectional overrides, so that a name from a file cannot inject terminal escape
/// sequences or reorder the output.
pub fn printable(text: impl Display) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut escaped = String::new();
    text.to_string().chars().for_each(|c| if steers(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) });
    escaped
}

/// Writes results to standard output. A broken pipe, as when the output is piped to `head`, is not an error.
pub fn print(text: &str) -> Result<(), Error> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Serialises `object` as JSON, and adds the `version` field.
pub fn json_text(object: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        object: T,
    }
    serde_json::to_string_pretty(&Versioned { version: JSON_VERSION, object }).unwrap_or_default() + "\n"
}

pub fn print_json(object: &impl Serialize) -> Result<(), Error> {
    print(&json_text(object))
}

/// Prints a summary of the files that were written to standard output, unless `--quiet` is given.
pub fn summary(text: &str) -> Result<(), Error> {
    if Volume::get().quiet { Ok(()) } else { print(text) }
}

/// Whether to use colour on `stream`. An empty `NO_COLOR` counts as unset, as no-color.org specifies.
pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        // The console of Windows prints colour codes as text until it is asked to obey them.
        && anstyle_query::windows::enable_ansi_colors() != Some(false)
}

/// Wraps `text` in the ANSI colour codes for `label`, such as red for `error`.
pub fn coloured(label: &str, text: &str) -> String {
    let colour = match label {
        "error" => 31,
        "fixed" => 32,
        "warning" | "removed" => 33,
        _ => 36,
    };
    format!("\x1b[1;{colour}m{text}\x1b[0m")
}

/// Writes a line to standard error. A failure is ignored, because there is nowhere left to report it.
fn tell(label: &str, line: impl Display) {
    let label = if has_colour(&io::stderr()) { &coloured(label, label) } else { label };
    let _ = writeln!(io::stderr(), "{label}: {}", printable(line));
}

/// Prints the error with its advice.
pub fn error(error: &Error) {
    match advice::of(error.code().unwrap_or_default(), error.message()) {
        Some(advice) => tell("error", format_args!("{error}; {advice}")),
        None => tell("error", error),
    }
}

pub fn help(line: impl Display) {
    if !Volume::get().quiet {
        tell("help", line);
    }
}

/// Marks `advice` as given, so that later warnings do not repeat it. Returns whether it was already marked.
pub fn hold_back(advice: &'static str) -> bool {
    let mut given = GIVEN_ADVICE.lock().unwrap_or_else(PoisonError::into_inner);
    let was_given = given.contains(&advice);
    given.extend((!was_given).then_some(advice));
    was_given
}

pub fn warning(line: impl Display) {
    if !Volume::get().quiet {
        tell("warning", line);
    }
}

pub fn is_verbose() -> bool {
    Volume::get().verbose
}

/// Prints a note, but only with `--verbose`.
pub fn detail(line: impl Display) {
    if Volume::get().verbose {
        tell("note", line);
    }
}

/// Prints the findings about `file` that did not stop the command. Those of severity `Info` need `--verbose`, except
/// for file substitutions and a metered exposure.
pub fn warn<'a>(file: impl Display, findings: impl IntoIterator<Item = &'a Finding>) {
    for finding in findings {
        let line = format_args!("{file}: {finding}");
        if finding.severity > Severity::Info {
            warning(line);
            advice::of(&finding.code, &finding.message).filter(|advice| !hold_back(advice)).into_iter().for_each(help);
        } else if (is_substitution(finding) || finding.code == codes::LIGHTS_METERED) && !Volume::get().quiet {
            tell("note", line);
        } else {
            detail(line);
        }
    }
}

pub fn is_substitution(finding: &Finding) -> bool {
    matches!(&*finding.code, codes::IMAGE_SUBSTITUTED | codes::FILE_SUBSTITUTED)
}

/// Converts findings to the JSON form that all commands use.
pub fn findings_json(findings: &[Finding]) -> Value {
    let advised = |finding: &Finding| {
        let mut fields = json!(Json(finding));
        fields["message"] = advice::appended(&finding.code, &finding.message).into();
        fields
    };
    findings.iter().map(advised).collect()
}

/// The `error` field of a JSON object.
pub fn error_json(error: &Error) -> Value {
    let mut fields = json!(Json(error));
    fields["message"] = advice::appended(error.code().unwrap_or_default(), error.message()).into();
    fields
}

/// Prints the error that ended a command, and with `as_json` also prints it as a JSON object.
pub fn report_error(error: &Error, as_json: bool) {
    self::error(error);
    if as_json {
        let _ = print_json(&json!({ "ok": false, "error": error_json(error) }));
    }
}

/// The error for arguments that parse but are invalid, such as options that contradict each other.
pub fn wrong_usage(why: &str) -> Error {
    Error::new(why).with_code(codes::INVALID_OPTIONS)
}

/// Whether `error` is a usage error, which makes the exit code 2.
pub fn is_wrong_usage(error: &Error) -> bool {
    matches!(error.code(), Some(codes::INVALID_OPTIONS | codes::OUTPUT_REFUSED))
}

/// A progress bar on standard error, which is drawn only if that is a terminal and there is more than one step.
pub struct ProgressBar(indicatif::ProgressBar);

impl ProgressBar {
    pub fn new(unit: &str) -> Self {
        Self::counting(&format!("{{pos}}/{{len}} {unit}"))
    }

    pub fn percent() -> Self {
        Self::counting("{percent}%")
    }

    fn counting(count: &str) -> Self {
        let style = indicatif::ProgressStyle::with_template(&format!("{{bar:40}} {count}, {{eta}} left"));
        let bar =
            if Volume::get().quiet { indicatif::ProgressBar::hidden() } else { indicatif::ProgressBar::no_length() };
        Self(bar.with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar())))
    }

    /// Updates the bar. Pass this to a job as its progress callback.
    pub fn show(&self, progress: Progress) -> ControlFlow<()> {
        if progress.total > 1 {
            self.0.update(|state| {
                state.set_len(progress.total as u64);
                state.set_pos(progress.done as u64);
            });
        }
        ControlFlow::Continue(())
    }

    /// Hides the bar while `print` runs.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
