//! Reading and writing STL.

use maquette::{Attribute, Factor, Loader, Writer};
use serde_json::json;

use super::*;
use crate::fixture::*;

pub const TEXT: &str = "solid first part\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 0.5 0 0\nvertex 0 2 3\n\
                        endloop\nendfacet\nendsolid first part\n";

const TRIANGLE: [[f32; 3]; 3] = [[0.0; 3], [0.5, 0.0, 0.0], [0.0, 2.0, 3.0]];

pub fn binary(header: &[u8], triangles: &[([[f32; 3]; 3], u16)]) -> Vec<u8> {
    let mut file = header.to_vec();
    file.resize(80, b' ');
    file.extend((triangles.len() as u32).to_le_bytes());
    for (corners, attribute) in triangles {
        file.extend([&[0; 12], &float_bytes(corners.as_flattened())[..], &attribute.to_le_bytes()].concat());
    }
    file
}

#[test]
fn both_encodings_give_the_triangle_with_z_turned_up() {
    let texts = spellings(TEXT).into_iter().chain([TEXT.into(), TEXT.to_uppercase()]).map(String::into_bytes);
    for file in texts.chain([binary(b"solid, says the header", &[(TRIANGLE, 0)])]) {
        assert_eq!(
            corners(&loaded(&file), None),
            [[0.0; 3], [0.5, 0.0, 0.0], [0.0, 3.0, -2.0]],
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn each_solid_that_has_triangles_is_a_node() {
    let scene = loaded(format!("{TEXT}solid empty\nendsolid\n{}", TEXT.replace("first", "second")));
    let names: Vec<_> = scene.nodes.iter().map(|node| node.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["first part", "second part"]);
}

#[test]
fn the_length_decides_over_a_wrong_count() {
    let (folder, whole) = (Folder::new(), binary(b"", &[(TRIANGLE, 0); 2]));
    let stating = |count: u32, len: usize| [&whole[..80], &count.to_le_bytes(), &whole[84..len]].concat();
    for count in [0, 1, 1_000_000_000] {
        let scene = Loader::new().load(folder.put("a.STL", stating(count, whole.len()))).unwrap();
        assert_eq!((corners(&scene, None).len(), codes(&scene.findings)), (6, vec!["COUNT_MISMATCH"]));
    }
    let error = Loader::new().load(folder.put("a.stl", stating(1_000_000_000, 150))).unwrap_err();
    assert_says(error, &["a.stl", "byte 80", "1000000000 triangles"]);
    assert_says(load(TEXT.replace("0 2 3", "0 two 3").into()).unwrap_err(), &["line 6", "\"two\""]);
    assert_says(load(TEXT[..70].into()).unwrap_err(), &["cut short"]);
}

#[test]
fn a_count_that_reads_as_a_brace_is_not_json() {
    assert_eq!(corners(&loaded(binary(b"", &[(TRIANGLE, 0); b'{' as usize])), None).len(), 3 * 123);
}

#[test]
fn both_colour_conventions_are_read() {
    let (low, high) = (31, 31 << 10);
    let viscam = binary(b"", &[(TRIANGLE, 0x8000 | high), (TRIANGLE, 0x8000 | low)]);
    let magics = binary(b"COLOR=\0\0\xFF\xFF", &[(TRIANGLE, low), (TRIANGLE, 0x8000)]);
    for file in [viscam, magics] {
        let colors = at_corners::<3>(primitives(&loaded(file))[0], Attribute::Color(0));
        assert_eq!(colors, [[[1.0, 0.0, 0.0]; 3], [[0.0, 0.0, 1.0]; 3]].concat());
    }
    let plain = loaded(binary(b"", &[(TRIANGLE, 0x8000 | high)]));
    assert_eq!(material(&plain, 0).factor(Factor::BaseColor), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn vertices_are_welded_and_normals_are_split_only_at_creases() {
    for (height, vertices) in [(0.1, 4), (2.0, 6)] {
        let folded = [[0.0, 1.0, 0.0], [-1.0, 0.0, height], [0.0; 3]];
        let scene = loaded(binary(b"", &[([[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], 0), (folded, 0)]));
        assert_eq!(primitives(&scene)[0].vertices.len(), vertices);
        let normals = at_corners::<3>(primitives(&scene)[0], Attribute::Normal);
        assert_eq!((normals[1], normals[0] == normals[1]), ([0.0, 1.0, 0.0], vertices == 6));
    }
}

#[test]
fn a_large_file_is_welded_across_its_chunks() {
    let ((points, triangles), folder) = (sheet(140), Folder::new());
    let triangles: Vec<_> = triangles.iter().map(|triangle| (triangle.map(|at| points[at as usize]), 0)).collect();
    let facet = |(corners, _): &([[f32; 3]; 3], u16)| {
        let vertices = corners.map(|[x, y, z]| format!("vertex {x} {y} {z}\n")).concat();
        format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    let text = format!("solid\n{}endsolid", triangles.iter().map(facet).collect::<String>());
    let expected: Vec<_> = triangles.iter().flat_map(|(corners, _)| corners.map(|[x, y, z]| [x, z, -y])).collect();
    for file in [binary(b"", &triangles), text.into_bytes()] {
        // SAFETY: nothing changes the file while the scene lives.
        let scene = unsafe { Loader::new().load_mapped(folder.put("a.stl", file)) }.unwrap();
        assert_eq!(primitives(&scene)[0].vertices.len(), points.len());
        assert!(at_corners(primitives(&scene)[0], Attribute::Position) == expected);
    }
}

#[test]
fn a_written_pose_reads_back_with_its_front_faces() {
    let (folder, scene) = (Folder::new(), Gltf::triangle().with("/nodes/0/scale", json!([-2, 1, 1])).load());
    for name in ["a.stl", "a.ply", "a.obj"] {
        Writer::new().save(&scene, folder.path(name)).unwrap();
        let written = Loader::new().load(folder.path(name)).unwrap();
        assert_alike(&corners(&written, None), &corners(&scene, None), 0.0);
        assert_eq!(areas(&written).1, DVec3::Z, "{name}");
        assert_says(folder.run(&format!("convert {name} {name}")).err, &["not rewritten in place"]);
    }
    assert_eq!(folder.read("a.stl").len(), 84 + 50);
}
