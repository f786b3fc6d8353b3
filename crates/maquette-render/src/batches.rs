//! Sorts everything that figures could show by pipeline, then material, then mesh.
//!
//! This is done again only when the structure changes. Moving, hiding and mirroring nodes do not change it.

use std::ops::Range;
use std::sync::Arc;

use maquette_scene::{AlphaMode, Attribute, Error, Id, Material, Node, Variant};
use rustc_hash::FxHashMap;

use crate::features::Features;
use crate::gpu::Gpu;
use crate::keys::{Program, ProgramId};
use crate::layouts::Layouts;
use crate::look::{Look, Solidity};
use crate::model::Model;
use crate::pipelines::Pipelines;
use crate::{Change, Figure, Object};

/// Each takes four texels of a table that holds at most 2048 x 16384.
const MOST_PLACEMENTS: usize = 8 << 20;

/// All that draws must have in common to follow each other with nothing but new buffers in between.
pub(crate) struct Style {
    pub model: usize,
    pub look: usize,
    pub program: ProgramId,
    pub shadow_program: ProgramId,
    pub solidity: Solidity,
    pub skinned: bool,
}

/// The placements of one part in one style.
pub(crate) struct Batch {
    pub style: u32,
    pub part: u32,
    pub placements: Range<u32>,
}

#[derive(Default)]
pub(crate) struct Batches {
    pub batches: Vec<Batch>,
    pub styles: Vec<Style>,
    pub looks: Vec<Look>,
    /// What each placement shows.
    pub objects: Arc<Vec<Object>>,
    /// The materials that are not as their scene has them, with their models. Their looks come first.
    customs: Vec<(usize, Material)>,
    structure: Vec<Structure>,
}

#[derive(PartialEq)]
enum Structure {
    Figure { model: usize, variant: Option<Id<Variant>> },
    Changed(Id<Material>),
    Change { node: Id<Node>, primitive: Option<usize>, instance: Option<usize>, hides: bool },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Source {
    Stored(Option<Id<Material>>),
    Custom(usize),
}

/// What batching needs of the renderer.
pub(crate) struct Resources<'a> {
    pub gpu: &'a Gpu,
    pub layouts: &'a mut Layouts,
    pub pipelines: &'a mut Pipelines,
    pub models: &'a mut [Model],
}

impl Batches {
    /// Brings the batches up to date, and says whether they were made anew. `models` has each figure's.
    pub fn update(&mut self, resources: &mut Resources, figures: &[Figure], models: &[usize]) -> Result<bool, Error> {
        let mut structure = Vec::with_capacity(self.structure.len());
        for (figure, &model) in figures.iter().zip(models) {
            structure.push(Structure::Figure { model, variant: figure.variant });
            structure.extend(figure.pose.changed_materials().map(|(id, _)| Structure::Changed(id)));
            structure.extend(figure.changes.iter().map(|&Change { node, primitive, instance, ref material }| {
                Structure::Change { node, primitive, instance, hides: material.is_none() }
            }));
        }
        if structure == self.structure && self.refresh_customs(resources, figures) {
            return Ok(false);
        }
        *self = Self::default();
        *self = Self { structure, ..Builder::new(resources).build(figures, models)? };
        Ok(true)
    }

    /// Says whether new numbers were enough.
    fn refresh_customs(&mut self, resources: &mut Resources, figures: &[Figure]) -> bool {
        let now = figures.iter().flat_map(custom_materials);
        self.customs.iter_mut().zip(&self.looks).zip(now).all(|(((model, old), look), new)| {
            let images = &mut resources.models[*model].images;
            *old == *new
                || (look.update(resources.gpu, images, old, new) && {
                    old.clone_from(new);
                    true
                })
        })
    }
}

fn custom_materials<'a>(figure: &Figure<'a>) -> impl Iterator<Item = &'a Material> + use<'a> {
    let changed = figure.pose.changed_materials().map(|(_, material)| material);
    changed.chain(figure.changes.iter().filter_map(|change| change.material.as_ref()))
}

struct Builder<'a, 'b> {
    resources: &'a mut Resources<'b>,
    made: Batches,
    looks: FxHashMap<(usize, Option<Id<Material>>), usize>,
    /// By model, material, shape, and whether it is skinned.
    styles: FxHashMap<(usize, Source, u32, bool), u32>,
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(resources: &'a mut Resources<'b>) -> Self {
        Self { resources, made: Batches::default(), looks: FxHashMap::default(), styles: FxHashMap::default() }
    }

    fn build(mut self, figures: &[Figure], models: &[usize]) -> Result<Batches, Error> {
        for (figure, &model) in figures.iter().zip(models) {
            for material in custom_materials(figure) {
                let Resources { gpu, layouts, models, .. } = self.resources;
                self.made.looks.push(Look::new(gpu, layouts, &mut models[model].images, material));
                self.made.customs.push((model, material.clone()));
            }
        }
        let (mut placed, mut next_custom) = (Vec::new(), 0);
        for (number, (figure, &model)) in figures.iter().zip(models).enumerate() {
            self.place(number, figure, model, &mut next_custom, &mut placed)?;
        }

        let mut order: Vec<_> =
            self.styles.iter().map(|(key, &style)| (self.made.styles[style as usize].program, key, style)).collect();
        order.sort_unstable();
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &(.., style))| ranks[style as usize] = rank);
        placed.sort_by_key(|&(style, part, _)| (ranks[style as usize], part));
        for alike in placed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let first = self.made.batches.last().map_or(0, |batch| batch.placements.end);
            let placements = first..first + alike.len() as u32;
            self.made.batches.push(Batch { style: alike[0].0, part: alike[0].1, placements });
        }
        self.made.objects = Arc::new(placed.into_iter().map(|(.., object)| object).collect());
        Ok(self.made)
    }

    /// Adds the style, the part and the object of everything that one figure could show.
    fn place(
        &mut self,
        number: usize,
        figure: &Figure,
        model: usize,
        next_custom: &mut usize,
        placed: &mut Vec<(u32, u32, Object)>,
    ) -> Result<(), Error> {
        let mut custom = || {
            *next_custom += 1;
            Source::Custom(*next_custom - 1)
        };
        let changed: FxHashMap<_, _> = figure.pose.changed_materials().map(|(id, _)| (id, custom())).collect();
        let mut changes = FxHashMap::<_, Vec<_>>::default();
        for change in figure.changes {
            changes.entry(change.node).or_default().push((change, change.material.as_ref().map(|_| custom())));
        }

        let scene = figure.pose.scene();
        for (id, node) in scene.all::<Node>() {
            let Some(mesh) = node.mesh else { continue };
            let (parts, instances) =
                (self.resources.models[model].geometry.parts_of(mesh), figure.pose.instance_count(id));
            if placed.len().saturating_add(parts.len().saturating_mul(instances)) > MOST_PLACEMENTS {
                return Err(Error::new(format!(
                    "there are more than {MOST_PLACEMENTS} primitives to draw, instances counted"
                )));
            }
            let changes = changes.get(&id).map_or(&[][..], Vec::as_slice);
            for part in parts {
                let held = &self.resources.models[model].geometry.parts[part];
                let (primitive, shape) = (held.primitive as usize, held.shape);
                let material = scene[mesh].primitives[primitive].material_for(figure.variant);
                let usual = material.and_then(|id| changed.get(&id).copied()).unwrap_or(Source::Stored(material));
                for instance in 0..instances {
                    let change = changes.iter().rfind(|(change, _)| change.covers(primitive, instance));
                    let Some(source) = change.map_or(Some(usual), |(_, source)| *source) else { continue };
                    let object = Object { figure: number, node: id, primitive, instance };
                    placed.push((self.style(model, source, shape, node.skin.is_some()), part as u32, object));
                }
            }
        }
        Ok(())
    }

    fn style(&mut self, model: usize, source: Source, shape: u32, has_skin: bool) -> u32 {
        *self.styles.entry((model, source, shape, has_skin)).or_insert_with(|| {
            let Resources { gpu, layouts, pipelines, models } = self.resources;
            let look = match source {
                Source::Custom(look) => look,
                Source::Stored(material) => *self.looks.entry((model, material)).or_insert_with(|| {
                    self.made.looks.push(models[model].look(gpu, layouts, material));
                    self.made.looks.len() - 1
                }),
            };
            let (shape, Look { features, solidity, .. }) =
                (&models[model].geometry.shapes[shape as usize], &self.made.looks[look]);
            let has = |attribute| shape.layout.get(&attribute).map(|placed| placed.format.width);
            let skinned = has_skin && has(Attribute::Joints(0)).is_some() && has(Attribute::Weights(0)).is_some();
            let (mut features, mut solidity) = (features.clone(), *solidity);
            if features.alpha_mode == AlphaMode::Blend && solidity == Solidity::Everywhere {
                match has(Attribute::Color(0)) {
                    Some(4) => solidity = Solidity::InPlaces,
                    _ => features.alpha_mode = AlphaMode::Opaque,
                }
            }
            let casting = if features.shapes_shadow() { features.clone() } else { Features::default() };
            let [program, shadow_program] = [features, casting]
                .map(|features| pipelines.program(Program { shape: shape.clone(), features, skinned }));
            self.made.styles.push(Style { model, look, program, shadow_program, solidity, skinned });
            self.made.styles.len() as u32 - 1
        })
    }
}
