//! Builds an orrery from code, and writes it as a GLB and perhaps a picture: `cargo run --bin sample -- orrery.glb [orrery.png]`.

mod shapes;

use std::f32::consts::{FRAC_PI_2, TAU};

use maquette::{
    Channel, Clip, Curve, Error, Factor, Figure, GpuOptions, Id, Image, Interpolation, Material, Mesh, Node,
    PixelFormat, Pixels, Pose, Primitive, Renderer, SceneData, Slot, Stream, Target, TextureRef, Transform, View,
    Writer,
};
use shapes::{arc, ball, disc, lathe, ring};

const ORBIT_SECONDS: f32 = 12.0;

/// A planet's name, orbit radius, own radius, colour, starting angle and number of orbits during the clip.
type Planet = (&'static str, f32, f32, [f32; 3], f32, u32);

const PLANETS: [Planet; 4] = [
    ("ruby", 0.095, 0.014, [0.62, 0.03, 0.03], 3.3, 6),
    ("lapis", 0.145, 0.022, [0.02, 0.12, 0.55], 5.5, 3),
    ("jade", 0.2, 0.026, [0.02, 0.35, 0.2], 3.95, 2),
    ("pearl", 0.27, 0.032, [0.85, 0.72, 0.5], 0.75, 1),
];

fn main() -> Result<(), Error> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "orrery.glb".into());
    Writer::new().save(&orrery().build()?, &path)?;
    let Some(picture) = std::env::args().nth(2) else { return Ok(()) };
    let (pose, mut view) = (Pose::rest(&maquette::load(path)?), View::new(1200, 900));
    view.ground = true;
    let drawn = Renderer::new(&GpuOptions::default())?.render(&[Figure::new(&pose)], &view)?.wait()?;
    maquette::save_png(&drawn, picture)
}

fn orrery() -> SceneData {
    let mut data = SceneData::new();
    data.asset.copyright = Some("The maquette authors, MIT OR Apache-2.0".into());
    let brass = data.add(material("brass", [0.89, 0.66, 0.3], 1.0, 0.24));
    let grain = TextureRef::new(data.add(wood_grain()));
    let walnut = data.add(lacquered(material("walnut", [1.0; 3], 0.0, 0.6)).with_texture(Slot::BaseColor, grain));
    let amber = material("amber", [1.0, 0.42, 0.04], 0.0, 0.3).with_factor(Factor::Emissive, &[0.5, 0.16, 0.0]);
    let amber = data.add(lacquered(amber));

    let mut base = disc(0.17, 0.036, 0.012);
    let across_top = base
        .positions()
        .map(|stream| stream.floats::<3>().iter().map(|[x, y, z]| [0.5 + x * 2.8, 0.5 + (z + y) * 2.2]).collect());
    base.vertices.insert(maquette::Attribute::TexCoord(0), Stream::from_floats::<2>(across_top.unwrap_or_default()));
    let base = part(&mut data, "base", base, walnut, None, up(0.0));
    part(&mut data, "inlay", ring(0.148, 0.0025), brass, Some(base), up(0.036));
    let flare = arc([0.062, 0.096], 0.052, [1.5, 1.0], 12);
    let column = [vec![[0.066, 0.036], [0.066, 0.042]], flare, vec![[0.006, 0.1], [0.006, 0.23]]].concat();
    part(&mut data, "column", lathe(&column, 64), brass, Some(base), up(0.0));
    part(&mut data, "sun", ball(0.055), amber, Some(base), up(0.265));

    let mut clip = Clip::default();
    clip.name = Some("Orbit".into());
    for (level, (name, orbit, radius, color, angle, turns)) in PLANETS.into_iter().enumerate() {
        let height = 0.17 - 0.022 * level as f32;
        let collar = Transform { rotation: about_y(angle), ..up(height) };
        let collar = part(&mut data, &format!("{name} collar"), disc(0.017, 0.014, 0.004), brass, Some(base), collar);
        let (sin, cos) = (-FRAC_PI_2 / 2.0).sin_cos();
        let lying = Transform { rotation: [0.0, 0.0, sin, cos], ..up(0.007) };
        part(&mut data, &format!("{name} arm"), disc(0.003, orbit, 0.001), brass, Some(collar), lying);
        let elbow = part(
            &mut data,
            &format!("{name} elbow"),
            ball(0.0065),
            brass,
            Some(collar),
            Transform::from_translation([orbit, 0.007, 0.0]),
        );
        part(&mut data, &format!("{name} stem"), disc(0.0024, 0.255 - height, 0.001), brass, Some(elbow), up(0.0));
        let enamel = data.add(lacquered(material(name, color, 0.0, 0.4)));
        let planet = part(&mut data, name, ball(radius), enamel, Some(elbow), up(0.258 - height));
        if turns == 1 {
            let tilted = Transform { rotation: [0.15, 0.0, 0.15, 0.955f32.sqrt()], scale: [1.0, 0.15, 1.0], ..up(0.0) };
            part(&mut data, "rings", ring(1.6 * radius, 0.3 * radius), brass, Some(planet), tilted);
        }

        let quarters = 0..=4 * turns;
        let times = quarters.clone().map(|quarter| ORBIT_SECONDS * quarter as f32 / (4 * turns) as f32).collect();
        let rotations = quarters.map(|quarter| about_y(angle + TAU * quarter as f32 / 4.0)).collect();
        clip.channels.push(Channel::new(Target::Rotation(collar), clip.curves.len()));
        clip.curves.push(Curve::new(
            Stream::from_scalars(times),
            Stream::from_floats(rotations),
            Interpolation::Linear,
        ));
    }
    data.add(clip);
    data
}

fn part(
    data: &mut SceneData,
    name: &str,
    mut shape: Primitive,
    material: Id<Material>,
    parent: Option<Id<Node>>,
    place: Transform,
) -> Id<Node> {
    shape.material = Some(material);
    let mut node = Node::with_mesh(data.add(Mesh::new([shape])), place);
    (node.name, node.parent) = (Some(name.into()), parent);
    data.add(node)
}

fn up(height: f32) -> Transform {
    Transform::from_translation([0.0, height, 0.0])
}

fn about_y(angle: f32) -> [f32; 4] {
    [0.0, (angle / 2.0).sin(), 0.0, (angle / 2.0).cos()]
}

fn material(name: &str, color: [f32; 3], metallic: f32, roughness: f32) -> Material {
    let mut material = Material::default().with_factor(Factor::BaseColor, &color);
    material.name = Some(name.into());
    material.with_factor(Factor::Metallic, &[metallic]).with_factor(Factor::Roughness, &[roughness])
}

fn lacquered(material: Material) -> Material {
    material.with_factor(Factor::Clearcoat, &[1.0]).with_factor(Factor::ClearcoatRoughness, &[0.06])
}

fn wood_grain() -> Image {
    const SIDE: u32 = 512;
    let texel = |at: u32| {
        let (x, y) = ((at % SIDE) as f32 / SIDE as f32, (at / SIDE) as f32 / SIDE as f32);
        let year = 22.0 * (y - 0.4).hypot(0.16 * (x + 0.5)) + 0.5 * (9.0 * x + 5.0 * y).sin() + 0.6 * (37.0 * y).sin();
        let shade = 1.0 - 0.3 * year.rem_euclid(1.0).powi(2) + 0.05 * (900.0 * y + 7.0 * (11.0 * x).sin()).sin();
        [(112.0 * shade) as u8, (66.0 * shade * shade.sqrt()) as u8, (40.0 * shade * shade) as u8, u8::MAX]
    };
    Image::from_pixels(Pixels::new(
        SIDE,
        SIDE,
        PixelFormat::Rgba8,
        (0..SIDE * SIDE).flat_map(texel).collect::<Vec<u8>>(),
    ))
}
