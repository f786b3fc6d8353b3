use super::*;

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

#[cfg(feature = "fbx")]
#[test]
fn the_older_formats_are_decoded() {
    for format in [image::ImageFormat::Tga, image::ImageFormat::Bmp, image::ImageFormat::Tiff] {
        assert_survives(picture().into(), format, 0);
        assert_survives(image::DynamicImage::from(picture()).to_rgb8().into(), format, 0);
    }
}

#[cfg(feature = "fbx")]
#[test]
fn dds_blocks_and_masks_are_decoded() {
    let file = |format: [u32; 7], data: &[u8]| {
        let mut header = [0u32; 31];
        header[..4].copy_from_slice(&[124, 0, 1, 2]);
        header[19..26].copy_from_slice(&format);
        [b"DDS ", bytemuck::cast_slice(&header), data].concat()
    };
    let red_then_blue = [0x00, 0xF8, 0x1F, 0x00, 0b0100, 0, 0, 0];
    let expected = [[255, 0, 0, 255], [0, 0, 255, 255]];
    assert_eq!(decoded(&file([4, u32::from_le_bytes(*b"DXT1"), 0, 0, 0, 0, 0], &red_then_blue)).unwrap(), expected);
    assert_eq!(decoded(&file([0x40, 0, 16, 0xF800, 0x07E0, 0x001F, 0], &red_then_blue)).unwrap(), expected);
    assert!(decoded(&file([4, u32::from_le_bytes(*b"DXT5"), 0, 0, 0, 0, 0], &red_then_blue)).is_err());
}

#[cfg(feature = "fbx")]
#[test]
fn the_merged_picture_of_a_psd_is_decoded() {
    let header = [&b"8BPS\0\x01\0\0\0\0\0\0\0\x03\0\0\0\x01\0\0\0\x02\0\x08\0\x03"[..], &[0; 12]].concat();
    let (raw, run_length) = ([0, 0, 1, 2, 3, 3, 5, 6], [0, 1, 0, 3, 0, 2, 0, 3, 1, 1, 2, 255, 3, 1, 5, 6]);
    for data in [&raw[..], &run_length] {
        assert_eq!(decoded(&[&header, data].concat()).unwrap(), [[1, 3, 5, 255], [2, 3, 6, 255]]);
        assert!(decoded(&[&header, &data[..data.len() - 1]].concat()).is_err());
    }
}
