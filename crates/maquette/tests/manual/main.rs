//! Holds the manual and the recorded interface to what the program does.
#![cfg(all(feature = "cli", feature = "all-formats"))]

mod examples;
mod interface;
mod pages;

// These serve other suites too, which use more of them.
#[allow(dead_code)]
#[path = "../motion/fbx_text.rs"]
mod fbx_text;
#[allow(dead_code)]
#[path = "../files/fixture.rs"]
mod fixture;
#[allow(dead_code)]
#[path = "../files/rich.rs"]
mod rich;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
