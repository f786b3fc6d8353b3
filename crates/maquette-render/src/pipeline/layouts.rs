//! The bind group layouts and samplers that all models share.
//!
//! Group 0 is the pass, 1 the lighting, 2 the material and 3 the model's morph deltas.

use maquette_scene::{Filter, Sampler, Wrap};
use rustc_hash::FxHashMap;
use wgpu::{BindingType, ShaderStages, TextureSampleType};

use crate::device::bind_layout::BindLayout;
use crate::device::gpu::{Gpu, texture_descriptor, whole_view};

pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub(crate) struct Layouts {
    pub pass: BindLayout,
    pub lighting: BindLayout,
    pub deltas: BindLayout,
    /// One texture with its sampler.
    pub sampled_texture: BindLayout,
    materials: FxHashMap<Vec<bool>, BindLayout>,
    samplers: FxHashMap<Sampler, wgpu::Sampler>,
    pub bilinear: wgpu::Sampler,
    pub trilinear: wgpu::Sampler,
    pub comparison: wgpu::Sampler,
    /// Placeholders for bindings that a pass has no texture for.
    pub blank: wgpu::TextureView,
    pub blank_depth: wgpu::TextureView,
    pub blank_integers: wgpu::TextureView,
}

pub(crate) const FILTERED: TextureSampleType = TextureSampleType::Float { filterable: true };
pub(crate) const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

impl Layouts {
    pub fn new(gpu: &Gpu) -> Self {
        let linear = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        let sampler = |mipmap_filter, compare| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor { mipmap_filter, compare, ..linear.clone() })
        };
        let blank = |format| {
            let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT;
            whole_view(&gpu.device.create_texture(&texture_descriptor("blank", [1, 1], format, usage)))
        };
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let (color, depth) = (texture(FILTERED, false), texture(TextureSampleType::Depth, false));
        let table = texture(TextureSampleType::Uint, false);
        Self {
            pass: layout(gpu, ShaderStages::VERTEX_FRAGMENT, [uniform(true), table]),
            lighting: layout(
                gpu,
                ShaderStages::VERTEX_FRAGMENT,
                [uniform(false), color, SAMPLER, depth, comparison, color, SAMPLER, table, table],
            ),
            deltas: layout(gpu, ShaderStages::VERTEX, [table]),
            sampled_texture: layout(gpu, ShaderStages::FRAGMENT, [color, SAMPLER]),
            materials: FxHashMap::default(),
            samplers: FxHashMap::default(),
            bilinear: sampler(wgpu::MipmapFilterMode::Nearest, None),
            trilinear: sampler(wgpu::MipmapFilterMode::Linear, None),
            comparison: sampler(wgpu::MipmapFilterMode::Nearest, Some(wgpu::CompareFunction::LessEqual)),
            blank: blank(wgpu::TextureFormat::Rgba8Unorm),
            blank_depth: blank(DEPTH_FORMAT),
            blank_integers: blank(wgpu::TextureFormat::Rgba32Uint),
        }
    }

    /// `kinds` says for each texture whether it is an array.
    pub fn material(&mut self, gpu: &Gpu, kinds: Vec<bool>) -> BindLayout {
        let make = |kinds: &Vec<bool>| {
            let textures = kinds.iter().flat_map(|&is_array| [texture(FILTERED, is_array), SAMPLER]);
            layout(gpu, ShaderStages::FRAGMENT, [uniform(false)].into_iter().chain(textures))
        };
        self.materials.entry(kinds).or_insert_with_key(make).clone()
    }

    pub fn sampler(&mut self, gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
        let max_anisotropy = if gpu.adapter.is_software { 1 } else { 16 };
        let make = || gpu.device.create_sampler(&sampler_descriptor(sampler, max_anisotropy));
        self.samplers.entry(sampler).or_insert_with(make).clone()
    }
}

pub(crate) fn uniform(has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset, min_binding_size: None }
}

pub(crate) fn texture(sample_type: TextureSampleType, is_array: bool) -> BindingType {
    let view_dimension = if is_array { wgpu::TextureViewDimension::D2Array } else { wgpu::TextureViewDimension::D2 };
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

pub(crate) fn layout(gpu: &Gpu, visibility: ShaderStages, types: impl IntoIterator<Item = BindingType>) -> BindLayout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let types: Vec<_> = types.into_iter().collect();
    let entries: Vec<_> = (0..).zip(types.iter().copied()).map(entry).collect();
    BindLayout {
        raw: gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries }),
        types,
    }
}

pub(crate) fn sampler_descriptor(sampler: Sampler, max_anisotropy: u16) -> wgpu::SamplerDescriptor<'static> {
    let is_linear = |filter: Option<Filter>| filter != Some(Filter::Nearest);
    let filter = |filter| if is_linear(filter) { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        _ => wgpu::AddressMode::Repeat,
    });
    let has_mipmaps = sampler.mipmaps.is_some() || sampler.minify.is_none();
    let all_linear = has_mipmaps && [sampler.magnify, sampler.minify, sampler.mipmaps].into_iter().all(is_linear);
    let blends_levels = has_mipmaps && is_linear(sampler.mipmaps);
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter(sampler.magnify),
        min_filter: filter(sampler.minify),
        mipmap_filter: if blends_levels { wgpu::MipmapFilterMode::Linear } else { wgpu::MipmapFilterMode::Nearest },
        // Not zero, at which a texture would never count as minified.
        lod_max_clamp: if has_mipmaps { 32.0 } else { 0.25 },
        anisotropy_clamp: if all_linear { max_anisotropy } else { 1 },
        ..Default::default()
    }
}
