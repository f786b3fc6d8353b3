//! The prims, variants, properties and metadata of USDA.

use super::lexer::Lexer;
use super::values::Type;
use crate::formats::mesh::text::Fault;
use crate::formats::usd::layer::{
    Edit, Field, Fields, Layer, Name, SPEC_BYTES, SpecId, Specifier, TextKind, Value, path,
};

/// A pair of braces that is open. They are kept in a list, so that deep nesting takes no stack.
struct Block {
    spec: SpecId,
    /// The length of the prim's path.
    path_len: usize,
    /// The name of the variant set, if the block is one.
    variant_set: Option<Name>,
}

pub(super) fn parse(mut lexer: Lexer) -> Result<Layer, Fault> {
    let (mut layer, mut open, mut prim_path) = (Layer::new(), Vec::<Block>::new(), String::new());
    metadata(&mut lexer, &mut layer.specs[Layer::ROOT].fields, "/")?;
    while !open.is_empty() || lexer.peek().is_some() {
        let (parent, path_len) = open.last().map_or((Layer::ROOT, 0), |block| (block.spec, block.path_len));
        prim_path.truncate(path_len);
        if lexer.take(b';') || (!open.is_empty() && lexer.take(b'}') && open.pop().is_some()) {
            continue;
        }
        let (mut spec, mut variant_set) = (parent, None);
        if let Some(set) = open.last().and_then(|block| block.variant_set.as_ref()) {
            let key = path::variant_key(set, &lexer.string()?);
            spec = layer.limited_member(parent, lexer.name(key.as_bytes())?, lexer.context)?;
            metadata(&mut lexer, &mut layer.specs[spec].fields, &prim_path)?;
        } else if let Some(specifier) = specifier(&mut lexer) {
            spec = prim(&mut lexer, &mut layer, parent, specifier, &mut prim_path)?;
        } else if lexer.take_word("variantSet") {
            variant_set = Some(lexer.string()?);
            lexer.expect(b'=')?;
        } else {
            property(&mut lexer, &mut layer, parent, &prim_path)?;
            continue;
        }
        lexer.expect(b'{')?;
        open.push(Block { spec, path_len: prim_path.len(), variant_set });
    }
    Ok(layer)
}

fn specifier(lexer: &mut Lexer) -> Option<Specifier> {
    let all = [("def", Specifier::Def), ("over", Specifier::Over), ("class", Specifier::Class)];
    all.into_iter().find(|(word, _)| lexer.take_word(word)).map(|(_, specifier)| specifier)
}

fn edit(lexer: &mut Lexer) -> Edit {
    use Edit::{Add, Append, Delete, Explicit, Prepend, Reorder};
    let all = [("prepend", Prepend), ("append", Append), ("add", Add), ("delete", Delete), ("reorder", Reorder)];
    all.into_iter().find(|(word, _)| lexer.take_word(word)).map_or(Explicit, |(_, edit)| edit)
}

/// Reads a prim up to its body, and appends its name to `prim_path`.
fn prim(
    lexer: &mut Lexer,
    layer: &mut Layer,
    parent: SpecId,
    specifier: Specifier,
    prim_path: &mut String,
) -> Result<SpecId, Fault> {
    let type_name = (!lexer.is_at_string()).then(|| lexer.word("a prim's type or its name in quotes")).transpose()?;
    let (place, name) = (lexer.rest, lexer.string()?);
    if name.is_empty() || name.contains(['/', '.', '{']) {
        return Err(Fault::at(place, format!("{name:?} cannot be the name of a prim")));
    }
    if layer.specs[parent].members.contains_key(&name) {
        return Err(Fault::at(place, format!("there is already a prim called {name:?} here")));
    }
    prim_path.extend(["/", &name]);
    let spec = layer.limited_member(parent, name, lexer.context)?;
    let fields = &mut layer.specs[spec].fields;
    fields.set(Field::Specifier, Value::Specifier(specifier));
    if let Some(type_name) = type_name {
        fields.set(Field::TypeName, Value::Text(TextKind::Token, lexer.name(type_name.as_bytes())?));
    }
    metadata(lexer, fields, prim_path)?;
    Ok(spec)
}

/// Reads the metadata in round brackets, if any comes next.
fn metadata(lexer: &mut Lexer, fields: &mut Fields, anchor: &str) -> Result<(), Fault> {
    if !lexer.take(b'(') {
        return Ok(());
    }
    while !lexer.take(b')') {
        if lexer.is_at_string() {
            lexer.skip_value()?;
        } else if !lexer.take(b';') {
            let (edit, field) = (edit(lexer), Field::named(lexer.word("the name of metadata, or \")\"")?));
            lexer.expect(b'=')?;
            match field {
                Some(field @ (Field::References | Field::Payloads | Field::SubLayers)) => {
                    fields.edit_list(field, edit, lexer.list(anchor, true)?);
                }
                Some(field @ (Field::Inherits | Field::Specializes | Field::VariantSets | Field::InactiveIds)) => {
                    fields.edit_list(field, edit, lexer.list(anchor, false)?);
                }
                Some(field @ Field::VariantSelection) => fields.set(field, lexer.selections()?),
                Some(field) => fields.set(field, lexer.untyped_value()?),
                None => lexer.skip_value()?,
            }
        }
    }
    Ok(())
}

fn property(lexer: &mut Lexer, layer: &mut Layer, spec: SpecId, anchor: &str) -> Result<(), Fault> {
    let edit = edit(lexer);
    if edit == Edit::Reorder && ["nameChildren", "properties", "rootPrims"].iter().any(|word| lexer.take_word(word)) {
        lexer.expect(b'=')?;
        return lexer.skip_value();
    }
    if spec == Layer::ROOT {
        return Err(lexer.unexpected("def, over or class"));
    }
    while ["custom", "uniform", "varying", "config"].iter().any(|word| lexer.take_word(word)) {}
    let type_name = lexer.word("a prim, a property or \"}\"")?;
    if lexer.take(b'[') {
        lexer.expect(b']')?;
    }
    let name = lexer.word("a property's name")?;
    lexer.context.budget.spend(SPEC_BYTES)?;
    let fields = layer.specs[spec].properties.entry(lexer.name(name.as_bytes())?).or_default();
    if fields.get(Field::TypeName).is_none() && type_name != "rel" {
        fields.set(Field::TypeName, Value::Text(TextKind::Token, lexer.name(type_name.as_bytes())?));
    }
    let part = if lexer.take(b'.') { lexer.word("connect or timeSamples")? } else { "" };
    if lexer.take(b'=') {
        match (type_name, part) {
            ("rel", "") => fields.edit_list(Field::Targets, edit, lexer.list(anchor, false)?),
            (_, "connect") => fields.edit_list(Field::Connections, edit, lexer.list(anchor, false)?),
            (_, "timeSamples") => fields.set(Field::TimeSamples, lexer.time_samples(Type::named(type_name))?),
            (_, "spline") => fields.set(Field::Spline, lexer.value(Type::Other)?),
            (_, "") => fields.set(Field::Default, lexer.value(Type::named(type_name))?),
            _ => lexer.skip_value()?,
        }
    }
    if matches!(lexer.rest, [b',', b'0'..=b'9', ..]) {
        return Err(Fault::at(lexer.rest, "this number has a decimal comma; expected a point"));
    }
    metadata(lexer, fields, anchor)
}
