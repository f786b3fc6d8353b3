//! Makes a mesh of a geometry prim, with a primitive for each material. Instances of a prim share one mesh.

use std::rc::Rc;

use maquette_scene::{AlphaMode, Attribute, Error, Factor, Id, Material, Mesh, Stream};
use rustc_hash::FxHashMap;

use super::binding::bound_material;
use super::geometry::Geometry;
use super::materials::{Look, Materials};
use super::morphs::{self, Morphs};
use super::primitives::{Builder, Shading};
use super::primvars::{Corner, Domain, Primvar, owner};
use super::reader::Reader;
use super::{shapes, skin};
use crate::context::Context;
use crate::formats::mesh::vertices::allocate;
use crate::formats::usd::layer::{Field, Value};
use crate::formats::usd::stage::{Prim, Stage};
use crate::limits::Budget;

/// The names that exporters give to their first texture coordinates.
const USUAL_UV_NAMES: [&str; 6] = ["st", "st0", "UVMap", "uv", "st_0", "map1"];

#[derive(Clone)]
pub(super) struct MadeMesh {
    pub id: Id<Mesh>,
    pub is_skinned: bool,
    pub morphs: Rc<Morphs>,
}

impl MadeMesh {
    pub fn deforms(&self) -> bool {
        self.is_skinned || !self.morphs.is_empty()
    }
}

pub(super) struct Meshes<'s> {
    materials: Materials<'s>,
    by_prim: FxHashMap<usize, Option<MadeMesh>>,
    /// By the prim's type, the identity of every prim that has a say in the mesh, and its materials.
    by_sources: FxHashMap<(&'s str, Vec<[u64; 4]>), Option<MadeMesh>>,
}

/// Some faces of a prim, and their material. Without a subset, they are those that no subset has.
struct Part<'s> {
    subset: Option<Prim<'s>>,
    look: Rc<Look>,
}

impl<'s> Meshes<'s> {
    pub fn new(stage: &'s Stage<'s>, context: &'s Context<'s>) -> Self {
        Self { materials: Materials::new(stage, context), by_prim: <_>::default(), by_sources: <_>::default() }
    }

    /// `None` if the prim has nothing to draw.
    pub fn get(&mut self, prim: Prim<'s>, reader: &mut Reader<'s>) -> Result<Option<MadeMesh>, Error> {
        if let Some(known) = self.by_prim.get(&prim.id) {
            return Ok(known.clone());
        }
        let parts = self.parts(prim, reader)?;
        let (skeleton, blend_shapes) = (skin::skeleton_of(prim), morphs::blend_shapes(prim));
        let givers = prim
            .ancestry()
            .skip(1)
            .filter(|above| ["primvars:", "skel:joints"].iter().any(|start| !above.property_names(start).is_empty()));
        let sources =
            [prim].into_iter().chain(givers).chain(parts.iter().filter_map(|part| part.subset)).chain(skeleton);
        let mut key = Vec::new();
        for source in sources.chain(blend_shapes.iter().map(|(_, shape)| *shape)) {
            key.extend(source.identity(shapes_a_mesh).chain([[0; 4]]));
        }
        key.extend(parts.iter().map(|part| [part.look.number as u64, 0, 0, 0]));
        reader.context.budget.spend(32 * key.len() as u64)?;
        let key = (prim.type_name(), key);
        let made = match self.by_sources.get(&key) {
            Some(known) => known.clone(),
            None => {
                let made = self.make_mesh(prim, &parts, skeleton, &blend_shapes, reader)?;
                self.by_sources.entry(key).or_insert(made).clone()
            }
        };
        Ok(self.by_prim.entry(prim.id).or_insert(made).clone())
    }

    /// The prim as a whole, and then each of its subsets that has a material of its own.
    fn parts(&mut self, prim: Prim<'s>, reader: &mut Reader<'s>) -> Result<Vec<Part<'s>>, Error> {
        let is_subset = |child: &Prim| {
            child.type_name() == "GeomSubset"
                && matches!(child.text("elementType"), None | Some("face"))
                && !child.property_names("material:binding").is_empty()
        };
        let subsets = prim.children().filter(|child| child.is_defined() && is_subset(child));
        let mut parts = Vec::new();
        for subset in [None].into_iter().chain(subsets.map(Some)) {
            let material = bound_material(subset.unwrap_or(prim), reader.context.budget)?;
            parts.push(Part { subset, look: self.materials.look(material, &mut reader.data)? });
        }
        Ok(parts)
    }

    fn make_mesh(
        &mut self,
        prim: Prim<'s>,
        parts: &[Part<'s>],
        skeleton: Option<Prim<'s>>,
        blend_shapes: &[(&'s str, Prim<'s>)],
        reader: &mut Reader<'s>,
    ) -> Result<Option<MadeMesh>, Error> {
        let budget = reader.context.budget;
        let shape = shapes::tessellate(prim, reader.space);
        budget.spend(shape.as_ref().map_or(0, |shape| 64 * shape.corners.len() as u64))?;
        let geometry = if shape.is_some() { shape } else { Geometry::of(prim, reader)? };
        let Some(mut geometry) = geometry else { return Ok(None) };
        if geometry.is_smooth && geometry.normals.is_none() {
            geometry.smooth(budget)?;
        }
        let influences = skeleton.map(|skeleton| skin::influences(prim, skeleton, geometry.points.len(), budget));
        let influences = influences.transpose()?.unwrap_or_default();
        let (morphs, targets, offsets) = reader.morph_targets(prim, blend_shapes, &geometry.points)?;
        let mut builder = Builder::new(&geometry, &influences, &offsets, budget)?;
        let is_double_sided = prim.number("doubleSided").map_or(prim.type_name() == "Plane", |flag| flag != 0.0);
        let mut mesh = Mesh::default();
        for (part, faces) in parts
            .iter()
            .zip(Self::faces_of_parts(prim, parts, &geometry, budget)?)
            .filter(|(_, faces)| !faces.is_empty())
        {
            let (mut material, shading) = Self::shading(prim, &part.look, &geometry, budget)?;
            let Some(mut primitive) = builder.build(&faces, &shading)? else { continue };
            if !influences.is_empty() && skin::uses_dual_quaternions(prim) {
                let shares = Stream::from_scalars(vec![1.0; primitive.vertices.len()]);
                primitive.vertices.insert(Attribute::DualQuaternion, shares);
            }
            material.double_sided = is_double_sided;
            primitive.material = Some(self.materials.intern(material, &mut reader.data));
            mesh.primitives.push(primitive);
        }
        (mesh.name, mesh.targets) = (Some(prim.label()), targets);
        let id = (!mesh.primitives.is_empty()).then(|| reader.data.add(mesh));
        Ok(id.map(|id| MadeMesh { id, is_skinned: !influences.is_empty(), morphs: morphs.into() }))
    }

    /// The faces of each part. Holes are in none.
    fn faces_of_parts(
        prim: Prim<'s>,
        parts: &[Part<'s>],
        geometry: &Geometry,
        budget: &Budget,
    ) -> Result<Vec<Vec<u32>>, Error> {
        const HOLE: u32 = u32::MAX;
        let mut part_of: Vec<u32> = allocate(geometry.face_count(), budget)?;
        let subsets = (0..).zip(parts).filter_map(|(number, part)| Some((number, part.subset?, "indices")));
        for (number, owner, name) in subsets.chain([(HOLE, prim, "holeIndices")]) {
            let Some(faces) = owner.numbers(name) else { continue };
            budget.spend(4 * faces.len() as u64)?;
            let faces = faces.indices();
            if faces.iter().any(|&face| face as usize >= part_of.len()) {
                owner.not_carried(format!("{name} names faces that the mesh does not have; those were ignored"));
            }
            for &face in faces.iter() {
                part_of.get_mut(face as usize).into_iter().for_each(|part| *part = number);
            }
        }
        let mut faces = vec![Vec::new(); parts.len()];
        (0..).zip(part_of).filter(|(_, part)| *part != HOLE).for_each(|(face, part)| faces[part as usize].push(face));
        Ok(faces)
    }

    /// The primvars that `look` reads, and its material. A constant colour or opacity goes into the material.
    fn shading(
        prim: Prim<'s>,
        look: &Look,
        geometry: &Geometry,
        budget: &Budget,
    ) -> Result<(Material, Shading<'s>), Error> {
        let read =
            |name: &str, width| Primvar::read(prim, &format!("primvars:{name}"), width, geometry.counts(), budget);
        let (mut material, mut shading) = (look.material.clone(), Shading::default());
        for name in &look.uv_names {
            let is_there = !name.is_empty() && owner(prim, &format!("primvars:{name}")).is_some();
            let name = if is_there { Some(&**name) } else { first_uv_name(prim) };
            shading.uv_sets.push(name.map(|name| read(name, 2)).transpose()?.flatten());
        }
        if look.uv_names.is_empty() {
            shading.uv_sets.extend(first_uv_name(prim).map(|name| read(name, 2)).transpose()?.flatten().map(Some));
        }
        let mut color: [f32; 4] = std::array::from_fn(|lane| material.factor(Factor::BaseColor)[lane]);
        let inputs =
            [(&look.color_primvar, 0..3, &mut shading.colors), (&look.opacity_primvar, 3..4, &mut shading.opacities)];
        for (name, lanes, slot) in inputs {
            let Some(primvar) = name.as_ref().map(|name| read(name, lanes.len())).transpose()?.flatten() else {
                continue;
            };
            if primvar.domain == Domain::Prim {
                color[lanes.clone()].copy_from_slice(&primvar.at(Corner::default())[..lanes.len()]);
            } else {
                color[lanes].fill(1.0);
                *slot = Some(primvar);
            }
        }
        material.set_factor(Factor::BaseColor, &color);
        if material.alpha_mode == AlphaMode::Opaque
            && (color[3] < 1.0 || shading.opacities.as_ref().is_some_and(Primvar::is_ever_below_one))
        {
            material.alpha_mode = AlphaMode::Blend;
        }
        Ok((material, shading))
    }
}

/// Whether a property can change a mesh, other than through the materials that are bound to it.
fn shapes_a_mesh(property: &str) -> bool {
    !property.starts_with("xformOp") && !property.starts_with("material:") && property != "visibility"
}

/// The name of the texture coordinates to use where a material names none that the prim has.
fn first_uv_name(prim: Prim<'_>) -> Option<&str> {
    let names = prim.property_names("primvars:");
    let usual = USUAL_UV_NAMES
        .into_iter()
        .find(|&usual| names.iter().any(|name| name.strip_prefix("primvars:") == Some(usual)));
    let type_of = |name| prim.property_field(name, Field::TypeName).and_then(Value::text);
    let typed = || {
        names.iter().find(|name| type_of(name).is_some_and(|of| of.starts_with("texCoord2")))?.strip_prefix("primvars:")
    };
    usual.or_else(typed)
}
