//! A traced picture in progress.

use std::time::{Duration, Instant};

use maquette_scene::view::{LinearPicture, TraceOptions};
use maquette_scene::{Error, codes};

use super::film::{Film, MAX_TILES};
use super::kernels::dispatch;
use super::sampling::Sampling;
use crate::device::gpu::Gpu;

/// What one dispatch should take. Drivers end one that takes about two seconds.
const PIECE: Duration = Duration::from_millis(50);

/// A picture that is being path-traced, from [`Renderer::start_tracing`](crate::Renderer::start_tracing).
pub struct Tracing {
    gpu: Gpu,
    paths: wgpu::ComputePipeline,
    groups: [wgpu::BindGroup; 3],
    film: Film,
    sampling: Sampling,
    /// The tiles of the next piece.
    piece_size: usize,
    time_limit: Option<f32>,
    spent: Duration,
    progress: f32,
    rays: u64,
    is_finished: bool,
}

impl Tracing {
    pub(super) fn new(
        gpu: Gpu,
        paths: wgpu::ComputePipeline,
        groups: [wgpu::BindGroup; 3],
        film: Film,
        options: &TraceOptions,
    ) -> Self {
        let (sampling, piece_size) =
            (Sampling::new(film.tiles, options), if gpu.adapter.is_software { 32 } else { 256 });
        let (time_limit, spent) = (options.seconds, Duration::ZERO);
        Self {
            gpu,
            paths,
            groups,
            film,
            sampling,
            piece_size,
            time_limit,
            spent,
            progress: 0.0,
            rays: 0,
            is_finished: false,
        }
    }

    /// Traces the next piece, and waits for it. That takes about a twentieth of a second.
    pub fn advance(&mut self) -> Result<(), Error> {
        if self.is_finished {
            return Ok(());
        }
        let (started, tiles, mut encoder) = (Instant::now(), self.sampling.take(self.piece_size), self.gpu.encoder());
        self.gpu.queue.write_buffer(&self.film.work, 0, bytemuck::cast_slice(&tiles));
        let [pass, lighting, job] = &self.groups;
        dispatch(&mut encoder, &self.paths, &[pass, lighting, job, &self.film.sums], [tiles.len() as u32, 1]);
        let submission_index = Some(self.gpu.queue.submit([encoder.finish()]));
        let waited = self.gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
        self.gpu.check()?;
        waited.map_err(|error| {
            Error::new(format!("{} failed: {error}", self.gpu.adapter)).with_code(codes::GPU_FAILED)
        })?;
        let fitting = (tiles.len() as f32 * PIECE.div_duration_f32(started.elapsed())) as usize;
        if tiles.len() == self.piece_size || started.elapsed() > PIECE {
            self.piece_size = fitting.min(4 * self.piece_size).clamp(32, MAX_TILES);
        }

        let time_share = self.time_limit.map_or(0.0, |limit| (self.spent + started.elapsed()).as_secs_f32() / limit);
        let is_late = time_share >= 1.0 && self.sampling.covers_picture();
        if self.sampling.is_round_over() || is_late {
            let errors = self.film.errors(&self.gpu, &self.groups)?;
            self.rays = errors.iter().map(|&[_, rays, ..]| rays as u64).sum();
            self.sampling.plan(&errors.iter().map(|&[noise, ..]| noise).collect::<Vec<_>>());
            self.is_finished = is_late || self.sampling.is_round_over();
        }
        self.spent += started.elapsed();
        let share = (self.sampling.done as f32 / self.sampling.expected as f32).max(time_share).min(0.99);
        self.progress = if self.is_finished { 1.0 } else { self.progress.max(share) };
        Ok(())
    }

    /// Whether the picture has reached its noise, its samples or its time.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Whether every pixel has a sample, so that [`Tracing::picture`] is worth showing.
    pub fn covers_picture(&self) -> bool {
        self.sampling.covers_picture()
    }

    /// An estimate of the share that is done. It never falls, and is one at the end.
    pub fn progress(&self) -> f32 {
        self.progress
    }

    /// The mean number of samples in a pixel so far.
    pub fn samples(&self) -> f32 {
        self.sampling.done as f32 / (self.film.tiles[0] * self.film.tiles[1]) as f32
    }

    /// The rays that have been cast, shadow rays included. It is brought up to date now and then, and at the end.
    pub fn rays(&self) -> u64 {
        self.rays
    }

    /// The picture so far, denoised if the options ask for that.
    pub fn picture(&self) -> Result<LinearPicture, Error> {
        self.film.picture(&self.gpu, &self.groups)
    }
}

impl std::fmt::Debug for Tracing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tracing").field("progress", &self.progress).finish_non_exhaustive()
    }
}
