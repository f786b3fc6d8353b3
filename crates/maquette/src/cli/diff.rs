//! `maquette diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::{CompareOptions, Comparison, Error, PoseVerdict, Renderer, compare, compare_pictures};
use serde_json::json;

use crate::cli::args::load::LoadArgs;
use crate::cli::args::picture::GpuArgs;
use crate::cli::{terminal, truncation};

const UNREADABLE: u8 = 3;

/// Compare two models' materials and geometry, in the rest pose and throughout every clip
///
/// Exits with 0 if they match, 1 if they differ, and 3 if one cannot be read.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette diff hero.fbx hero.glb --pictures")]
pub struct Args {
    /// The original model
    first: PathBuf,
    /// The model to compare with it, such as a converted or repaired copy
    second: PathBuf,
    /// The largest allowed distance between vertices, as a fraction of the bounding box diagonal
    #[arg(long, value_name = "SHARE", default_value = "0.001")]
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

fn compare_files(args: &Args) -> Result<Comparison, Error> {
    let (loader, paths) = (args.load.options()?.loader().decode_images(args.pictures), [&args.first, &args.second]);
    let (first, second) = std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(|| loader.load(paths[0])), loader.load(paths[1]));
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    });
    let (first, second) = (first?, second?);
    [&first, &second].into_iter().zip(paths).for_each(|(scene, path)| terminal::warn(path.display(), &scene.findings));
    let (mut options, bar) = (CompareOptions::default(), terminal::ProgressBar::new("clips"));
    options.tolerance = args.tolerance;
    let mut comparison = compare(&first, &second, &options, |progress| bar.show(progress))?;
    if args.pictures {
        let mut gpu = args.gpu.options();
        gpu.quick_start = true;
        comparison.pictures = Some(compare_pictures(&mut Renderer::new(&gpu)?, &first, &second)?);
    }
    Ok(comparison)
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    truncation::guard(format!("{} or {}", args.first.display(), args.second.display()).as_ref(), args.json, UNREADABLE);
    let comparison = match compare_files(args) {
        Err(error) if !terminal::is_wrong_usage(&error) => {
            terminal::report_error(&error, args.json);
            return Ok(UNREADABLE.into());
        }
        compared => compared?,
    };
    let alike = comparison.is_alike();
    if args.json {
        let mut fields = json!(comparison);
        (fields["ok"], fields["alike"]) = (alike.into(), alike.into());
        terminal::print_json(&fields)?;
    } else {
        terminal::print(&lines(&comparison).iter().map(|line| terminal::printable(line) + "\n").collect::<String>())?;
    }
    Ok(if alike { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn lines(comparison: &Comparison) -> Vec<String> {
    let mut lines = Vec::new();
    for (differences, same, differ) in [
        (&comparison.structure, "structure: the same", "structure:"),
        (&comparison.materials, "materials: alike", "materials: DIFFER"),
    ] {
        lines.push(if differences.is_empty() { same } else { differ }.to_owned());
        lines.extend(differences.iter().map(|difference| format!("  {difference}")));
    }
    lines.push(format!("poses, alike within {}:", length(comparison.tolerance)));
    lines.extend(comparison.poses.iter().map(|verdict| format!("  {}", verdict_text(verdict))));
    lines.extend(comparison.pictures.map(|seen| {
        let (outcome, percent) = (if seen.alike { "alike" } else { "DIFFER" }, seen.changed * 100.0);
        format!("pictures: {outcome}, {percent:.2}% of pixels changed, by {:.2} levels of 255 on average", seen.mean)
    }));
    lines.push(if comparison.is_alike() { "the models are alike" } else { "the models differ" }.to_owned());
    lines
}

fn length(metres: f32) -> String {
    if metres < 1.0 { format!("{:.3} mm", metres * 1000.0) } else { format!("{metres:.3} m") }
}

fn verdict_text(verdict: &PoseVerdict) -> String {
    let subject = match verdict.clips.iter().flatten().next() {
        None => "at rest".to_owned(),
        Some(clip) => clip.name.as_ref().map_or(format!("clip {}", clip.index), |name| format!("clip \"{name}\"")),
    };
    let node = verdict.node.as_ref().map_or(String::new(), |node| format!(" on \"{node}\""));
    let worst = format!(
        "{}{node}{}",
        length(verdict.distance),
        verdict.time.map_or(String::new(), |time| format!(" at {time:.3} s"))
    );
    match (&verdict.clips, &verdict.surface) {
        ([Some(_), None], _) => format!("{subject}: DIFFERS, only the first model has it"),
        ([None, Some(_)], _) => format!("{subject}: DIFFERS, only the second model has it"),
        _ if verdict.distance.is_infinite() => format!("{subject}: DIFFERS, one model shows nothing"),
        _ if verdict.alike && verdict.distance == 0.0 => format!("{subject}: the same"),
        _ if verdict.alike => format!("{subject}: alike, at most {worst}"),
        (_, Some(surface)) => format!("{subject}: DIFFERS, {surface}; vertices by up to {worst}"),
        (_, None) => format!("{subject}: DIFFERS by {worst}"),
    }
}
