use maquette::*;

use crate::fixtures::*;

const INTO_SCREEN: [f32; 3] = [0.0, 0.0, -2.0];

#[test]
fn the_nearest_shown_triangle_is_hit() {
    let mut data = SceneData::new();
    let [far, near] = [0.0, 1.0].map(|z| {
        let node = add_mesh_node(&mut data, grid(1));
        data[node].transform.translation[2] = z;
        node
    });
    let mut pose = Pose::rest(&data.build().unwrap());
    let hit = pose.pick([0.25, 0.75, 5.0], INTO_SCREEN).unwrap();
    assert_eq!((hit.node, hit.mesh, hit.primitive, hit.instance, hit.triangle), (near, Id::new(1), 0, 0, 1));
    assert_eq!((hit.distance, hit.position, hit.normal), (4.0, [0.25, 0.75, 1.0], [0.0, 0.0, 1.0]));
    assert_eq!(hit.barycentric, [0.25, 0.25, 0.5]);
    assert_eq!(pose.pick_primitive(far, 0, 0, [0.25, 0.75, 5.0], INTO_SCREEN).unwrap().distance, 5.0);
    pose.set_hidden(near, true);
    assert_eq!(pose.pick([0.25, 0.75, 5.0], INTO_SCREEN).unwrap().node, far);
    for (origin, direction) in [([1.5, 0.5, 5.0], INTO_SCREEN), ([0.5, 0.5, -1.0], INTO_SCREEN), ([0.5; 3], [0.0; 3])] {
        assert_eq!(pose.pick(origin, direction), None);
    }
}

#[test]
fn back_faces_are_hit_only_where_they_are_drawn() {
    for (double_sided, mirror) in [(false, 1.0), (false, -1.0), (true, 1.0), (true, -1.0)] {
        let (mut data, mut square, mut material) = (SceneData::new(), grid(1), Material::default());
        material.double_sided = double_sided;
        square.material = Some(data.add(material));
        let node = add_mesh_node(&mut data, square);
        data[node].transform.scale[0] = mirror;
        let pose = Pose::rest(&data.build().unwrap());
        let from = |z: f32| pose.pick([0.3 * mirror, 0.4, z], [0.0, 0.0, -z]).map(|hit| hit.normal[2]);
        assert_eq!((from(1.0), from(-1.0)), (Some(1.0), double_sided.then_some(-1.0)));
    }
}

#[test]
fn no_ray_slips_between_triangles() {
    let pose = Pose::rest(&scene_of(grid(7)));
    for step in 1..70 {
        let on_an_edge = step as f32 / 70.0;
        assert!(pose.pick([0.1, 0.2, 3.0], [on_an_edge - 0.1, on_an_edge - 0.2, -3.0]).is_some());
    }
}

#[test]
fn picking_follows_skinning_and_instances() {
    let Leg { mut data, hip, skin, .. } = leg();
    let (copied, mut instances) = (add_mesh_node(&mut data, cube()), Instances::default());
    instances.translations = Some(Stream::from_floats(vec![[-10.0, 0.0, 0.0], [-20.0, 0.0, 0.0]]));
    data[copied].instances = Some(Box::new(instances));
    let mut pose = Pose::rest(&data.build().unwrap());
    pose.set_transform(
        hip,
        Transform { translation: [30.0, 0.0, 0.0], rotation: turn(1, 90.0), ..Transform::IDENTITY },
    );
    assert_eq!(pose.pick([0.5, 0.5, 5.0], INTO_SCREEN), None);
    let hit = pose.pick([40.0, 0.6, -0.3], [-1.0, 0.0, 0.0]).unwrap();
    assert_eq!(hit.node, skin);
    assert_near([hit.position, hit.normal].as_flattened(), [30.0, 0.6, -0.3, 1.0, 0.0, 0.0], 1e-5);
    let hit = pose.pick([-20.0, 0.5, 5.0], INTO_SCREEN).unwrap();
    assert_eq!((hit.node, hit.instance, hit.distance, hit.normal), (copied, 1, 4.0, [0.0, 0.0, 1.0]));
}
