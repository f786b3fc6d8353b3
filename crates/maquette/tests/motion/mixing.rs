use maquette::*;
use proptest::prelude::*;

use crate::fixtures::*;

/// A leg with a mixer, whose actions play the clips that `channels` gives, in order.
struct Player<const N: usize> {
    mixer: Mixer,
    pose: Pose,
    actions: [Id<Action>; N],
    hip: Id<Node>,
    knee: Id<Node>,
}

fn player<const N: usize>(channels: impl FnOnce(Id<Node>, Id<Node>) -> [Vec<(Target, Curve)>; N]) -> Player<N> {
    let Leg { mut data, hip, knee, .. } = leg();
    let clips = channels(hip, knee).map(|channels| add_clip(&mut data, "clip", channels));
    let scene = data.build().unwrap();
    let mut mixer = Mixer::new(&scene);
    Player { actions: clips.map(|clip| mixer.add(clip)), mixer, pose: Pose::rest(&scene), hip, knee }
}

impl<const N: usize> Player<N> {
    /// The hip's X after `seconds` more.
    fn after(&mut self, seconds: f32) -> f32 {
        self.mixer.update(seconds, &mut self.pose);
        self.pose.transform(self.hip).translation[0]
    }
}

/// Moves `node` along X from `from` to `to` between the two `times`.
fn slide(node: Id<Node>, times: [f32; 2], from: f32, to: f32) -> (Target, Curve) {
    (Target::Translation(node), linear(&times, &[[from, 0.0, 0.0], [to, 0.0, 0.0]]))
}

fn hold(node: Id<Node>, x: f32) -> (Target, Curve) {
    slide(node, [0.0, 1.0], x, x)
}

fn ramp(repeat: Repeat, speed: f32) -> (Player<1>, Id<Action>) {
    let mut player = player(|hip, _| [vec![slide(hip, [1.0, 3.0], 0.0, 2.0)]]);
    let [action] = player.actions;
    (player.mixer[action].repeat, player.mixer[action].speed) = (repeat, speed);
    player.mixer.play(action);
    (player, action)
}

#[test]
fn once_holds_its_end_and_tells_of_it_once() {
    for (speed, midway, end) in [(1.0, 1.5, 2.0), (-1.0, 0.5, 0.0)] {
        let (mut player, action) = ramp(Repeat::Once, speed);
        assert_eq!((player.after(1.5), player.mixer.events()), (midway, &[][..]));
        assert_eq!((player.after(1.0), player.mixer.events()), (end, &[Event::Finished(action)][..]));
        assert_eq!((player.after(1.0), player.mixer.events()), (end, &[][..]));
    }
}

#[test]
fn loops_are_counted_in_both_directions() {
    for (speed, first, later) in [(2.0, 0.5, 1.5), (-2.0, 1.5, 0.5)] {
        let (mut player, action) = ramp(Repeat::Loop, speed);
        assert_eq!((player.after(0.25), player.mixer.events()), (first, &[][..]));
        assert_eq!((player.after(3.5), player.mixer.events()), (later, &[Event::Looped(action, 3)][..]));
    }
}

#[test]
fn ping_pong_turns_round_at_each_end() {
    let (mut player, action) = ramp(Repeat::PingPong, 1.0);
    assert_eq!((player.after(2.0), player.mixer.events()), (2.0, &[Event::Looped(action, 1)][..]));
    assert_eq!((player.after(0.5), player.mixer.events()), (1.5, &[][..]));
    assert_eq!((player.after(2.0), player.mixer.events()), (0.5, &[Event::Looped(action, 1)][..]));
}

#[test]
fn pausing_seeking_stopping_and_nonsense() {
    let (mut player, action) = ramp(Repeat::Loop, 1.0);
    player.mixer[action].paused = true;
    player.mixer[action].seek(2.25);
    assert_eq!((player.after(5.0), player.mixer[action].time()), (1.25, 2.25));
    (player.mixer[action].paused, player.mixer[action].speed) = (false, f32::NAN);
    assert_eq!([1.0, f32::NAN].map(|seconds| player.after(seconds)), [1.25; 2]);
    player.mixer.stop(action);
    assert_eq!(player.after(0.1), 0.0);
}

#[test]
fn weights_over_one_are_scaled_down_and_under_one_leave_room_for_rest() {
    let mut player = player(|hip, _| [vec![hold(hip, 4.0)], vec![hold(hip, 8.0)]]);
    player.actions.into_iter().for_each(|action| player.mixer.play(action));
    for (weights, expected) in [([3.0, 1.0], 5.0), ([0.25, 0.25], 3.0), ([0.5, 0.0], 2.0), ([f32::NAN, 1.0], 8.0)] {
        player.actions.into_iter().zip(weights).for_each(|(action, weight)| player.mixer[action].weight = weight);
        assert_eq!([player.after(0.1), player.after(0.1)], [expected; 2]);
    }
}

#[test]
fn in_a_crossfade_what_a_clip_does_not_animate_holds_its_rest_value() {
    let bend = |knee| (Target::Rotation(knee), linear(&[0.0], &[turn(0, 120.0)]));
    let mut player = player(|hip, knee| [vec![hold(hip, 4.0)], vec![bend(knee)]]);
    let [stand, kneel] = player.actions;
    player.mixer.play(stand);
    player.mixer.crossfade(kneel, 2.0);
    assert_eq!(player.after(0.5), 3.0);
    assert_near(player.pose.transform(player.knee).rotation, turn(0, 30.0), 1e-3);
    assert_eq!((player.after(2.0), player.mixer[stand].is_playing()), (0.0, false));
    assert_near(player.pose.transform(player.knee).rotation, turn(0, 120.0), 1e-6);
}

#[test]
fn a_fade_that_cuts_into_another_does_not_jump() {
    let mut player = player(|hip, _| [4.0, 8.0, 16.0].map(|x| vec![hold(hip, x)]));
    let [first, second, third] = player.actions;
    player.mixer.play(first);
    player.mixer.crossfade(second, 1.0);
    assert_eq!(player.after(0.5), 6.0);
    player.mixer.crossfade(third, 1.0);
    assert_near([0.0, 0.5, 0.5].map(|seconds| player.after(seconds)), [6.0, 11.0, 16.0], 1e-5);
}

#[test]
fn a_crossfade_in_step_keeps_the_phases_together_and_then_lets_go() {
    let mut player = player(|hip, _| [vec![slide(hip, [0.0, 2.0], 0.0, 1.0)], vec![slide(hip, [0.0, 0.5], 0.0, 1.0)]]);
    let [walk, run] = player.actions;
    player.mixer.play(walk);
    player.after(0.5);
    player.mixer.crossfade_in_step(run, 0.5);
    for _ in 0..4 {
        player.after(0.125);
        assert_near([player.mixer[walk].phase()], [player.mixer[run].phase()], 1e-6);
    }
    // A quarter, and then half a second at the mean of 0.5 and 2 cycles a second.
    assert_near([player.after(0.0), player.after(0.125)], [0.875, 0.125], 1e-5);
}

#[test]
fn a_masked_layer_covers_only_its_subtree() {
    let mut player = player(|hip, knee| [1.0, 5.0].map(|x| vec![hold(hip, x), hold(knee, x)]));
    let [body, upper] = player.actions;
    player.mixer[upper].mask = Some(Mask::subtree(player.pose.scene(), player.knee));
    (player.mixer[upper].layer, player.mixer[upper].weight) = (1, 0.5);
    [upper, body].into_iter().for_each(|action| player.mixer.play(action));
    assert_eq!((player.after(0.1), player.pose.transform(player.knee).translation[0]), (1.0, 3.0));
}

#[test]
fn an_additive_layer_adds_its_change_and_does_not_pile_up() {
    let channels = |hip, x: [f32; 2], degrees: [f32; 2], scales: [f32; 2]| {
        let rotation = (Target::Rotation(hip), linear(&[0.0, 1.0], &degrees.map(|degrees| turn(0, degrees))));
        vec![
            slide(hip, [0.0, 1.0], x[0], x[1]),
            rotation,
            (Target::Scale(hip), linear(&[0.0, 1.0], &scales.map(|s| [s; 3]))),
        ]
    };
    let mut player = player(|hip, _| {
        [channels(hip, [1.0; 2], [30.0; 2], [3.0; 2]), channels(hip, [5.0, 9.0], [10.0, 50.0], [2.0, 6.0])]
    });
    let [base, nod] = player.actions;
    [base, nod].into_iter().for_each(|action| player.mixer.play(action));
    for (blend, x, degrees, scale) in [(Blend::Additive, 3.0, 50.0, 6.0), (Blend::AdditiveFromRest, 8.0, 60.0, 12.0)] {
        player.mixer[nod].blend = blend;
        player.mixer[nod].seek(0.5);
        assert_eq!([player.after(0.0), player.after(0.0)], [x; 2]);
        assert_near(player.pose.transform(player.hip).rotation, turn(0, degrees), 1e-5);
        assert_near(player.pose.transform(player.hip).scale, [scale; 3], 1e-5);
    }
}

#[test]
fn a_material_fades_like_any_other_channel() {
    let mut data = SceneData::new();
    let paint = data.add(Material::default());
    let clips = [0.0, 0.4].map(|value| {
        add_clip(&mut data, "paint", [(Target::Factor(paint, Factor::Metallic), linear(&[0.0], &[[value]]))])
    });
    let scene = data.build().unwrap();
    let (mut mixer, mut pose) = (Mixer::new(&scene), Pose::rest(&scene));
    let [dull, shiny] = clips.map(|clip| mixer.add(clip));
    mixer.play(dull);
    mixer.crossfade(shiny, 1.0);
    mixer.update(0.25, &mut pose);
    assert_near(pose.material(paint).factor(Factor::Metallic), [0.1], 1e-6);
}

#[test]
fn travel_in_a_fade_is_blended_whatever_the_frame_rate() {
    for frames in [1, 7, 60] {
        let mut player = player(|hip, _| [1.0, 3.0].map(|speed| vec![slide(hip, [0.0, 0.4], 0.0, 0.4 * speed)]));
        player.mixer.set_root_motion(RootMotion::Travel(player.hip));
        player.mixer.play(player.actions[0]);
        player.mixer.crossfade(player.actions[1], 1.0);
        let mut travelled = 0.0;
        for _ in 0..frames {
            assert_eq!(player.after(2.0 / frames as f32), 0.0);
            travelled += player.mixer.root_step().translation[0];
        }
        assert_near([travelled], [2.0 + 3.0], 1e-4);
    }
}

/// Hips that bob along a curve and turn by `degrees`, in an armature that is tipped over and in centimetres.
fn curved_walk(travel: [f32; 2], degrees: f32) -> (Scene, Id<Node>) {
    let mut data = SceneData::new();
    let armature = add_node(&mut data, "armature", None, [0.0; 3]);
    data[armature].transform = Transform { translation: [0.3, 0.0, 0.0], rotation: turn(0, -90.0), scale: [0.01; 3] };
    let hips = add_node(&mut data, "hips", Some(armature), [0.0; 3]);
    add_node(&mut data, "hand", Some(hips), [40.0, 10.0, 20.0]);
    let (times, [x, y]) = ([0.0, 0.25, 0.5, 1.0], travel.map(|metres| metres * 100.0));
    let places = [[5.0, 0.0, 90.0], [x * 0.1, y * 0.4, 95.0], [x * 0.6, y * 0.5, 85.0], [5.0 + x, y, 90.0]];
    let turns = [0.0, 0.3, 0.6, 1.0].map(|share| turn(2, 20.0 + share * degrees));
    add_clip(
        &mut data,
        "walk",
        [(Target::Translation(hips), linear(&times, &places)), (Target::Rotation(hips), linear(&times, &turns))],
    );
    (data.build().unwrap(), hips)
}

/// The steps of playing for `seconds` at `speed` in `frames` updates, put together, and the pose at the end.
fn walked(scene: &Scene, hips: Id<Node>, seconds: f32, speed: f32, frames: u32) -> (RootStep, Pose) {
    let (mut mixer, mut pose, mut total) = (Mixer::new(scene), Pose::rest(scene), RootStep::default());
    mixer.set_root_motion(RootMotion::TravelAndTurn(hips));
    let action = mixer.add(Id::new(0));
    mixer[action].speed = speed;
    mixer.play(action);
    for _ in 0..frames {
        mixer.update(seconds / frames as f32, &mut pose);
        total = total.then(mixer.root_step());
    }
    (total, pose)
}

proptest! {
    #![proptest_config(crate::sampling::seeded())]

    #[test]
    fn root_motion_over_n_loops_is_n_times_one_loop(
        travel in prop::array::uniform2(-2f32..2.0), degrees in -400f32..400.0, loops in 1..6u32, frames in 1..50u32,
    ) {
        let (scene, hips) = curved_walk(travel, degrees);
        let (one, all) = (walked(&scene, hips, 1.0, 1.0, 1).0, walked(&scene, hips, loops as f32, 1.0, frames).0);
        let expected = (0..loops).fold(RootStep::default(), |total, _| total.then(one));
        assert_near([one.turn, all.turn], [degrees.to_radians(), degrees.to_radians() * loops as f32], 1e-3);
        assert_near(all.translation, expected.translation, 1e-3);
        assert_near(all.then(walked(&scene, hips, loops as f32, -1.0, frames).0).translation, [0.0; 3], 2e-3);
    }

    /// Two clips without masks are blended by code of their own. A mask that leaves nothing out gives the general code.
    #[test]
    fn two_clips_blend_alike_with_and_without_a_full_mask(
        angles in prop::collection::vec(-360f32..360.0, 11), weights in prop::array::uniform2(0.3f32..1.5), travels: bool,
    ) {
        let mut data = SceneData::new();
        let mut parent = None;
        let joints = [(); 11].map(|()| *parent.insert(add_node(&mut data, "joint", parent, [0.0, 0.1, 0.0])));
        joints.iter().for_each(|&joint| data[joint].transform.rotation = turn(1, 25.0));
        let clips = [(0..9, 1.0), (2..11, -0.7), (0..5, 0.4)].map(|(moved, gain)| {
            let turns = moved.clone().map(|at| {
                let keys = [turn(at % 3, angles[at] * gain), turn((at + 1) % 3, 40.0)];
                (Target::Rotation(joints[at]), linear(&[0.0, 1.0], &keys))
            });
            let slides = moved.step_by(2).map(|at| slide(joints[at], [0.0, 1.0], 0.0, gain));
            add_clip(&mut data, "clip", turns.chain(slides))
        });
        let scene = data.build().unwrap();
        let [paired, general] = [None, Some(Mask::subtree(&scene, joints[0]))].map(|mask| {
            let (mut mixer, mut pose, mut worlds) = (Mixer::new(&scene), Pose::rest(&scene), Vec::new());
            mixer.set_root_motion(if travels { RootMotion::TravelAndTurn(joints[0]) } else { RootMotion::Off });
            let actions = clips.map(|clip| mixer.add(clip));
            for pair in [[0, 1], [1, 2], [0, 2]] {
                actions.iter().for_each(|&action| mixer.stop(action));
                for (action, weight) in pair.map(|at| actions[at]).into_iter().zip(weights) {
                    (mixer[action].weight, mixer[action].mask) = (weight, mask.clone());
                    mixer.play(action);
                }
                for _ in 0..2 {
                    mixer.update(0.3, &mut pose);
                    worlds.extend_from_slice(pose.worlds().as_flattened().as_flattened());
                }
            }
            worlds
        });
        assert_near(paired, general, 1e-4);
    }

    #[test]
    fn steps_and_the_pose_in_place_add_up_to_the_clip(
        travel in prop::array::uniform2(-2f32..2.0), degrees in -400f32..400.0, seconds in 0f32..0.99,
    ) {
        let ((scene, hips), hand) = (curved_walk(travel, degrees), Id::new(2));
        let ((total, in_place), mut plain) = (walked(&scene, hips, seconds, 1.0, 5), Pose::rest(&scene));
        plain.sample(Id::new(0), seconds);
        assert_near(place(&in_place, hips), [0.35, place(&plain, hips)[1], 0.0], 1e-5);
        let (model, local) = (total.apply(Transform::IDENTITY).to_matrix(), in_place.world(hand)[3]);
        let carried = [0, 1, 2].map(|axis| (0..4).map(|column| model[column][axis] * local[column]).sum());
        assert_near(carried, place(&plain, hand), 1e-4);
    }
}

#[test]
fn a_crowd_on_all_cores_equals_one_by_one() {
    let (scene, _) = curved_walk([1.0, 2.0], 90.0);
    let mixer = |index: usize| {
        let mut mixer = Mixer::new(&scene);
        let action = mixer.add(Id::new(0));
        mixer[action].speed = index as f32 / 5000.0;
        mixer.play(action);
        mixer
    };
    let (mut mixers, mut poses): (Vec<_>, Vec<_>) = (0..5000).map(|index| (mixer(index), Pose::rest(&scene))).unzip();
    Mixer::update_all(&mut mixers, 0.9, &mut poses);
    for (index, together) in poses.iter().enumerate() {
        let mut alone = Pose::rest(&scene);
        mixer(index).update(0.9, &mut alone);
        assert_eq!(alone.worlds(), together.worlds());
    }
}
