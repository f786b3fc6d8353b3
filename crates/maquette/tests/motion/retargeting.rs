//! One walk on skeletons with other names, axes, rest poses and proportions.

use glam::{Quat, Vec3};
use maquette::*;

use crate::commands::Desk;
use crate::fixtures::*;
use crate::people::*;

const SHORT: [f32; 6] = [0.22, 0.3, 0.2, 0.24, 0.12, 0.16];
const TALL: [f32; 6] = [0.7, 0.52, 0.42, 0.33, 0.08, 0.12];

fn walker(build: Build) -> Person {
    Person::new(Build { has_mesh: false, ..build }).with_walk()
}

fn degrees(a: Quat, b: Quat) -> f32 {
    a.angle_between(b).to_degrees()
}

/// Holds the walk of `motion` on `character` to the limits in the manual. `upright` is the character at ease.
#[track_caller]
fn assert_walks(motion: &Person, character: &Person, played: &Scene) {
    let (source, upright, label) = (motion.scene(), Person::new(character.build).scene(), character.build);
    let (rest, turn, leg) =
        (Pose::rest(&upright), character.facing() * motion.facing().inverse(), character.leg_length());
    let frames: Vec<_> =
        (0..=60).map(|frame| [&source, played].map(|scene| pose_at(scene, 0, frame as f32 / 60.0))).collect();
    let mut angles = Vec::new();
    for [own, pose] in &frames {
        for (from, to) in motion.limbs.iter().zip(&character.limbs) {
            for bone in [0, 1] {
                let vector = |pose, limb: &[Id<Node>; 3]| point(pose, limb[bone + 1]) - point(pose, limb[bone]);
                angles.push((turn * vector(own, from)).angle_between(vector(pose, to)).to_degrees());
                assert!((vector(pose, to).length() / vector(&rest, to).length() - 1.0).abs() < 0.01, "{label:?}");
            }
        }
    }
    let mean = angles.iter().sum::<f32>() / angles.len() as f32;
    assert!(mean < 5.0, "the limbs are {mean} degrees off: {label:?}");

    for (side, first) in [(0, 0), (1, 30)] {
        let (ankle, toes) = (character.limbs[2 + side][2], character.toes[side]);
        for (node, last) in [(ankle, 24), (toes, if side == 0 { 36 } else { 30 })] {
            let places = frames[first..=first + last].iter().map(|[_, pose]| point(pose, node));
            let slide = places.map(|place| place.distance(point(&frames[first][1], node))).fold(0.0, f32::max);
            assert!(slide < 0.01 * leg, "a planted foot slides by {slide} m: {label:?}");
            assert!(
                (point(&frames[first][1], node).y - point(&rest, node).y).abs() < 0.01 * leg,
                "it is off the ground: {label:?}"
            );
        }
    }
    let travel = point(&frames[60][1], character.hips) - point(&frames[0][1], character.hips);
    assert_near(travel.to_array(), (character.facing() * Vec3::Z * 0.9 * leg).to_array(), 0.005);
    let [first, last] = [0, 60].map(|frame| orientation(&frames[frame][1], character.limbs[2][1]));
    assert!(degrees(first, last) < 0.5, "the loop is open: {label:?}");
    let looking = orientation(&frames[15][1], character.head) * orientation(&rest, character.head).inverse();
    assert!(degrees(looking, Quat::from_rotation_y(30f32.to_radians())) < 8.0, "the head is turned wrongly: {label:?}");
}

fn retargeted(motion: &Person, character: &Person) -> Scene {
    character.scene().with_clips_of(&motion.scene(), "walk").unwrap()
}

#[test]
fn a_walk_is_right_on_any_axes_rest_pose_units_and_proportions() {
    let builds = [
        Build { axes: 1, ..ORDINARY },
        Build { facing: 180.0, ..ORDINARY },
        Build { arm_drop: 45.0, axes: 2, unit: 0.01, naming: 1, spine_bones: 5, has_twist_bones: true, ..ORDINARY },
        Build { lengths: SHORT, axes: 3, naming: 5, spine_bones: 1, facing: 90.0, ..ORDINARY },
        Build { lengths: TALL, axes: 4, naming: 8, arm_drop: 60.0, facing: 180.0, unit: 100.0, ..ORDINARY },
    ];
    for motion in
        [ORDINARY, Build { naming: 6, axes: 9, arm_drop: 30.0, unit: 0.0254, facing: 180.0, ..ORDINARY }].map(walker)
    {
        for character in builds.map(Person::new) {
            assert_walks(&motion, &character, &retargeted(&motion, &character));
        }
    }
}

#[test]
fn bones_are_found_in_every_convention_and_with_no_names() {
    for (naming, (convention, _)) in NAMINGS.into_iter().enumerate() {
        for has_mesh in [true, false] {
            let person = Person::new(Build { naming, has_mesh, facing: 180.0, has_twist_bones: has_mesh, ..ORDINARY });
            let humanoid = Humanoid::of(&person.scene()).expect(convention);
            let parts = ["UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot"];
            for (side, word) in ["left", "right"].into_iter().enumerate() {
                let found = parts.map(|part| humanoid.bone(&format!("{word}{part}")).expect(convention));
                assert_eq!(found[..], [person.limbs[side], person.limbs[2 + side]].concat(), "{convention}");
            }
            let found = ["hips", "upperChest", "head", "rightToes"].map(|name| humanoid.bone(name));
            assert_eq!(found, [person.hips, person.chest, person.head, person.toes[1]].map(Some), "{convention}");
        }
    }
}

#[test]
fn files_that_were_saved_in_mid_motion_are_right() {
    let (short, other) =
        (Build { lengths: SHORT, naming: 1, axes: 5, ..ORDINARY }, Build { lengths: TALL, ..ORDINARY });
    let character = Person::new(short).saved_while_walking(0.8);
    assert_walks(&walker(ORDINARY), &character, &retargeted(&walker(ORDINARY), &character));
    // With a skin the motion has a bind pose. Without, it has the character's axes or else ones that follow the body.
    for (has_mesh, character) in [(true, short), (false, other), (false, short)] {
        let motion = Person::new(Build { has_mesh, ..ORDINARY }).with_walk().saved_while_walking(0.2);
        assert_walks(&motion, &Person::new(character), &retargeted(&motion, &Person::new(character)));
    }
}

#[test]
fn an_identical_skeleton_gets_the_keys_unchanged() {
    let motion =
        Person::new(Build { has_mesh: false, axes: 1, ..ORDINARY }).with_walk().saved_while_walking(0.3).scene();
    for facing in [0.0, 180.0] {
        let played = Person::new(Build { facing, axes: 1, ..ORDINARY }).scene().with_clips_of(&motion, "walk").unwrap();
        for channel in &motion.clips[0].channels {
            let copy = &played.clips[0].curves[played.clips[0].channel(channel.target).unwrap().curve];
            assert_near(copy.values.flat_floats(), motion.clips[0].curves[channel.curve].values.flat_floats(), 1e-6);
        }
    }
}

#[test]
fn feet_that_hang_on_the_root_follow_the_legs() {
    let (motion, mut character) = (walker(ORDINARY), Person::new(Build { lengths: SHORT, naming: 2, ..ORDINARY }));
    let rest = Pose::rest(&character.scene());
    for foot in [character.limbs[2][2], character.limbs[3][2]] {
        (character.data[foot].parent, character.data[foot].transform.translation) =
            (Some(Id::new(0)), place(&rest, foot));
    }
    assert_walks(&motion, &character, &retargeted(&motion, &character));
}

#[test]
fn a_hand_keeps_its_roll_and_a_twist_bone_takes_its_share() {
    let character = Person::new(Build { has_twist_bones: true, arm_drop: 40.0, axes: 2, ..ORDINARY });
    let played = retargeted(&walker(ORDINARY), &character);
    let (rest, pose) = (Pose::rest(&played), pose_at(&played, 0, 0.25));
    let roll = |node| {
        degrees(Quat::from_array(rest.transform(node).rotation), Quat::from_array(pose.transform(node).rotation))
    };
    assert_near([roll(character.limbs[0][2]), roll(character.twists[0])], [60.0, 30.0], 1.0);
}

#[test]
fn one_motion_plays_on_characters_that_do_not_hold_it() {
    let (motion, character) = (walker(ORDINARY).scene(), Person::new(Build { lengths: TALL, axes: 3, ..ORDINARY }));
    let (scene, baked) = (character.scene(), character.scene().with_clips_of(&motion, "walk").unwrap());
    let (mut retargeting, mut pose) = (Retargeting::new(&motion, &scene).unwrap(), Pose::rest(&scene));
    let mut planted = None;
    for time in (0..=30).map(|frame| frame as f32 / 30.0) {
        retargeting.apply(&pose_at(&motion, 0, time), &mut pose);
        for [.., hand] in &character.limbs[..2] {
            assert_near(place(&pose, *hand), place(&pose_at(&baked, 0, time), *hand), 0.005);
        }
        let foot = place(&pose, character.limbs[2][2]);
        if time <= 0.4 {
            assert_near(foot, *planted.get_or_insert(foot), 1e-3);
        }
    }
    assert!(scene.clips.is_empty());
}

#[test]
fn a_skeleton_that_is_no_humanoid_keeps_its_lengths_and_axes() {
    let tail = |axis: Vec3, length: f32| {
        let mut data = SceneData::new();
        let base = add_node(&mut data, "base", None, [0.0; 3]);
        data[base].transform.rotation = Quat::from_rotation_arc(axis, Vec3::X).into();
        let middle = add_node(&mut data, "middle", Some(base), (axis * length).into());
        add_node(&mut data, "last", Some(middle), (axis * length).into());
        data
    };
    let mut motion = tail(Vec3::X, 1.0);
    add_clip(&mut motion, "wag", [(Target::Rotation(Id::new(1)), linear(&[0.0, 1.0], &[turn(2, 0.0), turn(2, 90.0)]))]);
    let played = tail(Vec3::Z, 3.0).build().unwrap().with_clips_of(&motion.build().unwrap(), "wag").unwrap();
    assert_near(place(&pose_at(&played, 0, 1.0), Id::new(2)), [3.0, 3.0, 0.0], 1e-4);
}

#[test]
fn a_poor_match_is_an_error_and_a_map_can_be_edited() {
    let (desk, motion, character) = (Desk::new(), walker(ORDINARY), Person::new(Build { naming: 8, ..ORDINARY }));
    let mut stump = leg();
    stump.data[stump.hip].name = Some("Hips".into());
    for (name, scene) in
        [("walk.glb", motion.scene()), ("hero.glb", character.scene()), ("stump.glb", stump.data.build().unwrap())]
    {
        desk.save(name, &scene);
    }
    let [_, error] = desk.run("convert stump.glb out.glb --animations walk.glb", 1);
    assert!(error.contains("walk.glb: the skeletons do not match") && error.contains("--bone-map"), "{error}");

    let mut map: serde_json::Value = serde_json::from_str(&desk.run("bones hero.glb walk.glb", 0)[0]).unwrap();
    let bones = map["humanoid"].as_array_mut().unwrap();
    let head = bones.iter().position(|entry| entry["bone"] == "head").unwrap();
    assert_eq!(
        (&bones[head]["motion"], &bones[head]["character"]),
        (&"mixamorig:Head".into(), &character.head.index().into())
    );
    bones.remove(head);
    desk.put("map.json", format!("\u{feff}{map}\r\n"));
    desk.run("convert hero.glb out.glb --animations walk.glb --bone-map map.json", 0);
    let targets: Vec<_> = desk.load("out.glb").clips[0].targets().collect();
    assert!(
        targets.contains(&Target::Rotation(character.chest)) && !targets.contains(&Target::Rotation(character.head))
    );

    desk.put("map.json", map.to_string().replace("LeftForeArm", "Elbow"));
    let [_, error] = desk.run("convert hero.glb out.glb --animations walk.glb --bone-map map.json", 1);
    assert!(error.contains("map.json: humanoid[7].motion: there is no node \"mixamorig:Elbow\""), "{error}");
}

#[test]
fn faults_in_a_walk_are_found() {
    let sound = || Person::new(ORDINARY).with_walk();
    let warnings = |person: Person| {
        Vec::from_iter(diagnose(&person.scene()).into_iter().filter(|found| found.severity == Severity::Warning))
    };
    assert_eq!(warnings(sound()), []);
    let turned =
        |key: &mut [f32; 4], degrees| *key = (Quat::from_array(*key) * Quat::from_array(turn(0, degrees))).into();
    let (thigh, hand, hips) = (sound().limbs[2][0], sound().limbs[0][2], sound().hips);
    let scale_travel = |person: &mut Person, by: Vec3| {
        person.change_keys::<3>(Target::Translation(hips), |keys| {
            keys.iter_mut().for_each(|key| *key = (Vec3::from(*key) * by).into())
        })
    };
    type Fault<'a> = &'a dyn Fn(&mut Person);
    let faults: [(&str, Fault); 7] = [
        ("LOOP_POPS", &|person| person.change_keys(Target::Rotation(thigh), |keys| turned(&mut keys[30], 113.0))),
        ("KEY_SPIKE", &|person| person.change_keys(Target::Rotation(thigh), |keys| turned(&mut keys[12], 170.0))),
        ("CLIP_UNITS_MISMATCH", &|person| scale_travel(person, Vec3::splat(100.0))),
        ("FEET_SLIDE", &|person| scale_travel(person, Vec3::new(1.0, 1.0, 1.6))),
        ("BONE_STRETCHED", &|person| {
            let (long, clip) =
                (person.data[hand].transform.translation.map(|part| 6.0 * part), &mut person.data.clips[0]);
            clip.channels.push(Channel::new(Target::Translation(hand), clip.curves.len()));
            clip.curves.push(linear(&[0.0, 1.0], &[long; 2]));
        }),
        ("BONE_STRETCHED", &|person| person.data[hand].transform.translation[0] *= 6.0),
        ("WEIGHTS_STRAY", &|person| {
            let (foot, mesh) = (person.limbs[2][2], &mut person.data.meshes[0].primitives[0]);
            let mut joints: Vec<_> = mesh
                .vertices
                .get(&Attribute::Joints(0))
                .unwrap()
                .floats::<4>()
                .iter()
                .map(|four| four.map(|joint| joint as u16))
                .collect();
            joints[3 * hand.index()][0] = foot.index() as u16 - 1;
            add_weights(mesh, 0, joints, vec![[1.0, 0.0, 0.0, 0.0]; mesh.vertices.len()]);
        }),
    ];
    for (code, plant) in faults {
        let mut person = sound();
        plant(&mut person);
        let found = warnings(person);
        assert!(codes(&found).contains(&code), "{code}: {found:#?}");
    }
}

#[test]
fn control_bones_and_clips_named_as_poses_get_no_note() {
    for (bone, clip, expected) in
        [("Spare", "Wave", &["JOINT_WITHOUT_WEIGHTS", "CLIP_CONSTANT"][..]), ("kneeIK.l", "T-Pose", &[])]
    {
        let mut leg = leg();
        let spare = add_node(&mut leg.data, bone, Some(leg.hip), [0.0; 3]);
        leg.data.skins[0].joints.push(spare);
        leg.data.skins[0].inverse_binds = None;
        leg.data[leg.knee].transform = Transform::IDENTITY;
        let bend = |node, degrees| (Target::Rotation(node), linear(&[0.0, 1.0], &[turn(0, 0.0), turn(0, degrees)]));
        add_clip(&mut leg.data, "Kick", [bend(leg.knee, 40.0), bend(spare, 40.0)]);
        add_clip(&mut leg.data, clip, [bend(leg.knee, 0.0)]);
        assert_eq!(codes(&diagnose(&leg.data.build().unwrap())), expected);
    }
}
