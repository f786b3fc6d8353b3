//! Materials, by walking the tables of factors and slots, and the textures and images that they need.

use maquette_scene::{AlphaMode, Factor, Id, Material, Sampler, Shading, Slot, Target, TextureRef, UvTransform, Wrap};

use super::Document;
use crate::formats::gltf::names::{FILTERS, GLOSSINESS, TEXTURE_TRANSFORM, UNLIT, WRAPS, code};
use crate::formats::gltf::uri;
use crate::formats::write_images::ImageFile;
use crate::json::Value;
use crate::output::companions::Companions;

/// Whether the factor has a place in the file: some are members of a texture, or of a way of shading.
pub(super) fn has_place(material: &Material, factor: Factor) -> bool {
    let info = factor.info();
    let owner = Slot::ALL
        .iter()
        .find(|slot| slot.info().extension == info.extension && info.path.starts_with(slot.info().path));
    owner.is_none_or(|slot| material.texture(*slot).is_some())
        && (info.extension != Some(GLOSSINESS) || material.shading == Shading::SpecularGlossiness)
}

fn sampler_json(sampler: Sampler) -> Value<'static> {
    let wrap = |wrap: Wrap| code(&WRAPS, wrap).filter(|_| wrap != Wrap::Repeat);
    Value::object()
        .with("magFilter", sampler.magnify.and_then(|filter| code(&FILTERS, (filter, None))))
        .with("minFilter", sampler.minify.and_then(|filter| code(&FILTERS, (filter, sampler.mipmaps))))
        .with("wrapS", wrap(sampler.wrap[0]))
        .with("wrapT", wrap(sampler.wrap[1]))
}

impl<'a> Document<'a> {
    pub(super) fn images(
        &mut self,
        files: &'a [Option<ImageFile>],
        mut companions: Option<&mut Companions>,
    ) -> Value<'a> {
        let (mut list, mut views) = (Vec::new(), rustc_hash::FxHashMap::default());
        let is_read: rustc_hash::FxHashSet<usize> = self
            .data
            .materials
            .iter()
            .flat_map(|material| material.textures())
            .map(|(_, texture)| texture.image.index())
            .collect();
        for (index, (image, file)) in self.data.images.iter().zip(files).enumerate() {
            let file = file.as_ref().filter(|file| file.kind.extension().is_none() || is_read.contains(&index));
            self.image_places.push(file.map(|file| (list.len(), file.kind.extension())));
            let Some(file) = file else { continue };
            let mut json = self.object(image.name.as_deref(), &image.metadata).with("mimeType", file.kind.mime_type());
            match &mut companions {
                Some(companions) => json.set("uri", uri::escape(&file.add_to(companions, image))),
                None => {
                    let view = views.entry((file.bytes.allocation_id(), file.bytes.range_in_whole()));
                    json.set("bufferView", *view.or_insert_with(|| self.buffer.image(file.bytes.clone())));
                }
            }
            list.push(json);
        }
        Value::Array(list)
    }

    fn texture(&mut self, texture: &TextureRef) -> usize {
        if let Some(&known) = self.texture_places.get(&(texture.image, texture.sampler)) {
            return known;
        }
        let mut json = Value::object();
        if texture.sampler != Sampler::default() {
            let sampler = sampler_json(texture.sampler);
            let index = self.samplers.iter().position(|known| *known == sampler).unwrap_or(self.samplers.len());
            self.samplers.extend((index == self.samplers.len()).then_some(sampler));
            json.set("sampler", index);
        }
        match self.image_places[texture.image.index()] {
            Some((image, Some(extension))) => {
                self.required.insert(extension);
                self.extension(&mut json, extension).set("source", image);
            }
            place => json.set("source", place.map(|(image, _)| image)),
        }
        self.texture_places.insert((texture.image, texture.sampler), self.textures.len());
        self.textures.push(json);
        self.textures.len() - 1
    }

    fn holder<'v>(&mut self, material: &'v mut Value<'a>, extension: Option<&'a str>) -> &'v mut Value<'a> {
        match extension {
            Some(extension) => self.extension(material, extension),
            None => material,
        }
    }

    pub(super) fn material(&mut self, id: Id<Material>, material: &'a Material) -> Value<'a> {
        let mut json = self.object(material.name.as_deref(), &material.metadata);
        json.set("doubleSided", material.double_sided.then_some(true));
        match material.alpha_mode {
            AlphaMode::Mask => json.set("alphaMode", "MASK"),
            AlphaMode::Blend => json.set("alphaMode", "BLEND"),
            _ => {}
        }
        match material.shading {
            Shading::Unlit => _ = self.extension(&mut json, UNLIT),
            Shading::SpecularGlossiness => _ = self.extension(&mut json, GLOSSINESS),
            _ => {}
        }
        for (slot, texture) in material.textures() {
            let info = slot.info();
            if info.extension == Some(GLOSSINESS) && material.shading != Shading::SpecularGlossiness {
                continue;
            }
            let uv_set = Some(usize::from(texture.uv_set)).filter(|set| *set > 0);
            let mut used = Value::object().with("index", self.texture(texture)).with("texCoord", uv_set);
            let is_animated = crate::formats::gltf::pointer::UV_PROPERTIES
                .iter()
                .any(|(_, property)| self.animated.contains(&Target::Uv(id, slot, *property)));
            if texture.transform != UvTransform::IDENTITY || is_animated {
                let UvTransform { offset, rotation, scale } = texture.transform;
                *self.extension(&mut used, TEXTURE_TRANSFORM) =
                    Value::object().with("offset", offset).with("rotation", rotation).with("scale", scale);
            }
            *self.holder(&mut json, info.extension).entry_at(info.path) = used;
        }
        for &factor in Factor::ALL {
            let (info, numbers) = (factor.info(), material.factor(factor));
            let matters = factor != Factor::AlphaCutoff || material.alpha_mode == AlphaMode::Mask;
            let is_wanted = numbers != info.default && matters || self.animated.contains(&Target::Factor(id, factor));
            if is_wanted && has_place(material, factor) {
                let value = if let [only] = numbers { Value::from(*only) } else { numbers.iter().copied().collect() };
                *self.holder(&mut json, info.extension).entry_at(info.path) = value;
            }
        }
        json
    }
}
