//! Writes materials, from the tables of factors and slots, with their textures, samplers and images.

use maquette_scene::{
    AlphaMode, Factor, Id, Image, Material, Sampler, Shading, Slot, Target, TextureRef, UvTransform, Wrap,
};
use rustc_hash::FxHashMap;

use super::document::Document;
use crate::formats::gltf::names::{FILTERS, GLOSSINESS, TEXTURE_TRANSFORM, UNLIT, WRAPS, code};
use crate::formats::gltf::read::materials::{image_sources, sampler};
use crate::formats::gltf::uri;
use crate::formats::write_images::ImageFile;
use crate::json::Value;
use crate::output::companions::Companions;

/// Whether `factor` can be written. Some factors belong to a texture or to a shading model that the material lacks.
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
    pub fn images(&mut self, files: &'a [Option<ImageFile>], mut companions: Option<&mut Companions>) -> Value<'a> {
        let (data, mut list, mut views) = (self.data, Vec::new(), FxHashMap::default());
        let mut is_offered = vec![false; data.images.len()];
        for (_, texture) in data.materials.iter().flat_map(|material| material.textures()) {
            is_offered[texture.image.index()] = true;
        }
        let in_source = self.source_images();
        for (_, image) in self.original.table("textures").iter().flat_map(image_sources) {
            in_source.get(&image).into_iter().for_each(|id| is_offered[id.index()] = true);
        }
        for ((image, file), is_offered) in data.images.iter().zip(files).zip(is_offered) {
            let original = self.original.item("images", image.file_index);
            let is_pinned = self.keeps_indices && original.is_some();
            // An image in WebP or KTX2 is valid only if a texture offers it.
            let file = file.as_ref().filter(|file| file.kind.extension().is_none() || is_offered || is_pinned);
            let extension = file.and_then(|file| file.kind.extension());
            self.image_indices.push((file.is_some() || is_pinned).then_some((list.len(), extension)));
            let Some(file) = file else {
                list.extend(is_pinned.then(|| original.clone()));
                continue;
            };
            let mime_type = file.kind.mime_type().or(original.get("mimeType").str());
            let mut json = self.object(image.name.as_deref(), &image.metadata).with("mimeType", mime_type);
            self.copy_undefined(&mut json, original);
            let is_same =
                |view: &usize| is_pinned && self.original.view_bytes(*view).is_some_and(|held| *held == *file.bytes);
            match (original.get("bufferView").index().filter(is_same), &mut companions) {
                (Some(view), _) => json.set("bufferView", view),
                (None, Some(companions)) => json.set("uri", uri::escape(&file.add_to(companions, image))),
                (None, None) => {
                    let group = self.annotated_view(original.get("bufferView"));
                    let view = views.entry((file.bytes.allocation_id(), file.bytes.range_in_whole(), group));
                    json.set("bufferView", *view.or_insert_with(|| self.buffer.whole_view(file.bytes.clone(), group)));
                    // glTF demands a MIME type for an image in a view.
                    json.set("mimeType", mime_type.unwrap_or(file.kind.foreign_mime_type()));
                }
            }
            list.push(json);
        }
        Value::Array(list)
    }

    /// The image that has each index of the source.
    fn source_images(&self) -> FxHashMap<usize, Id<Image>> {
        let mut ids = FxHashMap::default();
        for (id, image) in self.data.all::<Image>() {
            image.file_index.into_iter().for_each(|index| _ = ids.entry(index as usize).or_insert(id));
        }
        ids
    }

    /// Starts the output with the source's samplers, and with each of its textures that has not lost its image.
    pub fn copy_source_textures(&mut self) {
        let (original, images) = (self.original, self.source_images());
        for source in original.table("samplers") {
            let mut json = sampler_json(sampler(source));
            self.annotate(&mut json, source);
            self.samplers.push(json);
        }
        for source in original.table("textures") {
            let offered = image_sources(source).filter_map(|(stated, image)| {
                let id = images.get(&image)?;
                let (index, extension) = self.image_indices[id.index()]?;
                Some((index, if self.data[*id].encoded.is_none() && self.keeps_indices { stated } else { extension }))
            });
            let offered: Vec<_> = offered.collect();
            let is_kept =
                self.keeps_indices || !offered.is_empty() || self.keeps_unused && image_sources(source).count() == 0;
            self.source_textures.push(is_kept.then_some(self.textures.len()));
            if is_kept {
                let mut json =
                    self.texture_json(&offered, source.get("sampler").index().filter(|at| *at < self.samplers.len()));
                self.annotate(&mut json, source);
                self.textures.push(json);
            }
        }
    }

    /// `offered` has the output index of each image, best first, with the extension that its format needs.
    fn texture_json(&mut self, offered: &[(usize, Option<&'static str>)], sampler: Option<usize>) -> Value<'a> {
        let mut json = Value::object().with("sampler", sampler);
        for &(image, extension) in offered.iter().rev() {
            self.holder(&mut json, extension).set("source", image);
        }
        // Without a PNG or a JPEG to fall back on, a reader needs the extension.
        if !json.get("source").is_some() {
            self.required.extend(offered.first().and_then(|(_, extension)| *extension));
        }
        json
    }

    /// The index of a texture for `texture`. That is the source's, at `reference`, if it has the same image and sampler.
    fn texture(&mut self, texture: &TextureRef, reference: &Value) -> usize {
        let (source, file_index) =
            (self.original.referenced("textures", reference), self.data[texture.image].file_index);
        if image_sources(source).any(|(_, image)| Some(image as u32) == file_index)
            && sampler(self.original.referenced("samplers", source.get("sampler"))) == texture.sampler
            && let Some(index) = reference.index().and_then(|index| self.source_textures[index])
        {
            return index;
        }
        if let Some(&known) = self.new_textures.get(&(texture.image, texture.sampler)) {
            return known;
        }
        let sampler = (texture.sampler != Sampler::default()).then(|| {
            let sampler = sampler_json(texture.sampler);
            let index = self.samplers.iter().position(|known| *known == sampler).unwrap_or(self.samplers.len());
            self.samplers.extend((index == self.samplers.len()).then_some(sampler));
            index
        });
        let offered = self.image_indices[texture.image.index()];
        let json = self.texture_json(offered.as_slice(), sampler);
        self.new_textures.insert((texture.image, texture.sampler), self.textures.len());
        self.textures.push(json);
        self.textures.len() - 1
    }

    fn holder<'v>(&mut self, material: &'v mut Value<'a>, extension: Option<&'a str>) -> &'v mut Value<'a> {
        match extension {
            Some(extension) => self.extension(material, extension),
            None => material,
        }
    }

    pub fn material(&mut self, id: Id<Material>, material: &'a Material) -> Value<'a> {
        let original = self.original.item("materials", material.file_index);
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
            let source = info.extension.map_or(original, |name| original.extension(name)).at_path(info.path);
            let mut used =
                Value::object().with("index", self.texture(texture, source.get("index"))).with("texCoord", uv_set);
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
        let keeps_unused = self.keeps_unused;
        for slot in Slot::ALL.iter().filter(|slot| keeps_unused && material.texture(**slot).is_none()) {
            let info = slot.info();
            let source = info.extension.map_or(original, |name| original.extension(name)).at_path(info.path);
            let texture = self.original.referenced("textures", source.get("index"));
            // An unknown extension or the application may supply the image of a texture that names none.
            if texture.is_some() && image_sources(texture).count() == 0 {
                let index = source.get("index").index().and_then(|index| self.source_textures[index]);
                let mut used = source.clone().with("index", index);
                if used.extension(TEXTURE_TRANSFORM).is_some() {
                    self.extension(&mut used, TEXTURE_TRANSFORM);
                }
                *self.holder(&mut json, info.extension).entry_at(info.path) = used;
            }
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
        self.annotate_material(&mut json, original);
        json
    }
}
