//! Compares the materials that two models draw, however they are named, numbered or merged.

use std::collections::{BTreeMap, HashMap};

use maquette_scene::{AlphaMode, Factor, Id, Material, Scene, Slot, TextureRef};

use super::cloud::{Cloud, Surface};
use super::images::{Images, is_present};
use super::paint::Paint;

/// The list of differences stops after this many.
const MOST_LISTED: usize = 8;

/// A material of model 0 or 1. `None` is the default material.
type Used = (usize, Option<Id<Material>>);

struct Materials<'a> {
    scenes: [&'a Scene; 2],
    images: Images<'a>,
    default: Material,
    /// Tools that quantise UVs put the scale into the texture transform, which then differs though the look does not.
    compares_transforms: bool,
}

impl Materials<'_> {
    fn get(&self, (side, id): Used) -> &Material {
        id.map_or(&self.default, |id| &self.scenes[side][id])
    }

    fn texture(&self, used: Used, slot: Slot) -> Option<&TextureRef> {
        self.get(used).texture(slot).filter(|texture| is_present(&self.scenes[used.0][texture.image]))
    }

    fn label(&self, used: Used) -> String {
        match (&self.get(used).name, used.1) {
            (Some(name), _) => format!("material \"{name}\""),
            (None, Some(id)) => format!("materials[{}]", id.index()),
            (None, None) => "the default material".to_owned(),
        }
    }

    /// The first thing in which two materials look different.
    fn difference(&self, pair: [Used; 2]) -> Option<String> {
        let [a, b] = pair.map(|used| self.get(used));
        let near =
            |a: &[f32], b: &[f32]| a.iter().zip(b).all(|(a, b)| a == b || (a - b).abs() <= 1e-4 * a.abs().max(1.0));
        let matters = |factor: Factor| factor != Factor::AlphaCutoff || a.alpha_mode == AlphaMode::Mask;
        if let Some(&factor) =
            Factor::ALL.iter().find(|&&factor| matters(factor) && !near(a.factor(factor), b.factor(factor)))
        {
            return Some(format!("{} is {:?} and {:?}", factor.info().name, a.factor(factor), b.factor(factor)));
        }
        let modes = [
            (a.shading != b.shading, "the shading model differs"),
            (a.alpha_mode != b.alpha_mode, "the alpha mode differs"),
            (a.double_sided != b.double_sided, "only one is double-sided"),
        ];
        let mode = modes.into_iter().find(|(differs, _)| *differs).map(|(_, how)| how.to_owned());
        mode.or_else(|| {
            Slot::ALL.iter().find_map(|&slot| {
                let how = match pair.map(|used| self.texture(used, slot)) {
                    [None, None] => return None,
                    [Some(_), None] => "is missing in the second model",
                    [None, Some(_)] => "is missing in the first model",
                    [Some(a), Some(b)] => {
                        let [rows_a, rows_b] = [a, b].map(|texture| texture.transform.rows());
                        let is_moved = self.compares_transforms && !near(rows_a.as_flattened(), rows_b.as_flattened());
                        if is_moved || a.uv_set != b.uv_set || a.sampler.wrap != b.sampler.wrap {
                            "is mapped differently"
                        } else if !self.images.are_alike([(pair[0].0, a.image), (pair[1].0, b.image)], slot.info().srgb)
                        {
                            "shows another image"
                        } else {
                            return None;
                        }
                    }
                };
                Some(format!("its {} texture {how}", slot.info().name))
            })
        })
    }

    /// Equal for materials that are plainly the same, which spares most of the comparisons.
    fn key(&self, used: Used) -> (Vec<u32>, Vec<Option<usize>>) {
        let factors =
            Factor::ALL.iter().flat_map(|&factor| self.get(used).factor(factor)).map(|number| number.to_bits());
        let textures = self.get(used).textures().map(|(_, texture)| &self.scenes[used.0][texture.image].encoded);
        (factors.collect(), textures.map(|bytes| bytes.as_ref().map(|bytes| bytes.len())).collect())
    }
}

/// Materials that look the same, and the surface that they cover in each model.
struct Look {
    example: Used,
    surfaces: [Option<Surface>; 2],
    paints: [Paint; 2],
}

/// One line for each difference. `clouds` are the rest poses, `size` is the models' diagonal, and `tolerance` is the
/// distance that counts as alike. With `compares_places`, each look must also cover the same part of both models.
pub(super) fn compare(
    scenes: [&Scene; 2],
    clouds: &[Cloud; 2],
    paints: &[BTreeMap<Option<Id<Material>>, Paint>; 2],
    size: f64,
    tolerance: f64,
    compares_places: bool,
) -> Vec<String> {
    let is_quantized = |scene: &Scene| scene.asset.extensions_used.iter().any(|name| name == "KHR_mesh_quantization");
    let compares_transforms = is_quantized(scenes[0]) == is_quantized(scenes[1]);
    let materials =
        Materials { scenes, images: Images::new(scenes), default: Material::default(), compares_transforms };

    let (mut looks, mut by_key) = (Vec::<Look>::new(), HashMap::<_, Vec<usize>>::new());
    for (side, cloud) in clouds.iter().enumerate() {
        // A material of a variant, or of a node that only a clip shows, covers nothing at rest but must still match.
        let placed = scenes[side].nodes.iter().filter_map(|node| node.mesh).collect::<std::collections::BTreeSet<_>>();
        let primitives = placed.into_iter().flat_map(|mesh| &scenes[side][mesh].primitives);
        let others = primitives.flat_map(|part| part.variants.iter().map(|(_, id)| Some(*id)).chain([part.material]));
        let mut used: BTreeMap<_, _> = others.map(|id| (id, Surface::default())).collect();
        used.extend(cloud.by_material.clone());
        for (id, surface) in used {
            let is_alike = |&look: &usize| materials.difference([looks[look].example, (side, id)]).is_none();
            let plainly_same = by_key.entry(materials.key((side, id))).or_default();
            let of_first = (0..looks.len()).filter(|&look| side == 1 && looks[look].example.0 == 0);
            let found = plainly_same.iter().copied().chain(of_first).find(is_alike);
            let look = found.unwrap_or_else(|| {
                plainly_same.push(looks.len());
                looks.push(Look { example: (side, id), surfaces: [None; 2], paints: <_>::default() });
                looks.len() - 1
            });
            looks[look].surfaces[side].get_or_insert_default().join(&surface);
            paints[side].get(&id).into_iter().for_each(|paint| looks[look].paints[side].join(paint));
        }
    }
    // Two materials of the first model may both look like one of the second, as images of different sizes do.
    let lonely = |look: &&Look| {
        let other = 1 - look.example.0;
        look.surfaces[other].is_none()
            && !looks.iter().any(|rest| {
                rest.surfaces[other].is_some() && materials.difference([look.example, rest.example]).is_none()
            })
    };
    let unmatched: Vec<Used> = looks.iter().filter(lonely).map(|look| look.example).take(2 * MOST_LISTED).collect();
    let mut lines = Vec::new();
    for &used in &unmatched {
        let (other, name) = (1 - used.0, &materials.get(used).name);
        let by_name = scenes[other].all::<Material>().find(|(_, material)| name.is_some() && material.name == *name);
        let by_index = || used.1.filter(|id| name.is_none() && scenes[other].get(*id).is_some());
        let counterpart = by_name.map(|(id, _)| id).or_else(by_index).map(|id| (other, Some(id)));
        let how = counterpart.and_then(|counterpart| {
            materials.difference(if used.0 == 0 { [used, counterpart] } else { [counterpart, used] })
        });
        let only = || format!("only the {} model has one that looks like it", ["first", "second"][used.0]);
        let line = format!("{}: {}", materials.label(used), how.unwrap_or_else(only));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    if lines.is_empty() && compares_places && looks.iter().all(|look| look.surfaces.iter().all(Option::is_some)) {
        let share = (10.0 * tolerance / size).max(0.01);
        lines.extend(looks.iter().filter_map(|look| {
            let ([a, b], label) = (look.surfaces.map(Option::unwrap_or_default), materials.label(look.example));
            let slack = share * a.area.max(b.area) + 0.1 * tolerance * size;
            if (a.area - b.area).abs() > slack
                || (0..3).any(|axis| (a.moment[axis] - b.moment[axis]).abs() > slack * size)
            {
                return Some(format!("{label}: it is on other triangles"));
            }
            let what = look.paints[0].difference(&look.paints[1], slack / share / (size * size), share)?;
            Some(format!("{label}: the {what} of its triangles differ"))
        }));
    }
    lines.truncate(MOST_LISTED);
    lines
}
