//! The buffers and textures that carry per-frame data. They grow as needed, and are reused from frame to frame.

use maquette_scene::Error;
use maquette_scene::view::Environment;
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages, TextureUsages};

use super::environment::EnvironmentAtlas;
use super::uniforms::{CameraUniform, Lighting};
use crate::device::gpu::{Gpu, whole_view};
use crate::pipeline::layouts::Layouts;

/// The shader's `TABLE_WIDTH`.
pub(crate) const TABLE_WIDTH: usize = 2048;
/// The greatest alignment of a uniform buffer offset that any adapter requires.
const CAMERA_STRIDE: usize = 256;

/// A data texture with room for `texels` of four 32-bit numbers. `what` names its contents in an error.
pub(crate) fn table_texture(
    gpu: &Gpu,
    what: &str,
    texels: u64,
    binding: TextureUsages,
) -> Result<wgpu::Texture, Error> {
    let row_bytes = 16 * TABLE_WIDTH as u64;
    let max_rows = u64::from(gpu.limits.max_texture_dimension_2d).min(gpu.limits.max_buffer_size / row_bytes);
    let rows = texels.div_ceil(TABLE_WIDTH as u64).max(1);
    if rows > max_rows {
        let [needed, most] = [rows, max_rows].map(|rows| (rows * row_bytes) >> 20);
        return Err(Error::new(format!("the {what} take {needed} MiB, and {} holds {most} MiB of them", gpu.adapter)));
    }
    let usage = binding | TextureUsages::COPY_DST;
    gpu.texture(what, [TABLE_WIDTH as u32, rows as u32], wgpu::TextureFormat::Rgba32Uint, usage)
}

#[derive(Default)]
pub(crate) struct FrameData {
    /// The frame table: a data texture of placements, joint matrices, morph weights and lights.
    table: Option<wgpu::TextureView>,
    is_table_current: bool,
    instances: Option<wgpu::Buffer>,
    cameras: Option<wgpu::Buffer>,
    lighting: Option<wgpu::Buffer>,
    environment: Option<EnvironmentAtlas>,
}

/// The index of one of a frame's cameras.
#[derive(Clone, Copy)]
pub(crate) struct CameraId(pub usize);

/// Bind group 0: all of a frame's cameras, and the frame table.
pub(crate) struct CameraGroup(wgpu::BindGroup);

impl CameraGroup {
    pub fn set(&self, pass: &mut wgpu::RenderPass, CameraId(index): CameraId) {
        pass.set_bind_group(0, &self.0, &[(index * CAMERA_STRIDE) as u32]);
    }
}

/// The resources of bind group 1. Passes fill in the textures that they produce, and later passes bind them.
#[derive(Clone)]
pub(crate) struct LightingInputs {
    uniform: wgpu::Buffer,
    environment: wgpu::TextureView,
    pub shadow_atlas: wgpu::TextureView,
    /// What is seen through glass.
    pub backdrop: wgpu::TextureView,
    pub occlusion: wgpu::TextureView,
    /// The depth layers of see-through surfaces.
    pub layers: wgpu::TextureView,
}

impl LightingInputs {
    pub fn bind_group(&self, gpu: &Gpu, layouts: &Layouts) -> wgpu::BindGroup {
        let resources = [
            self.uniform.as_entire_binding(),
            TextureView(&self.environment),
            Sampler(&layouts.bilinear),
            TextureView(&self.shadow_atlas),
            Sampler(&layouts.comparison),
            TextureView(&self.backdrop),
            Sampler(&layouts.trilinear),
            TextureView(&self.occlusion),
            TextureView(&self.layers),
        ];
        gpu.bind(&layouts.lighting, resources)
    }
}

impl FrameData {
    /// The first texel of the first row after `table`.
    pub fn first_texel_after(table: &[[u32; 4]]) -> usize {
        table.len().next_multiple_of(TABLE_WIDTH)
    }

    pub fn invalidate_table(&mut self) {
        self.is_table_current = false;
    }

    /// Uploads the table if it was invalidated, and then `tail`, from [`FrameData::first_texel_after`] on.
    pub fn write_table(&mut self, gpu: &Gpu, table: &[[u32; 4]], tail: &[[u32; 4]]) -> Result<(), Error> {
        let tail_start = Self::first_texel_after(table);
        let texels = tail_start + tail.len();
        let kept = self.table.take().filter(|view| view.texture().height() as usize * TABLE_WIDTH >= texels);
        let is_stale = !self.is_table_current || kept.is_none();
        let view = match kept {
            Some(view) => view,
            None => whole_view(&table_texture(
                gpu,
                "placements, joints and lights",
                texels as u64,
                wgpu::TextureUsages::TEXTURE_BINDING,
            )?),
        };
        for (start, texels) in [(0, if is_stale { table } else { &[] }), (tail_start, tail)] {
            let (rows, rest) = texels.split_at(texels.len() / TABLE_WIDTH * TABLE_WIDTH);
            let mut last_row = rest.to_vec();
            last_row.resize(rest.len().next_multiple_of(TABLE_WIDTH), [0; 4]);
            for (start, texels) in
                [(start, rows), (start + rows.len(), &last_row)].into_iter().filter(|part| !part.1.is_empty())
            {
                gpu.write_rows(view.texture(), 0, (start / TABLE_WIDTH) as u32, bytemuck::cast_slice(texels));
            }
        }
        (self.table, self.is_table_current) = (Some(view), true);
        Ok(())
    }

    pub fn write_instances(&mut self, gpu: &Gpu, instances: &[u32]) -> Result<wgpu::Buffer, Error> {
        write(gpu, &mut self.instances, "instances", BufferUsages::VERTEX, bytemuck::cast_slice(instances))
    }

    /// Uploads `cameras`. Call [`FrameData::write_table`] first, because the group binds the table too.
    pub fn write_cameras(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        cameras: &[CameraUniform],
    ) -> Result<CameraGroup, Error> {
        let mut bytes = vec![0; cameras.len() * CAMERA_STRIDE];
        for (to, camera) in bytes.chunks_exact_mut(CAMERA_STRIDE).zip(cameras) {
            to[..size_of::<CameraUniform>()].copy_from_slice(bytemuck::bytes_of(camera));
        }
        let buffer = &write(gpu, &mut self.cameras, "cameras", BufferUsages::UNIFORM, &bytes)?;
        let one =
            wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(size_of::<CameraUniform>() as u64) };
        let table = TextureView(self.table.as_ref().unwrap_or(&layouts.blank));
        Ok(CameraGroup(gpu.bind(&layouts.pass, [wgpu::BindingResource::Buffer(one), table])))
    }

    /// Uploads `environment` if it has changed, and `lighting` with that environment's tiles filled in.
    pub fn write_lighting(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        lighting: &mut Lighting,
        environment: Option<&Environment>,
    ) -> Result<LightingInputs, Error> {
        let kept = self.environment.take().filter(|atlas| atlas.holds(environment));
        let atlas = self.environment.insert(kept.map_or_else(|| EnvironmentAtlas::upload(gpu, environment), Ok)?);
        lighting.environment_tiles = atlas.tiles;
        Ok(LightingInputs {
            uniform: write(gpu, &mut self.lighting, "lighting", BufferUsages::UNIFORM, bytemuck::bytes_of(lighting))?,
            environment: atlas.view.clone(),
            shadow_atlas: layouts.blank_depth.clone(),
            backdrop: layouts.blank.clone(),
            occlusion: layouts.blank_integers.clone(),
            layers: layouts.blank_integers.clone(),
        })
    }
}

/// Writes `bytes` to the buffer in `slot`, which is replaced by a larger one if it is too small.
fn write(
    gpu: &Gpu,
    slot: &mut Option<wgpu::Buffer>,
    label: &str,
    usage: BufferUsages,
    bytes: &[u8],
) -> Result<wgpu::Buffer, Error> {
    let needed = bytes.len().max(4) as u64;
    let larger = || {
        gpu.buffer(label, needed.next_power_of_two().min(gpu.limits.max_buffer_size), usage | BufferUsages::COPY_DST)
    };
    let buffer = slot.take().filter(|buffer| buffer.size() >= needed).map_or_else(larger, Ok)?;
    gpu.queue.write_buffer(&buffer, 0, bytes);
    Ok(slot.insert(buffer).clone())
}
