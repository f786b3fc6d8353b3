//! Writes small ASCII FBX files.

use std::fmt::{Display, Write};

use maquette::{Loader, MemorySource, Scene};

const TICKS_A_SECOND: f64 = 46_186_158_000.0;

pub const ROOT: u64 = 0;

/// The flags of `KeyAttrFlags`.
pub const CONSTANT: u32 = 2;
pub const LINEAR: u32 = 4;

pub fn array<T: Display>(name: &str, values: &[T]) -> String {
    format!("{name}: *{} {{\n a: {}\n}}\n", values.len(), values.iter().map(T::to_string).collect::<Vec<_>>().join(","))
}

pub fn number(name: &str, value: f64) -> String {
    format!("P: \"{name}\", \"Number\", \"\", \"A\",{value}\n")
}

pub fn integer(name: &str, value: i64) -> String {
    format!("P: \"{name}\", \"int\", \"Integer\", \"\",{value}\n")
}

pub fn vector(name: &str, [x, y, z]: [f64; 3]) -> String {
    format!("P: \"{name}\", \"Vector3D\", \"Vector\", \"A\",{x},{y},{z}\n")
}

pub fn text(name: &str, value: &str) -> String {
    format!("P: \"{name}\", \"KString\", \"\", \"\", \"{value}\"\n")
}

/// A `LayerElement` of the given kind, such as `Normal`, whose values are in the array called `field`.
pub fn layer(kind: &str, set: usize, mapping: &str, field: &str, values: &[f64], indices: Option<&[i32]>) -> String {
    let index_field = match kind {
        "Color" => "ColorIndex".to_owned(),
        _ => format!("{field}Index"),
    };
    let reference = if indices.is_some() || kind == "Material" { "IndexToDirect" } else { "Direct" };
    format!(
        "LayerElement{kind}: {set} {{\nName: \"{kind}{set}\"\nMappingInformationType: \"{mapping}\"\n\
         ReferenceInformationType: \"{reference}\"\n{}{}}}\n",
        array(field, values),
        indices.map_or(String::new(), |indices| array(&index_field, indices)),
    )
}

/// A node, its control points and their weights, and the translation from the mesh to it.
pub type Bone<'a> = (u64, &'a [i32], &'a [f64], [f64; 3]);

/// A file in metres with Y up at 24 frames a second, unless `settings` says otherwise.
#[derive(Default)]
pub struct Fbx {
    pub settings: String,
    pub creator: &'static str,
    objects: String,
    connections: String,
    last_id: u64,
}

impl Fbx {
    pub fn object(&mut self, class: &str, name: &str, kind: &str, properties: &[String], body: &str) -> u64 {
        self.last_id += 1;
        let (id, properties) = (self.last_id, properties.concat());
        writeln!(
            self.objects,
            "{class}: {id}, \"{class}::{name}\", \"{kind}\" {{\nProperties70: {{\n{properties}}}\n{body}}}"
        )
        .unwrap();
        id
    }

    pub fn connect(&mut self, child: u64, parent: u64) -> u64 {
        writeln!(self.connections, "C: \"OO\",{child},{parent}").unwrap();
        child
    }

    pub fn connect_property(&mut self, child: u64, parent: u64, property: &str) {
        writeln!(self.connections, "C: \"OP\",{child},{parent}, \"{property}\"").unwrap();
    }

    /// A node that inherits scale as glTF's do, unless `properties` has an `InheritType`.
    pub fn node(&mut self, name: &str, parent: u64, properties: &[String]) -> u64 {
        let inherits = (!properties.concat().contains("InheritType")).then(|| integer("InheritType", 1));
        let node = self.object("Model", name, "Null", &[properties, inherits.as_slice()].concat(), "");
        self.connect(node, parent)
    }

    pub fn mesh(&mut self, node: u64, points: &[[f64; 3]], faces: &[&[i32]], layers: &[String]) -> u64 {
        let ends_marked = |face: &&[i32]| [&face[..face.len() - 1], &[!face[face.len() - 1]]].concat();
        let corners: Vec<i32> = faces.iter().flat_map(ends_marked).collect();
        let mut body =
            array("Vertices", points.as_flattened()) + &array("PolygonVertexIndex", &corners) + &layers.concat();
        for set in 0..2 {
            let kinds = layers
                .iter()
                .filter_map(|layer| layer.split_once(&format!(": {set} {{")).filter(|(kind, _)| !kind.contains('\n')));
            let listed: String =
                kinds.map(|(kind, _)| format!("LayerElement: {{\nType: \"{kind}\"\nTypedIndex: {set}\n}}\n")).collect();
            writeln!(body, "Layer: {set} {{\n{listed}}}").unwrap();
        }
        let mesh = self.object("Geometry", "mesh", "Mesh", &[], &body);
        self.connect(mesh, node)
    }

    /// From (0, 0, 0) to (1, 1, 0), facing +Z, with the same numbers as its texture coordinates.
    pub fn square(&mut self, node: u64, layers: &[String]) -> u64 {
        let uvs = layer("UV", 0, "ByPolygonVertex", "UV", &[0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0], None);
        self.mesh(node, &SQUARE, &[&[0, 1, 2, 3]], &[&[uvs], layers].concat())
    }

    pub fn material(&mut self, node: u64, name: &str, properties: &[String]) -> u64 {
        let model = if properties.concat().contains("3dsMax|") { "unknown" } else { "phong" };
        let material = self.object("Material", name, "", properties, &format!("ShadingModel: \"{model}\"\n"));
        self.connect(material, node)
    }

    pub fn texture(&mut self, material: u64, property: &str, path: &str, properties: &[String]) -> u64 {
        let texture = self.object(
            "Texture",
            "map",
            "",
            properties,
            &format!("FileName: \"{path}\"\nRelativeFilename: \"{path}\"\n"),
        );
        self.connect_property(texture, material, property);
        texture
    }

    pub fn skin(&mut self, mesh: u64, bones: &[Bone]) {
        let skin = self.object("Deformer", "skin", "Skin", &[], "");
        self.connect(skin, mesh);
        for &(bone, points, weights, [x, y, z]) in bones {
            let matrix = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, x, y, z, 1.0];
            let body = array("Indexes", points)
                + &array("Weights", weights)
                + &array("Transform", &matrix)
                + &array("TransformLink", &matrix);
            let cluster = self.object("Deformer", "cluster", "Cluster", &[], &body);
            self.connect(cluster, skin);
            self.connect(bone, cluster);
        }
    }

    /// A blend channel, each of whose shapes comes with its name, its percentage, a control point and its offset.
    pub fn blend_channel(&mut self, mesh: u64, name: &str, shapes: &[(&str, f64, &[i32], [f64; 3])]) -> u64 {
        let deformer = self.object("Deformer", "blendShape1", "BlendShape", &[], "");
        self.connect(deformer, mesh);
        let percentages: Vec<f64> = shapes.iter().map(|shape| shape.1).collect();
        let channel = self.object(
            "Deformer",
            name,
            "BlendShapeChannel",
            &[number("DeformPercent", 0.0)],
            &array("FullWeights", &percentages),
        );
        for (name, _, points, offset) in shapes {
            let zeros = array("Normals", &vec![0; points.len() * 3]);
            let body = array("Indexes", points) + &array("Vertices", &offset.repeat(points.len())) + &zeros;
            let shape = self.object("Geometry", name, "Shape", &[], &body);
            self.connect(shape, channel);
        }
        self.connect(channel, deformer)
    }

    /// A take with one layer, whose id is returned.
    pub fn take(&mut self, name: &str, seconds: [f64; 2]) -> u64 {
        let time = |name, seconds: f64| {
            format!("P: \"{name}\", \"KTime\", \"Time\", \"\",{}\n", (seconds * TICKS_A_SECOND) as i64)
        };
        let stack = self.object(
            "AnimationStack",
            name,
            "",
            &[time("LocalStart", seconds[0]), time("LocalStop", seconds[1])],
            "",
        );
        let layer = self.object("AnimationLayer", "layer", "", &[], "");
        self.connect(layer, stack)
    }

    /// Drives one part, such as `X`, of a property with keys of seconds and values.
    pub fn animate(
        &mut self,
        layer: u64,
        target: u64,
        (property, part): (&str, &str),
        flags: u32,
        keys: &[(f64, f64)],
    ) {
        let at_rest = ["d|X", "d|Y", "d|Z"].map(|name| number(name, f64::from(property == "Lcl Scaling")));
        let node = self.object("AnimationCurveNode", property, "", if part.len() == 1 { &at_rest } else { &[] }, "");
        let (times, values): (Vec<i64>, Vec<f64>) =
            keys.iter().map(|&(time, value)| ((time * TICKS_A_SECOND) as i64, value)).unzip();
        let attributes = array("KeyAttrFlags", &[flags])
            + &array("KeyAttrDataFloat", &[0; 4])
            + &array("KeyAttrRefCount", &[keys.len()]);
        let curve = self.object(
            "AnimationCurve",
            "",
            "",
            &[],
            &(array("KeyTime", &times) + &array("KeyValueFloat", &values) + &attributes),
        );
        self.connect(node, layer);
        self.connect_property(node, target, property);
        self.connect_property(curve, node, &format!("d|{part}"));
    }

    pub fn to_text(&self) -> String {
        let defaults = [
            ("UpAxis", 1),
            ("UpAxisSign", 1),
            ("FrontAxis", 2),
            ("FrontAxisSign", 1),
            ("CoordAxis", 0),
            ("CoordAxisSign", 1),
            ("UnitScaleFactor", 100),
            ("TimeMode", 11),
        ];
        let unset = defaults.into_iter().filter(|(name, _)| !self.settings.contains(&format!("\"{name}\"")));
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: \"{}\"\n}}\n\
             GlobalSettings: {{\nProperties70: {{\n{}{}}}\n}}\n\
             Documents: {{\nDocument: 9999, \"\", \"Scene\" {{\nRootNode: 0\n}}\n}}\nDefinitions: {{\n}}\n\
             Objects: {{\n{}}}\nConnections: {{\n{}}}\n",
            self.creator,
            self.settings,
            unset.map(|(name, value)| integer(name, value)).collect::<String>(),
            self.objects,
            self.connections,
        )
    }

    pub fn load(&self) -> Scene {
        self.load_with(&[])
    }

    pub fn load_with(&self, files: &[(&str, Vec<u8>)]) -> Scene {
        let mut source = MemorySource::new();
        files.iter().for_each(|(path, bytes)| source.insert(path, bytes.clone()));
        Loader::new().load_from(self.to_text().into_bytes(), &source).unwrap()
    }
}

pub const SQUARE: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
