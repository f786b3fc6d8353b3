//! The example and maquette's own renderer must cover the same pixels.
#![cfg(target_os = "linux")]

use maquette::*;
use maquette_opengl_example::Model;
use maquette_opengl_example::headless::{Canvas, Y_FOV, camera_for};

const SIDE: u32 = 128;

const TWO_MATERIALS: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
    FBXVersion: 7400
}
Objects: {
    Geometry: 1, "Geometry::wall", "Mesh" {
        Vertices: *18 { a: 0,0,0, 90,0,0, 90,40,0, 40,40,0, 0,90,0, 90,0,-60 }
        PolygonVertexIndex: *8 { a: 0,1,2,3,-5, 1,5,-3 }
        LayerElementMaterial: 0 {
            MappingInformationType: "ByPolygon"
            ReferenceInformationType: "IndexToDirect"
            Materials: *2 { a: 0,1 }
        }
    }
    Model: 2, "Model::wall", "Mesh" {
    }
    Material: 3, "Material::brick", "" {
    }
    Material: 4, "Material::wood", "" {
    }
}
Connections: {
    C: "OO",2,0
    C: "OO",1,2
    C: "OO",3,2
    C: "OO",4,2
}
"#;

/// A lopsided tetrahedron, whose tip follows the second joint if there is a skin.
fn spike(height: f32) -> Primitive {
    let positions = vec![[0.0, 0.0, 0.0], [0.9, 0.0, 0.0], [0.0, 0.0, -0.7], [0.2, height, 0.0]];
    let vertices = Vertices::new()
        .with(Attribute::Position, Stream::from_floats(positions))
        .with(Attribute::Normal, Stream::from_floats(vec![[0.0, 1.0, 0.0]; 4]));
    Primitive::new(vertices, Some(Stream::from_indices(vec![0, 1, 3, 1, 2, 3, 2, 0, 3, 0, 2, 1])))
}

/// Two spikes, the second mirrored, as they come back from a GLB.
fn spikes(arrangement: Arrangement, skinned: bool) -> Scene {
    let mut data = SceneData::new();
    for (height, side) in [(1.0, 1.0), (0.6, -1.0)] {
        let mut spike = spike(height);
        if skinned && side > 0.0 {
            let joints = Blob::from([[0, 1, 0, 0]; 4].concat());
            spike.vertices.insert(Attribute::Joints(0), Stream::packed(joints, Format::new(Component::U8, 4)));
            let weights = [0.0, 0.0, 0.25, 1.0].map(|share| [1.0 - share, share, 0.0, 0.0]);
            spike.vertices.insert(Attribute::Weights(0), Stream::from_floats(weights.to_vec()));
        }
        let mesh = data.add(Mesh::new([spike]));
        data.add(Node::with_mesh(mesh, Transform { scale: [side, 1.0, 1.0], ..Transform::IDENTITY }));
    }
    if skinned {
        let (root, mut tip, mut skin) = (data.add(Node::default()), Node::default(), Skin::default());
        (tip.parent, tip.transform.translation) = (Some(root), [0.8, 0.3, 0.0]);
        skin.joints = vec![root, data.add(tip)];
        data.nodes[0].skin = Some(data.add(skin));
    }
    let (mut processing, folder) = (Processing::default(), tempfile::tempdir().unwrap());
    processing.arrangement = Some(arrangement);
    Writer::new().save(&data.build().unwrap().process(&processing).unwrap(), folder.path().join("spikes.glb")).unwrap();
    load(folder.path().join("spikes.glb")).unwrap()
}

#[test]
fn silhouettes_match_the_renderers() {
    let shorts = Some(Format::normalized(Component::I16, 3));
    let quantised = Arrangement::Grouped(vec![vec![(Attribute::Normal, shorts), (Attribute::Position, shorts)]]);
    // With the vertex arrays and buffers that each should take, where equal indices are stored once or twice.
    let cases = [
        ("interleaved", spikes(Arrangement::Interleaved, false), 1, 3..=4),
        ("separate", spikes(Arrangement::Separate, false), 1, 4..=6),
        ("quantised", spikes(quantised, false), 1, 3..=4),
        ("skinned", spikes(Arrangement::Interleaved, true), 2, 3..=4),
        ("FBX", Loader::new().load_bytes(TWO_MATERIALS.as_bytes()).unwrap(), 1, 4..=4),
    ];
    let mut renderer = Renderer::new(&GpuOptions::default()).unwrap();
    let expected = cases.each_ref().map(|(_, scene, ..)| {
        let pose = Pose::rest(scene);
        let [eye, target] = camera_for(&pose);
        let mut view = View::new(SIDE, SIDE).seen_from(Viewpoint::look_at(eye, target, Y_FOV));
        (view.samples, view.background) = (1, Background::Transparent);
        renderer.render(&[Figure::new(&pose)], &view).unwrap().wait().unwrap().rgba
    });
    // It may be using OpenGL too, and would take the context away.
    drop(renderer);

    let canvas = Canvas::open(SIDE as i32).unwrap();
    for ((name, scene, vertex_arrays, buffers), expected) in cases.into_iter().zip(expected) {
        // SAFETY: the canvas's context is current, and the pose is of this scene.
        let (counts, found) = unsafe {
            let model = Model::new(&canvas.gl, &scene).unwrap();
            (model.object_counts(), canvas.picture(&model, &Pose::rest(&scene)))
        };
        let alphas = || found.iter().zip(&expected).skip(3).step_by(4);
        let (covered, different) =
            (alphas().filter(|(a, _)| **a > 0).count(), alphas().filter(|(a, b)| a != b).count());
        assert!(covered > 1000 && different * 200 < covered, "{name}: {different} of {covered} pixels differ");
        assert!(counts.0 == vertex_arrays && buffers.contains(&counts.1), "{name}: {counts:?}");
    }
}
