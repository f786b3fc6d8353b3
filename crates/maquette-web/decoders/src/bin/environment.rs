//! Decodes and prefilters a panorama for the viewer's module.

#![no_main]

use maquette::web::{environment, pack_environment};

#[unsafe(no_mangle)]
extern "C" fn prefilter(panorama: host::Given) {
    host::reply(pack_environment(&host::or_fail(environment(&panorama))));
}
