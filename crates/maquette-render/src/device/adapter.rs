//! Chooses the adapter to draw with.

use std::fmt;

use maquette_scene::{Error, PixelFormat, codes};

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

/// The flag that selects `backend` in a [`wgpu::InstanceDescriptor`].
pub fn backend_flag(backend: Backend) -> wgpu::Backends {
    match backend {
        Backend::Vulkan => wgpu::Backends::VULKAN,
        Backend::Gl => wgpu::Backends::GL,
        Backend::Dx12 => wgpu::Backends::DX12,
        Backend::Metal => wgpu::Backends::METAL,
        Backend::WebGpu => wgpu::Backends::BROWSER_WEBGPU,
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
    /// Limits the choice to this API.
    pub backend: Option<Backend>,
    /// An index into the adapters, which are listed best first, a part of an adapter's name in any letter case, or a
    /// PCI address such as `pci:0000:3b:00.0`, which only Vulkan and Direct3D report.
    pub adapter: Option<String>,
    /// Prefers the API that starts sooner to the one that draws faster, which suits a single picture.
    pub quick_start: bool,
    /// Prefers an API with compute shaders, which path tracing needs. It overrides `quick_start`.
    pub compute: bool,
}

/// The GPU or software rasteriser that a renderer draws with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// The name that its driver reports.
    pub name: String,
    /// The API that it is used through.
    pub backend: Backend,
    /// Whether it runs on the CPU.
    pub is_software: bool,
    /// The best block-compressed texture format that it supports, if any.
    pub block_format: Option<PixelFormat>,
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.backend)
    }
}

/// Starting an API takes up to a tenth of a second, so each is started only if those before it had no GPU.
pub(crate) fn find_adapter(options: &GpuOptions) -> Result<wgpu::Adapter, Error> {
    let backends = match options.backend {
        Some(backend) => vec![backend],
        None if cfg!(target_vendor = "apple") => vec![Backend::Metal],
        // On Direct3D 12, wgpu compiles shaders with FXC unless DXC is installed, and FXC is slow on large ones.
        None if cfg!(windows) => vec![Backend::Vulkan, Backend::Dx12, Backend::Gl],
        // Mesa's software Vulkan starts a new pass over the picture for every material, which doubles time and memory.
        None if (options.quick_start || !may_have_gpu()) && options.adapter.is_none() && !options.compute => {
            vec![Backend::Gl, Backend::Vulkan]
        }
        None => vec![Backend::Vulkan, Backend::Gl],
    };
    let (mut software, mut search) = (None, AdapterSearch::new(options));
    for &backend in &backends {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: backend_flag(backend),
            flags: AdapterSearch::INSTANCE_FLAGS,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let Some(adapter) =
            search.choose(backend, pollster::block_on(instance.enumerate_adapters(backend_flag(backend))))
        else {
            continue;
        };
        // A GPU that only OpenGL drives has no compute shaders here, so a software Vulkan comes before it.
        let is_fallback = options.compute && backend == Backend::Gl && software.is_some();
        if search.ends_with(&adapter) && !is_fallback {
            return Ok(adapter);
        }
        software = software.filter(|_| backend != Backend::Gl || options.compute).or(Some(adapter));
    }
    software.ok_or_else(|| search.no_match().unwrap_or_else(|| no_adapter(&backends)))
}

/// Applies [`GpuOptions::adapter`] to the adapters of one API after another, as [`Renderer::new`](crate::Renderer::new)
/// does.
///
/// It serves a caller that opens its own device, such as one that must be able to present to a window.
#[derive(Debug)]
pub struct AdapterSearch<'a> {
    choice: Option<&'a str>,
    listed: Vec<String>,
}

impl<'a> AdapterSearch<'a> {
    /// The flags to create an instance with. They are empty, because with `VALIDATION_INDIRECT_CALL` NVIDIA's OpenGL
    /// loses the device during its creation.
    pub const INSTANCE_FLAGS: wgpu::InstanceFlags = wgpu::InstanceFlags::empty();

    /// Starts a search.
    pub fn new(options: &'a GpuOptions) -> Self {
        Self { choice: options.adapter.as_deref(), listed: Vec::new() }
    }

    /// The best of `adapters` that matches the options. Their indices continue from those of earlier calls.
    pub fn choose(&mut self, backend: Backend, mut adapters: Vec<wgpu::Adapter>) -> Option<wgpu::Adapter> {
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::Cpu => 2,
            _ => 1,
        });
        adapters.into_iter().find(|adapter| {
            let (index, wgpu::AdapterInfo { name, device_pci_bus_id: address, .. }) =
                (self.listed.len(), adapter.get_info());
            let place = if address.is_empty() { String::new() } else { format!(", pci:{address}") };
            self.listed.push(format!("{index}: {name} ({backend}{place})"));
            self.choice.is_none_or(|choice| is_chosen(choice, index, &name, &address))
        })
    }

    /// Whether the search can stop at `chosen`, because no other API could have a better adapter.
    pub fn ends_with(&self, chosen: &wgpu::Adapter) -> bool {
        chosen.get_info().device_type != wgpu::DeviceType::Cpu || self.choice.is_some() || !may_have_gpu()
    }

    /// The error to report if the options name an adapter and none of those seen so far matches.
    pub fn no_match(&self) -> Option<Error> {
        let choice = self.choice.filter(|_| !self.listed.is_empty())?;
        let message = format!("no adapter matches {choice:?}; there are {}", self.listed.join(", "));
        Some(Error::new(message).with_code(codes::ADAPTER_NOT_FOUND))
    }
}

fn is_chosen(choice: &str, index: usize, name: &str, pci_address: &str) -> bool {
    // Programs differ in the letter case of an address and in how many digits they give its domain.
    let numbers = |address: &str| -> Option<Vec<u32>> {
        address.split([':', '.']).map(|number| u32::from_str_radix(number, 16).ok()).collect()
    };
    match (choice.parse::<usize>(), choice.strip_prefix("pci:")) {
        (Ok(wanted), _) => wanted == index,
        (_, Some(wanted)) => numbers(wanted).is_some_and(|wanted| Some(wanted) == numbers(pci_address)),
        _ => name.to_lowercase().contains(&choice.to_lowercase()),
    }
}

/// On Linux every GPU driver needs one of these devices, so without them no other API is worth starting.
fn may_have_gpu() -> bool {
    let devices = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/kgsl-3d0", "/dev/mali0", "/dev/nvhost-ctrl"];
    !cfg!(target_os = "linux") || devices.iter().any(|device| std::path::Path::new(device).exists())
}

fn no_adapter(backends: &[Backend]) -> Error {
    let names: Vec<String> = backends.iter().map(Backend::to_string).collect();
    let advice = if !wgpu::Instance::enabled_backend_features().intersects(backend_flag(backends[0])) {
        "This system does not have that API."
    } else if cfg!(target_os = "linux") {
        "Install your GPU's driver, or Mesa's software drivers. On Debian and Ubuntu: \
         apt-get install mesa-vulkan-drivers libvulkan1 libegl1 libgl1-mesa-dri"
    } else {
        "Install or update your GPU's driver."
    };
    Error::new(format!("there is no {} adapter to draw with. {advice}", names.join(" or ")))
        .with_code(codes::NO_ADAPTER)
}

#[cfg(test)]
mod tests {
    use super::is_chosen;

    #[test]
    fn an_adapter_is_chosen_by_its_pci_address_in_any_spelling() {
        let chooses = |choice, address| is_chosen(choice, 0, "NVIDIA H100", address);
        assert!(chooses("pci:0000:3b:00.0", "0000:3b:00.0") && chooses("pci:00000000:3B:00.0", "0000:3b:00.0"));
        assert!(!chooses("pci:0000:3c:00.0", "0000:3b:00.0") && !chooses("pci:0001:3b:00.0", "0000:3b:00.0"));
        assert!(!chooses("pci:0000:3b:00.0", "") && !chooses("pci:", ""));
    }
}
