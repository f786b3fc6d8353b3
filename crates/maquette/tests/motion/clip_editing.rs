//! The edits of clips in `convert`, and markers.

use glam::Vec3;
use maquette::Interpolation::{CubicSpline, Step};
use maquette::*;

use crate::commands::Desk;
use crate::fixtures::*;
use crate::people::*;

/// A take of four seconds in which the hip moves along X as a spline, and the knee jumps up after two.
fn take(name: &str) -> Scene {
    let mut leg = leg();
    let spline = curve(
        CubicSpline,
        &[0.0, 4.0],
        [[0.0; 3], [0.0; 3], [0.0; 3], [8.0, 0.0, 0.0], [16.0, 0.0, 0.0], [0.0; 3]].as_flattened(),
    );
    let jump = curve(Step, &[0.0, 2.0, 4.0], &[0.0, 0.5, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    add_clip(&mut leg.data, name, [(Target::Translation(leg.hip), spline), (Target::Translation(leg.knee), jump)]);
    leg.data.build().unwrap()
}

fn names(scene: &Scene) -> Vec<&str> {
    scene.clips.iter().map(|clip| clip.name.as_deref().unwrap()).collect()
}

#[test]
fn a_take_is_cut_trimmed_resampled_and_sped_up() {
    let desk = Desk::new();
    desk.save("take.glb", &take("Take 001"));
    let knee = |scene: &Scene, clip, time| place(&pose_at(scene, clip, time), Id::new(1));
    // The spline is the square of the time.
    desk.run(
        "convert take.glb cut.glb --cut early=..1 --cut late=36..72@24 --marker hop=2 --rename-clip early=first",
        0,
    );
    let cut = desk.load("cut.glb");
    assert_eq!((names(&cut), cut.clips[0].end, cut.clips[1].end), (vec!["first", "late"], 1.0, 1.5));
    assert_near([knee(&cut, 1, 0.49), knee(&cut, 1, 0.5)].concat(), [1.99 * 1.99, 0.5, 0.0, 4.0, 1.0, 0.0], 1e-3);
    assert_eq!((&cut.clips[0].markers[..], &cut.clips[1].markers[..]), (&[][..], &[Marker::new("hop", 0.5)][..]));

    desk.run("convert take.glb fast.maq --speed 2 --marker hop=2", 0);
    assert_near(knee(&desk.load("fast.maq"), 0, 1.5), [9.0, 1.0, 0.0], 1e-4);
    assert_eq!(desk.load("fast.maq").clips[0].markers, [Marker::new("hop", 1.0)]);
    desk.run("convert take.glb even.glb --trim 1..3 --resample 2", 0);
    assert_near(desk.load("even.glb").clips[0].curves[0].times.flat_floats(), [0.0, 0.5, 1.0, 1.5, 2.0], 0.0);
    assert_near(knee(&desk.load("even.glb"), 0, 1.5), [6.25, 1.0, 0.0], 1e-3);

    assert!(desk.run("convert take.glb no.glb --trim 5..6", 1)[1].contains("lasts from 0 to 4 s"));
    assert!(desk.run("convert cut.glb no.glb --cut a=0..1", 2)[1].contains("--edit-clip"));
    for wrong in
        ["--speed 0", "--trim 2..1", "--trim 1,5..2", "--resample 0", "--edit-clip 0", "--in-place --root-bone root"]
    {
        desk.run(&format!("convert take.glb no.glb {wrong}"), 2);
    }
}

#[test]
fn names_are_tidied_and_clips_get_files_of_their_own() {
    let (desk, mut data) = (Desk::new(), take("mixamo.com").edit());
    for name in ["Armature|Run", "Armature|Armature|Run|Base Layer", "../Run"] {
        data.clips.push(data.clips[0].clone());
        data.clips.last_mut().unwrap().name = Some(name.into());
    }
    desk.save("hero.glb", &data.build().unwrap());
    desk.run("convert hero.glb tidy.glb --tidy-names", 0);
    assert_eq!(names(&desk.load("tidy.glb")), ["hero", "Run", "Run 2", "../Run"]);

    desk.put("out.Run.glb", "someone else's");
    assert!(desk.run("convert tidy.glb out.glb --split-clips --clips-only", 2)[1].contains("--overwrite"));
    let written = desk.json("convert tidy.glb out.glb --split-clips --clips-only --overwrite", 0);
    assert_eq!(
        written["outputs"],
        serde_json::json!(["out.glb", "out.hero.glb", "out.Run.glb", "out.Run_2.glb", "out.___Run.glb"])
    );
    let (model, motion) = (desk.load("out.glb"), desk.load("out.Run.glb"));
    assert_eq!((model.meshes.len(), model.clips.len(), motion.meshes.len(), motion.skins.len()), (1, 0, 0, 1));
    assert_near(
        place(&pose_at(&model.with_clips_of(&motion, "run").unwrap(), 0, 3.0), Id::new(1)),
        [9.0, 1.0, 0.0],
        1e-4,
    );
    for again in
        ["out.glb out.glb --scale 2", "out.glb out.glb --animations out.hero.glb --rename-clip 0=more --split-clips"]
    {
        desk.run(&format!("convert {again}"), 0);
        assert_eq!(desk.load("out.Run.glb").clips.len(), 1, "a clip's only copy stays");
    }
    assert!(desk.run("convert tidy.glb tidy.glb --clips-only", 1)[1].contains("would lose its meshes"));
}

#[test]
fn travel_is_taken_out_or_moved_to_a_root_bone() {
    let person = Person::new(Build { unit: 0.01, facing: 90.0, ..ORDINARY }).with_walk();
    let (scene, clip, velocity) = (person.scene(), Id::new(0), Vec3::X * 0.9 * person.leg_length());
    let (in_place, rooted) =
        (scene.clone().with_clip_in_place(clip).unwrap(), scene.clone().with_travel_on_bone(clip, "root").unwrap());
    let (root, foot) = (rooted.node_named("root").unwrap(), person.limbs[2][2]);
    assert!(rooted.skins[0].joints.contains(&root));
    for time in [0.0, 0.3, 1.0] {
        let original = point(&pose_at(&scene, 0, time), foot);
        assert_near(place(&pose_at(&in_place, 0, time), foot), (original - velocity * time).to_array(), 1e-4);
        assert_near(
            place(&pose_at(&rooted, 0, time), rooted.node_named("mixamorig:LeftFoot").unwrap()),
            original.to_array(),
            1e-4,
        );
        assert_near(place(&pose_at(&rooted, 0, time), root), (velocity * time).to_array(), 1e-4);
    }
    assert!(scene.with_travel_on_bone(clip, "mixamorig:Head").unwrap_err().message().contains("is not above"));
}

#[test]
fn a_closed_loop_ends_as_it_starts_and_keeps_its_travel() {
    let person = Person::new(ORDINARY).with_walk();
    let mut data = person.scene().edit();
    data.clips[0] = data.clips[0].trimmed(0.0, 0.9).unwrap();
    let open = data.build().unwrap();
    let closed = open.clone().with_closed_loop(Id::new(0)).unwrap();
    let ends = |scene: &Scene, node| [0.0, 0.9].map(|time| point(&pose_at(scene, 0, time), node));
    let ([from, to], [before, after]) = (ends(&open, person.hips), ends(&open, person.toes[0]));
    assert!((after - before).distance(to - from) > 0.02);
    for node in [person.hips, person.toes[0], person.limbs[1][2]] {
        let [first, last] = ends(&closed, node);
        assert_near((last - first).to_array(), (to - from).with_y(0.0).to_array(), 1e-4);
    }
}

#[test]
fn the_mixer_reports_markers_in_the_order_that_it_passes_them() {
    let mut data = take("take").edit();
    data.clips[0].markers = [("late", 3.0), ("start", 0.0), ("early", 1.0), ("end", 4.0)]
        .map(|(name, time)| Marker::new(name, time))
        .into();
    let scene = data.build().unwrap();
    let passed = |repeat, speed, steps: &[f32]| {
        let (mut mixer, mut pose) = (Mixer::new(&scene), Pose::rest(&scene));
        let action = mixer.add(Id::new(0));
        (mixer[action].repeat, mixer[action].speed) = (repeat, speed);
        mixer.play(action);
        let step = |&seconds: &f32| {
            mixer.update(seconds, &mut pose);
            let name = |event: &Event| {
                if let Event::Marker(_, marker) = event { Some(&*scene.clips[0].markers[*marker].name) } else { None }
            };
            mixer.events().iter().filter_map(name).collect::<Vec<_>>().join(" ")
        };
        steps.iter().map(step).collect::<Vec<_>>()
    };
    assert_eq!(
        passed(Repeat::Loop, 1.0, &[0.0, 1.0, 1.0, 2.0, 1.5]),
        ["", "start early", "", "late end", "start early"]
    );
    assert_eq!(passed(Repeat::Once, 1.0, &[9.0, 1.0]), ["start early late end", ""]);
    assert_eq!(passed(Repeat::Loop, -1.0, &[2.0, 1.5]), ["end late", "early"]);
    assert_eq!(passed(Repeat::PingPong, 1.0, &[3.5, 2.0, 2.0]), ["start early late", "end late", "early"]);
}

#[test]
fn a_trim_keeps_a_step_that_is_a_rounding_error_after_its_start() {
    let (mut clip, values) = (Clip::default(), Stream::from_floats(vec![[0.0; 3], [1.0; 3], [2.0; 3]]));
    clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 0.10001, 1.0]), values, Interpolation::Step));
    clip.channels.push(Channel::new(Target::Translation(Id::new(0)), 0));
    clip.end = 1.0;
    assert_eq!(clip.trimmed(0.1, 1.0).unwrap().curves[0].values.get::<3>(0), [1.0; 3]);
}
