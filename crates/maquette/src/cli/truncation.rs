//! Turns the signal for a mapped file that was cut short into an ordinary error.

use std::path::Path;

use maquette::{Error, Finding, Severity, codes};
use serde_json::json;

use crate::cli::terminal;

/// Arranges that the process ends with an error about `model` and with `exit_code`, if it touches a part of a mapped
/// file that is gone. Output files have no names until they are whole, so none is left behind.
pub fn guard(model: &Path, as_json: bool, exit_code: u8) {
    let error = Error::new("it, or a file that it names, was cut short by another program while it was being read");
    let error = error.with_code(codes::INPUT_CHANGED).in_file(model.display());
    let findings = terminal::findings_json(&[Finding::from_error(Severity::Error, &error)]);
    let object = json!({ "ok": false, "error": terminal::error_json(&error), "findings": findings });
    let results = if as_json { terminal::json_text(&object) } else { String::new() };
    on_bus_error([results, format!("error: {}\n", terminal::printable(&error))], exit_code);
}

/// `texts` go to standard output and to standard error.
#[cfg(unix)]
fn on_bus_error(texts: [String; 2], exit_code: u8) {
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicBool, Ordering};

    static LAST_WORDS: OnceLock<([String; 2], u8)> = OnceLock::new();
    static IS_ENDING: AtomicBool = AtomicBool::new(false);

    extern "C" fn handle(_: libc::c_int) {
        // SAFETY: `pause`, `write` and `_exit` are async-signal-safe, and each pointer is valid for its length.
        unsafe {
            // Several threads may touch the file at once, and only one is to speak.
            while IS_ENDING.swap(true, Ordering::SeqCst) {
                libc::pause();
            }
            let Some((texts, exit_code)) = LAST_WORDS.get() else { libc::_exit(1) };
            for (stream, text) in [libc::STDOUT_FILENO, libc::STDERR_FILENO].into_iter().zip(texts) {
                libc::write(stream, text.as_ptr().cast(), text.len());
            }
            libc::_exit((*exit_code).into())
        }
    }

    LAST_WORDS.get_or_init(|| (texts, exit_code));
    // SAFETY: the handler has the signature that `signal` expects, and never returns.
    unsafe { libc::signal(libc::SIGBUS, handle as *const () as libc::sighandler_t) };
}

/// Windows does not let a mapped file be cut short.
#[cfg(not(unix))]
fn on_bus_error(_: [String; 2], _: u8) {}
