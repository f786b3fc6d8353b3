//! What the benchmarks share.

mod reading;

use std::hint::black_box;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

pub use reading::{Reading, fastest_readings};

/// The models that `benchmarks/models.py stress` writes.
pub const STRESS_MODELS: [&str; 5] = ["many-nodes.glb", "many-meshes.gltf", "dense.glb", "embedded.gltf", "crowd.glb"];

/// Something to time, which gives the milliseconds that it took.
pub type Timed<'a> = &'a dyn Fn() -> f64;

/// The milliseconds that `work` takes. Dropping what it makes is not counted.
pub fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let made = black_box(work());
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    drop(made);
    milliseconds
}

/// The milliseconds that a whole process takes.
///
/// # Panics
/// If it fails.
pub fn time_process(command: &mut Command) -> f64 {
    time(|| {
        let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
        assert!(status.as_ref().is_ok_and(|status| status.success()), "{command:?}: {status:?}");
    })
}

/// The least time of each contender. They take turns, so that a busy machine slows all alike.
pub fn least_times<const N: usize>(rounds: usize, contenders: [Timed; N]) -> [f64; N] {
    let mut least = [f64::INFINITY; N];
    for _ in 0..rounds {
        least.iter_mut().zip(contenders).for_each(|(least, run)| *least = least.min(run()));
    }
    least
}

/// The geometric mean, which is how ratios are averaged.
pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The command line's arguments. Ends the program with `usage` if there are fewer than `least`.
pub fn paths(least: usize, usage: &str) -> Vec<PathBuf> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.len() < least {
        eprintln!("usage: {usage}");
        std::process::exit(2);
    }
    paths
}
