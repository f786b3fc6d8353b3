//! Loading an image that no model names.

use std::path::Path;

use maquette_scene::{Error, Image, Pixels};

use crate::Loader;
use crate::codecs::images;
use crate::limits::Budget;
use crate::source::Access;

impl Loader {
    /// Reads and decodes the image at `path`, to give to a material.
    pub fn load_image(&self, path: impl AsRef<Path>) -> Result<Image, Error> {
        let (path, mut image) = (path.as_ref(), Image::default());
        let encoded = self.read(path, Access::Read).map_err(|error| error.in_file(path.display()))?;
        let pixels = images::decode(&encoded, &self.limits, &Budget::new(&self.limits), self.block_format.as_deref());
        image.pixels = Some(pixels.map_err(|error| error.in_file(path.display()))?);
        image.name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        image.encoded = Some(encoded);
        Ok(image)
    }

    /// Decodes an image that was loaded without its pixels, or whose pixels are in a format that only a GPU reads.
    pub fn decode_image(&self, image: &Image) -> Result<Pixels, Error> {
        let encoded = image.encoded.as_deref().ok_or_else(|| Error::new("the image has no file to decode"))?;
        images::decode(encoded, &self.limits, &Budget::new(&self.limits), self.block_format.as_deref())
    }
}
