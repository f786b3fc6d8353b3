//! Finds a file that is not where the model says it is.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Source, file_name, join, normalize, stem};

/// A model in a home folder must not set off a search of the whole disk.
const MOST_ENTRIES: usize = 50_000;
const MOST_LEVELS: usize = 6;

/// Stand-ins for an image of the same stem, the likeliest first.
const IMAGE_EXTENSIONS: [&str; 10] = ["png", "jpg", "jpeg", "tga", "webp", "tif", "tiff", "bmp", "dds", "psd"];

/// The files that some sources hold, by their stem in lower case. Nearer ones come first.
#[derive(Default)]
pub(crate) struct Search {
    by_stem: FxHashMap<String, Vec<(usize, String)>>,
}

impl Search {
    /// Lists each source: its own folder and below, then each folder above that it allows, and below.
    pub fn new<'a>(sources: impl Iterator<Item = &'a dyn Source>) -> Self {
        let mut search = Self::default();
        for (number, source) in sources.enumerate() {
            let (mut top, mut entries) = (String::new(), 0);
            for _ in 0..MOST_LEVELS {
                let mut queue = VecDeque::from([(top.clone(), 0)]);
                while let Some((folder, depth)) = queue.pop_front().filter(|_| entries < MOST_ENTRIES) {
                    let mut names = source.list(&folder);
                    names.sort_unstable();
                    entries += names.len();
                    for name in names.iter().filter(|name| !name.starts_with('.')) {
                        match name.strip_suffix('/') {
                            Some(inner) if depth < MOST_LEVELS => queue.push_back((join(&folder, inner), depth + 1)),
                            Some(_) => {}
                            None => {
                                let found = search.by_stem.entry(stem(name).to_lowercase()).or_default();
                                found.push((number, join(&folder, name)));
                            }
                        }
                    }
                }
                top = join(&top, "..");
            }
        }
        search
    }

    fn with_stem_of(&self, path: &str) -> impl Iterator<Item = (usize, &str)> {
        let found = self.by_stem.get(&stem(file_name(path)).to_lowercase());
        found.into_iter().flatten().map(|(source, path)| (*source, path.as_str()))
    }

    /// The first source's file whose path differs from `wanted` only in letter case.
    #[cfg(not(maquette_web))]
    pub fn ignoring_case(&self, wanted: &str) -> Option<&str> {
        let lower = wanted.to_lowercase();
        self.with_stem_of(wanted).find(|(source, path)| *source == 0 && path.to_lowercase() == lower).map(|hit| hit.1)
    }

    /// The source and path of the best stand-in for the image `wanted`, for a model whose file is `model_name`.
    pub fn image(&self, wanted: &str, model_name: &str) -> Option<(usize, &str)> {
        let (name, wanted) = (file_name(wanted), normalize(wanted).to_lowercase());
        let own_media = format!("{}.fbm/", stem(model_name).to_lowercase());
        let ranked = self.with_stem_of(name).filter_map(|(source, path)| {
            let lower = path.to_lowercase();
            let substitute = match file_name(&lower) {
                found if found == file_name(&wanted) => 0,
                found => 1 + IMAGE_EXTENSIONS.iter().position(|known| found.rsplit('.').next() == Some(known))?,
            };
            let folders = |path| str::rsplit(path, '/').skip(1);
            let shared = folders(&lower).zip(folders(&wanted)).take_while(|(a, b)| a == b).count();
            let climbs = path.split('/').take_while(|part| *part == "..").count();
            let rank = (substitute > 0, lower != wanted, !lower.starts_with(&own_media), climbs, usize::MAX - shared);
            Some(((rank, file_name(path) != name, substitute), (source, path)))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, found)| found)
    }
}
