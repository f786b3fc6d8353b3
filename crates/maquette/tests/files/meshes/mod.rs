//! The polygon formats: OBJ, STL and PLY.

pub mod damage;
mod obj;
mod placing;
mod ply;
mod stl;
mod vrm;

use glam::DVec3;
use maquette::{Attribute, Error, Loader, Material, MemorySource, Primitive, Scene};

use crate::fixture::corners;

pub fn load_with(model: impl AsRef<[u8]>, files: &[(&str, &[u8])]) -> Result<Scene, Error> {
    let mut source = MemorySource::new();
    for (path, bytes) in files {
        source.insert(path, bytes.to_vec());
    }
    Loader::new().load_from(model.as_ref().to_vec(), &source)
}

pub fn loaded(model: impl AsRef<[u8]>) -> Scene {
    load_with(model, &[]).unwrap()
}

pub fn primitives(scene: &Scene) -> Vec<&Primitive> {
    scene.meshes.iter().flat_map(|mesh| &mesh.primitives).collect()
}

pub fn material(scene: &Scene, primitive: usize) -> &Material {
    &scene[primitives(scene)[primitive].material.unwrap()]
}

/// The value of `attribute` at each corner of `primitive`.
pub fn at_corners<const N: usize>(primitive: &Primitive, attribute: Attribute) -> Vec<[f32; N]> {
    let stream = primitive.vertices.get(&attribute).unwrap();
    primitive.elements().iter().map(|&vertex| stream.get(vertex as usize)).collect()
}

/// The area of the scene's triangles, and the sum of their normals weighted by their areas.
pub fn areas(scene: &Scene) -> (f64, DVec3) {
    let corners = corners(scene, None);
    let triangles = corners.as_chunks::<3>().0.iter().map(|triangle| triangle.map(DVec3::from));
    let vectors = triangles.map(|[a, b, c]| (b - a).cross(c - a) / 2.0);
    (vectors.clone().map(DVec3::length).sum(), vectors.sum())
}

#[track_caller]
pub fn assert_near(found: &[f32], expected: &[f32]) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 2e-3);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// A text file as other systems and editors save it.
pub fn spellings(text: &str) -> [String; 6] {
    [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
        text.replace(' ', " \t").replace('\n', " \n\n"),
        text.trim_end().replace("0.5", "+5.0E-001"),
        text.replace("0.5", "0,5"),
    ]
}

/// The triangles of a bent sheet of `side` by `side` squares, for files that are large enough to be split among threads.
pub fn sheet(side: u32) -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
    let point =
        |at: u32| [(at % (side + 1)) as f32, (at / (side + 1)) as f32, (at % (side + 1)).pow(2) as f32 / 1024.0];
    let square = |at: u32| {
        let first = at / side * (side + 1) + at % side;
        [[first, first + 1, first + side + 2], [first, first + side + 2, first + side + 1]]
    };
    ((0..(side + 1).pow(2)).map(point).collect(), (0..side * side).flat_map(square).collect())
}
