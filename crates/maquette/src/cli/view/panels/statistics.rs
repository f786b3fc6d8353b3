//! The statistics panel: draw counts, GPU memory and timings of the last rendered frame.

use std::time::Duration;

use egui::Ui;

use super::widgets::{fact, grouped};
use crate::cli::view::canvas::Canvas;
use crate::cli::view::model::Model;

pub fn show(ui: &mut Ui, model: &Model, canvas: &Canvas, frame_time: Option<Duration>) {
    let (stats, adapter) = (canvas.stats, canvas.renderer.adapter());
    let bytes = stats.vertex_bytes + stats.index_bytes + stats.texture_bytes;
    let pace = |time: Duration| format!("{:.1} ms", time.as_secs_f64() * 1e3);
    fact(ui, "Triangles", grouped(stats.triangles));
    fact(ui, "Draws", grouped(stats.draws));
    fact(ui, "Pipelines", grouped(stats.pipelines));
    fact(ui, "GPU memory", format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)));
    fact(ui, "Frame", frame_time.map_or("still".to_owned(), pace));
    fact(ui, "Frames drawn", grouped(canvas.pictures_drawn));
    fact(ui, "Load", pace(model.load_time));
    fact(ui, "Adapter", format!("{}, {}", adapter.backend, adapter.name));
}
