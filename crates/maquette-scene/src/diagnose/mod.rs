//! Heuristic checks that explain, in an artist's terms, why a valid model does not move, moves wrongly, looks wrong or
//! renders slowly.

mod looks;
mod loops;
mod motion;
mod shapes;
mod skins;

use crate::{Clip, Finding, Id, Image, Material, Mesh, Node, Pose, Scene, Severity};

/// The maximum number of findings with the same code and severity. Further ones only increase the last one's count.
const MOST_OF_A_KIND: usize = 3;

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
    shapes::examine(scene, &mut report);
    looks::examine_materials(scene, &mut report);
    looks::examine_images(scene, size_of, &mut report);
    report.findings
}

struct Report<'a> {
    scene: &'a Scene,
    findings: Vec<Finding>,
}

impl Report<'_> {
    /// Records a finding. `describe` returns its location and message, and is not called for a finding that is only
    /// counted.
    fn add(&mut self, severity: Severity, code: &'static str, describe: impl FnOnce(&Scene) -> (String, String)) {
        let mut alike = self.findings.iter_mut().filter(|known| known.code == code && known.severity == severity);
        if let Some(last) = alike.nth(MOST_OF_A_KIND - 1) {
            last.count += 1;
        } else {
            let (place, message) = describe(self.scene);
            self.findings.push(Finding::new(severity, code, place, message));
        }
    }

    fn warn(&mut self, code: &'static str, describe: impl FnOnce(&Scene) -> (String, String)) {
        self.add(Severity::Warning, code, describe);
    }

    fn note(&mut self, code: &'static str, describe: impl FnOnce(&Scene) -> (String, String)) {
        self.add(Severity::Info, code, describe);
    }
}

fn called(kind: &str, name: &Option<String>, index: usize) -> String {
    name.as_ref().map_or_else(|| format!("{kind} {index}"), |name| format!("{kind} \"{name}\""))
}

fn file_index(scene: &Scene, node: Id<Node>) -> usize {
    scene[node].file_index.map_or(node.index(), |index| index as usize)
}

fn node_place(scene: &Scene, node: Id<Node>) -> String {
    format!("nodes[{}]", file_index(scene, node))
}

fn node_name(scene: &Scene, node: Id<Node>) -> String {
    called("node", &scene[node].name, file_index(scene, node))
}

fn clip_place(clip: Id<Clip>) -> String {
    format!("animations[{}]", clip.index())
}

fn clip_name(scene: &Scene, clip: Id<Clip>) -> String {
    called("clip", &scene[clip].name, clip.index())
}

fn mesh_name(scene: &Scene, mesh: Id<Mesh>) -> String {
    called("mesh", &scene[mesh].name, mesh.index())
}

fn material_name(scene: &Scene, material: Id<Material>) -> String {
    called("material", &scene[material].name, material.index())
}

/// Formats a distance in millimetres, centimetres, metres or kilometres, according to its size.
fn length(metres: f32) -> String {
    match metres {
        ..1e-4 => format!("{:.1e} mm", metres * 1e3),
        1e-4..0.01 => format!("{:.1} mm", metres * 1e3),
        0.01..1.0 => format!("{:.1} cm", metres * 100.0),
        1.0..1000.0 => format!("{metres:.1} m"),
        _ => format!("{:.1} km", metres / 1000.0),
    }
}
