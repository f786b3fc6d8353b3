//! Runs one task on many models, and sees to it that no one of them ends the run.
//!
//! A crash in a decoder or a driver cannot be caught, nor can a thread be stopped, so the work is done by a child
//! process. When that dies or takes too long, each model that it held is tried again alone, which tells which is to blame.

mod line;
pub(crate) mod listing;
pub(crate) mod options;
mod page;
mod process;
mod protocol;
#[cfg(feature = "render")]
mod rendering;
mod report;
pub(crate) mod results;
mod resume;
pub(crate) mod run;
mod shards;
pub(crate) mod worker;
