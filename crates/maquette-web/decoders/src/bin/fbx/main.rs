//! Turns an FBX, OBJ, STL, PLY or cooked file into a GLB for the viewer's module.

#![no_main]

mod libc;

use std::io;
use std::sync::Mutex;

use host::{Given, json};
use maquette::web::Converted;
use maquette::{Blob, MemorySource, Source};

#[derive(Default)]
struct Conversion {
    files: MemorySource,
    /// The paths that were asked for in vain, which the page may be able to fetch.
    missing: Mutex<Vec<String>>,
    /// The paths that the page may not fetch, each with the reason.
    refused: Vec<(String, String)>,
    glb: Vec<u8>,
}

impl Source for Conversion {
    fn read(&self, path: &str, max_bytes: u64) -> io::Result<Blob> {
        self.files.read(path, max_bytes).map_err(|absent| {
            self.missing.lock().unwrap().push(path.into());
            let refusal = self.refused.iter().find(|(refused, _)| refused == path);
            refusal.map_or(absent, |(_, why)| io::Error::other(why.clone()))
        })
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.files.list(folder)
    }
}

#[unsafe(no_mangle)]
extern "C" fn begin() -> Box<Conversion> {
    Box::default()
}

/// Offers a file that may be one of the model's textures or material libraries. `path` is relative to the model.
#[unsafe(no_mangle)]
extern "C" fn add_file(conversion: &mut Conversion, path: Given, bytes: Given) {
    conversion.files.insert(&String::from_utf8_lossy(&path), *bytes);
}

/// Gives the reason why the file at `path` may not be read.
#[unsafe(no_mangle)]
extern "C" fn refuse_file(conversion: &mut Conversion, path: Given, why: Given) {
    conversion.refused.push((String::from_utf8_lossy(&path).into(), String::from_utf8_lossy(&why).into()));
}

/// Answers with the warnings, and the paths of the files that were not found.
#[unsafe(no_mangle)]
extern "C" fn convert(conversion: &mut Conversion, name: Given, model: Given) {
    let converted = maquette::web::convert(&(*model).into(), &String::from_utf8_lossy(&name), conversion);
    let Converted { glb, findings, sought_names } = host::or_fail(converted);
    conversion.glb = glb;
    let missing = std::mem::take(conversion.missing.get_mut().unwrap());
    let missing = json::list(missing.iter().chain(&sought_names).map(|path| json::string(path)));
    host::reply(json::object(&[("warnings", &host::warnings(&findings)), ("missing", &missing)]));
}

#[unsafe(no_mangle)]
extern "C" fn glb(conversion: &Conversion) {
    host::reply(&conversion.glb);
}
