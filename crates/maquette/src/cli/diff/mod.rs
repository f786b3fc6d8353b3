//! `maquette diff`.

mod cloud;
mod pictures;
mod poses;
mod structure;

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::{Error, Scene};
use serde_json::{Value, json};

use crate::load_args::{LoadArgs, load_mapped};
use crate::terminal;
use crate::view_args::GpuArgs;
use poses::Verdict;

const UNREADABLE: u8 = 3;

/// Show whether two models pose alike, at rest and through every clip
///
/// Exits with 0 if they do, 1 if they do not, and 3 if one cannot be read.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette diff hero.fbx hero.glb --pictures")]
pub struct Args {
    /// The original
    first: PathBuf,
    /// Its conversion or repair
    second: PathBuf,
    /// How far apart vertices may be, as a share of the model's diagonal
    #[arg(long, value_name = "SHARE", default_value = "0.001", value_parser = share)]
    tolerance: f32,
    /// Also draw both at rest, from the front and the back, and compare the pictures
    #[arg(long)]
    pictures: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    load: LoadArgs,
    #[command(flatten)]
    gpu: GpuArgs,
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let (loader, paths) = (args.load.loader().decode_images(args.pictures), [&args.first, &args.second]);
    let scenes = match rayon::join(|| load_mapped(&loader, paths[0]), || load_mapped(&loader, paths[1])) {
        (Ok(first), Ok(second)) => [first, second],
        (Err(error), _) | (_, Err(error)) => {
            terminal::report_error(&error, args.json);
            return Ok(UNREADABLE.into());
        }
    };
    scenes.iter().zip(paths).for_each(|(scene, path)| terminal::warn(path.display(), &scene.findings));

    let differences = structure::compare(&scenes);
    let (tolerance, verdicts) = poses::compare(&scenes, args.tolerance);
    let pictures = match args.pictures.then(|| pictures::compare(&scenes, &args.gpu.options(true))).transpose() {
        Ok(pictures) => pictures,
        Err(error) => {
            terminal::report_error(&error, args.json);
            return Ok(UNREADABLE.into());
        }
    };
    let alike = verdicts.iter().all(|verdict| verdict.alike) && pictures.is_none_or(pictures::Verdict::is_alike);
    if args.json {
        let poses: Vec<_> = verdicts.iter().map(|verdict| verdict_json(&scenes, verdict)).collect();
        let pictures =
            pictures.map(|seen| json!({ "alike": seen.is_alike(), "changed": seen.changed, "mean": seen.mean }));
        terminal::print_json(json!({
            "ok": alike, "alike": alike, "tolerance": tolerance, "structure": differences, "poses": poses, "pictures": pictures,
        }))?;
    } else {
        let mut lines = vec![if differences.is_empty() { "structure: the same" } else { "structure:" }.to_owned()];
        lines.extend(differences.iter().map(|difference| format!("  {difference}")));
        lines.push(format!("poses, alike within {}:", length(tolerance)));
        lines.extend(verdicts.iter().map(|verdict| format!("  {}", verdict_text(&scenes, verdict))));
        lines.extend(pictures.map(|seen| {
            let outcome = if seen.is_alike() { "alike" } else { "DIFFER" };
            format!(
                "pictures: {outcome}, {:.2}% of pixels changed, by {:.2} levels of 255 on average",
                seen.changed * 100.0,
                seen.mean
            )
        }));
        lines.push(if alike { "the models are alike" } else { "the models differ" }.to_owned());
        terminal::print(&lines.iter().map(|line| terminal::printable(line) + "\n").collect::<String>())?;
    }
    Ok(if alike { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn length(metres: f32) -> String {
    if metres < 1.0 { format!("{:.3} mm", metres * 1000.0) } else { format!("{metres:.3} m") }
}

/// The name of the node that is furthest off, or its place in its file.
fn worst_node(scenes: &[Scene; 2], verdict: &Verdict) -> Option<String> {
    let (side, id) = verdict.node?;
    let node = &scenes[side][id];
    Some(node.name.clone().unwrap_or_else(|| format!("nodes[{}]", node.file_index.unwrap_or(id.index() as u32))))
}

fn verdict_text(scenes: &[Scene; 2], verdict: &Verdict) -> String {
    let clip = (0..2).find_map(|side| verdict.clips[side].map(|clip| (clip, &scenes[side][clip].name)));
    let subject = match clip {
        None => "at rest".to_owned(),
        Some((_, Some(name))) => format!("clip \"{name}\""),
        Some((clip, None)) => format!("clip {}", clip.index()),
    };
    let node = worst_node(scenes, verdict).map_or(String::new(), |node| format!(" on \"{node}\""));
    let worst = format!(
        "{}{node}{}",
        length(verdict.distance),
        verdict.time.map_or(String::new(), |time| format!(" at {time:.3} s"))
    );
    match (verdict.clips, &verdict.surface) {
        ([Some(_), None], _) => format!("{subject}: DIFFERS, only the first model has it"),
        ([None, Some(_)], _) => format!("{subject}: DIFFERS, only the second model has it"),
        _ if verdict.distance.is_infinite() => format!("{subject}: DIFFERS, one model shows nothing"),
        _ if verdict.alike && verdict.distance == 0.0 => format!("{subject}: the same"),
        _ if verdict.alike => format!("{subject}: alike, at most {worst}"),
        (_, Some(surface)) => format!("{subject}: DIFFERS, {surface}; vertices by up to {worst}"),
        (_, None) => format!("{subject}: DIFFERS by {worst}"),
    }
}

fn verdict_json(scenes: &[Scene; 2], verdict: &Verdict) -> Value {
    let clip =
        |side: usize| verdict.clips[side].map(|clip| json!({ "index": clip.index(), "name": scenes[side][clip].name }));
    json!({
        "clips": [clip(0), clip(1)],
        "alike": verdict.alike,
        "moments": verdict.moments,
        "distance": verdict.distance,
        "node": worst_node(scenes, verdict),
        "time": verdict.time,
        "surface": verdict.surface,
    })
}
