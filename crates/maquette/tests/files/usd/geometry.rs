//! Meshes, primvars, shapes, instancers, cameras and lights.

use std::f64::consts::PI;

use glam::DVec3;
use maquette::{Attribute, Factor, Id, LightKind, Pose, Projection, Topology};

use super::*;
use crate::fixture::{assert_alike, assert_says};
use crate::meshes::{areas, assert_near, at_corners, load_with, material, primitives, spellings};

/// Two unit squares side by side, which share the points 1 and 4.
const SQUARES: &str = r#"
    point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (1, 1, 0), (2, 1, 0)]
    int[] faceVertexCounts = [4, 4]
    int[] faceVertexIndices = [0, 1, 4, 3, 1, 2, 5, 4]
"#;

fn squares(more: &str) -> Scene {
    stage(&format!("def Mesh \"M\" {{ {SQUARES} {more} }}"))
}

#[test]
fn the_default_unit_is_the_centimetre_and_z_up_is_turned_upright() {
    let scene = loaded(format!("#usda 1.0\n(upAxis = \"Z\")\ndef Mesh \"M\" {{ {TRIANGLE} {} }}", moved(100.0)));
    assert_alike(&corners(&scene, None), &[[1.0, 0.0, 0.0], [1.01, 0.0, 0.0], [1.0, 0.0, -0.01]], 1e-6);
    assert_eq!(scene.nodes[0].transform.scale, [1.0; 3]);
}

#[test]
fn a_model_far_from_the_origin_keeps_its_detail() {
    let scene = stage(
        r#"def Mesh "M" { TRIANGLE double3 xformOp:translate = (6378137.125, 0, 0)
        uniform token[] xformOpOrder = ["xformOp:translate"] }"#,
    );
    assert_eq!(places(&scene, None), [6_378_137.125]);
}

#[test]
fn text_as_people_save_it_gives_the_same_scene() {
    let text = layer(&format!("# A comment.\ndef Mesh \"M\" {{ TRIANGLE {} }}", moved(0.5)));
    let [clean @ .., with_commas] = spellings(&text);
    for spelling in clean {
        assert_eq!(places(&loaded(&spelling), None), [0.5], "{spelling:?}");
    }
    assert_says(load_with(with_commas, &[]).unwrap_err(), &["line 12", "decimal comma"]);
}

#[test]
fn primvars_are_read_in_every_interpolation() {
    let cases = [
        ("uniform", "[0, 1]", [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1], 8),
        ("vertex", "[0, 1, 0, 0, 1, 1]", [0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 1, 1], 6),
        ("varying", "[0, 1, 0, 0, 1, 1]", [0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 1, 1], 6),
        ("faceVarying", "[0, 1, 0, 0, 1, 0, 0, 1]", [0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1], 7),
        ("constant", "[1]", [1; 12], 6),
    ];
    for (interpolation, indices, expected, vertices) in cases {
        let scene = squares(&format!(
            "texCoord2f[] primvars:st = [(0, 0), (1, 0.25)] (interpolation = \"{interpolation}\")\nint[] primvars:st:indices = {indices}"
        ));
        let primitive = primitives(&scene)[0];
        assert_eq!(
            at_corners(primitive, Attribute::TexCoord(0)),
            expected.map(|at| [[0.0, 1.0], [1.0, 0.75]][at]),
            "{interpolation}"
        );
        assert_eq!(primitive.vertices.len(), vertices, "{interpolation}");
    }
}

#[test]
fn display_colors_are_inherited_or_become_vertex_colors() {
    let scene = stage(&format!(
        r#"def Xform "X" {{ color3f[] primvars:displayColor = [(1, 0.5, 0)]
        def Mesh "Plain" {{ TRIANGLE float[] primvars:displayOpacity = [0.25] }}
        def Mesh "Faces" {{ {SQUARES} color3f[] primvars:displayColor = [(1, 0, 0), (0, 0, 1)] (interpolation = "uniform") }} }}"#
    ));
    assert_near(material(&scene, 0).factor(Factor::BaseColor), &[1.0, 0.5, 0.0, 0.25]);
    assert_eq!(material(&scene, 0).alpha_mode, maquette::AlphaMode::Blend);
    assert_eq!(at_corners::<3>(primitives(&scene)[1], Attribute::Color(0))[5..7], [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    assert_eq!(material(&scene, 1).factor(Factor::BaseColor), [1.0; 4]);
}

#[test]
fn holes_orientation_and_concave_faces_shape_the_triangles() {
    assert_eq!(areas(&squares("int[] holeIndices = [1]")), (1.0, DVec3::Z));
    let left_handed = squares("uniform token orientation = \"leftHanded\"");
    assert_eq!(areas(&left_handed).1, -2.0 * DVec3::Z);
    assert_eq!(at_corners(primitives(&left_handed)[0], Attribute::Normal)[0], [0.0, 0.0, -1.0]);
    let notched = stage(
        r#"def Mesh "M" { int[] faceVertexCounts = [5] int[] faceVertexIndices = [0, 1, 2, 3, 4]
        point3f[] points = [(0, 0, 0), (2, 0, 0), (2, 2, 0), (1, 0.5, 0), (0, 2, 0)] }"#,
    );
    assert_eq!(areas(&notched).0, 2.5);
}

#[test]
fn only_a_subdivision_surface_is_smoothed() {
    let has_normals = |scene: Scene| primitives(&scene)[0].vertices.get(&Attribute::Normal).is_some();
    assert!(has_normals(squares("")) && !has_normals(squares("uniform token subdivisionScheme = \"none\"")));
}

#[test]
fn broken_topology_is_an_error_and_a_broken_primvar_is_left_out() {
    for (change, why) in
        [("[0, 1, 3]", "faceVertexIndices[2] is 3, but there are 3 points"), ("[0, 1]", "adds up to 3")]
    {
        let text = layer("def Mesh \"M\" { TRIANGLE }").replace("[0, 1, 2]", change);
        assert_says(load_with(text, &[]).unwrap_err(), &["/M", why]);
    }
    let scene = squares("texCoord2f[] primvars:st = [(0, 0)] (interpolation = \"vertex\")");
    assert_says(told(&scene.findings), &["primvars:st was left out", "has 1 values", "needs 6"]);
}

#[test]
fn shapes_have_their_bounds_and_volumes() {
    let cases = [
        ("Cube", "double size = 4", [2.0; 3], 64.0),
        ("Sphere", "", [1.0; 3], 4.0 / 3.0 * PI),
        ("Cylinder", "double height = 4\nuniform token axis = \"X\"", [2.0, 1.0, 1.0], 4.0 * PI),
        ("Cone", "double radius = 2\nuniform token axis = \"Y\"", [2.0, 1.0, 2.0], 8.0 / 3.0 * PI),
        ("Capsule", "", [0.5, 0.5, 1.0], PI / 4.0 + PI / 6.0),
        ("Cylinder_1", "double radiusTop = 2", [2.0, 2.0, 1.0], 14.0 / 3.0 * PI),
        ("Plane", "double width = 6\nuniform token axis = \"Y\"", [3.0, 0.0, 1.0], 0.0),
        ("Plane", "double width = 6\nuniform token axis = \"X\"", [0.0, 1.0, 3.0], 0.0),
    ];
    for (kind, attributes, reach, volume) in cases {
        let scene = stage(&format!("def {kind} \"S\" {{ {attributes} }}"));
        assert_near(&Pose::rest(&scene).bounds().max, &reach);
        let corners = corners(&scene, None);
        let triangles = corners.as_chunks::<3>().0.iter().map(|triangle| triangle.map(DVec3::from));
        let found: f64 = triangles.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!((found - volume).abs() <= 0.02 * volume, "{kind} has the volume {found}");
    }
}

#[test]
fn points_and_curves_are_drawn_and_other_types_are_named() {
    let points = "point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0), (2, 2, 2)]";
    let scene = stage(&format!(
        "def Points \"P\" {{ {points} }}\ndef BasisCurves \"C\" {{ {points} int[] curveVertexCounts = [3, 2] }}\ndef Volume \"V\" {{}}"
    ));
    let [points, curves] = primitives(&scene)[..] else { panic!("expected two primitives") };
    assert_eq!((points.topology, points.element_count()), (Topology::Points, 5));
    assert_eq!((curves.topology, &*curves.elements()), (Topology::Lines, &[0, 1, 1, 2, 3, 4][..]));
    assert_says(told(&scene.findings), &["USD_NOT_CARRIED /V prims of the type Volume"]);
}

#[test]
fn guides_and_proxies_are_left_out_and_invisible_prims_are_hidden() {
    let scene = stage(
        r#"def Scope "Proxy" { uniform token purpose = "proxy" def Mesh "A" { TRIANGLE } }
        def Mesh "Guide" { TRIANGLE uniform token purpose = "guide" }
        def Mesh "Render" { TRIANGLE uniform token purpose = "render" }
        def Xform "Hidden" { token visibility = "invisible" def Mesh "B" { TRIANGLE } }"#,
    );
    let (pose, with_mesh) = (Pose::rest(&scene), scene.all::<maquette::Node>().filter(|(_, node)| node.mesh.is_some()));
    let shown = Vec::from_iter(with_mesh.map(|(id, node)| (node.name.as_deref().unwrap(), pose.is_shown(id))));
    assert_eq!(shown, [("Render", true), ("B", false)]);
}

fn instancer(positions: &str) -> Scene {
    stage(&format!(
        r#"def PointInstancer "I" {{ rel prototypes = [<A>, <B>]
        int[] protoIndices = [0, 1, 0, 0] int64[] ids = [5, 6, 7, 8] int64[] invisibleIds = [7]
        float3[] scales = [(1, 1, 1), (2, 2, 2), (1, 1, 1), (3, 3, 3)] {positions}
        def Xform "A" {{ {} def Mesh "M" {{ TRIANGLE }} }} def Mesh "B" {{ TRIANGLE }} }}"#,
        moved(1.0)
    ))
}

#[test]
fn still_point_instances_are_gpu_instances_and_moving_ones_are_nodes() {
    let positions = "[(10, 0, 0), (20, 0, 0), (30, 0, 0), (40, 0, 0)]";
    let still = instancer(&format!("point3f[] positions = {positions}"));
    assert_eq!((places(&still, None), still.nodes.len()), (vec![11.0, 43.0, 20.0], 3));
    let zeros = "[(0, 0, 0), (0, 0, 0), (0, 0, 0), (0, 0, 0)]";
    let moving = instancer(&format!("point3f[] positions.timeSamples = {{ 0: {zeros}, 48: {positions} }}"));
    let mut found = places(&moving, Some(1.0));
    found.sort_by(f64::total_cmp);
    assert_eq!(found, [6.0, 10.0, 23.0]);
}

#[test]
fn instancers_that_multiply_or_hold_themselves_are_refused() {
    let many = vec!["0"; 1000].join(", ");
    let level = |inner: String| {
        format!("def PointInstancer \"I\" {{ rel prototypes = <I> int[] protoIndices = [{many}] {inner} }}")
    };
    let nested = level(level(level("def Cube \"I\" {}".into())));
    assert_says(load_with(layer(&nested), &[]).unwrap_err(), &["instanced prims", "`items` limit"]);
    let circular = "def Xform \"X\" { def PointInstancer \"I\" { rel prototypes = </X> int[] protoIndices = [0] } }";
    assert_says(load_with(layer(circular), &[]).unwrap_err(), &["/X", "inside itself"]);
}

#[test]
fn cameras_and_lights_get_physical_units() {
    let scene = loaded(
        r#"#usda 1.0
        def Camera "P" { float focalLength = 12 float horizontalAperture = 48 float verticalAperture = 24 float2 clippingRange = (10, 1000) }
        def Camera "O" { token projection = "orthographic" float horizontalAperture = 2000 float verticalAperture = 1000 }
        def SphereLight "S" { float inputs:radius = 100 float inputs:intensity = 5 float inputs:exposure = 1 float inputs:shaping:cone:angle = 30 }
        def DistantLight "D" { bool inputs:normalize = true float inputs:intensity = 3 color3f inputs:color = (1, 0.5, 0) }"#,
    );
    let (camera, [sphere, distant]) = (&scene.cameras[0], [0, 1].map(|at| &scene[Id::<maquette::Light>::new(at)]));
    assert_eq!(camera.projection, Projection::Perspective { y_fov: std::f32::consts::FRAC_PI_2, aspect: Some(2.0) });
    assert_eq!((camera.near, camera.far), (0.1, Some(10.0)));
    assert_eq!(scene.cameras[1].projection, Projection::Orthographic { x_mag: 1.0, y_mag: 0.5 });
    let LightKind::Spot { outer_angle, .. } = sphere.kind else { panic!("{:?} is no spot light", sphere.kind) };
    assert_near(&[outer_angle.to_degrees(), sphere.intensity], &[30.0, 10.0 * PI as f32]);
    assert_eq!((distant.kind, distant.intensity, distant.color), (LightKind::Directional, 3.0, [1.0, 0.5, 0.0]));
}
