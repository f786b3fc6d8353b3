//! Opens a device, makes things on it, and keeps what goes wrong there.

use std::sync::{Arc, Mutex, PoisonError};

use maquette_scene::{Blob, Error, PixelFormat};

use crate::adapter::{Adapter, Backend, GpuOptions, find_adapter};
use crate::group_layout::Layout;
use crate::staging::{self, Staging, row_of};

/// The features that are used where the adapter has them.
pub(crate) const WANTED_FEATURES: wgpu::Features = wgpu::Features::TEXTURE_COMPRESSION_BC
    .union(wgpu::Features::TEXTURE_COMPRESSION_ETC2)
    .union(wgpu::Features::TEXTURE_COMPRESSION_ASTC)
    .union(wgpu::Features::POLYGON_MODE_LINE);

#[derive(Clone)]
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: Adapter,
    pub limits: wgpu::Limits,
    failure: Arc<Mutex<Option<String>>>,
    /// Only on a device of our own, since using it waits for all that was submitted.
    staging: Option<Arc<Staging>>,
}

impl Gpu {
    pub fn open(options: &GpuOptions) -> Result<Self, Error> {
        let adapter = find_adapter(options)?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("maquette"),
            required_features: adapter.features() & WANTED_FEATURES,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::new(format!("cannot open {}: {error}", adapter.get_info().name)))?;
        let gpu = Self { staging: Some(Arc::default()), ..Self::on(device, queue) };
        // wgpu would panic on an error, and say nothing of a lost device.
        let failure = gpu.failure.clone();
        let keep = move |why: String| {
            failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(why);
        };
        let keep_error = keep.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| keep_error(error.to_string())));
        gpu.device.set_device_lost_callback(move |_, why| keep(format!("the device was lost: {why}")));
        Ok(gpu)
    }

    pub fn on(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let info = device.adapter_info();
        let backend = match info.backend {
            wgpu::Backend::Gl => Backend::Gl,
            wgpu::Backend::Dx12 => Backend::Dx12,
            wgpu::Backend::Metal => Backend::Metal,
            wgpu::Backend::BrowserWebGpu => Backend::WebGpu,
            _ => Backend::Vulkan,
        };
        let is_software = info.device_type == wgpu::DeviceType::Cpu;
        let mut blocks = [PixelFormat::Bc7, PixelFormat::Astc4x4, PixelFormat::Etc2Rgba8].into_iter();
        // A software rasteriser would unpack a block for every texel that it reads.
        let block_format = blocks.find(|&format| !is_software && reads(&device, format));
        let adapter = Adapter { name: info.name, backend, is_software, block_format };
        Self { limits: device.limits(), device, queue, adapter, failure: Arc::default(), staging: None }
    }

    /// Fails from the device's first error on, since nothing drawn after it can be trusted.
    pub fn check(&self) -> Result<(), Error> {
        match &*self.failure.lock().unwrap_or_else(PoisonError::into_inner) {
            None => Ok(()),
            Some(why) => {
                let why = why.split_whitespace().collect::<Vec<_>>().join(" ");
                Err(Error::new(format!("{} failed: {why}", self.adapter)).with_code("GPU_FAILED"))
            }
        }
    }

    pub fn texture(
        &self,
        label: &str,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&texture_descriptor(label, size, format, usage))
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// Builds `descriptor` with the layouts `groups`.
    pub fn pipeline(
        &self,
        groups: &[Option<&Layout>],
        descriptor: wgpu::RenderPipelineDescriptor,
    ) -> wgpu::RenderPipeline {
        let used = &groups[..groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1)];
        let raw: Vec<_> = used.iter().map(|group| group.map(|layout| &layout.raw)).collect();
        let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &raw, immediate_size: 0 };
        let layout = self.device.create_pipeline_layout(&layout);
        let descriptor = wgpu::RenderPipelineDescriptor { layout: Some(&layout), ..descriptor };
        #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
        if self.adapter.backend == Backend::Gl {
            return crate::gl_bindings::mended(&self.device, groups, || {
                self.device.create_render_pipeline(&descriptor)
            });
        }
        self.device.create_render_pipeline(&descriptor)
    }

    /// Binds `resources` in their order, from binding 0.
    pub fn bind<'a>(
        &self,
        layout: &Layout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout.raw,
            entries: &entries,
        })
    }

    /// A texture of one layer that holds `levels`.
    pub fn filled_texture(&self, descriptor: &wgpu::TextureDescriptor, levels: &[Blob]) -> wgpu::Texture {
        #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
        if let Some(texture) = crate::gl_upload::filled_texture(&self.device, descriptor, levels) {
            return texture;
        }
        let texture = self.device.create_texture(descriptor);
        self.write_levels(&texture, 0, levels);
        texture
    }

    pub fn write_levels(&self, texture: &wgpu::Texture, layer: u32, levels: &[Blob]) {
        for (level, texels) in (0..).zip(levels) {
            let is_staged = |staging: &Staging| {
                texels.len() >= staging::LEAST_BYTES
                    && staging.write((&self.device, &self.queue), texture, [level, layer], texels).is_some()
            };
            if cfg!(target_family = "wasm") || !self.staging.as_deref().is_some_and(is_staged) {
                self.write_rows(texture, [level, layer, 0], texels);
            }
        }
    }

    /// Writes whole rows of `bytes` into one level and layer, from `first_row` on.
    pub fn write_rows(&self, texture: &wgpu::Texture, [level, layer, first_row]: [u32; 3], bytes: &[u8]) {
        let (width, block_side, row_bytes) = row_of(texture, level);
        let height = (bytes.len() / row_bytes) as u32 * block_side;
        let origin = wgpu::Origin3d { x: 0, y: first_row, z: layer };
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level: level, origin, ..texture.as_image_copy() },
            bytes,
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes as u32), rows_per_image: None },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
}

pub(crate) fn texture_descriptor(
    label: &str,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

pub(crate) fn whole_view(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor::default())
}

pub(crate) fn texture_format(format: PixelFormat, srgb: bool) -> wgpu::TextureFormat {
    let plain = match format {
        PixelFormat::Bc7 => wgpu::TextureFormat::Bc7RgbaUnorm,
        PixelFormat::Etc2Rgba8 => wgpu::TextureFormat::Etc2Rgba8Unorm,
        PixelFormat::Astc4x4 => {
            wgpu::TextureFormat::Astc { block: wgpu::AstcBlock::B4x4, channel: wgpu::AstcChannel::Unorm }
        }
        _ => wgpu::TextureFormat::Rgba8Unorm,
    };
    if srgb { plain.add_srgb_suffix() } else { plain }
}

pub(crate) fn reads(device: &wgpu::Device, format: PixelFormat) -> bool {
    // Compressed textures come out black through wgpu's OpenGL back end on NVIDIA.
    let is_gl = device.adapter_info().backend == wgpu::Backend::Gl;
    !is_gl && device.features().contains(texture_format(format, false).required_features())
}
