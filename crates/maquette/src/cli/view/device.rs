//! Opens a device that can draw in a window, and keeps what goes wrong there.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use maquette::wgpu30::{self, wgpu};
use maquette::{Backend, Error, GpuOptions};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

pub struct Device {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    error: Arc<Mutex<Option<String>>>,
    lost: Arc<OnceLock<String>>,
}

impl Device {
    pub fn open(
        event_loop: &ActiveEventLoop,
        window: &Arc<Window>,
        options: &GpuOptions,
    ) -> Result<(Self, wgpu::Surface<'static>), Error> {
        let (instance, adapter, surface) = find_adapter(event_loop, window, options)?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("maquette"),
            required_features: adapter.features() & wgpu30::OPTIONAL_FEATURES,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (raw, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::new(format!("cannot open {}: {error}", adapter.get_info().name)))?;
        let device = Self { instance, adapter, raw, queue, error: Arc::default(), lost: Arc::default() };
        let (error, lost) = (device.error.clone(), device.lost.clone());
        device.raw.on_uncaptured_error(Arc::new(move |why: wgpu::Error| {
            error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(why.to_string());
        }));
        device.raw.set_device_lost_callback(move |_, why| drop(lost.set(why)));
        Ok((device, surface))
    }

    /// The first error since this was last asked, such as a model that does not fit in the GPU's memory.
    pub fn take_error(&self) -> Option<Error> {
        let why = self.error.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        let why = why.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(Error::new(format!("{} failed: {why}", self.adapter.get_info().name)))
    }

    pub fn why_lost(&self) -> Option<String> {
        self.lost.get().cloned()
    }
}

/// Counts and ranks adapters as `render` does, but only those that can draw in `window`.
fn find_adapter(
    event_loop: &ActiveEventLoop,
    window: &Arc<Window>,
    options: &GpuOptions,
) -> Result<(wgpu::Instance, wgpu::Adapter, wgpu::Surface<'static>), Error> {
    let apis: &[wgpu::Backends] = match options.backend {
        Some(Backend::Vulkan) => &[wgpu::Backends::VULKAN],
        Some(Backend::Gl) => &[wgpu::Backends::GL],
        Some(Backend::Dx12) => &[wgpu::Backends::DX12],
        Some(_) => &[wgpu::Backends::METAL],
        None => &[wgpu::Backends::METAL, wgpu::Backends::DX12, wgpu::Backends::VULKAN, wgpu::Backends::GL],
    };
    let (mut software, mut names) = (None, Vec::new());
    for &backends in apis.iter().filter(|api| wgpu::Instance::enabled_backend_features().contains(**api)) {
        // No flags: with `VALIDATION_INDIRECT_CALL`, NVIDIA's OpenGL loses the device as it is made.
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends,
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_with_display_handle(Box::new(event_loop.owned_display_handle()))
        });
        let Ok(surface) = instance.create_surface(window.clone()) else { continue };
        let mut adapters = pollster::block_on(instance.enumerate_adapters(backends));
        adapters.retain(|adapter| adapter.is_surface_supported(&surface));
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::Cpu => 2,
            _ => 1,
        });
        let chosen = adapters.into_iter().find(|adapter| {
            let (index, name) = (names.len(), adapter.get_info().name);
            names.push(format!("{index}: {name}"));
            options.adapter.as_deref().is_none_or(|choice| {
                choice
                    .parse()
                    .map_or_else(|_| name.to_lowercase().contains(&choice.to_lowercase()), |n: usize| n == index)
            })
        });
        let Some(adapter) = chosen else { continue };
        if adapter.get_info().device_type != wgpu::DeviceType::Cpu || options.adapter.is_some() {
            return Ok((instance, adapter, surface));
        }
        software.get_or_insert((instance, adapter, surface));
    }
    software.ok_or_else(|| match &options.adapter {
        Some(choice) if !names.is_empty() => {
            Error::new(format!("no adapter is {choice:?}; there are {}", names.join(", ")))
        }
        // The renderer knows what to install where there is no adapter at all.
        _ => maquette::Renderer::new(options).err().unwrap_or_else(|| {
            Error::new("no adapter can draw on this display. `maquette render FILE` draws a picture without one")
        }),
    })
}
