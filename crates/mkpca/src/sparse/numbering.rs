//! Numbers for the features that occur, however far apart their cells are.

use foldhash::HashMap;
use kernel_core::{Error, Result, WaveletKernel};

use super::Cells;

/// With more non-zero features than this, a sample is better served by kernel values.
const MOST_PER_SAMPLE: usize = 4096;

/// How many features of a sample are not zero, unless they are too many to list.
pub(crate) fn features_per_sample(kernel: &WaveletKernel, dimensions: usize) -> Option<usize> {
    let count = kernel.functions_per_coordinate().checked_pow(dimensions.try_into().ok()?)?;
    (count <= MOST_PER_SAMPLE).then_some(count)
}

/// A product of functions of the leading axes: the number of the product without its last factor,
/// and that factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key {
    stem: u32,
    kind: u32,
    shift: i64,
}

/// Numbers the features in order of first use, an axis at a time.
///
/// A cell lists its features with the function of the last axis changing fastest. Stored models
/// depend on both orders.
#[derive(Clone, Debug)]
pub(crate) struct Numbering {
    support: usize,
    /// Functions per axis at one point.
    width: usize,
    per_sample: usize,
    /// For each axis, the numbers of the products that end with it.
    numbers: Vec<HashMap<Key, u32>>,
}

impl Numbering {
    pub fn new(kernel: &WaveletKernel, dimensions: usize) -> Result<Self> {
        let per_sample = features_per_sample(kernel, dimensions).ok_or_else(|| {
            Error::unsupported(format!("a kernel in {dimensions} dimensions"), "sparse features")
        })?;
        let (support, width) = (kernel.wavelet.support(), kernel.functions_per_coordinate());
        Ok(Self { support, width, per_sample, numbers: vec![HashMap::default(); dimensions] })
    }

    /// The number of features so far.
    pub fn len(&self) -> usize {
        self.numbers.last().map_or(0, HashMap::len)
    }

    /// The number of features of one cell.
    pub fn per_sample(&self) -> usize {
        self.per_sample
    }

    /// Numbers the features of `cells`, and returns each cell's list. If their count stops being
    /// `affordable`, the error is an estimate of the final count.
    pub fn number(
        &mut self,
        cells: &Cells,
        affordable: impl Fn(usize) -> bool,
    ) -> Result<Vec<u32>, usize> {
        let (support, width, mut places) = (self.support, self.width, Vec::new());
        for cell in 0..cells.len() {
            list(cells.corner(cell), support, width, &mut places, |axis, key| {
                let next = self.numbers[axis].len() as u32;
                *self.numbers[axis].entry(key).or_insert(next)
            });
            if self.len() > i32::MAX as usize || !affordable(self.len()) {
                return Err(self.len().saturating_mul(cells.len()) / (cell + 1));
            }
        }
        Ok(places)
    }

    /// Each cell's list of features, with [`len`](Self::len) for those that have no number.
    pub fn find(&self, cells: &Cells) -> Vec<u32> {
        let mut places = Vec::with_capacity(cells.len() * self.per_sample);
        for cell in 0..cells.len() {
            list(cells.corner(cell), self.support, self.width, &mut places, |axis, key| {
                let numbers = &self.numbers[axis];
                numbers.get(&key).copied().unwrap_or(numbers.len() as u32)
            });
        }
        places
    }

    /// How many features can share a sample with a given one, itself included.
    pub fn neighbours(&self) -> usize {
        self.neighbours_per_axis().pow(self.numbers.len() as u32)
    }

    fn neighbours_per_axis(&self) -> usize {
        (2 * self.support - 1) * (self.width / self.support)
    }

    /// Two numbers for each feature of a cell. The first of one feature plus the second of another
    /// is the other's place among the first's [neighbours](Self::neighbours), in whichever cell.
    pub(super) fn neighbour_offsets(&self) -> Vec<(usize, usize)> {
        let (support, base) = (self.support, self.neighbours_per_axis());
        let extend = |(from, to): (usize, usize)| {
            (0..self.width).map(move |function| {
                let (kind, lag) = (function / support, function % support);
                (from * base + support - 1 - lag, to * base + kind * (2 * support - 1) + lag)
            })
        };
        self.numbers
            .iter()
            .fold(vec![(0, 0)], |stems, _| stems.into_iter().flat_map(extend).collect())
    }
}

/// Appends the numbers of the features of the cell at `corner` to `places`.
fn list(
    corner: &[f64],
    support: usize,
    width: usize,
    places: &mut Vec<u32>,
    mut number: impl FnMut(usize, Key) -> u32,
) {
    /// From here on, neighbouring doubles are further apart than any support is long.
    const FAR: f64 = (1_u64 << 60) as f64;
    let start = places.len();
    places.push(0);
    for (axis, &cell) in corner.iter().enumerate() {
        let end = places.len();
        for stem in start..end {
            for function in 0..width {
                let (kind, shift) = if cell.abs() < FAR {
                    (function / support, cell as i64 - (function % support) as i64)
                } else {
                    (2 + function, cell.to_bits() as i64)
                };
                places.push(number(axis, Key { stem: places[stem], kind: kind as u32, shift }));
            }
        }
        places.drain(start..end);
    }
}
