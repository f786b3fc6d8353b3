//! JSON as a tree, for the small tables of a file, for validation and for writing.

use std::borrow::Cow;
use std::fmt;

use maquette_scene::{Error, cold_path};

use super::Reader;
use super::reader::lossy;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    /// Used only for writing. It is printed with the fewest digits that round-trip.
    Float(f32),
    String(Cow<'a, str>),
    Array(Vec<Value<'a>>),
    /// Members keep their order.
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
    /// JSON text that is kept verbatim, such as every `extras`.
    Raw(Cow<'a, str>),
}

impl<'a> Reader<'a> {
    pub fn value(&mut self) -> Result<Value<'a>, Error> {
        self.value_at::<false>(0)
    }

    /// As [`Reader::value`], but accepts all that [`Reader::skip`] does, such as `NaN`. A malformed value becomes `Null`,
    /// and malformed extras become a string.
    pub fn lenient_value(&mut self) -> Result<Value<'a>, Error> {
        self.inner_value::<true>(0)
    }

    #[inline]
    fn inner_value<const IS_LENIENT: bool>(&mut self, depth: usize) -> Result<Value<'a>, Error> {
        let start = self.at;
        match self.value_at::<IS_LENIENT>(depth) {
            Err(error) if !IS_LENIENT || crate::memory::is_exhaustion(&error) => Err(error),
            Ok(value) if !IS_LENIENT || depth == 0 || matches!(self.peek(), b',' | b']' | b'}') => Ok(value),
            _ => {
                self.at = start;
                self.skip().map(|()| Value::Null)
            }
        }
    }

    fn value_at<const IS_LENIENT: bool>(&mut self, depth: usize) -> Result<Value<'a>, Error> {
        Ok(match self.peek() {
            b'{' | b'[' if depth >= self.most_nesting => return Err(self.too_deep()),
            b'{' => {
                let mut members = Vec::new();
                self.members(|json, key| {
                    let value = match &**key {
                        b"extras" => match String::from_utf8_lossy(json.raw()?) {
                            text if IS_LENIENT && check_syntax(text.as_bytes()).is_err() => Value::String(text),
                            text => Value::Raw(text),
                        },
                        _ => json.inner_value::<IS_LENIENT>(depth + 1)?,
                    };
                    json.charge(size_of::<(Cow<str>, Value)>())?;
                    members.push((lossy(key.clone()), value));
                    Ok(())
                })?;
                Value::Object(members)
            }
            b'[' => Value::Array(self.list(|json| json.inner_value::<IS_LENIENT>(depth + 1))?),
            b'"' => Value::String(self.string()?),
            b't' | b'f' => Value::Bool(self.boolean()?),
            b'n' if self.eat_word("null") => Value::Null,
            b'-' | b'0'..=b'9' => Value::Number(self.number()?),
            _ => return Err(self.expected("a value")),
        })
    }
}

impl Value<'static> {
    pub const NULL: &'static Self = &Self::Null;
}

/// Lookups work on a value of any type, and return `Null` or nothing if the type does not match.
impl<'a> Value<'a> {
    pub fn get(&self, key: &str) -> &Self {
        self.members().iter().rev().find(|(held, _)| held == key).map_or(Value::NULL, |(_, value)| value)
    }

    pub fn item(&self, index: usize) -> &Self {
        self.items().get(index).unwrap_or(Value::NULL)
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

impl<'a> Value<'a> {
    pub fn object() -> Self {
        Self::Object(Vec::new())
    }

    /// The member `key`, which is added as an empty object if it is not there.
    pub fn entry(&mut self, key: impl Into<Cow<'a, str>>) -> &mut Self {
        if !matches!(self, Self::Object(_)) {
            *self = Self::object();
        }
        let (Self::Object(members), key) = (self, key.into()) else { unreachable!("it was made an object above") };
        let at = members.iter().position(|(held, _)| *held == key).unwrap_or(members.len());
        if at == members.len() {
            members.push((key, Self::object()));
        }
        &mut members[at].1
    }

    /// [`Value::entry`], through keys joined by `/`.
    pub fn entry_at(&mut self, path: &'a str) -> &mut Self {
        path.split('/').fold(self, Self::entry)
    }

    /// Sets the member `key`, unless `value` is `None` or an empty list, which glTF wants left out.
    pub fn set(&mut self, key: &'a str, value: impl Into<Self>) {
        let value = value.into();
        if !matches!(&value, Self::Array(items) if items.is_empty()) && value.is_some() {
            *self.entry(key) = value;
        }
    }

    /// Removes the member `key`.
    pub fn remove(&mut self, key: &str) {
        if let Self::Object(members) = self {
            members.retain(|(held, _)| held != key);
        }
    }

    /// [`Value::set`], for a chain of calls.
    pub fn with(mut self, key: &'a str, value: impl Into<Self>) -> Self {
        self.set(key, value);
        self
    }
}

macro_rules! value_from {
    ($($from:ty => $convert:expr),*) => {$(
        impl<'a> From<$from> for Value<'a> {
            fn from(value: $from) -> Self {
                $convert(value)
            }
        }
    )*};
}

value_from!(bool => Self::Bool, f32 => Self::Float, f64 => Self::Number, usize => |n| Self::Number(n as f64));
value_from!(&'a str => |text| Self::String(Cow::Borrowed(text)), String => |text| Self::String(Cow::Owned(text)));

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<'a, T: Into<Value<'a>>> FromIterator<T> for Value<'a> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

impl<'a, T: Into<Value<'a>>, const N: usize> From<[T; N]> for Value<'a> {
    fn from(items: [T; N]) -> Self {
        Self::from_iter(items)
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
        cold_path(|| self.write(f))
    }
}

impl Value<'_> {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                f.write_str(itoa::Buffer::new().format(*number as i64))
            }
            Self::Number(number) => write!(f, "{:?}", number.clamp(f64::MIN, f64::MAX)),
            Self::Float(number) if number.is_nan() => f.write_str("0"),
            Self::Float(number) => {
                let mut digits = ryu::Buffer::new();
                let text = digits.format_finite(number.clamp(f32::MIN, f32::MAX));
                f.write_str(text.strip_suffix(".0").unwrap_or(text))
            }
            Self::String(text) => write_string(f, text),
            Self::Raw(text) => f.write_str(text),
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    f.write_str(if index > 0 { "," } else { "" })?;
                    item.write(f)?;
                }
                f.write_str("]")
            }
            Self::Object(members) => {
                f.write_str("{")?;
                for (index, (key, value)) in members.iter().enumerate() {
                    f.write_str(if index > 0 { "," } else { "" })?;
                    write_string(f, key)?;
                    f.write_str(":")?;
                    value.write(f)?;
                }
                f.write_str("}")
            }
        }
    }
}

/// Checks that `text` is strictly valid JSON, which [`Reader`] does not demand.
pub(crate) fn check_syntax(text: &[u8]) -> Result<(), String> {
    let text = str::from_utf8(text).map_err(|cause| cause.to_string())?;
    serde_json::from_str::<serde::de::IgnoredAny>(text).map(drop).map_err(|cause| cause.to_string())
}
