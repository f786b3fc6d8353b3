//! Masks, blending and transparent backgrounds.

use glam::Vec3;

use crate::fixtures::*;

fn half(color: [f32; 4]) -> Material {
    let mut material = with_alpha(unlit([color[0], color[1], color[2], 0.5]), AlphaMode::Blend);
    material.double_sided = true;
    material
}

#[test]
fn a_mask_cuts_at_its_cutoff_and_leaves_the_rest_opaque() {
    let scene = swatch(|data| {
        let alphas = texture(data, 2, &[[255, 255, 255, 70], [255, 255, 255, 90]]);
        with_alpha(unlit(WHITE), AlphaMode::Mask)
            .with_factor(Factor::AlphaCutoff, &[0.3])
            .with_texture(Slot::BaseColor, alphas)
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        assert_eq!((pixel(&picture, -0.5, 0.0), pixel(&picture, 0.5, 0.0)), (BLACK, [255; 4]));
    });
}

#[test]
fn a_fence_keeps_its_coverage_when_its_wires_are_thinner_than_a_pixel() {
    // A fifth of the texels are wire, which averages to far less than the cutoff.
    let texels = Vec::from_iter((0..505 * 505).map(|at| [255, 255, 255, if at % 5 == 0 { 255 } else { 0 }]));
    let scene = swatch(|data| {
        with_alpha(unlit(WHITE), AlphaMode::Mask).with_texture(Slot::BaseColor, texture(data, 505, &texels))
    });
    on_each_backend(|renderer| {
        for samples in [1, 4] {
            let mut view = plain();
            view.samples = samples;
            let picture = draw(renderer, &scene, &view);
            // With nothing blended, a pixel's samples are averaged as they are stored.
            let covered = picture.rgba.chunks(4).map(|pixel| f32::from(pixel[0]) / 255.0).sum::<f32>() / (32.0 * 32.0);
            assert!((0.14..0.26).contains(&covered), "{covered} with {samples} samples");
        }
    });
}

#[test]
fn the_edge_of_a_cut_out_is_anti_aliased() {
    let scene = scene(|data| {
        let halves = texture(data, 2, &[[255; 4], [255, 255, 255, 0]]);
        let material = with_alpha(unlit(WHITE), AlphaMode::Mask).with_texture(Slot::BaseColor, halves);
        put(data, square(), material, turned(at([0.0; 3], 4.0), Vec3::Z, 20.0));
    });
    on_each_backend(|renderer| {
        let mut view = plain();
        view.samples = 4;
        assert!(count(&draw(renderer, &scene, &view), |[red, ..]| (60..240).contains(&red)) > 40);
    });
}

#[test]
fn layers_blend_back_to_front_from_either_side_and_after_what_is_opaque() {
    // Two instances of one red mesh lie around a green one, so that no order of whole batches is right.
    let scene = scene(|data| {
        let red = mesh(data, square(), half(RED));
        data.add(Node::with_mesh(red, at([0.0, 0.0, 1.0], 1.0)));
        data.add(Node::with_mesh(red, at([0.0, 0.0, -1.0], 1.0)));
        put(data, square(), half(GREEN), at([0.0; 3], 1.0));
        put(data, square(), half(BLUE), at([0.0, 0.0, 2.0], 1.0));
        put(data, square(), unlit(WHITE), at([0.0, 0.75, -2.0], 0.25));
    });
    on_each_backend(|renderer| {
        let front = draw(renderer, &scene, &plain());
        assert_light(&front, [0.0; 2], [0.3125, 0.125, 0.5]);
        assert_light(&front, [0.0, 0.75], [0.375, 0.1875, 0.5625]);
        let back = draw(renderer, &scene, &plain().seen_from(flat_from([0.0, 0.0, -10.0], 2.0)));
        assert_light(&back, [0.0; 2], [0.625, 0.25, 0.0625]);
    });
}

#[test]
fn the_far_side_of_a_blended_box_lies_behind_its_near_side() {
    let colors = cube_data().1.iter().map(|normal| if normal[2] > 0.0 { RED } else { BLUE }).collect();
    let scene = scene(|data| {
        _ = put(data, with(cube(), Attribute::Color(0), Stream::from_floats(colors)), half(WHITE), at([0.0; 3], 1.0))
    });
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene, &plain()), [0.2, 0.1], [0.5, 0.0, 0.25]));
}

#[test]
fn the_solid_parts_of_a_blended_mesh_hide_each_other_whatever_their_order() {
    // The near square comes first, so blending in the file's order would paint the far one over it.
    let corners = square().positions().unwrap().floats::<3>().into_owned();
    let positions = [1.0, -1.0].into_iter().flat_map(|z| corners.iter().map(move |&[x, y, _]| [x, y, z])).collect();
    let colors = vec![RED, RED, RED, RED, BLUE, BLUE, BLUE, BLUE];
    let uvs = [vec![[0.0, 0.0], [1.0, 0.0], [1.0, 0.0], [0.0, 0.0]], vec![[0.25, 0.0]; 4]].concat();
    let vertices = Vertices::new().with(Attribute::Position, Stream::from_floats(positions));
    let vertices = vertices
        .with(Attribute::Color(0), Stream::from_floats(colors))
        .with(Attribute::TexCoord(0), Stream::from_floats(uvs));
    let scene = scene(|data| {
        let alphas = texture(data, 2, &[[255; 4], [255, 255, 255, 51]]);
        let both = Primitive::new(vertices, Some(Stream::from_indices(vec![0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7])));
        put(
            data,
            both,
            with_alpha(unlit(WHITE), AlphaMode::Blend).with_texture(Slot::BaseColor, alphas),
            Transform::IDENTITY,
        );
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        assert_light(&picture, [-0.5, 0.0], [1.0, 0.0, 0.0]);
        assert_light(&picture, [0.5, 0.0], [0.2, 0.0, 0.8]);
    });
}

#[test]
fn a_transparent_picture_has_straight_alpha_and_no_dark_fringe() {
    let color = [0.8, 0.4, 0.2, 1.0];
    let scene = scene(|data| {
        put(data, square(), unlit(color), turned(at([-1.0, 0.0, 0.0], 0.6), Vec3::Z, 20.0));
        put(data, square(), half(color), at([1.0, 0.0, 0.0], 0.6));
    });
    on_each_backend(|renderer| {
        let mut view = plain();
        (view.background, view.samples) = (Background::Transparent, 4);
        let picture = draw(renderer, &scene, &view);
        assert_eq!(pixel(&picture, 0.0, 1.9), [0; 4]);
        assert!(pixel(&picture, 1.0, 0.0)[3].abs_diff(128) <= 1);
        assert!(count(&picture, |[.., alpha]| (60..70).contains(&alpha)) > 10);
        let is_off =
            |pixel: [u8; 4]| (0..3).any(|channel| (light_of(pixel[channel]) / color[channel] - 1.0).abs() > 0.12);
        assert_eq!(count(&picture, |pixel| pixel[3] > 60 && is_off(pixel)), 0);
    });
}

#[test]
fn the_background_is_exact_whatever_is_drawn_on_it() {
    let scenes = [swatch(|_| matte(WHITE)), swatch(|_| half(RED))];
    on_each_backend(|renderer| {
        for (scene, samples) in scenes.iter().flat_map(|scene| [(scene, 1), (scene, 4)]) {
            for color @ [r, g, b] in [[1, 7, 33], [64, 128, 129], [200, 238, 254]] {
                let mut view = sunlit();
                (view.background, view.samples, view.tone_map) = (Background::Color(color), samples, ToneMap::Neutral);
                assert_eq!(draw(renderer, scene, &view).pixel(2, 2), [r, g, b, 255]);
            }
        }
    });
}

#[test]
fn the_primitives_of_a_deformed_mesh_are_sorted_too() {
    let layers = |data: &mut SceneData| {
        crate::deformation::puppet(data, half(RED), Transform::IDENTITY);
        let behind = Stream::from_floats(
            square().positions().unwrap().floats::<3>().iter().map(|&[x, y, _]| [x, y, -1.0]).collect(),
        );
        let mut far = with(data.meshes[0].primitives[0].clone(), Attribute::Position, behind);
        far.material = Some(data.add(half(BLUE)));
        data.meshes[0].primitives.push(far);
    };
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene(layers), &plain()), [0.0; 2], [0.5, 0.0, 0.25]));
}

#[test]
fn a_blended_layer_counts_once_on_either_side_of_glass() {
    on_each_backend(|renderer| {
        for z in [1.0, -1.0] {
            let scene = scene(|data| {
                put(
                    data,
                    square(),
                    matte(WHITE).with_factor(Factor::Transmission, &[1.0]).with_factor(Factor::Roughness, &[0.0]),
                    at([0.0; 3], 1.0),
                );
                put(data, square(), half(BLUE), at([0.0, 0.0, z], 1.0));
            });
            assert_light(&draw(renderer, &scene, &plain()), [0.0; 2], [0.0, 0.0, 0.5]);
        }
    });
}

#[test]
fn a_linear_picture_has_exposed_radiance_and_premultiplied_alpha() {
    let pose = Pose::rest(&swatch(|_| half([1.0, 0.25, 0.0, 1.0])));
    on_each_backend(|renderer| {
        let mut view = plain();
        (view.background, view.samples, view.exposure) = (Background::Transparent, 4, 8.0);
        let picture = renderer.render_linear(&[Figure::new(&pose)], &view).unwrap().wait().unwrap();
        assert_eq!([picture.rgba[0], picture.rgba[32 * 64 + 32]], [[0.0; 4], [4.0, 1.0, 0.0, 0.5]]);
    });
}
