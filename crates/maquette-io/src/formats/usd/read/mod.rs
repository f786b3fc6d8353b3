//! Turns a composed stage into a scene, in metres with +Y up. The stage's animation becomes one clip.

mod attachments;
mod binding;
mod geometry;
mod instancer;
mod materials;
mod meshes;
mod morphs;
mod network;
mod nodes;
mod placements;
mod primitives;
mod primvars;
mod reader;
mod roles;
mod shapes;
mod skeleton;
mod skin;
mod space;
mod textures;
mod timeline;
mod xform;

use maquette_scene::{Blob, Error, SceneData};

use super::findings::Findings;
use super::signatures::{BINARY_SIGNATURE, ZIP_SIGNATURE};
use super::stage::Stage;
use crate::context::Context;
use crate::formats::recentre::{FAR, bring_near};
use reader::Reader;
use space::Space;

pub(super) fn read(bytes: &Blob, context: &Context) -> Result<SceneData, Error> {
    let findings = Findings::default();
    let stage = Stage::open(bytes, context, &findings)?;
    let mut reader = Reader {
        context,
        findings: &findings,
        space: Space::of(&stage),
        timeline: timeline::Timeline::of(&stage, context.budget),
        data: SceneData::new(),
        exact: Vec::new(),
    };
    nodes::add_prims(&stage, &mut reader)?;

    let Reader { mut data, timeline, exact, .. } = reader;
    data.clips.extend(timeline.into_clip());
    data.findings.splice(..0, findings.take());
    let signatures = [(BINARY_SIGNATURE, "USDC"), (ZIP_SIGNATURE, "USDZ")];
    let format = signatures.into_iter().find(|(start, _)| bytes.starts_with(start)).map_or("USDA", |(_, name)| name);
    data.asset.format = Some(format.into());
    if exact.iter().any(|local| local.translation.length() >= FAR) {
        data = bring_near(data.build()?, &exact)?.edit();
    }
    Ok(data)
}
