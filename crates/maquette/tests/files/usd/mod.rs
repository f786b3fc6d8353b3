//! USD: composition, geometry, materials, animation, and writing USDZ.

mod animation;
mod classes;
mod composition;
mod damage;
mod geometry;
mod materials;
mod writing;

use maquette::{Finding, Scene, Writer};

use crate::fixture::{Folder, corners, crc32, short_bytes, word_bytes};
use crate::meshes::loaded;

/// The attributes of a mesh of one triangle, which has a corner at the origin and the others one along X and Y.
const TRIANGLE: &str = r#"
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    uniform token subdivisionScheme = "none"
"#;

/// A layer in metres with this metadata. In `body`, `TRIANGLE` stands for that mesh's attributes.
fn layer_with(metadata: &str, body: &str) -> String {
    format!("#usda 1.0\n(\n    metersPerUnit = 1\n    {metadata}\n)\n{}\n", body.replace("TRIANGLE", TRIANGLE))
}

fn layer(body: &str) -> String {
    layer_with("", body)
}

fn stage(body: &str) -> Scene {
    loaded(layer(body))
}

/// The attributes that move a prim by `x` along X.
fn moved(x: f32) -> String {
    format!("double3 xformOp:translate = ({x}, 0, 0)\nuniform token[] xformOpOrder = [\"xformOp:translate\"]\n")
}

/// The X of the first corner of each triangle.
fn places(scene: &Scene, time: Option<f32>) -> Vec<f64> {
    corners(scene, time).iter().step_by(3).map(|corner| (corner[0] * 1e3).round() / 1e3).collect()
}

/// All findings as one text.
fn told(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{} {} {}\n", finding.code, finding.place, finding.message)).collect()
}

fn usdz(scene: &Scene) -> (Vec<u8>, Vec<Finding>) {
    Writer::new().to_usdz(scene).unwrap()
}

/// The name, the offset and the bytes of each entry of a package, all of which must be stored.
fn entries(package: &[u8]) -> Vec<(&str, usize, &[u8])> {
    let number =
        |at: usize, len: usize| package[at..at + len].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let (mut entries, mut at) = (Vec::new(), 0);
    while package[at..].starts_with(b"PK\x03\x04") {
        assert_eq!(number(at + 8, 2), 0, "an entry is compressed");
        let name = &package[at + 30..][..number(at + 26, 2)];
        let (start, len) = (at + 30 + name.len() + number(at + 28, 2), number(at + 18, 4));
        entries.push((str::from_utf8(name).unwrap(), start, &package[start..][..len]));
        at = start + len;
    }
    entries
}

/// A zip archive of stored files, with no alignment.
fn package(files: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut bytes, mut directory) = (Vec::new(), Vec::new());
    for (name, data) in files {
        let sizes = word_bytes(&[crc32(data), data.len() as u32, data.len() as u32]);
        let common = [short_bytes(&[10, 0, 0, 0, 33]), sizes, short_bytes(&[name.len() as u16, 0])].concat();
        let offset = word_bytes(&[bytes.len() as u32]);
        directory.extend([&b"PK\x01\x02\x0A\0"[..], &common, &[0; 10], &offset, name.as_bytes()].concat());
        bytes.extend([&b"PK\x03\x04"[..], &common, name.as_bytes(), data].concat());
    }
    let counts = short_bytes(&[0, 0, files.len() as u16, files.len() as u16]);
    let place = word_bytes(&[directory.len() as u32, bytes.len() as u32]);
    [&bytes[..], &directory, b"PK\x05\x06", &counts, &place, &[0; 2]].concat()
}
