//! Messages shown over the viewport: the prompt to drop a file, the loading notice, errors, remarks and captions.

use std::time::Duration;

use egui::{Align2, Area, Color32, Frame, Ui, vec2};

use super::widgets::node_label;
use crate::cli::terminal::printable;
use crate::cli::view::model::Model;
use crate::cli::view::viewer::Viewer;

const ERROR_FILL: Color32 = Color32::from_rgb(150, 35, 35);

/// How long a remark stays. One with a button stays three times as long.
const REMARK_TIME: Duration = Duration::from_secs(4);

/// Says in which ways the picture is not simply the model.
pub fn captions(model: &Model) -> Vec<String> {
    let name = |node| node_label(model.scene(), node);
    let hidden = match &model.visibility.isolated {
        Some(isolated) => Some(format!("Only {} is shown. I ends that.", name(isolated.node))),
        None => model.visibility.hides_something().then(|| "Some nodes are hidden. U shows them.".to_owned()),
    };
    let weights =
        model.joint_weights.as_ref().map(|weights| format!("Weights of {}: blue is 0, red is 1", name(weights.joint)));
    hidden.into_iter().chain(weights).collect()
}

pub fn show(ui: &Ui, viewer: &mut Viewer) {
    viewer.remark = viewer.remark.take().filter(|remark| {
        let left = (REMARK_TIME * if remark.character.is_some() { 3 } else { 1 }).checked_sub(remark.since.elapsed());
        left.inspect(|&left| ui.ctx().request_repaint_after(left)).is_some()
    });
    let remark = viewer.remark.as_ref().filter(|_| viewer.error.is_none() && !viewer.is_loading);
    let character = remark.and_then(|remark| remark.character.clone());
    let is_hovered = ui.input(|input| !input.raw.hovered_files.is_empty());
    let (text, fill) = match &viewer.error {
        _ if is_hovered => (
            "Drop a model to open it, a motion to retarget it, or an HDR to light with it.".to_owned(),
            ui.visuals().selection.bg_fill,
        ),
        _ if viewer.is_loading => {
            (format!("Loading {}…", viewer.file_name().unwrap_or_default()), ui.visuals().panel_fill)
        }
        Some(error) => (printable(error.to_string().chars().take(1000).collect::<String>()), ERROR_FILL),
        None if let Some(remark) = remark => (remark.text.clone(), ui.visuals().panel_fill),
        None if viewer.model.is_none() => {
            (format!("Drop a model here: {}", crate::cli::args::formats::read()), ui.visuals().panel_fill)
        }
        None if viewer
            .model
            .as_ref()
            .is_some_and(|model| model.bounds.is_empty() && model.stage.skeleton.is_none()) =>
        {
            ("There is no mesh to show. Choose Show > Skeleton to see the nodes.".to_owned(), ui.visuals().panel_fill)
        }
        None => return,
    };
    let picture = ui.max_rect();
    let (pivot, place) = match viewer.model {
        Some(_) => (Align2::CENTER_TOP, picture.center_top() + vec2(0.0, 12.0)),
        None => (Align2::CENTER_CENTER, picture.center()),
    };
    // An egui area remembers its size, so each text gets an area with its own ID.
    Area::new(ui.scope_id().with(&text)).pivot(pivot).fixed_pos(place).fade_in(false).show(ui.ctx(), |ui| {
        Frame::new().fill(fill).corner_radius(6).inner_margin(12).show(ui, |ui| {
            ui.set_max_width((0.8 * picture.width()).min(560.0));
            ui.colored_label(Color32::WHITE, text);
            if fill == ERROR_FILL && viewer.model.is_some() && ui.button("Dismiss").clicked() {
                viewer.error = None;
            }
            if let Some(character) = character {
                let name = printable(character[0].file_name().unwrap_or_default().display());
                if ui.button(format!("Put its clips on {name}")).clicked() {
                    viewer.retarget_to(character);
                }
            }
        });
    });
}
