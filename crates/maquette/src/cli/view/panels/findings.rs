//! The findings panel, which lists the problems that `check` and the renderer have reported.

use egui::{Color32, RichText, Ui};
use maquette::{Finding, Severity, advice};

use super::widgets::{grouped, label};
use crate::cli::terminal::printable;

const MOST_LISTED: usize = 50;
const LONGEST_MESSAGE: usize = 500;

/// The number of findings, formatted as a suffix for the section's title.
pub fn summary(findings: Option<&[Finding]>) -> String {
    let count: usize = findings.unwrap_or_default().iter().map(|finding| finding.count).sum();
    if count == 0 { String::new() } else { format!(" ({})", grouped(count)) }
}

pub fn show(ui: &mut Ui, findings: Option<&[Finding]>) {
    let Some(findings @ [_, ..]) = findings else {
        ui.weak(if findings.is_some() { "Nothing is wrong." } else { "Checking…" });
        return;
    };
    for finding in findings.iter().take(MOST_LISTED) {
        let color = match finding.severity {
            Severity::Error => Color32::from_rgb(255, 125, 115),
            Severity::Warning => Color32::from_rgb(240, 200, 90),
            Severity::Info => Color32::from_rgb(130, 185, 240),
        };
        let entry = ui.scope(|ui| {
            ui.add(
                egui::Label::new(RichText::new(label("", 0, Some(&finding.code))).color(color).size(11.0)).truncate(),
            );
            ui.label(printable(finding.to_string().chars().take(LONGEST_MESSAGE).collect::<String>()));
        });
        if let Some(advice) = advice(&finding.code) {
            entry.response.on_hover_text(advice);
        }
        ui.add_space(4.0);
    }
    if findings.len() > MOST_LISTED {
        ui.weak(format!("`maquette check` lists {} more.", grouped(findings.len() - MOST_LISTED)));
    }
}
