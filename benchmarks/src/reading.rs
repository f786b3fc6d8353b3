//! Measures one reading of a file, in a process that does nothing else.

use std::process::{Command, Stdio};
use std::time::Instant;

use serde::{Deserialize, Serialize};

/// What it cost to read a file. A process prints it as JSON, as `peers/import-model.py` does too.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Reading {
    /// The wall time, in milliseconds.
    pub ms: f64,
    /// The CPU time of all threads, in milliseconds.
    pub cpu_ms: f64,
    /// The peak resident memory of the whole process.
    pub peak_bytes: u64,
    /// The size of the vertices and indices that were read, if the reader is maquette.
    pub scene_bytes: Option<u64>,
    /// The number of triangles that were read.
    pub triangles: usize,
}

impl Reading {
    /// Measures `work`, and returns what it made.
    pub fn of<T>(work: impl FnOnce() -> T) -> (Self, T) {
        let (start, cpu_before) = (Instant::now(), cpu_ms(libc::RUSAGE_SELF));
        let made = std::hint::black_box(work());
        let (ms, cpu_ms) = (start.elapsed().as_secs_f64() * 1e3, cpu_ms(libc::RUSAGE_SELF) - cpu_before);
        (Self { ms, cpu_ms, peak_bytes: peak_bytes(), ..Self::default() }, made)
    }

    /// Measures the wall time and the CPU time of a whole process.
    pub fn of_process(command: &mut Command) -> Self {
        let cpu_before = cpu_ms(libc::RUSAGE_CHILDREN);
        let ms = crate::time_process(command);
        Self { ms, cpu_ms: cpu_ms(libc::RUSAGE_CHILDREN) - cpu_before, ..Self::default() }
    }

    /// The reading that `command` prints among its other output.
    ///
    /// # Panics
    /// If it prints none.
    pub fn printed_by(command: &mut Command) -> Self {
        let output = command.stderr(Stdio::inherit()).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let found = String::from_utf8_lossy(&output.stdout).lines().find_map(|line| serde_json::from_str(line).ok());
        found.unwrap_or_else(|| panic!("{command:?} printed no reading: {}", output.status))
    }

    /// The one of the two that took less wall time.
    pub fn faster(self, other: Self) -> Self {
        if other.ms < self.ms { other } else { self }
    }

    /// The line that [`Self::printed_by`] reads.
    pub fn to_json(self) -> String {
        serde_json::json!(self).to_string()
    }
}

/// The fastest reading that each command prints. They take turns, so that a busy machine slows all alike.
pub fn fastest_readings(rounds: usize, commands: &mut [Command]) -> Vec<Reading> {
    let mut fastest = Vec::from_iter(commands.iter_mut().map(Reading::printed_by));
    for _ in 1..rounds {
        for (fastest, command) in fastest.iter_mut().zip(&mut *commands) {
            *fastest = fastest.faster(Reading::printed_by(command));
        }
    }
    fastest
}

fn cpu_ms(who: libc::c_int) -> f64 {
    // SAFETY: `rusage` is plain numbers, and the pointer to it is valid for the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3).sum()
}

fn peak_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    1024 * line.and_then(|kilobytes| kilobytes.trim().parse::<u64>().ok()).expect("Linux states the peak memory")
}
