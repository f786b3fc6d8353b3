//! `index.html`: a page on which to look through a collection's pictures.

use std::fmt::Write;
use std::path::Path;

use maquette::Error;
use maquette_io::write_whole;
use serde_json::Value;

use super::files::Format;
use super::report;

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

/// Failures come first, since they are what one looks for.
pub fn write(folder: &Path, mut lines: Vec<Value>) -> Result<(), Error> {
    lines.sort_by_cached_key(|line| (line["ok"] == true, line["file"].to_string()));
    let failed = lines.iter().filter(|line| line["ok"] != true).count();
    let mut page = format!("{HEAD}<h1>{} models, {failed} failed</h1>\n<main>\n", lines.len());
    for line in &lines {
        let mut outputs = line["outputs"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let picture = outputs.find(|output| Format::of(Path::new(output)).is_some()).map(url);
        page += "<figure>";
        page.extend(picture.map(|url| format!("<a href=\"{url}\"><img loading=\"lazy\" alt=\"\" src=\"{url}\"></a>")));
        let _ = write!(page, "<figcaption>{}", text(&line["file"]));
        if line["ok"] != true {
            let _ = write!(page, "<p class=\"error\">{}</p>", text(&line["error"]["message"]));
        }
        let warnings: Vec<_> =
            report::warnings(line).map(|found| format!("<p>{}</p>", text(&found["message"]))).collect();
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
    write_whole(folder.join("index.html"), |file| writeln!(file, "{page}</main>"))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn url(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}
