//! Datasets from the command line: their cameras, their light and their files.

use std::fs;
use std::io::Read;
use std::path::Path;

use glam::{DMat4, DVec3};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::commands::{folder_with, frames, json, names, run, said, sliding_cube};
use crate::fixtures::*;

fn read(folder: &Path, name: &str) -> Value {
    json(&fs::read(folder.join(name)).unwrap())
}

fn views(folder: &Path, name: &str) -> Vec<Value> {
    read(folder, name)["views"].as_array().unwrap().clone()
}

fn field(views: &[Value], name: &str) -> Vec<Value> {
    views.iter().map(|view| view[name].clone()).collect()
}

fn matrix(rows: &Value) -> DMat4 {
    DMat4::from_cols_array_2d(&serde_json::from_value(rows.clone()).unwrap()).transpose()
}

fn floats(npy: &[u8]) -> Vec<f32> {
    npy[128..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// A folder with the sliding cube under each of `names`, below `in`.
fn collection(names: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for path in names.iter().map(|name| folder.path().join("in").join(name)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        Writer::new().save(&sliding_cube(), path).unwrap();
    }
    folder
}

fn report(folder: &Path) -> Vec<Value> {
    fs::read_to_string(folder.join("out/report.jsonl")).unwrap().lines().map(|line| json(line.as_bytes())).collect()
}

#[test]
fn chance_depends_on_the_seed_and_the_name_alone() {
    let kept = collection(&["a/scene.glb", "b/scene.glb"]);
    let (folder, options) = (kept.path(), "--size 8 --shadows off --random-turn --distance 1..2 --jitter 0.2");
    let drawn = |line: &str, description: &str| {
        run(folder, &format!("render {line} {options}"), 0);
        let views = views(folder, description);
        [field(&views[..2], "world_from_camera"), field(&views[..2], "light")]
    };
    let whole = drawn("in -o out --views random:2", "out/b/scene.glb.json");
    assert_eq!(whole, drawn("in -o part --views random:3 --shard 2/2 --points 5", "part/b/scene.glb.json"));
    assert_eq!(whole, drawn("in/a/scene.glb -o one.png --views random:2 --name b/scene.glb", "one.json"));
    let neighbour = views(folder, "out/a/scene.glb.json");
    let reseeded = drawn("in -o out --views random:2 --seed 1", "out/b/scene.glb.json");
    for [cameras, lights] in [[field(&neighbour, "world_from_camera"), field(&neighbour, "light")], reseeded] {
        assert!(cameras[0] != whole[0][0] && lights[0] != whole[1][0] && lights[0] == lights[1]);
    }
}

#[test]
fn random_views_fill_their_ranges_and_hold_the_model() {
    let kept = folder_with(&sliding_cube());
    let (folder, line) = (kept.path(), "render cube.glb -o v.png --size 12x24 --layers mask --margin 0");
    run(
        folder,
        &format!("{line} --views random:60 --elevation -20..40 --azimuth 0..90 --fov-range 20..60 --distance 1..1.5"),
        0,
    );
    let measures = views(folder, "v.json").into_iter().map(|view| {
        let (eye, focal) =
            (matrix(&view["world_from_camera"]).w_axis.truncate(), view["intrinsics"][0][0].as_f64().unwrap());
        let holding = 3f64.sqrt() / (6.0 / focal).atan().sin();
        let degrees = [eye.normalize().y.asin(), eye.x.atan2(eye.z), 2.0 * (12.0 / focal).atan()].map(f64::to_degrees);
        [degrees[0], degrees[1], degrees[2], eye.length() / holding]
    });
    for (at, [low, high]) in [[-20.0, 40.0], [0.0, 90.0], [20.0, 60.0], [1.0, 1.5]].into_iter().enumerate() {
        let shares = measures.clone().map(|measure| (measure[at] - low) / (high - low));
        let (least, most) = (shares.clone().fold(1.0, f64::min), shares.fold(0.0, f64::max));
        assert!((0.0..0.15).contains(&least) && (0.85..1.0).contains(&most), "{at}: {least} to {most}");
    }
    run(folder, &format!("{line} --views sphere:4 --elevation 0..90"), 0);
    let heights = views(folder, "v.json").into_iter().map(|view| matrix(&view["world_from_camera"]).z_axis.y);
    assert!(heights.zip([0.875, 0.625, 0.375, 0.125]).all(|(forward, height)| (forward + height).abs() < 1e-5));
    assert!(said(&run(folder, &format!("{line} --views random:2 --elevation 40..-20"), 2)).contains("low end first"));
}

#[test]
fn each_view_is_lit_by_the_panorama_and_the_sun_that_it_names() {
    let kept = folder_with(&scene(|data| _ = put(data, cube(), matte(WHITE), Transform::IDENTITY)));
    let (folder, head) = (kept.path(), b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n");
    let sky =
        |name: &str, texel: [u8; 4]| fs::write(folder.join(name), [&head[..], &texel.repeat(2)].concat()).unwrap();
    fs::create_dir(folder.join("skies")).unwrap();
    sky("skies/red.hdr", [128, 0, 0, 128]);
    sky("skies/BLUE.HDR", [0, 0, 128, 128]);
    fs::write(folder.join("skies/notes.txt"), "not a panorama").unwrap();
    let line = "render . -o out --size 9 --shadows off --views ring:8 --light-per-view --resume --json";
    let drawn = |more: &str| json(&run(folder, &format!("{line} {more}"), 0).stdout)["drawn"].clone();
    let centre = |view: &Value| frames(&folder.join("out").join(view["files"][0].as_str().unwrap()))[0][40];
    assert_eq!([drawn("--environments skies"), drawn("--environments skies")], [1, 0]);
    let is_red: Vec<_> = views(folder, "out/cube.glb.json")
        .iter()
        .map(|view| (view["light"]["environment"] == "red.hdr", centre(view)[0] > centre(view)[2]))
        .collect();
    assert!(is_red.iter().all(|(named, seen)| named == seen) && is_red.iter().any(|one| *one != is_red[0]));
    sky("skies/green.hdr", [0, 128, 0, 128]);
    assert_eq!(drawn("--environments skies"), 1);

    drawn("--environment none --random-sun 1..3 --tonemap none --from 0,1,0.01");
    for view in views(folder, "out/cube.glb.json") {
        let [lux, down] =
            [&view["light"]["sun_lux"], &view["light"]["sun"][1]].map(|value| value.as_f64().unwrap() as f32);
        assert!((1.0..3.0).contains(&lux) && down < -0.25);
        assert!((light_of(centre(&view)[1]) + lux * down / std::f32::consts::PI).abs() < 0.02);
    }
}

#[test]
fn cameras_come_back_from_a_datasets_own_files() {
    let kept = folder_with(&sliding_cube());
    let (folder, line) = (kept.path(), "render cube.glb --layers color,depth --shadows off");
    run(folder, &format!("{line} --size 40x30 -o set --layout nerfstudio --views random:3 --fov-range 20..50"), 0);
    let first = views(folder, "set/views.json");
    let saved_on_windows = format!("\u{feff}{:#}", read(folder, "set/transforms.json")).replace('\n', "\r\n");
    fs::write(folder.join("edited.json"), saved_on_windows).unwrap();
    for file in ["set/views.json", "edited.json"] {
        run(folder, &format!("{line} --size 80x60 -o again.png --cameras {file}"), 0);
        for (first, again) in first.iter().zip(views(folder, "again.json")) {
            assert!(matrix(&first["world_from_camera"]).abs_diff_eq(matrix(&again["world_from_camera"]), 1e-5));
            let [before, after] = [first, &again].map(|view| view["intrinsics"][0][0].as_f64().unwrap());
            assert!((after / before - 2.0).abs() < 1e-5);
        }
    }
    assert!(said(&run(folder, &format!("{line} --size 64 --cameras edited.json"), 1)).contains("40x30"));
}

#[test]
fn a_camera_with_its_principal_point_off_the_centre_is_drawn_as_it_says() {
    let kept = folder_with(&swatch(|_| unlit(RED)));
    let (folder, line) = (kept.path(), "render cube.glb -o v.png --size 64 --layers color,depth --cameras c.json");
    let mut file = json!({
        "fl_x": 50, "fl_y": 100, "cx": 20, "cy": 40, "w": 64, "h": 64,
        "frames": [{ "transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 10], [0, 0, 0, 1]] }],
    });
    fs::write(folder.join("c.json"), file.to_string()).unwrap();
    for backend in
        backends().into_iter().map(|backend| backend.map_or(String::new(), |api| format!(" --backend {}", api.text())))
    {
        run(folder, &format!("{line}{backend}"), 0);
        let (depths, colors) =
            (floats(&fs::read(folder.join("v.000.depth.npy")).unwrap()), frames(&folder.join("v.000.png")));
        for (at, (depth, color)) in depths.into_iter().zip(&colors[0]).enumerate() {
            let is_inside = (15..25).contains(&(at % 64)) && (30..50).contains(&(at / 64));
            assert_eq!([(depth - 10.0).abs() < 1e-4, color[1] < 128], [is_inside; 2], "pixel {at}");
        }
    }
    let intrinsics: [[f64; 3]; 3] = serde_json::from_value(views(folder, "v.json")[0]["intrinsics"].clone()).unwrap();
    assert!(DVec3::from(intrinsics[0]).abs_diff_eq([50.0, 0.0, 20.0].into(), 1e-4));
    assert!(DVec3::from(intrinsics[1]).abs_diff_eq([0.0, 100.0, 40.0].into(), 1e-4));

    for (pointer, value, cause) in [
        ("/fl_x", json!(0), "focal length"),
        ("/frames/0/transform_matrix/0/0", json!(-1), "not a rotation"),
        ("/w", json!("64"), "line 1"),
    ] {
        *file.pointer_mut(pointer).unwrap() = value;
        fs::write(folder.join("c.json"), file.to_string()).unwrap();
        let message = said(&run(folder, line, 1));
        assert!(message.contains("c.json") && message.contains(cause), "{message}");
    }
}

#[test]
fn every_view_sees_every_frame_and_a_static_model_stays_at_rest() {
    let kept = collection(&["slide.glb"]);
    let folder = kept.path();
    Writer::new().save(&swatch(|_| unlit(RED)), folder.join("in/still.glb")).unwrap();
    run(
        folder,
        "render in -o out --size 8 --layers mask --views ring:2 --animate --frames 3 --clip Slide --unit-box",
        0,
    );
    let (moving, still) = (views(folder, "out/slide.glb.json"), views(folder, "out/still.glb.json"));
    assert_eq!(
        (field(&moving, "view"), field(&moving, "step")),
        ([0, 1, 0, 1, 0, 1].map(Value::from).into(), [0, 0, 1, 1, 2, 2].map(Value::from).into())
    );
    assert!(
        moving[1]["world_from_camera"] == moving[5]["world_from_camera"]
            && moving[5]["files"][0] == "slide.glb.001_002.mask.png"
    );
    assert_eq!(
        (field(&still, "time"), &still[1]["files"][0]),
        (vec![Value::Null; 2], &json!("still.glb.001_000.mask.png"))
    );
    run(folder, "render in -o movies --size 8 --shadows off --format gif --clip 0", 0);
    // A model that has clips, but not this one, still fails.
    run(folder, "render in -o out --size 8 --clip Jump", 1);
    assert_eq!(field(&report(folder), "ok"), [false, true]);
    run(folder, "render in/still.glb --clip Slide", 1);
}

#[test]
fn compressed_arrays_hold_the_same_depth_and_ids() {
    let kept = folder_with(&sliding_cube());
    let folder = kept.path();
    let draw = |arrays: &str| {
        run(folder, &format!("render cube.glb -o {arrays}.png --size 64 --layers depth,ids --arrays {arrays}"), 0)
    };
    ["npy", "npz", "png"].into_iter().for_each(|arrays| drop(draw(arrays)));
    for layer in ["depth", "ids"] {
        let (packed, mut unpacked) = (fs::read(folder.join(format!("npz.{layer}.npz"))).unwrap(), Vec::new());
        let mut zip = zip::ZipArchive::new(std::io::Cursor::new(&packed)).unwrap();
        zip.by_name(&format!("{layer}.npy")).unwrap().read_to_end(&mut unpacked).unwrap();
        assert!(
            unpacked == fs::read(folder.join(format!("npy.{layer}.npy"))).unwrap() && packed.len() < unpacked.len()
        );
    }
    let grey = |name: &str| image::open(folder.join(name)).unwrap().into_luma16().into_raw();
    let scale = views(folder, "png.json")[0]["depth_scale"].as_f64().unwrap() as f32;
    for ((exact, steps), id) in floats(&fs::read(folder.join("npy.depth.npy")).unwrap())
        .into_iter()
        .zip(grey("png.depth.png"))
        .zip(grey("png.ids.png"))
    {
        assert!((f32::from(steps) * scale - exact).abs() <= exact / 40_000.0 && id == u16::from(exact > 0.0));
    }
}

#[test]
fn a_layouts_folder_replaces_only_its_own_files_and_keeps_none_that_are_stale() {
    let kept = folder_with(&sliding_cube());
    let (folder, line) = (kept.path(), "render cube.glb --size 8 --shadows off --layout colmap");
    run(folder, &format!("{line} -o set/ --views ring:3 --layers color,mask --points 10"), 0);
    assert_eq!(names(&folder.join("set/mask")), ["000.png.png", "001.png.png", "002.png.png"]);
    run(folder, &format!("{line} -o set --views ring:2"), 0);
    assert_eq!(names(&folder.join("set")), [".maquette", "images", "sparse", "views.json"]);
    assert_eq!(names(&folder.join("set/images")), ["000.png", "001.png"]);

    fs::create_dir_all(folder.join("capture/images")).unwrap();
    fs::write(folder.join("capture/images/001.png"), "a photograph").unwrap();
    assert!(said(&run(folder, &format!("{line} -o capture --views ring:2"), 2)).contains("001.png"));
    assert_eq!(names(&folder.join("capture/images")), ["001.png"]);

    let many = "render . -o out --size 8 --shadows off --layout nerfstudio --resume --json";
    let drawn = |views: &str| json(&run(folder, &format!("{many} --views {views}"), 0).stdout)["drawn"].clone();
    assert_eq!([drawn("ring:3"), drawn("ring:3"), drawn("ring:2")], [1, 0, 1]);
    assert_eq!(names(&folder.join("out/cube.glb.nerfstudio/images")), ["000.png", "001.png"]);
}

/// The names of the JSON members of each shard in `out`.
fn shards(folder: &Path, out: &str) -> Vec<Vec<String>> {
    let members = |name: String| {
        let mut tar = tar::Archive::new(fs::File::open(folder.join(out).join(name)).unwrap());
        let paths = tar.entries().unwrap().map(|entry| entry.unwrap().path().unwrap().display().to_string());
        paths.filter_map(|path| Some(path.strip_suffix("/000.json")?.to_owned())).collect()
    };
    names(&folder.join(out)).into_iter().filter(|name| name != "report.jsonl").map(members).collect()
}

#[test]
fn shards_hold_each_model_once_through_failures_changes_and_resuming() {
    let long = format!("{}/e.glb", "long.".repeat(30) + "é");
    let kept = collection(&["a.glb", "b.v2.glb", "c.glb", "d.glb", &long]);
    let (folder, line) = (kept.path(), "render in --size 8 --layers mask --views ring:2 --layout webdataset --json");
    let drawn = |more: &str, code| json(&run(folder, &format!("{line} {more}"), code).stdout)["drawn"].clone();
    let resumed = "-o out --models-per-shard 2 --resume";
    let model = fs::read(folder.join("in/c.glb")).unwrap();
    fs::write(folder.join("in/c.glb"), "glTF").unwrap();
    assert_eq!([drawn(resumed, 1), drawn(resumed, 1)], [4, 0]);
    assert_eq!(shards(folder, "out"), [&["a.glb", "b.v2.glb"][..], &["d.glb"], &[&long]]);
    fs::write(folder.join("in/c.glb"), model).unwrap();
    assert_eq!([drawn(resumed, 0), drawn(resumed, 0)], [1, 0]);
    assert_eq!(shards(folder, "out"), [&["a.glb", "b.v2.glb"][..], &["c.glb", "d.glb"], &[&long]]);
    assert_eq!(field(&report(folder), "outputs")[2..4], [json!(["shard-000001.tar"]), json!(["shard-000001.tar"])]);

    // Two machines that share the work make the same bytes.
    assert_eq!(["1/2", "2/2"].map(|part| drawn(&format!("-o parts --models-per-shard 2 --shard {part}"), 0)), [3, 2]);
    let bytes = |out: &str| fs::read(folder.join(out).join("shard-000001.tar")).unwrap();
    assert!(bytes("parts") == bytes("out") && shards(folder, "parts") == shards(folder, "out"));

    drawn("-o out --models-per-shard 3 --resume", 0);
    assert_eq!(shards(folder, "out"), [&["a.glb", "b.v2.glb", "c.glb"][..], &["d.glb", &long]]);
    fs::remove_file(folder.join("in/a.glb")).unwrap();
    assert!(said(&run(folder, &format!("{line} -o out"), 2)).contains("a.glb, a model that this run lacks"));
    drawn("-o out --overwrite", 0);
    assert_eq!(shards(folder, "out"), [["b.v2.glb", "c.glb", "d.glb", &long]]);
    fs::write(folder.join("out/shard-000000.tar"), "someone's own").unwrap();
    run(folder, &format!("{line} -o out"), 2);
}

#[test]
fn the_report_and_info_say_what_people_filter_by() {
    let (kept, mut data) = (collection(&[]), sliding_cube().edit());
    let folder = kept.path();
    data.asset.copyright = Some("CC0".into());
    let map = texture(&mut data, 1, &[[255; 4]]);
    data.materials[0].set_texture(Slot::BaseColor, Some(map));
    Writer::new().save(&data.build().unwrap(), folder.join("cube.glb")).unwrap();
    fs::write(folder.join("bad.glb"), "glTF").unwrap();
    let facts = json!({
        "format": "GLB", "copyright": "CC0", "triangles": 12, "materials": 2, "textures": 1, "joints": 0, "clips": 1,
        "bounds": { "min": [-1.0, -1.0, -1.0], "max": [1.0, 1.0, 1.0], "size": [2.0, 2.0, 2.0] },
    });
    run(folder, "render . -o out --size 32 --camera front --tonemap none", 1);
    let line = &report(folder)[1];
    assert_eq!((&line["model"], &line["coverage"]), (&facts, &json!(0.25)));
    assert!((line["brightness"].as_f64().unwrap() - 0.2126).abs() < 0.005);

    let listed = json(&run(folder, "info . --json", 1).stdout);
    assert_eq!((&listed["models"][0]["ok"], &listed["models"][1]["model"]), (&json!(false), &facts));
    let table = String::from_utf8(run(folder, "info .", 1).stdout).unwrap();
    assert_eq!(
        table.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>()[..6],
        ["12", "2", "1", "0", "1", "2.000"]
    );
    run(folder, "info . -o out", 1);
    assert_eq!(field(&report(folder)[2..], "model"), [facts.clone(), facts]);
}
