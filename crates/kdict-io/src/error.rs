//! The crate's error: what went wrong, and where.

use crate::escape::printable;
use std::{fmt, io};

/// The most columns whose faults one error describes: about a screenful.
const MOST_FAULTS: usize = 20;

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused.
    Io(io::ErrorKind),
    /// The file is damaged, or holds something that is not a sample.
    Malformed,
    /// The file is of a kind that is not read.
    Unsupported,
    /// The file is past a size limit.
    TooLarge,
    /// The options are missing a choice, or do not suit the file.
    Options,
    /// The file does not agree with the model's layout or with its labels.
    Mismatch,
}

/// A failure, with the file, line and column where they are known.
#[derive(Debug, thiserror::Error)]
#[error("{place}{message}")]
pub struct Error {
    kind: ErrorKind,
    place: Box<Place>,
    message: String,
    idle: bool,
}

#[derive(Debug, Default)]
struct Place {
    file: Option<String>,
    line: Option<usize>,
    sample: Option<usize>,
    column: Option<usize>,
    column_name: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.column_name.as_deref().map(|name| format!(" ({})", quoted(name)));
        let parts = [
            self.file.as_deref().map(|file| printable(file).into_owned()),
            self.line.map(|line| format!("line {line}")),
            self.sample.map(|sample| format!("sample {sample}")),
            self.column.map(|column| format!("column {column}{}", name.unwrap_or_default())),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "{}: ", parts.join(", ")) }
    }
}

impl Error {
    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the reader of a pipe went away.
    pub fn is_broken_pipe(&self) -> bool {
        self.kind == ErrorKind::Io(io::ErrorKind::BrokenPipe)
    }

    /// Whether it refuses an option that would have no effect.
    pub fn is_idle_option(&self) -> bool {
        self.idle
    }

    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, place: Box::default(), message, idle: false }
    }

    pub(crate) fn no_effect(flag: &str, subject: &str) -> Self {
        Self { idle: true, ..error!(Options, "{flag} has no effect on {subject}") }
    }

    /// Names the file, unless an inner one is named already.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.place.file.get_or_insert_with(|| file.to_string());
        self
    }

    pub(crate) fn with_note(mut self, note: Option<&str>) -> Self {
        self.message.extend(note.map(|note| format!(" ({note})")));
        self
    }

    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.place.line = Some(line);
        self
    }

    pub(crate) fn at_sample(mut self, sample: usize) -> Self {
        self.place.sample = Some(sample);
        self
    }

    /// Adds another fault of the same file, on a line of its own.
    pub(crate) fn and(mut self, other: &Self) -> Self {
        self.message += &format!("\n  {other}");
        self
    }

    /// The columns' results, or one error that lists every column at fault.
    pub(crate) fn gather<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
        let (mut values, mut errors) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(error) => errors.push(error),
            }
        }
        errors.sort_by_key(|error| error.place.column);
        let mut errors = errors.into_iter();
        let Some(mut first) = errors.next() else { return Ok(values) };
        for other in errors.by_ref().take(MOST_FAULTS - 1) {
            first = first.and(&other);
        }
        let rest = listed(errors.filter_map(|other| Some(other.place.column?.to_string())));
        if !rest.is_empty() {
            first.message += &format!("\n  and more in columns {rest}");
        }
        Err(first)
    }

    /// `index` counts from 0.
    pub(crate) fn at_column(mut self, index: usize, name: Option<&str>) -> Self {
        self.place.column = Some(index + 1);
        self.place.column_name = name.filter(|name| !name.is_empty()).map(str::to_owned);
        self
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match error.kind() {
            UnexpectedEof => error!(Malformed, "the file ends too soon; it is truncated"),
            InvalidData | InvalidInput if error.raw_os_error().is_none() => {
                error!(Malformed, "the file is damaged ({error})")
            }
            kind => Self::new(ErrorKind::Io(kind), error.to_string()),
        }
    }
}

/// Builds an [`Error`] of a kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] of a kind from a format string.
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error::error!($($error)+)) };
}

pub(crate) use {bail, error};

/// A user's text for a message: in quotes, short, and free of control characters.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(&shortened(text, 40)))
}

pub(crate) fn shortened(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A list for a message. A long one keeps its two ends, where labels usually are.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() > 16 {
        let gap = format!("… {} more …", items.len() - 12);
        items.splice(8..items.len() - 4, [gap]);
    }
    items.join(", ")
}
