//! Draws a batch's models in its worker: one device, with models read, decoded and written around it on all cores.

use std::path::Path;
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, OnceLock, PoisonError};

use maquette_io::{InputLog, Naming};
use maquette_render::{PreparedImage, Renderer, UploadedImages};
use maquette_scene::Error;
use maquette_scene::view::View;

use crate::jobs::describe::facts::Facts;
use crate::jobs::guard;
use crate::jobs::progress::no_progress;
use crate::jobs::render::draw::{Drawing, SharedRenderer, lock};
use crate::jobs::render::frame::Rendered;
use crate::jobs::render::options::RenderOptions;
use crate::jobs::render::shots::Shots;
use crate::jobs::render::stage::Stage;
use crate::jobs::render::startup::{self, Loaded, Starting};
use crate::jobs::sinks::files::FileSink;

/// The worker's device. Models are loaded while it is being opened.
#[derive(Default)]
pub(super) struct Device {
    starting: Starting,
    /// A renderer for each job, or one that they take turns at, and the view.
    opened: OnceLock<(Vec<SharedRenderer<'static>>, View)>,
}

impl Device {
    pub fn open(&self, options: &RenderOptions, jobs: usize) -> Result<(), Error> {
        let (view, first) = std::thread::scope(|scope| {
            let (view, renderer) =
                (scope.spawn(|| options.view()), self.starting.open_renderer(&options.gpu_options()));
            (startup::joined(view), renderer)
        });
        let (first, view) = (first?, view?);
        let siblings: Vec<Renderer> = (1..jobs).map_while(|_| first.sibling()).collect();
        // The renderers last as long as the worker process, and the system frees them faster than dropping would.
        let renderers = siblings.into_iter().chain([first]).map(|renderer| Mutex::new(Box::leak(Box::new(renderer))));
        let _ = self.opened.set((renderers.collect(), view));
        Ok(())
    }

    /// `seat` is the number of the calling job's thread.
    pub fn render(
        &self,
        seat: usize,
        model: &Path,
        picture: &Path,
        options: &RenderOptions,
        log: &InputLog,
    ) -> Result<(Rendered, Facts), Error> {
        let renderer = || {
            let (renderers, _) = self.opened.wait();
            &renderers[seat % renderers.len()]
        };
        // The images so far, and how many parts of them wait for this thread. Parts must be uploaded in their order.
        let progress = Mutex::new((UploadedImages::default(), 0usize));
        let progress = || progress.lock().unwrap_or_else(PoisonError::into_inner);
        // A decoder that uploads cannot run ahead of the device. But it must not wait for a renderer that another job
        // holds, since that job may be waiting for the decoder's thread.
        let upload_at_once = |image| {
            let (uploaded, waiting) = &mut *progress();
            if *waiting > 0 || self.opened.get().is_none_or(|(renderers, _)| renderers.len() == 1) {
                *waiting += 1;
                return Some(image);
            }
            lock(renderer()).upload_image(image, uploaded);
            None
        };
        let upload = |images: Receiver<PreparedImage>| {
            for image in images {
                // While parts wait, no decoder uploads, so the lock need not be held.
                let mut uploaded = std::mem::take(&mut progress().0);
                lock(renderer()).upload_image(image, &mut uploaded);
                let held = &mut *progress();
                *held = (uploaded, held.1 - 1);
            }
            std::mem::take(&mut progress().0)
        };
        let plan = |stage: &mut Stage| Ok((Shots::plan(stage, options)?, Facts::of(stage.scene())));
        let Loaded { mut stage, plan: (shots, facts), prepared, findings } =
            startup::load((&self.starting, log), model, options, plan, &upload_at_once, upload)?;
        shots.environment_files().for_each(|path| log.add_file(path));
        guard::unchanged(log)?;
        let mut sink = FileSink::new(picture, Naming::Derived).sparing(model, log.inputs()).recorded_by_caller();
        let drawing = Drawing::new(renderer(), &mut stage, &shots, self.opened.wait().1.clone(), Some(prepared));
        let rendered = drawing.run(options, &mut sink, &mut no_progress);
        stage.figures().iter().for_each(|figure| _ = lock(renderer()).remove(figure.pose.scene()));
        rendered.map(|rendered| (Rendered { findings: [findings, rendered.findings].concat(), ..rendered }, facts))
    }
}
