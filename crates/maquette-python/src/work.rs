//! Runs the library's work without the GIL, so that it answers Ctrl-C and goes on working after `fork`.
//!
//! A forked child has none of its parent's threads, so rayon's global pool and a graphics driver would hang in it. Work
//! that does not draw therefore runs in pools of this module, which a child makes anew. Only work that draws uses the
//! global pool, and a child of a process that has drawn is refused that.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use maquette::{Error, Progress, codes};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::{Value, json};

use crate::errors::{catching, raise};

/// How often a waiting thread looks for a signal.
const TICK: Duration = Duration::from_millis(50);
/// How long a cancelled job is waited for. After that it ends in the background, and its result is dropped.
const GRACE: Duration = Duration::from_millis(500);
/// As much as a main thread has, which the readers' limits on nesting count on.
const STACK_BYTES: usize = 8 << 20;
/// The threads of each pool but the first. Several are in use only when the caller's own threads fill the cores.
const FURTHER_POOL_THREADS: usize = 4;

/// A pool serves one job at a time. With two, a thread could steal the second while it holds a lock that both need.
struct Pools {
    process: u32,
    made: usize,
    idle: Vec<Arc<ThreadPool>>,
}

/// It is locked only with the GIL held, and so never during a fork.
static POOLS: Mutex<Pools> = Mutex::new(Pools { process: 0, made: 0, idle: Vec::new() });
/// The id of the process that has drawn, which is this one or an ancestor, or 0.
static DRAWING_PROCESS: AtomicU32 = AtomicU32::new(0);

fn take_pool(_: Python) -> PyResult<Arc<ThreadPool>> {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if pools.process != std::process::id() {
        std::mem::forget(std::mem::replace(
            &mut *pools,
            Pools { process: std::process::id(), made: 0, idle: Vec::new() },
        ));
    }
    if let Some(pool) = pools.idle.pop() {
        return Ok(pool);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // With zero, rayon takes `RAYON_NUM_THREADS` or else the number of cores.
    let threads = if pools.made == 0 { 0 } else { cores.min(FURTHER_POOL_THREADS) };
    pools.made += 1;
    drop(pools);
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().map(Arc::new).map_err(no_thread)
}

fn return_pool(_: Python, pool: Arc<ThreadPool>) {
    let idle = &mut POOLS.lock().unwrap_or_else(PoisonError::into_inner).idle;
    // The largest is taken first.
    idle.insert(idle.partition_point(|other| other.current_num_threads() <= pool.current_num_threads()), pool);
}

fn no_thread(cause: impl std::fmt::Display) -> PyErr {
    raise(Error::new(format!("cannot start a thread: {cause}")))
}

/// Whether a device that this process knows of was opened by an ancestor, so that it must not be touched.
pub fn has_inherited_driver() -> bool {
    ![0, std::process::id()].contains(&DRAWING_PROCESS.load(Ordering::Relaxed))
}

/// Runs work that is too short to be worth interrupting. It may borrow.
pub fn briefly<T: Send>(py: Python, job: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    let pool = take_pool(py)?;
    let outcome = py.detach(|| pool.install(|| catching(job)));
    return_pool(py, pool);
    outcome.map_err(raise)
}

/// Runs work that does not draw. `listener` is called with the JSON of each thing that the job tells its [`Control`].
pub fn compute<T: Send + 'static>(
    py: Python,
    listener: Option<&Bound<PyAny>>,
    job: impl FnOnce(&Control) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let pool = take_pool(py)?;
    let lent = pool.clone();
    let outcome = on_thread(py, listener, move |control| lent.install(|| job(control)));
    if Arc::strong_count(&pool) == 1 {
        return_pool(py, pool);
    }
    outcome
}

/// As [`compute`], for work that opens or uses a device.
pub fn draw<T: Send + 'static>(
    py: Python,
    listener: Option<&Bound<PyAny>>,
    job: impl FnOnce(&Control) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    if has_inherited_driver() {
        let message = "this process was forked from one that had already drawn, and a graphics driver does not \
                       survive a fork. Draw nothing before the workers start, or start them with spawn or forkserver, \
                       as with DataLoader(multiprocessing_context=\"spawn\")";
        return Err(raise(Error::new(message).with_code(codes::NO_ADAPTER)));
    }
    DRAWING_PROCESS.store(std::process::id(), Ordering::Relaxed);
    on_thread(py, listener, job)
}

/// What a job has of the thread that waits for it.
pub struct Control {
    is_cancelled: Arc<AtomicBool>,
    is_heard: bool,
    /// The waiting thread learns that the job has ended when this is dropped.
    messages: Sender<String>,
}

impl Control {
    /// Passes on `progress` with `outcome`, and answers whether the job is to go on.
    pub fn tell(&self, progress: Progress, outcome: Value) -> ControlFlow<()> {
        if self.is_heard {
            let _ = self.messages.send(json!([progress.done, progress.total, outcome]).to_string());
        }
        if self.is_cancelled.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// The progress callback for a job of the library.
    pub fn progress(&self) -> impl FnMut(Progress) -> ControlFlow<()> {
        |progress| self.tell(progress, Value::Null)
    }
}

fn on_thread<T: Send + 'static>(
    py: Python,
    listener: Option<&Bound<PyAny>>,
    job: impl FnOnce(&Control) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (is_cancelled, (messages, mut heard)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let control = Control { is_cancelled: is_cancelled.clone(), is_heard: listener.is_some(), messages };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || catching(|| job(&control)));
    let thread = thread.map_err(no_thread)?;
    let listened = listen(py, &mut heard, listener);
    is_cancelled.store(listened.is_err(), Ordering::Relaxed);
    let outcome = py.detach(move || {
        let deadline = Instant::now() + GRACE;
        loop {
            match heard.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => return None,
                // A driver's thread-local destructors must not race with the end of the process.
                Err(RecvTimeoutError::Disconnected) => return thread.join().ok(),
            }
        }
    });
    listened?;
    outcome.unwrap_or_else(|| Err(Error::new("maquette failed").with_code(codes::CRASHED))).map_err(raise)
}

/// Waits until the job ends. It fails if a signal handler or `listener` raises an exception.
fn listen(py: Python, heard: &mut Receiver<String>, listener: Option<&Bound<PyAny>>) -> PyResult<()> {
    loop {
        let heard = &mut *heard;
        match (py.detach(move || heard.recv_timeout(TICK)), listener) {
            (Err(RecvTimeoutError::Disconnected), _) => return Ok(()),
            (Ok(message), Some(listener)) => drop(listener.call1((message,))?),
            _ => {}
        }
        py.check_signals()?;
    }
}
