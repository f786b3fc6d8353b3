//! Turns an FBX or a cooked file into a GLB for the viewer's module.

#![no_main]

mod libc;

use std::io;
use std::sync::Mutex;

use host::{Given, json};
use maquette::{Blob, MemorySource, Source};

#[derive(Default)]
struct Conversion {
    files: MemorySource,
    /// The paths that were asked for in vain, which the page may be able to fetch.
    missing: Mutex<Vec<String>>,
    glb: Vec<u8>,
}

impl Source for Conversion {
    fn read(&self, path: &str, max_bytes: u64) -> io::Result<Blob> {
        self.files.read(path, max_bytes).inspect_err(|_| self.missing.lock().unwrap().push(path.into()))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }
}

#[unsafe(no_mangle)]
extern "C" fn begin() -> Box<Conversion> {
    Box::default()
}

/// Offers a file that may be one of the model's textures. `path` is relative to the model.
#[unsafe(no_mangle)]
extern "C" fn add_file(conversion: &mut Conversion, path: Given, bytes: Given) {
    conversion.files.insert(&String::from_utf8_lossy(&path), *bytes);
}

/// Answers with the warnings, and the paths of the images that were not found.
#[unsafe(no_mangle)]
extern "C" fn convert(conversion: &mut Conversion, name: Given, model: Given) {
    let converted = maquette::web::convert(&(*model).into(), &String::from_utf8_lossy(&name), conversion);
    let (glb, findings) = host::or_fail(converted);
    conversion.glb = glb;
    let missing = json::list(conversion.missing.lock().unwrap().drain(..).map(|path| json::string(&path)));
    host::reply(json::object(&[("warnings", &host::warnings(&findings)), ("missing", &missing)]));
}

#[unsafe(no_mangle)]
extern "C" fn glb(conversion: &Conversion) {
    host::reply(&conversion.glb);
}
