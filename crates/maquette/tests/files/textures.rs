//! Finding a model's images, and doing without them.

use maquette::{Loader, Scene, Writer};
use serde_json::json;

use crate::fixture::*;

/// Loads `models/crate.glb`, which names `uri`, among `files`. The image of each is as red as its place in the list.
fn among(uri: &str, files: &[&str], loader: impl Fn(&Folder) -> Loader) -> Scene {
    let folder = Folder::new();
    (0..).zip(files).for_each(|(red, name)| drop(folder.put(name, swatch(red))));
    loader(&folder).load(folder.put("models/crate.glb", Gltf::textured(json!({ "uri": uri })).glb())).unwrap()
}

fn red(scene: &Scene) -> Option<u8> {
    first_texel(scene).map(|texel| texel[0])
}

#[test]
fn a_texture_is_found_however_its_path_has_gone_stale() {
    // The last file is the one to find.
    let cases: [(&str, &[&str], &[&str]); 9] = [
        ("a%20b.png", &["models/a%20b.png", "models/a b.png"], &[]),
        ("a%20b.png", &["models/a%20b.png"], &[]),
        ("dé jà 100%.png", &["models/dé jà 100%.png"], &[]),
        ("maps\\a.png", &["models/a.png", "models/maps/a.png"], &["URI_BACKSLASH"]),
        ("a.png", &["models/textures/a.png"], &["IMAGE_SUBSTITUTED"]),
        ("a.png", &["models/aaa/a.png", "models/crate.fbm/a.png"], &["IMAGE_SUBSTITUTED"]),
        ("a.tga", &["models/a.txt", "models/a.png"], &["IMAGE_SUBSTITUTED"]),
        ("file:///C:/art/oak/a.png", &["models/maps/elm/a.png", "models/maps/oak/a.png"], &["IMAGE_SUBSTITUTED"]),
        ("https://example.invalid/a.png", &["models/a.png"], &["IMAGE_SUBSTITUTED"]),
    ];
    for (uri, files, expected) in cases {
        let scene = among(uri, files, |_| Loader::new());
        assert_eq!((red(&scene), &codes(&scene.findings)[..]), (Some(files.len() as u8 - 1), expected), "{uri}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn letter_case_is_ignored_only_when_it_must_be() {
    assert_eq!(red(&among("Wood.png", &["models/wood.png", "models/Wood.png"], |_| Loader::new())), Some(1));
    let scene = among("Maps/Wood.png", &["models/Wood.png", "models/maps/WOOD.PNG"], |_| Loader::new());
    assert_eq!(red(&scene), Some(1));
    assert_says(&scene.findings[0], &["Maps/Wood.png", "maps/WOOD.PNG"]);
}

#[test]
fn other_folders_are_read_only_when_they_are_named() {
    let files = ["Textures/a.png"];
    for uri in ["../Textures/a.png", "..%2FTextures/a.png", "x/../../Textures/a.png"] {
        let refused = among(uri, &files, |_| Loader::new());
        assert_eq!(red(&refused), None);
        assert_says(&refused.findings[0], &["a.png", "outside"]);
        assert_eq!(red(&among(uri, &files, |folder| Loader::new().root(folder.path("")))), Some(0));
    }
    assert_eq!(red(&among("a.png", &files, |_| Loader::new())), None);
    assert_eq!(red(&among("a.png", &files, |folder| Loader::new().root(folder.path("")))), Some(0));
    assert_eq!(red(&among("a.png", &files, |folder| Loader::new().texture_folder(folder.path("Textures")))), Some(0));
}

#[test]
fn a_buffer_is_never_read_from_outside() {
    let (folder, file) = (Folder::new(), Gltf::triangle());
    let outside = folder.put("secret.bin", &file.binary);
    let load = |uri: &str, loader: Loader| loader.load(folder.put("models/a.gltf", file.text(Some(uri))));
    assert_says(load("../secret.bin", Loader::new()).unwrap_err(), &["a.gltf", "buffers[0]", "outside"]);
    assert_says(load(outside.to_str().unwrap(), Loader::new()).unwrap_err(), &["absolute"]);
    assert_says(load("http://example.invalid/a.bin", Loader::new()).unwrap_err(), &["network"]);
    assert!(load("../secret.bin", Loader::new().root(folder.path(""))).is_ok());
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, folder.path("models/link.bin")).unwrap();
        assert_says(load("link.bin", Loader::new()).unwrap_err(), &["outside"]);
    }
}

#[test]
fn a_missing_or_damaged_texture_is_one_warning_and_is_not_written() {
    let cases = [
        (Gltf::textured(json!({ "uri": "gone.png" })), "gone.png"),
        (Gltf::with_image(&swatch(0)[..20], "image/png"), "cannot decode"),
        (Gltf::with_image(b"GIF89a......", "image/png"), "GIF"),
    ];
    for (file, words) in cases {
        let scene = file.load();
        assert_eq!((scene.findings.len(), red(&scene)), (1, None));
        assert_says(&scene.findings[0], &["images[0]", words]);
        let (written, findings) = Writer::new().to_glb(&scene).unwrap();
        assert_eq!((json_of(&written).get("textures"), findings.len()), (None, 0));
        assert_eq!(errors(written), [""; 0]);
    }
}

#[test]
fn the_first_bytes_decide_an_images_format() {
    let scene = Gltf::with_image(&swatch(7), "image/jpeg").load();
    assert_eq!(red(&scene), Some(7));
    assert_eq!(json_of(&Writer::new().to_glb(&scene).unwrap().0)["images"][0]["mimeType"], "image/png");
    let undecoded = Loader::new().decode_images(false).load_bytes(Gltf::with_image(&swatch(7), "").glb()).unwrap();
    assert_eq!((red(&undecoded), undecoded.images[0].encoded.as_deref()), (None, Some(&swatch(7)[..])));
}

fn encoded(format: image::ImageFormat, red: u8) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(2, 2, [red, 20, 30, 255].into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn a_format_that_gltf_lacks_is_written_as_png() {
    for format in [image::ImageFormat::Tga, image::ImageFormat::Bmp, image::ImageFormat::Tiff] {
        let (written, _) = Writer::new().to_glb(&Gltf::with_image(&encoded(format, 7), "image/png").load()).unwrap();
        assert_eq!(
            (errors(written.clone()).len(), &json_of(&written)["images"][0]["mimeType"]),
            (0, &json!("image/png"))
        );
        assert_eq!(red(&load(written).unwrap()), Some(7), "{format:?}");
    }
}

#[test]
fn webp_needs_no_fallback() {
    let file = Gltf::with_image(&encoded(image::ImageFormat::WebP, 7), "image/webp").requiring("EXT_texture_webp");
    let scene = file.with("/textures/0", json!({ "extensions": { "EXT_texture_webp": { "source": 0 } } })).load();
    assert_eq!((red(&scene), scene.findings.len()), (Some(7), 0));
    assert_eq!(red(&load(Writer::new().to_glb(&scene).unwrap().0).unwrap()), Some(7));
}
