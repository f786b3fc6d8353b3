//! Finds the scene, variant, camera or nodes that an option names.

use maquette_scene::{Camera, Error, Finding, Id, Node, Pose, Scene, Severity, codes};

use crate::jobs::patterns;

/// The item that `choice` names: by index if it is a whole number, and otherwise by name.
pub(super) fn find<'a, T>(
    kind: &str,
    choice: &str,
    names: impl ExactSizeIterator<Item = Option<&'a str>> + Clone,
) -> Result<Id<T>, Error> {
    let by_index = choice.parse().ok().filter(|&index| index < names.len());
    by_index.or_else(|| names.clone().position(|name| name == Some(choice))).map(Id::new).ok_or_else(|| {
        let entry =
            |(index, name): (usize, Option<&str>)| name.map_or(index.to_string(), |name| format!("{index} {name:?}"));
        let mut listed: Vec<String> = names.clone().enumerate().take(20).map(entry).collect();
        listed.extend((names.len() > 20).then(|| format!("and {} more", names.len() - 20)));
        let there = if listed.is_empty() {
            "the model has none".to_owned()
        } else {
            format!("there are: {}", listed.join(", "))
        };
        Error::new(format!("no {kind} is {choice:?}; {there}"))
    })
}

/// A camera is found by its own name or its node's. Of several nodes that hold it, one that is shown is taken.
pub(super) fn find_camera(pose: &Pose, choice: &str) -> Result<Id<Node>, Error> {
    let scene = pose.scene();
    let by_node =
        || scene.all::<Node>().find(|(_, node)| node.camera.is_some() && node.name.as_deref() == Some(choice));
    let camera: Id<Camera> = match find("camera", choice, scene.cameras.iter().map(|camera| camera.name.as_deref())) {
        Ok(camera) => camera,
        Err(error) => return by_node().map(|(id, _)| id).ok_or(error),
    };
    let holders = scene.all::<Node>().filter(|(_, node)| node.camera == Some(camera)).map(|(id, _)| id);
    let unplaced =
        || Error::new("no node holds this camera, so it has no position").at(format!("cameras[{}]", camera.index()));
    holders.min_by_key(|&node| !pose.is_in_root_set(node)).ok_or_else(unplaced)
}

/// The nodes whose own or whose mesh's name matches one of `patterns`. A pattern that matches none gets a warning.
pub(super) fn matching_nodes(scene: &Scene, patterns: &[String], findings: &mut Vec<Finding>) -> Vec<Id<Node>> {
    let mut found = Vec::new();
    for text in patterns {
        let before = found.len();
        found.extend(patterns::matching_nodes(scene, text));
        if found.len() == before {
            let message = format!("no node or mesh has a name that matches {text:?}, so nothing is hidden for it");
            findings.push(Finding::new(Severity::Warning, codes::NOTHING_HIDDEN, "", message));
        }
    }
    found
}

/// Why a picture of `pose` shows nothing. If its scene is empty, that names one that is not.
pub(super) fn why_blank(pose: &Pose) -> String {
    let scene = pose.scene();
    let mut has_mesh: Vec<bool> = scene.nodes.iter().map(|node| node.mesh.is_some()).collect();
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        node.parent.into_iter().for_each(|parent| has_mesh[parent.index()] |= has_mesh[index]);
    }
    let is_filled = |index: &usize| scene.root_sets[*index].roots.iter().any(|root| has_mesh[root.index()]);
    let shown = pose.root_set().index();
    let Some(other) = (0..scene.root_sets.len()).find(is_filled).filter(|_| !is_filled(&shown)) else {
        return "nothing is in view, so the picture shows only the background".to_owned();
    };
    let name = scene.root_sets[other].name.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
    format!("scene {shown} has no meshes, so the picture shows only the background; scene {other}{name} has some")
}
