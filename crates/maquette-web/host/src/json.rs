//! Writes JSON. Each function takes values that print as JSON already.

use std::fmt::{Display, Write};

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

/// JSON has no infinity and no NaN.
pub fn number(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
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
