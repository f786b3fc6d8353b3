//! Primvars: values for a whole prim, or for each of its faces, points or corners.

use std::borrow::Cow;

use maquette_scene::Error;

use crate::formats::usd::layer::{Field, Numbers, Value};
use crate::formats::usd::stage::Prim;
use crate::limits::Budget;

/// What a primvar has one value for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Domain {
    Prim,
    Face,
    Point,
    Corner,
}

/// The size of each domain.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub faces: usize,
    pub points: usize,
    pub corners: usize,
}

/// One corner of a face, with its index in each domain.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
pub(super) struct Corner {
    pub face: u32,
    pub point: u32,
    pub corner: u32,
}

/// It has a value for everything in its domain, and every index is in range.
pub(super) struct Primvar<'s> {
    pub domain: Domain,
    values: Cow<'s, [f32]>,
    width: usize,
    indices: Option<Cow<'s, [u32]>>,
}

pub(super) fn stated_interpolation<'s>(prim: Prim<'s>, name: &str) -> Option<&'s str> {
    prim.property_field(name, Field::Interpolation).and_then(Value::text).map(|token| &**token)
}

/// The prim that gives `prim` the primvar `name`: itself, or else the nearest ancestor, if it is constant there.
pub(super) fn owner<'s>(prim: Prim<'s>, name: &str) -> Option<Prim<'s>> {
    let owner = prim.ancestry().find(|prim| prim.attribute(name).is_some())?;
    (owner.id == prim.id || matches!(stated_interpolation(owner, name), None | Some("constant"))).then_some(owner)
}

impl<'s> Primvar<'s> {
    pub fn for_points(values: Vec<[f32; 3]>) -> Self {
        Self { domain: Domain::Point, values: values.into_flattened().into(), width: 3, indices: None }
    }

    /// The attribute `name` of `prim`, with at least `width` numbers in a value. One that does not fit is reported.
    pub fn read(
        prim: Prim<'s>,
        name: &str,
        width: usize,
        counts: Counts,
        budget: &Budget,
    ) -> Result<Option<Self>, Error> {
        let Some(owner) = owner(prim, name).filter(|owner| owner.id == prim.id || name.starts_with("primvars:")) else {
            return Ok(None);
        };
        let Some(values) = owner.numbers(name).filter(|values| values.len() > 0) else { return Ok(None) };
        let indices = owner.numbers(&format!("{name}:indices")).filter(|indices| indices.len() > 0);
        budget.spend(4 * (values.len() * values.width() + indices.map_or(0, Numbers::len)) as u64)?;
        let count = indices.map_or(values.len(), Numbers::len);
        let size = |domain| match domain {
            Domain::Prim => 1,
            Domain::Face => counts.faces,
            Domain::Point => counts.points,
            Domain::Corner => counts.corners,
        };
        let domain = match stated_interpolation(owner, name) {
            Some("uniform") => Domain::Face,
            Some("vertex" | "varying") => Domain::Point,
            Some("faceVarying") => Domain::Corner,
            // Some exporters state none, and then the number of values tells.
            None if owner.id == prim.id && count > 1 => {
                let domains = [Domain::Point, Domain::Corner, Domain::Face];
                domains.into_iter().find(|&domain| size(domain) == count).unwrap_or(Domain::Prim)
            }
            _ => Domain::Prim,
        };
        let indices = indices.map(Numbers::indices);
        let why = if values.width() < width {
            format!("its values have {} numbers, and {width} are needed", values.width())
        } else if count < size(domain) {
            format!("it has {count} values, and its interpolation needs {}", size(domain))
        } else if let Some(index) =
            indices.iter().flat_map(|list| list.iter()).find(|&&index| index as usize >= values.len())
        {
            format!("it has the index {}, and only {} values", *index as i32, values.len())
        } else {
            return Ok(Some(Self { domain, values: values.floats(), width: values.width(), indices }));
        };
        prim.not_carried(format!("{name} was left out: {why}"));
        Ok(None)
    }

    pub fn is_ever_below_one(&self) -> bool {
        self.values.iter().any(|&value| value < 1.0)
    }

    #[inline]
    pub fn at(&self, corner: Corner) -> &[f32] {
        let index = match self.domain {
            Domain::Prim => 0,
            Domain::Face => corner.face,
            Domain::Point => corner.point,
            Domain::Corner => corner.corner,
        };
        let index = self.indices.as_ref().map_or(index, |indices| indices[index as usize]);
        &self.values[index as usize * self.width..][..self.width]
    }

    /// The first `N` numbers at `corner`. `N` is at most the width that it was read with.
    #[inline]
    pub fn get<const N: usize>(&self, corner: Corner) -> [f32; N] {
        let values = self.at(corner);
        std::array::from_fn(|lane| values[lane])
    }
}
