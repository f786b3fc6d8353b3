//! The command line.

mod check;
mod convert;
mod diff;
mod info;
mod load_args;
mod pose_args;
mod process_args;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Loads, animates, draws, checks and converts glTF and FBX models.
#[derive(Parser)]
#[command(name = "maquette", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Info(info::Args),
    Convert(convert::Args),
    Check(check::Args),
    Diff(diff::Args),
}

fn main() -> ExitCode {
    let (json, outcome) = match Cli::parse().command {
        Command::Info(args) => (args.json, info::run(&args)),
        Command::Convert(args) => (args.json, convert::run(&args)),
        Command::Check(args) => (args.json, check::run(&args)),
        Command::Diff(args) => (args.json, diff::run(&args)),
    };
    outcome.unwrap_or_else(|error| {
        terminal::report_error(&error, json);
        ExitCode::FAILURE
    })
}
