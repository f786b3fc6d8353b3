//! The settings of a path-traced picture.

use crate::{Error, codes};

/// How a picture is path-traced. Tracing ends at the first of `noise`, `samples` and `seconds` that is set and reached.
/// With none of them, it goes on to [`TraceOptions::NOISE`], with at most [`TraceOptions::SAMPLES`] in a pixel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TraceOptions {
    /// The noise that may be left before denoising, as a share of the display's range. Each part of the picture gets
    /// the samples that it needs for this, and half the noise takes four times as many.
    pub noise: Option<f32>,
    /// The samples in each pixel. With `noise`, it is the most.
    pub samples: Option<u32>,
    /// The longest that a picture is sampled for. Only with this does the picture depend on the machine's speed.
    pub seconds: Option<f32>,
    /// Whether the noise that is left is filtered away.
    pub denoise: bool,
    /// The most times that a path is reflected or refracted, up to 256.
    pub bounces: u32,
    /// The diameter of the camera's lens in metres, which blurs what is out of focus. At zero, all is sharp.
    pub aperture: f32,
    /// The distance that is in focus. The default is that of what the middle of the picture shows.
    pub focus: Option<f32>,
    /// Chooses the samples. The same seed gives the same picture on the same adapter.
    pub seed: u32,
}

impl Default for TraceOptions {
    fn default() -> Self {
        Self {
            noise: None,
            samples: None,
            seconds: None,
            denoise: true,
            bounces: 16,
            aperture: 0.0,
            focus: None,
            seed: 0,
        }
    }
}

impl TraceOptions {
    /// The noise of the default quality.
    pub const NOISE: f32 = 0.02;
    /// The most samples that the default quality gives a pixel.
    pub const SAMPLES: u32 = 512;
    /// The most samples that any pixel gets.
    pub const MOST_SAMPLES: u32 = 1 << 16;

    /// Fails with the code `INVALID_OPTIONS` if a value is out of range.
    pub fn validate(&self) -> Result<(), Error> {
        let is_wrong = |number: Option<f32>| number.is_some_and(|number| !(number.is_finite() && number > 0.0));
        let rules = [
            (is_wrong(self.noise), "the noise must be above 0"),
            (
                self.samples.is_some_and(|count| !(1..=Self::MOST_SAMPLES).contains(&count)),
                "the traced samples must be from 1 to 65536",
            ),
            (is_wrong(self.seconds), "the time for tracing must be above 0"),
            (self.bounces > 256, "the bounces must be at most 256"),
            (self.aperture != 0.0 && is_wrong(Some(self.aperture)), "the aperture must be 0 or more"),
            (is_wrong(self.focus), "the distance in focus must be above 0"),
        ];
        let broken = rules.into_iter().find(|(is_broken, _)| *is_broken);
        broken.map_or(Ok(()), |(_, message)| Err(Error::new(message).with_code(codes::INVALID_OPTIONS)))
    }
}
