//! The list of animation clips, and the timeline of the selected clip.

use egui::{Align, Button, DragValue, Key, Layout, RichText, ScrollArea, Slider, SliderClamping, Ui};

use super::widgets::{ROW_HEIGHT, label, search_box};
use crate::cli::view::model::Model;
use crate::cli::view::playback::Playback;

/// In a narrower window, the timeline's settings get a row of their own.
const ONE_ROW_WIDTH: f32 = 900.0;

pub fn list(ui: &mut Ui, model: &mut Model, height: f32) {
    let (scene, playback) = (model.stage.scene(), &mut model.playback);
    let search = search_box(ui, "Clips", scene.clips.len(), &mut playback.filter);
    let listed = playback.listed();
    if search.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
        listed.first().into_iter().for_each(|&clip| playback.fade_to(clip));
    }
    if listed.is_empty() {
        ui.weak("No clip has that in its name.");
    }
    let mut area = ScrollArea::vertical().id_salt("clips").max_height(height).auto_shrink([false, true]);
    if std::mem::take(&mut playback.is_clip_unseen) || search.changed() {
        let row = listed.iter().position(|&clip| clip == playback.player.clip()).map_or(0, |row| row + 2);
        area = area.vertical_scroll_offset((row as f32 * (ROW_HEIGHT + ui.spacing().item_spacing.y) - height).max(0.0));
    }
    area.show_rows(ui, ROW_HEIGHT, listed.len(), |ui, rows| {
        for &clip in listed.get(rows).unwrap_or_default() {
            let (name, length) = clip.map_or(("Rest pose".to_owned(), String::new()), |id| {
                // Blender prefixes each take's name with the armature's name. Drop the prefix so that the rest fits.
                let whole = scene[id].name.as_deref();
                let short = whole.and_then(|name| name.rsplit('|').next());
                let name = short.filter(|short| scene.find_clip(short) == Ok(id)).or(whole);
                (label("clip", id.index(), name), format!("{:.2} s", scene[id].duration()))
            });
            let row = Button::selectable(clip == playback.player.clip(), name).right_text(RichText::new(length).weak());
            if ui.add_sized([ui.available_width(), ROW_HEIGHT], row).clicked() {
                playback.fade_to(clip);
            }
        }
    });
}

pub fn timeline(ui: &mut Ui, model: &mut Model) {
    let (scene, playback) = (model.stage.scene(), &mut model.playback);
    let (from_right, is_one_row) = (Layout::right_to_left(Align::Center), ui.available_width() >= ONE_ROW_WIDTH);
    ui.horizontal(|ui| {
        let button = Button::new(if playback.player.is_playing() { "Pause" } else { "Play" });
        if ui.add_sized([60.0, ROW_HEIGHT], button).on_hover_text("Space").clicked() {
            playback.toggle();
        }
        ui.with_layout(from_right, |ui| {
            if is_one_row {
                settings(ui, playback);
            }
            let (start, end) = playback.player.clip().map_or((0.0, 0.0), |clip| (scene[clip].start, scene[clip].end));
            let mut time = playback.player.time().unwrap_or(start);
            ui.monospace(format!("{time:5.2} s"));
            ui.add_enabled_ui(end > start, |ui| frame_number(ui, playback, time));
            ui.spacing_mut().slider_width = ui.available_width().max(0.0);
            // An empty range would put the handle in the middle.
            let slider = Slider::new(&mut time, start..=if end > start { end } else { start + 1.0 });
            let slider = slider.show_value(false).smart_aim(false).clamping(SliderClamping::Edits);
            if ui.add_enabled(end > start, slider).changed() {
                playback.scrub(playback.frames.map_or(time, |frames| frames.time_of(frames.at(time))));
            }
        });
    });
    if !is_one_row {
        ui.horizontal(|ui| ui.with_layout(from_right, |ui| settings(ui, playback)));
    }
}

/// It is laid out from the right.
fn settings(ui: &mut Ui, playback: &mut Playback) {
    ui.add(DragValue::new(&mut playback.fade_seconds).speed(0.01).range(0.0..=5.0).fixed_decimals(2).suffix(" s"));
    ui.weak("Crossfade");
    ui.add_space(8.0);
    ui.add(DragValue::new(&mut playback.player.speed).speed(0.01).range(0.0..=10.0).fixed_decimals(2).suffix("x"));
    ui.weak("Speed");
    ui.add_space(8.0);
    ui.checkbox(&mut playback.player.loops, "Loop");
    let mut is_in_place = playback.is_in_place();
    if ui.checkbox(&mut is_in_place, "In place").on_hover_text("Leave out the travel along the ground").changed() {
        playback.set_in_place(is_in_place);
    }
    ui.add_space(8.0);
}

/// The current frame between the buttons that step, laid out from the right.
fn frame_number(ui: &mut Ui, playback: &mut Playback, time: f32) {
    let (mut frame, last, rate) = playback.frames.map_or((0, 0, 0.0), |all| (all.at(time), all.last, all.rate));
    ui.spacing_mut().item_spacing.x = 2.0;
    if ui.button(">").on_hover_text("Next frame (Right)").clicked() {
        playback.step(1);
    }
    // The number keeps its width, or the slider would jitter.
    let digits = last.to_string().len();
    ui.style_mut().drag_value_text_style = egui::TextStyle::Monospace;
    let number = DragValue::new(&mut frame).range(0..=last).speed(0.2).prefix("Frame ").suffix(format!(" / {last}"));
    let number = ui.add(number.custom_formatter(|frame, _| format!("{frame:digits$}")));
    if number.on_hover_text(format!("The frame, at {} a second", (rate * 100.0).round() / 100.0)).changed() {
        playback.frames.into_iter().for_each(|frames| playback.scrub(frames.time_of(frame)));
    }
    if ui.button("<").on_hover_text("Previous frame (Left)").clicked() {
        playback.step(-1);
    }
}
