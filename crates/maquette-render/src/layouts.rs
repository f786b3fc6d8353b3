//! The bind group layouts and samplers that all models share.
//!
//! Group 0 is the pass, 1 the lighting, 2 the material and 3 the model's deltas.

use maquette_scene::Sampler;
use rustc_hash::FxHashMap;
use wgpu::{BindingType, ShaderStages, TextureSampleType};

use crate::gpu::{Gpu, whole_view};
use crate::look::sampler_descriptor;

pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

#[derive(Clone)]
pub(crate) struct Layout {
    pub raw: wgpu::BindGroupLayout,
    /// Of each binding, from 0. Only OpenGL, which some platforms lack, reads them.
    #[allow(dead_code)]
    pub types: Vec<BindingType>,
}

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
