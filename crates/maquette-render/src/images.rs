//! A model's images on the GPU, each uploaded when a material first asks for it.

use maquette_scene::{Finding, Id, Image, PixelFormat, Pixels, Scene, Severity};
use rustc_hash::FxHashMap;

use crate::gpu::{self, Gpu};

/// An image, and whether it is read as sRGB.
pub(crate) type ImageUse = (Id<Image>, bool);

const USAGE: wgpu::TextureUsages = wgpu::TextureUsages::TEXTURE_BINDING.union(wgpu::TextureUsages::COPY_DST);
const LARGEST_LAYER: u32 = 2048;
const LARGE_IMAGE_BYTES: usize = 4 << 20;

pub(crate) struct Images {
    scene: Scene,
    /// Those that the caller added. Their ids follow the scene's.
    pub added: Vec<Pixels>,
    mipmapped: FxHashMap<ImageUse, Pixels>,
    views: FxHashMap<ImageUse, wgpu::TextureView>,
    arrays: FxHashMap<Vec<ImageUse>, wgpu::TextureView>,
    opaque: FxHashMap<Id<Image>, bool>,
    pub bytes: u64,
    pub findings: Vec<Finding>,
}

impl Images {
    pub fn new(scene: &Scene, mipmapped: FxHashMap<ImageUse, Pixels>) -> Self {
        let (views, arrays, opaque) = Default::default();
        Self { scene: scene.clone(), added: vec![], mipmapped, views, arrays, opaque, bytes: 0, findings: vec![] }
    }

    fn pixels(&self, image: Id<Image>) -> Option<&Pixels> {
        match image.index().checked_sub(self.scene.images.len()) {
            Some(added) => self.added.get(added),
            None => self.scene[image].pixels.as_ref(),
        }
    }

    fn warn(&mut self, image: Id<Image>, code: &'static str, message: String) {
        let finding = Finding::new(Severity::Warning, code, format!("images[{}]", image.index()), message);
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// An image that is missing was reported when it was loaded, so only the adapter's limits are reported here.
    pub fn can_draw(&mut self, gpu: &Gpu, image: Id<Image>) -> bool {
        let Some(pixels) = self.pixels(image) else { return false };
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
        if let Some(&known) = self.opaque.get(&image) {
            return known;
        }
        let plain = self.pixels(image).filter(|pixels| pixels.format == PixelFormat::Rgba8);
        let all_solid = |run: &[[u8; 4]]| run.iter().fold(u8::MAX, |all, texel| all & texel[3]) == u8::MAX;
        let opaque = plain.is_some_and(|pixels| pixels.levels[0].as_chunks().0.chunks(4096).all(all_solid));
        *self.opaque.entry(image).or_insert(opaque)
    }

    fn take_mipmapped(&mut self, (image, srgb): ImageUse) -> Option<Pixels> {
        self.mipmapped.remove(&(image, srgb)).or_else(|| Some(self.pixels(image)?.with_mipmaps(srgb)))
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
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: (pixels.levels.len() - first) as u32,
            ..gpu::texture_descriptor("image", [width, height], gpu::texture_format(pixels.format, key.1), USAGE)
        });
        self.write(gpu, &texture, 0, &pixels.levels[first..]);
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
            self.write(gpu, &texture, layer as u32, &stretched(&plain, size).with_mipmaps(srgb).levels);
        }
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        let view = texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
        self.arrays.entry(layers).or_insert(view).clone()
    }

    fn write(&mut self, gpu: &Gpu, texture: &wgpu::Texture, layer: u32, levels: &[maquette_scene::Blob]) {
        for (level, texels) in (0..).zip(levels) {
            gpu.write_rows(texture, [level, layer, 0], texels);
            self.bytes += texels.len() as u64;
        }
        if levels[0].len() >= LARGE_IMAGE_BYTES {
            gpu.flush_uploads();
        }
    }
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
