//! Detects failed allocations, which wgpu's OpenGL back end does not check for.

use glow::HasContext;

/// Whether OpenGL has reported `GL_OUT_OF_MEMORY` since its errors were last read. It is false for any other API.
pub(crate) fn ran_out_of_memory(device: &wgpu::Device) -> bool {
    // SAFETY: the device is not destroyed, the lock makes its context current, and wgpu never reads the error flags.
    unsafe {
        let Some(hal) = device.as_hal::<wgpu::hal::api::Gles>() else { return false };
        let gl = hal.context().lock();
        // There is at most one flag for each of the eight kinds of error.
        let errors = (0..8).map(|_| gl.get_error()).take_while(|&error| error != glow::NO_ERROR);
        errors.filter(|&error| error == glow::OUT_OF_MEMORY).count() > 0
    }
}
