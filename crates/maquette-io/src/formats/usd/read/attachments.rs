//! Cameras and lights. In USD, as in a scene, they point along -Z.

use std::f64::consts::{FRAC_PI_2, PI};

use maquette_scene::{Camera, CameraProperty, Error, Id, Light, LightKind, Node, Projection, Target};

use super::reader::Reader;
use crate::formats::usd::stage::{Prim, When};

impl<'s> Reader<'s> {
    pub fn add_camera(&mut self, prim: Prim<'s>, node: Id<Node>) -> Result<(), Error> {
        let positive = |number: &f64| number.is_normal() && *number > 0.0;
        let width = prim.number("horizontalAperture").filter(positive).unwrap_or(20.955);
        let height = prim.number("verticalAperture").filter(positive).unwrap_or(15.2908);
        let [near, far] =
            prim.vector("clippingRange").unwrap_or([1.0, 1e6]).map(|plane| (plane * self.space.unit) as f32);
        let focal_length = prim.attribute("focalLength");
        let y_fov = |when| {
            let length = focal_length.and_then(|length| length.element(0, when)).map(|[length]| length);
            (2.0 * (0.5 * height / length.filter(positive).unwrap_or(50.0)).atan()) as f32
        };
        let is_orthographic = prim.text("projection") == Some("orthographic");
        let projection = if is_orthographic {
            // Apertures are in tenths of the stage's unit.
            let [x_mag, y_mag] = [width, height].map(|aperture| (aperture / 20.0 * self.space.unit) as f32);
            Projection::Orthographic { x_mag, y_mag }
        } else {
            Projection::Perspective { y_fov: y_fov(prim.rest()), aspect: Some((width / height) as f32) }
        };
        if ["horizontalApertureOffset", "verticalApertureOffset"]
            .iter()
            .any(|name| prim.number(name).unwrap_or(0.0) != 0.0)
        {
            prim.not_carried("the aperture offset of a camera was left out");
        }
        let mut camera = Camera::new(projection, near, Some(far));
        camera.name = Some(prim.label());
        let camera = self.data.add(camera);
        self.data[node].camera = Some(camera);
        if let Some(zoom) = focal_length.filter(|length| length.has_samples() && !is_orthographic) {
            let (codes, shortest) = (self.timeline.codes([zoom])?, self.timeline.codes_per_second / 60.0);
            let fits = |[from, to]: [&f32; 2], share: f64, wanted: &f32| {
                (from + (to - from) * share as f32 - wanted).abs() < 1e-3
            };
            let keys =
                self.timeline.keys(self.timeline.refine(codes, shortest, |code| Ok(y_fov(When::At(code))), fits)?);
            let values = keys.codes.iter().map(|&code| y_fov(When::At(code))).collect();
            self.timeline.add(Target::Camera(camera, CameraProperty::YFov), &keys, values, &[y_fov(prim.rest())]);
        }
        Ok(())
    }

    /// UsdLux gives the luminance of a light's surface. Times the area that faces the scene, that is its intensity.
    pub fn add_light(&mut self, prim: Prim<'s>, node: Id<Node>) {
        // Before USD 21.02 these names had no prefix.
        let input = |name: &str| prim.number(&format!("inputs:{name}")).or_else(|| prim.number(name));
        let size = |name, fallback| input(name).unwrap_or(fallback).abs();
        let (radius, is_normalized) = (size("radius", 0.5), input("normalize") == Some(1.0));
        let hemisphere = LightKind::Spot { inner_angle: 0.0, outer_angle: FRAC_PI_2 as f32 };
        // The area that is seen, and its share of the whole surface, by which a normalised light is divided.
        let (mut kind, seen, share) = match prim.type_name() {
            "DistantLight" => {
                (LightKind::Directional, PI * (size("angle", 0.53).min(180.0) / 2.0).to_radians().sin().powi(2), 1.0)
            }
            "DiskLight" => (hemisphere, PI * radius * radius, 1.0),
            "RectLight" => (hemisphere, size("width", 1.0) * size("height", 1.0), 1.0),
            "CylinderLight" => (LightKind::Point, 2.0 * radius * size("length", 1.0), 1.0 / PI),
            _ => (LightKind::Point, PI * radius * radius, 0.25),
        };
        let is_distant = kind == LightKind::Directional;
        let luminance = input("intensity").unwrap_or(if is_distant { 50_000.0 } else { 1.0 })
            * input("exposure").unwrap_or(0.0).exp2();
        let area = if is_normalized || seen == 0.0 { share } else { seen }
            * if is_distant { 1.0 } else { self.space.unit.powi(2) };
        if let Some(angle) = input("shaping:cone:angle").filter(|angle| !is_distant && *angle > 0.0 && *angle <= 90.0) {
            let outer_angle = angle.to_radians() as f32;
            let softness = input("shaping:cone:softness").unwrap_or(0.0).clamp(1e-3, 1.0) as f32;
            kind = LightKind::Spot { inner_angle: outer_angle * (1.0 - softness), outer_angle };
        }
        if !matches!(prim.type_name(), "DistantLight" | "SphereLight") {
            prim.not_carried("an area light became a point or spot light");
        }
        let mut light = Light::new(kind, (luminance * area) as f32);
        let color = prim.vector("inputs:color").or_else(|| prim.vector("color")).unwrap_or([1.0; 3]);
        (light.name, light.color) = (Some(prim.label()), color.map(|part| part as f32));
        if input("enableColorTemperature") == Some(1.0) {
            prim.not_carried("the colour temperature of a light was left out");
        }
        self.data[node].light = Some(self.data.add(light));
    }
}
