//! Times FBX to GLB as a whole process, beside assimp and FBX2glTF, with ufbx's bare parse as the floor.
//!
//!     cargo build --release
//!     cargo run --release -p maquette-benchmarks --bin fbx -- MAQUETTE LIBASSIMP.so FBX2GLTF MODEL.fbx...
//!
//! assimp's package has no program, so this one runs itself to call that library, and likewise for ufbx.

use std::error::Error;
use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

const ROUNDS: usize = 9;

/// With no flags, which is its quickest: its exporter triangulates and welds by itself.
fn convert_with_assimp(library: &str, input: &str, output: &str) -> Result<(), Box<dyn Error>> {
    type Import = unsafe extern "C" fn(*const c_char, c_uint) -> *const c_void;
    type Export = unsafe extern "C" fn(*const c_void, *const c_char, *const c_char, c_uint) -> c_int;
    let (input, output) = (CString::new(input)?, CString::new(output)?);
    // SAFETY: these are the signatures in assimp's `cimport.h` and `cexport.h`, and the strings outlive the calls.
    unsafe {
        let library = std::mem::ManuallyDrop::new(libloading::Library::new(library)?);
        let scene = library.get::<Import>(b"aiImportFile")?(input.as_ptr(), 0);
        if scene.is_null() || library.get::<Export>(b"aiExportScene")?(scene, c"glb2".as_ptr(), output.as_ptr(), 0) != 0
        {
            return Err("assimp could not convert it".into());
        }
    }
    Ok(())
}

fn milliseconds(words: &[&str]) -> Result<f64, Box<dyn Error>> {
    let start = Instant::now();
    let status = Command::new(words[0]).args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null()).status();
    match status.map_err(|error| format!("cannot run {}: {error}", words[0]))?.success() {
        true => Ok(start.elapsed().as_secs_f64() * 1e3),
        false => Err(format!("`{}` failed", words.join(" ")).into()),
    }
}

fn compare(maquette: &str, assimp: &str, fbx2gltf: &str, models: &[&str]) -> Result<(), Box<dyn Error>> {
    let (scratch, this) = (tempfile::tempdir()?, std::env::current_exe()?.display().to_string());
    let [glb, stem] = ["out.glb", "other"].map(|name| scratch.path().join(name).display().to_string());
    println!("{:<30}{:>10}{:>10}{:>10}{:>10}", "least ms", "maquette", "assimp", "FBX2glTF", "ufbx");
    let mut log_ratios = [0.0; 4];
    for &model in models {
        let commands = [
            vec![maquette, "convert", model, &glb],
            vec![&this, "--assimp", assimp, model, &glb],
            vec![fbx2gltf, "--binary", "-i", model, "-o", &stem],
            vec![&this, "--ufbx", model],
        ];
        // In turns, so that a busy moment falls on all alike.
        let mut least = [f64::INFINITY; 4];
        for turn in 0..4 * ROUNDS {
            least[turn % 4] = least[turn % 4].min(milliseconds(&commands[turn % 4])?);
        }
        let name = Path::new(model).file_name().unwrap_or_default().to_string_lossy();
        println!("{name:<30}{}", least.map(|time| format!("{time:>10.1}")).concat());
        log_ratios.iter_mut().zip(least).for_each(|(sum, time)| *sum += (time / least[0]).ln());
    }
    let ratios = log_ratios.map(|sum| format!("{:>9.2}x", (sum / models.len() as f64).exp()));
    println!("{:<30}{}", "geometric mean, over ours", ratios.concat());
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--assimp", library, input, output] => convert_with_assimp(library, input, output),
        ["--ufbx", input] => ufbx::load_file(input, ufbx::LoadOpts::default())
            .map(std::mem::forget)
            .map_err(|error| error.description.to_string().into()),
        [maquette, assimp, fbx2gltf, ref models @ ..] if !models.is_empty() => {
            compare(maquette, assimp, fbx2gltf, models)
        }
        _ => Err("usage: fbx MAQUETTE LIBASSIMP FBX2GLTF MODEL...".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
