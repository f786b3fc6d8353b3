//! The budgets of a gate, and the findings of a model that exceeds them.

use maquette_scene::{Finding, Node, Pose, Scene, Severity, codes};
use serde::{Deserialize, Deserializer};

use crate::jobs::convert::shrink_options::Amount;
use crate::jobs::describe::{DescribeOptions, describe};
use crate::jobs::settings::OptionValue;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Budgets {
    bytes: Option<Amount>,
    triangles: Option<Amount>,
    draws: Option<Amount>,
    joints: Option<Amount>,
    texture_size: Option<Amount>,
    gpu_bytes: Option<Amount>,
    /// In metres, along each axis.
    min_size: Option<[f64; 3]>,
    max_size: Option<[f64; 3]>,
    extensions: Option<Vec<String>>,
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        };
        Self::parse(&text).map_err(|error| serde::de::Error::custom(error.message()))
    }
}

pub(super) fn unmeasured() -> Finding {
    Finding::new(
        Severity::Error,
        codes::OVER_BUDGET,
        "",
        "the model does not load, so it cannot be held to the budgets",
    )
}

impl Budgets {
    /// `bytes` is the size of the model's files.
    pub fn findings(&self, scene: &Scene, bytes: u64) -> Vec<Finding> {
        let (description, pose) = (describe(scene, &DescribeOptions::default()), Pose::rest(scene));
        let shown = scene.all::<Node>().filter(|(id, _)| pose.is_shown(*id)).filter_map(|(_, node)| node.mesh);
        let draws = shown.map(|mesh| scene[mesh].primitives.len() as u64).sum();
        let mut findings = Vec::new();
        let mut hold = |name: &str, place: String, found: u64, budget: Option<Amount>| {
            if let Some(Amount(most)) = budget.filter(|most| found > most.0) {
                findings.push(Finding::new(
                    Severity::Error,
                    codes::OVER_BUDGET,
                    place,
                    format!("{name} is {found}, and the budget is {most}"),
                ));
            }
        };
        hold("bytes", String::new(), bytes, self.bytes);
        hold("triangles", String::new(), description.triangles, self.triangles);
        hold("draws", String::new(), draws, self.draws);
        hold("gpu-bytes", String::new(), description.gpu_bytes.total, self.gpu_bytes);
        scene
            .skins
            .iter()
            .enumerate()
            .for_each(|(at, skin)| hold("joints", format!("skins[{at}]"), skin.joints.len() as u64, self.joints));
        for (at, image) in description.images.iter().enumerate() {
            hold(
                "texture-size",
                format!("images[{at}]"),
                image.width.max(image.height).unwrap_or(0).into(),
                self.texture_size,
            );
        }
        let size = description.bounds.map_or([0.0; 3], |bounds| bounds.size);
        for (name, limit, sign) in [("min-size", self.min_size, -1.0), ("max-size", self.max_size, 1.0)] {
            if let Some(limit) =
                limit.filter(|limit| (0..3).any(|axis| sign * (size[axis] - limit[axis]) > 1e-6 * limit[axis]))
            {
                findings.push(Finding::new(
                    Severity::Error,
                    codes::OVER_BUDGET,
                    "",
                    format!("the size is {size:?} m, and {name} is {limit:?}"),
                ));
            }
        }
        let is_allowed = |name: &String| {
            self.extensions.as_ref().is_none_or(|all| {
                all.iter().any(|pattern| wildmatch::WildMatch::new_case_insensitive(pattern).matches(name))
            })
        };
        for name in scene.asset.extensions_used.iter().filter(|name| !is_allowed(name)) {
            findings.push(Finding::new(
                Severity::Error,
                codes::EXTENSION_NOT_ALLOWED,
                "extensionsUsed",
                format!("{name} is not among the allowed extensions"),
            ));
        }
        findings
    }
}
