//! The GPU's id pass, held against rays.

use glam::Vec3;

use crate::deformation::puppet;
use crate::fixtures::*;

fn assortment() -> Scene {
    scene(|data| {
        puppet(data, matte(RED), turned(at([-1.0, 1.0, 0.5], 0.8), Vec3::Y, 30.0));
        let copied = put(data, cube(), matte(GREEN), turned(at([0.0, -0.8, 0.0], 0.5), Vec3::X, 20.0));
        let mut instances = Instances::default();
        instances.translations = Some(Stream::from_floats(vec![[-2.0, 0.0, 0.0], [1.5, 0.0, 0.0]]));
        instances.scales = Some(Stream::from_floats(vec![[1.0; 3], [-1.0, 1.0, 1.0]]));
        data[copied].instances = Some(Box::new(instances));

        let wide = with(
            square(),
            Attribute::Position,
            Stream::from_floats(vec![[-2.0, -2.0, 0.0], [2.0, -2.0, 0.0], [2.0, 2.0, 0.0], [-2.0, 2.0, 0.0]]),
        );
        let both = data.add(Mesh::new([wide, interleaved_cube().0]));
        data.add(Node::with_mesh(both, turned(at([0.8, 0.7, -0.5], 0.45), Vec3::Y, -25.0)));
    })
}

#[test]
fn a_pixel_shows_what_a_ray_through_it_hits() {
    let pose = Pose::rest(&assortment());
    let figures = [Figure::new(&pose)];
    on_each_backend(|renderer| {
        for viewpoint in [Viewpoint::look_at([0.4, 0.9, 6.0], [0.0; 3], 0.6), flat_from([1.0, 0.5, 6.0], 2.0)] {
            let (mut view, mut seen) = (plain().seen_from(viewpoint), std::collections::BTreeSet::new());
            view.size = [90, 70];
            let all = renderer.render_surfaces(&figures, &view).unwrap().wait().unwrap();
            let objects: Vec<_> = all.objects().collect();
            for (x, y) in (3..90).step_by(8).flat_map(|x| (2..70).step_by(7).map(move |y| (x, y))) {
                let (origin, direction) = viewpoint.ray(view.size, [x as f32 + 0.5, y as f32 + 0.5]);
                let (by_ray, pick) =
                    (pose.pick(origin, direction), renderer.pick(&figures, &view, [x, y]).unwrap().wait().unwrap());
                let object = pick.map(|pick| pick.object);
                assert_eq!(
                    object.map(|o| (o.node, o.primitive, o.instance)),
                    by_ray.map(|hit| (hit.node, hit.primitive, hit.instance))
                );
                assert_eq!(object, objects[(y * 90 + x) as usize]);
                if let Some((pick, hit)) = pick.zip(by_ray) {
                    assert_eq!(pick.hit(&figures).unwrap().triangle, hit.triangle);
                    assert!(Vec3::from(pick.position).abs_diff_eq(hit.position.into(), 2e-3), "{pick:?}, {hit:?}");
                    assert!(Vec3::from(pick.normal).abs_diff_eq(hit.normal.into(), 5e-3), "{pick:?}, {hit:?}");
                    seen.insert(pick.object);
                }
            }
            assert_eq!(seen.len(), 5);
        }
    });
}

#[test]
fn a_pick_goes_through_what_alpha_cuts_away_and_tells_figures_apart() {
    let pose = Pose::rest(&swatch(|data| {
        let halves = texture(data, 2, &[[255; 4], [0; 4]]);
        with_alpha(matte(RED), AlphaMode::Mask).with_texture(Slot::BaseColor, halves)
    }));
    let figures = [Figure::new(&pose), Figure::new(&pose).at(at([1.0, 0.0, -1.0], 1.0).to_matrix())];
    on_each_backend(|renderer| {
        let found = [24, 40, 56].map(|x| renderer.pick(&figures, &plain(), [x, 30]).unwrap().wait().unwrap());
        assert_eq!(found.map(|pick| pick.map(|pick| pick.object.figure)), [Some(0), Some(1), None]);
        assert!(renderer.pick(&figures, &plain(), [64, 0]).is_err());
    });
}
