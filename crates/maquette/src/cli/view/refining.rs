//! Path-traces the picture while it rests.

use std::time::{Duration, Instant};

use maquette::{Error, Figure, Picture, Renderer, TraceOptions, Tracing, View};

/// How long the picture must rest before tracing starts, and how often the traced one is then shown anew.
const PAUSE: Duration = Duration::from_millis(250);

pub enum Refining {
    Resting { since: Instant },
    Tracing { tracing: Box<Tracing>, shown: Instant },
    Done,
}

impl Refining {
    pub fn restart() -> Self {
        Self::Resting { since: Instant::now() }
    }

    /// Traces one more piece, and returns the picture if it is time to show it. After an error it does nothing more.
    pub fn advance(
        &mut self,
        renderer: &mut Renderer,
        figures: &[Figure],
        view: &View,
        options: &TraceOptions,
    ) -> Result<Option<Picture>, Error> {
        let (mut tracing, shown) = match std::mem::replace(self, Self::Done) {
            Self::Resting { since } if since.elapsed() >= PAUSE => {
                (Box::new(renderer.start_tracing(figures, view, options)?), since)
            }
            Self::Tracing { tracing, shown } => (tracing, shown),
            idle => {
                *self = idle;
                return Ok(None);
            }
        };
        tracing.advance()?;
        let is_due = tracing.is_finished() || (tracing.covers_picture() && shown.elapsed() >= PAUSE);
        let picture = is_due.then(|| tracing.picture()).transpose()?.map(|picture| picture.to_picture());
        if !tracing.is_finished() {
            *self = Self::Tracing { tracing, shown: if is_due { Instant::now() } else { shown } };
        }
        Ok(picture)
    }
}
