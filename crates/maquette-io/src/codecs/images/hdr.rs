//! Images of linear radiance: Radiance HDR and OpenEXR.

use image::ImageDecoder;
use maquette_scene::{Error, memory};

use super::allowance::Allowance;
use crate::limits::{Budget, Limits};

const EXR_MAGIC: &[u8] = &[0x76, 0x2f, 0x31, 0x01];

/// The width, the height and the linear RGB texels of an image, top row first.
type Radiance = (u32, u32, Vec<[f32; 3]>);

/// Decodes a Radiance `.hdr` or an OpenEXR file.
pub fn decode_hdr(bytes: &[u8]) -> Result<Radiance, Error> {
    if !bytes.starts_with(EXR_MAGIC) {
        return read(image::codecs::hdr::HdrDecoder::new_nonstrict(bytes), "a Radiance .hdr");
    }
    #[cfg(feature = "exr")]
    {
        let file = std::io::Cursor::new(bytes);
        read(image::codecs::openexr::OpenExrDecoder::with_alpha_preference(file, Some(false)), "an OpenEXR")
    }
    #[cfg(not(feature = "exr"))]
    Err(Error::new("it is an OpenEXR image, which needs the feature exr"))
}

fn read(decoder: image::ImageResult<impl ImageDecoder>, kind: &str) -> Result<Radiance, Error> {
    let unreadable = |cause| Error::new(format!("cannot be read as {kind} image: {cause}"));
    let decoder = decoder.map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    let limits = Limits { image_pixels: 1 << 28, ..Limits::default() };
    let count = Allowance { limits: &limits, budget: &Budget::new(&limits) }.rgba(width, height)? / 4;
    let mut texels: Vec<[f32; 3]> = memory::zeroed(count)?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut texels)).map_err(unreadable)?;
    Ok((width, height, texels))
}

/// Encodes linear RGBA with premultiplied alpha as an OpenEXR file.
#[cfg(feature = "exr")]
pub fn encode_exr([width, height]: [u32; 2], rgba: &[[f32; 4]]) -> std::io::Result<Vec<u8>> {
    use image::ImageEncoder;
    let mut file = std::io::Cursor::new(Vec::new());
    let encoder = image::codecs::openexr::OpenExrEncoder::new(&mut file);
    let written = encoder.write_image(bytemuck::cast_slice(rgba), width, height, image::ExtendedColorType::Rgba32F);
    written.map(|()| file.into_inner()).map_err(std::io::Error::other)
}
