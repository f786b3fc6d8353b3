//! Collects the validator's findings.

use std::fmt::Display;

use maquette_scene::{Finding, Severity, sort};
use rustc_hash::FxHashMap;

/// The number of findings with the same code that are listed individually. Further ones are only counted.
const MOST_OF_A_KIND: usize = 3;

/// Collects findings and merges repeats. Messages are formatted only for the findings that are kept.
#[derive(Default)]
pub(crate) struct Findings {
    pub list: Vec<Finding>,
    /// For each code, the number of findings kept and the index of the last one in `list`.
    kinds: FxHashMap<&'static str, (usize, usize)>,
}

impl Findings {
    #[cold]
    pub fn add(&mut self, severity: Severity, code: &'static str, place: &dyn Display, message: &dyn Display) {
        let (kept, last) = self.kinds.entry(code).or_default();
        if *kept == MOST_OF_A_KIND {
            self.list[*last].count += 1;
        } else {
            (*kept, *last) = (*kept + 1, self.list.len());
            self.list.push(Finding::new(severity, code, brief(place), brief(message)));
        }
    }

    pub fn error(&mut self, code: &'static str, place: impl Display, message: impl Display) {
        self.add(Severity::Error, code, &place, &message);
    }

    pub fn warning(&mut self, code: &'static str, place: impl Display, message: impl Display) {
        self.add(Severity::Warning, code, &place, &message);
    }

    pub fn absorb(&mut self, other: Self) {
        let mut kinds: Vec<_> = other.kinds.into_iter().collect();
        sort::by_key(&mut kinds, |(_, (_, last))| *last);
        for (code, _) in kinds {
            for finding in other.list.iter().filter(|finding| finding.code == code) {
                self.add(finding.severity, code, &finding.place, &finding.message);
                self.list[self.kinds[code].1].count += finding.count - 1;
            }
        }
    }
}

/// Truncates text to 300 characters, because a value quoted from a file can be arbitrarily long.
pub(crate) fn brief(text: &dyn Display) -> String {
    let mut text = text.to_string();
    if let Some((end, _)) = text.char_indices().nth(300) {
        text.replace_range(end.., "...");
    }
    text
}

/// The top-level array and index of a JSON path: `("nodes", 3)` for `nodes[3].scale`.
pub(crate) fn object_at(place: &str) -> Option<(&'static str, usize)> {
    let (table, rest) = place.split_once('[')?;
    let known = [
        "accessors",
        "animations",
        "bufferViews",
        "cameras",
        "images",
        "materials",
        "meshes",
        "nodes",
        "scenes",
        "skins",
        "textures",
    ];
    Some((known.into_iter().find(|known| *known == table)?, rest.split_once(']')?.0.parse().ok()?))
}
