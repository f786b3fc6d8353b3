//! What every reader is given: the options, the limits, the model's other files and the decoders.

use crate::codecs::decoders::Decoders;
use crate::codecs::linked::LinkedDecoders;
use crate::limits::Budget;
use crate::source::fetch::Fetch;
use crate::source::files::Files;
use crate::{Limits, Loader, Source};

pub(crate) struct Context<'a> {
    pub loader: &'a Loader,
    /// The name of the model's file without its folder, or empty if it has none.
    pub model_name: &'a str,
    pub limits: Limits,
    pub budget: &'a Budget,
    pub files: Box<dyn Fetch + 'a>,
    pub decoders: &'a dyn Decoders,
}

impl<'a> Context<'a> {
    pub fn new(loader: &'a Loader, budget: &'a Budget, source: &'a dyn Source, model_name: &'a str) -> Self {
        let files = Box::new(Files::new(loader, source, model_name));
        Self { loader, model_name, limits: loader.limits, budget, files, decoders: &LinkedDecoders }
    }

    /// One level of RGBA8, for a reader that must combine images. The loader decodes all others afterwards.
    pub fn decode_image(&self, encoded: &[u8]) -> Result<maquette_scene::Pixels, maquette_scene::Error> {
        self.decoders.image(encoded, &self.limits, self.budget, None)
    }
}
