//! Gives each joint of a skeleton a node, and plays the skeleton's animation on those.

use glam::DMat4;
use maquette_scene::{Error, Id, Node};
use rustc_hash::FxHashMap;

use super::placements::Placements;
use super::reader::Reader;
use super::space::Local;
use crate::formats::usd::layer::Name;
use crate::formats::usd::stage::{Prim, When};

pub(super) fn animation_of(skeleton: Prim<'_>) -> Option<Prim<'_>> {
    skeleton.inherited_target("skel:animationSource")
}

/// The index of each name in a list. Of equal names, the first counts.
pub(super) fn index_by_name(names: &[Name]) -> FxHashMap<&str, usize> {
    names.iter().enumerate().rev().map(|(index, name)| (&**name, index)).collect()
}

impl<'s> Reader<'s> {
    /// Adds the joints below `node`, and returns them in the skeleton's order.
    pub fn add_joints(&mut self, prim: Prim<'s>, node: Id<Node>) -> Result<Vec<Id<Node>>, Error> {
        let (paths, space) = (prim.texts("joints").unwrap_or_default(), self.space);
        let (rests, binds) = (prim.numbers("restTransforms"), prim.numbers("bindTransforms"));
        let animation = animation_of(prim);
        let placements = Placements(["translations", "rotations", "scales"].map(|name| animation?.attribute(name)));
        let animated = animation.and_then(|animation| animation.texts("joints")).unwrap_or_default();
        self.context.budget.spend(paths.iter().chain(animated).map(|path| 32 + path.len() as u64).sum())?;
        let animated = index_by_name(animated);
        let sets_rest = placements.attributes().all(|attribute| attribute.holds_at_rest());
        let keys = self.timeline.keys(self.timeline.codes(placements.attributes())?);
        let has_samples = placements.attributes().any(|attribute| attribute.has_samples());

        let (mut joints, mut earlier) = (Vec::with_capacity(paths.len()), FxHashMap::<&str, usize>::default());
        for (index, path) in paths.iter().enumerate() {
            // A joint's parent is the nearest of its path's ancestors that is a joint too.
            let ancestors = std::iter::successors(Some(&**path), |path| Some(path.rsplit_once('/')?.0)).skip(1);
            let parent = ancestors.take(64).find_map(|ancestor| earlier.get(ancestor).copied());
            let from_bind = || {
                let above = parent.map_or(Some(DMat4::IDENTITY), |parent| binds?.matrix(parent))?;
                Some(space.matrix(above).inverse() * space.matrix(binds?.matrix(index)?))
            };
            let matrix = rests.and_then(|rests| rests.matrix(index)).map(|rest| space.matrix(rest)).or_else(from_bind);
            let stored = matrix.filter(DMat4::is_finite).map_or(Local::IDENTITY, Local::from_matrix);
            let row = animated.get(&**path).copied().filter(|_| placements.attributes().next().is_some());
            let rest = match row {
                Some(row) if sets_rest => placements.at(row, prim.rest(), space, &stored),
                Some(_) => Local { sheared: None, ..stored },
                None => stored,
            };
            let name = path.rsplit('/').next().unwrap_or_default().to_owned();
            let joint = self.add_node(name, Some(parent.map_or(node, |parent| joints[parent])), &rest)?;
            if let Some(row) = row.filter(|_| has_samples) {
                let at = |code| placements.at(row, When::At(code), space, &stored);
                self.timeline.add_motion(joint, rest.transform(), &keys, at)?;
            }
            joints.push(joint);
            earlier.entry(path).or_insert(index);
        }
        Ok(joints)
    }
}
