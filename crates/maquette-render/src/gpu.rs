//! Finds an adapter, opens a device on it, and keeps what goes wrong there.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use maquette_scene::{Blob, Error, PixelFormat};

use crate::layouts::Layout;

const LARGE_IMAGE_BYTES: usize = 4 << 20;

/// A graphics API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are their names")]
pub enum Backend {
    Vulkan,
    Gl,
    Dx12,
    Metal,
    WebGpu,
}

impl Backend {
    fn flag(self) -> wgpu::Backends {
        match self {
            Self::Vulkan => wgpu::Backends::VULKAN,
            Self::Gl => wgpu::Backends::GL,
            Self::Dx12 => wgpu::Backends::DX12,
            Self::Metal => wgpu::Backends::METAL,
            Self::WebGpu => wgpu::Backends::BROWSER_WEBGPU,
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vulkan => "Vulkan",
            Self::Gl => "OpenGL",
            Self::Dx12 => "Direct3D 12",
            Self::Metal => "Metal",
            Self::WebGpu => "WebGPU",
        })
    }
}

/// Which adapter to draw with. By default it is the best one: a GPU before a software rasteriser.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// Only this API.
    pub backend: Option<Backend>,
    /// Only the adapter at this index, best first, or one whose name holds this text in any letter case.
    pub adapter: Option<String>,
    /// Prefers the API that starts sooner to the one that draws faster, as suits a single picture.
    pub quick_start: bool,
}

/// What draws the pictures.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// As its driver gives it.
    pub name: String,
    /// The API that it is used through.
    pub backend: Backend,
    /// Whether it runs on the CPU.
    pub is_software: bool,
    /// The best compressed format that it reads, if it reads any.
    pub block_format: Option<PixelFormat>,
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.backend)
    }
}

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
        let gpu = Self::on(device, queue);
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
        Self { limits: device.limits(), device, queue, adapter, failure: Arc::default() }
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
        (0..).zip(levels).for_each(|(level, texels)| self.write_rows(texture, [level, layer, 0], texels));
        if levels[0].len() >= LARGE_IMAGE_BYTES {
            // Sent now, so that its staging memory is freed and a model's images are never all held twice.
            self.queue.submit([]);
            // A software rasteriser has nothing to overlap the copy with.
            let until =
                if self.adapter.is_software { wgpu::PollType::wait_indefinitely() } else { wgpu::PollType::Poll };
            let _ = self.device.poll(until);
        }
    }

    /// Writes whole rows of `bytes` into one level and layer, from `first_row` on.
    pub fn write_rows(&self, texture: &wgpu::Texture, [level, layer, first_row]: [u32; 3], bytes: &[u8]) {
        let format = texture.format();
        let size = texture.size().mip_level_size(level, wgpu::TextureDimension::D2).physical_size(format);
        let (block_side, block_bytes) = (format.block_dimensions().0, format.block_copy_size(None).unwrap_or(4));
        let row_bytes = size.width / block_side * block_bytes;
        let height = (bytes.len() / row_bytes as usize) as u32 * block_side;
        let origin = wgpu::Origin3d { x: 0, y: first_row, z: layer };
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level: level, origin, ..texture.as_image_copy() },
            bytes,
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None },
            wgpu::Extent3d { width: size.width, height, depth_or_array_layers: 1 },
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

/// Starting an API takes up to a tenth of a second, so each is started only if those before it had no GPU.
fn find_adapter(options: &GpuOptions) -> Result<wgpu::Adapter, Error> {
    let backends = match options.backend {
        Some(backend) => vec![backend],
        None if cfg!(target_vendor = "apple") => vec![Backend::Metal],
        None if cfg!(windows) => vec![Backend::Dx12, Backend::Vulkan, Backend::Gl],
        // Mesa's software Vulkan starts a new pass over the picture for every material, which doubles time and memory.
        None if (options.quick_start || !may_have_gpu()) && options.adapter.is_none() => {
            vec![Backend::Gl, Backend::Vulkan]
        }
        None => vec![Backend::Vulkan, Backend::Gl],
    };
    let (mut software, mut names) = (None, Vec::new());
    for &backend in &backends {
        let adapters = adapters_of(backend);
        let chosen = adapters.iter().enumerate().find(|(index, adapter)| match options.adapter.as_deref() {
            None => true,
            Some(choice) => match choice.parse::<usize>() {
                Ok(wanted) => wanted == names.len() + index,
                Err(_) => adapter.get_info().name.to_lowercase().contains(&choice.to_lowercase()),
            },
        });
        if let Some((_, adapter)) = chosen {
            if adapter.get_info().device_type != wgpu::DeviceType::Cpu || options.adapter.is_some() || !may_have_gpu() {
                return Ok(adapter.clone());
            }
            software = software.filter(|_| backend != Backend::Gl).or(Some(adapter.clone()));
        }
        names.extend(adapters.iter().map(|adapter| format!("{} ({backend})", adapter.get_info().name)));
    }
    software.ok_or_else(|| match &options.adapter {
        Some(choice) if !names.is_empty() => {
            let listed: Vec<_> = names.iter().enumerate().map(|(index, name)| format!("{index}: {name}")).collect();
            Error::new(format!("no adapter is {choice:?}; there are {}", listed.join(", ")))
        }
        _ => no_adapter(&backends),
    })
}

/// Best first.
fn adapters_of(backend: Backend) -> Vec<wgpu::Adapter> {
    // No flags: with `VALIDATION_INDIRECT_CALL`, NVIDIA's OpenGL loses the device as it is made.
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: backend.flag(),
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let mut adapters = pollster::block_on(instance.enumerate_adapters(backend.flag()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::Cpu => 2,
        _ => 1,
    });
    adapters
}

/// On Linux every GPU driver needs one of these devices, so without them no other API is worth starting.
fn may_have_gpu() -> bool {
    let devices = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/kgsl-3d0", "/dev/mali0", "/dev/nvhost-ctrl"];
    !cfg!(target_os = "linux") || devices.iter().any(|device| std::path::Path::new(device).exists())
}

fn no_adapter(backends: &[Backend]) -> Error {
    let names: Vec<String> = backends.iter().map(Backend::to_string).collect();
    let advice = if !wgpu::Instance::enabled_backend_features().intersects(backends[0].flag()) {
        "This system does not have that API."
    } else if cfg!(target_os = "linux") {
        "Install your GPU's driver, or Mesa's software drivers. On Debian and Ubuntu: \
         apt-get install mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri"
    } else {
        "Install or update your GPU's driver."
    };
    Error::new(format!("there is no {} adapter to draw with. {advice}", names.join(" or "))).with_code("NO_ADAPTER")
}
