//! The variants of the rasteriser's shaders that are translated.

use maquette_scene::view::{Show, ToneMap};
use maquette_scene::{
    AlphaMode, Attribute, Component, Factor, Format, Id, Material, Shading, Slot, TextureRef, Topology, VertexLayout,
};
use naga::back::msl::{AttributeMapping, VertexBufferMapping, VertexBufferStepMode};

use super::back_ends::Shader;
use super::pairwise::{Switches, pairwise};
use crate::pipeline::features::{Features, LOBES};
use crate::pipeline::keys::{
    Attachments, ColorStage, Contrast, LayerTest, LightKinds, Phase, Program, ScreenKey, Stage, VertexShape,
};
use crate::pipeline::layouts::DEPTH_FORMAT;
use crate::pipeline::mesh::vertex_format;
use crate::shaders::compose::{self, MEMBER_LOCATION, PLACEMENT_LOCATION};

const TONE_MAPS: [ToneMap; 3] = [ToneMap::None, ToneMap::Aces, ToneMap::Neutral];

/// Most switches matter only to a lit metallic-roughness material, so that has all pairs to itself.
pub(super) fn color() -> Vec<Shader> {
    let variants = |shadings: &[Shading]| {
        pairwise(|switches| {
            let stage = color_stage(switches, None);
            mesh(switches, stage, shadings)
        })
    };
    let mut shaders = variants(&[Shading::MetallicRoughness]);
    shaders.extend(variants(&[Shading::Unlit, Shading::SpecularGlossiness]));
    shaders
}

pub(super) fn debug_views() -> Vec<Shader> {
    use Show::*;
    pairwise(|switches| {
        let views = [Wireframe, Normals, Uvs, BaseColor, Alpha, Metallic, Roughness, Occlusion, Emissive, Weights];
        let show = switches.one_of(&views);
        let stage = color_stage(switches, Some(show));
        mesh(switches, stage, &[Shading::Unlit, Shading::SpecularGlossiness, Shading::MetallicRoughness])
    })
}

pub(super) fn other_stages() -> Vec<Shader> {
    let stages =
        [Stage::Shadow, Stage::Surface, Stage::Properties, Stage::Occluders { reversed_depth: true }, Stage::Peel];
    let shadings = [Shading::Unlit, Shading::SpecularGlossiness, Shading::MetallicRoughness];
    stages.into_iter().flat_map(|stage| pairwise(|switches| mesh(switches, stage, &shadings))).collect()
}

pub(super) fn screens() -> Vec<Shader> {
    let keys = pairwise(|switches| {
        let (attachments, lights) = (attachments(switches), lights(switches));
        [
            ScreenKey::Occlusion { attachments, sky: switches.flag(), tinted: switches.flag() },
            ScreenKey::Denoise { attachments },
            ScreenKey::GroundMap { tinted: switches.flag() },
            ScreenKey::Ground {
                attachments,
                lights: LightKinds { occlusion: false, ..lights },
                for_srgb_blending: switches.flag(),
            },
            ScreenKey::Background { attachments, tone_map: switches.one_of(&TONE_MAPS) },
            ScreenKey::Solid { attachments },
        ]
    });
    let texts = keys.into_iter().flatten().map(|key| compose::screen_shader(key).unwrap());
    texts.chain([compose::BLIT.to_owned()]).map(Shader::from).collect()
}

fn attachments(switches: &mut Switches) -> Attachments {
    Attachments {
        color: switches.one_of(&[wgpu::TextureFormat::Rgba16Float, wgpu::TextureFormat::Rgba8Unorm]),
        depth: DEPTH_FORMAT,
        samples: switches.one_of(&[1, 4]),
        reversed_depth: switches.flag(),
    }
}

fn lights(switches: &mut Switches) -> LightKinds {
    let (punctual, single, many) =
        switches.one_of(&[(false, false, false), (true, true, false), (true, false, true), (true, false, false)]);
    let (shadows, cascades, tinted_shadows) =
        switches.one_of(&[(false, false, false), (true, false, false), (true, false, true), (true, true, true)]);
    let (environment, only_directional, occlusion) = (switches.flag(), !switches.flag(), switches.flag());
    LightKinds { environment, punctual, single, only_directional, many, shadows, cascades, tinted_shadows, occlusion }
}

fn color_stage(switches: &mut Switches, show: Option<Show>) -> Stage {
    Stage::Color(ColorStage {
        attachments: attachments(switches),
        lights: lights(switches),
        tone_map: switches.one_of(&TONE_MAPS),
        show,
        layers: switches.one_of(&[LayerTest::None, LayerTest::OneLayer, LayerTest::BehindGlass]),
        contrast: switches.one_of(&[Contrast::None, Contrast::PointsAndLines, Contrast::AlsoPlanes]),
    })
}

fn mesh(switches: &mut Switches, stage: Stage, shadings: &[Shading]) -> Shader {
    let (shape, mut features) = (shape(switches), features(switches, shadings));
    // Only see-through surfaces are peeled.
    if stage == Stage::Peel && !features.has(Factor::Transmission) {
        features.alpha_mode = AlphaMode::Blend;
    }
    let program = Program { shape, features, skinned: switches.flag() };
    let blended = switches.one_of(&[Phase::Whole, Phase::OpaqueTexels, Phase::Translucent, Phase::TranslucentTexels]);
    let phase = if program.features.alpha_mode == AlphaMode::Blend { blended } else { Phase::Whole };
    let shader = compose::mesh_shader(&program, stage, phase).unwrap();

    let attribute = |shader_location, offset, format| AttributeMapping { shader_location, offset, format };
    let inputs = shader.inputs.iter();
    let inputs = inputs.map(|(at, placed)| attribute(*at, placed.offset as u32, vertex_format(placed.format)));
    let one_u32 = |location| vec![attribute(location, 0, wgpu::VertexFormat::Uint32)];
    let mut buffers = vec![
        (4, VertexBufferStepMode::ByInstance, one_u32(PLACEMENT_LOCATION)),
        (program.shape.layout.strides[0] as u32, VertexBufferStepMode::ByVertex, inputs.collect()),
    ];
    buffers.extend(program.shape.pooled.then(|| (4, VertexBufferStepMode::ByVertex, one_u32(MEMBER_LOCATION))));
    let mapping = |(id, (stride, step_mode, attributes))| VertexBufferMapping { id, stride, step_mode, attributes };
    Shader {
        text: shader.text,
        vertex_buffers: (0..).zip(buffers).map(mapping).collect(),
        draws_points: program.shape.topology == Topology::Points,
    }
}

fn shape(switches: &mut Switches) -> VertexShape {
    use Component::*;
    // The formats of positions, directions, texture coordinates, colours and weights, and joints.
    let [position, direction, uv, share, joint] = switches.one_of(&[
        [(I16, false), (I8, true), (U16, false), (U8, true), (U8, false)],
        [(U16, true), (I16, true), (I8, false), (U16, true), (U16, false)],
        [(F32, false), (F32, false), (F32, false), (F32, false), (U16, false)],
    ]);
    let format = |(component, normalized), width| match normalized {
        true => Format::normalized(component, width),
        false => Format::new(component, width),
    };
    let (color_width, uv_sets) = (switches.one_of(&[0, 3, 4]), switches.one_of(&[0, 1, 2]));
    let attributes = [
        (true, Attribute::Position, format(position, 3)),
        (switches.flag(), Attribute::Normal, format(direction, 3)),
        (switches.flag(), Attribute::Tangent, format(direction, 4)),
        (color_width > 0, Attribute::Color(0), format(share, color_width)),
        (uv_sets > 0, Attribute::TexCoord(0), format(uv, 2)),
        (uv_sets > 1, Attribute::TexCoord(1), format(uv, 2)),
        (true, Attribute::Joints(0), format(joint, 4)),
        (true, Attribute::Weights(0), format(share, 4)),
        (switches.flag(), Attribute::DualQuaternion, Format::float(1)),
    ];
    let present = attributes.into_iter().filter_map(|(is_on, attribute, format)| is_on.then_some((attribute, format)));
    let (morphed, sparse_morphs, morphs_paint) = (switches.flag(), switches.flag(), switches.flag());
    VertexShape {
        layout: VertexLayout::default().with_buffer(present),
        topology: switches.one_of(&[Topology::Points, Topology::Lines, Topology::Triangles]),
        strip_indices: None,
        pooled: switches.flag(),
        morphed,
        sparse_morphs: morphed && sparse_morphs,
        morphs_paint: morphed && morphs_paint,
        more_joints: switches.flag(),
    }
}

fn features(switches: &mut Switches, shadings: &[Shading]) -> Features {
    let mut material = Material::default();
    material.shading = switches.one_of(shadings);
    material.alpha_mode = switches.one_of(&[AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend]);
    material.double_sided = switches.flag();
    for factor in LOBES.iter().map(|(_, factor)| *factor).chain([Factor::Specular]).filter(|_| switches.flag()) {
        material.set_factor(factor, &[0.5; 4][..factor.info().default.len()]);
    }
    // With a map in every slot, those of the extensions share texture arrays.
    let core = [Slot::BaseColor, Slot::GlossyDiffuse, Slot::MetallicRoughness, Slot::Normal];
    let slots = switches.one_of(&[&[], &[Slot::ClearcoatNormal, Slot::Anisotropy][..], &core, Slot::ALL]);
    for (&slot, uv_set) in slots.iter().zip([0, 1].into_iter().cycle()) {
        let mut texture = TextureRef::new(Id::new(0));
        texture.uv_set = uv_set;
        material.set_texture(slot, Some(texture));
    }
    let (mut features, in_shader) = (Features::of(&material, |_| true), switches.flag());
    features.maps.iter_mut().for_each(|map| map.anisotropy_in_shader = in_shader && map.layer.is_none());
    features
}
