//! What every reader is given: the options, the limits, and a way to the model's other files.

use std::io;
use std::sync::{Mutex, OnceLock, PoisonError};

use maquette_scene::{Blob, Error, Finding, Image, Severity};
use rustc_hash::FxHashMap;

use crate::limits::Budget;
use crate::source::{Access, Folder, Search, is_absolute, normalize};
use crate::{Limits, Loader, Source};

pub(crate) struct Context<'a> {
    pub loader: &'a Loader,
    pub limits: Limits,
    pub budget: &'a Budget,
    /// The name of the model's file, without its folder. Empty if it has none.
    pub model_name: &'a str,
    source: &'a dyn Source,
    texture_folders: Vec<Folder>,
    search: OnceLock<Search>,
    /// A file that is named many times is read once.
    files: Mutex<FxHashMap<(usize, String), Blob>>,
}

impl<'a> Context<'a> {
    pub fn new(loader: &'a Loader, budget: &'a Budget, source: &'a dyn Source, model_name: &'a str) -> Self {
        Self {
            loader,
            limits: loader.limits,
            budget,
            model_name,
            source,
            texture_folders: loader.texture_folders.iter().map(|path| Folder::new(path, None, Access::Read)).collect(),
            search: OnceLock::new(),
            files: Mutex::default(),
        }
    }

    /// Source 0 is the model's own, and the texture folders follow.
    fn source(&self, number: usize) -> &dyn Source {
        if cfg!(maquette_web) || number == 0 { self.source } else { &self.texture_folders[number - 1] }
    }

    fn search(&self) -> &Search {
        self.search.get_or_init(|| Search::new((0..=self.texture_folders.len()).map(|number| self.source(number))))
    }

    fn read(&self, source: usize, path: &str) -> io::Result<Blob> {
        let files = || self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (source, path.to_owned());
        if let Some(bytes) = files().get(&key) {
            return Ok(bytes.clone());
        }
        let bytes = self.source(source).read(path, self.limits.file_bytes)?;
        self.limits.allow_file(bytes.len() as u64).map_err(io::Error::other)?;
        files().insert(key, bytes.clone());
        Ok(bytes)
    }

    /// The first of `paths` that is there exactly as written. The error is the most telling one.
    pub fn read_exactly(&self, paths: &[&str]) -> io::Result<(String, Blob)> {
        let mut failure = io::Error::new(io::ErrorKind::NotFound, "there is no such file");
        for stated in paths.iter().filter(|path| !path.is_empty()) {
            let path = normalize(stated);
            let outcome = match stated.split_once("://") {
                Some(("http" | "https" | "ftp", _)) => Err(io::Error::other("nothing is fetched from a network")),
                _ if is_absolute(stated) => Err(io::Error::other(
                    "an absolute path is never opened; make it relative, with --root DIR if it leaves the model's folder",
                )),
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
        Err(failure)
    }

    /// A file that the model cannot do without. `paths` are readings of one name, the likeliest first.
    #[cfg_attr(maquette_web, allow(unused_variables))]
    pub fn fetch_file(&self, paths: &[&str], place: &str, findings: &mut Vec<Finding>) -> Result<Blob, Error> {
        let failure = match self.read_exactly(paths) {
            Ok((_, bytes)) => return Ok(bytes),
            Err(failure) => failure,
        };
        // In the browser viewer, the page has searched already.
        #[cfg(not(maquette_web))]
        for stated in paths.iter().filter(|path| !is_absolute(path)) {
            if let Some(path) = self.search().ignoring_case(&normalize(stated))
                && let Ok(bytes) = self.read(0, path)
            {
                let message = format!("\"{stated}\" is not there; used \"{path}\", which differs in letter case");
                findings.push(Finding::new(Severity::Warning, "FILE_SUBSTITUTED", place, message));
                return Ok(bytes);
            }
        }
        let stated = paths.first().unwrap_or(&"");
        Err(Error::new(format!("cannot read \"{stated}\": {failure}")).at(place).with_code("IO_ERROR"))
    }

    /// Fills in `image.encoded` and `image.path` from the first of `paths` that can be found, wherever it has
    /// gone, and says where that was. A path may be absolute, which makes it only a hint of the name.
    pub fn fetch_image(&self, image: &mut Image, paths: &[&str], place: &str, findings: &mut Vec<Finding>) {
        let stated = paths.iter().find(|path| !path.is_empty()).unwrap_or(&"");
        let failure = match self.read_exactly(paths) {
            Ok((path, bytes)) => return (image.path, image.encoded) = (Some(path), Some(bytes)),
            Err(failure) => failure,
        };
        for (source, path) in paths.iter().filter_map(|path| self.search().image(path, self.model_name)) {
            let Ok(bytes) = self.read(source, path) else { continue };
            let folder = source.checked_sub(1).map(|number| &self.loader.texture_folders[number]);
            let path = folder.map_or(path.into(), |folder| folder.join(path).display().to_string());
            // An artist's own absolute path is expected to be stale, so finding its file is no surprise.
            let same_name = crate::source::file_name(&path) == crate::source::file_name(stated);
            let severity = if same_name && is_absolute(stated) { Severity::Info } else { Severity::Warning };
            let message = format!("the image \"{stated}\" is not there; used \"{path}\"");
            findings.push(Finding::new(severity, "IMAGE_SUBSTITUTED", place, message));
            return (image.path, image.encoded) = (Some(path), Some(bytes));
        }
        let folders = self.loader.root.iter().chain(&self.loader.texture_folders);
        let also: String = folders.map(|folder| format!(", and {}", folder.display())).collect();
        let message = format!(
            "cannot read the image \"{stated}\": {failure}. Also searched the model's folder and below{also} \
             (--textures DIR adds a folder); materials keep their plain colour"
        );
        findings.push(Finding::new(Severity::Warning, "IMAGE_MISSING", place, message));
        image.path = Some((*stated).into());
    }

    /// [`Self::fetch_image`] with no search, which the browser's page has done.
    #[cfg(maquette_web)]
    pub fn fetch_found_image(&self, image: &mut Image, path: String, place: String, findings: &mut Vec<Finding>) {
        match self.read_exactly(&[&path]) {
            Ok((_, bytes)) => image.encoded = Some(bytes),
            Err(_) => {
                let message = format!("the image \"{path}\" was not found; materials keep their plain colour");
                findings.push(Finding::new(Severity::Warning, "IMAGE_MISSING", place, message));
            }
        }
        image.path = Some(path);
    }

    /// One level of RGBA8, for a reader that must combine images. The loader decodes all others afterwards.
    #[cfg(feature = "fbx")]
    pub fn decode_image(&self, encoded: &[u8]) -> Result<maquette_scene::Pixels, Error> {
        crate::codecs::images::decode(encoded, &self.limits, self.budget, None)
    }
}
