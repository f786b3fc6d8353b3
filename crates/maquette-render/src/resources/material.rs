//! A material on the GPU: its uniforms, its bind group, and the features of its shader.

use maquette_scene::{AlphaMode, Error, Factor, Material, Shading, Slot, TextureRef, cold_path};

use super::images::Images;
use crate::device::gpu::Gpu;
use crate::pipeline::features::Features;
use crate::pipeline::layouts::{Layouts, sampler_descriptor};

/// The shader's `OPAQUE_ALPHA`.
const OPAQUE_ALPHA: f32 = 0.995;

/// Where a material's alpha is one, leaving vertex colours aside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opacity {
    /// Nowhere.
    Translucent,
    /// At some texels.
    Mixed,
    /// Everywhere.
    Opaque,
}

/// The properties of a transmissive material that cost passes. All are false for other materials.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Glass {
    pub is_rough: bool,
    pub is_tinted: bool,
}

impl Glass {
    fn of(material: &Material, features: &Features) -> Self {
        if !features.has(Factor::Transmission) {
            return Self::default();
        }
        let is_colored = |factor| {
            let color = glam::Vec3::from_slice(material.factor(factor));
            color.min_element() < 0.9 * color.max_element()
        };
        let absorbs = features.has(Factor::Thickness) && is_colored(Factor::AttenuationColor);
        let is_tinted = absorbs || is_colored(Factor::BaseColor) || features.color_map().is_some();
        Self { is_rough: material.scalar(Factor::Roughness) > 0.0, is_tinted }
    }
}

#[derive(Clone)]
pub(crate) struct GpuMaterial {
    pub features: Features,
    pub opacity: Opacity,
    pub glass: Glass,
    pub bind_group: wgpu::BindGroup,
    uniform: wgpu::Buffer,
}

impl GpuMaterial {
    pub fn new(gpu: &Gpu, layouts: &mut Layouts, images: &mut Images, material: &Material) -> Result<Self, Error> {
        let features = features(gpu, images, material);
        let kinds = features.binding_kinds();
        let mut textures = Vec::new();
        for (binding, &is_array) in (0..).zip(&kinds) {
            let maps = features.maps.iter().filter(|map| map.binding == binding);
            let used: Vec<_> =
                maps.filter_map(|map| Some((material.texture(map.slot)?, map.slot.info().srgb))).collect();
            let uses: Vec<_> = used.iter().map(|(texture, srgb)| (texture.image, *srgb)).collect();
            let view = if is_array {
                Some(cold_path(|| images.array(gpu, layouts, uses))?)
            } else {
                images.view(gpu, uses[0])?
            };
            textures.push((view.unwrap_or_else(|| layouts.blank.clone()), layouts.sampler(gpu, used[0].0.sampler)));
        }

        let uniforms = uniforms(material, &features);
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let uniform = gpu.buffer("material", size_of_val(&uniforms[..]) as u64, usage)?;
        gpu.queue.write_buffer(&uniform, 0, bytemuck::cast_slice(&uniforms));
        let resources = textures.iter().flat_map(|(view, sampler)| {
            [wgpu::BindingResource::TextureView(view), wgpu::BindingResource::Sampler(sampler)]
        });
        let bind_group =
            gpu.bind(&layouts.material(gpu, kinds), [uniform.as_entire_binding()].into_iter().chain(resources));
        let (opacity, glass) = (opacity(material, &features, images), Glass::of(material, &features));
        Ok(Self { opacity, glass, features, bind_group, uniform })
    }

    /// Changes this from the material `old` to `new` if only its uniforms differ, and returns whether it did.
    pub fn update(&self, gpu: &Gpu, images: &mut Images, old: &Material, new: &Material) -> bool {
        let source = |(slot, texture): (Slot, &TextureRef)| (slot, texture.image, texture.sampler);
        let alike = old.textures().map(source).eq(new.textures().map(source))
            && features(gpu, images, new) == self.features
            && Glass::of(new, &self.features) == self.glass
            && opacity(new, &self.features, images) == self.opacity;
        if alike {
            gpu.queue.write_buffer(&self.uniform, 0, bytemuck::cast_slice(&uniforms(new, &self.features)));
        }
        alike
    }
}

fn features(gpu: &Gpu, images: &mut Images, material: &Material) -> Features {
    let mut features = Features::of(material, |texture| images.can_draw(gpu, texture.image));
    // Mesa's anisotropic sampler doubles the time of a picture. Filtering only the base colour, in the shader, does
    // not.
    for map in features.maps.iter_mut().filter(|map| matches!(map.slot, Slot::BaseColor | Slot::GlossyDiffuse)) {
        let is_smooth = |texture: &TextureRef| sampler_descriptor(texture.sampler, 16).anisotropy_clamp > 1;
        map.anisotropy_in_shader =
            gpu.adapter.is_software && material.texture(map.slot).is_some_and(is_smooth) && map.layer.is_none();
    }
    features
}

/// Every factor, then two rows for each map's transform: the shader's `Material`.
fn uniforms(material: &Material, features: &Features) -> Vec<[f32; 4]> {
    let padded = |values: &[f32]| std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0));
    let factors = Factor::ALL.iter().map(|&factor| padded(material.factor(factor)));
    let transforms = features.maps.iter().filter_map(|map| material.texture(map.slot));
    factors.chain(transforms.flat_map(|texture| texture.transform.rows().map(|row| padded(&row)))).collect()
}

fn opacity(material: &Material, features: &Features, images: &mut Images) -> Opacity {
    let (factor, slot) = match material.shading {
        Shading::SpecularGlossiness => (Factor::GlossyDiffuse, Slot::GlossyDiffuse),
        _ => (Factor::BaseColor, Slot::BaseColor),
    };
    let texture = features.map(slot).and(material.texture(slot));
    if material.alpha_mode != AlphaMode::Blend {
        Opacity::Opaque
    } else if material.factor(factor)[3] < OPAQUE_ALPHA {
        Opacity::Translucent
    } else if texture.is_none_or(|texture| images.is_opaque(texture.image)) {
        Opacity::Opaque
    } else {
        Opacity::Mixed
    }
}
