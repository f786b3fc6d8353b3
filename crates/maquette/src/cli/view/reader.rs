//! Loads and checks a model on a thread of its own, and again whenever one of its files changes.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use maquette::{Error, Finding, Loader, PixelFormat, Prepared};
use winit::event_loop::EventLoopProxy;

use super::model::Model;
use crate::stage::StageArgs;
use crate::startup::BlockFormat;

/// How often the files are looked at. One that has changed is read once it has stayed the same for as long.
const PERIOD: Duration = Duration::from_millis(200);

pub struct Report {
    /// Which call of [`Reader::open`] it answers.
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
    block_format: BlockFormat,
    opening: u64,
    /// A message makes the thread load again, and dropping this ends it.
    wake: Option<Sender<()>>,
}

impl Reader {
    pub fn new(proxy: EventLoopProxy<Report>) -> Self {
        Self { proxy, block_format: BlockFormat::default(), opening: 0, wake: None }
    }

    /// A model with Basis images waits for this.
    pub fn set_block_format(&self, format: Option<PixelFormat>) {
        self.block_format.set(format);
    }

    /// Turns to the model at `path`, without waiting for the one before.
    pub fn open(&mut self, path: &Path, args: StageArgs) {
        let (wake, woken) = mpsc::channel();
        (self.wake, self.opening) = (Some(wake), self.opening + 1);
        let (proxy, opening) = (self.proxy.clone(), self.opening);
        let (loader, path) = (self.block_format.loader(args.load.loader()), path.to_owned());
        std::thread::spawn(move || {
            let tell = |news| drop(proxy.send_event(Report { opening, news }));
            loop {
                // In the common pool, a frame's work would queue behind the decoding of images.
                let watched = match rayon::ThreadPoolBuilder::new().build() {
                    Ok(pool) => pool.install(|| read(&loader, &path, &args, &tell)),
                    Err(_) => read(&loader, &path, &args, &tell),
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

/// Files are read and never mapped, since an exporter may cut them short at any time.
fn read(loader: &Loader, path: &Path, args: &StageArgs, tell: &impl Fn(News)) -> Watched {
    tell(News::Started);
    let (began, own_stamp, clock) = (SystemTime::now(), stamp(path), Instant::now());
    let mut names = Vec::new();
    let load = || {
        let scene = loader.load(path)?;
        names.extend(scene.images.iter().filter_map(|image| image.path.clone()));
        let (model, prepared) = rayon::join(|| Model::new(&scene, args), || Prepared::new(&scene));
        Ok(Box::new((Model { load_time: clock.elapsed(), ..model? }, prepared)))
    };
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(load));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::new("maquette failed as it read this file")));
    let is_loaded = outcome.is_ok();
    tell(outcome.map_or_else(|error| News::Failed(error.in_file(path.display())), News::Loaded));
    if is_loaded {
        tell(News::Checked(std::panic::catch_unwind(AssertUnwindSafe(|| loader.check(path))).unwrap_or_default()));
    }

    let is_allowed = own_stamp.is_some_and(|(_, bytes)| bytes <= args.load.limits().file_bytes);
    let parsed = is_allowed.then(|| loader.parse(std::fs::read(path).ok()?).ok()).flatten();
    names.extend(parsed.iter().flat_map(|parsed| parsed.files()));
    names.sort();
    names.dedup();
    let named = names.into_iter().map(|name| path.with_file_name("").join(name)).map(|path| {
        // A file that was written since the load began may have been read as it was before.
        let seen = stamp(&path).filter(|(modified, _)| !(began..=SystemTime::now()).contains(modified));
        (path, seen)
    });
    Watched([(path.to_owned(), own_stamp)].into_iter().chain(named).collect())
}

/// When a file was last written, and its length. `None` if it is not there.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok().filter(|found| found.is_file())?;
    Some((file.modified().ok()?, file.len()))
}

/// A model's files, as they were when it was read.
struct Watched(Vec<(PathBuf, Stamp)>);

impl Watched {
    /// Says whether to read the model again, and not to give it up.
    fn wait_for_change(self, woken: &Receiver<()>) -> bool {
        let (paths, as_read): (Vec<PathBuf>, Vec<Stamp>) = self.0.into_iter().unzip();
        let mut last = as_read.clone();
        loop {
            match woken.recv_timeout(PERIOD) {
                Err(RecvTimeoutError::Timeout) => {}
                woken => return woken.is_ok(),
            }
            let now: Vec<Stamp> = paths.iter().map(|path| stamp(path)).collect();
            if now != as_read && now == last {
                return true;
            }
            last = now;
        }
    }
}
