//! How a job reads its models.

use std::ffi::OsString;
use std::path::PathBuf;

use maquette_io::{InputLog, Limits, Loader};
use maquette_scene::Error;

use super::settings::{Setting, invalid, settings};

/// How a job reads its models. These are a [`Loader`]'s options as plain values.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Lets a model name files anywhere in this folder, which is also searched for missing textures.
    pub root: Option<PathBuf>,
    /// Further folders to search for missing textures.
    pub texture_folders: Vec<PathBuf>,
    /// The model to read from a zip archive that holds several.
    pub archive_entry: Option<String>,
    /// The bounds on what a file may ask for.
    pub limits: Limits,
    maps_files: bool,
}

settings!(LoadOptions {
    root: "root",
    texture_folders: "textures",
    archive_entry: "entry",
    limits: "limit",
    maps_files: "map-files",
});

type Limit = (&'static str, fn(&Limits) -> u64, fn(&mut Limits, u64));

const LIMITS: [Limit; 7] = [
    ("file-bytes", |limits| limits.file_bytes, |limits, n| limits.file_bytes = n),
    ("decoded-bytes", |limits| limits.decoded_bytes, |limits, n| limits.decoded_bytes = n),
    ("image-pixels", |limits| limits.image_pixels, |limits, n| limits.image_pixels = n),
    ("items", |limits| limits.items as u64, |limits, n| limits.items = n.try_into().unwrap_or(usize::MAX)),
    ("nesting", |limits| limits.nesting as u64, |limits, n| limits.nesting = n.try_into().unwrap_or(usize::MAX)),
    ("placed-primitives", |limits| limits.placed_primitives, |limits, n| limits.placed_primitives = n),
    ("placed-elements", |limits| limits.placed_elements, |limits, n| limits.placed_elements = n),
];

impl Setting for Limits {
    fn words(&self) -> Vec<OsString> {
        let changed = LIMITS.iter().filter(|(_, get, _)| get(self) != get(&Self::default()));
        changed.map(|(name, get, _)| format!("{name}={}", get(self)).into()).collect()
    }

    fn set(&mut self, words: &[OsString]) -> Result<(), Error> {
        words.iter().try_for_each(|word| set_limit(self, &word.to_string_lossy()))
    }
}

fn set_limit(limits: &mut Limits, text: &str) -> Result<(), Error> {
    let (name, amount) = text.split_once('=').ok_or_else(|| invalid("expected a limit as NAME=N"))?;
    let Some((.., set)) = LIMITS.iter().find(|(known, ..)| *known == name) else {
        let names = LIMITS.map(|(name, ..)| name).join(", ");
        return Err(invalid(format!("there is no limit called {name}; the limits are {names}")));
    };
    let suffixed = [('K', 10), ('M', 20), ('G', 30)].into_iter().find(|(suffix, _)| amount.ends_with(*suffix));
    let (digits, shift) = suffixed.map_or((amount, 0), |(_, shift)| (&amount[..amount.len() - 1], shift));
    let expected = |_| invalid(format!("expected {name} as a whole number, which may end in K, M or G"));
    set(limits, digits.parse::<u64>().map_err(expected)?.saturating_mul(1 << shift));
    Ok(())
}

impl LoadOptions {
    /// Changes one of [`LoadOptions::limits`] from text such as `decoded-bytes=16G`.
    pub fn set_limit(&mut self, text: &str) -> Result<(), Error> {
        set_limit(&mut self.limits, text)
    }

    /// Makes jobs map files into memory in place of reading them, which is faster for large files.
    ///
    /// # Safety
    /// As for [`Loader::map_files`].
    pub unsafe fn map_files(&mut self) {
        self.maps_files = true;
    }

    /// The same options, but reading files into memory.
    pub(crate) fn unmapped(&self) -> Self {
        Self { maps_files: false, ..self.clone() }
    }

    /// A loader with these options.
    pub fn loader(&self) -> Loader {
        let loader = self.root.iter().fold(Loader::new().limits(self.limits), Loader::root);
        let loader = self.archive_entry.iter().fold(loader, Loader::archive_entry);
        let loader = self.texture_folders.iter().fold(loader, Loader::texture_folder);
        // SAFETY: the field is set only by `map_files`, whose caller makes the same promise.
        if self.maps_files { unsafe { loader.map_files() } } else { loader }
    }

    pub(crate) fn logging_loader(&self, log: &InputLog) -> Loader {
        self.loader().log_inputs(log)
    }
}
