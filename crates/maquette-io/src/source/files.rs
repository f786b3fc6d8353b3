//! The one rule for which other files a model may read, and the fetching of those files.
//!
//! A path is relative, passes through no hidden name, and stays inside what its [`Source`] reaches. A file that is named
//! as an image must be one. Only an image that a material uses is searched for, and every substitution is reported.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use maquette_scene::{Blob, Error, Finding, Image, Severity, codes};
use rustc_hash::FxHashMap;

use super::fetch::Fetch;
use super::folder::{Access, Folder};
use super::interface::{Source, hidden};
use super::path::{file_name, fold, is_absolute, is_hidden, normalize};
use super::search::{Reach, Search, Spellings};
use crate::codecs::images::why_not_an_image;
use crate::options::Loader;

/// The files around one model.
pub(crate) struct Files<'a> {
    loader: &'a Loader,
    model_name: &'a str,
    source: &'a dyn Source,
    texture_folders: Vec<Box<dyn Source>>,
    search: OnceLock<Search>,
    spellings: Mutex<Spellings>,
    /// A file that is named many times is read once.
    cache: Mutex<FxHashMap<(usize, String), Blob>>,
}

impl<'a> Files<'a> {
    pub fn new(loader: &'a Loader, source: &'a dyn Source, model_name: &'a str) -> Self {
        let folder = |path: &PathBuf| {
            Box::new(Folder::new(path, None, Access::Read, loader.input_log.clone())) as Box<dyn Source>
        };
        Self {
            loader,
            model_name,
            source,
            texture_folders: loader.texture_folders.iter().map(folder).collect(),
            search: OnceLock::new(),
            spellings: Mutex::default(),
            cache: Mutex::default(),
        }
    }

    /// Source 0 is the model's own, and the texture folders follow.
    fn source(&self, number: usize) -> &dyn Source {
        if number == 0 { self.source } else { &*self.texture_folders[number - 1] }
    }

    fn read(&self, source: usize, path: &str) -> io::Result<Blob> {
        if path.split('/').any(|part| is_hidden(part.as_bytes())) {
            return Err(hidden());
        }
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (source, path.to_owned());
        if let Some(bytes) = cache().get(&key) {
            return Ok(bytes.clone());
        }
        let bytes = self.source(source).read(path, self.loader.limits.file_bytes)?;
        self.loader.limits.allow_file(bytes.len() as u64).map_err(io::Error::other)?;
        cache().insert(key, bytes.clone());
        Ok(bytes)
    }

    /// The stated path as the model's own source spells it.
    fn respelt(&self, stated: &str) -> Option<String> {
        let path = Some(normalize(stated)).filter(|_| !is_absolute(stated))?;
        self.spellings.lock().unwrap_or_else(PoisonError::into_inner).find(self.source, &path)
    }

    /// The source and path of the best substitute for the image `stated`.
    fn substitute(&self, stated: &str) -> Option<(usize, String)> {
        self.respelt(stated).map(|path| (0, path)).or_else(|| {
            let search = self.search.get_or_init(|| {
                let reach = |number| if number > 0 || self.loader.root.is_some() { Reach::All } else { Reach::Usual };
                let sources = (0..=self.texture_folders.len()).map(|number| (self.source(number), reach(number)));
                Search::new(sources, self.model_name)
            });
            search.image(stated).map(|(source, path)| (source, path.to_owned()))
        })
    }

    /// How a message names a file of one of the sources.
    fn display(&self, (source, path): (usize, String)) -> String {
        match source.checked_sub(1) {
            Some(number) => self.loader.texture_folders[number].join(path).display().to_string(),
            None => path,
        }
    }

    /// What a search for `stated` gives, as [`Inputs::searches`](crate::Inputs::searches) records it.
    pub fn search_result(&self, stated: &str) -> Option<String> {
        self.substitute(stated).map(|found| self.display(found))
    }

    fn log_search(&self, stated: &str) {
        let Some(log) = &self.loader.input_log else { return };
        // What is found inside an archive cannot change unless the archive does.
        if self.source.is_on_disk() || self.substitute(stated).is_none_or(|(source, _)| source > 0) {
            log.add_search(stated, self.search_result(stated));
        }
    }
}

impl Fetch for Files<'_> {
    /// The first of `paths` that is there as written, however its accents are encoded. The error is the most
    /// informative one.
    fn read_exactly(&self, paths: &[&str]) -> io::Result<(String, Blob)> {
        let mut failure = io::Error::new(io::ErrorKind::NotFound, "there is no such file");
        for stated in paths.iter().filter(|path| !path.is_empty()) {
            let path = normalize(stated);
            let outcome = match stated.split_once("://") {
                Some(("http" | "https" | "ftp", _)) => Err(io::Error::other("nothing is fetched from a network")),
                _ if is_absolute(stated) => Err(io::Error::other("an absolute path is never opened")),
                _ => self.read(0, &path),
            };
            match outcome {
                Ok(bytes) => return Ok((path, bytes)),
                Err(error) if failure.kind() == io::ErrorKind::NotFound && error.kind() != failure.kind() => {
                    failure = error;
                }
                Err(_) => {}
            }
        }
        for stated in paths.iter().filter(|path| !path.is_ascii()) {
            let same_case = |path: &String| {
                let capitals = |text: &str| text.chars().filter(|letter| letter.is_uppercase()).count();
                capitals(path) == capitals(&normalize(stated))
            };
            if let Some(path) = self.respelt(stated).filter(same_case)
                && let Ok(bytes) = self.read(0, &path)
            {
                self.log_search(stated);
                return Ok((path, bytes));
            }
        }
        Err(failure)
    }

    /// A file that the model cannot do without. `paths` are readings of one name, the likeliest first.
    fn fetch_file(&self, paths: &[&str], place: &str, findings: &mut Vec<Finding>) -> Result<Blob, Error> {
        let failure = match self.read_exactly(paths) {
            Ok((_, bytes)) => return Ok(bytes),
            Err(failure) => failure,
        };
        for stated in paths {
            if let Some(path) = self.respelt(stated)
                && let Ok(bytes) = self.read(0, &path)
            {
                self.log_search(stated);
                let message = format!("\"{stated}\" is not there; used \"{path}\", which differs in letter case");
                findings.push(Finding::new(Severity::Warning, codes::FILE_SUBSTITUTED, place, message));
                return Ok(bytes);
            }
        }
        let stated = paths.first().unwrap_or(&"");
        Err(Error::new(format!("cannot read \"{stated}\": {failure}")).at(place).with_code(codes::IO_ERROR))
    }

    /// Fills in `image.encoded` and `image.path` from the first of `paths` that is there. If none is and a material
    /// uses the image, a substitute is searched for. An absolute path is only a hint of the name.
    ///
    /// It fails only if the file could not be read for lack of memory, since a picture without it would look right.
    fn fetch_image(
        &self,
        image: &mut Image,
        paths: &[&str],
        is_used: bool,
        place: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<(), Error> {
        let stated = *paths.iter().find(|path| !path.is_empty()).unwrap_or(&"");
        let mut report = |severity, code, message| findings.push(Finding::new(severity, code, place, message));
        let mut found = self.read_exactly(paths);
        for wanted in paths.iter().filter(|_| is_used) {
            if found.as_ref().map_or_else(|failure| failure.kind() == io::ErrorKind::OutOfMemory, |_| true) {
                break;
            }
            self.log_search(wanted);
            let Some((source, path)) = self.substitute(wanted) else { continue };
            match self.read(source, &path) {
                Ok(bytes) => {
                    let path = self.display((source, path));
                    // An artist's own absolute path is expected to be stale, so finding its file is no surprise.
                    let is_expected = is_absolute(stated) && fold(file_name(&path)) == fold(file_name(stated));
                    let severity = if is_expected { Severity::Info } else { Severity::Warning };
                    report(
                        severity,
                        codes::IMAGE_SUBSTITUTED,
                        format!("the image \"{stated}\" is not there; used \"{path}\""),
                    );
                    found = Ok((path, bytes));
                }
                Err(failure) if failure.kind() == io::ErrorKind::OutOfMemory => found = Err(failure),
                Err(_) => {}
            }
        }
        match found {
            Ok((path, bytes)) => {
                match why_not_an_image(&bytes) {
                    Some(why) => {
                        let message = format!("left out \"{path}\": {why}; materials keep their plain colour");
                        report(Severity::Warning, codes::IMAGE_UNDECODABLE, message);
                    }
                    None => image.encoded = Some(bytes),
                }
                image.path = Some(path);
            }
            Err(failure) if failure.kind() == io::ErrorKind::OutOfMemory => {
                let message = format!("there is not enough memory to read \"{stated}\"");
                return Err(Error::new(message).at(place).with_code(codes::OUT_OF_MEMORY));
            }
            Err(failure) => {
                let folders = self.loader.root.iter().chain(&self.loader.texture_folders);
                let also: String = folders.map(|folder| format!(", and in {}", folder.display())).collect();
                let outcome = match is_used {
                    true => format!(
                        "Also searched beside the model and in its texture folders{also}; materials keep their plain \
                         colour"
                    ),
                    false => "No material uses it, so it was not searched for".to_owned(),
                };
                report(
                    Severity::Warning,
                    codes::IMAGE_MISSING,
                    format!("cannot read the image \"{stated}\": {failure}. {outcome}"),
                );
                image.path = Some(stated.into());
            }
        }
        Ok(())
    }
}
