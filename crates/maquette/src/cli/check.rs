//! `maquette check`.

use std::process::ExitCode;

use maquette::Error;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

pub fn run(_: &Args) -> Result<ExitCode, Error> {
    Err(Error::new("`check` is not built yet"))
}

/// A finding, as every command's JSON has it.
pub fn finding_json(finding: &maquette::Finding) -> serde_json::Value {
    serde_json::json!({
        "code": finding.code,
        "severity": format!("{:?}", finding.severity).to_lowercase(),
        "place": finding.place,
        "message": finding.message,
        "count": finding.count,
    })
}
