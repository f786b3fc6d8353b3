//! The contents of one USD file, which the text and the binary format both give. It holds only the fields that are used.

mod list_op;
pub(super) mod path;
mod value;

use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) use list_op::{Edit, Item, ListOp, TimeMap};
use maquette_scene::Error;
pub(super) use path::Name;
pub(super) use value::{Numbers, Scalar, Shape, Specifier, TextKind, Value};

use crate::context::Context;
use crate::limits::exceeded;

/// What a prim spec, a property and a field are each charged to the budget.
pub(super) const SPEC_BYTES: u64 = 256;

macro_rules! fields {
    ($($field:ident $binary:literal $($text:literal)?,)*) => {
        /// A field of a layer, a prim or a property.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Field { $($field),* }

        impl Field {
            /// Its name in the binary format.
            pub fn name(self) -> &'static str {
                match self { $(Self::$field => $binary),* }
            }

            /// The field of this name in either format.
            pub fn named(name: &str) -> Option<Self> {
                match name { $($binary $(| $text)? => Some(Self::$field),)* _ => None }
            }
        }
    };
}

fields! {
    Active "active",
    ApiSchemas "apiSchemas",
    BindMaterialAs "bindMaterialAs",
    Children "primChildren",
    Clips "clips",
    Connections "connectionPaths",
    Default "default",
    DefaultPrim "defaultPrim",
    DisplayName "displayName",
    Documentation "documentation" "doc",
    ElementSize "elementSize",
    EndTimeCode "endTimeCode",
    FramesPerSecond "framesPerSecond",
    InactiveIds "inactiveIds",
    Inherits "inheritPaths" "inherits",
    Instanceable "instanceable",
    Interpolation "interpolation",
    Kind "kind",
    LayerRelocates "layerRelocates",
    MetersPerUnit "metersPerUnit",
    Payloads "payload",
    Properties "properties",
    References "references",
    Relocates "relocates",
    Specializes "specializes",
    Specifier "specifier",
    Spline "spline",
    StartTimeCode "startTimeCode",
    SubLayerOffsets "subLayerOffsets",
    SubLayers "subLayers",
    Targets "targetPaths",
    TimeCodesPerSecond "timeCodesPerSecond",
    TimeSamples "timeSamples",
    TypeName "typeName",
    UpAxis "upAxis",
    Variability "variability",
    VariantSelection "variantSelection" "variants",
    VariantSets "variantSetNames" "variantSets",
    Weight "weight",
}

/// The fields of a spec. Many specs of a binary file share one set.
#[derive(Clone, Debug, Default)]
pub(super) struct Fields(Rc<Vec<(Field, Value)>>);

impl Fields {
    pub fn get(&self, field: Field) -> Option<&Value> {
        self.0.iter().find(|(held, _)| *held == field).map(|(_, value)| value)
    }

    pub fn number(&self, field: Field) -> Option<f64> {
        self.get(field)?.number()
    }

    pub fn text(&self, field: Field) -> Option<&Name> {
        self.get(field)?.text()
    }

    pub fn list(&self, field: Field) -> Option<&ListOp> {
        if let Value::List(list) = self.get(field)? { Some(list) } else { None }
    }

    /// It is equal for specs that share one set.
    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Field, Value)> {
        self.0.iter()
    }

    pub fn set(&mut self, field: Field, value: Value) {
        let fields = Rc::make_mut(&mut self.0);
        fields.retain(|(held, _)| *held != field);
        fields.push((field, value));
    }

    /// Sets one part of the list operation in `field`.
    pub fn edit_list(&mut self, field: Field, edit: Edit, items: Vec<Item>) {
        let list = self.list(field).cloned().unwrap_or_default();
        self.set(field, Value::List(Rc::new(list.with(edit, items))));
    }
}

/// An index into [`Layer::specs`].
pub(super) type SpecId = usize;

/// One layer's opinions about a prim, or about one of its variants.
#[derive(Debug, Default)]
pub(super) struct Spec {
    pub fields: Fields,
    pub properties: BTreeMap<Name, Fields>,
    /// Its child prims by name, and its variants under [`path::variant_key`].
    pub members: BTreeMap<Name, SpecId>,
    /// The names of its child prims, in order.
    pub children: Vec<Name>,
}

#[derive(Debug)]
pub(super) struct Layer {
    /// The first is the pseudo-root, whose fields are the layer's own.
    pub specs: Vec<Spec>,
}

impl Layer {
    pub const ROOT: SpecId = 0;

    pub fn new() -> Self {
        Self { specs: vec![Spec::default()] }
    }

    pub fn fields(&self) -> &Fields {
        &self.specs[Self::ROOT].fields
    }

    pub fn time_codes_per_second(&self) -> f64 {
        let stated = |field| self.fields().number(field).filter(|rate| rate.is_normal() && *rate > 0.0);
        stated(Field::TimeCodesPerSecond).or_else(|| stated(Field::FramesPerSecond)).unwrap_or(24.0)
    }

    /// The child prim or the variant of `parent` that is called `name`. It is added if it is not there.
    pub fn member(&mut self, parent: SpecId, name: Name) -> SpecId {
        let (next, parent) = (self.specs.len(), &mut self.specs[parent]);
        let id = *parent.members.entry(name.clone()).or_insert(next);
        if id == next {
            parent.children.extend((!name.starts_with('{')).then_some(name));
            self.specs.push(Spec::default());
        }
        id
    }

    /// As [`Layer::member`], within the limits.
    pub fn limited_member(&mut self, parent: SpecId, name: Name, context: &Context) -> Result<SpecId, Error> {
        allow_items("prims", self.specs.len() as u64, context)?;
        context.budget.spend(3 * SPEC_BYTES)?;
        Ok(self.member(parent, name))
    }
}

pub(super) fn allow_items(what: &str, count: u64, context: &Context) -> Result<usize, Error> {
    let limit = context.limits.items as u64;
    if count > limit { Err(exceeded(what, count, "items", limit)) } else { Ok(count as usize) }
}
