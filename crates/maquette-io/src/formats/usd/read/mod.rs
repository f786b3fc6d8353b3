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
mod primitives;
mod primvars;
mod shapes;
mod skeleton;
mod skin;
mod space;
mod textures;
mod timeline;
mod xform;

use glam::DAffine3;
use maquette_scene::{Blob, Error, SceneData};

use super::findings::Findings;
use super::stage::Stage;
use super::{BINARY_SIGNATURE, ZIP_SIGNATURE};
use crate::context::Context;
use crate::formats::recentre::{FAR, bring_near};
use space::Space;

/// The state of one conversion. Each module adds the methods for its kind of prim.
struct Reader<'s> {
    context: &'s Context<'s>,
    findings: &'s Findings,
    space: Space,
    timeline: timeline::Timeline<'s>,
    materials: materials::Materials<'s>,
    meshes: meshes::Meshes<'s>,
    skins: skin::Skins<'s>,
    data: SceneData,
    /// The local transform of each node in double precision, for recentring.
    exact: Vec<DAffine3>,
}

pub(super) fn read(bytes: &Blob, context: &Context) -> Result<SceneData, Error> {
    let findings = Findings::default();
    let stage = Stage::open(bytes, context, &findings)?;
    let mut reader = Reader {
        context,
        findings: &findings,
        space: Space::of(&stage),
        timeline: timeline::Timeline::of(&stage, context.budget),
        materials: materials::Materials::new(&stage, context),
        meshes: meshes::Meshes::default(),
        skins: skin::Skins::default(),
        data: SceneData::new(),
        exact: Vec::new(),
    };
    reader.add_prims(&stage)?;
    reader.bind_skins()?;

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
