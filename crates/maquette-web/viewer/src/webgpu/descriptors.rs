//! wgpu's descriptors as the JSON of WebGPU's. A member that is `null` is left out when it arrives.

use std::fmt::Debug;

use wgpu::*;

use super::object::{Object, missing};
use host::json::{Number, list, object, optional};

/// WebGPU's name for a variant of one of wgpu's enums: `LessEqual` is `"less-equal"`.
fn name(variant: &dyn Debug) -> String {
    let mut name = String::from('"');
    for letter in format!("{variant:?}").bytes() {
        if letter.is_ascii_uppercase() && name.len() > 1 {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase().into());
    }
    name + "\""
}

fn optional_name(variant: Option<impl Debug>) -> String {
    optional(variant.map(|variant| name(&variant)))
}

fn texture_format(format: TextureFormat) -> String {
    let plain = match format.remove_srgb_suffix() {
        TextureFormat::Rg32Uint => "rg32uint",
        TextureFormat::Rgba8Unorm => "rgba8unorm",
        TextureFormat::Bgra8Unorm => "bgra8unorm",
        TextureFormat::Rgba16Float => "rgba16float",
        TextureFormat::Rgba32Uint => "rgba32uint",
        TextureFormat::Depth32Float => "depth32float",
        TextureFormat::Bc5RgUnorm => "bc5-rg-unorm",
        TextureFormat::Bc7RgbaUnorm => "bc7-rgba-unorm",
        TextureFormat::Etc2Rgba8Unorm => "etc2-rgba8unorm",
        TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm } => "astc-4x4-unorm",
        _ => missing("a texture format"),
    };
    format!(r#""{plain}{}""#, if format.is_srgb() { "-srgb" } else { "" })
}

fn view_dimension(dimension: TextureViewDimension) -> &'static str {
    match dimension {
        TextureViewDimension::D2 => r#""2d""#,
        TextureViewDimension::D2Array => r#""2d-array""#,
        _ => missing("a view dimension"),
    }
}

pub fn extent(size: Extent3d) -> String {
    format!("[{},{},{}]", size.width, size.height, size.depth_or_array_layers)
}

pub fn texture(texture: &TextureDescriptor) -> String {
    object(&[
        ("size", &extent(texture.size)),
        ("mipLevelCount", &texture.mip_level_count),
        ("sampleCount", &texture.sample_count),
        ("format", &texture_format(texture.format)),
        ("usage", &texture.usage.bits()),
    ])
}

pub fn view(view: &TextureViewDescriptor) -> String {
    object(&[
        ("format", &optional(view.format.map(texture_format))),
        ("dimension", &optional(view.dimension.map(view_dimension))),
        ("baseMipLevel", &view.base_mip_level),
        ("mipLevelCount", &optional(view.mip_level_count)),
        ("baseArrayLayer", &view.base_array_layer),
        ("arrayLayerCount", &optional(view.array_layer_count)),
    ])
}

pub fn sampler(sampler: &SamplerDescriptor) -> String {
    object(&[
        ("addressModeU", &name(&sampler.address_mode_u)),
        ("addressModeV", &name(&sampler.address_mode_v)),
        ("magFilter", &name(&sampler.mag_filter)),
        ("minFilter", &name(&sampler.min_filter)),
        ("mipmapFilter", &name(&sampler.mipmap_filter)),
        ("lodMinClamp", &Number(sampler.lod_min_clamp)),
        ("lodMaxClamp", &Number(sampler.lod_max_clamp)),
        ("compare", &optional_name(sampler.compare)),
        ("maxAnisotropy", &u32::from(sampler.anisotropy_clamp)),
    ])
}

pub fn layout_entry(entry: &BindGroupLayoutEntry) -> String {
    let kind = match entry.ty {
        BindingType::Buffer { ty: BufferBindingType::Uniform, has_dynamic_offset, .. } => {
            format!(r#""buffer":{{"hasDynamicOffset":{has_dynamic_offset}}}"#)
        }
        BindingType::Sampler(kind) => format!(r#""sampler":{{"type":{}}}"#, name(&kind)),
        BindingType::Texture { sample_type, view_dimension: dimension, multisampled: false } => {
            let sample_type = match sample_type {
                TextureSampleType::Float { filterable: true } => "float",
                TextureSampleType::Float { filterable: false } => "unfilterable-float",
                TextureSampleType::Depth => "depth",
                TextureSampleType::Sint => "sint",
                TextureSampleType::Uint => "uint",
            };
            format!(r#""texture":{{"sampleType":"{sample_type}","viewDimension":{}}}"#, view_dimension(dimension))
        }
        _ => missing("a binding type"),
    };
    format!(r#"{{"binding":{},"visibility":{},{kind}}}"#, entry.binding, entry.visibility.bits())
}

pub fn bind_group_entry(entry: &BindGroupEntry) -> String {
    let resource = match &entry.resource {
        BindingResource::Buffer(part) => object(&[
            ("buffer", super::buffer::Buffer::of(part.buffer.as_custom())),
            ("offset", &part.offset),
            ("size", &optional(part.size.map(u64::from))),
        ]),
        BindingResource::Sampler(sampler) => Object::of(sampler.as_custom()).to_string(),
        BindingResource::TextureView(view) => Object::of(view.as_custom()).to_string(),
        _ => missing("a binding resource"),
    };
    object(&[("binding", &entry.binding), ("resource", &resource)])
}

fn vertex_buffer(buffer: &VertexBufferLayout) -> String {
    let attribute = |attribute: &VertexAttribute| {
        let VertexAttribute { format, offset, shader_location } = attribute;
        object(&[("format", &name(format)), ("offset", offset), ("shaderLocation", shader_location)])
    };
    object(&[
        ("arrayStride", &buffer.array_stride),
        ("stepMode", &name(&buffer.step_mode)),
        ("attributes", &list(buffer.attributes.iter().map(attribute))),
    ])
}

fn color_target(target: &ColorTargetState) -> String {
    let component = |BlendComponent { src_factor, dst_factor, operation }| {
        object(&[
            ("srcFactor", &name(&src_factor)),
            ("dstFactor", &name(&dst_factor)),
            ("operation", &name(&operation)),
        ])
    };
    let blend = |blend: BlendState| object(&[("color", &component(blend.color)), ("alpha", &component(blend.alpha))]);
    object(&[
        ("format", &texture_format(target.format)),
        ("blend", &optional(target.blend.map(blend))),
        ("writeMask", &target.write_mask.bits()),
    ])
}

pub fn render_pipeline(pipeline: &RenderPipelineDescriptor) -> String {
    let RenderPipelineDescriptor { vertex, primitive, multisample, .. } = pipeline;
    let buffers = list(vertex.buffers.iter().map(|buffer| optional(buffer.as_ref().map(vertex_buffer))));
    let fragment = pipeline.fragment.as_ref().map(|fragment| {
        let targets = list(fragment.targets.iter().map(|target| optional(target.as_ref().map(color_target))));
        object(&[("module", Object::of(fragment.module.as_custom())), ("targets", &targets)])
    });
    let depth = pipeline.depth_stencil.as_ref().map(|depth| {
        object(&[
            ("format", &texture_format(depth.format)),
            ("depthWriteEnabled", &optional(depth.depth_write_enabled)),
            ("depthCompare", &optional_name(depth.depth_compare)),
            ("depthBias", &depth.bias.constant),
            ("depthBiasSlopeScale", &Number(depth.bias.slope_scale)),
        ])
    });
    let primitive = object(&[
        ("topology", &name(&primitive.topology)),
        ("stripIndexFormat", &optional_name(primitive.strip_index_format)),
        ("frontFace", &name(&primitive.front_face)),
        ("cullMode", &optional_name(primitive.cull_mode)),
    ]);
    let multisample =
        object(&[("count", &multisample.count), ("alphaToCoverageEnabled", &multisample.alpha_to_coverage_enabled)]);
    object(&[
        ("layout", Object::of(pipeline.layout.and_then(PipelineLayout::as_custom))),
        ("vertex", &object(&[("module", Object::of(vertex.module.as_custom())), ("buffers", &buffers)])),
        ("primitive", &primitive),
        ("depthStencil", &optional(depth)),
        ("multisample", &multisample),
        ("fragment", &optional(fragment)),
    ])
}

pub fn render_pass(pass: &RenderPassDescriptor) -> String {
    let load = |is_cleared: bool| if is_cleared { r#""clear""# } else { r#""load""# };
    let color = |color: &RenderPassColorAttachment| {
        let clear = match color.ops.load {
            LoadOp::Clear(Color { r, g, b, a }) => Some(list([r, g, b, a].map(|value| Number(value as f32)))),
            _ => None,
        };
        object(&[
            ("view", Object::of(color.view.as_custom())),
            ("resolveTarget", &optional(color.resolve_target.map(|view| Object::of(view.as_custom())))),
            ("loadOp", &load(clear.is_some())),
            ("clearValue", &optional(clear)),
            ("storeOp", &name(&color.ops.store)),
        ])
    };
    let depth = pass.depth_stencil_attachment.as_ref().map(|depth| {
        let Some(ops) = depth.depth_ops else { missing("read-only depth") };
        let clear = if let LoadOp::Clear(value) = ops.load { Some(Number(value)) } else { None };
        object(&[
            ("view", Object::of(depth.view.as_custom())),
            ("depthLoadOp", &load(clear.is_some())),
            ("depthClearValue", &optional(clear)),
            ("depthStoreOp", &name(&ops.store)),
        ])
    });
    let colors = list(pass.color_attachments.iter().map(|attachment| optional(attachment.as_ref().map(color))));
    object(&[("colorAttachments", &colors), ("depthStencilAttachment", &optional(depth))])
}
