//! Gets a model onto a device, with starting, decoding, preparing and uploading all going on at once.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, OnceLock};
use std::thread::ScopedJoinHandle;

use maquette::{Error, Finding, GpuOptions, Loader, PixelFormat, Prepared, Renderer, View};
use maquette_render::{ImageUses, PreparedImage, UploadedImages};

use crate::stage::{Stage, StageArgs};
use crate::terminal;

/// Tells loaders which compressed format the adapter reads. Only one that meets a Basis image waits for it.
#[derive(Clone, Default)]
pub struct BlockFormat(Arc<OnceLock<Option<PixelFormat>>>);

impl BlockFormat {
    pub fn loader(&self, loader: Loader) -> Loader {
        let format = self.0.clone();
        loader.block_format(move || *format.wait())
    }

    pub fn set(&self, format: Option<PixelFormat>) {
        let _ = self.0.set(format);
    }

    pub fn open_renderer(&self, options: &GpuOptions) -> Result<Renderer, Error> {
        let renderer = std::panic::catch_unwind(|| Renderer::new(options));
        let renderer = renderer.unwrap_or_else(|_| Err(Error::new("the graphics driver failed as it started")));
        self.set(renderer.as_ref().ok().and_then(|renderer| renderer.adapter().block_format));
        renderer
    }
}

/// A model whose images are on the device, and whose geometry is ready to follow.
pub struct Loaded<T> {
    pub stage: Stage,
    pub plan: T,
    pub prepared: Prepared,
    pub findings: Vec<Finding>,
}

/// Loads and prepares a model, and lets `plan` work on it, on other threads. This one is left to `upload`, which gets
/// each image as it is decoded.
pub fn load<T: Send>(
    loader: &Loader,
    path: &Path,
    args: &StageArgs,
    plan: impl FnOnce(&mut Stage) -> Result<T, Error> + Send,
    upload: impl FnOnce(Receiver<PreparedImage>) -> UploadedImages,
) -> Result<Loaded<T>, Error> {
    let (decoded, to_upload) = mpsc::channel();
    let work = move || {
        // SAFETY: as for `load_args::load_mapped`.
        let (scene, images) = unsafe { loader.clone().map_files() }.load_in_steps(path)?;
        let uses = ImageUses::of(&scene);
        let decode = || images.decode(|id, pixels| drop(decoded.send(uses.prepare(id, pixels))));
        let set_up = || {
            let mut stage = Stage::new(&scene, args)?;
            plan(&mut stage).map(|plan| (stage, plan))
        };
        let (warnings, (prepared, staged)) = rayon::join(decode, || rayon::join(|| Prepared::new(&scene), set_up));
        let (findings, (stage, plan)) = ([scene.findings.clone(), warnings?].concat(), staged?);
        Ok(Loaded { stage, plan, prepared, findings })
    };
    std::thread::scope(|scope| {
        let (working, uploaded) = (scope.spawn(work), upload(to_upload));
        let mut loaded = joined(working).map_err(|error: Error| error.in_file(path.display()))?;
        loaded.prepared.add_images(uploaded);
        Ok(loaded)
    })
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// All that a command needs to draw one model.
pub struct Ready<T> {
    pub renderer: Renderer,
    pub view: View,
    pub stage: Stage,
    pub plan: T,
    findings: Vec<Finding>,
}

/// Starts the device, loads the model and makes the environment, all at once. It prints the model's warnings.
pub fn start<T: Send>(
    path: &Path,
    args: &StageArgs,
    quick_start: bool,
    plan: impl FnOnce(&mut Stage) -> Result<T, Error> + Send,
) -> Result<Ready<T>, Error> {
    let block_format = BlockFormat::default();
    let loader = block_format.loader(args.load.loader());
    let mut renderer = Err(Error::new("the device was not started"));
    let start_and_upload = |images: Receiver<PreparedImage>| {
        let mut uploaded = UploadedImages::default();
        renderer = block_format.open_renderer(&args.view.gpu.options(quick_start));
        if let Ok(renderer) = &renderer {
            images.into_iter().for_each(|image| renderer.upload_image(image, &mut uploaded));
        }
        uploaded
    };
    let (view, loaded) = std::thread::scope(|scope| {
        let (view, loaded) = (scope.spawn(|| args.view.view()), load(&loader, path, args, plan, start_and_upload));
        (joined(view), loaded)
    });
    let Loaded { stage, plan, prepared, findings } = loaded?;
    terminal::warn(path.display(), &findings);
    let (view, mut renderer) = (view?, renderer?);
    terminal::detail(format_args!("drawing with {}", renderer.adapter()));
    renderer.add(prepared).map_err(|error| error.in_file(path.display()))?;
    Ok(Ready { renderer, view, stage, plan, findings })
}

impl<T> Ready<T> {
    /// Prints the renderer's warnings, and gives them after the model's.
    ///
    /// The system takes memory back faster than dropping it would, so it is left to it.
    pub fn finish(mut self, path: &Path) -> Vec<Finding> {
        let found = self.renderer.take_findings();
        terminal::warn(path.display(), &found);
        let findings = [std::mem::take(&mut self.findings), found].concat();
        std::mem::forget(self);
        findings
    }
}
