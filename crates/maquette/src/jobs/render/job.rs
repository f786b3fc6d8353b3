//! Renders one model's file, on a device of the job's own.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use maquette_io::Naming;
use maquette_render::Adapter;
use maquette_scene::{Error, Finding};

use super::draw::Drawing;
use super::frame::{FrameSink, Rendered};
use super::options::RenderOptions;
use super::pick::Picked;
use super::shots::Shots;
use super::startup::{self, Ready};
use crate::jobs::progress::Progress;
use crate::jobs::settings::invalid;
use crate::jobs::sinks::files::FileSink;
use crate::jobs::written::path_text;

/// Draws the model at `model`, and writes the result to `output`, whose extension gives the format.
///
/// Several frames become numbered pictures, or one movie. See [`FileSink`] for the names of the files.
pub fn render_file(
    model: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &RenderOptions,
    progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Rendered, Error> {
    RenderJob::open(model, &options.for_output(&output)?)?.save(output, Naming::Given, progress)
}

/// A model that is loaded onto a device of its own, with its cameras planned.
///
/// Opening it starts the device, decodes the images and prepares the geometry all at once, which is the fastest way
/// from a file to a picture. For many models, use a [`Batch`](crate::Batch) or [`render_frames`](crate::render_frames).
pub struct RenderJob {
    ready: Ready<Shots>,
    model: PathBuf,
    options: RenderOptions,
}

impl RenderJob {
    /// Loads the model at `model`. To save a movie, pass options from [`RenderOptions::for_output`].
    pub fn open(model: impl AsRef<Path>, options: &RenderOptions) -> Result<Self, Error> {
        let (model, mut options) = (model.as_ref(), options.clone());
        options.random.name.get_or_insert_with(|| path_text(model.file_name().unwrap_or_default().as_ref()));
        let ready = startup::start(model, &options, options.is_one_frame(), |stage| Shots::plan(stage, &options))?;
        ready.plan.environment_files().for_each(|path| ready.log.add_file(path));
        Ok(Self { ready, model: model.into(), options })
    }

    /// What the job draws with.
    pub fn adapter(&self) -> &Adapter {
        self.ready.renderer.adapter()
    }

    /// The flaws that were found while the model was loaded.
    pub fn findings(&self) -> &[Finding] {
        &self.ready.findings
    }

    /// Draws every frame, and hands each to `sink`. The findings of the result start with [`RenderJob::findings`].
    pub fn render(
        &mut self,
        sink: &mut dyn FrameSink,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Rendered, Error> {
        let Ready { renderer, view, stage, plan, findings, .. } = &mut self.ready;
        let renderer = Mutex::new(renderer);
        let drawn = Drawing::new(&renderer, stage, plan, view.clone(), None).run(&self.options, sink, &mut progress);
        let mut rendered = drawn.map_err(|error| error.in_file(self.model.display()))?;
        rendered.findings.splice(0..0, findings.iter().cloned());
        Ok(rendered)
    }

    /// Draws every frame and writes it, as a [`FileSink`] at `output` does. It never replaces an input of the model.
    pub fn save(
        &mut self,
        output: impl AsRef<Path>,
        naming: Naming,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Rendered, Error> {
        let output = output.as_ref();
        self.options.for_output(output)?;
        let mut sink = FileSink::new(output, naming).sparing(&self.model, self.ready.log.inputs());
        self.render(&mut sink, progress)
    }

    /// What the first frame shows at `pixel`, counted from the top left, or `None` for the background.
    pub fn pick(&mut self, pixel: [u32; 2]) -> Result<Option<Picked>, Error> {
        let Ready { renderer, view, stage, plan, .. } = &mut self.ready;
        let ([x, y], [width, height]) = (pixel, view.size);
        if x >= width || y >= height {
            return Err(invalid(format!("pixel {x}, {y} is outside a picture of {width}x{height}")));
        }
        plan.list[0].time.into_iter().for_each(|time| stage.seek(time));
        let view = view.clone().seen_from(stage.own_viewpoint().unwrap_or(plan.list[0].viewpoint));
        let pick = renderer.pick(&[stage.figure()], &view, pixel).and_then(|picking| picking.wait());
        Ok(pick.map_err(|error| error.in_file(self.model.display()))?.map(|pick| Picked::new(stage, &pick)))
    }
}
