//! `view`, in a real window on an X server with no screen. Tests wait for what they expect, and never for a time.

mod desktop;
mod inspecting;
mod recovery;

use std::path::Path;

use desktop::{Desktop, Screenshot};
use tempfile::TempDir;

use crate::commands::{command, run, said, sliding_cube};
use crate::fixtures::*;

/// Straight at the model, on a background that nothing else has.
const OPTIONS: &str = "--size 1000x600 --from 0,0,1 --orthographic --background 00ff00 --tonemap none";
const BACKGROUND: [u8; 3] = [0, 255, 0];
const PURE_RED: [u8; 3] = [255, 0, 0];
const PURE_BLUE: [u8; 3] = [0, 0, 255];
const OUTLINE: [u8; 3] = [255, 137, 0];
const X_AXIS: [u8; 3] = [226, 66, 66];
const Y_AXIS: [u8; 3] = [86, 176, 56];
const ERROR: [u8; 3] = [150, 35, 35];

fn cube_in(color: [f32; 4]) -> Scene {
    let mut data = sliding_cube().edit();
    data.materials[0] = unlit(color);
    data.build().unwrap()
}

fn save(scene: &Scene, path: &Path) {
    Writer::new().save(scene, path).unwrap();
}

fn size([left, top, right, bottom]: [u32; 4]) -> [u32; 2] {
    [right - left, bottom - top]
}

fn middle([left, top, right, bottom]: [u32; 4]) -> [u32; 2] {
    [left.midpoint(right), top.midpoint(bottom)]
}

fn is_near<const N: usize>(found: Option<[u32; N]>, expected: [u32; N]) -> bool {
    found.is_some_and(|found| (0..N).all(|at| found[at].abs_diff(expected[at]) <= 2))
}

/// Waits until `color` fills a box that `is_right`, and the viewer has come to rest.
#[track_caller]
fn settles(desktop: &mut Desktop, what: &str, color: [u8; 3], is_right: impl Fn([u32; 4]) -> bool) -> [u32; 4] {
    desktop.expect(what, |shot| shot.extent(color).is_some_and(&is_right));
    desktop.expect_idle().extent(color).filter(|&extent| is_right(extent)).expect(what)
}

fn drag(desktop: &Desktop, button: u8, [x, y]: [u32; 2], [right, down]: [i32; 2]) {
    let (to_x, to_y) = (x as i32 + right, y as i32 + down);
    desktop.act_at_once(&format!("mousemove {x} {y} mousedown {button} mousemove {to_x} {to_y} mouseup {button}"));
}

#[test]
fn the_camera_orbits_pans_zooms_and_frames_and_a_click_outlines() {
    let folder = TempDir::new().unwrap();
    save(&sliding_cube(), &folder.path().join("cube.glb"));
    for backend in ["vulkan", "gl"] {
        let desktop = &mut Desktop::open(folder.path(), &format!("view cube.glb {OPTIONS} --rest --backend {backend}"));
        let square = settles(desktop, "a square", PURE_RED, |found| size(found)[0].abs_diff(size(found)[1]) <= 1);
        let (area, side) = (desktop.expect_idle().extent(BACKGROUND).unwrap(), size(square)[0]);
        assert!(is_near(Some(middle(square)), middle(area)) && side > size(area)[0] * 2 / 3, "{square:?} in {area:?}");
        assert_eq!(desktop.title(), "cube.glb - maquette");

        // The top left corner stays where it is, while the rest shrinks towards it.
        desktop.act(&format!("mousemove {} {} click --repeat 4 --delay 1 5", square[0], square[1]));
        let small = settles(desktop, "a zoom", PURE_RED, |found| size(found)[0] < side * 9 / 10);
        assert!(is_near(Some([small[0], small[1]]), [square[0], square[1]]), "{small:?} from {square:?}");

        drag(desktop, 3, middle(small), [40, 30]);
        let moved = [small[0] + 40, small[1] + 30, small[2] + 40, small[3] + 30];
        settles(desktop, "a pan", PURE_RED, |found| is_near(Some(found), moved));

        desktop.click(middle(moved));
        let around = [moved[0] - 2, moved[1] - 2, moved[2] + 2, moved[3] + 2];
        let outlined = desktop.expect("an outline", |shot| is_near(shot.extent(OUTLINE), around));
        assert!(outlined.count(OUTLINE) < 12 * side as usize && is_near(outlined.extent(PURE_RED), moved));
        desktop.act("key f");
        settles(desktop, "the selection framed", PURE_RED, |found| is_near(Some(found), square));
        desktop.click([area[0] + 5, area[3] - 5]);
        desktop.expect("no outline", |shot| shot.count(OUTLINE) == 0);

        // A quarter of the picture's height is an eighth of a turn, which shows the cube's diagonal.
        drag(desktop, 1, middle(square), [size(area)[1] as i32 / 4, 0]);
        let diagonal = ((side as f32 * 2f32.sqrt()) as u32).min(size(area)[0]);
        settles(desktop, "an orbit", PURE_RED, |found| is_near(Some(size(found)), [diagonal, side]));
    }
}

#[test]
fn it_follows_its_files_and_survives_bad_ones_and_any_size() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("cube.gltf");
    save(&sliding_cube(), &path);
    let mut desktop = Desktop::open(folder.path(), &format!("view cube.gltf {OPTIONS} --time 0"));
    let first = settles(&mut desktop, "the cube", PURE_RED, |_| true);
    desktop.act(&format!("mousemove {} {} click --repeat 8 --delay 1 5", first[0], first[3]));
    let small = settles(&mut desktop, "a smaller cube", PURE_RED, |found| size(found)[0] < size(first)[0] / 2);

    desktop.act("key space");
    desktop.expect("the clip playing", |shot| shot.extent(PURE_RED).is_some_and(|now| now[0] > small[0] + 10));
    desktop.act("key space");
    let paused = desktop.expect_idle().extent(PURE_RED).unwrap();
    assert!(is_near(Some(size(paused)), size(small)), "{paused:?} from {small:?}");

    save(&cube_in(BLUE), &path);
    let is_blue = |shot: &Screenshot| shot.extent(PURE_BLUE) == Some(paused);
    desktop.expect("the new file, from the same place at the same time", is_blue);
    let document: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let buffer = path.with_file_name(document["buffers"][0]["uri"].as_str().unwrap());
    let bin = std::fs::read(&buffer).unwrap();
    std::fs::write(&buffer, &bin[..20]).unwrap();
    desktop.expect("an error over the last good model", |shot| shot.count(ERROR) > 1000 && is_blue(shot));
    std::fs::write(&buffer, bin).unwrap();
    desktop.expect("the mended file", |shot| shot.count(ERROR) == 0 && is_blue(shot));

    desktop.act("windowsize WINDOW 1 1");
    desktop.expect_idle();
    desktop.act("windowsize WINDOW 60 40 windowunmap --sync WINDOW windowsize WINDOW 1100 700 windowmap --sync WINDOW");
    // Between the toolbar and the timeline, the picture grows from 530 to 630 pixels.
    let grown = [size(paused)[1] * 630 / 530];
    desktop.expect("a larger picture", |shot| {
        shot.size == [1100, 700] && is_near(shot.extent(PURE_BLUE).map(|now| [size(now)[1]]), grown)
    });
    assert_eq!(desktop.close(), Some(0));
}

#[test]
fn the_panels_choose_clips_weights_variants_views_cameras_and_nodes() {
    let (folder, mut data) = (TempDir::new().unwrap(), sliding_cube().edit());
    let lift = Vertices::new().with(Attribute::Position, Stream::from_floats(vec![[0.0, 0.2, 0.0]; 24]));
    data.meshes[0].primitives[0].targets.push(lift);
    save(&data.build().unwrap(), &folder.path().join("cube.glb"));
    let desktop = &mut Desktop::open(folder.path(), &format!("view cube.glb {OPTIONS} --rest"));
    let rest = settles(desktop, "the cube", PURE_RED, |_| true);
    let choose = |desktop: &mut Desktop, menu: [u32; 2], row: u32| {
        desktop.click(menu);
        desktop.expect_idle();
        desktop.click([menu[0], 44 + 24 * row]);
    };
    let (show, camera, variant) = ([100, 17], [265, 17], [430, 17]);
    let (rest_pose, slide, node, node_box) = ([80, 72], [80, 93], [80, 149], [198, 149]);
    let (loops, timeline_start, morph_slider) = ([712, 583], [80, 583], [921, 153]);

    // Once the user has moved the camera, it no longer follows a clip.
    drag(desktop, 3, middle(rest), [0, 20]);
    settles(desktop, "a pan", PURE_RED, |found| found[1] > rest[1] + 10);
    drag(desktop, 3, middle(rest), [0, -20]);
    desktop.click(loops);
    desktop.expect_idle();
    desktop.click(slide);
    desktop.expect("the cube slid out of view", |shot| shot.count(PURE_RED) == 0);
    desktop.expect_idle();
    desktop.click(timeline_start);
    settles(desktop, "the clip's start", PURE_RED, |found| is_near(Some(found), rest));
    desktop.click(rest_pose);
    desktop.expect_idle();

    desktop.click(morph_slider);
    let lift = size(rest)[1] / 10;
    settles(desktop, "the morph", PURE_RED, |found| (rest[3] - found[3]).abs_diff(lift) <= 3);
    choose(desktop, variant, 1);
    settles(desktop, "the variant", PURE_BLUE, |_| true);
    choose(desktop, camera, 2);
    let area = desktop.expect_idle().extent(BACKGROUND).unwrap();
    settles(desktop, "the file's camera", PURE_BLUE, |found| is_near(Some(size(found)), [size(area)[0] / 2; 2]));
    choose(desktop, show, 3);
    desktop.expect("normals", |shot| shot.count([128, 128, 255]) > 40_000);

    desktop.click(node);
    desktop.expect("the node's outline", |shot| shot.count(OUTLINE) > 500);
    desktop.expect_idle();
    desktop.click(node_box);
    desktop.expect("the node hidden", |shot| shot.count(OUTLINE) + shot.count([128, 128, 255]) == 0);
    desktop.act("key p");
    desktop.expect("no panels", |shot| shot.count(BACKGROUND) == 1000 * 600);
}

#[test]
fn a_bad_file_is_told_of_and_another_can_be_dropped() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("bad.glb"), "<html>").unwrap();
    save(&swatch(|_| unlit(BLUE)), &folder.path().join("good.glb"));
    let open = || {
        let mut desktop = Desktop::open(folder.path(), &format!("view bad.glb {OPTIONS} --clip Walk"));
        desktop.expect("an error", |shot| shot.count(ERROR) > 1000);
        desktop
    };
    assert_eq!(open().close(), Some(1));

    let mut desktop = open();
    desktop.drop_file(&folder.path().join("good.glb"));
    desktop.expect("the dropped model", |shot| shot.count(ERROR) == 0 && shot.count(PURE_BLUE) > 100_000);
    assert_eq!(desktop.title(), "good.glb - maquette");
    assert_eq!(desktop.close(), Some(0));
}

#[test]
fn a_window_that_is_destroyed_while_it_plays_is_no_crash() {
    let folder = TempDir::new().unwrap();
    save(&sliding_cube(), &folder.path().join("cube.glb"));
    let mut desktop = Desktop::open(folder.path(), &format!("view cube.glb {OPTIONS}"));
    desktop.expect("the cube", |shot| shot.count(PURE_RED) > 0);
    desktop.act("windowclose WINDOW");
    // It is an error only if the window goes in the middle of a frame.
    assert!(matches!(desktop.exit_code(), Some(0 | 1)));
}

#[test]
fn with_no_display_it_points_to_render() {
    let folder = TempDir::new().unwrap();
    save(&sliding_cube(), &folder.path().join("cube.glb"));
    let output = command(folder.path(), "view cube.glb").env_remove("DISPLAY").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(said(&output).contains("no display") && said(&output).contains("`maquette render"), "{}", said(&output));
    assert!(said(&run(folder.path(), "view missing.glb", 1)).contains("missing.glb: cannot be read"));
}
