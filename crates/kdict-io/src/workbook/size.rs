//! Refuses a workbook that would expand past the limits, before `calamine` loads any of it.

use crate::error::{Error, Result, error};
use crate::input::Seekable;
use crate::limits::Budget;
use quick_xml::events::{BytesStart, Event};
use std::io::{BufRead, BufReader, Read};
use zip::ZipArchive;

/// The memory for a tag of the parts that are loaded whole, such as shared strings.
const TAG_BYTES: usize = 16;
/// A style is held with its font, fill and borders.
const STYLE_TAG_BYTES: usize = 256;
/// An OpenDocument cell is held twice, each time with a value and a formula.
const ODS_CELL_BYTES: usize = 112;

pub(super) fn damaged(error: impl std::fmt::Display) -> Error {
    error!(Malformed, "the workbook is damaged ({})", crate::escape::printable(&error.to_string()))
}

/// Checks what the parts of a zip archive say that they expand to, and then what they do.
pub(super) fn check_zip(file: &mut dyn Seekable, budget: Budget) -> Result<()> {
    let mut zip = ZipArchive::new(file).map_err(damaged)?;
    budget.check_held(zip.decompressed_size().unwrap_or(0).try_into().unwrap_or(usize::MAX))?;
    let (mut bytes, mut memory) = (0, 0);
    for index in 0..zip.len() {
        let part = zip.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        let tag_bytes = match () {
            () if name.contains("worksheets/") || name == "content.xml" => 0,
            () if name.contains("styles") => STYLE_TAG_BYTES,
            () => TAG_BYTES,
        };
        let mut part = BufReader::with_capacity(1 << 16, part);
        while let chunk @ [_, ..] = part.fill_buf()? {
            let length = chunk.len();
            bytes += length;
            memory += tag_bytes * memchr::memchr_iter(b'<', chunk).count();
            budget.check_held(bytes.max(memory))?;
            part.consume(length);
        }
    }
    zip.by_name("content.xml").map_or(Ok(()), |content| check_repeats(content, budget))
}

/// OpenDocument writes equal rows and cells once, with a count. All its sheets are loaded in full.
fn check_repeats(content: impl Read, budget: Budget) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().check_end_names = false;
    let mut buffer = Vec::new();
    // The memory of the earlier sheets and of this one's text, and the rows and columns that it fills.
    let (mut memory, mut height, mut width) = (0usize, 0usize, 0usize);
    // Where the present row and cell end, and how often each stands. An empty cell counts as none.
    let (mut row_end, mut rows, mut cell_end, mut cells) = (0usize, 0usize, 0usize, 0usize);
    let grid =
        |height: usize, width: usize| height.saturating_mul(width).saturating_mul(ODS_CELL_BYTES);
    loop {
        buffer.clear();
        let (event, mut spaces) = (reader.read_event_into(&mut buffer).map_err(damaged)?, 0);
        match &event {
            Event::Start(tag) | Event::Empty(tag) => match tag.name().0 {
                "table:table" => {
                    (memory, height, width, row_end) = (memory + grid(height, width), 0, 0, 0)
                }
                "table:table-row" => {
                    rows = count(tag, "table:number-rows-repeated");
                    (row_end, cell_end, cells) = (row_end.saturating_add(rows), 0, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    cells = count(tag, "table:number-columns-repeated");
                    cell_end = cell_end.saturating_add(cells);
                    if tag.contains("value") || tag.contains("formula") {
                        (height, width) = (row_end, width.max(cell_end));
                    } else {
                        cells = 0;
                    }
                }
                "text:s" => spaces = count(tag, "text:c"),
                _ => {}
            },
            Event::End(tag) if tag.name().0 == "table:table-row" => cells = 0,
            Event::Eof => return Ok(()),
            _ => {}
        }
        memory = memory.saturating_add(
            event.len().saturating_add(spaces).saturating_mul(rows.saturating_mul(cells)),
        );
        budget.check_memory(memory.saturating_add(grid(height, width)))?;
    }
}

fn count(tag: &BytesStart, attribute: &str) -> usize {
    let found = tag.try_get_attribute(attribute).ok().flatten();
    found.map_or(1, |found| found.value.parse().unwrap_or(usize::MAX).max(1))
}
