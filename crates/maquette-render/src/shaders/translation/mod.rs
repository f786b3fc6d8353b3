//! Tests that every shader translates to HLSL for Direct3D 12 and to MSL for Metal, on a system that has neither.
//!
//! The product of all switches is far too large, so each program is built with every pair of their values, and once
//! with all of them on. A test checks that those variants leave out no branch of any WGSL file.
//!
//! If `MAQUETTE_SHADER_FOLDER` names a folder, the translations are written there, to give to a compiler.

mod back_ends;
mod fxc;
pub(crate) mod pairwise;
mod variants;

use std::fs;
use std::path::{Path, PathBuf};

use self::back_ends::{Shader, translate};

/// The WGSL files of all crates.
fn wgsl_files() -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut open: Vec<_> = list(crates).map(|folder| folder.join("src")).filter(|folder| folder.is_dir()).collect();
    let mut files = Vec::new();
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(list(&path));
        } else if path.extension().is_some_and(|extension| extension == "wgsl") {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Whether the renderer composes its shaders from the file. Any other file is a whole shader.
fn is_composed(file: &Path) -> bool {
    file.starts_with(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/shaders"))
}

#[test]
fn the_color_stage_translates() {
    translate("color", &variants::color());
}

#[test]
fn the_debug_views_translate() {
    translate("show", &variants::debug_views());
}

#[test]
fn the_other_mesh_stages_translate() {
    translate("mesh", &variants::other_stages());
}

#[test]
fn the_full_screen_passes_translate() {
    translate("screen", &variants::screens());
}

#[test]
#[cfg(feature = "trace")]
fn the_path_tracer_translates() {
    translate("trace", &crate::trace::variants::texts().into_iter().map(Shader::from).collect::<Vec<_>>());
}

#[test]
fn the_shaders_of_the_other_crates_translate() {
    let whole = wgsl_files().into_iter().filter(|file| !is_composed(file));
    let shaders: Vec<Shader> = whole.map(|file| fs::read_to_string(file).unwrap().into()).collect();
    translate("other", &shaders);
}

#[test]
#[cfg(feature = "trace")]
fn every_branch_of_every_file_is_in_a_translated_variant() {
    let rasterised = [variants::color(), variants::debug_views(), variants::other_stages(), variants::screens()];
    let mut texts = crate::trace::variants::texts();
    texts.extend(rasterised.into_iter().flatten().map(|shader| shader.text));
    let (mut branches, mut missed) = (0, Vec::new());
    for file in wgsl_files().into_iter().filter(|file| is_composed(file)) {
        let name = file.file_name().unwrap();
        let stripped = fs::read_to_string(Path::new(env!("OUT_DIR")).join(name)).unwrap();
        let lines: Vec<&str> = stripped.lines().collect();
        for branch in lines.split(|line| line.starts_with('#')).filter(|branch| !branch.is_empty()) {
            let code = branch.join("\n");
            branches += 1;
            if !texts.iter().any(|text| text.contains(&code)) {
                missed.push(format!("{}: {}", name.display(), branch[0]));
            }
        }
    }
    assert!(branches > 0 && missed.is_empty(), "no variant has the code from these lines on:\n{}", missed.join("\n"));
}
