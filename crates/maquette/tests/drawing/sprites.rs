//! Sprite sheets.

use crate::commands::command;
use crate::fixtures::*;

/// A red post of 0.5 by 2 by 0.5 metres with a green nose towards +Z. One clip hops by a metre, and one runs away.
fn post() -> Scene {
    scene(|data| {
        let body = data.add(Node::default());
        let shapes = [(RED, [0.0, 1.0, 0.0], [0.25, 1.0, 0.25]), (GREEN, [0.0, 1.0, 0.5], [0.1, 0.1, 0.25])];
        for (color, translation, scale) in shapes {
            let half = Bounds::of_stream(cube().positions().unwrap()).max[0];
            let node = put(
                data,
                cube(),
                unlit(color),
                Transform { scale: scale.map(|side| side / half), ..at(translation, 1.0) },
            );
            data[node].parent = Some(body);
        }
        for (name, end) in [("hop", [0.0, 2.0, 0.0]), ("run", [0.0, 0.0, 50.0])] {
            let mut clip = Clip::default();
            let keys = Stream::from_floats(vec![[0.0; 3], end]);
            clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 1.0]), keys, Interpolation::Linear));
            (clip.name, clip.channels) = (Some(name.into()), vec![Channel::new(Target::Translation(body), 0)]);
            data.add(clip);
        }
    })
}

#[test]
fn sprites_share_one_scale_and_one_ground_line() {
    on_each_backend(|renderer| {
        let mut options = SpriteOptions::default();
        (options.directions, options.pixels_per_metre, options.camera_elevation, options.render.fps) =
            (4, Some(20.0), 0.0, 2.0);
        let sheet = render_sprites(renderer, &post(), &options, no_progress).unwrap();
        assert_eq!(sheet.sprites.len(), 2 * 4 * 2);
        assert!((32..=34).contains(&sheet.size[0]) && (62..=64).contains(&sheet.size[1]), "{:?}", sheet.size);
        for Sprite { clip, direction, frame, corner, .. } in &sheet.sprites {
            let at = |x: i32, y: i32| {
                sheet.picture.pixel(
                    (corner[0] + sheet.pivot[0]).strict_add_signed(x),
                    (corner[1] + sheet.pivot[1]).strict_add_signed(-y),
                )
            };
            let lift = if clip == "hop" { 20 * *frame as i32 } else { 0 };
            assert_eq!([0, 1, 40, 41].map(|y| at(0, lift + y)[3]), [0, 255, 255, 0], "{clip} {direction} {frame}");
            let is_nose = [-10, 0, 10].map(|x| at(x, lift + 20)).map(|[red, green, ..]| green > red);
            assert_eq!(is_nose, [*direction == 3, *direction == 0, *direction == 1]);
        }
    });
}

#[test]
fn the_command_writes_an_atlas_and_spares_other_json() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    Writer::new().save(&post(), path("post.glb")).unwrap();
    let run = |line: &str| command(folder.path(), line).output().unwrap().status.code();
    std::fs::write(path("mine.json"), "{}").unwrap();
    assert_eq!((run("sprites post.glb -o mine.png"), run("sprites post.glb --eye 1,1,1")), (Some(2), Some(2)));
    assert_eq!(std::fs::read(path("mine.json")).unwrap(), b"{}");
    for _ in 0..2 {
        assert_eq!(run("sprites post.glb -o sheet.png --clips hop --directions 2 --frames 3 --size 40x40"), Some(0));
    }
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(path("sheet.json")).unwrap()).unwrap();
    let (last, (width, height)) =
        (&json["frames"]["hop/1/002"]["frame"], image::image_dimensions(path("sheet.png")).unwrap());
    assert_eq!(
        (json["animations"]["hop/1"][2].as_str(), json["meta"]["image"].as_str()),
        (Some("hop/1/002"), Some("sheet.png"))
    );
    assert_eq!([&last["x"], &last["y"], &last["w"], &last["h"]], [width / 3 * 2, height / 2, width / 3, height / 2]);
    assert!((38..=40).contains(&(height / 2)), "{height}");
}

#[test]
fn a_part_that_slides_beside_a_still_one_is_not_held_in_place() {
    let mut data = post().edit();
    data.clips[1].channels[0].target = Target::Translation(Id::new(2));
    let (door, mut options) = (data.build().unwrap(), SpriteOptions::default());
    (options.clips, options.directions, options.render.size) = (vec!["run".into()], 1, [48; 2]);
    on_each_backend(|renderer| {
        let mut travelling = options.clone();
        travelling.travel = true;
        let [usual, free] =
            [&options, &travelling].map(|options| render_sprites(renderer, &door, options, no_progress).unwrap());
        assert!(usual.picture == free.picture);
    });
}
