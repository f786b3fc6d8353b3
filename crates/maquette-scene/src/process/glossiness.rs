//! Turns specular-glossiness materials into metallic-roughness ones.
//!
//! A metallic-roughness surface of base colour `c` and metalness `m` has the diffuse colour `c (1 - m) (1 - 0.04)`
//! and the specular colour `0.04 (1 - m) + c m`. Taking `c` out of the two leaves a quadratic in `m`.

use glam::{Vec3, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prune;
use crate::model::mipmaps::{code_of_light, light_of_code};
use crate::{
    Attribute, Factor, Finding, Id, Image, Material, PixelFormat, Pixels, SceneData, Severity, Shading, Slot, Target,
    TextureRef, codes, parallel,
};

/// The reflectance of glTF's dielectrics at normal incidence (F0).
const DIELECTRIC_F0: f32 = 0.04;
/// Materials that share images but not factors each need new images. Once the new images have this many times the
/// texels of the originals, plus [`SPARE_TEXELS`], further materials are not converted.
const MAX_GROWTH: u64 = 16;
const SPARE_TEXELS: u64 = 1 << 26;

const SLOTS: [Slot; 2] = [Slot::GlossyDiffuse, Slot::SpecularGlossiness];
const FACTORS: [Factor; 3] = [Factor::GlossyDiffuse, Factor::GlossySpecular, Factor::Glossiness];

/// The base colour and the metalness that come nearest to a diffuse and a specular colour.
fn solve(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    let brightness = |color: Vec3| color.dot(Vec3::new(0.299, 0.587, 0.114));
    let diffuse = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC_F0);
    let (b, c) =
        (brightness(diffuse) + brightness(specular) - 2.0 * DIELECTRIC_F0, DIELECTRIC_F0 - brightness(specular));
    let metallic = if c < 0.0 {
        (((b * b - 4.0 * DIELECTRIC_F0 * c).sqrt() - b) / (2.0 * DIELECTRIC_F0)).clamp(0.0, 1.0)
    } else {
        0.0
    };
    // The sum of both equations gives `c` with no division, so it holds for metals and non-metals alike.
    let metal = if metallic > 0.0 { specular - DIELECTRIC_F0 * (1.0 - metallic) } else { Vec3::ZERO };
    ((diffuse + metal).clamp(Vec3::ZERO, Vec3::ONE), metallic)
}

/// A factor multiplied by an optional sRGB image. The diffuse and the specular input of a material are one each.
#[derive(Clone)]
struct Layer {
    factor: Vec4,
    texture: Option<(TextureRef, Pixels)>,
}

impl Layer {
    fn size(&self) -> [u32; 2] {
        self.texture.as_ref().map_or([0; 2], |(_, pixels)| [pixels.width, pixels.height])
    }

    /// The layer's value at each texel of an image of `size`. Its own image is resampled if it has another size.
    fn resampled(&self, size: [u32; 2]) -> impl Fn(u32, u32) -> Vec4 {
        let texels = self.texture.as_ref().map_or(&[][..], |(_, pixels)| pixels.levels[0].as_chunks::<4>().0);
        let (own, factor) = (self.size(), self.factor);
        let texel = move |x: usize, y: usize| {
            let [r, g, b, a] = texels[y * own[0] as usize + x];
            Vec4::new(light_of_code(r), light_of_code(g), light_of_code(b), f32::from(a) / 255.0)
        };
        let taps = move |at: u32, axis: usize| {
            let place = ((f64::from(at) + 0.5) * f64::from(own[axis]) / f64::from(size[axis]) - 0.5).max(0.0);
            (place as usize, (place as usize + 1).min(own[axis] as usize - 1), place.fract() as f32)
        };
        move |x, y| {
            if texels.is_empty() {
                return factor;
            } else if own == size {
                return factor * texel(x as usize, y as usize);
            }
            let ((left, right, across), (top, bottom, down)) = (taps(x, 0), taps(y, 1));
            let row = |y| texel(left, y).lerp(texel(right, y), across);
            factor * row(top).lerp(row(bottom), down)
        }
    }
}

fn byte(fraction: f32) -> u8 {
    (fraction * 255.0 + 0.5) as u8
}

/// The cache key of a baked image: its slot, its source images and the bits of their factors.
type Recipe = (Slot, [Option<Id<Image>>; 2], [[u32; 4]; 2]);

struct Baker<'a> {
    images: &'a mut Vec<Image>,
    baked: FxHashMap<Recipe, Id<Image>>,
    texels_left: u64,
}

impl Baker<'_> {
    /// Bakes the base colour image or the metallic-roughness image. It gets the texture coordinates and the sampler of
    /// the larger source image.
    fn bake(&mut self, slot: Slot, layers: [&Layer; 2], name: Option<&str>) -> Result<TextureRef, &'static str> {
        let area = |[width, height]: [u32; 2]| u64::from(width) * u64::from(height);
        let larger = layers[usize::from(area(layers[1].size()) > area(layers[0].size()))];
        let (Some((placing, _)), size) = (&larger.texture, larger.size()) else { return Err("it has no image") };
        let sources = layers.map(|layer| layer.texture.as_ref().map(|(texture, _)| texture.image));
        let recipe = (slot, sources, layers.map(|layer| layer.factor.to_array().map(f32::to_bits)));
        if let Some(&image) = self.baked.get(&recipe) {
            return Ok(TextureRef { image, ..*placing });
        }
        self.texels_left = self.texels_left.checked_sub(area(size)).ok_or("it would take too many new images")?;

        let [diffuse, specular] = layers.map(|layer| layer.resampled(size));
        let texel = |x, y| {
            let (diffuse, specular) = (diffuse(x, y), specular(x, y));
            let (color, metallic) = solve(diffuse.truncate(), specular.truncate());
            match slot {
                Slot::BaseColor => {
                    [code_of_light(color.x), code_of_light(color.y), code_of_light(color.z), byte(diffuse.w)]
                }
                _ => [u8::MAX, byte(1.0 - specular.w), byte(metallic), u8::MAX],
            }
        };
        let mut texels = vec![[0; 4]; area(size) as usize];
        parallel::for_each(texels.chunks_mut(size[0] as usize).enumerate(), |(y, row)| {
            row.iter_mut().zip(0..).for_each(|(to, x)| *to = texel(x, y as u32));
        });
        let mut image = Image::from_pixels(Pixels::new(size[0], size[1], PixelFormat::Rgba8, texels.into_flattened()));
        image.name = Some(format!("{}_{}", name.unwrap_or("material"), slot.info().name));
        self.images.push(image);
        let image = *self.baked.entry(recipe).or_insert(Id::new(self.images.len() - 1));
        Ok(TextureRef { image, ..*placing })
    }

    fn layer(&self, material: &Material, slot: Slot, factor: Vec4) -> Result<Layer, &'static str> {
        let texture = material.texture(slot).map(|texture| (*texture, &self.images[texture.image.index()]));
        match texture.map(|(texture, image)| (texture, &image.pixels, &image.encoded)) {
            Some((texture, Some(pixels), _)) if pixels.format == PixelFormat::Rgba8 => {
                Ok(Layer { factor, texture: Some((texture, pixels.clone())) })
            }
            None | Some((_, None, None)) => Ok(Layer { factor, texture: None }),
            _ => Err("one of its images is not decoded to RGBA"),
        }
    }

    /// `is_tinted` says whether the material is used with vertex colours.
    fn convert(&mut self, old: &Material, is_tinted: bool) -> Result<Material, &'static str> {
        let diffuse = self.layer(old, SLOTS[0], Vec4::from_slice(old.factor(Factor::GlossyDiffuse)))?;
        let gloss = Vec3::from_slice(old.factor(Factor::GlossySpecular)).extend(old.scalar(Factor::Glossiness));
        let specular = self.layer(old, SLOTS[1], gloss)?;
        let (mut new, name) = (old.clone(), old.name.as_deref());
        new.shading = Shading::MetallicRoughness;
        // Reset the factors that specular-glossiness ignores, because metallic-roughness would use them.
        for factor in FACTORS.into_iter().chain([Factor::Ior, Factor::Specular, Factor::SpecularColor]) {
            new.set_factor(factor, factor.info().default);
        }
        SLOTS.into_iter().chain([Slot::Specular, Slot::SpecularColor]).for_each(|slot| new.set_texture(slot, None));

        let [own, glossy] = [&diffuse, &specular].map(|layer| layer.texture.as_ref().map(|(texture, _)| *texture));
        let placing = |texture: TextureRef| (texture.uv_set, texture.transform, texture.sampler.wrap);
        let lie_apart = own.zip(glossy).is_some_and(|(own, glossy)| placing(own) != placing(glossy));
        let can_be_metal = solve(Vec3::ZERO, gloss.truncate()).1 > 0.0;
        let (color, metallic, roughness, textures) = if lie_apart || (is_tinted && can_be_metal) {
            // Baking is impossible if the two images use different coordinates, or if vertex colours would then tint
            // the highlights. `KHR_materials_specular` expresses the old material exactly.
            new.set_factor(Factor::SpecularColor, &(gloss.truncate() / DIELECTRIC_F0).to_array());
            new.set_texture(Slot::SpecularColor, glossy);
            let plain = Layer { factor: Vec4::ONE, texture: None };
            let rough = glossy.map(|_| self.bake(Slot::MetallicRoughness, [&plain, &specular], name)).transpose()?;
            (diffuse.factor, 0.0, if rough.is_some() { 1.0 } else { 1.0 - gloss.w }, [own, rough])
        } else if glossy.is_none() && (own.is_none() || !can_be_metal) {
            let (color, metallic) = solve(diffuse.factor.truncate(), gloss.truncate());
            (color.extend(diffuse.factor.w), metallic, 1.0 - gloss.w, [own, None])
        } else {
            let color = self.bake(Slot::BaseColor, [&diffuse, &specular], name)?;
            (Vec4::ONE, 1.0, 1.0, [Some(color), Some(self.bake(Slot::MetallicRoughness, [&diffuse, &specular], name)?)])
        };
        new.set_factor(Factor::BaseColor, &color.to_array());
        new.set_factor(Factor::Metallic, &[metallic]);
        new.set_factor(Factor::Roughness, &[roughness]);
        new.set_texture(Slot::BaseColor, textures[0]);
        new.set_texture(Slot::MetallicRoughness, textures[1]);
        Ok(new)
    }
}

fn used_images(data: &SceneData) -> FxHashSet<Id<Image>> {
    data.materials.iter().flat_map(Material::textures).map(|(_, texture)| texture.image).collect()
}

pub(super) fn to_metallic_roughness(data: &mut SceneData) {
    let animated = data.clips.iter().flat_map(|clip| clip.targets()).filter_map(|target| match target {
        Target::Factor(material, factor) => FACTORS.contains(&factor).then_some(material),
        Target::Uv(material, slot, _) => SLOTS.contains(&slot).then_some(material),
        _ => None,
    });
    let (animated, used_before, old_count) = (animated.collect::<FxHashSet<_>>(), used_images(data), data.images.len());
    let distinct = data.images.iter().filter_map(|image| image.pixels.as_ref().map(|pixels| &pixels.levels[0]));
    let distinct: FxHashSet<_> = distinct.map(|texels| (texels.allocation_id(), texels.range_in_whole())).collect();
    let texels: u64 = distinct.iter().map(|(_, bytes)| bytes.len() as u64 / 4).sum();
    let mut baker = Baker {
        images: &mut data.images,
        baked: FxHashMap::default(),
        texels_left: MAX_GROWTH * texels + SPARE_TEXELS,
    };
    let primitives = data.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let coloured = primitives.filter(|part| part.vertices.get(&Attribute::Color(0)).is_some());
    let tinted = coloured.flat_map(|part| part.material.into_iter().chain(part.variants.iter().map(|pair| pair.1)));
    let (tinted, mut converted) = (tinted.collect::<FxHashSet<_>>(), 0);
    for (index, material) in data.materials.iter_mut().enumerate() {
        if material.shading != Shading::SpecularGlossiness {
            continue;
        }
        let id = Id::new(index);
        let outcome = if animated.contains(&id) {
            Err("a clip animates it")
        } else {
            baker.convert(material, tinted.contains(&id))
        };
        match outcome {
            Ok(new) => (*material, converted) = (new, converted + 1),
            Err(why) => {
                let (place, message) = (format!("materials[{index}]"), format!("stays specular-glossiness: {why}"));
                Finding::new(Severity::Warning, codes::MATERIAL_NOT_CONVERTED, place, message)
                    .fold_into(&mut data.findings);
            }
        }
    }
    let used = used_images(data);
    let stays = |index| used.contains(&Id::new(index)) || (index < old_count && !used_before.contains(&Id::new(index)));
    let replacements: Vec<_> = (0..data.images.len()).map(|index| stays(index).then_some(index)).collect();
    prune::replace::<Image>(data, &replacements);
    prune::report(data, codes::MATERIALS_CONVERTED, "made metallic-roughness", &[("materials", converted)]);
}
