//! Composes the WGSL for one kind of draw from the files in this folder, leaving out all that the draw does not use.

use std::fmt::Write;

use maquette_scene::view::{Show, ToneMap};
use maquette_scene::{AlphaMode, Attribute, AttributeLayout, Component, Error, Factor, Shading, Slot};

use super::preprocess::Preprocessor;
use crate::device::gpu::Gpu;
use crate::pipeline::features::{Features, LOBES};
use crate::pipeline::keys::{LightKinds, Phase, Program, Stage};

pub(crate) const PLACEMENT_LOCATION: u32 = 0;
pub(crate) const MEMBER_LOCATION: u32 = 1;
/// With the other inputs, this stays within the 16 attributes and 15 varyings that every adapter has.
const MAX_UV_SETS: usize = 8;

/// The text of a file in this folder, as the build script has stripped it.
macro_rules! wgsl {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".wgsl"))
    };
}

pub(crate) const BLIT: &str = wgsl!("blit");
const PASS: &str = wgsl!("pass");
const LIGHTING: &str = wgsl!("lighting");
const COVERAGE: &str = wgsl!("coverage");
const SURFACE: &str = wgsl!("surface");
const OUTPUT: &str = wgsl!("output");

pub(crate) struct MeshShader {
    pub text: String,
    /// The attributes that it reads, each with its location.
    pub inputs: Vec<(u32, AttributeLayout)>,
    pub has_fragment: bool,
    pub has_deltas: bool,
}

fn define_lights(shader: &mut Preprocessor, lights: LightKinds) {
    shader.define("ENVIRONMENT", lights.environment);
    shader.define("LIGHTS", lights.punctual);
    shader.define("ONE_LIGHT", lights.single);
    shader.define("ONLY_DIRECTIONAL", lights.only_directional);
    shader.define("MANY_LIGHTS", lights.many);
    shader.define("SHADOWS", lights.shadows);
}

/// Compiles `text` with bounds checks, since its indices come from a model's vertices.
pub(crate) fn module(gpu: &Gpu, text: &str) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(text.into()) };
    // SAFETY: every loop ends at a constant or at a count that the renderer writes, and every integer divisor is a
    // positive constant. The shaders use no ray queries, task shaders or mesh shaders.
    unsafe { gpu.device.create_shader_module_trusted(descriptor, RUNTIME_CHECKS) }
}

/// Loop counters are left out because they keep a software rasteriser from unrolling loops.
const RUNTIME_CHECKS: wgpu::ShaderRuntimeChecks =
    wgpu::ShaderRuntimeChecks { bounds_checks: true, ..wgpu::ShaderRuntimeChecks::unchecked() };

pub(crate) fn ground_shader(lights: LightKinds, sky_map: bool) -> Result<String, Error> {
    let mut shader = Preprocessor::default();
    define_lights(&mut shader, lights);
    shader.define("SKY_MAP", sky_map);
    [PASS, LIGHTING, wgsl!("ground")].into_iter().try_for_each(|file| shader.include(file))?;
    Ok(shader.text)
}

pub(crate) fn mesh_shader(
    Program { shape, features, skinned }: &Program,
    stage: Stage,
    phase: Phase,
) -> Result<MeshShader, Error> {
    let mut shader = Preprocessor::default();
    let width = |attribute: Attribute| shape.layout.get(&attribute).map(|placed| placed.format.width);
    let show = if let Stage::Color { show, .. } = stage { show } else { None };
    let has_fragment = stage != Stage::Shadow || features.affects_shadow();
    // glTF 2.0, 3.9.6: points and lines without normals are not lit.
    let is_lit =
        features.shading != Shading::Unlit && (shape.topology.has_triangles() || width(Attribute::Normal).is_some());
    let reads_surface = stage == Stage::Surface || (stage != Stage::Shadow && (is_lit || show.is_some()));
    let shades = reads_surface && stage != Stage::Surface && show.is_none();

    shader.define("UNLIT", !reads_surface);
    shader.define("WORLD_POSITION", reads_surface);
    shader.define("PLACEMENT_ID", has_fragment && !matches!(stage, Stage::Color { .. }));
    shader.define("POOLED", shape.pooled);
    shader.define("SPECULAR_GLOSSINESS", features.shading == Shading::SpecularGlossiness);
    shader.define("CUSTOM_SPECULAR", features.custom_specular);
    for &(ref flag, factor) in LOBES.iter() {
        shader.define(
            flag,
            features.has(factor) && (shades || (stage == Stage::Shadow && factor == Factor::Transmission)),
        );
    }
    let mapped = [
        ("MAP_NORMAL", Slot::Normal),
        ("MAP_CLEARCOAT_NORMAL", Slot::ClearcoatNormal),
        ("MAP_ANISOTROPY", Slot::Anisotropy),
    ];
    let framed = mapped
        .map(|(flag, slot)| {
            shader.define(flag, features.map(slot).is_some());
            features.map(slot)
        })
        .into_iter()
        .flatten()
        .next();
    let needs_frame =
        shader.define("TANGENT_FRAME", reads_surface && (framed.is_some() || features.has(Factor::Anisotropy)));
    let normal = shader.define("NORMAL", reads_surface && width(Attribute::Normal).is_some());
    let tangent = shader.define("TANGENT", needs_frame && normal && width(Attribute::Tangent) == Some(4));
    let color = shader.define("COLOR", has_fragment && width(Attribute::Color(0)).is_some());
    shader.define("COLOR_ALPHA", width(Attribute::Color(0)) == Some(4));
    shader.define("SKIN", *skinned);
    shader.define("SHOW_WEIGHTS", show == Some(Show::Weights));
    let has_deltas =
        shader.define("MORPH", shape.morphed) | shader.define("MORE_JOINTS", *skinned && shape.more_joints);
    shader.define("SPARSE_MORPH", shape.sparse_morphs);
    shader.define("DELTAS", has_deltas);
    shader.define("DEFORMED", has_deltas || *skinned);

    let is_blended = features.alpha_mode == AlphaMode::Blend;
    shader.define("CUT_MASK", features.alpha_mode == AlphaMode::Mask);
    shader.define("CUT_TRANSLUCENT", phase == Phase::OpaqueTexels);
    shader.define("CUT_OPAQUE", phase == Phase::TranslucentTexels);
    shader.define("CUT_FAINT", is_blended && stage == Stage::Surface);
    shader.define("BLEND", phase.blends() || (is_blended && stage == Stage::Shadow));

    let frame_set = needs_frame.then(|| framed.map_or(0, |map| map.uv_set));
    let wanted_sets = features.maps.iter().map(|map| map.uv_set).chain(frame_set).chain(show.map(|_| 0));
    let mut uv_sets: Vec<u8> =
        wanted_sets.filter(|&set| has_fragment && width(Attribute::TexCoord(set)).is_some()).collect();
    uv_sets.sort_unstable();
    uv_sets.dedup();
    uv_sets.truncate(MAX_UV_SETS);
    let uv = |set: u8| if uv_sets.contains(&set) { format!("in.uv{set}") } else { "vec2f(0.0)".to_owned() };
    let (mut uv_varyings, mut uv_copies) = (String::new(), String::new());
    for (location, set) in (7..).zip(&uv_sets) {
        let _ = writeln!(uv_varyings, "@location({location}) uv{set}: vec2f,");
        let _ = writeln!(uv_copies, "out.uv{set} = vec2f(in.uv{set}.xy);");
    }
    shader.define_paste("uv_varyings", uv_varyings);
    shader.define_paste("uv_copies", uv_copies);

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
    shader.text += &vertex_struct(&named, shape.pooled, has_deltas);
    shader.include(PASS)?;
    shader.include(wgsl!("vertex"))?;
    if has_fragment {
        let is_multisampled = matches!(stage, Stage::Color { attachments, .. } if attachments.samples > 1);
        shader.text += &material_text(features, uv, is_multisampled);
        if is_multisampled && features.maps.iter().any(|map| map.anisotropy_in_shader) {
            shader.include(wgsl!("anisotropic"))?;
        }
        let _ =
            writeln!(shader.text, "fn frame_uv(in: Varyings) -> vec2f {{ return {}; }}", uv(frame_set.unwrap_or(0)));
        shader.define_paste("debug_value", show.map(|show| debug_value(show, &uv(0), *skinned)).unwrap_or_default());
        add_fragment(&mut shader, stage, reads_surface, shades, features.has(Factor::Transmission))?;
    }
    let inputs = (MEMBER_LOCATION + 1..).zip(named.into_iter().map(|(_, placed)| placed)).collect();
    Ok(MeshShader { text: shader.text, inputs, has_fragment, has_deltas })
}

fn add_fragment(
    shader: &mut Preprocessor,
    stage: Stage,
    reads_surface: bool,
    shades: bool,
    transmits: bool,
) -> Result<(), Error> {
    let (tone_map, encodes_srgb) = match stage {
        Stage::Color { attachments, lights, tone_map, show } => {
            define_lights(shader, lights);
            shader.define("SHOW", show.is_some());
            (Some(tone_map), attachments.shader_encodes_srgb())
        }
        _ => (None, false),
    };
    shader.define("ENCODE_SRGB", encodes_srgb);
    shader.define("TONE_NEUTRAL", tone_map == Some(ToneMap::Neutral));
    shader.define("TONE_ACES", tone_map == Some(ToneMap::Aces));
    shader.define("TONE_NONE", tone_map == Some(ToneMap::None));

    let entry_point = match stage {
        Stage::Shadow => wgsl!("shadow_pass"),
        Stage::Surface => wgsl!("surface_pass"),
        Stage::Color { .. } => wgsl!("color_pass"),
    };
    let files = [
        (COVERAGE, true),
        (SURFACE, reads_surface),
        (LIGHTING, shades),
        (wgsl!("brdf"), shades),
        (wgsl!("shade"), shades),
        (wgsl!("glass"), shades && transmits),
        (OUTPUT, stage != Stage::Shadow),
        (entry_point, true),
    ];
    files.into_iter().filter(|(_, is_used)| *is_used).try_for_each(|(file, _)| shader.include(file))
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
fn material_text(features: &Features, uv: impl Fn(u8) -> String, is_multisampled: bool) -> String {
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
            let function =
                if is_multisampled && map.anisotropy_in_shader { "sample_anisotropic" } else { "textureSample" };
            let sample = format!("{function}(texture{binding}, sampler{binding}, {moved}{layer})");
            format!("let uv = vec3f({}, 1.0); return {sample};", uv(map.uv_set))
        });
        let _ = writeln!(text, "fn map_{name}(in: Varyings) -> vec4f {{ {body} }}");
    }
    text
}

/// The body of the WGSL function that gives the colour of a debug view.
fn debug_value(show: Show, uv: &str, skinned: bool) -> String {
    let grey = |value: &str| format!("linear_from_srgb(vec3f({value}))");
    let value = match show {
        Show::Wireframe => "vec3f(0.02, 0.06, 0.16)".to_owned(),
        Show::Normals => "linear_from_srgb(s.normal * 0.5 + 0.5)".to_owned(),
        Show::Uvs => grey(&format!("fract({uv}), 0.8 * fract(dot(floor({uv} * 16.0), vec2f(0.5)))")),
        Show::Weights if skinned => "in.joint_color * (0.4 + 0.6 * abs(dot(s.normal, s.to_eye)))".to_owned(),
        Show::Weights => "vec3f(0.3 * abs(dot(s.normal, s.to_eye)))".to_owned(),
        Show::BaseColor => "s.color".to_owned(),
        Show::Alpha => grey("s.alpha"),
        Show::Metallic => grey("s.metallic"),
        Show::Roughness => grey("s.roughness"),
        Show::Occlusion => grey("s.occlusion"),
        Show::Emissive => "s.emissive".to_owned(),
        // A view that has no case here yet is magenta.
        _ => "vec3f(1.0, 0.0, 1.0)".to_owned(),
    };
    format!("return {value};\n")
}
