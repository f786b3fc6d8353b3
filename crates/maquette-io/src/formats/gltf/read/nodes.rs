//! Nodes, skins and scenes.

use glam::{DMat4, DVec3, DVec4};
use maquette_scene::{Attribute, Error, Id, Instances, Node, RootSet, Skin, codes, cold_path};

use super::accessors::Accessors;
use super::common::{self, Notes, unresolved};
use super::meshes::parse_attributes;
use crate::formats::gltf::names::{INSTANCING, LIGHTS, VISIBILITY};
use crate::formats::node_matrix::set_matrix;
use crate::json::{Part, Reader};
use crate::memory;

/// The references between nodes and to accessors, which are resolved after parsing.
#[derive(Default)]
pub(super) struct Links {
    /// Each parent with one of its children.
    children: Vec<(u32, u32)>,
    instances: Vec<(usize, Vec<(Attribute, u32)>)>,
}

/// The nodes that have been parsed. Parent and instance indices are relative to this table's first node.
#[derive(Default)]
pub(super) struct Table {
    pub nodes: Vec<Node>,
    pub links: Links,
}

impl Table {
    #[inline]
    pub fn parse_item(json: &mut Reader, table: &mut Self, notes: &mut Notes) -> Result<(), Error> {
        // Parse in place, because a node is large enough that moving it is measurable.
        let index = table.nodes.len();
        memory::push(&mut table.nodes, Node::default());
        parse(json, &mut table.nodes[index], index, &mut table.links, notes)
    }
}

impl Part for Table {
    fn append(&mut self, later: &mut Self) {
        let first = self.nodes.len();
        later.nodes.iter_mut().zip(first as u32..).for_each(|(node, index)| node.file_index = Some(index));
        Part::append(&mut self.nodes, &mut later.nodes);
        let Links { children, instances } = &mut later.links;
        self.links.children.extend(children.drain(..).map(|(parent, child)| (first as u32 + parent, child)));
        self.links.instances.extend(instances.drain(..).map(|(node, attributes)| (first + node, attributes)));
    }
}

#[inline]
fn parse(json: &mut Reader, node: &mut Node, index: usize, links: &mut Links, notes: &mut Notes) -> Result<(), Error> {
    let (mut translation, mut matrix) = ([0.0; 3], None);
    node.file_index = Some(index as u32);
    json.object(|json, key| {
        match key {
            b"name" => node.name = common::name(json)?,
            b"mesh" => node.mesh = common::optional_id(json)?,
            b"translation" => translation = json.numbers()?,
            b"rotation" => node.transform.rotation = DVec4::from_array(json.numbers()?).as_vec4().into(),
            b"scale" => node.transform.scale = DVec3::from_array(json.numbers()?).as_vec3().into(),
            b"matrix" => matrix = Some(Box::new(DMat4::from_cols_array(&json.numbers()?))),
            b"children" => json.table(size_of::<(u32, u32)>(), |json| {
                json.unsigned().map(|child| links.children.push((index as u32, child)))
            })?,
            b"skin" => node.skin = common::optional_id(json)?,
            b"camera" => node.camera = common::optional_id(json)?,
            b"weights" => node.weights = json.list(|json| Ok(json.number()? as f32))?.into(),
            b"extensions" => notes.extensions(json, &mut node.metadata, |json, name| {
                match name {
                    LIGHTS => node.light = json.value()?.get("light").index().map(Id::new),
                    VISIBILITY => node.hidden = *json.value()?.get("visible") == crate::json::Value::Bool(false),
                    INSTANCING => {
                        let mut attributes = Vec::new();
                        json.object(|json, key| match key {
                            b"attributes" => parse_attributes(json, &mut attributes).map(drop),
                            _ => json.skip(),
                        })?;
                        links.instances.push((index, attributes));
                    }
                    _ => return Ok(false),
                }
                Ok(true)
            })?,
            _ => notes.other_member(json, key, &mut node.metadata)?,
        }
        Ok(())
    })?;
    // Some exporters write an identity matrix as well as the intended translation, rotation and scale.
    if let Some(matrix) = matrix.as_deref().filter(|matrix| **matrix != DMat4::IDENTITY) {
        translation = matrix.w_axis.truncate().into();
        set_matrix(node, matrix);
    }
    node.transform.translation = DVec3::from_array(translation).as_vec3().into();
    Ok(())
}

/// Turns lists of children into parents.
pub(super) fn link_parents(nodes: &mut [Node], links: &Links, notes: &mut Notes) -> Result<(), Error> {
    let len = nodes.len();
    for &(parent, child) in &links.children {
        let place = || format!("nodes[{parent}].children");
        let node = nodes.get_mut(child as usize).ok_or_else(|| unresolved("nodes", child as usize, len).at(place()))?;
        match node.parent.replace(Id::new(parent as usize)).map(Id::index) {
            None => {}
            Some(earlier) if earlier == parent as usize => {
                notes.violation(
                    codes::DUPLICATE_ELEMENTS,
                    place(),
                    format!("lists nodes[{child}] twice; it is shown once"),
                );
            }
            Some(earlier) => {
                let message = format!("lists nodes[{child}], a child of nodes[{earlier}]; a node can have one parent");
                return Err(Error::new(message).at(place()).with_code(codes::NODE_PARENT_OVERRIDE));
            }
        }
    }
    Ok(())
}

pub(super) fn finish_instances(nodes: &mut [Node], links: &Links, accessors: &mut Accessors) -> Result<(), Error> {
    for (index, attributes) in links.instances.iter().filter(|(_, attributes)| !attributes.is_empty()) {
        nodes[*index].instances = Some(Box::new(cold_path(|| {
            let mut instances = Instances::default();
            for (attribute, accessor) in attributes {
                let stream = accessors.stream(*accessor, &|| format!("nodes[{index}].extensions.{INSTANCING}"))?;
                match attribute.to_string().as_str() {
                    "TRANSLATION" => instances.translations = Some(stream),
                    "ROTATION" => instances.rotations = Some(stream),
                    "SCALE" => instances.scales = Some(stream),
                    _ => instances.custom.push((attribute.clone(), stream)),
                }
            }
            Ok::<_, Error>(instances)
        })?));
    }
    Ok(())
}

/// A skin, and the accessor of its inverse bind matrices.
pub(super) fn parse_skin(json: &mut Reader, notes: &mut Notes) -> Result<(Skin, Option<u32>), Error> {
    let (mut skin, mut inverse_binds) = (Skin::default(), None);
    json.object(|json, key| {
        match key {
            b"name" => skin.name = common::name(json)?,
            b"joints" => skin.joints = json.list(common::id)?,
            b"inverseBindMatrices" => inverse_binds = json.optional_index()?,
            b"skeleton" => skin.skeleton = common::optional_id(json)?,
            _ => notes.other_member(json, key, &mut skin.metadata)?,
        }
        Ok(())
    })?;
    Ok((skin, inverse_binds))
}

pub(super) fn parse_root_set(json: &mut Reader, notes: &mut Notes) -> Result<RootSet, Error> {
    let mut set = RootSet::default();
    json.object(|json, key| {
        match key {
            b"name" => set.name = common::name(json)?,
            b"nodes" => set.roots = json.list(common::id)?,
            _ => notes.other_member(json, key, &mut set.metadata)?,
        }
        Ok(())
    })?;
    Ok(set)
}
