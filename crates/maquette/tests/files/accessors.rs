//! Every way in which vertices and indices may be stored.

use maquette::{Attribute, Component, Scene, Stream, Topology, Writer, upload_plan};
use serde_json::{Value, json};

use crate::fixture::*;

fn stream<'a>(scene: &'a Scene, name: &str) -> &'a Stream {
    scene.meshes[0].primitives[0].vertices.get(&Attribute::from_name(name)).unwrap()
}

fn written(scene: &Scene) -> Vec<u8> {
    Writer::new().to_glb(scene).unwrap().0
}

/// A triangle whose normals and positions lie in one view.
fn in_one_view(bytes: &[u8], stride: Value, offsets: [usize; 2]) -> Gltf {
    let mut file = Gltf::triangle();
    let view = file.view(bytes);
    let normals =
        json!({ "bufferView": view, "byteOffset": offsets[0], "componentType": FLOAT, "type": "VEC3", "count": 3 });
    file.primitive()["attributes"]["NORMAL"] = file.add("accessors", normals).into();
    file.with("/accessors/0/bufferView", view.into())
        .with("/accessors/0/byteOffset", offsets[1].into())
        .with("/bufferViews/1/byteStride", stride)
}

const UP: [f32; 9] = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0];

#[test]
fn an_interleaved_view_may_end_with_its_last_element() {
    let vertices: Vec<f32> =
        TRIANGLE.chunks(3).flat_map(|position| [&UP[..3], position, &[9.0, 9.0]].concat()).collect();
    let file = in_one_view(&float_bytes(&vertices[..22]), 32.into(), [0, 12]);
    let scene = file.load();
    assert_eq!((&*stream(&scene, "POSITION").flat_floats(), &scene.findings[..]), (&TRIANGLE[..], &[][..]));
    let plan = upload_plan(&scene.meshes[0].primitives[0]);
    assert_eq!((&plan.layout.strides[..], plan.vertex_bytes, plan.repacked.len()), (&[32][..], 88, 0));
    assert!(load(written(&scene)).unwrap().meshes[0].primitives[0].vertices.layout().is_interleaved());

    let error = file.with("/bufferViews/1/byteLength", 84.into()).try_load().unwrap_err();
    assert_says(error, &["accessors[0]", "need 88 bytes", "there are 84"]);
}

#[test]
fn blocks_in_one_view_are_separate_streams() {
    let blocks = float_bytes(&[UP, TRIANGLE].concat());
    let cases = [
        (json!(12), vec![]),
        (Value::Null, vec!["MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE"]),
        (json!(0), vec!["VALUE_NOT_IN_RANGE"]),
    ];
    for (stride, expected) in cases {
        let scene = in_one_view(&blocks, stride, [0, 36]).load();
        assert_eq!(codes(&scene.findings), expected);
        assert_eq!(*stream(&scene, "POSITION").flat_floats(), TRIANGLE);
        assert!(upload_plan(&scene.meshes[0].primitives[0]).layout.attributes.iter().all(|placed| placed.offset == 0));
        assert_eq!(errors(written(&scene)), [""; 0]);
    }
}

#[test]
fn a_misaligned_offset_is_read_reported_and_aligned_when_written() {
    let scene = in_one_view(&[&[0; 2], &float_bytes(&[UP, TRIANGLE].concat())[..]].concat(), 12.into(), [2, 38]).load();
    assert_eq!(*stream(&scene, "POSITION").flat_floats(), TRIANGLE);
    assert_eq!((codes(&scene.findings), scene.findings[0].count), (vec!["ACCESSOR_OFFSET_ALIGNMENT"], 2));
    assert_eq!(errors(written(&scene)), [""; 0]);
}

#[test]
fn every_component_type_means_what_the_specification_says() {
    let cases = [
        (BYTE, vec![0x80, 0x7F], [-1.0, 1.0], [-128.0, 127.0]),
        (UNSIGNED_BYTE, vec![51, 255], [0.2, 1.0], [51.0, 255.0]),
        (SHORT, short_bytes(&[0x8000, 0x7FFF]), [-1.0, 1.0], [-32768.0, 32767.0]),
        (UNSIGNED_SHORT, short_bytes(&[13107, 65535]), [0.2, 1.0], [13107.0, 65535.0]),
    ];
    for (component, element, fractions, wholes) in cases {
        for (normalized, expected) in [(true, fractions), (false, wholes)] {
            let mut file = Gltf::triangle();
            file.primitive()["attributes"]["TEXCOORD_0"] =
                file.accessor(&element.repeat(3), component, "VEC2", 3).into();
            let scene = file.with("/accessors/1/normalized", normalized.into()).load();
            assert_eq!(stream(&scene, "TEXCOORD_0").get::<2>(2), expected);
            assert_eq!(stream(&load(written(&scene)).unwrap(), "TEXCOORD_0").get::<2>(2), expected);
            assert_eq!(errors(written(&scene)), [""; 0]);
        }
    }
}

#[test]
fn tight_bytes_are_reported_and_padded() {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["COLOR_0"] =
        file.accessor(&[255, 0, 0, 0, 255, 0, 0, 0, 255], UNSIGNED_BYTE, "VEC3", 3).into();
    let scene = file.with("/accessors/1/normalized", true.into()).load();
    assert_eq!(
        (stream(&scene, "COLOR_0").get(1), codes(&scene.findings)),
        ([0.0, 1.0, 0.0], vec!["MESH_PRIMITIVE_ACCESSOR_UNALIGNED"])
    );
    assert_eq!(upload_plan(&scene.meshes[0].primitives[0]).layout.strides, [12, 4]);
    assert_eq!(errors(written(&scene)), [""; 0]);
}

#[test]
fn the_columns_of_small_matrices_are_padded() {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["_FRAME"] =
        file.accessor(&[1, 2, 0, 0, 3, 4, 0, 0].repeat(3)[..22], UNSIGNED_BYTE, "MAT2", 3).into();
    assert_eq!(stream(&file.load(), "_FRAME").get(2), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(errors(file.glb()), [""; 0]);
}

#[test]
fn accessors_without_a_view_start_as_zeros() {
    let mut file = Gltf::triangle();
    let (indices, values) = (file.view(&[1]), file.view(&float_bytes(&[0.0, 0.0, 5.0])));
    let sparse = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": UNSIGNED_BYTE }, "values": { "bufferView": values } });
    file.add("accessors", json!({ "componentType": FLOAT, "type": "VEC3", "count": 3 }));
    file.add("accessors", json!({ "componentType": FLOAT, "type": "VEC3", "count": 3, "sparse": sparse }));
    file.primitive()["targets"] = json!([{ "POSITION": 1 }, {}, { "POSITION": 2 }]);
    let file = file.with("/meshes/0/weights", json!([1, 1, 0.5])).with("/accessors/0/sparse", sparse);
    for scene in [file.load(), load(written(&file.load())).unwrap()] {
        assert_eq!(corners(&scene, None), [[0.0, 0.0, 0.0], [0.0, 0.0, 7.5], [0.0, 1.0, 0.0]]);
    }
    let mut outside = file;
    outside.binary[36] = 3;
    assert_says(outside.try_load().unwrap_err(), &["accessors[0].sparse", "element 3", "there are 3"]);
}

fn with_indices(vertex_count: usize, bytes: &[u8], component: u32, count: usize) -> Gltf {
    let mut file = Gltf::empty();
    let positions = file.floats("VEC3", &(0..3 * vertex_count).map(|number| number as f32).collect::<Vec<_>>());
    let indices = file.accessor(bytes, component, "SCALAR", count);
    file.show(json!({ "attributes": { "POSITION": positions }, "indices": indices }));
    file
}

#[test]
fn restart_values_that_name_a_vertex_are_widened() {
    let cases = [
        (255, vec![0, 1, 255], UNSIGNED_BYTE, Component::U16),
        (65535, short_bytes(&[0, 1, 65535]), UNSIGNED_SHORT, Component::U32),
    ];
    for (last, bytes, component, widened) in cases {
        let scene = with_indices(last + 1, &bytes, component, 3).load();
        let primitive = &scene.meshes[0].primitives[0];
        assert_eq!(
            (&*primitive.triangles(), primitive.indices.as_ref().unwrap().format().component),
            (&[[0, 1, last as u32]][..], widened)
        );
        assert_eq!(codes(&scene.findings), ["ACCESSOR_INDEX_PRIMITIVE_RESTART"]);
        assert_eq!(errors(written(&scene)), [""; 0]);
    }
}

#[test]
fn a_restart_in_a_strip_cuts_it() {
    let file =
        with_indices(7, &[0, 1, 2, 3, 255, 4, 5, 6], UNSIGNED_BYTE, 8).with("/meshes/0/primitives/0/mode", 5.into());
    assert_eq!(*file.load().meshes[0].primitives[0].triangles(), [[0, 1, 2], [1, 3, 2], [4, 5, 6]]);
}

#[test]
fn an_index_past_the_end_is_an_error() {
    let error = with_indices(3, &word_bytes(&[0, 1, 3]), UNSIGNED_INT, 3).try_load().unwrap_err();
    assert_eq!(error.to_string(), "meshes[0].primitives[0].indices: element 2 is 3, but there are only 3 vertices");
}

#[test]
fn all_seven_modes_are_kept() {
    use Topology::*;
    let modes =
        [(Points, 0), (Lines, 0), (LineLoop, 0), (LineStrip, 0), (Triangles, 2), (TriangleStrip, 4), (TriangleFan, 4)];
    for (mode, expected) in modes.into_iter().enumerate() {
        let scene = with_indices(6, &[0, 1, 2, 3, 4, 5], UNSIGNED_BYTE, 6)
            .with("/meshes/0/primitives/0/mode", mode.into())
            .load();
        for scene in [load(written(&scene)).unwrap(), scene] {
            let primitive = &scene.meshes[0].primitives[0];
            assert_eq!((primitive.topology, primitive.triangle_count()), expected);
        }
    }
}

#[test]
fn attributes_that_make_no_sense_are_left_out() {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["NORMAL"] = file.floats("VEC2", &[0.0; 6]).into();
    file.primitive()["attributes"]["TEXCOORD_0"] = file.floats("VEC2", &[0.0; 4]).into();
    file.primitive()["attributes"]["WEIGHTS_0"] = file.floats("VEC4", &[0.25; 12]).into();
    file.primitive()["attributes"]["COLOR_0"] = file.floats("VEC3", &[1.0; 12]).into();
    let scene = file.load();
    let kept = scene.meshes[0].primitives[0].vertices.iter().map(|(name, stream)| (name.to_string(), stream.len()));
    assert_eq!(kept.collect::<Vec<_>>(), [("POSITION".into(), 3), ("COLOR_0".into(), 3)]);
    assert_eq!(scene.findings.iter().map(|finding| finding.count).sum::<usize>(), 4);
}
