//! The path tracer.

mod jobs;
mod physics;
mod sampling;
mod scenes;

use std::f32::consts::{PI, TAU};
use std::ops::ControlFlow;

use glam::{Vec3, Vec4};

use crate::fixtures::*;

/// Runs `test` on the API that tracing chooses by itself.
fn on_tracer(test: impl FnOnce(&mut Renderer)) {
    let _alone = ONE_DEVICE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let mut options = GpuOptions::default();
    options.compute = true;
    test(&mut Renderer::new(&options).unwrap());
}

/// Exactly `samples` in each pixel, with no denoising.
fn raw(samples: u32) -> TraceOptions {
    let mut options = TraceOptions::default();
    (options.samples, options.denoise, options.bounces) = (Some(samples), false, 64);
    options
}

fn trace_figures(renderer: &mut Renderer, figures: &[Figure], view: &View, options: &TraceOptions) -> LinearPicture {
    renderer.trace(figures, view, options, |_| ControlFlow::Continue(())).unwrap()
}

fn trace(renderer: &mut Renderer, scene: &Scene, view: &View, options: &TraceOptions) -> LinearPicture {
    trace_figures(renderer, &[Figure::new(&Pose::rest(scene))], view, options)
}

/// Eight pixels square, which show from `-half_side` to `half_side` as seen from `eye`.
fn small(eye: [f32; 3], half_side: f32) -> View {
    let mut view = plain().seen_from(flat_from(eye, half_side));
    (view.size, view.shadows) = ([8; 2], true);
    view
}

/// A small view in an environment whose radiance is one all round, and which shows as the background.
fn furnace(eye: [f32; 3], half_side: f32) -> View {
    let mut view = small(eye, half_side).with_environment(even_light(1.0));
    view.background = Background::Environment;
    view
}

fn mean(picture: &LinearPicture) -> Vec3 {
    (picture.rgba.iter().map(|&pixel| Vec4::from(pixel)).sum::<Vec4>() / picture.rgba.len() as f32).truncate()
}

/// The root of the mean squared difference in green.
fn error(picture: &LinearPicture, truth: &LinearPicture) -> f32 {
    let squares = picture.rgba.iter().zip(&truth.rgba).map(|(a, b)| (a[1] - b[1]).powi(2));
    (squares.sum::<f32>() / picture.rgba.len() as f32).sqrt()
}

#[track_caller]
fn assert_near(got: Vec3, expected: Vec3, tolerance: f32, what: &str) {
    assert!(got.abs_diff_eq(expected, tolerance), "{what}: {got}, and not {expected}");
}

/// A unit sphere with its poles on the Y axis.
fn sphere() -> Primitive {
    const RINGS: u32 = 48;
    let places =
        (0..=RINGS).flat_map(|ring| (0..=RINGS).map(move |spoke| [spoke, ring].map(|n| n as f32 / RINGS as f32)));
    let point = |[u, v]: [f32; 2]| {
        let (around, radius) = ((u % 1.0) * TAU, if v % 1.0 == 0.0 { 0.0 } else { (v * PI).sin() });
        [radius * around.sin(), (v * PI).cos(), radius * around.cos()]
    };
    let points = Stream::from_floats(places.clone().map(point).collect());
    let corners = (0..RINGS).flat_map(|ring| (0..RINGS).map(move |spoke| ring * (RINGS + 1) + spoke));
    let indices = corners.flat_map(|at| [at, at + RINGS + 1, at + 1, at + 1, at + RINGS + 1, at + RINGS + 2]);
    let vertices = Vertices::new()
        .with(Attribute::Position, points.clone())
        .with(Attribute::Normal, points)
        .with(Attribute::TexCoord(0), Stream::from_floats(places.collect()));
    Primitive::new(vertices, Some(Stream::from_indices(indices.collect())))
}

/// A white dielectric with `factors`.
fn material(factors: &[(Factor, &[f32])]) -> Material {
    let plain = Material::default().with_factor(Factor::Metallic, &[0.0]);
    factors.iter().fold(plain, |material, (factor, value)| material.with_factor(*factor, value))
}

fn glass(ior: f32) -> Material {
    material(&[
        (Factor::Transmission, &[1.0]),
        (Factor::Thickness, &[1.0]),
        (Factor::Roughness, &[0.0]),
        (Factor::Ior, &[ior]),
    ])
}

fn stretched(translation: [f32; 3], scale: [f32; 3]) -> Transform {
    Transform { scale, ..at(translation, 1.0) }
}
