//! Surfaces of revolution (lathed shapes).

use std::f32::consts::{PI, TAU};

use maquette::{Attribute, Primitive, Stream, Vertices};

/// Revolves `outline`, a list of (radius, height) from bottom to top, around +Y. A repeated point makes a hard edge.
pub fn lathe(outline: &[[f32; 2]], segments: u32) -> Primitive {
    let (mut positions, mut normals, mut uvs) = (Vec::new(), Vec::new(), Vec::new());
    let last = outline.len() - 1;
    let is_closed = (outline[0][0] - outline[last][0]).hypot(outline[0][1] - outline[last][1]) < 1e-5;
    for (row, &[radius, height]) in outline.iter().enumerate() {
        let before = outline[row.checked_sub(1).unwrap_or(if is_closed { last - 1 } else { 0 })];
        let after = outline[if row < last {
            row + 1
        } else if is_closed {
            1
        } else {
            last
        }];
        let (outward, upward) = (after[1] - before[1], before[0] - after[0]);
        for segment in 0..=segments {
            let (sin, cos) = (TAU * segment as f32 / segments as f32).sin_cos();
            positions.push([radius * sin, height, radius * cos]);
            normals.push([outward * sin, upward, outward * cos].map(|along| along / outward.hypot(upward)));
            uvs.push([segment as f32 / segments as f32, 1.0 - row as f32 / last as f32]);
        }
    }
    let rows = (0..last).filter(|&row| outline[row] != outline[row + 1]);
    let corners = rows.flat_map(|row| (0..segments).map(move |segment| row as u32 * (segments + 1) + segment));
    let indices = corners.flat_map(|at| [at, at + 1, at + segments + 2, at, at + segments + 2, at + segments + 1]);
    let vertices = Vertices::new()
        .with(Attribute::Position, Stream::from_floats(positions))
        .with(Attribute::Normal, Stream::from_floats(normals))
        .with(Attribute::TexCoord(0), Stream::from_floats(uvs));
    Primitive::new(vertices, Some(Stream::from_indices(indices.collect())))
}

/// Points on a circular arc around `center`, from one angle to another. The angles are in multiples of π.
pub fn arc(center: [f32; 2], radius: f32, [from, to]: [f32; 2], steps: u32) -> Vec<[f32; 2]> {
    let point = |step: u32| (PI * (from + (to - from) * step as f32 / steps as f32)).sin_cos();
    (0..=steps).map(point).map(|(sin, cos)| [center[0] + radius * cos, center[1] + radius * sin]).collect()
}

pub fn ball(radius: f32) -> Primitive {
    lathe(&arc([0.0; 2], radius, [-0.5, 0.5], 24), 48)
}

pub fn ring(radius: f32, thickness: f32) -> Primitive {
    lathe(&arc([radius, 0.0], thickness, [-1.0, 1.0], 12), 96)
}

/// A disc with rounded edges, whose bottom face is centred on the origin.
pub fn disc(radius: f32, height: f32, rounding: f32) -> Primitive {
    let lower = arc([radius - rounding, rounding], rounding, [-0.5, 0.0], 5);
    let upper = arc([radius - rounding, height - rounding], rounding, [0.0, 0.5], 5);
    lathe(&[vec![[0.0, 0.0]], lower, upper, vec![[0.0, height]]].concat(), if radius > 0.05 { 96 } else { 24 })
}
