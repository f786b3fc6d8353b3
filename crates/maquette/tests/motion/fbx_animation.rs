use maquette::*;

use crate::fbx_geometry::assert_bounds;
use crate::fbx_text::*;
use crate::fixtures::{assert_near, place, posed};

fn at(scene: &Scene, clip: usize, seconds: f32) -> Pose {
    let mut pose = Pose::rest(scene);
    pose.sample(Id::new(clip), seconds);
    pose
}

/// A wheel with a mark a metre along X, and one take in which one part of one of its properties has `keys`.
fn wheel(seconds: [f64; 2], property: (&str, &str), flags: u32, keys: &[(f64, f64)]) -> Fbx {
    let mut fbx = Fbx::default();
    let wheel = fbx.node("wheel", ROOT, &[]);
    fbx.node("mark", wheel, &[vector("Lcl Translation", [1.0, 0.0, 0.0])]);
    let take = fbx.take("roll", seconds);
    fbx.animate(take, wheel, property, flags, keys);
    fbx
}

const MARK: fn() -> Id<Node> = || Id::new(1);

#[test]
fn keys_many_turns_apart_play_every_turn() {
    // The faster one turns 450 degrees a frame.
    for degrees in [-720.0, 10_800.0] {
        let scene = wheel([0.0, 1.0], ("Lcl Rotation", "Z"), LINEAR, &[(0.0, 0.0), (1.0, degrees)]).load();
        for seconds in (0..100).map(|step| step as f32 / 100.0) {
            let (sin, cos) = (degrees as f32 * seconds).to_radians().sin_cos();
            assert_near(place(&at(&scene, 0, seconds), MARK()), [cos, sin, 0.0], 1e-3);
        }
    }
}

#[test]
fn a_baked_angle_that_wraps_round_does_not_spin_back() {
    let keys: Vec<_> = [170.0, 174.0, 178.0, -178.0, -174.0]
        .into_iter()
        .zip(0..)
        .map(|(angle, frame)| (f64::from(frame) / 24.0, angle))
        .collect();
    let scene = wheel([0.0, 4.0 / 24.0], ("Lcl Rotation", "Z"), LINEAR, &keys).load();
    assert_near(place(&at(&scene, 0, 2.5 / 24.0), MARK()), [-1.0, 0.0, 0.0], 1e-4);
}

#[test]
fn time_starts_with_the_take_which_lasts_past_its_keys_and_needless_keys_are_dropped() {
    let scene = wheel([-1.0, 5.0], ("Lcl Translation", "Y"), LINEAR, &[(0.0, 0.0), (2.0, 4.0)]).load();
    let clip = &scene.clips[0];
    assert_eq!((clip.name.as_deref(), clip.start, clip.end, clip.channels.len()), (Some("roll"), 0.0, 6.0, 1));
    assert_eq!(*clip.curves[0].times.flat_floats(), [0.0, 1.0, 3.0, 6.0]);
    assert_eq!(place(&at(&scene, 0, 1.5), MARK()), [1.0, 1.0, 0.0]);
}

#[test]
fn steps_stay_sharp_between_frames_too() {
    let mut fbx = wheel([0.0, 1.0], ("Lcl Translation", "Y"), CONSTANT, &[(0.0, 0.0), (0.51, 4.0)]);
    let heights = |scene: &Scene| [0.509, 0.51, 0.511].map(|seconds| place(&at(scene, 0, seconds), MARK())[1]);
    assert_eq!(
        (heights(&fbx.load()), fbx.load().clips[0].curves[0].interpolation),
        ([0.0, 4.0, 4.0], Interpolation::Step)
    );
    // Now the same channel has a part that glides.
    let curve = array("KeyTime", &[0, 46_186_158_000i64])
        + &array("KeyValueFloat", &[0, 1])
        + &array("KeyAttrFlags", &[LINEAR]);
    let curve = fbx.object(
        "AnimationCurve",
        "",
        "",
        &[],
        &(curve + &array("KeyAttrDataFloat", &[0; 4]) + &array("KeyAttrRefCount", &[2])),
    );
    fbx.connect_property(curve, curve - 2, "d|X");
    assert_eq!(
        (heights(&fbx.load()), fbx.load().clips[0].curves[0].interpolation),
        ([0.0, 4.0, 4.0], Interpolation::Linear)
    );
}

#[test]
fn a_scale_of_100_is_folded_away_and_skins_and_clips_still_agree() {
    let mut fbx = Fbx::default();
    fbx.settings = number("UnitScaleFactor", 1.0);
    let hundred = [vector("Lcl Scaling", [100.0; 3])];
    let (armature, body) = (fbx.node("armature", ROOT, &hundred), fbx.node("body", ROOT, &hundred));
    let (bone, mesh) =
        (fbx.node("bone", armature, &[vector("Lcl Translation", [0.0, 1.0, 0.0])]), fbx.square(body, &[]));
    fbx.skin(mesh, &[(bone, &[0, 1, 2, 3], &[1.0; 4], [0.0, -1.0, 0.0])]);
    let take = fbx.take("rise", [0.0, 1.0]);
    fbx.animate(take, bone, ("Lcl Translation", "Y"), LINEAR, &[(0.0, 1.0), (1.0, 3.0)]);
    let scene = fbx.load();
    scene.nodes.iter().for_each(|node| assert_near(node.transform.scale, [1.0; 3], 1e-6));
    assert_bounds(&Pose::rest(&scene), [0.0; 3], [1.0, 1.0, 0.0]);
    assert_bounds(&at(&scene, 0, 0.5), [0.0, 1.0, 0.0], [1.0, 2.0, 0.0]);
}

#[test]
fn an_animated_scale_that_is_not_inherited_still_moves_the_child() {
    let mut fbx = Fbx::default();
    let parent = fbx.node("parent", ROOT, &[vector("Lcl Scaling", [1.0; 3])]);
    let child = fbx.node("child", parent, &[integer("InheritType", 2), vector("Lcl Translation", [1.0, 0.0, 0.0])]);
    let take = fbx.take("stretch", [0.0, 1.0]);
    fbx.square(child, &[]);
    fbx.animate(take, parent, ("Lcl Scaling", "X"), LINEAR, &[(0.0, 1.0), (1.0, 5.0)]);
    assert_bounds(&at(&fbx.load(), 0, 0.5), [3.0, 0.0, 0.0], [4.0, 1.0, 0.0]);
}

#[test]
fn an_in_between_is_a_named_target_of_its_own() {
    let mut fbx = Fbx::default();
    let node = fbx.node("face", ROOT, &[]);
    let (mesh, take) = (fbx.square(node, &[]), fbx.take("talk", [0.0, 1.0]));
    let channel = fbx.blend_channel(
        mesh,
        "blendShape1.smile",
        &[("grin", 50.0, &[0], [0.0, 0.0, 4.0]), ("full", 100.0, &[0], [0.0, 0.0, 2.0])],
    );
    fbx.animate(take, channel, ("DeformPercent", "DeformPercent"), LINEAR, &[(0.0, 0.0), (1.0, 100.0)]);
    let scene = fbx.load();
    assert_eq!(
        scene.meshes[0].targets.iter().map(|target| target.name.as_deref().unwrap()).collect::<Vec<_>>(),
        ["grin", "smile"]
    );
    assert_near(
        [0.25, 0.5, 0.75, 1.0].map(|seconds| at(&scene, 0, seconds).bounds().max[2]),
        [2.0, 4.0, 3.0, 2.0],
        1e-5,
    );
}

#[test]
fn shading_follows_a_shape_that_has_no_normals_and_hard_edges_stay_hard() {
    let mut fbx = Fbx::default();
    let node = fbx.node("step", ROOT, &[]);
    let normals = layer("Normal", 0, "ByPolygon", "Normals", &[0.0, 0.0, 1.0, 0.0, -1.0, 0.0], None);
    let mesh = fbx.mesh(node, &[&SQUARE[..], &[[0.5, 0.0, -1.0]]].concat(), &[&[0, 1, 2, 3], &[1, 0, 4]], &[normals]);
    fbx.blend_channel(mesh, "tilt", &[("tilt", 100.0, &[2, 3], [0.0, 0.0, -1.0])]);
    let mut pose = Pose::rest(&fbx.load());
    pose.set_morph_weight(Id::new(0), 0, 1.0);
    let (normals, half) = (posed(&pose, Id::new(0)).normals.unwrap(), 0.5f32.sqrt());
    assert_near(normals.as_flattened(), [[0.0, half, half].repeat(4), [0.0, -1.0, 0.0].repeat(3)].concat(), 1e-6);
}

#[test]
fn visibility_is_played() {
    let mut fbx = Fbx::default();
    let node = fbx.node("flash", ROOT, &[number("Visibility", 0.0)]);
    let take = fbx.take("fire", [0.0, 1.0]);
    fbx.square(node, &[]);
    fbx.animate(take, node, ("Visibility", "Visibility"), CONSTANT, &[(0.0, 0.0), (0.25, 1.0), (0.5, 0.0)]);
    let scene = fbx.load();
    assert_eq!([0.2, 0.3, 0.6].map(|seconds| at(&scene, 0, seconds).is_shown(Id::new(0))), [false, true, false]);
    assert!(!Pose::rest(&scene).is_shown(Id::new(0)));
}

/// A Mixamo-like file: an empty take, then one called `mixamo.com`, and a mesh only if it is the character.
pub fn download(prefix: &str, height: Option<f64>) -> Fbx {
    let mut fbx = Fbx::default();
    let hips = fbx.node(&format!("{prefix}:Hips"), ROOT, &[vector("Lcl Translation", [0.0; 3])]);
    fbx.take("Take 001", [0.0, 3.0]);
    if let Some(height) = height {
        let (end, take) = (fbx.node(&format!("{prefix}:HeadTop_End"), hips, &[]), fbx.take("mixamo.com", [0.0, 1.0]));
        [hips, end]
            .into_iter()
            .for_each(|bone| fbx.animate(take, bone, ("Lcl Translation", "Y"), LINEAR, &[(0.0, 0.0), (1.0, height)]));
    } else {
        let body = fbx.node("body", ROOT, &[]);
        let mesh = fbx.square(body, &[]);
        fbx.skin(mesh, &[(hips, &[0, 1, 2, 3], &[1.0; 4], [0.0; 3])]);
    }
    fbx
}

#[test]
fn motions_without_a_mesh_join_their_character() {
    let jump = download("mixamorig9", Some(2.0)).load();
    assert_eq!((jump.clips.len(), jump.clips[0].channels.len(), jump.default_clip()), (2, 0, Some(Id::new(1))));
    let character = download("mixamorig", None).load().with_clips_of(&jump, "jump").unwrap();
    assert_bounds(&at(&character, character.find_clip("jump").unwrap().index(), 0.5), [0.0, 1.0, 0.0], [1.0, 2.0, 0.0]);
    assert!(character.findings[0].message.ends_with("mixamorig9:HeadTop_End"), "{:?}", character.findings);
}

#[test]
fn a_camera_and_a_light_follow_their_look_at_target() {
    let mut fbx = Fbx::default();
    let rail = fbx.node("rail", ROOT, &[vector("Lcl Translation", [0.0, 0.0, -4.0])]);
    let target = fbx.node("target", rail, &[]);
    let rig = fbx.node("rig", ROOT, &[vector("Lcl Rotation", [10.0, 20.0, 30.0])]);
    for (name, kind) in [("camera", "Camera"), ("lamp", "Light")] {
        let node = fbx.node(name, rig, &[vector("Lcl Rotation", [0.0, 70.0, 0.0])]);
        let attribute = fbx.object("NodeAttribute", name, kind, &[], "");
        fbx.connect(attribute, node);
        fbx.connect_property(target, node, "LookAtProperty");
    }
    let layer = fbx.take("pass", [0.0, 1.0]);
    fbx.animate(layer, target, ("Lcl Translation", "X"), LINEAR, &[(0.0, -3.0), (1.0, 3.0)]);
    let scene = fbx.load();
    let holders = || scene.all::<Node>().filter(|(_, node)| node.camera.is_some() || node.light.is_some());
    assert_eq!(holders().count(), 2);
    for (time, back) in [(None, [0.0, 0.0, 1.0]), (Some(0.0), [0.6, 0.0, 0.8]), (Some(0.75), [-0.351, 0.0, 0.936])] {
        let mut pose = Pose::rest(&scene);
        time.into_iter().for_each(|time| pose.sample(Id::new(0), time));
        for (id, _) in holders() {
            let [_, up, behind, _] = pose.world(id);
            assert_near([&up[..3], &behind[..3]].concat(), [[0.0, 1.0, 0.0], back].concat(), 2e-3);
        }
    }
}

#[test]
fn angles_that_are_baked_on_every_frame_take_the_short_way_between_frames() {
    // These two triples are rotations 20 degrees apart, on either side of gimbal lock.
    let (mut fbx, triples) = (Fbx::default(), [[0.0, 80.0, 0.0], [180.0, 80.0, 180.0]]);
    let (arm, take) = (fbx.node("arm", ROOT, &[]), fbx.take("punch", [0.0, 0.25]));
    fbx.node("fist", arm, &[vector("Lcl Translation", [1.0, 0.0, 0.0])]);
    for (axis, part) in ["X", "Y", "Z"].into_iter().enumerate() {
        let keys: Vec<_> = (0..=6).map(|frame| (frame as f64 / 24.0, triples[frame % 2][axis])).collect();
        fbx.animate(take, arm, ("Lcl Rotation", part), LINEAR, &keys);
    }
    let scene = fbx.load();
    (0..60).for_each(|step| assert_near([place(&at(&scene, 0, step as f32 / 240.0), MARK())[1]], [0.0], 1e-3));
}

#[test]
fn cameras_lights_and_materials_are_animated() {
    let (mut fbx, paint) =
        crate::fbx_materials::painted(&[vector("DiffuseColor", [0.0; 3]), number("TransparencyFactor", 0.0)]);
    let take = fbx.take("show", [0.0, 1.0]);
    let lens = [integer("ApertureMode", 2), number("FieldOfView", 40.0)];
    for (kind, properties, (property, keys)) in [
        ("Camera", &lens[..], ("FieldOfView", [40.0, 80.0])),
        ("Light", &[number("Intensity", 100.0)], ("Intensity", [100.0, 500.0])),
    ] {
        let (node, attribute) = (fbx.node(kind, ROOT, &[]), fbx.object("NodeAttribute", kind, kind, properties, ""));
        fbx.connect(attribute, node);
        fbx.animate(take, attribute, (property, property), LINEAR, &[(0.0, keys[0]), (1.0, keys[1])]);
    }
    fbx.animate(take, paint, ("DiffuseColor", "Y"), LINEAR, &[(0.0, 0.0), (1.0, 1.0)]);
    fbx.animate(take, paint, ("TransparencyFactor", "TransparencyFactor"), LINEAR, &[(0.0, 0.0), (1.0, 0.8)]);
    let scene = fbx.load();
    let (converted, findings) = Writer::new().to_glb(&scene).unwrap();
    assert_eq!(
        (&scene.findings[..], &findings[..], scene.materials[0].alpha_mode),
        (&[][..], &[][..], AlphaMode::Blend)
    );
    for pose in [scene, Loader::new().load_bytes(converted).unwrap()].map(|scene| at(&scene, 0, 0.5)) {
        let Projection::Perspective { y_fov, .. } = pose.camera(Id::new(0)).projection else {
            panic!("not perspective")
        };
        assert_near([y_fov.to_degrees(), pose.light(Id::new(0)).intensity], [60.0, 3.0], 1e-2);
        assert_near(pose.material(Id::new(0)).factor(Factor::BaseColor), [0.0, 0.5, 0.0, 0.6], 1e-3);
    }
}

#[test]
fn dual_quaternions_keep_a_twisted_limbs_thickness_in_the_share_that_the_file_states() {
    let blend = format!("SkinningType: \"Blend\"\n{}{}", array("Indexes", &[2]), array("BlendWeights", &[0.5]));
    // Halfway between no twist and one of 120 degrees, linear skinning halves the distance from the axis.
    for (method, radius) in [("", 0.5), ("SkinningType: \"DualQuaternion\"\n", 1.0), (&blend, 0.75)] {
        let mut fbx = Fbx::default();
        let [still, twisted] =
            [0.0, 120.0].map(|degrees| fbx.node("bone", ROOT, &[vector("Lcl Rotation", [degrees, 0.0, 0.0])]));
        let body = fbx.node("body", ROOT, &[]);
        let mesh = fbx.square(body, &[]);
        fbx.skin(mesh, &[still, twisted].map(|bone| (bone, &[0, 1, 2, 3][..], &[0.5; 4][..], [0.0; 3])));
        let text = fbx.to_text().replace("\"Skin\" {\n", &format!("\"Skin\" {{\n{method}"));
        let scene = Loader::new().load_bytes(text.into_bytes()).unwrap();
        for scene in [&scene, &Loader::new().load_bytes(Writer::new().to_cooked(&scene).unwrap().0).unwrap()] {
            let corner = posed(&Pose::rest(scene), scene.node_named("body").unwrap()).positions[2];
            assert_near(corner, [1.0, 0.5 * radius, 0.75f32.sqrt() * radius], 1e-5);
        }
        let told: Vec<_> = Writer::new().to_glb(&scene).unwrap().1.into_iter().filter(|found| found.lost).collect();
        assert_eq!(told.len(), usize::from(!method.is_empty()));
        assert!(
            told.iter().all(|found| found.message.contains(&format!("{:.1} mm", (radius - 0.5) * 1000.0))),
            "{told:?}"
        );
    }
}
