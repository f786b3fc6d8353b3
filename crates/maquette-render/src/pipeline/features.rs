//! The properties of a material that select its shader. All its other properties are uniforms.

use std::sync::LazyLock;

use maquette_scene::{AlphaMode, Factor, Material, Shading, Slot, TextureRef};

/// OpenGL and WebGPU bind at most 16 textures, and seven of those are reserved for the pass.
pub(crate) const MAX_MATERIAL_TEXTURES: usize = 9;

/// The optional lobes of the BSDF, each with its `#if` flag and the factor that switches it on.
///
/// A material extension is a lobe if its first factor is zero by default. Its flag is the last part of its name in
/// capitals, so that of `KHR_materials_sheen` is `SHEEN`.
pub(crate) static LOBES: LazyLock<Vec<(String, Factor)>> = LazyLock::new(|| {
    let extensions = Factor::ALL.chunk_by(|a, b| a.info().extension == b.info().extension);
    let switches = extensions.map(|factors| factors[0]).filter(|first| first.info().default[0] == 0.0);
    let flag = |factor: Factor| Some(factor.info().extension?.splitn(3, '_').last()?.to_ascii_uppercase());
    switches.filter_map(|factor| Some((flag(factor)?, factor))).collect()
});

/// Where the shader finds one slot's texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Map {
    pub slot: Slot,
    pub uv_set: u8,
    pub binding: u8,
    /// Its layer, if the binding is an array that it shares with other maps.
    pub layer: Option<u8>,
    /// Whether the shader filters it anisotropically, because the sampler does not.
    pub anisotropy_in_shader: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Features {
    pub shading: Shading,
    pub alpha_mode: AlphaMode,
    pub double_sided: bool,
    /// Whether the index of refraction or the specular factors differ from glTF's defaults. If not, the shader skips
    /// them, because on Mesa each uniform that a fragment reads costs time.
    pub custom_specular: bool,
    lobes: u32,
    pub maps: Vec<Map>,
}

/// Whether `lobes`, with a bit for each of [`LOBES`], has `lobe`.
pub(crate) fn has_lobe(lobes: u32, lobe: Factor) -> bool {
    LOBES.iter().position(|&(_, factor)| factor == lobe).is_some_and(|bit| lobes >> bit & 1 == 1)
}

impl Features {
    /// `can_draw` says whether a texture's image is available.
    pub fn of(material: &Material, mut can_draw: impl FnMut(&TextureRef) -> bool) -> Self {
        let (shading, alpha_mode, double_sided) = (material.shading, material.alpha_mode, material.double_sided);
        let mut features = Self { shading, alpha_mode, double_sided, ..Self::default() };
        let is_on = |factor| material.factor(factor).iter().any(|&value| value > 0.0);
        for (bit, &(_, factor)) in LOBES.iter().enumerate() {
            let matters = match factor {
                Factor::Thickness => is_on(Factor::Transmission) || is_on(Factor::DiffuseTransmission),
                Factor::Dispersion => is_on(Factor::Transmission) && is_on(Factor::Thickness),
                _ => true,
            };
            features.lobes |= u32::from(shading == Shading::MetallicRoughness && matters && is_on(factor)) << bit;
        }
        let drawn = material.textures().filter(|&(slot, texture)| features.reads(slot) && can_draw(texture));
        let drawn: Vec<_> = drawn.collect();
        features.maps = bindings(&drawn);
        let is_set = |factor: Factor| material.factor(factor) != factor.info().default;
        features.custom_specular = [Factor::Ior, Factor::Specular, Factor::SpecularColor].into_iter().any(is_set)
            || features.maps.iter().any(|map| matches!(map.slot, Slot::Specular | Slot::SpecularColor));
        features
    }

    pub fn has(&self, lobe: Factor) -> bool {
        has_lobe(self.lobes, lobe)
    }

    pub fn map(&self, slot: Slot) -> Option<&Map> {
        self.maps.iter().find(|map| map.slot == slot)
    }

    /// The map that gives colour and alpha, in either shading model.
    pub fn color_map(&self) -> Option<&Map> {
        self.map(Slot::BaseColor).or(self.map(Slot::GlossyDiffuse))
    }

    /// Whether the material, and not only the geometry, decides what shadow is cast.
    pub fn affects_shadow(&self) -> bool {
        self.alpha_mode != AlphaMode::Opaque || self.has(Factor::Transmission)
    }

    /// For each binding, whether it is an array.
    pub fn binding_kinds(&self) -> Vec<bool> {
        let count = self.maps.iter().map(|map| map.binding + 1).max().unwrap_or(0);
        (0..count).map(|binding| self.maps.iter().any(|map| map.binding == binding && map.layer.is_some())).collect()
    }

    fn reads(&self, slot: Slot) -> bool {
        let of_lobe = LOBES.iter().find(|(_, factor)| factor.info().extension == slot.info().extension);
        match slot {
            Slot::BaseColor => self.shading != Shading::SpecularGlossiness,
            Slot::GlossyDiffuse | Slot::SpecularGlossiness => self.shading == Shading::SpecularGlossiness,
            Slot::Normal | Slot::Occlusion | Slot::Emissive => self.shading != Shading::Unlit,
            _ => self.shading == Shading::MetallicRoughness && of_lobe.is_none_or(|&(_, factor)| self.has(factor)),
        }
    }
}

/// Gives each texture its own binding if there are enough. Otherwise the extensions' maps share texture arrays: one for
/// each colour space and wrap mode, or if that is still too many, one for each colour space.
fn bindings(textures: &[(Slot, &TextureRef)]) -> Vec<Map> {
    let assign = |sharing: u8| {
        let (mut keys, mut maps) = (Vec::new(), Vec::<Map>::new());
        for &(slot, texture) in textures {
            let shares = sharing > 0 && slot.info().extension.is_some();
            let key = ((!shares).then_some(slot), slot.info().srgb, (sharing < 2).then_some(texture.sampler.wrap));
            let binding = keys.iter().position(|known| *known == key).unwrap_or_else(|| {
                keys.push(key);
                keys.len() - 1
            }) as u8;
            let layer = shares.then(|| maps.iter().filter(|map| map.binding == binding).count() as u8);
            maps.push(Map { slot, uv_set: texture.uv_set, binding, layer, anisotropy_in_shader: false });
        }
        (keys.len() <= MAX_MATERIAL_TEXTURES).then_some(maps)
    };
    (0..3).find_map(assign).unwrap_or_default()
}
