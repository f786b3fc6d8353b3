//! The numbers of a material, apart from its maps.

use glam::{DVec3, Vec3};
use maquette_scene::{Factor, Material, Slot};
use ufbx::{MaterialMap, ShaderType};

use super::images::file_texture;

pub(super) const DEFAULT_COLOR: Vec3 = Vec3::splat(0.8);

pub(super) fn is_classic(source: &ufbx::Material) -> bool {
    matches!(source.shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong)
}

pub(super) fn number(map: &MaterialMap) -> Option<f32> {
    map.has_value.then_some(map.value_vec4.x as f32).filter(|number| number.is_finite())
}

pub(super) fn color(map: &MaterialMap) -> Option<Vec3> {
    let color = DVec3::new(map.value_vec4.x, map.value_vec4.y, map.value_vec4.z).as_vec3();
    map.has_value.then_some(color).filter(|color| color.is_finite())
}

/// The opacity of a Lambert or Phong material.
///
/// Maya writes a factor of 1 and puts the transparency in the colour. 3ds Max writes a white colour and puts the
/// transparency in the factor. Other exporters write only one of the two. Most also write `Opacity`, but a value of 1
/// is unreliable because it is the default.
fn classic_opacity(source: &ufbx::Material) -> f32 {
    let stated = ufbx::find_prop(&source.element.props, "Opacity").map(|prop| prop.value_vec4.x as f32);
    let factor = number(&source.fbx.transparency_factor);
    let tint = color(&source.fbx.transparency_color).map(|color| color.element_sum() / 3.0).filter(|&tint| tint > 0.0);
    let transparency = match (factor, tint) {
        (Some(factor), Some(tint)) => factor * tint,
        (Some(alone), None) | (None, Some(alone)) if alone < 1.0 => alone,
        _ => 0.0,
    };
    match stated {
        Some(opacity) if opacity > 0.0 && opacity < 1.0 => opacity,
        Some(1.0..) if transparency >= 1.0 => 1.0,
        _ => 1.0 - transparency,
    }
}

/// Converts the Blinn-Phong exponent to roughness (Walter et al., "Microfacet Models for Refraction", 2007, 5.2).
fn classic_roughness(source: &ufbx::Material) -> f32 {
    let pbr = &source.pbr;
    let shine = color(&pbr.specular_color).map_or(0.0, Vec3::max_element) * number(&pbr.specular_factor).unwrap_or(1.0);
    let exponent =
        number(&source.fbx.specular_exponent).filter(|_| shine > 0.0 || file_texture(&pbr.specular_color).is_some());
    (2.0 / (exponent.unwrap_or(0.0).max(0.0) + 2.0)).powf(0.25)
}

pub(super) fn opacity(source: &ufbx::Material) -> f32 {
    if is_classic(source) {
        classic_opacity(source)
    } else {
        color(&source.pbr.opacity).map_or(1.0, |c| c.element_sum() / 3.0)
    }
}

pub(super) fn roughness(source: &ufbx::Material) -> Option<f32> {
    match source.features.roughness_as_glossiness.enabled {
        _ if is_classic(source) => Some(classic_roughness(source)),
        true => number(&source.pbr.glossiness).map(|glossiness| 1.0 - glossiness),
        false => number(&source.pbr.roughness),
    }
}

/// The factor on the base colour. Blender writes the whole colour, and beside it 0.8, which its own importer ignores.
pub(super) fn base_weight(source: &ufbx::Material, is_from_blender: bool) -> f32 {
    number(&source.pbr.base_factor).filter(|_| !is_from_blender).unwrap_or(1.0)
}

/// The factor on the emissive colour.
pub(super) fn emission_weight(source: &ufbx::Material) -> f32 {
    match number(&source.pbr.emission_factor).unwrap_or(1.0) {
        _ if file_texture(&source.pbr.emission_factor).is_some() => 1.0,
        // OpenPBR's emission is in nits. Map its default of 1000 to an emission of 1.
        nits if source.shader_type == ShaderType::OpenpbrMaterial => nits / 1000.0,
        factor => factor,
    }
}

/// Emitted light as glTF's colour, which is at most 1, and its strength.
pub(super) fn emissive(light: Vec3) -> [(Factor, Vec<f32>); 2] {
    let strength = light.max_element().max(1.0);
    [(Factor::Emissive, (light / strength).to_array().into()), (Factor::EmissiveStrength, vec![strength])]
}

/// The factors that a take can change, as `source` has them. `built` is the scene's material, whose maps replace some.
pub(super) fn animatable(source: &ufbx::Material, built: &Material, is_from_blender: bool) -> Vec<(Factor, Vec<f32>)> {
    let (pbr, is_mapped) = (&source.pbr, |slot| built.texture(slot).is_some());
    let tint = |map: &MaterialMap, slot, default| {
        if is_mapped(slot) && file_texture(map).is_some() { Vec3::ONE } else { color(map).unwrap_or(default) }
    };
    let base = tint(&pbr.base_color, Slot::BaseColor, DEFAULT_COLOR) * base_weight(source, is_from_blender);
    let has_mask = [&source.fbx.transparency_color, &source.fbx.transparency_factor, &pbr.opacity]
        .into_iter()
        .any(|map| file_texture(map).is_some());
    let base = base.extend(if has_mask { 1.0 } else { opacity(source) }).clamp(glam::Vec4::ZERO, glam::Vec4::ONE);
    let mut factors = vec![(Factor::BaseColor, base.to_array().into())];
    factors.extend(emissive(
        (tint(&pbr.emission_color, Slot::Emissive, Vec3::ZERO) * emission_weight(source)).max(Vec3::ZERO),
    ));
    let plain = [
        (Factor::Roughness, roughness(source).unwrap_or(0.5)),
        (Factor::Metallic, number(&pbr.metalness).unwrap_or(0.0)),
    ];
    factors.extend(
        plain
            .into_iter()
            .filter(|_| !is_mapped(Slot::MetallicRoughness))
            .map(|(factor, value)| (factor, vec![value.clamp(0.0, 1.0)])),
    );
    factors
}

/// Whether the material's property called `name` is one of those that [`animatable`] reads, going by its name.
pub(super) fn depends_on(source: &ufbx::Material, name: &str) -> bool {
    let name = name.rsplit('|').next().unwrap_or(name).to_ascii_lowercase();
    let parts =
        ["diffuse", "base", "transparen", "opacity", "alpha", "emis", "emit", "rough", "gloss", "metal", "shininess"];
    let is_layer =
        ["coat", "sheen", "spec", "trans_"].iter().any(|layer| name.contains(layer)) && !name.contains("rough");
    (parts.iter().any(|part| name.contains(part)) && !is_layer) || (is_classic(source) && name == "specularexponent")
}
