//! A slider for each morph target of the selected node, or of all nodes if no node with morph targets is selected.

use egui::{ScrollArea, Slider, SliderClamping, TextWrapMode, Ui};
use maquette::Node;

use super::widgets::{KEY_SHARE, ROW_HEIGHT, label, node_label};
use crate::cli::view::model::Model;

pub fn show(ui: &mut Ui, model: &mut Model) {
    let (scene, pose) = (model.scene().clone(), &mut model.stage.pose);
    let only = model.selection.as_ref().map(|all| all.node).filter(|&node| !pose.morph_weights(node).is_empty());
    let (mut starts, mut rows) = (Vec::new(), 0);
    for (node, _) in scene.all::<Node>().filter(|&(node, _)| only.is_none_or(|only| only == node)) {
        if !pose.morph_weights(node).is_empty() {
            starts.push((rows, node));
            rows += 1 + pose.morph_weights(node).len();
        }
    }
    let area = ScrollArea::vertical().id_salt("morphs").max_height(10.0 * ROW_HEIGHT).auto_shrink([false, true]);
    area.show_rows(ui, ROW_HEIGHT, rows, |ui, range| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Truncate);
        for row in range {
            let (start, node) = starts[starts.partition_point(|&(start, _)| start <= row) - 1];
            ui.horizontal(|ui| {
                let (Some(target), Some(mesh)) = ((row - start).checked_sub(1), scene[node].mesh) else {
                    ui.label(node_label(&scene, node));
                    return;
                };
                ui.scope(|ui| {
                    ui.set_width(KEY_SHARE * ui.available_width());
                    ui.weak(label("target", target, scene[mesh].targets[target].name.as_deref()));
                });
                ui.spacing_mut().slider_width = (ui.available_width() - 64.0).max(0.0);
                let mut weight = pose.morph_weights(node)[target];
                let slider = Slider::new(&mut weight, 0.0..=1.0).clamping(SliderClamping::Never);
                if ui.add(slider.custom_formatter(|weight, _| format!("{weight:.2}"))).changed() {
                    model.playback.set_weight(node, target, weight);
                }
            });
        }
    });
    if model.playback.has_set_weights()
        && ui.button("Reset").on_hover_text("Restore the file's morph weights").clicked()
    {
        model.playback.reset_weights(pose);
    }
}
