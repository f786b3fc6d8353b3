//! Simplifying, rounding, joining, Draco, levels of detail, and dropping nodes.

use super::*;
use crate::commands::{names, said};

fn vertices(scene: &Scene) -> Vec<Vec3> {
    let pose = Pose::rest(scene);
    let shown = scene
        .all::<Node>()
        .filter(|(id, _)| pose.is_shown(*id))
        .filter_map(|(id, node)| Some((id, &scene[node.mesh?])));
    let copies = shown
        .flat_map(|(id, mesh)| mesh.primitives.iter().map(move |part| (id, part)))
        .flat_map(|(id, part)| pose.posed_vertices(id, part));
    copies.flat_map(|copy| copy.positions).map(Vec3::from).collect()
}

fn named(data: &mut SceneData, name: &str, mesh: Id<Mesh>, transform: Transform) -> Id<Node> {
    let mut node = Node::with_mesh(mesh, transform);
    node.name = Some(name.into());
    data.add(node)
}

fn node_names(scene: &Scene) -> Vec<&str> {
    scene.nodes.iter().filter_map(|node| node.name.as_deref()).collect()
}

#[test]
fn simplifying_stays_near_the_surface_and_keeps_the_seam_closed() {
    let shipped = ship(&painted_ball(), "--simplify 10mm");
    let part = &shipped.scene.meshes[0].primitives[0];
    assert!(part.triangle_count() < 3200 && (0.001..=0.01).contains(&shipped.number("/losses/simplification")));
    let (points, uvs) =
        (part.positions().unwrap().floats::<3>(), part.vertices.get(&Attribute::TexCoord(0)).unwrap().floats::<2>());
    let mut area = Vec3::ZERO;
    for triangle in part.triangles().iter() {
        let ([a, b, c], us) =
            (triangle.map(|at| Vec3::from(points[at as usize])), Vec3::from(triangle.map(|at| uvs[at as usize][0])));
        assert!((a + b + c).length() / 3.0 > 0.98 && us.max_element() - us.min_element() < 0.5);
        area += (b - a).cross(c - a);
    }
    // The faces of a closed surface cancel.
    assert!(area.length() < 1e-4, "{area}");
}

#[test]
fn a_skinned_and_morphed_model_at_a_tenth_of_its_triangles_still_plays_its_clip() {
    let shipped = ship(&worm(), "--simplify-ratio 0.1");
    assert!((180.0..=230.0).contains(&shipped.number("/after/triangles")), "{}", shipped.said);
    shipped.assert_looks_right(0.15);
}

#[test]
fn rounding_and_draco_move_no_vertex_further_than_they_say() {
    let exact = vertices(&worm());
    let mut rigid = worm().edit();
    (rigid.meshes[0].primitives[0].targets, rigid.meshes[0].targets) = Default::default();
    rigid.clips.clear();
    let rigid = rigid.build().unwrap();
    for (options, extension) in [
        ("--position-error 2mm --meshopt --normal-bits 8", "EXT_meshopt_compression"),
        ("--draco", "KHR_draco_mesh_compression"),
    ] {
        let shipped = ship(&rigid, options);
        let nearest = |point: Vec3| exact.iter().map(|own| own.distance(point)).fold(f32::MAX, f32::min);
        let furthest = f64::from(vertices(&shipped.scene).into_iter().map(nearest).fold(0.0, f32::max));
        assert!(
            furthest <= shipped.number("/losses/rounding").max(1.2e-4) + 1e-6 && furthest <= 0.002,
            "{options}: {furthest}"
        );
        assert!(shipped.gltf["extensionsRequired"].as_array().unwrap().contains(&extension.into()));
        assert!(
            shipped.number("/bytes/after/geometry") < 0.25 * shipped.number("/bytes/before/geometry"),
            "{}",
            shipped.said
        );
        shipped.assert_looks_right(0.04);
    }
    // Draco would reorder the vertices under a morph target.
    ship(&worm(), "--draco").assert_looks_right(0.01);
}

#[test]
fn joining_and_instancing_keep_the_picture_and_the_nodes_that_move() {
    let model = scene(|data| {
        let (bolt, paint) = (mesh(data, ball(4), matte(BLUE)), data.add(matte(RED)));
        (0..5).for_each(|at| _ = named(data, "bolt", bolt, super::at([at as f32, 3.0, 0.0], 0.3)));
        for (name, transform) in
            [("left", at([-3.0, 0.0, 0.0], 1.0)), ("mirrored", at([0.0; 3], -0.8)), ("door", at([3.0, 0.0, 0.0], 1.0))]
        {
            let mut part = ball(3 + data.meshes.len() as u32 * 2);
            part.material = Some(paint);
            let mesh = data.add(Mesh::new([part]));
            named(data, name, mesh, turned(transform, Vec3::Z, 30.0));
        }
        let (mut clip, path) = (Clip::default(), Stream::from_floats(vec![[3.0, 0.0, 0.0], [3.0, -1.0, 0.0]]));
        clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 1.0]), path, Interpolation::Linear));
        clip.channels.push(Channel::new(Target::Translation(data.node_named("door").unwrap()), 0));
        data.add(clip);
    });
    let shipped = ship(&model, "--join --instance");
    assert_eq!((node_names(&shipped.scene), shipped.scene.nodes.len()), (vec!["door"], 3));
    assert_eq!(
        shipped.scene.nodes.iter().filter_map(|node| Some(node.instances.as_ref()?.len())).collect::<Vec<_>>(),
        [5]
    );
    shipped.assert_looks_right(0.01);
    assert_eq!(node_names(&ship(&model, "--join --instance --keep-names").scene), node_names(&model));
}

#[test]
fn only_the_attributes_that_nothing_reads_are_dropped() {
    let model = scene(|data| {
        let rich = with(
            with(ball(4), Attribute::TexCoord(1), ball(4).vertices.remove(&Attribute::TexCoord(0)).unwrap()),
            Attribute::Color(0),
            Stream::from_floats(vec![[1.0; 3]; 45]),
        );
        let textured = matte(WHITE).with_texture(Slot::BaseColor, photograph(data, 8, |_| 255));
        [textured, matte(RED), unlit(RED)]
            .into_iter()
            .for_each(|material| _ = put(data, rich.clone(), material, Transform::IDENTITY));
    });
    let shipped = ship(&model, "--drop-unused-attributes");
    let kept = |mesh: &Mesh| {
        mesh.primitives[0].vertices.iter().map(|(name, _)| name.to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        shipped.scene.meshes.iter().map(kept).collect::<Vec<_>>(),
        ["POSITION NORMAL TEXCOORD_0", "POSITION NORMAL", "POSITION"]
    );
}

#[test]
fn levels_of_detail_are_nodes_outside_the_scene_or_files_of_their_own() {
    let shipped = ship(&worm(), "--lods 2");
    let (gltf, number) = (&shipped.gltf, |value: &Value| value.as_u64().unwrap() as usize);
    let holder =
        gltf["nodes"].as_array().unwrap().iter().find(|node| node["extensions"]["MSFT_lod"].is_object()).unwrap();
    let levels =
        holder["extensions"]["MSFT_lod"]["ids"].as_array().unwrap().iter().map(|id| &gltf["nodes"][number(id)]);
    let triangles = |node: &Value| {
        number(&gltf["accessors"][number(&gltf["meshes"][number(&node["mesh"])]["primitives"][0]["indices"])]["count"])
            / 3
    };
    let counts: Vec<_> = [holder].into_iter().chain(levels).map(triangles).collect();
    assert!(
        (1..3).all(|level| (0.47..0.52).contains(&(counts[level] as f32 / counts[level - 1] as f32))),
        "{counts:?}"
    );
    assert_eq!(holder["extras"]["MSFT_screencoverage"].as_array().unwrap().len(), 3);
    assert_eq!(
        shipped.scene.clips[0].channels.iter().filter(|channel| matches!(channel.target, Target::Weights(_))).count(),
        3
    );
    shipped.assert_looks_right(0.01);

    let folder = ship(&worm(), "--lods 2 --lod-files").folder;
    assert_eq!(Facts::of(&load(folder.path().join("out.lod2.glb")).unwrap()).triangles as usize, counts[2]);
    run(folder.path(), "convert cube.glb out.glb --lods 1 --lod-files", 0);
    assert_eq!(names(folder.path()), [".out.maquette", "cube.glb", "out.glb", "out.lod1.glb"]);
    std::fs::write(folder.path().join("out.lod1.glb"), "modelled by the user").unwrap();
    assert!(said(&run(folder.path(), "convert cube.glb out.glb --lods 1 --lod-files", 2)).contains("out.lod1.glb"));
}

#[test]
fn nodes_are_dropped_and_kept_by_pattern_with_what_lies_below_them() {
    let model = scene(|data| {
        for (name, parent) in
            [("Car", None), ("Wheel.L", Some(0)), ("Nut", Some(1)), ("UCX_Car", Some(0)), ("Floor", None)]
        {
            let own = mesh(data, cube(), matte(RED));
            let node = named(data, name, own, Transform::IDENTITY);
            data[node].parent = parent.map(Id::new);
        }
    });
    let dropped = ship(&model, "--drop-node ucx_* --drop-node Wheel.?").scene;
    assert_eq!((node_names(&dropped), dropped.materials.len()), (vec!["Car", "Floor"], 1));
    let kept = ship(&model, "--keep-node wheel*");
    assert_eq!((node_names(&kept.scene), kept.scene.nodes[0].mesh), (vec!["Car", "Wheel.L", "Nut"], None));
    run(kept.folder.path(), "convert cube.glb none.glb --keep-node Tyre", 1);
    // A joint stays for as long as its skin does.
    ship(&worm(), "--drop-node joint?2").assert_looks_right(0.001);
}

/// A flat strip of four squares along Y, from 0 to 2, with whole and half numbers for its coordinates.
fn strip() -> Primitive {
    let points = (0..10).map(|at| [(at % 2) as f32 / 2.0, (at / 2) as f32 / 2.0, 0.0]).collect();
    let indices = (0..4).flat_map(|row| [0, 1, 3, 0, 3, 2].map(|corner| 2 * row + corner)).collect();
    let vertices = Vertices::new().with(Attribute::Position, Stream::from_floats(points));
    let normals = Stream::from_floats(vec![[0.0, 0.0, 1.0]; 10]);
    Primitive::new(vertices.with(Attribute::Normal, normals), Some(Stream::from_indices(indices)))
}

#[test]
fn draco_keeps_a_coarse_grid_exact_and_stores_a_shared_shape_once() {
    let model = scene(|data| {
        let shape = strip();
        [RED, BLUE].into_iter().for_each(|color| _ = put(data, shape.clone(), matte(color), Transform::IDENTITY));
    });
    let (shipped, exact) = (ship(&model, "--draco --join"), vertices(&model));
    assert!(vertices(&shipped.scene).iter().all(|point| exact.contains(point)));
    assert_eq!(shipped.gltf["bufferViews"].as_array().unwrap().len(), 1);
}

#[test]
fn a_straight_limb_keeps_the_loops_that_it_bends_at_and_a_flat_sheet_its_morphed_normals() {
    let mut limb = with(
        strip(),
        Attribute::Joints(0),
        Stream::packed(Blob::from_values(vec![[0u16, 1, 0, 0]; 10]), Format::new(Component::U16, 4)),
    );
    let weights = (0..10).map(|at| (at / 2) as f32 / 4.0).map(|share| [1.0 - share, share, 0.0, 0.0]).collect();
    limb.vertices.insert(Attribute::Weights(0), Stream::from_floats(weights));
    let mut sheet = strip();
    sheet.targets.push(Vertices::new().with(Attribute::Normal, Stream::from_floats(vec![[1.0, 0.0, 0.0]; 10])));
    let model = scene(|data| {
        let (node, mut skin, mut tip) =
            (put(data, limb, matte(RED), Transform::IDENTITY), Skin::default(), Node::default());
        put(data, sheet, matte(BLUE), Transform::IDENTITY);
        tip.parent = Some(data.add(Node::default()));
        skin.joints = vec![tip.parent.unwrap(), data.add(tip)];
        data[node].skin = Some(data.add(skin));
    });
    let shipped = ship(&model, "--simplify 0.025% --meshopt --normal-bits 8");
    let [limb, sheet] = [0, 1].map(|at| &shipped.scene.meshes[at].primitives[0]);
    assert_eq!((limb.triangle_count(), sheet.targets[0].get(&Attribute::Normal).is_some()), (8, true));
}

#[test]
fn no_option_writes_an_empty_model() {
    let cube = scene(|data| _ = put(data, ball(2), matte(RED), Transform::IDENTITY));
    let folder = ship(&cube, "--lods 6 --lod-files").folder;
    assert!(Statistics::of(&load(folder.path().join("out.lod6.glb")).unwrap()).triangles > 0);
    run(folder.path(), "convert cube.glb none.glb --simplify-ratio 0.0001", 1);
    assert!(!folder.path().join("none.glb").exists());
}
