//! Turns an FBX, OBJ, STL, PLY or cooked file into a GLB for the viewer's module.

#![no_main]

#[path = "../libc.rs"]
mod libc;

use std::sync::Mutex;

use host::Given;
use host::offered::Offered;
use maquette::InputLog;
use maquette::web::Converted;

host::export_offering!();

/// The result of the last [`run`].
static GLB: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Converts the model, and answers with its warnings.
#[unsafe(no_mangle)]
extern "C" fn run(offered: &mut Offered, name: Given, model: Given) {
    let log = InputLog::new();
    let converted = maquette::web::convert(&(*model).into(), &String::from_utf8_lossy(&name), offered, &log);
    let Converted { glb, findings } = host::or_fail(converted);
    *GLB.lock().unwrap() = glb;
    offered.reply(&host::warnings(&findings), &log);
}

#[unsafe(no_mangle)]
extern "C" fn glb() {
    host::reply(&*GLB.lock().unwrap());
}
