//! Meshes and their primitives.

use std::ops::Range;

use maquette_scene::{
    Attribute, Error, Id, Mesh, MorphTarget, Primitive, Stream, Topology, Vertices, codes, cold_path, parallel,
};
use rustc_hash::FxHashMap;

use super::accessors::Accessors;
use super::common::{self, Notes, missing, not_in_list};
use crate::codecs::decoders::{DracoAttribute, DracoMesh};
use crate::formats::gltf::names::{DRACO, TOPOLOGIES, VARIANTS};
use crate::json::{Part, Reader, Value};
use crate::{Codec, memory};

/// The accessor indices of each primitive, in file order. They are resolved once the buffers are read.
#[derive(Default)]
pub(crate) struct Links {
    pub primitives: Vec<PrimitiveLinks>,
    pub attributes: Vec<(Attribute, u32)>,
}

/// The meshes that have been read.
#[derive(Default)]
pub(crate) struct Table {
    pub meshes: Vec<Mesh>,
    pub links: Links,
}

impl Table {
    pub fn parse_item(&mut self, json: &mut Reader, notes: &mut Notes) -> Result<(), Error> {
        parse(json, &mut self.links, notes).map(|mesh| memory::push(&mut self.meshes, mesh))
    }
}

impl Part for Table {
    fn append(&mut self, later: &mut Self) {
        let first = self.links.attributes.len();
        for PrimitiveLinks { attributes, targets, .. } in &mut later.links.primitives {
            targets.iter_mut().chain([attributes]).for_each(|range| *range = first + range.start..first + range.end);
        }
        Part::append(&mut self.meshes, &mut later.meshes);
        self.links.primitives.append(&mut later.links.primitives);
        self.links.attributes.append(&mut later.links.attributes);
    }
}

#[derive(Default)]
pub(crate) struct PrimitiveLinks {
    /// A range of [`Links::attributes`], as each target is.
    pub attributes: Range<usize>,
    targets: Box<[Range<usize>]>,
    pub indices: Option<u32>,
    pub draco: Option<Box<DracoLinks>>,
}

pub(crate) struct DracoLinks {
    pub view: usize,
    /// Draco's own id for each attribute.
    pub attributes: Vec<(Attribute, usize)>,
}

pub(crate) fn draco_links(extension: &Value) -> Result<DracoLinks, Error> {
    let ids = extension.get("attributes").members().iter();
    Ok(DracoLinks {
        view: extension.get("bufferView").index().ok_or_else(|| missing("bufferView"))?,
        attributes: ids.filter_map(|(name, id)| Some((Attribute::from_name(name), id.index()?))).collect(),
    })
}

pub(crate) fn parse_attributes(json: &mut Reader, list: &mut Vec<(Attribute, u32)>) -> Result<Range<usize>, Error> {
    let start = list.len();
    json.object(|json, name| {
        let attribute = match name {
            b"POSITION" => Attribute::Position,
            b"NORMAL" => Attribute::Normal,
            b"TEXCOORD_0" => Attribute::TexCoord(0),
            _ => Attribute::from_name(&String::from_utf8_lossy(name)),
        };
        list.extend(json.optional_index()?.map(|accessor| (attribute, accessor)));
        json.charge(size_of::<(Attribute, u32, Attribute, Stream)>())
    })?;
    Ok(start..list.len())
}

fn parse_primitive(json: &mut Reader, all: &mut Links, notes: &mut Notes) -> Result<Primitive, Error> {
    let (mut primitive, mut links) = (Primitive::default(), PrimitiveLinks::default());
    json.object(|json, key| {
        match key {
            b"attributes" => links.attributes = parse_attributes(json, &mut all.attributes)?,
            b"indices" => links.indices = json.optional_index()?,
            b"material" => primitive.material = common::optional_id(json)?,
            b"mode" => {
                let mode: usize = json.unsigned()?;
                primitive.topology = *TOPOLOGIES.get(mode).ok_or_else(|| not_in_list(mode, "0 to 6"))?;
            }
            b"targets" => {
                links.targets = json.list(|json| parse_attributes(json, &mut all.attributes))?.into();
                json.charge(links.targets.len() * size_of::<(Vertices, MorphTarget)>())?;
            }
            b"extensions" => notes.extensions(json, &mut primitive.metadata, |json, name| {
                match name {
                    DRACO if Codec::Draco.is_available() => links.draco = Some(Box::new(draco_links(&json.value()?)?)),
                    DRACO => json.skip()?,
                    VARIANTS => {
                        for mapping in json.value()?.get("mappings").items() {
                            let material = Id::new(mapping.get("material").index().ok_or_else(|| missing("material"))?);
                            let variants = mapping.get("variants").items().iter().filter_map(Value::index);
                            primitive.variants.extend(variants.map(|variant| (Id::new(variant), material)));
                        }
                    }
                    _ => return Ok(false),
                }
                Ok(true)
            })?,
            _ => notes.other_member(json, key, &mut primitive.metadata)?,
        }
        Ok(())
    })?;
    all.primitives.push(links);
    Ok(primitive)
}

fn parse(json: &mut Reader, links: &mut Links, notes: &mut Notes) -> Result<Mesh, Error> {
    let (mut mesh, mut weights, first) = (Mesh::default(), Vec::new(), links.primitives.len());
    json.object(|json, key| {
        match key {
            b"name" => mesh.name = common::name(json)?,
            b"primitives" => {
                // Most meshes have one, and a `Vec` would make room for four.
                mesh.primitives.reserve_exact(1);
                json.table(size_of::<(Primitive, PrimitiveLinks)>(), |json| {
                    parse_primitive(json, links, notes).map(|part| mesh.primitives.push(part))
                })?;
            }
            b"weights" => weights = json.list(Reader::number)?,
            _ => notes.other_member(json, key, &mut mesh.metadata)?,
        }
        Ok(())
    })?;
    let count = links.primitives[first..].iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    if count > 0 {
        // Exporters keep the names of targets in the extras of the mesh, or of its first primitive.
        let holders = [Some(&mesh.metadata), mesh.primitives.first().map(|primitive| &primitive.metadata)];
        let extras = holders.into_iter().flatten().filter_map(|metadata| metadata.extras());
        let mut parsed = extras.filter_map(|extras| json.for_text(extras.as_bytes()).value().ok());
        let named = parsed.find(|extras| extras.get("targetNames").is_some()).unwrap_or_default();
        let names = named.get("targetNames").items();
        mesh.targets = vec![MorphTarget::default(); count];
        mesh.targets.iter_mut().zip(names).for_each(|(target, name)| target.name = name.string());
        mesh.targets.iter_mut().zip(&weights).for_each(|(target, weight)| target.weight = *weight as f32);
    }
    if !weights.is_empty() && weights.len() != count {
        let message = format!("a mesh has {} weights for {count} morph targets; the rest are 0", weights.len());
        notes.violation(codes::MESH_INVALID_WEIGHTS_COUNT, "meshes", message);
    }
    Ok(mesh)
}

/// Decodes the Draco data of each primitive that has any, in order. Data that several share is decoded once.
fn decode_draco(links: &Links, accessors: &Accessors) -> Vec<Result<DracoMesh, Error>> {
    let (mut jobs, mut known, mut job_of) = (Vec::new(), FxHashMap::default(), Vec::new());
    for (primitive, draco) in
        links.primitives.iter().filter_map(|primitive| Some((primitive, primitive.draco.as_ref()?)))
    {
        let ids: FxHashMap<_, _> = draco.attributes.iter().map(|(attribute, id)| (attribute, *id)).collect();
        let wanted = links.attributes[primitive.attributes.clone()].iter().filter_map(|(attribute, accessor)| {
            Some((attribute.clone(), *ids.get(attribute)?, accessors.list.get(*accessor as usize)?.format))
        });
        let job = (draco.view, wanted.collect::<Vec<DracoAttribute>>());
        job_of.push(*known.entry(job.clone()).or_insert_with(|| {
            jobs.push(job);
            jobs.len() - 1
        }));
    }
    let Accessors { views, budget, decoders, .. } = *accessors;
    let done = parallel::map(jobs.len(), 1, |job| {
        let (view, wanted) = &jobs[job];
        decoders.draco(&views.bytes(*view, || "bufferView".into())?, wanted, budget)
    });
    job_of.into_iter().map(|job| done[job].clone()).collect()
}

/// Gives every primitive its streams.
pub(crate) fn finish(meshes: &mut [Mesh], links: &Links, accessors: &mut Accessors) -> Result<(), Error> {
    let mut waiting = links.primitives.iter();
    let has_draco = links.primitives.iter().any(|primitive| primitive.draco.is_some());
    let mut decoded = if has_draco { cold_path(|| decode_draco(links, accessors)) } else { Vec::new() }.into_iter();
    for (mesh_index, mesh) in meshes.iter_mut().enumerate() {
        for (index, (primitive, own)) in mesh.primitives.iter_mut().zip(&mut waiting).enumerate() {
            let place = |part: &dyn std::fmt::Display| format!("meshes[{mesh_index}].primitives[{index}].{part}");
            let unpacked = own.draco.as_ref().and_then(|_| decoded.next()).transpose();
            let unpacked = unpacked.map_err(|error| error.at(place(&format_args!("extensions.{DRACO}"))))?;
            let mut vertices = |range: &Range<usize>, unpacked: Option<&DracoMesh>| {
                let mut streams = Vec::with_capacity(range.len());
                for (attribute, accessor) in &links.attributes[range.clone()] {
                    if let Some(stream) = unpacked.and_then(|unpacked| unpacked.vertices.get(attribute)) {
                        streams.push((attribute.clone(), accessors.with_sparse_part(*accessor, stream.clone())?));
                        continue;
                    }
                    streams.push((attribute.clone(), accessors.attribute(*accessor, &|| place(attribute))?));
                }
                Ok::<_, Error>(Vertices::from_iter(streams))
            };
            primitive.vertices = vertices(&own.attributes, unpacked.as_ref())?;
            primitive.targets = own.targets.iter().map(|target| vertices(target, None)).collect::<Result<_, _>>()?;
            primitive.indices = match unpacked.and_then(|unpacked| unpacked.indices) {
                Some(triangles) => {
                    // Draco always decodes to a triangle list.
                    primitive.topology = Topology::Triangles;
                    Some(triangles)
                }
                None => own.indices.map(|index| accessors.stream(index, &|| place(&"indices"))).transpose()?,
            };
        }
    }
    Ok(())
}
