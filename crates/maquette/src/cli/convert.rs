//! `maquette convert`.

mod folder;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Error, FileFormat, Finding, Writer};
use serde_json::{Value, json};

use crate::load_args::{LoadArgs, load_mapped};
use crate::pose_args::PoseArgs;
use crate::process_args::{Comparison, ProcessArgs};
use crate::{paths, terminal};

/// Write a model, or every model below a folder, as GLB, glTF, a cooked .maq or OBJ
#[derive(clap::Args)]
#[command(after_help = "Examples:
  maquette convert hero.fbx hero.glb --animations walk.fbx run.fbx
  maquette convert scan.glb web.glb --optimize --quantize --meshopt --max-texture-size 2048
  maquette convert hero.glb frame.obj --clip Walk --time 0.5
  maquette convert pack cooked --to maq")]
pub struct Args {
    /// A .glb, .gltf, .fbx, .maq or .zip, or a folder of them
    input: PathBuf,
    /// A .glb, .gltf, .maq or .obj, or for a folder the folder to fill
    output: PathBuf,
    /// The format for a folder's models: glb (the default), gltf, maq or obj
    #[arg(long, value_name = "FORMAT", value_parser = file_format)]
    to: Option<FileFormat>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    process: ProcessArgs,
    /// Store vertices in 8 and 16 bits (KHR_mesh_quantization)
    #[arg(long, help_heading = "Compression")]
    quantize: bool,
    /// Compress a glTF's geometry and clips, without loss (EXT_meshopt_compression)
    #[arg(long, help_heading = "Compression")]
    meshopt: bool,
    /// Halve images until neither side is longer than this
    #[arg(long, value_name = "PIXELS", help_heading = "Compression", value_parser = clap::value_parser!(u32).range(1..))]
    max_texture_size: Option<u32>,
    /// Store a .maq's textures as BC7
    #[arg(long, help_heading = "Compression")]
    compress_textures: bool,
    #[command(flatten)]
    pose: PoseArgs,
    #[command(flatten)]
    load: LoadArgs,
}

fn file_format(text: &str) -> Result<FileFormat, &'static str> {
    FileFormat::from_extension(text.trim_start_matches('.')).ok_or("expected glb, gltf, maq or obj")
}

/// What became of one model.
struct Converted {
    findings: Vec<Finding>,
    comparison: Option<Comparison>,
    /// Of the model's own file, before and after.
    bytes: [u64; 2],
}

impl Converted {
    fn json(&self, input: &Path, output: &Path) -> Value {
        let mut json = self.comparison.as_ref().map_or(json!({}), Comparison::json);
        json["ok"] = true.into();
        json["file"] = input.display().to_string().into();
        json["output"] = output.display().to_string().into();
        [json["input_bytes"], json["output_bytes"]] = self.bytes.map(Value::from);
        json["findings"] = terminal::findings_json(&self.findings);
        json
    }
}

impl Args {
    /// The format to write, unless the options contradict each other or it would ignore one.
    fn format(&self) -> Result<FileFormat, &'static str> {
        let named = self.output.extension().and_then(|extension| FileFormat::from_extension(extension.to_str()?));
        let format = match (named, self.to) {
            (_, to) if self.input.is_dir() => to.unwrap_or(FileFormat::Glb),
            (Some(named), to) if to.is_none_or(|to| to == named) => named,
            (Some(_), _) => return Err("--to is for folders; a single output's extension picks its format"),
            (None, Some(to)) if !self.input.exists() => to,
            (None, _) => return Err("the output's name must end in .glb, .gltf, .maq or .obj"),
        };
        let is_posed = self.pose.clip.is_some() || self.pose.clip_name.is_some() || self.pose.time.is_some();
        if is_posed && format != FileFormat::Obj {
            Err("--clip and --time pose an .obj; other formats keep every clip, or those named by --keep-clip")
        } else if self.meshopt && !matches!(format, FileFormat::Glb | FileFormat::Gltf) {
            Err("--meshopt is for .glb and .gltf")
        } else if self.compress_textures && format != FileFormat::Cooked {
            Err("--compress-textures is for .maq")
        } else if self.quantize && format == FileFormat::Obj {
            Err("--quantize is for .glb, .gltf and .maq")
        } else {
            Ok(format)
        }
    }

    fn convert(&self, input: &Path, output: &Path, format: FileFormat, load: &LoadArgs) -> Result<Converted, Error> {
        let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
        let input_bytes = size(input);
        let writer =
            Writer::new().quantize(self.quantize).meshopt(self.meshopt).compress_textures(self.compress_textures);
        let writer = self.max_texture_size.into_iter().fold(writer.limits(load.limits()), Writer::max_texture_size);
        let convert = || {
            // The writer decodes only the images that it must. Converting materials takes them all as RGBA.
            let loader = match self.process.metallic_roughness {
                true => load.loader().block_format(|| None),
                false => load.loader().decode_images(false),
            };
            let scene = load_mapped(&loader, input)?;
            let (scene, comparison) = self.process.apply_and_compare(scene, load)?;
            let written = match format {
                FileFormat::Obj => writer.save_obj(&self.pose.pose(&scene)?, output)?,
                _ => writer.save(&scene, output)?,
            };
            let findings = scene.findings.iter().cloned().chain(written).collect();
            Ok(Converted { findings, comparison, bytes: [input_bytes, size(output)] })
        };
        convert().map_err(|error: Error| error.in_file(input.display()))
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let format = match args.format() {
        Ok(format) => format,
        Err(why) => return Ok(terminal::wrong_usage(why)),
    };
    if args.input.is_dir() {
        return folder::run(args, format);
    }
    let is_in_place = paths::is_same(&args.input, &args.output);
    let mut inputs = args.process.animations.iter().chain((!is_in_place).then_some(&args.input));
    if inputs.any(|input| paths::would_touch(&args.load.loader(), input, &args.output)) {
        return Ok(terminal::wrong_usage(
            "that would write over a file that the model needs; give the output another name",
        ));
    }
    let converted = args.convert(&args.input, &args.output, format, &args.load)?;
    terminal::warn(args.input.display(), &converted.findings);
    if args.json {
        terminal::print_json(converted.json(&args.input, &args.output))?;
    } else {
        let table = converted.comparison.as_ref().map_or(String::new(), Comparison::text);
        let (name, [before, after]) = (terminal::printable(args.output.display()), converted.bytes);
        terminal::summary(&format!("{table}wrote {name}: {after} bytes, from {before}\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}
