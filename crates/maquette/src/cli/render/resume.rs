//! Tells which models an earlier run has drawn as this one would.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::listing::Entry;

/// The arguments that could change a picture, spelt and ordered in one way.
pub fn picture_options(input: Option<&Path>) -> String {
    const WITH_VALUE: [&str; 8] =
        ["-o", "--output", "--list", "--shard", "--time-limit", "--jobs", "--adapter", "--backend"];
    const WITHOUT_VALUE: [&str; 7] = ["--resume", "--page", "--json", "--quiet", "-q", "--verbose", "-v"];
    let mut given = std::env::args_os().skip_while(|word| word != "render").skip(1);
    let mut kept: Vec<String> = Vec::new();
    while let Some(argument) = given.next() {
        let text = argument.to_string_lossy();
        let name = text.split('=').next().unwrap_or_default();
        let is_input = input.is_some_and(|input| *input.as_os_str() == argument);
        if WITH_VALUE.contains(&&*text) {
            given.next();
        } else if !WITH_VALUE.contains(&name) && !WITHOUT_VALUE.contains(&name) && !is_input {
            match kept.last_mut().filter(|_| !text.starts_with("--")) {
                Some(option) => option.extend([" ", &text]),
                None => kept.push(text.replacen('=', " ", 1)),
            }
        }
    }
    // An option that is given twice keeps the order of its values.
    kept.sort_by(|a, b| a.split(' ').next().cmp(&b.split(' ').next()));
    kept.join(" ")
}

/// Drops the entries that `report` has as drawn with `options`, if no output in `folder` is gone or older than its model.
pub fn drop_done(entries: &mut Vec<Entry>, report: &[Value], folder: &Path, options: &str) {
    let drawn = report.iter().filter(|line| line["ok"] == true && line["options"] == options);
    let outputs_of: HashMap<_, _> =
        drawn.filter_map(|line| line["file"].as_str().zip(line["outputs"].as_array())).collect();
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    entries.retain(|entry| {
        let Some(outputs) = outputs_of.get(entry.name.as_str()) else { return true };
        let saved = modified(&entry.path);
        let written = |output: &Value| modified(&folder.join(output.as_str()?));
        outputs.iter().map(written).any(|written| written.is_none() || written < saved)
    });
}
