//! The five core maps, and how they are sampled.

use glam::Vec3;

use crate::fixtures::*;

const QUARTERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [128, 128, 128, 255]];

#[test]
fn colour_maps_are_upright_and_decoded_from_srgb() {
    on_each_backend(|renderer| {
        let lit = swatch(|data| matte(WHITE).with_texture(Slot::BaseColor, texture(data, 2, &QUARTERS)));
        let glowing = swatch(|data| {
            let glow =
                matte([0.0; 4]).with_factor(Factor::Emissive, &[0.25; 3]).with_factor(Factor::EmissiveStrength, &[4.0]);
            glow.with_texture(Slot::Emissive, texture(data, 2, &QUARTERS))
        });
        for scene in [lit, glowing] {
            let picture = draw(renderer, &scene, &sunlit());
            assert_light(&picture, [-0.5, 0.5], [1.0, 0.0, 0.0]);
            assert_light(&picture, [-0.5, -0.5], [0.0, 0.0, 1.0]);
            assert_light(&picture, [0.5, -0.5], [0.2158; 3]);
        }
    });
}

#[test]
fn metalness_roughness_and_occlusion_come_from_their_channels_as_plain_numbers() {
    let scene = swatch(|data| {
        let packed = texture(data, 1, &[[51, 102, 204, 255]]);
        let material =
            matte(WHITE).with_factor(Factor::Metallic, &[0.5]).with_factor(Factor::OcclusionStrength, &[0.5]);
        material.with_texture(Slot::MetallicRoughness, packed).with_texture(Slot::Occlusion, packed)
    });
    on_each_backend(|renderer| {
        for (show, expected) in [(Show::Metallic, 102), (Show::Roughness, 102), (Show::Occlusion, 153)] {
            assert!(pixel(&draw(renderer, &scene, &showing(show)), 0.0, 0.0)[0].abs_diff(expected) <= 1, "{show:?}");
        }
    });
}

#[test]
fn occlusion_darkens_the_environment_and_not_the_sun() {
    let scene = swatch(|data| matte(WHITE).with_texture(Slot::Occlusion, texture(data, 1, &[[51; 4]])));
    on_each_backend(|renderer| {
        assert_light(&draw(renderer, &scene, &plain().with_environment(even_light(1.0))), [0.0; 2], [0.2; 3]);
        assert_light(&draw(renderer, &scene, &sunlit()), [0.0; 2], [1.0; 3]);
    });
}

#[test]
fn a_normal_map_leans_the_same_way_with_given_made_or_no_tangents() {
    let mirrored_uvs = Stream::from_floats(vec![[1.0, 1.0], [0.0, 1.0], [0.0, 0.0], [1.0, 0.0]]);
    let mirrored = with(square(), Attribute::TexCoord(0), mirrored_uvs);
    let cases = [
        (with(square(), Attribute::Tangent, Stream::from_floats(vec![[1.0, 0.0, 0.0, 1.0]; 4])), 1.0),
        (with(square(), Attribute::Tangent, Stream::from_floats(vec![[0.0; 4]; 4])), 1.0),
        (square(), 1.0),
        (without(square(), Attribute::Normal), 1.0),
        (mirrored.clone(), -1.0),
        (without(mirrored, Attribute::Normal), -1.0),
    ];
    on_each_backend(|renderer| {
        for (primitive, along_u) in cases.clone() {
            for flip in [1.0, -1.0] {
                let scene = scene(|data| {
                    let material = matte(WHITE).with_texture(Slot::Normal, texture(data, 1, &[[191, 159, 233, 255]]));
                    put(
                        data,
                        primitive.clone(),
                        material,
                        Transform { scale: [flip, 1.0, 1.0], ..Transform::IDENTITY },
                    );
                });
                let expected = Vec3::new(0.498 * along_u * flip, 0.247, 0.827);
                assert_normal(&draw(renderer, &scene, &showing(Show::Normals)), [0.3, 0.1], expected);
            }
        }
    });
}

#[test]
fn a_texture_transform_leans_a_normal_map_as_the_same_change_of_uvs_would() {
    let uvs = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
    let given = with(square(), Attribute::Tangent, Stream::from_floats(vec![[1.0, 0.0, 0.0, 1.0]; 4]));
    on_each_backend(|renderer| {
        let mut seen = |primitive: Primitive, rotation, scale| {
            let scene = scene(|data| {
                let mut map = texture(data, 1, &[[191, 159, 233, 255]]);
                (map.transform.rotation, map.transform.scale) = (rotation, scale);
                put(data, primitive, matte(WHITE).with_texture(Slot::Normal, map), Transform::IDENTITY);
            });
            draw(renderer, &scene, &showing(Show::Normals))
        };
        for (rotation, [x, y]) in [(1.0f32, [1.0, 1.0]), (0.0, [-2.0, 2.0]), (-2.0, [3.0, -3.0])] {
            let (sin, cos) = rotation.sin_cos();
            let moved = uvs.iter().map(|&[u, v]| [cos * u * x + sin * v * y, cos * v * y - sin * u * x]).collect();
            let baked = seen(with(square(), Attribute::TexCoord(0), Stream::from_floats(moved)), 0.0, [1.0; 2]);
            for primitive in [given.clone(), square(), without(square(), Attribute::Normal)] {
                assert_eq!(differing(&baked, &seen(primitive, rotation, [x, y]), 2), 0, "{rotation}, {x}, {y}");
            }
        }
    });
}

#[test]
fn a_second_uv_set_a_transform_and_each_wrap_are_followed() {
    let doubled = Stream::from_floats(vec![[0.0, 0.25], [2.0, 0.25], [2.0, 0.25], [0.0, 0.25]]);
    on_each_backend(|renderer| {
        for (wrap, offset, expected) in [
            (Wrap::Repeat, 0.0, "rgrg"),
            (Wrap::Mirror, 0.0, "rggr"),
            (Wrap::Clamp, 0.0, "rggg"),
            (Wrap::Repeat, 0.5, "grgr"),
        ] {
            let scene = scene(|data| {
                let mut texture = texture(data, 2, &QUARTERS);
                (texture.uv_set, texture.sampler.wrap[0], texture.transform.offset[0]) = (1, wrap, offset);
                let primitive = with(square(), Attribute::TexCoord(1), doubled.clone());
                put(data, primitive, unlit(WHITE).with_texture(Slot::BaseColor, texture), Transform::IDENTITY);
            });
            let picture = draw(renderer, &scene, &plain());
            let found = [-0.75, -0.25, 0.25, 0.75].map(|x| if pixel(&picture, x, 0.0)[0] > 128 { 'r' } else { 'g' });
            assert_eq!(String::from_iter(found), expected, "{wrap:?}");
        }
    });
}

/// 256 texels a side, black and white by `is_white`, smoothly filtered.
fn pattern(data: &mut SceneData, is_white: impl Fn(u32, u32) -> bool) -> Material {
    let texels: Vec<_> = (0..256 * 256).map(|at| if is_white(at % 256, at / 256) { [255; 4] } else { BLACK }).collect();
    unlit(WHITE).with_texture(Slot::BaseColor, TextureRef::new(data.add(Image::from_pixels(pixels(256, &texels)))))
}

#[test]
fn a_distant_pattern_averages_to_its_light() {
    let scene = swatch(|data| pattern(data, |x, y| x % 2 == 0 && y % 2 == 0));
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        [[0.0, 0.0], [0.3, -0.6]].into_iter().for_each(|point| assert_light(&picture, point, [0.25; 3]));
    });
}

#[test]
fn stripes_stay_sharp_on_a_surface_that_leans_away() {
    // A pixel covers 4 texels across the stripes and 23 along them. Without anisotropy that blurs them away.
    let scene = scene(|data| {
        let stripes = pattern(data, |x, _| x / 16 % 2 == 0);
        put(data, square(), stripes, turned(at([0.0; 3], 2.0), Vec3::X, -80.0));
    });
    on_each_backend(|renderer| {
        let mut view = plain();
        view.samples = 4;
        let picture = draw(renderer, &scene, &view);
        let (bright, dark) = (light_of(picture.pixel(33, 32)[0]), light_of(picture.pixel(37, 32)[0]));
        assert!(bright > 0.9 && dark < 0.1, "{bright} beside {dark}");
    });
}

#[test]
fn a_missing_image_leaves_the_plain_colour() {
    let scene = swatch(|data| unlit(GREEN).with_texture(Slot::BaseColor, TextureRef::new(data.add(Image::default()))));
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene, &plain()), [0.0; 2], [0.0, 1.0, 0.0]));
}

#[test]
fn a_large_image_arrives_whole_whatever_its_width() {
    // More than one staging buffer holds, with rows that need padding.
    let (width, height) = (1100, 1500);
    let corner =
        |at: u32| [u8::from(at % width >= width / 2) * 255, u8::from(at / width >= height / 4 * 3) * 255, 0, 255];
    let texels: Vec<_> = (0..width * height).map(corner).collect();
    let scene = swatch(|data| {
        let mut sharp = texture(data, width, &texels);
        sharp.sampler.minify = Some(Filter::Nearest);
        unlit(WHITE).with_texture(Slot::BaseColor, sharp)
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        let seen = [[-0.9, 0.9], [0.9, -0.45], [-0.1, -0.55], [0.1, -0.95]].map(|[x, y]| pixel(&picture, x, y));
        assert_eq!(seen, [BLACK, [255, 0, 0, 255], [0, 255, 0, 255], [255, 255, 0, 255]]);
    });
}

#[test]
fn a_scene_whose_images_were_never_decoded_is_warned_of() {
    let textured = swatch(|data| matte(WHITE).with_texture(Slot::BaseColor, texture(data, 2, &QUARTERS)));
    let (glb, _) = Writer::new().to_glb(&textured).unwrap();
    on_each_backend(|renderer| {
        for (decodes, expected) in [(true, &[][..]), (false, &["IMAGES_NOT_DECODED"])] {
            draw(renderer, &Loader::new().decode_images(decodes).load_bytes(glb.clone()).unwrap(), &sunlit());
            assert_eq!(renderer.take_findings().iter().map(|found| &found.code).collect::<Vec<_>>(), expected);
        }
    });
}

#[test]
fn a_picture_of_ones_own_must_have_four_bytes_a_pixel() {
    assert_eq!(Picture::new(2, 2, QUARTERS.concat()).unwrap().pixel(0, 1), QUARTERS[2]);
    assert!(Picture::new(2, 3, QUARTERS.concat()).unwrap_err().message().contains("24 bytes"));
}
