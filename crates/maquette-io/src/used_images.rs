//! Decodes the images that a scene's materials use, on all cores.

use maquette_scene::{Error, Finding, Id, Image, Pixels, Scene, SceneData, Severity, codes, parallel};
use rustc_hash::FxHashMap;

use crate::Loader;
use crate::codecs::images::allowance::Allowance;
use crate::codecs::images::decode::{decode, open};
use crate::codecs::images::{ImageDecoder, Kind};
use crate::context::Context;
use crate::limits::Budget;
use crate::memory::is_exhaustion;

/// Decodes each image that a material uses and that has no pixels yet.
pub(crate) fn decode_used(scene: &mut SceneData, context: &Context) -> Result<(), Error> {
    decode_wanted(scene, context, |_| true)
}

/// As [`decode_used`], for only some of them.
pub(crate) fn decode_wanted(
    scene: &mut SceneData,
    context: &Context,
    is_wanted: impl Fn(Id<Image>) -> bool,
) -> Result<(), Error> {
    let Context { loader, decoders, budget, .. } = *context;
    let decode = |_: &[_], bytes: &[u8]| decoders.image(bytes, &loader.limits, budget, loader.block_format.as_deref());
    for (users, outcome) in decode_each(scene, is_wanted, decode) {
        match outcome {
            Ok(pixels) => users.into_iter().for_each(|id| scene[id].pixels = Some(pixels.clone())),
            Err(error) => {
                let warning = as_warning(scene, users[0], error)?;
                scene.findings.push(warning);
            }
        }
    }
    Ok(())
}

/// The rest of a load, for a caller that uses each image as soon as it is there.
pub struct UndecodedImages {
    pub(crate) scene: Scene,
    pub(crate) loader: Loader,
    pub(crate) budget: Budget,
}

impl UndecodedImages {
    /// Hands each image to `take` on the thread that decoded it, and gives the warnings.
    pub fn decode(self, take: impl Fn(Id<Image>, &Pixels) + Sync) -> Result<Vec<Finding>, Error> {
        self.decode_by_rows(|_, _| None, take)
    }

    /// As [`UndecodedImages::decode`], but first offers `take_rows` each image that can be read row by row. If that
    /// declines or fails, `take` gets the whole image.
    #[doc(hidden)]
    pub fn decode_by_rows(
        self,
        take_rows: impl Fn(Id<Image>, &mut ImageDecoder) -> Option<()> + Sync,
        take: impl Fn(Id<Image>, &Pixels) + Sync,
    ) -> Result<Vec<Finding>, Error> {
        let (limits, block_format) = (&self.loader.limits, self.loader.block_format.as_deref());
        let hand_over = |users: &[Id<Image>], bytes: &[u8]| {
            let opened = open(bytes, Allowance { limits, budget: &self.budget })?;
            // An image that was opened has been paid for.
            let budget = if opened.is_some() { &Budget::new(limits) } else { &self.budget };
            let by_rows = opened.filter(|image| users.len() == 1 && image.is_sequential());
            if by_rows.and_then(|mut image| take_rows(users[0], &mut image)).is_none() {
                let pixels = decode(bytes, limits, budget, block_format)?;
                users.iter().for_each(|&id| take(id, &pixels));
            }
            Ok(())
        };
        let outcomes = decode_each(&self.scene, |_| true, hand_over).into_iter();
        outcomes.filter_map(|(users, outcome)| Some(as_warning(&self.scene, users[0], outcome.err()?))).collect()
    }
}

/// The images that share one encoded file, and the result of decoding it.
type Decoded<T> = (Vec<Id<Image>>, Result<T, Error>);

fn decode_each<T: Send>(
    scene: &SceneData,
    is_wanted: impl Fn(Id<Image>) -> bool,
    decode: impl Fn(&[Id<Image>], &[u8]) -> Result<T, Error> + Sync,
) -> Vec<Decoded<T>> {
    let mut used: Vec<Id<Image>> =
        scene.materials.iter().flat_map(|material| material.textures().map(|(_, texture)| texture.image)).collect();
    used.sort_unstable();
    used.dedup();

    let mut users_of = FxHashMap::<_, Vec<_>>::default();
    for id in used.into_iter().filter(|id| is_wanted(*id)) {
        if let Some(Image { encoded: Some(bytes), pixels: None, .. }) = scene.get(id) {
            users_of.entry((bytes.allocation_id(), bytes.range_in_whole())).or_default().push(id);
        }
    }
    let mut jobs: Vec<_> = users_of.into_iter().map(|((_, range), users)| (range.len(), users)).collect();
    // Threads take the largest first, so that none is left alone with a big one at the end.
    jobs.sort_unstable_by(|a, b| b.cmp(a));
    let run = |job: usize| {
        let users = jobs[job].1.clone();
        let bytes = scene[users[0]].encoded.as_deref().unwrap_or_default();
        let outcome = decode(&users, bytes);
        (users, outcome)
    };
    let mut decoded = parallel::map(jobs.len(), 1, run);
    decoded.sort_unstable_by_key(|(users, _)| users[0]);
    decoded
}

/// An image that cannot be decoded is left out, unless the cause is a limit or a lack of memory, or the file requires
/// the extension for its format.
fn as_warning(scene: &SceneData, id: Id<Image>, error: Error) -> Result<Finding, Error> {
    let (image, place) = (&scene[id], format!("images[{}]", id.index()));
    let extension = image.encoded.as_deref().and_then(Kind::of).and_then(Kind::extension);
    if is_exhaustion(&error) {
        return Err(error.at(place));
    }
    if scene.asset.extensions_required.iter().any(|required| Some(required.as_str()) == extension) {
        return Err(Error::new(format!("cannot be decoded: {error}")).at(place).with_code(codes::IMAGE_DATA_INVALID));
    }
    let name = image.path.as_ref().or(image.name.as_ref()).map_or(String::new(), |name| format!(" \"{name}\""));
    let message = format!("cannot decode the image{name}: {error}; materials keep their plain colour");
    Ok(Finding::new(Severity::Warning, codes::IMAGE_UNDECODABLE, place, message))
}
