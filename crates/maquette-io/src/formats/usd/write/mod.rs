//! Writes a scene as USDZ for AR Quick Look: one binary layer, with PNG and JPEG textures.
//!
//! The layer has one root prim. Below it are the materials, the nodes as `Xform`s, one skeleton for all skins and morph
//! targets, and the skinned meshes. A time code divided by the rate is the clip's own time.

mod author;
mod exporter;
mod geometry;
mod images;
mod materials;
mod meshes;
mod motion;
mod nodes;
mod skeleton;

use maquette_scene::{Error, Pose, Scene, Target, codes};

use super::findings::Findings;
use super::layer::{Field, Layer, Scalar, Value};
use super::{package, usdc};
use crate::Writer;
use crate::formats::format::{Contents, Subject};
use crate::formats::report::Report;
use crate::limits::Budget;
use crate::output::companions::Companions;
use author::{Author, Prim, string, token};
use exporter::Exporter;
use motion::{CODES_PER_SECOND, Motion};

pub(super) fn encode<'a>(
    Subject { scene, .. }: Subject<'a>,
    writer: &Writer,
    _: &mut Companions,
    report: &mut Report,
) -> Result<Contents<'a>, Error> {
    let (budget, findings, rest) = (Budget::new(&writer.limits), Findings::default(), Pose::rest(scene));
    let motion = Motion::new(scene, &budget);
    let mut author = Author::new(&budget);
    let deforms = skeleton::is_needed(&rest);
    let root = author.define(&Prim::pseudo_root(), if deforms { "SkelRoot" } else { "Xform" }, None, "Model")?;
    author.set_field(&root, Field::Kind, token("component"));
    let skeleton =
        if deforms { skeleton::write(&rest, &motion, &root, &mut author, &findings)? } else { <_>::default() };
    let materials = materials::Materials::new(images::prepare(&rest, writer, &budget, report)?);
    let mut exporter = Exporter {
        scene,
        rest: &rest,
        motion: &motion,
        skeleton: &skeleton,
        budget: &budget,
        findings: &findings,
        author,
        root,
        materials,
        geometries: <_>::default(),
    };
    exporter.add_nodes()?;

    let Exporter { author, root, materials, .. } = exporter;
    let mut layer = author.into_layer();
    describe(&mut layer, &root, scene, &motion);
    report_losses(scene, &motion, &findings, report);
    report.0.extend(findings.take());
    let files = [("model.usdc".to_owned(), usdc::write(&layer).into())].into_iter().chain(materials.into_files());
    package::write(files.collect()).map(Contents::Parts)
}

fn describe(layer: &mut Layer, root: &Prim, scene: &Scene, motion: &Motion) {
    let (fields, number) = (&mut layer.specs[Layer::ROOT].fields, |number| Value::from_number(Scalar::F64, number));
    fields.set(Field::DefaultPrim, token(root.name()));
    fields.set(Field::UpAxis, token("Y"));
    fields.set(Field::MetersPerUnit, number(1.0));
    if let Some(copyright) = &scene.asset.copyright {
        fields.set(Field::Documentation, string(copyright));
    }
    if let Some(clip) = motion.clip.map(|clip| &scene[clip]) {
        fields.set(Field::TimeCodesPerSecond, number(CODES_PER_SECOND));
        fields.set(Field::StartTimeCode, number(motion::code(clip.start.min(0.0))));
        fields.set(Field::EndTimeCode, number(motion::code(clip.end)));
    }
}

fn report_losses(scene: &Scene, motion: &Motion, findings: &Findings, report: &mut Report) {
    if let Some(kept) = motion.clip.filter(|_| scene.clips.iter().filter(|clip| !clip.channels.is_empty()).count() > 1)
    {
        let name = scene[kept].name.as_ref().map_or(String::new(), |name| format!(" ({name:?})"));
        let message =
            format!("a USDZ holds one clip; of {} only clip {}{name} was written", scene.clips.len(), kept.index());
        report.warn(codes::CLIP_DROPPED, "animations", message);
    }
    crate::formats::dual_quaternions::report_loss(scene, "USDZ", report);
    let mut targets = motion.clip.iter().flat_map(|&clip| scene[clip].targets());
    let losses = [
        (
            targets.any(|target: Target| target.node().is_none()),
            "the animation of materials, lights and cameras was left out",
        ),
        (
            scene.nodes.iter().any(|node| node.light.is_some()),
            "lights were left out, since AR Quick Look brings its own",
        ),
        (!scene.variants.is_empty(), "material variants were left out"),
        (scene.root_sets.len() > 1, "only the default scene was written"),
    ];
    losses.into_iter().filter(|(applies, _)| *applies).for_each(|(_, message)| findings.not_carried("", message));
}
