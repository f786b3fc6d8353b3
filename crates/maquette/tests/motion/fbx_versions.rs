//! One triangle, in each way that FBX has had of storing it.

use maquette::*;

use crate::fbx_geometry::assert_bounds;

const POINTS: [f64; 9] = [0.0, 0.0, 0.0, 200.0, 0.0, 0.0, 0.0, 300.0, 0.0];

/// A name, its values as they are stored, and the records inside it.
struct Record(&'static str, Vec<Vec<u8>>, Vec<Record>);

fn long(value: i64) -> Vec<u8> {
    [&b"L"[..], &value.to_le_bytes()].concat()
}

fn string(text: &str) -> Vec<u8> {
    [b"S", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat()
}

fn array(kind: u8, count: u32, bytes: Vec<u8>) -> Vec<u8> {
    [&[kind][..], [count, 0, bytes.len() as u32].map(u32::to_le_bytes).as_flattened(), &bytes].concat()
}

/// Writes `records` and the empty one that ends them. Offsets and counts take `width` bytes.
fn write(records: &[Record], width: usize, file: &mut Vec<u8>) {
    for Record(name, values, inside) in records {
        let start = file.len();
        for number in [0, values.len(), values.concat().len()] {
            file.extend(&(number as u64).to_le_bytes()[..width]);
        }
        file.extend([&[name.len() as u8], name.as_bytes(), &values.concat()].concat());
        if !inside.is_empty() {
            write(inside, width, file);
        }
        let end = (file.len() as u64).to_le_bytes();
        file[start..][..width].copy_from_slice(&end[..width]);
    }
    file.extend(vec![0; 3 * width + 1]);
}

fn binary(version: u32) -> Vec<u8> {
    let points = Record("Vertices", vec![array(b'd', 9, POINTS.map(f64::to_le_bytes).concat())], vec![]);
    let corners = Record("PolygonVertexIndex", vec![array(b'i', 3, [0, 1, -3].map(i32::to_le_bytes).concat())], vec![]);
    let objects = vec![
        Record("Geometry", vec![long(1), string("sail\0\x01Geometry"), string("Mesh")], vec![points, corners]),
        Record("Model", vec![long(2), string("sail\0\x01Model"), string("Mesh")], vec![]),
    ];
    let links =
        [(2, 0), (1, 2)].map(|(child, parent)| Record("C", vec![string("OO"), long(child), long(parent)], vec![]));
    let header = Record("FBXHeaderExtension", vec![], vec![Record("FBXVersion", vec![long(version.into())], vec![])]);
    let records = [header, Record("Objects", vec![], objects), Record("Connections", vec![], links.into())];
    let mut file = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &version.to_le_bytes()].concat();
    write(&records, if version >= 7500 { 8 } else { 4 }, &mut file);
    file
}

/// FBX 6 keeps a mesh inside its node, has bare arrays, and connects objects by name.
const OLD_TEXT: &str = r#"; FBX 6.1.0 project file
FBXHeaderExtension: {
    FBXVersion: 6100
}
Objects: {
    Model: "Model::sail", "Mesh" {
        Vertices: 0,0,0,200,0,0,0,300,0
        PolygonVertexIndex: 0,1,-3
    }
}
Connections: {
    Connect: "OO", "Model::sail", "Model::Scene"
}
"#;

#[test]
fn old_text_and_both_widths_of_binary_load_alike() {
    for (bytes, format) in
        [(OLD_TEXT.into(), "FBX 6100 (ASCII)"), (binary(7400), "FBX 7400"), (binary(7500), "FBX 7500")]
    {
        let scene = Loader::new().load_bytes(bytes).unwrap();
        assert_eq!((scene.asset.format.as_deref(), scene.nodes[0].name.as_deref()), (Some(format), Some("sail")));
        assert_bounds(&Pose::rest(&scene), [0.0; 3], [2.0, 3.0, 0.0]);
    }
}

#[test]
fn a_binary_file_that_is_cut_short_says_so() {
    let whole = binary(7500);
    for end in 100..whole.len() - 25 {
        let error = Loader::new().load_bytes(whole[..end].to_vec()).unwrap_err();
        assert!(error.message().contains("cut short"), "at {end}: {error}");
    }
}

#[test]
fn a_large_file_is_refused_however_little_memory_it_may_take() {
    let large = format!("{OLD_TEXT}{}", "; a comment\n".repeat(30_000));
    for bytes in (0..15).map(|power| 1 << power) {
        let mut limits = maquette::Limits::default();
        limits.decoded_bytes = bytes;
        let error = Loader::new().limits(limits).load_bytes(large.clone().into_bytes()).unwrap_err();
        assert_eq!(error.code(), Some("LIMIT_EXCEEDED"), "at {bytes}: {error}");
    }
}

#[test]
fn a_binary_file_with_changed_line_ends_says_so() {
    for (line_end, cause) in [(&b"\r\n"[..], "CR LF"), (b"\r", "carriage returns")] {
        let changed = binary(7400).split(|&byte| byte == b'\n').collect::<Vec<_>>().join(line_end);
        let message = maquette::Loader::new().load_bytes(changed).unwrap_err().to_string();
        assert!(message.contains("copied as text") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_binary_file_that_was_encoded_as_text_says_so() {
    let whole = binary(7400);
    for changed in [String::from_utf8_lossy(&whole).into_owned(), whole.iter().map(|&byte| char::from(byte)).collect()]
    {
        let message = Loader::new().load_bytes(changed.into_bytes()).unwrap_err().to_string();
        assert!(message.contains("as text") && message.contains("UTF-8"), "{message}");
    }
}

#[test]
fn a_text_file_that_is_cut_among_its_connections_says_so() {
    for end in OLD_TEXT.find("Connections").unwrap()..OLD_TEXT.rfind('}').unwrap() {
        let error = Loader::new().load_bytes(OLD_TEXT.as_bytes()[..end].to_vec()).unwrap_err();
        assert!(error.message().contains("cut short"), "at {end}: {error}");
    }
}
