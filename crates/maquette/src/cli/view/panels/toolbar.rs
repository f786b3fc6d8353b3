//! The toolbar, which selects the display mode, the camera, the material variant, the scene and the file.

use egui::{Align, Button, Checkbox, ComboBox, DragValue, Layout, Ui};
use maquette::{Background, Error, Node, OptionValue, Property, RootSet, Show, Variant};

use super::widgets::{label, node_label};
use crate::cli::view::camera::Side;
use crate::cli::view::canvas::Canvas;
use crate::cli::view::commands::{CONTROLS, Command};
use crate::cli::view::model::Model;
use crate::cli::view::viewer::Viewer;

pub fn show(ui: &mut Ui, viewer: &mut Viewer, canvas: &Canvas) -> Result<(), Error> {
    let bar = ui.horizontal(|ui| {
        let can_show = |property: &Property| property.show() != Some(Show::Wireframe) || canvas.can_draw_wireframe();
        let properties = Property::NAMES.iter().flat_map(|name| Property::parse(name)).filter(can_show).map(Some);
        choose(ui, "Show", &mut viewer.shown_property, [None].into_iter().chain(properties), property_name);
        let outcome = viewer.model.as_mut().map_or(Ok(()), |model| choices(ui, model));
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
            ui.menu_button("View", |ui| view_menu(ui, viewer));
            if viewer.model.is_some()
                && ui.button("Frame").on_hover_text("Frame the selection, or everything (F)").clicked()
            {
                viewer.commands.push(Command::Frame);
            }
            if viewer.neighbours.files.len() > 1 {
                ui.add_space(8.0);
                files(ui, viewer);
            }
        });
        outcome
    });
    bar.inner
}

/// The open file's place in its folder between the buttons that step, laid out from the right.
fn files(ui: &mut Ui, viewer: &mut Viewer) {
    let next = ui.button(">").on_hover_text("The next file of the folder (Page Down)").clicked();
    ui.weak(format!("{} / {}", viewer.neighbours.index + 1, viewer.neighbours.files.len()));
    let previous = ui.button("<").on_hover_text("The previous file of the folder (Page Up)").clicked();
    viewer.commands.extend((next || previous).then_some(Command::StepFiles(if next { 1 } else { -1 })));
}

fn view_menu(ui: &mut Ui, viewer: &mut Viewer) {
    let look = |side| Command::LookFrom { side, is_opposite: false };
    let guides = &viewer.guides;
    let groups = [
        &[
            ("Front", "1", false, look(Side::Front)),
            ("Side", "3", false, look(Side::Right)),
            ("Top", "7", false, look(Side::Top)),
        ][..],
        &[
            ("Grid", "G", guides.shows_grid, Command::ToggleGrid),
            ("Axes", "X", guides.shows_axes, Command::ToggleAxes),
            ("Dimensions", "D", guides.shows_dimensions, Command::ToggleDimensions),
        ],
        &[("Unhide everything", "U", false, Command::ShowAll), ("Save a screenshot", "S", false, Command::Screenshot)],
    ];
    for group in groups {
        for &(name, key, is_on, command) in group {
            viewer
                .commands
                .extend(ui.add(Button::new(name).shortcut_text(key).selected(is_on)).clicked().then_some(command));
        }
        ui.separator();
    }
    // The ground is an invisible shadow catcher, so it needs shadows to be on.
    if ui.checkbox(&mut viewer.view.ground, "Ground").changed() {
        viewer.view.shadows |= viewer.view.ground;
    }
    ui.add_enabled(!viewer.view.ground, Checkbox::new(&mut viewer.view.shadows, "Shadows"));
    let mut shows_environment = viewer.view.background == Background::Environment;
    if ui.checkbox(&mut shows_environment, "Environment as background").changed() {
        viewer.show_environment(shows_environment);
    }
    if ui.button("Studio light").on_hover_text("Go back to it after dropping an HDR").clicked() {
        viewer.light(None);
    }
}

fn choices(ui: &mut Ui, model: &mut Model) -> Result<(), Error> {
    let scene = model.scene().clone();
    // `Err` is the free camera, perspective if true and orthographic if false. `Ok` is a camera node of the file.
    let mut camera = model.stage.camera.ok_or(model.camera.orbit.has_perspective);
    let holders = scene.all::<Node>().filter(|(_, node)| node.camera.is_some()).map(|(id, _)| Ok(id));
    choose(ui, "Camera", &mut camera, [Err(true), Err(false)].into_iter().chain(holders), |camera| match camera {
        Ok(node) => node_label(&scene, node),
        Err(has_perspective) => (if has_perspective { "Perspective" } else { "Orthographic" }).to_owned(),
    });
    model.stage.camera = camera.ok();
    camera.err().into_iter().for_each(|has_perspective| model.camera.set_perspective(has_perspective));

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
    if root_set == model.stage.pose.root_set() { Ok(()) } else { model.set_root_set(root_set) }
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
