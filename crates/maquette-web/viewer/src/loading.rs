//! From bytes to a scene, in steps between which the page fetches files and decodes images.

use std::io;

use host::{Given, json, or_fail, pixels};
use maquette::{Attribute, Blob, Codec, Parsed, SceneData, Slot, Source, web};

/// A model that waits for its files.
struct Opened {
    parsed: Parsed,
    files: Files,
}

struct Files(Vec<(String, Option<Blob>)>);

impl Source for Files {
    fn read(&self, path: &str, _: u64) -> io::Result<Blob> {
        let file = self.0.iter().find(|(name, _)| name == path);
        file.and_then(|(_, bytes)| bytes.clone()).ok_or_else(|| io::Error::other("it was not found"))
    }
}

/// Answers with the files that the model names, and the modules that reading it takes.
#[unsafe(no_mangle)]
extern "C" fn open(model: Given) -> Box<Opened> {
    let parsed = or_fail(web::parse((*model).into()));
    let (paths, codecs) = (parsed.files(), parsed.codecs());
    let modules = [(Codec::Draco, r#""draco""#), (Codec::Meshopt, r#""meshopt""#)];
    let modules = modules.iter().filter(|(codec, _)| codecs.contains(codec)).map(|(_, name)| name);
    host::reply(json::object(&[
        ("files", &json::list(paths.iter().map(|path| json::string(path)))),
        ("isForeign", &web::is_foreign(&parsed)),
        ("modules", &json::list(modules)),
    ]));
    Box::new(Opened { parsed, files: Files(paths.into_iter().map(|path| (path, None)).collect()) })
}

/// Gives the file that [`open`] listed at `index`.
#[unsafe(no_mangle)]
extern "C" fn add_file(opened: &mut Opened, index: usize, bytes: Given) {
    opened.files.0[index].1 = Some((*bytes).into());
}

/// Answers with the images that materials use, each with the place of its encoded bytes in memory.
#[unsafe(no_mangle)]
extern "C" fn read(opened: Box<Opened>) -> Box<SceneData> {
    let data = or_fail(web::finish(opened.parsed, &opened.files)).edit();
    let mut is_used = vec![false; data.images.len()];
    for material in &data.materials {
        material.textures().for_each(|(_, texture)| is_used[texture.image.index()] = true);
    }
    let images = json::list(data.images.iter().enumerate().filter_map(|(index, image)| {
        let bytes = image.encoded.as_ref().filter(|_| is_used[index])?;
        let name = json::optional(image.path.as_deref().or(image.name.as_deref()).map(json::string));
        Some(json::object(&[
            ("index", &index),
            ("name", &name),
            ("at", &bytes.as_ptr().addr()),
            ("size", &bytes.len()),
        ]))
    }));
    host::reply(json::object(&[("images", &images), ("lacksTangents", &lacks_tangents(&data))]));
    Box::new(data)
}

/// Foresees the commonest need for the extras, which would otherwise show only once the images are decoded.
fn lacks_tangents(data: &SceneData) -> bool {
    data.meshes.iter().flat_map(|mesh| &mesh.primitives).any(|primitive| {
        let is_mapped = primitive.material.is_some_and(|material| data[material].texture(Slot::Normal).is_some());
        is_mapped && primitive.vertices.get(&Attribute::Tangent).is_none()
    })
}

#[unsafe(no_mangle)]
extern "C" fn set_image(data: &mut SceneData, index: usize, packed: Given) {
    data.images[index].pixels = Some(pixels::unpack((*packed).into()));
}
