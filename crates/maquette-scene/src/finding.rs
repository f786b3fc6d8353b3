//! Errors, which stop an operation, and findings, which report a problem that did not.

use std::borrow::Cow;
use std::fmt;

use crate::codes;

/// A failure, with the file and the place in it where they are known. It prints as `file: place: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    file: Option<String>,
    place: Option<String>,
    code: Option<&'static str>,
    message: String,
}

impl Error {
    /// Creates an error. `message` should say what was found and what was expected.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { file: None, place: None, code: None, message: message.into() }))
    }

    /// Prepends `place`, such as `accessors[3]`, to the error's path within the file.
    #[must_use]
    pub fn at(mut self, place: impl Into<String>) -> Self {
        let mut place = place.into();
        if let Some(inner) = self.0.place.take() {
            place.extend([if inner.starts_with('[') { "" } else { "." }, &inner]);
        }
        self.0.place = Some(place);
        self
    }

    /// Sets the file that the error is about, unless it has one already.
    #[must_use]
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Sets the error's code, which is one of [`codes`].
    #[must_use]
    pub fn with_code(mut self, code: &'static str) -> Self {
        self.0.code = Some(code);
        self
    }

    /// The file that the error is about.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The path within that file, such as `meshes[0].primitives[1]`.
    pub fn place(&self) -> Option<&str> {
        self.0.place.as_deref()
    }

    /// The error's code, which is one of [`codes`].
    pub fn code(&self) -> Option<&str> {
        self.0.code
    }

    /// What was found and what was expected.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        [self.file(), self.place()].into_iter().flatten().try_for_each(|part| write!(f, "{part}: "))?;
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// The severity of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// Probably not what the author meant.
    Warning,
    /// Breaks the format's specification, though the model may still load.
    Error,
}

/// A problem that did not stop the operation, and what was done about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// A stable identifier from [`codes`]. A violation of the glTF specification has the Khronos validator's code.
    pub code: Cow<'static, str>,
    /// The severity.
    pub severity: Severity,
    /// Where it was first seen, such as `accessors[3]`. Empty for the file as a whole.
    pub place: String,
    /// The name of the object at that place, where a check has looked it up.
    pub name: Option<String>,
    /// What was found there, and what was done.
    pub message: String,
    /// The number of occurrences that this finding stands for.
    pub count: usize,
    /// Whether content of the source was left out, as opposed to repaired or only reported.
    pub lost: bool,
}

impl Finding {
    /// Creates a finding with a count of one.
    #[cold]
    pub fn new(severity: Severity, code: &'static str, place: impl Into<String>, message: impl Into<String>) -> Self {
        Self::from_parts(severity, code, place.into(), message.into())
    }

    fn from_parts(severity: Severity, code: &'static str, place: String, message: String) -> Self {
        Self { code: code.into(), severity, place, name: None, message, count: 1, lost: codes::means_loss(code) }
    }

    /// The finding that reports `error`. An error without a code gives [`codes::UNREADABLE`].
    pub fn from_error(severity: Severity, error: &Error) -> Self {
        Self::new(severity, error.0.code.unwrap_or(codes::UNREADABLE), error.place().unwrap_or(""), error.message())
    }

    /// Marks the finding as one where content of the source was left out.
    #[must_use]
    pub fn with_loss(mut self) -> Self {
        self.lost = true;
        self
    }

    /// The place as a JSON pointer, such as `/accessors/3`. Returns `None` for an FBX object, which has only a name.
    pub fn pointer(&self) -> Option<String> {
        let keys = self.place.split(['.', '[', ']']).filter(|key| !key.is_empty());
        let steps = keys.map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")));
        (!self.place.contains(" \"")).then(|| steps.collect())
    }

    /// Appends this to `findings`, or adds to the count of one there that has the same code, severity and `lost`.
    pub fn fold_into(self, findings: &mut Vec<Self>) {
        match findings
            .iter_mut()
            .find(|known| (&known.code, known.severity, known.lost) == (&self.code, self.severity, self.lost))
        {
            Some(known) => known.count += self.count,
            None => findings.push(self),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.place.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.message)?;
        if self.count > 1 { write!(f, " (and {} more like it)", self.count - 1) } else { Ok(()) }
    }
}
