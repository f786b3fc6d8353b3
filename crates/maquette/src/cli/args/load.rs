//! The options that every command has for reading a model.

use std::path::{Path, PathBuf};

use maquette::{Error, LoadOptions};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading")]
pub struct LoadArgs {
    /// Let the model name files anywhere in this folder, and search all of it for missing textures
    #[arg(long, value_name = "DIR", value_parser = folder)]
    root: Option<PathBuf>,
    /// Also search this folder for missing textures; may be repeated
    #[arg(long, value_name = "DIR", value_parser = folder)]
    textures: Vec<PathBuf>,
    /// Read this model of a zip archive that holds several
    #[arg(long, value_name = "PATH")]
    entry: Option<String>,
    /// Change a limit, as in decoded-bytes=16G: file-bytes, decoded-bytes, image-pixels, items, nesting,
    /// placed-primitives or placed-elements; may be repeated
    #[arg(long, value_name = "NAME=N")]
    limit: Vec<String>,
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    if Path::new(text).is_dir() { Ok(text.into()) } else { Err("there is no such folder") }
}

impl LoadArgs {
    /// Options that read files into memory.
    pub fn unmapped(&self) -> Result<LoadOptions, Error> {
        let mut options = LoadOptions::default();
        (options.root, options.texture_folders) = (self.root.clone(), self.textures.clone());
        options.archive_entry.clone_from(&self.entry);
        self.limit.iter().try_for_each(|limit| options.set_limit(limit)).map(|()| options)
    }

    /// Options that map files.
    pub fn options(&self) -> Result<LoadOptions, Error> {
        let mut options = self.unmapped()?;
        // SAFETY: maquette replaces files by renaming, which leaves a mapping as it was. If another program cuts one
        // short, `truncation` ends the process with an error, and jobs discard a result whose inputs have changed.
        unsafe { options.map_files() };
        Ok(options)
    }
}
