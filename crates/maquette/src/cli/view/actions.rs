//! Carries out the user's commands.

use std::path::PathBuf;

use maquette::{Error, Property, Show, save_png};

use super::canvas::Canvas;
use super::commands::Command;
use super::viewer::Viewer;
use crate::cli::terminal;

const WEIGHTS: Option<Property> = Some(Property::Surface(Show::Weights));

pub fn run(viewer: &mut Viewer, command: Command, canvas: &mut Canvas) -> Result<(), Error> {
    match (command, &mut viewer.model) {
        (Command::TogglePanels, _) => viewer.shows_panels ^= true,
        (Command::ToggleGrid, _) => viewer.guides.shows_grid ^= true,
        (Command::ToggleAxes, _) => viewer.guides.shows_axes ^= true,
        (Command::ToggleDimensions, _) => viewer.guides.shows_dimensions ^= true,
        (Command::ToggleWeights, _) => viewer.shown_property = WEIGHTS.filter(|_| viewer.shown_property != WEIGHTS),
        (Command::Reload, _) => viewer.reader.reload(),
        (Command::StepFiles(count), _) => viewer.step_files(count),
        (_, None) => {}
        (Command::Screenshot, Some(_)) => save_screenshot(viewer, canvas)?,
        (Command::TogglePlayback, Some(model)) => model.playback.toggle(),
        (Command::StepFrames(count), Some(model)) => model.playback.step(count),
        (Command::SkipClips(count), Some(model)) => model.playback.skip(count),
        (Command::Frame, Some(model)) => model.frame_selection(),
        (Command::LookFrom { side, is_opposite }, Some(model)) => model.look_from(side, is_opposite),
        (Command::TogglePerspective, Some(model)) => {
            let has_perspective = model.free_camera(viewer.view.aspect()).has_perspective;
            model.camera.set_perspective(!has_perspective);
        }
        (Command::ClearSelection, Some(model)) => model.selection = None,
        (Command::ShowAll, Some(model)) => model.show_all()?,
        (Command::ToggleIsolation, Some(model)) if model.visibility.isolated.is_some() => model.isolate(None)?,
        (Command::Hide | Command::ToggleIsolation, Some(model)) => {
            match (command, model.selection.as_ref().filter(|_| model.outlined().is_some()).map(|part| part.node)) {
                (_, None) => viewer.say("Select a node that shows a mesh first.".into()),
                (Command::Hide, Some(node)) => model.set_hidden(node, true)?,
                (_, node) => model.isolate(node)?,
            }
        }
    }
    Ok(())
}

/// Saves the picture in the working directory, under the model's name and the first number that is free.
fn save_screenshot(viewer: &mut Viewer, canvas: &mut Canvas) -> Result<(), Error> {
    let Some((model, file)) = viewer.model.as_ref().zip(viewer.shown_file()) else { return Ok(()) };
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut names = (1..).map(|number| PathBuf::from(format!("{stem}-{number:03}.png")));
    let path = names.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    let view = viewer.view.clone().seen_from(model.viewpoint());
    match &canvas.traced {
        Some(traced) => save_png(traced, &path)?,
        None => save_png(&canvas.renderer.render(&model.figures(), &view)?.wait()?, &path)?,
    };
    viewer.say(format!("Saved {}", terminal::printable(std::path::absolute(&path).unwrap_or(path).display())));
    Ok(())
}
