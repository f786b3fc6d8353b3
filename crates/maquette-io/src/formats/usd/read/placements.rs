//! Transforms that are stored as one array for each of their parts.

use glam::DVec3;

use super::space::{Local, Space, unit_quaternion};
use crate::formats::usd::stage::{Attribute, When};

/// The arrays of translations, rotations and scales that instancers and skeletal animations both have.
pub(super) struct Placements<'s>(pub [Option<Attribute<'s>>; 3]);

impl<'s> Placements<'s> {
    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'s>> {
        self.0.into_iter().flatten()
    }

    /// The transform at `index`. What the arrays lack comes from `fallback`.
    pub fn at(&self, index: usize, when: When, space: Space, fallback: &Local) -> Local {
        let [translations, rotations, scales] = &self.0;
        let vector =
            |of: &Option<Attribute>| of.as_ref()?.element(index, when).map(DVec3::from).filter(|v| v.is_finite());
        Local {
            translation: vector(translations).map_or(fallback.translation, |vector| vector * space.unit),
            rotation: rotations.and_then(|of| of.element(index, when)).map_or(fallback.rotation, unit_quaternion),
            scale: vector(scales).unwrap_or(fallback.scale),
            sheared: None,
        }
    }
}
