//! `maquette info`.

use std::process::ExitCode;

use maquette::Error;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn run(_: &Args) -> Result<ExitCode, Error> {
    Err(Error::new("`info` is not built yet"))
}
