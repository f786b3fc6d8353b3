//! Encodes one texture at a loss, in the way that suits what materials read from it.

use maquette_scene::{AlphaMode, AlphaUse, Blob, Error, Filter, Image, PixelFormat, Pixels, SceneData, Slot};
use rustc_hash::FxHashSet;

use crate::Writer;
use crate::codecs::images::encode::{encode, shrink};
use crate::codecs::images::{Kind, Raster};
use crate::formats::write_images::rgba_of;
use crate::limits::Budget;

/// An image of at most this many colours is a palette or a drawing, whose edges a lossy encoder would smear.
const MOST_FLAT_COLORS: usize = 256;
/// An image of at most this many texels is kept exact too. Each of its texels may colour a large surface.
const MOST_EXACT_TEXELS: u32 = 64 * 64;
/// So is a PNG with this many texels for each of its bytes. It holds smooth gradients, and there is little to save.
const TEXELS_A_SMOOTH_BYTE: usize = 50;

/// The file format that textures are encoded in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureFormat {
    /// Lossy WebP, or lossless for palettes and pixel art. It needs the feature `webp-encoder`.
    Webp,
    /// JPEG, or PNG for what has alpha, for palettes and for pixel art.
    Jpeg,
    /// KTX2, with UASTC for normal maps and packed data, and ETC1S for the rest. It needs the feature `ktx2-encoder`.
    Ktx2,
    /// KTX2 with ETC1S, which is small.
    Etc1s,
    /// KTX2 with UASTC, which is faithful.
    Uastc,
}

/// What materials read from an image.
#[derive(Clone, Copy, Debug, Default)]
pub struct TextureUse {
    channels: [bool; 4],
    srgb: bool,
    is_normal_map: bool,
    is_pixel_art: bool,
    alpha: AlphaUse,
}

/// How one texture is to be encoded.
#[derive(Clone, Copy, Debug)]
pub struct TextureEncoding {
    /// Without one, the image is a JPEG if it was, and else a PNG.
    pub format: Option<TextureFormat>,
    /// From 1 to 100.
    pub quality: u32,
    /// It is halved until it has about this many texels along the side of a square.
    pub texels_needed: f32,
    /// It is also halved until neither side is longer than this.
    pub longest_side: u32,
}

impl TextureUse {
    /// The use of each image, or `None` if no material reads it.
    pub fn of_all(data: &SceneData) -> Vec<Option<Self>> {
        let mut uses = vec![None::<Self>; data.images.len()];
        for material in &data.materials {
            for (slot, texture) in material.textures() {
                let usage = uses[texture.image.index()].get_or_insert_default();
                let is_opaque =
                    matches!(slot, Slot::BaseColor | Slot::GlossyDiffuse) && material.alpha_mode == AlphaMode::Opaque;
                for (is_read, name) in usage.channels.iter_mut().zip(['r', 'g', 'b', 'a']) {
                    *is_read |= slot.info().channels.contains(name) && !(name == 'a' && is_opaque);
                }
                usage.srgb |= slot.info().srgb;
                usage.is_normal_map |= matches!(slot, Slot::Normal | Slot::ClearcoatNormal | Slot::Anisotropy);
                usage.is_pixel_art |= texture.sampler.magnify == Some(Filter::Nearest);
                usage.alpha.include(material, slot);
            }
        }
        uses
    }

    /// Whether its colour channels hold separate things, which encoders that favour brightness would mix.
    fn is_packed(&self) -> bool {
        !self.srgb && self.channels[..3].iter().filter(|&&is_read| is_read).count() > 1
    }

    /// The texels with the channels that nothing reads made cheap: alpha opaque, and a colour channel a copy of one in use.
    fn without_unused_channels(&self, pixels: &Pixels) -> Vec<u8> {
        let stand_in = [1, 0, 2].into_iter().find(|&lane| self.channels[lane]);
        let sources =
            [0, 1, 2, 3].map(|lane| if self.channels[lane] { Some(lane) } else { stand_in.filter(|_| lane < 3) });
        let texels = pixels.levels[0].as_chunks::<4>().0.iter();
        texels
            .map(|texel| sources.map(|source| source.map_or(u8::MAX, |lane| texel[lane])))
            .collect::<Vec<_>>()
            .into_flattened()
    }

    /// The root of the mean square difference in the channels that are read, in levels of 255.
    fn error(&self, exact: &[u8], decoded: &[u8]) -> f32 {
        let mut sums = [0u64; 4];
        for (a, b) in exact.as_chunks::<4>().0.iter().zip(decoded.as_chunks::<4>().0) {
            sums = std::array::from_fn(|lane| sums[lane] + u64::from(a[lane].abs_diff(b[lane])).pow(2));
        }
        let read = sums.into_iter().zip(self.channels).filter(|(_, is_read)| *is_read).map(|(sum, _)| sum as f64);
        (read.clone().sum::<f64>() / (read.count().max(1) * exact.len() / 4) as f64).sqrt() as f32
    }
}

/// Whether the image has so few colours that they must stay exact. A grey photograph has few too, but they are all grey.
fn is_palette(rgba: &[u8]) -> bool {
    let (texels, mut colors) = (rgba.as_chunks::<4>().0, FxHashSet::default());
    let runs = texels.chunk_by(|a, b| a == b);
    runs.clone().all(|run| (colors.insert(run[0]), colors.len() <= MOST_FLAT_COLORS).1)
        && runs.count() < texels.len() / 16
}

#[cfg(feature = "ktx2-encoder")]
fn to_ktx2(
    size @ [width, height]: [u32; 2],
    rgba: Vec<u8>,
    is_uastc: bool,
    srgb: bool,
    quality: u32,
) -> Result<(Vec<u8>, Vec<u8>), Error> {
    // GPUs take whole blocks.
    let whole @ [new_width, new_height] = size.map(|side| side.next_multiple_of(4));
    let rgba = match image::RgbaImage::from_raw(width, height, rgba) {
        Some(image) if whole != size => {
            image::imageops::resize(&image, new_width, new_height, image::imageops::Triangle).into_raw()
        }
        image => image.unwrap_or_default().into_raw(),
    };
    Ok((super::ktx2::encode(whole, &rgba, is_uastc, srgb, quality)?, rgba))
}

#[cfg(not(feature = "ktx2-encoder"))]
fn to_ktx2(_: [u32; 2], _: Vec<u8>, _: bool, _: bool, _: u32) -> Result<(Vec<u8>, Vec<u8>), Error> {
    Err(super::missing("KTX2", "ktx2-encoder"))
}

#[cfg(feature = "webp-encoder")]
use super::webp::encode as to_webp;

#[cfg(not(feature = "webp-encoder"))]
fn to_webp(_: [u32; 2], _: &[u8], _: Option<f32>, _: bool) -> Result<Vec<u8>, Error> {
    Err(super::missing("lossy WebP", "webp-encoder"))
}

impl Writer {
    /// `image` in a smaller file, with the texels that this file decodes to, and the encoder's error in levels of 255. An image
    /// whose own file is no larger stays as it is, unless KTX2 or a smaller side is demanded.
    #[doc(hidden)]
    pub fn encode_texture(
        &self,
        image: &Image,
        usage: TextureUse,
        encoding: TextureEncoding,
    ) -> Result<(Image, f32), Error> {
        let (budget, TextureEncoding { format, quality, .. }) = (Budget::new(&self.limits), encoding);
        let source = rgba_of(image, self, &budget)?;
        let source = Pixels::new(source.width, source.height, PixelFormat::Rgba8, source.levels[0].clone());
        let (kind, texels) = (image.encoded.as_deref().and_then(Kind::of), source.levels[0].len() / 4);
        let is_smooth = kind == Some(Kind::Png)
            && image.encoded.as_ref().is_some_and(|own| own.len() < texels / TEXELS_A_SMOOTH_BYTE);
        let is_exact = is_smooth
            || usage.is_pixel_art
            || source.width * source.height <= MOST_EXACT_TEXELS
            || is_palette(&source.levels[0]);
        let (longest, area) = (source.width.max(source.height), source.width as f32 * source.height as f32);
        let halvings =
            if is_exact { 0 } else { (area.sqrt() / encoding.texels_needed).log2().round().clamp(0.0, 16.0) as u32 };
        let limit = match format {
            #[cfg(feature = "webp-encoder")]
            Some(TextureFormat::Webp) => super::webp::LONGEST_SIDE,
            #[cfg(feature = "ktx2-encoder")]
            Some(TextureFormat::Ktx2 | TextureFormat::Etc1s | TextureFormat::Uastc) => super::ktx2::LONGEST_SIDE,
            _ => u16::MAX.into(),
        };
        let pixels = shrink(
            &source,
            (longest >> halvings).max(16).min(encoding.longest_side).min(limit),
            usage.srgb,
            usage.alpha,
        )?;
        let (size, mut rgba) = ([pixels.width, pixels.height], usage.without_unused_channels(&pixels));
        // Each texel of a halved image is seen larger, and a normal's error shows in every highlight.
        let sixths = if halvings > 0 { 3 } else { 2 * u32::from(usage.is_normal_map) };
        let finer = quality + (100 - quality) * sixths / 6;
        let file: Blob = match format {
            Some(TextureFormat::Webp) => {
                to_webp(size, &rgba, (!is_exact).then_some(finer as f32), usage.is_packed())?.into()
            }
            Some(TextureFormat::Jpeg) if !is_exact && Raster::from_rgba(size, &rgba).is_opaque() => {
                let mut file = Vec::new();
                let written = Raster::from_rgba(size, &rgba).write_jpeg_with(&mut file, finer as u8, usage.is_packed());
                written.map(|()| file.into()).map_err(|cause| Error::new(cause.to_string()))?
            }
            Some(TextureFormat::Jpeg) | None => encode(
                &Pixels::new(size[0], size[1], PixelFormat::Rgba8, rgba.clone()),
                format.is_none() && kind == Some(Kind::Jpeg),
            )?,
            Some(format) => {
                let is_uastc =
                    format == TextureFormat::Uastc || format == TextureFormat::Ktx2 && (usage.is_packed() || is_exact);
                let file;
                (file, rgba) = to_ktx2(size, rgba, is_uastc, usage.srgb, quality)?;
                file.into()
            }
        };
        let is_acceptable = matches!(
            (kind, format),
            (Some(Kind::Png | Kind::Jpeg), None | Some(TextureFormat::Jpeg | TextureFormat::Webp))
        ) || kind == Kind::of(&file)
            || kind == Some(Kind::Ktx2) && format.is_none();
        let mut encoded = image.clone();
        if is_acceptable
            && longest <= encoding.longest_side
            && image.encoded.as_ref().is_some_and(|own| own.len() <= file.len())
        {
            encoded.pixels = Some(source);
            return Ok((encoded, 0.0));
        }
        let decoded = self.decoders.image(&file, &self.limits, &budget, None)?;
        let error = usage.error(&rgba, &decoded.levels[0]);
        (encoded.encoded, encoded.pixels) = (Some(file), Some(decoded));
        Ok((encoded, error))
    }
}
