//! How two models' tables differ. That alone does not make them differ in pose.

use std::collections::{BTreeMap, BTreeSet};

use maquette::{Factor, Material, Scene, Statistics};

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

fn look_alike(a: &Material, b: &Material) -> bool {
    let near = |factor: &Factor| {
        a.factor(*factor).iter().zip(b.factor(*factor)).all(|(a, b)| (a - b).abs() <= 1e-4 * a.abs().max(1.0))
    };
    (a.shading, a.alpha_mode, a.double_sided) == (b.shading, b.alpha_mode, b.double_sided)
        && Factor::ALL.iter().all(near)
        && a.textures().map(|(slot, _)| slot).eq(b.textures().map(|(slot, _)| slot))
}

/// One line for each difference.
pub fn compare(scenes: &[Scene; 2]) -> Vec<String> {
    let [first, second] = scenes.each_ref().map(Statistics::of);
    let mut counts =
        vec![("vertices", [first.vertices, second.vertices]), ("triangles", [first.triangles, second.triangles])];
    counts.push(("images", scenes.each_ref().map(|scene| scene.images.len())));
    let mut lines = Vec::new();
    for (kind, names_of) in TABLES {
        let names = scenes.each_ref().map(names_of);
        counts.push((kind, names.each_ref().map(Vec::len)));
        let sets = names.map(|names| names.into_iter().flatten().collect::<BTreeSet<_>>());
        for (side, which) in ["first", "second"].into_iter().enumerate() {
            let only = listed(sets[side].difference(&sets[1 - side]).copied());
            lines.extend(only.map(|only| format!("{kind} only in the {which}: {only}")));
        }
    }
    let [first, second] = scenes.each_ref().map(|scene| {
        scene
            .materials
            .iter()
            .filter_map(|material| Some((material.name.as_deref()?, material)))
            .collect::<BTreeMap<_, _>>()
    });
    let changed =
        first.iter().filter(|(name, material)| second.get(*name).is_some_and(|other| !look_alike(material, other)));
    lines.extend(listed(changed.map(|(name, _)| *name)).map(|names| format!("materials that changed: {names}")));
    let counts = counts.into_iter().filter(|(_, [a, b])| a != b).map(|(kind, [a, b])| format!("{kind}: {a} -> {b}"));
    counts.chain(lines).collect()
}
