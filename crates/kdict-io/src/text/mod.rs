//! Text files: delimited tables, ARFF, LIBSVM, and lists of labels.

mod arff;
mod bare;
mod body;
mod cells;
mod decode;
mod header;
mod labels;
mod libsvm;
mod lines;
mod numbered;
mod separator;
mod slots;
mod table;

use crate::error::Result;
use crate::input::Stream;
use crate::limits::MAX_LINE_BYTES;
use crate::options::{Has, ReadOptions};
use crate::source::Opened;
use crate::texts::Texts;
use cells::Separator;
use decode::decoded;
use std::io::{Cursor, Read};

/// Enough text to tell the format, unless it is all comments.
const HEAD_BYTES: usize = 64 << 10;

pub(crate) fn open(stream: Stream, options: &ReadOptions) -> Result<Opened> {
    let mut stream = decoded(stream, options.encoding.as_deref())?;
    let mut head = Vec::new();
    stream.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    let is_comment = |line: &[u8]| matches!(line.trim_ascii_start(), [] | [b'#' | b'%', ..]);
    if head.split(|byte| b"\r\n".contains(byte)).all(is_comment) {
        stream.by_ref().take(MAX_LINE_BYTES as u64).read_to_end(&mut head)?;
    }
    let text = String::from_utf8_lossy(&head);
    let is_arff = arff::recognises(text.split(['\r', '\n']));
    let is_libsvm = libsvm::recognises(text.split(['\r', '\n']), options);
    let stream = Box::new(Cursor::new(head).chain(stream));
    if is_arff {
        return arff::open(stream, options);
    }
    if is_libsvm {
        return libsvm::open(stream, options);
    }
    options.allow_only(
        &[Has::Columns, Has::Header, Has::Dates, Has::Separator, Has::Text],
        "a table",
    )?;
    table::open(stream, options.separator.map(Separator::new).transpose()?, options)
}

pub(crate) fn read_labels(stream: Stream, options: &ReadOptions) -> Result<Texts> {
    labels::read(decoded(stream, options.encoding.as_deref())?, options)
}

/// `text` is a workbook's sheet, separated by tabs.
pub(crate) fn open_sheet(text: Vec<u8>, options: &ReadOptions) -> Result<Opened> {
    table::open(Box::new(Cursor::new(text)), Some(Separator::Byte(b'\t')), options)
}

pub(crate) fn sheet_labels(text: Vec<u8>, options: &ReadOptions) -> Result<Texts> {
    labels::read(Box::new(Cursor::new(text)), options)
}
