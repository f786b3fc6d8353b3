//! Stepping through frames, clips and files, measuring, isolating, previews, screenshots, and dropping motions and light.

use super::*;

const PURE_YELLOW: [u8; 3] = [255, 255, 0];

fn named(data: &mut SceneData, node: Id<Node>, name: &str) -> Id<Node> {
    data[node].name = Some(name.into());
    node
}

/// A clip of one second that moves `node` from the origin to `end`.
fn slide(data: &mut SceneData, name: &str, node: Id<Node>, end: [f32; 3]) {
    let (mut clip, path) = (Clip::default(), Stream::from_floats(vec![[0.0; 3], end]));
    clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 1.0]), path, Interpolation::Linear));
    clip.channels.push(Channel::new(Target::Translation(node), 0));
    clip.name = Some(name.into());
    data.add(clip);
}

/// The joints `hips` and `head`, one above the other.
fn joints(data: &mut SceneData) -> [Id<Node>; 2] {
    let [hips, head] = ["hips", "head"].map(|name| {
        let node = data.add(Node::default());
        named(data, node, name)
    });
    data[head].parent = Some(hips);
    [hips, head]
}

/// A red square whose upper corners follow `head`, and whose lower ones follow `hips`.
fn character() -> Scene {
    scene(|data| {
        let mut skin = Skin::default();
        skin.joints = joints(data).into();
        let corners = square().positions().unwrap().floats::<3>().into_owned();
        let indices = Vec::from_iter(corners.iter().flat_map(|[_, y, _]| [u8::from(*y > 0.0), 0, 0, 0]));
        let body = with(square(), Attribute::Joints(0), Stream::packed(indices.into(), Format::new(Component::U8, 4)));
        let body = with(body, Attribute::Weights(0), Stream::from_floats(vec![[1.0, 0.0, 0.0, 0.0]; corners.len()]));
        let node = put(data, body, unlit(RED), Transform::IDENTITY);
        data[node].skin = Some(data.add(skin));
    })
}

#[test]
fn frames_are_stepped_clips_are_searched_and_framed_and_travel_is_left_out() {
    let (folder, mut data) = (TempDir::new().unwrap(), sliding_cube().edit());
    slide(&mut data, "Big Jump", Id::new(0), [0.0, 12.0, 0.0]);
    save(&data.build().unwrap(), &folder.path().join("cube.glb"));
    let desktop = &mut Desktop::open(folder.path(), &format!("view cube.glb {OPTIONS} --clip Slide --time 0"));
    let first = settles(desktop, "the cube", PURE_RED, |_| true);
    let (search, in_place, loops) = ([150, 51], [640, 583], [712, 583]);

    desktop.click(loops);
    desktop.expect_idle();
    desktop.click(search);
    desktop.expect("a search box", |shot| shot.count(PURE_RED) > 0);
    desktop.act("sleep 0.3 type --delay 30 jump");
    desktop.act("key Return");
    let area = desktop.expect_idle().extent(BACKGROUND).unwrap();
    let top =
        settles(desktop, "the end of the jump, in view", PURE_RED, |found| found[3] < area[1] + size(area)[1] / 3);
    assert!(top[1] > area[1] && size(top)[0] < size(first)[0] / 4, "{top:?}");

    // The cube is two metres high, and each of the 30 frames lifts it by 0.4.
    let lowered = |frames: u32| move |found: [u32; 4]| found[1].abs_diff(top[1] + frames * size(top)[1] / 5) <= 3;
    desktop.act("key Left Left Left");
    settles(desktop, "three frames back", PURE_RED, lowered(3));
    desktop.act("key shift+Left period");
    settles(desktop, "twelve frames back", PURE_RED, lowered(12));

    desktop.act("key r");
    settles(desktop, "the same frame after a reload", PURE_RED, lowered(12));

    let desktop = &mut Desktop::open(folder.path(), &format!("view cube.glb {OPTIONS} --clip Slide --time 0"));
    settles(desktop, "the cube", PURE_RED, |found| found == first);
    desktop.act("key Right");
    settles(desktop, "a step to the right", PURE_RED, |found| found[0].abs_diff(first[0] + size(first)[0] / 15) <= 2);
    desktop.click(in_place);
    settles(desktop, "the cube in place", PURE_RED, |found| is_near(Some(found), first));
}

#[test]
fn it_looks_from_each_side_measures_hides_isolates_and_takes_screenshots() {
    let folder = TempDir::new().unwrap();
    let pair = scene(|data| {
        let slab = Transform { scale: [1.0, 2.0, 0.5], ..at([-2.0, 2.0, 0.0], 1.0) };
        let parent = put(data, cube(), unlit(RED), Transform::IDENTITY);
        let child = put(data, cube(), unlit(BLUE), slab);
        data[child].parent = Some(parent);
    });
    save(&pair, &folder.path().join("pair.glb"));
    let desktop = &mut Desktop::open(folder.path(), &format!("view pair.glb {OPTIONS}"));
    let has_shape =
        |[width, height]: [u32; 2]| move |found| (size(found)[0] * height).abs_diff(size(found)[1] * width) <= 8;
    let front = settles(desktop, "the front", PURE_BLUE, has_shape([1, 2]));
    desktop.act("key ctrl+3");
    settles(desktop, "the side", PURE_BLUE, has_shape([1, 4]));
    desktop.act("key 7");
    settles(desktop, "the top", PURE_BLUE, has_shape([2, 1]));
    desktop.act("key 1");
    settles(desktop, "the front again", PURE_BLUE, |found| found == front);

    // The lines of the grid are a metre apart, and the model hides them.
    let plain = desktop.expect_idle();
    desktop.act("key g");
    desktop.expect("the grid's axes", |shot| shot.count(X_AXIS) > 100 && shot.count(Y_AXIS) > 50);
    let (gridded, row) = (desktop.expect_idle(), front[1] - 8);
    let is_line = |x: &u32| gridded.pixels[(row * 1000 + x) as usize] != BACKGROUND;
    let lines = Vec::from_iter((front[0] - 4..front[2] + 4).filter(|x| is_line(x) && !is_line(&(x - 1))));
    assert!(lines.len() == 3 && is_near(Some([lines[0], lines[2]]), [front[0], front[2]]), "{lines:?} by {front:?}");
    assert_eq!(gridded.count(PURE_BLUE), plain.count(PURE_BLUE));
    desktop.act("key g x");
    desktop.expect("axes at the origin", |shot| {
        shot.extent(X_AXIS).is_some_and(|axis| axis[1].abs_diff(front[3]) <= 2) && shot.count(Y_AXIS) > 100
    });
    desktop.act("key x d");
    let is_boxed = |shot: &Screenshot| {
        (front[2]..front[2] + 100)
            .all(|x| (0..3).any(|y| shot.pixels[((front[1] - 1 + y) * 1000 + x) as usize] != BACKGROUND))
    };
    desktop.expect("a box with its height on it", |shot| shot.count(Y_AXIS) > 300 && is_boxed(shot));

    desktop.act("key d s F12");
    let second = folder.path().join("pair-002.png");
    desktop.expect("two screenshots", |_| second.exists());
    let saved = image::open(folder.path().join("pair-001.png")).unwrap().into_rgb8();
    assert_eq!([saved.width(), saved.height()], size(plain.extent(BACKGROUND).unwrap()));
    let in_window = plain.pixels.iter().filter(|&&pixel| pixel == PURE_BLUE).count();
    assert_eq!(saved.pixels().filter(|pixel| pixel.0 == PURE_BLUE).count(), in_window);

    desktop.click(middle(front));
    desktop.expect("an outline", |shot| shot.count(OUTLINE) > 500);
    desktop.act("key i");
    desktop.expect("the child alone, framed", |shot| {
        shot.count(PURE_RED) == 0 && shot.extent(PURE_BLUE).is_some_and(|found| size(found)[0] > size(front)[0] + 20)
    });
    desktop.act("key i h");
    desktop.expect("the parent alone", |shot| shot.count(PURE_RED) > 0 && shot.count(PURE_BLUE) == 0);
    desktop.act("key u Escape");
    desktop.expect("both", |shot| shot.count(PURE_RED) > 0 && is_near(shot.extent(PURE_BLUE), front));
}

#[test]
fn zooming_stops_in_front_of_the_model_wherever_the_pointer_is() {
    let folder = TempDir::new().unwrap();
    save(&sliding_cube(), &folder.path().join("cube.glb"));
    let options = OPTIONS.replace(" --orthographic", "");
    let desktop = &mut Desktop::open(folder.path(), &format!("view cube.glb {options} --rest"));
    let square = settles(desktop, "the cube", PURE_RED, |_| true);
    let area = desktop.expect_idle().extent(BACKGROUND).unwrap();
    // On the cube, its face fills the picture. Beside it, its nearest corner stays where it is.
    let beside = [square[0], square[1], area[2], area[3]];
    for ([x, y], filled) in [(middle(square), area), ([area[0] + 10, area[1] + 10], beside)] {
        desktop.act(&format!("mousemove {x} {y} click --repeat 80 --delay 1 4"));
        settles(desktop, "the cube from close by", PURE_RED, |found| is_near(Some(found), filled));
        desktop.act("key f");
        settles(desktop, "the cube framed", PURE_RED, |found| is_near(Some(found), square));
    }
}

#[test]
fn it_steps_through_a_folder_and_previews_textures() {
    let folder = TempDir::new().unwrap();
    let textured = swatch(|data| {
        let image = texture(data, 2, &[[255, 255, 0, 255], [0, 0, 255, 255]]);
        unlit(RED).with_texture(Slot::BaseColor, image)
    });
    save(&cube_in(BLUE), &folder.path().join("take2.glb"));
    std::fs::write(folder.path().join("take3.glb"), "<html>").unwrap();
    save(&textured, &folder.path().join("take10.glb"));
    let desktop = &mut Desktop::open(folder.path(), &format!("view . {OPTIONS} --rest"));
    settles(desktop, "the first model", PURE_BLUE, |_| true);
    desktop.act("key Next");
    desktop.expect("the damaged one's error", |shot| shot.count(ERROR) > 1000);
    desktop.act("key Next");
    desktop.expect("the last model", |shot| shot.count(ERROR) == 0 && shot.count(PURE_RED) > 100);
    let area = desktop.expect_idle().extent(BACKGROUND).unwrap();
    assert_eq!(desktop.title(), "take10.glb - maquette");

    // The material makes the image red and black, so only a preview has its own colours.
    desktop.click(middle(area));
    let preview = desktop.expect("a preview", |shot| shot.count(PURE_YELLOW) > 800 && shot.count(PURE_BLUE) > 800);
    let [x, y] = middle(preview.extent(PURE_YELLOW).unwrap());
    desktop.act(&format!("mousemove {x} {y}"));
    desktop.expect("a larger preview", |shot| shot.count(PURE_YELLOW) > 30_000);
    desktop.act("mousemove 500 300 key Next");
    desktop.expect("the first model again", |shot| shot.count(PURE_BLUE) > 10_000 && shot.count(PURE_YELLOW) == 0);
}

#[test]
fn a_joint_s_weights_are_shown_and_a_dropped_motion_or_panorama_is_put_to_use() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    save(&character(), &path("hero.glb"));
    let motion = |name: &str| {
        scene(|data| {
            let [hips, _] = joints(data);
            data.nodes.iter_mut().for_each(|node| node.name = node.name.take().map(|own| format!("{name}{own}")));
            slide(data, "Sidestep", hips, [1.0, 0.0, 0.0]);
        })
    };
    save(&motion(""), &path("step.glb"));
    save(&motion("unknown"), &path("stranger.glb"));
    std::fs::write(
        path("blue.hdr"),
        [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n"[..], &[0, 0, 255, 129].repeat(2)].concat(),
    )
    .unwrap();
    let desktop = &mut Desktop::open(folder.path(), &format!("view hero.glb {OPTIONS}"));
    let square = settles(desktop, "the character", PURE_RED, |_| true);

    let (head_row, [x, _]) = ([80, 96], middle(square));
    let [top, bottom] =
        [square[1] + 4, square[3] - 4].map(|y| move |shot: &Screenshot| shot.pixels[(y * 1000 + x) as usize]);
    let is_grey = |[r, g, b]: [u8; 3]| r.abs_diff(g) < 12 && r.abs_diff(b) < 12 && r > 60;
    desktop.click(head_row);
    desktop.act("key w");
    desktop.expect("the head's weights", |shot| top(shot)[0] > 150 && top(shot)[1] < 60 && is_grey(bottom(shot)));

    desktop.drop_file(&path("blue.hdr"));
    desktop.expect("blue light", |shot| bottom(shot)[2] > 150 && bottom(shot)[0] < 30);
    desktop.act("key w Escape");
    desktop.drop_file(&path("stranger.glb"));
    desktop.expect("why it does not fit", |shot| shot.count(ERROR) > 1000 && shot.count(PURE_RED) > 0);
    desktop.drop_file(&path("step.glb"));
    let playing = desktop.expect("the character with a timeline", |shot| {
        shot.count(ERROR) == 0 && shot.extent(PURE_RED).is_some_and(|found| size(found)[1] < size(square)[1] * 9 / 10)
    });
    let left = playing.extent(PURE_RED).unwrap()[0];
    desktop
        .expect("the character moving", |shot| shot.extent(PURE_RED).is_some_and(|found| found[0].abs_diff(left) > 20));
    assert_eq!(desktop.title(), "hero.glb - maquette");
}

#[test]
fn a_resting_picture_is_traced_and_then_the_window_idles() {
    let folder = TempDir::new().unwrap();
    // Only traced light shows the red wall, which is behind the camera, in the mirror.
    let room = scene(|data| {
        put(data, square(), Material::default().with_factor(Factor::Roughness, &[0.0]), at([0.0; 3], 0.3));
        put(data, square(), unlit(RED), at([0.0, 0.0, 5.0], 5.0));
    });
    save(&room, &folder.path().join("room.glb"));
    let options = "--size 700x300 --eye 0,0,3 --target 0,0,0 --background 00ff00 --tonemap none";
    let desktop = &mut Desktop::open(folder.path(), &format!("view room.glb {options} --trace --trace-samples 1"));
    let before = settles(desktop, "the wall in the mirror", PURE_RED, |[left, _, right, _]| right - left > 30);
    drag(desktop, 3, [before[0] + 5, before[1] + 5], [40, 0]);
    settles(desktop, "the mirror, traced again", PURE_RED, |after| after[0] > before[0] + 20);
}
