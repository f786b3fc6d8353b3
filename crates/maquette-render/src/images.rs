//! A model's images on the GPU, each uploaded when a material first asks for it.

use maquette_scene::{Blob, Finding, Id, Image, PixelFormat, Pixels, Severity};
use rustc_hash::FxHashMap;

use crate::gpu::{self, Gpu};
use crate::image_uses::{PreparedImage, is_opaque};

/// An image, and whether it is read as sRGB.
pub(crate) type ImageUse = (Id<Image>, bool);

const USAGE: wgpu::TextureUsages = wgpu::TextureUsages::TEXTURE_BINDING.union(wgpu::TextureUsages::COPY_DST);
const LARGEST_LAYER: u32 = 2048;

#[derive(Default)]
pub(crate) struct Images {
    /// The texels that further textures can be made from.
    pixels: FxHashMap<Id<Image>, Pixels>,
    mipmapped: FxHashMap<ImageUse, Pixels>,
    views: FxHashMap<ImageUse, wgpu::TextureView>,
    arrays: FxHashMap<Vec<ImageUse>, wgpu::TextureView>,
    opaque: FxHashMap<Id<Image>, bool>,
    /// How many the caller added. Their ids follow the scene's.
    pub added: usize,
    pub bytes: u64,
    pub findings: Vec<Finding>,
}

impl Images {
    pub fn keep(&mut self, image: Id<Image>, pixels: Pixels) {
        self.pixels.insert(image, pixels);
    }

    pub fn hold(&mut self, PreparedImage { id, mipmapped, is_opaque, kept }: PreparedImage) {
        self.mipmapped.extend(mipmapped.into_iter().map(|(srgb, pixels)| ((id, srgb), pixels)));
        self.opaque.extend(is_opaque.map(|is_opaque| (id, is_opaque)));
        self.pixels.extend(kept.map(|pixels| (id, pixels)));
    }

    pub fn upload(&mut self, gpu: &Gpu, image: PreparedImage) {
        let usable = image.mipmapped.iter().filter(|(_, pixels)| self.is_usable(gpu, image.id, pixels));
        let uses: Vec<_> = usable.map(|&(srgb, _)| (image.id, srgb)).collect();
        self.hold(image);
        uses.into_iter().for_each(|key| _ = self.view(gpu, key));
    }

    /// Takes the images that `other` has uploaded.
    pub fn merge(&mut self, other: Self) {
        self.pixels.extend(other.pixels);
        self.views.extend(other.views);
        self.opaque.extend(other.opaque);
        self.bytes += other.bytes;
        self.findings.extend(other.findings);
    }

    fn warn(&mut self, image: Id<Image>, code: &'static str, message: String) {
        let finding = Finding::new(Severity::Warning, code, format!("images[{}]", image.index()), message);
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
        let usable = gpu::reads(&gpu.device, pixels.format) && first_level(gpu, pixels).is_some();
        if !usable {
            let (format, width, height) = (pixels.format, pixels.width, pixels.height);
            let message = format!("the adapter cannot read {format:?} at {width}x{height}; it is left out");
            self.warn(image, "IMAGE_FORMAT_NOT_ON_ADAPTER", message);
        }
        usable
    }

    /// Whether every texel is known to have an alpha of one.
    pub fn is_opaque(&mut self, image: Id<Image>) -> bool {
        *self.opaque.entry(image).or_insert_with(|| self.pixels.get(&image).is_some_and(is_opaque))
    }

    fn take_mipmapped(&mut self, (image, srgb): ImageUse) -> Option<Pixels> {
        self.mipmapped.remove(&(image, srgb)).or_else(|| Some(self.pixels.get(&image)?.with_mipmaps(srgb)))
    }

    pub fn view(&mut self, gpu: &Gpu, key: ImageUse) -> Option<wgpu::TextureView> {
        if let Some(view) = self.views.get(&key) {
            return Some(view.clone());
        }
        let pixels = self.take_mipmapped(key)?;
        let first = first_level(gpu, &pixels)?;
        let (width, height) = pixels.level_size(first);
        if first > 0 {
            let size = format!("{}x{}", pixels.width, pixels.height);
            let message = format!("{size} is more than the adapter holds; it is drawn at {width}x{height}");
            self.warn(key.0, "IMAGE_SCALED_DOWN", message);
        }
        let levels = &pixels.levels[first..];
        let descriptor = wgpu::TextureDescriptor {
            mip_level_count: levels.len() as u32,
            ..gpu::texture_descriptor("image", [width, height], gpu::texture_format(pixels.format, key.1), USAGE)
        };
        let texture = gpu.filled_texture(&descriptor, levels);
        self.bytes += byte_count(levels);
        Some(self.views.entry(key).or_insert(gpu::whole_view(&texture)).clone())
    }

    /// `layers` stretched to one size, for a material that has more maps than there are bindings.
    pub fn array(&mut self, gpu: &Gpu, layers: Vec<ImageUse>) -> wgpu::TextureView {
        if let Some(view) = self.arrays.get(&layers) {
            return view.clone();
        }
        let sources: Vec<Option<Pixels>> = layers.iter().map(|&layer| self.take_mipmapped(layer)).collect();
        let largest =
            |side: fn(&Pixels) -> u32| sources.iter().flatten().map(side).max().unwrap_or(1).min(LARGEST_LAYER);
        let (size, srgb) = ([largest(|pixels| pixels.width), largest(|pixels| pixels.height)], layers[0].1);
        let mut descriptor =
            gpu::texture_descriptor("maps", size, gpu::texture_format(PixelFormat::Rgba8, srgb), USAGE);
        // wgpu's OpenGL back end takes one layer for a plain texture, and a multiple of six for a cube.
        descriptor.size.depth_or_array_layers =
            layers.len() as u32 + u32::from(layers.len() == 1 || layers.len().is_multiple_of(6));
        descriptor.mip_level_count = descriptor.size.max_mips(wgpu::TextureDimension::D2);
        let texture = gpu.device.create_texture(&descriptor);
        for (layer, source) in sources.into_iter().enumerate() {
            let plain = source.filter(|pixels| pixels.format == PixelFormat::Rgba8).unwrap_or_else(|| {
                let message = "is compressed, and its material has more maps than can be bound; it is drawn as white";
                self.warn(layers[layer].0, "IMAGE_NOT_PACKED", message.into());
                Pixels::new(1, 1, PixelFormat::Rgba8, vec![u8::MAX; 4])
            });
            let levels = stretched(&plain, size).with_mipmaps(srgb).levels;
            gpu.write_levels(&texture, layer as u32, &levels);
            self.bytes += byte_count(&levels);
        }
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        let view = texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
        self.arrays.entry(layers).or_insert(view).clone()
    }
}

fn byte_count(levels: &[Blob]) -> u64 {
    levels.iter().map(|texels| texels.len() as u64).sum()
}

/// The largest level that the adapter holds. A compressed one must also be whole blocks.
fn first_level(gpu: &Gpu, pixels: &Pixels) -> Option<usize> {
    let first = (0..pixels.levels.len()).find(|&level| {
        let (width, height) = pixels.level_size(level);
        width.max(height) <= gpu.limits.max_texture_dimension_2d
            && pixels.format.byte_len(width, height) <= gpu.limits.max_buffer_size
    })?;
    let ((width, height), (block, _)) = (pixels.level_size(first), pixels.format.block());
    (width.is_multiple_of(block) && height.is_multiple_of(block)).then_some(first)
}

/// Bilinear, from the largest level that is less than twice `size`.
fn stretched(pixels: &Pixels, size: [u32; 2]) -> Pixels {
    let is_near = |&level: &usize| pixels.level_size(level).0 < 2 * size[0] && pixels.level_size(level).1 < 2 * size[1];
    let level = (0..pixels.levels.len()).find(is_near).unwrap_or(0);
    let ((width, height), texels) = (pixels.level_size(level), pixels.levels[level].as_chunks::<4>().0);
    let taps = |at: u32, from: u32, to: u32| {
        let place = ((at as f32 + 0.5) * from as f32 / to as f32 - 0.5).max(0.0);
        (place as u32, (place as u32 + 1).min(from - 1), place.fract())
    };
    let texel = |x: u32, y: u32| glam::Vec4::from(texels[(y * width + x) as usize].map(f32::from));
    let resampled = |index: u32| {
        let (left, right, across) = taps(index % size[0], width, size[0]);
        let (top, bottom, down) = taps(index / size[0], height, size[1]);
        let row = |y: u32| texel(left, y).lerp(texel(right, y), across);
        (row(top).lerp(row(bottom), down) + 0.5).to_array().map(|value| value as u8)
    };
    Pixels::new(size[0], size[1], PixelFormat::Rgba8, (0..size[0] * size[1]).flat_map(resampled).collect::<Vec<u8>>())
}
