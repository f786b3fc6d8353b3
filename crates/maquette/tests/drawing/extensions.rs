//! Material extensions, against values worked out from their specifications.

use std::f32::consts::PI;

use glam::Vec3;

use crate::fixtures::*;

fn plastic(color: [f32; 4], roughness: f32) -> Material {
    matte(color).with_factor(Factor::Specular, &[1.0]).with_factor(Factor::Roughness, &[roughness])
}

/// It reflects nothing, so that what comes through can be measured.
fn glass(color: [f32; 4]) -> Material {
    matte(color).with_factor(Factor::Roughness, &[0.0]).with_factor(Factor::Transmission, &[1.0])
}

/// `material` on a square in front of a wall that is white on the left and black on the right.
fn before_wall(material: Material, transform: Transform) -> Scene {
    scene(|data| {
        put(data, square(), material, transform);
        put(data, square(), unlit(WHITE), at([-2.0, 0.0, -3.0], 2.0));
    })
}

#[test]
fn ior_specular_and_glossiness_set_what_is_reflected_head_on() {
    let black = plastic([0.0; 4], 0.0);
    let mut glossy = Material::default()
        .with_factor(Factor::GlossyDiffuse, &[0.5, 0.0, 0.0])
        .with_factor(Factor::GlossySpecular, &[0.0, 0.2, 0.4]);
    glossy.shading = Shading::SpecularGlossiness;
    let cases = [
        (black.clone(), [0.04; 3]),
        (black.clone().with_factor(Factor::Ior, &[3.0]), [0.25; 3]),
        (
            black.clone().with_factor(Factor::Specular, &[0.5]).with_factor(Factor::SpecularColor, &[10.0, 5.0, 100.0]),
            [0.2, 0.1, 0.5],
        ),
        (matte([0.0, 0.5, 0.0, 1.0]).with_factor(Factor::Clearcoat, &[1.0]), [0.04, 0.52, 0.04]),
        (glossy, [0.3, 0.2, 0.4]),
    ];
    on_each_backend(|renderer| {
        let view = plain().with_environment(even_light(1.0));
        for (material, expected) in cases.clone() {
            assert_light(&draw(renderer, &swatch(|_| material), &view), [0.0; 2], expected);
        }
    });
}

#[test]
fn diffuse_transmission_splits_light_between_the_two_sides() {
    let leaf = matte([0.8, 0.8, 0.8, 1.0]).with_factor(Factor::DiffuseTransmission, &[0.25]);
    let scene = swatch(|_| leaf.with_factor(Factor::DiffuseTransmissionColor, &[1.0, 0.5, 0.0]));
    on_each_backend(|renderer| {
        assert_light(&draw(renderer, &scene, &sunlit()), [0.0; 2], [0.6; 3]);
        let mut from_behind = plain().with_sun([0.0, 0.0, 1.0], PI);
        from_behind.shadows = true;
        assert_light(&draw(renderer, &scene, &from_behind), [0.0; 2], [0.25, 0.125, 0.0]);
        assert_light(&draw(renderer, &scene, &plain().with_environment(even_light(1.0))), [0.0; 2], [0.85, 0.725, 0.6]);
    });
}

#[test]
fn glass_tints_and_absorbs_what_is_behind_it() {
    let thick = glass(WHITE).with_factor(Factor::Thickness, &[1.0]).with_factor(Factor::AttenuationDistance, &[0.75]);
    on_each_backend(|renderer| {
        let picture = draw(renderer, &before_wall(glass([0.9, 0.5, 0.1, 1.0]), Transform::IDENTITY), &plain());
        assert_light(&picture, [-0.5, 0.0], [0.9, 0.5, 0.1]);
        assert_light(&picture, [0.5, 0.0], [0.0; 3]);
        // The node's scale makes it two attenuation distances thick.
        let scene =
            before_wall(thick.clone().with_factor(Factor::AttenuationColor, &[1.0, 0.5, 0.2]), at([0.0; 3], 1.5));
        assert_light(&draw(renderer, &scene, &plain()), [-0.5, 0.0], [1.0, 0.25, 0.04]);
    });
}

#[test]
fn rough_glass_blurs_an_edge_that_smooth_glass_keeps() {
    on_each_backend(|renderer| {
        let scene = before_wall(glass(WHITE).with_factor(Factor::Roughness, &[0.8]), Transform::IDENTITY);
        let picture = draw(renderer, &scene, &plain());
        let across = [-0.9, -0.15, 0.15, 0.9].map(|x| light(&picture, x, 0.0)[0]);
        assert!(across.is_sorted_by(|a, b| a > b) && across[1] < 0.8 && across[2] > 0.2, "{across:?}");
    });
}

#[test]
fn a_prism_shifts_each_colour_by_snells_law() {
    let prism = glass(WHITE).with_factor(Factor::Thickness, &[2.0]).with_factor(Factor::Dispersion, &[20.0]);
    on_each_backend(|renderer| {
        let mut view = plain();
        view.size = [256; 2];
        let picture =
            draw(renderer, &before_wall(prism.clone(), turned(at([0.5, 0.0, 0.0], 1.0), Vec3::Y, 45.0)), &view);
        for (channel, ior) in [1.25f32, 1.5, 1.75].into_iter().enumerate() {
            let shift = 2.0 * (PI / 4.0 - ((PI / 4.0).sin() / ior).asin()).sin();
            let [before, after] = [-0.03, 0.03].map(|aside| light(&picture, shift + aside, 0.0)[channel]);
            assert!(before > 0.9 && after < 0.1, "channel {channel} at {shift}: {before}, {after}");
        }
    });
}

#[test]
fn glass_lets_a_transparent_background_through() {
    on_each_backend(|renderer| {
        let mut view = plain();
        view.background = Background::Transparent;
        let picture = draw(renderer, &before_wall(glass([0.75; 4]), Transform::IDENTITY), &view);
        assert_eq!(pixel(&picture, -0.5, 0.0)[3], 255);
        assert!(pixel(&picture, 0.5, 0.0)[3].abs_diff(64) <= 1);
    });
}

#[test]
fn sheen_brightens_toward_the_rim_and_takes_its_light_from_the_base() {
    let velvet =
        |base| matte(base).with_factor(Factor::SheenColor, &[1.0; 3]).with_factor(Factor::SheenRoughness, &[0.5]);
    on_each_backend(|renderer| {
        let view = plain().with_environment(even_light(0.5));
        let mut seen = |base, degrees| {
            let scene =
                scene(|data| _ = put(data, square(), velvet(base), turned(Transform::IDENTITY, Vec3::X, degrees)));
            draw(renderer, &scene, &view)
        };
        assert!(light(&seen([0.0; 4], 80.0), 0.0, 0.0)[0] > 3.0 * light(&seen([0.0; 4], 0.0), 0.0, 0.0)[0]);
        assert_light(&seen(WHITE, 80.0), [0.0; 2], [0.5; 3]);
    });
}

#[test]
fn a_film_reflects_the_colour_that_its_thickness_favours() {
    // A film of index 2 on glass reflects most where twice its optical thickness is 1.5 wavelengths.
    on_each_backend(|renderer| {
        let view = plain().with_environment(even_light(1.0));
        for (nanometres, channel) in [(165.0, 2), (200.0, 1), (240.0, 0)] {
            let film = plastic([0.0; 4], 0.0)
                .with_factor(Factor::Iridescence, &[1.0])
                .with_factor(Factor::IridescenceIor, &[2.0]);
            let seen = light(
                &draw(renderer, &swatch(|_| film.with_factor(Factor::IridescenceThickest, &[nanometres])), &view),
                0.0,
                0.0,
            );
            assert_eq!(Vec3::from(seen).max_position(), channel, "{nanometres} nm: {seen:?}");
        }
    });
}

#[test]
fn anisotropy_stretches_a_highlight_along_its_direction() {
    on_each_backend(|renderer| {
        let mut view = plain();
        view.lights.push((Light::new(LightKind::Point, 0.5), at([0.0, 0.0, 1.0], 1.0).to_matrix()));
        for (rotation, along, across) in [(0.0, [0.8, 0.0], [0.0, 0.8]), (PI / 4.0, [0.6, 0.6], [0.6, -0.6])] {
            let brushed =
                Material::default().with_factor(Factor::Roughness, &[0.3]).with_factor(Factor::Anisotropy, &[0.8]);
            let picture =
                draw(renderer, &swatch(|_| brushed.with_factor(Factor::AnisotropyRotation, &[rotation])), &view);
            assert!(light(&picture, along[0], along[1])[0] > 0.02 + 10.0 * light(&picture, across[0], across[1])[0]);
        }
    });
}

#[test]
fn a_material_with_every_map_at_once_reads_each_of_them() {
    let lobes = [
        Factor::Clearcoat,
        Factor::ClearcoatRoughness,
        Factor::SheenColor,
        Factor::SheenRoughness,
        Factor::Transmission,
        Factor::Thickness,
    ];
    let lobes = lobes.into_iter().chain([
        Factor::Iridescence,
        Factor::Anisotropy,
        Factor::DiffuseTransmission,
        Factor::AttenuationColor,
    ]);
    let rich = lobes.fold(plastic([0.3; 4], 0.5), |material, factor| material.with_factor(factor, &[0.6; 3]));
    let rich = rich
        .with_factor(Factor::Emissive, &[0.02; 3])
        .with_factor(Factor::AttenuationDistance, &[0.3])
        .with_factor(Factor::Metallic, &[0.2]);
    let slots: Vec<Slot> = Slot::ALL
        .iter()
        .copied()
        .filter(|slot| !matches!(slot, Slot::GlossyDiffuse | Slot::SpecularGlossiness))
        .collect();
    assert_eq!(slots.len(), 19);
    let with_changed = |changed: Option<Slot>| {
        scene(|data| {
            let mapped = slots.iter().enumerate().fold(rich.clone(), |material, (index, &slot)| {
                let texel = if Some(slot) == changed { [30, 60, 90, 20] } else { [200, 200, 230, 240] };
                let mut texture = texture(data, 1 + index as u32 % 3, &vec![texel; 1 + index % 3]);
                texture.sampler.wrap = [
                    [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror][index % 3],
                    [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror][index / 3 % 3],
                ];
                material.with_texture(slot, texture)
            });
            put(data, square(), mapped, turned(Transform::IDENTITY, Vec3::Y, 30.0));
        })
    };
    on_each_backend(|renderer| {
        let mut view = plain().with_environment(Environment::studio()).with_sun([-1.0, -0.5, -0.5], 1.0);
        (view.background, view.shadows) = (Background::Color([200; 3]), true);
        let usual = draw(renderer, &with_changed(None), &view);
        for &slot in &slots {
            let changed = differing(&usual, &draw(renderer, &with_changed(Some(slot)), &view), 0);
            assert!(changed > 500, "{slot:?} changes {changed} pixels");
        }
        assert_eq!(renderer.take_findings(), []);
    });
}

#[test]
fn a_variant_swaps_the_material() {
    let scene = scene(|data| {
        put(data, square(), unlit(RED), Transform::IDENTITY);
        let choice = (data.add(Variant::default()), data.add(unlit(BLUE)));
        data.meshes[0].primitives[0].variants.push(choice);
    });
    on_each_backend(|renderer| {
        let pose = Pose::rest(&scene);
        for (variant, expected) in [(None, [1.0, 0.0, 0.0]), (Some(Id::new(0)), [0.0, 0.0, 1.0])] {
            assert_light(
                &draw_figures(renderer, &[Figure::new(&pose).with_variant(variant)], &plain()),
                [0.0; 2],
                expected,
            );
        }
    });
}

/// A BC7 block of one colour, whose channels must all be odd: mode 6, with both endpoints equal and all indices zero.
fn bc7_block(rgba: [u8; 4]) -> Vec<u8> {
    let endpoints = (0..8).map(|end| u128::from(rgba[end / 2] >> 1) << (7 + 7 * end));
    (endpoints.sum::<u128>() | 1 << 6 | 0b11 << 63).to_le_bytes().to_vec()
}

#[test]
fn compressed_maps_are_read_when_a_material_has_more_maps_than_bindings() {
    let lobes = [Factor::Clearcoat, Factor::SheenColor, Factor::Iridescence, Factor::DiffuseTransmission];
    let rich =
        lobes.into_iter().fold(plastic([0.3; 4], 0.5), |material, factor| material.with_factor(factor, &[0.6; 3]));
    let with_maps = |pixels: Pixels| {
        swatch(|data| {
            let map = TextureRef::new(data.add(Image::from_pixels(pixels)));
            Slot::ALL.iter().fold(rich.clone(), |material, &slot| material.with_texture(slot, map))
        })
    };
    let color = [121, 141, 231, 255];
    let plain_maps = with_maps(pixels(4, &[color; 16]));
    let compressed_maps = with_maps(Pixels::new(4, 4, PixelFormat::Bc7, bc7_block(color)));
    on_each_backend(|renderer| {
        // Through OpenGL the renderer takes no compressed textures, and the loader decodes them instead.
        if renderer.adapter().backend != Backend::Gl {
            let view = sunlit().with_environment(even_light(0.5));
            let [expected, found] = [&plain_maps, &compressed_maps].map(|scene| draw(renderer, scene, &view));
            assert_eq!((differing(&expected, &found, 1), renderer.take_findings()), (0, Vec::new()));
        }
    });
}
