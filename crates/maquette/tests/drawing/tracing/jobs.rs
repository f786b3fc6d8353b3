//! Jobs that trace.

use super::*;
use crate::commands::command;

fn ball() -> Scene {
    scene(|data| _ = put(data, sphere(), matte([0.8, 0.1, 0.1, 1.0]), at([0.2, 0.0, 0.0], 1.0)))
}

#[test]
fn the_layers_of_a_dataset_line_up_with_its_traced_colour() {
    let mut options = RenderOptions::default();
    (options.size, options.trace, options.background) = ([32, 24], true, Background::Transparent);
    (options.views, options.layers) = (Some(Views::Ring(2)), vec![Layer::Color, Layer::Depth]);
    let (mut frames, mut steps) = (Vec::<Frame>::new(), Vec::new());
    on_tracer(|renderer| {
        let progress = |progress: Progress| {
            steps.push((progress.done, progress.total));
            ControlFlow::Continue(())
        };
        render_frames(renderer, &ball(), &options, &mut frames, progress).unwrap();
    });
    assert!(steps.is_sorted() && steps.len() > 4 && steps.last() == Some(&(200, 200)), "{steps:?}");
    assert_eq!(frames.len(), 2);
    for frame in frames {
        let alphas = frame.color.as_ref().unwrap().rgba.iter().skip(3).step_by(4);
        let pairs: Vec<_> =
            alphas.zip(frame.depth.as_ref().unwrap()).map(|(&alpha, &depth)| (alpha, depth > 0.0)).collect();
        assert!(pairs.iter().filter(|pair| pair.1).count() > 200);
        assert!(pairs.iter().all(|&(alpha, is_met)| if is_met { alpha > 80 } else { alpha < 175 }));
    }
}

#[test]
fn the_command_traces_a_file_and_a_folder_alike() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::create_dir(path("in")).unwrap();
    Writer::new().save(&ball(), path("in/ball.glb")).unwrap();
    let run =
        |line: &str| command(folder.path(), &format!("render --size 24x24 {line}")).output().unwrap().status.code();
    for line in [
        "in/ball.glb -o drawn.png",
        "in/ball.glb -o one.png --trace --trace-samples 3",
        "in -o out --trace --trace-samples 3",
    ] {
        assert_eq!(run(line), Some(0), "{line}");
    }
    let [drawn, one, of_folder] =
        ["drawn.png", "one.png", "out/ball.glb.png"].map(|name| image::open(path(name)).unwrap());
    assert!(one == of_folder && one != drawn);
    for wrong in ["--bounces 3", "--trace --show normals", "--trace --trace-samples 0", "--trace --aperture=-1"] {
        assert_eq!(run(&format!("in/ball.glb -o no.png {wrong}")), Some(2), "{wrong}");
    }
}
