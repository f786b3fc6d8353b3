//! Changing what is drawn without loading it again.

use crate::fixtures::*;

const STRIPES: [[u8; 4]; 2] = [[255, 0, 0, 255], [0, 255, 0, 255]];

#[test]
fn factors_uvs_and_images_change_for_one_figure_and_build_no_pipeline() {
    let scene = swatch(|data| unlit(WHITE).with_texture(Slot::BaseColor, texture(data, 2, &STRIPES)));
    let (node, stored) = (Id::new(0), Id::new(0));
    on_each_backend(|renderer| {
        let rest = Pose::rest(&scene);
        let left_halves = |pose: &Pose, changes: &[Change], renderer: &mut Renderer| {
            let changed = Figure::new(pose).with_changes(changes);
            let figures = [
                changed.at(at([-1.0, 0.0, 0.0], 1.0).to_matrix()),
                Figure::new(&rest).at(at([1.0, 0.0, 0.0], 1.0).to_matrix()),
            ];
            let picture = draw_figures(renderer, &figures, &plain());
            assert_eq!((pixel(&picture, 0.5, 0.0), renderer.stats().pipelines), (STRIPES[0], 1));
            pixel(&picture, -1.5, 0.0)
        };
        assert_eq!(left_halves(&rest, &[], renderer), STRIPES[0]);

        let mut pose = rest.clone();
        pose.material_mut(stored).texture_mut(Slot::BaseColor).unwrap().transform.offset[0] = 0.5;
        assert_eq!(left_halves(&pose, &[], renderer), STRIPES[1]);
        pose.material_mut(stored).set_factor(Factor::BaseColor, &RED);
        assert_eq!(left_halves(&pose, &[], renderer), BLACK);

        let mut swapped = scene[stored].clone();
        swapped.texture_mut(Slot::BaseColor).unwrap().image =
            renderer.add_image(&scene, pixels(1, &[[0, 0, 255, 255]])).unwrap();
        assert_eq!(left_halves(&rest, &[Change::material(node, swapped)], renderer), [0, 0, 255, 255]);
        assert_eq!(left_halves(&rest, &[Change::hide(node).of_primitive(1)], renderer), STRIPES[0]);
        assert_eq!(left_halves(&rest, &[Change::hide(node).of_primitive(0)], renderer), BLACK);
    });
}

#[test]
fn a_clip_changes_materials_and_visibility() {
    let scene = scene(|data| {
        let node = put(data, square(), unlit(RED), Transform::IDENTITY);
        let mut clip = Clip::default();
        let times = |end: f32| Stream::from_scalars(vec![0.0, end]);
        clip.curves.push(Curve::new(times(1.0), Stream::from_floats(vec![RED, BLUE]), Interpolation::Linear));
        clip.curves.push(Curve::new(times(2.0), Stream::from_scalars(vec![1.0, 0.0]), Interpolation::Step));
        clip.channels = vec![
            Channel::new(Target::Factor(Id::new(0), Factor::BaseColor), 0),
            Channel::new(Target::Visible(node), 1),
        ];
        data.add(clip);
    });
    on_each_backend(|renderer| {
        let mut pose = Pose::rest(&scene);
        for (time, expected) in [(0.25, [0.75, 0.0, 0.25]), (0.5, [0.5, 0.0, 0.5]), (2.0, [0.0; 3])] {
            pose.sample(Id::new(0), time);
            assert_light(&draw_figures(renderer, &[Figure::new(&pose)], &plain()), [0.0; 2], expected);
        }
    });
}

#[test]
fn removing_a_model_returns_its_memory_and_leaves_the_others() {
    let textured = swatch(|data| unlit(WHITE).with_texture(Slot::BaseColor, texture(data, 2, &STRIPES)));
    let plain_blue = swatch(|_| unlit(BLUE));
    on_each_backend(|renderer| {
        draw(renderer, &textured, &plain());
        renderer.add(Prepared::new(&plain_blue)).unwrap();
        assert_eq!((renderer.stats().models, renderer.stats().texture_bytes), (2, 12));
        assert!(renderer.remove(&textured) && !renderer.remove(&textured));
        assert_light(&draw(renderer, &plain_blue, &plain()), [0.5, 0.0], [0.0, 0.0, 1.0]);
        assert_eq!((renderer.stats().models, renderer.stats().texture_bytes, renderer.stats().buffers), (1, 0, 2));
        assert!(renderer.add_image(&plain_blue, Pixels::new(4, 4, PixelFormat::Rgba8, vec![0; 3])).is_err());
    });
}
