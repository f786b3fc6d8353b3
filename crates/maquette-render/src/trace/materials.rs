//! The materials of a traced picture: their records in the frame table, and the WGSL that reads those.

use std::fmt::Write;

use glam::Vec3;
use maquette_scene::{AlphaMode, Error, Factor, Filter, Id, Image, Material, Shading, Slot, TextureRef, Wrap};

use super::parts::{Parts, UsedMaterial};
use crate::device::gpu::Gpu;
use crate::pipeline::features::{Features, LOBES, has_lobe};
use crate::resources::geometry::tangent_uv_set;
use crate::resources::model::Model;

/// A record has a header, the medium, a texel for each factor, and three for each slot.
const FIRST_FACTOR: usize = 2;
const FIRST_SLOT: usize = FIRST_FACTOR + Factor::ALL.len();
const RECORD_TEXELS: usize = FIRST_SLOT + 3 * Slot::ALL.len();
const MAX_UV_SETS: usize = 4;
/// Thin glass up to this roughness lets light pass straight.
const MAX_PANE_ROUGHNESS: f32 = 0.08;

/// What the vertices and triangles of a part hold because of its material.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Look {
    /// The sets of texture coordinates that it reads. That of its tangents comes first.
    pub uv_sets: Vec<u8>,
    pub needs_tangents: bool,
    pub is_single_sided: bool,
    pub lets_light_through: bool,
    pub has_volume: bool,
    pub emits: bool,
}

/// What any of the materials needs of the shader.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct MaterialsKey {
    /// A bit for each of `LOBES`, and for each slot that has a map.
    pub lobes: u32,
    pub slots: u32,
    pub has_alpha: bool,
    pub has_glossiness: bool,
    pub has_more_uvs: bool,
}

impl MaterialsKey {
    pub fn has(&self, lobe: Factor) -> bool {
        has_lobe(self.lobes, lobe)
    }

    pub fn maps(&self, slot: Slot) -> bool {
        self.slots >> slot as u32 & 1 == 1
    }

    /// The shader's `Material`, a function that reads one, and a function for each slot.
    pub fn text(&self) -> String {
        let (mut fields, mut reads, mut functions) = (String::new(), String::new(), String::new());
        let mut field = |name: &str, width: usize, texel: usize| {
            let _ = write!(fields, "{name}: {},", ["f32", "vec2f", "vec3f", "vec4f"][width - 1]);
            let _ = write!(reads, "frame_floats(at + {texel}u).{},", &"xyzw"[..width]);
        };
        (FIRST_FACTOR..)
            .zip(Factor::ALL)
            .for_each(|(at, factor)| field(factor.info().name, factor.info().default.len(), at));
        for &slot in Slot::ALL {
            let (name, at, is_srgb) = (slot.info().name, FIRST_SLOT + 3 * slot as usize, slot.info().srgb);
            let absent = match slot {
                Slot::Normal | Slot::ClearcoatNormal => "vec4f(0.5, 0.5, 1.0, 1.0)",
                Slot::Anisotropy => "vec4f(1.0, 0.5, 1.0, 1.0)",
                _ => "vec4f(1.0)",
            };
            let mut value = absent.to_owned();
            if self.maps(slot) {
                value = format!("sample_map(in.material + {at}u, in, {is_srgb}, {absent})");
            }
            if self.maps(slot) && absent != "vec4f(1.0)" {
                field(&format!("{name}_u"), 4, at);
                field(&format!("{name}_v"), 4, at + 1);
            }
            let _ = writeln!(functions, "fn map_{name}(in: Varyings) -> vec4f {{ return {value}; }}");
        }
        format!(
            "const MATERIAL_TEXELS = {RECORD_TEXELS}u;\nstruct Material {{{fields}}}\n\
             fn material_at(at: u32) -> Material {{ return Material({reads}); }}\n{functions}"
        )
    }
}

/// An image as the rasteriser holds it.
#[derive(Clone, PartialEq)]
pub(super) struct Source {
    pub view: wgpu::TextureView,
    pub model: usize,
    pub image: Id<Image>,
}

/// A map of a material: the slot that the shader reads it from, and its index among the images.
struct Map<'a> {
    slot: Slot,
    texture: &'a TextureRef,
    image: usize,
}

pub(super) struct Materials<'a> {
    used: &'a [UsedMaterial<'a>],
    features: Vec<Features>,
    maps: Vec<Vec<Map<'a>>>,
    pub looks: Vec<Look>,
    /// About what luminance each emits.
    pub radiances: Vec<f32>,
    pub images: Vec<Source>,
    pub key: MaterialsKey,
}

impl<'a> Materials<'a> {
    pub fn of(gpu: &Gpu, models: &mut [Model], parts: &'a Parts<'a>) -> Result<Self, Error> {
        let (features, maps, looks, radiances, images, key) = Default::default();
        let mut all = Self { used: &parts.materials, features, maps, looks, radiances, images, key };
        for &UsedMaterial { material, model, .. } in &parts.materials {
            let features = Features::of(material, |texture| models[model].images.can_draw(gpu, texture.image));
            let mut maps = Vec::new();
            // The traced light has its own occlusion, and a volume its own thickness.
            let slots = features
                .maps
                .iter()
                .map(|map| map.slot)
                .filter(|slot| !matches!(slot, Slot::Occlusion | Slot::Thickness));
            for (slot, texture) in slots.filter_map(|slot| Some((slot, material.texture(slot)?))) {
                let Some(view) = models[model].images.view(gpu, (texture.image, slot.info().srgb))? else { continue };
                let source = Source { view, model, image: texture.image };
                let image = all.images.iter().position(|known| *known == source).unwrap_or_else(|| {
                    all.images.push(source);
                    all.images.len() - 1
                });
                maps.push(Map {
                    slot: if slot == Slot::GlossyDiffuse { Slot::BaseColor } else { slot },
                    texture,
                    image,
                });
            }
            all.add(material, features, maps);
        }
        Ok(all)
    }

    fn add(&mut self, material: &Material, features: Features, maps: Vec<Map<'a>>) {
        let tangent_set = tangent_uv_set(material);
        let mut uv_sets = Vec::from_iter(tangent_set);
        for map in &maps {
            if !uv_sets.contains(&map.texture.uv_set) && uv_sets.len() < MAX_UV_SETS {
                uv_sets.push(map.texture.uv_set);
            }
            self.key.slots |= 1 << map.slot as u32;
        }
        for (bit, &(_, lobe)) in LOBES.iter().enumerate() {
            self.key.lobes |= u32::from(features.has(lobe)) << bit;
        }
        self.key.has_alpha |= features.alpha_mode != AlphaMode::Opaque;
        self.key.has_glossiness |= features.shading == Shading::SpecularGlossiness;
        self.key.has_more_uvs |= uv_sets.len() > 2;
        let peak = Vec3::from_slice(material.factor(Factor::Emissive)).max_element()
            * material.scalar(Factor::EmissiveStrength);
        // Most of an emissive map is black.
        let lit_share = if features.map(Slot::Emissive).is_some() { 0.25 } else { 1.0 };
        let radiance = if features.shading == Shading::Unlit { 0.0 } else { peak * lit_share };
        self.looks.push(Look {
            uv_sets,
            needs_tangents: tangent_set.is_some(),
            is_single_sided: !material.double_sided && !features.has(Factor::Thickness),
            lets_light_through: features.affects_shadow(),
            has_volume: features.has(Factor::Thickness),
            emits: radiance > 0.0,
        });
        self.radiances.push(radiance);
        self.features.push(features);
        self.maps.push(maps);
    }

    /// The records. `places` has the first texel and the size of each image, and
    /// `densities` has the probability of a light sample for each unit of each material's area.
    pub fn table(&self, places: &[[u32; 3]], densities: &[f32]) -> Vec<[u32; 4]> {
        let mut table = vec![[0; 4]; self.used.len() * RECORD_TEXELS];
        for (index, record) in table.chunks_exact_mut(RECORD_TEXELS).enumerate() {
            let (UsedMaterial { material, scale, .. }, features) = (&self.used[index], &self.features[index]);
            let dispersion = if features.has(Factor::Dispersion) { material.scalar(Factor::Dispersion) } else { 0.0 };
            record[0] = [flags(material, features), densities[index].to_bits(), dispersion.to_bits(), 0];
            record[1] = if index == 0 { words(&[0.0, 0.0, 0.0, 1.0]) } else { medium(material, *scale) };
            for (texel, &factor) in record[FIRST_FACTOR..].iter_mut().zip(Factor::ALL) {
                *texel = words(value_of(material, features, factor));
            }
            for Map { slot, texture, image } in &self.maps[index] {
                let set = self.looks[index].uv_sets.iter().position(|&set| set == texture.uv_set).unwrap_or(0);
                let wraps = |wrap: Wrap| {
                    u32::from(texture.sampler.wrap[0] == wrap) | u32::from(texture.sampler.wrap[1] == wrap) << 1
                };
                let is_nearest = texture.sampler.magnify == Some(Filter::Nearest);
                let sampling =
                    set as u32 | wraps(Wrap::Clamp) << 2 | wraps(Wrap::Mirror) << 4 | u32::from(is_nearest) << 6;
                let ([u, v], [first, width, height]) = (texture.transform.rows(), places[*image]);
                record[FIRST_SLOT + 3 * *slot as usize..][..3].copy_from_slice(&[
                    words(&u),
                    words(&v),
                    [first, width, height, sampling],
                ]);
            }
        }
        table
    }
}

fn words(values: &[f32]) -> [u32; 4] {
    std::array::from_fn(|lane| values.get(lane).map_or(0, |value| value.to_bits()))
}

/// All materials share one shader, so a factor that this one does not use must have its default.
fn value_of<'a>(material: &'a Material, features: &Features, factor: Factor) -> &'a [f32] {
    let is_glossy = features.shading == Shading::SpecularGlossiness;
    let is_unused = LOBES.iter().any(|&(_, lobe)| lobe == factor && !features.has(lobe));
    match factor {
        Factor::BaseColor if is_glossy => material.factor(Factor::GlossyDiffuse),
        _ if is_unused => factor.info().default,
        _ => material.factor(factor),
    }
}

/// The shader's `IS_UNLIT` and those after it.
fn flags(material: &Material, features: &Features) -> u32 {
    let has_volume = features.has(Factor::Thickness);
    let is_smooth = material.scalar(Factor::Roughness) <= MAX_PANE_ROUGHNESS || material.scalar(Factor::Ior) == 1.0;
    let flags = [
        features.shading == Shading::Unlit,
        features.shading == Shading::SpecularGlossiness,
        features.alpha_mode == AlphaMode::Mask,
        features.alpha_mode == AlphaMode::Blend,
        has_volume,
        features.has(Factor::Transmission) && !has_volume && is_smooth,
    ];
    flags.into_iter().rfold(0, |bits, is_set| bits << 1 | u32::from(is_set))
}

/// What the volume absorbs for each metre, by Beer's law, and its index of refraction.
fn medium(material: &Material, scale: f32) -> [u32; 4] {
    let color = Vec3::from_slice(material.factor(Factor::AttenuationColor)).clamp(Vec3::splat(1e-20), Vec3::ONE);
    let absorption = -color.ln() / (material.scalar(Factor::AttenuationDistance) * scale).max(1e-12);
    let index = Some(material.scalar(Factor::Ior)).filter(|&index| index >= 1.0).unwrap_or(1e4);
    words(&absorption.extend(index).to_array())
}
