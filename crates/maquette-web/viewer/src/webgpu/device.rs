//! Makes WebGPU's objects.

use std::pin::Pin;
use std::sync::Arc;

use wgpu::custom::*;
use wgpu::*;

use super::commands::Encoder;
use super::object::{DEVICE, Object, missing};
use super::{buffer, descriptors};
use host::json::{list, object, optional, string};

/// What the page's device can do, as far as the renderer asks.
#[derive(Clone, Copy)]
pub struct Capabilities {
    pub is_software: bool,
    pub features: Features,
    pub largest_texture: u32,
    pub largest_buffer: u64,
}

pub struct Device(pub Capabilities);

opaque_debug!(Device);

fn create(method: &str, descriptor: &str) -> Object {
    DEVICE.make(method, format_args!("{descriptor}"))
}

impl DeviceInterface for Device {
    fn features(&self) -> Features {
        self.0.features
    }

    fn limits(&self) -> Limits {
        let Capabilities { largest_texture, largest_buffer, .. } = self.0;
        Limits { max_texture_dimension_2d: largest_texture, max_buffer_size: largest_buffer, ..Limits::defaults() }
    }

    fn adapter_info(&self) -> AdapterInfo {
        let kind = if self.0.is_software { DeviceType::Cpu } else { DeviceType::Other };
        AdapterInfo { name: "the browser".into(), ..AdapterInfo::new(kind, Backend::BrowserWebGpu) }
    }

    fn create_shader_module(&self, shader: ShaderModuleDescriptor, _: ShaderRuntimeChecks) -> DispatchShaderModule {
        let ShaderSource::Wgsl(code) = shader.source else { missing("shaders that are not WGSL") };
        DispatchShaderModule::custom(create("createShaderModule", &object(&[("code", &string(&code))])))
    }

    fn create_bind_group_layout(&self, layout: &BindGroupLayoutDescriptor) -> DispatchBindGroupLayout {
        let entries = list(layout.entries.iter().map(descriptors::layout_entry));
        DispatchBindGroupLayout::custom(create("createBindGroupLayout", &object(&[("entries", &entries)])))
    }

    fn create_bind_group(&self, group: &BindGroupDescriptor) -> DispatchBindGroup {
        let entries = list(group.entries.iter().map(descriptors::bind_group_entry));
        let group = object(&[("layout", Object::of(group.layout.as_custom())), ("entries", &entries)]);
        DispatchBindGroup::custom(create("createBindGroup", &group))
    }

    fn create_pipeline_layout(&self, layout: &PipelineLayoutDescriptor) -> DispatchPipelineLayout {
        let groups = layout.bind_group_layouts.iter();
        let groups = list(groups.map(|group| optional(group.map(|group| Object::of(group.as_custom())))));
        DispatchPipelineLayout::custom(create("createPipelineLayout", &object(&[("bindGroupLayouts", &groups)])))
    }

    fn create_render_pipeline(&self, pipeline: &RenderPipelineDescriptor) -> DispatchRenderPipeline {
        DispatchRenderPipeline::custom(create("createRenderPipeline", &descriptors::render_pipeline(pipeline)))
    }

    fn create_buffer(&self, buffer: &BufferDescriptor) -> DispatchBuffer {
        // What is written to a new buffer's mapping goes through the queue.
        let usage = buffer.usage | BufferUsages::COPY_DST;
        let made = create("createBuffer", &object(&[("size", &buffer.size), ("usage", &usage.bits())]));
        DispatchBuffer::custom(buffer::Buffer(Arc::new(made)))
    }

    fn create_texture(&self, texture: &TextureDescriptor) -> DispatchTexture {
        DispatchTexture::custom(create("createTexture", &descriptors::texture(texture)))
    }

    fn create_sampler(&self, sampler: &SamplerDescriptor) -> DispatchSampler {
        DispatchSampler::custom(create("createSampler", &descriptors::sampler(sampler)))
    }

    fn create_command_encoder(&self, _: &CommandEncoderDescriptor) -> DispatchCommandEncoder {
        DispatchCommandEncoder::custom(Encoder(create("createCommandEncoder", "")))
    }

    /// The browser polls by itself.
    fn poll(&self, _: wgt::PollType<u64>) -> Result<PollStatus, PollError> {
        Ok(PollStatus::Poll)
    }

    not_bridged! {
        unsafe fn create_shader_module_passthrough(&self, _: &ShaderModuleDescriptorPassthrough) -> DispatchShaderModule;
        fn create_mesh_pipeline(&self, _: &MeshPipelineDescriptor) -> DispatchRenderPipeline;
        fn create_compute_pipeline(&self, _: &ComputePipelineDescriptor) -> DispatchComputePipeline;
        unsafe fn create_pipeline_cache(&self, _: &PipelineCacheDescriptor) -> DispatchPipelineCache;
        fn create_external_texture(&self, _: &ExternalTextureDescriptor, _: &[&TextureView]) -> DispatchExternalTexture;
        fn create_blas(&self, _: &CreateBlasDescriptor, _: BlasGeometrySizeDescriptors) -> (Option<u64>, DispatchBlas);
        fn create_tlas(&self, _: &CreateTlasDescriptor) -> DispatchTlas;
        fn create_query_set(&self, _: &QuerySetDescriptor) -> DispatchQuerySet;
        fn create_render_bundle_encoder(&self, _: &RenderBundleEncoderDescriptor) -> DispatchRenderBundleEncoder;
        fn set_device_lost_callback(&self, _: BoxDeviceLostCallback);
        fn on_uncaptured_error(&self, _: Arc<dyn UncapturedErrorHandler>);
        fn push_error_scope(&self, _: ErrorFilter) -> u32;
        fn pop_error_scope(&self, _: u32) -> Pin<Box<dyn PopErrorScopeFuture>>;
        unsafe fn start_graphics_debugger_capture(&self);
        unsafe fn stop_graphics_debugger_capture(&self);
        fn get_internal_counters(&self) -> InternalCounters;
        fn generate_allocator_report(&self) -> Option<AllocatorReport>;
        fn destroy(&self);
    }
}
