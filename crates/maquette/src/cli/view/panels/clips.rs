//! The list of animation clips, and the timeline of the selected clip.

use egui::{Align, Button, DragValue, Layout, RichText, ScrollArea, Slider, SliderClamping, Ui};
use maquette::{Clip, Id};

use super::widgets::{ROW_HEIGHT, label};
use crate::cli::view::model::Model;

pub fn list(ui: &mut Ui, model: &mut Model, height: f32) {
    let (scene, player) = (model.stage.scene(), &mut model.player);
    ui.strong("Clips");
    ui.add_space(4.0);
    let mut area = ScrollArea::vertical().id_salt("clips").max_height(height).auto_shrink([false, true]);
    if std::mem::take(&mut model.is_clip_unseen) {
        let bottom =
            player.clip().map_or(0, |clip| clip.index() + 3) as f32 * (ROW_HEIGHT + ui.spacing().item_spacing.y);
        area = area.vertical_scroll_offset((bottom - height).max(0.0));
    }
    area.show_rows(ui, ROW_HEIGHT, 1 + scene.clips.len(), |ui, rows| {
        for clip in rows.map(|row| row.checked_sub(1).map(Id::<Clip>::new)) {
            let (name, length) = clip.map_or(("Rest pose".to_owned(), String::new()), |id| {
                // Blender prefixes each take's name with the armature's name. Drop the prefix so that the rest fits.
                let whole = scene[id].name.as_deref();
                let short = whole.and_then(|name| name.rsplit('|').next());
                let name = short.filter(|short| scene.find_clip(short) == Ok(id)).or(whole);
                (label("clip", id.index(), name), format!("{:.2} s", scene[id].duration()))
            });
            let row = Button::selectable(clip == player.clip(), name).right_text(RichText::new(length).weak());
            if ui.add_sized([ui.available_width(), ROW_HEIGHT], row).clicked() {
                player.fade_to(clip);
            }
        }
    });
}

pub fn timeline(ui: &mut Ui, model: &mut Model) {
    let (scene, player) = (model.stage.scene(), &mut model.player);
    ui.horizontal(|ui| {
        let button = Button::new(if player.is_playing { "Pause" } else { "Play" });
        if ui.add_sized([60.0, ROW_HEIGHT], button).on_hover_text("Space").clicked() {
            player.toggle(scene);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(
                DragValue::new(&mut player.fade_seconds).speed(0.01).range(0.0..=5.0).fixed_decimals(2).suffix(" s"),
            );
            ui.weak("Crossfade");
            ui.add_space(8.0);
            ui.add(DragValue::new(&mut player.speed).speed(0.01).range(0.0..=10.0).fixed_decimals(2).suffix("x"));
            ui.weak("Speed");
            ui.add_space(8.0);
            ui.checkbox(&mut player.loops, "Loop");
            ui.add_space(8.0);

            let (start, end) = player.clip().map_or((0.0, 0.0), |clip| (scene[clip].start, scene[clip].end));
            let mut time = player.time().unwrap_or(start);
            ui.monospace(format!("{time:6.2} / {end:.2} s"));
            ui.spacing_mut().slider_width = ui.available_width().max(0.0);
            // An empty range would put the handle in the middle.
            let slider = Slider::new(&mut time, start..=if end > start { end } else { start + 1.0 });
            let slider = slider.show_value(false).smart_aim(false).clamping(SliderClamping::Edits);
            if ui.add_enabled(end > start, slider).changed() {
                player.is_playing = false;
                player.seek(time);
            }
        });
    });
}
