//! Transcodes KTX2 images.

#![no_main]

use host::pixels;
use maquette::PixelFormat;

/// Answers with the image in the format of this number, or as RGBA where that cannot be.
#[unsafe(no_mangle)]
extern "C" fn transcode(image: host::Given, format: usize) {
    let block_format = Some(pixels::FORMATS[format]).filter(|&format| format != PixelFormat::Rgba8);
    host::reply(pixels::pack(&host::or_fail(maquette::web::transcode(&image, block_format))));
}
