//! Sorts every primitive that the figures could show by pipeline, then by material, then by mesh.
//!
//! A *placement* is one primitive of one instance of one node of one figure. The sort is repeated only when the figures
//! or their kinds of material change. Moving, hiding and mirroring nodes do not repeat it.

use std::ops::Range;
use std::sync::Arc;

use maquette_scene::view::{Change, Figure};
use maquette_scene::{AlphaMode, Attribute, Error, Factor, Id, Material, Node, Shading, Topology, Variant};
use rustc_hash::FxHashMap;

use crate::device::gpu::Gpu;
use crate::pipeline::cache::Pipelines;
use crate::pipeline::features::Features;
use crate::pipeline::keys::{Program, ProgramId};
use crate::pipeline::layouts::Layouts;
use crate::resources::geometry::convexity::Convexity;
use crate::resources::material::{Glass, GpuMaterial, Opacity};
use crate::resources::model::Model;

/// Each placement takes four texels of the frame table, a texture that holds at most 2048 x 16384.
const MAX_PLACEMENTS: usize = 8 << 20;

/// One primitive of one node of one figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Object {
    /// An index into the figures that were drawn.
    pub figure: usize,
    /// The node, in that figure's scene.
    pub node: Id<Node>,
    /// An index into the primitives of the node's mesh.
    pub primitive: usize,
    /// Which of the node's instances, or zero if it has none.
    pub instance: usize,
}

/// The pipeline and material that draws share. Between draws of one state, only vertex and index buffers change.
pub(crate) struct DrawState {
    pub model: usize,
    pub material: usize,
    pub program: ProgramId,
    pub shadow_program: ProgramId,
    pub opacity: Opacity,
    /// Whether the material is transmissive.
    pub is_glass: bool,
    pub has_volume: bool,
    pub glass: Glass,
    pub is_masked: bool,
    pub is_unlit: bool,
    pub topology: Topology,
    pub skinned: bool,
}

impl DrawState {
    pub fn is_blended(&self) -> bool {
        self.opacity != Opacity::Opaque
    }

    pub fn is_see_through(&self) -> bool {
        self.is_glass || self.is_blended()
    }
}

/// The placements of one part in one state.
pub(crate) struct Batch {
    pub state: u32,
    pub part: u32,
    pub placements: Range<u32>,
    /// It is only worked out for a see-through batch and for a sole one.
    pub convexity: Convexity,
}

#[derive(Default)]
pub(crate) struct Batches {
    pub batches: Vec<Batch>,
    /// Ranges of `batches`. Each is a single batch, or else neighbours in a pool that have one state and one placement
    /// each, so that one draw can cover them.
    pub runs: Vec<Range<usize>>,
    pub states: Vec<DrawState>,
    pub materials: Vec<GpuMaterial>,
    /// The object that each placement draws.
    pub objects: Arc<Vec<Object>>,
    /// The triangles and the points of all placements.
    pub triangles: u64,
    pub points: u64,
    /// Whether the last update changed a material's uniforms.
    pub has_new_uniforms: bool,
    /// The materials that a pose or a `Change` overrides, each with its model. They come first in `materials`.
    overrides: Vec<(usize, Material)>,
    structure: Vec<Structure>,
}

/// One of the things that the sort depends on.
#[derive(PartialEq)]
enum Structure {
    Figure { model: usize, variant: Option<Id<Variant>> },
    Changed(Id<Material>),
    Change { node: Id<Node>, primitive: Option<usize>, instance: Option<usize>, hides: bool },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum MaterialSource {
    Stored(Option<Id<Material>>),
    Override(usize),
}

/// What batching needs of the renderer.
pub(crate) struct Resources<'a> {
    pub gpu: &'a Gpu,
    pub layouts: &'a mut Layouts,
    pub pipelines: &'a mut Pipelines,
    pub models: &'a mut [Model],
}

impl Batches {
    /// Brings the batches up to date, and returns whether they were rebuilt. `models` has the model of each figure.
    pub fn update(&mut self, resources: &mut Resources, figures: &[Figure], models: &[usize]) -> Result<bool, Error> {
        let mut structure = Vec::with_capacity(self.structure.len());
        for (figure, &model) in figures.iter().zip(models) {
            structure.push(Structure::Figure { model, variant: figure.variant });
            structure.extend(figure.pose.changed_materials().map(|(id, _)| Structure::Changed(id)));
            structure.extend(figure.changes.iter().map(
                |&Change { node, primitive, instance, ref material, .. }| Structure::Change {
                    node,
                    primitive,
                    instance,
                    hides: material.is_none(),
                },
            ));
        }
        if structure == self.structure && self.refresh_overrides(resources, figures) {
            return Ok(false);
        }
        *self = Self::default();
        *self = Self { structure, ..Builder::new(resources).build(figures, models)? };
        Ok(true)
    }

    /// Updates the uniforms of the overriding materials, and returns whether that covered all their changes.
    fn refresh_overrides(&mut self, resources: &mut Resources, figures: &[Figure]) -> bool {
        let now = figures.iter().flat_map(override_materials);
        self.has_new_uniforms = false;
        self.overrides.iter_mut().zip(&self.materials).zip(now).all(|(((model, old), uploaded), new)| {
            let images = &mut resources.models[*model].images;
            *old == *new
                || (uploaded.update(resources.gpu, images, old, new) && {
                    old.clone_from(new);
                    self.has_new_uniforms = true;
                    true
                })
        })
    }
}

fn override_materials<'a>(figure: &Figure<'a>) -> impl Iterator<Item = &'a Material> + use<'a> {
    let changed = figure.pose.changed_materials().map(|(_, material)| material);
    changed.chain(figure.changes.iter().filter_map(|change| change.material.as_ref()))
}

pub(crate) fn applies_to(change: &Change, primitive: usize, instance: usize) -> bool {
    change.primitive.is_none_or(|only| only == primitive) && change.instance.is_none_or(|only| only == instance)
}

struct Builder<'a, 'b> {
    resources: &'a mut Resources<'b>,
    result: Batches,
    materials: FxHashMap<(usize, Option<Id<Material>>), usize>,
    /// By model, material, shape, and whether it is skinned.
    states: FxHashMap<(usize, MaterialSource, u32, bool), u32>,
}

impl<'a, 'b> Builder<'a, 'b> {
    fn new(resources: &'a mut Resources<'b>) -> Self {
        Self { resources, result: Batches::default(), materials: FxHashMap::default(), states: FxHashMap::default() }
    }

    fn build(mut self, figures: &[Figure], models: &[usize]) -> Result<Batches, Error> {
        for (figure, &model) in figures.iter().zip(models) {
            for material in override_materials(figure) {
                let Resources { gpu, layouts, models, .. } = self.resources;
                self.result.materials.push(GpuMaterial::new(gpu, layouts, &mut models[model].images, material)?);
                self.result.overrides.push((model, material.clone()));
            }
        }
        let (mut placed, mut next_override) = (Vec::new(), 0);
        for (number, (figure, &model)) in figures.iter().zip(models).enumerate() {
            self.place(number, figure, model, &mut next_override, &mut placed)?;
        }

        let mut order: Vec<_> =
            self.states.iter().map(|(key, &state)| (self.result.states[state as usize].program, key, state)).collect();
        order.sort_unstable();
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &(.., state))| ranks[state as usize] = rank);
        placed.sort_by_key(|&(state, part, _)| (ranks[state as usize], part));
        let mut next_in_pool = None;
        for alike in placed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let first = self.result.batches.last().map_or(0, |batch| batch.placements.end);
            let placements = first..first + alike.len() as u32;
            let (state, part, object) = alike[0];
            let drawn = &self.result.states[state as usize];
            let Model { geometry, scene, .. } = &self.resources.models[drawn.model];
            let held = &geometry.parts[part as usize];
            let elements = (held.elements.len() * alike.len()) as u64;
            match drawn.topology {
                Topology::Points => self.result.points += elements,
                Topology::Triangles => self.result.triangles += elements / 3,
                _ => self.result.triangles += elements,
            }
            let is_judged = (drawn.is_see_through() || placed.len() == 1) && !drawn.skinned && held.deltas.is_none();
            let convexity = scene[object.node]
                .mesh
                .filter(|_| is_judged)
                .map_or(Convexity::Other, |mesh| Convexity::of(&scene[mesh].primitives[object.primitive], held.bounds));
            let in_pool =
                |step| held.member.filter(|_| alike.len() == 1).map(|member| (state, held.binding, member + step));
            let (follows, index) = (in_pool(0).is_some() && in_pool(0) == next_in_pool, self.result.batches.len());
            match self.result.runs.last_mut() {
                Some(run) if follows => run.end += 1,
                _ => self.result.runs.push(index..index + 1),
            }
            next_in_pool = in_pool(1);
            self.result.batches.push(Batch { state, part, placements, convexity });
        }
        self.result.objects = Arc::new(placed.into_iter().map(|(.., object)| object).collect());
        Ok(self.result)
    }

    /// Adds the state, the part and the object of everything that one figure could show.
    fn place(
        &mut self,
        number: usize,
        figure: &Figure,
        model: usize,
        next_override: &mut usize,
        placed: &mut Vec<(u32, u32, Object)>,
    ) -> Result<(), Error> {
        let mut take_override = || {
            *next_override += 1;
            MaterialSource::Override(*next_override - 1)
        };
        let changed: FxHashMap<_, _> = figure.pose.changed_materials().map(|(id, _)| (id, take_override())).collect();
        let mut changes = FxHashMap::<_, Vec<_>>::default();
        for change in figure.changes {
            changes.entry(change.node).or_default().push((change, change.material.as_ref().map(|_| take_override())));
        }

        let scene = figure.pose.scene();
        for (id, node) in scene.all::<Node>() {
            let Some(mesh) = node.mesh else { continue };
            let (parts, instances) =
                (self.resources.models[model].geometry.parts_of(mesh), figure.pose.instance_count(id));
            if placed.len().saturating_add(parts.len().saturating_mul(instances)) > MAX_PLACEMENTS {
                return Err(Error::new(format!(
                    "there are more than {MAX_PLACEMENTS} primitives to draw, instances counted"
                )));
            }
            let changes = changes.get(&id).map_or(&[][..], Vec::as_slice);
            for part in parts {
                let held = &self.resources.models[model].geometry.parts[part];
                let (primitive, shape) = (held.primitive as usize, held.shape);
                let material = scene[mesh].primitives[primitive].material_for(figure.variant);
                let usual =
                    material.and_then(|id| changed.get(&id).copied()).unwrap_or(MaterialSource::Stored(material));
                for instance in 0..instances {
                    let change = changes.iter().rfind(|(change, _)| applies_to(change, primitive, instance));
                    let Some(source) = change.map_or(Some(usual), |(_, source)| *source) else { continue };
                    let object = Object { figure: number, node: id, primitive, instance };
                    placed.push((self.state(model, source, shape, node.skin.is_some())?, part as u32, object));
                }
            }
        }
        Ok(())
    }

    /// The index of the draw state for this combination, which is added if it is new.
    fn state(&mut self, model: usize, source: MaterialSource, shape: u32, has_skin: bool) -> Result<u32, Error> {
        let key = (model, source, shape, has_skin);
        if let Some(&state) = self.states.get(&key) {
            return Ok(state);
        }
        let Resources { gpu, layouts, pipelines, models } = self.resources;
        let material = match source {
            MaterialSource::Override(index) => index,
            MaterialSource::Stored(id) => match self.materials.get(&(model, id)) {
                Some(&index) => index,
                None => {
                    self.result.materials.push(models[model].material(gpu, layouts, id)?);
                    *self.materials.entry((model, id)).or_insert(self.result.materials.len() - 1)
                }
            },
        };
        let (shape, GpuMaterial { features, opacity, glass, .. }) =
            (&models[model].geometry.shapes[shape as usize], &self.result.materials[material]);
        let has = |attribute| shape.layout.get(&attribute).map(|placed| placed.format.width);
        let skinned = has_skin && has(Attribute::Joints(0)).is_some() && has(Attribute::Weights(0)).is_some();
        let (mut features, mut opacity) = (features.clone(), *opacity);
        if features.alpha_mode == AlphaMode::Blend && opacity == Opacity::Opaque {
            match has(Attribute::Color(0)) {
                Some(4) => opacity = Opacity::Mixed,
                _ => features.alpha_mode = AlphaMode::Opaque,
            }
        }
        let is_glass = features.has(Factor::Transmission);
        let (has_volume, topology) = (features.has(Factor::Thickness), shape.topology);
        let (is_masked, is_unlit) = (features.alpha_mode == AlphaMode::Mask, features.shading == Shading::Unlit);
        let glass = Glass { is_tinted: glass.is_tinted || (is_glass && has(Attribute::Color(0)).is_some()), ..*glass };
        let casting = if features.affects_shadow() { features.clone() } else { Features::default() };
        let [program, shadow_program] =
            [features, casting].map(|features| pipelines.program(Program { shape: shape.clone(), features, skinned }));
        self.result.states.push(DrawState {
            model,
            material,
            program,
            shadow_program,
            opacity,
            is_glass,
            has_volume,
            glass,
            is_masked,
            is_unlit,
            topology,
            skinned,
        });
        Ok(*self.states.entry(key).or_insert(self.result.states.len() as u32 - 1))
    }
}
