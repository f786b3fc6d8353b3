//! Writes JSON. Each function takes values that print as JSON already.

use std::fmt::{self, Display, Write};

pub fn string(text: &str) -> String {
    let mut json = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' | ..' ' => drop(write!(json, "\\u{:04x}", u32::from(letter))),
            _ => json.push(letter),
        }
    }
    json + "\""
}

/// Prints through JavaScript, because Rust's own formatting of floats adds 5 KB to the first download.
pub struct Number(pub f32);

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[link(wasm_import_module = "host")]
        unsafe extern "C" {
            /// Writes at most 32 ASCII characters at `into`, and returns their number.
            fn digits(value: f32, into: *mut u8) -> usize;
        }
        let mut text = [0; 32];
        // SAFETY: `text` has room for them. JSON has no infinity and no NaN.
        let len = unsafe { digits(if self.0.is_finite() { self.0 } else { 0.0 }, text.as_mut_ptr()) };
        f.write_str(str::from_utf8(&text[..len]).map_err(|_| fmt::Error)?)
    }
}

pub fn optional(value: Option<impl Display>) -> String {
    value.map_or_else(|| "null".into(), |value| value.to_string())
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut json = String::from('[');
    items.into_iter().for_each(|item| append(&mut json, &item));
    json + "]"
}

pub fn object(members: &[(&str, &dyn Display)]) -> String {
    let mut json = String::from('{');
    members.iter().for_each(|(key, value)| append(&mut json, &format_args!("\"{key}\":{value}")));
    json + "}"
}

fn append(json: &mut String, item: &dyn Display) {
    let _ = write!(json, "{}{item}", if json.len() > 1 { "," } else { "" });
}
