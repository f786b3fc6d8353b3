//! `maquette bones`.

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::{BoneMap, Error, Humanoid, Retargeting};

use crate::cli::args::load::LoadArgs;
use crate::cli::terminal;

/// Print which bone of a motion drives which bone of a character, as JSON to edit and give to `convert --bone-map`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  maquette bones hero.glb walk.bvh > bones.json
  maquette convert hero.glb walking.glb --animations walk.bvh --bone-map bones.json")]
pub struct Args {
    /// The model that is to move
    character: PathBuf,
    /// The file with the motion
    motion: PathBuf,
    #[command(flatten)]
    load: LoadArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let loader = args.load.unmapped()?.loader().decode_images(false);
    let (character, motion) = (loader.load(&args.character)?, loader.load(&args.motion)?);
    let mut map = BoneMap::new(&motion, &character);
    if let Err(error) = Retargeting::with_map(&motion, &character, &map) {
        terminal::warning(format_args!("{}: {error}; complete the map by hand", args.motion.display()));
        map.humanoids = Some([&motion, &character].map(|scene| Humanoid::of(scene).unwrap_or_default()));
        map.others.clear();
    }
    terminal::print(&map.to_json(&motion, &character)).map(|()| ExitCode::SUCCESS)
}
