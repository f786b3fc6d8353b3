//! The worker process, as the batch sees it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use maquette_scene::{Error, codes};
use serde::Serialize;
use serde_json::Value;

use super::protocol::{Answer, Job, Order};
use crate::jobs::json::error_from;

/// A worker that takes longer than this to start never will.
const LONGEST_START: Duration = Duration::from_secs(120);
/// How often a waiting batch asks whether it is cancelled.
const TICK: Duration = Duration::from_millis(100);

pub(super) enum Event {
    /// Nothing has happened yet.
    Tick,
    Ready,
    Done(usize, Value),
    Skipped,
    /// The worker is useless from now on, because of one of the models that it holds.
    Trouble(Error),
}

pub(super) struct Process {
    child: Child,
    /// Another thread writes these, so that a worker which stops reading cannot block the batch.
    messages: Option<Sender<String>>,
    answers: Receiver<Answer>,
    /// The jobs that it has been given and has not answered, each with when it was given.
    pub held: BTreeMap<usize, Instant>,
    /// When it said that it had started. No model's time runs before that.
    ready: Option<Instant>,
}

impl Process {
    pub fn start(mut command: Command, order: &Order) -> Result<Self, Error> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|cause| Error::new(format!("cannot start the worker process: {cause}")))?;
        let (output, (sender, answers)) = (child.stdout.take(), mpsc::channel());
        std::thread::spawn(move || {
            let lines = output.into_iter().flat_map(|output| BufReader::new(output).split(b'\n').map_while(Result::ok));
            // A driver may print lines of its own.
            lines.filter_map(|line| serde_json::from_slice(&line).ok()).try_for_each(|answer| sender.send(answer))
        });
        let (input, (messages, to_send)) = (child.stdin.take(), mpsc::channel::<String>());
        std::thread::spawn(move || {
            input.map(|mut input| to_send.iter().try_for_each(|line| input.write_all(line.as_bytes())))
        });
        let process = Self { child, messages: Some(messages), answers, held: BTreeMap::new(), ready: None };
        process.send(order);
        Ok(process)
    }

    /// If the child is dead, that shows when its answer is waited for.
    fn send(&self, message: &impl Serialize) {
        let line = serde_json::to_string(message).unwrap_or_default() + "\n";
        self.messages.iter().for_each(|messages| drop(messages.send(line.clone())));
    }

    pub fn give(&mut self, job: &Job) {
        self.held.insert(job.number, Instant::now());
        self.send(job);
    }

    pub fn is_ready(&self) -> bool {
        self.ready.is_some()
    }

    /// Waits for a moment at most. An error ends the whole batch, since no model is to blame for it.
    pub fn next_event(&mut self, time_limit: Option<Duration>) -> Result<Event, Error> {
        let trouble = |code, message: String| Ok(Event::Trouble(Error::new(message).with_code(code)));
        let oldest = self.held.values().min().copied().unwrap_or_else(Instant::now);
        match (self.answers.recv_timeout(TICK), self.ready) {
            (Ok(Answer::Ready), _) => {
                self.ready = Some(Instant::now());
                Ok(Event::Ready)
            }
            (Ok(Answer::Fatal(error)), _) => Err(error_from(&error)),
            (Ok(Answer::Spoilt(error)), _) => Ok(Event::Trouble(error_from(&error))),
            (Ok(Answer::Skipped(number)), _) => Ok(self.held.remove(&number).map_or(Event::Tick, |_| Event::Skipped)),
            (Ok(Answer::Done(number, mut line)), _) => Ok(self.held.remove(&number).map_or(Event::Tick, |given| {
                line["ms"] = (given.elapsed().as_millis() as u64).into();
                Event::Done(number, line)
            })),
            (Err(RecvTimeoutError::Timeout), None) if oldest.elapsed() > LONGEST_START => {
                Err(Error::new(format!("the worker process did not start in {} s", LONGEST_START.as_secs())))
            }
            (Err(RecvTimeoutError::Timeout), Some(ready))
                if let Some(limit) = time_limit
                    && oldest.max(ready).elapsed() > limit =>
            {
                trouble(codes::TIME_LIMIT, format!("took longer than the time limit of {} s", limit.as_secs_f32()))
            }
            (Err(RecvTimeoutError::Timeout), _) => Ok(Event::Tick),
            (Err(RecvTimeoutError::Disconnected), ready) => {
                let status =
                    self.child.wait().map_err(|cause| Error::new(format!("lost the worker process: {cause}")))?;
                match (status.code(), ready) {
                    (Some(_), None) => {
                        Err(Error::new(format!("the worker process ended before it had started ({status})")))
                    }
                    _ if status.to_string().contains("SIGBUS") => trouble(
                        codes::INPUT_CHANGED,
                        "it, or a file that it names, was cut short while it was being read".into(),
                    ),
                    _ => trouble(codes::CRASHED, format!("ended the process that was working on it ({status})")),
                }
            }
        }
    }
}

impl Drop for Process {
    /// With its input closed, an idle worker ends by itself, and its driver saves the shaders that it compiled.
    fn drop(&mut self) {
        self.messages = None;
        let has_ended = self.held.is_empty()
            && matches!(self.answers.recv_timeout(Duration::from_secs(10)), Err(RecvTimeoutError::Disconnected));
        if !has_ended {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
    }
}
