//! What array files hold, whatever their format.

use super::element::Element;
use crate::error::{Result, bail};
use crate::input::Stream;
use crate::limits::{Budget, product, shape_text};
use crate::memory::read_bytes;
use crate::texts::Texts;
use std::io::Read;

/// An array of numbers whose header has been read.
pub(super) struct Array {
    pub shape: Vec<usize>,
    pub element: Element,
    /// Whether the first index runs fastest.
    pub fortran: bool,
    pub data: Data,
}

pub(super) enum Data {
    Unread(Stream),
    Loaded(Vec<u8>),
}

impl Array {
    /// All of the array's values, as stored.
    pub fn into_bytes(self, budget: Budget) -> Result<Vec<u8>> {
        match self.data {
            Data::Loaded(bytes) => Ok(bytes),
            Data::Unread(mut stream) => read_values(&mut stream, &self.shape, self.element, budget),
        }
    }
}

/// Reads the rest of a stream, which must be one array's values.
pub(super) fn read_values(
    stream: &mut dyn Read,
    shape: &[usize],
    element: Element,
    budget: Budget,
) -> Result<Vec<u8>> {
    budget.check_shape(shape)?;
    let bytes = read_bytes(stream, product(shape).saturating_mul(element.size))?;
    expect_end(stream)?;
    Ok(bytes)
}

/// Reading to the end also makes a decompressor verify its checksum.
pub(super) fn expect_end(stream: &mut dyn Read) -> Result<()> {
    if stream.read(&mut [0])? > 0 {
        bail!(Malformed, "there is more data than the header declares");
    }
    Ok(())
}

pub(super) fn is_vector(shape: &[usize]) -> bool {
    shape.iter().filter(|&&side| side != 1).count() <= 1
}

/// The content of a file or a variable.
pub(super) enum Value {
    Numbers(Array),
    Texts(Texts),
}

impl Value {
    pub fn into_samples(self) -> Result<Array> {
        match self {
            Self::Numbers(array) => Ok(array),
            Self::Texts(_) => bail!(Malformed, "the samples are text, not numbers"),
        }
    }

    pub fn into_labels(self, budget: Budget) -> Result<Texts> {
        let array = match self {
            Self::Texts(labels) => return Ok(labels),
            Self::Numbers(array) => array,
        };
        if !is_vector(&array.shape) {
            bail!(
                Mismatch,
                "the labels are a {} array, not one value for each sample",
                shape_text(&array.shape)
            );
        }
        budget.check(product(&array.shape), 1)?;
        let (element, mut labels) = (array.element, Texts::default());
        for bytes in array.into_bytes(budget)?.chunks_exact(element.size) {
            labels.push(&element.cell(bytes));
        }
        Ok(labels)
    }
}

/// An entry in an archive's directory.
pub(super) struct Variable {
    pub name: String,
    /// For text, the shape of the array of strings.
    pub shape: Vec<usize>,
    pub holds: Holds,
    /// Where the archive finds it again.
    pub position: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    Numbers,
    Texts,
    /// Structs, objects and the like, which are passed over.
    Other,
}

/// A file of named arrays.
pub(super) trait Archive {
    fn variables(&mut self) -> Result<Vec<Variable>>;
    fn load(&mut self, variable: &Variable, budget: Budget) -> Result<Value>;
}
