//! Collects diagnoses, and words the names and lengths in them.

use crate::{Clip, Finding, Id, Material, Mesh, Node, Scene, Severity};

/// The maximum number of findings with the same code and severity. Further ones only increase the last one's count.
const MOST_OF_A_KIND: usize = 3;

pub(super) struct Report<'a> {
    pub scene: &'a Scene,
    pub findings: Vec<Finding>,
}

impl Report<'_> {
    /// Records a finding. `describe` returns its location and message, and is not called for a finding that is only
    /// counted.
    pub fn add(&mut self, severity: Severity, code: &'static str, describe: impl FnOnce(&Scene) -> (String, String)) {
        let mut alike = self.findings.iter_mut().filter(|known| known.code == code && known.severity == severity);
        if let Some(last) = alike.nth(MOST_OF_A_KIND - 1) {
            last.count += 1;
        } else {
            let (place, message) = describe(self.scene);
            self.findings.push(Finding::new(severity, code, place, message));
        }
    }

    pub fn warn(&mut self, code: &'static str, describe: impl FnOnce(&Scene) -> (String, String)) {
        self.add(Severity::Warning, code, describe);
    }

    pub fn note(&mut self, code: &'static str, describe: impl FnOnce(&Scene) -> (String, String)) {
        self.add(Severity::Info, code, describe);
    }
}

pub(super) fn called(kind: &str, name: &Option<String>, index: usize) -> String {
    name.as_ref().map_or_else(|| format!("{kind} {index}"), |name| format!("{kind} \"{name}\""))
}

pub(super) fn file_index(scene: &Scene, node: Id<Node>) -> usize {
    scene[node].file_index.map_or(node.index(), |index| index as usize)
}

pub(super) fn node_place(scene: &Scene, node: Id<Node>) -> String {
    format!("nodes[{}]", file_index(scene, node))
}

pub(super) fn node_name(scene: &Scene, node: Id<Node>) -> String {
    called("node", &scene[node].name, file_index(scene, node))
}

pub(super) fn clip_place(clip: Id<Clip>) -> String {
    format!("animations[{}]", clip.index())
}

pub(super) fn clip_name(scene: &Scene, clip: Id<Clip>) -> String {
    called("clip", &scene[clip].name, clip.index())
}

pub(super) fn mesh_name(scene: &Scene, mesh: Id<Mesh>) -> String {
    called("mesh", &scene[mesh].name, mesh.index())
}

pub(super) fn material_name(scene: &Scene, material: Id<Material>) -> String {
    called("material", &scene[material].name, material.index())
}

/// Formats a distance in millimetres, centimetres, metres or kilometres, according to its size.
pub(super) fn length(metres: f32) -> String {
    match metres {
        ..1e-4 => format!("{:.1e} mm", metres * 1e3),
        1e-4..0.01 => format!("{:.1} mm", metres * 1e3),
        0.01..1.0 => format!("{:.1} cm", metres * 100.0),
        1.0..1000.0 => format!("{metres:.1} m"),
        _ => format!("{:.1} km", metres / 1000.0),
    }
}
