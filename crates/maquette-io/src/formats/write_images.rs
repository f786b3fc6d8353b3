//! Prepares images for writing: as files in a format that the output allows, or as mipmaps for a cooked file.

use maquette_scene::{
    AlphaUse, Blob, Error, Finding, Image, PixelFormat, Pixels, SceneData, Severity, Slot, codes, mipmapped, parallel,
};
use rustc_hash::FxHashMap;

use super::report::Report;
use crate::Writer;
use crate::codecs::images::encode::{encode, shrink};
use crate::codecs::images::{Kind, blocks, why_not_an_image};
use crate::image_header;
use crate::limits::Budget;
use crate::memory::is_exhaustion;
use crate::output::companions::Companions;

/// The model format that the images are written for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    Gltf,
    /// A glTF file that keeps every index. An unknown extension may use any image, in any format, so those that no
    /// material uses keep their bytes.
    GltfWithSameIndices,
    /// A format whose readers accept only PNG and JPEG.
    PngOrJpeg,
}

#[derive(Clone)]
pub(crate) struct ImageFile {
    pub bytes: Blob,
    pub kind: Kind,
}

impl ImageFile {
    /// Stores the file beside the model, and returns its name.
    pub fn add_to(&self, companions: &mut Companions, image: &Image) -> String {
        let format = self.kind.name().split(' ').next().unwrap_or_default();
        let extension = if self.kind == Kind::Jpeg { "jpg".into() } else { format.to_lowercase() };
        let given_name = image.path.as_deref().or(image.name.as_deref()).unwrap_or_default();
        companions.add_image(given_name, &extension, &self.bytes)
    }
}

/// How materials read an image.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Use {
    srgb: bool,
    /// Whether it is read as anything but a normal map.
    is_more_than_normals: bool,
    alpha: AlphaUse,
}

/// The use of each image, or `None` if no material reads it.
fn uses(data: &SceneData) -> Vec<Option<Use>> {
    let mut uses = vec![None::<Use>; data.images.len()];
    for material in &data.materials {
        for (slot, texture) in material.textures() {
            let usage = uses[texture.image.index()].get_or_insert_default();
            usage.srgb |= slot.info().srgb;
            usage.is_more_than_normals |= !matches!(slot, Slot::Normal | Slot::ClearcoatNormal);
            usage.alpha.include(material, slot);
        }
    }
    for (shown, fallback) in data.fallback_images() {
        uses[fallback.index()] = uses[fallback.index()].or(uses[shown.index()]);
    }
    uses
}

fn is_bc(pixels: &Pixels) -> bool {
    matches!(pixels.format, PixelFormat::Bc7 | PixelFormat::Bc5)
}

pub(crate) fn rgba_of(image: &Image, writer: &Writer, budget: &Budget) -> Result<Pixels, Error> {
    match (&image.pixels, &image.encoded) {
        (Some(pixels), _) if pixels.format == PixelFormat::Rgba8 => Ok(pixels.clone()),
        (_, Some(encoded)) => writer.decoders.image(encoded, &writer.limits, budget, None),
        (Some(pixels), _) if is_bc(pixels) => blocks::decompress(pixels),
        _ => Err(Error::new("its pixels are in a format that only a GPU reads")),
    }
}

/// Runs `work` on all cores for each image that has data, once for those that share it. A failure is a warning.
fn for_each_image<T: Clone + Send>(
    data: &SceneData,
    report: &mut Report,
    work: impl Fn(&Image, Option<Use>) -> Result<Option<T>, Error> + Sync,
) -> Result<Vec<Option<T>>, Error> {
    let (uses, mut known, mut jobs) = (uses(data), FxHashMap::default(), Vec::new());
    let job_of: Vec<Option<usize>> = (data.images.iter().zip(uses))
        .map(|(image, usage)| {
            let blobs = [image.encoded.as_ref(), image.pixels.as_ref().map(|pixels| &pixels.levels[0])];
            let key = blobs.map(|blob| blob.map(|blob| (blob.allocation_id(), blob.range_in_whole())));
            let size = image.pixels.as_ref().map(|pixels| (pixels.width, pixels.height));
            (key != [None, None]).then(|| {
                *known.entry((key, size, usage)).or_insert_with(|| {
                    jobs.push((image, usage));
                    jobs.len() - 1
                })
            })
        })
        .collect();
    let done = parallel::map(jobs.len(), 1, |job| work(jobs[job].0, jobs[job].1));

    let outcomes = job_of.into_iter().enumerate().map(|(index, job)| match job.map(|job| done[job].clone()) {
        None => Ok(None),
        Some(Ok(made)) => Ok(made),
        Some(Err(error)) if is_exhaustion(&error) => Err(error.at(format!("images[{index}]"))),
        Some(Err(error)) => {
            let (image, place) = (&data.images[index], format!("images[{index}]"));
            let name = image.path.as_ref().or(image.name.as_ref()).map_or(String::new(), |name| format!(" \"{name}\""));
            if !data.findings.iter().any(|told| told.code == codes::IMAGE_UNDECODABLE && told.place == place) {
                let message = format!("left out the image{name}: {error}; materials keep their plain colour");
                report.0.push(Finding::new(Severity::Warning, codes::IMAGE_UNDECODABLE, place, message));
            }
            Ok(None)
        }
    });
    outcomes.collect()
}

/// The image's own file, if it has one that is small enough.
fn usable_file(image: &Image, writer: &Writer) -> Option<ImageFile> {
    let bytes = image.encoded.clone()?;
    let header = image_header(&bytes)?;
    (header.width.max(header.height) <= writer.max_texture_size.unwrap_or(u32::MAX)).then_some(())?;
    Some(ImageFile { kind: Kind::of(&bytes)?, bytes })
}

/// Returns a file for each image that can be written. Materials lose the textures of the other images.
pub(crate) fn to_files(
    data: &mut SceneData,
    writer: &Writer,
    reader: Reader,
    report: &mut Report,
) -> Result<Vec<Option<ImageFile>>, Error> {
    let budget = Budget::new(&writer.limits);
    let files = for_each_image(data, report, |image, usage| {
        if reader == Reader::PngOrJpeg && usage.is_none() {
            return Ok(None);
        }
        if let (Reader::GltfWithSameIndices, None, Some(bytes)) = (reader, usage, &image.encoded) {
            return Ok(Kind::of(bytes).map(|kind| ImageFile { bytes: bytes.clone(), kind }));
        }
        let is_allowed = |file: &ImageFile| match (file.kind, reader) {
            (Kind::Png | Kind::Jpeg, _) => true,
            (_, Reader::PngOrJpeg) => false,
            (Kind::Webp, _) => true,
            // A KTX2 file holds Basis Universal data if its `vkFormat` is zero.
            (Kind::Ktx2, _) => file.bytes.get(12..16) == Some(&[0; 4]),
            _ => false,
        };
        if let Some(file) = usable_file(image, writer).filter(is_allowed) {
            // Check that a WebP or KTX2 image decodes, because the model may have no fallback for it.
            if file.kind.extension().is_some() && image.pixels.is_none() && usage.is_some() {
                rgba_of(image, writer, &budget)?;
            }
            return Ok(Some(file));
        }
        let pixels = rgba_of(image, writer, &budget)?;
        let Use { srgb, alpha, .. } = usage.unwrap_or_default();
        let pixels = shrink(&pixels, writer.max_texture_size.unwrap_or(u32::MAX), srgb, alpha)?;
        let bytes = encode(&pixels, image.encoded.as_deref().and_then(Kind::of) == Some(Kind::Jpeg))?;
        Ok(Kind::of(&bytes).map(|kind| ImageFile { bytes, kind }))
    })?;
    for material in data.materials.iter_mut().filter(|_| reader != Reader::GltfWithSameIndices) {
        let lost = material.textures().filter(|(_, texture)| files[texture.image.index()].is_none());
        lost.map(|(slot, _)| slot).collect::<Vec<Slot>>().into_iter().for_each(|slot| material.set_texture(slot, None));
    }
    Ok(files)
}

/// Gives each image that a material reads its mipmaps, compressed if that was asked for.
pub(crate) fn cook(data: &mut SceneData, writer: &Writer, report: &mut Report) -> Result<(), Error> {
    if writer.compress_textures && !cfg!(feature = "bc-encoder") {
        return Err(crate::codecs::encoders::missing("BC7", "bc-encoder"));
    }
    let (budget, largest) = (Budget::new(&writer.limits), writer.max_texture_size.unwrap_or(u32::MAX));
    // A fallback is never drawn, so it keeps only its file.
    let source = data.gltf_source.take();
    let cooked = for_each_image(data, report, |image, usage| {
        let Some(Use { srgb, alpha, is_more_than_normals }) = usage else { return Ok(None) };
        let is_done = |pixels: &&Pixels| is_bc(pixels) && pixels.width.max(pixels.height) <= largest;
        if let Some(pixels) = image.pixels.as_ref().filter(is_done) {
            return Ok(Some((pixels.clone(), image.encoded.clone())));
        }
        let pixels = mipmapped(&shrink(&rgba_of(image, writer, &budget)?, largest, srgb, alpha)?, srgb, alpha)?;
        // GPUs take a compressed texture only in whole blocks.
        let compress = writer.compress_textures && pixels.width.is_multiple_of(4) && pixels.height.is_multiple_of(4);
        // Keep the encoded file, so that converting back loses nothing. Loading never reads it.
        let source = usable_file(image, writer).filter(|file| file.kind.mime_type().is_some() && !compress);
        let format = if is_more_than_normals { PixelFormat::Bc7 } else { PixelFormat::Bc5 };
        Ok(Some((if compress { blocks::compress(&pixels, format)? } else { pixels }, source.map(|file| file.bytes))))
    })?;
    let uses = uses(data);
    data.gltf_source = source;
    for (index, image) in data.images.iter_mut().enumerate().filter(|(index, _)| uses[*index].is_none()) {
        if let Some(why) = image.encoded.as_deref().and_then(why_not_an_image) {
            report.warn(
                codes::IMAGE_UNDECODABLE,
                format!("images[{index}]"),
                format!("left out an unused image: {why}"),
            );
            image.encoded = None;
        }
    }
    for ((image, cooked), _) in data.images.iter_mut().zip(cooked).zip(uses).filter(|(_, used)| used.is_some()) {
        (image.pixels, image.encoded) = cooked.map_or((None, None), |(pixels, source)| (Some(pixels), source));
    }
    Ok(())
}
