//! `maquette sprites`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Error, SpriteOptions};
use serde_json::json;

use crate::cli::args::picture::PictureArgs;
use crate::cli::{terminal, truncation};

/// Draw clips from several directions into a sprite sheet, with a JSON file that describes it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  maquette sprites hero.glb -o hero.png --clips Idle Walk --directions 8
  maquette sprites hero.glb -o hero.png --pixels-per-metre 32 --camera-elevation 0 --directions 2 --fps 8")]
#[command(mut_arg("size", |arg| arg.default_value("128x128").help("The largest size of a sprite, unless --pixels-per-metre is given")))]
#[command(mut_arg("background", |arg| arg.default_value("transparent")))]
#[command(mut_args(|arg| if FOR_ONE_PICTURE.contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }))]
pub struct Args {
    /// The model
    input: PathBuf,
    /// The atlas, a .png or a .webp. Its description gets the extension .json [default: the model's name plus .sprites.png]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also replace a description that no earlier run wrote
    #[arg(long)]
    overwrite: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// The clips to draw [default: all]
    #[arg(long, value_name = "INDEX|NAME", num_args = 1.., help_heading = "Sprites")]
    clips: Vec<String>,
    /// The number of directions. The first faces the camera, and the next is turned to the right of the picture
    #[arg(long, value_name = "N", default_value = "8", help_heading = "Sprites")]
    directions: u32,
    /// The frames a second
    #[arg(long, value_name = "N", default_value = "12", help_heading = "Sprites")]
    fps: f32,
    /// The number of frames of each clip [default: its length times --fps]
    #[arg(long, value_name = "N", help_heading = "Sprites")]
    frames: Option<u32>,
    /// The scale, which is the same for all sprites [default: the largest at which they fit --size]
    #[arg(long, value_name = "N", help_heading = "Sprites")]
    pixels_per_metre: Option<f32>,
    /// How steeply the camera looks down
    #[arg(long, value_name = "DEGREES", default_value = "30", allow_negative_numbers = true, help_heading = "Sprites")]
    camera_elevation: f32,
    /// Let the character travel within its sprites, in place of playing its clips on the spot
    #[arg(long, help_heading = "Sprites")]
    travel: bool,
    #[command(flatten)]
    picture: PictureArgs,
}

/// The options that choose a camera or a moment, which a sheet does by itself.
const FOR_ONE_PICTURE: [&str; 11] =
    ["eye", "target", "fov", "from", "margin", "orthographic", "camera", "rest", "time", "ground", "unit_box"];

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let mut options = SpriteOptions::default();
    (options.render, options.clips, options.directions) =
        (args.picture.options()?, args.clips.clone(), args.directions);
    (options.render.fps, options.render.frames, options.render.overwrite) = (args.fps, args.frames, args.overwrite);
    (options.pixels_per_metre, options.camera_elevation, options.travel) =
        (args.pixels_per_metre, args.camera_elevation, args.travel);
    let default_name = || Path::new(args.input.file_name().unwrap_or_default()).with_added_extension("sprites.png");
    let output = args.output.clone().unwrap_or_else(default_name);
    truncation::guard(&args.input, args.json, 1);
    let bar = terminal::ProgressBar::new("sprites");
    let sheet = maquette::render_sprites_file(&args.input, &output, &options, |progress| bar.show(progress));
    drop(bar);
    let sheet = sheet?;
    terminal::warn(args.input.display(), &sheet.findings);
    let (outputs, [width, height]) =
        ([output.clone(), output.with_extension("json")].map(|path| path.display().to_string()), sheet.size);
    if args.json {
        terminal::print_json(&json!({
            "ok": true, "file": args.input.to_string_lossy(), "outputs": outputs, "sprites": sheet.sprites.len(),
            "size": sheet.size, "pixels_per_metre": sheet.pixels_per_metre, "findings": terminal::findings_json(&sheet.findings),
        }))?;
    } else {
        let (names, count, scale) =
            (terminal::printable(outputs.join(" and ")), sheet.sprites.len(), sheet.pixels_per_metre);
        terminal::summary(&format!(
            "wrote {names}: {count} sprites of {width}x{height}, at {scale:.1} pixels a metre\n"
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
