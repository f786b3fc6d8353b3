//! Times maquette's own JSON reader beside `serde_json`, on one thread and on all.
//!
//! `serde_json` gets its best case: derived structs with only the properties that the large tables have, and strings
//! that are borrowed where maquette does not keep them. maquette's time is that of `Loader::parse`, which also links
//! nodes to their parents.

use std::collections::BTreeMap;

use maquette::{Blob, Loader};
use maquette_benchmarks::{least_times, paths, time};
use serde::Deserialize;

macro_rules! objects {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
        #[allow(dead_code, reason = "only the parsing is timed")]
        struct $name<'a> { $($(#[$attribute])* $field: $type,)* extras: Option<&'a serde_json::value::RawValue> }
    )*};
}

objects! {
    Root {
        nodes: Vec<Node<'a>>, meshes: Vec<Mesh<'a>>, accessors: Vec<Accessor<'a>>, buffer_views: Vec<View<'a>>,
        scenes: Vec<Scene<'a>>, skins: Vec<Skin<'a>>, animations: Vec<Animation<'a>>
    }
    Node {
        name: Option<String>, children: Vec<u32>, mesh: Option<u32>, skin: Option<u32>, translation: Option<[f32; 3]>,
        rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>, matrix: Option<Box<[f32; 16]>>
    }
    Mesh { name: Option<String>, primitives: Vec<Primitive<'a>>, weights: Vec<f32> }
    Primitive {
        attributes: BTreeMap<&'a str, u32>, targets: Vec<BTreeMap<&'a str, u32>>, indices: Option<u32>,
        material: Option<u32>, mode: Option<u32>
    }
    Accessor {
        buffer_view: Option<u32>, byte_offset: u64, component_type: u32, count: u32, normalized: bool,
        #[serde(rename = "type")] shape: &'a str
    }
    View { buffer: u32, byte_offset: u64, byte_length: u64, byte_stride: Option<u32> }
    Scene { name: Option<String>, nodes: Vec<u32> }
    Skin { name: Option<String>, joints: Vec<u32>, inverse_bind_matrices: Option<u32> }
    Animation { name: Option<String>, channels: Vec<Channel<'a>>, samplers: Vec<Sampler<'a>> }
    Channel { sampler: u32, target: Target<'a> }
    Target { node: Option<u32>, path: &'a str }
    Sampler { input: u32, output: u32, interpolation: &'a str }
}

fn main() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    println!("| model | JSON, MB | serde_json, ms | maquette on 1 thread | on {} |", rayon::current_num_threads());
    println!("|---|---|---|---|---|");
    for path in paths(1, "json MODEL...") {
        let file = Blob::from(std::fs::read(&path).unwrap());
        let json = match file.strip_prefix(b"glTF") {
            Some(rest) => &rest[16..][..u32::from_le_bytes(rest[8..12].try_into().unwrap()) as usize],
            None => &file,
        };
        let serde = || time(|| serde_json::from_slice::<Root>(json).unwrap());
        let own = || time(|| Loader::new().parse(file.clone()).unwrap());
        let [serde, alone, together] =
            least_times(25, [&|| one_thread.install(serde), &|| one_thread.install(own), &own]);
        let (name, megabytes) = (path.file_name().unwrap_or_default().display(), json.len() as f64 / 1e6);
        println!("| {name} | {megabytes:.1} | {serde:.1} | {alone:.1} | {together:.1} |");
    }
}
