//! Opens a device, creates objects on it, and records its first error.

use std::sync::{Arc, OnceLock};

use maquette_scene::codes::{GPU_FAILED, OUT_OF_MEMORY};
use maquette_scene::{Error, PixelFormat, memory};

use super::adapter::{Adapter, Backend, GpuOptions, find_adapter};
use super::bind_layout::BindLayout;
#[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
use super::opengl;
use super::staging::{self, Rows, Staging, row_of};

/// The features that are used where the adapter has them.
pub(crate) const OPTIONAL_FEATURES: wgpu::Features = wgpu::Features::TEXTURE_COMPRESSION_BC
    .union(wgpu::Features::TEXTURE_COMPRESSION_ETC2)
    .union(wgpu::Features::TEXTURE_COMPRESSION_ASTC)
    .union(wgpu::Features::POLYGON_MODE_LINE);

/// OpenGL is asked whether a buffer was allocated only from this size up, because asking stalls the driver.
const MIN_CHECKED_BUFFER: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: Adapter,
    pub limits: wgpu::Limits,
    /// The first error of the device, with its code.
    failure: Arc<OnceLock<(&'static str, String)>>,
    /// There is none on a caller's device, because using it waits for all submitted work.
    staging: Option<Arc<Staging>>,
}

impl Gpu {
    pub fn open(options: &GpuOptions) -> Result<Self, Error> {
        // A driver fills about this much of the heap as it starts.
        memory::prime_heap(16 << 20);
        let adapter = find_adapter(options)?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("maquette"),
            required_features: adapter.features() & OPTIONAL_FEATURES,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
            Error::new(format!("cannot open {}: {error}", adapter.get_info().name)).with_code(GPU_FAILED)
        })?;
        let gpu = Self { staging: Some(Arc::default()), ..Self::on(device, queue) };
        // By default wgpu panics on an error, and does not report a lost device.
        let failure = gpu.failure.clone();
        let record = move |cause: String| {
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            // wgpu reports some failed allocations as a lost device or as a validation error, so only the text tells.
            let is_memory =
                ["out of memory", "not enough memory"].iter().any(|text| cause.to_lowercase().contains(text));
            failure.get_or_init(|| (if is_memory { OUT_OF_MEMORY } else { GPU_FAILED }, cause));
        };
        let record_error = record.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| record_error(error.to_string())));
        gpu.device.set_device_lost_callback(move |_, cause| record(format!("the device was lost: {cause}")));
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
        // A software rasteriser would decompress a block for every texel that it reads.
        let block_format = blocks.find(|&format| !is_software && supports(&device, format));
        let adapter = Adapter { name: info.name, backend, is_software, block_format };
        Self { limits: device.limits(), device, queue, adapter, failure: Arc::default(), staging: None }
    }

    /// Fails from the device's first error on, since nothing drawn after it can be trusted.
    pub fn check(&self) -> Result<(), Error> {
        let Some((code, cause)) = self.failure.get() else { return Ok(()) };
        Err(match *code == OUT_OF_MEMORY || self.opengl_ran_out_of_memory() {
            true => Error::new(format!("{} ran out of memory", self.adapter)).with_code(OUT_OF_MEMORY),
            false => Error::new(format!("{} failed: {cause}", self.adapter)).with_code(code),
        })
    }

    /// As [`Gpu::check`], and also asks OpenGL whether an allocation has failed, which wgpu does not do.
    pub fn check_allocations(&self) -> Result<(), Error> {
        if self.opengl_ran_out_of_memory() {
            self.failure.get_or_init(|| (OUT_OF_MEMORY, String::new()));
        }
        self.check()
    }

    /// Whether compute shaders run. wgpu also says so of NVIDIA's OpenGL 3.3, whose GLSL has none.
    #[cfg(feature = "trace")]
    pub fn has_compute(&self) -> bool {
        #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
        // SAFETY: the device is not destroyed, and no state is changed.
        if let Some(hal) = unsafe { self.device.as_hal::<wgpu::hal::api::Gles>() } {
            let version = glow::HasContext::version(&*hal.context().lock()).clone();
            return !version.is_embedded && (version.major, version.minor) >= (4, 3);
        }
        self.limits.max_compute_invocations_per_workgroup >= 256
    }

    fn opengl_ran_out_of_memory(&self) -> bool {
        #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
        if self.adapter.backend == Backend::Gl {
            return opengl::errors::ran_out_of_memory(&self.device);
        }
        false
    }

    /// Prepares the heap for a texture that a software rasteriser is about to allocate there, or an OpenGL driver to
    /// copy there.
    fn prime_heap_for(&self, descriptor: &wgpu::TextureDescriptor) {
        if cfg!(target_os = "linux") && (self.adapter.is_software || self.adapter.backend == Backend::Gl) {
            let bytes =
                descriptor.format.theoretical_memory_footprint(descriptor.size) * u64::from(descriptor.sample_count);
            memory::prime_heap(if descriptor.mip_level_count > 1 { bytes + bytes / 3 } else { bytes });
        }
    }

    pub fn create_texture(&self, descriptor: &wgpu::TextureDescriptor) -> Result<wgpu::Texture, Error> {
        self.prime_heap_for(descriptor);
        let texture = self.device.create_texture(descriptor);
        self.check_allocations().map(|()| texture)
    }

    /// A texture with one level and one layer.
    pub fn texture(
        &self,
        label: &str,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> Result<wgpu::Texture, Error> {
        self.create_texture(&texture_descriptor(label, size, format, usage))
    }

    pub fn create_buffer(&self, descriptor: &wgpu::BufferDescriptor) -> Result<wgpu::Buffer, Error> {
        let buffer = self.device.create_buffer(descriptor);
        if descriptor.size < MIN_CHECKED_BUFFER { self.check() } else { self.check_allocations() }.map(|()| buffer)
    }

    pub fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer, Error> {
        self.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
    }

    /// Builds `descriptor` with the layouts `groups`.
    pub fn pipeline(
        &self,
        groups: &[Option<&BindLayout>],
        descriptor: wgpu::RenderPipelineDescriptor,
    ) -> wgpu::RenderPipeline {
        let used = &groups[..groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1)];
        let raw: Vec<_> = used.iter().map(|group| group.map(|layout| &layout.raw)).collect();
        let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &raw, immediate_size: 0 };
        let layout = self.device.create_pipeline_layout(&layout);
        let descriptor = wgpu::RenderPipelineDescriptor { layout: Some(&layout), ..descriptor };
        #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
        if self.adapter.backend == Backend::Gl {
            return opengl::bindings::with_correct_slots(&self.device, groups, || {
                self.device.create_render_pipeline(&descriptor)
            });
        }
        self.device.create_render_pipeline(&descriptor)
    }

    /// Binds `resources` in their order, from binding 0.
    pub fn bind<'a>(
        &self,
        layout: &BindLayout,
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

    /// A texture of one layer. It must not be used before [`Gpu::fill`] has written all of it.
    pub fn texture_to_fill(&self, descriptor: &wgpu::TextureDescriptor) -> Result<wgpu::Texture, Error> {
        #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
        if self.is_filled_directly(descriptor.format) {
            self.prime_heap_for(descriptor);
            let texture = opengl::upload::new_texture(&self.device, descriptor);
            self.check_allocations()?;
            return texture
                .ok_or_else(|| memory::out_of_memory(descriptor.format.theoretical_memory_footprint(descriptor.size)));
        }
        self.create_texture(descriptor)
    }

    #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
    fn is_filled_directly(&self, format: wgpu::TextureFormat) -> bool {
        self.adapter.backend == Backend::Gl && format.remove_srgb_suffix() == wgpu::TextureFormat::Rgba8Unorm
    }

    /// Writes `parts` into a texture from [`Gpu::texture_to_fill`].
    pub fn fill(&self, texture: &wgpu::Texture, parts: &[Rows]) -> Result<(), Error> {
        #[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
        if self.is_filled_directly(texture.format()) {
            let misfit = || Error::new("the texels do not fit their texture").with_code(GPU_FAILED);
            return opengl::upload::write(&self.device, texture, parts)
                .ok_or_else(misfit)
                .and(self.check_allocations());
        }
        let is_staged = |staging: &Staging| {
            parts.iter().map(|rows| rows.texels.len()).sum::<usize>() >= staging::MIN_BYTES
                && staging.write((&self.device, &self.queue), texture, parts).is_some()
        };
        if cfg!(target_family = "wasm") || !self.staging.as_deref().is_some_and(is_staged) {
            parts.iter().for_each(|rows| self.write_rows(texture, rows.level, rows.first_row, rows.texels));
        }
        self.check_allocations()
    }

    /// Writes whole rows of `bytes` into one level, from `first_row` on.
    pub fn write_rows(&self, texture: &wgpu::Texture, level: u32, first_row: u32, bytes: &[u8]) {
        let (width, block_side, row_bytes) = row_of(texture, level);
        let height = (bytes.len() / row_bytes) as u32 * block_side;
        let origin = wgpu::Origin3d { x: 0, y: first_row, z: 0 };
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
        PixelFormat::Bc5 => wgpu::TextureFormat::Bc5RgUnorm,
        PixelFormat::Bc7 => wgpu::TextureFormat::Bc7RgbaUnorm,
        PixelFormat::Etc2Rgba8 => wgpu::TextureFormat::Etc2Rgba8Unorm,
        PixelFormat::Astc4x4 => {
            wgpu::TextureFormat::Astc { block: wgpu::AstcBlock::B4x4, channel: wgpu::AstcChannel::Unorm }
        }
        _ => wgpu::TextureFormat::Rgba8Unorm,
    };
    if srgb { plain.add_srgb_suffix() } else { plain }
}

/// Whether `device` can sample textures of `format`.
pub(crate) fn supports(device: &wgpu::Device, format: PixelFormat) -> bool {
    // Compressed textures come out black through wgpu's OpenGL back end on NVIDIA.
    let is_gl = device.adapter_info().backend == wgpu::Backend::Gl;
    !is_gl && device.features().contains(texture_format(format, false).required_features())
}
