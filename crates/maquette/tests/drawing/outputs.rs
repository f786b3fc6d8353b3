//! Supersampled and deep pictures, movies and variants, as the files that `render` writes.

use std::path::Path;
use std::process::Command;

use image::AnimationDecoder;

use crate::commands::*;
use crate::fixtures::*;

#[test]
fn supersampling_covers_a_thin_wire_evenly_and_keeps_its_colour() {
    // A red wire a quarter of a pixel wide, in a picture of 4 m and 16 pixels.
    let wire = Transform { scale: [1.0 / 32.0, 2.0, 1.0], ..at([1.0 / 32.0, 0.0, 0.0], 1.0) };
    let folder = folder_with(&scene(|data| _ = put(data, square(), unlit(RED), wire)));
    let line = "render cube.glb -o out.png --size 16 --samples 1 --tonemap none --eye=0,0,2 --target=0,0,0 --fov 90";
    let at_wire = |options: &str| {
        run(folder.path(), &format!("{line} {options}"), 0);
        image::open(folder.path().join("out.png")).unwrap().to_rgba8()[(8, 8)].0
    };
    assert_eq!(at_wire("--background transparent"), [0; 4]);
    assert_eq!(at_wire("--background transparent --supersample 4"), [255, 0, 0, 64]);
    assert_eq!(at_wire("--background 0000ff --supersample 4"), [137, 0, 225, 255]);
}

#[test]
fn an_exr_holds_radiance_and_lights_another_picture() {
    let glow = matte([0.0, 0.0, 0.0, 1.0]).with_factor(Factor::Emissive, &[1.0, 0.5, 0.25]);
    let folder = folder_with(&swatch(|_| glow.with_factor(Factor::EmissiveStrength, &[8.0])));
    run(folder.path(), "render cube.glb -o sky.EXR --size 16x8 --eye=0,0,0.1 --target=0,0,0 --environment none", 0);
    assert_eq!(image::open(folder.path().join("sky.EXR")).unwrap().to_rgba32f()[(3, 3)].0, [8.0, 4.0, 2.0, 1.0]);

    Writer::new().save(&swatch(|_| matte(WHITE)), folder.path().join("white.glb")).unwrap();
    let line =
        "render white.glb -o out.png --size 8 --environment sky.EXR --exposure 0.1 --tonemap none --bit-depth 16";
    run(folder.path(), line, 0);
    let image::DynamicImage::ImageRgb16(deep) = image::open(folder.path().join("out.png")).unwrap() else {
        panic!("not 16-bit RGB")
    };
    let found = deep[(4, 4)].0.map(|code| f32::from(code) / 65535.0);
    assert!(found.iter().zip([0.906, 0.665, 0.485]).all(|(a, b)| (a - b).abs() < 0.008), "{found:?}");
    assert!(deep[(4, 4)].0.iter().any(|code| code % 257 != 0) && deep[(0, 0)].0[0] > 50_000);

    let sky = std::fs::read(folder.path().join("sky.EXR")).unwrap();
    std::fs::write(folder.path().join("sky.EXR"), &sky[..sky.len() - 20]).unwrap();
    assert!(said(&run(folder.path(), line, 1)).contains("sky.EXR"));
    assert!(said(&run(folder.path(), "render white.glb -o out.jpg --bit-depth 16", 2)).contains("16 bits"));
}

const SLIDE: &str = "render cube.glb --clip Slide --camera 0 --frames 4 --tonemap none";

#[test]
fn an_animated_webp_has_every_frame_and_its_duration() {
    let folder = folder_with(&sliding_cube());
    run(folder.path(), &format!("{SLIDE} --size 63x63 --background transparent --format animated-webp -o out.webp"), 0);
    let file = std::io::Cursor::new(std::fs::read(folder.path().join("out.webp")).unwrap());
    let frames = image::codecs::webp::WebPDecoder::new(file).unwrap().into_frames().collect_frames().unwrap();
    let seen: Vec<_> =
        frames.iter().map(|frame| (frame.delay().numer_denom_ms(), frame.buffer()[(38, 31)].0)).collect();
    assert_eq!(seen, [[255, 0, 0, 255], [255, 0, 0, 255], [0; 4], [0; 4]].map(|pixel| ((250, 1), pixel)));
}

/// The RGBA frames of a video of 64 by 64 pixels, as `ffmpeg` decodes them by the file's own tags.
fn decoded(video: &Path, decoder: &str) -> Vec<Vec<[u8; 4]>> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-c:v", decoder, "-i"]).arg(video).args("-f rawvideo -pix_fmt rgba -".split(' '));
    command.output().unwrap().stdout.as_chunks().0.chunks(64 * 64).map(<[_]>::to_vec).collect()
}

#[test]
fn videos_keep_their_colours_and_a_webm_its_alpha() {
    let folder = folder_with(&sliding_cube());
    let is_near = |a: [u8; 4], b: [u8; 4]| a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 6);
    for (name, decoder, background) in [("-a.mp4", "h264", "20c040"), ("b.webm", "libvpx-vp9", "transparent")] {
        run(folder.path(), &format!("{SLIDE} --size 63x63 --background {background} --output={name}"), 0);
        let seen: Vec<_> =
            decoded(&folder.path().join(name), decoder).iter().map(|frame| frame[31 * 64 + 40]).collect();
        assert!(seen.len() == 4 && is_near(seen[0], [255, 0, 0, 255]), "{name}: {seen:?}");
        assert!(if decoder == "h264" { is_near(seen[3], [0x20, 0xc0, 0x40, 255]) } else { seen[3][3] < 6 }, "{seen:?}");
    }
    assert_eq!(names(folder.path()), ["-a.mp4", "b.webm", "cube.glb"]);
    assert!(said(&run(folder.path(), "render cube.glb -o c.mp4 --background transparent", 2)).contains(".webm"));
}

#[cfg(unix)]
#[test]
fn a_missing_or_failing_ffmpeg_is_named_and_leaves_the_old_video() {
    use std::os::unix::fs::PermissionsExt;
    let (folder, programs) = (folder_with(&sliding_cube()), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("out.mp4"), "old").unwrap();
    let failure = |line: &str| {
        let output = command(folder.path(), line).env("PATH", programs.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        said(&output)
    };
    assert!(failure("render cube.glb -o out.mp4 --size 8").contains("ffmpeg on the PATH"));
    assert!(failure("render . -o videos --format webm --size 8").contains("ffmpeg on the PATH"));
    let stand_in = programs.path().join("ffmpeg");
    std::fs::write(&stand_in, "#!/bin/sh\necho Unknown encoder >&2\nexit 1\n").unwrap();
    std::fs::set_permissions(&stand_in, std::fs::Permissions::from_mode(0o755)).unwrap();
    assert!(failure("render cube.glb -o out.mp4 --size 64").contains("Unknown encoder"));
    assert_eq!(std::fs::read(folder.path().join("out.mp4")).unwrap(), b"old");
}

#[test]
fn each_variant_gets_a_file_of_its_own_inside_the_folder() {
    let mut data = sliding_cube().edit();
    for name in ["BLUE", "../moss green"] {
        let mut variant = Variant::default();
        variant.name = name.into();
        let choice = (data.add(variant), data.add(unlit(GREEN)));
        data.meshes[0].primitives[0].variants.push(choice);
    }
    let folder = folder_with(&data.build().unwrap());
    let output = run(folder.path(), "render cube.glb --size 8 --tonemap none --variant all -o out/a.png --json", 0);
    let files = ["a.blue.png", "a.BLUE_1.png", "a.___moss_green.png"].map(|name| Path::new("out").join(name));
    assert_eq!(json(&output.stdout)["outputs"], serde_json::json!(files));
    assert_eq!(files.map(|file| frames(&folder.path().join(file))[0][36]), [[0, 0, 255], [0, 255, 0], [0, 255, 0]]);

    Writer::new().save(&swatch(|_| unlit(RED)), folder.path().join("plain.glb")).unwrap();
    run(folder.path(), "render . --size 8 --variant all --format gif --frames 2 -o all", 0);
    let movies = ["cube.glb.BLUE_1.gif", "cube.glb.___moss_green.gif", "cube.glb.blue.gif", "plain.glb.gif"];
    assert_eq!(names(&folder.path().join("all"))[..4], movies);
}

#[test]
fn the_picture_of_a_variant_that_was_renamed_is_removed() {
    let (folder, mut data) = (folder_with(&sliding_cube()), sliding_cube().edit());
    let draw = |options: &str| run(folder.path(), &format!("render cube.glb --size 8 -o out/a.png{options}"), 0);
    draw(" --variant all");
    data.variants[0].name = "navy".into();
    Writer::new().save(&data.build().unwrap(), folder.path().join("cube.glb")).unwrap();
    draw(" --variant all");
    draw("");
    assert_eq!(names(&folder.path().join("out")), [".a.maquette", "a.navy.png", "a.png"]);
}

#[test]
fn a_frame_or_a_layer_replaces_only_what_an_earlier_run_wrote() {
    let folder = folder_with(&sliding_cube());
    let draw =
        |options: &str, code| run(folder.path(), &format!("render cube.glb --size 8 --shadows off {options}"), code);
    for (options, taken) in [
        ("-o a.png --animate --frames 3", "a.002.png"),
        ("-o b.png --layers color,mask", "b.mask.png"),
        ("-o c.gif --frames 2 --variant all", "c.blue.gif"),
    ] {
        let (taken, before) = (folder.path().join(taken), names(folder.path()).len());
        std::fs::write(&taken, "the user's own").unwrap();
        assert!(said(&draw(options, 2)).contains("--overwrite"));
        assert_eq!(
            (std::fs::read(&taken).unwrap(), names(folder.path()).len()),
            (b"the user's own".into(), before + 1)
        );
        draw(&format!("{options} --overwrite"), 0);
        draw(options, 0);
        std::fs::write(&taken, "retouched").unwrap();
        draw(options, 2);
    }
}
