//! Finds the material libraries of an OBJ, and converts their materials to glTF's model.

use std::io;

use maquette_scene::{
    AlphaMode, Attribute, Blob, Error, Factor, Finding, Id, Material, Primitive, SceneData, Severity, Shading, Slot,
    TextureRef, codes,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::{Definition, Map, definitions, file_path};
use crate::context::Context;
use crate::formats::mesh::maps::{Maps, ScalarMap};
use crate::formats::mesh::text;
use crate::formats::mesh::vertices::{plain_material, set_emission};
use crate::source::{beside, file_name, stem};

/// What a library and each of its materials are charged to the budget.
const ENTRY_BYTES: u64 = 1024;

/// The maps that glTF has no place for, or that would need images of their own.
const MAPS_LEFT_OUT: [&str; 4] = ["map_Ks", "map_Ps", "disp", "decal"];

/// What of a primitive decides how its material is converted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Usage {
    has_uvs: bool,
    has_colors: bool,
}

pub(super) struct Materials<'a> {
    /// By name: the path of the library, and the material's text.
    defined: FxHashMap<Vec<u8>, (String, Blob)>,
    converted: FxHashMap<(Option<&'a [u8]>, Usage), Id<Material>>,
    maps: Maps<'a>,
    is_library_missing: bool,
}

impl<'a> Materials<'a> {
    /// Reads the libraries that the `mtllib` statements name.
    pub fn read(statements: &[&[u8]], context: &'a Context<'a>, data: &mut SceneData) -> Result<Self, Error> {
        let (defined, converted, maps) = (<_>::default(), <_>::default(), Maps::new(context));
        let (mut materials, mut seen) =
            (Self { defined, converted, maps, is_library_missing: false }, FxHashSet::default());
        for stated in statements.iter().filter(|stated| !stated.is_empty() && seen.insert(**stated)) {
            let whole = file_path(stated);
            // A statement has one name with spaces in it, or several names.
            let words: Vec<&str> = whole.split_whitespace().map(|word| word.trim_matches('"')).collect();
            let is_list = words.iter().all(|word| word.to_ascii_lowercase().ends_with(".mtl"));
            for name in if is_list { words } else { vec![whole.as_str()] } {
                materials.add_library(name, context, data)?;
            }
        }
        Ok(materials)
    }

    fn add_library(&mut self, stated: &str, context: &Context, data: &mut SceneData) -> Result<(), Error> {
        context.budget.spend(ENTRY_BYTES)?;
        let failure = match context.files.fetch_file(&[stated], "mtllib", &mut data.findings) {
            Ok(bytes) => return self.define(stated, &bytes, context),
            Err(failure) => failure,
        };
        // The stated path is often that of the artist's machine, or the name that the model had before it was renamed.
        for guess in [file_name(stated), &format!("{}.mtl", stem(context.model_name))] {
            match context.files.read_exactly(&[guess]) {
                Ok((path, bytes)) => {
                    let message = format!("\"{stated}\" is not there; used \"{path}\"");
                    Finding::new(Severity::Warning, codes::FILE_SUBSTITUTED, "mtllib", message)
                        .fold_into(&mut data.findings);
                    return self.define(&path, &bytes, context);
                }
                Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => return Err(failure),
                Err(_) => {}
            }
        }
        self.is_library_missing = true;
        let message = format!("{}; its materials are plain grey", failure.message());
        Finding::new(Severity::Warning, codes::FILE_MISSING, "mtllib", message).fold_into(&mut data.findings);
        Ok(())
    }

    fn define(&mut self, path: &str, library: &Blob, context: &Context) -> Result<(), Error> {
        for (name, Definition(text)) in definitions(library) {
            context.budget.spend(ENTRY_BYTES + text.len() as u64)?;
            self.defined.entry(name.to_vec()).or_insert_with(|| (path.to_owned(), text.to_vec().into()));
        }
        Ok(())
    }

    /// The material called `name`, as it applies to `primitive`.
    pub fn for_primitive(
        &mut self,
        name: Option<&'a [u8]>,
        primitive: &Primitive,
        data: &mut SceneData,
    ) -> Result<Id<Material>, Error> {
        let has = |attribute| primitive.vertices.get(&attribute).is_some();
        let defined = name.and_then(|name| self.defined.get(name)).cloned();
        let has_maps = defined.as_ref().is_some_and(|(_, text)| has_maps(text));
        let usage = Usage { has_uvs: has_maps && has(Attribute::TexCoord(0)), has_colors: has(Attribute::Color(0)) };
        if let Some(&known) = self.converted.get(&(name, usage)) {
            return Ok(known);
        }
        let (mut material, shown) = (plain_material(usage.has_colors), name.map(text::name));
        let place = format!("Material \"{}\"", shown.as_deref().unwrap_or_default());
        if let Some((library, text)) = &defined {
            let definition = Definition(text);
            set_factors(&mut material, definition, usage);
            if usage.has_uvs {
                Textures { definition, library, place: &place, maps: &mut self.maps, data }.apply(&mut material)?;
            }
        } else if name.is_some() && !self.is_library_missing && !self.defined.is_empty() {
            let message = "no material library defines it, so it is plain grey";
            Finding::new(Severity::Warning, codes::MATERIAL_UNDEFINED, place, message).fold_into(&mut data.findings);
        }
        material.name = shown;
        Ok(*self.converted.entry((name, usage)).or_insert(data.add(material)))
    }
}

/// Whether `text` may name a texture. A material that does not is shared by primitives with and without coordinates.
fn has_maps(text: &[u8]) -> bool {
    text.windows(4)
        .any(|word| [b"map_", b"bump", b"norm", b"disp", b"deca"].iter().any(|known| word.eq_ignore_ascii_case(*known)))
}

fn set_factors(material: &mut Material, source: Definition, usage: Usage) {
    // Vertex colours replace the diffuse colour, which scanning programs leave at their default grey.
    if let Some(diffuse) = source.color("Kd").filter(|_| !usage.has_colors) {
        material.set_factor(Factor::BaseColor, &diffuse);
    }
    // `Tr` is transparency, except that some exporters write `Tr 1` for an opaque material.
    let from_transparency = || source.number("Tr").filter(|&amount| amount < 1.0).map(|amount| 1.0 - amount);
    if let Some(opacity) = source.number("d").or_else(from_transparency).filter(|&opacity| opacity < 1.0) {
        let rgb = material.factor(Factor::BaseColor);
        material.set_factor(Factor::BaseColor, &[rgb[0], rgb[1], rgb[2], opacity]);
        material.alpha_mode = AlphaMode::Blend;
    }
    let is_matte = source.color("Ks") == Some([0.0; 3]) || source.number("illum").is_some_and(|model| model < 2.0);
    // This is the inverse of how Blender and maquette write the exponent.
    let from_exponent = source.number("Ns").map(|exponent| 1.0 - (exponent / 1000.0).clamp(0.0, 1.0).sqrt());
    let roughness = source.number("Pr").or(is_matte.then_some(1.0)).or(from_exponent);
    let numbers = [
        (Factor::Roughness, roughness),
        (Factor::Metallic, source.number("Pm")),
        (Factor::Clearcoat, source.number("Pc")),
        (Factor::ClearcoatRoughness, source.number("Pcr").filter(|_| source.number("Pc") > Some(0.0))),
        // Exporters write 1 or 0 for no refraction, which in glTF would remove all reflections.
        (Factor::Ior, source.number("Ni").filter(|&index| index > 1.0 && source.has("Pr"))),
    ];
    for (factor, value) in numbers {
        material.set_factor(factor, value.as_slice());
    }
    if let Some(sheen) = source.color("Ps").filter(|&sheen| sheen != [0.0; 3]) {
        material.set_factor(Factor::SheenColor, &sheen);
        material.set_factor(Factor::SheenRoughness, &[0.5]);
    }
    if let Some(emission) = source.color("Ke") {
        set_emission(material, emission);
    }
    // Many exporters write `illum 0` by default, so alone it does not mean that the author wanted no lighting.
    if source.number("illum") == Some(0.0) && (source.has("Pr") || source.has("map_Kd")) {
        material.shading = Shading::Unlit;
    }
}

/// Gives one material its textures.
struct Textures<'t, 'a> {
    definition: Definition<'t>,
    library: &'t str,
    place: &'t str,
    maps: &'t mut Maps<'a>,
    data: &'t mut SceneData,
}

impl Textures<'_, '_> {
    fn fetch(&mut self, keywords: &[&str]) -> Result<Option<(TextureRef, Map)>, Error> {
        let Some(map) = self.definition.map(keywords) else { return Ok(None) };
        let image = self.maps.fetch(&[&beside(self.library, &map.path), &map.path], self.place, self.data)?;
        Ok(image.map(|image| {
            let mut texture = TextureRef::new(image);
            (texture.transform, texture.sampler.wrap) = (map.transform, [map.wrap; 2]);
            (texture, map)
        }))
    }

    fn scalar(&mut self, keyword: &str, default_channel: usize) -> Result<Option<ScalarMap>, Error> {
        Ok(self.fetch(&[keyword])?.map(|(texture, Map { channel, base_and_gain: [bias, scale], .. })| ScalarMap {
            texture,
            channel: channel.unwrap_or(default_channel),
            scale,
            bias,
            srgb: [false; 2],
        }))
    }

    fn apply(&mut self, material: &mut Material) -> Result<(), Error> {
        if let Some((texture, _)) = self.fetch(&["map_Kd"])? {
            material.set_texture(Slot::BaseColor, Some(texture));
            // Phong exporters leave a stale colour beside a map. Those of the PBR extension mean it as a tint.
            let tint = self.definition.color("Kd").filter(|_| self.definition.has("Pr"));
            material.set_factor(Factor::BaseColor, &tint.unwrap_or([1.0; 3]));
        }
        if let Some((texture, _)) = self.fetch(&["map_Ke"])? {
            material.set_texture(Slot::Emissive, Some(texture));
            if material.factor(Factor::Emissive) == [0.0; 3] {
                set_emission(material, [1.0; 3]);
            }
        }
        let scalars = [self.scalar("map_Pr", 1)?, self.scalar("map_Pm", 2)?];
        self.maps.set_roughness_and_metalness(material, scalars, self.data)?;
        self.set_opacity(material)?;
        self.set_normals(material)?;
        let left_out: Vec<_> = MAPS_LEFT_OUT.into_iter().filter(|map| self.definition.map(&[map]).is_some()).collect();
        if !left_out.is_empty() {
            let message = format!("left out: {}", left_out.join(", "));
            Finding::new(Severity::Warning, codes::CONTENT_LEFT_OUT, self.place, message)
                .fold_into(&mut self.data.findings);
        }
        Ok(())
    }

    fn set_opacity(&mut self, material: &mut Material) -> Result<(), Error> {
        let Some(mut map) = self.scalar("map_d", 3)? else { return Ok(()) };
        let (image, colors) = (map.texture.image, material.texture(Slot::BaseColor).map(|texture| texture.image));
        // An image with no alpha of its own is a grey mask, unless it is the colour map, which some exporters repeat.
        if map.channel == 3 && colors != Some(image) && self.maps.alpha_mode(image, 3, self.data)? == AlphaMode::Opaque
        {
            map.channel = 1;
        }
        let mode = self.maps.alpha_mode(image, map.channel, self.data)?;
        if mode != AlphaMode::Opaque {
            self.maps.set_opacity(material, map, self.data)?;
            // Blender writes `d 0` for a material whose opacity is a map.
            if let &[red, green, blue, 0.0] = material.factor(Factor::BaseColor) {
                material.set_factor(Factor::BaseColor, &[red, green, blue, 1.0]);
                material.alpha_mode = mode;
            }
            material.alpha_mode = material.alpha_mode.max(mode);
        }
        Ok(())
    }

    fn set_normals(&mut self, material: &mut Material) -> Result<(), Error> {
        let mut found = self.fetch(&["norm", "map_Kn"])?;
        if found.is_none()
            && let Some((mut texture, map)) = self.fetch(&["bump", "map_bump"])?
            && let Some(normals) = self.maps.normals_from_bump(texture, self.data)?
        {
            texture.image = normals;
            found = Some((texture, map));
        }
        if let Some((texture, map)) = found {
            material.set_texture(Slot::Normal, Some(texture));
            material.set_factor(Factor::NormalScale, &[map.strength]);
        }
        Ok(())
    }
}
