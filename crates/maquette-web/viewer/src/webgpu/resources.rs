//! Textures, and the objects that have no methods.

use std::pin::Pin;

use wgpu::TextureViewDescriptor;
use wgpu::custom::*;

use super::descriptors;
use super::object::Object;

impl TextureInterface for Object {
    fn create_view(&self, view: &TextureViewDescriptor) -> DispatchTextureView {
        DispatchTextureView::custom(self.make("createView", format_args!("{}", descriptors::view(view))))
    }

    fn destroy(&self) {
        self.send("destroy", format_args!(""), &[]);
    }
}

impl ShaderModuleInterface for Object {
    not_bridged! {
        fn get_compilation_info(&self) -> Pin<Box<dyn ShaderCompilationInfoFuture>>;
    }
}

impl RenderPipelineInterface for Object {
    not_bridged! {
        fn get_bind_group_layout(&self, _: u32) -> DispatchBindGroupLayout;
    }
}

impl BindGroupInterface for Object {}
impl BindGroupLayoutInterface for Object {}
impl CommandBufferInterface for Object {}
impl PipelineLayoutInterface for Object {}
impl SamplerInterface for Object {}
impl TextureViewInterface for Object {}
