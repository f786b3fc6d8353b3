//! Loads a model from a game's pack file, through a custom `Source`, without copying its vertices.
//!
//!     cargo run --example pack_file -- models/Lamp/Lamp.gltf
//!
//! It first packs the model's folder in memory, so that there is something to load from.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use maquette::{Blob, Loader, Source};

/// A pack stores each file's name and then its contents. Each of the two has a 32-bit little-endian length prefix.
struct Pack(BTreeMap<String, Blob>);

impl Pack {
    fn open(mut rest: Blob) -> Option<Self> {
        fn take(rest: &mut Blob) -> Option<Blob> {
            let end = 4 + u32::from_le_bytes(*rest.first_chunk()?) as usize;
            let field = rest.slice(4..end)?;
            *rest = rest.slice(end..rest.len())?;
            Some(field)
        }
        let mut files = BTreeMap::new();
        while !rest.is_empty() {
            files.insert(String::from_utf8(take(&mut rest)?.to_vec()).ok()?, take(&mut rest)?);
        }
        Some(Self(files))
    }
}

impl Source for Pack {
    /// A slice of a `Blob` shares its bytes, so the scene's streams point into the pack itself.
    fn read(&self, path: &str, _max_bytes: u64) -> io::Result<Blob> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// This method is optional. It lets the loader find a texture that an FBX file names by a path on the artist's
    /// machine.
    fn list(&self, folder: &str) -> Vec<String> {
        self.0.keys().filter(|_| folder.is_empty()).cloned().collect()
    }
}

fn pack_folder(folder: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut pack = Vec::new();
    for entry in std::fs::read_dir(folder)?.flatten().filter(|entry| entry.path().is_file()) {
        for field in [entry.file_name().to_string_lossy().as_bytes(), &std::fs::read(entry.path())?] {
            pack.extend(u32::try_from(field.len())?.to_le_bytes());
            pack.extend(field);
        }
    }
    Ok(pack)
}

fn run() -> Result<(), Box<dyn Error>> {
    let path = std::path::absolute(std::env::args().nth(1).ok_or("usage: pack_file MODEL")?)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or("expected the path of a model")?;
    let bytes = Blob::from(pack_folder(folder)?);

    let pack = Pack::open(bytes.clone()).ok_or("the pack is damaged")?;
    let scene = Loader::new().load_from(pack.read(&name.to_string_lossy(), u64::MAX)?, &pack)?;

    scene.findings.iter().for_each(|finding| eprintln!("warning: {finding}"));
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let streams: Vec<_> = primitives.flat_map(|primitive| primitive.vertices.iter()).collect();
    let in_place = streams.iter().filter(|(_, stream)| stream.bytes().allocation_id() == bytes.allocation_id());
    println!("{} files in a pack of {} bytes", pack.0.len(), bytes.len());
    println!("{} of {} vertex streams are read straight from it", in_place.count(), streams.len());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
