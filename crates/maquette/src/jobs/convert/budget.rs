//! Finds the best-looking result that fits a budget of triangles or of bytes, by drawing the candidates.

use std::sync::{Mutex, PoisonError};

use maquette_io::TextureUse;
use maquette_render::{GpuOptions, Renderer};
use maquette_scene::{Error, Scene, Tolerance, codes};

use super::options::ConvertOptions;
use super::shrink::{self, Geometry, Losses, Textures};
use super::shrink_options::Preset;
use crate::jobs::compare::pictures::{PictureOptions, compare_pictures};
use crate::jobs::progress::{Callback, no_progress, step};

/// How much the simplifier cares for attributes beside the shape. Which looks best depends on the model.
const ATTRIBUTE_WEIGHTS: [f32; 4] = [1.0, 0.1, 0.35, 3.0];
/// From fine to coarse: the error in percent of the model, the share of triangles that is kept at most, and a normal's bits.
const GEOMETRY_LEVELS: [(f32, f32, u32); 9] = [
    (0.005, 1.0, 8),
    (0.025, 1.0, 8),
    (0.06, 1.0, 7),
    (0.12, 0.6, 7),
    (0.2, 0.4, 6),
    (0.25, 0.25, 6),
    (0.35, 0.12, 6),
    (0.5, 0.05, 5),
    (1.0, 0.01, 5),
];
/// From small to large: the size of the screen, and the quality.
const TEXTURE_LEVELS: [(u32, u32); 11] = [
    (32, 40),
    (128, 50),
    (256, 60),
    (512, 50),
    (512, 80),
    (1024, 55),
    (1024, 80),
    (2048, 65),
    (2048, 85),
    (16384, 80),
    (16384, 93),
];

/// A result, with the options that write it.
pub(super) struct Fitted {
    pub scene: Scene,
    pub losses: Losses,
    pub options: ConvertOptions,
}

struct Judge<'a> {
    original: &'a Scene,
    /// It is opened when the first picture is needed.
    renderer: Option<Renderer>,
}

impl Judge<'_> {
    fn flip(&mut self, candidate: &Scene) -> Result<f32, Error> {
        /// Not all drivers can open devices on several threads at once, as the jobs of a batch would.
        static OPENING: Mutex<()> = Mutex::new(());
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            none => {
                let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
                none.insert(Renderer::new(&GpuOptions::default())?)
            }
        };
        let options = PictureOptions { most_clips: 2, ..PictureOptions::default() };
        let verdict = compare_pictures(renderer, self.original, candidate, &options, no_progress);
        renderer.remove(candidate);
        verdict.map(|verdict| verdict.mean_flip)
    }
}

fn not_reached(what: &str, most: u64, nearest: u64) -> Error {
    let message = format!("does not fit in {most} {what}; the nearest that was reached is {nearest}");
    Error::new(message).with_code(codes::BUDGET_NOT_REACHED)
}

/// `scene` must have its images decoded. Progress counts the candidates.
pub(super) fn fit(scene: &Scene, asked: &ConvertOptions, progress: Callback) -> Result<Fitted, Error> {
    let options = &asked.without_preset();
    let (mut judge, mut weight) = (Judge { original: scene, renderer: None }, ATTRIBUTE_WEIGHTS[0]);
    let (textures, mut geometry) =
        (shrink::textures(scene, options, progress)?, shrink::geometry(scene, options, weight)?);
    let mut flip = None;
    if let Some(most) = options.shrink.max_triangles.map(|most| most.0) {
        let unbounded = ConvertOptions {
            shrink: super::shrink_options::ShrinkOptions { max_triangles: None, ..options.shrink.clone() },
            ..options.clone()
        };
        let is_binding = shrink::geometry(scene, &unbounded, weight)?.triangles() > most;
        let (mut best, mut nearest) = (None::<(f32, f32, Geometry)>, u64::MAX);
        for (number, &tried) in ATTRIBUTE_WEIGHTS.iter().enumerate().filter(|_| is_binding) {
            step(progress, number, ATTRIBUTE_WEIGHTS.len())?;
            let candidate = if number == 0 { geometry.clone() } else { shrink::geometry(scene, options, tried)? };
            // Nothing at all is not the model.
            nearest = nearest.min(Some(candidate.triangles()).filter(|&left| left > 0).unwrap_or(u64::MAX));
            if (1..=most).contains(&candidate.triangles()) {
                let score = judge.flip(&candidate.with(textures.clone())?.0)?;
                best = best.filter(|best| best.0 <= score).or(Some((score, tried, candidate)));
            }
        }
        match best {
            Some((score, best_weight, best)) => (flip, weight, geometry) = (Some(score), best_weight, best),
            None if is_binding && nearest == u64::MAX => {
                return Err(Error::new(format!("vanishes before it is down to {most} triangles"))
                    .with_code(codes::BUDGET_NOT_REACHED));
            }
            None if is_binding => return Err(not_reached("triangles", most, nearest)),
            None => {}
        }
    }
    let (whole, losses) = geometry.with(textures)?;
    match options.shrink.max_bytes {
        Some(most) if options.writer().to_glb(&whole)?.0.len() as u64 > most.0 => {
            fit_bytes(&mut judge, asked, weight, most.0, progress)
        }
        _ => Ok(Fitted { scene: whole, losses: Losses { flip, ..losses }, options: options.clone() }),
    }
}

/// Each level of geometry gets the best textures that the rest of the budget holds, and the pairs are then drawn. An
/// option that was `asked` for keeps its value at every level.
fn fit_bytes(
    judge: &mut Judge,
    asked: &ConvertOptions,
    weight: f32,
    most: u64,
    progress: Callback,
) -> Result<Fitted, Error> {
    let (scene, mut options, asked) = (judge.original, asked.clone(), &asked.shrink);
    options.shrink.preset.get_or_insert(Preset::Web);
    let mut options = options.without_preset();
    let has_textures = TextureUse::of_all(scene).iter().any(Option::is_some);
    let (texture_levels, mut encoded) =
        (&TEXTURE_LEVELS[..if has_textures { TEXTURE_LEVELS.len() } else { 1 }], Vec::<Textures>::new());
    let (mut best, mut nearest, mut fitting) = (None::<(f32, Fitted)>, u64::MAX, 0);
    for (number, (percent, share, bits)) in GEOMETRY_LEVELS.into_iter().enumerate() {
        let (shrink, error) = (&mut options.shrink, |percent: f32| Some(Tolerance::Share(percent / 100.0)));
        shrink.simplify = asked.simplify.or(error(percent));
        shrink.position_error = asked.position_error.or(error(percent.min(0.2)));
        shrink.clip_error = asked.clip_error.or(error(3.0 * percent));
        shrink.normal_bits = asked.normal_bits.or(shrink.normal_bits.and(Some(bits)));
        let share = if asked.simplify.is_some() { 1.0 } else { share };
        shrink.simplify_ratio = asked.simplify_ratio.or(Some(share).filter(|&share| share < 1.0));
        let (geometry, mut chosen, before) = (shrink::geometry(scene, &options, weight)?, None, fitting);
        // Coarser geometry is worth it only with better textures than the level before could have.
        while let Some(&(screen_size, quality)) =
            texture_levels.get(fitting).filter(|_| geometry.triangles() > 0 || number == 0)
        {
            step(progress, number + fitting, GEOMETRY_LEVELS.len() + texture_levels.len())?;
            if encoded.len() == fitting {
                options.shrink.screen_size = asked.screen_size.or(Some(screen_size));
                options.shrink.texture_quality = asked.texture_quality.or(Some(quality));
                encoded.push(shrink::textures(scene, &options, &mut no_progress)?);
            }
            let (candidate, losses) = geometry.with(encoded[fitting].clone())?;
            let (bytes, _) = options.writer().to_glb(&candidate)?;
            nearest = nearest.min(bytes.len() as u64);
            if bytes.len() as u64 > most {
                break;
            }
            (chosen, fitting) = (Some((candidate, losses, bytes)), fitting + 1);
        }
        let Some((candidate, losses, bytes)) = chosen.filter(|_| fitting > before) else { continue };
        let score = judge.flip(&options.load.loader().load_bytes(bytes)?)?;
        if best.as_ref().is_some_and(|best| best.0 <= score) {
            break;
        }
        best = Some((
            score,
            Fitted { scene: candidate, losses: Losses { flip: Some(score), ..losses }, options: options.clone() },
        ));
        if fitting == texture_levels.len() {
            break;
        }
    }
    best.map(|(_, fitted)| fitted).ok_or_else(|| not_reached("bytes", most, nearest))
}
