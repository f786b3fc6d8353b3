//! The `maquette` command, for a program that carries it, as the Python package does.
//!
//! It parses arguments, calls the library, and prints.

// These files name the library as `maquette`, and use only what `lib.rs` exports.

mod advice;
mod args;
mod batch;
mod bench;
mod bones;
mod check;
mod convert;
mod diff;
mod info;
mod info_text;
mod pick;
mod program;
mod render;
mod repeats;
mod shell;
mod sprites;
mod terminal;
mod truncation;
#[cfg(feature = "view")]
mod view;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  maquette render chair.glb             draws chair.glb.png
  maquette convert hero.fbx hero.glb
  maquette check hero.glb               says what is wrong with it";

fn after_help() -> String {
    let formats = args::formats::read();
    format!("{EXAMPLES}\n\nA model is a {formats}.\n`maquette COMMAND --help` lists a command's options.")
}

/// Loads, animates, draws, checks and converts 3D models.
#[derive(Parser)]
#[command(name = "maquette", version, after_help = after_help())]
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
    Convert(Box<convert::Args>),
    Bones(bones::Args),
    Sprites(Box<sprites::Args>),
    Check(check::Args),
    Diff(diff::Args),
    Pick(Box<pick::Args>),
    Bench(Box<bench::Args>),
    Completions(shell::CompletionsArgs),
    Man(shell::ManArgs),
    /// Do the work of a run over many models, which starts this itself
    #[command(hide = true)]
    Worker,
}

/// Runs the command with `arguments`, which do not include its name. Call it once, on the main thread, and exit with
/// what it returns. It may also end the process itself.
///
/// A folder run starts the command again as its worker. `program` is the executable and the first arguments that do
/// that, or is empty if the running executable takes the command's arguments as they are.
pub fn run(program: Vec<OsString>, arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let Cli { command, volume } = Cli::parse_from(["maquette".into()].into_iter().chain(arguments));
    volume.set();
    program::set(program);
    let (json, outcome) = match command {
        Command::Render(args) => (args.json, render::run(&args)),
        #[cfg(feature = "view")]
        Command::View(args) => (false, view::run(&args)),
        Command::Pick(args) => (args.json, pick::run(&args)),
        Command::Bench(args) => (args.json, bench::run(&args)),
        Command::Info(args) => (args.json, info::run(&args)),
        Command::Convert(args) => (args.json, convert::run(&args)),
        Command::Bones(args) => (false, bones::run(&args)),
        Command::Sprites(args) => (args.json, sprites::run(&args)),
        Command::Check(args) => (args.json, check::run(&args)),
        Command::Diff(args) => (args.json, diff::run(&args)),
        Command::Completions(args) => (false, shell::completions(&args, Cli::command())),
        Command::Man(args) => (false, shell::man(&args, Cli::command())),
        Command::Worker => return maquette::serve_batch(),
    };
    outcome.unwrap_or_else(|error| {
        let is_wrong_usage = terminal::is_wrong_usage(&error);
        terminal::report_error(&error, json && !is_wrong_usage);
        if is_wrong_usage { 2.into() } else { ExitCode::FAILURE }
    })
}

/// The environment variable to set, before any thread starts, so that drivers print no needless errors.
///
/// Mesa's Vulkan layer that sorts adapters by the display prints one where there is no display.
pub fn quiet_driver_variable() -> Option<(&'static str, &'static str)> {
    let is_unset = |name| std::env::var_os(name).is_none();
    let has_no_display = ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().all(is_unset);
    (cfg!(target_os = "linux") && has_no_display).then_some(("NODEVICE_SELECT", "1"))
}
