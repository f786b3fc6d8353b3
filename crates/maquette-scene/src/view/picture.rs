//! A rendered picture.

use crate::Error;

/// Pixels in sRGB with straight alpha, top row first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Red, green, blue and alpha, a byte each.
    pub rgba: Vec<u8>,
}

/// Pixels in linear light with premultiplied alpha, top row first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinearPicture {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Red, green, blue and alpha. The colours may be above one.
    pub rgba: Vec<[f32; 4]>,
}

impl LinearPicture {
    /// A picture of the caller's own pixels.
    pub fn new(width: u32, height: u32, rgba: Vec<[f32; 4]>) -> Result<Self, Error> {
        if rgba.len() as u64 != u64::from(width) * u64::from(height) {
            return Err(Error::new(format!("a picture of {width}x{height} was given {} pixels", rgba.len())));
        }
        Ok(Self { width, height, rgba })
    }
}

impl Picture {
    /// A picture of the caller's own pixels, such as those read back from a frame of their own.
    pub fn new(width: u32, height: u32, rgba: Vec<u8>) -> Result<Self, Error> {
        let (found, expected) = (rgba.len(), u128::from(width) * u128::from(height) * 4);
        if found as u128 != expected {
            return Err(Error::new(format!("{width}x{height} pixels take {expected} bytes, and not {found}")));
        }
        Ok(Self { width, height, rgba })
    }

    /// The pixel `x` from the left and `y` from the top.
    ///
    /// # Panics
    /// If it is outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        assert!(x < self.width, "column {x} of {}", self.width);
        self.rgba.as_chunks().0[y as usize * self.width as usize + x as usize]
    }
}
