//! `maquette completions` and `maquette man`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Error, Naming, OutputFile};

use crate::cli::terminal;

/// Print the script that completes maquette's commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette completions bash > ~/.local/share/bash-completion/completions/maquette")]
pub struct CompletionsArgs {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

/// Write a man page for the program, and one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette man ~/.local/share/man/man1")]
pub struct ManArgs {
    /// The folder to write them to
    folder: PathBuf,
}

pub fn completions(args: &CompletionsArgs, mut program: clap::Command) -> Result<ExitCode, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "maquette", &mut script);
    terminal::print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
}

pub fn man(args: &ManArgs, program: clap::Command) -> Result<ExitCode, Error> {
    let mut program = program.disable_help_subcommand(true);
    // Building propagates the global options to each subcommand, and sets its full name, such as `maquette-render`.
    program.build();
    let failed = |cause| Error::new(format!("cannot be made: {cause}")).in_file(args.folder.display());
    std::fs::create_dir_all(&args.folder).map_err(failed)?;
    let commands = program.get_subcommands().filter(|command| !command.is_hide_set());
    commands.chain([&program]).try_for_each(|command| write_page(command, &args.folder))?;
    terminal::summary(&format!("wrote the pages to {}\n", terminal::printable(args.folder.display())))?;
    Ok(ExitCode::SUCCESS)
}

fn write_page(command: &clap::Command, folder: &Path) -> Result<(), Error> {
    let page = clap_mangen::Man::new(command.clone()).source(concat!("maquette ", env!("CARGO_PKG_VERSION")));
    OutputFile::with(folder.join(page.get_filename()), Naming::Derived, |file| page.render(file))?.commit()
}
