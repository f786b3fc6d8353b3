//! Times posing, in nanoseconds a joint, beside three.js: sampling a model's first clip, then world matrices.
//!
//!     npm install --prefix target/peers three@0.188
//!     NODE_PATH=target/peers/node_modules cargo run --release -p maquette-benchmarks --bin animation -- FIGURE.glb

use std::collections::BTreeSet;
use std::error::Error;
use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::time::Instant;

use maquette::{Id, Loader, Mixer, Pose, Scene};

const FRAME: f32 = 1.0 / 60.0;

/// Figures at different places in the clip. With `blended`, each plays it twice over, as in a crossfade.
fn crowd(scene: &Scene, count: usize, blended: bool) -> (Vec<Mixer>, Vec<Pose>) {
    let clip = &scene.clips[0];
    let figure = |index: usize| {
        let mut mixer = Mixer::new(scene);
        for offset in &[0.0, 0.3][..1 + usize::from(blended)] {
            let action = mixer.add(Id::new(0));
            mixer.play(action);
            mixer[action].seek(clip.start + clip.duration() * (index as f32 / count as f32 + offset).fract());
        }
        (mixer, Pose::rest(scene))
    };
    (0..count).map(figure).unzip()
}

/// The least nanoseconds that a frame took, over many rounds.
fn time(scene: &Scene, count: usize, blended: bool, frame: fn(&mut [Mixer], &mut [Pose])) -> f64 {
    let ((mut mixers, mut poses), frames) =
        (crowd(scene, count, blended), (200_000 / (count * scene.nodes.len())).max(5));
    let round = |_| {
        let start = Instant::now();
        (0..frames).for_each(|_| frame(black_box(&mut mixers), black_box(&mut poses)));
        start.elapsed().as_nanos() as f64 / frames as f64
    };
    (0..100).map(round).fold(f64::INFINITY, f64::min)
}

fn one_by_one(mixers: &mut [Mixer], poses: &mut [Pose]) {
    mixers.iter_mut().zip(poses).for_each(|(mixer, pose)| mixer.update(FRAME, pose));
}

fn three(model: &str, count: usize) -> Result<f64, Box<dyn Error>> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/three-animation.cjs");
    let output = Command::new("node").args([script, model, &count.to_string()]).output()?;
    if !output.status.success() {
        return Err(format!("three.js failed; is it on NODE_PATH?\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn run() -> Result<(), Box<dyn Error>> {
    let model = std::env::args().nth(1).ok_or("usage: animation FIGURE.glb")?;
    let scene = Loader::new().decode_images(false).load(&model)?;
    let joints = scene[scene.clip_at(0)?].targets().filter_map(|target| target.node()).collect::<BTreeSet<_>>().len();
    println!("{model}: {joints} animated joints; nanoseconds a joint");
    println!(
        "{:>8}{:>10}{:>10}{:>8}{:>12}{:>12}",
        "figures", "maquette", "three.js", "ratio", "two clips", "all cores"
    );
    for count in [1, 100, 1000].into_iter().filter(|&count| count == 1 || count * joints <= 200_000) {
        let all_cores = time(&scene, count, false, |mixers, poses| Mixer::update_all(mixers, FRAME, poses));
        let times = [
            time(&scene, count, false, one_by_one),
            three(&model, count)?,
            time(&scene, count, true, one_by_one),
            all_cores,
        ];
        let [ours, theirs, blended, all_cores] = times.map(|frame| frame / (count * joints) as f64);
        println!("{count:>8}{ours:>10.1}{theirs:>10.1}{:>7.1}x{blended:>12.1}{all_cores:>12.1}", theirs / ours);
    }
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
