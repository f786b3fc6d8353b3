//! Removes unused items from a scene's tables, and renumbers the references to the others.

use crate::model::scene_data::Tabled;
use crate::{Camera, Finding, Id, Image, Light, Material, Mesh, SceneData, Severity, Skin, Slot, Target, codes};

/// An item that others refer to by its id.
pub(super) trait Referred: Tabled {
    /// Calls `visit` with every reference that uses an item.
    fn for_each_use(data: &mut SceneData, visit: impl FnMut(&mut Id<Self>));

    /// The item that a channel animates. Being animated does not count as being used.
    fn animated_by(_: &mut Target) -> Option<&mut Id<Self>> {
        None
    }

    /// Pairs of items in which the second is needed if the first is used.
    fn dependencies(_: &SceneData) -> Vec<(Id<Self>, Id<Self>)> {
        Vec::new()
    }
}

macro_rules! held_by_nodes {
    ($item:ty, $field:ident $(, $target:ident)?) => {
        impl Referred for $item {
            fn for_each_use(data: &mut SceneData, visit: impl FnMut(&mut Id<Self>)) {
                data.nodes.iter_mut().filter_map(|node| node.$field.as_mut()).for_each(visit);
            }

            $(fn animated_by(target: &mut Target) -> Option<&mut Id<Self>> {
                if let Target::$target(id, _) = target { Some(id) } else { None }
            })?
        }
    };
}

held_by_nodes!(Mesh, mesh);
held_by_nodes!(Skin, skin);
held_by_nodes!(Camera, camera, Camera);
held_by_nodes!(Light, light, Light);

impl Referred for Material {
    fn for_each_use(data: &mut SceneData, mut visit: impl FnMut(&mut Id<Self>)) {
        for primitive in data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            let mapped = primitive.variants.iter_mut().map(|(_, material)| material);
            primitive.material.iter_mut().chain(mapped).for_each(&mut visit);
        }
    }

    fn animated_by(target: &mut Target) -> Option<&mut Id<Self>> {
        if let Target::Factor(id, _) | Target::Uv(id, ..) = target { Some(id) } else { None }
    }
}

impl Referred for Image {
    fn dependencies(data: &SceneData) -> Vec<(Id<Self>, Id<Self>)> {
        data.fallback_images()
    }

    fn for_each_use(data: &mut SceneData, mut visit: impl FnMut(&mut Id<Self>)) {
        for material in &mut data.materials {
            for &slot in Slot::ALL {
                material.texture_mut(slot).into_iter().for_each(|texture| visit(&mut texture.image));
            }
        }
    }
}

/// Replaces each reference to item `i` by one to item `replacements[i]`, and removes every item that is not its own
/// stand-in. Returns the number of items removed.
pub(super) fn replace<T: Referred>(data: &mut SceneData, replacements: &[Option<usize>]) -> usize {
    let stays = |index: usize| replacements[index] == Some(index);
    let mut kept = 0;
    let place = |index| {
        kept += usize::from(stays(index));
        kept.saturating_sub(1)
    };
    let places: Vec<usize> = (0..replacements.len()).map(place).collect();
    let renumber = |id: &mut Id<T>| replacements[id.index()].map(|index| *id = Id::new(places[index])).is_some();
    T::for_each_use(data, |id| _ = renumber(id));
    for clip in &mut data.clips {
        clip.channels.retain_mut(|channel| T::animated_by(&mut channel.target).is_none_or(renumber));
    }
    let mut each = (0..replacements.len()).map(stays);
    T::table_mut(data).retain(|_| each.next() == Some(true));
    replacements.len() - kept
}

fn drop_unused<T: Referred>(data: &mut SceneData) -> usize {
    let mut replacements = vec![None; T::table(data).len()];
    T::for_each_use(data, |id| replacements[id.index()] = Some(id.index()));
    for (user, needed) in T::dependencies(data) {
        if replacements[user.index()].is_some() {
            replacements[needed.index()] = Some(needed.index());
        }
    }
    replace::<T>(data, &replacements)
}

#[cfg(feature = "optimize")]
pub(super) fn drop_unused_meshes(data: &mut SceneData) {
    drop_unused::<Mesh>(data);
}

pub(super) fn drop_unused_skins(data: &mut SceneData) {
    drop_unused::<Skin>(data);
}

fn drop_unused_curves(data: &mut SceneData) -> usize {
    let mut dropped = 0;
    for clip in &mut data.clips {
        let old = std::mem::take(&mut clip.curves);
        let mut places = vec![None; old.len()];
        for channel in &mut clip.channels {
            channel.curve = *places[channel.curve].get_or_insert_with(|| {
                clip.curves.push(old[channel.curve].clone());
                clip.curves.len() - 1
            });
        }
        dropped += old.len() - clip.curves.len();
    }
    dropped
}

/// Adds a finding that lists the counts that are not zero, if there are any.
pub(super) fn report(data: &mut SceneData, code: &'static str, done: &str, counts: &[(&str, usize)]) {
    let listed: Vec<_> =
        counts.iter().filter(|(_, count)| *count > 0).map(|(kind, count)| format!("{kind} {count}")).collect();
    if !listed.is_empty() {
        data.findings.push(Finding::new(Severity::Info, code, "", format!("{done}: {}", listed.join(", "))));
    }
}

/// Removes everything that is unused, except nodes, because a program may look any node up by name.
pub(super) fn prune(data: &mut SceneData) {
    let counts = [
        ("meshes", drop_unused::<Mesh>(data)),
        ("materials", drop_unused::<Material>(data)),
        ("images", drop_unused::<Image>(data)),
        ("skins", drop_unused::<Skin>(data)),
        ("cameras", drop_unused::<Camera>(data)),
        ("lights", drop_unused::<Light>(data)),
        ("curves", drop_unused_curves(data)),
    ];
    report(data, codes::UNUSED_DROPPED, "dropped as unused", &counts);
}
