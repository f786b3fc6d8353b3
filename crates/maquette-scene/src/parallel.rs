//! Runs work on all cores through rayon, or in a plain loop in WebAssembly, which has one thread.
//!
//! Rayon is reached through trait objects, so its generic code is compiled once here and not again at each call.
//! Code that the browser viewer links must use this module, because rayon itself adds 12 KB to its download.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

const HAS_THREADS: bool = !cfg!(target_family = "wasm");

/// The number of threads that work is spread over. The first call starts them.
#[inline]
pub fn threads() -> usize {
    if HAS_THREADS { rayon::current_num_threads() } else { 1 }
}

/// Runs both functions, at the same time if a thread is free.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    if !HAS_THREADS {
        return (first(), second());
    }
    let (mut first, mut second, mut a, mut b) = (Some(first), Some(second), None, None);
    join_erased(&mut || a = first.take().map(|run| run()), &mut || b = second.take().map(|run| run()));
    a.zip(b).expect("rayon runs both functions")
}

fn join_erased(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(first, second);
}

/// Calls `work` on each of `tasks`, which threads take in order. A single task runs on the calling thread.
///
/// Taking a task locks a mutex, so each should be at least some microseconds of work.
pub fn for_each<T>(tasks: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    if !HAS_THREADS {
        return tasks.for_each(work);
    }
    let (count, tasks) = (tasks.len(), Mutex::new(tasks));
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
    run_workers(count, &|| std::iter::from_fn(next).for_each(&work));
}

fn run_workers(tasks: usize, worker: &(dyn Fn() + Sync)) {
    if tasks <= 1 {
        return worker();
    }
    (0..tasks.min(threads())).into_par_iter().with_max_len(1).for_each(|_| worker());
}

/// The results of `work(0)` to `work(count - 1)`, in order. A thread takes at least `min_per_task` of them at a time.
pub fn map<T: Send>(count: usize, min_per_task: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if !HAS_THREADS {
        return (0..count).map(work).collect();
    }
    let per_task = if count > min_per_task { count / (32 * threads()) } else { 0 }.max(min_per_task).max(1);
    let mut results = Vec::with_capacity(count);
    for_each(results.spare_capacity_mut()[..count].chunks_mut(per_task).enumerate(), |(task, slots)| {
        (task * per_task..).zip(slots).for_each(|(index, slot)| _ = slot.write(work(index)));
    });
    // SAFETY: `for_each` returns only after every chunk was processed, and so the first `count` slots are initialised.
    unsafe { results.set_len(count) };
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_for_any_count_and_task_size() {
        for (count, min_per_task) in [(0, 1), (1, 0), (5, 8), (1000, 1), (100_003, 7)] {
            let expected: Vec<_> = (0..count).map(|index| index.to_string()).collect();
            assert_eq!(map(count, min_per_task, |index| index.to_string()), expected);
        }
        assert_eq!(join(|| 1, || "two"), (1, "two"));
    }
}
