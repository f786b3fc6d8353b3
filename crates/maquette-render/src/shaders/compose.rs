//! Composes the WGSL for one kind of draw from the files in this folder, leaving out all that the draw does not use.

use std::fmt::Write;

use maquette_scene::view::{Show, ToneMap};
use maquette_scene::{AlphaMode, Attribute, AttributeLayout, Component, Error, Factor, Shading, Slot, Topology};

use super::preprocess::Preprocessor;
use crate::device::gpu::Gpu;
use crate::pipeline::features::{Features, LOBES, Map};
use crate::pipeline::keys::{ColorStage, Contrast, LayerTest, LightKinds, Phase, Program, ScreenKey, Stage};

pub(crate) const PLACEMENT_LOCATION: u32 = 0;
pub(crate) const MEMBER_LOCATION: u32 = 1;
/// With the other inputs, this stays within the 16 attributes and 15 varyings that every adapter has.
const MAX_UV_SETS: usize = 8;
/// Morph targets move this many sets of texture coordinates, from the first.
pub(crate) const MORPHED_UV_SETS: u8 = 3;

/// The text of a file in this folder, as the build script has stripped it.
macro_rules! wgsl {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".wgsl"))
    };
}

#[cfg(feature = "trace")]
pub(crate) use wgsl;

pub(crate) const BLIT: &str = wgsl!("blit");
pub(crate) const PASS: &str = wgsl!("pass");
pub(crate) const LIGHTING: &str = wgsl!("lighting");
pub(crate) const BASE_COLOR: &str = wgsl!("base_color");
pub(crate) const SURFACE: &str = wgsl!("surface");
pub(crate) const GLOSSINESS: &str = wgsl!("glossiness");
pub(crate) const BRDF: &str = wgsl!("brdf");
pub(crate) const LOBE_LAYERS: &str = wgsl!("lobes");
pub(crate) const GROUND_FADE: &str = wgsl!("ground_fade");
pub(crate) const OUTPUT: &str = wgsl!("output");

pub(crate) struct MeshShader {
    pub text: String,
    /// The attributes that it reads, each with its location.
    pub inputs: Vec<(u32, AttributeLayout)>,
    pub has_fragment: bool,
    pub has_material: bool,
    pub has_alpha_to_coverage: bool,
    pub has_deltas: bool,
}

pub(crate) fn define_lights(shader: &mut Preprocessor, lights: LightKinds) {
    shader.define("ENVIRONMENT", lights.environment);
    shader.define("LIGHTS", lights.punctual);
    shader.define("ONE_LIGHT", lights.single);
    shader.define("ONLY_DIRECTIONAL", lights.only_directional);
    shader.define("MANY_LIGHTS", lights.many);
    shader.define("SHADOWS", lights.shadows);
    shader.define("CASCADES", lights.cascades);
    shader.define("TINTED_SHADOWS", lights.tinted_shadows);
    shader.define("OCCLUSION", lights.occlusion);
}

pub(crate) fn define_output(shader: &mut Preprocessor, tone_map: Option<ToneMap>, encodes_srgb: bool) {
    shader.define("ENCODE_SRGB", encodes_srgb);
    shader.define("TONE_NEUTRAL", tone_map == Some(ToneMap::Neutral));
    shader.define("TONE_ACES", tone_map == Some(ToneMap::Aces));
    shader.define("TONE_NONE", tone_map == Some(ToneMap::None));
}

/// Compiles `text` with bounds checks, since its indices come from a model's vertices.
pub(crate) fn module(gpu: &Gpu, text: &str) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(text.into()) };
    // SAFETY: every loop ends at a constant or at a count that the renderer writes, and every integer divisor is a
    // positive constant. The shaders use no ray queries, task shaders or mesh shaders.
    unsafe { gpu.device.create_shader_module_trusted(descriptor, RUNTIME_CHECKS) }
}

/// Loop counters are left out because they keep a software rasteriser from unrolling loops.
pub(super) const RUNTIME_CHECKS: wgpu::ShaderRuntimeChecks =
    wgpu::ShaderRuntimeChecks { bounds_checks: true, ..wgpu::ShaderRuntimeChecks::unchecked() };

pub(crate) fn screen_shader(key: ScreenKey) -> Result<String, Error> {
    const SCREEN: &str = wgsl!("screen");
    const SKY: &str = wgsl!("sky");
    const OCCLUSION: &str = wgsl!("occlusion");
    const GROUND: &str = wgsl!("ground");

    let mut shader = Preprocessor::default();
    let attachments = key.attachments();
    let encodes_srgb = attachments.is_some_and(|attachments| attachments.shader_encodes_srgb());
    let (mut lights, mut tone_map, mut blends_as_srgb) = (LightKinds::default(), None, false);
    let files: &[&str] = match key {
        ScreenKey::Occlusion { sky, tinted, .. } => {
            (lights.occlusion, lights.shadows, lights.tinted_shadows) = (true, true, sky && tinted);
            &[LIGHTING, SKY, SCREEN, OCCLUSION]
        }
        ScreenKey::Denoise { .. } => {
            lights.occlusion = true;
            &[LIGHTING, SCREEN, OCCLUSION]
        }
        ScreenKey::GroundMap { tinted } => {
            (lights.shadows, lights.tinted_shadows) = (true, tinted);
            &[LIGHTING, SKY, SCREEN, GROUND]
        }
        ScreenKey::Ground { lights: own, for_srgb_blending, .. } => {
            (lights, blends_as_srgb) = (own, for_srgb_blending || encodes_srgb);
            &[LIGHTING, OUTPUT, GROUND_FADE, GROUND]
        }
        ScreenKey::Background { tone_map: own, .. } => {
            (lights.environment, tone_map) = (true, Some(own));
            &[LIGHTING, OUTPUT, SCREEN, wgsl!("background")]
        }
        ScreenKey::Solid { .. } => &[SCREEN, wgsl!("solid")],
    };
    define_lights(&mut shader, lights);
    define_output(&mut shader, tone_map, encodes_srgb);
    shader.define("TRACED", false);
    shader.define("REVERSED_DEPTH", attachments.is_some_and(|attachments| attachments.reversed_depth));
    shader.define("SKY", matches!(key, ScreenKey::Occlusion { sky: true, .. }));
    shader.define("DENOISE", matches!(key, ScreenKey::Denoise { .. }));
    shader.define("GROUND_MAP", matches!(key, ScreenKey::GroundMap { .. }));
    shader.define("BLENDS_AS_SRGB", blends_as_srgb);
    shader.define("STORES_LIGHT_OF_SRGB", blends_as_srgb && !encodes_srgb);
    [PASS].iter().chain(files).try_for_each(|file| shader.include(file))?;
    Ok(shader.text)
}

pub(crate) fn mesh_shader(
    Program { shape, features, skinned }: &Program,
    stage: Stage,
    phase: Phase,
) -> Result<MeshShader, Error> {
    let mut shader = Preprocessor::default();
    let width = |attribute: Attribute| shape.layout.get(&attribute).map(|placed| placed.format.width);
    let color_stage = if let Stage::Color(color) = stage { Some(color) } else { None };
    let show = color_stage.and_then(|color| color.show);
    let is_multisampled = color_stage.is_some_and(|color| color.attachments.samples > 1);
    let (has_faces, transmits) = (shape.topology.has_triangles(), features.has(Factor::Transmission));
    let has_material = shader.define("MATERIAL", !stage.is_depth_only() || features.affects_shadow());
    let has_fragment = has_material || stage != Stage::Shadow;
    // glTF 2.0, 3.9.6: points and lines without normals are not lit.
    let is_lit = features.shading != Shading::Unlit && (has_faces || width(Attribute::Normal).is_some());
    let reads_surface = stage.is_data() || (color_stage.is_some() && (is_lit || show.is_some()));
    let shades = reads_surface && !stage.is_data() && show.is_none();
    let layer_test = color_stage.map_or(LayerTest::None, |color| color.layers);
    let is_layered = shader.define("LAYERED", layer_test != LayerTest::None) || stage == Stage::Peel;
    let records_normals = matches!(stage, Stage::Occluders { .. });

    shader.define("TRACED", false);
    shader.define("UNLIT", !reads_surface);
    shader.define("WORLD_POSITION", reads_surface || is_layered || records_normals);
    shader.define("PLACEMENT_ID", has_material && matches!(stage, Stage::Shadow | Stage::Surface));
    shader.define("BEHIND_GLASS", layer_test == LayerTest::BehindGlass);
    shader.define("SEE_THROUGH", transmits || phase.blends());
    shader.define("POINTS", shape.topology == Topology::Points);
    shader.define(
        "OFF_WHITE",
        match color_stage.map_or(Contrast::None, |color| color.contrast) {
            Contrast::None => false,
            Contrast::PointsAndLines => !has_faces,
            Contrast::AlsoPlanes => !has_faces || (features.color_map().is_none() && !transmits),
        },
    );
    shader.define("POOLED", shape.pooled);
    shader.define("SPECULAR_GLOSSINESS", features.shading == Shading::SpecularGlossiness);
    shader.define("CUSTOM_SPECULAR", features.custom_specular);
    for &(ref flag, factor) in LOBES.iter() {
        let is_needed = match factor {
            Factor::Transmission => shades || stage == Stage::Shadow || stage == Stage::Peel,
            Factor::Thickness => shades || stage == Stage::Shadow,
            _ => shades,
        };
        shader.define(flag, features.has(factor) && is_needed);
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
    let normal = shader.define("NORMAL", (reads_surface || records_normals) && width(Attribute::Normal).is_some());
    let tangent = shader.define("TANGENT", needs_frame && normal && width(Attribute::Tangent) == Some(4));
    let color = shader.define("COLOR", has_material && width(Attribute::Color(0)).is_some());
    shader.define("COLOR_ALPHA", width(Attribute::Color(0)) == Some(4));
    shader.define("SKIN", *skinned);
    let is_dual = shader.define("DUAL_QUATERNION", *skinned && width(Attribute::DualQuaternion).is_some());
    shader.define("SHOW_WEIGHTS", show == Some(Show::Weights));
    let has_deltas =
        shader.define("MORPH", shape.morphed) | shader.define("MORE_JOINTS", *skinned && shape.more_joints);
    shader.define("MORPH_PAINT", shape.morphs_paint);
    shader.define("SPARSE_MORPH", shape.sparse_morphs);
    shader.define("DELTAS", has_deltas);
    shader.define("DEFORMED", has_deltas || *skinned);

    let is_blended = features.alpha_mode == AlphaMode::Blend;
    let is_masked = shader.define("CUT_MASK", features.alpha_mode == AlphaMode::Mask);
    // Glass needs its alpha for the background that it lets through.
    let has_alpha_to_coverage = shader.define("ALPHA_TO_COVERAGE", is_masked && is_multisampled && !transmits);
    shader.define("CUT_INVISIBLE", is_blended && is_layered);
    shader.define("CUT_TRANSLUCENT", phase == Phase::OpaqueTexels);
    shader.define("CUT_OPAQUE", phase == Phase::TranslucentTexels);
    shader.define("CUT_FAINT", is_blended && stage.is_data());
    shader.define("BLEND", phase.blends() || (is_blended && stage == Stage::Shadow));

    let frame_set = needs_frame.then(|| framed.map_or(0, |map| map.uv_set));
    let wanted_sets = features.maps.iter().map(|map| map.uv_set).chain(frame_set).chain(show.map(|_| 0));
    let mut uv_sets: Vec<u8> =
        wanted_sets.filter(|&set| has_material && width(Attribute::TexCoord(set)).is_some()).collect();
    uv_sets.sort_unstable();
    uv_sets.dedup();
    uv_sets.truncate(MAX_UV_SETS);
    let uv = |set: u8| if uv_sets.contains(&set) { format!("in.uv{set}") } else { "vec2f(0.0)".to_owned() };
    let (mut uv_varyings, mut uv_copies, mut uv_morphs) = (String::new(), String::new(), String::new());
    for (location, set) in (7..).zip(&uv_sets) {
        let _ = writeln!(uv_varyings, "@location({location}) uv{set}: vec2f,");
        let _ = writeln!(uv_copies, "out.uv{set} = vec2f(in.uv{set}.xy);");
        if *set < MORPHED_UV_SETS {
            let _ = writeln!(uv_morphs, "out.uv{set} += weight * morph_delta(paint[{set}], in.index).xy;");
        }
    }
    shader.define_paste("uv_varyings", uv_varyings);
    shader.define_paste("uv_copies", uv_copies);
    shader.define_paste("uv_morphs", uv_morphs);

    let named = [
        ("position", Attribute::Position, true),
        ("normal", Attribute::Normal, normal),
        ("tangent", Attribute::Tangent, tangent),
        ("color", Attribute::Color(0), color),
        ("joints", Attribute::Joints(0), *skinned),
        ("weights", Attribute::Weights(0), *skinned),
        ("dual_share", Attribute::DualQuaternion, is_dual),
    ];
    let named = named.into_iter().filter(|input| input.2).map(|(name, attribute, _)| (name.to_owned(), attribute));
    let named = named.chain(uv_sets.iter().map(|&set| (format!("uv{set}"), Attribute::TexCoord(set))));
    let named: Vec<_> =
        named.filter_map(|(name, attribute)| Some((name, shape.layout.get(&attribute)?.clone()))).collect();
    shader.text += &vertex_struct(&named, shape.pooled, has_deltas);
    shader.include(PASS)?;
    shader.include(wgsl!("vertex"))?;
    if has_material {
        shader.text += &material_text(features, uv, is_multisampled);
        if is_multisampled && features.maps.iter().any(|map| map.anisotropy_in_shader) {
            shader.include(wgsl!("anisotropic"))?;
        }
        let _ =
            writeln!(shader.text, "fn frame_uv(in: Varyings) -> vec2f {{ return {}; }}", uv(frame_set.unwrap_or(0)));
        shader.define_paste("debug_value", show.map(|show| debug_value(show, &uv(0), *skinned)).unwrap_or_default());
    }
    let entry_point = define_stage(&mut shader, stage, has_faces);
    let files = [
        (BASE_COLOR, has_material),
        (wgsl!("coverage"), has_material),
        (SURFACE, reads_surface),
        (LIGHTING, shades),
        (GLOSSINESS, reads_surface && features.shading == Shading::SpecularGlossiness),
        (BRDF, shades),
        (LOBE_LAYERS, shades),
        (wgsl!("ambient"), shades),
        (wgsl!("shade"), shades),
        (wgsl!("glass"), shades && transmits),
        (wgsl!("layers"), is_layered),
        (OUTPUT, !stage.is_depth_only()),
        (entry_point, has_fragment),
    ];
    files.into_iter().filter(|(_, is_used)| *is_used).try_for_each(|(file, _)| shader.include(file))?;
    let inputs = (MEMBER_LOCATION + 1..).zip(named.into_iter().map(|(_, placed)| placed)).collect();
    Ok(MeshShader { text: shader.text, inputs, has_fragment, has_material, has_alpha_to_coverage, has_deltas })
}

/// Defines the flags of the stage, and returns the file with its fragment shader.
fn define_stage(shader: &mut Preprocessor, stage: Stage, has_faces: bool) -> &'static str {
    let (mut lights, tone_map, encodes_srgb, show) = match stage {
        Stage::Color(ColorStage { attachments, lights, tone_map, show, .. }) => {
            (lights, Some(tone_map), attachments.shader_encodes_srgb(), show)
        }
        _ => Default::default(),
    };
    lights.occlusion &= has_faces;
    define_lights(shader, lights);
    define_output(shader, tone_map, encodes_srgb);
    shader.define("SHOW", show.is_some());
    match stage {
        Stage::Color(_) => wgsl!("color_pass"),
        Stage::Shadow => wgsl!("shadow_pass"),
        Stage::Surface => wgsl!("surface_pass"),
        Stage::Properties => wgsl!("properties_pass"),
        Stage::Occluders { .. } => wgsl!("occluders_pass"),
        Stage::Peel => wgsl!("peel_pass"),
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
    let moved = |map: &Map| {
        let (name, uv) = (map.slot.info().name, uv(map.uv_set));
        format!("vec2f(dot(material.{name}_u.xyz, vec3f({uv}, 1.0)), dot(material.{name}_v.xyz, vec3f({uv}, 1.0)))")
    };
    let layer = |map: &Map| map.layer.map_or(String::new(), |layer| format!(", {layer}"));
    if features.alpha_mode == AlphaMode::Mask {
        let (place, alpha) = features.color_map().map_or(("vec2f(0.0)".to_owned(), "1.0".to_owned()), |map| {
            (moved(map), format!("textureSampleLevel(texture{0}, sampler{0}, uv{1}, 0.0).a", map.binding, layer(map)))
        });
        let _ = writeln!(text, "fn color_uv(in: Varyings) -> vec2f {{ return {place}; }}");
        let _ = writeln!(text, "fn full_size_alpha(uv: vec2f) -> f32 {{ return {alpha}; }}");
    }
    for &slot in Slot::ALL {
        let name = slot.info().name;
        let body = features.map(slot).map_or("return vec4f(1.0);".to_owned(), |map| {
            let function =
                if is_multisampled && map.anisotropy_in_shader { "sample_anisotropic" } else { "textureSample" };
            format!("return {function}(texture{0}, sampler{0}, {1}{2});", map.binding, moved(map), layer(map))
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
