//! Joins the renderer, which has no files, to the file system.

use std::path::Path;

use maquette_io::{Naming, OutputFile, Raster, decode_hdr};
use maquette_render::{Environment, Picture};
use maquette_scene::Error;

/// Writes `picture` as a PNG, with no alpha if all of it is opaque. The file appears whole or not at all.
pub fn save_png(picture: &Picture, path: impl AsRef<Path>) -> Result<(), Error> {
    let raster = Raster::from_rgba([picture.width, picture.height], &picture.rgba);
    OutputFile::with(path, Naming::Given, |file| raster.write_png(file))?.commit()
}

/// Reads a Radiance `.hdr` or an OpenEXR panorama, which lies as [`Environment::from_panorama`] says.
pub fn load_environment(path: impl AsRef<Path>) -> Result<Environment, Error> {
    let read = || {
        let bytes = std::fs::read(&path).map_err(|error| Error::new(format!("cannot be read: {error}")))?;
        let (width, height, radiance) = decode_hdr(&bytes)?;
        Environment::from_panorama(width, height, &radiance)
    };
    read().map_err(|error| error.in_file(path.as_ref().display()))
}
