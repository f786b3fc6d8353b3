//! The egui panels around the viewport.

mod clips;
mod findings;
mod inspector;
mod morphs;
mod nodes;
mod notices;
mod previews;
mod statistics;
mod toolbar;
mod widgets;

use egui::{CollapsingHeader, Color32, Frame, Margin, Panel, RichText, ScrollArea, TextWrapMode, Ui};
use maquette::Error;

use super::actions;
use super::canvas::Canvas;
use super::commands::Command;
use super::viewer::Viewer;
use widgets::ROW_HEIGHT;

pub fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.interact_size.y = ROW_HEIGHT;
        style.spacing.button_padding.x = 8.0;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.panel_fill = Color32::from_rgb(35, 38, 43);
        visuals.window_fill = visuals.panel_fill;
        visuals.selection.bg_fill = Color32::from_rgb(44, 94, 160);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.slider_trailing_fill = true;
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(215);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
        visuals.widgets.inactive.bg_fill = Color32::from_rgb(60, 65, 73);
        visuals.widgets.inactive.weak_bg_fill = visuals.widgets.inactive.bg_fill;
    });
}

const NARROWEST_SIDE: f32 = 140.0;

/// Draws one frame of the whole window: the panels, the picture, and the notices over it.
pub fn show(ui: &mut Ui, viewer: &mut Viewer, canvas: &mut Canvas) -> Result<(), Error> {
    viewer.commands.extend(Command::take_keys(ui));
    let panels = if viewer.shows_panels { around_viewport(ui, viewer, canvas) } else { Ok(()) };
    let commands = std::mem::take(&mut viewer.commands);
    if !commands.is_empty() {
        // The panels have been laid out already, and must show what the commands change.
        ui.ctx().request_repaint();
    }
    let ran = commands.into_iter().try_for_each(|command| actions::run(viewer, command, canvas));
    let picture = egui::CentralPanel::no_frame().show(ui, |ui| {
        let captions = viewer.model.as_ref().filter(|_| viewer.shows_panels).map(notices::captions);
        let drawn = viewer.show_picture(ui, canvas, captions.unwrap_or_default());
        notices::show(ui, viewer);
        drawn
    });
    panels.and(ran).and(picture.inner)
}

fn around_viewport(ui: &mut Ui, viewer: &mut Viewer, canvas: &Canvas) -> Result<(), Error> {
    let frame = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 7));
    let widest = 0.35 * ui.available_width();
    let side = |panel: Panel, width: f32| panel.frame(frame).default_size(width).size_range(NARROWEST_SIDE..=widest);
    let mut outcome = Panel::top("toolbar").frame(frame).show(ui, |ui| toolbar::show(ui, viewer, canvas)).inner;
    let Some(model) = &mut viewer.model else { return outcome };

    let has_clips = !model.scene().clips.is_empty();
    if has_clips {
        Panel::bottom("timeline").frame(frame).show(ui, |ui| clips::timeline(ui, model));
    }
    // Hide the side panels in a narrow window. They would be unusable, and would stay narrow when the window grows
    // again.
    if widest < NARROWEST_SIDE {
        return outcome;
    }
    let left = side(Panel::left("left"), 230.0).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Truncate);
        ui.spacing_mut().item_spacing.y = 1.0;
        if has_clips {
            clips::list(ui, model, 0.4 * ui.available_height());
            ui.add_space(10.0);
        }
        nodes::show(ui, model)
    });
    outcome = outcome.and(left.inner);
    side(Panel::right("right"), 310.0).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            section(ui, "Selection", "", |ui| inspector::show(ui, model, &mut viewer.commands));
            if model.scene().meshes.iter().any(|mesh| !mesh.targets.is_empty()) {
                section(ui, "Morph targets", "", |ui| morphs::show(ui, model));
            }
            section(ui, "Statistics", "", |ui| statistics::show(ui, model, canvas, viewer.frame_time));
            let found = model.findings.as_deref();
            section(ui, "Findings", &findings::summary(found), |ui| findings::show(ui, found));
        });
    });
    outcome
}

fn section(ui: &mut Ui, title: &str, suffix: &str, body: impl FnOnce(&mut Ui)) {
    let header = CollapsingHeader::new(RichText::new(format!("{title}{suffix}")).strong()).id_salt(title);
    header.default_open(true).show_unindented(ui, body);
    ui.separator();
}
