//! The program uploads a large image in bands as it decodes it. Its picture must be that of the whole image.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, RgbImage};

use crate::commands::{run, said};
use crate::fixtures::*;

/// Strips that show one image at its full size, and at a half, a quarter and an eighth of it.
fn strips(encoded: Vec<u8>) -> Scene {
    scene(|data| {
        let mut image = Image::default();
        image.encoded = Some(encoded.into());
        let material = unlit(WHITE).with_texture(Slot::BaseColor, TextureRef::new(data.add(image)));
        for level in 0..4 {
            let (across, down) = (0.02 * (1 << level) as f32, 1.0);
            let uvs = Stream::from_floats(vec![[0.0, down], [across, down], [across, 0.0], [0.0, 0.0]]);
            let strip =
                Transform { scale: [0.2, 4.0 / (1 << level) as f32, 1.0], ..at([0.5 * level as f32, 0.0, 0.0], 1.0) };
            put(data, with(square(), Attribute::TexCoord(0), uvs), material.clone(), strip);
        }
    })
}

#[test]
fn an_image_in_bands_is_drawn_as_its_cooked_mipmaps_are_and_so_is_a_damaged_one() {
    let rings = RgbImage::from_fn(1000, 1000, |x, y| [(x * y / 16) as u8, (y / 4) as u8, (x ^ y) as u8].into());
    let (color, encode) = (DynamicImage::from(rings), |image: &DynamicImage, format| {
        let mut file = Cursor::new(Vec::new());
        image.write_to(&mut file, format).map(|()| file.into_inner()).unwrap()
    });
    let (png, jpeg) = (encode(&color, ImageFormat::Png), encode(&color, ImageFormat::Jpeg));
    let images = [
        ("grey", encode(&color.grayscale(), ImageFormat::Png)),
        ("short-jpeg", jpeg[..jpeg.len() * 3 / 4].to_vec()),
        ("short-png", png[..png.len() * 3 / 4].to_vec()),
        ("bad-table", [&jpeg[..jpeg.len() - 2], b"\xff\xc4\x00\x05abc\xff\xd9"].concat()),
        ("jpeg", jpeg),
        ("png", png),
    ];
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    std::fs::create_dir(folder.join("in")).unwrap();
    for (name, encoded) in &images {
        Writer::new().save(&strips(encoded.clone()), folder.join(format!("in/{name}.glb"))).unwrap();
        run(folder, &format!("convert in/{name}.glb in/{name}.maq"), 0);
    }
    for backend in if cfg!(target_os = "linux") { &[" --backend vulkan", " --backend gl"][..] } else { &[""] } {
        let view =
            "--size 256x1024 --samples 1 --environment none --shadows off --eye=0.7,0,10 --target=0.7,0,0 --fov 44";
        let warnings = said(&run(folder, &format!("render in -o out --jobs 8 {view}{backend}"), 0));
        let picture = |name: &str, format| image::open(folder.join(format!("out/{name}.{format}.png"))).unwrap();
        for (name, _) in &images {
            assert!(picture(name, "glb") == picture(name, "maq"), "{name}{backend}: {warnings}");
        }
        assert!(
            picture("png", "glb") != picture("grey", "glb") && picture("png", "glb") != picture("short-png", "glb")
        );
    }
}

#[test]
fn a_damaged_image_counts_once_against_the_limit() {
    let mut png = Cursor::new(Vec::new());
    RgbImage::new(1000, 1000).write_to(&mut png, ImageFormat::Png).unwrap();
    let folder = tempfile::tempdir().unwrap();
    Writer::new().save(&strips(png.get_ref().clone()), folder.path().join("cut.gltf")).unwrap();
    let mut files = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let image = files.find(|path| path.extension().is_some_and(|extension| extension == "png")).unwrap();
    for len in [40, png.get_ref().len() / 2] {
        std::fs::write(&image, &png.get_ref()[..len]).unwrap();
        let output = run(folder.path(), "render cut.gltf --size 8x8 --shadows off --limit decoded-bytes=6M", 0);
        assert!(said(&output).contains("cannot decode"), "{len}: {}", said(&output));
    }
}
