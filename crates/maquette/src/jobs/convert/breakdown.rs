//! Where a file's bytes go.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::Path;

use maquette_scene::Scene;
use serde::Serialize;
use serde_json::Value;

/// The bytes of a model's files, by what they hold. Of a format other than glTF, only the textures are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The image files.
    pub textures: u64,
    /// Vertices, indices and morph targets.
    pub geometry: u64,
    /// The keys of clips.
    pub clips: u64,
    /// glTF's JSON, without the files that it embeds.
    pub json: u64,
    /// The rest.
    pub other: u64,
}

fn members(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|object| object.values()))
}

/// The JSON of a .gltf or a .glb, and its length.
fn json_of(path: &Path) -> std::io::Result<(Value, usize)> {
    let (mut file, mut text) = (std::fs::File::open(path)?, Vec::new());
    file.by_ref().take(20).read_to_end(&mut text)?;
    let length = match text[..] {
        [b'g', b'l', b'T', b'F', .., a, b, c, d, _, _, _, _] => {
            text.clear();
            u32::from_le_bytes([a, b, c, d]).into()
        }
        _ => u64::MAX,
    };
    file.take(length).read_to_end(&mut text)?;
    Ok((serde_json::from_str(&encoding_rs::UTF_8.decode(&text).0)?, text.len()))
}

impl Breakdown {
    /// Of the model at `path`, whose files have `total` bytes, and which was loaded as `scene`.
    pub(super) fn of(scene: &Scene, path: &Path, total: u64) -> Self {
        let (mut bytes, mut seen) = (Self::default(), HashSet::new());
        let files = scene.images.iter().filter_map(|image| image.encoded.as_ref());
        bytes.textures =
            files.filter(|file| seen.insert((file.as_ptr(), file.len()))).map(|file| file.len() as u64).sum();
        let is_gltf = scene.asset.format.as_deref().is_some_and(|format| format.to_lowercase().starts_with("gl"));
        if let Some(Ok((root, length))) = (is_gltf && path.is_file()).then(|| json_of(path)) {
            bytes.add_gltf(&root, length);
        }
        bytes.other = total.saturating_sub(bytes.textures + bytes.geometry + bytes.clips + bytes.json);
        bytes
    }

    fn add_gltf(&mut self, root: &Value, json_len: usize) {
        let item = |table: &str, index: &Value| &root[table][index.as_u64().unwrap_or(u64::MAX) as usize];
        // For each view, the elements that geometry and that clips have in it.
        let mut shares = BTreeMap::<u64, [u64; 2]>::new();
        let mut add = |view: &Value, kind: usize, count: &Value| {
            view.as_u64()
                .into_iter()
                .for_each(|view| shares.entry(view).or_default()[kind] += count.as_u64().unwrap_or(1));
        };
        let primitives = || members(&root["meshes"]).flat_map(|mesh| members(&mesh["primitives"]));
        let streams = primitives().flat_map(|part| {
            members(&part["attributes"]).chain([&part["indices"]]).chain(members(&part["targets"]).flat_map(members))
        });
        let samplers = members(&root["animations"]).flat_map(|clip| members(&clip["samplers"]));
        let keys = samplers.flat_map(|sampler| [&sampler["input"], &sampler["output"]]);
        for (kind, index) in streams.map(|index| (0, index)).chain(keys.map(|index| (1, index))) {
            let accessor = item("accessors", index);
            add(&accessor["bufferView"], kind, &accessor["count"]);
            ["indices", "values"]
                .into_iter()
                .for_each(|part| add(&accessor["sparse"][part]["bufferView"], kind, &accessor["sparse"]["count"]));
        }
        primitives()
            .for_each(|part| add(&part["extensions"]["KHR_draco_mesh_compression"]["bufferView"], 0, &Value::Null));
        for (index, [geometry, clips]) in shares {
            let view = item("bufferViews", &index.into());
            let stored = members(&view["extensions"])
                .chain([view])
                .find_map(|holder| holder["byteLength"].as_u64())
                .unwrap_or(0);
            let for_clips = (stored as f64 * clips as f64 / (geometry as f64 + clips as f64).max(1.0)) as u64;
            (self.geometry, self.clips) = (self.geometry + stored.saturating_sub(for_clips), self.clips + for_clips);
        }
        let uris = members(&root["buffers"]).chain(members(&root["images"])).filter_map(|file| file["uri"].as_str());
        self.json = json_len.saturating_sub(uris.filter(|uri| uri.starts_with("data:")).map(str::len).sum()) as u64;
    }
}
