//! Converts UsdPreviewSurface materials.

use std::rc::Rc;

use maquette_scene::{AlphaMode, Error, Factor, Id, Material, SceneData, Slot, TextureRef};
use rustc_hash::FxHashMap;

use super::network::{Input, Shader};
use super::textures::{Texture, Textures};
use crate::context::Context;
use crate::formats::mesh::maps::ScalarMap;
use crate::formats::mesh::vertices::{plain_material, set_emission};
use crate::formats::usd::stage::{Prim, Stage};

/// A new material is compared with at most this many of the same name and colour, to find an equal one.
const MOST_COMPARED: usize = 64;

/// A material, and the primvars that it reads from a mesh.
pub(super) struct Look {
    /// It is equal for equal looks.
    pub number: usize,
    pub material: Material,
    /// The name of each set of texture coordinates.
    pub uv_names: Vec<String>,
    pub color_primvar: Option<String>,
    pub opacity_primvar: Option<String>,
}

impl Look {
    /// What USD shows without a material.
    fn of_display_color() -> Self {
        let [color_primvar, opacity_primvar] = ["displayColor", "displayOpacity"].map(|name| Some(name.to_owned()));
        Self { number: 0, material: plain_material(false), uv_names: Vec::new(), color_primvar, opacity_primvar }
    }

    fn contents(&self) -> impl PartialEq {
        (&self.material, &self.uv_names, &self.color_primvar, &self.opacity_primvar)
    }
}

/// What tells most materials apart.
type Digest = (Option<String>, Vec<u32>, Option<usize>);

fn digest(material: &Material) -> Digest {
    let color = material.factor(Factor::BaseColor).iter().map(|part| part.to_bits()).collect();
    (material.name.clone(), color, material.textures().next().map(|(_, texture)| texture.image.index()))
}

pub(super) struct Materials<'s> {
    textures: Textures<'s>,
    context: &'s Context<'s>,
    by_prim: FxHashMap<Option<usize>, Rc<Look>>,
    /// Each instance has material prims of its own, and these let them share the results.
    looks: FxHashMap<Digest, Vec<Rc<Look>>>,
    materials: FxHashMap<Digest, Vec<Id<Material>>>,
}

impl<'s> Materials<'s> {
    pub fn new(stage: &'s Stage<'s>, context: &'s Context<'s>) -> Self {
        let (by_prim, looks, materials) = Default::default();
        Self { textures: Textures::new(stage, context), context, by_prim, looks, materials }
    }

    /// The look of a material prim, or of geometry that has none.
    pub fn look(&mut self, prim: Option<Prim<'s>>, data: &mut SceneData) -> Result<Rc<Look>, Error> {
        if let Some(known) = self.by_prim.get(&prim.map(|prim| prim.id)) {
            return Ok(known.clone());
        }
        self.context.budget.spend(4096)?;
        let mut look = Look::of_display_color();
        if let Some(surface) = prim.and_then(preview_surface) {
            look = Look { material: Material::default(), color_primvar: None, opacity_primvar: None, ..look };
            Conversion { surface, look: &mut look, textures: &mut self.textures, data }.run()?;
        }
        (look.number, look.material.name) = (self.by_prim.len(), prim.map(Prim::label));
        let alike = self.looks.entry(digest(&look.material)).or_default();
        let known = alike.iter().rev().take(MOST_COMPARED).find(|known| known.contents() == look.contents()).cloned();
        let look = known.unwrap_or_else(|| {
            alike.push(Rc::new(look));
            alike[alike.len() - 1].clone()
        });
        Ok(self.by_prim.entry(prim.map(|prim| prim.id)).or_insert(look).clone())
    }

    /// Adds `material` to the scene, unless an equal one is there.
    pub fn intern(&mut self, material: Material, data: &mut SceneData) -> Id<Material> {
        let alike = self.materials.entry(digest(&material)).or_default();
        alike.iter().rev().take(MOST_COMPARED).copied().find(|&known| data[known] == material).unwrap_or_else(|| {
            alike.push(data.add(material));
            alike[alike.len() - 1]
        })
    }
}

/// The UsdPreviewSurface of a material, for any renderer. If it has only other shaders, that is reported.
fn preview_surface(material: Prim<'_>) -> Option<Shader<'_>> {
    let mut outputs = material.property_names("outputs:");
    outputs.retain(|name| name.ends_with(":surface"));
    outputs.sort_by_key(|name| name.len());
    let shaders = Vec::from_iter(outputs.iter().filter_map(|name| Some(Input::of(material, name).source?.0)));
    let preview = shaders.iter().copied().find(|shader| shader.is("UsdPreviewSurface"));
    shaders.first().filter(|_| preview.is_none()).into_iter().for_each(|shader| shader.report_unknown());
    preview
}

struct Conversion<'a, 's> {
    surface: Shader<'s>,
    look: &'a mut Look,
    textures: &'a mut Textures<'s>,
    data: &'a mut SceneData,
}

impl Conversion<'_, '_> {
    fn run(&mut self) -> Result<(), Error> {
        let surface = self.surface;
        let [red, green, blue] = match self.primvar("diffuseColor") {
            Some((name, fallback)) => {
                self.look.color_primvar = Some(name);
                fallback.unwrap_or([0.18; 3])
            }
            None => self.color("diffuseColor", Slot::BaseColor, [0.18; 3])?,
        };
        self.look.material.set_factor(Factor::BaseColor, &[red, green, blue]);
        self.opacity()?;
        let emission = self.color("emissiveColor", Slot::Emissive, [0.0; 3])?;
        set_emission(&mut self.look.material, emission);

        let ior = surface.input("ior").number().unwrap_or(1.5).max(1.0);
        self.look.material.set_factor(Factor::Ior, &[ior]);
        let (roughness, mut metalness) = (self.scalar("roughness", Factor::Roughness, 0.5)?, None);
        if surface.input("useSpecularWorkflow").number() == Some(1.0) {
            // The colour is the reflectance at normal incidence, and a scene's multiplies the one that the IOR gives.
            let reflectance = ((ior - 1.0) / (ior + 1.0)).powi(2).max(1e-3);
            let color = self.color("specularColor", Slot::SpecularColor, [0.0; 3])?;
            self.look.material.set_factor(Factor::SpecularColor, &color.map(|part| part / reflectance));
            self.look.material.set_factor(Factor::Metallic, &[0.0]);
        } else {
            metalness = self.scalar("metallic", Factor::Metallic, 0.0)?;
        }
        self.report_if_apart(roughness.map(|map| map.texture), metalness);
        self.textures.maps.set_roughness_and_metalness(&mut self.look.material, [roughness, metalness], self.data)?;

        let coat = self.scalar("clearcoat", Factor::Clearcoat, 0.0)?;
        self.set_channel(coat, Slot::Clearcoat, 0, Some(Factor::Clearcoat))?;
        if self.look.material.scalar(Factor::Clearcoat) > 0.0 {
            let roughness = self.scalar("clearcoatRoughness", Factor::ClearcoatRoughness, 0.01)?;
            self.set_channel(roughness, Slot::ClearcoatRoughness, 1, Some(Factor::ClearcoatRoughness))?;
        }
        self.occlusion()?;
        self.normals()?;
        if surface.input("displacement").source.is_some() {
            surface.0.not_carried("displacement was left out");
        }
        Ok(())
    }

    fn texture(&mut self, name: &str) -> Result<Option<Texture>, Error> {
        self.textures.read(&self.surface.input(name), &mut self.look.uv_names, self.data)
    }

    /// The name of the primvar that feeds the input `name`, and the value for a mesh that lacks it.
    fn primvar<const N: usize>(&self, name: &str) -> Option<(String, Option<[f32; N]>)> {
        let (reader, _) = self.surface.input(name).source?;
        Some((reader.primvar()?.to_owned(), reader.input("fallback").numbers()))
    }

    /// Puts the texture of a colour input in `slot`, and returns the factor.
    fn color(&mut self, name: &str, slot: Slot, fallback: [f32; 3]) -> Result<[f32; 3], Error> {
        let plain = self.surface.input(name).numbers().unwrap_or(fallback);
        let Some(source) = self.texture(name)? else { return Ok(plain) };
        let maps = [0, 1, 2].map(|lane| source.map(lane, true));
        let is_unbounded = slot != Slot::BaseColor;
        let is_factor =
            |map: &ScalarMap| ScalarMap { scale: if is_unbounded { 1.0 } else { map.scale }, ..*map }.is_plain();
        if source.channel.is_none() && maps.iter().all(is_factor) {
            self.look.material.set_texture(slot, Some(source.texture));
            return Ok(maps.map(|map| map.scale));
        }
        let packed = self.textures.maps.pack([Some(maps[0]), Some(maps[1]), Some(maps[2]), None], self.data)?;
        self.look.material.set_texture(slot, packed);
        Ok(if packed.is_some() { [1.0; 3] } else { plain })
    }

    /// Sets `factor` to the value of a scalar input, and returns the input's map.
    fn scalar(&mut self, name: &str, factor: Factor, fallback: f32) -> Result<Option<ScalarMap>, Error> {
        self.look.material.set_factor(factor, &[self.surface.input(name).number().unwrap_or(fallback)]);
        Ok(self.texture(name)?.map(|source| source.map(0, false)))
    }

    /// Gives `slot` a texture that has `map` in `channel`. If there is a `factor`, it takes the map's scale.
    fn set_channel(
        &mut self,
        map: Option<ScalarMap>,
        slot: Slot,
        channel: usize,
        factor: Option<Factor>,
    ) -> Result<(), Error> {
        let Some(map) = map else { return Ok(()) };
        let fits = map.channel == channel && map.is_plain() && (factor.is_some() || map.scale == 1.0);
        let channels = std::array::from_fn(|lane| (lane == channel).then_some(map));
        let texture = if fits { Some(map.texture) } else { self.textures.maps.pack(channels, self.data)? };
        self.look.material.set_texture(slot, texture);
        if let Some(factor) = factor.filter(|_| texture.is_some()) {
            self.look.material.set_factor(factor, &[if fits { map.scale } else { 1.0 }]);
        }
        Ok(())
    }

    fn opacity(&mut self) -> Result<(), Error> {
        let (mut opacity, mut map) = (self.surface.input("opacity").number().unwrap_or(1.0), None);
        match self.primvar("opacity") {
            Some((name, fallback)) => (self.look.opacity_primvar, [opacity]) = (Some(name), fallback.unwrap_or([1.0])),
            None => map = self.texture("opacity")?.map(|source| source.map(0, false)),
        }
        self.report_if_apart(self.look.material.texture(Slot::BaseColor).copied(), map);
        let material = &mut self.look.material;
        match map {
            Some(map) => self.textures.maps.set_opacity(material, map, self.data)?,
            None => material.set_factor(Factor::BaseColor, &[f32::NAN, f32::NAN, f32::NAN, opacity]),
        }
        let threshold = self.surface.input("opacityThreshold").number().unwrap_or(0.0);
        if map.is_some() || opacity < 1.0 || (threshold > 0.0 && self.look.opacity_primvar.is_some()) {
            material.alpha_mode = if threshold > 0.0 { AlphaMode::Mask } else { AlphaMode::Blend };
        }
        if material.alpha_mode == AlphaMode::Mask {
            material.set_factor(Factor::AlphaCutoff, &[threshold]);
        }
        // A scene multiplies the alpha of the base colour's texture in, and USD does so only if it is connected.
        if let Some(colors) = material.texture(Slot::BaseColor).filter(|_| map.is_none() && opacity < 1.0) {
            let channels = std::array::from_fn(|lane| (lane < 3).then(|| ScalarMap::new(*colors, lane)));
            if self.textures.maps.alpha_mode(colors.image, 3, self.data)? != AlphaMode::Opaque {
                material.set_texture(Slot::BaseColor, self.textures.maps.pack(channels, self.data)?);
            }
        }
        Ok(())
    }

    fn occlusion(&mut self) -> Result<(), Error> {
        let Some(mut map) = self.texture("occlusion")?.map(|source| source.map(0, false)) else { return Ok(()) };
        // A scale and a bias that leave white as it is are a strength.
        if (map.scale + map.bias - 1.0).abs() < 1e-5 && (0.0..=1.0).contains(&map.scale) {
            self.look.material.set_factor(Factor::OcclusionStrength, &[map.scale]);
            (map.scale, map.bias) = (1.0, 0.0);
        }
        self.set_channel(Some(map), Slot::Occlusion, 0, None)
    }

    /// A scene's normal maps have the scale 2 and the bias -1. Many exporters mean those, and state neither.
    fn normals(&mut self) -> Result<(), Error> {
        let Some(Texture { texture, scale: [x, y, z, _], bias, .. }) = self.texture("normal")? else { return Ok(()) };
        let (scale, bias) = ([x, y, z], [bias[0], bias[1], bias[2]]);
        let mut texture = Some(texture);
        if x == y && z == 2.0 && bias == [-x / 2.0, -y / 2.0, -1.0] {
            self.look.material.set_factor(Factor::NormalScale, &[x / 2.0]);
        } else if bias != [0.0; 3] || scale != [1.0; 3] {
            let channel = |lane: usize| {
                let map = ScalarMap::new(texture.filter(|_| lane < 3)?, lane);
                Some(ScalarMap { scale: scale[lane] / 2.0, bias: (bias[lane] + 1.0) / 2.0, ..map })
            };
            texture = self.textures.maps.pack(std::array::from_fn(channel), self.data)?;
        }
        self.look.material.set_texture(Slot::Normal, texture);
        Ok(())
    }

    /// Reports two maps that must share one texture in a scene, if their coordinates differ.
    fn report_if_apart(&self, first: Option<TextureRef>, second: Option<ScalarMap>) {
        let place = |texture: TextureRef| (texture.uv_set, texture.transform);
        if first.zip(second).is_some_and(|(first, second)| place(first) != place(second.texture)) {
            self.surface
                .0
                .not_carried("two maps that a scene packs into one image now share the first one's coordinates");
        }
    }
}
