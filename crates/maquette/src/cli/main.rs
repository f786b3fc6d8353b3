//! The command line.

mod bench;
mod check;
mod convert;
mod diff;
mod info;
mod load_args;
mod paths;
mod pick;
mod pose_args;
mod process_args;
mod render;
mod shell;
mod skeleton;
mod stage;
mod startup;
mod terminal;
mod tuning;
#[cfg(feature = "view")]
mod view;
mod view_args;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  maquette render chair.glb             draws chair.glb.png
  maquette convert hero.fbx hero.glb
  maquette check hero.glb               says why it does not move

Every command reads .glb, .gltf, .fbx, .maq and .zip. `maquette COMMAND --help` lists its options.";

/// Loads, animates, draws, checks and converts glTF and FBX models.
#[derive(Parser)]
#[command(name = "maquette", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    volume: terminal::Volume,
}

#[derive(Subcommand)]
enum Command {
    Render(Box<render::Args>),
    #[cfg(feature = "view")]
    View(Box<view::Args>),
    Info(info::Args),
    Convert(convert::Args),
    Check(check::Args),
    Diff(diff::Args),
    Pick(Box<pick::Args>),
    Bench(Box<bench::Args>),
    Completions(shell::CompletionsArgs),
    Man(shell::ManArgs),
}

fn main() -> ExitCode {
    let Cli { command, volume } = Cli::parse();
    volume.set();
    if !matches!(command, Command::Info(_) | Command::Convert(_) | Command::Check(_) | Command::Diff(_)) {
        tuning::restart_tuned();
    }
    let (json, outcome) = match command {
        Command::Render(args) => (args.json, render::run(&args)),
        #[cfg(feature = "view")]
        Command::View(args) => (false, view::run(&args)),
        Command::Pick(args) => (args.json, pick::run(&args)),
        Command::Bench(args) => (args.json, bench::run(&args)),
        Command::Info(args) => (args.json, info::run(&args)),
        Command::Convert(args) => (args.json, convert::run(&args)),
        Command::Check(args) => (args.json, check::run(&args)),
        Command::Diff(args) => (args.json, diff::run(&args)),
        Command::Completions(args) => (false, shell::completions(&args, Cli::command())),
        Command::Man(args) => (false, shell::man(&args, Cli::command())),
    };
    outcome.unwrap_or_else(|error| {
        terminal::report_error(&error, json);
        ExitCode::FAILURE
    })
}
