//! Translates the renderer's shaders from WGSL to the GLSL of WebGL 2, with the compiler that wgpu uses for OpenGL.

#![no_main]

use std::error::Error;

use host::json;
use naga::back::glsl::{self, PipelineOptions, Version, WriterFlags};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{EntryPoint, GlobalVariable, Handle, Module};

/// Answers with the translation of each entry point, the vertex stage first.
#[unsafe(no_mangle)]
extern "C" fn translate(wgsl: host::Given) {
    let stages = stages(&String::from_utf8_lossy(&wgsl));
    host::reply(stages.unwrap_or_else(|error| host::fail(&format!("a shader cannot be translated to GLSL: {error}"))));
}

fn stages(wgsl: &str) -> Result<String, Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(wgsl)?;
    let mut entries = Vec::from_iter(&module.entry_points);
    entries.sort_by_key(|entry| entry.stage != naga::ShaderStage::Vertex);
    Ok(json::list(entries.into_iter().map(|entry| stage(&module, entry)).collect::<Result<Vec<_>, _>>()?))
}

/// The text of one stage, and the group and binding behind each of its uniform blocks and samplers.
fn stage(whole: &Module, entry: &EntryPoint) -> Result<String, Box<dyn Error>> {
    let mut module = whole.clone();
    module.entry_points.retain(|other| other.stage == entry.stage);
    let validate = |module: &Module| Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(module);
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    let info = validate(&module)?;

    let options = glsl::Options {
        version: Version::Embedded { version: 300, is_webgl: true },
        writer_flags: WriterFlags::ADJUST_COORDINATE_SPACE | WriterFlags::FORCE_POINT_SIZE,
        ..glsl::Options::default()
    };
    let pipeline = PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut text = String::new();
    // WebGL checks every index itself, so no bounds checks are added.
    let reflection = glsl::Writer::new(&mut text, &module, &info, &options, &pipeline, Default::default())?.write()?;

    let slot = |global: Handle<GlobalVariable>| {
        json::optional(module.global_variables[global].binding.map(|slot| json::list([slot.group, slot.binding])))
    };
    let blocks = reflection.uniforms.iter().map(|(&global, name)| json::list([json::string(name), slot(global)]));
    let samplers = reflection.texture_mapping.iter().map(|(name, pair)| {
        json::list([json::string(name), slot(pair.texture), json::optional(pair.sampler.map(slot))])
    });
    Ok(json::object(&[
        ("text", &json::string(&text)),
        ("blocks", &json::list(blocks)),
        ("samplers", &json::list(samplers)),
    ]))
}
