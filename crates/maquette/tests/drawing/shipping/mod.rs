//! Making a model smaller, and the proof that it still looks right.

mod budgets;
mod clips;
mod gate;
mod geometry;
mod textures;

use std::f32::consts::{PI, TAU};
use std::path::Path;

use glam::{Quat, Vec3};
use serde_json::Value;
use tempfile::TempDir;

use crate::commands::{folder_with, json, run};
use crate::fixtures::*;

/// A ball of radius 1 with a seam in its texture coordinates, and `4 * rings * rings` triangles.
fn ball(rings: u32) -> Primitive {
    let across = 2 * rings + 1;
    let uvs: Vec<[f32; 2]> = (0..(rings + 1) * across)
        .map(|at| [(at % across) as f32 / (2 * rings) as f32, (at / across) as f32 / rings as f32])
        .collect();
    let point = |&[u, v]: &[f32; 2]| {
        let (around, level) = (TAU * u.fract(), if v.fract() == 0.0 { 0.0 } else { (PI * v).sin() });
        [level * around.sin(), (PI * v).cos(), level * around.cos()]
    };
    let points = Stream::from_floats(uvs.iter().map(point).collect());
    let cells = (0..rings * across).filter(|at| at % across != across - 1);
    let indices = cells.flat_map(|at| [at, at + across, at + 1, at + 1, at + across, at + across + 1]).collect();
    let vertices = Vertices::new().with(Attribute::Position, points.clone()).with(Attribute::Normal, points);
    Primitive::new(vertices.with(Attribute::TexCoord(0), Stream::from_floats(uvs)), Some(Stream::from_indices(indices)))
}

/// Smooth colours with some grain, as a photograph has.
fn photograph(data: &mut SceneData, side: u32, alpha: fn(u32) -> u8) -> TextureRef {
    let texel = |at: u32| {
        let (x, y, grain) = (
            (at % side) as f32 / side as f32,
            (at / side) as f32 / side as f32,
            (at.wrapping_mul(2_654_435_761) >> 29) as f32,
        );
        let [r, g, b] = [x * 9.0, y * 7.0, (x + y) * 4.0].map(|phase| (120.0 + 100.0 * phase.sin() + grain) as u8);
        [r, g, b, alpha(at % side)]
    };
    TextureRef::new(data.add(Image::from_pixels(pixels(side, &(0..side * side).map(texel).collect::<Vec<_>>()))))
}

fn painted_ball() -> Scene {
    scene(|data| {
        let material = matte(WHITE).with_texture(Slot::BaseColor, photograph(data, 256, |_| 255));
        put(data, ball(40), material, Transform::IDENTITY);
    })
}

/// A ball, stretched to 2 m, on a chain of four joints that wave for two seconds at 60 keys a second. The joints also have
/// channels that never change, and the ball has a morph target that the clip plays.
fn worm() -> Scene {
    let mut body = ball(24);
    let points: Vec<[f32; 3]> =
        body.positions().unwrap().floats::<3>().iter().map(|&[x, y, z]| [0.2 * x, y + 1.0, 0.2 * z]).collect();
    let along = || points.iter().map(|point| (2.0 * point[1] - 0.5).clamp(0.0, 2.999));
    let joints: Vec<[u16; 4]> = along().map(|at| [at as u16, at as u16 + 1, 0, 0]).collect();
    body.vertices
        .insert(Attribute::Joints(0), Stream::packed(Blob::from_values(joints), Format::new(Component::U16, 4)));
    body.vertices.insert(
        Attribute::Weights(0),
        Stream::from_floats(along().map(|at| [1.0 - at.fract(), at.fract(), 0.0, 0.0]).collect()),
    );
    let swelling = points.iter().map(|&[x, y, z]| [x, 0.0, z].map(|out| out * (1.0 - (y - 1.0).abs()))).collect();
    body.targets.push(Vertices::new().with(Attribute::Position, Stream::from_floats(swelling)));
    body.vertices.insert(Attribute::Position, Stream::from_floats(points));
    scene(|data| {
        let (node, mut skin, mut clip) =
            (put(data, body, matte(GREEN), Transform::IDENTITY), Skin::default(), Clip::default());
        let times: Vec<f32> = (0..=120).map(|key| key as f32 / 60.0).collect();
        let mut animate = |target, values| {
            clip.channels.push(Channel::new(target, clip.curves.len()));
            clip.curves.push(Curve::new(Stream::from_scalars(times.clone()), values, Interpolation::Linear));
        };
        for number in 0..4 {
            let mut joint = Node::default();
            (joint.name, joint.parent) = (Some(format!("joint {number}")), skin.joints.last().copied());
            joint.transform.translation = [0.0, if number == 0 { 0.0 } else { 0.5 }, 0.0];
            let (rest, joint) = (joint.transform.translation, data.add(joint));
            let turn = |time: &f32| Quat::from_rotation_z(0.5 * (PI * time + number as f32).sin()).to_array();
            animate(Target::Rotation(joint), Stream::from_floats(times.iter().map(turn).collect()));
            animate(Target::Translation(joint), Stream::from_floats(vec![rest; times.len()]));
            skin.joints.push(joint);
        }
        animate(
            Target::Weights(node),
            Stream::from_scalars(times.iter().map(|time| (time * PI / 2.0).sin()).collect()),
        );
        let bind = |joint: usize| glam::Mat4::from_translation(Vec3::NEG_Y * 0.5 * joint as f32).to_cols_array();
        (skin.inverse_binds, clip.name) = (Some(Stream::from_floats((0..4).map(bind).collect())), Some("Wave".into()));
        data[node].skin = Some(data.add(skin));
        data.add(clip);
    })
}

/// The result of converting a model with some options, which must be valid.
struct Shipped {
    folder: TempDir,
    said: Value,
    scene: Scene,
    /// The output's JSON.
    gltf: Value,
}

fn gltf_of(path: &Path) -> Value {
    let bytes = std::fs::read(path).unwrap();
    json(&bytes[20..][..u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize])
}

#[track_caller]
fn ship(model: &Scene, options: &str) -> Shipped {
    let folder = folder_with(model);
    let said = json(&run(folder.path(), &format!("convert cube.glb out.glb --json {options}"), 0).stdout);
    let output = folder.path().join("out.glb");
    let errors: Vec<_> =
        Loader::new().check(&output).into_iter().filter(|finding| finding.severity == Severity::Error).collect();
    assert!(errors.is_empty(), "{options}: {errors:?}");
    Shipped { said, scene: load(&output).unwrap(), gltf: gltf_of(&output), folder }
}

impl Shipped {
    fn number(&self, pointer: &str) -> f64 {
        self.said.pointer(pointer).and_then(Value::as_f64).unwrap_or_else(|| panic!("{pointer} in {}", self.said))
    }

    fn adds_extensions(&self) -> bool {
        self.gltf["extensionsUsed"] != gltf_of(&self.folder.path().join("cube.glb"))["extensionsUsed"]
    }

    #[track_caller]
    fn assert_looks_right(&self, threshold: f32) {
        let output =
            crate::commands::command(self.folder.path(), &format!("diff cube.glb out.glb --threshold {threshold}"))
                .output()
                .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}

#[test]
fn each_preset_is_smaller_looks_right_and_gives_the_same_bytes_on_any_number_of_threads() {
    for (model, preset, share) in
        [(painted_ball(), "web", 0.25), (worm(), "web", 0.4), (painted_ball(), "mobile", 0.4), (worm(), "engine", 0.98)]
    {
        let shipped = ship(&model, &format!("--preset {preset}"));
        assert!(shipped.number("/output_bytes") < share * shipped.number("/input_bytes"), "{preset}: {}", shipped.said);
        assert_eq!(shipped.adds_extensions(), preset != "engine");
        shipped.assert_looks_right(0.08);
        let mut again =
            crate::commands::command(shipped.folder.path(), &format!("convert cube.glb again.glb --preset {preset}"));
        assert!(again.env("RAYON_NUM_THREADS", "1").output().unwrap().status.success());
        let [first, second] =
            ["out.glb", "again.glb"].map(|name| std::fs::read(shipped.folder.path().join(name)).unwrap());
        assert!(first == second);
        let parts = shipped.said["bytes"]["after"].as_object().unwrap().values().map(|bytes| bytes.as_f64().unwrap());
        assert!(parts.sum::<f64>() == shipped.number("/output_bytes") && shipped.number("/bytes/after/other") < 400.0);
    }
}

#[test]
fn a_preset_never_gives_a_larger_file_than_it_was_given() {
    for (model, first) in
        [(swatch(|_| matte(RED)), "--compact"), (painted_ball(), "--preset web --draco"), (worm(), "--preset web")]
    {
        let folder = ship(&model, first).folder;
        for preset in ["web", "mobile", "engine"] {
            let said =
                json(&run(folder.path(), &format!("convert out.glb again.glb --json --preset {preset}"), 0).stdout);
            let size = |name: &str| folder.path().join(name).metadata().unwrap().len();
            assert!(
                size("again.glb") <= size("out.glb") && said["output_bytes"] == size("again.glb"),
                "{first}, {preset}: {said}"
            );
        }
    }
}

#[test]
fn options_that_cannot_work_are_refused() {
    let folder = folder_with(&painted_ball());
    for line in [
        "o.maq --preset web",
        "o.glb --normal-bits 8",
        "o.glb --draco --quantize",
        "o.gltf --max-bytes 1M",
        "o.glb --simplify 2cm",
    ] {
        run(folder.path(), &format!("convert cube.glb {line}"), 2);
    }
}
