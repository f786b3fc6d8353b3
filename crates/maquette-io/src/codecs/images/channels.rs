//! Expands pixels of one to three channels to RGBA, in place.

/// Converts the pixels of `N` bytes at the start of `texels` to RGBA pixels that fill all of it.
fn widen<const N: usize>(texels: &mut [u8], to_rgba: impl Fn([u8; N]) -> [u8; 4]) {
    // From the end, a run at a time, so that nothing is overwritten before it is read.
    let mut run = [[0; N]; 1024];
    for first in (0..texels.len() / 4).step_by(run.len()).rev() {
        let count = run.len().min(texels.len() / 4 - first);
        run[..count].copy_from_slice(texels[first * N..][..count * N].as_chunks().0);
        let wide = texels[first * 4..][..count * 4].as_chunks_mut().0;
        wide.iter_mut().zip(&run).for_each(|(to, from)| *to = to_rgba(*from));
    }
}

/// `texels` has room for RGBA, and starts with pixels of `channels` bytes: grey, grey and alpha, RGB or RGBA.
pub(super) fn expand_to_rgba(texels: &mut [u8], channels: usize) {
    match channels {
        1 => widen(texels, |[grey]| [grey, grey, grey, 255]),
        2 => widen(texels, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => widen(texels, |[red, green, blue]| [red, green, blue, 255]),
        _ => {}
    }
}
