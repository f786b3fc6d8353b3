//! Reads a cooked file. It is untrusted input, like any other file.

use std::slice::ChunksExact;
use std::sync::Arc;

use maquette_scene::{
    Attribute, Blob, Camera, Channel, Clip, Curve, Error, Factor, Format, GltfSource, Id, Image, Instances, Light,
    LightKind, Material, Mesh, Metadata, MorphTarget, Node, PixelFormat, Pixels, Primitive, Projection, RootSet,
    SceneData, Skin, Slot, Stream, Target, TextureRef, Transform, UvTransform, Variant, Vertices, codes,
};
use rustc_hash::FxHashSet;

use super::records::{self as record, Header, NONE, Record, Section, TABLES};
use crate::codecs::images::blocks;
use crate::context::Context;
use crate::formats::gltf::names::{self, TOPOLOGIES};
use crate::formats::markers;
use crate::limits::exceeded;

#[cold]
fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(format!("this cooked file is damaged: {what}; convert its source again"))
        .with_code(codes::COOKED_FILE_DAMAGED)
}

fn newer(what: impl std::fmt::Display) -> Error {
    Error::new(format!("this cooked file {what}; it needs a newer maquette, or convert its source again"))
        .with_code(codes::COOKED_FILE_TOO_NEW)
}

fn header(file: &[u8]) -> Result<Header, Error> {
    let bytes = file.get(..size_of::<Header>());
    let header: Header = bytemuck::pod_read_unaligned(bytes.ok_or_else(|| damaged("it ends inside its header"))?);
    if header.version != record::VERSION {
        return Err(newer(format_args!("is version {}, and this reads version {}", header.version, record::VERSION)));
    }
    if header.file_len != file.len() as u64 {
        return Err(damaged(format_args!("it should have {} bytes, and has {}", header.file_len, file.len())));
    }
    if !(size_of::<Header>() as u64..=header.file_len).contains(&header.tables_end) {
        return Err(damaged("its tables end outside it"));
    }
    Ok(header)
}

/// Loading leaves the bulk data untouched, so only `check` finds damage in it.
pub(crate) fn verify_bulk(file: &[u8]) -> Result<(), Error> {
    let header = header(file)?;
    let is_intact = crc32fast::hash(&file[header.tables_end as usize..]) == header.bulk_crc;
    if is_intact { Ok(()) } else { Err(damaged("its vertices, keys or pixels do not match their checksum")) }
}

/// The records of each table that have not been consumed yet.
struct Tables<'a> {
    tables: Vec<ChunksExact<'a, u8>>,
    text: &'a str,
    bulk: Blob,
    context: &'a Context<'a>,
    charged: FxHashSet<(usize, usize, u32, u32, Format)>,
}

pub(super) fn read(file: &Blob, context: &Context) -> Result<SceneData, Error> {
    let header = header(file)?;
    let checked = &file[size_of::<Header>()..header.tables_end as usize];
    if crc32fast::hash(checked) != header.tables_crc {
        return Err(damaged("its tables do not match their checksum"));
    }
    let mut tables = Tables {
        tables: vec![[].chunks_exact(1); TABLES.len()],
        text: "",
        bulk: Blob::default(),
        context,
        charged: FxHashSet::default(),
    };
    let (sections, mut end) = (checked.chunks_exact(size_of::<Section>()), 0);
    if sections.len() < header.section_count as usize {
        return Err(damaged("its list of sections is cut short"));
    }
    for section in sections.take(header.section_count as usize).map(bytemuck::pod_read_unaligned::<Section>) {
        let tag = section.tag.escape_ascii();
        if section.offset < end || section.offset.saturating_add(section.len) > header.file_len {
            return Err(damaged(format_args!("section {tag} lies outside its place")));
        }
        end = section.offset + section.len;
        let range = section.offset as usize..end as usize;
        match (section.tag, TABLES.iter().position(|(known, _)| *known == section.tag)) {
            (record::BULK, _) => tables.bulk = file.slice(range).unwrap_or_default(),
            (record::TEXT, _) => {
                tables.text = str::from_utf8(&file[range]).map_err(|_| damaged("its text is not UTF-8"))?
            }
            (_, Some(table)) if (TABLES[table].1 as u64..1 << 16).contains(&section.record_size) => {
                tables.tables[table] = file[range].chunks_exact(section.record_size as usize);
            }
            (_, Some(_)) => {
                return Err(damaged(format_args!("section {tag} has records of {} bytes", section.record_size)));
            }
            _ if section.flags & record::REQUIRED != 0 => {
                return Err(newer(format_args!("needs a section called {tag}")));
            }
            _ => {}
        }
    }
    let mut data = tables.scene()?;
    expand_unreadable(&mut data, context)?;
    Ok(data)
}

/// Decompresses BC7 and BC5 to RGBA if the caller's GPU does not support them.
fn expand_unreadable(data: &mut SceneData, context: &Context) -> Result<(), Error> {
    let all = data.images.iter_mut().filter_map(|image| image.pixels.as_mut());
    for pixels in all.filter(|pixels| matches!(pixels.format, PixelFormat::Bc7 | PixelFormat::Bc5)) {
        if context.loader.block_format.as_ref().is_none_or(|choose| choose() == Some(PixelFormat::Bc7)) {
            break;
        }
        context.budget.spend(PixelFormat::Rgba8.byte_len(pixels.width, pixels.height))?;
        *pixels = blocks::decompress(pixels)?;
    }
    Ok(())
}

fn id<T>(index: u32) -> Option<Id<T>> {
    (index != NONE).then(|| Id::new(index as usize))
}

fn pick<T: Copy>(all: &[T], place: impl Into<u32>) -> Result<T, Error> {
    all.get(place.into() as usize).copied().ok_or_else(|| newer("holds a kind of value that is not known"))
}

impl Tables<'_> {
    #[inline]
    fn next<R: Record>(&mut self) -> Result<R, Error> {
        match self.tables[R::TABLE].next() {
            Some(bytes) => Ok(bytemuck::pod_read_unaligned(&bytes[..size_of::<R>()])),
            None => Err(damaged(format_args!("section {} has too few records", TABLES[R::TABLE].0.escape_ascii()))),
        }
    }

    /// Builds `count` items, each from the next record of type `R`. It never allocates for more records than the table
    /// has.
    #[inline]
    fn list<R: Record, T>(
        &mut self,
        count: u32,
        mut make: impl FnMut(&mut Self, R) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let most = self.context.limits.items;
        let room = self.tables[R::TABLE].len().min(count as usize);
        if room > most {
            return Err(exceeded("items in a list", room as u64, "items", most as u64));
        }
        if room > 16 {
            self.context.budget.spend(room as u64 * size_of::<T>() as u64)?;
        }
        let mut items = Vec::with_capacity(room);
        if room > 1024 {
            crate::memory::prefer_huge_pages(items.spare_capacity_mut());
        }
        for _ in 0..count {
            let record = self.next()?;
            items.push(make(self, record)?);
        }
        Ok(items)
    }

    /// Builds an item from each record of a whole table.
    fn all<R: Record, T>(&mut self, make: impl FnMut(&mut Self, R) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        self.list(self.tables[R::TABLE].len().try_into().unwrap_or(NONE), make)
    }

    fn words<T>(
        &mut self,
        count: u32,
        mut make: impl FnMut(&mut Self, u32) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.list(count, |tables, word: record::Word| make(tables, word.value))
    }

    fn word(&mut self) -> Result<u32, Error> {
        self.next().map(|word: record::Word| word.value)
    }

    fn ids<T>(&mut self, count: u32) -> Result<Vec<Id<T>>, Error> {
        self.words(count, |_, index| Ok(Id::new(index as usize)))
    }

    fn floats(&mut self, count: u32) -> Result<Vec<f32>, Error> {
        self.words(count, |_, bits| Ok(f32::from_bits(bits)))
    }

    #[inline]
    fn text(&mut self, len: u32) -> Result<Option<String>, Error> {
        if len == NONE {
            return Ok(None);
        }
        let (text, rest) = self.text.split_at_checked(len as usize).ok_or_else(|| damaged("it has too little text"))?;
        self.text = rest;
        Ok(Some(text.into()))
    }

    #[inline]
    fn metadata(&mut self, entries: u32) -> Result<Metadata, Error> {
        let mut metadata = Metadata::default();
        for _ in 0..entries {
            let entry: record::Entry = self.next()?;
            match (self.text(entry.name)?, self.text(entry.json)?.unwrap_or_default()) {
                (Some(name), json) => metadata.add_extension(name, json),
                (None, json) => metadata.set_extras(json),
            }
        }
        Ok(metadata)
    }

    #[inline]
    fn view(&mut self, record: record::Stream) -> Result<Stream, Error> {
        let component = pick(&record::COMPONENTS, record.component)?;
        let format = if record.normalized != 0 {
            Format::normalized(component, record.width)
        } else {
            Format::new(component, record.width)
        };
        let offset = record.offset.try_into().unwrap_or(usize::MAX);
        let stream =
            Stream::new(&self.bulk, offset, record.stride as usize, record.count as usize, format).map_err(damaged)?;
        if record.stride == 0 {
            self.context.limits.allow_unbacked(record.count)?;
        }
        // Charge for each distinct stream, because overlapping or repeating streams could make a small file cause
        // unbounded work.
        let size = u64::from(record.count) * format.size() as u64;
        if size > 4096 && self.charged.insert(stream.identity()) {
            self.context.budget.spend(size)?;
        }
        Ok(stream)
    }

    #[inline]
    fn stream(&mut self) -> Result<Stream, Error> {
        self.next().and_then(|record| self.view(record))
    }

    #[inline]
    fn attributes(&mut self, count: u32) -> Result<Vec<(Attribute, Stream)>, Error> {
        self.list(count, |tables, record: record::Stream| {
            let set = (record.meaning >> 8) as u8;
            let attribute = match record.meaning & 0xFF {
                0 => Attribute::Position,
                1 => Attribute::Normal,
                2 => Attribute::Tangent,
                3 => Attribute::TexCoord(set),
                4 => Attribute::Color(set),
                5 => Attribute::Joints(set),
                6 => Attribute::Weights(set),
                _ => Attribute::from_name(&tables.text(record.meaning >> 8)?.unwrap_or_default()),
            };
            Ok((attribute, tables.view(record)?))
        })
    }

    fn span(&mut self, span: record::Span) -> Result<Blob, Error> {
        let range = usize::try_from(span.offset).ok().zip(usize::try_from(span.offset.saturating_add(span.len)).ok());
        range
            .and_then(|(start, end)| self.bulk.slice(start..end))
            .ok_or_else(|| damaged("an image or a buffer lies outside it"))
    }

    #[inline]
    fn node(&mut self, record: record::Node) -> Result<Node, Error> {
        let mut node = Node::default();
        (node.name, node.metadata) = (self.text(record.name)?, self.metadata(record.metadata)?);
        node.transform = Transform { translation: record.translation, rotation: record.rotation, scale: record.scale };
        (node.parent, node.mesh, node.skin) = (id(record.parent), id(record.mesh), id(record.skin));
        (node.camera, node.light, node.hidden) =
            (id(record.camera), id(record.light), record.flags & record::HIDDEN != 0);
        node.hiding_is_display_only = record.flags & record::HIDING_IS_DISPLAY_ONLY != 0;
        if record.flags & record::HAS_MATRIX != 0 {
            node.matrix = self.floats(16)?.as_chunks().0.try_into().ok().map(Box::new);
        }
        if record.weights > 0 {
            node.weights = self.floats(record.weights)?.into();
        }
        if record.instance_attributes != NONE {
            let mut instances = Instances::default();
            for (attribute, stream) in self.attributes(record.instance_attributes)? {
                match attribute.to_string().as_str() {
                    "TRANSLATION" => instances.translations = Some(stream),
                    "ROTATION" => instances.rotations = Some(stream),
                    "SCALE" => instances.scales = Some(stream),
                    _ => instances.custom.push((attribute, stream)),
                }
            }
            node.instances = Some(Box::new(instances));
        }
        Ok(node)
    }

    #[inline]
    fn primitive(&mut self, record: record::Primitive) -> Result<Primitive, Error> {
        let metadata = self.metadata(record.metadata)?;
        let vertices = Vertices::from_iter(self.attributes(record.attributes)?);
        let mut primitive = Primitive::new(vertices, (record.has_indices != 0).then(|| self.stream()).transpose()?);
        (primitive.metadata, primitive.material) = (metadata, id(record.material));
        primitive.topology = pick(&TOPOLOGIES, record.topology)?;
        primitive.targets =
            self.words(record.targets, |tables, count| tables.attributes(count).map(Vertices::from_iter))?;
        primitive.variants = self.words(record.variants, |tables, variant| {
            Ok((Id::new(variant as usize), Id::new(tables.word()? as usize)))
        })?;
        Ok(primitive)
    }

    #[inline]
    fn mesh(&mut self, record: record::Mesh) -> Result<Mesh, Error> {
        let mut mesh = Mesh::default();
        (mesh.name, mesh.metadata) = (self.text(record.name)?, self.metadata(record.metadata)?);
        mesh.targets = self.words(record.targets, |tables, name| {
            let mut target = MorphTarget::default();
            (target.name, target.weight) = (tables.text(name)?, f32::from_bits(tables.word()?));
            Ok(target)
        })?;
        mesh.primitives = self.list(record.primitives, Self::primitive)?;
        Ok(mesh)
    }

    /// Factors and textures that a later release added are passed over.
    fn material(&mut self, record: record::Material) -> Result<Material, Error> {
        let mut material = Material::default();
        (material.name, material.metadata) = (self.text(record.name)?, self.metadata(record.metadata)?);
        material.shading = pick(&record::SHADINGS, record.shading)?;
        material.alpha_mode = pick(&record::ALPHA_MODES, record.alpha_mode)?;
        material.double_sided = record.double_sided != 0;
        for _ in 0..record.factors {
            let stored: record::Factor = self.next()?;
            Factor::ALL
                .get(stored.row as usize)
                .into_iter()
                .for_each(|&factor| material.set_factor(factor, &stored.value));
        }
        for _ in 0..record.textures {
            let stored: record::Texture = self.next()?;
            let mut texture = TextureRef::new(Id::new(stored.image as usize));
            let [magnify, minify, mipmaps] = stored.filters.map(|filter| pick(&record::FILTERS, filter));
            (texture.sampler.magnify, texture.sampler.minify, texture.sampler.mipmaps) = (magnify?, minify?, mipmaps?);
            texture.sampler.wrap = [pick(&record::WRAPS, stored.wrap[0])?, pick(&record::WRAPS, stored.wrap[1])?];
            texture.uv_set = stored.uv_set;
            texture.transform = UvTransform { offset: stored.offset, rotation: stored.rotation, scale: stored.scale };
            Slot::ALL.get(stored.row as usize).into_iter().for_each(|&slot| material.set_texture(slot, Some(texture)));
        }
        Ok(material)
    }

    fn image(&mut self, record: record::Image) -> Result<Image, Error> {
        let mut image = Image::default();
        (image.name, image.metadata) = (self.text(record.name)?, self.metadata(record.metadata)?);
        image.path = self.text(record.path)?;
        image.encoded = self.list(record.has_encoded.min(1), Self::span)?.pop();
        if record.levels > 0 {
            let format = pick(&record::PIXEL_FORMATS, record.format)?;
            let mut pixels = Pixels::new(record.width, record.height, format, self.bulk.clone());
            (pixels.levels, pixels.srgb_mipmaps) = (self.list(record.levels, Self::span)?, record.srgb_mipmaps != 0);
            self.context.budget.spend(format.byte_len(record.width, record.height))?;
            if record.width == 0 || record.height == 0 || record.levels > 32 {
                return Err(damaged("an image has no size, or too many levels"));
            }
            image.pixels = Some(pixels);
        }
        Ok(image)
    }

    fn channel(record: record::Channel) -> Result<Channel, Error> {
        let object = record.object as usize;
        let target = match record.kind {
            0 => Target::Translation(Id::new(object)),
            1 => Target::Rotation(Id::new(object)),
            2 => Target::Scale(Id::new(object)),
            3 => Target::Weights(Id::new(object)),
            4 => Target::Visible(Id::new(object)),
            5 => Target::Factor(Id::new(object), pick(Factor::ALL, record.row)?),
            6 => Target::Uv(
                Id::new(object),
                pick(Slot::ALL, record.row)?,
                pick(&record::UV_PROPERTIES, record.property)?,
            ),
            7 => Target::Light(Id::new(object), pick(&record::LIGHT_PROPERTIES, record.property)?),
            8 => Target::Camera(Id::new(object), pick(&record::CAMERA_PROPERTIES, record.property)?),
            9 => Target::Weight(Id::new(object), record.row),
            _ => return Err(newer("animates a kind of property that is not known")),
        };
        Ok(Channel::new(target, record.curve as usize))
    }

    fn clip(&mut self, record: record::Clip) -> Result<Clip, Error> {
        let mut clip = Clip::default();
        (clip.name, clip.metadata) = (self.text(record.name)?, self.metadata(record.metadata)?);
        markers::load(&mut clip);
        clip.curves = self.list(record.curves, |tables, stored: record::Curve| {
            let mut curve =
                Curve::new(tables.stream()?, tables.stream()?, pick(&record::INTERPOLATIONS, stored.interpolation)?);
            curve.interpolation_implied = stored.interpolation_implied != 0;
            Ok(curve)
        })?;
        clip.channels = self.list(record.channels, |_, stored| Self::channel(stored))?;
        Ok(clip)
    }

    fn camera(&mut self, record: record::Camera) -> Result<Camera, Error> {
        let projection = match (record.is_orthographic, record.lens) {
            (0, [y_fov, aspect]) => Projection::Perspective { y_fov, aspect: (aspect != 0.0).then_some(aspect) },
            (_, [x_mag, y_mag]) => Projection::Orthographic { x_mag, y_mag },
        };
        let mut camera = Camera::new(projection, record.near, (record.far != 0.0).then_some(record.far));
        (camera.name, camera.metadata) = (self.text(record.name)?, self.metadata(record.metadata)?);
        Ok(camera)
    }

    fn light(&mut self, record: record::Light) -> Result<Light, Error> {
        let spot = LightKind::Spot { inner_angle: record.angles[0], outer_angle: record.angles[1] };
        let mut light =
            Light::new(pick(&[LightKind::Directional, LightKind::Point, spot], record.kind)?, record.intensity);
        (light.color, light.range) = (record.color, (record.range != 0.0).then_some(record.range));
        (light.name, light.metadata) = (self.text(record.name)?, self.metadata(record.metadata)?);
        Ok(light)
    }

    fn scene(&mut self) -> Result<SceneData, Error> {
        let (mut data, asset) = (SceneData::new(), self.next::<record::Asset>()?);
        data.asset.format = Some(format!("cooked, version {}", record::VERSION));
        (data.origin, data.default_root_set) = (asset.origin, id(asset.default_root_set));
        (data.asset.generator, data.asset.copyright) = (self.text(asset.generator)?, self.text(asset.copyright)?);
        data.asset.extensions_used =
            self.words(asset.extensions_used, |tables, len| Ok(tables.text(len)?.unwrap_or_default()))?;
        data.variants = self.words(asset.variants, |tables, len| {
            let mut variant = Variant::default();
            variant.name = tables.text(len)?.unwrap_or_default();
            Ok(variant)
        })?;
        (data.asset.metadata, data.metadata) = (self.metadata(asset.asset_metadata)?, self.metadata(asset.metadata)?);
        data.nodes = self.all(Self::node)?;
        data.root_sets = self.all(|tables, record: record::RootSet| {
            let mut set = RootSet::default();
            (set.name, set.metadata) = (tables.text(record.name)?, tables.metadata(record.metadata)?);
            set.roots = tables.ids(record.roots)?;
            Ok(set)
        })?;
        data.meshes = self.all(Self::mesh)?;
        data.materials = self.all(Self::material)?;
        data.images = self.all(Self::image)?;
        data.skins = self.all(|tables, record: record::Skin| {
            let mut skin = Skin::default();
            (skin.name, skin.metadata) = (tables.text(record.name)?, tables.metadata(record.metadata)?);
            (skin.joints, skin.skeleton) = (tables.ids(record.joints)?, id(record.skeleton));
            skin.inverse_binds = (record.has_inverse_binds != 0).then(|| tables.stream()).transpose()?;
            Ok(skin)
        })?;
        data.clips = self.all(Self::clip)?;
        data.cameras = self.all(Self::camera)?;
        data.lights = self.all(Self::light)?;
        data.gltf_source = self.source(&mut data)?.map(Arc::new);
        Ok(data)
    }

    fn source(&mut self, data: &mut SceneData) -> Result<Option<GltfSource>, Error> {
        let mut source = GltfSource::default();
        if self.tables[record::Source::TABLE].len() == 0 {
            // A file without this section may still have unknown extensions, but not the objects that they refer to.
            source.unknown_extensions =
                data.asset.extensions_used.iter().filter(|name| names::is_opaque(name)).cloned().collect();
            return Ok((!source.unknown_extensions.is_empty()).then_some(source));
        }
        let record: record::Source = self.next()?;
        source.is_processed = record.flags & record::IS_PROCESSED != 0;
        source.has_unplayed_channels = record.flags & record::HAS_UNPLAYED_CHANNELS != 0;
        source.json_checksum = Some(record.json_crc);
        source.json = self.next().and_then(|span| self.span(span))?;
        source.buffers =
            self.list(record.buffers, |tables, span| Ok(Some(tables.span(span)?).filter(|bytes| !bytes.is_empty())))?;
        source.decoded_views =
            self.list(record.decoded_views, |tables, span| Ok((tables.word()?, tables.span(span)?)))?;
        source.fallback_images = self.words(record.fallback_images, |tables, shown| Ok((shown, tables.word()?)))?;
        source.unknown_extensions =
            self.words(record.unknown_extensions, |tables, len| Ok(tables.text(len)?.unwrap_or_default()))?;
        let mut outcome = Ok(());
        record::for_each_file_index(data, &mut |index| match self.word() {
            Ok(word) => *index = (word != NONE).then_some(word),
            Err(error) => outcome = Err(error),
        });
        outcome.map(|()| Some(source))
    }
}
