//! The inspector panel: the selected node, and the vertex layout and material of its primitives.

use egui::{CollapsingHeader, Label, Ui};
use maquette::{AlphaMode, Factor, Id, Material, Primitive, Shading, Slot};

use super::previews;
use super::widgets::{fact, grouped, label, node_label};
use crate::cli::view::commands::Command;
use crate::cli::view::joint_weights::is_joint;
use crate::cli::view::model::Model;

const MOST_PRIMITIVES: usize = 64;
const MOST_ATTRIBUTES: usize = 32;

pub fn show(ui: &mut Ui, model: &Model, commands: &mut Vec<Command>) {
    let Some(selection) = &model.selection else {
        ui.weak("Click the model, or a node.");
        return;
    };
    let (scene, node) = (model.scene(), &model.scene()[selection.node]);
    let transform = model.stage.pose.transform(selection.node);
    ui.horizontal(|ui| {
        let has_mesh = model.outlined().is_some();
        let buttons = [
            (has_mesh, "Hide", "H", false, Command::Hide),
            (has_mesh, "Isolate", "I", model.visibility.isolated.is_some(), Command::ToggleIsolation),
            (is_joint(scene, selection.node), "Weights", "W", model.joint_weights.is_some(), Command::ToggleWeights),
        ];
        for (_, name, key, is_on, command) in buttons.into_iter().filter(|(applies, ..)| *applies) {
            commands.extend(
                ui.add(egui::Button::new(name).selected(is_on)).on_hover_text(key).clicked().then_some(command),
            );
        }
    });
    fact(ui, "Node", node_label(scene, selection.node));
    fact(ui, "Translation", numbers(&transform.translation));
    fact(ui, "Rotation", numbers(&transform.rotation));
    fact(ui, "Scale", numbers(&transform.scale));
    if let Some(part) = selection.part {
        fact(ui, "Clicked at", numbers(&(part.position.as_dvec3() + glam::DVec3::from(model.stage.origin)).to_array()));
    }
    if let Some(skin) = node.skin {
        fact(ui, "Skin", format!("{} joints", grouped(scene[skin].joints.len())));
    }
    if let Some(light) = node.light.map(|light| model.stage.pose.light(light)) {
        fact(ui, "Light", format!("{:?}, {}", light.kind, numbers(&[light.intensity])));
    }
    if let Some(camera) = node.camera {
        fact(ui, "Camera", label("camera", camera.index(), scene[camera].name.as_deref()));
    }
    let Some(mesh) = node.mesh else { return };
    let primitives = &scene[mesh].primitives;
    fact(ui, "Mesh", label("mesh", mesh.index(), scene[mesh].name.as_deref()));
    match (node.instances.as_ref().map(|all| grouped(all.len())), selection.part) {
        (Some(count), Some(part)) => fact(ui, "Instance", format!("{}, of {count}", part.object.instance)),
        (Some(count), None) => fact(ui, "Instances", count),
        (None, _) => {}
    }
    if let Some(only) = selection.part.map(|part| part.object.primitive).or((primitives.len() == 1).then_some(0)) {
        if primitives.len() > 1 {
            fact(ui, "Primitive", format!("{only}, of {}", grouped(primitives.len())));
        }
        return primitive(ui, model, &primitives[only]);
    }
    fact(ui, "Primitives", grouped(primitives.len()));
    for (index, part) in primitives.iter().enumerate().take(MOST_PRIMITIVES) {
        CollapsingHeader::new(format!("Primitive {index}")).show_unindented(ui, |ui| primitive(ui, model, part));
    }
}

fn primitive(ui: &mut Ui, model: &Model, primitive: &Primitive) {
    let layout = primitive.vertices.layout();
    ui.add_space(6.0);
    let arrangement = if layout.is_interleaved() { "interleaved" } else { "separate" };
    fact(ui, "Vertices", format!("{}, {arrangement}", grouped(primitive.vertices.len())));
    let indices = primitive.indices.as_ref().map_or("no".to_owned(), |indices| indices.format().to_string());
    let triangles = primitive.topology.has_triangles().then(|| format!("{}, ", grouped(primitive.triangle_count())));
    fact(ui, &format!("{:?}", primitive.topology), format!("{}{indices} indices", triangles.unwrap_or_default()));
    for placed in layout.attributes.iter().take(MOST_ATTRIBUTES) {
        let (format, buffer, stride) = (placed.format, placed.buffer, layout.strides[placed.buffer]);
        let place = format!("{format}, buffer {buffer}, at {} of {stride}", placed.offset);
        let line = ui.scope(|ui| fact(ui, &label("", 0, Some(&placed.attribute.to_string())), place));
        line.response.on_hover_text("The attribute's format and vertex buffer, then its offset and stride in bytes");
    }
    ui.add_space(6.0);
    match primitive.material_for(model.stage.variant) {
        Some(id) => material(ui, model, id),
        None => fact(ui, "Material", "the default"),
    }
}

fn material(ui: &mut Ui, model: &Model, id: Id<Material>) {
    let material = model.stage.pose.material(id);
    fact(ui, "Material", label("material", id.index(), material.name.as_deref()));
    let (shading, main): (_, &[Factor]) = match material.shading {
        Shading::Unlit => ("unlit", &[Factor::BaseColor]),
        Shading::SpecularGlossiness => ("specular-glossiness", &[Factor::GlossyDiffuse, Factor::Glossiness]),
        _ => ("metallic-roughness", &[Factor::BaseColor, Factor::Metallic, Factor::Roughness]),
    };
    fact(ui, "Shading", shading);
    let sides = if material.double_sided { ", double-sided" } else { "" };
    fact(ui, "Alpha", format!("{:?}{sides}", material.alpha_mode).to_lowercase());
    for &factor in Factor::ALL {
        if main.contains(&factor) || material.factor(factor) != factor.info().default {
            fact(ui, &words(factor.info().name), numbers(material.factor(factor)));
        }
    }
    for (slot, texture) in material.textures() {
        let image = &model.scene()[texture.image];
        let name = label("image", texture.image.index(), image.path.as_deref().or(image.name.as_deref()));
        let size = image.pixels.as_ref().map_or("missing".to_owned(), |all| format!("{}x{}", all.width, all.height));
        let has_alpha =
            material.alpha_mode != AlphaMode::Opaque && matches!(slot, Slot::BaseColor | Slot::GlossyDiffuse);
        ui.horizontal(|ui| {
            previews::show(ui, model, texture.image, has_alpha);
            ui.vertical(|ui| {
                ui.weak(format!("{} map", words(slot.info().name)));
                ui.add(Label::new(name).truncate());
                ui.label(size);
            });
        });
    }
}

/// Formats an identifier as a label: `base_color` becomes `Base colour`.
fn words(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..].replace('_', " ").replace("color", "colour")
}

/// Formats each value to three decimal places, without trailing zeros.
fn numbers(values: &[impl Copy + Into<f64>]) -> String {
    let short = |value: f64| ((value * 1e3).round() / 1e3 + 0.0).to_string();
    values.iter().map(|&value| short(value.into())).collect::<Vec<_>>().join(",  ")
}
