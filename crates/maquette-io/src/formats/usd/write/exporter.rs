//! The layer that is being built, and what nodes and meshes need in order to add to it.

use maquette_scene::{Pose, Scene};

use super::author::{Author, Prim};
use super::geometry::Geometries;
use super::materials::Materials;
use super::motion::Motion;
use super::skeleton::Skeleton;
use crate::formats::usd::findings::Findings;
use crate::limits::Budget;

pub(super) struct Exporter<'a> {
    pub scene: &'a Scene,
    pub rest: &'a Pose,
    pub motion: &'a Motion<'a>,
    pub skeleton: &'a Skeleton,
    pub budget: &'a Budget,
    pub findings: &'a Findings,
    pub author: Author<'a>,
    pub root: Prim,
    pub materials: Materials,
    pub geometries: Geometries,
}
