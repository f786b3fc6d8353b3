//! Translates WGSL with the options that wgpu-hal gives to naga, except that naga makes up the binding slots.

use std::collections::HashSet;
use std::error::Error;
use std::path::Path;

use naga::back::{hlsl, msl, pipeline_constants};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage};

use super::fxc;
use crate::shaders::compose::RUNTIME_CHECKS;

/// The version of macOS 11, which is the first that runs on Apple's own processors.
const MSL_VERSION: (u8, u8) = (2, 3);

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Default)]
pub(super) struct Shader {
    pub text: String,
    /// On Metal, wgpu has the vertex shader read and unpack its own attributes.
    pub vertex_buffers: Vec<msl::VertexBufferMapping>,
    pub draws_points: bool,
}

impl From<String> for Shader {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// Panics unless each entry point of each of `shaders` translates to both languages.
pub(super) fn translate(group: &str, shaders: &[Shader]) {
    assert!(!shaders.is_empty());
    let mut seen = HashSet::new();
    for (index, shader) in shaders.iter().enumerate().filter(|(_, shader)| seen.insert(&shader.text)) {
        let name = format!("{group}-{index}");
        translate_one(&name, shader).unwrap_or_else(|error| panic!("{}\n{name}: {error}", shader.text));
    }
}

fn translate_one(name: &str, shader: &Shader) -> Outcome<()> {
    let text = &shader.text;
    let module = naga::front::wgsl::parse_str(text).map_err(|error| error.emit_to_string(text))?;
    let capabilities = hlsl::supported_capabilities() & msl::supported_capabilities();
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(text))?;
    fxc::check(&module, &info)?;
    assert!(!module.entry_points.is_empty(), "{name} has no entry point");

    let constants = module.overrides.iter().filter_map(|(_, constant)| Some((constant.name.clone()?, 1.0))).collect();
    let fragment = module.entry_points.iter().find(|entry| entry.stage == ShaderStage::Fragment);
    for entry in &module.entry_points {
        // Direct3D needs the outputs of a vertex shader to match the inputs of the fragment shader.
        let next = fragment.filter(|_| entry.stage == ShaderStage::Vertex);
        let next = next.and_then(|next| hlsl::FragmentEntryPoint::new(&module, &next.name));
        let (module, info) =
            pipeline_constants::process_overrides(&module, &info, Some((entry.stage, &entry.name)), &constants)?;
        let entry = (entry.stage, entry.name.clone());
        let translations =
            [("hlsl", to_hlsl(&module, &info, &entry, next)?), ("metal", to_msl(&module, &info, &entry, shader)?)];
        if let Some(folder) = std::env::var_os("MAQUETTE_SHADER_FOLDER") {
            for (extension, (function, source)) in translations {
                std::fs::write(
                    Path::new(&folder).join(format!("{name}.{:?}.{function}.{extension}", entry.0)),
                    source,
                )?;
            }
        }
    }
    Ok(())
}

/// Returns the name of the entry point, and the source.
fn to_hlsl(
    module: &Module,
    info: &ModuleInfo,
    entry: &(ShaderStage, String),
    next: Option<hlsl::FragmentEntryPoint>,
) -> Outcome<(String, String)> {
    let options = hlsl::Options {
        // wgpu compiles with FXC unless it finds `dxcompiler.dll`, which Windows does not come with.
        shader_model: hlsl::ShaderModel::V5_1,
        restrict_indexing: RUNTIME_CHECKS.bounds_checks,
        force_loop_bounding: RUNTIME_CHECKS.force_loop_bounding,
        ..Default::default()
    };
    let (mut source, pipeline) = (String::new(), hlsl::PipelineOptions { entry_point: Some(entry.clone()) });
    let mut written = hlsl::Writer::new(&mut source, &options, &pipeline).write(module, info, next.as_ref())?;
    Ok((written.entry_point_names.remove(0)?, source))
}

/// Returns the name of the entry point, and the source.
fn to_msl(
    module: &Module,
    info: &ModuleInfo,
    entry: &(ShaderStage, String),
    shader: &Shader,
) -> Outcome<(String, String)> {
    let policy = if RUNTIME_CHECKS.bounds_checks { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
    let options = msl::Options {
        lang_version: MSL_VERSION,
        bounds_check_policies: BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            binding_array: BoundsCheckPolicy::Unchecked,
        },
        force_loop_bounding: RUNTIME_CHECKS.force_loop_bounding,
        emit_int_div_checks: RUNTIME_CHECKS.int_div_checks,
        ..Default::default()
    };
    let pipeline = msl::PipelineOptions {
        entry_point: Some(entry.clone()),
        allow_and_force_point_size: shader.draws_points,
        vertex_pulling_transform: true,
        vertex_buffer_mappings: if entry.0 == ShaderStage::Vertex { shader.vertex_buffers.clone() } else { Vec::new() },
        ..Default::default()
    };
    let (source, mut written) = msl::write_string(module, info, &options, &pipeline)?;
    Ok((written.entry_point_names.remove(0)?, source))
}
