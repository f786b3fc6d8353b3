//! Comparing two models' posed geometry, at rest and through every clip.

use std::collections::BTreeMap;

use maquette_scene::{Bounds, Clip, Error, Factor, Id, Material, Pose, Scene};

use super::cloud::{Cloud, Sampler};
use super::moments::Moments;
use super::paint::Paint;
use super::verdicts::{ClipName, PoseVerdict};
use crate::jobs::describe::node_index;
use crate::jobs::progress::{Callback, step};

/// The vertices that are posed for all clips together where their keys are equal. It keeps the comparison of a large
/// model to seconds.
const VERTEX_BUDGET: usize = 20_000_000;

/// Clips that animate something are paired by name, and those that are left are paired in order.
fn pair_clips(scenes: [&Scene; 2]) -> Vec<[Option<Id<Clip>>; 2]> {
    let [first, mut second] = scenes.map(|scene| {
        scene.all::<Clip>().filter(|(_, clip)| !clip.channels.is_empty()).map(|(id, _)| Some(id)).collect::<Vec<_>>()
    });
    let name = |side: usize, clip: Option<Id<Clip>>| clip.and_then(|clip| scenes[side][clip].name.as_ref());
    let mut by_name = std::collections::HashMap::<_, Vec<usize>>::new();
    (0..second.len()).rev().for_each(|at| by_name.entry(name(1, second[at])).or_default().push(at));
    let mut namesake = |clip| by_name.get_mut(&name(0, clip))?.pop().and_then(|at| second[at].take());
    let mut pairs: Vec<_> = first.into_iter().map(|clip| [clip, namesake(clip)]).collect();
    let mut left = second.into_iter().flatten();
    pairs.iter_mut().filter(|pair| pair[1].is_none()).for_each(|pair| pair[1] = left.next());
    pairs.extend(left.map(|clip| [None, Some(clip)]));
    pairs
}

/// For each number of a material that `pose` has changed: the sum of the changes, each weighted by the area that its
/// material covers, and the sum of those areas. The key is a factor's or a texture's name, and a component's index.
fn material_changes(pose: &Pose, cloud: &Cloud) -> BTreeMap<(&'static str, usize), (f64, f64)> {
    let mut sums = BTreeMap::<_, (f64, f64)>::new();
    for (id, posed) in pose.changed_materials() {
        let (rest, area) = (&pose.scene()[id], cloud.by_material.get(&Some(id)).map_or(0.0, |surface| surface.area));
        let mut add = |name, now: &[f32], before: &[f32]| {
            let changes = now.iter().zip(before).map(|(now, before)| f64::from(now - before)).enumerate();
            for (index, change) in changes.filter(|(_, change)| change.is_normal()) {
                let (sum, covered) = sums.entry((name, index)).or_default();
                (*sum, *covered) = (*sum + change * area, *covered + area);
            }
        };
        Factor::ALL.iter().for_each(|&factor| add(factor.info().name, posed.factor(factor), rest.factor(factor)));
        for ((slot, now), (_, before)) in posed.textures().zip(rest.textures()) {
            add(slot.info().path, now.transform.rows().as_flattened(), before.transform.rows().as_flattened());
        }
    }
    sums
}

pub(super) struct Comparer {
    poses: [Pose; 2],
    samplers: [Sampler; 2],
    twins: [Vec<u32>; 2],
    /// The diagonal of the larger model.
    pub size: f64,
    /// The distance that counts as alike.
    pub tolerance: f32,
}

impl Comparer {
    /// `share` is the tolerance over the diagonal of the larger model.
    pub fn new(scenes: [&Scene; 2], share: f32) -> Self {
        let poses = scenes.map(Pose::rest);
        let bounds = poses.each_ref().map(Pose::bounds);
        let diagonal = |bounds: &Bounds| bounds.size().iter().map(|&side| f64::from(side).powi(2)).sum::<f64>().sqrt();
        let size = bounds.iter().map(diagonal).fold(1e-9, f64::max);
        let middle = if bounds[0].is_empty() { [0.0; 3] } else { bounds[0].center() };
        let centre = std::array::from_fn(|axis| scenes[0].origin[axis] + f64::from(middle[axis]));
        let samplers = scenes.map(|scene| Sampler::new(scene, centre));
        Self { poses, samplers, twins: <_>::default(), size, tolerance: size as f32 * share }
    }

    /// The vertex colours and texture coordinates of each model's materials, as it is posed now.
    pub fn paints(&self) -> [BTreeMap<Option<Id<Material>>, Paint>; 2] {
        let of = |side: usize| Paint::of(&self.poses[side], self.samplers[side].shift, self.size);
        rayon::join(|| of(0), || of(1)).into()
    }

    /// Compares the models as they are posed now, adds the outcome to `verdict`, and gives what was compared.
    pub fn compare(&mut self, time: Option<f32>, verdict: &mut PoseVerdict) -> [Cloud; 2] {
        let clouds: [Cloud; 2] =
            rayon::join(|| self.samplers[0].cloud(&self.poses[0]), || self.samplers[1].cloud(&self.poses[1])).into();
        for (side, twins) in self.twins.iter_mut().enumerate() {
            let furthest = clouds[side].furthest_from(&clouds[1 - side], twins, self.tolerance);
            if let Some((point, distance)) = furthest.filter(|&(_, distance)| distance > verdict.distance) {
                let (scene, node) = (self.poses[side].scene(), clouds[side].owner(point));
                let name = scene[node].name.clone().unwrap_or_else(|| format!("nodes[{}]", node_index(scene, node)));
                (verdict.distance, verdict.time, verdict.node) = (distance, time, Some(name));
            }
        }
        let [a, b] = clouds.each_ref().map(|cloud| cloud.surface);
        // A mesh that a clip has shrunk to nothing still has rounding errors.
        let (area, slack) = (a.area.max(b.area), f64::from(self.tolerance) * self.size * 0.01);
        let share = (10.0 * f64::from(self.tolerance) / self.size).max(0.01);
        let turned = (0..3).any(|axis| (a.facing[axis] - b.facing[axis]).abs() > share * area + slack)
            || (a.own_volume() - b.own_volume()).abs()
                > 2.0 * share * a.own_volume().abs() + (area * f64::from(self.tolerance)).max(slack * self.size);
        let surface = if (a.area - b.area).abs() > share * area + slack {
            Some(format!("the triangles cover {:.4} m² and {:.4} m²", a.area, b.area))
        } else if turned {
            Some("some triangles face the other way".to_owned())
        } else {
            let [a, b] = [0, 1].map(|side| material_changes(&self.poses[side], &clouds[side]));
            let differs = a.keys().chain(b.keys()).any(|key| {
                let [(a, area_a), (b, area_b)] = [&a, &b].map(|sums| sums.get(key).copied().unwrap_or_default());
                (a - b).abs() > share * (a.abs().max(b.abs()) + area_a.max(area_b))
            });
            differs.then(|| "the materials are animated differently".to_owned())
        };
        verdict.surface = verdict.surface.take().or(surface);
        verdict.moments += 1;
        verdict.alike = verdict.distance <= self.tolerance && verdict.surface.is_none();
        clouds
    }

    /// A verdict for each pair of clips. `vertices` is how many the larger model draws.
    pub fn compare_clips(&mut self, vertices: usize, progress: Callback) -> Result<Vec<PoseVerdict>, Error> {
        let scenes = self.poses.each_ref().map(|pose| pose.scene().clone());
        let (pairs, mut verdicts) = (pair_clips(scenes.each_ref()), Vec::new());
        let most = (VERTEX_BUDGET / (vertices * pairs.len()).max(1)).clamp(5, 10_000);
        for clips in &pairs {
            let name =
                |side: usize| clips[side].map(|id| ClipName { index: id.index(), name: scenes[side][id].name.clone() });
            let mut verdict = PoseVerdict { clips: [name(0), name(1)], ..PoseVerdict::default() };
            if let [Some(a), Some(b)] = *clips {
                let Moments { spread, at_differences } = Moments::of([(&scenes[0], a), (&scenes[1], b)], most);
                for (number, &time) in spread.iter().chain(&at_differences).enumerate() {
                    // Once the clips are known to differ, more moments could only make the figure a little worse.
                    if number >= 2 * most && !verdict.alike {
                        break;
                    }
                    step(progress, verdicts.len(), pairs.len())?;
                    self.poses.iter_mut().zip([a, b]).for_each(|(pose, clip)| pose.sample(clip, time));
                    self.compare(Some(time), &mut verdict);
                }
            }
            verdicts.push(verdict);
            step(progress, verdicts.len(), pairs.len())?;
        }
        Ok(verdicts)
    }
}
