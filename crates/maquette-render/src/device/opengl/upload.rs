//! Uploads RGBA8 images with direct OpenGL calls.
//!
//! wgpu would first copy each into a new mapped buffer, which costs more than the upload itself.

use glow::HasContext;
use wgpu::hal::api::Gles;
use wgpu::hal::{self, Device};

use crate::device::staging::Rows;

/// A texture that wgpu takes to be initialised, so that it does not clear what [`write`] puts there.
pub(crate) fn new_texture(device: &wgpu::Device, descriptor: &wgpu::TextureDescriptor) -> Option<wgpu::Texture> {
    // SAFETY: the device is not destroyed, and the texture is made from `descriptor`. Its contents are undefined, which
    // OpenGL allows to be read.
    unsafe {
        let texture = device.as_hal::<Gles>()?.create_texture(&hal::TextureDescriptor {
            label: None,
            size: descriptor.size,
            mip_level_count: descriptor.mip_level_count,
            sample_count: 1,
            dimension: descriptor.dimension,
            format: descriptor.format,
            usage: wgpu::TextureUses::RESOURCE | wgpu::TextureUses::COPY_DST,
            memory_flags: hal::MemoryFlags::empty(),
            view_formats: Vec::new(),
        });
        Some(device.create_texture_from_hal::<Gles>(texture.ok()?, descriptor, wgpu::TextureUses::RESOURCE))
    }
}

/// Writes `parts`, or gives `None` if one is not whole rows of its level.
pub(crate) fn write(device: &wgpu::Device, texture: &wgpu::Texture, parts: &[Rows]) -> Option<()> {
    let extents = parts.iter().map(|rows| extent(texture.size(), texture.mip_level_count(), rows));
    let extents: Vec<_> = extents.collect::<Option<_>>()?;
    // SAFETY: neither the device nor the texture is destroyed, and each part has exactly the bytes of its extent. wgpu sets
    // the bindings and the row length again before each use of its own.
    unsafe {
        let (device, texture) = (device.as_hal::<Gles>()?, texture.as_hal::<Gles>()?);
        let hal::gles::TextureInner::Texture { raw: name, target: glow::TEXTURE_2D } = texture.inner else {
            return None;
        };
        let gl = device.context().lock();
        gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, 0);
        gl.bind_texture(glow::TEXTURE_2D, Some(name));
        for (rows, [width, height]) in parts.iter().zip(extents) {
            let (level, y, texels) =
                (rows.level as i32, rows.first_row as i32, glow::PixelUnpackData::Slice(Some(rows.texels)));
            gl.tex_sub_image_2d(glow::TEXTURE_2D, level, 0, y, width, height, glow::RGBA, glow::UNSIGNED_BYTE, texels);
        }
        gl.bind_texture(glow::TEXTURE_2D, None);
    }
    Some(())
}

/// The width and the height of `rows`, if they lie inside a texture of `size`. OpenGL reads as many bytes as those need.
fn extent(size: wgpu::Extent3d, levels: u32, rows: &Rows) -> Option<[i32; 2]> {
    let level = (rows.level < levels).then(|| size.mip_level_size(rows.level, wgpu::TextureDimension::D2))?;
    let (row_bytes, room) = (4 * level.width as usize, level.height.checked_sub(rows.first_row)? as usize);
    let height = rows.texels.len() / row_bytes;
    (rows.texels.len().is_multiple_of(row_bytes) && (1..=room).contains(&height))
        .then_some([level.width as i32, height as i32])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_rows_inside_the_texture_are_uploaded_directly() {
        let of = |level, first_row, texels: usize| {
            let size = wgpu::Extent3d { width: 4, height: 2, depth_or_array_layers: 1 };
            extent(size, 3, &Rows { level, first_row, texels: &vec![0; 4 * texels] })
        };
        assert_eq!([of(0, 0, 8), of(0, 1, 4), of(1, 0, 2), of(2, 0, 1)], [[4, 2], [4, 1], [2, 1], [1, 1]].map(Some));
        assert_eq!(of(3, 0, 1), None, "a level that does not exist would be written");
        assert_eq!([of(1, 0, 1), of(0, 0, 7), of(0, 0, 0)], [None; 3], "a row would stay uninitialised");
        assert_eq!([of(0, 1, 8), of(0, 3, 4)], [None; 2], "rows below the last would be written");
    }
}
