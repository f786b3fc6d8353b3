//! Evaluates the transform operations of a prim, and samples their animation into keyframes.

use glam::{DMat4, DQuat, DVec3};
use maquette_scene::{Error, Id, Node};

use super::reader::Reader;
use super::space::{Local, Space, unit_quaternion};
use crate::formats::usd::stage::{Attribute, Prim, When};

/// The error that keyframes may have: in radians, or as a share of a scale or of the distance that a node travels.
const TOLERANCE: f64 = 2e-4;

#[derive(Clone, Copy, PartialEq)]
enum Kind<'s> {
    /// Each holds the axes of its components, as letters. Rotations apply in that order.
    Translate(&'s str),
    Scale(&'s str),
    Rotate(&'s str),
    Orient,
    Matrix,
}

impl<'s> Kind<'s> {
    fn named(name: &'s str) -> Option<Self> {
        let kind = name.strip_prefix("xformOp:")?.split(':').next()?;
        let (verb, axes) = kind.split_at(kind.find(['X', 'Y', 'Z']).unwrap_or(kind.len()));
        Some(match (verb, axes) {
            ("translate", "" | "X" | "Y" | "Z") => Self::Translate(axes),
            ("scale", "" | "X" | "Y" | "Z") => Self::Scale(axes),
            ("rotate", "X" | "Y" | "Z" | "XYZ" | "XZY" | "YXZ" | "YZX" | "ZXY" | "ZYX") => Self::Rotate(axes),
            ("orient", "") => Self::Orient,
            ("transform", "") => Self::Matrix,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Op<'s> {
    kind: Kind<'s>,
    is_inverse: bool,
    attribute: Attribute<'s>,
}

impl Op<'_> {
    fn at(&self, when: When, space: Space) -> Option<Local> {
        let axis = |letter: u8| usize::from(letter - b'X');
        let vector = |axes: &str, mut others: DVec3| match axes.as_bytes() {
            &[letter] => {
                [others[axis(letter)]] = self.attribute.element(0, when)?;
                Some(others)
            }
            _ => self.attribute.element(0, when).map(DVec3::from),
        };
        let mut local = Local::IDENTITY;
        match self.kind {
            Kind::Translate(axes) => local.translation = vector(axes, DVec3::ZERO)? * space.unit,
            Kind::Scale(axes) => local.scale = vector(axes, DVec3::ONE)?,
            Kind::Rotate(axes) => {
                let degrees = vector(axes, DVec3::ZERO)?;
                for axis in axes.bytes().map(axis) {
                    local.rotation =
                        DQuat::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians()) * local.rotation;
                }
            }
            Kind::Orient => local.rotation = unit_quaternion(self.attribute.element(0, when)?),
            Kind::Matrix => {
                let matrix = space.matrix(DMat4::from_cols_array(&self.attribute.element(0, when)?));
                let matrix = if self.is_inverse { matrix.inverse() } else { matrix };
                return matrix.is_finite().then(|| Local::from_matrix(matrix));
            }
        }
        if self.is_inverse {
            (local.translation, local.rotation, local.scale) =
                (-local.translation, local.rotation.inverse(), local.scale.recip());
        }
        (local.translation.is_finite() && local.rotation.is_finite() && local.scale.is_finite()).then_some(local)
    }
}

/// The operations of a prim, outermost first.
#[derive(Default)]
pub(super) struct Xform<'s> {
    pub ops: Vec<Op<'s>>,
    /// Whether the transforms of its ancestors do not apply to it.
    pub resets: bool,
}

impl<'s> Xform<'s> {
    pub fn of(prim: Prim<'s>, reader: &Reader) -> Result<Self, Error> {
        let (mut xform, order) = (Self::default(), prim.texts("xformOpOrder").unwrap_or_default());
        reader.context.budget.spend((size_of::<Op>() * order.len()) as u64)?;
        for stated in order {
            if &**stated == "!resetXformStack!" {
                xform = Self { ops: Vec::new(), resets: true };
                continue;
            }
            let (name, is_inverse) = stated.strip_prefix("!invert!").map_or((&**stated, false), |name| (name, true));
            let Some(attribute) = prim.attribute(name) else { continue };
            let op = Kind::named(name).map(|kind| Op { kind, is_inverse, attribute });
            match op.filter(|op| attribute.has_samples() || op.at(prim.rest(), reader.space).is_some()) {
                Some(op) => xform.ops.push(op),
                None => prim.not_carried(format!("{name} was left out: it is not a finite transform of a known kind")),
            }
        }
        Ok(xform)
    }
}

pub(super) fn is_animated(ops: &[Op]) -> bool {
    ops.iter().any(|op| op.attribute.has_samples())
}

pub(super) fn evaluate(ops: &[Op], when: When, space: Space, outer: Local) -> Local {
    ops.iter().filter_map(|op| op.at(when, space)).fold(outer, |outer, inner| outer.then(&inner))
}

impl<'s> Reader<'s> {
    /// Adds the node of `prim`, with its animation. A node cannot have shear while it moves, so a prim that has both
    /// gets a chain with a node for each operation. The last is returned.
    pub fn add_xform(&mut self, prim: Prim<'s>, ops: &[Op<'s>], parent: Option<Id<Node>>) -> Result<Id<Node>, Error> {
        let (space, budget) = (self.space, self.context.budget);
        let outer =
            if parent.is_none() { Local { rotation: space.upright, ..Local::IDENTITY } } else { Local::IDENTITY };
        let rest = evaluate(ops, prim.rest(), space, outer);
        if !is_animated(ops) {
            return self.add_node(prim.label(), parent, &rest);
        }
        let at = |code| evaluate(ops, When::At(code), space, outer);
        let charged = |code| budget.spend(16 * ops.len() as u64).map(|_| at(code));
        let codes = self.timeline.codes(ops.iter().map(|op| op.attribute))?;
        let (mut low, mut high, mut has_shear) = (DVec3::INFINITY, DVec3::NEG_INFINITY, rest.sheared.is_some());
        let between = codes.windows(2).map(|pair| (pair[0] + (pair[1] - pair[0]) * 0.381, false));
        for (code, is_sample) in codes.iter().map(|&code| (code, true)).chain(between) {
            let local = charged(code)?;
            (low, high) = (low.min(local.translation), high.max(local.translation));
            has_shear |= (is_sample || ops.len() > 1) && local.sheared.is_some();
        }
        if let (true, [leading @ .., last]) = (has_shear && ops.len() > 1, ops) {
            let chain = leading.iter().try_fold(parent, |parent, op| self.add_xform(prim, &[*op], parent).map(Some))?;
            return self.add_xform(prim, &[*last], chain);
        }

        // USD interpolates matrices number by number, which shrinks what turns. That is followed at whole frames only.
        let rate = self.timeline.codes_per_second;
        let has_matrices = ops.iter().any(|op| op.kind == Kind::Matrix && op.attribute.has_samples());
        let shortest = if has_matrices { (rate / 24.0).min(1.0) * 1.001 } else { rate / 960.0 };
        let slack = TOLERANCE * low.distance(high) + 1e-9;
        let codes = self.timeline.refine(codes, shortest, charged, |[from, to], share, wanted| {
            from.translation.lerp(to.translation, share).distance(wanted.translation) <= slack
                && from.scale.lerp(to.scale, share).distance(wanted.scale) <= TOLERANCE * wanted.scale.length()
                && from.rotation.slerp(to.rotation, share).normalize().dot(wanted.rotation).abs()
                    >= 1.0 - TOLERANCE * TOLERANCE / 2.0
        })?;
        let moves = codes.iter().any(|&code| at(code).matrix() != rest.matrix());
        if moves && has_shear {
            prim.not_carried("the shear of an animated matrix was left out");
        }
        let node = self.add_node(prim.label(), parent, &Local { sheared: rest.sheared.filter(|_| !moves), ..rest })?;
        let keys = self.timeline.keys(codes);
        self.timeline.add_motion(node, rest.transform(), &keys, at)?;
        Ok(node)
    }
}
