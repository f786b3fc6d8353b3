//! Packs the models of a batch into WebDataset shards.
//!
//! A shard holds a fixed run of the models in their order, so its contents do not depend on which model ends first. The
//! worker writes each model as a tar file of its own. When all models of a shard have ended, those pieces are joined
//! with what is still current of the old shard, and only then do their lines go into the report.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use maquette_io::{Naming, OutputFile, Stamp};
use maquette_scene::Error;
use serde_json::{Value, json};

use super::line::Line;
use super::listing::Entry;
use super::report::Lines;
use crate::jobs::guard;
use crate::jobs::written::Written;

/// The extension of a shard, which is also the `format` of its models' lines.
pub(super) const FORMAT: &str = "tar";
/// The empty blocks that end a tar file.
const TAR_END: [u8; 1024] = [0; 1024];

fn shard_name(number: usize) -> String {
    format!("shard-{number:06}.{FORMAT}")
}

fn pieces_name(number: usize) -> String {
    format!(".{}.pieces", shard_name(number))
}

/// Gives each of `entries` its shard, and that shard as its result.
pub(super) fn assign(entries: &mut [Entry], per_shard: usize) {
    entries.iter_mut().enumerate().for_each(|(index, entry)| entry.shard = Some(index / per_shard));
}

/// A model of a shard that is not packed yet.
enum Member {
    /// The worker has it, or will.
    Awaited,
    /// The old shard holds it, as this line says.
    Kept(Value),
    /// Its piece is written, and this is its line.
    Drawn(Value),
}

struct Shard {
    /// By name, each with its place in the shard's order.
    members: BTreeMap<String, (usize, Member)>,
    /// The shard's file as it was when the run began.
    old: Option<Stamp>,
}

#[derive(Default)]
pub(super) struct Shards {
    folder: PathBuf,
    open: BTreeMap<usize, Shard>,
    /// The shards of earlier runs that lie beyond this run's last, and the proof of each.
    surplus: Written,
}

impl Shards {
    /// Plans the shards of `entries`, which are all models of the run. It fails if that would replace a file that no run
    /// wrote, or a shard with a model that this run lacks.
    pub fn new(folder: &Path, entries: &[Entry], earlier: &Lines, overwrite: bool) -> Result<Self, Error> {
        let names: HashSet<_> = entries.iter().map(|entry| &*entry.name).collect();
        let planned: BTreeSet<_> = entries.iter().filter_map(|entry| entry.shard).map(shard_name).collect();
        let (mut own, mut foreign) = (Written::default(), BTreeMap::new());
        for line in earlier.all().filter(|line| line.ok && line.format() == FORMAT) {
            let (mut written, Some(name)) = (line.written(folder), line.outputs.first()) else { continue };
            if written.holds(folder, &folder.join(name)) {
                own.0.append(&mut written.0);
                if !names.contains(&*line.file) {
                    foreign.insert(name.clone(), line.file);
                }
            }
        }
        for name in planned.iter().filter(|_| !overwrite) {
            let path = folder.join(name);
            if let Some(model) = foreign.get(name) {
                return Err(guard::refused(&path, &format!("holds {model}, a model that this run lacks")));
            } else if path.is_file() && !own.0.contains_key(name) && !folder.join(format!(".{name}.pieces")).is_dir() {
                // Pieces are left where a run was killed between writing a shard and reporting it.
                return Err(guard::refused(&path, "no earlier run wrote, or which was changed since"));
            }
        }
        own.0.retain(|name, _| !planned.contains(name) && (overwrite || !foreign.contains_key(name)));
        Ok(Self { folder: folder.into(), open: BTreeMap::new(), surplus: own })
    }

    /// Whether `line` says that its model is in the right shard, and that shard is unchanged.
    pub fn holds(&self, entry: &Entry, line: &Line) -> bool {
        let path = self.folder.join(entry.shard.map(shard_name).unwrap_or_default());
        line.shard_range.is_some() && line.written(&self.folder).holds(&self.folder, &path)
    }

    /// Adds the next model in order. `kept` is its earlier line, if that is current.
    pub fn expect(&mut self, entry: &Entry, kept: Option<Value>) {
        let Some(number) = entry.shard else { return };
        let fresh = || Shard { members: BTreeMap::new(), old: Stamp::of(self.folder.join(shard_name(number))) };
        let members = &mut self.open.entry(number).or_insert_with(fresh).members;
        members.insert(entry.name.clone(), (members.len(), kept.map_or(Member::Awaited, Member::Kept)));
    }

    /// Where the worker is to write `entry`, below the output folder.
    pub fn piece(&self, entry: &Entry) -> Option<PathBuf> {
        let (place, _) = self.open.get(&entry.shard?)?.members.get(&entry.name)?;
        Some(Path::new(&pieces_name(entry.shard?)).join(format!("{place}.{FORMAT}")))
    }

    /// Takes the line of a model that has ended, and points its `outputs` to its shard.
    pub fn take(&mut self, entry: &Entry, line: &mut Value) {
        let Some((number, shard)) = entry.shard.and_then(|number| Some((number, self.open.get_mut(&number)?))) else {
            return;
        };
        if line["ok"] == true {
            line["outputs"] = json!([shard_name(number)]);
            shard.members.entry(entry.name.clone()).and_modify(|(_, member)| *member = Member::Drawn(line.clone()));
        } else {
            shard.members.remove(&entry.name);
        }
    }

    /// The shards that are not packed yet.
    pub fn numbers(&self) -> Vec<usize> {
        self.open.keys().copied().collect()
    }

    /// Writes the shard if all its models have ended, and hands the line of each to `report`.
    pub fn pack(&mut self, number: usize, report: impl FnMut(&Value) -> Result<(), Error>) -> Result<(), Error> {
        let is_ready = |shard: &Shard| !shard.members.values().any(|(_, member)| matches!(member, Member::Awaited));
        let Some(shard) = self.open.extract_if(number..=number, |_, shard| is_ready(shard)).next() else {
            return Ok(());
        };
        let (path, pieces) = (self.folder.join(shard_name(number)), self.folder.join(pieces_name(number)));
        let (old, mut members): (_, Vec<_>) = (shard.1.old, shard.1.members.into_values().collect());
        members.sort_by_key(|(place, _)| *place);
        let kept_bytes = |(_, member): &(usize, Member)| {
            if let Member::Kept(line) = member { line["shard_range"][1].as_u64() } else { None }
        };
        let kept: Option<u64> = members.iter().map(kept_bytes).sum();
        if Stamp::of(&path) != old {
            return Err(guard::refused(&path, "another run has written meanwhile"));
        } else if kept
            .is_none_or(|bytes| bytes + TAR_END.len() as u64 != old.map_or(TAR_END.len() as u64, |old| old.bytes))
        {
            guard::make_folder(&pieces)?;
            let mut lines = join(&path, &pieces, members)?;
            let written = json!(Written::of(&self.folder, [&*path]));
            lines.iter_mut().for_each(|line| line["written"] = written.clone());
            lines.iter().try_for_each(report)?;
        }
        // Only pieces are in that folder, and a link at its name is removed itself.
        let _ = std::fs::remove_dir_all(&pieces);
        Ok(())
    }

    pub fn remove_surplus(&self) -> Result<(), Error> {
        self.surplus.remove_stale(&self.folder, &Written::default())
    }
}

/// Writes the shard at `path`, or removes it if it has no members, and gives their lines.
fn join(path: &Path, pieces: &Path, members: Vec<(usize, Member)>) -> Result<Vec<Value>, Error> {
    if members.is_empty() {
        let unremovable = |cause| Error::new(format!("cannot be removed: {cause}")).in_file(path.display());
        return std::fs::remove_file(path).map(|()| Vec::new()).map_err(unremovable);
    }
    let (output, mut lines, mut offset) = (OutputFile::new(path, Naming::Derived)?, Vec::new(), 0);
    let mut writer = output.writer()?;
    let copy = move || -> io::Result<Vec<Value>> {
        for (place, member) in members {
            let (mut line, mut source, start, length) = match member {
                Member::Awaited => continue,
                Member::Kept(line) => {
                    let [start, length] = [0, 1].map(|at| line["shard_range"][at].as_u64().unwrap_or(0));
                    (line, File::open(path)?, start, length)
                }
                Member::Drawn(line) => {
                    let piece = File::open(pieces.join(format!("{place}.{FORMAT}")))?;
                    let length = piece.metadata()?.len().saturating_sub(TAR_END.len() as u64);
                    (line, piece, 0, length)
                }
            };
            source.seek(SeekFrom::Start(start))?;
            if io::copy(&mut source.take(length), &mut writer)? < length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            line["shard_range"] = json!([offset, length]);
            offset += length;
            lines.push(line);
        }
        writer.write_all(&TAR_END).and_then(|()| writer.flush()).map(|()| lines)
    };
    let lines = copy().map_err(|cause| output.error(&cause))?;
    output.commit().map(|()| lines)
}
