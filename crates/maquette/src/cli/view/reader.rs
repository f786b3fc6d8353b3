//! Loads and checks a model on a background thread, and reloads it whenever one of its files changes.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use maquette::{Environment, Error, Finding, InputLog, Loader, PixelFormat, Prepared, Stamp, load_environment};
use winit::event_loop::EventLoopProxy;

use super::assembly::{Assembly, Request};
use super::model::{Model, Opening};

/// The interval at which the files are polled. A changed file is reloaded once it has been stable for one interval.
const PERIOD: Duration = Duration::from_millis(200);

pub struct Report {
    /// The sequence number of the [`Reader::open`] call that this report belongs to, if it belongs to one.
    opening: Option<u64>,
    pub news: News,
}

pub enum News {
    Started,
    Loaded(Box<Loaded>),
    Failed(Error),
    Checked(Vec<Finding>),
    /// A panorama has been read.
    Lit(Result<Environment, Error>),
}

pub struct Loaded {
    pub model: Model,
    pub prepared: Prepared,
    /// The model's file, and then those whose clips were added to it.
    pub files: Vec<PathBuf>,
    /// Why the clips of a file were not added.
    pub refusal: Option<Error>,
}

pub struct Reader {
    proxy: EventLoopProxy<Report>,
    block_format: Arc<OnceLock<Option<PixelFormat>>>,
    opening: u64,
    /// Sending a message makes the thread reload. Dropping the sender ends the thread.
    wake: Option<Sender<()>>,
}

impl Reader {
    pub fn new(proxy: EventLoopProxy<Report>) -> Self {
        Self { proxy, block_format: Arc::default(), opening: 0, wake: None }
    }

    /// Sets the GPU's block-compressed format. Loading a model with Basis Universal images blocks until this is called.
    pub fn set_block_format(&self, format: Option<PixelFormat>) {
        let _ = self.block_format.set(format);
    }

    /// Starts loading a model, without waiting for the previous load to finish.
    pub fn open(&mut self, mut request: Request, first_view: Opening) {
        let (wake, woken) = mpsc::channel();
        (self.wake, self.opening) = (Some(wake), self.opening + 1);
        let (proxy, opening) = (self.proxy.clone(), Some(self.opening));
        let format = self.block_format.clone();
        let loader = first_view.options.load.loader().block_format(move || *format.wait());
        std::thread::spawn(move || {
            let tell = |news| drop(proxy.send_event(Report { opening, news }));
            loop {
                // Use a separate thread pool. In rayon's global pool, per-frame work would queue behind image decoding.
                let watched = match rayon::ThreadPoolBuilder::new().build() {
                    Ok(pool) => pool.install(|| read(&loader, &mut request, &first_view, &tell)),
                    Err(_) => read(&loader, &mut request, &first_view, &tell),
                };
                if !watched.wait_for_change(&woken) {
                    return;
                }
            }
        });
    }

    /// Starts reading the panorama at `path`.
    pub fn open_environment(&self, path: PathBuf) {
        let proxy = self.proxy.clone();
        std::thread::spawn(move || {
            drop(proxy.send_event(Report { opening: None, news: News::Lit(load_environment(path)) }))
        });
    }

    pub fn reload(&self) {
        self.wake.iter().for_each(|wake| _ = wake.send(()));
    }

    pub fn is_current(&self, report: &Report) -> bool {
        report.opening.is_none_or(|opening| opening == self.opening)
    }
}

/// Loads and checks the model once. Files are never memory-mapped, because an exporter may truncate them at any time.
fn read(loader: &Loader, request: &mut Request, first_view: &Opening, tell: &impl Fn(News)) -> Watched {
    tell(News::Started);
    let (log, clock) = (InputLog::new(), Instant::now());
    let loader = loader.clone().log_inputs(&log);
    let load = || {
        let Assembly { scene, files, findings, refusal } = request.assemble(&loader)?;
        let (model, prepared) = rayon::join(|| Model::new(&scene, first_view), || Prepared::new(&scene));
        let mut model = model.map_err(|error| error.in_file(files[0].display()))?;
        model.load_time = clock.elapsed();
        Ok((Box::new(Loaded { model, prepared, files, refusal }), findings))
    };
    let internal =
        || Error::new("maquette hit an internal error while reading this file").in_file(request.name().display());
    match std::panic::catch_unwind(AssertUnwindSafe(load)).unwrap_or_else(|_| Err(internal())) {
        Err(error) => tell(News::Failed(error)),
        Ok((loaded, of_motions)) => {
            *request = Request::Known(loaded.files.clone());
            tell(News::Loaded(loaded));
            let checked = std::panic::catch_unwind(AssertUnwindSafe(|| loader.check(request.name())));
            tell(News::Checked([of_motions, checked.unwrap_or_default()].concat()));
        }
    }
    Watched(log.inputs().files.into_iter().collect())
}

/// The paths of a model's files, each with its stamp at the time of loading.
struct Watched(Vec<(PathBuf, Option<Stamp>)>);

impl Watched {
    /// Blocks until a file changes or a reload is requested, and returns true. Returns false if the thread should exit.
    fn wait_for_change(self, woken: &Receiver<()>) -> bool {
        let (paths, as_read): (Vec<PathBuf>, Vec<Option<Stamp>>) = self.0.into_iter().unzip();
        let mut last = as_read.clone();
        loop {
            match woken.recv_timeout(PERIOD) {
                Err(RecvTimeoutError::Timeout) => {}
                woken => return woken.is_ok(),
            }
            let now: Vec<Option<Stamp>> = paths.iter().map(Stamp::of).collect();
            if now != as_read && now == last {
                return true;
            }
            last = now;
        }
    }
}
