//! Images, and how a material reads them.

use crate::{Blob, Id, Metadata};

/// A picture, as its file stores it, decoded, or both. One that has neither was missing, and is not drawn.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Image {
    /// Its name in the file.
    pub name: Option<String>,
    /// The file it came from, relative to the model, unless it was embedded.
    pub path: Option<String>,
    /// A whole PNG, JPEG or other image file. The first bytes tell which.
    pub encoded: Option<Blob>,
    /// What is drawn. Whether they are sRGB depends on the [`Slot`](crate::Slot) that reads them.
    pub pixels: Option<Pixels>,
    /// What else the file says of it.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

impl Image {
    /// An image of the caller's own pixels.
    pub fn from_pixels(pixels: Pixels) -> Self {
        Self { pixels: Some(pixels), ..Self::default() }
    }
}

/// How texels are stored. The compressed formats hold 4x4 texels in 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelFormat {
    /// Red, green, blue and straight alpha, a byte each.
    Rgba8,
    /// BC7, which desktop GPUs read.
    Bc7,
    /// ETC2 with alpha, which phones read.
    Etc2Rgba8,
    /// ASTC with 4x4 blocks.
    Astc4x4,
}

impl PixelFormat {
    /// The side of a block in texels, and its size in bytes.
    pub const fn block(self) -> (u32, u32) {
        match self {
            Self::Rgba8 => (1, 4),
            Self::Bc7 | Self::Etc2Rgba8 | Self::Astc4x4 => (4, 16),
        }
    }

    /// The bytes that `width` by `height` texels take.
    pub fn byte_len(self, width: u32, height: u32) -> u64 {
        let (side, bytes) = self.block();
        (u64::from(width.div_ceil(side)) * u64::from(height.div_ceil(side))).saturating_mul(u64::from(bytes))
    }
}

/// Texels that are ready to upload, top row first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pixels {
    /// Of the largest level.
    pub width: u32,
    /// Of the largest level.
    pub height: u32,
    /// How texels are stored.
    pub format: PixelFormat,
    /// The full size first, then any mipmaps, each half the last, rounded down. Rows have no padding.
    pub levels: Vec<Blob>,
    /// Whether the mipmaps were averaged as sRGB colours, and not as plain numbers.
    pub srgb_mipmaps: bool,
}

impl Pixels {
    /// One level with no mipmaps.
    pub fn new(width: u32, height: u32, format: PixelFormat, texels: impl Into<Blob>) -> Self {
        Self { width, height, format, levels: vec![texels.into()], srgb_mipmaps: false }
    }

    /// The width and height of mipmap `level`.
    pub fn level_size(&self, level: usize) -> (u32, u32) {
        let shrink = |side: u32| (side >> level.min(31)).max(1);
        (shrink(self.width), shrink(self.height))
    }
}

/// How texels are blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Not at all.
    Nearest,
    /// By distance.
    Linear,
}

/// What lies outside coordinates 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The image again, every other one flipped.
    Mirror,
    /// The texels at the edge.
    Clamp,
}

/// How an image is filtered and repeated. A filter that the file leaves open is `None`, and is drawn as linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// Where a texel covers many pixels.
    pub magnify: Option<Filter>,
    /// Where a pixel covers many texels.
    pub minify: Option<Filter>,
    /// Between mipmaps. `None` beside a stated `minify` means that mipmaps are not used.
    pub mipmaps: Option<Filter>,
    /// Along U, then along V.
    pub wrap: [Wrap; 2],
}

/// Moves texture coordinates, as in `KHR_texture_transform`: a scale, then a rotation, then an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    /// Added last.
    pub offset: [f32; 2],
    /// In radians, counter-clockwise as the image is seen.
    pub rotation: f32,
    /// Along U and V.
    pub scale: [f32; 2],
}

impl UvTransform {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { offset: [0.0; 2], rotation: 0.0, scale: [1.0; 2] };

    /// The two rows that multiply (u, v, 1).
    pub fn rows(&self) -> [[f32; 3]; 2] {
        let ((sin, cos), [x, y]) = (self.rotation.sin_cos(), self.scale);
        [[cos * x, sin * y, self.offset[0]], [-sin * x, cos * y, self.offset[1]]]
    }
}

impl Default for UvTransform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// A material's use of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureRef {
    /// What is read.
    pub image: Id<Image>,
    /// How it is read.
    pub sampler: Sampler,
    /// The set of [`Attribute::TexCoord`](crate::Attribute::TexCoord) that says where.
    pub uv_set: u8,
    /// What moves those coordinates first.
    pub transform: UvTransform,
}

impl TextureRef {
    /// Reads `image` at the first texture coordinates, filtered and repeating.
    pub fn new(image: Id<Image>) -> Self {
        Self { image, sampler: Sampler::default(), uv_set: 0, transform: UvTransform::IDENTITY }
    }
}
