//! A bind group layout that remembers its binding types.

use wgpu::BindingType;

#[derive(Clone)]
pub(crate) struct BindLayout {
    pub raw: wgpu::BindGroupLayout,
    /// The type of each binding, from 0.
    #[allow(dead_code, reason = "only the OpenGL code reads it, and some platforms have none")]
    pub types: Vec<BindingType>,
}
