//! The sums of a traced picture's samples, and the kernels that turn them into errors and into the picture.

use maquette_scene::view::{LinearPicture, View};
use maquette_scene::{Error, codes, memory};
use wgpu::{BindingResource, BufferUsages, TextureFormat, TextureUsages};

use super::kernels::{Kernel, Kernels, constants, dispatch};
use crate::device::gpu::{Gpu, whole_view};
use crate::device::readback::{Readback, Rows, Spares};

/// The side of a tile, which is the shader's `TILE`.
const TILE: u32 = 8;
/// The most tiles in one dispatch.
pub(super) const MAX_TILES: usize = 65535;
/// The distances between the taps of the denoiser's passes.
const STRIDES: [i32; 4] = [1, 2, 4, 8];

/// A pipeline, and the bind group that is its own.
type Pass = (wgpu::ComputePipeline, wgpu::BindGroup);

pub(super) struct Film {
    size: [u32; 2],
    /// The tiles across and down.
    pub tiles: [u32; 2],
    pub sums: wgpu::BindGroup,
    /// The tiles that the next dispatch works on.
    pub work: wgpu::Buffer,
    errors: (Pass, wgpu::Texture),
    developing: (Vec<Pass>, wgpu::Texture),
    spares: Spares,
}

impl Film {
    pub fn new(gpu: &Gpu, kernels: &mut Kernels, view: &View, denoise: bool) -> Result<Self, Error> {
        let size @ [width, height] = view.size;
        let (bytes, limits) = (16 * u64::from(width) * u64::from(height), &gpu.limits);
        let most_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        if bytes == 0 || bytes > most_bytes || width.max(height) > limits.max_texture_dimension_2d {
            let (pixels, side) = (most_bytes / 16, limits.max_texture_dimension_2d);
            let message = format!(
                "{} cannot trace a picture of {width}x{height}; it traces up to {pixels} pixels, and {side} on a side",
                gpu.adapter
            );
            return Err(Error::new(message).with_code(codes::PICTURE_SIZE_UNSUPPORTED));
        }
        let sum = || gpu.buffer("sums", bytes, BufferUsages::STORAGE);
        let work = gpu.buffer("tiles", 16 * MAX_TILES as u64, BufferUsages::STORAGE | BufferUsages::COPY_DST)?;
        let buffers = [sum()?, sum()?, sum()?, sum()?, work.clone()];
        let sums = gpu.bind(&kernels.sums, buffers.iter().map(wgpu::Buffer::as_entire_binding));

        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
        let texture = |size, format| gpu.texture("film", size, format, usage).map(|texture| whole_view(&texture));
        let floats = || texture(size, TextureFormat::Rgba32Float);
        let (tiles, guides) = (size.map(|side| side.div_ceil(TILE)), texture(size, TextureFormat::Rgba32Uint)?);
        let (mut new, mut old) = ([floats()?, floats()?], [floats()?, floats()?]);
        let mut pass = |kernel, views: &[&wgpu::TextureView], stride: Option<wgpu::Buffer>| {
            let (pipeline, layout) = kernels.get(gpu, kernel)?;
            let views = views.iter().map(|&view| BindingResource::TextureView(view));
            Ok::<_, Error>((
                pipeline,
                gpu.bind(&layout, views.chain(stride.iter().map(wgpu::Buffer::as_entire_binding))),
            ))
        };
        let mut passes = vec![pass(Kernel::Means, &[&new[0], &new[1], &old[0], &old[1], &guides], None)?];
        for stride in STRIDES.into_iter().filter(|_| denoise).chain([0]) {
            std::mem::swap(&mut new, &mut old);
            let stride = constants(gpu, bytemuck::bytes_of(&[stride, 0, 0, 0]))?;
            passes.push(pass(
                Kernel::Filter(view.tone_map),
                &[&new[0], &new[1], &old[0], &old[1], &guides],
                Some(stride),
            )?);
        }
        let errors = texture(tiles, TextureFormat::Rgba32Float)?;
        let errors = (pass(Kernel::Errors, &[&errors], None)?, errors.texture().clone());
        Ok(Self {
            size,
            tiles,
            sums,
            work,
            errors,
            developing: (passes, new[0].texture().clone()),
            spares: Spares::default(),
        })
    }

    /// For each tile, the noise that would show in it, and the number of its rays.
    pub fn errors(&self, gpu: &Gpu, groups: &[wgpu::BindGroup; 3]) -> Result<Vec<[f32; 4]>, Error> {
        self.run(gpu, groups, std::slice::from_ref(&self.errors.0), &self.errors.1)
    }

    pub fn picture(&self, gpu: &Gpu, groups: &[wgpu::BindGroup; 3]) -> Result<LinearPicture, Error> {
        LinearPicture::new(self.size[0], self.size[1], self.run(gpu, groups, &self.developing.0, &self.developing.1)?)
    }

    fn run(
        &self,
        gpu: &Gpu,
        [pass, _, job]: &[wgpu::BindGroup; 3],
        passes: &[Pass],
        result: &wgpu::Texture,
    ) -> Result<Vec<[f32; 4]>, Error> {
        let (mut encoder, size) = (gpu.encoder(), [result.width(), result.height()]);
        for (pipeline, own) in passes {
            dispatch(&mut encoder, pipeline, &[pass, own, job, &self.sums], size.map(|side| side.div_ceil(TILE)));
        }
        let texels = move |rows: Rows| {
            let mut texels = memory::with_capacity(size[0] as usize * size[1] as usize)?;
            rows.iter()
                .for_each(|row| texels.extend(row.chunks_exact(16).map(bytemuck::pod_read_unaligned::<[f32; 4]>)));
            Ok(texels)
        };
        Readback::start(gpu, &self.spares, encoder, result, texels)?.wait()
    }
}
