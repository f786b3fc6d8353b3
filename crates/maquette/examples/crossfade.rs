//! Plays one clip of a model, crossfades to another and back, and writes the result as a looping GIF.
//!
//!     cargo run --release --example crossfade -- Fox.glb Walk Run fox.gif

use std::error::Error;
use std::process::ExitCode;

use maquette::{Figure, Framing, GpuOptions, Mixer, Pose, Renderer, Scene, View};

const SIZE: [u16; 2] = [480, 300];
const FRAMES_A_SECOND: u16 = 25;
const FADE_SECONDS: f32 = 0.6;
const HOLD_SECONDS: f32 = 1.6;

/// Returns a pose for each frame. The sequence ends where it began, so that it loops.
fn perform(scene: &Scene, first: &str, second: &str) -> Result<Vec<Pose>, maquette::Error> {
    let (mut mixer, mut pose, mut frames) = (Mixer::new(scene), Pose::rest(scene), Vec::new());
    let (first, second) = (mixer.add(scene.find_clip(first)?), mixer.add(scene.find_clip(second)?));
    let mut play = |mixer: &mut Mixer, seconds: f32| {
        for _ in 0..(seconds * f32::from(FRAMES_A_SECOND)).round() as usize {
            mixer.update(1.0 / f32::from(FRAMES_A_SECOND), &mut pose);
            frames.push(pose.clone());
        }
    };
    mixer.play(first);
    play(&mut mixer, HOLD_SECONDS / 2.0);
    mixer.crossfade_in_step(second, FADE_SECONDS);
    play(&mut mixer, FADE_SECONDS + HOLD_SECONDS);
    mixer.crossfade_in_step(first, FADE_SECONDS);
    play(&mut mixer, FADE_SECONDS);
    let to_end_of_cycle = (1.0 - mixer[first].phase()) * scene[mixer[first].clip()].duration();
    play(&mut mixer, to_end_of_cycle.min(10.0));
    Ok(frames)
}

fn run() -> Result<(), Box<dyn Error>> {
    let [model, first, second, output] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: crossfade MODEL FIRST_CLIP SECOND_CLIP OUT.gif".into());
    };
    let poses = perform(&maquette::load(model)?, first, second)?;
    let figures: Vec<Figure> = poses.iter().map(Figure::new).collect();

    let mut view = View::new(SIZE[0].into(), SIZE[1].into());
    view.viewpoint = Some(Framing::of(&figures).viewpoint([1.0, 0.25, 0.45], Some(Framing::Y_FOV), view.aspect()));
    let mut renderer = Renderer::new(&GpuOptions::default())?;
    let mut encoder = gif::Encoder::new(Vec::new(), SIZE[0], SIZE[1], &[])?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for figure in figures.chunks(1) {
        let mut picture = renderer.render(figure, &view)?.wait()?;
        let frame = gif::Frame::from_rgba_speed(SIZE[0], SIZE[1], &mut picture.rgba, 10);
        encoder.write_frame(&gif::Frame { delay: 100 / FRAMES_A_SECOND, ..frame })?;
    }
    Ok(std::fs::write(output, encoder.into_inner()?)?)
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
