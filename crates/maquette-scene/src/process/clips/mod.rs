//! Edits of clips: their timing, their loops, their root motion and their names.

mod names;
mod root_motion;
mod timing;
mod travel;
