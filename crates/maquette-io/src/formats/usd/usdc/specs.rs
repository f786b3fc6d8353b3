//! Builds a layer from the specs of a USDC file.

use maquette_scene::Blob;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::tables::{ATTRIBUTE, PRIM, PSEUDO_ROOT, RELATIONSHIP, Tables, VARIANT};
use super::values::Values;
use crate::context::Context;
use crate::formats::mesh::text::Fault;
use crate::formats::usd::layer::{Edit, Field, Fields, Item, Layer, SPEC_BYTES, Spec, SpecId, TimeMap};

/// No spec has nearly this many fields. Sets may overlap, so longer ones would take quadratic time.
const MOST_FIELDS: usize = 1024;

pub(super) fn assemble(file: &Blob, tables: &Tables, context: &Context) -> Result<Layer, Fault> {
    let place = Cursor::new(file).to(tables.specs_offset)?;
    let mut spec_at = vec![None; tables.paths.len()];
    for &[path, set, kind] in &tables.specs {
        place.row(&tables.paths, path, "path")?;
        spec_at[path as usize] = Some((set, kind));
    }
    let (mut layer, mut values, mut sets) = (Layer::new(), Values::new(file, tables, context), FxHashMap::default());
    let mut prim_at: Vec<Option<SpecId>> = vec![None; tables.paths.len()];
    for index in tables.path_order.iter().map(|&index| index as usize) {
        let (Some(step), Some((set, kind))) = (tables.paths[index], spec_at[index]) else { continue };
        let fields: Fields = match sets.get(&set) {
            Some(known) => Fields::clone(known),
            None => sets.entry(set).or_insert(field_set(set, tables, &mut values, place)?).clone(),
        };
        let name = tables.tokens[step.token as usize].clone();
        let spec = match (kind, step.parent.and_then(|parent| prim_at[parent as usize])) {
            (PSEUDO_ROOT, _) if step.parent.is_none() => Layer::ROOT,
            (PRIM, Some(_)) if name.is_empty() || name.contains(['/', '.', '{']) => {
                return Err(place.fault(format!("{name:?} cannot be the name of a prim")));
            }
            (PRIM, Some(parent)) => layer.limited_member(parent, name, context)?,
            (VARIANT, Some(parent)) if name.starts_with('{') => layer.limited_member(parent, name, context)?,
            (ATTRIBUTE | RELATIONSHIP, Some(parent)) => {
                context.budget.spend(SPEC_BYTES / 4)?;
                layer.specs[parent].properties.insert(name, fields);
                continue;
            }
            _ => continue,
        };
        (layer.specs[spec].fields, prim_at[index]) = (fields, Some(spec));
    }
    for spec in &mut layer.specs {
        order_children(spec, context)?;
    }
    join_sublayers(&mut layer.specs[Layer::ROOT].fields);
    Ok(layer)
}

fn field_set(start: u32, tables: &Tables, values: &mut Values, place: Cursor) -> Result<Fields, Fault> {
    place.row(&tables.field_sets, start, "field set")?;
    let (mut fields, indices) = (Fields::default(), &tables.field_sets[start as usize..]);
    let len = indices.iter().take(MOST_FIELDS).position(|&index| index == u32::MAX);
    for &index in &indices[..len.ok_or_else(|| place.fault(format!("field set {start} has no end")))?] {
        let &(name, rep) = place.row(&tables.fields, index, "field")?;
        match Field::named(place.row(&tables.tokens, name, "token")?) {
            None | Some(Field::Properties | Field::ApiSchemas) => {}
            Some(field) => fields.set(field, values.get(rep)?),
        }
    }
    Ok(fields)
}

/// The table of paths is sorted by name, and a field has the order that the author gave.
fn order_children(spec: &mut Spec, context: &Context) -> Result<(), Fault> {
    let Some(order) = spec.fields.get(Field::Children).and_then(|order| order.texts()) else { return Ok(()) };
    context.budget.spend(16 * order.len() as u64)?;
    let mut unplaced: FxHashSet<_> = spec.children.iter().collect();
    spec.children = order.iter().chain(&spec.children).filter(|name| unplaced.remove(name)).cloned().collect();
    Ok(())
}

/// Makes one list of the sublayers and their offsets, as the text format has.
fn join_sublayers(fields: &mut Fields) {
    let Some(assets) = fields.get(Field::SubLayers).and_then(|assets| assets.texts()) else { return };
    let offsets = fields.get(Field::SubLayerOffsets).and_then(|offsets| offsets.numbers());
    let items = assets.iter().enumerate().map(|(index, asset)| {
        let [offset, scale] = offsets.and_then(|offsets| offsets.element(index)).unwrap_or([0.0, 1.0]);
        Item { asset: Some(asset.clone()), time: TimeMap::new(offset, scale), ..Item::new("") }
    });
    fields.edit_list(Field::SubLayers, Edit::Explicit, items.collect());
}
