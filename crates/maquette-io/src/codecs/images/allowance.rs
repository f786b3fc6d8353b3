//! What all image decoders share: the check of a header's size against the limits, and their errors.

use maquette_scene::{Blob, Error, PixelFormat, Pixels, memory};

use crate::limits::{Budget, Limits, exceeded};

/// Checks the size that a header claims, before any memory is allocated for it.
#[derive(Clone, Copy)]
pub(crate) struct Allowance<'a> {
    pub limits: &'a Limits,
    pub budget: &'a Budget,
}

impl Allowance<'_> {
    /// The bytes that `width` by `height` RGBA pixels take, if they are allowed.
    pub fn rgba(self, width: u32, height: u32) -> Result<usize, Error> {
        let pixels = u64::from(width) * u64::from(height);
        if pixels == 0 {
            return Err(Error::new(format!("it is {width} by {height} pixels")));
        }
        if pixels > self.limits.image_pixels {
            let what = format!("pixels in a {width} by {height} image");
            return Err(exceeded(&what, pixels, "image_pixels", self.limits.image_pixels));
        }
        self.budget.spend(pixels.saturating_mul(4))
    }
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(cause.to_string().trim())
}

pub(crate) fn rgba(width: u32, height: u32, texels: impl Into<Blob>) -> Pixels {
    Pixels::new(width, height, PixelFormat::Rgba8, texels)
}

/// Fails if `bytes` cannot be allocated now. Call it before a decoder that would abort if it ran out of working memory.
pub(crate) fn check_working_memory(bytes: u64) -> Result<(), Error> {
    let len = usize::try_from(bytes).map_err(|_| memory::out_of_memory(bytes))?;
    // The pages are never touched, so this costs only two system calls.
    memory::with_capacity::<u8>(len).map(|unused| drop(std::hint::black_box(unused)))
}
