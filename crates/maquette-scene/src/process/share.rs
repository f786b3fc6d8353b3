//! Deduplicates streams, images, materials and meshes.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::batch::vertex_identity;
use super::prune::{Referred, replace, report};
use crate::{Factor, Image, Material, Mesh, Primitive, SceneData, Stream, Vertices, codes};

/// A stream that is compared and hashed by its contents.
struct Content(Stream);

impl PartialEq for Content {
    fn eq(&self, Self(other): &Self) -> bool {
        (self.0.format(), self.0.len()) == (other.format(), other.len())
            && (self.0.identity() == other.identity() || self.0.elements().eq(other.elements()))
    }
}

impl Eq for Content {}

impl Hash for Content {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.elements().for_each(|element| state.write(element));
    }
}

/// Numbers streams by their content, reading each distinct view once.
#[derive(Default)]
struct Streams {
    by_place: FxHashMap<(usize, usize, u32, u32, crate::Format), usize>,
    by_content: FxHashMap<Content, usize>,
    /// Keeps the streams alive, so that no new stream can reuse the address of an old one.
    seen: Vec<Stream>,
}

impl Streams {
    /// The index in `seen` of the first stream that equals `stream`.
    fn number(&mut self, stream: &Stream) -> usize {
        *self.by_place.entry(stream.identity()).or_insert_with(|| {
            self.seen.push(stream.clone());
            *self.by_content.entry(Content(stream.clone())).or_insert(self.seen.len() - 1)
        })
    }

    fn share(&mut self, stream: &mut Stream) {
        let first = self.number(stream);
        *stream = self.seen[first].clone();
    }
}

fn share_streams(data: &mut SceneData) {
    let (mut indices, mut keys, mut attributes) = (Streams::default(), Streams::default(), Streams::default());
    // Deduplicate whole sets of vertices, because sharing single attributes would break up an interleaved buffer.
    let mut sets = FxHashMap::<_, Vertices>::default();
    for primitive in data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        primitive.indices.iter_mut().for_each(|stream| indices.share(stream));
        for vertices in [&mut primitive.vertices].into_iter().chain(&mut primitive.targets) {
            let key: Vec<_> = vertices.iter().map(|(name, stream)| (name.clone(), attributes.number(stream))).collect();
            *vertices = sets.entry(key).or_insert_with(|| vertices.clone()).clone();
        }
    }
    for curve in data.clips.iter_mut().flat_map(|clip| &mut clip.curves) {
        keys.share(&mut curve.times);
        keys.share(&mut curve.values);
    }
    data.skins.iter_mut().filter_map(|skin| skin.inverse_binds.as_mut()).for_each(|stream| keys.share(stream));
}

/// For each key, the index of the first equal key. An item without a key is never merged.
fn firsts<K: Hash + Eq>(keys: impl Iterator<Item = Option<K>>) -> Vec<Option<usize>> {
    let mut seen = FxHashMap::default();
    keys.enumerate().map(|(index, key)| Some(key.map_or(index, |key| *seen.entry(key).or_insert(index)))).collect()
}

fn image_key(image: &Image) -> Option<impl Hash + Eq> {
    let pixels = image.pixels.as_ref().filter(|_| image.encoded.is_none());
    let levels =
        pixels.map(|p| (p.width, p.height, p.format, p.levels.iter().map(|level| &**level).collect::<Vec<_>>()));
    (image.encoded.is_some() || levels.is_some()).then_some((image.encoded.as_deref(), levels, &image.metadata))
}

fn material_key(material: &Material) -> impl Hash + Eq {
    let numbers = Factor::ALL.iter().flat_map(|&factor| material.factor(factor)).map(|number| number.to_bits());
    let textures = material.textures().map(|(slot, texture)| {
        (
            slot,
            texture.image,
            texture.sampler,
            texture.uv_set,
            texture.transform.rows().map(|row| row.map(f32::to_bits)),
        )
    });
    let Material { name, shading, alpha_mode, double_sided, metadata, .. } = material;
    (name, shading, alpha_mode, double_sided, metadata, numbers.collect::<Vec<_>>(), textures.collect::<Vec<_>>())
}

fn mesh_key(mesh: &Mesh) -> impl Hash + Eq {
    let part = |primitive: &Primitive| {
        let Primitive { topology, indices, material, variants, metadata, .. } = primitive.clone();
        (vertex_identity(primitive), topology, indices.as_ref().map(Stream::identity), material, variants, metadata)
    };
    let targets: Vec<_> = mesh.targets.iter().map(|target| (&target.name, target.weight.to_bits())).collect();
    (&mesh.name, &mesh.metadata, targets, mesh.primitives.iter().map(part).collect::<Vec<_>>())
}

/// Shares equal streams and meshes, and leaves the ids of images and materials as they are.
#[cfg(feature = "optimize")]
pub(super) fn share_meshes(data: &mut SceneData) {
    share_streams(data);
    let replacements = firsts(data.meshes.iter().map(|mesh| Some(mesh_key(mesh))));
    replace::<Mesh>(data, &replacements);
}

pub(super) fn share(data: &mut SceneData) {
    share_streams(data);
    let replacements = firsts(data.images.iter().map(image_key));
    let images = replace::<Image>(data, &replacements);

    let mut animated = vec![false; data.materials.len()];
    for channel in data.clips.iter_mut().flat_map(|clip| &mut clip.channels) {
        Material::animated_by(&mut channel.target).into_iter().for_each(|id| animated[id.index()] = true);
    }
    let replacements =
        firsts(data.materials.iter().zip(animated).map(|(one, animated)| (!animated).then(|| material_key(one))));
    let materials = replace::<Material>(data, &replacements);

    let replacements = firsts(data.meshes.iter().map(|mesh| Some(mesh_key(mesh))));
    let meshes = replace::<Mesh>(data, &replacements);
    let counts = [("meshes", meshes), ("materials", materials), ("images", images)];
    report(data, codes::DUPLICATES_SHARED, "replaced by an equal one", &counts);
}
