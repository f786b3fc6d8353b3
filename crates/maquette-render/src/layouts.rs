//! The bind group layouts and samplers that all models share.
//!
//! Group 0 is the pass, 1 the lighting, 2 the material and 3 the model's deltas.

use maquette_scene::{Filter, Sampler, Wrap};
use rustc_hash::FxHashMap;
use wgpu::{BindingType, ShaderStages, TextureSampleType};

use crate::gpu::{Gpu, whole_view};
use crate::group_layout::Layout;

pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub(crate) struct Layouts {
    pub pass: Layout,
    pub lighting: Layout,
    pub deltas: Layout,
    /// One texture with its sampler.
    pub picture: Layout,
    materials: FxHashMap<Vec<bool>, Layout>,
    samplers: FxHashMap<Sampler, wgpu::Sampler>,
    pub bilinear: wgpu::Sampler,
    pub trilinear: wgpu::Sampler,
    pub nearer: wgpu::Sampler,
    /// Bound where a pass has no texture.
    pub blank: wgpu::TextureView,
    pub blank_depth: wgpu::TextureView,
}

const FILTERED: TextureSampleType = TextureSampleType::Float { filterable: true };
const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

impl Layouts {
    pub fn new(gpu: &Gpu) -> Self {
        let smooth = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        let sampler = |mipmap_filter, compare| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor { mipmap_filter, compare, ..smooth.clone() })
        };
        let blank = |format| {
            whole_view(&gpu.texture(
                "blank",
                [1, 1],
                format,
                wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT,
            ))
        };
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let (picture, depth) = (texture(FILTERED, false), texture(TextureSampleType::Depth, false));
        let table = texture(TextureSampleType::Uint, false);
        Self {
            pass: layout(gpu, ShaderStages::VERTEX_FRAGMENT, [uniform(true), table]),
            lighting: layout(
                gpu,
                ShaderStages::VERTEX_FRAGMENT,
                [uniform(false), picture, SAMPLER, depth, comparison, picture, SAMPLER],
            ),
            deltas: layout(gpu, ShaderStages::VERTEX, [table]),
            picture: layout(gpu, ShaderStages::FRAGMENT, [picture, SAMPLER]),
            materials: FxHashMap::default(),
            samplers: FxHashMap::default(),
            bilinear: sampler(wgpu::MipmapFilterMode::Nearest, None),
            trilinear: sampler(wgpu::MipmapFilterMode::Linear, None),
            nearer: sampler(wgpu::MipmapFilterMode::Nearest, Some(wgpu::CompareFunction::LessEqual)),
            blank: blank(wgpu::TextureFormat::Rgba8Unorm),
            blank_depth: blank(DEPTH_FORMAT),
        }
    }

    /// `kinds` says for each texture whether it is an array.
    pub fn material(&mut self, gpu: &Gpu, kinds: Vec<bool>) -> Layout {
        let make = |kinds: &Vec<bool>| {
            let textures = kinds.iter().flat_map(|&is_array| [texture(FILTERED, is_array), SAMPLER]);
            layout(gpu, ShaderStages::FRAGMENT, [uniform(false)].into_iter().chain(textures))
        };
        self.materials.entry(kinds).or_insert_with_key(make).clone()
    }

    pub fn sampler(&mut self, gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
        let most_anisotropy = if gpu.adapter.is_software { 1 } else { 16 };
        let make = || gpu.device.create_sampler(&sampler_descriptor(sampler, most_anisotropy));
        self.samplers.entry(sampler).or_insert_with(make).clone()
    }
}

fn uniform(has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer { ty: wgpu::BufferBindingType::Uniform, has_dynamic_offset, min_binding_size: None }
}

fn texture(sample_type: TextureSampleType, is_array: bool) -> BindingType {
    let view_dimension = if is_array { wgpu::TextureViewDimension::D2Array } else { wgpu::TextureViewDimension::D2 };
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

fn layout(gpu: &Gpu, visibility: ShaderStages, types: impl IntoIterator<Item = BindingType>) -> Layout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let types: Vec<_> = types.into_iter().collect();
    let entries: Vec<_> = (0..).zip(types.iter().copied()).map(entry).collect();
    Layout {
        raw: gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries }),
        types,
    }
}

pub(crate) fn sampler_descriptor(sampler: Sampler, most_anisotropy: u16) -> wgpu::SamplerDescriptor<'static> {
    let is_smooth = |filter: Option<Filter>| filter != Some(Filter::Nearest);
    let filter = |filter| if is_smooth(filter) { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        _ => wgpu::AddressMode::Repeat,
    });
    let has_mipmaps = sampler.mipmaps.is_some() || sampler.minify.is_none();
    let all_smooth = has_mipmaps && [sampler.magnify, sampler.minify, sampler.mipmaps].into_iter().all(is_smooth);
    let blends_levels = has_mipmaps && is_smooth(sampler.mipmaps);
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter(sampler.magnify),
        min_filter: filter(sampler.minify),
        mipmap_filter: if blends_levels { wgpu::MipmapFilterMode::Linear } else { wgpu::MipmapFilterMode::Nearest },
        // Not zero, at which a texture would never count as minified.
        lod_max_clamp: if has_mipmaps { 32.0 } else { 0.25 },
        anisotropy_clamp: if all_smooth { most_anisotropy } else { 1 },
        ..Default::default()
    }
}
