//! Writes the WGSL for one kind of draw, with nothing in it that the draw does not use.
//!
//! The files in `shaders/` may hold `#if FLAG`, `#else` and `#endif`, and `#paste name` for text that is made here.

use std::fmt::Write;

use maquette_scene::{AlphaMode, Attribute, AttributeLayout, Component, Factor, Shading, Slot};

use crate::features::{Features, LOBES};
use crate::gpu::Gpu;
use crate::keys::{LightKinds, Phase, Program, Stage};
use crate::{Show, ToneMap};

pub(crate) const PLACEMENT_LOCATION: u32 = 0;
pub(crate) const MEMBER_LOCATION: u32 = 1;
/// With the others, that keeps within the 16 attributes and 15 varyings that every adapter has.
const MOST_UV_SETS: usize = 8;

const PASS: &str = include_str!("shaders/pass.wgsl");
const LIGHTING: &str = include_str!("shaders/lighting.wgsl");
const COVERAGE: &str = include_str!("shaders/coverage.wgsl");
const SURFACE: &str = include_str!("shaders/surface.wgsl");
const OUTPUT: &str = include_str!("shaders/output.wgsl");

pub(crate) struct MeshShader {
    pub text: String,
    /// The attributes that it reads, each with its location.
    pub inputs: Vec<(u32, AttributeLayout)>,
    pub has_fragment: bool,
    pub has_deltas: bool,
}

#[derive(Default)]
struct Writer {
    flags: Vec<&'static str>,
    pastes: Vec<(&'static str, String)>,
    text: String,
}

impl Writer {
    fn set(&mut self, flag: &'static str, on: bool) -> bool {
        self.flags.extend(on.then_some(flag));
        on
    }

    fn set_lights(&mut self, lights: LightKinds) {
        self.set("ENVIRONMENT", lights.environment);
        self.set("LIGHTS", lights.punctual);
        self.set("ONE_LIGHT", lights.single);
        self.set("ONLY_SUNS", lights.only_suns);
        self.set("MANY_LIGHTS", lights.many);
        self.set("SHADOWS", lights.shadows);
    }

    fn add(&mut self, file: &str) {
        let mut open: Vec<bool> = Vec::new();
        for line in file.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")) {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("#if", flag) => open.push(self.flags.contains(&flag)),
                ("#else", _) => open.last_mut().into_iter().for_each(|on| *on = !*on),
                ("#endif", _) => drop(open.pop()),
                _ if open.contains(&false) => {}
                ("#paste", name) => self.text.extend(self.pastes.iter().filter(|p| p.0 == name).map(|p| p.1.as_str())),
                _ => self.text.extend([line, "\n"]),
            }
        }
    }
}

pub(crate) fn module(gpu: &Gpu, text: &str) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(text.into()) };
    // SAFETY: the shaders are our own. Their loops end at counts that we write, and their indices are ones that we
    // write, vertex numbers that the scene has checked, or joints, which they clamp.
    unsafe { gpu.device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) }
}

pub(crate) fn ground_shader(lights: LightKinds, sky_map: bool) -> String {
    let mut writer = Writer::default();
    writer.set_lights(lights);
    writer.set("SKY_MAP", sky_map);
    [PASS, LIGHTING, include_str!("shaders/ground.wgsl")].into_iter().for_each(|file| writer.add(file));
    writer.text
}

pub(crate) fn mesh_shader(Program { shape, features, skinned }: &Program, stage: Stage, phase: Phase) -> MeshShader {
    let mut w = Writer::default();
    let width = |attribute: Attribute| shape.layout.get(&attribute).map(|placed| placed.format.width);
    let show = if let Stage::Color { show, .. } = stage { show } else { None };
    let has_fragment = stage != Stage::Shadow || features.shapes_shadow();
    // glTF 2.0, 3.9.6: points and lines without normals are not lit.
    let is_lit =
        features.shading != Shading::Unlit && (shape.topology.has_triangles() || width(Attribute::Normal).is_some());
    let reads_surface = stage == Stage::Surface || (stage != Stage::Shadow && (is_lit || show.is_some()));
    let shades = reads_surface && stage != Stage::Surface && show.is_none();

    w.set("UNLIT", !reads_surface);
    w.set("WORLD_POSITION", reads_surface);
    w.set("PLACEMENT_ID", has_fragment && !matches!(stage, Stage::Color { .. }));
    w.set("POOLED", shape.pooled);
    w.set("SPECULAR_GLOSSINESS", features.shading == Shading::SpecularGlossiness);
    w.set("OWN_SPECULAR", features.own_specular);
    for &(ref flag, factor) in LOBES.iter() {
        w.set(flag, features.has(factor) && (shades || (stage == Stage::Shadow && factor == Factor::Transmission)));
    }
    let mapped = [
        ("MAP_NORMAL", Slot::Normal),
        ("MAP_CLEARCOAT_NORMAL", Slot::ClearcoatNormal),
        ("MAP_ANISOTROPY", Slot::Anisotropy),
    ];
    let framed =
        mapped.map(|(flag, slot)| features.map(slot).inspect(|_| w.flags.push(flag))).into_iter().flatten().next();
    let needs_frame = w.set("TANGENT_FRAME", reads_surface && (framed.is_some() || features.has(Factor::Anisotropy)));
    let normal = w.set("NORMAL", reads_surface && width(Attribute::Normal).is_some());
    let tangent = w.set("TANGENT", needs_frame && normal && width(Attribute::Tangent) == Some(4));
    let color = w.set("COLOR", has_fragment && width(Attribute::Color(0)).is_some());
    w.set("COLOR_ALPHA", width(Attribute::Color(0)) == Some(4));
    w.set("SKIN", *skinned);
    w.set("SHOW_WEIGHTS", show == Some(Show::Weights));
    let has_deltas = w.set("MORPH", shape.morphed) | w.set("MORE_JOINTS", *skinned && shape.more_joints);
    w.set("DELTAS", has_deltas);
    w.set("DEFORMED", has_deltas || *skinned);

    let is_blended = features.alpha_mode == AlphaMode::Blend;
    w.set("CUT_MASK", features.alpha_mode == AlphaMode::Mask);
    w.set("CUT_TRANSLUCENT", phase == Phase::SolidParts);
    w.set("CUT_SOLID", phase == Phase::TranslucentParts);
    w.set("CUT_FAINT", is_blended && stage == Stage::Surface);
    w.set("BLEND", phase.blends() || (is_blended && stage == Stage::Shadow));

    let frame_set = needs_frame.then(|| framed.map_or(0, |map| map.uv_set));
    let wanted_sets = features.maps.iter().map(|map| map.uv_set).chain(frame_set).chain(show.map(|_| 0));
    let mut uv_sets: Vec<u8> =
        wanted_sets.filter(|&set| has_fragment && width(Attribute::TexCoord(set)).is_some()).collect();
    uv_sets.sort_unstable();
    uv_sets.dedup();
    uv_sets.truncate(MOST_UV_SETS);
    let uv = |set: u8| if uv_sets.contains(&set) { format!("in.uv{set}") } else { "vec2f(0.0)".to_owned() };
    for (location, set) in (7..).zip(&uv_sets) {
        w.pastes.push(("uv_varyings", format!("@location({location}) uv{set}: vec2f,\n")));
        w.pastes.push(("uv_copies", format!("out.uv{set} = vec2f(in.uv{set}.xy);\n")));
    }

    let named = [
        ("position", Attribute::Position, true),
        ("normal", Attribute::Normal, normal),
        ("tangent", Attribute::Tangent, tangent),
        ("color", Attribute::Color(0), color),
        ("joints", Attribute::Joints(0), *skinned),
        ("weights", Attribute::Weights(0), *skinned),
    ];
    let named = named.into_iter().filter(|input| input.2).map(|(name, attribute, _)| (name.to_owned(), attribute));
    let named = named.chain(uv_sets.iter().map(|&set| (format!("uv{set}"), Attribute::TexCoord(set))));
    let named: Vec<_> =
        named.filter_map(|(name, attribute)| Some((name, shape.layout.get(&attribute)?.clone()))).collect();
    w.text += &vertex_struct(&named, shape.pooled, has_deltas);
    w.add(PASS);
    w.add(include_str!("shaders/vertex.wgsl"));
    if has_fragment {
        let is_fine = matches!(stage, Stage::Color { attachments, .. } if attachments.samples > 1);
        w.text += &material_text(features, uv, is_fine);
        if is_fine && features.maps.iter().any(|map| map.needs_taps) {
            w.add(include_str!("shaders/anisotropic.wgsl"));
        }
        let _ = writeln!(w.text, "fn frame_uv(in: Varyings) -> vec2f {{ return {}; }}", uv(frame_set.unwrap_or(0)));
        w.pastes.extend(show.map(|show| ("shown", shown(show, &uv(0), *skinned))));
        add_fragment(&mut w, stage, reads_surface, shades);
    }
    let inputs = (MEMBER_LOCATION + 1..).zip(named.into_iter().map(|(_, placed)| placed)).collect();
    MeshShader { text: w.text, inputs, has_fragment, has_deltas }
}

fn add_fragment(w: &mut Writer, stage: Stage, reads_surface: bool, shades: bool) {
    w.add(COVERAGE);
    if reads_surface {
        w.add(SURFACE);
    }
    match stage {
        Stage::Shadow => w.add(include_str!("shaders/shadow_pass.wgsl")),
        Stage::Surface => [OUTPUT, include_str!("shaders/surface_pass.wgsl")].into_iter().for_each(|file| w.add(file)),
        Stage::Color { attachments, lights, tone_map, show } => {
            w.set("SHOW", show.is_some());
            w.set("ENCODE_SRGB", attachments.needs_encoding());
            w.flags.push(match tone_map {
                ToneMap::Neutral => "TONE_NEUTRAL",
                ToneMap::Aces => "TONE_ACES",
                ToneMap::None => "TONE_NONE",
            });
            if shades {
                w.set_lights(lights);
                [LIGHTING, include_str!("shaders/brdf.wgsl"), include_str!("shaders/shade.wgsl")]
                    .into_iter()
                    .for_each(|file| w.add(file));
            }
            if w.flags.contains(&"TRANSMISSION") {
                w.add(include_str!("shaders/glass.wgsl"));
            }
            [OUTPUT, include_str!("shaders/color_pass.wgsl")].into_iter().for_each(|file| w.add(file));
        }
    }
}

fn vertex_struct(inputs: &[(String, AttributeLayout)], pooled: bool, has_deltas: bool) -> String {
    let mut text = format!("struct Vertex {{\n@location({PLACEMENT_LOCATION}) placement: u32,\n");
    if pooled {
        let _ = writeln!(text, "@location({MEMBER_LOCATION}) member: u32,");
    }
    if has_deltas {
        text += "@builtin(vertex_index) index: u32,\n";
    }
    for (location, (name, placed)) in (MEMBER_LOCATION + 1..).zip(inputs) {
        let scalar = match placed.format.component {
            _ if placed.format.normalized => 'f',
            Component::I8 | Component::I16 => 'i',
            Component::U8 | Component::U16 | Component::U32 => 'u',
            _ => 'f',
        };
        let _ = writeln!(text, "@location({location}) {name}: vec4{scalar},");
    }
    text + "}\n"
}

/// The material's uniform, its bindings, and for each slot a function that gives white if the slot is empty.
fn material_text(features: &Features, uv: impl Fn(u8) -> String, is_fine: bool) -> String {
    let mut text = "struct Material {\n".to_owned();
    for factor in Factor::ALL.iter().map(|factor| factor.info()) {
        // Padded by hand, since OpenGL's layout ignores WGSL's `@size`.
        let kind =
            ["f32, a_#: f32, b_#: vec2f", "vec2f, a_#: vec2f", "vec3f, a_#: f32", "vec4f"][factor.default.len() - 1];
        let _ = writeln!(text, "{}: {},", factor.name, kind.replace('#', factor.name));
    }
    for map in &features.maps {
        let _ = writeln!(text, "{0}_u: vec4f, {0}_v: vec4f,", map.slot.info().name);
    }
    text += "}\n@group(2) @binding(0) var<uniform> material: Material;\n";
    for (binding, is_array) in features.binding_kinds().into_iter().enumerate() {
        let kind = if is_array { "texture_2d_array" } else { "texture_2d" };
        let _ = writeln!(text, "@group(2) @binding({}) var texture{binding}: {kind}<f32>;", 2 * binding + 1);
        let _ = writeln!(text, "@group(2) @binding({}) var sampler{binding}: sampler;", 2 * binding + 2);
    }
    for &slot in Slot::ALL {
        let name = slot.info().name;
        let body = features.map(slot).map_or("return vec4f(1.0);".to_owned(), |map| {
            let (binding, layer) = (map.binding, map.layer.map_or(String::new(), |layer| format!(", {layer}")));
            let moved = format!("vec2f(dot(material.{name}_u.xyz, uv), dot(material.{name}_v.xyz, uv))");
            let function = if is_fine && map.needs_taps { "sample_anisotropic" } else { "textureSample" };
            let sample = format!("{function}(texture{binding}, sampler{binding}, {moved}{layer})");
            format!("let uv = vec3f({}, 1.0); return {sample};", uv(map.uv_set))
        });
        let _ = writeln!(text, "fn map_{name}(in: Varyings) -> vec4f {{ {body} }}");
    }
    text
}

fn shown(show: Show, uv: &str, skinned: bool) -> String {
    let grey = |value: &str| format!("as_stored(vec3f({value}))");
    let value = match show {
        Show::Wireframe => "vec3f(0.02, 0.06, 0.16)".to_owned(),
        Show::Normals => "as_stored(s.normal * 0.5 + 0.5)".to_owned(),
        Show::Uvs => grey(&format!("fract({uv}), 0.8 * fract(dot(floor({uv} * 16.0), vec2f(0.5)))")),
        Show::Weights if skinned => "in.joint_color * (0.4 + 0.6 * abs(dot(s.normal, s.to_eye)))".to_owned(),
        Show::Weights => "vec3f(0.3 * abs(dot(s.normal, s.to_eye)))".to_owned(),
        Show::BaseColor => "s.color".to_owned(),
        Show::Alpha => grey("s.alpha"),
        Show::Metallic => grey("s.metallic"),
        Show::Roughness => grey("s.roughness"),
        Show::Occlusion => grey("s.occlusion"),
        Show::Emissive => "s.emissive".to_owned(),
    };
    format!("return {value};\n")
}
