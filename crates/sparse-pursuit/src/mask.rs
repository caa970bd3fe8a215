//! Which entries of the signals are known.

use std::ops::Range;

use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, View, check, dispatch};

/// A flag for each value of a matrix of signals: true where the value is known.
#[derive(Clone, Copy, Debug)]
pub struct Mask<'a> {
    known: &'a [bool],
    rows: usize,
}

impl<'a> Mask<'a> {
    /// The flags of `signals`, signal after signal.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) unless there is one for each value.
    pub fn new<T: Real>(known: &'a [bool], signals: View<T>) -> Result<Self> {
        check::size("flags in the mask, one for each value", signals.len(), known.len())?;
        Ok(Self { known, rows: signals.nrows() })
    }

    /// The flags of one signal.
    pub fn of(&self, signal: usize) -> &'a [bool] {
        &self.known[signal * self.rows..][..self.rows]
    }

    /// The flags of the `chosen` signals, in that order.
    pub fn gather(&self, chosen: &[usize]) -> Vec<bool> {
        chosen.iter().flat_map(|&signal| self.of(signal)).copied().collect()
    }

    /// A copy of a `range` of the signals, with zero for each missing value.
    pub fn zeroed<T: Real>(&self, signals: View<T>, range: Range<usize>) -> DMatrix<T> {
        let mut copy = signals.columns_range(range.clone()).copied();
        range.enumerate().for_each(|(at, signal)| zero_missing(copy.col_mut(at), self.of(signal)));
        copy
    }
}

pub(crate) fn zero_missing<T: Real>(values: &mut [T], known: &[bool]) {
    dispatch!(|_simd| for (value, &known) in values.iter_mut().zip(known) {
        *value = if known { *value } else { T::ZERO };
    });
}
