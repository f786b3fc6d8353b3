//! The values of attributes whose animation a scene cannot hold. Each gives its value in the rest pose.

use super::{Attribute, Prim, When};
use crate::formats::usd::layer::{Name, Numbers, Value};

impl<'s> Prim<'s> {
    pub fn rest(self) -> When {
        When::Rest(self.tree.start_time_code)
    }

    /// Reports content of this prim that is missing from the result, or only approximated there.
    pub fn not_carried(self, message: impl Into<String>) {
        self.tree.findings.not_carried(self.path(), message);
    }

    /// The attribute `name`. If it is animated, that is reported.
    pub fn still(self, name: &str) -> Option<Attribute<'s>> {
        let attribute = self.attribute(name)?;
        if attribute.varies() {
            self.not_carried(format!("the animation of {name} was left out"));
        }
        Some(attribute)
    }

    fn value(self, name: &str) -> Option<&'s Value> {
        self.still(name)?.held(self.rest())
    }

    pub fn numbers(self, name: &str) -> Option<&'s Numbers> {
        self.value(name)?.numbers()
    }

    /// The first `N` numbers of the attribute `name`, if they are finite.
    pub fn vector<const N: usize>(self, name: &str) -> Option<[f64; N]> {
        self.numbers(name)?.element(0).filter(|numbers| numbers.iter().all(|number| number.is_finite()))
    }

    pub fn number(self, name: &str) -> Option<f64> {
        self.vector(name).map(|[number]| number)
    }

    pub fn text(self, name: &str) -> Option<&'s str> {
        self.value(name)?.text().map(|text| &**text)
    }

    pub fn texts(self, name: &str) -> Option<&'s [Name]> {
        self.value(name)?.texts().map(|texts| &**texts)
    }

    /// The first target of the relationship `name`, on this prim or on the nearest ancestor that has it.
    pub fn inherited_target(self, name: &str) -> Option<Self> {
        let (owner, targets) = self.ancestry().find_map(|prim| Some((prim, prim.targets(name)?)))?;
        owner.resolve(name, targets.first()?)
    }
}
