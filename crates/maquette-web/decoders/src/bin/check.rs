//! Checks a model in any format, as `maquette check` does.

#![no_main]

#[path = "../libc.rs"]
mod libc;

use host::offered::Offered;
use host::{Given, json};
use maquette::{Finding, InputLog, Severity};

host::export_offering!();

/// Answers with the findings.
#[unsafe(no_mangle)]
extern "C" fn run(offered: &mut Offered, name: Given, model: Given) {
    let log = InputLog::new();
    let findings = maquette::web::check(&(*model).into(), &String::from_utf8_lossy(&name), offered, &log);
    offered.reply(&json::list(findings.iter().map(finding)), &log);
}

fn finding(finding: &Finding) -> String {
    let severity = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "info",
    };
    json::object(&[
        ("code", &json::string(&finding.code)),
        ("severity", &json::string(severity)),
        ("place", &json::string(&finding.place)),
        ("message", &json::string(&finding.message)),
        ("count", &finding.count),
        ("advice", &json::optional(maquette::advice(&finding.code).map(json::string))),
    ])
}
