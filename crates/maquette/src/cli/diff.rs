//! `maquette diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Comparison, Error, FileComparer, ModelFile, Naming, PictureFormat, PictureOptions, PoseVerdict};
use serde_json::{Value, json};

use crate::cli::args::load::LoadArgs;
use crate::cli::args::picture::GpuArgs;
use crate::cli::{terminal, truncation};

const UNREADABLE: u8 = 3;

/// Compare two models' materials and geometry, in the rest pose and throughout every clip
///
/// Exits with 0 if they match, 1 if they differ, and 3 if one cannot be read.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  maquette diff hero.fbx hero.glb --pictures\n  maquette diff models shipped --threshold 0.1 -o differences"
)]
pub struct Args {
    /// The original model, or a folder of them
    first: PathBuf,
    /// The model to compare with it, such as a converted or repaired copy
    second: PathBuf,
    /// The largest allowed distance between vertices, as a fraction of the bounding box diagonal
    #[arg(long, value_name = "SHARE", default_value = "0.001")]
    tolerance: f32,
    /// Also draw both, at rest and through their clips, and compare the pictures
    #[arg(long)]
    pictures: bool,
    /// Judge by the pictures alone: the models are alike if no picture's mean FLIP error, from 0 to 1, is above this
    #[arg(long, value_name = "FLIP")]
    threshold: Option<f32>,
    /// Write the two pictures that differ most beside their difference. For two folders, a folder
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    load: LoadArgs,
    #[command(flatten)]
    gpu: GpuArgs,
}

impl Args {
    fn comparer(&self) -> Result<FileComparer, Error> {
        let (mut comparer, mut pictures) = (FileComparer::default(), PictureOptions::default());
        (comparer.geometry.tolerance, comparer.load, comparer.gpu) =
            (self.tolerance, self.load.options()?, self.gpu.options());
        (pictures.threshold, comparer.gpu.quick_start) = (self.threshold, true);
        comparer.pictures = (self.pictures || self.threshold.is_some() || self.output.is_some()).then_some(pictures);
        Ok(comparer)
    }
}

fn compare(
    comparer: &mut FileComparer,
    files: [&ModelFile; 2],
    output: Option<(&Path, Naming)>,
) -> Result<Comparison, Error> {
    let bar = terminal::ProgressBar::new("steps");
    let (comparison, findings) = comparer.compare(files, output, |progress| bar.show(progress))?;
    drop(bar);
    files.into_iter().zip(&findings).for_each(|(file, findings)| terminal::warn(file.path.display(), findings));
    Ok(comparison)
}

fn fields_of(comparison: &Comparison) -> Value {
    let mut fields = json!(comparison);
    (fields["ok"], fields["alike"]) = (comparison.is_alike().into(), comparison.is_alike().into());
    fields
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    truncation::guard(format!("{} or {}", args.first.display(), args.second.display()).as_ref(), args.json, UNREADABLE);
    if args.first.is_dir() && args.second.is_dir() {
        return run_folders(args);
    } else if args.output.as_ref().is_some_and(|output| PictureFormat::of(output) != Some(PictureFormat::Png)) {
        return Err(terminal::wrong_usage("the picture of the difference must be a .png"));
    }
    let output = args.output.as_deref().map(|output| (output, Naming::Given));
    let files = [&args.first, &args.second].map(ModelFile::new);
    let comparison = match compare(&mut args.comparer()?, files.each_ref(), output) {
        Err(error) if !terminal::is_wrong_usage(&error) => {
            terminal::report_error(&error, args.json);
            return Ok(UNREADABLE.into());
        }
        compared => compared?,
    };
    if args.json {
        terminal::print_json(&fields_of(&comparison))?;
    } else {
        terminal::print(&lines(&comparison).iter().map(|line| terminal::printable(line) + "\n").collect::<String>())?;
    }
    Ok(if comparison.is_alike() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_folders(args: &Args) -> Result<ExitCode, Error> {
    let (mut comparer, mut models, mut code) = (args.comparer()?, Vec::new(), 0);
    for pair in maquette::pair_models(&args.first, &args.second)? {
        let picture = args.output.as_ref().map(|folder| folder.join(&pair.name).with_added_extension("diff.png"));
        let compared = match &pair.files {
            [Some(first), Some(second)] => {
                Some(compare(&mut comparer, [first, second], picture.as_deref().map(|path| (path, Naming::Derived))))
            }
            _ => None,
        };
        let (mut fields, verdict, own_code) = match compared {
            Some(Ok(comparison)) => {
                let flip =
                    comparison.pictures.as_ref().map_or(String::new(), |seen| format!(", FLIP {:.3}", seen.flip));
                let verdict = if comparison.is_alike() { "alike" } else { "DIFFERS" };
                (fields_of(&comparison), format!("{verdict}{flip}"), u8::from(!comparison.is_alike()))
            }
            Some(Err(error)) if terminal::is_wrong_usage(&error) => return Err(error),
            Some(Err(error)) => (
                json!({ "ok": false, "error": terminal::error_json(&error) }),
                format!("CANNOT BE READ: {error}"),
                UNREADABLE,
            ),
            None => {
                let side = if pair.files[0].is_some() { "first" } else { "second" };
                (
                    json!({ "ok": false, "alike": false, "only_in": side }),
                    format!("DIFFERS, only the {side} folder has it"),
                    1,
                )
            }
        };
        if !args.json {
            terminal::print(&(terminal::printable(format_args!("{}: {verdict}", pair.name.display())) + "\n"))?;
        }
        (fields["file"], code) = (pair.name.display().to_string().into(), code.max(own_code));
        models.push(fields);
    }
    if args.json {
        terminal::print_json(&json!({ "ok": code == 0, "alike": code == 0, "models": models }))?;
    }
    Ok(code.into())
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
    lines.extend(comparison.pictures.as_ref().map(|seen| {
        let (outcome, percent) = (if seen.alike { "alike" } else { "DIFFER" }, seen.changed * 100.0);
        let clip = seen
            .clip
            .as_ref()
            .map(|clip| clip.name.as_ref().map_or(clip.index.to_string(), |name| format!("{name:?}")));
        let moment =
            clip.zip(seen.time).map_or("at rest".to_owned(), |(clip, time)| format!("in clip {clip} at {time:.3} s"));
        let changed = format!("{percent:.2}% of pixels changed, by {:.2} levels of 255 on average", seen.mean);
        format!("pictures: {outcome}, {changed}; FLIP is at most {:.3}, {moment}", seen.flip)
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
