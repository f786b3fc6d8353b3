//! Heuristic checks that explain, in an artist's terms, why a valid model does not move, moves wrongly, looks wrong or
//! renders slowly.

mod bones;
mod feet;
mod keys;
mod looks;
mod loops;
mod motion;
mod report;
mod shapes;
mod skins;
mod weights;

use crate::{Finding, Image, Pose, Scene};
use report::Report;

/// Finds likely authoring mistakes in a valid scene. Each finding is a warning or a note, never an error, and the
/// scene's own [`findings`](crate::SceneData::findings) are not repeated. An image's size is checked only if the image
/// is decoded.
pub fn diagnose(scene: &Scene) -> Vec<Finding> {
    diagnose_with_image_sizes(scene, |_| None)
}

/// Like [`diagnose`], but `size_of` supplies the width and height of images that are not decoded.
pub fn diagnose_with_image_sizes(scene: &Scene, size_of: impl Fn(&Image) -> Option<(u32, u32)>) -> Vec<Finding> {
    let rest = Pose::rest(scene);
    let mut report = Report { scene, findings: Vec::new() };
    let size = looks::examine_place(&rest, &mut report);
    motion::examine(&rest, size, &mut report);
    skins::examine(&rest, &mut report);
    weights::examine(&rest, &mut report);
    feet::examine(&rest, &mut report);
    shapes::examine(scene, &mut report);
    looks::examine_materials(scene, &mut report);
    looks::examine_images(scene, size_of, &mut report);
    report.findings
}
