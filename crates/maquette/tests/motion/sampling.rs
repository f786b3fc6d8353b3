//! Expected values are worked out from the formulas of glTF 2.0, appendix C.

use maquette::Interpolation::{CubicSpline, Linear, Step};
use maquette::*;
use proptest::prelude::*;

use crate::fixtures::*;

/// One node's transform at each of `times`, when `curve` drives the property that `target` makes.
fn sampled<const N: usize>(target: fn(Id<Node>) -> Target, curve: Curve, times: [f32; N]) -> [Transform; N] {
    let mut data = SceneData::new();
    let node = add_node(&mut data, "node", None, [0.0; 3]);
    let clip = add_clip(&mut data, "clip", [(target(node), curve)]);
    let mut pose = Pose::rest(&data.build().unwrap());
    times.map(|time| {
        pose.sample(clip, time);
        pose.transform(node)
    })
}

#[test]
fn steps_hold_until_the_next_key() {
    let steps = curve(Step, &[1.0, 2.0, 4.0], &[1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 3.0, 0.0, 0.0]);
    let found = sampled(Target::Translation, steps, [0.0, 1.999, 2.0, 3.999, 4.0, 9.0]);
    assert_eq!(found.map(|transform| transform.translation[0]), [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
}

#[test]
fn lines_clamp_outside_their_keys_whatever_the_time() {
    let line = linear(&[2.0, 6.0], &[[1.0; 3], [3.0; 3]]);
    let found = sampled(Target::Scale, line, [0.0, 3.0, 7.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    assert_eq!(found.map(|transform| transform.scale[1]), [1.0, 1.5, 3.0, 1.0, 3.0, 1.0]);
}

#[test]
fn one_key_holds_for_ever() {
    let spline = curve(CubicSpline, &[1.0], &[9.0, 9.0, 9.0, 1.0, 2.0, 3.0, 9.0, 9.0, 9.0]);
    for one in [spline, linear(&[1.0], &[[1.0, 2.0, 3.0]])] {
        assert_eq!(sampled(Target::Translation, one, [0.0, 5.0]).map(|at| at.translation), [[1.0, 2.0, 3.0]; 2]);
    }
}

#[test]
fn rotations_keep_an_even_speed_along_the_shorter_arc() {
    let far = turn(2, 170.0);
    for end in [far, far.map(|number| -number)] {
        let [found] = sampled(Target::Rotation, linear(&[0.0, 1.0], &[turn(2, 0.0), end]), [0.25]);
        assert_near(found.rotation, turn(2, 42.5), 1e-6);
    }
}

#[test]
fn spline_tangents_scale_by_the_gap_between_keys() {
    // With t = 0.25 and a gap of 2: 0.84375 * 1 + 2 * 0.140625 * 4 + 0.15625 * 3 + 2 * -0.046875 * -2.
    let keys = [7.0, 1.0, 4.0, -2.0, 3.0, 7.0].map(|x| [x, 0.0, 0.0]);
    let found = sampled(Target::Translation, curve(CubicSpline, &[1.0, 3.0], keys.as_flattened()), [0.0, 1.5, 5.0]);
    assert_near(found.map(|transform| transform.translation[0]), [1.0, 2.625, 3.0], 1e-6);
}

#[test]
fn a_spline_of_rotations_is_normalised_even_through_zero() {
    let spline = |end: [f32; 4]| {
        curve(CubicSpline, &[0.0, 1.0], [[0.0; 4], turn(0, 0.0), [0.0; 4], [0.0; 4], end, [0.0; 4]].as_flattened())
    };
    assert_near(sampled(Target::Rotation, spline(turn(0, 90.0)), [0.5])[0].rotation, turn(0, 45.0), 1e-6);
    assert_eq!(sampled(Target::Rotation, spline([0.0, 0.0, 0.0, -1.0]), [0.5])[0].rotation, turn(0, 0.0));
}

#[test]
fn normalised_integers_are_keys_too() {
    let values = Blob::from_values(vec![0i16, 0, 0, 32767, 0, 23170, 0, 23170]);
    let values = Stream::packed(values, Format::normalized(Component::I16, 4));
    let [found] = sampled(Target::Rotation, Curve::new(Stream::from_scalars(vec![0.0, 1.0]), values, Linear), [0.5]);
    assert_near(found.rotation, turn(1, 45.0), 1e-6);
}

#[test]
fn a_cubic_key_of_weights_is_all_in_tangents_then_all_values_then_all_out_tangents() {
    let (mut data, mut square) = (SceneData::new(), grid(1));
    square.targets = vec![Vertices::new().with(Attribute::Position, Stream::zeros(4, Format::float(3))); 5];
    let node = add_mesh_node(&mut data, square);
    let rows = [[9.0; 5], [0.0; 5], [0.0, 0.0, 0.0, 0.0, 4.0], [0.0; 5], [1.0, 2.0, 3.0, 4.0, 5.0], [9.0; 5]];
    let clip =
        add_clip(&mut data, "smile", [(Target::Weights(node), curve(CubicSpline, &[0.0, 1.0], rows.as_flattened()))]);
    let mut pose = Pose::rest(&data.build().unwrap());
    pose.sample(clip, 0.5);
    assert_near(pose.morph_weights(node), [0.5, 1.0, 1.5, 2.0, 3.0], 1e-6);
}

#[test]
fn another_clip_puts_back_what_it_does_not_animate_and_overrides_move_children() {
    let Leg { mut data, hip, knee, .. } = leg();
    let lift = add_clip(&mut data, "lift", [(Target::Translation(hip), linear(&[0.0], &[[0.0, 2.0, 0.0]]))]);
    let bend = add_clip(&mut data, "bend", [(Target::Rotation(knee), linear(&[0.0], &[turn(0, 10.0)]))]);
    let mut pose = Pose::rest(&data.build().unwrap());
    pose.sample(lift, 0.0);
    assert_eq!(place(&pose, knee), [0.0, 2.5, 0.0]);
    pose.sample(bend, 0.0);
    assert_eq!(place(&pose, knee), [0.0, 0.5, 0.0]);

    let before = pose.revision();
    pose.set_transform(hip, Transform { translation: [f32::NAN; 3], rotation: turn(2, 90.0), scale: [2.0; 3] });
    assert_near(place(&pose, knee), [-1.0, 0.0, 0.0], 1e-6);
    assert_ne!(pose.revision(), before);
    assert_ne!(pose.clone().revision(), pose.revision());
}

#[test]
fn pointers_change_this_pose_and_not_the_scene() {
    let Leg { mut data, hip, knee, .. } = leg();
    let image = data.add(Image::default());
    let paint = data.add(Material::default().with_texture(Slot::BaseColor, TextureRef::new(image)));
    let lamp = data.add(Light::new(LightKind::Point, 1.0));
    let ramp = |from: f32, to: f32| linear(&[0.0, 1.0], &[[from], [to]]);
    let channels = [
        (Target::Factor(paint, Factor::Roughness), ramp(0.0, 0.5)),
        (Target::Uv(paint, Slot::BaseColor, UvProperty::Offset), linear(&[0.0, 1.0], &[[0.0; 2], [2.0, 4.0]])),
        (Target::Light(lamp, LightProperty::Intensity), ramp(10.0, 20.0)),
        (Target::Visible(hip), curve(Step, &[0.0, 0.4], &[1.0, 0.0])),
    ];
    let (clip, empty) = (add_clip(&mut data, "all", channels), add_clip(&mut data, "none", []));
    let scene = data.build().unwrap();
    let mut pose = Pose::rest(&scene);
    pose.sample(clip, 0.5);
    assert_eq!(pose.material(paint).scalar(Factor::Roughness), 0.25);
    assert_eq!(pose.material(paint).texture(Slot::BaseColor).unwrap().transform.offset, [1.0, 2.0]);
    assert_eq!((pose.light(lamp).intensity, pose.is_shown(knee)), (15.0, false));
    assert_eq!(scene[paint].scalar(Factor::Roughness), 1.0);
    pose.sample(empty, 0.0);
    assert_eq!((pose.material(paint), pose.light(lamp).intensity, pose.is_shown(knee)), (&scene[paint], 1.0, true));
}

#[test]
fn huge_keys_never_put_a_nan_in_a_pose() {
    let Leg { mut data, hip, knee, .. } = leg();
    let huge = || curve(CubicSpline, &[0.0, 3e38], &[3e38, -3e38, 3e38].repeat(6));
    let clip = add_clip(
        &mut data,
        "huge",
        [Target::Scale(hip), Target::Scale(knee), Target::Translation(knee)].map(|t| (t, huge())),
    );
    let mut pose = Pose::rest(&data.build().unwrap());
    pose.sample(clip, 1e38);
    assert!(pose.worlds().as_flattened().as_flattened().iter().all(|number| number.is_finite()));
}

#[test]
fn clips_and_channels_are_found_and_a_miss_lists_the_clips() {
    let Leg { mut data, hip, knee, .. } = leg();
    add_clip(&mut data, "Take 001", [(Target::Scale(hip), linear(&[0.0, 1.0], &[[1.0; 3]; 2]))]);
    let walk =
        add_clip(&mut data, "walk", [(Target::Rotation(knee), linear(&[0.0, 1.0], &[turn(0, 0.0), turn(0, 9.0)]))]);
    let scene = data.build().unwrap();
    assert_eq!((scene.find_clip("walk"), scene.clip_at(1), scene.default_clip()), (Ok(walk), Ok(walk), Some(walk)));
    assert!(
        scene[walk].channel(Target::Rotation(knee)).is_some() && scene[walk].channel(Target::Rotation(hip)).is_none()
    );
    let message = scene.find_clip("run").unwrap_err().to_string();
    assert_eq!(message, r#"there is no clip called "run"; the clips are 0 "Take 001", 1 "walk""#);
}

#[test]
fn a_clip_is_found_without_its_armatures_name_unless_that_is_ambiguous() {
    let Leg { mut data, hip, .. } = leg();
    let clips = ["Rig|Run", "Rig|Rerun", "Rig|Jump", "Jump", "Rig|Idle", "Prop|Idle"]
        .map(|name| add_clip(&mut data, name, [(Target::Scale(hip), linear(&[0.0, 1.0], &[[1.0; 3]; 2]))]));
    let found = ["Run", "Jump", "Idle", "run"].map(|name| data.find_clip(name).ok());
    assert_eq!(found, [Some(clips[0]), Some(clips[3]), None, None]);
}

#[test]
fn a_crowd_that_is_split_between_threads_poses_as_each_figure_does_alone() {
    let mut data = SceneData::new();
    let mut channels = Vec::new();
    let swing = linear(&[0.0, 1.0], &[turn(2, 0.0), turn(2, 120.0)]);
    let tips: Vec<_> = (0..12_000)
        .map(|figure| {
            let root = add_node(&mut data, "root", None, [0.0, 0.0, figure as f32]);
            let arm = add_node(&mut data, "arm", Some(root), [0.0, 1.0, 0.0]);
            channels.push((Target::Rotation(arm), swing.clone()));
            add_node(&mut data, "tip", Some(arm), [1.0, 0.0, 0.0])
        })
        .collect();
    let clip = add_clip(&mut data, "wave", channels);
    let mut pose = Pose::rest(&data.build().unwrap());
    pose.sample(clip, 0.375);
    let half = 0.5f32.sqrt();
    for (figure, &tip) in tips.iter().enumerate() {
        assert_near(place(&pose, tip), [half, 1.0 + half, figure as f32], 1e-5);
    }
}

fn slerp(from: [f32; 4], to: [f32; 4], t: f64) -> [f32; 4] {
    let [from, to] = [from, to].map(|key| key.map(f64::from));
    let dot: f64 = from.iter().zip(to).map(|(a, b)| a * b).sum();
    let angle = dot.abs().min(1.0).acos().max(1e-9);
    let weight = |t: f64| (angle * t).sin() / angle.sin();
    std::array::from_fn(|lane| (weight(1.0 - t) * from[lane] + dot.signum() * weight(t) * to[lane]) as f32)
}

fn quaternion() -> impl Strategy<Value = [f32; 4]> {
    prop::array::uniform4(-1f32..1.0).prop_filter_map("too short to normalise", |q| {
        let length = q.iter().map(|part| part * part).sum::<f32>().sqrt();
        (length > 0.1).then(|| q.map(|part| part / length))
    })
}

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_lane_is_true_to_slerp(
        pairs in prop::collection::vec([quaternion(), quaternion()], 1..11), t in 0f32..1.0,
    ) {
        let mut data = SceneData::new();
        let nodes: Vec<_> = pairs.iter().map(|_| add_node(&mut data, "joint", None, [0.0; 3])).collect();
        let curves = pairs.iter().map(|pair| linear(&[0.0, 1.0], pair));
        let channels = nodes.iter().copied().map(Target::Rotation).zip(curves);
        let clip = add_clip(&mut data, "clip", channels);
        let mut pose = Pose::rest(&data.build().unwrap());
        pose.sample(clip, t);
        for (node, [from, to]) in nodes.into_iter().zip(pairs) {
            let expected = Transform { rotation: slerp(from, to, t.into()), ..Transform::IDENTITY };
            assert_near(pose.transform(node).rotation, expected.rotation, 2e-6);
            assert_near(pose.world(node).as_flattened(), expected.to_matrix().as_flattened(), 1e-5);
        }
    }

    #[test]
    fn playing_with_a_cursor_equals_seeking(
        curves in prop::collection::vec((0..3usize, prop::collection::vec((0f32..0.5, quaternion()), 1..20)), 1..6),
        steps in prop::collection::vec(prop_oneof![0f32..0.1, -0.1f32..0.0, -3f32..3.0], 1..60),
    ) {
        let (mut data, mut channels, mut parent) = (SceneData::new(), Vec::new(), None);
        for (kind, keys) in curves {
            let node = add_node(&mut data, "joint", parent, [0.0, 1.0, 0.0]);
            let times = keys.iter().scan(0.0, |time, (gap, _)| Some(std::mem::replace(time, *time + gap)));
            let times: Vec<f32> = times.collect();
            let values: Vec<f32> = keys.iter().flat_map(|(_, key)| key.repeat(if kind == 2 { 3 } else { 1 })).collect();
            channels.push((Target::Rotation(node), curve([Step, Linear, CubicSpline][kind], &times, &values)));
            parent = Some(node);
        }
        let clip = add_clip(&mut data, "clip", channels);
        let scene = data.build().unwrap();
        let (mut played, mut time) = (Pose::rest(&scene), 0.0);
        for step in steps {
            let mut sought = Pose::rest(&scene);
            time += step;
            played.sample(clip, time);
            sought.sample(clip, time);
            prop_assert_eq!(played.worlds(), sought.worlds());
        }
    }
}
