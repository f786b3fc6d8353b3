//! A wgpu back end that hands each call to the page's own WebGPU, through `gpu.ts`. In a browser with no
//! WebGPU, `src/webgl` takes the same calls.
//!
//! wgpu has such a back end, which with its generated bindings is about 50 KB gzipped. This one has only the calls that
//! the renderer makes in order to draw into a canvas, and any other stops the viewer with a message.

/// Trait methods that the renderer does not call.
macro_rules! not_bridged {
    ($($($word:ident)+ ($($arguments:tt)*) $(-> $result:ty)?;)*) => {$(
        $($word)+ ($($arguments)*) $(-> $result)? {
            crate::webgpu::object::missing("a call")
        }
    )*};
}

/// wgpu asks for `Debug`, which nothing here prints.
macro_rules! opaque_debug {
    ($($name:ty),*) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("..")
            }
        }
    )*};
}

mod buffer;
mod commands;
mod descriptors;
mod device;
mod object;
mod queue;
mod resources;

use wgpu::TextureDescriptor;

pub use device::Capabilities;

/// The page's device and its queue.
pub fn open(capabilities: Capabilities) -> (wgpu::Device, wgpu::Queue) {
    (wgpu::Device::from_custom(device::Device(capabilities)), wgpu::Queue::from_custom(queue::Queue))
}

/// What the canvas shows next. `descriptor` must say how the page has set it up.
pub fn canvas_texture(descriptor: &TextureDescriptor) -> wgpu::Texture {
    wgpu::Texture::from_custom(object::CANVAS.make("getCurrentTexture", format_args!("")), descriptor)
}
