//! `cargo run -p maquette-opengl-example -- MODEL OUT.png`

use std::error::Error;
use std::process::ExitCode;

use maquette::{Loader, Pose};
use maquette_opengl_example::{Model, headless::Canvas};

const SIDE: u16 = 512;

fn run() -> Result<(), Box<dyn Error>> {
    let [input, output] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: opengl-example MODEL OUT.png".into());
    };
    let scene = Loader::new().decode_images(false).load(input)?;
    let mut pose = Pose::rest(&scene);
    if let Some(clip) = scene.default_clip() {
        pose.sample(clip, scene[clip].start.midpoint(scene[clip].end));
    }

    let canvas = Canvas::open(SIDE.into())?;
    // SAFETY: the canvas has just made its context current, and the pose is of this scene.
    let (counts, pixels) = unsafe {
        let model = Model::new(&canvas.gl, &scene)?;
        (model.object_counts(), canvas.picture(&model, &pose))
    };
    let mut encoder = png::Encoder::new(std::fs::File::create(output)?, SIDE.into(), SIDE.into());
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels)?;
    println!("drew {output} with {} vertex arrays and {} buffers", counts.0, counts.1);
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
