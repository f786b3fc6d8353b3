//! Each test builds a model with a fault and a near twin without it.

use maquette::Interpolation::{CubicSpline, Linear, Step};
use maquette::*;

use crate::fixtures::*;

/// Asserts that the model has a finding with `code` and `words` if it is built as faulty, and none at all if not.
#[track_caller]
fn assert_diagnosed(code: &str, words: &str, build: impl Fn(&mut Leg, bool)) {
    let [faulty, sound] = [true, false].map(|is_faulty| {
        let mut leg = leg();
        build(&mut leg, is_faulty);
        diagnose(&leg.data.build().unwrap())
    });
    assert!(faulty.iter().any(|finding| finding.code == code && finding.message.contains(words)), "{faulty:#?}");
    assert!(faulty.iter().all(|finding| finding.severity < Severity::Error));
    assert_eq!(sound, []);
}

/// Out to 60 degrees, and back to `end`.
fn swing(node: Id<Node>, end: f32) -> (Target, Curve) {
    (Target::Rotation(node), linear(&[0.0, 1.0, 2.0], &[0.0, 60.0, end].map(|degrees| turn(0, degrees))))
}

#[test]
fn a_channel_on_the_skinned_meshs_own_node() {
    for code in ["ANIMATION_CHANNEL_TARGET_NODE_SKIN", "CLIP_MOVES_NOTHING"] {
        assert_diagnosed(code, "clip \"sway\"", |leg, faulty| {
            add_clip(&mut leg.data, "sway", [swing(if faulty { leg.skin } else { leg.hip }, 0.0)]);
        });
    }
}

#[test]
fn an_animated_node_outside_the_scene() {
    assert_diagnosed("ANIMATED_NODE_NOT_IN_SCENE", "node 3", |leg, faulty| {
        let (stray, mut set) = (add_mesh_node(&mut leg.data, cube()), RootSet::default());
        set.roots = [leg.hip, leg.skin].into_iter().chain((!faulty).then_some(stray)).collect();
        leg.data.add(set);
        add_clip(&mut leg.data, "sway", [swing(stray, 0.0)]);
    });
}

#[test]
fn an_animated_joint_with_no_weights() {
    assert_diagnosed("JOINT_WITHOUT_WEIGHTS", "\"knee\"", |leg, faulty| {
        add_weights(
            &mut leg.data.meshes[0].primitives[0],
            0,
            vec![[u16::from(!faulty), 0, 0, 0]; 9],
            vec![[1.0, 0.0, 0.0, 0.0]; 9],
        );
        add_clip(&mut leg.data, "sway", [swing(leg.knee, 0.0)]);
    });
}

#[test]
fn clips_that_are_empty_or_constant_or_have_spare_samplers() {
    assert_diagnosed("CLIP_EMPTY", "sway", |leg, faulty| {
        _ = add_clip(&mut leg.data, "sway", (!faulty).then(|| swing(leg.knee, 0.0)))
    });
    assert_diagnosed("CLIP_CONSTANT", "sway", |leg, faulty| {
        let keys = [turn(0, 20.0), turn(0, if faulty { 20.0 } else { 21.0 })];
        add_clip(&mut leg.data, "sway", [(Target::Rotation(leg.knee), linear(&[0.0, 1.0], &keys))]);
    });
    assert_diagnosed("SAMPLER_UNUSED", "1 of", |leg, faulty| {
        let clip = add_clip(&mut leg.data, "sway", [swing(leg.hip, 0.0), swing(leg.knee, 0.0)]);
        leg.data[clip].channels.truncate(if faulty { 1 } else { 2 });
    });
}

#[test]
fn a_skin_without_weights_and_weights_without_a_skin() {
    assert_diagnosed("SKIN_WITHOUT_WEIGHTS", "rigid", |leg, faulty| {
        leg.data.meshes[0].primitives.iter_mut().filter(|_| faulty).for_each(|primitive| *primitive = grid(2));
    });
    assert_diagnosed("NODE_SKINNED_MESH_WITHOUT_SKIN", "rigid", |leg, faulty| {
        _ = leg.data[leg.skin].skin.take_if(|_| faulty)
    });
}

#[test]
fn a_loop_that_pops_is_told_from_a_clip_that_is_no_loop() {
    assert_diagnosed("LOOP_POPS", "\"knee\" ends 12.0 degrees", |leg, faulty| {
        add_clip(&mut leg.data, "sway", [swing(leg.knee, if faulty { 12.0 } else { 0.0 })]);
    });
    assert_diagnosed("LOOP_POPS", "50.0 degrees", |leg, faulty| {
        add_clip(&mut leg.data, if faulty { "Rig|FastRunning" } else { "Rig|RunToStop" }, [swing(leg.knee, 50.0)]);
    });
    assert_diagnosed("LOOP_POPS", "4.0 cm", |leg, faulty| {
        let places = [0.5, 0.7, if faulty { 0.54 } else { 0.5 }].map(|y| [0.0, y, 0.0]);
        add_clip(&mut leg.data, "idle", [(Target::Translation(leg.knee), linear(&[0.0, 1.0, 2.0], &places))]);
    });
}

#[test]
fn travel_of_the_root_is_no_pop() {
    let walk = |leg: &mut Leg, travels: bool| {
        let places = [0.0, 0.7, if travels { 1.4 } else { 0.0 }].map(|z| [0.0, 0.0, z]);
        add_clip(
            &mut leg.data,
            "walk",
            [swing(leg.knee, 0.0), (Target::Translation(leg.hip), linear(&[0.0, 1.0, 2.0], &places))],
        );
    };
    assert_diagnosed("ROOT_TRAVELS", "1.4 m", walk);
    let mut leg = leg();
    walk(&mut leg, true);
    assert_eq!(codes(&diagnose(&leg.data.build().unwrap())), ["ROOT_TRAVELS"]);
}

#[test]
fn a_sign_flip_matters_only_in_a_spline() {
    assert_diagnosed("SPLINE_QUATERNION_FLIP", "1.00 s", |leg, faulty| {
        let keys = [turn(0, 0.0), turn(0, 40.0).map(|number| -number)];
        let spline = keys.map(|key| [[0.0; 4], key, [0.0; 4]]);
        let curve = if faulty {
            curve(CubicSpline, &[0.0, 1.0], spline.as_flattened().as_flattened())
        } else {
            linear(&[0.0, 1.0], &keys)
        };
        add_clip(&mut leg.data, "sway", [(Target::Rotation(leg.knee), curve)]);
    });
}

#[test]
fn one_stepped_channel_among_smooth_ones() {
    assert_diagnosed("STEP_AMONG_SMOOTH", "\"knee\"", |leg, faulty| {
        let bob = (Target::Translation(leg.hip), linear(&[0.0, 1.0, 2.0], &[[0.0; 3], [0.1; 3], [0.0; 3]]));
        let clip = add_clip(&mut leg.data, "sway", [swing(leg.knee, 0.0), swing(leg.hip, 0.0), bob]);
        leg.data[clip]
            .curves
            .iter_mut()
            .zip([true, !faulty, !faulty])
            .for_each(|(curve, steps)| curve.interpolation = if steps { Step } else { Linear });
    });
}

#[test]
fn a_spline_that_overshoots() {
    assert_diagnosed("SPLINE_OVERSHOOT", "\"hip\"", |leg, faulty| {
        let keys = [0.0, 0.0, if faulty { 30.0 } else { 1.0 }, 1.0, 1.0, 0.0].map(|x| [x, 0.0, 0.0]);
        add_clip(
            &mut leg.data,
            "lunge",
            [(Target::Translation(leg.hip), curve(CubicSpline, &[0.0, 1.0], keys.as_flattened()))],
        );
    });
}

#[test]
fn bind_matrices_that_disagree_are_told_from_a_file_saved_in_a_pose() {
    assert_diagnosed("BIND_POSE_MISMATCH", "\"knee\" is 50.0 cm", |leg, faulty| {
        leg.data[leg.knee].transform.rotation = turn(0, 80.0);
        leg.data.skins[0].inverse_binds.take_if(|_| faulty);
    });
}

#[test]
fn a_scale_of_100_on_the_armature() {
    assert_diagnosed("ARMATURE_SCALED", "by 100", |leg, faulty| {
        leg.data[leg.hip].transform.scale = [if faulty { 100.0 } else { 2.0 }; 3]
    });
}

#[test]
fn a_model_that_is_tiny_huge_or_far_away() {
    let scaled = |scale: f32| {
        move |leg: &mut Leg, faulty| leg.data[leg.hip].transform.scale = [if faulty { scale } else { 1.0 }; 3]
    };
    assert_diagnosed("MODEL_TINY", "0.1 mm", scaled(1e-4));
    assert_diagnosed("MODEL_HUGE", "km", scaled(1e6));
    assert_diagnosed("FAR_FROM_ORIGIN", "5.0 km", |leg, faulty| {
        leg.data.origin[0] = if faulty { 5000.0 } else { 50.0 }
    });
}

fn turned_over(mut primitive: Primitive, faulty: bool) -> Primitive {
    let corners =
        primitive.triangles().iter().flat_map(|&[a, b, c]| if faulty { [a, c, b] } else { [a, b, c] }).collect();
    primitive.indices = Some(Stream::from_indices(corners));
    primitive
}

#[test]
fn faces_that_are_inside_out() {
    assert_diagnosed("INSIDE_OUT", "against its normals", |leg, faulty| {
        _ = add_mesh_node(&mut leg.data, turned_over(grid(2), faulty))
    });
    assert_diagnosed("INSIDE_OUT", "faces inwards", |leg, faulty| {
        // With a side left off, it is a box that one looks into.
        let mut inverted = turned_over(cube(), true);
        inverted.indices = inverted.indices.unwrap().slice(0, if faulty { 36 } else { 30 });
        add_mesh_node(&mut leg.data, inverted);
    });
}

#[test]
fn degenerate_unwelded_and_wild_geometry() {
    assert_diagnosed("DEGENERATE_TRIANGLES", "1 triangles", |leg, faulty| {
        let points = vec![[0.0; 3], [1.0, 0.0, 0.0], [2.0, f32::from(!faulty), 0.0]];
        add_mesh_node(&mut leg.data, primitive(points, vec![0, 1, 2]));
    });
    assert_diagnosed("VERTICES_UNWELDED", "600 vertices where 121", |leg, faulty| {
        add_mesh_node(&mut leg.data, if faulty { unwelded(&grid(10)) } else { grid(10) });
    });
    for set in [0, 1] {
        assert_diagnosed("WILD_VALUES", &format!("1 TEXCOORD_{set}"), |leg, faulty| {
            let mut square = grid(10);
            let mut uvs = square.vertices.get(&Attribute::TexCoord(0)).unwrap().floats::<2>().into_owned();
            uvs[17][0] = if faulty { 1e9 } else { 30.0 };
            square.vertices.insert(Attribute::TexCoord(set), Stream::from_floats(uvs));
            add_mesh_node(&mut leg.data, square);
        });
    }
    assert_diagnosed("WILD_VALUES", "1 POSITION", |leg, faulty| {
        let mut square = grid(10);
        let mut points = square.positions().unwrap().floats::<3>().into_owned();
        points[17][2] = if faulty { 1e4 } else { 2.0 };
        square.vertices.insert(Attribute::Position, Stream::from_floats(points));
        add_mesh_node(&mut leg.data, square);
    });
}

#[test]
fn many_meshes_are_many_draws_and_many_copies_are_not() {
    assert_diagnosed("TOO_MANY_DRAWS", "2501", |leg, faulty| {
        let shared = cube();
        (0..2500).for_each(|_| _ = add_mesh_node(&mut leg.data, if faulty { cube() } else { shared.clone() }));
    });
}

fn paint(leg: &mut Leg, pixels: Option<Pixels>, alpha_mode: AlphaMode) {
    let image = leg.data.add(pixels.map_or_else(Image::default, Image::from_pixels));
    let mut material = Material::default().with_texture(Slot::BaseColor, TextureRef::new(image));
    material.alpha_mode = alpha_mode;
    leg.data.meshes[0].primitives[0].material = Some(leg.data.add(material));
}

#[test]
fn textures_that_are_missing_oversized_or_blended_for_nothing() {
    let strip = |width: u32, alpha: u8| Pixels::new(width, 1, PixelFormat::Rgba8, vec![alpha; width as usize * 4]);
    assert_diagnosed("IMAGE_MISSING", "image 0", |leg, faulty| {
        paint(leg, (!faulty).then(|| strip(1, 255)), AlphaMode::Opaque)
    });
    assert_diagnosed("TEXTURE_OVERSIZED", "8192 by 1", |leg, faulty| {
        paint(leg, Some(strip(4096 << u32::from(faulty), 255)), AlphaMode::Opaque)
    });
    assert_diagnosed("BLEND_ON_OPAQUE", "material 0", |leg, faulty| {
        paint(leg, Some(strip(2, 254 + u8::from(faulty))), AlphaMode::Blend)
    });
}
