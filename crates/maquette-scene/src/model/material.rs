//! Materials and material variants.

use crate::{Factor, Metadata, Slot, TextureRef};

/// A material variant, as in `KHR_materials_variants`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Variant {
    /// Its name in the file.
    pub name: String,
}

/// How a material's alpha is interpreted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Alpha is ignored.
    #[default]
    Opaque,
    /// Alpha testing: fragments with alpha below [`Factor::AlphaCutoff`] are discarded.
    Mask,
    /// Alpha blending.
    Blend,
}

/// A material's shading model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Shading {
    /// glTF's metallic-roughness model, with its extensions.
    #[default]
    MetallicRoughness,
    /// `KHR_materials_pbrSpecularGlossiness`.
    SpecularGlossiness,
    /// `KHR_materials_unlit`: the base colour, with no lighting.
    Unlit,
}

/// A material. The default is glTF's: white, fully rough metal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// Its name in the file.
    pub name: Option<String>,
    /// The shading model, which decides which factors and textures apply.
    pub shading: Shading,
    /// How alpha is interpreted.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
    factors: [f32; FACTOR_STARTS[Factor::ALL.len()]],
    textures: Vec<(Slot, TextureRef)>,
}

/// The offset of each factor in a material's array of components, followed by the array's length.
const FACTOR_STARTS: [usize; Factor::ALL.len() + 1] = {
    let (mut starts, mut row) = ([0; Factor::ALL.len() + 1], 0);
    while row < Factor::ALL.len() {
        starts[row + 1] = starts[row] + Factor::ALL[row].info().default.len();
        row += 1;
    }
    starts
};

impl Material {
    /// The one to four components of `factor`.
    pub fn factor(&self, factor: Factor) -> &[f32] {
        &self.factors[FACTOR_STARTS[factor as usize]..FACTOR_STARTS[factor as usize + 1]]
    }

    /// The first component of `factor`.
    pub fn scalar(&self, factor: Factor) -> f32 {
        self.factor(factor)[0]
    }

    /// Sets the leading components of `factor` from `value`, each clamped to the factor's range. A NaN is ignored.
    pub fn set_factor(&mut self, factor: Factor, value: &[f32]) {
        let [least, greatest] = factor.info().range;
        let numbers = &mut self.factors[FACTOR_STARTS[factor as usize]..FACTOR_STARTS[factor as usize + 1]];
        for (number, given) in numbers.iter_mut().zip(value).filter(|(_, given)| !given.is_nan()) {
            *number = given.clamp(least, greatest);
        }
    }

    /// The builder form of [`Material::set_factor`].
    #[must_use]
    pub fn with_factor(mut self, factor: Factor, value: &[f32]) -> Self {
        self.set_factor(factor, value);
        self
    }

    /// The texture in `slot`, if there is one.
    pub fn texture(&self, slot: Slot) -> Option<&TextureRef> {
        self.textures().find(|(held, _)| *held == slot).map(|(_, texture)| texture)
    }

    /// Mutable access to the texture in `slot`.
    pub fn texture_mut(&mut self, slot: Slot) -> Option<&mut TextureRef> {
        self.textures.iter_mut().find(|(held, _)| *held == slot).map(|(_, texture)| texture)
    }

    /// Every slot that has a texture, in the order of [`Slot`].
    pub fn textures(&self) -> impl ExactSizeIterator<Item = (Slot, &TextureRef)> + Clone {
        self.textures.iter().map(|(slot, texture)| (*slot, texture))
    }

    /// Sets or removes the texture in `slot`.
    pub fn set_texture(&mut self, slot: Slot, texture: Option<TextureRef>) {
        self.textures.retain(|(held, _)| *held != slot);
        if let Some(texture) = texture {
            self.textures.insert(self.textures.partition_point(|(held, _)| *held < slot), (slot, texture));
        }
    }

    /// The builder form of [`Material::set_texture`].
    #[must_use]
    pub fn with_texture(mut self, slot: Slot, texture: TextureRef) -> Self {
        self.set_texture(slot, Some(texture));
        self
    }
}

/// Compares everything except `file_index`.
impl PartialEq for Material {
    fn eq(&self, other: &Self) -> bool {
        let Self { name, shading, alpha_mode, double_sided, metadata, file_index: _, factors, textures } = self;
        (name, shading, alpha_mode, double_sided)
            == (&other.name, &other.shading, &other.alpha_mode, &other.double_sided)
            && (metadata, factors, textures) == (&other.metadata, &other.factors, &other.textures)
    }
}

impl Default for Material {
    fn default() -> Self {
        let mut material = Self {
            name: None,
            shading: Shading::default(),
            alpha_mode: AlphaMode::default(),
            double_sided: false,
            metadata: Metadata::default(),
            file_index: None,
            factors: [0.0; _],
            textures: Vec::new(),
        };
        Factor::ALL.iter().for_each(|&factor| material.set_factor(factor, factor.info().default));
        material
    }
}
