//! Encodes WebP with libwebp.

use libwebp_sys as sys;
use maquette_scene::Error;

/// WebP's limit on either side.
pub(super) const LONGEST_SIDE: u32 = 16383;

/// `quality` is from 0 to 100, or `None` to lose nothing. With `keeps_chroma`, more time goes into the half-size colour
/// planes, which matters where the channels are separate data.
pub(super) fn encode(
    [width, height]: [u32; 2],
    rgba: &[u8],
    quality: Option<f32>,
    keeps_chroma: bool,
) -> Result<Vec<u8>, Error> {
    assert!(rgba.len() as u64 == 4 * u64::from(width) * u64::from(height) && width.max(height) <= LONGEST_SIDE);
    let failed = |cause: &dyn std::fmt::Debug| Error::new(format!("cannot be encoded as WebP: {cause:?}"));
    let (mut config, mut picture) =
        (sys::WebPConfig::new().map_err(|e| failed(&e))?, sys::WebPPicture::new().map_err(|e| failed(&e))?);
    (config.lossless, config.quality) = (quality.is_none().into(), quality.unwrap_or(30.0));
    (config.method, config.use_sharp_yuv) = (if quality.is_some() { 4 } else { 2 }, keeps_chroma.into());
    // Filtering blends in the colour of transparent texels, and alpha may be data, so that colour must stay.
    config.exact = 1;
    (picture.use_argb, picture.width, picture.height) = (1, width as i32, height as i32);
    // SAFETY: the assertion above makes `rgba` as long as the picture says. The writer is initialised before its use,
    // outlives the encoding, and owns `size` bytes at `mem` until it is cleared.
    unsafe {
        let mut writer = std::mem::zeroed();
        sys::WebPMemoryWriterInit(&raw mut writer);
        picture.writer = Some(sys::WebPMemoryWrite);
        picture.custom_ptr = (&raw mut writer).cast();
        let is_done = sys::WebPPictureImportRGBA(&raw mut picture, rgba.as_ptr(), 4 * width as i32) != 0
            && sys::WebPEncode(&raw const config, &raw mut picture) != 0;
        let file = is_done.then(|| std::slice::from_raw_parts(writer.mem, writer.size).to_vec());
        let cause = picture.error_code;
        sys::WebPPictureFree(&raw mut picture);
        sys::WebPMemoryWriterClear(&raw mut writer);
        file.ok_or_else(|| failed(&cause))
    }
}
