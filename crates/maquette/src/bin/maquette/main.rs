//! The command line: it parses arguments, calls the library, and prints.

mod advice;
mod args;
mod batch;
mod bench;
mod check;
mod convert;
mod diff;
mod info;
mod info_text;
mod pick;
mod render;
mod shell;
mod terminal;
mod truncation;
#[cfg(feature = "view")]
mod view;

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

fn main() -> ExitCode {
    let Cli { command, volume } = Cli::parse();
    volume.set();
    quieten_mesa();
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
        Command::Worker => return maquette::serve_batch(),
    };
    outcome.unwrap_or_else(|error| {
        let is_wrong_usage = terminal::is_wrong_usage(&error);
        terminal::report_error(&error, json && !is_wrong_usage);
        if is_wrong_usage { 2.into() } else { ExitCode::FAILURE }
    })
}

/// Mesa's Vulkan layer that sorts adapters by the display prints an error where there is no display.
fn quieten_mesa() {
    let is_unset = |name| std::env::var_os(name).is_none();
    if cfg!(target_os = "linux") && ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].into_iter().all(is_unset)
    {
        // SAFETY: the program has not started any other thread yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
