//! Sets options by their names, for a front whose users do not write Rust.

use std::ffi::{OsStr, OsString};

use maquette_scene::Error;

use super::settings::{Setting, Settings, invalid};

/// Only [`LoadOptions::map_files`](crate::LoadOptions::map_files), which is unsafe, may turn this on.
const UNSAFE: &str = "map-files";

/// What may stand between the parts of one value, as in `1,0,2`, `640x480` and `sphere:8`.
const SEPARATORS: [&str; 4] = [",", "x", ":", ".."];

/// Options that can be set by the names and with the values that they have on the command line.
pub trait NamedOptions {
    /// The name of every option, without the dashes in front.
    fn names(&self) -> Vec<String>;

    /// Sets the option `name`. A switch takes `on` or `off`, and a list takes a word for each item. A value with several
    /// parts, such as a size or a point, takes one word for the whole or one for each part.
    ///
    /// It fails with the code `INVALID_OPTIONS` if there is no such option, or if the words are not a value of it.
    fn set(&mut self, name: &str, words: &[OsString]) -> Result<(), Error>;
}

impl<T: Settings> NamedOptions for T {
    fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.clone().visit(&mut |name, _| names.extend((name != UNSAFE).then(|| name.to_owned())));
        names.sort();
        names
    }

    fn set(&mut self, name: &str, words: &[OsString]) -> Result<(), Error> {
        let mut outcome = None;
        self.visit(&mut |known, setting| {
            if known == name && name != UNSAFE {
                outcome = Some(set_words(setting, words));
            }
        });
        let unknown = || Err(invalid(format!("there is no such option; there are {}", self.names().join(", "))));
        outcome.unwrap_or_else(unknown).map_err(|error| error.at(name))
    }
}

fn set_words(setting: &mut dyn Setting, words: &[OsString]) -> Result<(), Error> {
    let error = match (setting.is_list(), words) {
        (true, _) | (false, [_]) => match setting.set(words) {
            Ok(()) => return Ok(()),
            Err(error) => error,
        },
        (false, []) => return Err(invalid("expected a value")),
        (false, _) => {
            let mut outcomes = SEPARATORS.iter().map(|between| setting.set(&[words.join(OsStr::new(between))]));
            let first = outcomes.next().unwrap_or(Ok(()));
            return first.or_else(|error| outcomes.find(Result::is_ok).unwrap_or(Err(error)));
        }
    };
    // The command line also takes a list as one word with commas.
    match words {
        [word]
            if setting.is_list()
                && let Some(text) = word.to_str() =>
        {
            setting.set(&text.split(',').map(OsString::from).collect::<Vec<_>>())
        }
        _ => Err(error),
    }
}
