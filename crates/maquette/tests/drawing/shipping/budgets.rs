//! Meeting a budget by drawing, and the pictures that `diff` compares.

use super::*;
use crate::commands::{frames, names, said, sliding_cube};

#[test]
fn a_larger_budget_is_used_and_looks_better_and_one_too_small_fails_with_the_nearest() {
    let [small, large] = ["6K", "25K"].map(|bytes| ship(&painted_ball(), &format!("--max-bytes {bytes}")));
    assert!(small.number("/output_bytes") <= 6e3 && (6e3..=25e3).contains(&large.number("/output_bytes")));
    assert!(large.number("/losses/flip") < small.number("/losses/flip"));
    let message = said(&run(small.folder.path(), "convert cube.glb tiny.glb --max-bytes 500", 1));
    assert!(
        message.contains("500 bytes; the nearest that was reached is")
            && !small.folder.path().join("tiny.glb").exists()
    );
    // What fits as it is loses nothing.
    run(ship(&painted_ball(), "--max-bytes 10M").folder.path(), "diff cube.glb out.glb --tolerance 0", 0);
}

#[test]
fn a_budget_of_triangles_counts_every_copy() {
    let model = scene(|data| {
        let (large, small) = (mesh(data, ball(20), matte(RED)), mesh(data, ball(21), matte(BLUE)));
        data.add(Node::with_mesh(large, Transform::IDENTITY));
        (0..3).for_each(|copy| _ = data.add(Node::with_mesh(small, at([copy as f32 - 1.0, 1.3, 0.0], 0.2))));
    });
    let shipped = ship(&model, "--max-triangles 1000");
    let counts: Vec<_> = shipped.scene.meshes.iter().map(|mesh| mesh.primitives[0].triangle_count()).collect();
    assert!((900..=1000).contains(&(counts[0] + 3 * counts[1])) && counts[0] > 2 * counts[1], "{counts:?}");
    assert!(shipped.number("/losses/flip") > 0.0);
}

#[test]
fn pictures_are_compared_through_the_clips_and_in_two_folders() {
    let (kept, mut other) = (folder_with(&sliding_cube()), sliding_cube().edit());
    let folder = kept.path();
    other.clips[0].curves[0].values = Stream::from_floats(vec![[0.0; 3], [4.0, 1.0, 0.0]]);
    Writer::new().save(&other.build().unwrap(), folder.join("other.glb")).unwrap();
    let seen =
        json(&run(folder, "diff cube.glb other.glb --threshold 0.1 -o seen/both.png --json", 1).stdout)["pictures"]
            .take();
    assert!(
        seen["clip"]["name"] == "Slide" && seen["time"].as_f64().unwrap() > 0.8 && seen["flip"].as_f64().unwrap() > 0.2,
        "{seen}"
    );
    let picture = frames(&folder.join("seen/both.png")).remove(0);
    let panel = |at: usize| picture.chunks(512).skip(at).step_by(3).flatten();
    let is_marked = |((a, b), error): ((&[u8; 3], &[u8; 3]), &[u8; 3])| a[0].abs_diff(b[0]) < 100 || error[0] > 100;
    assert!(
        panel(0).zip(panel(1)).zip(panel(2)).all(is_marked)
            && panel(2).filter(|error| **error == [0; 3]).count() > 100_000
    );
    run(folder, "diff cube.glb other.glb --threshold 0.9", 0);

    for (from, to) in [
        ("cube", "a/same.glb"),
        ("cube", "a/moved.glb"),
        ("cube", "a/lost.glb"),
        ("other", "b/moved.glb"),
        ("cube", "b/same.gltf"),
    ] {
        std::fs::create_dir_all(folder.join(&to[..1])).unwrap();
        run(folder, &format!("convert {from}.glb {to}"), 0);
    }
    let text = String::from_utf8(run(folder, "diff a b --threshold 0.1 -o seen", 1).stdout).unwrap();
    let verdicts: Vec<_> = text.lines().map(|line| line.split(", FLIP").next().unwrap()).collect();
    assert_eq!(verdicts, ["lost.glb: DIFFERS, only the first folder has it", "moved.glb: DIFFERS", "same.glb: alike"]);
    assert_eq!(names(&folder.join("seen")), ["both.png", "moved.glb.diff.png", "same.glb.diff.png"]);
}

#[test]
fn a_budget_keeps_the_preset_and_the_options_that_were_given() {
    let engine = ship(&painted_ball(), "--preset engine --max-bytes 90K");
    assert!(!engine.adds_extensions() && engine.number("/output_bytes") <= 90e3);
    let whole = ship(&painted_ball(), "--simplify 0 --max-bytes 60K");
    assert_eq!(whole.number("/losses/simplification"), 0.0);
}
