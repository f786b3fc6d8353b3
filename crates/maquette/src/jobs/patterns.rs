//! Finds the nodes that patterns name.

use maquette_scene::{Id, Node, Scene};
use wildmatch::WildMatch;

/// The nodes whose own or whose mesh's name matches `pattern` in any letter case. `*` is any text, and `?` one character.
pub(crate) fn matching_nodes(scene: &Scene, pattern: &str) -> Vec<Id<Node>> {
    let pattern = WildMatch::new_case_insensitive(pattern);
    let matches = |name: &Option<String>| name.as_ref().is_some_and(|name| pattern.matches(name));
    let is_named = |node: &Node| matches(&node.name) || node.mesh.is_some_and(|mesh| matches(&scene[mesh].name));
    scene.all::<Node>().filter(|(_, node)| is_named(node)).map(|(id, _)| id).collect()
}
