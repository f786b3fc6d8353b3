//! `maquette view`: the interactive viewer.

mod app;
mod canvas;
mod device;
mod model;
mod orbit;
mod panels;
mod player;
mod reader;
mod screen;
mod selection;
mod tree;
mod viewer;
mod viewport;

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
    /// The model [default: wait for one to be dropped on the window]
    file: Option<PathBuf>,
    #[command(flatten)]
    picture: PictureArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    // A damaged file may be fixed while the window is open, but a wrong path will not be, so report that at once.
    if let Some(file) = &args.file {
        let why = match file.metadata() {
            Ok(found) => (!found.is_file()).then(|| "is not a file".to_owned()),
            Err(error) => Some(format!("cannot be read: {error}")),
        };
        why.map_or(Ok(()), |why| Err(Error::new(why).in_file(file.display())))?;
    }
    let mut options = args.picture.options()?;
    // An exporter may cut the file short at any time, so it is never mapped.
    options.load = args.picture.load.unmapped()?;
    let opening = model::Opening { options, is_at_rest: args.picture.pose.rest };
    hush_winit();
    let event_loop = connect()?;
    let mut app = app::App::new(args.file.as_deref(), opening, event_loop.create_proxy())?;
    let Ok(ran) = catch_unwind(AssertUnwindSafe(|| event_loop.run_app(&mut app))) else {
        // Do not drop the app, because its surface refers to a window that may have been destroyed.
        std::mem::forget(app);
        return Err(Error::new("the window failed, or another program destroyed it"));
    };
    ran.map_err(|error| Error::new(format!("the display failed: {error}")))?;
    app.finish()
}

/// Silences winit's panic messages. It panics if an X11 library is missing or its window has been destroyed, and both
/// cases are reported as ordinary errors instead.
fn hush_winit() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("winit-") || place.file().contains("xkbcommon"))
        {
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
