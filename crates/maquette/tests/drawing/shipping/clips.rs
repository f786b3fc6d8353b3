//! Reducing keys within an error on the skin.

use super::*;

/// The furthest that a vertex is apart in the two models, which must have the same vertices, at moments between the keys.
fn furthest(models: [&Scene; 2]) -> f32 {
    let skin_at = |scene: &Scene, time: f32| {
        let (mut pose, node) =
            (Pose::rest(scene), scene.all::<Node>().find(|(_, node)| node.mesh.is_some()).unwrap().0);
        pose.sample(Id::new(0), time);
        pose.posed_vertices(node, &scene.meshes[0].primitives[0]).next().unwrap().positions
    };
    let apart = |time| {
        skin_at(models[0], time)
            .into_iter()
            .zip(skin_at(models[1], time))
            .map(|(a, b)| Vec3::from(a).distance(b.into()))
            .fold(0.0, f32::max)
    };
    (0..=290).map(|step| apart(step as f32 * 0.007)).fold(0.0, f32::max)
}

#[test]
fn no_vertex_strays_further_than_the_error_and_a_larger_error_keeps_fewer_keys() {
    // Any reduction orders the vertices alike.
    let (exact, mut bytes) = (ship(&worm(), "--drop-unused-attributes").scene, Vec::new());
    for millimetres in [0.5, 4.0, 30.0] {
        let shipped = ship(&worm(), &format!("--drop-unused-attributes --meshopt --clip-error {millimetres}"));
        let (clip, measured) = (&shipped.scene.clips[0], f64::from(furthest([&exact, &shipped.scene])));
        assert!(
            measured <= shipped.number("/losses/clips") && shipped.number("/losses/clips") <= millimetres / 1000.0,
            "{measured}: {}",
            shipped.said
        );
        assert!(measured > 0.1 * millimetres / 1000.0);
        assert_eq!((clip.start, clip.end, clip.channels.len()), (0.0, 2.0, 5));
        bytes.push(shipped.number("/bytes/after/clips"));
    }
    assert!(bytes[2] < 0.7 * bytes[1] && bytes[1] < 0.8 * bytes[0], "{bytes:?}");
}

#[test]
fn splines_steps_and_a_clip_that_holds_still_keep_their_motion_and_their_length() {
    let path = |keys: &[[f32; 3]]| Stream::from_floats(keys.to_vec());
    let spline = path(&[[0.0; 3], [0.0; 3], [0.0, 4.0, 0.0], [3.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0; 3]]);
    for (times, values, interpolation) in [
        (vec![0.5, 2.0], spline, Interpolation::CubicSpline),
        (vec![0.5, 1.0, 1.3, 2.0], path(&[[0.0; 3], [0.0; 3], [1.0; 3], [2.0; 3]]), Interpolation::Step),
        (vec![0.5, 2.0], path(&[[0.0; 3]; 2]), Interpolation::Linear),
        (vec![0.5, 2.0], path(&[[1.0; 3]; 2]), Interpolation::Linear),
    ] {
        let model = scene(|data| {
            let (node, mut clip) = (put(data, cube(), matte(RED), Transform::IDENTITY), Clip::default());
            clip.curves.push(Curve::new(Stream::from_scalars(times), values, interpolation));
            clip.channels.push(Channel::new(Target::Translation(node), 0));
            data.add(clip);
        });
        let [exact, reduced] =
            ["", " --clip-error 2mm"].map(|more| ship(&model, &format!("--drop-unused-attributes{more}")).scene);
        assert!(
            furthest([&exact, &reduced]) <= 0.002 && (reduced.clips[0].start, reduced.clips[0].end) == (0.5, 2.0),
            "{interpolation:?}"
        );
    }
}
