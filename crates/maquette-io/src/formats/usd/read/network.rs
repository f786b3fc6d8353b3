//! Follows the connections of a shading network, through node graphs and the inputs of materials.

use crate::formats::usd::layer::{Value, path};
use crate::formats::usd::stage::{Attribute, Prim};

/// More connections in a row than this are taken for a cycle.
const LONGEST_CONNECTION: usize = 32;

/// What feeds an input. It can have both: the value stands in if the shader cannot be read.
#[derive(Clone, Copy, Default)]
pub(super) struct Input<'s> {
    /// A shader, and the channel that its output is, if that is one of `r`, `g`, `b` and `a`.
    pub source: Option<(Shader<'s>, Option<usize>)>,
    value: Option<(Attribute<'s>, &'s Value)>,
}

impl<'s> Input<'s> {
    /// Resolves the property `name` of `prim`, which may be an output of a material too.
    pub fn of(mut prim: Prim<'s>, name: &str) -> Self {
        let (mut input, mut name) = (Self::default(), name.to_owned());
        for _ in 0..LONGEST_CONNECTION {
            let value = prim.still(&name).and_then(|attribute| Some((attribute, attribute.held(prim.rest())?)));
            input.value = value.or(input.value);
            let Some(target) = prim.targets(&name).and_then(|targets| targets.into_iter().next()) else { return input };
            let Some(next) = prim.resolve(&name, &target) else { return input };
            (prim, name) = (next, path::split_property(&target).1.to_owned());
            if prim.type_name() == "Shader" && !name.starts_with("inputs:") {
                let channel =
                    ["r", "g", "b", "a"].into_iter().position(|channel| name.strip_prefix("outputs:") == Some(channel));
                return Self { source: Some((Shader(prim), channel)), ..input };
            }
        }
        prim.not_carried(format!("the connections of {name} form a cycle, and were left out"));
        input
    }

    /// Its first `N` numbers, if they are finite. A single number stands for all.
    pub fn numbers<const N: usize>(&self) -> Option<[f32; N]> {
        let numbers = self.value?.1.numbers()?;
        let element =
            numbers.element::<N>(0).or_else(|| numbers.at(0).filter(|_| numbers.width() == 1).map(|one| [one; N]))?;
        Some(element.map(|number| number as f32)).filter(|numbers| numbers.iter().all(|number| number.is_finite()))
    }

    pub fn number(&self) -> Option<f32> {
        self.numbers().map(|[number]| number)
    }

    pub fn text(&self) -> Option<&'s str> {
        self.value?.1.text().map(|text| &**text)
    }

    pub fn attribute(&self) -> Option<Attribute<'s>> {
        self.value.map(|(attribute, _)| attribute)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Shader<'s>(pub Prim<'s>);

impl<'s> Shader<'s> {
    pub fn id(self) -> &'s str {
        self.0.text("info:id").unwrap_or_default()
    }

    /// Whether it is the preview shader `name` of any type, or MaterialX's version of that.
    pub fn is(self, name: &str) -> bool {
        self.id().trim_start_matches("ND_").split('_').next() == Some(name)
    }

    pub fn input(self, name: &str) -> Input<'s> {
        Input::of(self.0, &format!("inputs:{name}"))
    }

    /// The name of the primvar, if it reads one.
    pub fn primvar(self) -> Option<&'s str> {
        self.is("UsdPrimvarReader").then(|| self.input("varname").text().unwrap_or_default())
    }

    pub fn report_unknown(self) {
        let id = Some(self.id()).filter(|id| !id.is_empty()).unwrap_or(self.0.name());
        self.0.not_carried(format!("the shader {id} was left out; only UsdPreviewSurface and its companions are read"));
    }
}
