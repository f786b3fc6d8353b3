//! The layers, joints and surface samples of a dataset, against values that can be worked out by hand.

use glam::{DMat4, DVec3, Vec3};

use crate::commands::sliding_cube;
use crate::fixtures::*;

/// Looks down -Z from 10 m, where 1 m at the origin is 16 pixels.
fn from_the_front(layers: &[Layer]) -> RenderOptions {
    let mut options = RenderOptions::default();
    (options.size, options.layers, options.shadows) = ([SIDE; 2], layers.to_vec(), false);
    (options.eye, options.target) = (Some([0.0, 0.0, 10.0]), Some([0.0; 3]));
    options.fov = Some(2.0 * 0.2f32.atan().to_degrees());
    options
}

fn drawn(renderer: &mut Renderer, scene: &Scene, options: &RenderOptions) -> (Vec<Frame>, Rendered) {
    let mut frames = Vec::new();
    let rendered = render_frames(renderer, scene, options, &mut frames, no_progress).unwrap();
    (frames, rendered)
}

fn index(x: u32, y: u32) -> usize {
    (y * SIDE + x) as usize
}

fn project(camera: &FrameCamera, point: DVec3) -> [f64; 2] {
    let seen = DMat4::from_cols_array_2d(&camera.camera_from_world).transpose().transform_point3(point);
    [0, 1].map(|axis| camera.intrinsics[axis][axis] * seen[axis] / seen.z + camera.intrinsics[axis][2])
}

fn one_second(data: &mut SceneData, target: Target, values: Stream) {
    let mut clip = Clip::default();
    clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 1.0]), values, Interpolation::Linear));
    clip.channels.push(Channel::new(target, 0));
    data.add(clip);
}

/// A square whose lower corners follow the joint "hip", and whose upper ones follow "head", which slides 1 m along X.
fn leaning_square() -> Scene {
    let joints = Stream::packed(
        Blob::from_values(vec![[0u16; 4], [0; 4], [1, 0, 0, 0], [1, 0, 0, 0]]),
        Format::new(Component::U16, 4),
    );
    let skinned = with(square(), Attribute::Joints(0), joints);
    let skinned = with(skinned, Attribute::Weights(0), Stream::from_floats(vec![[1.0, 0.0, 0.0, 0.0]; 4]));
    scene(|data| {
        let (node, mut skin) = (put(data, skinned, unlit(RED), Transform::IDENTITY), Skin::default());
        for name in ["hip", "head"] {
            let mut joint = Node::default();
            (joint.name, joint.parent) = (Some(name.into()), skin.joints.last().copied());
            skin.joints.push(data.add(joint));
        }
        one_second(data, Target::Translation(skin.joints[1]), Stream::from_floats(vec![[0.0; 3], [1.0, 0.0, 0.0]]));
        data[node].skin = Some(data.add(skin));
    })
}

#[test]
fn material_layers_hold_the_factors_times_the_textures() {
    let textured = swatch(|data| {
        let mut material = Material::default().with_factor(Factor::Roughness, &[0.5]);
        material.set_factor(Factor::Emissive, &[1.0, 0.5, 0.0]);
        material.set_factor(Factor::EmissiveStrength, &[4.0]);
        material.with_texture(Slot::MetallicRoughness, texture(data, 2, &[[0, 255, 51, 255], [0, 102, 255, 255]]))
    });
    let glossy = swatch(|_| {
        let mut material = Material::default().with_factor(Factor::GlossyDiffuse, &[0.0, 0.0, 0.0, 1.0]);
        material.shading = Shading::SpecularGlossiness;
        material.with_factor(Factor::GlossySpecular, &[0.9, 0.7, 0.3]).with_factor(Factor::Glossiness, &[0.75])
    });
    let options = from_the_front(&[Layer::Roughness, Layer::Metalness, Layer::Emission]);
    on_each_backend(|renderer| {
        for (scene, x, expected) in [
            (&textured, 24, [0.5, 0.2]),
            (&textured, 40, [0.2, 1.0]),
            (&textured, 2, [0.0; 2]),
            (&glossy, 32, [0.25, 1.0]),
        ] {
            let frame = drawn(renderer, scene, &options).0.remove(0);
            let found = [frame.roughness, frame.metalness].map(|layer| layer.unwrap()[index(x, 32)]);
            assert!((0..2).all(|at| (found[at] - expected[at]).abs() < 2e-3), "at {x}: {found:?}");
        }
        let emission = drawn(renderer, &textured, &options).0.remove(0).emission.unwrap();
        assert_eq!([emission[index(32, 32)], emission[0]], [[4.0, 2.0, 0.0], [0.0; 3]]);
    });
}

#[test]
fn positions_lie_on_the_model_and_camera_normals_have_y_down() {
    let tilted = scene(|data| _ = put(data, square(), matte(RED), turned(at([0.5, 0.0, 0.0], 1.0), Vec3::X, -30.0)));
    let normal = Vec3::new(0.0, 0.5, 0.75f32.sqrt());
    on_each_backend(|renderer| {
        let frame = drawn(renderer, &tilted, &from_the_front(&[Layer::Position, Layer::CameraNormals])).0.remove(0);
        let (positions, normals) = (frame.position.unwrap(), frame.camera_normals.unwrap());
        let position = Vec3::from(positions[index(45, 25)]);
        let [x, y] = project(&frame.camera, position.as_dvec3());
        assert!(position.dot(normal).abs() < 1e-3 && (x - 45.5).abs().max((y - 25.5).abs()) < 1e-3, "{position}");
        assert!(Vec3::from(normals[index(45, 25)]).abs_diff_eq(-normal, 3e-3));
        assert_eq!([positions[0], normals[0]], [[0.0; 3]; 2]);
    });
}

#[test]
fn flow_follows_a_rigid_move_a_skin_and_a_morph_to_the_end_of_the_clip() {
    let morphing = scene(|data| {
        let mut primitive = square();
        let deltas = vec![[0.0; 3], [0.0; 3], [1.0, 0.0, 0.0], [1.0, 0.0, 0.0]];
        primitive.targets.push(Vertices::new().with(Attribute::Position, Stream::from_floats(deltas)));
        let node = put(data, primitive, unlit(RED), Transform::IDENTITY);
        one_second(data, Target::Weights(node), Stream::from_scalars(vec![0.0, 1.0]));
    });
    let mut options = from_the_front(&[Layer::Flow, Layer::Position, Layer::Mask]);
    (options.animate, options.frames) = (true, Some(4));
    // Each gives the metres that a point moves along X in the whole second.
    type Speed = fn(Vec3) -> f32;
    let cases: [(Scene, Speed); 3] =
        [(sliding_cube(), |_| 4.0), (leaning_square(), |at| (at.y + 1.0) / 2.0), (morphing, |at| (at.y + 1.0) / 2.0)];
    on_each_backend(|renderer| {
        for (scene, speed) in &cases {
            for frame in drawn(renderer, scene, &options).0 {
                let (flow, positions, mask) = (frame.flow.unwrap(), frame.position.unwrap(), frame.mask.unwrap());
                assert!(frame.step == 3 || mask.iter().filter(|&&value| value > 0).count() > 300);
                for ((flow, position), mask) in flow.into_iter().zip(positions).zip(mask) {
                    let expected =
                        if mask > 0 { speed(position.into()) / 4.0 * 160.0 / (10.0 - position[2]) } else { 0.0 };
                    assert!((flow[0] - expected).abs().max(flow[1].abs()) < 0.01, "{flow:?} at {position:?}");
                }
            }
        }
    });
}

#[test]
fn flow_between_views_leads_to_where_the_next_camera_sees_the_point() {
    let mut options = RenderOptions::default();
    (options.size, options.layers) = ([SIDE; 2], vec![Layer::Flow, Layer::Position]);
    options.views = Some(Views::Random(3));
    on_each_backend(|renderer| {
        let frames = drawn(renderer, &sliding_cube(), &options).0;
        for (frame, next) in frames.iter().zip(frames.iter().cycle().skip(1)) {
            let (flow, position) = (frame.flow.as_ref().unwrap(), frame.position.as_ref().unwrap());
            let [x, y] = project(&next.camera, Vec3::from(position[index(30, 35)]).as_dvec3());
            let [dx, dy] = flow[index(30, 35)].map(f64::from);
            assert!(dx.hypot(dy) > 0.5 && (30.5 + dx - x).hypot(35.5 + dy - y) < 1e-3);
        }
    });
}

#[test]
fn joints_are_given_in_the_world_and_in_the_picture() {
    let mut options = from_the_front(&[Layer::Mask]);
    (options.joints, options.pose.time) = (true, Some(0.5));
    on_each_backend(|renderer| {
        let joints = drawn(renderer, &leaning_square(), &options).0.remove(0).joints;
        let tree: Vec<_> = joints.iter().map(|joint| (joint.name.as_deref().unwrap(), joint.parent)).collect();
        assert_eq!((&tree[..], joints[1].position), (&[("hip", None), ("head", Some(0))][..], [0.5, 0.0, 0.0]));
        let [x, y] = joints[1].pixel.unwrap();
        assert!((x - 40.0).hypot(y - 32.0) < 1e-3 && (joints[1].depth - 10.0).abs() < 1e-5);
        assert_eq!(drawn(renderer, &sliding_cube(), &options).0[0].joints, []);
    });
}

#[test]
fn samples_are_spread_by_area_with_their_colours_and_avoid_what_is_cut_out() {
    let model = scene(|data| {
        let halves = texture(data, 2, &[[10, 200, 90, 255], [0; 4]]);
        let cut = with_alpha(matte(WHITE), AlphaMode::Mask).with_texture(Slot::BaseColor, halves);
        put(data, square(), cut, at([0.0; 3], 2.0));
        let mirrored = Transform { scale: [1.0, 1.0, -1.0], ..at([0.0, 0.0, -1.0], 1.0) };
        put(data, without(square(), Attribute::Normal), matte(BLUE), mirrored);
    });
    let stage = Stage::new(&model, &RenderOptions::default()).unwrap();
    let samples = stage.surface_samples(3000, 7).unwrap();
    assert_eq!([samples.positions.len(), samples.normals.len(), samples.colors.len()], [3000; 3]);
    for ((&[x, _, z], normal), color) in samples.positions.iter().zip(&samples.normals).zip(&samples.colors) {
        let expected = if z == 0.0 { (Vec3::Z, [10, 200, 90]) } else { (Vec3::NEG_Z, [0, 0, 255]) };
        let is_right = expected.0.abs_diff_eq((*normal).into(), 1e-6) && *color == expected.1;
        assert!(is_right && (z < 0.0 || x <= 0.0), "{normal:?} {color:?} at {x}, {z}");
    }
    // What is left of the first square has twice the area of the second, in any part of the list.
    let behind = |count: usize| samples.positions[..count].iter().filter(|position| position[2] < 0.0).count();
    assert!((940..1060).contains(&behind(3000)) && (70..130).contains(&behind(300)));
    assert!(samples == stage.surface_samples(3000, 7).unwrap() && samples != stage.surface_samples(3000, 8).unwrap());
}

#[test]
fn coverage_and_brightness_are_those_of_the_model_and_not_of_the_background() {
    let grey = swatch(|_| unlit([0.2159, 0.2159, 0.2159, 1.0]));
    on_each_backend(|renderer| {
        for (layers, background) in [
            (&[][..], Background::Color([255; 3])),
            (&[], Background::Transparent),
            (&[Layer::Color, Layer::Depth], Background::Color([128; 3])),
        ] {
            let mut options = from_the_front(layers);
            (options.background, options.tone_map) = (background, ToneMap::None);
            let rendered = drawn(renderer, &grey, &options).1;
            assert!(
                (rendered.coverage.unwrap() - 0.25).abs() < 0.01 && (rendered.brightness.unwrap() - 0.5).abs() < 0.01
            );
        }
    });
}
