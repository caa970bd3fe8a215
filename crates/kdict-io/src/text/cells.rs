//! Cuts a row into cells.

use super::bare::{leading_word, numbers};
use crate::error::{Result, bail};
use crate::limits::MAX_FEATURES;
use crate::texts::KEY_BYTES;
use kdict_data::DecimalMark;
use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

impl Separator {
    /// In order of preference: a comma may also be a decimal mark, so it follows the semicolon.
    pub const DELIMITERS: [Self; 4] =
        [Self::Byte(b'\t'), Self::Byte(b';'), Self::Byte(b','), Self::Byte(b'|')];
    /// Leaves a row whole, since text holds no NUL.
    pub const NONE: Self = Self::Byte(0);

    pub fn new(separator: char) -> Result<Self> {
        Ok(match separator {
            ' ' => Self::Spaces,
            ',' | ';' | '|' | '\t' => Self::Byte(separator as u8),
            _ => bail!(Options, "--separator is a comma, a semicolon, |, a tab or a space"),
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Byte(b',') => "commas",
            Self::Byte(b';') => "semicolons",
            Self::Byte(b'\t') => "tabs",
            Self::Byte(_) => "bars",
            Self::Spaces => "spaces",
        }
    }

    /// The row's cells, trimmed and unquoted. It stops just past the limit on columns.
    pub fn split(self, row: &str) -> impl Iterator<Item = Cow<'_, str>> {
        Cells::new(row, self).take(MAX_FEATURES + 2)
    }
}

pub(super) struct Cells<'a> {
    row: &'a str,
    /// Where the next cell starts; past the row's end if there is none.
    at: usize,
    separator: Separator,
}

impl<'a> Cells<'a> {
    #[inline]
    pub fn new(row: &'a str, separator: Separator) -> Self {
        let row = if separator == Separator::Spaces { row.trim_ascii_end() } else { row };
        Self { row, at: 0, separator }
    }

    /// Fills `values` from the next cells for as long as they are bare numbers, as nearly all are,
    /// and returns how many were. `padded` is the row and whatever follows it in memory.
    #[inline(always)]
    pub fn plain_numbers(&mut self, padded: &[u8], mark: DecimalMark, values: &mut [f64]) -> usize {
        let separator = match self.separator {
            Separator::Byte(separator) => separator,
            Separator::Spaces => b' ',
        };
        if padded.get(self.at).is_some_and(u8::is_ascii_alphabetic) {
            return 0;
        }
        let count;
        (count, self.at) =
            numbers(padded, (self.at, self.row.len()), separator, mark as u8, values);
        count
    }

    /// The next cell and the bytes from its start on, if it is a bare word, as most text is.
    #[inline(always)]
    pub fn plain_word<'p>(&mut self, padded: &'p [u8]) -> Option<(&'a str, &'p [u8; KEY_BYTES])> {
        let Separator::Byte(separator) = self.separator else { return None };
        let (window, left) =
            (padded.get(self.at..)?.first_chunk()?, self.row.len().checked_sub(self.at)?);
        let length = leading_word(window, left, separator)?;
        let word = &self.row[self.at..self.at + length];
        self.at += length + 1;
        Some((word, window))
    }

    #[inline]
    fn separates(&self, byte: u8) -> bool {
        match self.separator {
            Separator::Byte(separator) => byte == separator,
            Separator::Spaces => byte == b' ' || byte == b'\t',
        }
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, str>;

    #[inline]
    fn next(&mut self) -> Option<Cow<'a, str>> {
        let rest = self.row.get(self.at..)?;
        let spaced = self.separator == Separator::Spaces;
        let text = if spaced { rest.trim_ascii_start() } else { rest.trim_start_matches(' ') };
        let closed = closing_quote(text).map_or(0, |at| at + 1);
        let length = text.bytes().skip(closed).position(|byte| self.separates(byte));
        let end = length.map_or(text.len(), |length| closed + length);
        self.at = self.row.len() - text.len() + end + 1;
        let cell = text[..end].trim();
        if closed == 0 || closed != cell.len() {
            return Some(cell.into());
        }
        let inner = cell[1..closed - 1].trim();
        Some(if inner.contains('"') { inner.replace("\"\"", "\"").into() } else { inner.into() })
    }
}

fn closing_quote(text: &str) -> Option<usize> {
    let bytes = text.strip_prefix('"')?.as_bytes();
    let mut at = 0;
    loop {
        at += memchr::memchr(b'"', &bytes[at..])? + 1;
        if bytes.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}
