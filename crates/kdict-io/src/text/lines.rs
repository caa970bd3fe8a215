//! Cuts a stream into rows of text, a block at a time.

use crate::error::{Error, Result, bail, error};
use crate::input::Stream;
use crate::limits::{MAX_BLANK_BYTES, MAX_LINE_BYTES};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr2, memchr3};
use rayon::prelude::*;
use std::{io::Read, ops::Range};

/// Bytes read at a time: enough to share among threads, and little enough to stay in cache.
const BLOCK_BYTES: u64 = 2 << 20;
/// Rows that are examined to learn a file's shape.
const OPENING_ROWS: usize = 200;

/// A row that is not blank. Line breaks within quotes do not end it.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// The row and the text after it, so that the row's end can be read in whole words.
    pub padded: &'a [u8],
    /// The file's line on which it starts, from 1.
    pub number: usize,
}

impl Line<'_> {
    pub fn is_comment(&self) -> bool {
        is_comment(self.text.as_bytes())
    }
}

/// A comment starts with `#` and a space, so that `#1` and `#ff0000` can be labels.
fn is_comment(row: &[u8]) -> bool {
    matches!(row, [b'#'] | [b'#', b' ', ..])
}

/// Whole rows, checked to be UTF-8.
#[derive(Default)]
struct Block {
    text: String,
    /// Each row's place in `text`, and its line number.
    rows: Vec<(Range<usize>, usize)>,
}

impl Block {
    fn view(&self) -> Rows<'_> {
        Rows { text: &self.text, rows: &self.rows }
    }

    fn drop_comments(&mut self) {
        self.rows.retain(|(range, _)| !is_comment(self.text[range.clone()].as_bytes()));
    }
}

/// Consecutive rows of a block.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    text: &'a str,
    rows: &'a [(Range<usize>, usize)],
}

impl<'a> Rows<'a> {
    pub fn len(self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Line<'a>> {
        self.rows.iter().map(move |(range, number)| Line {
            text: &self.text[range.clone()],
            padded: &self.text.as_bytes()[range.start..],
            number: *number,
        })
    }

    pub fn par_chunks(self, size: usize) -> impl IndexedParallelIterator<Item = Self> {
        self.rows.par_chunks(size).map(move |rows| Self { rows, ..self })
    }
}

pub(super) struct Lines {
    splitter: Splitter,
    block: Block,
    /// Whether the opening is over.
    started: bool,
    /// How many of the block's rows have been handed out.
    taken: usize,
    /// The next block, and how reading it went if it has been read.
    ahead: (Block, Option<Result<()>>),
}

impl Lines {
    pub fn new(stream: Stream) -> Self {
        let stream =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
        let splitter = Splitter {
            stream: Box::new(stream),
            rest: Vec::new(),
            next_number: 1,
            blank_bytes: 0,
            ended: false,
        };
        Self {
            splitter,
            block: Block::default(),
            started: false,
            taken: 0,
            ahead: Default::default(),
        }
    }

    /// The first rows, comments included. They stay to be read.
    pub fn opening(&mut self) -> Result<Vec<Line<'_>>> {
        let enough = |Block { text, rows }: &Block| {
            rows.len() >= OPENING_ROWS
                || text.len() > MAX_LINE_BYTES
                || (rows.len() >= 8 && text.len() as u64 > BLOCK_BYTES / 4)
        };
        while !self.splitter.ended && !enough(&self.block) {
            if self.block.rows.is_empty() {
                self.block.text.clear();
            }
            self.splitter.extend(&mut self.block, true)?;
            // Of the comments at the top, only the last can be a header.
            let comments = self.block.view().iter().take_while(Line::is_comment).count();
            self.block.rows.drain(..comments.saturating_sub(1));
        }
        Ok(self.block.view().iter().take(OPENING_ROWS).collect())
    }

    /// Drops the rows of the opening that start before line `number`.
    pub fn skip_to(&mut self, number: usize) {
        self.block.rows.retain(|row| row.1 >= number);
    }

    /// Gives `parse` at most `count` rows, without comments; none only at the end.
    /// Meanwhile another thread reads, and perhaps decompresses, the rows after them.
    pub fn with_rows<T: Send>(
        &mut self,
        count: usize,
        parse: impl FnOnce(Rows) -> Result<T> + Send,
    ) -> Result<T> {
        let Self { splitter, block, started, taken, ahead: (next, outcome) } = self;
        if !std::mem::replace(started, true) {
            block.drop_comments();
        }
        while *taken == block.rows.len() && (outcome.is_some() || !splitter.ended) {
            outcome.take().unwrap_or_else(|| splitter.replace(next))?;
            std::mem::swap(block, next);
            *taken = 0;
        }
        let rows = &block.rows[*taken..];
        let rows = Rows { rows: &rows[..count.min(rows.len())], ..block.view() };
        *taken += rows.len();
        let read_ahead = || {
            if outcome.is_none() && !splitter.ended {
                *outcome = Some(splitter.replace(next));
            }
        };
        rayon::join(read_ahead, || parse(rows)).1
    }
}

struct Splitter {
    stream: Stream,
    /// Bytes after the last whole row.
    rest: Vec<u8>,
    next_number: usize,
    /// By how much blank lines and comments outweigh the rows.
    blank_bytes: usize,
    ended: bool,
}

impl Splitter {
    fn replace(&mut self, block: &mut Block) -> Result<()> {
        block.text.clear();
        block.rows.clear();
        self.extend(block, false)
    }

    fn extend(&mut self, block: &mut Block, with_comments: bool) -> Result<()> {
        self.rest.reserve(BLOCK_BYTES as usize);
        self.ended = self.stream.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.rest)? == 0;
        let (first_number, offset) = (self.next_number, block.text.len());
        let mut start = 0;
        while let Some(end) = row_end(&self.rest[start..], self.ended) {
            let row = &self.rest[start..start + end.length];
            let blank = row.iter().all(|&byte| is_filler(byte));
            let idle = blank || is_comment(row);
            if !idle || (with_comments && !blank) {
                let range = offset + start..offset + start + row.len();
                block.rows.push((range, self.next_number));
            }

            self.blank_bytes = match idle {
                true => self.blank_bytes + end.next,
                false => self.blank_bytes.saturating_sub(end.next),
            };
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
        if self.blank_bytes > MAX_BLANK_BYTES {
            bail!(
                TooLarge,
                "too large: blank lines are past the limit of {} MiB",
                MAX_BLANK_BYTES >> 20
            );
        }
        self.rest.drain(..start);
        Ok(())
    }
}

fn as_text(bytes: &[u8], first_line: usize) -> Result<&str> {
    let (at, cause) = match (str::from_utf8(bytes), memchr(0, bytes)) {
        (Ok(text), None) => return Ok(text),
        (Err(error), _) => (error.valid_up_to(), "this is not UTF-8 text"),
        (_, Some(at)) => (at, "there is a NUL byte, so this is not UTF-8 text"),
    };
    let error =
        error!(Unsupported, "{cause}; save the file as UTF-8, or as UTF-16 with a byte-order mark");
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
fn row_end(bytes: &[u8], ended: bool) -> Option<RowEnd> {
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
        if opens && !is_comment(bytes) {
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
