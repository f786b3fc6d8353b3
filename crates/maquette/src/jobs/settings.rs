//! The text form of options. Fronts parse their users' words with it, a batch sends its options to the worker in it,
//! and a report records in it the options that shaped each result.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use maquette_io::FileFormat;
use maquette_scene::{Error, codes};

/// A value of an option that users write as text, such as `sphere:24` or `1280x720`.
pub trait OptionValue: Sized {
    /// Every text that the value can have, if it is one of a few names.
    const NAMES: &'static [&'static str] = &[];

    /// Reads the text. The error says what was expected.
    fn parse(text: &str) -> Result<Self, Error>;

    /// The text that [`OptionValue::parse`] reads as this value.
    fn text(&self) -> String;
}

/// The error for options that are out of range or contradict each other.
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(message).with_code(codes::INVALID_OPTIONS)
}

/// Fails with the message of the first rule that is broken.
pub(crate) fn refuse_any<const N: usize>(rules: [(bool, &str); N]) -> Result<(), Error> {
    rules.into_iter().find(|(is_broken, _)| *is_broken).map_or(Ok(()), |(_, message)| Err(invalid(message)))
}

/// Implements [`OptionValue`] for a type whose values each have a name. Further spellings follow a `|`.
macro_rules! named {
    ($type:ty { $($value:expr => $name:literal $(| $alias:literal)*),* $(,)? }) => {
        impl $crate::jobs::settings::OptionValue for $type {
            const NAMES: &'static [&'static str] = &[$($name),*];

            fn parse(text: &str) -> Result<Self, maquette_scene::Error> {
                match &*text.to_ascii_lowercase() {
                    $($name $(| $alias)* => Ok($value),)*
                    _ => Err($crate::jobs::settings::invalid(format!("expected one of {}", Self::NAMES.join(", ")))),
                }
            }

            fn text(&self) -> String {
                let at = [$($value),*].iter().position(|value| value == self);
                at.map_or_else(|| format!("{self:?}"), |at| Self::NAMES[at].to_owned())
            }
        }
    };
}
pub(crate) use named;

named!(bool { true => "on", false => "off" });

macro_rules! by_from_str {
    ($($type:ty: $expected:literal),*) => {$(
        impl OptionValue for $type {
            fn parse(text: &str) -> Result<Self, Error> {
                text.parse().map_err(|_| invalid($expected))
            }

            fn text(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

by_from_str!(f32: "expected a number", u32: "expected a whole number", String: "expected text");

impl OptionValue for FileFormat {
    fn parse(text: &str) -> Result<Self, Error> {
        let is_named = |format: &Self| format.extension().eq_ignore_ascii_case(text.trim_start_matches('.'));
        let known = || Self::ALL.iter().map(|format| format.extension()).collect::<Vec<_>>().join(", ");
        Self::ALL.iter().copied().find(is_named).ok_or_else(|| invalid(format!("expected one of {}", known())))
    }

    fn text(&self) -> String {
        self.extension().to_owned()
    }
}

/// One word of an option. Unlike an [`OptionValue`] it may hold a path, which need not be Unicode.
pub(crate) trait Word: Sized {
    fn from_word(word: &OsStr) -> Result<Self, Error>;
    fn word(&self) -> OsString;
}

impl<T: OptionValue> Word for T {
    fn from_word(word: &OsStr) -> Result<Self, Error> {
        Self::parse(&word.to_string_lossy())
    }

    fn word(&self) -> OsString {
        self.text().into()
    }
}

impl Word for PathBuf {
    fn from_word(word: &OsStr) -> Result<Self, Error> {
        Ok(word.into())
    }

    fn word(&self) -> OsString {
        self.into()
    }
}

/// A field of an options struct.
pub(crate) trait Setting {
    fn words(&self) -> Vec<OsString>;
    fn set(&mut self, words: &[OsString]) -> Result<(), Error>;

    /// Whether it takes any number of words, and not just one.
    fn is_list(&self) -> bool {
        true
    }
}

impl<T: Word> Setting for T {
    fn words(&self) -> Vec<OsString> {
        vec![self.word()]
    }

    fn set(&mut self, words: &[OsString]) -> Result<(), Error> {
        words.iter().try_for_each(|word| T::from_word(word).map(|value| *self = value))
    }

    fn is_list(&self) -> bool {
        false
    }
}

impl<T: Word> Setting for Option<T> {
    fn words(&self) -> Vec<OsString> {
        self.iter().map(T::word).collect()
    }

    fn set(&mut self, words: &[OsString]) -> Result<(), Error> {
        words.first().map(|word| T::from_word(word)).transpose().map(|value| *self = value)
    }

    fn is_list(&self) -> bool {
        false
    }
}

impl<T: Word> Setting for Vec<T> {
    fn words(&self) -> Vec<OsString> {
        self.iter().map(T::word).collect()
    }

    fn set(&mut self, words: &[OsString]) -> Result<(), Error> {
        words.iter().map(|word| T::from_word(word)).collect::<Result<_, _>>().map(|values| *self = values)
    }
}

/// The options that differ from their defaults, each with its name and its words.
pub(crate) type Changes = Vec<(String, Vec<OsString>)>;

/// A struct of options.
pub(crate) trait Settings: Clone + Default {
    fn visit(&mut self, visit: &mut dyn FnMut(&str, &mut dyn Setting));

    fn changes(&self) -> Changes {
        let (mut defaults, mut changes) = (Vec::new(), Changes::new());
        Self::default().visit(&mut |_, setting| defaults.push(setting.words()));
        let mut defaults = defaults.into_iter();
        self.clone().visit(&mut |name, setting| {
            if Some(setting.words()) != defaults.next() {
                changes.push((name.to_owned(), setting.words()));
            }
        });
        changes.sort();
        changes
    }

    fn from_changes(changes: &Changes) -> Result<Self, Error> {
        let (mut options, mut outcome) = (Self::default(), Ok(()));
        options.visit(&mut |name, setting| {
            if let Some((_, words)) = changes.iter().find(|(changed, _)| changed == name && outcome.is_ok()) {
                outcome = setting.set(words).map_err(|error| error.at(name));
            }
        });
        outcome.map(|()| options)
    }
}

/// Implements [`Settings`]. It takes the struct apart, so a field that is not listed here does not compile.
macro_rules! settings {
    ($type:ty { $($field:ident: $name:literal),* $(,)? } $(and $inner:ident)*) => {
        impl $crate::jobs::settings::Settings for $type {
            fn visit(&mut self, visit: &mut dyn FnMut(&str, &mut dyn $crate::jobs::settings::Setting)) {
                let Self { $($field,)* $($inner,)* } = self;
                $(visit($name, $field);)*
                $($crate::jobs::settings::Settings::visit($inner, visit);)*
            }
        }
    };
}
pub(crate) use settings;

/// The `options` of a report's line: the changes that can shape a result, as the command line would spell them.
pub(crate) fn fingerprint(changes: &Changes) -> String {
    const WITHOUT_EFFECT: [&str; 3] = ["adapter", "backend", "map-files"];
    let spelt = changes.iter().filter(|(name, _)| !WITHOUT_EFFECT.contains(&&**name)).map(|(name, words)| match words
        .join(OsStr::new(","))
        .to_string_lossy()
    {
        switch if switch == "on" => format!("--{name}"),
        value => format!("--{name} {value}"),
    });
    spelt.collect::<Vec<_>>().join(" ")
}
