//! The options that every command has for reading a model.

use std::path::{Path, PathBuf};

use maquette::{Error, Limits, Loader, Scene};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading")]
pub struct LoadArgs {
    /// Let the model name files anywhere in this folder, and not only in its own
    #[arg(long, value_name = "DIR", value_parser = folder)]
    pub root: Option<PathBuf>,
    /// Also search this folder for missing textures; may be repeated
    #[arg(long, value_name = "DIR", value_parser = folder)]
    pub textures: Vec<PathBuf>,
    /// Read this model of a zip archive that holds several
    #[arg(long, value_name = "PATH")]
    entry: Option<String>,
    /// Change a limit, as in decoded-bytes=16G: file-bytes, decoded-bytes, image-pixels, items, nesting,
    /// placed-primitives or placed-elements; may be repeated
    #[arg(long, value_name = "NAME=N", value_parser = limit)]
    limit: Vec<(SetLimit, u64)>,
}

type SetLimit = fn(&mut Limits, u64);

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    if Path::new(text).is_dir() { Ok(text.into()) } else { Err("there is no such folder") }
}

fn limit(text: &str) -> Result<(SetLimit, u64), String> {
    let (name, amount) = text.split_once('=').ok_or("expected NAME=N")?;
    let set: SetLimit = match name {
        "file-bytes" => |limits, n| limits.file_bytes = n,
        "decoded-bytes" => |limits, n| limits.decoded_bytes = n,
        "image-pixels" => |limits, n| limits.image_pixels = n,
        "items" => |limits, n| limits.items = n.try_into().unwrap_or(usize::MAX),
        "nesting" => |limits, n| limits.nesting = n.try_into().unwrap_or(usize::MAX),
        "placed-primitives" => |limits, n| limits.placed_primitives = n,
        "placed-elements" => |limits, n| limits.placed_elements = n,
        _ => return Err(format!("there is no limit called {name}; --help lists them")),
    };
    let suffixed = [('K', 10), ('M', 20), ('G', 30)].into_iter().find(|(suffix, _)| amount.ends_with(*suffix));
    let (digits, shift) = suffixed.map_or((amount, 0), |(_, shift)| (&amount[..amount.len() - 1], shift));
    let number: u64 = digits.parse().map_err(|_| "expected a whole number, which may end in K, M or G")?;
    Ok((set, number.saturating_mul(1 << shift)))
}

impl LoadArgs {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        self.limit.iter().for_each(|(set, amount)| set(&mut limits, *amount));
        limits
    }

    pub fn loader(&self) -> Loader {
        let loader = self.root.iter().fold(Loader::new().limits(self.limits()), Loader::root);
        let loader = self.entry.iter().fold(loader, Loader::archive_entry);
        self.textures.iter().fold(loader, Loader::texture_folder)
    }
}

/// The caller prints the findings.
pub fn load_mapped(loader: &Loader, path: &Path) -> Result<Scene, Error> {
    // SAFETY: a command lives for moments, and replaces files by renaming, which leaves a mapping as it was.
    // As with any tool that maps its input, another program that cuts the file short meanwhile ends the process.
    unsafe { loader.load_mapped(path) }
}
