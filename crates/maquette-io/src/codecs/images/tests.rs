use maquette_scene::Error;

use super::*;
use crate::limits::{Budget, Limits};

const WIDTH: u32 = 37;
const HEIGHT: u32 = 61;

fn decoded(bytes: &[u8]) -> Result<Vec<[u8; 4]>, Error> {
    let limits = Limits::default();
    let pixels = decode(bytes, &limits, &Budget::new(&limits), None)?;
    assert_eq!(image_header(bytes).map(|header| (header.width, header.height)), Some((pixels.width, pixels.height)));
    Ok(pixels.levels[0].as_chunks().0.to_vec())
}

fn picture() -> image::RgbaImage {
    image::RgbaImage::from_fn(WIDTH, HEIGHT, |x, y| [6 * x as u8, 4 * y as u8, 200, 255 - x as u8].into())
}

fn assert_survives(picture: image::DynamicImage, format: image::ImageFormat, margin: u8) {
    let mut file = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut file, format).unwrap();
    let (found, expected) = (decoded(file.get_ref()).unwrap(), picture.to_rgba8());
    assert_eq!(found.len(), expected.pixels().len());
    let worst =
        found.as_flattened().iter().zip(expected.as_raw()).map(|(found, expected)| found.abs_diff(*expected)).max();
    assert!(worst <= Some(margin), "{format:?} {:?} is off by {worst:?}", picture.color());
    assert!(decoded(&file.get_ref()[..12]).is_err());
}

#[test]
fn every_kind_of_png_looks_like_its_rgba_twin() {
    let whole = image::DynamicImage::from(picture());
    let kinds = [
        whole.to_rgb8().into(),
        whole.to_luma8().into(),
        whole.to_luma_alpha8().into(),
        whole.to_rgba16().into(),
        whole.to_luma16().into(),
        whole,
    ];
    kinds.into_iter().for_each(|kind| assert_survives(kind, image::ImageFormat::Png, 1));

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette(&[1, 2, 3, 4, 5, 6]);
    encoder.set_trns(&[9]);
    encoder.write_header().unwrap().write_image_data(&[0b1000_0000]).unwrap();
    assert_eq!(decoded(&file).unwrap(), [[4, 5, 6, 255], [1, 2, 3, 9]]);
}

#[test]
fn colour_and_grey_jpegs_are_decoded() {
    let whole = image::DynamicImage::from(picture());
    assert_survives(whole.to_rgb8().into(), image::ImageFormat::Jpeg, 12);
    assert_survives(whole.to_luma8().into(), image::ImageFormat::Jpeg, 6);
}

#[test]
fn a_written_png_has_alpha_only_if_a_pixel_needs_it() {
    let mut texels = vec![[10, 20, 30, 255]; 6];
    for (last_alpha, kind) in [(255, image::ColorType::Rgb8), (254, image::ColorType::Rgba8)] {
        texels[5][3] = last_alpha;
        let mut file = Vec::new();
        Raster::from_rgba([3, 2], texels.as_flattened()).write_png(&mut file).unwrap();
        assert_eq!(image::load_from_memory(&file).unwrap().color(), kind);
        assert_eq!(decoded(&file).unwrap(), texels);
    }
}

#[cfg(feature = "hdr")]
#[test]
fn radiance_is_decoded_to_linear_light() {
    let file = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n\x80\x40\x20\x83\0\0\0\0";
    assert_eq!(decode_hdr(file).unwrap(), (2, 1, vec![[4.0, 2.0, 1.0], [0.0; 3]]));
    assert!(decode_hdr(&file[..file.len() - 2]).is_err());
}

#[cfg(feature = "webp")]
#[test]
fn webp_is_decoded() {
    assert_survives(picture().into(), image::ImageFormat::WebP, 0);
}

#[cfg(feature = "legacy-images")]
#[test]
fn the_older_formats_are_decoded() {
    for format in [image::ImageFormat::Tga, image::ImageFormat::Bmp, image::ImageFormat::Tiff] {
        assert_survives(picture().into(), format, 0);
        assert_survives(image::DynamicImage::from(picture()).to_rgb8().into(), format, 0);
    }
}

#[cfg(feature = "legacy-images")]
#[test]
fn dds_blocks_and_masks_are_decoded() {
    let file = |format: [u32; 7], data: &[u8]| {
        let mut header = [0u32; 31];
        header[..4].copy_from_slice(&[124, 0, 1, 2]);
        header[18] = 32;
        header[19..26].copy_from_slice(&format);
        [b"DDS ", bytemuck::cast_slice(&header), data].concat()
    };
    let red_then_blue = [0x00, 0xF8, 0x1F, 0x00, 0b0100, 0, 0, 0];
    let expected = [[255, 0, 0, 255], [0, 0, 255, 255]];
    assert_eq!(decoded(&file([4, u32::from_le_bytes(*b"DXT1"), 0, 0, 0, 0, 0], &red_then_blue)).unwrap(), expected);
    assert_eq!(decoded(&file([0x40, 0, 16, 0xF800, 0x07E0, 0x001F, 0], &red_then_blue)).unwrap(), expected);
    assert!(decoded(&file([4, u32::from_le_bytes(*b"DXT5"), 0, 0, 0, 0, 0], &red_then_blue)).is_err());
}

#[cfg(feature = "legacy-images")]
#[test]
fn the_merged_picture_of_a_psd_is_decoded() {
    let header = [&b"8BPS\0\x01\0\0\0\0\0\0\0\x03\0\0\0\x01\0\0\0\x02\0\x08\0\x03"[..], &[0; 12]].concat();
    let (raw, run_length) = ([0, 0, 1, 2, 3, 3, 5, 6], [0, 1, 0, 3, 0, 2, 0, 3, 1, 1, 2, 255, 3, 1, 5, 6]);
    for data in [&raw[..], &run_length] {
        assert_eq!(decoded(&[&header, data].concat()).unwrap(), [[1, 3, 5, 255], [2, 3, 6, 255]]);
        assert!(decoded(&[&header, &data[..data.len() - 1]].concat()).is_err());
    }
}

#[test]
fn a_written_jpeg_is_close_to_its_pixels() {
    let (opaque, mut file) =
        (image::DynamicImage::from(image::DynamicImage::from(picture()).to_rgb8()).to_rgba8(), Vec::new());
    Raster::from_rgba([WIDTH, HEIGHT], &opaque).write_jpeg(&mut file).unwrap();
    let found = decoded(&file).unwrap();
    assert_eq!(found.len(), opaque.pixels().len());
    assert!(found.as_flattened().iter().zip(opaque.as_raw()).all(|(found, expected)| found.abs_diff(*expected) <= 6));
}

#[cfg(feature = "legacy-images")]
#[test]
fn a_tall_bc5_normal_map_gets_its_z_in_every_row() {
    // Each row of blocks has a red of its own, so a band that is decoded in the wrong place shows.
    let mut header = [0u32; 31];
    header[..4].copy_from_slice(&[124, 0, 501, 3]);
    header[18..21].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"ATI2")]);
    let blocks = (0..126u8).flat_map(|row| [[128 + row, 0, 0, 0, 0, 0, 0, 0], [128, 0, 0, 0, 0, 0, 0, 0]].concat());
    let texels = decoded(&[b"DDS ", bytemuck::cast_slice(&header), &Vec::from_iter(blocks)[..]].concat()).unwrap();
    assert_eq!(texels.len(), 3 * 501);
    for (at, [red, green, blue, alpha]) in texels.into_iter().enumerate() {
        let length = glam::Vec3::from([red, green, blue].map(|code| f32::from(code) / 127.5 - 1.0)).length();
        assert_eq!((usize::from(red), green, alpha), (128 + at / 12, 128, 255));
        assert!((length - 1.0).abs() < 0.01 && blue > 128, "{length} at {at}");
    }
}

/// A 4x4 ETC1S image whose first slice is a grey of 190 and whose second, of channel `second_channel`, is one of 58.
#[cfg(feature = "basis")]
fn etc1s_with_two_slices(second_channel: u32) -> Vec<u8> {
    #[derive(Default)]
    struct Bits(Vec<bool>);
    impl Bits {
        fn number(mut self, value: u32, bits: u32) -> Self {
            self.0.extend((0..bits).map(|bit| value >> bit & 1 == 1));
            self
        }
        /// A Huffman table in which every symbol has a code of `bits` bits.
        fn table(self, bits: u32) -> Self {
            let order = [17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16];
            let lengths = order.map(|length| u32::from(length == 0 || length == bits));
            let header = lengths.into_iter().fold(self.number(1 << bits, 14).number(21, 5), |all, n| all.number(n, 3));
            (0..1 << bits).fold(header, |all, _| all.number(1, 1))
        }
        fn symbol(self, value: u32, bits: u32) -> Self {
            self.number(value.reverse_bits() >> (32 - bits), bits)
        }
        fn bytes(self) -> Vec<u8> {
            self.0.chunks(8).map(|byte| byte.iter().rfold(0, |all, &bit| all << 1 | u8::from(bit))).collect()
        }
    }
    // The greys are 24 and 8 of 31, each as a step from the one before, and selector 0 takes 8 from their 8-bit values.
    let models = Bits::default().table(5).table(5).table(5).table(3).number(1, 1);
    let endpoints = models.symbol(0, 3).symbol(8, 5).symbol(0, 3).symbol(16, 5).bytes();
    let selectors = Bits::default().number(0b100, 3).number(0, 32).bytes();
    let tables = Bits::default().table(8).table(1).table(1).table(1).number(64, 13).bytes();
    let slices = [0, 1].map(|endpoint| Bits::default().symbol(3, 8).symbol(endpoint, 1).symbol(0, 1).bytes()).concat();

    let [endpoints_len, selectors_len, tables_len] = [&endpoints, &selectors, &tables].map(|part| part.len() as u32);
    let global_len = 40 + endpoints_len + selectors_len + tables_len;
    let header = [0, 1, 4, 4, 0, 0, 1, 1, 1, 104, 60, 0, 0, 168, 0, global_len, 0, 168 + global_len, 0, 4, 0, 0, 0];
    let descriptor = [60, 0, 2 | 56 << 16, 163 | 1 << 8 | 1 << 16, 0x0303, 0, 0];
    let samples = [63 << 16 | 3 << 24, 0, 0, u32::MAX, 64 | 63 << 16 | second_channel << 24, 0, 0, u32::MAX, 0];
    let global = [2 | 1 << 16, endpoints_len, selectors_len, tables_len, 0, 0, 0, 2, 2, 2];
    let words = [&header[..], &descriptor, &samples, &global].concat();
    [b"\xABKTX 20\xBB\r\n\x1A\n", bytemuck::cast_slice(&words), &endpoints[..], &selectors, &tables, &slices].concat()
}

#[cfg(feature = "basis")]
#[test]
fn the_second_slice_of_etc1s_is_green_or_alpha_as_its_descriptor_says() {
    use maquette_scene::PixelFormat;
    let (red_green, grey_alpha) = (etc1s_with_two_slices(4), etc1s_with_two_slices(15));
    assert_eq!(decoded(&grey_alpha).unwrap(), [[190, 190, 190, 58]; 16]);
    assert_eq!(decoded(&red_green).unwrap(), [[190, 58, 0, 255]; 16]);

    let limits = Limits::default();
    let for_gpu = |file| decode(file, &limits, &Budget::new(&limits), Some(&|| Some(PixelFormat::Bc7))).unwrap();
    assert_eq!(for_gpu(&grey_alpha).format, PixelFormat::Bc7);
    assert_eq!(for_gpu(&red_green).levels[0][..4], [190, 58, 0, 255]);
}
