//! Checks for the model's size and position, its materials and its images.

use glam::{DVec3, Vec3};

use super::report::{Report, called, length, material_name};
use crate::{
    AlphaMode, Attribute, Bounds, Factor, Id, Image, Material, Node, PixelFormat, Pose, Scene, Severity, Shading, Slot,
    Target, codes,
};

/// Checks the model's size and its distance from the origin. Returns the length of its bounding box's diagonal.
pub(super) fn examine_place(rest: &Pose, report: &mut Report) -> f32 {
    let scene = rest.scene();
    let placed = scene.all::<Node>().map(|(id, _)| id).filter(|&id| rest.is_in_root_set(id));
    let mut bounds = placed.map(|id| rest.node_bounds(id)).fold(Bounds::EMPTY, Bounds::union);
    if bounds.is_empty() {
        // An animation-only file is measured by its animated nodes, which leaves out static cameras around the
        // skeleton.
        let animated = scene.clips.iter().flat_map(|clip| clip.targets()).filter_map(Target::node);
        animated.for_each(|id| bounds.include(Vec3::from_slice(&rest.world(id)[3]).into()));
        return Vec3::from(bounds.size()).length();
    }
    let size = Vec3::from(bounds.size()).length();
    let away = (DVec3::from(scene.origin) + Vec3::from(bounds.center()).as_dvec3()).length() as f32;
    let advice = "lengths are in metres, so check the exporter's unit scale";
    // A tiny rest pose may be intended if a clip animates scale, for example to grow the model from nothing.
    let grows = || scene.clips.iter().flat_map(|clip| clip.targets()).any(|target| matches!(target, Target::Scale(_)));
    if size < 1e-3 && !grows() {
        report.warn(codes::MODEL_TINY, |_| {
            (
                String::new(),
                format!("the whole model is {} across, too small for most viewers to show; {advice}", length(size)),
            )
        });
    } else if size > 1e5 {
        report.note(codes::MODEL_HUGE, |_| {
            (String::new(), format!("the whole model is {} across; {advice}", length(size)))
        });
    } else if away > 100.0 && away > 50.0 * size {
        report.warn(codes::FAR_FROM_ORIGIN, |_| {
            (
                String::new(),
                format!(
                    "the model is {} across but {} from the origin, so it may be out of view or jitter from lost float \
                     precision; move it to the origin",
                    length(size),
                    length(away)
                ),
            )
        });
    }
    size
}

/// Whether every texel is known to be opaque.
fn is_opaque(image: &Image) -> bool {
    match (&image.pixels, image.encoded.as_deref()) {
        (Some(pixels), _) if pixels.format == PixelFormat::Rgba8 => {
            pixels.levels[0].as_chunks::<4>().0.iter().all(|texel| texel[3] == 255)
        }
        (_, encoded) => encoded.is_some_and(|bytes| bytes.starts_with(&[0xFF, 0xD8])),
    }
}

pub(super) fn examine_materials(scene: &Scene, report: &mut Report) {
    let blends = |id: Id<Material>| scene[id].alpha_mode == AlphaMode::Blend;
    // For each material: `None` unless it is alpha-blended and in use, and otherwise whether vertex colours or an
    // animation can make it transparent.
    let mut has_other_alpha = vec![None; scene.materials.len()];
    let mut translucent = rustc_hash::FxHashMap::default();
    for primitive in scene.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let Some(id) = primitive.material.filter(|&id| blends(id)) else { continue };
        let colors = primitive.vertices.get(&Attribute::Color(0)).filter(|colors| colors.format().width == 4);
        let fades = colors.is_some_and(|colors| {
            *translucent
                .entry(colors.identity())
                .or_insert_with(|| colors.floats::<4>().iter().any(|color| color[3] < 1.0))
        });
        *has_other_alpha[id.index()].get_or_insert(false) |= fades;
    }
    for target in scene.clips.iter().flat_map(|clip| clip.targets()) {
        if let Target::Factor(id, Factor::BaseColor | Factor::GlossyDiffuse) = target {
            has_other_alpha[id.index()] = Some(true);
        }
    }
    let mut opaque = vec![None; scene.images.len()];
    for (id, material) in scene.all::<Material>().filter(|(id, _)| has_other_alpha[id.index()] == Some(false)) {
        let glossy = material.shading == Shading::SpecularGlossiness;
        let (factor, slot) =
            if glossy { (Factor::GlossyDiffuse, Slot::GlossyDiffuse) } else { (Factor::BaseColor, Slot::BaseColor) };
        let mut is_solid = |image: Id<Image>| *opaque[image.index()].get_or_insert_with(|| is_opaque(&scene[image]));
        if material.factor(factor)[3] >= 1.0 && material.texture(slot).is_none_or(|texture| is_solid(texture.image)) {
            report.warn(codes::BLEND_ON_OPAQUE, |scene| {
                let message = format!(
                    "{} uses alpha blending although it is fully opaque, which is slow and can draw its far side over \
                     its near side; set its alpha mode to opaque",
                    material_name(scene, id)
                );
                (format!("materials[{}]", id.index()), message)
            });
        }
    }
}

pub(super) fn examine_images(scene: &Scene, size_of: impl Fn(&Image) -> Option<(u32, u32)>, report: &mut Report) {
    let mut used = vec![false; scene.images.len()];
    scene.materials.iter().flat_map(Material::textures).for_each(|(_, texture)| used[texture.image.index()] = true);
    let reader_has_told =
        scene.findings.iter().any(|finding| finding.code.starts_with("IMAGE_") || finding.code == codes::IO_ERROR);
    for (id, image) in scene.all::<Image>().filter(|(id, _)| used[id.index()]) {
        let say = |what: String| {
            (
                format!("images[{}]", id.index()),
                format!("{} {what}", called("image", &image.path.clone().or(image.name.clone()), id.index())),
            )
        };
        let size = image.pixels.as_ref().map(|pixels| (pixels.width, pixels.height)).or_else(|| size_of(image));
        if image.encoded.is_none() && image.pixels.is_none() && !reader_has_told {
            report.warn(codes::IMAGE_MISSING, |_| {
                say("is missing, so its materials are drawn without that texture; put the file next to the model"
                    .into())
            });
        } else if let Some((width, height)) = size.filter(|(width, height)| *width.max(height) > 4096) {
            let megabytes = u64::from(width) * u64::from(height) * 16 / 3 / 1_000_000;
            report.add(
                if width.max(height) > 8192 { Severity::Warning } else { Severity::Info },
                codes::TEXTURE_OVERSIZED,
                |_| {
                    say(format!(
                        "is {width} by {height} pixels, which takes {megabytes} MB of GPU memory, and many phones \
                         support at most 4096 pixels a side; scale it down"
                    ))
                },
            );
        }
    }
}
