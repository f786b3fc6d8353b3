//! The toolbar, which selects the display mode, the camera, the material variant and the scene.

use egui::{Align, Checkbox, ComboBox, DragValue, Layout, Ui};
use maquette::{Error, Node, RootSet, Variant};

use super::widgets::{label, node_label};
use crate::cli::view::canvas::Canvas;
use crate::cli::view::model::Model;
use crate::cli::view::viewer::Viewer;
use maquette::{OptionValue, Property, Show};

const CONTROLS: [(&str, &str); 10] = [
    ("Drag", "Orbit"),
    ("Right or Shift drag", "Pan"),
    ("Scroll", "Zoom to the pointer"),
    ("Click", "Select"),
    ("Esc", "Clear the selection"),
    ("F or double click", "Frame the selection"),
    ("Space", "Play or pause"),
    ("R", "Reload"),
    ("P", "Hide or show the panels"),
    ("Drop a file", "Open it"),
];

pub fn show(ui: &mut Ui, viewer: &mut Viewer, canvas: &Canvas) -> Result<(), Error> {
    let bar = ui.horizontal(|ui| {
        let can_show = |property: &Property| property.show() != Some(Show::Wireframe) || canvas.can_draw_wireframe();
        let properties = Property::NAMES.iter().flat_map(|name| Property::parse(name)).filter(can_show).map(Some);
        choose(ui, "Show", &mut viewer.shown_property, [None].into_iter().chain(properties), property_name);
        let outcome = viewer.model.as_mut().map_or(Ok(()), |model| choices(ui, model));
        ui.checkbox(&mut viewer.view.ground, "Ground");
        // The ground is an invisible shadow catcher, so it needs shadows to be on.
        viewer.view.shadows |= viewer.view.ground;
        ui.add_enabled(!viewer.view.ground, Checkbox::new(&mut viewer.view.shadows, "Shadows"));
        ui.add_space(8.0);
        ui.weak("Exposure");
        ui.add(
            DragValue::new(&mut viewer.view.exposure).speed(0.01).range(0.01..=100.0).clamp_existing_to_range(false),
        );
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.menu_button("Controls", |ui| {
                egui::Grid::new("controls").show(ui, |ui| {
                    for (input, effect) in CONTROLS {
                        ui.weak(input);
                        ui.label(effect);
                        ui.end_row();
                    }
                });
            });
            if let Some(model) = &mut viewer.model
                && ui.button("Frame").on_hover_text("Frame the selection, or everything (F)").clicked()
            {
                model.frame_selection();
            }
        });
        outcome
    });
    bar.inner
}

fn choices(ui: &mut Ui, model: &mut Model) -> Result<(), Error> {
    let scene = model.scene().clone();
    // `Err` is the free camera, perspective if true and orthographic if false. `Ok` is a camera node of the file.
    let mut camera = model.stage.camera.ok_or(model.orbit.has_perspective);
    let holders = scene.all::<Node>().filter(|(_, node)| node.camera.is_some()).map(|(id, _)| Ok(id));
    choose(ui, "Camera", &mut camera, [Err(true), Err(false)].into_iter().chain(holders), |camera| match camera {
        Ok(node) => node_label(&scene, node),
        Err(has_perspective) => (if has_perspective { "Perspective" } else { "Orthographic" }).to_owned(),
    });
    model.stage.camera = camera.ok();
    model.orbit.has_perspective = camera.err().unwrap_or(model.orbit.has_perspective);

    if !scene.variants.is_empty() {
        let all = [None].into_iter().chain(scene.all::<Variant>().map(|(id, _)| Some(id)));
        choose(ui, "Variant", &mut model.stage.variant, all, |variant| {
            variant.map_or("Default".to_owned(), |id| label("variant", id.index(), Some(&scene[id].name)))
        });
    }
    let mut root_set = model.stage.pose.root_set();
    if scene.root_sets.len() > 1 {
        let all = scene.all::<RootSet>().map(|(id, _)| id);
        choose(ui, "Scene", &mut root_set, all, |id| label("scene", id.index(), scene[id].name.as_deref()));
    }
    if root_set != model.stage.pose.root_set() {
        model.stage.pose.set_root_set(root_set);
        model.selection = None;
        model.follow_visibility()?;
        model.frame_selection();
    }
    Ok(())
}

fn choose<T: Copy + PartialEq>(
    ui: &mut Ui,
    title: &str,
    chosen: &mut T,
    all: impl Iterator<Item = T>,
    name: impl Fn(T) -> String,
) {
    ui.weak(title);
    let short: String = name(*chosen).chars().take(24).collect();
    ComboBox::from_id_salt(title).selected_text(short).height(400.0).show_ui(ui, |ui| {
        // Limit the list, because every entry is laid out on every frame and a longer list is impractical to scroll.
        all.take(1000).for_each(|choice| _ = ui.selectable_value(chosen, choice, name(choice)));
    });
    ui.add_space(8.0);
}

fn property_name(property: Option<Property>) -> String {
    let name = match property {
        None => "Shaded",
        Some(Property::Surface(Show::Uvs)) => "UVs",
        Some(Property::Surface(Show::Weights)) => "Skin weights",
        Some(Property::Surface(Show::BaseColor)) => "Base colour",
        Some(Property::Surface(one_word)) => return format!("{one_word:?}"),
        Some(one_word) => return format!("{one_word:?}"),
    };
    name.to_owned()
}
