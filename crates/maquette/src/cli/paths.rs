//! Finds the models below a folder, and keeps commands from writing over their input.

use std::path::{Path, PathBuf};

use maquette::{Error, Loader, Scene};

const EXTENSIONS: [&str; 5] = ["glb", "gltf", "fbx", "maq", "zip"];

/// Whether both are there, and are one file or folder.
pub fn is_same(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// Whether writing the model `output` would replace `input`, or a file that it names.
pub fn would_touch(loader: &Loader, input: &Path, output: &Path) -> bool {
    let is_gltf = output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gltf"));
    let written = [Some(output.to_owned()), is_gltf.then(|| output.with_extension("bin"))];
    let written: Vec<PathBuf> = written.into_iter().flatten().filter(|path| path.exists()).collect();
    let named = || {
        std::fs::read(input).ok().and_then(|bytes| loader.parse(bytes).ok()).map_or(Vec::new(), |parsed| parsed.files())
    };
    let is_written = |path: &Path| written.iter().any(|written| is_same(written, path));
    !written.is_empty() && (is_written(input) || named().iter().any(|name| is_written(&input.with_file_name(name))))
}

/// Fails if the picture `output` would replace an image of `scene`, which was read from `input`.
pub fn spare_images(scene: &Scene, input: &Path, output: &Path) -> Result<(), Error> {
    let mut paths = scene.images.iter().filter(|image| image.encoded.is_some()).filter_map(|image| image.path.as_ref());
    // An image's path is relative to the model, or to the working directory if `--textures` found it.
    if output.exists()
        && paths.any(|path| is_same(&input.with_file_name(path), output) || is_same(path.as_ref(), output))
    {
        return Err(Error::new(format!("{} is one of its textures; give the output another name", output.display())));
    }
    Ok(())
}

/// Every model below `folder` but not below `except`, relative to `folder` and in order.
///
/// A folder that cannot be read is listed too, and so gets a line of the report.
pub fn models_below(folder: &Path, except: Option<&Path>) -> Result<Vec<PathBuf>, Error> {
    let (mut found, mut unread) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(inside) = unread.pop() {
        let place = folder.join(&inside);
        if except.is_some_and(|except| is_same(except, &place)) {
            continue;
        }
        match std::fs::read_dir(place).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Err(error) if inside.as_os_str().is_empty() => return Err(unreadable(folder, &error)),
            Err(_) => found.push(inside),
            Ok(entries) => entries.into_iter().for_each(|entry| {
                // Links to folders are not followed, since they can loop.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    unread.push(inside.join(entry.file_name()));
                } else if is_model(&entry.file_name().to_string_lossy().to_lowercase()) {
                    found.push(inside.join(entry.file_name()));
                }
            }),
        }
    }
    found.sort();
    Ok(found)
}

/// macOS leaves `._` files that are no models.
fn is_model(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.contains(&end)) && !name.starts_with("._")
}

pub fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    Error::new(format!("cannot be read: {error}")).in_file(path.display())
}

pub fn make_folder(folder: &Path) -> Result<(), Error> {
    std::fs::create_dir_all(folder)
        .map_err(|error| Error::new(format!("cannot be made: {error}")).in_file(folder.display()))
}

/// How reports name a relative path, on every system.
pub fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
