//! The FBX importer. `ufbx` parses the file and converts its axes and units, and this module builds the scene.

mod attachments;
mod bake;
mod clips;
mod deformers;
mod factors;
mod file;
mod geometry;
mod images;
mod keys;
mod look_at;
mod materials;
mod meshes;
mod nodes;
mod parse;
mod properties;
mod space;
mod transparency;

use maquette_scene::{Blob, Error, Finding, SceneData, Severity, codes, parallel};

use crate::context::Context;
use file::{File, name};
use space::Space;

pub(crate) fn read(bytes: &Blob, context: &Context) -> Result<SceneData, Error> {
    let mut data = SceneData::new();
    let scene = parse::parse(bytes, context, &mut data.findings)?;
    let file = File { space: Space::new(&scene), scene };
    describe(&file, &mut data);

    let (shapes, clips) = parallel::join(|| meshes::convert_shapes(&file, context), || clips::convert(&file, context));
    let mut materials = materials::Materials::convert(&file, context, &mut data)?;
    nodes::convert(&file, &mut data);
    meshes::place(&file, &shapes?, &mut materials, &mut data);
    data.skins.extend(deformers::bare_bind_pose(&file));
    let (aims, cameras, lights) = attachments::attach(&file, &mut data);
    data.clips = clips?;
    let converted = properties::Converted { cameras, lights, materials: materials.copies() };
    clips::add_properties(&file, context, &converted, &mut data)?;
    // Drop the morph weight channels of meshes that were skipped because they have no faces.
    for clip in &mut data.clips {
        let morphs = |node: maquette_scene::Id<maquette_scene::Node>| data.nodes[node.index()].mesh.is_some();
        clip.channels
            .retain(|channel| !matches!(channel.target, maquette_scene::Target::Weights(node) if !morphs(node)));
    }
    look_at::apply(&aims, &mut data, context)?;
    nodes::give_skins_a_common_root(&mut data);
    report_losses(&file, &mut data.findings);
    Ok(data)
}

fn describe(file: &File, data: &mut SceneData) {
    let metadata = &file.scene.metadata;
    let application = &metadata.original_application;
    data.asset.format = Some(format!("FBX {}{}", metadata.version, if metadata.ascii { " (ASCII)" } else { "" }));
    data.asset.generator = match name(&application.name) {
        Some(name) => Some(format!("{name} {}", application.version).trim_end().to_owned()),
        None => name(&metadata.creator),
    };
    data.origin = file.space.origin.into();
    if data.origin != [0.0; 3] {
        let message =
            format!("the model lies at {}, far from the origin; it is kept relative to that point", file.space.origin);
        data.findings.push(Finding::new(Severity::Info, codes::RECENTRED, "", message));
    }
}

/// Reports the content of the file that a scene cannot represent.
fn report_losses(file: &File, findings: &mut Vec<Finding>) {
    let scene = &file.scene;
    let smoothed = |mesh: &&ufbx::Ref<ufbx::Mesh>| {
        mesh.subdivision_preview_levels > 0 && mesh.subdivision_display_mode != ufbx::SubdivisionDisplayMode::Disabled
    };
    let losses = [
        (scene.nurbs_surfaces.len(), "NURBS surfaces are left out; convert them to polygons before exporting"),
        (scene.nurbs_curves.len() + scene.line_curves.len(), "curves are left out"),
        (scene.constraints.len(), "constraints are left out; bake the animation before exporting"),
        (scene.cache_deformers.len(), "geometry caches are left out"),
        (scene.audio_clips.len(), "audio is left out"),
        (
            scene.meshes.iter().filter(|mesh| mesh.skin_deformers.len() > 1).count(),
            "only the first skin of a mesh is used",
        ),
    ];
    for (count, what) in losses.into_iter().filter(|(count, _)| *count > 0) {
        findings.push(Finding::new(
            Severity::Warning,
            codes::FBX_NOT_CARRIED,
            "",
            format!("{what} ({count} in the file)"),
        ));
    }
    if scene.meshes.iter().any(|mesh| smoothed(&mesh)) {
        let message = "a smoothing preview is not applied, so the control mesh is shown";
        findings.push(Finding::new(Severity::Info, codes::FBX_NOT_CARRIED, "", message));
    }
    let properties = clips::other_animated_properties(scene);
    if !properties.is_empty() {
        let message = format!("animation of these properties is left out: {}", properties.join(", "));
        findings.push(Finding::new(Severity::Warning, codes::FBX_NOT_CARRIED, "", message));
    }
}
