//! Finds the material that is bound to a prim, directly, through an ancestor or through a collection.

use maquette_scene::Error;

use crate::formats::usd::layer::{Field, Name, Value, path};
use crate::formats::usd::stage::Prim;
use crate::limits::Budget;

/// The purposes of bindings, in the order in which they are tried. The empty one is for all purposes.
const PURPOSES: [&str; 3] = ["preview", "", "full"];

/// How many collections may include each other in a row.
const DEEPEST_COLLECTION: usize = 8;

pub(super) fn bound_material<'s>(prim: Prim<'s>, budget: &Budget) -> Result<Option<Prim<'s>>, Error> {
    let mut winners = [None; PURPOSES.len()];
    for owner in prim.ancestry() {
        let mut names = owner.property_names("material:binding");
        budget.spend(64 * (1 + names.len() as u64))?;
        // On one prim, a binding to a collection is stronger than a direct one.
        names.sort_by_key(|name| !name.starts_with("material:binding:collection:"));
        let mut is_bound = [false; PURPOSES.len()];
        for name in names {
            let (purpose, has_collection) = match name.split(':').collect::<Vec<_>>()[1..] {
                ["binding"] => ("", false),
                ["binding", "collection", _] => ("", true),
                ["binding", "collection", purpose, _] => (purpose, true),
                ["binding", purpose] => (purpose, false),
                _ => continue,
            };
            let Some(rank) = PURPOSES.iter().position(|known| *known == purpose) else { continue };
            let strength = owner.property_field(name, Field::BindMaterialAs).and_then(Value::text);
            if is_bound[rank]
                || (winners[rank].is_some() && strength.is_none_or(|token| &**token != "strongerThanDescendants"))
            {
                continue;
            }
            let targets = owner.targets(name).unwrap_or_default();
            let material = match &targets[..] {
                [collection, material] if has_collection && includes(owner, collection, prim.path(), 0, budget)? => {
                    material
                }
                [material, ..] if !has_collection => material,
                _ => continue,
            };
            if let Some(material) = owner.resolve(name, material) {
                (winners[rank], is_bound[rank]) = (Some(material), true);
            }
        }
    }
    Ok(winners.into_iter().flatten().next())
}

/// Whether the collection at the path `collection`, which `namer` targets, has the prim at `member`.
fn includes(namer: Prim, collection: &str, member: &str, depth: usize, budget: &Budget) -> Result<bool, Error> {
    let name = path::split_property(collection).1;
    let Some(owner) = namer.resolve("a collection", collection).filter(|_| depth < DEEPEST_COLLECTION) else {
        return Ok(false);
    };
    if owner.attribute(&format!("{name}:membershipExpression")).is_some() {
        owner.not_carried("the membership expression of a collection was ignored");
    }
    let [included, excluded] =
        ["includes", "excludes"].map(|list| owner.targets(&format!("{name}:{list}")).unwrap_or_default());
    budget.spend(1024 + 16 * (included.len() + excluded.len()) as u64)?;
    let expands = owner.text(&format!("{name}:expansionRule")) != Some("explicitOnly");
    // The rule for the nearest ancestor decides.
    let nearest = |paths: &[Name]| {
        let covering =
            paths.iter().filter(|above| path::below(member, above).is_some_and(|rest| expands || rest.is_empty()));
        covering.map(|above| above.len()).max()
    };
    let has_root = expands && owner.number(&format!("{name}:includeRoot")) == Some(1.0);
    if let Some(excluded) = nearest(&excluded) {
        return Ok(nearest(&included).is_some_and(|included| included > excluded));
    }
    if has_root || nearest(&included).is_some() {
        return Ok(true);
    }
    for other in included.iter().filter(|target| target.contains(".collection:")) {
        if includes(owner, other, member, depth + 1, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}
