//! The node tree panel. Only the visible rows are laid out, so it stays fast with any number of nodes.

use egui::{Button, Checkbox, RichText, ScrollArea, Sense, Shape, Stroke, Ui, vec2};
use maquette::{Error, Id, Node};

use super::widgets::{ROW_HEIGHT, node_label, search_box};
use crate::cli::view::model::Model;

const INDENT: f32 = 7.0;

pub fn show(ui: &mut Ui, model: &mut Model) -> Result<(), Error> {
    if search_box(ui, "Nodes", model.scene().nodes.len(), &mut model.tree.filter).changed() {
        model.tree.list(model.stage.scene());
    }
    let mut area = ScrollArea::vertical().id_salt("nodes").auto_shrink(false);
    if let Some(row) = model.tree.wanted_row.take() {
        let top = row as f32 * (ROW_HEIGHT + ui.spacing().item_spacing.y);
        area = area.vertical_scroll_offset((top - ui.available_height() / 2.0).max(0.0));
    }
    let shown = area.show_rows(ui, ROW_HEIGHT, model.tree.rows.len(), |ui, range| {
        let rows = model.tree.rows.get(range).unwrap_or_default().to_vec();
        rows.into_iter().try_for_each(|(node, depth)| ui.horizontal(|ui| row(ui, model, node, depth)).inner)
    });
    shown.inner
}

fn row(ui: &mut Ui, model: &mut Model, node: Id<Node>, depth: usize) -> Result<(), Error> {
    let scene = model.scene().clone();
    ui.spacing_mut().item_spacing.x = 0.0;
    ui.spacing_mut().button_padding.x = 4.0;
    ui.add_space((INDENT * depth as f32).min(0.5 * ui.available_width()));
    if arrow(ui, model.tree.is_open(node)) {
        model.tree.toggle(&scene, node);
    }

    let (pose, is_selected) = (&model.stage.pose, model.selection.as_ref().is_some_and(|all| all.node == node));
    let (mut is_shown, can_show) =
        (pose.is_shown(node), scene[node].parent.map_or(pose.is_in_root_set(node), |parent| pose.is_shown(parent)));
    let name = RichText::new(node_label(&scene, node));
    let name = Button::selectable(is_selected, if is_shown { name } else { name.weak() }).right_text("");
    // To reduce clutter, the visibility checkbox appears only on hidden nodes and on the hovered row.
    let has_box = can_show && (!is_shown || ui.rect_contains_pointer(ui.max_rect().with_max_y(ui.min_rect().max.y)));
    let width = ui.available_width() - if has_box { 1.6 * ROW_HEIGHT } else { 0.0 };
    let name = ui.add_sized([width.max(0.0), ROW_HEIGHT], name);
    if name.clicked() {
        model.select(Some(node), None)?;
    }
    if name.double_clicked() {
        model.frame_selection();
    }

    ui.add_space(if has_box { 3.0 } else { 0.0 });
    if has_box && ui.add(Checkbox::without_text(&mut is_shown)).on_hover_text("Shown").changed() {
        model.set_hidden(node, !is_shown)?;
    }
    Ok(())
}

/// Draws a row's expand or collapse arrow, and returns whether it was clicked.
fn arrow(ui: &mut Ui, is_open: Option<bool>) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(14.0, ROW_HEIGHT), Sense::click());
    let Some(is_open) = is_open else { return false };
    let corners = match is_open {
        true => [vec2(-4.0, -2.5), vec2(4.0, -2.5), vec2(0.0, 3.5)],
        false => [vec2(-2.5, -4.0), vec2(3.5, 0.0), vec2(-2.5, 4.0)],
    };
    let color = if response.hovered() { ui.visuals().strong_text_color() } else { ui.visuals().weak_text_color() };
    ui.painter().add(Shape::convex_polygon(corners.map(|corner| rect.center() + corner).into(), color, Stroke::NONE));
    response.clicked()
}
