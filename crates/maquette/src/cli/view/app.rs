//! Handles winit's events, and requests a redraw only when something has changed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use maquette::{Error, GpuOptions};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy};
use winit::window::{Window, WindowId};

use super::model::Opening;
use super::panels;
use super::reader::Report;
use super::screen::Screen;
use super::viewer::Viewer;
use crate::cli::terminal;

/// If the GPU device is lost again within this time of being reopened, the viewer exits with an error.
const SHORTEST_LIFE: Duration = Duration::from_secs(10);

pub struct App {
    viewer: Viewer,
    options: GpuOptions,
    first_size: [u32; 2],
    screen: Option<Screen>,
    reopened: Option<Instant>,
    is_occluded: bool,
    /// The files of a drop, which arrive one event at a time.
    dropped: Vec<PathBuf>,
    failure: Option<Error>,
}

impl App {
    /// Starts loading the model in the background, so that loading overlaps with opening the window and the device.
    pub fn new(file: Option<&Path>, opening: Opening, proxy: EventLoopProxy<Report>) -> Result<Self, Error> {
        Ok(Self {
            options: opening.options.gpu.clone(),
            first_size: opening.options.size,
            viewer: Viewer::new(file, opening, proxy)?,
            screen: None,
            reopened: None,
            is_occluded: false,
            dropped: Vec::new(),
            failure: None,
        })
    }

    pub fn finish(self) -> Result<ExitCode, Error> {
        let code = if self.viewer.has_only_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        self.failure.map_or(Ok(code), Err)
    }

    fn open_window(&mut self, event_loop: &ActiveEventLoop) -> Result<(), Error> {
        let [width, height] = self.first_size;
        let attributes = Window::default_attributes().with_title(self.viewer.title());
        let window = event_loop.create_window(attributes.with_inner_size(LogicalSize::new(width, height)));
        let window = window.map_err(|error| Error::new(format!("cannot open a window: {error}")))?;
        self.open_screen(event_loop, Arc::new(window))
    }

    fn open_screen(&mut self, event_loop: &ActiveEventLoop, window: Arc<Window>) -> Result<(), Error> {
        // A window can have only one surface at a time, so drop the old one first.
        self.screen = None;
        let screen = self.screen.insert(Screen::open(event_loop, window, &self.options)?);
        self.viewer.reader.set_block_format(screen.canvas.renderer.adapter().block_format);
        screen.window.request_redraw();
        Ok(())
    }

    fn redraw(&mut self, event_loop: &ActiveEventLoop) -> Result<(), Error> {
        event_loop.set_control_flow(ControlFlow::Wait);
        let Some(screen) = self.screen.as_mut().filter(|_| !self.is_occluded) else { return Ok(()) };
        let (title, mut shown) = (self.viewer.title(), Ok(()));
        let mut show =
            |ui: &mut egui::Ui, canvas: &mut _| shown = shown.clone().and(panels::show(ui, &mut self.viewer, canvas));
        // egui's painter panics if the device is lost in the middle of a frame.
        let drawn = catch_unwind(AssertUnwindSafe(|| screen.draw(&mut show)));
        // Whatever else went wrong in this frame follows from a loss, and is not reported.
        if let Some(why) = screen.device.why_lost() {
            if self.reopened.replace(Instant::now()).is_some_and(|last| last.elapsed() < SHORTEST_LIFE) {
                return Err(Error::new(format!("the device was lost twice: {why}")));
            }
            terminal::warning(format_args!("the device was lost, and is opened again: {why}"));
            let window = screen.window.clone();
            return self.open_screen(event_loop, window);
        }
        let next_in = drawn.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if shown.err().or(screen.device.take_error()).is_some_and(|error| self.viewer.fail(error)) {
            screen.window.request_redraw();
        }
        if self.viewer.title() != title {
            screen.window.set_title(&self.viewer.title());
        }
        match next_in? {
            Duration::ZERO => screen.window.request_redraw(),
            delay => event_loop
                .set_control_flow(Instant::now().checked_add(delay).map_or(ControlFlow::Wait, ControlFlow::WaitUntil)),
        }
        Ok(())
    }

    fn show_news(&self) {
        if let Some(screen) = &self.screen {
            screen.window.set_title(&self.viewer.title());
            screen.window.request_redraw();
        }
    }

    fn exit_on_error(&mut self, event_loop: &ActiveEventLoop, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.failure = Some(error);
            event_loop.exit();
        }
    }
}

impl ApplicationHandler<Report> for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.screen.is_none() {
            let outcome = self.open_window(event_loop);
            self.exit_on_error(event_loop, outcome);
        }
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if let (StartCause::ResumeTimeReached { .. }, Some(screen)) = (cause, &self.screen) {
            event_loop.set_control_flow(ControlFlow::Wait);
            screen.window.request_redraw();
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, report: Report) {
        self.viewer.receive(report);
        self.show_news();
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match &event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => return event_loop.exit(),
            WindowEvent::RedrawRequested => {
                let outcome = self.redraw(event_loop);
                return self.exit_on_error(event_loop, outcome);
            }
            WindowEvent::Occluded(is_occluded) => self.is_occluded = *is_occluded,
            WindowEvent::DroppedFile(path) => self.dropped.push(path.clone()),
            _ => {}
        }
        self.screen.iter_mut().for_each(|screen| screen.take_input(&event));
    }

    fn about_to_wait(&mut self, _: &ActiveEventLoop) {
        if !self.dropped.is_empty() {
            self.viewer.take_dropped(std::mem::take(&mut self.dropped));
            self.show_news();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must be dropped before the display connection closes.
        self.screen = None;
    }
}
