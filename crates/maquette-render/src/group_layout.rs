//! One bind group's layout, with what OpenGL needs to know of it.

use wgpu::BindingType;

#[derive(Clone)]
pub(crate) struct Layout {
    pub raw: wgpu::BindGroupLayout,
    /// Of each binding, from 0. Only OpenGL, which some platforms lack, reads them.
    #[allow(dead_code)]
    pub types: Vec<BindingType>,
}
