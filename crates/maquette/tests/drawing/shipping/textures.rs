//! Encoding, sizing and folding textures.

use super::*;

fn texels(scene: &Scene, slot: Slot) -> &Pixels {
    scene[scene.materials[0].texture(slot).unwrap().image].pixels.as_ref().unwrap()
}

/// The root mean square difference of one channel.
fn error(a: &Pixels, b: &Pixels, lane: usize) -> f64 {
    let squares = a.levels[0]
        .iter()
        .zip(b.levels[0].iter())
        .skip(lane)
        .step_by(4)
        .map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
    (squares.sum::<f64>() / f64::from(a.width * a.height)).sqrt()
}

#[test]
fn each_format_is_smaller_and_keeps_the_colours_and_the_alpha_that_are_read() {
    for alpha_mode in [AlphaMode::Opaque, AlphaMode::Blend] {
        let model = swatch(|data| {
            with_alpha(matte(WHITE), alpha_mode).with_texture(Slot::BaseColor, photograph(data, 128, |x| 2 * x as u8))
        });
        for (format, kind, most) in
            [("webp", "webp", 6.0), ("jpeg", "jpeg", 6.0), ("etc1s", "ktx2", 12.0), ("uastc", "ktx2", 4.0)]
        {
            let shipped = ship(&model, &format!("--texture-format {format}"));
            let kind = if (kind, alpha_mode) == ("jpeg", AlphaMode::Blend) { "png" } else { kind };
            assert_eq!(shipped.gltf["images"][0]["mimeType"], format!("image/{kind}"));
            // UASTC has a byte for each texel, whatever the picture.
            let most_bytes =
                if format == "uastc" { 1.4 * 128.0 * 128.0 } else { shipped.number("/bytes/before/textures") };
            assert!(shipped.number("/bytes/after/textures") <= most_bytes, "{format}: {}", shipped.said);
            let [before, after] = [&model, &shipped.scene].map(|scene| texels(scene, Slot::BaseColor));
            let errors = (0..if alpha_mode == AlphaMode::Blend { 4 } else { 3 }).map(|lane| error(before, after, lane));
            assert!(errors.clone().all(|error| error < most), "{format}: {:?}", errors.collect::<Vec<_>>());
            assert!(shipped.number("/losses/textures") < most);
            assert!(
                alpha_mode == AlphaMode::Blend || after.levels[0].iter().skip(3).step_by(4).all(|&alpha| alpha == 255)
            );
        }
    }
}

#[test]
fn ktx2_has_whole_blocks_all_mipmaps_and_the_codec_and_colour_space_of_its_slot() {
    let model = swatch(|data| {
        let material = matte(WHITE).with_texture(Slot::BaseColor, photograph(data, 70, |_| 255));
        material.with_texture(Slot::Normal, photograph(data, 128, |_| 255))
    });
    let shipped = ship(&model, "--texture-format ktx2").scene;
    let header = |image: &Image| {
        let (file, word) = (image.encoded.as_ref().unwrap(), |file: &[u8], at: usize| {
            u32::from_le_bytes(file[at..at + 4].try_into().unwrap())
        });
        // The width, the levels, the supercompression, and then the descriptor's model and transfer function.
        [word(file, 20), word(file, 40), word(file, 44), word(file, word(file, 48) as usize + 12) & 0xff_00ff]
    };
    assert_eq!(
        shipped.images.iter().map(header).collect::<Vec<_>>(),
        [[72, 7, 1, 163 | 2 << 16], [128, 8, 2, 166 | 1 << 16]]
    );
}

#[test]
fn a_texture_is_as_large_as_it_appears_and_pixel_art_stays_exact() {
    let model = scene(|data| {
        for (scale, repeats, magnify) in
            [(1.0, 1.0, None), (0.25, 1.0, None), (1.0, 2.0, None), (0.25, 1.0, Some(Filter::Nearest))]
        {
            let mut map = photograph(data, 256, |_| 255);
            (map.transform.scale, map.sampler.magnify) = ([repeats; 2], magnify);
            data[map.image].metadata.set_extras(format!("{}", map.image.index()));
            put(data, square(), matte(WHITE).with_texture(Slot::BaseColor, map), at([0.0; 3], scale));
        }
    });
    // The diagonal of a square of 256 pixels is 362.
    let shipped = ship(&model, "--screen-size 362 --texture-format webp").scene;
    let images: Vec<_> = shipped.images.iter().map(|image| image.pixels.as_ref().unwrap()).collect();
    assert_eq!(images.iter().map(|image| image.width).collect::<Vec<_>>(), [256, 64, 128, 256]);
    assert!(images[3].levels[0][..] == model.images[3].pixels.as_ref().unwrap().levels[0][..]);
}

#[test]
fn a_constant_texture_becomes_a_factor() {
    let model = swatch(|data| {
        let mut material = Material::default().with_factor(Factor::BaseColor, &[0.5, 1.0, 1.0, 1.0]);
        material.set_texture(Slot::BaseColor, Some(texture(data, 2, &[[188, 0, 255, 0], [188, 0, 255, 99]])));
        material
            .set_texture(Slot::MetallicRoughness, Some(texture(data, 2, &[[0, 51, 102, 255], [200, 51, 102, 255]])));
        material.set_texture(Slot::Normal, Some(texture(data, 1, &[[128, 127, 255, 255]])));
        material.with_texture(Slot::Occlusion, texture(data, 1, &[[100; 4]]))
    });
    let shipped = ship(&model, "--fold-textures");
    let material = &shipped.scene.materials[0];
    assert_eq!(
        (material.textures().map(|(slot, _)| slot).collect::<Vec<_>>(), shipped.scene.images.len()),
        (vec![Slot::Occlusion], 1)
    );
    let found =
        [material.factor(Factor::BaseColor), &[material.scalar(Factor::Roughness), material.scalar(Factor::Metallic)]]
            .concat();
    assert!(
        found.iter().zip([0.2514, 0.0, 1.0, 1.0, 0.2, 0.4]).all(|(found, expected)| (found - expected).abs() < 1e-3),
        "{found:?}"
    );
}

#[test]
fn a_cooked_normal_map_is_bc5_and_gives_the_same_normals_with_or_without_the_adapters_help() {
    let tilted = Vec3::new(0.6, -0.48, 0.64);
    let texel = (tilted * 127.5 + 128.0).extend(255.0).to_array().map(|code| code as u8);
    let model = swatch(|data| {
        matte(WHITE)
            .with_texture(Slot::Normal, texture(data, 4, &[texel; 16]))
            .with_texture(Slot::BaseColor, photograph(data, 64, |_| 255))
    });
    let (bytes, _) = Writer::new().compress_textures(true).to_cooked(&model).unwrap();
    let [blocks, plain] = [Some(PixelFormat::Bc7), None]
        .map(|format| Loader::new().block_format(move || format).load_bytes(bytes.clone()).unwrap());
    assert_eq!(
        [Slot::Normal, Slot::BaseColor].map(|slot| texels(&blocks, slot).format),
        [PixelFormat::Bc5, PixelFormat::Bc7]
    );
    assert!((0..3).all(|lane| error(texels(&model, Slot::BaseColor), texels(&plain, Slot::BaseColor), lane) < 4.5));
    let folder = folder_with(&model);
    run(folder.path(), "convert cube.glb cube.maq --compress-textures", 0);
    run(folder.path(), "diff cube.glb cube.maq", 0);
    on_each_backend(|renderer| {
        // No compressed textures go through OpenGL.
        [&blocks, &plain]
            .into_iter()
            .skip((renderer.adapter().backend == Backend::Gl).into())
            .for_each(|scene| assert_normal(&draw(renderer, scene, &showing(Show::Normals)), [0.0; 2], tilted));
    });
}
