//! Morph targets, from blend shapes with their in-betweens, and from points that have time samples.

use maquette_scene::{Error, Id, MorphTarget, Node, Target};

use super::reader::Reader;
use super::skeleton::{animation_of, index_by_name};
use super::skin::skeleton_of;
use crate::formats::mesh::vertices::allocate;
use crate::formats::usd::layer::{Field, Numbers, Value};
use crate::formats::usd::stage::{Attribute, Prim, When};

/// The most morph targets that moving points get. Their weights take space that is quadratic in their number.
const MOST_FRAMES: usize = 512;

/// Values that ascend, each with the morph target that is fully on there. `None` stands for the mesh as it is.
type Stops = Vec<(f64, Option<usize>)>;

/// The offset of each point in each morph target.
type Offsets = Vec<Vec<[f32; 3]>>;

/// How the weights of a mesh's morph targets follow from the stage.
#[derive(Default)]
pub(super) struct Morphs {
    count: usize,
    /// The name by which animations know each blend shape, and its stops by weight.
    blend_shapes: Vec<(String, Stops)>,
    /// The stops of the points' own animation, by time code.
    frames: Stops,
}

impl Morphs {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

/// Interpolates between the stops on either side of `value`, or extrapolates from the nearest two.
fn set_weights(stops: &Stops, value: f64, weights: &mut [f32]) {
    let upper = stops.partition_point(|(stop, _)| *stop <= value).clamp(1, stops.len() - 1);
    let ((from, below), (to, above)) = (stops[upper - 1], stops[upper]);
    let share = ((value - from) / (to - from)) as f32;
    for (target, weight) in [(below, 1.0 - share), (above, share)] {
        target.filter(|_| weight.is_finite()).into_iter().for_each(|target| weights[target] = weight);
    }
}

/// The blend shapes of `prim`, each with the name by which animations know it.
pub(super) fn blend_shapes(prim: Prim<'_>) -> Vec<(&str, Prim<'_>)> {
    const TARGETS: &str = "skel:blendShapeTargets";
    let named =
        prim.texts("skel:blendShapes").unwrap_or_default().iter().zip(prim.targets(TARGETS).unwrap_or_default());
    named.filter_map(|(name, target)| Some((&**name, prim.resolve(TARGETS, &target)?))).collect()
}

impl<'s> Reader<'s> {
    pub fn morph_targets(
        &self,
        prim: Prim<'s>,
        blend_shapes: &[(&str, Prim<'s>)],
        points: &[[f32; 3]],
    ) -> Result<(Morphs, Vec<MorphTarget>, Offsets), Error> {
        let (mut morphs, mut targets, mut offsets) = (Morphs::default(), Vec::new(), Vec::new());
        let mut add = |name: String, moves: Vec<[f32; 3]>| {
            let mut target = MorphTarget::default();
            target.name = Some(name);
            targets.push(target);
            offsets.push(moves);
            Some(offsets.len() - 1)
        };
        for &(key, shape) in blend_shapes {
            let (indices, label) = (shape.numbers("pointIndices").filter(|indices| indices.len() > 0), shape.label());
            let name = if label == shape.name() { key.to_owned() } else { label };
            let mut stops =
                vec![(0.0, None), (1.0, add(name.clone(), self.offsets(shape, "offsets", indices, points.len())?))];
            for property in shape.property_names("inbetweens:") {
                let weight = shape.property_field(property, Field::Weight).and_then(Value::number);
                let Some(weight) = weight.filter(|weight| weight.is_finite() && ![0.0, 1.0].contains(weight)) else {
                    continue;
                };
                let name = format!("{name} {}", &property["inbetweens:".len()..]);
                stops.push((weight, add(name, self.offsets(shape, property, indices, points.len())?)));
            }
            stops.sort_by(|a, b| a.0.total_cmp(&b.0));
            stops.dedup_by_key(|stop| stop.0);
            morphs.blend_shapes.push((key.to_owned(), stops));
        }

        if let Some(moving) = prim.attribute("points").filter(|points| points.varies()) {
            let mut codes = self.timeline.codes([moving])?;
            if codes.len() > MOST_FRAMES {
                prim.not_carried(format!("the animation of points was thinned to {MOST_FRAMES} time samples"));
                codes = (0..MOST_FRAMES).map(|frame| codes[frame * (codes.len() - 1) / (MOST_FRAMES - 1)]).collect();
            }
            let fits = |code: &f64| moving.numbers(When::At(*code)).is_some_and(|at| at.len() == points.len());
            if !codes.iter().all(fits) {
                prim.not_carried("the animation of points was left out, because their number changes");
                codes.clear();
            }
            for &code in codes.iter().filter(|_| codes.len() > 1) {
                let mut moves: Vec<[f32; 3]> = allocate(points.len(), self.context.budget)?;
                for (point, (offset, rest)) in moves.iter_mut().zip(points).enumerate() {
                    let Some(moved) = moving.element::<3>(point, When::At(code)) else { continue };
                    let moved = self.space.point(moved.map(|part| part as f32));
                    *offset = std::array::from_fn(|axis| moved[axis] - rest[axis]);
                }
                morphs.frames.push((code, add(format!("time {code}"), moves)));
            }
        }
        morphs.count = offsets.len();
        Ok((morphs, targets, offsets))
    }

    /// The offset of each of `count` points, from the attribute `name`, which has one for each of `indices`.
    fn offsets(
        &self,
        shape: Prim,
        name: &str,
        indices: Option<&Numbers>,
        count: usize,
    ) -> Result<Vec<[f32; 3]>, Error> {
        let mut dense: Vec<[f32; 3]> = allocate(count, self.context.budget)?;
        let Some(offsets) = shape.numbers(name).filter(|offsets| offsets.width() == 3) else { return Ok(dense) };
        self.context.budget.spend(16 * (offsets.len() + indices.map_or(0, Numbers::len)) as u64)?;
        let (indices, mut fits) = (indices.map(Numbers::indices), offsets.len() == indices.map_or(count, Numbers::len));
        for (row, &offset) in offsets.floats().as_chunks().0.iter().enumerate() {
            let point = indices.as_ref().map_or(Some(row), |indices| Some(*indices.get(row)? as usize));
            match point.and_then(|point| dense.get_mut(point)) {
                Some(slot) => *slot = self.space.point(offset),
                None => fits = false,
            }
        }
        if !fits && offsets.len() > 0 {
            shape.not_carried(format!("{name} does not match the points of its mesh; what does not fit was left out"));
        }
        Ok(dense)
    }

    /// Sets the morph weights of `node`, at rest and in the clip.
    pub fn animate_morphs(&mut self, prim: Prim<'s>, node: Id<Node>, morphs: &Morphs) -> Result<(), Error> {
        if morphs.is_empty() {
            return Ok(());
        }
        let animation = skeleton_of(prim).and_then(animation_of).filter(|_| !morphs.blend_shapes.is_empty());
        let amounts = animation.and_then(|animation| animation.attribute("blendShapeWeights"));
        let names = animation.and_then(|animation| animation.texts("blendShapes")).unwrap_or_default();
        let budget = self.context.budget;
        budget.spend(32 * (names.len() + morphs.count) as u64)?;
        let by_name = index_by_name(names);
        let driven = morphs.blend_shapes.iter().filter_map(|(name, stops)| Some((*by_name.get(&**name)?, stops)));
        let driven = Vec::from_iter(driven);
        let weights_at = |when: When| {
            let mut weights = vec![0.0; morphs.count];
            for &(row, stops) in &driven {
                let is_set = |amounts: &Attribute| when != prim.rest() || amounts.holds_at_rest();
                let [amount] = amounts.filter(is_set).and_then(|amounts| amounts.element(row, when)).unwrap_or([0.0]);
                set_weights(stops, amount, &mut weights);
            }
            if let (When::At(code), [(first, _), .., (last, _)]) = (when, &morphs.frames[..]) {
                set_weights(&morphs.frames, code.clamp(*first, *last), &mut weights);
            }
            weights
        };
        let rest = weights_at(prim.rest());
        if rest.iter().any(|&weight| weight != 0.0) {
            self.data[node].weights = rest.as_slice().into();
        }
        if morphs.frames.is_empty() && !amounts.is_some_and(|amounts| amounts.has_samples()) {
            return Ok(());
        }
        let mut codes = self.timeline.codes(amounts)?;
        codes.extend(morphs.frames.iter().map(|(code, _)| code));
        codes.sort_by(f64::total_cmp);
        codes.dedup();
        // With in-betweens, weights are not linear between time samples.
        if driven.iter().any(|(_, stops)| stops.len() > 2) {
            let value = |code| budget.spend(morphs.count as u64).map(|_| weights_at(When::At(code)));
            codes = self.timeline.refine(
                codes,
                self.timeline.codes_per_second / 960.0,
                value,
                |[from, to], share, wanted| {
                    (0..wanted.len())
                        .all(|at| (from[at] + (to[at] - from[at]) * share as f32 - wanted[at]).abs() < 1e-4)
                },
            )?;
        }
        let keys = self.timeline.keys(codes);
        self.timeline.allow(&keys, morphs.count)?;
        let values = keys.codes.iter().flat_map(|&code| weights_at(When::At(code))).collect();
        self.timeline.add(Target::Weights(node), &keys, values, &rest);
        Ok(())
    }
}
