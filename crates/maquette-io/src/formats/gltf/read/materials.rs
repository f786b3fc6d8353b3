//! Materials, read by walking the tables of factors and slots, with the textures and samplers that they name.

use maquette_scene::{AlphaMode, Error, Factor, Id, Material, Sampler, Shading, Slot, TextureRef, UvTransform, codes};

use super::common::{Notes, item, missing};
use crate::Codec;
use crate::formats::gltf::names::{self, BASISU, FILTERS, GLOSSINESS, TEXTURE_TRANSFORM, UNLIT, WEBP, WRAPS, meaning};
use crate::formats::gltf::pointer::material_path;
use crate::json::Value;

pub(crate) fn sampler(json: &Value) -> Sampler {
    let filter = |key| meaning(&FILTERS, json.get(key).index()?);
    let wrap = |key| json.get(key).index().and_then(|code| meaning(&WRAPS, code)).unwrap_or_default();
    let mut sampler = Sampler::default();
    sampler.magnify = filter("magFilter").map(|(filter, _)| filter);
    sampler.minify = filter("minFilter").map(|(filter, _)| filter);
    sampler.mipmaps = filter("minFilter").and_then(|(_, between)| between);
    sampler.wrap = [wrap("wrapS"), wrap("wrapT")];
    sampler
}

/// The images that a texture offers, best first, each with the extension that names it. The core one comes last.
pub(crate) fn image_sources(texture: &Value) -> impl Iterator<Item = (Option<&'static str>, usize)> {
    let source =
        move |extension: Option<&str>| extension.map_or(texture, |name| texture.extension(name)).get("source").index();
    [Some(BASISU), Some(WEBP), None].into_iter().filter_map(move |extension| Some((extension, source(extension)?)))
}

/// A texture, or `None` for one that has no image that this build reads.
pub(super) fn texture(json: &Value, samplers: &[Sampler]) -> Result<Option<TextureRef>, Error> {
    let is_readable = |extension: Option<&str>| extension.and_then(names::codec_of).is_none_or(Codec::is_available);
    let Some((_, image)) = image_sources(json).find(|(extension, _)| is_readable(*extension)) else { return Ok(None) };
    let mut texture = TextureRef::new(Id::new(image));
    if let Some(index) = json.get("sampler").index() {
        texture.sampler = *item(samplers, "samplers", index)?;
    }
    Ok(Some(texture))
}

fn texture_use(info: &Value, textures: &[Option<TextureRef>]) -> Result<Option<TextureRef>, Error> {
    if info.get("index").number() == Some(-1.0) {
        return Ok(None);
    }
    let index = info.get("index").index().ok_or_else(|| missing("index"))?;
    let Some(mut texture) = *item(textures, "textures", index)? else { return Ok(None) };
    let transform = info.extension(TEXTURE_TRANSFORM);
    let uv_set = transform.get("texCoord").index().or(info.get("texCoord").index());
    texture.uv_set = uv_set.map_or(0, |set| set.try_into().unwrap_or(u8::MAX));
    texture.transform = UvTransform {
        offset: transform.get("offset").floats().unwrap_or([0.0; 2]),
        rotation: transform.get("rotation").float().unwrap_or(0.0),
        scale: transform.get("scale").floats().unwrap_or([1.0; 2]),
    };
    Ok(Some(texture))
}

pub(super) fn material(
    json: &Value,
    index: usize,
    textures: &[Option<TextureRef>],
    notes: &mut Notes,
) -> Result<Material, Error> {
    let holder = |extension: Option<&str>| extension.map_or(json, |name| json.extension(name));
    let place = |extension, path| material_path(extension, path).replace('/', ".");
    let mut material = Material::default();
    material.name = json.get("name").string();
    material.double_sided = json.get("doubleSided").is_true();
    material.metadata = notes.metadata(json, names::is_material_extension);
    material.alpha_mode = match json.get("alphaMode").str() {
        Some("MASK") => AlphaMode::Mask,
        Some("BLEND") => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    };
    if json.extension(UNLIT).is_some() {
        material.shading = Shading::Unlit;
    } else if json.extension(GLOSSINESS).is_some() {
        material.shading = Shading::SpecularGlossiness;
    }
    notes.scan_members(json);

    for &factor in Factor::ALL {
        let info = factor.info();
        let value = holder(info.extension).at_path(info.path);
        if !value.is_some() {
            continue;
        }
        let given = if value.number().is_some() { std::slice::from_ref(value) } else { value.items() };
        let numbers: Vec<f32> = given.iter().filter_map(Value::float).collect();
        material.set_factor(factor, &numbers);
        if material.factor(factor) != numbers {
            let code =
                if numbers.len() == info.default.len() { codes::VALUE_NOT_IN_RANGE } else { codes::TYPE_MISMATCH };
            let message = format!("is {value}, which is not allowed; used {:?}", material.factor(factor));
            notes.violation(code, format!("materials[{index}].{}", place(info.extension, info.path)), message);
        }
    }
    for &slot in Slot::ALL {
        let info = slot.info();
        let value = holder(info.extension).at_path(info.path);
        if value.is_some() {
            let texture = texture_use(value, textures);
            material.set_texture(slot, texture.map_err(|error| error.at(place(info.extension, info.path)))?);
        }
    }
    Ok(material)
}
