//! The buffers and textures that a frame's numbers travel in. They grow as needed and are used again.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};
use maquette_scene::Error;
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::{BufferUsages, TextureUsages};

use crate::Environment;
use crate::gpu::{Gpu, whole_view};
use crate::layouts::{DEPTH_FORMAT, Layouts};
use crate::lights::Lighting;

/// The shader's `TABLE_WIDTH`.
pub(crate) const TABLE_WIDTH: usize = 2048;
/// No adapter asks for more alignment of a uniform's offset.
const PASS_STRIDE: usize = 256;

/// The shader's `Pass`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PassUniform {
    pub clip_from_world: Mat4,
    pub eye: Vec4,
    pub depth_plane: Vec4,
    pub exposure: Vec4,
}

const _: () = assert!(size_of::<PassUniform>() == 112);

/// A texture with room for `texels` of four 32-bit numbers. `what` they are is for the error.
pub(crate) fn table_texture(gpu: &Gpu, what: &str, texels: u64) -> Result<wgpu::Texture, Error> {
    let row_bytes = 16 * TABLE_WIDTH as u64;
    let most_rows = u64::from(gpu.limits.max_texture_dimension_2d).min(gpu.limits.max_buffer_size / row_bytes);
    let rows = texels.div_ceil(TABLE_WIDTH as u64).max(1);
    if rows > most_rows {
        let [needed, most] = [rows, most_rows].map(|rows| (rows * row_bytes) >> 20);
        return Err(Error::new(format!("the {what} take {needed} MiB, and {} holds {most} MiB of them", gpu.adapter)));
    }
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    Ok(gpu.texture(what, [TABLE_WIDTH as u32, rows as u32], wgpu::TextureFormat::Rgba32Uint, usage))
}

#[derive(Default)]
pub(crate) struct FrameData {
    table: Option<wgpu::TextureView>,
    is_table_current: bool,
    instances: Option<wgpu::Buffer>,
    passes: Option<wgpu::Buffer>,
    lighting: Option<wgpu::Buffer>,
    environment: Option<(Environment, wgpu::TextureView)>,
    shadow_map: Option<wgpu::TextureView>,
}

/// Binds one of a frame's passes as group 0.
pub(crate) struct PassGroup(wgpu::BindGroup);

impl PassGroup {
    pub fn set(&self, pass: &mut wgpu::RenderPass, index: usize) {
        pass.set_bind_group(0, &self.0, &[(index * PASS_STRIDE) as u32]);
    }
}

impl FrameData {
    /// The row at which what follows `table` starts.
    pub fn first_texel_after(table: &[[u32; 4]]) -> usize {
        table.len().next_multiple_of(TABLE_WIDTH)
    }

    pub fn forget_table(&mut self) {
        self.is_table_current = false;
    }

    /// Uploads the table if it was forgotten, and then `tail`, from [`FrameData::first_texel_after`] on.
    pub fn write_table(&mut self, gpu: &Gpu, table: &[[u32; 4]], tail: &[[u32; 4]]) -> Result<(), Error> {
        let tail_start = Self::first_texel_after(table);
        let texels = tail_start + tail.len();
        let kept = self.table.take().filter(|view| view.texture().height() as usize * TABLE_WIDTH >= texels);
        let is_stale = !self.is_table_current || kept.is_none();
        let view = match kept {
            Some(view) => view,
            None => whole_view(&table_texture(gpu, "placements, joints and lights", texels as u64)?),
        };
        for (start, texels) in [(0, if is_stale { table } else { &[] }), (tail_start, tail)] {
            let (rows, rest) = texels.split_at(texels.len() / TABLE_WIDTH * TABLE_WIDTH);
            let mut last_row = rest.to_vec();
            last_row.resize(rest.len().next_multiple_of(TABLE_WIDTH), [0; 4]);
            for (start, texels) in
                [(start, rows), (start + rows.len(), &last_row)].into_iter().filter(|part| !part.1.is_empty())
            {
                gpu.write_rows(view.texture(), [0, 0, (start / TABLE_WIDTH) as u32], bytemuck::cast_slice(texels));
            }
        }
        (self.table, self.is_table_current) = (Some(view), true);
        Ok(())
    }

    pub fn write_instances(&mut self, gpu: &Gpu, instances: &[u32]) -> wgpu::Buffer {
        write(gpu, &mut self.instances, "instances", BufferUsages::VERTEX, bytemuck::cast_slice(instances))
    }

    /// The table must have been written.
    pub fn write_passes(&mut self, gpu: &Gpu, layouts: &Layouts, passes: &[PassUniform]) -> PassGroup {
        let mut bytes = vec![0; passes.len() * PASS_STRIDE];
        for (to, pass) in bytes.chunks_exact_mut(PASS_STRIDE).zip(passes) {
            to[..size_of::<PassUniform>()].copy_from_slice(bytemuck::bytes_of(pass));
        }
        let buffer = &write(gpu, &mut self.passes, "passes", BufferUsages::UNIFORM, &bytes);
        let one =
            wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(size_of::<PassUniform>() as u64) };
        let table = TextureView(self.table.as_ref().unwrap_or(&layouts.blank));
        PassGroup(gpu.bind(&layouts.pass, [wgpu::BindingResource::Buffer(one), table]))
    }

    pub fn shadow_map(&mut self, gpu: &Gpu, side: u32) -> wgpu::TextureView {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
        let kept = self.shadow_map.take().filter(|view| view.texture().width() == side);
        let view = kept.unwrap_or_else(|| whole_view(&gpu.texture("shadows", [side; 2], DEPTH_FORMAT, usage)));
        self.shadow_map.insert(view).clone()
    }

    /// Uploads the lighting, and gives what makes its group from the picture behind glass.
    pub fn write_lighting<'a>(
        &mut self,
        gpu: &'a Gpu,
        layouts: &'a Layouts,
        lighting: &Lighting,
        environment: &Environment,
        shadow_map: Option<wgpu::TextureView>,
    ) -> impl Fn(&wgpu::TextureView) -> wgpu::BindGroup + use<'a> {
        let uniform = write(gpu, &mut self.lighting, "lighting", BufferUsages::UNIFORM, bytemuck::bytes_of(lighting));
        let kept = self.environment.take().filter(|(held, _)| std::sync::Arc::ptr_eq(&held.0, &environment.0));
        let (_, tiles) = self.environment.insert(kept.unwrap_or_else(|| {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            let texture = gpu.texture("environment", environment.0.size, wgpu::TextureFormat::Rgba16Float, usage);
            gpu.write_rows(&texture, [0; 3], bytemuck::cast_slice(&environment.0.texels));
            (environment.clone(), whole_view(&texture))
        }));
        let tiles = tiles.clone();
        move |backdrop| {
            let shadows = [TextureView(shadow_map.as_ref().unwrap_or(&layouts.blank_depth)), Sampler(&layouts.nearer)];
            let light = [uniform.as_entire_binding(), TextureView(&tiles), Sampler(&layouts.bilinear)];
            let glass = [TextureView(backdrop), Sampler(&layouts.trilinear)];
            gpu.bind(&layouts.lighting, light.into_iter().chain(shadows).chain(glass))
        }
    }
}

fn write(gpu: &Gpu, slot: &mut Option<wgpu::Buffer>, label: &str, usage: BufferUsages, bytes: &[u8]) -> wgpu::Buffer {
    let needed = bytes.len().max(4) as u64;
    let roomy = || {
        gpu.buffer(label, needed.next_power_of_two().min(gpu.limits.max_buffer_size), usage | BufferUsages::COPY_DST)
    };
    let buffer = slot.take().filter(|buffer| buffer.size() >= needed).unwrap_or_else(roomy);
    gpu.queue.write_buffer(&buffer, 0, bytes);
    slot.insert(buffer).clone()
}
