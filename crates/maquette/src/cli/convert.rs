//! `maquette convert`.

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::{
    Arrangement, Axis, Breakdown, ConvertOptions, Converted, Error, FileFormat, Origin, Statistics, Task,
    TextureAssignment,
};
use serde_json::json;

use crate::cli::args::batch::BatchArgs;
use crate::cli::args::clips::ClipArgs;
use crate::cli::args::formats;
use crate::cli::args::load::LoadArgs;
use crate::cli::args::pose::PoseArgs;
use crate::cli::args::shrink::ShrinkArgs;
use crate::cli::args::value::{named, parsed};
use crate::cli::repeats::Repeats;
use crate::cli::{batch, terminal, truncation};

/// Write a model, or every model below a folder, in another format or with changes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  maquette convert hero.fbx hero.glb --animations walk.fbx run.bvh
  maquette convert take.fbx hero.glb --cut walk=0..24@24 --cut run=30..46@24 --in-place
  maquette convert scan.glb web.glb --preset web
  maquette convert scan.glb web.glb --max-bytes 5M
  maquette convert hero.glb frame.obj --clip Walk --time 0.5
  maquette convert part.stl part.glb --scale 0.001 --origin base
  maquette convert pack cooked --to maq")]
pub struct Args {
    #[arg(help = format!("A {}, or a folder of them", formats::read()))]
    input: PathBuf,
    #[arg(help = format!("A {}, or for a folder the folder to fill", formats::written(".")))]
    output: PathBuf,
    #[arg(help = format!("The format for a folder's models: {}. The default is glb", formats::written("")))]
    #[arg(long, value_name = "FORMAT", value_parser = parsed::<FileFormat>)]
    to: Option<FileFormat>,
    /// Also replace levels of detail, files of single clips, and models in the output folder, that no earlier run wrote
    #[arg(long)]
    overwrite: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    process: ProcessArgs,
    #[command(flatten)]
    clips: ClipArgs,
    /// Multiply every length, as by 0.001 for a file in millimetres
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true, help_heading = "Placing")]
    scale: Option<f32>,
    /// The axis that points up in the model; for an STL, in place of its usual z
    #[arg(long, value_name = "AXIS", value_parser = named::<Axis>(), allow_hyphen_values = true, help_heading = "Placing")]
    up: Option<Axis>,
    /// Move this point of the model's bounding box to the origin
    #[arg(long, value_name = "POINT", value_parser = named::<Origin>(), help_heading = "Placing")]
    origin: Option<Origin>,
    /// Store vertices in 8 and 16 bits (KHR_mesh_quantization)
    #[arg(long, help_heading = "Compression")]
    quantize: bool,
    /// Compress a glTF's geometry and clips, without loss (EXT_meshopt_compression)
    #[arg(long, help_heading = "Compression")]
    meshopt: bool,
    /// Halve images until neither side is longer than this
    #[arg(long, value_name = "PIXELS", help_heading = "Compression")]
    max_texture_size: Option<u32>,
    /// Store a .maq's textures as BC7, and its normal maps as BC5
    #[arg(long, help_heading = "Compression")]
    compress_textures: bool,
    #[command(flatten)]
    shrink: ShrinkArgs,
    #[command(flatten)]
    pose: PoseArgs,
    #[command(flatten)]
    load: LoadArgs,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Processing")]
#[group(skip)]
struct ProcessArgs {
    /// Remove the glTF extensions that maquette does not know, which otherwise block changes to the model
    #[arg(long)]
    drop_unknown_extensions: bool,
    /// Weld, reorder, share what is equal and drop what is unused; names and the picture stay
    #[arg(long)]
    optimize: bool,
    /// Join equal vertices
    #[arg(long)]
    weld: bool,
    /// Write triangle strips in place of lists
    #[arg(long)]
    strips: bool,
    /// interleaved, separate, or your own buffers, as in position/normal:snorm8+texcoord_0:unorm16
    #[arg(long, value_name = "LAYOUT", value_parser = parsed::<Arrangement>)]
    layout: Option<Arrangement>,
    /// Generate normals, which are smooth where faces meet at up to this angle
    #[arg(long, value_name = "DEGREES")]
    normals: Option<f32>,
    /// Add MikkTSpace tangents where a normal map lacks them
    #[arg(long)]
    tangents: bool,
    /// Turn specular-glossiness materials into metallic-roughness ones
    #[arg(long)]
    metallic_roughness: bool,
    /// Keep only this many joint weights for each vertex, the largest
    #[arg(long, value_name = "N")]
    max_weights: Option<u32>,
    /// Give a material this base colour texture; * means every material; may be repeated
    #[arg(long, value_name = "MATERIAL=FILE", value_parser = TextureAssignment::parse)]
    texture: Vec<TextureAssignment>,
}

impl Args {
    fn options(&self) -> Result<ConvertOptions, Error> {
        let (mut options, process) = (ConvertOptions::default(), self.process.clone());
        (options.format, options.drop_unknown_extensions) = (self.to, process.drop_unknown_extensions);
        (options.optimize, options.weld, options.strips) = (process.optimize, process.weld, process.strips);
        (options.layout, options.normals, options.tangents) = (process.layout, process.normals, process.tangents);
        (options.metallic_roughness, options.max_weights) = (process.metallic_roughness, process.max_weights);
        options.textures = process.texture;
        self.clips.apply(&mut options);
        (options.scale, options.up, options.origin) = (self.scale, self.up, self.origin);
        (options.quantize, options.meshopt) = (self.quantize, self.meshopt);
        (options.max_texture_size, options.compress_textures) = (self.max_texture_size, self.compress_textures);
        (options.pose, options.load) = (self.pose.options(), self.load.options()?);
        (options.shrink, options.overwrite) = (self.shrink.options(), self.overwrite);
        Ok(options)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let options = args.options()?;
    let Some(input) = args.batch.single_model(Some(&args.input))? else {
        let mut batch = args.batch.batch(Task::Convert(options), Some(&args.input), Some(&args.output))?;
        batch.overwrite = args.overwrite;
        let mut repeats = Repeats::default();
        let summary = batch::run(&batch, |outcome| {
            terminal::warn(batch::path_of(outcome).display(), &repeats.news(&outcome.findings))
        })?;
        repeats.conclude();
        return batch::conclude(&summary, "converted", args.json, json!({}));
    };
    // A misspelt folder is a missing input, and not a wrong output name.
    if let Some(cause) = input.metadata().err().filter(|_| args.to.is_some()) {
        return Err(Error::new(format!("cannot be read: {cause}")).in_file(input.display()));
    }
    truncation::guard(input, args.json, 1);
    let bar = terminal::ProgressBar::new("steps");
    let converted = maquette::convert_with_progress(input, &args.output, &options, |progress| bar.show(progress));
    drop(bar);
    let converted = converted?;
    terminal::warn(input.display(), &converted.findings);
    if args.json {
        let mut fields = json!(converted);
        (fields["ok"], fields["findings"]) = (true.into(), terminal::findings_json(&converted.findings));
        (fields["file"], fields["output"]) =
            (input.display().to_string().into(), args.output.display().to_string().into());
        fields["outputs"] = converted.outputs.iter().map(|path| path.display().to_string()).collect();
        terminal::print_json(&fields)?;
    } else {
        let (table, name) = (
            converted.statistics.map_or(String::new(), table) + &losses(&converted),
            terminal::printable(args.output.display()),
        );
        let beside = match converted.outputs.len() - 1 {
            0 => String::new(),
            1 => " and 1 file beside it".to_owned(),
            count => format!(" and {count} files beside it"),
        };
        let (before, after) = (converted.input_bytes, converted.output_bytes);
        terminal::summary(&format!("{table}wrote {name}{beside}: {after} bytes, from {before}\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The rows of where the bytes went, and a line of the errors.
fn losses(converted: &Converted) -> String {
    let Some((bytes, losses)) = converted.bytes.zip(converted.losses) else { return String::new() };
    let [before, after] =
        bytes.map(|Breakdown { textures, geometry, clips, json, other, .. }| [textures, geometry, clips, json, other]);
    let parts = ["textures", "geometry", "clips", "JSON", "the rest"].into_iter().zip(before).zip(after);
    let rows = parts
        .map(|((part, before), after)| format!("{:<24}{before:>12}{after:>12}\n", format!("file bytes in {part}")));
    let lengths = [("simplifying", losses.simplification), ("rounding", losses.rounding), ("clips", losses.clips)];
    let lengths = lengths
        .into_iter()
        .filter(|(_, metres)| *metres > 0.0)
        .map(|(step, metres)| format!("{step} {:.2} mm", metres * 1000.0));
    let errors: Vec<_> = lengths
        .chain((losses.textures > 0.0).then(|| format!("textures {:.1} levels of 255", losses.textures)))
        .chain(losses.flip.map(|flip| format!("FLIP {flip:.3}")))
        .collect();
    rows.chain((!errors.is_empty()).then(|| format!("errors: {}\n", errors.join(", ")))).collect()
}

fn table([before, after]: [Statistics; 2]) -> String {
    let row = |label: &str, figure: fn(&Statistics) -> String| {
        format!("{label:<24}{:>12}{:>12}\n", figure(&before), figure(&after))
    };
    [
        format!("{:<24}{:>12}{:>12}\n", "", "before", "after"),
        row("vertices", |s| s.vertices.to_string()),
        row("triangles", |s| s.triangles.to_string()),
        row("indices", |s| s.indices.to_string()),
        row("draws", |s| s.draws.to_string()),
        row("cache misses a triangle", |s| format!("{:.2}", s.cache_misses_per_triangle)),
        row("bytes of geometry", |s| s.geometry_bytes.to_string()),
    ]
    .concat()
}
