//! Finds a file that is not where the model says it is.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::interface::Source;
use super::path::{file_name, fold, is_hidden, join, normalize, stem};

/// These bound the search of a very large folder.
const MOST_ENTRIES: usize = 50_000;
const MOST_LEVELS: usize = 6;

/// The extensions of a substitute with the same stem, the likeliest first.
const IMAGE_EXTENSIONS: [&str; 10] = ["png", "jpg", "jpeg", "tga", "webp", "tif", "tiff", "bmp", "dds", "psd"];

/// Whether a search would consider the file at `path` as a substitute for a missing image.
pub fn has_image_extension(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, found)| IMAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(found)))
}

/// Which folders of a source are searched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The model's folder itself and its usual texture folders, and the same at each level above that the source
    /// allows. Other folders may hold files that have nothing to do with the model.
    Usual,
    /// Every folder, because the user named the source.
    All,
}

/// Whether exporters and stores put a model's images in a folder called `name`.
fn is_texture_folder(name: &str) -> bool {
    const NAMES: [&str; 8] = ["tex", "map", "maps", "images", "image", "img", "materials", "sourceimages"];
    let name = fold(name);
    NAMES.contains(&&*name) || name.contains("textur") || name.ends_with(".fbm")
}

/// The images that some sources hold, by their folded stem. Nearer ones come first.
pub(super) struct Search {
    by_stem: FxHashMap<String, Vec<(usize, String)>>,
    model_stem: String,
}

impl Search {
    /// Lists the folders of each source that its [`Reach`] allows, for a model whose file is called `model_name`.
    pub fn new<'a>(sources: impl Iterator<Item = (&'a dyn Source, Reach)>, model_name: &str) -> Self {
        let mut search = Self { by_stem: FxHashMap::default(), model_stem: fold(stem(model_name)) };
        for (number, (source, reach)) in sources.enumerate() {
            let (mut top, mut entries) = (String::new(), 0);
            for _ in 0..MOST_LEVELS {
                let mut queue = VecDeque::from([(top.clone(), 0)]);
                while let Some((folder, depth)) = queue.pop_front().filter(|_| entries < MOST_ENTRIES) {
                    let mut names = source.list(&folder);
                    names.sort_unstable();
                    entries += names.len();
                    for name in names.iter().filter(|name| !is_hidden(name.as_bytes())) {
                        let Some(inner) = name.strip_suffix('/') else {
                            search.by_stem.entry(fold(stem(name))).or_default().push((number, join(&folder, name)));
                            continue;
                        };
                        let may_enter = reach == Reach::All || depth > 0 || is_texture_folder(inner);
                        if may_enter && depth < MOST_LEVELS {
                            queue.push_back((join(&folder, inner), depth + 1));
                        }
                    }
                }
                top = join(&top, "..");
            }
        }
        search
    }

    /// The source and path of the best substitute for the image `wanted`.
    pub fn image(&self, wanted: &str) -> Option<(usize, &str)> {
        let (name, wanted) = (file_name(wanted), fold(&normalize(wanted)));
        let own_media = format!("{}.fbm/", self.model_stem);
        let ranked = self.by_stem.get(&fold(stem(name)))?.iter().filter_map(|(source, path)| {
            let folded = fold(path);
            let substitute = match file_name(&folded) {
                found if found == file_name(&wanted) => 0,
                found => 1 + IMAGE_EXTENSIONS.iter().position(|known| found.rsplit('.').next() == Some(known))?,
            };
            let folders = |path| str::rsplit(path, '/').skip(1);
            let shared = folders(&folded).zip(folders(&wanted)).take_while(|(a, b)| a == b).count();
            let climbs = path.split('/').take_while(|part| *part == "..").count();
            let rank = (substitute > 0, !folded.starts_with(&own_media), climbs, usize::MAX - shared);
            Some(((rank, file_name(path) != name, substitute), (*source, path.as_str())))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, found)| found)
    }
}

/// Folder listings by folded name, kept so that a model with many misspelt paths lists each folder once.
#[derive(Default)]
pub(super) struct Spellings(FxHashMap<String, FxHashMap<String, String>>);

impl Spellings {
    /// The file of `source` whose path differs from `wanted` only in letter case or in how accents are encoded.
    pub fn find(&mut self, source: &dyn Source, wanted: &str) -> Option<String> {
        let mut found = String::new();
        for part in wanted.split_inclusive('/') {
            if part == "../" {
                found += part;
                continue;
            }
            let listing = self.0.entry(found.clone()).or_insert_with(|| {
                let mut names = source.list(found.trim_end_matches('/'));
                names.sort_unstable();
                names.into_iter().map(|name| (fold(&name), name)).collect()
            });
            found += listing.get(&fold(part))?;
        }
        Some(found)
    }
}
