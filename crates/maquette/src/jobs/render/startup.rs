//! Gets a model onto a device, with starting, decoding, preparing and uploading all going on at once.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, OnceLock};
use std::thread::ScopedJoinHandle;

use maquette_io::{ImageDecoder, InputLog, Loader};
use maquette_render::{GpuOptions, ImageUses, Prepared, PreparedImage, Renderer, UploadedImages};
use maquette_scene::view::View;
use maquette_scene::{Error, Finding, PixelFormat, Pixels, codes};

use super::options::RenderOptions;
use super::stage::Stage;
use crate::jobs::guard;

/// Decoding pauses when this many texels are waiting for a device that has not started yet.
const MOST_WAITING_TEXELS: u64 = 24 << 20;

/// A device that starts while models are loaded for it.
#[derive(Default)]
pub(crate) struct Starting {
    /// The compressed format that the adapter reads. It is set when the device has started, or has failed to.
    block_format: Arc<OnceLock<Option<PixelFormat>>>,
    texels_decoded: AtomicU64,
}

impl Starting {
    /// Only a loader that meets a Basis image waits for the device.
    fn loader(&self, loader: Loader) -> Loader {
        let format = self.block_format.clone();
        loader.block_format(move || *format.wait())
    }

    fn count_decoded(&self, texels: u64) {
        if self.texels_decoded.fetch_add(texels, Ordering::Relaxed) > MOST_WAITING_TEXELS {
            self.block_format.wait();
        }
    }

    pub fn open_renderer(&self, options: &GpuOptions) -> Result<Renderer, Error> {
        let failed = |_| Err(Error::new("the graphics driver failed as it started").with_code(codes::GPU_FAILED));
        let renderer = std::panic::catch_unwind(|| Renderer::new(options)).unwrap_or_else(failed);
        let _ = self.block_format.set(renderer.as_ref().ok().and_then(|renderer| renderer.adapter().block_format));
        renderer
    }
}

/// A log that holds the inputs of a render job that no loader reads: its environment and its cameras.
pub(crate) fn options_log(options: &RenderOptions) -> InputLog {
    let log = InputLog::new();
    options.named_files().for_each(|path| log.add_file(path));
    log
}

/// A model whose images are on the device, and whose geometry is ready to follow.
pub(crate) struct Loaded<T> {
    pub stage: Stage,
    pub plan: T,
    pub prepared: Prepared,
    pub findings: Vec<Finding>,
}

/// Loads and prepares a model, and lets `plan` work on it, on other threads. This thread runs `upload`, which gets
/// each image as it is decoded, unless `upload_at_once` has taken it on the decoding thread.
pub(crate) fn load<T: Send>(
    (device, log): (&Starting, &InputLog),
    path: &Path,
    options: &RenderOptions,
    plan: impl FnOnce(&mut Stage) -> Result<T, Error> + Send,
    upload_at_once: &(dyn Fn(PreparedImage) -> Option<PreparedImage> + Sync),
    upload: impl FnOnce(Receiver<PreparedImage>) -> UploadedImages,
) -> Result<Loaded<T>, Error> {
    let (decoded, to_upload) = mpsc::channel();
    let work = move || {
        let (scene, images) = device.loader(options.load.logging_loader(log)).load_in_steps(path)?;
        let uses = ImageUses::of(&scene);
        let send = |image| drop(upload_at_once(image).map(|image| decoded.send(image)));
        let take_rows = |id, image: &mut ImageDecoder| {
            let size = image.size();
            let mut read =
                |rows: &mut [u8]| image.read_rows(rows).map(|()| device.count_decoded(rows.len() as u64 / 4));
            uses.prepare_rows((id, size), &mut read, &mut |band| send(band))
        };
        let take = |id, pixels: &Pixels| {
            send(uses.prepare(id, pixels));
            device.count_decoded(u64::from(pixels.width) * u64::from(pixels.height));
        };
        let decode = || images.decode_by_rows(take_rows, take);
        let set_up = || {
            let mut stage = Stage::new(&scene, options)?;
            plan(&mut stage).map(|plan| (stage, plan))
        };
        let (warnings, (prepared, staged)) = rayon::join(decode, || rayon::join(|| Prepared::new(&scene), set_up));
        let (findings, (stage, plan)) = ([scene.findings.clone(), warnings?].concat(), staged?);
        Ok(Loaded { stage, plan, prepared, findings })
    };
    std::thread::scope(|scope| {
        let (working, uploaded) = (scope.spawn(work), upload(to_upload));
        let mut loaded: Loaded<T> = joined(working)?;
        loaded.prepared.add_images(uploaded);
        Ok(loaded)
    })
}

pub(crate) fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A device with one model on it.
pub(crate) struct Ready<T> {
    pub renderer: Renderer,
    pub view: View,
    pub stage: Stage,
    pub plan: T,
    pub findings: Vec<Finding>,
    pub log: InputLog,
}

/// Starts the device, loads the model and makes the environment, all at once.
pub(crate) fn start<T: Send>(
    path: &Path,
    options: &RenderOptions,
    quick_start: bool,
    plan: impl FnOnce(&mut Stage) -> Result<T, Error> + Send,
) -> Result<Ready<T>, Error> {
    options.validate()?;
    let (device, log, mut gpu) = (Starting::default(), options_log(options), options.gpu_options());
    gpu.quick_start |= quick_start;
    let mut renderer = Err(Error::new("the device was not started"));
    let start_and_upload = |images: Receiver<PreparedImage>| {
        let mut uploaded = UploadedImages::default();
        renderer = device.open_renderer(&gpu);
        if let Ok(renderer) = &renderer {
            images.into_iter().for_each(|image| renderer.upload_image(image, &mut uploaded));
        }
        uploaded
    };
    let (view, loaded) = std::thread::scope(|scope| {
        let (view, loaded) =
            (scope.spawn(|| options.view()), load((&device, &log), path, options, plan, &Some, start_and_upload));
        (joined(view), loaded)
    });
    let Loaded { stage, plan, prepared, findings } = loaded.map_err(|error| guard::explain(error, &log, path))?;
    let (view, mut renderer) = (view?, renderer?);
    renderer.add(prepared).map_err(|error| guard::explain(error, &log, path))?;
    guard::unchanged(&log)?;
    Ok(Ready { renderer, view, stage, plan, findings, log })
}
