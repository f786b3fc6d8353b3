//! From bytes to a scene, in steps between which the page fetches files and decodes images.

use std::io;

use host::geometry::DecoderModules;
use host::{Given, json, or_fail, pixels};
use maquette::web::Gltf;
use maquette::{AlphaMode, Attribute, Blob, Codec, Factor, Material, SceneData, Slot, Source, Topology};

/// A model that waits for its files.
struct Opened {
    gltf: Gltf,
    files: Files,
}

/// Each path that the model names, with its bytes or the reason why it has none.
struct Files(Vec<(String, Result<Blob, String>)>);

impl Source for Files {
    fn read(&self, path: &str, _: u64) -> io::Result<Blob> {
        let file = self.0.iter().find(|(name, _)| name == path);
        file.map_or_else(|| Err(String::new()), |(_, bytes)| bytes.clone()).map_err(io::Error::other)
    }
}

/// JavaScript's `Number`, because Rust's own parser adds 14 KB, which takes the first download over its limit.
fn parse_number(text: &str) -> Option<f64> {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        fn number(text: *const u8, len: usize) -> f64;
    }
    // SAFETY: the pointer and the length are those of a string.
    Some(unsafe { number(text.as_ptr(), text.len()) }).filter(|number| !text.is_empty() && !number.is_nan())
}

/// Answers with the files that the model names, and the modules that reading it takes.
///
/// It returns null for a model that is not glTF, which the page must have converted first.
#[unsafe(no_mangle)]
extern "C" fn open(model: Given) -> Option<Box<Opened>> {
    let gltf = or_fail(Gltf::parse(&(*model).into(), parse_number))?;
    let (paths, codecs) = (gltf.files(), gltf.codecs());
    let modules = [(Codec::Draco, r#""draco""#), (Codec::Meshopt, r#""meshopt""#)];
    let modules = modules.iter().filter(|(codec, _)| codecs.contains(codec)).map(|(_, name)| name);
    host::reply(json::object(&[
        ("files", &json::list(paths.iter().map(|path| json::string(path)))),
        ("modules", &json::list(modules)),
    ]));
    let files = Files(paths.into_iter().map(|path| (path, Err(String::new()))).collect());
    Some(Box::new(Opened { gltf, files }))
}

/// Gives the file that [`open`] listed at `index`.
#[unsafe(no_mangle)]
extern "C" fn add_file(opened: &mut Opened, index: usize, bytes: Given) {
    opened.files.0[index].1 = Ok((*bytes).into());
}

/// Says why the model cannot have the file that [`open`] listed at `index`.
#[unsafe(no_mangle)]
extern "C" fn refuse_file(opened: &mut Opened, index: usize, reason: Given) {
    opened.files.0[index].1 = Err(String::from_utf8_lossy(&reason).into_owned());
}

/// Answers with the images that materials use, each with the place of its encoded bytes in memory.
#[unsafe(no_mangle)]
extern "C" fn read(opened: Box<Opened>) -> Box<SceneData> {
    let data = or_fail(opened.gltf.finish(&opened.files, &DecoderModules)).edit();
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
            ("isKtx", &bytes.starts_with(b"\xABKTX")),
        ]))
    }));
    host::reply(json::object(&[
        ("images", &images),
        ("needsExtras", &(lacks_tangents(&data) || draws_rare_things(&data))),
    ]));
    Box::new(data)
}

/// Whether tangents will be generated. That is the commonest need for `extras.wasm`, and knowing it early lets the page
/// fetch that module while it decodes the images.
fn lacks_tangents(data: &SceneData) -> bool {
    data.meshes.iter().flat_map(|mesh| &mesh.primitives).any(|primitive| {
        let is_mapped = primitive.material.is_some_and(|material| data[material].texture(Slot::Normal).is_some());
        is_mapped && primitive.vertices.get(&Attribute::Tangent).is_none()
    })
}

/// Whether framing or drawing may call into `extras.wasm`, which by then is too late to fetch.
fn draws_rare_things(data: &SceneData) -> bool {
    let is_see_through =
        |material: &Material| material.alpha_mode != AlphaMode::Opaque || material.scalar(Factor::Transmission) > 0.0;
    data.materials.iter().any(is_see_through)
        || data.meshes.iter().flat_map(|mesh| &mesh.primitives).any(|primitive| primitive.topology == Topology::Points)
}

#[unsafe(no_mangle)]
extern "C" fn set_image(data: &mut SceneData, index: usize, packed: Given) {
    data.images[index].pixels = Some(pixels::unpack((*packed).into()));
}
