//! Reading, writing and checking files. Every file is built by the tests themselves.
#![cfg(all(feature = "cli", feature = "all-formats"))]

mod accessors;
mod batches;
mod checking;
mod commands;
mod compression;
mod confinement;
mod containers;
mod cooked;
#[allow(dead_code, reason = "the tests of motion use the rest")]
#[path = "../motion/fbx_text.rs"]
mod fbx_text;
mod fixture;
mod formats;
mod hostile;
mod keeping;
mod meshes;
mod replacing;
mod rich;
mod scenes;
mod textures;
mod usd;
mod writing;
