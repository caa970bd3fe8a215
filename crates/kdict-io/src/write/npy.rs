//! `.npy`, a batch at a time. The header is filled in at the end, when the length is known.

use super::real::Real;
use crate::labels::class_key;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::marker::PhantomData;

/// Room for any header that is written here.
const HEADER_BYTES: usize = 128;

struct Body<W: Write> {
    writer: BufWriter<W>,
    start: u64,
}

impl<W: Write + Seek> Body<W> {
    fn new(mut writer: W) -> io::Result<Self> {
        let start = writer.stream_position()?;
        writer.write_all(&[0; HEADER_BYTES])?;
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, writer), start })
    }

    fn finish(mut self, dtype: &str, shape: &str) -> io::Result<W> {
        let length = HEADER_BYTES - 10;
        let fields =
            format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
        self.writer.seek(SeekFrom::Start(self.start))?;
        self.writer.write_all(b"\x93NUMPY\x01\x00")?;
        self.writer.write_all(&(length as u16).to_le_bytes())?;
        writeln!(self.writer, "{fields:<0$}", length - 1)?;
        self.writer.seek(SeekFrom::End(0))?;
        Ok(self.writer.into_inner()?)
    }
}

fn invalid(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}

/// Writes a matrix with a row for each sample.
pub struct NpyWriter<W: Write, T> {
    body: Body<W>,
    width: usize,
    rows: usize,
    element: PhantomData<T>,
}

impl<W: Write + Seek, T: Real> NpyWriter<W, T> {
    /// Starts an array of `width` columns.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn new(writer: W, width: usize) -> io::Result<Self> {
        Ok(Self { body: Body::new(writer)?, width, rows: 0, element: PhantomData })
    }

    /// Appends whole rows: the slice of a matrix that has a sample in each column.
    ///
    /// # Errors
    /// If the values are not whole rows, or the writer fails.
    pub fn write_rows(&mut self, values: &[T]) -> io::Result<()> {
        if !values.len().is_multiple_of(self.width) {
            return Err(invalid("the values are not a whole number of rows"));
        }
        self.rows += values.len().checked_div(self.width).unwrap_or(0);
        values.iter().try_for_each(|value| value.write_to(&mut self.body.writer))
    }

    /// Completes the file and returns the writer.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn finish(self) -> io::Result<W> {
        self.body.finish(T::DTYPE, &format!("{}, {}", self.rows, self.width))
    }
}

/// Writes a vector of labels: `int64` if every class is a plain integer, and strings otherwise.
pub struct NpyLabelWriter<W: Write> {
    body: Body<W>,
    dtype: String,
    /// Each class as it is stored.
    encoded: Vec<Vec<u8>>,
    count: usize,
}

impl<W: Write + Seek> NpyLabelWriter<W> {
    /// Starts a vector whose entries are among `names`.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn new(writer: W, names: &[impl AsRef<str>]) -> io::Result<Self> {
        let names = || names.iter().map(AsRef::as_ref);
        let integer = |name| {
            let key = class_key(name);
            let value = key.parse::<i64>().ok().filter(|value| value.to_string() == key)?;
            Some(value.to_le_bytes().to_vec())
        };
        let length = names().map(|name| name.chars().count()).fold(1, usize::max);
        let string = |name: &str| {
            let units = name.chars().map(u32::from).chain(std::iter::repeat(0));
            units.take(length).flat_map(u32::to_le_bytes).collect()
        };
        let (dtype, encoded) = match names().map(integer).collect() {
            Some(integers) => ("<i8".to_owned(), integers),
            None => (format!("<U{length}"), names().map(string).collect()),
        };
        Ok(Self { body: Body::new(writer)?, dtype, encoded, count: 0 })
    }

    /// Appends labels, as indices into the names.
    ///
    /// # Errors
    /// If an index has no name, or the writer fails.
    pub fn write_ids(&mut self, ids: &[usize]) -> io::Result<()> {
        for &id in ids {
            let bytes = self.encoded.get(id).ok_or_else(|| invalid("a class has no name"))?;
            self.body.writer.write_all(bytes)?;
            self.count += 1;
        }
        Ok(())
    }

    /// Completes the file and returns the writer.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn finish(self) -> io::Result<W> {
        self.body.finish(&self.dtype, &format!("{},", self.count))
    }
}
