//! Composes the path tracer's compute shaders, and builds and keeps their pipelines.

use bytemuck::{Pod, Zeroable};
use maquette_scene::view::ToneMap;
use maquette_scene::{Error, Factor, Slot};
use rustc_hash::FxHashMap;
use wgpu::StorageTextureAccess::{ReadOnly, WriteOnly};
use wgpu::{BindingType, TextureFormat, TextureSampleType};

use super::materials::MaterialsKey;
use crate::device::bind_layout::BindLayout;
use crate::device::gpu::Gpu;
use crate::pipeline::features::LOBES;
use crate::pipeline::keys::LightKinds;
use crate::pipeline::layouts::{self, FILTERED, SAMPLER, texture};
use crate::shaders::compose::{self, wgsl};
use crate::shaders::preprocess::Preprocessor;

const JOB: &str = wgsl!("trace_job");

/// The most that the layouts of one kernel bind.
pub(super) const STORAGE_TEXTURES: u32 = 8;
pub(super) const STORAGE_BUFFERS: u32 = 7;

/// The shader's `Job`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub size: [u32; 2],
    pub seed: u32,
    pub bounces: u32,
    pub near: f32,
    pub far: f32,
    pub lens_radius: f32,
    pub focus: f32,
    pub root: u32,
    pub pyramid: u32,
    pub emitters: u32,
    pub emitter_count: u32,
    pub environment_weight: f32,
    pub emitter_weight: f32,
    pub shows_environment: u32,
    pub casts_shadows: u32,
    pub is_transparent: u32,
    pub light_count: u32,
}

/// What selects the shader that follows paths. It leaves out all that the picture does not use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PathKey {
    pub materials: MaterialsKey,
    pub stack: u32,
    pub texels_width: u32,
    pub has_instances: bool,
    pub has_environment: bool,
    pub has_lights: bool,
    pub has_emitters: bool,
    pub has_ground: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kernel {
    Pack,
    Paths(PathKey),
    Errors,
    Means,
    Filter(ToneMap),
}

/// Group 0 is the pass, 1 the lighting or a kernel's own textures, 2 the job and 3 the sums of the samples.
pub(super) struct Kernels {
    pub pass: BindLayout,
    pub lighting: BindLayout,
    pub job: BindLayout,
    pub sums: BindLayout,
    built: FxHashMap<Kernel, (wgpu::ComputePipeline, BindLayout)>,
}

fn layout<const N: usize>(gpu: &Gpu, types: [BindingType; N]) -> BindLayout {
    layouts::layout(gpu, wgpu::ShaderStages::COMPUTE, types)
}

fn storage(read_only: bool) -> BindingType {
    BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

fn image(access: wgpu::StorageTextureAccess, format: TextureFormat) -> BindingType {
    BindingType::StorageTexture { access, format, view_dimension: wgpu::TextureViewDimension::D2 }
}

impl Kernels {
    pub fn new(gpu: &Gpu) -> Self {
        let (uniform, table) = (layouts::uniform(false), image(ReadOnly, TextureFormat::Rgba32Uint));
        Self {
            pass: layout(gpu, [uniform, table]),
            lighting: layout(gpu, [uniform, texture(FILTERED, false), SAMPLER]),
            job: layout(gpu, [storage(true), table, image(ReadOnly, TextureFormat::R32Uint)]),
            sums: layout(gpu, [false, false, false, false, true].map(storage)),
            built: FxHashMap::default(),
        }
    }

    /// The kernel's pipeline, and the layout of the group that is its own.
    pub fn get(&mut self, gpu: &Gpu, kernel: Kernel) -> Result<(wgpu::ComputePipeline, BindLayout), Error> {
        if let Some(built) = self.built.get(&kernel) {
            return Ok(built.clone());
        }
        let [output, input] = [WriteOnly, ReadOnly].map(|access| image(access, TextureFormat::Rgba32Float));
        let [guides_out, guides_in] = [WriteOnly, ReadOnly].map(|access| image(access, TextureFormat::Rgba32Uint));
        let source = texture(TextureSampleType::Float { filterable: false }, false);
        let own = match kernel {
            Kernel::Pack => layout(gpu, [source, image(WriteOnly, TextureFormat::R32Uint), layouts::uniform(false)]),
            Kernel::Paths(_) => self.lighting.clone(),
            Kernel::Errors => layout(gpu, [output]),
            Kernel::Means => layout(gpu, [output, output, input, input, guides_out]),
            Kernel::Filter(_) => layout(gpu, [output, output, input, input, guides_in, storage(true)]),
        };
        let groups = if kernel == Kernel::Pack { vec![&own] } else { vec![&self.pass, &own, &self.job, &self.sums] };
        let groups: Vec<_> = groups.into_iter().map(|group| Some(&group.raw)).collect();
        let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups, immediate_size: 0 };
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&gpu.device.create_pipeline_layout(&layout)),
            module: &compose::module(gpu, &text(kernel)?),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        gpu.check()?;
        Ok(self.built.entry(kernel).or_insert((pipeline, own)).clone())
    }
}

pub(super) fn text(kernel: Kernel) -> Result<String, Error> {
    let mut shader = Preprocessor::default();
    let tone_map = if let Kernel::Filter(tone_map) = kernel { tone_map } else { ToneMap::None };
    compose::define_output(&mut shader, Some(tone_map), false);
    shader.define("TRACED", true);
    shader.define("ERRORS", kernel == Kernel::Errors);
    shader.define("MEANS", kernel == Kernel::Means);
    let files = match kernel {
        Kernel::Pack => vec![compose::OUTPUT, wgsl!("trace_pack")],
        Kernel::Paths(key) => define_paths(&mut shader, key),
        _ => vec![compose::PASS, compose::OUTPUT, JOB, wgsl!("trace_film")],
    };
    files.into_iter().try_for_each(|file| shader.include(file))?;
    Ok(shader.text)
}

/// Defines the flags and the generated text of the kernel that follows paths, and returns its files.
fn define_paths(shader: &mut Preprocessor, key: PathKey) -> Vec<&'static str> {
    let PathKey { materials, stack, texels_width, .. } = key;
    let lights =
        LightKinds { environment: key.has_environment, punctual: key.has_lights, many: true, ..LightKinds::default() };
    compose::define_lights(shader, lights);
    for (flag, lobe) in LOBES.iter() {
        // The rasteriser's `VOLUME` guesses the way through one, which `MEDIA` follows.
        shader.define(flag, materials.has(*lobe) && *lobe != Factor::Thickness);
    }
    let mapped = [
        ("MAP_NORMAL", Slot::Normal),
        ("MAP_CLEARCOAT_NORMAL", Slot::ClearcoatNormal),
        ("MAP_ANISOTROPY", Slot::Anisotropy),
    ];
    let has_frame = mapped.map(|(flag, slot)| shader.define(flag, materials.maps(slot))).contains(&true);
    let is_see_through = materials.has_alpha || materials.has(Factor::Transmission);
    let flags = [
        ("TANGENT_FRAME", has_frame || materials.has(Factor::Anisotropy)),
        ("MEDIA", materials.has(Factor::Thickness)),
        ("SEE_THROUGH", is_see_through),
        ("GLOSSINESS", materials.has_glossiness),
        ("MORE_UVS", materials.has_more_uvs),
        ("INSTANCES", key.has_instances),
        ("EMITTERS", key.has_emitters),
        ("GROUND", key.has_ground),
    ];
    let always = ["NORMAL", "TANGENT", "COLOR", "CUSTOM_SPECULAR"].map(|flag| (flag, true));
    flags
        .into_iter()
        .chain(always)
        .chain([("SPECULAR_GLOSSINESS", false)])
        .for_each(|(flag, on)| _ = shader.define(flag, on));
    shader.text += &format!("const STACK = {stack};\nconst TEXELS_WIDTH = {texels_width}u;\n{}", materials.text());
    vec![
        compose::PASS,
        compose::LIGHTING,
        compose::BASE_COLOR,
        compose::SURFACE,
        compose::GLOSSINESS,
        compose::BRDF,
        compose::LOBE_LAYERS,
        compose::GROUND_FADE,
        JOB,
        wgsl!("trace_sampling"),
        wgsl!("trace_rays"),
        wgsl!("trace_hits"),
        wgsl!("trace_lights"),
        wgsl!("trace_bsdf"),
        wgsl!("trace_paths"),
    ]
}

/// A buffer that holds `bytes`, to bind as a uniform or as storage.
pub(super) fn constants(gpu: &Gpu, bytes: &[u8]) -> Result<wgpu::Buffer, Error> {
    let buffer = gpu.buffer(
        "constants",
        bytes.len() as u64,
        wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
    )?;
    gpu.queue.write_buffer(&buffer, 0, bytes);
    Ok(buffer)
}

pub(super) fn dispatch(
    encoder: &mut wgpu::CommandEncoder,
    pipeline: &wgpu::ComputePipeline,
    groups: &[&wgpu::BindGroup],
    [across, down]: [u32; 2],
) {
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
    pass.set_pipeline(pipeline);
    (0..).zip(groups).for_each(|(index, &group)| pass.set_bind_group(index, group, &[]));
    pass.dispatch_workgroups(across, down, 1);
}
