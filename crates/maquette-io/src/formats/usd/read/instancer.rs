//! Point instancers. Still prototypes become GPU instances, and any others are repeated node by node.

use maquette_scene::{Error, Instances, Stream, codes};
use rustc_hash::{FxHashMap, FxHashSet};

use super::meshes::Meshes;
use super::placements::Placements;
use super::reader::Reader;
use super::roles::{Inherited, Role, is_invisible, is_rendered, shown_children};
use super::space::Local;
use super::xform::{Xform, evaluate, is_animated};
use crate::context::Context;
use crate::formats::mesh::vertices::allocate;
use crate::formats::usd::layer::{Field, allow_items};
use crate::formats::usd::stage::{Prim, When};

/// How deeply instancers may lie in the prototypes of other instancers.
const DEEPEST_INSTANCER: usize = 32;

/// Each prototype of an instancer that is there, with the indices of its instances that are shown.
fn prototypes<'s>(prim: Prim<'s>, context: &Context) -> Result<Vec<(Prim<'s>, Vec<usize>)>, Error> {
    let targets = prim.targets("prototypes").unwrap_or_default();
    let Some(choices) = prim.numbers("protoIndices") else { return Ok(Vec::new()) };
    let invisible = prim.numbers("invisibleIds");
    context.budget.spend(16 * (choices.len() + invisible.map_or(0, |ids| ids.len())) as u64)?;
    let mut masked: FxHashSet<i64> = prim.list(Field::InactiveIds).iter().filter_map(|id| id.parse().ok()).collect();
    masked.extend(invisible.iter().flat_map(|ids| ids.doubles()).map(|id| id as i64));
    let (ids, mut instances) = (prim.numbers("ids"), vec![Vec::new(); targets.len()]);
    for (instance, &choice) in choices.indices().iter().enumerate() {
        let Some(list) = instances.get_mut(choice as usize) else {
            let message =
                format!("protoIndices[{instance}] is {}, but there are {} prototypes", choice as i32, targets.len());
            return Err(Error::new(message).at(prim.path()).with_code(codes::UNREADABLE));
        };
        let id = ids.and_then(|ids| ids.at(instance)).map_or(instance as i64, |id| id as i64);
        list.extend((!masked.contains(&id)).then_some(instance));
    }
    let used = targets.iter().zip(instances).filter(|(_, instances)| !instances.is_empty());
    Ok(used.filter_map(|(target, instances)| Some((prim.resolve("prototypes", target)?, instances))).collect())
}

/// Counts the prims that instancers place, so that too many are refused before any is made.
pub(super) struct Census<'s> {
    context: &'s Context<'s>,
    /// By the prim's id. One that is being counted has `None`.
    known: FxHashMap<usize, Option<u64>>,
}

impl<'s> Census<'s> {
    pub fn new(context: &'s Context<'s>) -> Self {
        Self { context, known: FxHashMap::default() }
    }

    /// The number of prims that `top` places. `depth` is the number of instancers that led to it.
    pub fn count(&mut self, top: Prim, depth: usize) -> Result<u64, Error> {
        let refuse = |message: String, code| Err(Error::new(message).at(top.path()).with_code(code));
        match self.known.get(&top.id) {
            Some(&Some(count)) => return Ok(count),
            Some(None) => return refuse("is a prototype of an instancer inside itself".into(), codes::NODE_LOOP),
            None if depth > DEEPEST_INSTANCER => {
                return refuse(
                    format!("instancers are nested more than {DEEPEST_INSTANCER} deep"),
                    codes::LIMIT_EXCEEDED,
                );
            }
            None => self.known.insert(top.id, None),
        };
        let (mut total, mut pending) = (0u64, vec![top]);
        while let Some(prim) = pending.pop() {
            total += 1;
            self.context.budget.spend(16)?;
            pending.extend(shown_children(prim));
            if Role::of(prim) == Role::Instancer {
                for (prototype, instances) in prototypes(prim, self.context)? {
                    total =
                        total.saturating_add(self.count(prototype, depth + 1)?.saturating_mul(instances.len() as u64));
                    allow_items("instanced prims", total, self.context).map_err(|error| error.at(prim.path()))?;
                }
            }
        }
        self.known.insert(top.id, Some(total));
        Ok(total)
    }
}

impl<'s> Reader<'s> {
    pub fn add_instances(
        &mut self,
        prim: Prim<'s>,
        below: Inherited,
        meshes: &mut Meshes<'s>,
        pending: &mut Vec<(Prim<'s>, Inherited)>,
    ) -> Result<(), Error> {
        let rotations = prim.attribute("orientationsf").or_else(|| prim.attribute("orientations"));
        let placements = Placements([prim.attribute("positions"), rotations, prim.attribute("scales")]);
        let (space, rest) = (self.space, prim.rest());
        let at = |instance, when| placements.at(instance, when, space, &Local::IDENTITY);
        let moves = placements.attributes().any(|attribute| attribute.varies());
        let keys = self.timeline.keys(self.timeline.codes(placements.attributes())?);
        if prim.numbers("primvars:displayColor").is_some_and(|colors| colors.len() > 1) {
            prim.not_carried("the display colours of single instances were left out");
        }
        for (prototype, instances) in prototypes(prim, self.context)? {
            if !moves && self.add_gpu_instances(prototype, &instances, |instance| at(instance, rest), below, meshes)? {
                continue;
            }
            for instance in instances {
                let local = at(instance, rest);
                let node = self.add_node(format!("{} {instance}", prototype.name()), below.parent, &local)?;
                if moves {
                    self.timeline.add_motion(node, local.transform(), &keys, |code| at(instance, When::At(code)))?;
                }
                pending.push((prototype, Inherited { parent: Some(node), instance: Some(node), ..below }));
            }
        }
        Ok(())
    }

    /// Adds a node with GPU instances for each mesh of `prototype`. It returns `false` if those cannot express it.
    fn add_gpu_instances(
        &mut self,
        prototype: Prim<'s>,
        instances: &[usize],
        local: impl Fn(usize) -> Local,
        below: Inherited,
        meshes: &mut Meshes<'s>,
    ) -> Result<bool, Error> {
        let Some(parts) = self.still_parts(prototype)? else { return Ok(false) };
        let mut made = Vec::new();
        for (prim, part) in parts {
            let Some(mesh) = meshes.get(prim, self)? else { continue };
            if mesh.deforms() {
                return Ok(false);
            }
            let (count, budget) = (instances.len(), self.context.budget);
            let (mut translations, mut rotations, mut scales) =
                (allocate(count, budget)?, allocate(count, budget)?, allocate(count, budget)?);
            for (row, &instance) in instances.iter().enumerate() {
                let placed = local(instance).then(&part);
                if placed.sheared.is_some() || !placed.matrix().as_mat4().is_finite() {
                    return Ok(false);
                }
                let transform = placed.transform();
                (translations[row], rotations[row], scales[row]) =
                    (transform.translation, transform.rotation, transform.scale);
            }
            let mut streams = Instances::default();
            streams.translations = Some(Stream::from_floats::<3>(translations));
            streams.rotations = Some(Stream::from_floats::<4>(rotations));
            streams.scales = Some(Stream::from_floats::<3>(scales));
            made.push((prim, mesh.id, streams));
        }
        for (prim, mesh, streams) in made {
            let node = self.add_node(prim.label(), below.parent, &Local::IDENTITY)?;
            (self.data[node].mesh, self.data[node].instances) = (Some(mesh), Some(streams.into()));
        }
        Ok(true)
    }

    /// The visible geometry of `prototype` with its transforms, if it holds nothing else and none of it moves.
    fn still_parts(&self, prototype: Prim<'s>) -> Result<Option<Vec<(Prim<'s>, Local)>>, Error> {
        let (mut parts, mut pending) = (Vec::new(), vec![(prototype, Local::IDENTITY, true)]);
        while let Some((prim, outer, was_rendered)) = pending.pop() {
            let (role, visibility) = (Role::of(prim), prim.attribute("visibility"));
            let xform = if role.has_transform() { Xform::of(prim, self)? } else { Xform::default() };
            let moves = is_animated(&xform.ops) || visibility.is_some_and(|visibility| visibility.has_samples());
            if moves || xform.resets || !matches!(role, Role::Scope | Role::Xform | Role::Geometry) {
                return Ok(None);
            }
            if !visibility.is_some_and(|visibility| is_invisible(&visibility, prim.rest())) {
                let (local, is_rendered) =
                    (evaluate(&xform.ops, prim.rest(), self.space, outer), is_rendered(prim, was_rendered));
                parts.extend((role == Role::Geometry && is_rendered).then_some((prim, local)));
                pending.extend(shown_children(prim).rev().map(|child| (child, local, is_rendered)));
            }
        }
        Ok(Some(parts))
    }
}
