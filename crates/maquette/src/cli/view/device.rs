//! Opens a GPU device that can present to a window, and records its errors and device loss.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use maquette::wgpu30::{self, AdapterSearch, backend_flag, wgpu};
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

    /// Returns the first GPU error since the last call, such as running out of memory for a model.
    pub fn take_error(&self) -> Option<Error> {
        let why = self.error.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        let why = why.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(Error::new(format!("{} failed: {why}", self.adapter.get_info().name)))
    }

    pub fn why_lost(&self) -> Option<String> {
        self.lost.get().cloned()
    }
}

/// Chooses an adapter from those that can present to `window`.
fn find_adapter(
    event_loop: &ActiveEventLoop,
    window: &Arc<Window>,
    options: &GpuOptions,
) -> Result<(wgpu::Instance, wgpu::Adapter, wgpu::Surface<'static>), Error> {
    let apis =
        options.backend.map_or(vec![Backend::Metal, Backend::Vulkan, Backend::Dx12, Backend::Gl], |api| vec![api]);
    let (mut software, mut search) = (None, AdapterSearch::new(options));
    for api in apis.into_iter().filter(|api| wgpu::Instance::enabled_backend_features().contains(backend_flag(*api))) {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: backend_flag(api),
            flags: AdapterSearch::INSTANCE_FLAGS,
            ..wgpu::InstanceDescriptor::new_with_display_handle(Box::new(event_loop.owned_display_handle()))
        });
        let Ok(surface) = instance.create_surface(window.clone()) else { continue };
        let mut adapters = pollster::block_on(instance.enumerate_adapters(backend_flag(api)));
        adapters.retain(|adapter| adapter.is_surface_supported(&surface));
        let Some(adapter) = search.choose(api, adapters) else { continue };
        if search.ends_with(&adapter) {
            return Ok((instance, adapter, surface));
        }
        software.get_or_insert((instance, adapter, surface));
    }
    software.ok_or_else(|| {
        // If there is no adapter at all, use the renderer's error, which says what to install.
        search.no_match().or_else(|| maquette::Renderer::new(options).err()).unwrap_or_else(|| {
            Error::new("no adapter can draw on this display. `maquette render FILE` draws a picture without one")
        })
    })
}
