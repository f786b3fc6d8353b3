//! `index.html`: a page on which to look through a batch's results.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use maquette_io::{Naming, OutputFile};
use maquette_scene::Error;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::report::Lines;
use crate::jobs::guard;

const PICTURES: [&str; 5] = [".png", ".jpg", ".webp", ".gif", ".apng"];
const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

const HEAD: &str = "<!doctype html>
<meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\"><title>Models</title>
<style>
body { font: 14px system-ui, sans-serif; margin: 24px; color-scheme: light dark }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 20px }
figure { margin: 0; overflow-wrap: anywhere }
img { width: 100%; aspect-ratio: 1; object-fit: contain; border-radius: 6px }
.error { color: #c62828 } .warning { color: #a56300 }
</style>
";

/// Fails if the folder has an `index.html` that no batch wrote.
pub(super) fn admit(folder: &Path) -> Result<(), Error> {
    let (path, mut start) = (folder.join("index.html"), Vec::new());
    let title = &HEAD[..HEAD.find("<style>").unwrap_or(HEAD.len())];
    if !path.is_file() || path.is_symlink() {
        return Ok(());
    }
    let _ = std::fs::File::open(&path).and_then(|file| file.take(title.len() as u64).read_to_end(&mut start));
    if start == title.as_bytes() { Ok(()) } else { Err(guard::refused(&path, "no earlier run wrote")) }
}

/// The element that shows the file at `path`, if a browser can show it.
fn preview(path: &str) -> Option<String> {
    let (url, is_one_of) =
        (utf8_percent_encode(path, ESCAPED_IN_URL), |all: &[&str]| all.iter().any(|end| path.ends_with(end)));
    if is_one_of(&[".mp4", ".webm"]) {
        return Some(format!("<video controls loop preload=\"none\" width=\"100%\" src=\"{url}\"></video>"));
    }
    is_one_of(&PICTURES).then(|| format!("<a href=\"{url}\"><img loading=\"lazy\" alt=\"\" src=\"{url}\"></a>"))
}

/// Failures come first, since they are what one looks for.
pub(super) fn write(folder: &Path, lines: &Lines) -> Result<(), Error> {
    let mut lines: Vec<Value> = lines.sorted().filter_map(|line| serde_json::from_str(line).ok()).collect();
    lines.sort_by_key(|line| line["ok"] == true);
    let failed = lines.iter().filter(|line| line["ok"] != true).count();
    let mut page = format!("{HEAD}<h1>{} models, {failed} failed</h1>\n<main>\n", lines.len());
    for line in &lines {
        let mut outputs = line["outputs"].as_array().into_iter().flatten().filter_map(Value::as_str);
        page += "<figure>";
        page.extend(outputs.find_map(preview).filter(|_| line["task"] != "convert"));
        let _ = write!(page, "<figcaption>{}", text(&line["file"]));
        if line["ok"] != true {
            let _ = write!(page, "<p class=\"error\">{}</p>", text(&line["error"]["message"]));
        }
        let findings = line["findings"].as_array().into_iter().flatten().filter(|found| found["severity"] != "info");
        let warnings: Vec<_> = findings.map(|found| format!("<p>{}</p>", text(&found["message"]))).collect();
        if !warnings.is_empty() {
            let each = warnings.concat();
            let _ = write!(
                page,
                "<details class=\"warning\"><summary>warnings: {}</summary>{each}</details>",
                warnings.len()
            );
        }
        page += "</figcaption></figure>\n";
    }
    OutputFile::with(folder.join("index.html"), Naming::Derived, |file| writeln!(file, "{page}</main>"))?.commit()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
