//! The options of path tracing.

use maquette::TraceOptions;

use super::value::named;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Path tracing")]
#[group(skip)]
pub struct TraceArgs {
    /// Path-trace the picture, with real refraction, reflections and bounced light
    #[arg(long)]
    pub trace: bool,
    /// Sample each part of the picture until this much noise is left, as a share of white [default: 0.02]
    #[arg(long, value_name = "SHARE", requires = "trace")]
    trace_noise: Option<f32>,
    /// Take this many samples in each pixel, or at most this many with --trace-noise
    #[arg(long, value_name = "COUNT", requires = "trace")]
    trace_samples: Option<u32>,
    /// Sample each picture for at most this long
    #[arg(long, value_name = "SECONDS", requires = "trace")]
    trace_seconds: Option<f32>,
    /// Whether the noise that is left is filtered away [default: on]
    #[arg(long, value_parser = named::<bool>(), requires = "trace")]
    denoise: Option<bool>,
    /// The most times that a path is reflected or refracted [default: 16]
    #[arg(long, value_name = "COUNT", requires = "trace")]
    bounces: Option<u32>,
    /// The diameter of the lens, which blurs what is out of focus
    #[arg(long, value_name = "METRES", requires = "trace")]
    aperture: Option<f32>,
    /// The distance that is in focus [default: that of the picture's middle]
    #[arg(long, value_name = "METRES", requires = "aperture")]
    focus: Option<f32>,
}

impl TraceArgs {
    pub fn options(&self) -> TraceOptions {
        let mut options = TraceOptions::default();
        (options.noise, options.samples, options.seconds) = (self.trace_noise, self.trace_samples, self.trace_seconds);
        options.denoise = self.denoise.unwrap_or(options.denoise);
        options.bounces = self.bounces.unwrap_or(options.bounces);
        (options.aperture, options.focus) = (self.aperture.unwrap_or(0.0), self.focus);
        options
    }
}
