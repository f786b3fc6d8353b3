//! Loads and checks a model on a background thread, and reloads it whenever one of its files changes.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use maquette::{Error, Finding, InputLog, Loader, PixelFormat, Prepared, Stamp};
use winit::event_loop::EventLoopProxy;

use super::model::{Model, Opening};

/// The interval at which the files are polled. A changed file is reloaded once it has been stable for one interval.
const PERIOD: Duration = Duration::from_millis(200);

pub struct Report {
    /// The sequence number of the [`Reader::open`] call that this report belongs to.
    opening: u64,
    pub news: News,
}

pub enum News {
    Started,
    Loaded(Box<(Model, Prepared)>),
    Failed(Error),
    Checked(Vec<Finding>),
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

    /// Starts loading the model at `path`, without waiting for the previous load to finish.
    pub fn open(&mut self, path: &Path, first_view: Opening) {
        let (wake, woken) = mpsc::channel();
        (self.wake, self.opening) = (Some(wake), self.opening + 1);
        let (proxy, opening) = (self.proxy.clone(), self.opening);
        let (format, path) = (self.block_format.clone(), path.to_owned());
        let loader = first_view.options.load.loader().block_format(move || *format.wait());
        std::thread::spawn(move || {
            let tell = |news| drop(proxy.send_event(Report { opening, news }));
            loop {
                // Use a separate thread pool. In rayon's global pool, per-frame work would queue behind image decoding.
                let watched = match rayon::ThreadPoolBuilder::new().build() {
                    Ok(pool) => pool.install(|| read(&loader, &path, &first_view, &tell)),
                    Err(_) => read(&loader, &path, &first_view, &tell),
                };
                if !watched.wait_for_change(&woken) {
                    return;
                }
            }
        });
    }

    pub fn reload(&self) {
        self.wake.iter().for_each(|wake| _ = wake.send(()));
    }

    pub fn is_current(&self, report: &Report) -> bool {
        report.opening == self.opening
    }
}

/// Loads and checks the model once. Files are never memory-mapped, because an exporter may truncate them at any time.
fn read(loader: &Loader, path: &Path, first_view: &Opening, tell: &impl Fn(News)) -> Watched {
    tell(News::Started);
    let (log, clock) = (InputLog::new(), Instant::now());
    let loader = loader.clone().log_inputs(&log);
    let load = || {
        let scene = loader.load(path)?;
        let (model, prepared) = rayon::join(|| Model::new(&scene, first_view), || Prepared::new(&scene));
        Ok(Box::new((Model { load_time: clock.elapsed(), ..model? }, prepared)))
    };
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(load));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::new("maquette hit an internal error while reading this file")));
    let is_loaded = outcome.is_ok();
    tell(outcome.map_or_else(|error| News::Failed(error.in_file(path.display())), News::Loaded));
    if is_loaded {
        tell(News::Checked(std::panic::catch_unwind(AssertUnwindSafe(|| loader.check(path))).unwrap_or_default()));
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
