//! A scene on the GPU.

use maquette_scene::{Blob, Error, Id, Material, Node, Scene, codes};
use rustc_hash::FxHashMap;

use super::frame_data::{TABLE_WIDTH, table_texture};
use super::geometry::Geometry;
use super::geometry::packing::{Span, pack};
use super::images::Images;
use super::material::GpuMaterial;
use super::prepared::Prepared;
use crate::device::gpu::{Gpu, whole_view};
use crate::pipeline::layouts::Layouts;

pub(crate) struct Model {
    pub scene: Scene,
    pub geometry: Geometry,
    pub vertices: Buffers,
    pub indices: Buffers,
    pub deltas: Option<wgpu::BindGroup>,
    delta_bytes: u64,
    pub images: Images,
    materials: FxHashMap<Option<Id<Material>>, GpuMaterial>,
    pub light_nodes: Vec<Id<Node>>,
}

/// A few large buffers, and where each run of bytes lies in them.
pub(crate) struct Buffers {
    buffers: Vec<wgpu::Buffer>,
    spans: Vec<Span>,
    pub bytes: u64,
}

impl Buffers {
    fn upload(gpu: &Gpu, label: &str, runs: Vec<Blob>, usage: wgpu::BufferUsages) -> Result<Self, Error> {
        let (packed, spans) = pack(&runs, gpu.limits.max_buffer_size);
        let (mut buffers, mut bytes) = (Vec::new(), 0);
        for packed in packed {
            let size = packed.size;
            let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: true };
            let buffer = gpu.create_buffer(&descriptor)?;
            let unmappable = |error| {
                Error::new(format!("cannot fill a buffer of {size} bytes: {error}")).with_code(codes::GPU_FAILED)
            };
            let mut mapped = buffer.get_mapped_range_mut(..).map_err(unmappable)?;
            for (offset, piece) in packed.pieces {
                mapped.slice(offset as usize..offset as usize + piece.len()).copy_from_slice(&piece);
                bytes += piece.len() as u64;
            }
            drop(mapped);
            buffer.unmap();
            buffers.push(buffer);
        }
        Ok(Self { buffers, spans, bytes })
    }

    /// From the start of `run` to the end of its buffer.
    pub fn slice(&self, run: usize) -> wgpu::BufferSlice<'_> {
        self.buffers[self.spans[run].buffer as usize].slice(self.spans[run].offset..)
    }

    pub fn count(&self) -> usize {
        self.buffers.len()
    }
}

impl Model {
    pub fn upload(gpu: &Gpu, layouts: &Layouts, prepared: Prepared) -> Result<Self, Error> {
        let Prepared { scene, mut geometry, images } = prepared;
        images.failure.clone().map_or(Ok(()), Err)?;
        if !geometry.fits(gpu.limits.max_buffer_size) {
            geometry = Geometry::new(&scene, gpu.limits.max_buffer_size);
        }
        let (vertices, indices) = (std::mem::take(&mut geometry.vertex_runs), std::mem::take(&mut geometry.index_runs));
        let vertices = Buffers::upload(gpu, "vertices", vertices, wgpu::BufferUsages::VERTEX)?;
        let indices = Buffers::upload(gpu, "indices", indices, wgpu::BufferUsages::INDEX)?;

        let (table, mut deltas, mut delta_bytes) = (std::mem::take(&mut geometry.deltas), None, 0);
        if geometry.parts.iter().any(|part| part.deltas.is_some()) {
            let texture = table_texture(
                gpu,
                "morph targets and joint weights",
                table.len(),
                wgpu::TextureUsages::TEXTURE_BINDING,
            )?;
            let texels = table.fill(TABLE_WIDTH)?;
            gpu.write_rows(&texture, 0, 0, bytemuck::cast_slice(&texels));
            deltas = Some(gpu.bind(&layouts.deltas, [wgpu::BindingResource::TextureView(&whole_view(&texture))]));
            delta_bytes = size_of_val(&texels[..]) as u64;
        }
        let light_nodes = scene.all::<Node>().filter(|(_, node)| node.light.is_some()).map(|(id, _)| id).collect();
        let materials = FxHashMap::default();
        Ok(Self { scene, geometry, vertices, indices, deltas, delta_bytes, images, materials, light_nodes })
    }

    /// One of the scene's materials, or the default material. It is uploaded on first use.
    pub fn material(
        &mut self,
        gpu: &Gpu,
        layouts: &mut Layouts,
        id: Option<Id<Material>>,
    ) -> Result<GpuMaterial, Error> {
        if let Some(material) = self.materials.get(&id) {
            return Ok(material.clone());
        }
        let default = Material::default();
        let material = GpuMaterial::new(gpu, layouts, &mut self.images, id.map_or(&default, |id| &self.scene[id]))?;
        Ok(self.materials.entry(id).or_insert(material).clone())
    }

    pub fn texture_bytes(&self) -> u64 {
        self.images.bytes + self.delta_bytes
    }
}
