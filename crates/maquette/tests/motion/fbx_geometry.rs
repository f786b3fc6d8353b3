use maquette::*;

use crate::fbx_text::*;
use crate::fixtures::{assert_near, codes, place, posed};

#[track_caller]
pub fn assert_bounds(pose: &Pose, min: [f32; 3], max: [f32; 3]) {
    assert_near([pose.bounds().min, pose.bounds().max].as_flattened(), [min, max].as_flattened(), 1e-5);
}

fn one_square(settings: &[String], properties: &[String]) -> Fbx {
    let mut fbx = Fbx::default();
    fbx.settings = settings.concat();
    let node = fbx.node("square", ROOT, properties);
    fbx.square(node, &[]);
    fbx
}

/// The value of `attribute` at each corner of each triangle of the first primitive, with that corner's position.
fn corners<const N: usize>(scene: &Scene, attribute: Attribute) -> Vec<([f32; 3], [f32; N])> {
    let primitive = &scene.meshes[0].primitives[0];
    let (positions, values) = (primitive.positions().unwrap(), primitive.vertices.get(&attribute).unwrap());
    primitive.elements().iter().map(|&vertex| (positions.get(vertex as usize), values.get(vertex as usize))).collect()
}

#[test]
fn every_kind_of_line_end_is_read() {
    let fbx = one_square(&[], &[]);
    for end in ["\r\n", "\r"] {
        let scene = Loader::new().load_bytes(fbx.to_text().replace('\n', end).into_bytes()).unwrap();
        assert_eq!(Pose::rest(&scene).bounds(), Pose::rest(&fbx.load()).bounds(), "{end:?}");
    }
}

#[test]
fn centimetres_and_inches_come_out_in_metres() {
    for (centimetres, metres) in [(1.0, 0.01), (2.54, 0.0254)] {
        let scene =
            one_square(&[number("UnitScaleFactor", centimetres)], &[vector("Lcl Translation", [1.0, 0.0, 0.0])]).load();
        assert_bounds(&Pose::rest(&scene), [metres, 0.0, 0.0], [2.0 * metres, metres, 0.0]);
        assert_eq!((scene.nodes.len(), scene.nodes[0].transform.scale, &scene.findings[..]), (1, [1.0; 3], &[][..]));
    }
}

#[test]
fn z_up_and_left_handed_files_stand_upright_with_their_faces_outwards() {
    for (right, min_x) in [(1, 0.0), (-1, -1.0)] {
        let axes = [
            integer("UpAxis", 2),
            integer("FrontAxis", 1),
            integer("FrontAxisSign", -1),
            integer("CoordAxisSign", right),
        ];
        let scene = one_square(&axes, &[vector("Lcl Translation", [0.0, 0.0, 3.0])]).load();
        let pose = Pose::rest(&scene);
        assert_bounds(&pose, [min_x, 3.0, -1.0], [min_x + 1.0, 3.0, 0.0]);
        assert_near(pose.pick([min_x + 0.3, 9.0, -0.5], [0.0, -1.0, 0.0]).unwrap().normal, [0.0, 1.0, 0.0], 1e-6);
        assert!(!pose.is_mirrored(Id::new(0)));
    }
}

#[test]
fn pivots_pre_rotation_and_rotation_order_need_no_extra_node() {
    let properties = [
        integer("RotationActive", 1),
        integer("RotationOrder", 5),
        vector("RotationPivot", [1.0, 0.0, 0.0]),
        vector("PreRotation", [0.0, 90.0, 0.0]),
        vector("Lcl Rotation", [90.0, 0.0, 90.0]),
    ];
    // About the pivot, Z then X then the pre-rotation take X to X and Y to Z, by way of Z and -X.
    let scene = one_square(&[], &properties).load();
    assert_bounds(&Pose::rest(&scene), [0.0; 3], [1.0, 0.0, 1.0]);
    assert_eq!((scene.nodes.len(), scene.nodes[0].name.as_deref()), (1, Some("square")));
}

#[test]
fn a_geometric_transform_moves_the_mesh_and_not_the_children() {
    let mut fbx = one_square(&[], &[vector("GeometricTranslation", [5.0, 0.0, 0.0])]);
    fbx.node("child", 1, &[vector("Lcl Translation", [0.0, 2.0, 0.0])]);
    let scene = fbx.load();
    assert_bounds(&Pose::rest(&scene), [5.0, 0.0, 0.0], [6.0, 1.0, 0.0]);
    assert_eq!(place(&Pose::rest(&scene), scene.node_named("child").unwrap()), [0.0, 2.0, 0.0]);
}

#[test]
fn a_child_that_does_not_inherit_scale_keeps_its_size() {
    for scale in [[2.0; 3], [2.0, 3.0, 4.0]] {
        let mut fbx = Fbx::default();
        let parent = fbx.node("parent", ROOT, &[vector("Lcl Scaling", scale)]);
        let child = fbx.node("child", parent, &[integer("InheritType", 2), vector("Lcl Translation", [1.0, 0.0, 0.0])]);
        fbx.square(child, &[]);
        let scene = fbx.load();
        assert_bounds(&Pose::rest(&scene), [2.0, 0.0, 0.0], [3.0, 1.0, 0.0]);
        assert_eq!(scene.findings, []);
    }
}

#[test]
fn a_survey_keeps_its_millimetres() {
    let (mut fbx, far) = (Fbx::default(), [6_500_000.001, 0.0, -400_000.002]);
    let group = fbx.node("site", ROOT, &[]);
    let node = fbx.node("slab", group, &[]);
    fbx.mesh(node, &SQUARE.map(|point| [0, 1, 2].map(|axis| point[axis] + far[axis])), &[&[0, 1, 2, 3]], &[]);
    let scene = fbx.load();
    let found = Pose::rest(&scene).bounds().min;
    assert_near([0, 1, 2].map(|axis| (f64::from(found[axis]) + scene.origin[axis] - far[axis]) as f32), [0.0; 3], 1e-6);
}

#[test]
fn a_notch_and_a_hole_stay_open() {
    let notched = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
    let holed = [[0, 0], [3, 0], [3, 3], [0, 3], [1, 1], [1, 2], [2, 2], [2, 1]];
    for (points, face) in [(notched, &[0, 1, 2, 3, 4, 5, 6, 7][..]), (holed, &[0, 1, 2, 3, 0, 4, 5, 6, 7, 4])] {
        let mut fbx = Fbx::default();
        let node = fbx.node("wall", ROOT, &[]);
        fbx.mesh(node, &points.map(|[x, y]| [x.into(), y.into(), 0.0]), &[face], &[]);
        let pose = Pose::rest(&fbx.load());
        for (x, y) in (0..9).map(|cell| (cell % 3, cell / 3)) {
            let is_open = x == 1 && (y == 1 || (y == 2 && face.len() == 8));
            assert_eq!(
                pose.pick([x as f32 + 0.4, y as f32 + 0.5, 1.0], [0.0, 0.0, -1.0]).is_none(),
                is_open,
                "{x} {y}"
            );
        }
    }
}

#[test]
fn every_mapping_and_reference_mode_is_read_and_equal_corners_are_welded() {
    // The red at each of the six corners, and the vertices that are then needed.
    let modes: [(&str, &[f64], [f32; 6], usize); 4] = [
        ("ByVertice", &[0.1, 0.2, 0.3, 0.4], [0.1, 0.2, 0.3, 0.1, 0.3, 0.4], 4),
        ("ByPolygonVertex", &[0.1, 0.2, 0.3, 0.1, 0.5, 0.6], [0.1, 0.2, 0.3, 0.1, 0.5, 0.6], 5),
        ("ByPolygon", &[0.1, 0.2], [0.1, 0.1, 0.1, 0.2, 0.2, 0.2], 6),
        ("AllSame", &[0.7], [0.7; 6], 4),
    ];
    for ((mapping, reds, expected, vertices), indexed) in
        modes.into_iter().flat_map(|mode| [(mode, false), (mode, true)])
    {
        let (mut colors, backwards): (Vec<_>, Vec<_>) =
            reds.iter().zip((0..reds.len() as i32).rev()).map(|(&red, at)| ([red, 0.0, 0.0, 0.0], at)).unzip();
        if indexed {
            colors.reverse();
        }
        let mut fbx = Fbx::default();
        let node = fbx.node("square", ROOT, &[]);
        let colors = layer("Color", 0, mapping, "Colors", colors.as_flattened(), indexed.then_some(&backwards));
        let normals = layer("Normal", 0, "AllSame", "Normals", &[0.0, 0.0, 2.0], None);
        // The fifth control point repeats the first.
        fbx.mesh(
            node,
            &[&SQUARE[..], &SQUARE[..1]].concat()[..if mapping == "ByVertice" { 4 } else { 5 }],
            &[&[0, 1, 2], &[if mapping == "ByVertice" { 0 } else { 4 }, 2, 3]],
            &[colors, normals],
        );
        let scene = fbx.load();
        let found: Vec<_> = corners::<4>(&scene, Attribute::Color(0)).iter().map(|(_, color)| *color).collect();
        assert_eq!(found, expected.map(|red| [red, 0.0, 0.0, 1.0]), "{mapping} {indexed}");
        assert_eq!(scene.meshes[0].primitives[0].vertices.len(), vertices, "{mapping} {indexed}");
        assert_eq!(corners(&scene, Attribute::Normal)[0].1, [0.0, 0.0, 1.0]);
    }
}

#[test]
fn v_is_flipped_and_a_mirrored_map_gets_its_sign_from_the_binormal() {
    for along in [1.0, -1.0] {
        let mut fbx = Fbx::default();
        let node = fbx.node("square", ROOT, &[]);
        let uvs = layer("UV", 0, "ByVertice", "UV", SQUARE.map(|[x, y, _]| [x * along, y * 0.25]).as_flattened(), None);
        let constant = |kind, field, value: [f64; 3]| layer(kind, 0, "ByPolygonVertex", field, &value.repeat(4), None);
        let frame =
            [constant("Tangent", "Tangents", [along, 0.0, 0.0]), constant("Binormal", "Binormals", [0.0, 1.0, 0.0])];
        fbx.mesh(node, &SQUARE, &[&[0, 1, 2, 3]], &[&[uvs][..], &frame].concat());
        let scene = fbx.load();
        assert!(
            corners(&scene, Attribute::TexCoord(0))
                .iter()
                .all(|&([x, y, _], uv)| uv == [x * along as f32, 1.0 - y * 0.25])
        );
        assert_eq!(corners(&scene, Attribute::Tangent)[0].1, [along as f32, 0.0, 0.0, along as f32]);

        let mut bare = scene.meshes[0].primitives[0].clone();
        let read = bare.vertices.remove(&Attribute::Tangent).unwrap();
        assert_eq!(
            generate_tangents(&bare, 0).unwrap().vertices.get(&Attribute::Tangent).unwrap().flat_floats(),
            read.flat_floats()
        );
    }
}

#[test]
fn submeshes_are_ranges_of_one_buffer_and_instances_keep_their_own_materials() {
    let mut fbx = Fbx::default();
    let nodes = ["first", "second"].map(|name| fbx.node(name, ROOT, &[]));
    let slots = layer("Material", 0, "ByPolygon", "Materials", &[1.0, 0.0, 1.0], None);
    let mesh = fbx.mesh(nodes[0], &SQUARE, &[&[0, 1, 2], &[0, 2, 3], &[1, 2, 3]], &[slots]);
    fbx.connect(mesh, nodes[1]);
    for (node, names) in nodes.into_iter().zip([["red", "green"], ["blue", "white"]]) {
        names.into_iter().for_each(|name| _ = fbx.material(node, name, &[]));
    }
    let scene = fbx.load();
    let parts: Vec<_> = scene.nodes.iter().flat_map(|node| &scene[node.mesh.unwrap()].primitives).collect();
    let describe = |part: &&Primitive| {
        (
            scene[part.material.unwrap()].name.as_deref().unwrap(),
            part.indices.as_ref().unwrap().bytes().range_in_whole(),
        )
    };
    assert_eq!(
        parts.iter().map(describe).collect::<Vec<_>>(),
        [("red", 0..6), ("green", 6..18), ("blue", 0..6), ("white", 6..18)]
    );
    assert!(parts.iter().all(|part| part.positions().unwrap().identity() == parts[0].positions().unwrap().identity()));
}

#[test]
fn all_weights_are_kept_and_a_vertex_with_none_stays_with_its_mesh() {
    let mut fbx = Fbx::default();
    let node = fbx.node("square", ROOT, &[vector("Lcl Translation", [0.0, 0.0, -3.0])]);
    let mesh = fbx.square(node, &[]);
    let mut bone = |z: i32| {
        (
            fbx.node("bone", ROOT, &[vector("Lcl Translation", [0.0, 0.0, z.into()])]),
            &[0, 1, 2][..],
            &[0.5; 3][..],
            [0.0; 3],
        )
    };
    let bones: Vec<_> = (0..9).map(&mut bone).collect();
    fbx.skin(mesh, &bones);
    let scene = fbx.load();
    let found = posed(&Pose::rest(&scene), scene.node_named("square").unwrap()).positions;
    assert_near(found.iter().map(|position| position[2]).collect::<Vec<_>>(), [4.0, 4.0, 4.0, -3.0], 1e-5);
    assert_eq!(scene.nodes.iter().filter(|node| node.parent.is_none()).count(), 1, "glTF wants the joints in one tree");
}

#[test]
fn cameras_and_lights_look_where_they_did_and_user_properties_become_extras() {
    let mut fbx = Fbx::default();
    let own =
        "P: \"health\", \"int\", \"Integer\", \"A+U\",7\nP: \"team\", \"KString\", \"\", \"U\", \"red\"\n".to_owned();
    let nodes = [fbx.node("camera", ROOT, &[own]), fbx.node("lamp", ROOT, &[])];
    fbx.node("shade", nodes[1], &[vector("Lcl Translation", [0.0, 1.0, 0.0])]);
    let lens =
        fbx.object("NodeAttribute", "", "Camera", &[integer("ApertureMode", 2), number("FieldOfView", 40.0)], "");
    let bulb = fbx.object(
        "NodeAttribute",
        "",
        "Light",
        &[integer("LightType", 2), number("OuterAngle", 60.0), number("Intensity", 250.0)],
        "",
    );
    fbx.connect(lens, nodes[0]);
    fbx.connect(bulb, nodes[1]);
    let scene = fbx.load();
    let pose = Pose::rest(&scene);
    let backwards = |holds: fn(&Node) -> bool| pose.worlds()[scene.nodes.iter().position(holds).unwrap()][2];
    assert_near(backwards(|node| node.camera.is_some()), [-1.0, 0.0, 0.0, 0.0], 1e-6);
    assert_near(backwards(|node| node.light.is_some()), [0.0, 1.0, 0.0, 0.0], 1e-6);
    assert_eq!(place(&pose, scene.node_named("shade").unwrap()), [0.0, 1.0, 0.0]);
    let (Projection::Perspective { y_fov, .. }, LightKind::Spot { outer_angle, .. }) =
        (scene.cameras[0].projection, scene.lights[0].kind)
    else {
        panic!("expected a perspective camera and a spot light")
    };
    assert_near([y_fov.to_degrees(), outer_angle.to_degrees(), scene.lights[0].intensity], [40.0, 30.0, 2.5], 1e-4);
    assert_eq!(scene.nodes[0].metadata.extras(), Some(r#"{"health":7,"team":"red"}"#));
}

#[test]
fn what_is_not_carried_is_named() {
    let mut fbx = one_square(&[], &[]);
    fbx.object("Constraint", "aim", "Aim", &[], "Type: \"Aim\"\n");
    let scene = fbx.load();
    assert_eq!(codes(&scene.findings), ["FBX_NOT_CARRIED"]);
    assert!(scene.findings[0].message.starts_with("constraints"));
}

#[test]
fn a_name_in_an_old_code_page_loads_and_an_unknown_version_is_named() {
    let mut bytes = one_square(&[], &[]).to_text().into_bytes();
    let at = bytes.windows(6).position(|window| window == b"square").unwrap();
    bytes[at] = 0xE9;
    assert!(Loader::new().load_bytes(bytes).unwrap().nodes[0].name.as_ref().unwrap().ends_with("quare"));

    let future = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &9900u32.to_le_bytes(), &[0xAB; 100]].concat();
    assert!(Loader::new().load_bytes(future).unwrap_err().message().contains("9900"));
}

#[test]
fn a_file_that_is_cut_or_changed_anywhere_loads_or_is_refused() {
    let mut fbx = one_square(&[], &[vector("Lcl Rotation", [0.0; 3])]);
    let (bone, take) = (fbx.node("bone", ROOT, &[]), fbx.take("spin", [0.0, 1.0]));
    fbx.skin(2, &[(bone, &[0, 1], &[1.0, 0.5], [0.0; 3])]);
    let channel =
        fbx.blend_channel(2, "bump", &[("half", 50.0, &[0], [0.0, 0.0, 1.0]), ("bump", 100.0, &[1], [1.0; 3])]);
    fbx.animate(take, 1, ("Lcl Rotation", "X"), LINEAR, &[(0.0, 0.0), (1.0, 90.0)]);
    fbx.animate(take, channel, ("DeformPercent", "DeformPercent"), CONSTANT, &[(0.0, 0.0), (0.5, 90.0)]);
    let bytes = fbx.to_text().into_bytes();
    let cuts = (0..bytes.len()).step_by(7).map(|end| bytes[..end].to_vec());
    let digits = (0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit());
    let changes = digits.flat_map(|at| {
        ["9", "-7", "1e300", "nan"].map(|digit| [&bytes[..at], digit.as_bytes(), &bytes[at + 1..]].concat())
    });
    let scenes: Vec<Scene> = cuts.chain(changes).filter_map(|bytes| Loader::new().load_bytes(bytes).ok()).collect();
    assert!(scenes.len() > 100);
    for scene in scenes {
        let mut pose = Pose::rest(&scene);
        scene.all::<Clip>().for_each(|(clip, _)| pose.sample(clip, 0.6));
        assert!(pose.worlds().as_flattened().as_flattened().iter().all(|number| number.is_finite()));
    }
}
