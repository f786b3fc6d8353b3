//! JSON as a tree, for the small parts of a file that tables describe, and for writing.

use std::borrow::Cow;
use std::fmt;

use maquette_scene::Error;

use super::Reader;
use super::reader::lossy;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    String(Cow<'a, str>),
    Array(Vec<Value<'a>>),
    /// Members keep their order.
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
    /// JSON text that is carried as it was written: every `extras`.
    Raw(Cow<'a, str>),
}

impl<'a> Reader<'a> {
    pub fn value(&mut self) -> Result<Value<'a>, Error> {
        self.value_at(0)
    }

    fn value_at(&mut self, depth: usize) -> Result<Value<'a>, Error> {
        Ok(match self.peek() {
            b'{' | b'[' if depth >= self.most_nesting => return Err(self.too_deep()),
            b'{' => {
                let mut members = Vec::new();
                self.members(|json, key| {
                    let value = match &**key {
                        b"extras" => Value::Raw(String::from_utf8_lossy(json.raw()?)),
                        _ => json.value_at(depth + 1)?,
                    };
                    members.push((lossy(key.clone()), value));
                    Ok(())
                })?;
                Value::Object(members)
            }
            b'[' => Value::Array(self.list(|json| json.value_at(depth + 1))?),
            b'"' => Value::String(self.string()?),
            b't' | b'f' => Value::Bool(self.boolean()?),
            b'n' if self.eat_word("null") => Value::Null,
            b'-' | b'0'..=b'9' => Value::Number(self.number()?),
            _ => return Err(self.expected("a value")),
        })
    }
}

/// Every look-up takes a value of any type, and gives `Null` or nothing where it does not apply.
impl<'a> Value<'a> {
    pub fn get(&self, key: &str) -> &Self {
        static NULL: Value<'static> = Value::Null;
        self.members().iter().rev().find(|(held, _)| held == key).map_or(&NULL, |(_, value)| value)
    }

    /// The value at keys joined by `/`.
    pub fn at_path(&self, path: &str) -> &Self {
        path.split('/').fold(self, Self::get)
    }

    pub fn extension(&self, name: &str) -> &Self {
        self.get("extensions").get(name)
    }

    pub fn members(&self) -> &[(Cow<'a, str>, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    pub fn is_some(&self) -> bool {
        !matches!(self, Self::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn string(&self) -> Option<String> {
        self.str().map(String::from)
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn float(&self) -> Option<f32> {
        self.number().map(|number| (number as f32).clamp(f32::MIN, f32::MAX))
    }

    /// A whole number from 0 up.
    pub fn index(&self) -> Option<usize> {
        self.number().filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as usize)
    }

    /// An array of exactly `N` numbers.
    pub fn floats<const N: usize>(&self) -> Option<[f32; N]> {
        self.items().iter().map(Self::float).collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

fn write_string(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        return f.write_str(&serde_json::to_string(text).map_err(|_| fmt::Error)?);
    }
    ["\"", text, "\""].into_iter().try_for_each(|part| f.write_str(part))
}

/// Compact JSON.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => write!(f, "{}", *number as i64),
            Self::Number(number) => write!(f, "{:?}", number.clamp(f64::MIN, f64::MAX)),
            Self::String(text) => write_string(f, text),
            Self::Raw(text) => f.write_str(text),
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    f.write_str(if index > 0 { "," } else { "" })?;
                    item.fmt(f)?;
                }
                f.write_str("]")
            }
            Self::Object(members) => {
                f.write_str("{")?;
                for (index, (key, value)) in members.iter().enumerate() {
                    f.write_str(if index > 0 { "," } else { "" })?;
                    write_string(f, key)?;
                    f.write_str(":")?;
                    value.fmt(f)?;
                }
                f.write_str("}")
            }
        }
    }
}
