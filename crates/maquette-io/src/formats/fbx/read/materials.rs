//! Converts Lambert, Phong and the modelling tools' PBR materials to glTF materials.

use glam::Vec3;
use maquette_scene::{
    AlphaMode, Error, Factor, Finding, Id, Material, SceneData, Severity, Shading, Slot, TextureRef, codes,
};
use rustc_hash::FxHashMap;
use ufbx::{MaterialMap, ShaderType};

use super::factors::{self, DEFAULT_COLOR, color, number};
use super::file::{File, extras, name};
use super::images::{Channel, Images, file_texture};
use super::space::{index, is_from_blender};
use super::transparency::{alpha_mode, find_unstated_cut_outs};
use crate::context::Context;

/// Tracks the file's materials, which come first in the scene, and their copies for meshes with other UV set indices.
pub(super) struct Materials {
    /// For each material, the name of the UV set that each texture slot uses. The set's index can differ between
    /// meshes.
    uv_names: Vec<Vec<(Slot, String)>>,
    by_uv_sets: FxHashMap<(usize, Vec<u8>), Id<Material>>,
    is_used: Vec<bool>,
    plain: Option<Id<Material>>,
}

fn uv_set(mesh: &ufbx::Mesh, name: &str) -> u8 {
    mesh.uv_sets.iter().take(256).position(|set| &*set.name == name).unwrap_or(0) as u8
}

/// The index of the UV set that `mesh`'s normal maps use, which is the set that its tangents must match.
pub(super) fn normal_map_uv_set(mesh: &ufbx::Mesh) -> usize {
    let maps = mesh.materials.iter().flat_map(|material| [&material.pbr.normal_map, &material.fbx.bump]);
    maps.filter_map(file_texture).next().map_or(0, |texture| uv_set(mesh, &texture.uv_set).into())
}

impl Materials {
    pub fn convert(file: &File, context: &Context, data: &mut SceneData) -> Result<Self, Error> {
        let (mut images, mut uv_names) = (Images::new(&file.scene, context), Vec::new());
        for source in &file.scene.materials {
            let mut builder = Builder {
                source,
                is_from_blender: is_from_blender(&file.scene),
                images: &mut images,
                data,
                material: Material::default(),
                uv_names: Vec::new(),
                lost: Vec::new(),
            };
            builder.build()?;
            let Builder { material, uv_names: own, mut lost, .. } = builder;
            images.failure.take().map_or(Ok(()), Err)?;
            lost.dedup();
            if !lost.is_empty() {
                let (place, message) =
                    (format!("Material \"{}\"", source.element.name), format!("left out: {}", lost.join(", ")));
                Finding::new(Severity::Warning, codes::FBX_MAP_NOT_CARRIED, place, message)
                    .fold_into(&mut data.findings);
            }
            data.add(material);
            uv_names.push(own);
        }
        drop_undecodable_colors(file, context, data)?;
        find_unstated_cut_outs(data, context);
        show_if_all_are_invisible(data);
        Ok(Self { is_used: vec![false; uv_names.len()], uv_names, by_uv_sets: FxHashMap::default(), plain: None })
    }

    /// The scene's materials for each of the file's.
    pub fn copies(&self) -> Vec<Vec<Id<Material>>> {
        let mut copies = vec![Vec::new(); self.uv_names.len()];
        self.by_uv_sets.iter().for_each(|((source, _), &id)| copies[*source].push(id));
        copies.iter_mut().for_each(|ids| ids.sort_unstable());
        copies
    }

    /// Returns the scene material for `source` on `mesh`. A mesh without a material gets a plain grey one, as in
    /// modelling tools, instead of glTF's metallic default.
    pub fn for_mesh(
        &mut self,
        source: Option<&ufbx::Material>,
        mesh: &ufbx::Mesh,
        data: &mut SceneData,
    ) -> Id<Material> {
        let Some(at) = source.map(|source| index(&source.element)) else {
            let grey =
                || Material::default().with_factor(Factor::BaseColor, &[0.45; 3]).with_factor(Factor::Metallic, &[0.0]);
            return *self.plain.get_or_insert_with(|| data.add(grey().with_factor(Factor::Roughness, &[0.6])));
        };
        let sets: Vec<u8> = self.uv_names[at].iter().map(|(_, name)| uv_set(mesh, name)).collect();
        *self.by_uv_sets.entry((at, sets)).or_insert_with_key(|(_, sets)| {
            let is_taken = std::mem::replace(&mut self.is_used[at], true);
            let id = if is_taken { data.add(data.materials[at].clone()) } else { Id::new(at) };
            for ((slot, _), &set) in self.uv_names[at].iter().zip(sets) {
                data[id].texture_mut(*slot).into_iter().for_each(|texture| texture.uv_set = set);
            }
            id
        })
    }
}

/// A texture replaces its material's colour. If the texture cannot be decoded, this restores the base colour or turns
/// off the emission.
fn drop_undecodable_colors(file: &File, context: &Context, data: &mut SceneData) -> Result<(), Error> {
    if context.loader.decode_images {
        crate::used_images::decode_used(data, context)?;
    }
    for (at, source) in file.scene.materials.iter().enumerate() {
        let used: Vec<_> = data.materials[at].textures().map(|(slot, texture)| (slot, texture.image)).collect();
        for (slot, id) in used {
            let has_header = || data[id].encoded.as_deref().and_then(crate::image_header).is_some();
            if data[id].pixels.is_some() || (!context.loader.decode_images && has_header()) {
                continue;
            }
            if slot == Slot::BaseColor {
                let plain = color(&source.pbr.base_color).unwrap_or(DEFAULT_COLOR);
                let tint = Vec3::from_slice(data.materials[at].factor(Factor::BaseColor));
                data.materials[at].set_factor(Factor::BaseColor, &(plain * tint).to_array());
            } else if slot == Slot::Emissive {
                data.materials[at].set_factor(Factor::Emissive, &[0.0; 3]);
            }
            // The failure has been reported, so drop the bytes to avoid decoding them again.
            if context.loader.decode_images {
                data[id].encoded = None;
            }
        }
    }
    Ok(())
}

/// Makes all materials opaque if all are fully transparent, because some exporters write opacity as transparency.
fn show_if_all_are_invisible(data: &mut SceneData) {
    if !data.materials.is_empty() && data.materials.iter().all(|material| material.factor(Factor::BaseColor)[3] == 0.0)
    {
        for material in &mut data.materials {
            let color = Vec3::from_slice(material.factor(Factor::BaseColor)).extend(1.0);
            material.set_factor(Factor::BaseColor, &color.to_array());
            material.alpha_mode = AlphaMode::Opaque;
        }
        let message =
            "every material is fully transparent, which is taken for the exporter's mistake; they are shown opaque";
        data.findings.push(Finding::new(Severity::Warning, codes::FBX_ALL_TRANSPARENT, "", message));
    }
}

/// A texture that was found, and the name of its UV set.
type Map<'a> = (TextureRef, &'a str);

struct Builder<'a, 'b> {
    source: &'a ufbx::Material,
    is_from_blender: bool,
    images: &'b mut Images<'a>,
    data: &'b mut SceneData,
    material: Material,
    uv_names: Vec<(Slot, String)>,
    lost: Vec<&'static str>,
}

impl<'a> Builder<'a, '_> {
    fn is_classic(&self) -> bool {
        factors::is_classic(self.source)
    }

    fn map(&mut self, map: &'a MaterialMap) -> Option<Map<'a>> {
        let stated = map.texture.as_deref().filter(|_| map.texture_enabled)?;
        match stated.file_textures.len() {
            0 if stated.type_ != ufbx::TextureType::File => self.lost.push("a procedural texture"),
            2.. => self.lost.push("all but the first layer of a texture"),
            _ => {}
        }
        let texture = file_texture(map)?;
        Some((self.images.reference(texture, self.data)?, &texture.uv_set))
    }

    /// Like `map`, but also requires the image to decode, because channel packing needs its pixels.
    fn decoded_map(&mut self, map: &'a MaterialMap) -> Result<Option<Map<'a>>, Error> {
        let Some(map) = self.map(map) else { return Ok(None) };
        Ok(self.images.survey(map.0.image, self.data)?.map(|_| map))
    }

    fn set_map(&mut self, slot: Slot, (texture, uv_name): Map<'_>) {
        self.material.set_texture(slot, Some(texture));
        self.uv_names.retain(|(held, _)| *held != slot);
        self.uv_names.push((slot, uv_name.to_owned()));
    }

    /// Assigns `map`'s texture to `slot`, and returns whether it has a texture.
    fn carry(&mut self, map: &'a MaterialMap, slot: Slot) -> bool {
        self.map(map).map(|map| self.set_map(slot, map)).is_some()
    }

    /// Returns the colour factor for `map`, and assigns its texture to `slot`. In FBX a texture replaces the colour,
    /// but glTF multiplies the two, so the factor is white if there is a texture.
    fn carry_color(&mut self, map: &'a MaterialMap, slot: Slot, default: Vec3) -> Vec3 {
        if self.carry(map, slot) { Vec3::ONE } else { color(map).unwrap_or(default) }
    }

    fn set(&mut self, factor: Factor, value: Option<f32>) {
        self.material.set_factor(factor, value.as_slice());
    }

    fn build(&mut self) -> Result<(), Error> {
        let (source, pbr) = (self.source, &self.source.pbr);
        (self.material.name, self.material.metadata) = (name(&source.element.name), extras(&source.element));
        self.material.double_sided = source.features.double_sided.enabled;
        if source.features.unlit.enabled {
            self.material.shading = Shading::Unlit;
        }
        let base = self.carry_color(&pbr.base_color, Slot::BaseColor, DEFAULT_COLOR)
            * factors::base_weight(source, self.is_from_blender);
        self.opacity(base)?;
        self.metal_and_roughness()?;
        self.normals()?;
        self.emission();
        self.carry(&pbr.ambient_occlusion, Slot::Occlusion);
        self.carry(&pbr.specular_color, Slot::SpecularColor);
        if !self.is_classic() {
            self.layers();
        }
        let others = [
            (&source.fbx.ambient_color, "its ambient map"),
            (&source.fbx.reflection_color, "its reflection map"),
            (&source.fbx.displacement, "its displacement map"),
            (&pbr.displacement_map, "its displacement map"),
            (&pbr.base_factor, "the map of its base weight"),
            (&pbr.transmission_factor, "its transmission map"),
            (&pbr.subsurface_color, "its subsurface map"),
            (&pbr.coat_factor, "its coat map"),
        ];
        let is_opacity = |map: &MaterialMap| std::ptr::eq(map, &pbr.transmission_factor) && self.is_classic();
        let lost: Vec<_> = others
            .iter()
            .filter(|(map, _)| file_texture(map).is_some() && !is_opacity(map))
            .map(|(_, what)| *what)
            .collect();
        self.lost.extend(lost);
        Ok(())
    }

    fn opacity(&mut self, base: Vec3) -> Result<(), Error> {
        let (fbx, pbr) = (&self.source.fbx, &self.source.pbr);
        let maps = if self.is_classic() {
            vec![&fbx.transparency_color, &fbx.transparency_factor]
        } else {
            vec![&pbr.opacity]
        };
        let stated = maps.into_iter().find(|map| file_texture(map).is_some());
        let opacity = if stated.is_some() { 1.0 } else { factors::opacity(self.source) };
        self.material.set_factor(Factor::BaseColor, &base.extend(opacity).to_array());
        self.material.alpha_mode = if opacity < 0.999 { AlphaMode::Blend } else { AlphaMode::Opaque };

        let Some((mask, uv_name)) = stated.map(|map| self.decoded_map(map)).transpose()?.flatten() else {
            return Ok(());
        };
        let has_alpha = self.images.survey(mask.image, self.data)?.is_some_and(|survey| survey.has_alpha);
        let colors = self.material.texture(Slot::BaseColor).copied();
        let is_shared = colors.is_some_and(|colors| colors.image == mask.image);
        let lane = if has_alpha || is_shared { 3 } else { 1 };
        self.material.alpha_mode =
            self.data[mask.image].pixels.as_ref().map_or(AlphaMode::Opaque, |pixels| alpha_mode(pixels, lane));
        if self.material.alpha_mode == AlphaMode::Opaque {
            return Ok(());
        }
        // Alpha-tested surfaces, such as leaves, are usually flat cards that must be visible from both sides.
        self.material.double_sided |= self.material.alpha_mode == AlphaMode::Mask;
        if !is_shared {
            let colors = colors
                .map(|colors| self.images.survey(colors.image, self.data).map(|found| found.map(|_| colors)))
                .transpose()?
                .flatten();
            let [r, g, b] =
                [0, 1, 2].map(|lane| colors.map_or(Channel::Full, |colors| Channel::Of(colors.image, lane)));
            let label = format!("{} colour and opacity", self.source.element.name);
            let image = self.images.pack([r, g, b, Channel::Of(mask.image, lane)], &label, self.data)?;
            if colors.is_none() {
                self.set_map(Slot::BaseColor, (mask, uv_name));
            }
            self.material.texture_mut(Slot::BaseColor).into_iter().for_each(|texture| texture.image = image);
        }
        Ok(())
    }

    fn metal_and_roughness(&mut self) -> Result<(), Error> {
        let pbr = &self.source.pbr;
        // A Phong shininess map is a glossiness map: it is bright where the surface is smooth.
        let is_gloss = self.is_classic() || self.source.features.roughness_as_glossiness.enabled;
        let stated = if is_gloss && !self.is_classic() { &pbr.glossiness } else { &pbr.roughness };
        let (rough, metal) = (self.decoded_map(stated)?, self.decoded_map(&pbr.metalness)?);
        self.set(
            Factor::Roughness,
            if rough.is_some() { Some(1.0) } else { factors::roughness(self.source).or(Some(0.5)) },
        );
        self.set(Factor::Metallic, if metal.is_some() { Some(1.0) } else { number(&pbr.metalness).or(Some(0.0)) });

        let Some((mut texture, uv_name)) = rough.or(metal) else { return Ok(()) };
        // Read roughness from green and metalness from blue. That is correct for greyscale maps, and for maps that are
        // already packed in glTF's layout.
        let green = rough.map_or(Channel::Full, |(map, _)| {
            if is_gloss { Channel::Inverse(map.image, 1) } else { Channel::Of(map.image, 1) }
        });
        let blue = metal.map_or(Channel::Full, |(map, _)| Channel::Of(map.image, 2));
        let fits = green == Channel::Of(texture.image, 1)
            && (blue == Channel::Of(texture.image, 2) || self.material.scalar(Factor::Metallic) == 0.0);
        if !fits {
            let label = format!("{} roughness and metalness", self.source.element.name);
            texture.image = self.images.pack([Channel::Full, green, blue, Channel::Full], &label, self.data)?;
        }
        self.set_map(Slot::MetallicRoughness, (texture, uv_name));
        Ok(())
    }

    /// A bump slot may hold either a normal map or a height map, so the texels are inspected to tell which.
    fn normals(&mut self) -> Result<(), Error> {
        let source = self.source;
        let is_bump = matches!(source.shader_type, ShaderType::E3DsMaxPhysicalMaterial | ShaderType::OpenpbrMaterial);
        if !is_bump && self.carry(&source.pbr.normal_map, Slot::Normal) {
            return Ok(());
        }
        let stated = if is_bump { &source.pbr.normal_map } else { &source.fbx.bump };
        if let Some((mut texture, uv_name)) = self.decoded_map(stated)? {
            let normals = self.images.as_normal_map(&texture, self.data)?;
            if std::mem::replace(&mut texture.image, normals) != normals {
                self.set(Factor::NormalScale, number(&source.fbx.bump_factor).filter(|&factor| factor != 0.0));
            }
            self.set_map(Slot::Normal, (texture, uv_name));
        }
        Ok(())
    }

    fn emission(&mut self) {
        let pbr = &self.source.pbr;
        let is_mapped = file_texture(&pbr.emission_factor).is_some();
        let factor = factors::emission_weight(self.source);
        if factor <= 0.0 {
            return;
        }
        let light = if is_mapped && file_texture(&pbr.emission_color).is_none() {
            color(&pbr.emission_color).unwrap_or(Vec3::ONE)
                * f32::from(self.carry(&pbr.emission_factor, Slot::Emissive))
        } else if file_texture(&pbr.emission_color).is_some() {
            Vec3::splat(factor * f32::from(self.carry(&pbr.emission_color, Slot::Emissive)))
        } else {
            color(&pbr.emission_color).unwrap_or_default() * factor
        };
        factors::emissive(light).into_iter().for_each(|(factor, value)| self.material.set_factor(factor, &value));
    }

    /// Converts the parameters that only PBR materials have: specular, IOR, transmission, clearcoat and sheen.
    fn layers(&mut self) {
        let (pbr, features) = (&self.source.pbr, &self.source.features);
        if self.source.shader_type == ShaderType::BlenderPhong {
            return;
        }
        self.set(Factor::Specular, number(&pbr.specular_factor).filter(|_| features.specular.enabled));
        self.set(Factor::Ior, number(&pbr.specular_ior).filter(|&ior| ior >= 1.0));
        self.set(Factor::Transmission, number(&pbr.transmission_factor).filter(|_| features.transmission.enabled));
        if let Some(coat) = number(&pbr.coat_factor).filter(|&coat| coat > 0.0 && features.coat.enabled) {
            self.set(Factor::Clearcoat, Some(coat));
            self.set(Factor::ClearcoatRoughness, Some(pbr.coat_roughness.value_vec4.x as f32));
        }
        let sheen = color(&pbr.sheen_color).unwrap_or_default() * pbr.sheen_factor.value_vec4.x as f32;
        if features.sheen.enabled && sheen.max_element() > 0.0 {
            self.material.set_factor(Factor::SheenColor, &sheen.to_array());
            self.set(Factor::SheenRoughness, number(&pbr.sheen_roughness));
        }
    }
}
