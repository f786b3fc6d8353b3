//! What every command prints, and where.

use std::fmt::Display;
use std::io::{self, Write};

use maquette::{Error, Finding, Severity};
use serde_json::{Value, json};

/// The `version` of every JSON object that is printed, and of every line of a report.
pub const JSON_VERSION: u32 = 1;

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

/// Writes a line to standard error. There is nowhere to report that this failed.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Tells of the flaws in `file` that did not stop the work.
pub fn warn(file: impl Display, findings: &[Finding]) {
    for finding in findings.iter().filter(|finding| finding.severity > Severity::Info) {
        note(format_args!("warning: {file}: {finding}"));
    }
}

/// The `error` field of a JSON object or of a report's line.
pub fn error_json(error: &Error) -> Value {
    json!({ "file": error.file(), "place": error.place(), "message": error.message() })
}

/// Tells why a command failed.
pub fn report_error(error: &Error, as_json: bool) {
    note(format_args!("error: {error}"));
    if as_json {
        let _ = print_json(json!({ "ok": false, "error": error_json(error) }));
    }
}

/// Tells what is wrong with a command line that parses, and gives the exit code for that.
pub fn wrong_usage(why: impl Display) -> std::process::ExitCode {
    note(format_args!("error: {why}"));
    2.into()
}

/// A bar on standard error, which is drawn only if that is a terminal.
pub fn progress_bar(steps: usize, unit: &str) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template(&format!("{{bar:40}} {{pos}}/{{len}} {unit}, {{eta}} left"));
    indicatif::ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar()))
}
