//! How a job tells its caller how far it is, and how the caller cancels it.

use std::ops::ControlFlow;

use maquette_scene::{Error, codes};

/// How far a job has come. A job passes this to its callback after each step, and stops with an error of the code
/// `CANCELLED` if the callback returns [`ControlFlow::Break`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The frames, clips or models that are finished. A traced frame counts as a hundred steps.
    pub done: usize,
    /// How many there are in all.
    pub total: usize,
}

/// The callback of a caller that shows no progress and never cancels.
pub fn no_progress(_: Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub(crate) type Callback<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

pub(crate) fn step(callback: Callback, done: usize, total: usize) -> Result<(), Error> {
    match callback(Progress { done, total }) {
        ControlFlow::Continue(()) => Ok(()),
        ControlFlow::Break(()) => Err(Error::new("the job was cancelled").with_code(codes::CANCELLED)),
    }
}
