//! Writes materials as UsdPreviewSurface networks.

use maquette_scene::{
    AlphaMode, Attribute, Blob, Error, Factor, Finding, Id, Image, Material, Primitive, Severity, Shading, Slot,
    TextureRef, UvTransform, Wrap, codes,
};
use rustc_hash::FxHashMap;

use super::author::{Author, Names, Prim, floats, string, token};
use super::images::Prepared;
use crate::codecs::images::Kind;
use crate::formats::mesh::posed::base_color;
use crate::formats::usd::findings::Findings;
use crate::formats::usd::layer::{TextKind, Value};
use crate::source::{file_name, stem};

/// How much of a fully transmissive surface is seen through. The rest keeps its reflections visible.
const TRANSMISSION_AS_TRANSPARENCY: f32 = 0.8;

/// The factors that switch on what UsdPreviewSurface lacks.
const LOST_FACTORS: [(Factor, &str); 8] = [
    (Factor::SheenColor, "sheen"),
    (Factor::Specular, "the specular factor"),
    (Factor::SpecularColor, "the specular colour"),
    (Factor::Thickness, "volume"),
    (Factor::Dispersion, "dispersion"),
    (Factor::Iridescence, "iridescence"),
    (Factor::Anisotropy, "anisotropy"),
    (Factor::DiffuseTransmission, "diffuse transmission"),
];

pub(super) fn uv_name(set: u8) -> String {
    if set == 0 { "st".into() } else { format!("st{set}") }
}

pub(super) struct Materials {
    prepared: Prepared,
    scope: Option<Prim>,
    /// By the material, and the number of components in the vertex colours that go with it.
    prims: FxHashMap<(Option<Id<Material>>, u8), Prim>,
    paths: FxHashMap<Id<Image>, String>,
    file_names: Names,
    files: Vec<(String, Blob)>,
}

impl Materials {
    pub fn new(prepared: Prepared) -> Self {
        let (scope, prims, paths, file_names, files) = Default::default();
        Self { prepared, scope, prims, paths, file_names, files }
    }

    pub fn get(&self, id: Option<Id<Material>>) -> &Material {
        let all = &self.prepared.data.materials;
        &all[id.map_or(all.len() - 1, Id::index)]
    }

    /// The images that the written materials use, with their paths in the package.
    pub fn into_files(self) -> Vec<(String, Blob)> {
        self.files
    }

    fn path(&mut self, id: Id<Image>) -> Option<String> {
        let (image, file) = (&self.prepared.data[id], self.prepared.files[id.index()].as_ref()?);
        let path = self.paths.entry(id).or_insert_with(|| {
            let given = image.name.as_deref().or(image.path.as_deref()).unwrap_or("image");
            // A package may be unpacked where letter case does not count.
            let name = self.file_names.unique(&stem(file_name(given)).to_lowercase());
            let path = format!("textures/{name}.{}", if file.kind == Kind::Jpeg { "jpg" } else { "png" });
            self.files.push((path.clone(), file.bytes.clone()));
            path
        });
        Some(path.clone())
    }

    /// The material prim for `primitive`, which is written when it is first needed.
    pub fn prim(
        &mut self,
        primitive: &Primitive,
        author: &mut Author,
        root: &Prim,
        findings: &Findings,
    ) -> Result<Prim, Error> {
        let color_width = primitive.vertices.get(&Attribute::Color(0)).map_or(0, |colors| colors.format().width);
        if let Some(known) = self.prims.get(&(primitive.material, color_width)) {
            return Ok(known.clone());
        }
        let material = self.get(primitive.material).clone();
        report_losses(&material, primitive.material, color_width, findings);
        let scope = match self.scope.take() {
            Some(scope) => scope,
            None => author.define(root, "Scope", None, "Materials")?,
        };
        let prim = author.define(self.scope.insert(scope), "Material", material.name.as_deref(), "Material")?;
        let surface = shader(author, &prim, "Surface", "UsdPreviewSurface", "token outputs:surface")?;
        author.properties(&prim).connect("token outputs:surface", &surface, "surface");
        let mut network =
            Network { author, materials: self, material: &material, prim: &prim, surface, readers: Vec::new() };
        network.colors(color_width)?;
        if material.shading != Shading::Unlit {
            network.lighting()?;
        }
        Ok(self.prims.entry((primitive.material, color_width)).or_insert(prim).clone())
    }
}

fn report_losses(material: &Material, id: Option<Id<Material>>, color_width: u8, findings: &Findings) {
    let place = id.map_or(String::new(), |id| format!("materials[{}]", id.index()));
    for (_, name) in LOST_FACTORS.iter().filter(|(factor, _)| material.factor(*factor) != factor.info().default) {
        findings.not_carried(&place, format!("{name} was left out, since UsdPreviewSurface has none"));
    }
    if material.scalar(Factor::Transmission) > 0.0 {
        findings.not_carried(&place, "transmission became plain transparency");
    }
    if color_width > 0 && material.texture(Slot::BaseColor).is_some() {
        let message = "UsdPreviewSurface cannot multiply a texture by vertex colours; only the texture is shown";
        findings.add(Finding::new(Severity::Warning, codes::VERTEX_COLORS_NOT_WRITTEN, place, message));
    }
}

fn shader(author: &mut Author, material: &Prim, name: &str, id: &str, output: &str) -> Result<Prim, Error> {
    let prim = author.define(material, "Shader", None, name)?;
    let mut properties = author.properties(&prim);
    properties.set("uniform token info:id", token(id));
    properties.declare(output);
    Ok(prim)
}

/// The shaders of one material.
struct Network<'a, 'b> {
    author: &'a mut Author<'b>,
    materials: &'a mut Materials,
    material: &'a Material,
    prim: &'a Prim,
    surface: Prim,
    /// The shader that gives each set of texture coordinates with each transform.
    readers: Vec<((u8, UvTransform), Prim)>,
}

impl Network<'_, '_> {
    /// The diffuse colour and the opacity. An unlit material emits its colour, and reflects as little as it can.
    fn colors(&mut self, color_width: u8) -> Result<(), Error> {
        let (material, mut color) = (self.material, base_color(self.material));
        let input = if material.shading == Shading::Unlit {
            "color3f inputs:emissiveColor"
        } else {
            "color3f inputs:diffuseColor"
        };
        let transmission = material.scalar(Factor::Transmission) * (1.0 - material.scalar(Factor::Metallic));
        color[3] *= 1.0 - TRANSMISSION_AS_TRANSPARENCY * transmission;
        if material.shading == Shading::Unlit {
            self.set("color3f inputs:diffuseColor", &[0.0; 3]);
            self.set("float inputs:roughness", &[1.0]);
            self.set("float inputs:ior", &[1.0]);
        }
        self.set(input, &color[..3]);
        self.set("float inputs:opacity", &color[3..]);
        let uses_alpha = material.alpha_mode != AlphaMode::Opaque;
        if material.alpha_mode == AlphaMode::Mask {
            // A threshold of zero would mean blending.
            self.set("float inputs:opacityThreshold", &[material.scalar(Factor::AlphaCutoff).max(1e-6)]);
        }
        let outputs = [(input, "rgb"), ("float inputs:opacity", "a")];
        if material.texture(Slot::BaseColor).is_some() {
            return self.texture(Slot::BaseColor, [color, [0.0; 4]], &outputs[..1 + usize::from(uses_alpha)]);
        }
        if color_width > 0 {
            let reader = self.primvar_reader("float3", "displayColor")?;
            self.author.properties(&self.surface).connect(input, &reader, "result");
        }
        if color_width == 4 && uses_alpha {
            let reader = self.primvar_reader("float", "displayOpacity")?;
            self.author.properties(&self.surface).connect("float inputs:opacity", &reader, "result");
        }
        Ok(())
    }

    fn lighting(&mut self) -> Result<(), Error> {
        let (material, none) = (self.material, [0.0; 4]);
        let [roughness, metallic, strength, coat, coat_roughness] = [
            Factor::Roughness,
            Factor::Metallic,
            Factor::OcclusionStrength,
            Factor::Clearcoat,
            Factor::ClearcoatRoughness,
        ]
        .map(|factor| material.scalar(factor));
        self.set("float inputs:roughness", &[roughness]);
        self.set("float inputs:metallic", &[metallic]);
        self.set("float inputs:ior", &[material.scalar(Factor::Ior).max(1.0)]);
        let outputs = [("float inputs:roughness", "g"), ("float inputs:metallic", "b")];
        self.texture(Slot::MetallicRoughness, [[1.0, roughness, metallic, 1.0], none], &outputs)?;

        let [red, green, blue] =
            [0, 1, 2].map(|lane| material.factor(Factor::Emissive)[lane] * material.scalar(Factor::EmissiveStrength));
        if [red, green, blue] != [0.0; 3] {
            self.set("color3f inputs:emissiveColor", &[red, green, blue]);
            self.texture(Slot::Emissive, [[red, green, blue, 1.0], none], &[("color3f inputs:emissiveColor", "rgb")])?;
        }
        self.texture(Slot::Occlusion, [[strength; 4], [1.0 - strength; 4]], &[("float inputs:occlusion", "r")])?;
        self.texture(
            Slot::Normal,
            [[2.0, 2.0, 2.0, 1.0], [-1.0, -1.0, -1.0, 0.0]],
            &[("normal3f inputs:normal", "rgb")],
        )?;
        if coat > 0.0 {
            self.set("float inputs:clearcoat", &[coat]);
            self.set("float inputs:clearcoatRoughness", &[coat_roughness]);
            self.texture(Slot::Clearcoat, [[coat; 4], none], &[("float inputs:clearcoat", "r")])?;
            self.texture(
                Slot::ClearcoatRoughness,
                [[coat_roughness; 4], none],
                &[("float inputs:clearcoatRoughness", "g")],
            )?;
        }
        Ok(())
    }

    fn set(&mut self, input: &str, value: &[f32]) {
        self.author.properties(&self.surface).set(input, floats(value));
    }

    /// If `slot` has a texture, it adds a shader for that, and connects each input of the surface to an output.
    fn texture(&mut self, slot: Slot, [scale, bias]: [[f32; 4]; 2], connections: &[(&str, &str)]) -> Result<(), Error> {
        let Some(texture) = self.material.texture(slot) else { return Ok(()) };
        let Some(path) = self.materials.path(texture.image) else { return Ok(()) };
        let coordinates = self.coordinates(texture)?;
        let prim = shader(self.author, self.prim, slot.info().name, "UsdUVTexture", "float3 outputs:rgb")?;
        let mut properties = self.author.properties(&prim);
        properties.set("asset inputs:file", Value::Text(TextKind::Asset, path.into()));
        properties.connect("float2 inputs:st", &coordinates, "result");
        properties.set("token inputs:sourceColorSpace", token(if slot.info().srgb { "sRGB" } else { "raw" }));
        properties.set("float4 inputs:scale", floats(&scale));
        properties.set("float4 inputs:bias", floats(&bias));
        for (input, wrap) in ["token inputs:wrapS", "token inputs:wrapT"].into_iter().zip(texture.sampler.wrap) {
            let mode = match wrap {
                Wrap::Clamp => "clamp",
                Wrap::Mirror => "mirror",
                _ => "repeat",
            };
            properties.set(input, token(mode));
        }
        for &(input, output) in connections {
            if output != "rgb" {
                self.author.properties(&prim).declare(&format!("float outputs:{output}"));
            }
            self.author.properties(&self.surface).connect(input, &prim, output);
        }
        Ok(())
    }

    fn coordinates(&mut self, texture: &TextureRef) -> Result<Prim, Error> {
        let key = (texture.uv_set, texture.transform);
        if let Some((_, known)) = self.readers.iter().find(|(held, _)| *held == key) {
            return Ok(known.clone());
        }
        let mut source = self.primvar_reader("float2", &uv_name(texture.uv_set))?;
        if texture.transform != UvTransform::IDENTITY {
            let UvTransform { offset: [x, y], rotation, scale } = texture.transform;
            let prim = shader(self.author, self.prim, "Transform", "UsdTransform2d", "float2 outputs:result")?;
            let mut properties = self.author.properties(&prim);
            properties.connect("float2 inputs:in", &source, "result");
            properties.set("float inputs:rotation", floats(&[rotation.to_degrees()]));
            properties.set("float2 inputs:scale", floats(&scale));
            // A scene's origin is the top left of an image, and USD's is the bottom left.
            let translation = [x + rotation.sin() * scale[1], 1.0 - rotation.cos() * scale[1] - y];
            properties.set("float2 inputs:translation", floats(&translation));
            source = prim;
        }
        self.readers.push((key, source.clone()));
        Ok(source)
    }

    fn primvar_reader(&mut self, of: &str, name: &str) -> Result<Prim, Error> {
        let prim =
            shader(self.author, self.prim, name, &format!("UsdPrimvarReader_{of}"), &format!("{of} outputs:result"))?;
        self.author.properties(&prim).set("string inputs:varname", string(name));
        Ok(prim)
    }
}
