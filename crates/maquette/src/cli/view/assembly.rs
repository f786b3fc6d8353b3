//! Makes one scene of a character's file and the files of its motions.

use std::path::{Path, PathBuf};

use maquette::{Error, Finding, Loader, Scene};

/// The files to read. No list but `onto` is empty.
pub enum Request {
    /// A model's file, and then the files whose clips it gets.
    Known(Vec<PathBuf>),
    /// Dropped files, of which those with clips and no mesh are motions. If all are, they are added to the files `onto`.
    Dropped { files: Vec<PathBuf>, onto: Vec<PathBuf> },
}

pub struct Assembly {
    pub scene: Scene,
    /// The model's file, and then those whose clips were added to it.
    pub files: Vec<PathBuf>,
    /// What adding the clips has found.
    pub findings: Vec<Finding>,
    /// Why the clips of a file were not added.
    pub refusal: Option<Error>,
}

fn is_motion(scene: &Scene) -> bool {
    !scene.clips.is_empty() && scene.nodes.iter().all(|node| node.mesh.is_none())
}

impl Request {
    /// The file that messages name.
    pub fn name(&self) -> &Path {
        let (Self::Known(files) | Self::Dropped { files, .. }) = self;
        &files[0]
    }

    pub fn assemble(&self, loader: &Loader) -> Result<Assembly, Error> {
        let load = |path: &Path| loader.load(path).map_err(|error| error.in_file(path.display()));
        let known = |files: &[PathBuf]| {
            let mut assembly = Assembly::of(&files[0], load(&files[0])?);
            files[1..].iter().for_each(|path| assembly.add(path, load(path)));
            Ok(assembly)
        };
        let (files, onto) = match self {
            Self::Known(files) => return known(files),
            Self::Dropped { files, onto } => (files, onto),
        };
        let (mut character, mut motions) = (None, Vec::new());
        for path in files {
            match load(path) {
                Ok(scene) if !is_motion(&scene) => _ = character.get_or_insert_with(|| Assembly::of(path, scene)),
                Err(error) if files.len() == 1 => return Err(error),
                outcome => motions.push((path, outcome)),
            }
        }
        // A motion that is dropped a second time replaces itself.
        let others = Vec::from_iter(onto.iter().filter(|path| !files.contains(path)).cloned());
        let mut assembly = match character {
            Some(character) => character,
            None if !others.is_empty() => known(&others)?,
            None => {
                let (path, skeleton) = motions.remove(0);
                Assembly::of(path, skeleton?)
            }
        };
        motions.into_iter().for_each(|(path, motion)| assembly.add(path, motion));
        Ok(assembly)
    }
}

impl Assembly {
    fn of(path: &Path, scene: Scene) -> Self {
        Self { scene, files: vec![path.to_owned()], findings: Vec::new(), refusal: None }
    }

    /// Retargets the clips of `motion`. If that fails, the character stays as it is.
    fn add(&mut self, path: &Path, motion: Result<Scene, Error>) {
        let label = path.file_stem().unwrap_or_default().to_string_lossy();
        match motion.and_then(|motion| self.scene.clone().with_clips_of(&motion, &label)) {
            Ok(joined) => {
                self.findings.extend(joined.findings.iter().filter(|new| !self.scene.findings.contains(new)).cloned());
                self.files.push(path.to_owned());
                self.scene = joined;
            }
            Err(error) => _ = self.refusal.get_or_insert(error.in_file(path.display())),
        }
    }
}
