//! The small widgets and labels that the panels share.

use egui::{Response, TextEdit, TextWrapMode, Ui};
use maquette::{Id, Node, Scene};

use crate::cli::terminal::printable;

pub const ROW_HEIGHT: f32 = 20.0;
/// The fraction of a table's width that its first column takes.
pub const KEY_SHARE: f32 = 0.34;
/// Names are truncated to this many characters, because a file's names can be very long and text layout is slow.
const LONGEST_NAME: usize = 120;

/// Draws one key and value row of a table. A value that does not fit is truncated, and shown in full on hover.
pub fn fact(ui: &mut Ui, key: &str, value: impl Into<String>) {
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal(|ui| {
            ui.style_mut().wrap_mode = Some(TextWrapMode::Truncate);
            ui.scope(|ui| {
                ui.set_width(KEY_SHARE * ui.available_width());
                ui.weak(key);
            });
            ui.label(value.into());
        });
    });
}

/// Draws the title of a list of `count` items, and the box that filters it.
pub fn search_box(ui: &mut Ui, title: &str, count: usize, filter: &mut String) -> Response {
    let row = ui.horizontal(|ui| {
        ui.strong(title);
        ui.add(
            TextEdit::singleline(filter).hint_text(format!("Search {}", grouped(count))).desired_width(f32::INFINITY),
        )
    });
    ui.add_space(4.0);
    row.inner
}

/// Returns `name` for display, or the kind and the index if the name is missing or empty.
pub fn label(kind: &str, index: usize, name: Option<&str>) -> String {
    match name.filter(|name| !name.is_empty()) {
        Some(name) => printable(name.chars().take(LONGEST_NAME).collect::<String>()),
        None => format!("{kind} {index}"),
    }
}

pub fn node_label(scene: &Scene, id: Id<Node>) -> String {
    label("node", scene[id].file_index.map_or(id.index(), |index| index as usize), scene[id].name.as_deref())
}

/// Adds thousands separators: `12345` becomes `12,345`.
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}
