//! `maquette view`: the interactive viewer.

mod actions;
mod app;
mod assembly;
mod camera;
mod canvas;
mod commands;
mod device;
mod folder;
mod grid;
mod guides;
mod joint_weights;
mod model;
mod panels;
mod playback;
mod reader;
mod refining;
mod screen;
mod selection;
mod stand_in;
mod tree;
mod viewer;
mod viewport;
mod visibility;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use maquette::Error;
use winit::event_loop::EventLoop;

use crate::cli::args::picture::PictureArgs;

/// Show a model in a window, and reload it when its file changes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette view robot.glb --clip Wave")]
#[command(mut_arg("size", |size| size.default_value("1280x800").help("The window's size")))]
#[command(mut_arg("background", |background| background.default_value("e8eaed")))]
pub struct Args {
    /// The model, or a folder of models to step through [default: wait for one to be dropped on the window]
    file: Option<PathBuf>,
    #[command(flatten)]
    picture: PictureArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    // A damaged file may be fixed while the window is open, but a wrong path will not be, so report that at once.
    let file = args.file.as_deref().map(folder::model_at).transpose()?;
    let mut options = args.picture.options()?;
    // An exporter may cut the file short at any time, so it is never mapped.
    options.load = args.picture.load.unmapped()?;
    let opening = model::Opening { options, is_at_rest: args.picture.pose.rest };
    hush_expected_panics();
    let event_loop = connect()?;
    let mut app = app::App::new(file.as_deref(), opening, event_loop.create_proxy())?;
    let Ok(ran) = catch_unwind(AssertUnwindSafe(|| event_loop.run_app(&mut app))) else {
        // Do not drop the app, because its surface refers to a window that may have been destroyed.
        std::mem::forget(app);
        return Err(Error::new("the window failed, or another program destroyed it"));
    };
    ran.map_err(|error| Error::new(format!("the display failed: {error}")))?;
    app.finish()
}

/// Silences the panics that are reported as ordinary errors, or recovered from. winit panics if an X11 library is missing
/// or its window has been destroyed, and egui's painter does if the device is lost.
fn hush_expected_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |place| place.file());
        if !["winit-", "xkbcommon", "egui-wgpu-"].iter().any(|name| file.contains(name)) {
            usual(panic);
        }
    }));
}

fn connect() -> Result<EventLoop<reader::Report>, Error> {
    let connected = catch_unwind(|| EventLoop::with_user_event().build());
    let why = match (connected, std::env::var("DISPLAY").unwrap_or_default()) {
        (Ok(Ok(event_loop)), _) => return Ok(event_loop),
        (Ok(Err(error)), _) if cfg!(any(windows, target_vendor = "apple")) => error.to_string(),
        (_, display) if display.is_empty() => "DISPLAY is not set".to_owned(),
        (_, display) => format!(
            "DISPLAY is {display}, which does not answer, or a library is missing (on Debian and Ubuntu: \
             apt-get install libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0)"
        ),
    };
    Err(Error::new(format!(
        "there is no display to open a window on: {why}. `maquette render FILE` draws a picture without one"
    )))
}
