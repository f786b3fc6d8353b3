//! Hands images straight to OpenGL.
//!
//! wgpu would first copy each into a new mapped buffer, which costs more than the upload itself.

use glow::HasContext;
use maquette_scene::Blob;
use wgpu::hal::api::Gles;
use wgpu::hal::{self, Device};

/// A texture of four bytes a texel that holds `levels`, or `None` if it must be made the usual way.
pub(crate) fn filled_texture(
    device: &wgpu::Device,
    descriptor: &wgpu::TextureDescriptor,
    levels: &[Blob],
) -> Option<wgpu::Texture> {
    let size = |level: u32| descriptor.size.mip_level_size(level, descriptor.dimension);
    let is_whole = |(level, texels): (u32, &Blob)| {
        texels.len() as u64 == 4 * u64::from(size(level).width) * u64::from(size(level).height)
    };
    if descriptor.format.remove_srgb_suffix() != wgpu::TextureFormat::Rgba8Unorm || !(0..).zip(levels).all(is_whole) {
        return None;
    }
    let usage = wgpu::TextureUses::RESOURCE | wgpu::TextureUses::COPY_DST;
    // SAFETY: the device is not destroyed. The texture is made from `descriptor` and every level is filled, from bytes
    // whose length was just checked. wgpu sets the bindings and the row length again before each use of its own.
    unsafe {
        let hal = device.as_hal::<Gles>()?;
        let texture = hal
            .create_texture(&hal::TextureDescriptor {
                label: None,
                size: descriptor.size,
                mip_level_count: descriptor.mip_level_count,
                sample_count: 1,
                dimension: descriptor.dimension,
                format: descriptor.format,
                usage,
                memory_flags: hal::MemoryFlags::empty(),
                view_formats: Vec::new(),
            })
            .ok()?;
        let mut is_filled = false;
        if let hal::gles::TextureInner::Texture { raw, target } = texture.inner {
            let gl = hal.context().lock();
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, 0);
            gl.bind_texture(target, Some(raw));
            for (level, texels) in (0..).zip(levels) {
                let (width, height) = (size(level).width as i32, size(level).height as i32);
                let texels = glow::PixelUnpackData::Slice(Some(texels));
                gl.tex_sub_image_2d(target, level as i32, 0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, texels);
            }
            gl.bind_texture(target, None);
            is_filled = gl.get_error() == glow::NO_ERROR;
        }
        if !is_filled {
            hal.destroy_texture(texture);
            return None;
        }
        drop(hal);
        Some(device.create_texture_from_hal::<Gles>(texture, descriptor, wgpu::TextureUses::RESOURCE))
    }
}
