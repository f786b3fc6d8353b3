//! Transform operations, time samples, skins and blend shapes.

use maquette::{Id, Pose};

use super::*;
use crate::fixture::{assert_alike, assert_says};

/// A stage of 10 time codes a second, from code 10 to code 30.
pub fn timed(body: &str) -> String {
    layer_with("timeCodesPerSecond = 10\nstartTimeCode = 10\nendTimeCode = 30", body)
}

/// A triangle with these transform operations, each as its type, its name and what follows that.
fn transformed(ops: &[(&str, &str, &str)]) -> Scene {
    let declared = ops.iter().filter(|(_, name, _)| !name.starts_with('!'));
    let attributes = String::from_iter(declared.map(|(of, name, value)| format!("{of} {name}{value}\n")));
    let order = Vec::from_iter(ops.iter().map(|(_, name, _)| name));
    loaded(timed(&format!(
        "def Xform \"X\" {{ {} def Mesh \"M\" {{ TRIANGLE {attributes} uniform token[] xformOpOrder = {order:?} }} }}",
        moved(0.0)
    )))
}

#[test]
fn operations_apply_from_the_last_to_the_first() {
    let scene = transformed(&[
        ("double3", "xformOp:translate:pivot", " = (1, 0, 0)"),
        ("float3", "xformOp:rotateZXY", " = (90, 0, 90)"),
        ("half3", "xformOp:scale", " = (2, -1, 1)"),
        ("", "!invert!xformOp:translate:pivot", ""),
    ]);
    assert_alike(&corners(&scene, None), &[[1.0, 0.0, -2.0], [1.0, 0.0, 0.0], [2.0, 0.0, -2.0]], 1e-6);
    assert!(scene.clips.is_empty());
    let sheared = transformed(&[(
        "matrix4d",
        "xformOp:transform",
        " = ((1, 0, 0, 0), (1, 1, 0, 0), (0, 0, 1, 0), (0, 0, 5, 1))",
    )]);
    assert_alike(&corners(&sheared, None), &[[0.0, 0.0, 5.0], [1.0, 0.0, 5.0], [1.0, 1.0, 5.0]], 1e-6);
}

#[test]
fn resetting_the_stack_leaves_the_parent_behind() {
    let scene = stage(&format!(
        "def Xform \"X\" {{ {} def Mesh \"M\" {{ TRIANGLE uniform token[] xformOpOrder = [\"!resetXformStack!\"] }} }}",
        moved(5.0)
    ));
    assert_eq!(places(&scene, None), [0.0]);
}

#[test]
fn the_clip_covers_the_stage_range_from_zero_and_the_rest_pose_has_the_default() {
    let samples = " = (7, 0, 0)\ndouble3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 40: (4, 0, 0) }";
    let scene = transformed(&[("double3", "xformOp:translate", samples)]);
    assert_eq!((scene.clips[0].start, scene.clips[0].end), (0.0, 2.0));
    assert_eq!([None, Some(0.0), Some(1.5), Some(9.0)].map(|time| places(&scene, time)[0]), [7.0, 1.0, 2.5, 3.0]);
}

#[test]
fn whole_turns_are_played_even_below_a_stretch() {
    for stretch in [1.0, 3.0] {
        let scene = transformed(&[
            ("float3", "xformOp:scale", &format!(" = ({stretch}, 1, 1)")),
            ("float", "xformOp:rotateZ", ".timeSamples = { 10: 0, 30: 720 }"),
        ]);
        for time in [0.13, 0.5, 1.71] {
            let (sin, cos) = (f64::from(time) * std::f64::consts::TAU).sin_cos();
            assert_alike(
                &corners(&scene, Some(time)),
                &[[0.0; 3], [stretch * cos, sin, 0.0], [-stretch * sin, cos, 0.0]],
                2e-3,
            );
        }
    }
}

#[test]
fn visibility_and_points_are_animated() {
    let scene = loaded(timed(
        r#"def Mesh "M" { TRIANGLE token visibility.timeSamples = { 10: "inherited", 25: "invisible" }
        point3f[] points.timeSamples = { 10: [(2, 0, 0), (1, 0, 0), (0, 1, 0)], 20: [(4, 0, 0), (1, 0, 0), (0, 1, 0)] } }"#,
    ));
    assert_eq!([None, Some(0.0), Some(0.5), Some(2.0)].map(|time| places(&scene, time)[0]), [0.0, 2.0, 3.0, 4.0]);
    let mut pose = Pose::rest(&scene);
    let shown = [1.49, 1.5].map(|time| {
        pose.sample(Id::new(0), time);
        pose.is_shown(Id::new(0))
    });
    assert_eq!(shown, [true, false]);
}

/// A triangle whose second corner follows the joint `Tip`, which turns about (1, 0, 0), and whose first has a blend shape.
pub const RIG: &str = r#"def SkelRoot "Root" {
    rel skel:animationSource = </Root/Animation>
    def Mesh "Mesh" { TRIANGLE
        rel skel:skeleton = </Root/Skeleton>
        uniform token[] skel:joints = ["Base/Tip", "Base"]
        int[] primvars:skel:jointIndices = [1, 0, 0, 0, 1, 0] (elementSize = 2 interpolation = "vertex")
        float[] primvars:skel:jointWeights = [1, 0, 0.5, 0.5, 1, 0] (elementSize = 2 interpolation = "vertex")
        matrix4d primvars:skel:geomBindTransform = ((2, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))
        uniform token[] skel:blendShapes = ["lift"]
        rel skel:blendShapeTargets = <Lift>
        def BlendShape "Lift" { uniform vector3f[] offsets = [(0, 0, 1)] uniform int[] pointIndices = [0]
            uniform point3f[] inbetweens:half = [(0, 0, 4)] (weight = 0.5) } }
    def Skeleton "Skeleton" {
        double3 xformOp:translate = (10, 0, 0) uniform token[] xformOpOrder = ["xformOp:translate"]
        uniform token[] joints = ["Base", "Base/Tip"]
        uniform matrix4d[] bindTransforms = [((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)), ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (1, 0, 0, 1))]
        uniform matrix4d[] restTransforms = [((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)), ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (1, 0, 0, 1))] }
    def SkelAnimation "Animation" {
        uniform token[] joints = ["Base/Tip"] float3[] translations = [(1, 0, 0)] half3[] scales = [(1, 1, 1)]
        quatf[] rotations.timeSamples = { 10: [(1, 0, 0, 0)], 30: [(0.70710678, 0, 0, 0.70710678)] }
        uniform token[] blendShapes = ["other", "lift"]
        float[] blendShapeWeights.timeSamples = { 10: [1, 0], 30: [1, 1] } } }"#;

#[test]
fn a_skin_and_its_blend_shapes_follow_the_animation() {
    let scene = loaded(timed(RIG));
    assert_eq!(told(&scene.findings), "");
    for (time, turn, lift) in [(None, 0.0, 0.0), (Some(0.5), 22.5, 2.0), (Some(1.5), 67.5, 2.5), (Some(2.0), 90.0, 1.0)]
    {
        let (sin, cos) = f64::to_radians(turn).sin_cos();
        assert_alike(&corners(&scene, time), &[[10.0, 0.0, lift], [11.0 + cos, sin, 0.0], [10.0, 1.0, 0.0]], 1e-3);
    }
}

#[test]
fn constant_weights_bind_a_mesh_rigidly() {
    let rigid = RIG.replace("[1, 0, 0, 0, 1, 0]", "[0, 0]").replace("\"vertex\"", "\"constant\"");
    assert_alike(
        &corners(&loaded(timed(&rigid)), Some(2.0)),
        &[[11.0, -1.0, 1.0], [11.0, 1.0, 0.0], [10.0, -1.0, 0.0]],
        1e-5,
    );
}

#[test]
fn a_skin_that_cannot_be_used_is_named() {
    let cases = [
        ("SkelRoot", "Xform", "no SkelRoot"),
        ("[1, 0, 0, 0, 1, 0]", "[1, 0]", "has 2 joint indices and 6 weights, and needs 6"),
        ("[1, 0, 0, 0, 1, 0]", "[1, 0, 9, 0, 1, 0]", "joints that the skeleton does not have"),
    ];
    for (old, new, why) in cases {
        assert_says(told(&loaded(timed(&RIG.replace(old, new))).findings), &["USD_NOT_CARRIED /Root/Mesh", why]);
    }
}
