//! Uploads images with direct OpenGL calls.
//!
//! wgpu would first copy each into a new mapped buffer, which costs more than the upload itself.

use glow::HasContext;
use maquette_scene::Blob;
use wgpu::hal::api::Gles;
use wgpu::hal::{self, Device};

/// An RGBA8 texture that holds `levels`, or `None` if it must be made through wgpu.
pub(crate) fn filled_texture(
    device: &wgpu::Device,
    descriptor: &wgpu::TextureDescriptor,
    levels: &[Blob],
) -> Option<wgpu::Texture> {
    let size = |level: u32| descriptor.size.mip_level_size(level, descriptor.dimension);
    if !fills_texture(descriptor, levels) {
        return None;
    }
    let usage = wgpu::TextureUses::RESOURCE | wgpu::TextureUses::COPY_DST;
    // SAFETY: the device is not destroyed. The texture is made from `descriptor`, and `fills_texture` has checked
    // that `levels` has exactly the bytes of each of its levels. wgpu sets the bindings and the row length again
    // before each use of its own.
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

/// Whether `levels` are exactly the contents of the RGBA8 texture that `descriptor` describes.
///
/// OpenGL reads as many bytes as a level needs, and wgpu takes a texture from its HAL to be fully initialised.
fn fills_texture(descriptor: &wgpu::TextureDescriptor, levels: &[Blob]) -> bool {
    let is_whole = |(level, texels): (u32, &Blob)| {
        let size = descriptor.size.mip_level_size(level, descriptor.dimension);
        texels.len() as u64 == 4 * u64::from(size.width) * u64::from(size.height)
    };
    descriptor.format.remove_srgb_suffix() == wgpu::TextureFormat::Rgba8Unorm
        && descriptor.dimension == wgpu::TextureDimension::D2
        && (descriptor.size.depth_or_array_layers, descriptor.sample_count) == (1, 1)
        && (1..=descriptor.size.max_mips(descriptor.dimension)).contains(&descriptor.mip_level_count)
        && levels.len() == descriptor.mip_level_count as usize
        && (0..).zip(levels).all(is_whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_levels_that_fill_the_whole_texture_are_uploaded_directly() {
        let accepts = |mip_level_count, depth_or_array_layers, texels: &[usize]| {
            let descriptor = wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: 4, height: 2, depth_or_array_layers },
                mip_level_count,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba8UnormSrgb,
                usage: wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            };
            fills_texture(&descriptor, &Vec::from_iter(texels.iter().map(|count| Blob::from(vec![0; 4 * count]))))
        };
        assert!(accepts(3, 1, &[8, 2, 1]) && accepts(1, 1, &[8]));
        assert!(!accepts(3, 1, &[8, 2]), "a level would stay uninitialised");
        assert!(!accepts(2, 1, &[8, 2, 1]), "a level that does not exist would be written");
        assert!(!accepts(4, 1, &[8, 2, 1, 1]) && !accepts(0, 1, &[]), "no such texture exists");
        assert!(!accepts(3, 1, &[8, 1, 1]), "OpenGL would read past the end of a level");
        assert!(!accepts(1, 2, &[8]), "a layer would stay uninitialised");
    }
}
