//! Reading and writing PLY.

use maquette::{Attribute, Limits, Loader, Slot, Topology, Writer};

use super::*;
use crate::fixture::*;

pub const ENCODINGS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];

/// A PLY with the lines of `header`. Each record is values with the initials of their types, as in `f0.5 b255`.
pub fn file(encoding: &str, header: &str, records: &[impl AsRef<str>]) -> Vec<u8> {
    let mut file =
        format!("ply\nformat {encoding} 1.0\n{}\nend_header\n", header.replace("; ", "\nproperty ")).into_bytes();
    for record in records {
        for (kind, number) in record.as_ref().split(' ').map(|word| word.split_at(1)) {
            let value: f64 = number.parse().unwrap();
            let mut bytes = match kind {
                _ if encoding == "ascii" => format!("{number} ").into_bytes(),
                "b" => vec![value as u8],
                "s" => (value as i16).to_le_bytes().into(),
                "i" => (value as i32).to_le_bytes().into(),
                "f" => (value as f32).to_le_bytes().into(),
                _ => value.to_le_bytes().into(),
            };
            if encoding == "binary_big_endian" {
                bytes.reverse();
            }
            file.extend(bytes);
        }
        file.extend((encoding == "ascii").then_some(b'\n'));
    }
    file
}

const POINTS: &str = "element vertex 3; float x; float y; float z";
const CORNERS: [&str; 3] = ["f0 f0 f0", "f0.5 f0 f0", "f0 f1 f0"];

/// A square whose properties have unusual types, in an unusual order, among others that are not read.
pub fn square(encoding: &str) -> Vec<u8> {
    let header = "element face 1; uchar flags; list short short vertex_index\nelement camera 1; list uchar float matrix\n\
                  element vertex 4; uchar blue; double y; short z; list uchar int notes; float x; uchar red; uchar green; \
                  float s; float t";
    let vertex = |(x, y): (f32, f32)| format!("b0 d{y} s-2 b1 i7 f{x} b255 b188 f{x} f0.25");
    let vertices = [(0.0, 0.0), (0.5, 0.0), (0.5, 1.0), (0.0, 1.0)].map(vertex);
    file(encoding, header, &[&["b9 s4 s0 s1 s2 s3".into(), "b2 f1 f2".into()], &vertices[..]].concat())
}

#[test]
fn properties_are_read_in_any_type_order_and_encoding() {
    let texts = spellings(&String::from_utf8(square("ascii")).unwrap()).map(String::into_bytes);
    for bytes in ENCODINGS.map(square).into_iter().chain(texts) {
        let scene = loaded(bytes);
        assert_eq!((areas(&scene).1, corners(&scene, None)[1]), (DVec3::Z * 0.5, [0.5, 0.0, -2.0]));
        assert_near(&at_corners::<3>(primitives(&scene)[0], Attribute::Color(0))[0], &[1.0, 0.503, 0.0]);
        assert_eq!(at_corners(primitives(&scene)[0], Attribute::TexCoord(0))[1], [0.5, 0.75]);
    }
}

#[test]
fn faces_have_their_own_coordinates_textures_and_colours() {
    let header = format!(
        "comment TextureFile a.png\ncomment TextureFile maps\\B b.png\n{POINTS}\n\
         element face 2; list uchar int vertex_indices; list uchar float texcoord; int texnumber"
    );
    let faces = ["b3 i0 i1 i2 b6 f0 f0 f1 f0 f0 f1 i0", "b3 i0 i2 i1 b6 f1 f1 f1 f0 f0 f0 i1"];
    let images = [("a.png", &swatch(1)[..]), ("maps/B b.png", &swatch(2))];
    for encoding in ENCODINGS {
        let scene = load_with(file(encoding, &header, &[&CORNERS[..], &faces].concat()), &images).unwrap();
        assert_eq!(at_corners(primitives(&scene)[1], Attribute::TexCoord(0)), [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
        let image = material(&scene, 1).texture(Slot::BaseColor).unwrap().image;
        assert_eq!(scene[image].path.as_deref(), Some("maps/B b.png"));
    }
    let header = format!("{POINTS}\nelement face 2; list uchar int vertex_indices; float red; float green; float blue");
    let scene =
        loaded(file("ascii", &header, &[&CORNERS[..], &["b3 i0 i1 i2 f1 f0 f0", "b3 i0 i2 i1 f0 f0 f1"]].concat()));
    assert_eq!(at_corners(primitives(&scene)[0], Attribute::Color(0))[2..4], [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
}

#[test]
fn faces_with_coordinates_and_no_texture_keep_their_colours_too() {
    let header = format!(
        "{POINTS}\nelement face 2; list uchar int vertex_indices; list uchar float texcoord; float red; float green; float blue"
    );
    let faces = ["b3 i0 i1 i2 b6 f0 f0 f1 f0 f0 f1 f1 f0 f0", "b3 i0 i2 i1 b6 f1 f1 f0 f1 f1 f0 f0 f0 f1"];
    for encoding in ENCODINGS {
        let scene = loaded(file(encoding, &header, &[&CORNERS[..], &faces].concat()));
        assert_eq!(at_corners(primitives(&scene)[0], Attribute::Color(0))[2..4], [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
        assert_eq!(at_corners(primitives(&scene)[0], Attribute::TexCoord(0))[2..4], [[0.0, 0.0], [1.0, 0.0]]);
    }
}

#[test]
fn strips_and_edges_are_read() {
    let header =
        format!("{POINTS}\nelement tristrips 1; list int int vertex_indices\nelement edge 1; int vertex1; int vertex2");
    let scene =
        loaded(file(ENCODINGS[1], &header, &[&CORNERS[..], &["i8 i0 i1 i2 i0 i-1 i2 i1 i0", "i2 i1"]].concat()));
    assert_eq!(*primitives(&scene)[1].elements(), [0, 1]);
    assert_eq!(*primitives(&scene)[0].triangles(), [[0, 1, 2], [2, 1, 0], [2, 1, 0]]);
}

#[test]
fn a_survey_keeps_its_millimetres_and_leaves_out_its_gaps() {
    let header = "element vertex 3; double x; double y; double z\nelement face 0; list uchar int vertex_indices";
    let survey = file(ENCODINGS[1], header, &["d5000000.001 d0 d0", "dnan dnan dnan", "d5000001.002 d0 d0"]);
    let folder = Folder::new();
    Writer::new().save(&loaded(&survey), folder.path("a.ply")).unwrap();
    for scene in [loaded(survey), loaded(folder.read("a.ply"))] {
        let points = primitives(&scene)[0];
        let xs = at_corners::<3>(points, Attribute::Position).into_iter().map(|[x, ..]| f64::from(x) + scene.origin[0]);
        assert_eq!(xs.map(|x| (x * 1000.0).round()).collect::<Vec<_>>(), [5000000001.0, 5000001002.0]);
        assert_eq!(points.topology, Topology::Points);
    }
}

#[test]
fn splats_are_coloured_points_and_say_so() {
    let header = "element vertex 1; float x; float y; float z; float f_dc_0; float f_dc_1; float f_dc_2; float opacity";
    let scene = loaded(file(ENCODINGS[1], header, &["f1 f2 f3 f1.7725 f0 f-9 f3"]));
    assert_eq!(codes(&scene.findings), ["SPLATS_AS_POINTS"]);
    assert_near(&at_corners::<4>(primitives(&scene)[0], Attribute::Color(0))[0], &[1.0, 0.214, 0.0, 1.0]);
}

#[test]
fn faults_are_placed_and_a_false_count_takes_no_memory() {
    let mut limits = Limits::default();
    limits.decoded_bytes = 1 << 16;
    let header = format!("{POINTS}\nelement face 1; list uchar int vertex_indices");
    for (encoding, place) in ENCODINGS.into_iter().zip(["line 13", "byte 205", "byte 202"]) {
        let with = |header: &str, face| {
            Loader::new().limits(limits).load_bytes(file(encoding, header, &[&CORNERS[..], &[face]].concat()))
        };
        assert_says(with(&header, "b3 i0 i1 i3").unwrap_err(), &[place, "no vertex 3"]);
        for count in ["vertex 3", "face 1"] {
            let error = with(&header.replace(count, &format!("{count}000000000")), "b3 i0 i1 i2").unwrap_err();
            assert_says(error, &["000000000", "cut short"]);
        }
    }
    assert_says(load(file("ascii", "element vertex 1; real x", &["f0"])).unwrap_err(), &["line 4", "\"real\""]);
}

#[test]
fn a_large_file_is_the_same_in_every_encoding() {
    let (points, triangles) = sheet(190);
    let header = format!(
        "element vertex {}; float x; float y; float z\nelement face {}; list uchar int vertex_indices",
        points.len(),
        triangles.len()
    );
    let vertices = points.iter().map(|[x, y, z]| format!("f{x} f{y} f{z}"));
    let mut records: Vec<_> = vertices.chain(triangles.iter().map(|[a, b, c]| format!("b3 i{a} i{b} i{c}"))).collect();
    for encoding in ENCODINGS {
        let scene = loaded(file(encoding, &header, &records));
        assert!(*primitives(&scene)[0].triangles() == triangles);
        assert!(*primitives(&scene)[0].positions().unwrap().floats() == points);
    }
    // One square among the triangles changes where all later records lie.
    records[points.len() + 1000] = "b4 i0 i1 i192 i191".into();
    assert_eq!(primitives(&loaded(file(ENCODINGS[1], &header, &records)))[0].triangle_count(), triangles.len() + 1);
}

#[test]
fn colours_and_a_texture_are_written() {
    let (folder, colored) = (Folder::new(), loaded(square("ascii")));
    Writer::new().save(&colored, folder.path("a.ply")).unwrap();
    let colors = |scene: &Scene| at_corners::<4>(primitives(scene)[0], Attribute::Color(0));
    assert_eq!(colors(&loaded(folder.read("a.ply"))), colors(&colored));

    let textured = Gltf::with_image(&swatch(7), "image/png").load();
    Writer::new().save(&textured, folder.path("b.ply")).unwrap();
    let written = Loader::new().load(folder.path("b.ply")).unwrap();
    let uvs = |scene: &Scene| at_corners::<2>(primitives(scene)[0], Attribute::TexCoord(0));
    assert_eq!((first_texel(&written), uvs(&written)), (first_texel(&textured), uvs(&textured)));
}
