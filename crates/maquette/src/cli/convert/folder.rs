//! Converts every model below a folder, on all cores. One that fails does not stop the rest.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Error, FileFormat};
use maquette_io::write_whole;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Args;
use crate::{paths, terminal};

/// `a/Box.fbx` becomes `a/Box.glb`, or `a/Box.fbx.glb` if another model would have that name.
fn output_names(models: &[PathBuf], format: FileFormat) -> Vec<PathBuf> {
    let key = |path: &Path| path.to_string_lossy().to_lowercase();
    let mut claims = HashMap::new();
    for name in models.iter().flat_map(|model| [key(&model.with_extension("")), key(model)]) {
        *claims.entry(name).or_insert(0) += 1;
    }
    let names = models.iter().map(|model| {
        let stem = model.with_extension("");
        let mut name = if claims[&key(&stem)] == 1 { stem } else { model.clone() }.into_os_string();
        name.push(format!(".{}", format.extension()));
        name.into()
    });
    names.collect()
}

/// A model below the input folder that an output would replace, unless an earlier run made it.
fn source_in_the_way(args: &Args, models: &[PathBuf], names: &[PathBuf]) -> Option<PathBuf> {
    let (input, was_filled) = (args.input.canonicalize().ok()?, args.output.join("report.jsonl").exists());
    let mut replaced = names.iter().filter_map(|name| args.output.join(name).canonicalize().ok());
    let is_listed = |inside: &Path| models.binary_search_by(|model| model.as_path().cmp(inside)).is_ok();
    replaced.find(|path| path.strip_prefix(&input).is_ok_and(|inside| !was_filled || is_listed(inside)))
}

pub fn run(args: &Args, format: FileFormat) -> Result<ExitCode, Error> {
    if paths::is_same(&args.input, &args.output) {
        return Ok(terminal::wrong_usage(
            "the output folder must not be the input folder, whose files could be overwritten",
        ));
    }
    let models = paths::models_below(&args.input, Some(&args.output))?;
    if models.is_empty() {
        return Err(Error::new("holds no .glb, .gltf, .fbx, .maq or .zip").in_file(args.input.display()));
    }
    let names = output_names(&models, format);
    if let Some(source) = source_in_the_way(args, &models, &names) {
        return Ok(terminal::wrong_usage(format_args!(
            "that would write over {}; choose another folder",
            source.display()
        )));
    }
    paths::make_folder(&args.output)?;
    let mut load = args.load.clone();
    load.root.get_or_insert_with(|| args.input.clone());

    let progress = terminal::progress_bar(models.len(), "models");
    let convert = |(model, name): (&PathBuf, PathBuf)| {
        let (input, output) = (args.input.join(model), args.output.join(&name));
        let folder = output.parent().unwrap_or(&args.output);
        let outcome = paths::make_folder(folder).and_then(|()| {
            let crashed = |_| Err(Error::new("a decoder crashed").in_file(input.display()));
            panic::catch_unwind(AssertUnwindSafe(|| args.convert(&input, &output, format, &load)))
                .unwrap_or_else(crashed)
        });
        progress.suspend(|| match &outcome {
            Ok(converted) => terminal::warn(input.display(), &converted.findings),
            Err(error) => terminal::error(error),
        });
        progress.inc(1);
        let mut line = match outcome {
            Ok(converted) => converted.json(model, &name),
            Err(error) => {
                json!({ "ok": false, "file": model.display().to_string(), "error": terminal::error_json(&error) })
            }
        };
        line["version"] = terminal::JSON_VERSION.into();
        line
    };
    let lines: Vec<Value> = models.par_iter().zip(names).with_max_len(1).map(convert).collect();
    progress.finish_and_clear();

    let report = args.output.join("report.jsonl");
    write_whole(&report, |out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?;
    let failed = lines.iter().filter(|line| line["ok"] != true).count();
    let (converted, report) = (lines.len() - failed, report.display().to_string());
    if args.json {
        terminal::print_json(json!({ "ok": failed == 0, "converted": converted, "failed": failed, "report": report }))?;
    } else {
        terminal::summary(&format!(
            "converted {converted} of {} models; see {}\n",
            lines.len(),
            terminal::printable(report)
        ))?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
