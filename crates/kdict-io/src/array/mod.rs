//! Binary arrays: `.npy`, `.npz`, MAT and IDX.

mod choose;
mod element;
mod idx;
mod mat;
mod npy;
mod npz;
mod samples;

use crate::error::{Result, bail};
use crate::input::{Content, Format, Stream};
use crate::labels::{Labels, LabelsBuilder};
use crate::limits::Budget;
use crate::memory::read_bytes;
use crate::options::ReadOptions;
use crate::reader::Opened;
use element::Element;
use std::io::Read;

/// An array of numbers whose header has been read.
pub(crate) struct Array {
    shape: Vec<usize>,
    element: Element,
    /// Whether the first index runs fastest.
    fortran: bool,
    data: Data,
}

enum Data {
    Unread(Stream),
    Loaded(Vec<u8>),
}

impl Array {
    /// All of the array's values, as stored.
    fn into_bytes(self, budget: Budget) -> Result<Vec<u8>> {
        match self.data {
            Data::Loaded(bytes) => Ok(bytes),
            Data::Unread(mut stream) => read_values(&mut stream, &self.shape, self.element, budget),
        }
    }
}

/// Reads the rest of a stream, which must be one array's values.
fn read_values(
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
fn expect_end(stream: &mut dyn Read) -> Result<()> {
    if stream.read(&mut [0])? > 0 {
        bail!(Malformed, "there is more data than the header declares");
    }
    Ok(())
}

pub(crate) fn product(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &side| count.saturating_mul(side))
}

pub(crate) fn shape_text(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

fn is_vector(shape: &[usize]) -> bool {
    shape.iter().filter(|&&side| side != 1).count() <= 1
}

/// The content of a file or a variable.
pub(crate) enum Value {
    Numbers(Array),
    Texts(Labels),
}

impl Value {
    fn into_samples(self) -> Result<Array> {
        match self {
            Self::Numbers(array) => Ok(array),
            Self::Texts(_) => bail!(Malformed, "the samples are text, not numbers"),
        }
    }

    fn into_labels(self, budget: Budget) -> Result<Labels> {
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
        let (element, mut labels) = (array.element, LabelsBuilder::default());
        for bytes in array.into_bytes(budget)?.chunks_exact(element.size) {
            labels.push(&element.label(bytes)?)?;
        }
        Ok(labels.finish())
    }
}

/// An entry in an archive's directory.
pub(crate) struct Variable {
    name: String,
    /// For text, the shape of the array of strings.
    shape: Vec<usize>,
    holds: Holds,
    /// Where the archive finds it again.
    position: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Numbers,
    Texts,
    /// Structs, objects and the like, which are passed over.
    Other,
}

/// A file of named arrays.
pub(crate) trait Archive {
    fn variables(&mut self) -> Result<Vec<Variable>>;
    fn load(&mut self, variable: &Variable, budget: Budget) -> Result<Value>;
}

/// An opened array file.
pub(crate) enum Arrays {
    Single(Value),
    Npz(npz::Npz),
    Mat(mat::Mat),
}

impl Arrays {
    pub fn open(content: Content, budget: Budget) -> Result<Self> {
        Ok(match content.format {
            Format::Mat => Self::Mat(mat::Mat::open(content.seekable(budget)?)?),
            Format::Npz => Self::Npz(npz::Npz::open(content.seekable(budget)?)?),
            Format::Idx => Self::Single(Value::Numbers(idx::open(content.stream)?)),
            _ => Self::Single(npy::open(content.stream, budget)?),
        })
    }
}

/// `label_count` is the length of a separate file of labels.
pub(crate) fn open(
    arrays: Arrays,
    options: &ReadOptions,
    label_count: Option<usize>,
) -> Result<Opened> {
    let (chosen, matlab) = match arrays {
        Arrays::Single(value) => {
            options.allow_only(&["--label", "--ignore"], "a single array")?;
            (choose::Chosen { samples: value.into_samples()?, labels: None }, false)
        }
        Arrays::Npz(mut archive) => (choose::samples_and_labels(&mut archive, options)?, false),
        Arrays::Mat(mut archive) => (choose::samples_and_labels(&mut archive, options)?, true),
    };
    samples::open(chosen, matlab, options, label_count)
}

pub(crate) fn read_labels(arrays: Arrays, budget: Budget) -> Result<Labels> {
    match arrays {
        Arrays::Single(value) => value.into_labels(budget),
        Arrays::Npz(mut archive) => choose::labels_alone(&mut archive, budget),
        Arrays::Mat(mut archive) => choose::labels_alone(&mut archive, budget),
    }
}
