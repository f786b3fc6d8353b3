use maquette::*;

use crate::fixtures::*;

/// Every triangle with an area, as the bytes of all its attributes, in an order that no processing changes.
fn triangles(scene: &Scene) -> Vec<[Vec<u8>; 3]> {
    let mut all = Vec::new();
    for primitive in scene.nodes.iter().filter_map(|node| node.mesh).flat_map(|mesh| &scene[mesh].primitives) {
        let sets = [&primitive.vertices].into_iter().chain(&primitive.targets);
        let columns: Vec<Vec<&[u8]>> =
            sets.flat_map(Vertices::iter).map(|(_, stream)| stream.elements().collect()).collect();
        let name = primitive.material.and_then(|id| scene[id].name.clone()).unwrap_or_default();
        for triangle in primitive.triangles().iter().filter(|[a, b, c]| a != b && b != c && a != c) {
            let bytes = |vertex: u32| {
                columns.iter().flat_map(|column| column[vertex as usize]).copied().chain(name.bytes()).collect()
            };
            let mut corners: [Vec<u8>; 3] = triangle.map(bytes);
            let least = (0..3).min_by_key(|&corner| &corners[corner]).unwrap();
            corners.rotate_left(least);
            all.push(corners);
        }
    }
    all.sort();
    all
}

pub fn shuffled(mut primitive: Primitive) -> Primitive {
    let mut triangles: Vec<_> = primitive.triangles().iter().copied().zip(0u32..).collect();
    triangles.sort_by_key(|(_, at)| {
        (at.wrapping_mul(0x9e37_79b9) ^ at.wrapping_mul(0x85eb_ca6b) >> 13).wrapping_mul(0xc2b2_ae35)
    });
    primitive.indices = Some(Stream::from_indices(triangles.into_iter().flat_map(|(triangle, _)| triangle).collect()));
    primitive
}

pub fn processed(scene: &Scene, choose: impl FnOnce(&mut Processing)) -> Scene {
    let mut processing = Processing::default();
    choose(&mut processing);
    scene.clone().process(&processing).unwrap()
}

/// Two materials on ranges of one unwelded buffer, with a morph target, shown twice through equal meshes.
pub fn patchwork() -> Scene {
    let (mut data, mut whole) = (SceneData::new(), unwelded(&shuffled(grid(12))));
    let bulge = |[x, y, _]: &[f32; 3]| [0.0, 0.0, (x * 6.0).sin() * y * 0.2];
    let deltas = whole.positions().unwrap().floats::<3>().iter().map(bulge).collect();
    whole.targets = vec![Vertices::new().with(Attribute::Position, Stream::from_floats(deltas))];
    let indices = Stream::from_indices(whole.elements().into_owned());
    for x in [0.0, 1.2] {
        let mut mesh =
            Mesh::new([("red", [1.0, 0.1, 0.1], 0), ("blue", [0.1, 0.1, 1.0], 432)].map(|(name, color, first)| {
                let (mut part, mut material) =
                    (whole.clone(), Material::default().with_factor(Factor::BaseColor, &color));
                material.name = Some(name.into());
                (part.indices, part.material) = (indices.slice(first, 432), Some(data.add(material)));
                part
            }));
        mesh.targets = vec![MorphTarget::default()];
        mesh.targets[0].weight = 1.0;
        let mesh = data.add(mesh);
        data.add(Node::with_mesh(mesh, Transform::from_translation([x, 0.0, 0.0])));
    }
    data.build().unwrap()
}

pub const STEPS: [fn(&mut Processing); 6] = [
    |steps| steps.weld = true,
    |steps| steps.strips = true,
    |steps| *steps = Processing::optimize(),
    |steps| steps.arrangement = Some(Arrangement::Interleaved),
    |steps| steps.arrangement = Some(Arrangement::Separate),
    |steps| steps.arrangement = Some(Arrangement::Grouped(vec![vec![(Attribute::Position, None)]])),
];

#[test]
fn every_step_leaves_the_triangles_as_they_were_and_the_vertices_shared() {
    let scene = patchwork();
    for step in STEPS {
        let after = processed(&scene, step);
        assert!(triangles(&after) == triangles(&scene));
        let [red, blue] = &after.meshes[0].primitives[..] else { panic!("expected two primitives") };
        assert_eq!(red.positions().unwrap().identity(), blue.positions().unwrap().identity());
    }
}

#[test]
fn optimizing_welds_and_shares() {
    let after = processed(&patchwork(), STEPS[2]);
    let (old, new) = (Statistics::of(&patchwork()), Statistics::of(&after));
    assert_eq!((old.vertices, old.triangles, old.draws, old.cache_misses_per_triangle), (864, 288, 4, 3.0));
    assert_eq!((new.vertices, new.triangles, new.draws, new.geometry_bytes), (169, 288, 2, 169 * 44 + 864 * 2));
    assert_eq!((after.meshes.len(), after.materials.len(), after.nodes.len()), (1, 2, 2));
}

#[test]
fn welding_keeps_vertices_that_differ_only_in_a_morph_target_and_joins_the_two_zeros() {
    let mut points = primitive(vec![[0.0; 3], [-0.0; 3], [0.0; 3]], vec![0, 1, 2]);
    points.targets =
        vec![Vertices::new().with(Attribute::Position, Stream::from_floats(vec![[0.0; 3], [0.0; 3], [1.0; 3]]))];
    assert_eq!(*weld(&points).elements(), [0, 0, 1]);
}

#[test]
fn a_shuffled_grid_ends_below_0_8_misses_a_triangle_unless_it_is_blended() {
    let scene = scene_of(shuffled(grid(64)));
    assert!(Statistics::of(&scene).cache_misses_per_triangle > 2.5);
    assert!(Statistics::of(&processed(&scene, STEPS[2])).cache_misses_per_triangle < 0.8);

    let (mut data, mut glass) = (scene.edit(), Material::default());
    glass.alpha_mode = AlphaMode::Blend;
    data.meshes[0].primitives[0].material = Some(data.add(glass));
    let scene = data.build().unwrap();
    let in_order =
        |scene: &Scene| unwelded(&scene.meshes[0].primitives[0]).positions().unwrap().flat_floats().into_owned();
    assert_eq!(in_order(&processed(&scene, STEPS[2])), in_order(&scene));
}

#[test]
fn a_grids_strips_take_under_half_of_its_lists_indices() {
    let (list, scene) = (shuffled(grid(64)), scene_of(shuffled(grid(64))));
    let joined = &processed(&scene, STEPS[1]).meshes[0].primitives[0].clone();
    assert_eq!(joined.topology, Topology::TriangleStrip);
    assert!(joined.element_count() * 2 < list.element_count(), "{}", joined.element_count());

    let restarted = triangle_strips(&list, StripJoin::Restart).unwrap();
    assert!(restarted.len() * 2 < list.element_count() && restarted.contains(&u32::MAX));
    let mut data = scene.clone().edit();
    let strip = |indices: &[u32]| {
        let mut strip = list.clone();
        (strip.topology, strip.indices) = (Topology::TriangleStrip, Some(Stream::from_indices(indices.to_vec())));
        strip
    };
    data.meshes[0].primitives = restarted.split(|&index| index == u32::MAX).map(strip).collect();
    assert!(triangles(&data.build().unwrap()) == triangles(&scene));
}

#[test]
fn layouts_are_as_asked_and_refuse_values_that_do_not_fit() {
    let scene = scene_of(grid(2));
    let strides = |step| processed(&scene, step).meshes[0].primitives[0].vertices.layout().strides;
    assert_eq!([STEPS[3], STEPS[4], STEPS[5]].map(strides), [vec![32], vec![12, 12, 8], vec![12, 20]]);

    let small = |attribute, component| (attribute, Some(Format::normalized(component, 1)));
    let packed = Arrangement::Grouped(vec![vec![
        small(Attribute::TexCoord(0), Component::U16),
        small(Attribute::Normal, Component::I8),
    ]]);
    let mut vertices = grid(2).vertices;
    let (layout, buffers) = vertices.to_layout(&packed.layout_for(&vertices)).unwrap().layout_and_buffers();
    assert_eq!((layout.strides, &buffers[1][8..16]), (vec![12, 8], &[0, 128, 255, 255, 0, 0, 127, 0][..]));
    vertices.insert(Attribute::TexCoord(0), Stream::from_floats(vec![[2.0; 2]; 9]));
    let error = vertices.to_layout(&packed.layout_for(&vertices)).unwrap_err();
    assert_eq!(error.to_string(), "TEXCOORD_0: vertex 0 has the value 2, which unorm16x2 cannot hold");
}

#[test]
fn weights_in_bytes_still_add_up_to_one() {
    let thirds = Vertices::new()
        .with(Attribute::Weights(0), Stream::from_floats(vec![[0.3, 0.3, 0.3, 0.1], [0.5, 0.5, 0.0, 0.0]]));
    let layout = VertexLayout::default().with_buffer([(Attribute::Weights(0), Format::normalized(Component::U8, 4))]);
    let bytes = thirds.to_layout(&layout).unwrap().get(&Attribute::Weights(0)).unwrap().integers().into_owned();
    assert_eq!([&bytes[..4], &bytes[4..6]].map(|weights| weights.iter().sum::<u32>()), [255; 2]);
}

#[test]
fn normals_are_split_only_at_creases() {
    let normals = |degrees: f32| generate_normals(&cube(), degrees.to_radians()).unwrap().vertices;
    let (hard, smooth) = (normals(60.0), normals(100.0));
    assert_eq!((hard.len(), smooth.len()), (24, 8));
    assert_near(smooth.get(&Attribute::Normal).unwrap().get::<3>(7), [3f32.sqrt().recip(); 3], 1e-6);
    let [positions, normals] =
        [Attribute::Position, Attribute::Normal].map(|name| hard.get(&name).unwrap().floats::<3>().into_owned());
    for (position, normal) in positions.iter().zip(normals) {
        assert_near([(0..3).map(|axis| position[axis] * normal[axis]).sum()], [1.0], 1e-6);
    }
}

#[test]
fn tangents_follow_u_and_are_split_where_the_texture_is_mirrored() {
    let tangents =
        |primitive: &Primitive| primitive.vertices.get(&Attribute::Tangent).unwrap().floats::<4>().into_owned();
    let plain = generate_tangents(&grid(2), 0).unwrap();
    assert_eq!(tangents(&plain), [[1.0, 0.0, 0.0, 1.0]; 9]);
    assert!(generate_tangents(&plain, 0).is_none() && generate_tangents(&cube(), 0).is_none());

    let mut folded = grid(2);
    let uvs = folded.positions().unwrap().floats::<3>().iter().map(|[x, y, _]| [(x - 0.5).abs(), 1.0 - y]).collect();
    folded.vertices.insert(Attribute::TexCoord(0), Stream::from_floats(uvs));
    folded.targets = vec![Vertices::new().with(Attribute::Position, folded.positions().unwrap().clone())];
    let folded = generate_tangents(&folded, 0).unwrap();
    assert_eq!(
        (folded.vertices.len(), tangents(&folded)[0], tangents(&folded)[2]),
        (12, [-1.0, 0.0, 0.0, -1.0], [1.0, 0.0, 0.0, 1.0])
    );
    assert_eq!(
        folded.targets[0].get(&Attribute::Position).unwrap().flat_floats(),
        folded.positions().unwrap().flat_floats()
    );

    let (mut patchy, mut supplied) = (grid(2), vec![[0.0, 1.0, 0.0, -1.0]; 9]);
    supplied[4] = [0.0; 4];
    patchy.vertices.insert(Attribute::Tangent, Stream::from_floats(supplied.clone()));
    supplied[4] = [1.0, 0.0, 0.0, 1.0];
    assert_eq!(tangents(&generate_tangents(&patchy, 0).unwrap()), supplied);
}

#[test]
fn a_cut_keeps_the_largest_weights_and_reports_what_it_lost() {
    let mut triangle = primitive(vec![[0.0; 3]; 3], vec![0, 1, 2]);
    add_weights(&mut triangle, 0, vec![[0, 1, 2, 3]; 3], vec![[0.05, 0.2, 0.05, 0.1]; 3]);
    add_weights(&mut triangle, 1, vec![[4, 5, 0, 0]; 3], vec![[0.4, 0.2, 0.0, 0.0]; 3]);
    let cut = processed(&scene_of(triangle), |steps| steps.max_weights = Some(4));
    let vertices = &cut.meshes[0].primitives[0].vertices;
    assert_eq!((vertices.iter().len(), vertices.get(&Attribute::Joints(0)).unwrap().get(0)), (3, [4.0, 1.0, 5.0, 3.0]));
    assert_near(
        vertices.get(&Attribute::Weights(0)).unwrap().get::<4>(0),
        [0.4, 0.2, 0.2, 0.1].map(|weight| weight / 0.9),
        1e-6,
    );
    assert!(
        cut.findings[0].message.contains("3 vertices") && cut.findings[0].message.contains("10.0%"),
        "{:?}",
        cut.findings
    );
}

#[test]
fn pruning_and_sharing_renumber_channels_and_keep_animated_materials_apart() {
    let mut data = SceneData::new();
    let images =
        [1, 2, 2].map(|shade| data.add(Image::from_pixels(Pixels::new(1, 1, PixelFormat::Rgba8, vec![shade; 4]))));
    let materials =
        [0, 1, 2, 2].map(|at| data.add(Material::default().with_texture(Slot::BaseColor, TextureRef::new(images[at]))));
    for material in &materials[1..] {
        let node = add_mesh_node(&mut data, grid(1));
        let mesh = data[node].mesh.unwrap();
        data[mesh].primitives[0].material = Some(*material);
    }
    let fade = |at: usize| (Target::Factor(materials[at], Factor::Metallic), linear(&[0.0], &[[0.25]]));
    let clip = add_clip(&mut data, "fade", [fade(0), fade(3)]);
    let scene = processed(&data.build().unwrap(), STEPS[2]);
    assert_eq!((scene.images.len(), scene.materials.len(), scene.meshes.len(), scene[clip].curves.len()), (1, 2, 2, 1));
    let mut pose = Pose::rest(&scene);
    pose.sample(clip, 0.0);
    let metallic =
        |node: &Node| pose.material(scene[node.mesh.unwrap()].primitives[0].material.unwrap()).scalar(Factor::Metallic);
    assert_eq!(scene.nodes.iter().map(metallic).collect::<Vec<_>>(), [1.0, 1.0, 0.25]);
}

#[test]
fn clips_join_a_character_whose_armature_is_turned_and_in_other_units() {
    let Leg { data: mut motion, hip, knee, .. } = leg();
    let tail = add_node(&mut motion, "tail_end", Some(hip), [0.0; 3]);
    motion[hip].name = Some("mixamorig9:Hip".into());
    let swing = || linear(&[0.0, 1.0], &[turn(0, 0.0), turn(2, 60.0)]);
    let channels = [
        (Target::Translation(hip), linear(&[0.0, 1.0], &[[0.0; 3], [1.0, 2.0, 3.0]])),
        (Target::Rotation(hip), swing()),
        (Target::Translation(knee), linear(&[0.0], &[[0.0, 0.7, 0.0]])),
        (Target::Rotation(tail), swing()),
    ];
    add_clip(&mut motion, "mixamo.com", channels);
    add_clip(&mut motion, "Take 001", []);
    let motion = motion.build().unwrap();

    let mut data = SceneData::new();
    let armature = add_node(&mut data, "Armature", None, [0.0; 3]);
    data[armature].transform = Transform { rotation: turn(0, 90.0), scale: [0.01; 3], ..Transform::IDENTITY };
    let own_hip = add_node(&mut data, "mixamorigHip", Some(armature), [0.0; 3]);
    let own_knee = add_node(&mut data, "knee", Some(own_hip), [0.0, 50.0, 0.0]);
    let character =
        data.build().unwrap().with_clips_of(&motion, "walk").unwrap().with_clips_of(&motion, "walk").unwrap();
    assert_eq!(
        character.clips.iter().map(|clip| clip.name.as_deref().unwrap()).collect::<Vec<_>>(),
        ["walk", "walk 2"]
    );
    assert!(character.findings[0].message.ends_with(": tail_end"), "{:?}", character.findings);

    let mut poses = [&motion, &character].map(Pose::rest);
    poses.iter_mut().for_each(|pose| pose.sample(Id::new(0), 0.5));
    assert_near(place(&poses[1], own_knee), place(&poses[0], knee), 1e-5);
    let error = scene_of(cube()).with_clips_of(&motion, "walk").unwrap_err();
    assert!(error.message().contains("knee, mixamorig9:Hip, tail_end"), "{error}");
}
