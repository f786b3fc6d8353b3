//! A model's images on the GPU. Each is uploaded in advance, or when a material first needs it.

use maquette_scene::{AlphaUse, Error, Finding, Id, Image, PixelFormat, Pixels, Severity, codes, is_opaque, mipmapped};
use rustc_hash::FxHashMap;

use super::bands::Band;
use super::image_uses::{ImagePart, PreparedImage, WholeImage};
use crate::device::gpu::{self, Gpu};
use crate::device::staging::Rows;
use crate::pipeline::blit::Blit;
use crate::pipeline::layouts::Layouts;

/// An image, and whether it is read as sRGB.
pub(crate) type ImageUse = (Id<Image>, bool);

const USAGE: wgpu::TextureUsages = wgpu::TextureUsages::TEXTURE_BINDING.union(wgpu::TextureUsages::COPY_DST);
const MAX_LAYER_SIDE: u32 = 2048;

#[derive(Default)]
pub(crate) struct Images {
    /// The decoded texels that are kept, to make further textures from.
    pixels: FxHashMap<Id<Image>, Pixels>,
    mipmapped: FxHashMap<ImageUse, Pixels>,
    views: FxHashMap<ImageUse, wgpu::TextureView>,
    /// The textures that still lack some of their bands.
    unfinished: FxHashMap<Id<Image>, wgpu::Texture>,
    arrays: FxHashMap<Vec<ImageUse>, wgpu::TextureView>,
    opaque: FxHashMap<Id<Image>, bool>,
    alpha_uses: FxHashMap<Id<Image>, AlphaUse>,
    /// The number of images that the caller added. Their ids follow those of the scene's images.
    pub added: usize,
    pub bytes: u64,
    pub findings: Vec<Finding>,
    /// The first error in preparing or uploading an image in advance. The model must not be drawn without that image.
    pub failure: Option<Error>,
}

impl Images {
    pub fn keep(&mut self, image: Id<Image>, pixels: Pixels) {
        self.pixels.insert(image, pixels);
    }

    /// Keeps `image` until a material needs it.
    pub fn hold(&mut self, id: Id<Image>, WholeImage { mipmapped, is_opaque, alpha, kept }: WholeImage) {
        match mipmapped {
            Ok(chains) => self.mipmapped.extend(chains.into_iter().map(|(srgb, pixels)| ((id, srgb), pixels))),
            Err(error) => _ = self.failure.get_or_insert(error.at(place_of(id))),
        }
        self.opaque.extend(is_opaque.map(|is_opaque| (id, is_opaque)));
        self.alpha_uses.insert(id, alpha);
        self.pixels.extend(kept.map(|pixels| (id, pixels)));
    }

    pub fn upload(&mut self, gpu: &Gpu, PreparedImage { id, part }: PreparedImage) {
        if self.failure.is_some() {
            return;
        }
        let outcome = match part {
            ImagePart::Band(band) => self.upload_band(gpu, id, &band).map_err(|error| error.at(place_of(id))),
            ImagePart::Whole(image) => {
                self.unfinished.remove(&id);
                let usable = image.mipmapped.iter().flatten().filter(|(_, pixels)| self.is_usable(gpu, id, pixels));
                let uses: Vec<_> = usable.map(|&(srgb, _)| (id, srgb)).collect();
                self.hold(id, image);
                uses.into_iter().try_for_each(|key| self.view(gpu, key).map(drop))
            }
        };
        self.failure = self.failure.take().or(outcome.err());
    }

    fn upload_band<'b>(&mut self, gpu: &Gpu, id: Id<Image>, band: &'b Band) -> Result<(), Error> {
        let Some(first) = first_level(gpu, &band.image) else { return Ok(()) };
        let begun = self.unfinished.remove(&id);
        let texture = begun.map_or_else(|| self.new_texture(gpu, (id, band.srgb), &band.image, first), Ok)?;
        let kept = |rows: Rows<'b>| Some(Rows { level: rows.level.checked_sub(first as u32)?, ..rows });
        gpu.fill(&texture, &Vec::from_iter(band.parts().filter_map(kept).filter(|rows| !rows.texels.is_empty())))?;
        match band.is_last() {
            true => drop(self.finish((id, band.srgb), &texture)),
            false => drop(self.unfinished.insert(id, texture)),
        }
        Ok(())
    }

    /// Takes the images that `other` has uploaded.
    pub fn merge(&mut self, other: Self) {
        self.pixels.extend(other.pixels);
        self.views.extend(other.views);
        self.opaque.extend(other.opaque);
        self.alpha_uses.extend(other.alpha_uses);
        self.bytes += other.bytes;
        self.findings.extend(other.findings);
        self.failure = self.failure.take().or(other.failure);
    }

    pub fn warn(&mut self, image: Id<Image>, code: &'static str, message: String) {
        let finding = Finding::new(Severity::Warning, code, place_of(image), message);
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// An image that is missing was reported when it was loaded, so only the adapter's limits are reported here.
    pub fn can_draw(&mut self, gpu: &Gpu, image: Id<Image>) -> bool {
        [false, true].into_iter().any(|srgb| self.views.contains_key(&(image, srgb)))
            || self.pixels.get(&image).cloned().is_some_and(|pixels| self.is_usable(gpu, image, &pixels))
    }

    fn is_usable(&mut self, gpu: &Gpu, image: Id<Image>, pixels: &Pixels) -> bool {
        if pixels.format == PixelFormat::Rgba8 {
            return true;
        }
        let usable = gpu::supports(&gpu.device, pixels.format) && first_level(gpu, pixels).is_some();
        if !usable {
            let (format, width, height) = (pixels.format, pixels.width, pixels.height);
            let message = format!("the adapter cannot read {format:?} at {width}x{height}; it is left out");
            self.warn(image, codes::IMAGE_FORMAT_NOT_ON_ADAPTER, message);
        }
        usable
    }

    /// Whether every texel is known to have an alpha of one.
    pub fn is_opaque(&mut self, image: Id<Image>) -> bool {
        *self.opaque.entry(image).or_insert_with(|| self.pixels.get(&image).is_some_and(is_opaque))
    }

    /// The texture of an image, which is uploaded if it has not been yet. There is none for an image with no texels.
    pub fn view(&mut self, gpu: &Gpu, key @ (image, srgb): ImageUse) -> Result<Option<wgpu::TextureView>, Error> {
        if let Some(view) = self.views.get(&key) {
            return Ok(Some(view.clone()));
        }
        let pixels = match (self.mipmapped.remove(&key), self.pixels.get(&image)) {
            (Some(chain), _) => chain,
            (None, Some(pixels)) => {
                let alpha = self.alpha_uses.get(&image).copied().unwrap_or_default();
                mipmapped(pixels, srgb, alpha).map_err(|error| error.at(place_of(image)))?
            }
            (None, None) => return Ok(None),
        };
        let Some(first) = first_level(gpu, &pixels) else { return Ok(None) };
        let fill = |texture| gpu.fill(&texture, &Rows::of_levels(&pixels.levels[first..])).map(|()| texture);
        let texture = self.new_texture(gpu, key, &pixels, first).and_then(fill);
        Ok(Some(self.finish(key, &texture.map_err(|error| error.at(place_of(image)))?)))
    }

    /// A texture for the levels of `pixels` from `first` on.
    fn new_texture(
        &mut self,
        gpu: &Gpu,
        (image, srgb): ImageUse,
        pixels: &Pixels,
        first: usize,
    ) -> Result<wgpu::Texture, Error> {
        let (width, height) = pixels.level_size(first);
        if first > 0 {
            let size = format!("{}x{}", pixels.width, pixels.height);
            let message = format!("{size} is larger than the adapter supports; it is drawn at {width}x{height}");
            self.warn(image, codes::IMAGE_SCALED_DOWN, message);
        }
        gpu.texture_to_fill(&wgpu::TextureDescriptor {
            mip_level_count: (pixels.levels.len() - first) as u32,
            ..gpu::texture_descriptor("image", [width, height], gpu::texture_format(pixels.format, srgb), USAGE)
        })
    }

    /// Makes a texture that has been filled available to materials.
    fn finish(&mut self, key: ImageUse, texture: &wgpu::Texture) -> wgpu::TextureView {
        let level_size = |level| texture.size().mip_level_size(level, wgpu::TextureDimension::D2);
        let level_bytes = |level| texture.format().theoretical_memory_footprint(level_size(level));
        self.bytes += (0..texture.mip_level_count()).map(level_bytes).sum::<u64>();
        self.views.entry(key).or_insert(gpu::whole_view(texture)).clone()
    }

    /// A texture array of `layers`, for a material that has more maps than there are bindings.
    ///
    /// The GPU resamples each image into its layer, so the images may differ in size and may be block-compressed.
    pub fn array(&mut self, gpu: &Gpu, layouts: &Layouts, layers: Vec<ImageUse>) -> Result<wgpu::TextureView, Error> {
        if let Some(view) = self.arrays.get(&layers) {
            return Ok(view.clone());
        }
        let (mut sources, mut size) = (Vec::new(), [1, 1]);
        for &layer in &layers {
            let source = self.view(gpu, layer)?.unwrap_or_else(|| layouts.blank.clone());
            size = [size[0].max(source.texture().width()), size[1].max(source.texture().height())];
            sources.push(source);
        }
        let format = gpu::texture_format(PixelFormat::Rgba8, layers[0].1);
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT;
        let mut descriptor = gpu::texture_descriptor("maps", size.map(|side| side.min(MAX_LAYER_SIDE)), format, usage);
        // wgpu's OpenGL back end takes one layer for a plain texture, and a multiple of six for a cube.
        descriptor.size.depth_or_array_layers =
            layers.len() as u32 + u32::from(layers.len() == 1 || layers.len().is_multiple_of(6));
        descriptor.mip_level_count = descriptor.size.max_mips(wgpu::TextureDimension::D2);
        let texture = gpu.create_texture(&descriptor)?;

        let (blit, mut encoder) = (Blit::new(gpu, layouts, format), gpu.encoder());
        for (base_array_layer, source) in (0..).zip(&sources) {
            for base_mip_level in 0..descriptor.mip_level_count {
                let target = texture.create_view(&wgpu::TextureViewDescriptor {
                    dimension: Some(wgpu::TextureViewDimension::D2),
                    base_mip_level,
                    mip_level_count: Some(1),
                    base_array_layer,
                    array_layer_count: Some(1),
                    ..Default::default()
                });
                blit.encode(gpu, layouts, &mut encoder, source, &target);
                let size = descriptor.size.mip_level_size(base_mip_level, descriptor.dimension);
                self.bytes += PixelFormat::Rgba8.byte_len(size.width, size.height);
            }
        }
        gpu.queue.submit([encoder.finish()]);
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        let view = texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
        Ok(self.arrays.entry(layers).or_insert(view).clone())
    }
}

fn place_of(image: Id<Image>) -> String {
    format!("images[{}]", image.index())
}

/// The largest mipmap level within the adapter's limits. A compressed one must also be a whole number of blocks.
fn first_level(gpu: &Gpu, pixels: &Pixels) -> Option<usize> {
    let first = (0..pixels.levels.len()).find(|&level| {
        let (width, height) = pixels.level_size(level);
        width.max(height) <= gpu.limits.max_texture_dimension_2d
            && pixels.format.byte_len(width, height) <= gpu.limits.max_buffer_size
    })?;
    let ((width, height), (block, _)) = (pixels.level_size(first), pixels.format.block());
    (width.is_multiple_of(block) && height.is_multiple_of(block)).then_some(first)
}
