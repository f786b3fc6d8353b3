//! What the automatic camera holds, and what it leaves out.

use glam::Vec3;

use crate::commands::*;
use crate::fixtures::*;

/// A red cube from -1 to 1, and whatever `add` puts around it.
fn cube_and(add: impl FnOnce(&mut SceneData)) -> Scene {
    scene(|data| {
        put(data, cube(), unlit(RED), Transform::IDENTITY);
        add(data);
    })
}

/// A floor from -10 to 10 under the cube, of 10 by 10 texels.
fn card(data: &mut SceneData, mode: AlphaMode, texel: impl Fn(usize, usize) -> [u8; 4]) {
    let texels: Vec<_> = (0..100).map(|at| texel(at % 10, at / 10)).collect();
    let material = with_alpha(unlit(WHITE), mode).with_texture(Slot::BaseColor, texture(data, 10, &texels));
    put(data, square(), material, turned(at([0.0, -1.0, 0.0], 10.0), Vec3::X, -90.0));
}

fn painted_shadow(data: &mut SceneData) {
    card(data, AlphaMode::Blend, |x, y| [0, 0, 0, if x.min(y) > 1 && x.max(y) < 8 { 150 } else { 0 }]);
}

fn framed(scene: &Scene) -> Bounds {
    Framing::of(&[Figure::new(&Pose::rest(scene))]).bounds()
}

#[test]
fn only_what_can_be_seen_is_framed() {
    let helper = |alpha: f32, mode| {
        let material = with_alpha(unlit([1.0, 1.0, 1.0, alpha]), mode);
        framed(&cube_and(|data| _ = put(data, cube(), material, at([0.0; 3], 10.0)))).max[0]
    };
    assert_eq!([helper(0.0, AlphaMode::Blend), helper(0.4, AlphaMode::Mask)], [1.0; 2]);
    let seen = [helper(0.0, AlphaMode::Opaque), helper(0.6, AlphaMode::Mask), helper(0.2, AlphaMode::Blend)];
    assert!(seen.iter().all(|reach| (reach - 10.0).abs() < 1e-3), "{seen:?}");

    let mut shell = cube();
    shell.vertices.insert(Attribute::Color(0), Stream::from_floats(vec![[1.0, 1.0, 1.0, 0.0]; shell.vertices.len()]));
    let clear = with_alpha(unlit(WHITE), AlphaMode::Blend);
    assert_eq!(framed(&cube_and(|data| _ = put(data, shell, clear, at([0.0; 3], 10.0)))).max[0], 1.0);

    assert!(framed(&cube_and(painted_shadow)).max[0] < 1.5);
    let black_arrow = |x, y| [0, 0, 0, if (5..8).contains(&x) && y == 5 { 255 } else { 0 }];
    let Bounds { min, max, .. } = framed(&cube_and(|data| card(data, AlphaMode::Mask, black_arrow)));
    assert!(min[0] == -1.0 && (5.7..=6.0).contains(&max[0]), "{min:?} {max:?}");

    let alone = swatch(|_| with_alpha(unlit([1.0, 1.0, 1.0, 0.0]), AlphaMode::Blend));
    assert_eq!(framed(&alone).max, [1.0, 1.0, 0.0]);
}

#[test]
fn a_skeleton_leaves_out_lone_and_hidden_nodes() {
    let scene = scene(|data| {
        for (parent, height) in [(None, 0.0), (Some(0), 1.0), (Some(1), 1.0), (None, 50.0)] {
            let mut node = Node::default();
            (node.parent, node.transform) = (parent.map(Id::new), at([0.0, height, 0.0], 1.0));
            data.add(node);
        }
    });
    let top =
        |pose: &Pose| Framing::of(&Skeleton::new(pose).unwrap().figures(Figure::new(pose))).bounds().max[1].round();
    let mut pose = Pose::rest(&scene);
    assert_eq!(top(&pose), 2.0);
    pose.set_hidden(Id::new(2), true);
    assert_eq!(top(&pose), 1.0);
}

fn red_width(scene: &Scene, options: &str) -> usize {
    let folder = folder_with(scene);
    run(folder.path(), &format!("render cube.glb -o out.png --size 64x64 {options}"), 0);
    let (first, last) = red_columns(&frames(&folder.path().join("out.png"))[0]);
    last + 1 - first
}

#[test]
fn the_command_frames_past_a_painted_shadow_and_keeps_its_margin() {
    assert!(red_width(&cube_and(painted_shadow), "--samples 1") > 30);
    let with_margin =
        |percent| red_width(&cube_and(|_| {}), &format!("--from=0,0,1 --orthographic --margin {percent}"));
    assert_eq!([0, 25].map(with_margin), [64, 32]);
}

#[test]
fn hidden_nodes_are_neither_drawn_nor_framed_even_if_a_clip_shows_them() {
    let scene = cube_and(|data| {
        let (room, mut clip) = (put(data, cube(), unlit(BLUE), at([0.0; 3], 10.0)), Clip::default());
        data[room].name = Some("UCX_Room.001".into());
        let keys = || Stream::from_scalars(vec![1.0]);
        clip.curves.push(Curve::new(keys(), keys(), Interpolation::Step));
        clip.channels.push(Channel::new(Target::Visible(room), 0));
        data.add(clip);
    });
    assert_eq!(red_width(&scene, "--from=0,0,1 --orthographic --margin 25 --hide ucx_*"), 32);
    let mut options = RenderOptions::default();
    (options.hide, options.animate) = (vec!["*room.00?".into(), "floor".into()], true);
    let mut stage = Stage::new(&scene, &options).unwrap();
    assert_eq!(stage.framing(&[1.0]).bounds().max, [1.0; 3]);
    assert!(
        matches!(&stage.findings[..], [only] if only.code == codes::NOTHING_HIDDEN && only.message.contains("floor"))
    );
}

#[test]
fn a_skeleton_with_no_mesh_is_drawn_as_one() {
    let folder = folder_with(&scene(|data| {
        (0..3).fold(None, |parent, _| {
            let mut bone = Node::default();
            (bone.parent, bone.transform) = (parent, at([0.0, 1.0, 0.0], 1.0));
            Some(data.add(bone))
        });
    }));
    assert_eq!(said(&run(folder.path(), "render cube.glb -o out.png --size 128x128", 0)), "");
    let picture = frames(&folder.path().join("out.png")).remove(0);
    let rows = picture.chunks(128).filter(|row| row.iter().any(|&[red, _, blue]| blue > red.saturating_add(20)));
    assert!(rows.count() > 64);
}

#[test]
fn an_empty_default_scene_names_one_that_is_not() {
    let folder = folder_with(&cube_and(|data| {
        let mut filled = RootSet::default();
        (filled.name, filled.roots) = (Some("Shop".into()), vec![Id::new(0)]);
        data.root_sets = vec![RootSet::default(), filled];
    }));
    let warning = said(&run(folder.path(), "render cube.glb --size 8x8", 0));
    assert!(warning.contains("scene 1 \"Shop\"") && warning.contains("--scene"), "{warning}");
}
