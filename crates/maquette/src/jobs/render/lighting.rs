//! Chooses a model's light by chance: an environment of a pool, its turn, and a sun.

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use maquette_io::Stamp;
use maquette_scene::view::{Environment, View};
use maquette_scene::{Error, codes};

use super::frame::FrameLight;
use super::options::RenderOptions;
use super::values::Span;
use crate::pictures::load_environment;

/// Prefiltering takes longer than drawing a model, so this many of a pool's environments are kept from job to job.
const MOST_KEPT: usize = 32;
/// The sine of the least elevation of a random sun.
const LOWEST_SUN: f32 = 0.259;

pub(crate) struct Lighting {
    pub light: FrameLight,
    /// The file, and what it holds.
    pub environment: Option<(PathBuf, Environment)>,
}

/// The panoramas that `entries` name, with those in a folder in order of name.
pub(crate) fn pool(entries: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in entries {
        let unreadable =
            |cause| Error::new(format!("cannot be read: {cause}")).with_code(codes::IO_ERROR).in_file(entry.display());
        if !entry.metadata().map_err(unreadable)?.is_dir() {
            files.push(entry.clone());
            continue;
        }
        let listed: Result<Vec<_>, _> = entry.read_dir().map_err(unreadable)?.map(|item| Ok(item?.path())).collect();
        let mut found: Vec<_> = listed.map_err(unreadable)?.into_iter().filter(|path| is_panorama(path)).collect();
        if found.is_empty() {
            return Err(Error::new("holds no .hdr or .exr panorama").in_file(entry.display()));
        }
        found.sort();
        files.append(&mut found);
    }
    Ok(files)
}

fn is_panorama(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && path.extension().is_some_and(|own| ["hdr", "exr"].iter().any(|known| own.eq_ignore_ascii_case(known)))
}

fn load_kept(path: &Path) -> Result<Environment, Error> {
    static KEPT: Mutex<Vec<(PathBuf, Option<Stamp>, Environment)>> = Mutex::new(Vec::new());
    let (stamp, kept) = (Stamp::of(path), || KEPT.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some((.., environment)) = kept().iter().find(|(known, then, _)| known == path && *then == stamp) {
        return Ok(environment.clone());
    }
    // The lock is not held meanwhile, since prefiltering runs on rayon's threads, which may be waiting for it.
    let (environment, mut kept) = (load_environment(path)?, kept());
    kept.retain(|(known, ..)| known != path);
    kept.insert(0, (path.into(), stamp, environment.clone()));
    kept.truncate(MOST_KEPT);
    Ok(environment)
}

impl Lighting {
    /// One for each of `views`, one for them all, or none if the light is not random.
    pub fn choose(options: &RenderOptions, views: usize) -> Result<Vec<Self>, Error> {
        let (random, pool) = (&options.random, pool(&options.random.environments)?);
        let choose = |view| {
            let chosen = pool.get((random.numbers("environment", view).share() * pool.len() as f64) as usize);
            let turn = if random.random_turn { 360.0 * random.numbers("turn", view).share() as f32 } else { 0.0 };
            let mut sun = random.numbers("sun", view);
            let (height, around) = (Span { low: LOWEST_SUN, high: 1.0 }.at(sun.share()), TAU * sun.share() as f32);
            let level = (1.0 - height * height).sqrt();
            let light = FrameLight {
                environment: chosen.and_then(|path| path.file_name()).map(|name| name.to_string_lossy().into()),
                environment_rotation: options.environment_rotation + turn,
                sun: random.random_sun.map(|_| [level * around.sin(), -height, level * around.cos()]),
                sun_lux: random.random_sun.map_or(0.0, |lux| lux.at(sun.share())),
            };
            let environment = chosen.map(|path| load_kept(path).map(|loaded| (path.clone(), loaded))).transpose()?;
            Ok(Self { light, environment })
        };
        (0..if random.light_per_view { views } else { usize::from(random.varies_light()) }).map(choose).collect()
    }

    /// `view` in this light.
    pub fn applied_to(&self, mut view: View) -> View {
        self.environment.iter().for_each(|(_, environment)| view.environment = Some(environment.clone()));
        view.environment_rotation = self.light.environment_rotation.to_radians();
        self.light.sun.into_iter().fold(view, |view, direction| view.with_sun(direction, self.light.sun_lux))
    }
}
