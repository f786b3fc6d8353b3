//! Creates a headless OpenGL context through EGL, and renders an image in it.

use std::error::Error;

use glam::Vec3;
use glam::camera::rh::{proj::opengl, view};
use glow::HasContext;
use khronos_egl as egl;
use maquette::Pose;

use crate::Model;

/// `EGL_PLATFORM_SURFACELESS_MESA`, which NVIDIA's driver also supports.
const SURFACELESS: egl::Enum = 0x31DD;

/// The vertical field of view, in radians.
pub const Y_FOV: f32 = 0.6;

/// The eye and the target of a camera that has all of `pose` in view.
pub fn camera_for(pose: &Pose) -> [[f32; 3]; 2] {
    let (target, size) = (Vec3::from(pose.bounds().center()), Vec3::from(pose.bounds().size()).length());
    [(target + Vec3::new(0.9, 0.5, 1.4) * size).into(), target.into()]
}

/// An OpenGL context with a square offscreen surface. It is current on the thread that opened it.
pub struct Canvas {
    /// The OpenGL functions, for creating and drawing a [`Model`].
    pub gl: glow::Context,
    side: i32,
    _library: egl::DynamicInstance<egl::EGL1_5>,
}

impl Canvas {
    /// Opens a context, with a surface of `side` by `side` pixels.
    pub fn open(side: i32) -> Result<Self, Box<dyn Error>> {
        // SAFETY: this loads the system's own EGL, and the surfaceless platform takes no native display.
        let (library, display) = unsafe {
            let library = egl::DynamicInstance::<egl::EGL1_5>::load_required().map_err(|error| {
                format!("cannot load EGL (on Debian, install libegl1 and libgl1-mesa-dri): {error}")
            })?;
            let display = library.get_platform_display(SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])?;
            (library, display)
        };
        library.initialize(display)?;
        library.bind_api(egl::OPENGL_API)?;
        let kinds = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT];
        let sizes = [egl::RED_SIZE, 8, egl::ALPHA_SIZE, 8, egl::DEPTH_SIZE, 24, egl::NONE];
        let config =
            library.choose_first_config(display, &[&kinds[..], &sizes].concat())?.ok_or("EGL has no RGBA surface")?;
        let version = [egl::CONTEXT_MAJOR_VERSION, 4, egl::CONTEXT_MINOR_VERSION, 3, egl::NONE];
        let context = library.create_context(display, config, None, &version)?;
        let surface =
            library.create_pbuffer_surface(display, config, &[egl::WIDTH, side, egl::HEIGHT, side, egl::NONE])?;
        library.make_current(display, Some(surface), Some(surface), Some(context))?;
        let find =
            |name: &str| library.get_proc_address(name).map_or(std::ptr::null(), |function| function as *const _);
        // SAFETY: the context is current, and the library lives as long as its functions are kept.
        Ok(Self { gl: unsafe { glow::Context::from_loader_function(find) }, side, _library: library })
    }

    /// Renders `model` on a transparent background, and returns the RGBA pixels, top row first.
    ///
    /// # Safety
    /// The context must still be current, and `model` must have been made in it from `pose`'s scene.
    pub unsafe fn picture(&self, model: &Model, pose: &Pose) -> Vec<u8> {
        let [eye, target] = camera_for(pose).map(Vec3::from);
        let distance = eye.distance(target);
        let clip_from_world =
            opengl::perspective(Y_FOV, 1.0, distance * 0.1, distance * 2.0) * view::look_at_mat4(eye, target, Vec3::Y);
        let mut pixels = vec![0; (self.side * self.side * 4) as usize];
        // SAFETY: the caller guarantees that the context is current, and `pixels` is large enough for the whole
        // surface.
        unsafe {
            self.gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
            model.draw(&self.gl, pose, &clip_from_world.to_cols_array_2d());
            let into = glow::PixelPackData::Slice(Some(&mut pixels));
            self.gl.read_pixels(0, 0, self.side, self.side, glow::RGBA, glow::UNSIGNED_BYTE, into);
        }
        pixels.chunks_exact(self.side as usize * 4).rev().flatten().copied().collect()
    }
}
