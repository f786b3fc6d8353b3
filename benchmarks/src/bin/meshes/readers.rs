//! Reads a file with maquette or with a Rust peer, each into an indexed mesh.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use maquette::{Loader, Scene};
use maquette_benchmarks::Reading;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{PropertyAccess, PropertyAccessResult};

pub fn read(reader: &str, path: &Path) -> Reading {
    let open = || BufReader::with_capacity(1 << 16, File::open(path).unwrap());
    match reader {
        // SAFETY: nothing changes the file while the benchmark runs.
        "maquette" => ours(|| unsafe { Loader::new().load_mapped(path) }.unwrap()),
        "maquette, read" => ours(|| maquette::load(path).unwrap()),
        "tobj" => {
            let (reading, (models, _)) = Reading::of(|| tobj::load_obj(path, &tobj::GPU_LOAD_OPTIONS).unwrap());
            Reading { triangles: models.iter().map(|model| model.mesh.indices.len() / 3).sum(), ..reading }
        }
        "stl_io" => {
            let (reading, mesh) = Reading::of(|| stl_io::read_stl(&mut open()).unwrap());
            Reading { triangles: mesh.faces.len(), ..reading }
        }
        "ply-rs-bw" => {
            let (reading, (_, faces)) = Reading::of(|| read_ply(Reader::new(open())));
            Reading { triangles: faces.len(), ..reading }
        }
        _ => panic!("there is no reader {reader}"),
    }
}

fn ours(load: impl FnOnce() -> Scene) -> Reading {
    let (reading, scene) = Reading::of(load);
    let primitives = || scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let streams = primitives().flat_map(|primitive| primitive.vertices.iter().map(|(_, stream)| stream));
    let streams = streams.chain(primitives().filter_map(|primitive| primitive.indices.as_ref()));
    Reading {
        scene_bytes: Some(streams.map(|stream| (stream.len() * stream.stride()) as u64).sum()),
        triangles: primitives().map(|primitive| primitive.triangle_count()).sum(),
        ..reading
    }
}

/// It reads into structs, which is much faster than into the crate's default maps.
fn read_ply(mut file: Reader<BufReader<File>>) -> (Vec<Vertex>, Vec<Face>) {
    let header = Parser::<Vertex>::new().read_header(&mut file).unwrap();
    let vertices = Parser::new().read_payload_for_element(&mut file, &header.elements["vertex"], &header).unwrap();
    (vertices, Parser::new().read_payload_for_element(&mut file, &header.elements["face"], &header).unwrap())
}

#[derive(Default)]
struct Vertex {
    floats: [f32; 6],
    color: [u8; 3],
}

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self::default()
    }

    fn set_float(&mut self, name: &str, value: f32) -> PropertyAccessResult {
        store(&mut self.floats, ["x", "y", "z", "nx", "ny", "nz"], name, value)
    }

    fn set_uchar(&mut self, name: &str, value: u8) -> PropertyAccessResult {
        store(&mut self.color, ["red", "green", "blue"], name, value)
    }
}

fn store<T, const N: usize>(values: &mut [T; N], names: [&str; N], name: &str, value: T) -> PropertyAccessResult {
    let Some(at) = names.iter().position(|known| *known == name) else { return PropertyAccessResult::Ignored };
    values[at] = value;
    PropertyAccessResult::Set
}

struct Face([i32; 3]);

impl PropertyAccess for Face {
    fn new() -> Self {
        Self([0; 3])
    }

    fn set_list_int(&mut self, _: &str, indices: Vec<i32>) -> PropertyAccessResult {
        self.0.copy_from_slice(&indices);
        PropertyAccessResult::Set
    }
}
