//! Reads a texture back from the GPU asynchronously.

use std::mem::MaybeUninit;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};

use maquette_scene::{Error, codes, memory, parallel};

use super::gpu::Gpu;

const BYTES_PER_TASK: usize = 256 << 10;

/// Readback buffers that are free to be reused.
pub(crate) type Spares = Arc<Mutex<Vec<wgpu::Buffer>>>;

/// A result that the GPU is still working on. More frames may be started meanwhile.
#[must_use = "the result is lost unless it is waited for"]
pub struct Readback<T> {
    gpu: Gpu,
    submission: wgpu::SubmissionIndex,
    buffer: wgpu::Buffer,
    spares: Spares,
    mapped: Receiver<Result<(), wgpu::BufferAsyncError>>,
    outcome: Option<Result<(), wgpu::BufferAsyncError>>,
    /// The size of a row and the stride between rows, in bytes.
    row: (usize, usize),
    finish: Finish<T>,
}

type Finish<T> = Box<dyn FnOnce(Rows) -> Result<T, Error> + Send>;

/// The texels of a texture, where the GPU has put them.
pub(crate) struct Rows<'a> {
    padded: &'a [u8],
    /// The size of a row and the stride between rows, in bytes.
    row: (usize, usize),
}

impl<'a> Rows<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (row_bytes, stride) = self.row;
        self.padded.chunks(stride).map(move |row| &row[..row_bytes])
    }

    pub fn to_vec(&self) -> Result<Vec<u8>, Error> {
        without_padding(self.padded, self.row)
    }
}

impl<T> Readback<T> {
    /// Submits `encoder` with a copy of `texture`, and later turns its rows into the result with `finish`.
    pub(crate) fn start(
        gpu: &Gpu,
        spares: &Spares,
        mut encoder: wgpu::CommandEncoder,
        texture: &wgpu::Texture,
        finish: impl FnOnce(Rows) -> Result<T, Error> + Send + 'static,
    ) -> Result<Self, Error> {
        let row_bytes = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let size = u64::from(stride) * u64::from(texture.height());
        let spare = {
            let mut spares = spares.lock().unwrap_or_else(PoisonError::into_inner);
            spares.iter().position(|spare| spare.size() == size).map(|index| spares.remove(index))
        };
        let buffer = spare.map_or_else(
            || gpu.buffer("readback", size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST),
            Ok,
        )?;
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        let submission = gpu.queue.submit([encoder.finish()]);
        gpu.check()?;
        let (sender, mapped) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
        let (gpu, spares, row) = (gpu.clone(), spares.clone(), (row_bytes as usize, stride as usize));
        Ok(Self { gpu, submission, buffer, spares, mapped, outcome: None, row, finish: Box::new(finish) })
    }

    /// Whether [`Readback::wait`] would return at once. It never blocks.
    pub fn is_ready(&mut self) -> bool {
        let is_broken = self.gpu.device.poll(wgpu::PollType::Poll).is_err() || self.gpu.check().is_err();
        self.outcome = self.outcome.take().or_else(|| self.mapped.try_recv().ok());
        is_broken || self.outcome.is_some()
    }

    /// Blocks until the result is there. A browser must not block, so there, ask [`Readback::is_ready`] first.
    pub fn wait(self) -> Result<T, Error> {
        let failed = |why: &dyn std::fmt::Display| {
            let message = format!("cannot read the picture back from {}: {why}", self.gpu.adapter);
            self.gpu.check_allocations().err().unwrap_or_else(|| Error::new(message).with_code(codes::GPU_FAILED))
        };
        if self.outcome.is_none() {
            let until_done = wgpu::PollType::Wait { submission_index: Some(self.submission.clone()), timeout: None };
            self.gpu.device.poll(until_done).map_err(|error| failed(&error))?;
        }
        self.gpu.check_allocations()?;
        let outcome = self.outcome.clone().map_or_else(|| self.mapped.recv(), Ok).map_err(|error| failed(&error))?;
        outcome.map_err(|error| failed(&error))?;

        let mapped = self.buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
        let result = (self.finish)(Rows { padded: &mapped, row: self.row });
        drop(mapped);
        self.buffer.unmap();
        let mut spares = self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        spares.insert(0, self.buffer);
        spares.truncate(8);
        drop(spares);
        result
    }
}

/// Copies the first `row_bytes` of each `stride`. One core cannot use all of the memory's bandwidth.
fn without_padding(padded: &[u8], (row_bytes, stride): (usize, usize)) -> Result<Vec<u8>, Error> {
    let len = padded.len() / stride * row_bytes;
    let mut bytes = memory::with_capacity(len)?;
    let rows = &mut bytes.spare_capacity_mut()[..len];
    let copy = |(to, from): (&mut [MaybeUninit<u8>], &[u8])| _ = to.write_copy_of_slice(&from[..row_bytes]);
    let rows_per_task = if len < 8 * BYTES_PER_TASK { padded.len() } else { BYTES_PER_TASK }.div_ceil(stride);
    let tasks = rows.chunks_mut(rows_per_task * row_bytes).zip(padded.chunks(rows_per_task * stride));
    parallel::for_each(tasks, |(to, from)| to.chunks_mut(row_bytes).zip(from.chunks(stride)).for_each(copy));
    // SAFETY: `padded` has a stride for each of the rows that make up `len`, so all of them were written.
    unsafe { bytes.set_len(len) };
    Ok(bytes)
}

impl<T> std::fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Readback").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_lose_their_padding_on_one_core_and_on_several() {
        let (row_bytes, stride) = (1004, 1024);
        for rows in [1, 3, 9 * BYTES_PER_TASK / row_bytes] {
            let padded: Vec<u8> = (0..rows * stride).map(|at| (at % 251) as u8).collect();
            let expected: Vec<u8> = padded.chunks(stride).flat_map(|row| &row[..row_bytes]).copied().collect();
            assert!(without_padding(&padded, (row_bytes, stride)).unwrap() == expected, "{rows} rows");
        }
    }
}
