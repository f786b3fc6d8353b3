//! The humanoid bone map of a VRM avatar.

use maquette_scene::{Id, Node, SceneData};
use rustc_hash::FxHashMap;

use crate::Limits;
use crate::json::{Reader, Value};

/// The nodes that a VRM avatar names as the bones of a human.
///
/// Bones have the names of VRM 1.0, such as `hips` and `leftUpperArm`, also in a file of version 0.x.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Humanoid {
    /// The name and the node of each bone, in the file's order.
    pub bones: Vec<(String, Id<Node>)>,
}

impl Humanoid {
    /// The bone map of `scene`, or `None` if it is not a VRM avatar.
    pub fn of(scene: &SceneData) -> Option<Self> {
        let extension = |wanted| scene.metadata.extensions().find(|(name, _)| *name == wanted);
        let (_, text) = extension("VRMC_vrm").or_else(|| extension("VRM"))?;
        let json = Reader::new(text.as_bytes(), &Limits::default()).lenient_value().ok()?;
        let nodes: FxHashMap<_, _> =
            scene.all::<Node>().filter_map(|(id, node)| Some((node.file_index? as usize, id))).collect();
        let bone = |name: String, entry: &Value| Some((name, *nodes.get(&entry.get("node").index()?)?));
        // Version 1.0 has an object with a member for each bone, and 0.x an array.
        let listed = json.at_path("humanoid/humanBones");
        let members = listed.members().iter().filter_map(|(name, entry)| bone(name.to_string(), entry));
        let items = listed.items().iter().filter_map(|entry| bone(renamed(entry.get("bone").str()?), entry));
        Some(Self { bones: members.chain(items).collect() })
    }

    /// The node of the bone called `name`.
    pub fn bone(&self, name: &str) -> Option<Id<Node>> {
        self.bones.iter().find(|(known, _)| known == name).map(|&(_, node)| node)
    }
}

/// The name in VRM 1.0 of a bone of version 0.x. Only those of the thumbs differ.
fn renamed(name: &str) -> String {
    name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
}
