//! Builds small glTF files, sound or not, and measures what they load as.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use maquette::{Error, Finding, Id, Loader, MemorySource, Node, Pose, Scene, Severity};
use serde_json::{Value, json};

pub const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

pub fn float_bytes(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn short_bytes(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn word_bytes(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

pub fn glb_of(chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let body = chunks.iter().flat_map(|(kind, bytes)| [&(bytes.len() as u32).to_le_bytes(), &kind[..], bytes].concat());
    let body: Vec<u8> = body.collect();
    [&b"glTF"[..], &word_bytes(&[2, 12 + body.len() as u32]), &body].concat()
}

impl Gltf {
    pub fn empty() -> Self {
        Self { json: json!({ "asset": { "version": "2.0" } }), binary: Vec::new() }
    }

    /// One node that shows one triangle, whose positions are accessor 0.
    pub fn triangle() -> Self {
        let mut file = Self::empty();
        let positions = file.floats("VEC3", &TRIANGLE);
        file.show(json!({ "attributes": { "POSITION": positions } }));
        file
    }

    /// A triangle whose base colour is `image`.
    pub fn textured(image: Value) -> Self {
        let mut file = Self::triangle();
        file.primitive()["attributes"]["TEXCOORD_0"] = file.floats("VEC2", &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]).into();
        file.primitive()["material"] = 0.into();
        file.add("images", image);
        file.add("textures", json!({ "source": 0 }));
        file.add("materials", json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }));
        file
    }

    /// A triangle with `bytes` as its embedded base colour.
    pub fn with_image(bytes: &[u8], mime_type: &str) -> Self {
        let mut file = Self::textured(json!({ "mimeType": mime_type }));
        file.json["images"][0]["bufferView"] = file.view(bytes).into();
        file
    }

    /// A triangle on nodes 1 and 2, the joints, with these weights for each vertex.
    pub fn skinned(joints: [u8; 12], weights: [f32; 12]) -> Self {
        let mut file = Self::triangle();
        file.primitive()["attributes"]["JOINTS_0"] = file.accessor(&joints, UNSIGNED_BYTE, "VEC4", 3).into();
        file.primitive()["attributes"]["WEIGHTS_0"] = file.floats("VEC4", &weights).into();
        file.json["nodes"] = json!([
            { "mesh": 0, "skin": 0, "translation": [0, 0, 7] },
            { "translation": [1, 0, 0], "children": [2] },
            { "translation": [0, 2, 0] },
        ]);
        file.json["scenes"][0]["nodes"] = json!([0, 1]);
        file.add("skins", json!({ "joints": [1, 2] }));
        file
    }

    pub fn add(&mut self, table: &str, item: Value) -> usize {
        if self.json[table].is_null() {
            self.json[table] = json!([]);
        }
        let items = self.json[table].as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    /// Sets the value at a JSON pointer, making objects on the way. Null takes it out.
    pub fn with(mut self, pointer: &str, value: Value) -> Self {
        let step = |holder: &'_ mut Value, key: &str| key.parse::<usize>().ok().filter(|_| holder.is_array());
        let (path, last) = pointer.rsplit_once('/').unwrap();
        let holder = path.split('/').skip(1).fold(&mut self.json, |holder, key| match step(holder, key) {
            Some(index) => &mut holder[index],
            None => &mut holder[key],
        });
        match step(holder, last) {
            Some(index) => holder[index] = value,
            None if value.is_null() => drop(holder.as_object_mut().unwrap().remove(last)),
            None => holder[last] = value,
        }
        self
    }

    pub fn requiring(mut self, extension: &str) -> Self {
        self.add("extensionsUsed", extension.into());
        self.add("extensionsRequired", extension.into());
        self
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        self.binary.extend_from_slice(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    pub fn accessor(&mut self, bytes: &[u8], component: u32, shape: &str, count: usize) -> usize {
        let view = self.view(bytes);
        self.add("accessors", json!({ "bufferView": view, "componentType": component, "type": shape, "count": count }))
    }

    /// An accessor of floats, with its bounds.
    pub fn floats(&mut self, shape: &str, numbers: &[f32]) -> usize {
        let width = match shape {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().unwrap(),
        };
        let index = self.accessor(&float_bytes(numbers), FLOAT, shape, numbers.len() / width);
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let of_lane = |lane| {
                numbers.iter().copied().skip(lane).step_by(width).filter(|number| number.is_finite()).reduce(pick)
            };
            self.json["accessors"][index][key] = (0..width).map(|lane| of_lane(lane).unwrap_or(0.0)).collect();
        }
        index
    }

    /// Adds a mesh of one primitive, on a new root node.
    pub fn show(&mut self, primitive: Value) -> usize {
        let mesh = self.add("meshes", json!({ "primitives": [primitive] }));
        let node = self.add("nodes", json!({ "mesh": mesh }));
        if self.json["scenes"].is_null() {
            self.json["scenes"] = json!([{ "nodes": [] }]);
        }
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(node.into());
        node
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Adds a channel to clip 0.
    pub fn animate(&mut self, target: Value, times: &[f32], shape: &str, values: &[f32]) {
        let sampler = json!({ "input": self.floats("SCALAR", times), "output": self.floats(shape, values) });
        if self.json["animations"].is_null() {
            self.add("animations", json!({ "channels": [], "samplers": [] }));
        }
        let clip = &mut self.json["animations"][0];
        let index = clip["samplers"].as_array().unwrap().len();
        clip["samplers"].as_array_mut().unwrap().push(sampler);
        clip["channels"].as_array_mut().unwrap().push(json!({ "sampler": index, "target": target }));
    }

    /// The JSON, whose first buffer is at `uri`.
    pub fn text(&self, uri: Option<&str>) -> Vec<u8> {
        let mut json = self.json.clone();
        if !self.binary.is_empty() {
            let mut buffers = vec![json!({ "byteLength": self.binary.len() })];
            uri.into_iter().for_each(|uri| buffers[0]["uri"] = uri.into());
            buffers.extend(json["buffers"].as_array().into_iter().flatten().cloned());
            json["buffers"] = buffers.into();
        }
        json.to_string().into_bytes()
    }

    pub fn padded_text(&self) -> Vec<u8> {
        let mut text = self.text(None);
        text.resize(text.len().next_multiple_of(4), b' ');
        text
    }

    pub fn glb(&self) -> Vec<u8> {
        glb_of(&[(b"JSON", &self.padded_text()), (b"BIN\0", &self.binary)])
    }

    pub fn try_load(&self) -> Result<Scene, Error> {
        load(self.glb())
    }

    pub fn load(&self) -> Scene {
        self.try_load().unwrap()
    }
}

pub fn load(bytes: Vec<u8>) -> Result<Scene, Error> {
    Loader::new().load_bytes(bytes)
}

/// The codes of the errors that `check` finds.
pub fn errors(bytes: Vec<u8>) -> Vec<String> {
    let findings = Loader::new().check_from(bytes, &MemorySource::new());
    let mut codes: Vec<String> =
        findings.iter().filter(|found| found.severity == Severity::Error).map(|found| found.code.to_string()).collect();
    codes.sort();
    codes.dedup();
    codes
}

pub fn codes(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| &*finding.code).collect()
}

/// The JSON of a GLB.
pub fn json_of(glb: &[u8]) -> Value {
    let len = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..20 + len]).unwrap()
}

pub fn png(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let texels: Vec<u8> = (0..width * height).flat_map(|at| texel(at % width, at / width)).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&texels).unwrap();
    file
}

/// A one-pixel PNG that can be told from others by `red`.
pub fn swatch(red: u8) -> Vec<u8> {
    png(1, 1, |_, _| [red, 20, 30, 255])
}

/// The first texel of the first image, if it has any.
pub fn first_texel(scene: &Scene) -> Option<[u8; 4]> {
    scene.images[0].pixels.as_ref().map(|pixels| pixels.levels[0][..4].try_into().unwrap())
}

/// Every corner of every triangle in the file's space, at rest or at a time of clip 0.
pub fn corners(scene: &Scene, time: Option<f32>) -> Vec<[f64; 3]> {
    let (mut pose, mut corners) = (Pose::rest(scene), Vec::new());
    time.into_iter().for_each(|time| pose.sample(Id::new(0), time));
    for (id, node) in scene.all::<Node>().filter(|(id, _)| pose.is_in_root_set(*id)) {
        for primitive in node.mesh.iter().flat_map(|&mesh| &scene[mesh].primitives) {
            for posed in pose.posed_vertices(id, primitive) {
                let place = |corner: &u32| {
                    [0, 1, 2].map(|axis| f64::from(posed.positions[*corner as usize][axis]) + scene.origin[axis])
                };
                corners.extend(primitive.triangles().iter().flatten().map(place));
            }
        }
    }
    corners
}

/// Asserts that both have as many corners, and that each of either lies by one of the other.
#[track_caller]
pub fn assert_alike(found: &[[f64; 3]], expected: &[[f64; 3]], margin: f64) {
    assert_eq!(found.len(), expected.len());
    for (these, those) in [(found, expected), (expected, found)] {
        for corner in these {
            let is_near = |other: &[f64; 3]| (0..3).all(|axis| (corner[axis] - other[axis]).abs() <= margin);
            assert!(those.iter().any(is_near), "nothing is near {corner:?}: {found:?} against {expected:?}");
        }
    }
}

#[track_caller]
pub fn assert_says(text: impl std::fmt::Display, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "\"{part}\" is not in: {text}"));
}

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Outcome {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|cause| panic!("{cause}: {} {}", self.out, self.err))
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self, inner: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(inner)).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs the program here, with arguments that are split at spaces.
    pub fn run(&self, arguments: &str) -> Outcome {
        let program = Path::new(env!("CARGO_BIN_EXE_maquette"));
        let done = Command::new(program).args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Outcome { code: done.status.code(), out: text(done.stdout), err: text(done.stderr) }
    }
}

pub fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320);
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))
}
