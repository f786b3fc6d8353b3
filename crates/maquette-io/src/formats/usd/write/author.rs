//! Adds prims and properties to a layer, with names that USD allows.

use std::collections::BTreeMap;

use glam::DMat4;
use maquette_scene::{Blob, Error};
use rustc_hash::FxHashMap;

use crate::formats::usd::layer::{
    Edit, Field, Fields, Item, Layer, Name, Numbers, SPEC_BYTES, Scalar, Shape, SpecId, Specifier, TextKind, Value,
    path,
};
use crate::limits::Budget;

#[derive(Clone)]
pub(super) struct Prim {
    spec: SpecId,
    pub path: String,
}

impl Prim {
    pub fn pseudo_root() -> Self {
        Self { spec: Layer::ROOT, path: "/".into() }
    }

    pub fn name(&self) -> &str {
        path::split_name(&self.path).1
    }
}

/// Makes names into identifiers that differ from each other.
#[derive(Default)]
pub(super) struct Names(FxHashMap<String, usize>);

impl Names {
    pub fn unique(&mut self, wanted: &str) -> String {
        let letters = wanted.chars().take(100).map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
        let lead = (!wanted.starts_with(|first: char| !first.is_ascii_digit())).then_some('_');
        let stem = String::from_iter(lead.into_iter().chain(letters));
        let mut name = stem.clone();
        while self.0.contains_key(&name) {
            let repeats = self.0.entry(stem.clone()).and_modify(|repeats| *repeats += 1).or_default();
            name = format!("{stem}_{repeats}");
        }
        self.0.insert(name.clone(), 0);
        name
    }
}

pub(super) struct Author<'a> {
    layer: Layer,
    names: FxHashMap<SpecId, Names>,
    pub budget: &'a Budget,
}

impl<'a> Author<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { layer: Layer::new(), names: FxHashMap::default(), budget }
    }

    /// Adds a prim that is called `name`, or else `fallback`. A name that had to change is kept as the display name.
    pub fn define(
        &mut self,
        parent: &Prim,
        type_name: &str,
        name: Option<&str>,
        fallback: &str,
    ) -> Result<Prim, Error> {
        self.budget.spend(8 * SPEC_BYTES + parent.path.len() as u64)?;
        let name = name.filter(|name| !name.is_empty());
        let identifier = self.names.entry(parent.spec).or_default().unique(name.unwrap_or(fallback));
        let prim = Prim {
            spec: self.layer.member(parent.spec, identifier.as_str().into()),
            path: path::child(&parent.path, &identifier),
        };
        self.set_field(&prim, Field::Specifier, Value::Specifier(Specifier::Def));
        self.set_field(&prim, Field::TypeName, token(type_name));
        if let Some(name) = name.filter(|name| *name != identifier) {
            self.set_field(&prim, Field::DisplayName, string(name));
        }
        Ok(prim)
    }

    pub fn set_field(&mut self, prim: &Prim, field: Field, value: Value) {
        self.layer.specs[prim.spec].fields.set(field, value);
    }

    pub fn apply_schemas(&mut self, prim: &Prim, schemas: &[&str]) {
        let items = schemas.iter().map(|&schema| Item::new(schema)).collect();
        self.layer.specs[prim.spec].fields.edit_list(Field::ApiSchemas, Edit::Prepend, items);
    }

    pub fn properties(&mut self, prim: &Prim) -> Properties<'_> {
        Properties(&mut self.layer.specs[prim.spec].properties)
    }

    pub fn into_layer(self) -> Layer {
        self.layer
    }
}

pub(super) type PropertyMap = BTreeMap<Name, Fields>;

/// The properties of one prim. A declaration is as in the text format, such as `uniform token[] joints`.
pub(super) struct Properties<'a>(pub &'a mut PropertyMap);

impl Properties<'_> {
    pub fn declare(&mut self, declaration: &str) -> &mut Fields {
        let mut words = declaration.rsplit(' ');
        let fields = self.0.entry(words.next().unwrap_or_default().into()).or_default();
        fields.set(Field::TypeName, token(words.next().unwrap_or_default()));
        fields.set(Field::Variability, Value::from_number(Scalar::I32, (words.next() == Some("uniform")).into()));
        fields
    }

    pub fn set(&mut self, declaration: &str, value: Value) {
        self.declare(declaration).set(Field::Default, value);
    }

    /// Sets a value for each point, or with a `size` above one, so many values for each.
    pub fn set_for_points(&mut self, declaration: &str, value: Value, size: usize) {
        let fields = self.declare(declaration);
        fields.set(Field::Default, value);
        fields.set(Field::Interpolation, token("vertex"));
        if size > 1 {
            fields.set(Field::ElementSize, Value::from_number(Scalar::I32, size as f64));
        }
    }

    pub fn animate(&mut self, declaration: &str, codes: &[f64], value: impl FnMut(usize) -> Value) {
        let samples = codes.iter().copied().zip((0..codes.len()).map(value)).collect();
        self.declare(declaration).set(Field::TimeSamples, Value::from_samples(samples));
    }

    pub fn connect(&mut self, declaration: &str, source: &Prim, output: &str) {
        let items = vec![Item::new(format!("{}.outputs:{output}", source.path))];
        self.declare(declaration).edit_list(Field::Connections, Edit::Explicit, items);
    }

    pub fn relate<'p>(&mut self, name: &str, targets: impl IntoIterator<Item = &'p Prim>) {
        let fields = self.0.entry(name.into()).or_default();
        fields.set(Field::Variability, Value::from_number(Scalar::I32, 1.0));
        fields.edit_list(
            Field::Targets,
            Edit::Explicit,
            targets.into_iter().map(|prim| Item::new(&*prim.path)).collect(),
        );
    }
}

pub(super) fn token(text: &str) -> Value {
    Value::Text(TextKind::Token, text.into())
}

pub(super) fn string(text: &str) -> Value {
    Value::Text(TextKind::String, text.into())
}

pub(super) fn tokens<T: Into<Name>>(texts: impl IntoIterator<Item = T>) -> Value {
    Value::Texts(texts.into_iter().map(Into::into).collect())
}

/// One number or vector of the given type.
pub(super) fn vector(scalar: Scalar, parts: &[f32]) -> Value {
    Value::Numbers(Numbers::new(scalar, Shape::Vector(parts.len() as u8), false, parts.iter().map(|&part| part.into())))
}

pub(super) fn floats(parts: &[f32]) -> Value {
    vector(Scalar::F32, parts)
}

pub(super) fn float_array<const N: usize>(elements: Vec<[f32; N]>) -> Value {
    let bytes = Blob::from_values(elements.into_flattened());
    Value::Numbers(Numbers { scalar: Scalar::F32, shape: Shape::Vector(N as u8), is_array: true, bytes })
}

pub(super) fn int_array(elements: Vec<u32>) -> Value {
    Value::Numbers(Numbers {
        scalar: Scalar::I32,
        shape: Shape::Vector(1),
        is_array: true,
        bytes: Blob::from_values(elements),
    })
}

pub(super) fn matrices(is_array: bool, matrices: impl IntoIterator<Item = DMat4>) -> Value {
    let numbers = matrices.into_iter().flat_map(|matrix| matrix.to_cols_array());
    Value::Numbers(Numbers::new(Scalar::F64, Shape::Matrix(4), is_array, numbers))
}
