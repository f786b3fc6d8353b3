//! Images, samplers and texture references.

use crate::{Blob, Id, Metadata};

/// An image, as its encoded file, as decoded pixels, or as both. An image with neither was missing, and is not drawn.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Image {
    /// Its name in the file.
    pub name: Option<String>,
    /// The file it came from, relative to the model, unless it was embedded.
    pub path: Option<String>,
    /// A whole PNG, JPEG or other image file. The first bytes tell which.
    pub encoded: Option<Blob>,
    /// The decoded pixels. Whether they are sRGB depends on the [`Slot`](crate::Slot) that uses them.
    pub pixels: Option<Pixels>,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

impl Image {
    /// Creates an image from decoded pixels.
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
    /// Red and green in 16 bytes for each block of 4x4, for a normal map. Its Z follows from those.
    Bc5,
}

impl PixelFormat {
    /// The side of a block in texels, and its size in bytes.
    pub const fn block(self) -> (u32, u32) {
        match self {
            Self::Rgba8 => (1, 4),
            Self::Bc5 | Self::Bc7 | Self::Etc2Rgba8 | Self::Astc4x4 => (4, 16),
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
    /// The width of the largest mipmap level.
    pub width: u32,
    /// The height of the largest mipmap level.
    pub height: u32,
    /// How texels are stored.
    pub format: PixelFormat,
    /// The mipmap levels, largest first. Each is half the size of the one before, rounded down. Rows have no padding.
    pub levels: Vec<Blob>,
    /// Whether the mipmaps were filtered as sRGB colours instead of linear values.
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

/// A texture filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Nearest-neighbour filtering.
    Nearest,
    /// Linear filtering.
    Linear,
}

/// A texture wrap mode, for coordinates outside 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image repeats.
    #[default]
    Repeat,
    /// The image repeats, and every other copy is mirrored.
    Mirror,
    /// Coordinates are clamped to the edge.
    Clamp,
}

/// A texture's filters and wrap modes. A filter that the file does not specify is `None`, and is drawn as linear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// The magnification filter.
    pub magnify: Option<Filter>,
    /// The minification filter.
    pub minify: Option<Filter>,
    /// The filter between mipmap levels. If it is `None` while `minify` is set, mipmaps are not used.
    pub mipmaps: Option<Filter>,
    /// The wrap modes along U and along V.
    pub wrap: [Wrap; 2],
}

/// A transform of texture coordinates, as in `KHR_texture_transform`: a scale, then a rotation, then an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    /// The offset, which is applied last.
    pub offset: [f32; 2],
    /// The rotation in radians, counter-clockwise as the image is seen.
    pub rotation: f32,
    /// The scale along U and V.
    pub scale: [f32; 2],
}

impl UvTransform {
    /// The identity transform.
    pub const IDENTITY: Self = Self { offset: [0.0; 2], rotation: 0.0, scale: [1.0; 2] };

    /// The two rows of the 2x3 matrix that multiplies (u, v, 1).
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

/// A material's reference to an image, with its sampler and texture coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureRef {
    /// The image.
    pub image: Id<Image>,
    /// The filters and wrap modes.
    pub sampler: Sampler,
    /// The index of the [`Attribute::TexCoord`](crate::Attribute::TexCoord) set to use.
    pub uv_set: u8,
    /// The transform of those coordinates.
    pub transform: UvTransform,
}

impl TextureRef {
    /// Refers to `image` with the first set of texture coordinates and the default sampler.
    pub fn new(image: Id<Image>) -> Self {
        Self { image, sampler: Sampler::default(), uv_set: 0, transform: UvTransform::IDENTITY }
    }
}
