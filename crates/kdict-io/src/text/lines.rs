//! Cuts a stream of UTF-8 into rows, a block at a time.

use crate::error::{Error, Result, bail, error};
use crate::input::Stream;
use crate::limits::{MAX_BLANK_BYTES, MAX_LINE_BYTES};
use memchr::{memchr, memchr2, memchr3};
use std::{io::Read, ops::Range};

/// Bytes read at a time: enough to share among threads, and little enough to stay in cache.
const BLOCK_BYTES: u64 = 2 << 20;
/// The rows that the opening should have past any that start with `#`, however wide they are.
pub(super) const FEWEST_OPENING_ROWS: usize = 8;
const MOST_OPENING_ROWS: usize = 1 << 20;

/// A row that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// The row and the text after it, so that the row's end can be read in whole words.
    pub padded: &'a [u8],
    /// The file's line on which it starts, from 1.
    pub number: usize,
}

impl Line<'_> {
    /// Whether it starts with `#` and a space, as a table's comments do.
    pub fn is_hashed(&self) -> bool {
        is_hashed(self.text.as_bytes())
    }

    /// Whether it has only spaces, separators and quotes.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.text.bytes().all(is_filler)
    }
}

fn is_hashed(row: &[u8]) -> bool {
    matches!(row, [b'#'] | [b'#', b' ', ..])
}

/// Whether a line break within double quotes ends a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    HoldLineBreaks,
    AreText,
}

/// What to do with a row.
pub(super) enum Step {
    Take,
    Pass,
    /// Take a row with no text, and then ask about this one again.
    InsertEmpty,
}

/// Whole rows, checked to be UTF-8.
#[derive(Default)]
struct Block {
    text: String,
    /// Each row's place in `text`, and its line number.
    rows: Vec<(Range<usize>, usize)>,
}

impl Block {
    #[inline]
    fn line(&self, index: usize) -> Line<'_> {
        let (range, number) = self.rows[index].clone();
        Line { padded: &self.text.as_bytes()[range.start..], text: &self.text[range], number }
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        (0..self.rows.len()).map(|index| self.line(index))
    }
}

pub(super) struct Lines {
    splitter: Splitter,
    block: Block,
    /// How many of the block's rows have been dealt with.
    done: usize,
    /// The next block, and how reading it went if it has been read.
    ahead: (Block, Option<Result<()>>),
    /// By how much blank lines and comments outweigh the rows that were taken.
    idle_bytes: usize,
    /// The size of the rows that were taken from this block.
    taken_bytes: usize,
}

impl Lines {
    pub fn new(stream: Stream, quotes: Quotes) -> Self {
        let splitter = Splitter { stream, quotes, rest: Vec::new(), next_number: 1, ended: false };
        Self {
            splitter,
            block: Block::default(),
            done: 0,
            ahead: Default::default(),
            idle_bytes: 0,
            taken_bytes: 0,
        }
    }

    /// The first rows below line `skip`, which stay to be read.
    pub fn opening(&mut self, skip: usize) -> Result<Vec<Line<'_>>> {
        let enough = |block: &Block| {
            let mut plain = block.lines().filter(|line| !line.text.starts_with('#'));
            plain.nth(FEWEST_OPENING_ROWS - 1).is_some()
                || block.rows.len() >= MOST_OPENING_ROWS
                || block.text.len() > MAX_LINE_BYTES
        };
        while !self.splitter.ended && !enough(&self.block) {
            if self.block.rows.is_empty() {
                self.retire_block()?;
            }
            self.splitter.extend(&mut self.block)?;
            self.block.rows.retain(|row| row.1 > skip);
        }
        Ok(self.block.lines().collect())
    }

    /// Gives `parse` the next rows that `choose` takes, at most `count`, and returns how many: none
    /// only at the end. Meanwhile another thread reads, and perhaps decompresses, the next block.
    pub fn with_rows(
        &mut self,
        count: usize,
        mut choose: impl FnMut(&Line) -> Step + Send,
        mut parse: impl FnMut(&[Line]) -> Result<()> + Send,
    ) -> Result<usize> {
        while self.advance()? {
            let Self { splitter, block, done, ahead: (next, outcome), taken_bytes, .. } = self;
            let read_ahead = || {
                if outcome.is_none() && !splitter.ended {
                    *outcome = Some(splitter.extend(next));
                }
            };
            let work = || {
                let mut lines = Vec::with_capacity(count.min(block.rows.len() - *done));
                while lines.len() < count && *done < block.rows.len() {
                    let line = block.line(*done);
                    match choose(&line) {
                        Step::InsertEmpty => lines.push(Line { text: "", ..line }),
                        Step::Pass => *done += 1,
                        Step::Take => {
                            lines.push(line);
                            *done += 1;
                            *taken_bytes += line.text.len() + 1;
                        }
                    }
                }
                if lines.is_empty() { Ok(0) } else { parse(&lines).map(|()| lines.len()) }
            };
            match rayon::join(work, read_ahead).0? {
                0 => {}
                taken => return Ok(taken),
            }
        }
        Ok(0)
    }

    /// Moves on to a block with rows to deal with, if there is one.
    fn advance(&mut self) -> Result<bool> {
        while self.done == self.block.rows.len() {
            if self.ahead.1.is_none() && self.splitter.ended {
                return Ok(false);
            }
            self.retire_block()?;
            let (next, outcome) = &mut self.ahead;
            outcome.take().unwrap_or_else(|| self.splitter.extend(next))?;
            std::mem::swap(&mut self.block, next);
        }
        Ok(true)
    }

    fn retire_block(&mut self) -> Result<()> {
        let taken = std::mem::take(&mut self.taken_bytes);
        self.idle_bytes = (self.idle_bytes + self.block.text.len()).saturating_sub(2 * taken);
        if self.idle_bytes > MAX_BLANK_BYTES {
            let limit = MAX_BLANK_BYTES >> 20;
            bail!(
                TooLarge,
                "too large: blank lines and comments are past the limit of {limit} MiB"
            );
        }
        self.block.text.clear();
        self.block.rows.clear();
        self.done = 0;
        Ok(())
    }
}

struct Splitter {
    stream: Stream,
    quotes: Quotes,
    /// Bytes after the last whole row.
    rest: Vec<u8>,
    next_number: usize,
    ended: bool,
}

impl Splitter {
    fn extend(&mut self, block: &mut Block) -> Result<()> {
        self.rest.reserve(BLOCK_BYTES as usize);
        self.ended = self.stream.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.rest)? == 0;
        let (first_number, offset) = (self.next_number, block.text.len());
        let mut start = 0;
        while let Some(end) = row_end(&self.rest[start..], self.quotes, self.ended) {
            if self.rest[start..start + end.length].iter().any(|&byte| byte != b' ') {
                block.rows.push((offset + start..offset + start + end.length, self.next_number));
            }
            self.next_number += end.lines;
            start += end.next;
        }
        let (whole, partial) = self.rest.split_at(start);
        block.text.push_str(as_text(whole, first_number)?);
        if memchr(0, partial).is_some() && partial.iter().any(|&byte| byte != 0) {
            as_text(partial, self.next_number)?;
        }
        let here = |error: Error| Err(error.at_line(self.next_number));
        if partial.len() > MAX_LINE_BYTES {
            let limit = MAX_LINE_BYTES >> 20;
            return here(error!(
                TooLarge,
                "too large: the row is past the limit of {limit} MiB, or a quote is not closed"
            ));
        }
        if self.ended && !partial.is_empty() {
            return here(error!(Malformed, "a quote is not closed"));
        }
        self.rest.drain(..start);
        Ok(())
    }
}

fn as_text(bytes: &[u8], first_line: usize) -> Result<&str> {
    let (at, cause, example) = match (str::from_utf8(bytes), memchr(0, bytes)) {
        (Ok(text), None) => return Ok(text),
        (_, Some(at)) => (at, "there is a NUL byte, so this is not UTF-8 text", "utf-16le"),
        (Err(error), None) => (error.valid_up_to(), "this is not UTF-8 text", "windows-1252"),
    };
    let error = error!(
        Unsupported,
        "{cause}; name its encoding with --encoding, such as {example}, or save it as UTF-8"
    );
    Err(error.at_line(first_line + memchr::memchr_iter(b'\n', &bytes[..at]).count()))
}

/// Whether a byte is a space, a separator or a quote.
fn is_filler(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';' | b'|' | b'"')
}

struct RowEnd {
    length: usize,
    /// Where the next row starts.
    next: usize,
    lines: usize,
}

/// Finds the end of the first row, if all of it is here.
fn row_end(bytes: &[u8], quotes: Quotes, ended: bool) -> Option<RowEnd> {
    let (mut at, mut lines) = (0, 1);
    loop {
        let Some(found) = memchr3(b'\n', b'\r', b'"', &bytes[at..]) else {
            let length = bytes.len();
            return (ended && length > 0).then_some(RowEnd { length, next: length, lines });
        };
        at += found;
        match bytes[at..] {
            [b'\r'] if !ended => return None,
            [b'\r', b'\n', ..] => return Some(RowEnd { length: at, next: at + 2, lines }),
            [b'\r' | b'\n', ..] => return Some(RowEnd { length: at, next: at + 1, lines }),
            _ => {}
        }
        // A quote opens only at the start of a cell, or as the second of a doubled pair.
        let opens = at == 0 || is_filler(bytes[at - 1]);
        at += 1;
        if opens && quotes == Quotes::HoldLineBreaks && !is_hashed(bytes) {
            loop {
                at += memchr2(b'"', b'\n', &bytes[at..])? + 1;
                match bytes[at - 1] {
                    b'"' => break,
                    _ => lines += 1,
                }
            }
        }
    }
}
