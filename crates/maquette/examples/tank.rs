//! Scrolls the tracks of a tank while its hull stays still: `cargo run --example tank -- tank.apng`.
//!
//! The hull and the tracks are primitives of one mesh, and share one material. A `Change` gives the tracks a copy of
//! that material with a different UV offset. This creates no new pipeline, and uploads a few hundred bytes per frame.

use std::error::Error;
use std::f32::consts::TAU;

use maquette::{
    Attribute, Change, Factor, Figure, GpuOptions, Image, Material, Mesh, Node, PixelFormat, Pixels, Pose, Primitive,
    Renderer, Scene, SceneData, Slot, Stream, TextureRef, Transform, Vertices, View,
};

const FRAMES: u32 = 12;
const TRACKS: [usize; 2] = [0, 1];

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "tank.apng".into());
    let (scene, mut view) = (tank()?, View::new(480, 320));
    view.ground = true;
    let (pose, mut renderer) = (Pose::rest(&scene), Renderer::new(&GpuOptions::default())?);
    let body = scene.node_named("tank").ok_or("the model has no tank")?;

    let mut movie = png::Encoder::new(std::fs::File::create(&path)?, 480, 320);
    movie.set_color(png::ColorType::Rgba);
    movie.set_animated(FRAMES, 0)?;
    let mut movie = movie.write_header()?;
    for frame in 0..FRAMES {
        let mut scrolled = scene.materials[0].clone();
        if let Some(texture) = scrolled.texture_mut(Slot::BaseColor) {
            texture.transform.offset[0] = frame as f32 / FRAMES as f32;
        }
        let changes = TRACKS.map(|track| Change::material(body, scrolled.clone()).of_primitive(track));
        movie.write_image_data(&renderer.render(&[Figure::new(&pose).with_changes(&changes)], &view)?.wait()?.rgba)?;
    }
    movie.finish()?;
    println!("wrote {path}: {FRAMES} frames, {} pipelines", renderer.stats().pipelines);
    Ok(())
}

fn tank() -> Result<Scene, maquette::Error> {
    let mut data = SceneData::new();
    // The top half of the texture atlas is a track link, and the bottom half is plain paint.
    let link = [70, 70, 70, 95, 70, 20, 20, 20].map(|grey| [grey, grey, grey, 255]);
    let paint = [[88, 108, 55, 255]; 8];
    let atlas = Pixels::new(8, 8, PixelFormat::Rgba8, [[link; 4], [paint; 4]].as_flattened().as_flattened().concat());
    let texture = TextureRef::new(data.add(Image::from_pixels(atlas)));
    let material = Material::default().with_factor(Factor::Metallic, &[0.0]).with_factor(Factor::Roughness, &[0.6]);
    let material = data.add(material.with_texture(Slot::BaseColor, texture));

    let round = |step: u32| (TAU * (step as f32 + 0.5) / 24.0).sin_cos();
    let track: Vec<_> =
        (0..24).map(round).map(|(sin, cos)| [0.4 * cos + 1.3f32.copysign(cos), 0.4 + 0.4 * sin]).collect();
    let hull = [[-1.5, 0.25], [1.3, 0.25], [1.65, 0.7], [1.0, 1.05], [-1.5, 1.05]];
    let turret = [[-0.95, 1.05], [0.55, 1.05], [0.35, 1.55], [-0.8, 1.55]];
    let barrel = [[0.3, 1.25], [2.1, 1.27], [2.1, 1.39], [0.3, 1.41]];
    let parts = [
        prism(&track, [0.72, 1.2], 0.25),
        prism(&track, [-1.2, -0.72], 0.25),
        prism(&hull, [-0.7, 0.7], 0.75),
        prism(&turret, [-0.5, 0.5], 0.75),
        prism(&barrel, [-0.07, 0.07], 0.75),
    ];
    let mesh = data.add(Mesh::new(parts.map(|mut part| {
        part.material = Some(material);
        part
    })));
    let mut node = Node::with_mesh(mesh, Transform::IDENTITY);
    node.name = Some("tank".into());
    data.add(node);
    data.build()
}

/// Extrudes a convex, counter-clockwise outline between two Z values. U runs around the outline, and V is constant.
fn prism(outline: &[[f32; 2]], [back, front]: [f32; 2], v: f32) -> Primitive {
    let (mut positions, mut uvs, mut around) = (Vec::new(), Vec::new(), 0.0);
    let middle = [0, 1].map(|axis| outline.iter().map(|point| point[axis]).sum::<f32>() / outline.len() as f32);
    for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let next = around + 4.0 * (to[0] - from[0]).hypot(to[1] - from[1]);
        let inner = |point: [f32; 2]| [point[0], point[1].midpoint(middle[1])];
        let (a, b, c, d) = ((from, around), (to, next), (inner(to), next), (inner(from), around));
        let quads = [
            [(a, front), (a, back), (b, back), (b, front)],
            [(d, front), (a, front), (b, front), (c, front)],
            [(c, back), (b, back), (a, back), (d, back)],
        ];
        for (([x, y], u), z) in quads.into_iter().flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| quad[corner])) {
            positions.push([x, y, z]);
            uvs.push([u, v]);
        }
        // The centre of each end cap samples the plain paint.
        for ([x, y], z) in [(middle, front), (d.0, front), (c.0, front), (middle, back), (c.0, back), (d.0, back)] {
            positions.push([x, y, z]);
            uvs.push([0.3, 0.75]);
        }
        around = next;
    }
    let vertices = Vertices::new().with(Attribute::Position, Stream::from_floats(positions));
    Primitive::new(vertices.with(Attribute::TexCoord(0), Stream::from_floats(uvs)), None)
}
