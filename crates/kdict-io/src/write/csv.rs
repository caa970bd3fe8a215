//! CSV, a row at a time.

use super::real::Real;
use crate::escape::spreadsheet_text;
use std::io::{self, BufWriter, Write};

/// Writes CSV with a header. Text stays text in a spreadsheet, and numbers read back exactly.
///
/// ```
/// let mut csv = kdict_io::CsvWriter::new(Vec::new(), ["label", "score"])?;
/// csv.write_row(&["=cat"], [0.25])?;
/// assert_eq!(csv.finish()?, b"label,score\n'=cat,0.25\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct CsvWriter<W: Write> {
    writer: BufWriter<W>,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn new(writer: W, header: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        let mut csv = Self { writer: BufWriter::with_capacity(1 << 16, writer) };
        let header: Vec<_> = header.into_iter().collect();
        csv.write_row::<f64>(&header.iter().map(AsRef::as_ref).collect::<Vec<_>>(), [])?;
        Ok(csv)
    }

    /// Writes a row: its cells of text, then its numbers.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn write_row<T: Real>(
        &mut self,
        texts: &[&str],
        numbers: impl IntoIterator<Item = T>,
    ) -> io::Result<()> {
        let mut separator: &[u8] = b"";
        for text in texts {
            self.writer.write_all(std::mem::replace(&mut separator, b","))?;
            let text = spreadsheet_text(text);
            // Semicolons and tabs separate cells for some spreadsheets.
            if text.is_empty()
                || text.starts_with('#')
                || text.contains([',', '"', '\n', '\r', ';', '\t'])
            {
                write!(self.writer, "\"{}\"", text.replace('"', "\"\""))?;
            } else {
                self.writer.write_all(text.as_bytes())?;
            }
        }
        let mut digits = ryu::Buffer::new();
        for number in numbers {
            self.writer.write_all(std::mem::replace(&mut separator, b","))?;
            // Sparse codes are mostly zeros.
            let text = if number == T::default() { "0" } else { digits.format(number) };
            self.writer.write_all(text.as_bytes())?;
        }
        self.writer.write_all(b"\n")
    }

    /// Flushes the rows and returns the writer.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn finish(mut self) -> io::Result<W> {
        self.writer.flush()?;
        Ok(self.writer.into_inner()?)
    }
}
