//! The one place where a scene's tables are checked.
//!
//! What has one obvious meaning is repaired and reported, under the Khronos validator's code where it has one.
//! Anything else is an error. Work is proportional to the tables and to the distinct streams of indices and keys;
//! vertex values are never read.

mod clips;
mod looks;
mod meshes;
mod nodes;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::{Component, Error, Finding, Format, Id, SceneData, Severity, Stream, codes};

/// How many findings of one code are told apart before the rest are only counted.
const MOST_OF_A_KIND: usize = 16;

pub(crate) fn check(data: &mut SceneData) -> Result<(), Error> {
    let mut report = Report(std::mem::take(&mut data.findings));
    looks::check(data, &mut report)?;
    meshes::check(data, &mut report)?;
    let parents = nodes::check(data, &mut report)?;
    clips::check(data, &mut report);
    nodes::arrange(data, &parents, &mut report)?;
    if !data.origin.iter().all(|number| number.is_finite()) {
        return Err(Error::new(format!("is {:?}; expected finite numbers", data.origin)).at("origin"));
    }
    data.findings = report.folded();
    if !data.unknown_extensions().is_empty() {
        // Writers copy these from the source, since they keep every index.
        let is_copied = |code: &str| matches!(code, codes::CHANNEL_DROPPED | codes::MESH_PRIMITIVE_NO_POSITION);
        data.findings.iter_mut().filter(|finding| is_copied(&finding.code)).for_each(|finding| finding.lost = false);
    }
    Ok(())
}

struct Report(Vec<Finding>);

impl Report {
    /// A breach of the specification that was mended.
    #[cold]
    fn repaired(&mut self, code: &'static str, place: String, message: impl Into<String>) {
        Finding::new(Severity::Error, code, place, message).fold_into(&mut self.0);
    }

    /// A violation of the specification that was resolved by leaving something out.
    #[cold]
    fn removed(&mut self, code: &'static str, place: String, message: impl Into<String>) {
        Finding::new(Severity::Error, code, place, message).with_loss().fold_into(&mut self.0);
    }

    #[cold]
    fn warn(&mut self, code: &'static str, place: String, message: impl Into<String>) {
        Finding::new(Severity::Warning, code, place, message).fold_into(&mut self.0);
    }

    fn folded(self) -> Vec<Finding> {
        let mut kinds = FxHashMap::<(Cow<'static, str>, Severity, bool), Vec<usize>>::default();
        let mut kept: Vec<Finding> = Vec::new();
        for finding in self.0 {
            let kind = kinds.entry((finding.code.clone(), finding.severity, finding.lost)).or_default();
            let same = kind.iter().find(|&&at| kept[at].place == finding.place && kept[at].message == finding.message);
            match same.or(kind.get(MOST_OF_A_KIND - 1)) {
                Some(&at) => kept[at].count = kept[at].count.saturating_add(finding.count),
                None => {
                    kind.push(kept.len());
                    kept.push(finding);
                }
            }
        }
        kept
    }
}

/// Refuses an id that is past the end of `table`, which has `len` items.
#[inline]
fn require<T>(id: Option<Id<T>>, table: &str, len: usize, place: impl FnOnce() -> String) -> Result<(), Error> {
    match id {
        Some(id) if id.index() >= len => {
            let message = format!("names {table}[{}], but there are {len}", id.index());
            Err(Error::new(message).at(place()).with_code(codes::UNRESOLVED_REFERENCE))
        }
        _ => Ok(()),
    }
}

type Identity = (usize, usize, u32, u32, Format);

/// Remembers what was worked out for long streams, which a file may name any number of times.
struct Memo<T>(FxHashMap<Identity, (Stream, T)>);

impl<T: Clone> Memo<T> {
    fn new() -> Self {
        Self(FxHashMap::default())
    }

    #[inline]
    fn of(&mut self, stream: &Stream, work: impl FnOnce(&Stream) -> T) -> T {
        if stream.len() * stream.format().size() <= 512 {
            return work(stream);
        }
        // The stream is kept so that no other can come to have its address.
        self.0.entry(stream.identity()).or_insert_with(|| (stream.clone(), work(stream))).1.clone()
    }
}

fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().fold(true, |finite, number| finite & number.is_finite())
}

/// Whether every number of `stream` is finite.
fn is_finite(stream: &Stream) -> bool {
    let repeated = if stream.stride() == 0 { stream.slice(0, 1) } else { None };
    stream.format().component != Component::F32 || all_finite(&repeated.as_ref().unwrap_or(stream).flat_floats())
}
