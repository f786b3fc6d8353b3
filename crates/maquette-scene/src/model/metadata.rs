//! The extras and unknown extensions of an object, which are kept so that writers lose nothing.

/// An object's `extras` and its unknown extensions, each as JSON text. It takes one word when empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Metadata(Option<Box<Entries>>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Entries {
    extras: Option<String>,
    extensions: Vec<(String, String)>,
}

impl Metadata {
    /// Whether it has neither extras nor extensions.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The `extras`, as JSON text.
    pub fn extras(&self) -> Option<&str> {
        self.0.as_ref()?.extras.as_deref()
    }

    /// Sets the `extras`. Writers drop text that is not JSON, with a warning.
    pub fn set_extras(&mut self, json: impl Into<String>) {
        self.0.get_or_insert_default().extras = Some(json.into());
    }

    /// The name and JSON text of each extension that maquette does not read.
    pub fn extensions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|entries| &entries.extensions).map(|(name, json)| (name.as_str(), json.as_str()))
    }

    /// Removes each extension for whose name `keep` returns false.
    pub fn retain_extensions(&mut self, keep: &dyn Fn(&str) -> bool) {
        self.0.iter_mut().for_each(|entries| entries.extensions.retain(|(name, _)| keep(name)));
        self.0.take_if(|entries| entries.extras.is_none() && entries.extensions.is_empty());
    }

    /// Adds an extension that maquette does not read.
    pub fn add_extension(&mut self, name: impl Into<String>, json: impl Into<String>) {
        self.0.get_or_insert_default().extensions.push((name.into(), json.into()));
    }
}
