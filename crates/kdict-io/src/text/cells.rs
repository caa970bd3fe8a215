//! Cuts a row into cells, and a cell into a number.

use super::bare::leading_number;
use super::lines::Line;
use crate::labels::is_digits;
use crate::limits::MAX_FEATURES;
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

    /// The separator that finds the most numbers in the last rows, which are past a long title.
    pub fn detect(rows: &[Line]) -> Self {
        let body = &rows[rows.len().saturating_sub(20)..];
        let census = |separator: Self| {
            let cells = body.iter().flat_map(|row| separator.split(row.text));
            cells.filter(|cell| !cell.is_empty()).fold((0, 0), |(numbers, texts), cell| {
                if is_number(&cell) { (numbers + 1, texts) } else { (numbers, texts + 1) }
            })
        };
        let delimiters = Self::DELIMITERS.into_iter().rev().map(|d| (d, census(d)));
        // With no number to go by, the one that makes most cells gives the clearest message.
        let best = delimiters
            .max_by_key(|&(_, (numbers, texts))| (numbers, if numbers == 0 { texts } else { 0 }));
        let (delimiter, (numbers, texts)) = best.unwrap_or((Self::NONE, (0, 0)));
        // Spaces also find the 1 in "class 1", so they must leave less text as well.
        let (spaced_numbers, spaced_texts) = census(Self::Spaces);
        let spaced = (spaced_numbers >= numbers.max(1) && spaced_texts < texts)
            || spaced_numbers > 3 * numbers;
        if spaced { Self::Spaces } else { delimiter }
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
    #[inline]
    pub fn plain_numbers(&mut self, padded: &[u8], mark: DecimalMark, values: &mut [f64]) -> usize {
        let separator = match self.separator {
            Separator::Byte(separator) => separator,
            Separator::Spaces => b' ',
        };
        let (mut at, end, mut count) = (self.at, self.row.len(), 0);
        while count < values.len() && at < end {
            if padded[at] == b' ' {
                at += 1;
            } else if let Some((value, length)) =
                leading_number(&padded[at..], end - at, separator, mark as u8)
            {
                values[count] = value;
                (at, count) = (at + length + 1, count + 1);
            } else {
                break;
            }
        }
        self.at = at;
        count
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

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum DecimalMark {
    Point = b'.',
    Comma = b',',
}

/// The cell's value, if it is a finite number written with this mark.
pub(super) fn number(cell: &str, mark: DecimalMark) -> Option<f64> {
    ungrouped_number(cell, mark).or_else(|| ungrouped_number(&without_grouping(cell, mark)?, mark))
}

/// Removes thousands separators, unless one could be a decimal mark, as in `1,234`.
fn without_grouping(cell: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let whole = cell.split(decimal).next()?;
    let separator = [other, '\u{a0}', '\u{202f}', '\''].into_iter().find(|&c| whole.contains(c))?;
    let mut groups = whole.trim_start_matches(['+', '-', '−']).split(separator);
    let grouped = groups.next().is_some_and(is_leading_group)
        && groups.all(|group| group.len() == 3 && is_digits(group));
    let ambiguous = separator == other && whole == cell && whole.matches(other).count() == 1;
    (grouped && !ambiguous).then(|| whole.replace(separator, "") + &cell[whole.len()..])
}

fn is_leading_group(digits: &str) -> bool {
    is_digits(digits) && digits.len() <= 3 && !digits.starts_with('0')
}

fn ungrouped_number(cell: &str, mark: DecimalMark) -> Option<f64> {
    let value: f64 = match (mark, cell.strip_prefix('−')) {
        (_, Some(size)) if !size.starts_with(['−', '-', '+']) => -ungrouped_number(size, mark)?,
        (DecimalMark::Point, _) => fast_float2::parse(cell).ok()?,
        (DecimalMark::Comma, _) if cell.ends_with(',') || cell.contains('.') => return None,
        (DecimalMark::Comma, _) => {
            let mut buffer = [0; 64];
            let pointed = buffer.get_mut(..cell.len())?;
            for (slot, byte) in pointed.iter_mut().zip(cell.bytes()) {
                *slot = if byte == b',' { b'.' } else { byte };
            }
            fast_float2::parse(pointed).ok()?
        }
    };
    value.is_finite().then_some(value)
}

/// The cell's value under either decimal mark.
pub(super) fn any_number(cell: &str) -> Option<f64> {
    number(cell, DecimalMark::Point).or_else(|| number(cell, DecimalMark::Comma))
}

pub(super) fn is_number(cell: &str) -> bool {
    any_number(cell).is_some()
}

/// Whether the comma in a cell such as `1,234` could be separating thousands.
pub(super) fn may_be_thousands(cell: &str) -> bool {
    cell.trim_start_matches(['+', '-', '−'])
        .split_once(',')
        .is_some_and(|(high, low)| is_leading_group(high) && is_digits(low) && low.len() == 3)
}

/// Whether the cell is one of the usual ways to write a missing or infinite value.
pub(super) fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 8] = ["", "?", "na", "n/a", "nan", "null", "inf", "infinity"];
    let word = cell.trim_start_matches(['+', '-', '#']);
    cell != "-" && WORDS.iter().any(|other| word.eq_ignore_ascii_case(other))
}
