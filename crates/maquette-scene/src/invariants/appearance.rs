//! Checks images, materials, cameras and lights.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use super::report::{Report, require};
use super::streams::all_finite;
use crate::{Camera, Error, Light, LightKind, Pixels, Projection, SceneData, Slot, UvTransform, codes, cold_path};

pub(super) fn check(data: &mut SceneData, report: &mut Report) -> Result<(), Error> {
    for (index, image) in data.images.iter().enumerate() {
        image.pixels.iter().try_for_each(check_pixels).map_err(|error| error.at(format!("images[{index}]")))?;
    }
    for (index, material) in data.materials.iter_mut().enumerate() {
        let slots: Vec<Slot> = material.textures().map(|(slot, _)| slot).collect();
        for slot in slots {
            let place = || format!("materials[{index}].{}", slot.info().path.replace('/', "."));
            let Some(texture) = material.texture_mut(slot) else { continue };
            require(Some(texture.image), "images", data.images.len(), place)?;
            if !all_finite(texture.transform.rows().as_flattened()) {
                texture.transform = UvTransform::IDENTITY;
                report.removed(codes::VALUE_NOT_IN_RANGE, place(), "its transform is not finite, and was left out");
            }
        }
    }
    for (index, camera) in data.cameras.iter_mut().enumerate() {
        let before = (camera.projection, camera.near, camera.far);
        repair_camera(camera);
        let after = (camera.projection, camera.near, camera.far);
        if after != before {
            let message = || format!("the lens, near and far planes {before:?} cannot be used; took {after:?}");
            cold_path(|| report.warn(codes::CAMERA_MENDED, format!("cameras[{index}]"), message()));
        }
    }
    for (index, light) in data.lights.iter_mut().enumerate() {
        let before = (light.kind, light.color, light.intensity, light.range);
        repair_light(light);
        let after = (light.kind, light.color, light.intensity, light.range);
        if after != before {
            let message = || format!("the kind, colour, intensity and range {before:?} cannot be used; took {after:?}");
            cold_path(|| report.warn(codes::LIGHT_MENDED, format!("lights[{index}]"), message()));
        }
    }
    Ok(())
}

fn check_pixels(pixels: &Pixels) -> Result<(), Error> {
    let (width, height) = (pixels.width, pixels.height);
    if width == 0 || height == 0 {
        return Err(Error::new(format!("is {width} by {height} pixels; expected at least one")));
    }
    let most = width.max(height).ilog2() as usize + 1;
    if !(1..=most).contains(&pixels.levels.len()) {
        return Err(Error::new(format!("has {} levels; expected 1 to {most}", pixels.levels.len())));
    }
    for (level, bytes) in pixels.levels.iter().enumerate() {
        let (width, height) = pixels.level_size(level);
        let (found, expected) = (bytes.len(), pixels.format.byte_len(width, height));
        if found as u64 != expected {
            return Err(Error::new(format!("level {level} has {found} bytes; {width} by {height} takes {expected}")));
        }
    }
    Ok(())
}

fn is_positive(number: &f32) -> bool {
    number.is_finite() && *number > 0.0
}

fn repair_camera(camera: &mut Camera) {
    let usable_near = match &mut camera.projection {
        Projection::Perspective { y_fov, aspect } => {
            if !is_positive(y_fov) || *y_fov >= PI {
                // Some exporters write degrees.
                *y_fov = if (PI..180.0).contains(y_fov) { y_fov.to_radians() } else { FRAC_PI_4 };
            }
            *aspect = aspect.filter(is_positive);
            is_positive(&camera.near)
        }
        Projection::Orthographic { x_mag, y_mag } => {
            [x_mag, y_mag].into_iter().filter(|half| !is_positive(&half.abs())).for_each(|half| *half = 1.0);
            camera.near == 0.0 || is_positive(&camera.near)
        }
    };
    if !usable_near {
        camera.near = 0.01;
    }
    camera.far = camera.far.filter(|far| far.is_finite() && *far > camera.near);
}

fn repair_light(light: &mut Light) {
    let usable = |number: f32| if is_positive(&number) { number } else { 0.0 };
    (light.color, light.intensity) = (light.color.map(usable), usable(light.intensity));
    light.range = light.range.filter(is_positive);
    if let LightKind::Spot { inner_angle, outer_angle } = &mut light.kind {
        *outer_angle = if is_positive(outer_angle) { outer_angle.min(FRAC_PI_2) } else { FRAC_PI_4 };
        *inner_angle = usable(*inner_angle).min(*outer_angle);
    }
}
