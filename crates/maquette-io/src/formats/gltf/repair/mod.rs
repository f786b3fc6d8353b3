//! Converts what a scene allows but glTF forbids into a valid equivalent that looks the same.
//!
//! Nodes are only ever appended, so ids stay valid, but parents may no longer come before their children.

mod clips;
pub(crate) mod layout;
mod nodes;
pub(crate) mod skins;
mod vertices;

use maquette_scene::{Factor, LightKind, Projection, SceneData, codes};

use crate::formats::report::Report;

pub(crate) use vertices::needs_quantization;

/// With `keeps_indices`, it also keeps the number and order of vertices, and the nodes' references to empty meshes.
pub(crate) fn make_valid(data: &mut SceneData, keeps_indices: bool, report: &mut Report) {
    nodes::drop_what_has_no_mesh(data, keeps_indices, report);
    vertices::repair(data, keeps_indices, report);
    skins::repair(data, report);
    nodes::split_shears(data, report);
    clips::repair(data, report);

    for (index, material) in data.materials.iter_mut().enumerate() {
        let ior = material.scalar(Factor::Ior);
        if ior > 0.0 && ior < 1.0 {
            material.set_factor(Factor::Ior, &[1.0]);
            report.warn(
                codes::VALUE_NOT_IN_RANGE,
                format!("materials[{index}]"),
                format!("the ior of {ior} was raised to 1"),
            );
        }
    }
    for light in &mut data.lights {
        let peak = light.color.into_iter().fold(1.0, f32::max);
        (light.color, light.intensity) = (light.color.map(|channel| channel / peak), light.intensity * peak);
        if let LightKind::Spot { inner_angle, outer_angle } = &mut light.kind {
            // The `f32` nearest to π/2 is slightly larger than π/2, which glTF forbids.
            *outer_angle = outer_angle.min(std::f32::consts::FRAC_PI_2.next_down());
            *inner_angle = inner_angle.min(outer_angle.next_down());
        }
    }
    for camera in data.cameras.iter_mut().filter(|camera| matches!(camera.projection, Projection::Orthographic { .. }))
    {
        camera.far.get_or_insert((camera.near * 2.0).max(1e5));
    }
}
