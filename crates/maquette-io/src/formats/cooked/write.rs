//! Writes a cooked file. Each function mirrors one of the reader's, field for field.

use std::ops::Range;

use maquette_scene::{
    Attribute, Blob, Camera, Channel, Clip, Error, Factor, GltfSource, Id, Image, Light, LightKind, Material, Mesh,
    Metadata, Node, Primitive, Processing, Projection, Scene, SceneData, Stream, Target, Vertices, sort, upload_plan,
};
use rustc_hash::FxHashMap;

use super::records::{self as record, ALIGNMENT, NONE, Record, TABLES};
use crate::Writer;
use crate::formats::format::{Contents, Subject};
use crate::formats::gltf::original::{self, Original};
use crate::formats::gltf::{quantize, repair};
use crate::formats::report::Report;
use crate::formats::{markers, write_images};
use crate::json::Value;
use crate::output::companions::Companions;

pub(super) fn encode<'a>(
    subject: Subject<'a>,
    writer: &Writer,
    _: &mut Companions,
    report: &mut Report,
) -> Result<Contents<'a>, Error> {
    let original = Original::new(subject.scene.gltf_source.as_deref(), &writer.limits)?;
    // With unknown extensions, the vertices stay as they are. The renderer then prepares them when it loads the file.
    let keeps_indices = original::keeps_indices(subject.scene, &original, writer)?;
    let mut data = if keeps_indices { subject.scene.clone().edit() } else { with_tangents(subject.scene)? };
    if writer.quantize {
        repair::make_valid(&mut data, false, report);
        quantize::quantize(&mut data, report);
        data = data.build()?.edit();
    }
    markers::store(&mut data, report);
    write_images::cook(&mut data, writer, report)?;
    if !keeps_indices {
        make_fetchable(&mut data)?;
    }
    let source = original.source.map(|source| stored_source(source, original, keeps_indices));
    Ok(Contents::Parts(write(data, source)))
}

/// The part of a glTF source that a cooked file stores. All of the buffers are needed only if every index is kept, and
/// the data behind data URIs is in the file already.
fn stored_source(source: &GltfSource, original: Original, keeps_indices: bool) -> GltfSource {
    let mut stored = source.clone();
    if !keeps_indices {
        (stored.buffers, stored.decoded_views) = (Vec::new(), original.views_of_unused_data());
    }
    let mut json = original.root;
    for table in ["buffers", "images"] {
        if !json.get(table).items().is_empty()
            && let Value::Array(items) = json.entry(table)
        {
            let is_embedded = |item: &&mut Value| item.get("uri").str().is_some_and(|uri| uri.starts_with("data:"));
            items.iter_mut().filter(is_embedded).for_each(|item| item.remove("uri"));
        }
    }
    stored.json = json.to_string().into_bytes().into();
    stored
}

/// Returns `scene` with the tangents that the renderer would otherwise generate at load time.
fn with_tangents(scene: &Scene) -> Result<SceneData, Error> {
    let mut processing = Processing::default();
    processing.tangents = true;
    Ok(scene.clone().process(&processing)?.edit())
}

/// Repacks the vertices and indices that a GPU cannot fetch as they are. Data that primitives share stays shared.
fn make_fetchable(data: &mut SceneData) -> Result<(), Error> {
    let (mut vertices, mut indices, mut originals) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
    for primitive in data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let plan = upload_plan(primitive);
        if plan.repacked.is_empty() && plan.repacked_indices.is_none() {
            continue;
        }
        // Keep the original alive, so that no other stream can reuse the addresses in the cache keys.
        let before = primitive.clone();
        let key = (before.indices.as_ref().map(Stream::identity), before.topology, before.vertices.len());
        primitive.indices = indices.entry(key).or_insert_with(|| plan.indices(&before)).clone();
        primitive.topology = plan.topology;
        let key: Vec<_> = before.vertices.iter().map(|(name, stream)| (name.clone(), stream.identity())).collect();
        let repack = || Vertices::from_layout(&plan.layout, &plan.vertex_buffers(&before), before.vertices.len());
        for (name, stream) in vertices.entry(key).or_insert_with(repack).clone()?.iter() {
            primitive.vertices.insert(name.clone(), stream.clone());
        }
        originals.push(before);
    }
    Ok(())
}

#[derive(Default)]
struct Tables {
    tables: Vec<Vec<u8>>,
    text: Vec<u8>,
    /// Each piece of bulk data, with the table and the byte where its offset is to go.
    claims: Vec<(Blob, usize, usize)>,
}

fn id<T>(id: Option<Id<T>>) -> u32 {
    id.map_or(NONE, |id| id.index() as u32)
}

fn place<T: PartialEq>(all: &[T], value: T) -> u32 {
    all.iter().position(|known| *known == value).map_or(NONE, |place| place as u32)
}

impl Tables {
    fn put<R: Record>(&mut self, record: R) {
        self.tables[R::TABLE].extend_from_slice(bytemuck::bytes_of(&record));
    }

    /// For a record that starts with the offset of `bytes`.
    fn put_claim<R: Record>(&mut self, bytes: &Blob, record: R) {
        self.claims.push((bytes.clone(), R::TABLE, self.tables[R::TABLE].len()));
        self.put(record);
    }

    fn words(&mut self, values: impl IntoIterator<Item = u32>) -> u32 {
        values.into_iter().map(|value| self.put(record::Word { value })).count() as u32
    }

    fn text(&mut self, text: Option<&str>) -> u32 {
        self.text.extend_from_slice(text.unwrap_or_default().as_bytes());
        text.map_or(NONE, |text| text.len() as u32)
    }

    fn texts<'a>(&mut self, texts: impl Iterator<Item = &'a String>) -> u32 {
        let lens: Vec<u32> = texts.map(|text| self.text(Some(text))).collect();
        self.words(lens)
    }

    fn metadata(&mut self, metadata: &Metadata) -> u32 {
        let extras = metadata.extras().map(|json| (None, json));
        let entries = extras.into_iter().chain(metadata.extensions().map(|(name, json)| (Some(name), json)));
        let each = entries.map(|(name, json)| {
            let entry = record::Entry { name: self.text(name), json: self.text(Some(json)) };
            self.put(entry);
        });
        each.count() as u32
    }

    fn stream(&mut self, stream: &Stream, meaning: u32) {
        let format = stream.format();
        let record = record::Stream {
            offset: 0,
            stride: stream.stride() as u32,
            count: stream.len() as u32,
            component: place(&record::COMPONENTS, format.component) as u8,
            width: format.width,
            normalized: format.normalized.into(),
            reserved: 0,
            meaning,
        };
        self.put_claim(stream.bytes(), record);
    }

    fn attributes<'a>(&mut self, attributes: impl Iterator<Item = (&'a Attribute, &'a Stream)>) -> u32 {
        let each = attributes.map(|(attribute, stream)| {
            let (kind, detail) = match attribute {
                Attribute::Position => (0, 0),
                Attribute::Normal => (1, 0),
                Attribute::Tangent => (2, 0),
                Attribute::TexCoord(set) => (3, u32::from(*set)),
                Attribute::Color(set) => (4, u32::from(*set)),
                Attribute::Joints(set) => (5, u32::from(*set)),
                Attribute::Weights(set) => (6, u32::from(*set)),
                other => (7, self.text(Some(&other.to_string().chars().take(1 << 20).collect::<String>()))),
            };
            self.stream(stream, kind | detail << 8);
        });
        each.count() as u32
    }

    fn node(&mut self, node: &Node) {
        let (name, metadata) = (self.text(node.name.as_deref()), self.metadata(&node.metadata));
        self.words(node.matrix.iter().flat_map(|matrix| matrix.as_flattened()).map(|number| number.to_bits()));
        let weights = self.words(node.weights.iter().map(|weight| weight.to_bits()));
        let instance_attributes = node.instances.as_ref().map_or(NONE, |instances| {
            let names = ["TRANSLATION", "ROTATION", "SCALE"].map(Attribute::from_name);
            let placing = names.iter().zip([&instances.translations, &instances.rotations, &instances.scales]);
            let placing = placing.filter_map(|(name, stream)| Some((name, stream.as_ref()?)));
            self.attributes(placing.chain(instances.custom.iter().map(|(name, stream)| (name, stream))))
        });
        self.put(record::Node {
            name,
            metadata,
            translation: node.transform.translation,
            rotation: node.transform.rotation,
            scale: node.transform.scale,
            parent: id(node.parent),
            mesh: id(node.mesh),
            skin: id(node.skin),
            camera: id(node.camera),
            light: id(node.light),
            flags: u32::from(node.hidden) * record::HIDDEN
                + u32::from(node.matrix.is_some()) * record::HAS_MATRIX
                + u32::from(node.hiding_is_display_only) * record::HIDING_IS_DISPLAY_ONLY,
            weights,
            instance_attributes,
        });
    }

    fn primitive(&mut self, primitive: &Primitive) {
        let (metadata, attributes) = (self.metadata(&primitive.metadata), self.attributes(primitive.vertices.iter()));
        primitive.indices.iter().for_each(|indices| self.stream(indices, 0));
        for target in &primitive.targets {
            let count = self.attributes(target.iter());
            self.words([count]);
        }
        self.words(primitive.variants.iter().flat_map(|&(variant, material)| [id(Some(variant)), id(Some(material))]));
        self.put(record::Primitive {
            metadata,
            topology: primitive.topology as u32,
            material: id(primitive.material),
            attributes,
            has_indices: primitive.indices.is_some().into(),
            targets: primitive.targets.len() as u32,
            variants: primitive.variants.len() as u32,
        });
    }

    fn mesh(&mut self, mesh: &Mesh) {
        let (name, metadata) = (self.text(mesh.name.as_deref()), self.metadata(&mesh.metadata));
        for target in &mesh.targets {
            let name = self.text(target.name.as_deref());
            self.words([name, target.weight.to_bits()]);
        }
        mesh.primitives.iter().for_each(|primitive| self.primitive(primitive));
        self.put(record::Mesh {
            name,
            metadata,
            targets: mesh.targets.len() as u32,
            primitives: mesh.primitives.len() as u32,
        });
    }

    fn material(&mut self, material: &Material) {
        let (name, metadata) = (self.text(material.name.as_deref()), self.metadata(&material.metadata));
        let stated = Factor::ALL.iter().filter(|factor| material.factor(**factor) != factor.info().default);
        let factors = stated.map(|&factor| {
            let value = std::array::from_fn(|lane| material.factor(factor).get(lane).copied().unwrap_or(0.0));
            self.put(record::Factor { row: factor as u32, value });
        });
        let factors = factors.count() as u32;
        for (slot, texture) in material.textures() {
            let sampler = texture.sampler;
            self.put(record::Texture {
                row: slot as u32,
                image: id(Some(texture.image)),
                uv_set: texture.uv_set,
                filters: [sampler.magnify, sampler.minify, sampler.mipmaps]
                    .map(|filter| place(&record::FILTERS, filter) as u8),
                wrap: sampler.wrap.map(|wrap| place(&record::WRAPS, wrap) as u16),
                offset: texture.transform.offset,
                rotation: texture.transform.rotation,
                scale: texture.transform.scale,
            });
        }
        self.put(record::Material {
            name,
            metadata,
            shading: place(&record::SHADINGS, material.shading),
            alpha_mode: place(&record::ALPHA_MODES, material.alpha_mode),
            double_sided: material.double_sided.into(),
            factors,
            textures: material.textures().len() as u32,
        });
    }

    fn image(&mut self, image: &Image) {
        let (name, metadata) = (self.text(image.name.as_deref()), self.metadata(&image.metadata));
        let (path, pixels) = (self.text(image.path.as_deref()), image.pixels.as_ref());
        for bytes in image.encoded.iter().chain(pixels.iter().flat_map(|pixels| &pixels.levels)) {
            self.span(bytes);
        }
        self.put(record::Image {
            name,
            metadata,
            path,
            has_encoded: image.encoded.is_some().into(),
            width: pixels.map_or(0, |pixels| pixels.width),
            height: pixels.map_or(0, |pixels| pixels.height),
            format: pixels.map_or(0, |pixels| place(&record::PIXEL_FORMATS, pixels.format)),
            levels: pixels.map_or(0, |pixels| pixels.levels.len() as u32),
            srgb_mipmaps: pixels.is_some_and(|pixels| pixels.srgb_mipmaps).into(),
        });
    }

    fn channel(&mut self, channel: &Channel) {
        let (kind, object, row, property) = match channel.target {
            Target::Translation(node) => (0, node.index(), 0, 0),
            Target::Rotation(node) => (1, node.index(), 0, 0),
            Target::Scale(node) => (2, node.index(), 0, 0),
            Target::Weights(node) => (3, node.index(), 0, 0),
            Target::Visible(node) => (4, node.index(), 0, 0),
            Target::Factor(material, factor) => (5, material.index(), factor as u16, 0),
            Target::Uv(material, slot, property) => {
                (6, material.index(), slot as u16, place(&record::UV_PROPERTIES, property))
            }
            Target::Light(light, property) => (7, light.index(), 0, place(&record::LIGHT_PROPERTIES, property)),
            Target::Camera(camera, property) => (8, camera.index(), 0, place(&record::CAMERA_PROPERTIES, property)),
            Target::Weight(node, index) => (9, node.index(), index, 0),
            _ => (u8::MAX, 0, 0, 0),
        };
        self.put(record::Channel {
            curve: channel.curve as u32,
            object: object as u32,
            kind,
            property: property as u8,
            row,
        });
    }

    fn clip(&mut self, clip: &Clip) {
        let (name, metadata) = (self.text(clip.name.as_deref()), self.metadata(&clip.metadata));
        for curve in &clip.curves {
            let interpolation = place(&record::INTERPOLATIONS, curve.interpolation);
            self.put(record::Curve { interpolation, interpolation_implied: curve.interpolation_implied.into() });
            [&curve.times, &curve.values].into_iter().for_each(|stream| self.stream(stream, 0));
        }
        clip.channels.iter().for_each(|channel| self.channel(channel));
        self.put(record::Clip {
            name,
            metadata,
            curves: clip.curves.len() as u32,
            channels: clip.channels.len() as u32,
        });
    }

    fn camera(&mut self, camera: &Camera) {
        let (name, metadata) = (self.text(camera.name.as_deref()), self.metadata(&camera.metadata));
        let (is_orthographic, lens) = match camera.projection {
            Projection::Perspective { y_fov, aspect } => (0, [y_fov, aspect.unwrap_or(0.0)]),
            Projection::Orthographic { x_mag, y_mag } => (1, [x_mag, y_mag]),
            _ => (0, [0.0; 2]),
        };
        self.put(record::Camera {
            name,
            metadata,
            is_orthographic,
            lens,
            near: camera.near,
            far: camera.far.unwrap_or(0.0),
        });
    }

    fn light(&mut self, light: &Light) {
        let (name, metadata) = (self.text(light.name.as_deref()), self.metadata(&light.metadata));
        let (kind, angles) = match light.kind {
            LightKind::Directional => (0, [0.0; 2]),
            LightKind::Spot { inner_angle, outer_angle } => (2, [inner_angle, outer_angle]),
            _ => (1, [0.0; 2]),
        };
        let (color, intensity, range) = (light.color, light.intensity, light.range.unwrap_or(0.0));
        self.put(record::Light { name, metadata, kind, color, intensity, range, angles });
    }

    fn scene(&mut self, data: &SceneData) {
        let asset = record::Asset {
            origin: data.origin,
            generator: self.text(data.asset.generator.as_deref()),
            copyright: self.text(data.asset.copyright.as_deref()),
            extensions_used: self.texts(data.asset.extensions_used.iter()),
            variants: self.texts(data.variants.iter().map(|variant| &variant.name)),
            asset_metadata: self.metadata(&data.asset.metadata),
            metadata: self.metadata(&data.metadata),
            default_root_set: id(data.default_root_set),
            reserved: 0,
        };
        self.put(asset);
        data.nodes.iter().for_each(|node| self.node(node));
        for set in &data.root_sets {
            let (name, metadata) = (self.text(set.name.as_deref()), self.metadata(&set.metadata));
            let roots = self.words(set.roots.iter().map(|&root| id(Some(root))));
            self.put(record::RootSet { name, metadata, roots });
        }
        data.meshes.iter().for_each(|mesh| self.mesh(mesh));
        data.materials.iter().for_each(|material| self.material(material));
        data.images.iter().for_each(|image| self.image(image));
        for skin in &data.skins {
            let (name, metadata) = (self.text(skin.name.as_deref()), self.metadata(&skin.metadata));
            let joints = self.words(skin.joints.iter().map(|&joint| id(Some(joint))));
            skin.inverse_binds.iter().for_each(|binds| self.stream(binds, 0));
            let has_inverse_binds = skin.inverse_binds.is_some().into();
            self.put(record::Skin { name, metadata, joints, has_inverse_binds, skeleton: id(skin.skeleton) });
        }
        data.clips.iter().for_each(|clip| self.clip(clip));
        data.cameras.iter().for_each(|camera| self.camera(camera));
        data.lights.iter().for_each(|light| self.light(light));
    }

    fn span(&mut self, bytes: &Blob) {
        self.put_claim(bytes, record::Span { offset: 0, len: bytes.len() as u64 });
    }

    fn source(&mut self, source: &GltfSource, data: &mut SceneData) {
        self.span(&source.json);
        source.buffers.iter().for_each(|bytes| self.span(&bytes.clone().unwrap_or_default()));
        for (view, bytes) in &source.decoded_views {
            self.words([*view]);
            self.span(bytes);
        }
        self.words(source.fallback_images.iter().flat_map(|&pair| <[u32; 2]>::from(pair)));
        let record = record::Source {
            flags: u32::from(source.is_processed) * record::IS_PROCESSED
                + u32::from(source.has_unplayed_channels) * record::HAS_UNPLAYED_CHANNELS,
            json_crc: crc32fast::hash(&source.json),
            buffers: source.buffers.len() as u32,
            decoded_views: source.decoded_views.len() as u32,
            fallback_images: source.fallback_images.len() as u32,
            unknown_extensions: self.texts(source.unknown_extensions.iter()),
        };
        self.put(record);
        record::for_each_file_index(data, &mut |index| self.put(record::Word { value: index.unwrap_or(NONE) }));
    }

    /// Lays the bulk data out and fills in its offsets. Pieces that overlap, as interleaved streams do, stay one.
    ///
    /// Indices come first, since they are all of it that loading reads.
    fn bulk(&mut self) -> Vec<Blob> {
        let mut order: Vec<usize> = (0..self.claims.len()).collect();
        sort::by_key(&mut order, |&claim| {
            (self.claims[claim].0.allocation_id(), self.claims[claim].0.range_in_whole().start)
        });
        let mut runs: Vec<(Range<usize>, Vec<usize>)> = Vec::new();
        for claim in order {
            let (allocation, range) = (self.claims[claim].0.allocation_id(), self.claims[claim].0.range_in_whole());
            match runs.last_mut() {
                Some((run, members))
                    if self.claims[members[0]].0.allocation_id() == allocation && range.start < run.end =>
                {
                    run.end = run.end.max(range.end);
                    members.push(claim);
                }
                _ => runs.push((range, vec![claim])),
            }
        }
        // Sort by first use instead of by address, so that the output is deterministic.
        let is_scalar = |claim: usize| {
            let (_, table, at) = self.claims[claim];
            table == record::Stream::TABLE && self.tables[table][at + std::mem::offset_of!(record::Stream, width)] == 1
        };
        let first_use = |members: &[usize]| members.iter().map(|&claim| (!is_scalar(claim), claim)).min();
        let mut runs: Vec<_> = runs.into_iter().map(|(run, members)| (first_use(&members), run, members)).collect();
        sort::by_key(&mut runs, |(first_use, ..)| *first_use);

        let (mut parts, mut len) = (Vec::new(), 0);
        for (_, run, members) in runs {
            for &claim in &members {
                let (bytes, table, at) = &self.claims[claim];
                let offset = if bytes.is_empty() { 0 } else { len + bytes.range_in_whole().start - run.start };
                self.tables[*table][*at..][..8].copy_from_slice(&(offset as u64).to_le_bytes());
            }
            let padded = run.len().next_multiple_of(ALIGNMENT);
            parts.extend(self.claims[members[0]].0.whole().slice(run.clone()));
            parts.push(Blob::new(&[0; ALIGNMENT][..padded - run.len()]));
            len += padded;
        }
        parts
    }
}

/// The parts of the file. The images must be cooked already.
fn write(mut data: SceneData, source: Option<GltfSource>) -> Vec<Blob> {
    let mut tables = Tables { tables: vec![Vec::new(); TABLES.len()], ..Tables::default() };
    tables.scene(&data);
    source.into_iter().for_each(|source| tables.source(&source, &mut data));
    let bulk = tables.bulk();
    let mut bulk_crc = crc32fast::Hasher::new();
    bulk.iter().for_each(|part| bulk_crc.update(part));
    let bulk_len: u64 = bulk.iter().map(|part| part.len() as u64).sum();

    let listed = TABLES.iter().copied().zip(&tables.tables).chain([((record::TEXT, 1), &tables.text)]);
    let listed: Vec<_> = listed.filter(|(_, bytes)| !bytes.is_empty()).collect();
    let header_len = size_of::<record::Header>();
    let mut head = vec![0; header_len + (listed.len() + 1) * size_of::<record::Section>()];
    let section = |tag, size: usize, offset: usize, len| record::Section {
        tag,
        flags: if tag == TABLES[record::Source::TABLE].0 { 0 } else { record::REQUIRED },
        record_size: size as u64,
        offset: offset as u64,
        len,
    };
    let mut sections = Vec::new();
    for ((tag, size), bytes) in listed {
        sections.push(section(tag, size, head.len(), bytes.len() as u64));
        head.extend_from_slice(bytes);
        head.resize(head.len().next_multiple_of(ALIGNMENT), 0);
    }
    sections.push(section(record::BULK, 1, head.len(), bulk_len));
    head[header_len..][..size_of_val(&sections[..])].copy_from_slice(bytemuck::cast_slice(&sections));
    let header = record::Header {
        magic: *record::MAGIC,
        version: record::VERSION,
        section_count: sections.len() as u32,
        file_len: head.len() as u64 + bulk_len,
        tables_end: head.len() as u64,
        tables_crc: crc32fast::hash(&head[header_len..]),
        bulk_crc: bulk_crc.finalize(),
        reserved: 0,
    };
    head[..header_len].copy_from_slice(bytemuck::bytes_of(&header));
    std::iter::once(head.into()).chain(bulk).collect()
}
