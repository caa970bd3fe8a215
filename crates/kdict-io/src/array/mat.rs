//! MATLAB's level 5 files (`-v6` and `-v7`): tagged elements, each variable perhaps compressed.
//!
//! Only the variables that are asked for are expanded, and never past their declared shape.

use super::element::{Element, Family};
use super::value::{Archive, Array, Data, Holds, Value, Variable, is_vector};
use crate::error::{Error, Result, bail, error};
use crate::input::Seekable;
use crate::limits::{Budget, MAX_LABEL_BYTES, check_variables, product};
use crate::memory::{grow, read_bytes};
use crate::texts::Texts;
use flate2::read::ZlibDecoder;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

const FILE_HEADER_BYTES: usize = 128;
/// The most elements in an array's flags, shape or name.
const SHORT: usize = 256;

// Types of element.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

// Classes of array.
const CELL: u32 = 1;
const CHAR: u32 = 4;
const SPARSE: u32 = 5;
const NUMERIC: std::ops::RangeInclusive<u32> = 6..=15;
/// Strings, tables and categoricals, whose header has no shape.
const OPAQUE: u32 = 17;

pub(super) struct Mat {
    file: Box<dyn Seekable>,
    big_endian: bool,
}

fn damaged() -> Error {
    error!(Malformed, "the MAT file is damaged")
}

impl Mat {
    pub fn open(mut file: Box<dyn Seekable>) -> Result<Self> {
        let big_endian = read_bytes(&mut file, FILE_HEADER_BYTES)?.ends_with(b"MI");
        Ok(Self { file, big_endian })
    }

    /// A reader at the start of the variable at `position`, and the position of the next one.
    fn enter(&mut self, position: u64) -> Result<(Elements<'_>, u64)> {
        self.file.seek(SeekFrom::Start(position))?;
        let big_endian = self.big_endian;
        let (kind, size) = Elements { stream: Box::new(&mut self.file), big_endian }.long_tag()?;
        let body = (&mut self.file).take(size as u64);
        let mut elements = match kind {
            MATRIX => Elements { stream: Box::new(body), big_endian },
            COMPRESSED => {
                Elements { stream: Box::new(BufReader::new(ZlibDecoder::new(body))), big_endian }
            }
            _ => return Err(damaged()),
        };
        if kind == COMPRESSED && elements.long_tag()?.0 != MATRIX {
            return Err(damaged());
        }
        Ok((elements, position + 8 + size as u64))
    }
}

impl Archive for Mat {
    fn variables(&mut self) -> Result<Vec<Variable>> {
        let end = self.file.seek(SeekFrom::End(0))?;
        let (mut variables, mut position) = (Vec::new(), FILE_HEADER_BYTES as u64);
        while position < end {
            let (mut elements, next) = self.enter(position)?;
            let Header { name, mut shape, class, complex, .. } = elements.header()?;
            let holds = match class {
                CHAR if shape.len() == 2 => {
                    shape.pop();
                    Holds::Texts
                }
                CELL if is_vector(&shape) => Holds::Texts,
                _ if !complex && (class == SPARSE || NUMERIC.contains(&class)) => Holds::Numbers,
                _ => Holds::Other,
            };
            variables.push(Variable { name, shape, holds, position });
            check_variables(variables.len())?;
            position = next;
        }
        if position > end {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        // MATLAB keeps its objects' data in a variable with no name.
        variables.retain(|variable| !variable.name.is_empty());
        Ok(variables)
    }

    fn load(&mut self, variable: &Variable, budget: Budget) -> Result<Value> {
        if variable.holds == Holds::Other {
            bail!(
                Unsupported,
                "it is not a real array, a char array or a cell array of text; convert it with double() or cellstr()"
            );
        }
        let (mut elements, _) = self.enter(variable.position)?;
        let Header { shape, class, logical, .. } = elements.header()?;
        budget.check_shape(&shape)?;
        let value = match class {
            CELL => Value::Texts(elements.cells(product(&shape), budget)?),
            CHAR => Value::Texts(elements.rows_of_text(&shape, budget)?),
            _ => {
                let (element, bytes) = match class {
                    SPARSE => (Element::DOUBLE, elements.sparse(&shape, logical)?),
                    _ => elements.data(product(&shape))?,
                };
                if bytes.len() / element.size != product(&shape) {
                    return Err(damaged());
                }
                Value::Numbers(Array { shape, element, fortran: true, data: Data::Loaded(bytes) })
            }
        };
        // Reaching the end verifies the checksum.
        io::copy(&mut elements.stream.take(64), &mut io::sink())?;
        Ok(value)
    }
}

struct Header {
    name: String,
    shape: Vec<usize>,
    class: u32,
    complex: bool,
    logical: bool,
}

/// Reads the elements within one variable.
struct Elements<'a> {
    stream: Box<dyn Read + 'a>,
    big_endian: bool,
}

impl Elements<'_> {
    fn word(&mut self) -> Result<u32> {
        let mut bytes = [0; 4];
        self.stream.read_exact(&mut bytes)?;
        Ok(if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
    }

    fn long_tag(&mut self) -> Result<(u32, usize)> {
        Ok((self.word()?, self.word()? as usize))
    }

    /// The next element, which may hold `most` values. Its type can be narrower than the array's.
    fn data(&mut self, most: usize) -> Result<(Element, Vec<u8>)> {
        self.data_of_at_least(0, most)
    }

    /// MATLAB tags the values of a logical sparse matrix as doubles, but stores a byte for each.
    /// So an element that is too short for `least` doubles is one of bytes.
    fn data_of_at_least(&mut self, least: usize, most: usize) -> Result<(Element, Vec<u8>)> {
        // An element of up to four bytes has a short tag: its size and type share one word.
        let (kind, size, alignment) = match self.word()? {
            word if word >> 16 != 0 => (word & 0xffff, (word >> 16) as usize, 4),
            kind => (kind, self.word()? as usize, 8),
        };
        let (family, unit) = match kind {
            1 => (Family::Signed, 1),
            2 | 16 => (Family::Unsigned, 1),
            3 => (Family::Signed, 2),
            4 | 17 => (Family::Unsigned, 2),
            5 => (Family::Signed, 4),
            6 | 18 => (Family::Unsigned, 4),
            7 => (Family::Float, 4),
            9 if size / 8 < least => (Family::Unsigned, 1),
            9 => (Family::Float, 8),
            12 => (Family::Signed, 8),
            13 => (Family::Unsigned, 8),
            _ => return Err(damaged()),
        };
        if size / unit > most || size % unit != 0 {
            return Err(damaged());
        }
        let bytes = read_bytes(&mut self.stream, size)?;
        let padding = size.next_multiple_of(alignment) - size;
        io::copy(&mut self.stream.by_ref().take(padding as u64), &mut io::sink())?;
        Ok((Element { family, size: unit, big_endian: self.big_endian }, bytes))
    }

    fn counts(&mut self, most: usize) -> Result<Vec<usize>> {
        let (element, bytes) = self.data(most)?;
        let mut counts = Vec::new();
        let slots = grow(&mut counts, bytes.len() / element.size)?;
        for (slot, bytes) in slots.iter_mut().zip(bytes.chunks_exact(element.size)) {
            *slot = usize::try_from(element.value(bytes) as i64).map_err(|_| damaged())?;
        }
        Ok(counts)
    }

    fn header(&mut self) -> Result<Header> {
        let flags = *self.counts(SHORT)?.first().ok_or_else(damaged)? as u32;
        let class = flags & 0xff;
        let shape = if class == OPAQUE { Vec::new() } else { self.counts(SHORT)? };
        let name = String::from_utf8_lossy(&self.data(SHORT)?.1).into_owned();
        Ok(Header { name, shape, class, complex: flags & 0x800 != 0, logical: flags & 0x200 != 0 })
    }

    /// Expands compressed sparse columns to little-endian doubles.
    fn sparse(&mut self, shape: &[usize], logical: bool) -> Result<Vec<u8>> {
        let &[height, width] = shape else { return Err(damaged()) };
        let most = product(shape).max(1);
        let (rows, starts) = (self.counts(most)?, self.counts(width.min(most) + 1)?);
        let stored = starts.last().copied().filter(|_| logical).unwrap_or(0);
        let (element, values) = self.data_of_at_least(stored, most)?;
        let mut dense = Vec::new();
        let slots = grow(&mut dense, product(shape).saturating_mul(8))?.as_chunks_mut().0;
        for (column, span) in starts.windows(2).enumerate() {
            let rows = rows.get(span[0]..span[1]).ok_or_else(damaged)?;
            for (&row, entry) in rows.iter().zip(span[0]..) {
                let value = values.chunks_exact(element.size).nth(entry).filter(|_| row < height);
                let slot =
                    slots.get_mut(row.saturating_add(column * height)).ok_or_else(damaged)?;
                *slot = element.value(value.ok_or_else(damaged)?).to_le_bytes();
            }
        }
        Ok(dense)
    }

    /// A char matrix: a label in each row, padded with spaces.
    fn rows_of_text(&mut self, shape: &[usize], budget: Budget) -> Result<Texts> {
        let &[height, width] = shape else { return Err(damaged()) };
        budget.check(height, width.saturating_mul(4))?;
        let (element, bytes) = self.data(4 * height * width)?;
        let chars: Vec<char> = match element.size {
            1 => String::from_utf8_lossy(&bytes).chars().collect(),
            size => {
                let units =
                    bytes.chunks_exact(size).map(|unit| char::from_u32(element.value(unit) as u32));
                units.collect::<Option<_>>().ok_or_else(damaged)?
            }
        };
        if chars.len() != height * width {
            return Err(damaged());
        }
        let row = |row| chars.iter().skip(row).step_by(height).collect::<String>();
        Ok((0..height).map(|index| row(index).trim_end_matches('\0').trim().to_owned()).collect())
    }

    /// A cell array that holds a string or a number in each cell.
    fn cells(&mut self, count: usize, budget: Budget) -> Result<Texts> {
        budget.check(count, 1)?;
        let mut labels = Texts::default();
        for _ in 0..count {
            if self.long_tag()?.1 == 0 {
                labels.push("");
                continue;
            }
            let Header { shape, class, .. } = self.header()?;
            let label = if product(&shape) == 0 && (class == CHAR || NUMERIC.contains(&class)) {
                self.data(0).map(|_| String::new())?
            } else if class == CHAR && is_vector(&shape) {
                let (element, bytes) = self.data(MAX_LABEL_BYTES)?;
                element.text(&bytes)?
            } else if NUMERIC.contains(&class) && product(&shape) == 1 {
                let (element, bytes) = self.data(1)?;
                element.cell(bytes.get(..element.size).ok_or_else(damaged)?)
            } else {
                bail!(Unsupported, "a cell holds neither text nor one number");
            };
            labels.push(&label);
            budget.check_held(labels.bytes())?;
        }
        Ok(labels)
    }
}
