//! Parsers for clap that use the library's text forms.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use maquette::{Error, OptionValue};

pub fn parsed<T: OptionValue>(text: &str) -> Result<T, Error> {
    T::parse(text)
}

/// For a value that is one of a few names, which the help and the completions then list.
pub fn named<T: OptionValue + Clone + Send + Sync + 'static>() -> impl TypedValueParser<Value = T> {
    Named(std::marker::PhantomData)
}

#[derive(Clone)]
struct Named<T>(std::marker::PhantomData<T>);

impl<T: OptionValue + Clone + Send + Sync + 'static> TypedValueParser for Named<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        word: &std::ffi::OsStr,
    ) -> Result<T, clap::Error> {
        // The library also knows other spellings. For a wrong name, clap's own error suggests the nearest.
        T::parse(&word.to_string_lossy()).or_else(|_| {
            PossibleValuesParser::new(T::NAMES).try_map(|name| T::parse(&name)).parse_ref(command, arg, word)
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = clap::builder::PossibleValue> + '_>> {
        Some(Box::new(T::NAMES.iter().map(Into::into)))
    }
}
