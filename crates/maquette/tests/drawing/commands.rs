//! `render`, `bench` and `pick` on one model, as a user runs them.

use std::path::Path;
use std::process::{Command, Output};

use glam::{DMat3, DMat4, DVec3, Vec3};
use serde_json::Value;
use tempfile::TempDir;

use crate::fixtures::*;

pub fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_maquette"));
    command.args(line.split(' ')).current_dir(folder);
    command
}

#[track_caller]
pub fn run(folder: &Path, line: &str, code: i32) -> Output {
    let output = command(folder, line).output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{line}: {}", said(&output));
    output
}

pub fn said(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

pub fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

/// A red cube called "crate" that slides 4 m along X in a second, with a camera and a blue variant.
pub fn sliding_cube() -> Scene {
    scene(|data| {
        let node = put(data, cube(), unlit(RED), Transform::IDENTITY);
        data[node].name = Some("crate".into());
        let mut variant = Variant::default();
        variant.name = "blue".into();
        let choice = (data.add(variant), data.add(unlit(BLUE)));
        data.meshes[0].primitives[0].variants.push(choice);

        let (mut holder, mut clip) = (Node::default(), Clip::default());
        holder.camera =
            Some(data.add(Camera::new(Projection::Orthographic { x_mag: 2.0, y_mag: 2.0 }, 0.1, Some(20.0))));
        (holder.transform, holder.name) = (at([0.0, 0.0, 10.0], 1.0), Some("front".into()));
        data.add(holder);
        let path = Stream::from_floats(vec![[0.0; 3], [4.0, 0.0, 0.0]]);
        clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 1.0]), path, Interpolation::Linear));
        clip.channels.push(Channel::new(Target::Translation(node), 0));
        clip.name = Some("Slide".into());
        data.add(clip);
    })
}

pub fn folder_with(scene: &Scene) -> TempDir {
    let folder = TempDir::new().unwrap();
    Writer::new().save(scene, folder.path().join("cube.glb")).unwrap();
    folder
}

pub fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Each frame's pixels as RGB.
pub fn frames(path: &Path) -> Vec<Vec<[u8; 3]>> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let count = reader.info().animation_control.map_or(1, |control| control.num_frames);
    let mut frame = |_| {
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let samples = reader.next_frame(&mut bytes).unwrap().color_type.samples();
        bytes.chunks(samples).map(|pixel| [0, 1, 2].map(|channel| pixel[channel.min(samples - 1)])).collect()
    };
    (0..count).map(&mut frame).collect()
}

/// The first and last column that hold red, of a frame 64 wide.
pub fn red_columns(frame: &[[u8; 3]]) -> (usize, usize) {
    let columns =
        frame.iter().enumerate().filter(|(_, [red, green, _])| *red > 180 && *green < 90).map(|(at, _)| at % 64);
    (columns.clone().min().unwrap(), columns.max().unwrap())
}

#[test]
fn with_no_options_the_picture_takes_the_models_name_and_nothing_is_said() {
    let folder = folder_with(&sliding_cube());
    let output = run(folder.path(), "render cube.glb", 0);
    assert_eq!((said(&output).as_str(), names(folder.path())), ("", vec!["cube.glb".into(), "cube.glb.png".into()]));
    let picture = frames(&folder.path().join("cube.glb.png")).remove(0);
    assert!(picture.len() == 640 * 640 && picture[0] == [0xff; 3] && picture[320 * 640 + 320][1] < 60);
}

#[test]
fn the_camera_the_pose_and_the_variant_follow_the_options() {
    let folder = folder_with(&sliding_cube());
    let picture = |options: &str| {
        run(folder.path(), &format!("render cube.glb -o out.png --size 64x64 --tonemap none {options}"), 0);
        frames(&folder.path().join("out.png")).remove(0)
    };
    assert_eq!(red_columns(&picture("--camera 0")), (16, 47));
    assert_eq!(red_columns(&picture("--camera front --clip Slide --time 0.25")), (32, 63));
    assert_eq!(red_columns(&picture("--eye=0,0,3 --target=0,0,0 --fov 90")), (16, 47));
    assert_eq!(red_columns(&picture("--eye=0,0,1.5 --target=0,0,0 --fov 90 --unit-box --up z")), (16, 47));
    let varied = picture("--variant blue --background 123456");
    assert_eq!((varied[0], varied[32 * 64 + 32]), ([0x12, 0x34, 0x56], [0, 0, 255]));
}

#[test]
fn coordinates_far_from_the_origin_are_the_files_own() {
    let mut far = scene(|data| _ = put(data, cube(), unlit(RED), Transform::IDENTITY)).edit();
    far.origin = [5e8, 0.0, 0.0];
    let folder = folder_with(&far.build().unwrap());
    let picked = run(
        folder.path(),
        "pick cube.glb 32 32 --size 65x65 --eye=500000000.25,0,3 --target=500000000.25,0,0 --json",
        0,
    );
    let position = serde_json::from_value::<[f64; 3]>(json(&picked.stdout)["hit"]["position"].take()).unwrap();
    assert!(DVec3::from(position).abs_diff_eq(DVec3::new(500_000_000.25, 0.0, 1.0), 1e-3), "{position:?}");
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_old_picture() {
    let folder = folder_with(&sliding_cube());
    let glb = std::fs::read(folder.path().join("cube.glb")).unwrap();
    std::fs::write(folder.path().join("cut.glb"), &glb[..glb.len() / 2]).unwrap();
    std::fs::write(folder.path().join("out.png"), "old").unwrap();
    for (options, code, expected) in [
        ("cut.glb", 1, "cut.glb"),
        ("absent.glb", 1, "absent.glb"),
        ("cube.glb --clip Jump", 1, "Slide"),
        ("cube.glb --camera 3", 1, "there are: 0"),
        ("cube.glb --variant red", 1, "0 \"blue\""),
        ("cube.glb --environment cut.glb", 1, "cut.glb"),
        ("cube.glb --size 65535x65535", 1, "65535x65535"),
        ("cube.glb --adapter nonesuch", 1, "there are 0: "),
        ("cube.glb --size 0x5", 2, "--size"),
        ("cube.glb --sun=0,0,0", 2, "cannot be zero"),
        ("cube.glb --eye=nan,0,0", 2, "three numbers"),
        ("cube.glb --frames 3", 2, "--animate"),
        ("cube.glb --format jpg", 2, "--format"),
    ] {
        let output = run(folder.path(), &format!("render {options} -o out.png --json"), code);
        assert!(said(&output).contains(expected), "{options}: {}", said(&output));
        assert!(code == 2 || json(&output.stdout)["ok"] == false);
    }
    assert_eq!(
        (std::fs::read(folder.path().join("out.png")).unwrap(), names(folder.path()).len()),
        (b"old".to_vec(), 3)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_adapter_it_says_what_to_install() {
    let folder = folder_with(&sliding_cube());
    for line in ["render cube.glb", "render . -o out"] {
        let nothing =
            ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"].map(|name| (name, "absent.json"));
        let output = command(folder.path(), line).envs(nothing).output().unwrap();
        assert!(output.status.code() == Some(1) && said(&output).contains("mesa-vulkan-drivers"), "{}", said(&output));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn opengl_3_3_with_compute_shaders_as_nvidia_gives_it_draws_the_same() {
    let folder = folder_with(&scene(|data| {
        let halves = texture(data, 2, &[[255, 0, 0, 255], [0, 255, 0, 255]]);
        crate::deformation::puppet(data, matte(WHITE).with_texture(Slot::BaseColor, halves), Transform::IDENTITY);
        put(data, cube(), matte(WHITE).with_factor(Factor::Transmission, &[0.5]), at([0.0, 0.0, 1.0], 0.4));
    }));
    let [newest, old] =
        [&[][..], &[("MESA_GL_VERSION_OVERRIDE", "3.3"), ("MESA_GLSL_VERSION_OVERRIDE", "330")]].map(|settings| {
            let line = "render cube.glb -o out.png --size 64x64 --backend gl --ground --sun=1,-1,-1";
            assert!(command(folder.path(), line).envs(settings.iter().copied()).status().unwrap().success());
            frames(&folder.path().join("out.png")).remove(0)
        });
    assert!(red_columns(&old).0 < 32 && newest.iter().zip(&old).all(|(a, b)| a[1].abs_diff(b[1]) <= 2));
}

#[test]
fn a_clip_stays_in_view_as_numbered_pictures_an_apng_and_a_gif() {
    let folder = folder_with(&sliding_cube());
    for output in ["slide.png --animate", "slide.apng --clip Slide", "slide.gif --clip 0"] {
        run(folder.path(), &format!("render cube.glb --size 64x64 --fps 5 --from=0,0,1 -o {output}"), 0);
    }
    let numbered =
        Vec::from_iter((0..5).map(|frame| frames(&folder.path().join(format!("slide.00{frame}.png"))).remove(0)));
    let spans = Vec::from_iter(numbered.iter().map(|frame| red_columns(frame)));
    assert!(
        spans.is_sorted_by(|a, b| a.0 < b.0) && (1..6).contains(&spans[0].0) && (58..63).contains(&spans[4].1),
        "{spans:?}"
    );
    assert_eq!(frames(&folder.path().join("slide.apng")), numbered);

    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let gif = Vec::from_iter(
        options.read_info(std::fs::File::open(folder.path().join("slide.gif")).unwrap()).unwrap().into_iter().flatten(),
    );
    assert_eq!(Vec::from_iter(gif.iter().map(|frame| (frame.delay, frame.buffer[0]))), [(20, 0xff); 5]);
    let last = Vec::from_iter(gif[4].buffer.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]));
    assert!(red_columns(&last).0.abs_diff(spans[4].0) <= 1);
}

#[test]
fn a_turntable_goes_once_around() {
    let folder = folder_with(&sliding_cube());
    run(folder.path(), "render cube.glb --size 64x64 --frames 8 --orthographic -o turn.apng", 0);
    let widths = Vec::from_iter(
        frames(&folder.path().join("turn.apng")).iter().map(|frame| red_columns(frame)).map(|(a, b)| b - a + 1),
    );
    let is_root_two = |pair: &[usize]| (pair[1] as f32 / pair[0] as f32 - 1.414).abs() < 0.08;
    assert!(widths.len() == 8 && widths.chunks(2).all(is_root_two), "{widths:?}");
}

#[test]
fn jpeg_and_webp_are_written_as_their_names_say() {
    let folder = folder_with(&sliding_cube());
    for (name, magic, at) in [("out.jpg", &b"\xff\xd8"[..], 0), ("out.webp", b"WEBP", 8)] {
        run(folder.path(), &format!("render cube.glb --size 48x32 -o {name}"), 0);
        assert!(std::fs::read(folder.path().join(name)).unwrap()[at..].starts_with(magic));
        let picture = image::open(folder.path().join(name)).unwrap().into_rgb8();
        assert!(picture.dimensions() == (48, 32) && picture[(24, 16)][0] > 200 && picture[(24, 16)][1] < 70);
    }
    run(folder.path(), "render cube.glb -o out.jpg --background transparent", 2);
    run(folder.path(), "render cube.glb -o out.bmp", 2);
    run(folder.path(), "render cube.glb --format png -o cube.glb", 2);
}

#[test]
fn depth_goes_back_through_the_cameras_matrices_onto_the_mesh() {
    let named = |data: &mut SceneData| {
        let node = put(data, cube(), matte(RED), Transform { scale: [1.0, 2.0, 3.0], ..at([5.0, 0.0, 0.0], 1.0) });
        data[node].name = Some("brick".into());
    };
    let folder = folder_with(&scene(named));
    let numbers = |name: &str| std::fs::read(folder.path().join(name)).unwrap()[128..].as_chunks::<4>().0.to_vec();
    for (options, count) in [("--views sphere:3", 3), ("--views sides --orthographic --unit-box --up x", 6)] {
        run(
            folder.path(),
            &format!("render cube.glb -o v.png --size 80x60 --layers depth,normals,mask,ids,base-color {options}"),
            0,
        );
        let about = json(&std::fs::read(folder.path().join("v.json")).unwrap());
        let matrix =
            |rows: &Value| DMat4::from_cols_array_2d(&serde_json::from_value(rows.clone()).unwrap()).transpose();
        assert_eq!(
            (about["views"].as_array().unwrap().len(), about["objects"][0]["node_name"].as_str()),
            (count, Some("brick"))
        );
        for (number, view) in about["views"].as_array().unwrap().iter().enumerate() {
            let from_pixel = DMat3::from_cols_array_2d(&serde_json::from_value(view["intrinsics"].clone()).unwrap())
                .transpose()
                .inverse();
            let model_from_world = matrix(&about["world_from_model"]).inverse();
            let model_from_camera = model_from_world * matrix(&view["camera_from_world"]).inverse();
            let [normals, mask, colors] = ["normals", "mask", "base-color"]
                .map(|layer| frames(&folder.path().join(format!("v.00{number}.{layer}.png"))).remove(0));
            let (depths, ids) =
                (numbers(&format!("v.00{number}.depth.npy")), numbers(&format!("v.00{number}.ids.npy")));
            assert!(mask.iter().filter(|mask| mask[0] == 255).count() > 150);
            for (at, depth) in depths.into_iter().map(|depth| f64::from(f32::from_le_bytes(depth))).enumerate() {
                assert_eq!(
                    (mask[at][0] == 255, ids[at][0] == 1, colors[at][0] == 255),
                    (depth > 0.0, depth > 0.0, depth > 0.0)
                );
                let ray = from_pixel * DVec3::new((at % 80) as f64 + 0.5, (at / 80) as f64 + 0.5, 1.0);
                let point = if view["projection"] == "perspective" { ray * depth } else { ray.with_z(depth) };
                let in_cube = (model_from_camera.transform_point3(point) - DVec3::X * 5.0) / DVec3::new(1.0, 2.0, 3.0);
                let normal = model_from_world
                    .transform_vector3(Vec3::from(normals[at].map(|code| f32::from(code) / 127.5 - 1.0)).into());
                assert!(depth == 0.0 || (in_cube.abs().max_element() - 1.0).abs() < 0.005, "{options}: {in_cube}");
                assert!(depth == 0.0 || (in_cube.dot(normal.normalize()) - 1.0).abs() < 0.02, "{options}: {normal}");
            }
        }
    }
}

#[test]
fn bench_plays_the_clip_and_reports_its_counts() {
    let folder = folder_with(&sliding_cube());
    let output =
        run(folder.path(), "bench cube.glb --frames 76 --size 64x64 --camera 0 --clip 0 -o last.png --json", 0);
    let report = json(&output.stdout);
    assert_eq!(["version", "draws", "pipelines", "triangles"].map(|key| report[key].as_u64()), [1, 1, 1, 12].map(Some));
    assert!(
        ["load_ms", "first_frame_ms", "frame_ms"].iter().all(|&key| report[key].as_f64() > Some(0.0))
            && report["adapter"].is_string()
    );
    // Frame 75 is a quarter of a second into the second loop.
    assert_eq!(red_columns(&frames(&folder.path().join("last.png"))[0]), (32, 63));
}

#[test]
fn pick_names_what_a_pixel_shows() {
    let folder = folder_with(&sliding_cube());
    let pick = |options: &str, code| {
        run(folder.path(), &format!("pick cube.glb --size 64x64 --camera 0 {options}"), code).stdout
    };
    let hit = json(&pick("44 40 --json", 0))["hit"].take();
    assert_eq!(
        (&hit["node_name"], &hit["triangle"], &hit["normal"]),
        (&"crate".into(), &8.into(), &vec![0.0, 0.0, 1.0].into())
    );
    assert!(String::from_utf8(pick("40 20", 0)).unwrap().contains("position   0.531250, 0.718750, 1.000000"));
    assert_eq!(pick("20 32 --clip 0 --time 0.25", 0), b"nothing\n");
    pick("64 0", 2);
}

#[test]
fn the_skeleton_shows_through_the_model_and_follows_the_clip() {
    let mut data = sliding_cube().edit();
    let (mut elbow, mut skin) = (Node::default(), Skin::default());
    (elbow.parent, elbow.transform) = (Some(Id::new(0)), at([0.0, 1.5, 0.0], 1.0));
    skin.joints = vec![Id::new(0), data.add(elbow)];
    data.add(skin);
    let folder = folder_with(&data.build().unwrap());
    let options = "--size 400x400 --samples 1 --camera 0 --show skeleton --clip Slide --frames 4";
    run(folder.path(), &format!("render cube.glb -o out.apng {options}"), 0);
    for (frame, column) in frames(&folder.path().join("out.apng")).iter().zip([200, 300]) {
        let ([root, tip], bone) = ([200, 49].map(|row| frame[row * 400 + column]), frame[150 * 400 + column]);
        assert!(
            [root, tip].iter().all(|&[red, _, blue]| red.saturating_sub(blue) > 50)
                && bone[2].saturating_sub(bone[0]) > 50,
            "{root:?} {tip:?} {bone:?}"
        );
        let ghost = frame[250 * 400 + column];
        assert!(ghost.iter().all(|channel| (200..250).contains(channel)), "{ghost:?}");
    }
}

#[test]
fn several_roots_keep_their_places_in_a_unit_box() {
    let folder = folder_with(&scene(|data| {
        put(data, square(), unlit(RED), at([100.0, 0.0, 0.0], 10.0));
        put(data, square(), unlit(BLUE), at([160.0, 0.0, 0.0], 10.0));
    }));
    let camera = "--eye=0,0,0.5 --target=0,0,0 --fov 90";
    run(folder.path(), &format!("render cube.glb -o out.png --size 64x64 --tonemap none --unit-box {camera}"), 0);
    let row = &frames(&folder.path().join("out.png"))[0][32 * 64..][..64];
    assert_eq!(row, [&[[255, 0, 0]; 16][..], &[[255; 3]; 32], &[[0, 0, 255]; 16]].concat());
}

fn dataset(folder: &Path, options: &str) -> Value {
    run(folder, &format!("render cube.glb -o set.png --size 16x16 {options}"), 0);
    json(&std::fs::read(folder.join("set.json")).unwrap())
}

fn matrix(rows: &Value) -> DMat4 {
    DMat4::from_cols_array_2d(&serde_json::from_value(rows.clone()).unwrap()).transpose()
}

#[test]
fn every_set_of_views_starts_from_the_given_direction() {
    let folder = folder_with(&sliding_cube());
    for views in ["ring:3", "sphere:5", "sides"] {
        let described = dataset(folder.path(), &format!("--views {views} --from=-2,1,-2"));
        let looking = matrix(&described["views"][0]["world_from_camera"]).z_axis.truncate();
        assert!(looking.abs_diff_eq(DVec3::new(2.0, -1.0, 2.0) / 3.0, 1e-5), "{views}: {looking}");
    }
}

#[test]
fn the_unit_box_holds_every_frame_of_an_animation() {
    let folder = folder_with(&sliding_cube());
    let described = dataset(folder.path(), "--animate --frames 4 --unit-box --layers mask");
    // The cube reaches from -1 to 1, and has slid 3 m by the last frame.
    let ends = [-1.0, 4.0].map(|x| matrix(&described["world_from_model"]).transform_point3(DVec3::X * x).x);
    assert!((ends[0] + 0.5).abs() < 1e-5 && (ends[1] - 0.5).abs() < 1e-5, "{ends:?}");
}

#[test]
fn a_dataset_states_the_time_that_it_shows() {
    let folder = folder_with(&sliding_cube());
    let times = ["--time 0.25", "--time 9", "--clip Slide", "--rest"]
        .map(|pose| dataset(folder.path(), &format!("--views ring:1 {pose}"))["views"][0]["time"].as_f64());
    assert_eq!(times, [Some(0.25), Some(1.0), Some(0.0), None]);
}

#[test]
fn a_gif_keeps_its_speed_above_fifty_frames_a_second() {
    let folder = folder_with(&sliding_cube());
    run(folder.path(), "render cube.glb -o a.gif --clip Slide --fps 120 --size 8x8", 0);
    let decoder = gif::Decoder::new(std::fs::File::open(folder.path().join("a.gif")).unwrap()).unwrap();
    let delays: Vec<u16> = decoder.into_iter().map(|frame| frame.unwrap().delay).collect();
    assert_eq!((delays.iter().sum::<u16>(), delays.iter().min()), (100, Some(&2)));
}
