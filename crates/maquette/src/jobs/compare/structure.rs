//! How two models' tables differ. That alone does not make the models differ.

use std::collections::BTreeSet;

use maquette_scene::{Scene, Statistics};

/// A list of names stops after this many.
const MOST_LISTED: usize = 8;

type Names = fn(&Scene) -> Vec<Option<&str>>;

const TABLES: [(&str, Names); 8] = [
    ("nodes", |scene| scene.nodes.iter().map(|item| item.name.as_deref()).collect()),
    ("meshes", |scene| scene.meshes.iter().map(|item| item.name.as_deref()).collect()),
    ("morph targets", |scene| scene.meshes.iter().flat_map(|mesh| &mesh.targets).map(|t| t.name.as_deref()).collect()),
    ("materials", |scene| scene.materials.iter().map(|item| item.name.as_deref()).collect()),
    ("skins", |scene| scene.skins.iter().map(|item| item.name.as_deref()).collect()),
    ("clips", |scene| scene.clips.iter().map(|item| item.name.as_deref()).collect()),
    ("cameras", |scene| scene.cameras.iter().map(|item| item.name.as_deref()).collect()),
    ("lights", |scene| scene.lights.iter().map(|item| item.name.as_deref()).collect()),
];

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names: Vec<_> = names.collect();
    let shown = names.iter().take(MOST_LISTED).map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => None,
        1..=MOST_LISTED => Some(shown),
        count => Some(format!("{shown} and {} more", count - MOST_LISTED)),
    }
}

/// One line for each difference.
pub fn compare(scenes: [&Scene; 2]) -> Vec<String> {
    let [first, second] = scenes.map(Statistics::of);
    let mut counts =
        vec![("vertices", [first.vertices, second.vertices]), ("triangles", [first.triangles, second.triangles])];
    counts.push(("images", scenes.map(|scene| scene.images.len())));
    let mut lines = Vec::new();
    for (kind, names_of) in TABLES {
        let names = scenes.map(names_of);
        counts.push((kind, names.each_ref().map(Vec::len)));
        let sets = names.map(|names| names.into_iter().flatten().collect::<BTreeSet<_>>());
        for (side, which) in ["first", "second"].into_iter().enumerate() {
            let only = listed(sets[side].difference(&sets[1 - side]).copied());
            lines.extend(only.map(|only| format!("{kind} only in the {which}: {only}")));
        }
    }
    let counts = counts.into_iter().filter(|(_, [a, b])| a != b).map(|(kind, [a, b])| format!("{kind}: {a} -> {b}"));
    counts.chain(lines).collect()
}
