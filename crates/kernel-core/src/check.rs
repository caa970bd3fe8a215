//! Input checks, so that every crate refuses the same things in the same words.

use crate::{Columns, Error, Real, Remedy, Result, dispatch};

/// Refuses a matrix that is empty, or that fails [`values`].
///
/// # Errors
/// [`Error::Empty`], [`Error::NotFinite`] or [`Error::TooLarge`].
pub fn matrix<T: Real>(what: &'static str, matrix: &impl Columns<T>) -> Result<()> {
    let (rows, columns) = matrix.whole().shape();
    if rows == 0 || columns == 0 {
        return Err(Error::Empty { what, rows, columns });
    }
    values(what, matrix)
}

/// Refuses NaN, infinity, and values so large that a squared distance would overflow.
pub fn values<T: Real>(what: &'static str, matrix: &impl Columns<T>) -> Result<()> {
    let rows = matrix.whole().nrows().max(1);
    within(what, matrix, (T::LARGEST / T::count(16 * rows)).sqrt())
}

/// Refuses NaN and infinity alone: for kernel values and coefficients, which may be large.
pub fn finite<T: Real>(what: &'static str, matrix: &impl Columns<T>) -> Result<()> {
    within(what, matrix, T::LARGEST)
}

fn within<T: Real>(what: &'static str, matrix: &impl Columns<T>, limit: T) -> Result<()> {
    let matrix = matrix.whole();
    let fits = |value: &T| value.abs() <= limit;
    let suspect = dispatch!(|_simd| {
        for column in 0..matrix.ncols() {
            // No early exit within a column, so that the loop vectorises.
            let mut all = true;
            for value in matrix.col(column) {
                all &= fits(value);
            }
            if !all {
                return Some(column);
            }
        }
        None
    });
    let Some(column) = suspect else { return Ok(()) };
    let row = matrix.col(column).iter().take_while(|value| fits(value)).count();
    let value = matrix[(row, column)].wide();
    Err(if value.is_finite() {
        Error::TooLarge { what, row, column, value, limit: limit.wide() }
    } else {
        Error::NotFinite { what, row, column, value }
    })
}

/// Refuses a size other than the expected one.
pub fn size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Shape { what, expected, found }) }
}

/// Refuses new samples that are empty, not finite, or not `features` wide.
pub fn samples<T: Real>(features: usize, samples: &impl Columns<T>) -> Result<()> {
    matrix("samples", samples)?;
    size("features per sample", features, samples.whole().nrows())
}

/// Refuses a count of zero.
pub fn at_least_one(name: &'static str, value: usize) -> Result<()> {
    if value > 0 { Ok(()) } else { Err(Error::setting(name, value, "at least 1")) }
}

/// Refuses a setting that is not finite and above zero.
pub fn positive(name: &'static str, value: f64) -> Result<()> {
    let allowed = value > 0.0 && value.is_finite();
    if allowed { Ok(()) } else { Err(Error::setting(name, value, "finite and above 0")) }
}

/// Refuses a setting that is negative or not finite.
pub fn non_negative(name: &'static str, value: f64) -> Result<()> {
    let allowed = value >= 0.0 && value.is_finite();
    if allowed { Ok(()) } else { Err(Error::setting(name, value, "finite and at least 0")) }
}

/// Refuses a job, described by `what`, that needs more bytes than its budget.
pub fn memory(what: impl Into<String>, needed: u64, budget: u64, remedy: Remedy) -> Result<()> {
    if needed > budget {
        return Err(Error::Memory { what: what.into(), needed, budget, remedy });
    }
    Ok(())
}

/// Checks samples, their targets and their weights, and returns the weights: all 1 for `None`.
///
/// # Errors
/// Those of [`matrix`], [`Error::Shape`] unless each sample has a column of targets and a weight,
/// and [`Error::Setting`] for a weight that is negative or not finite, or if all are zero.
pub fn supervised<T: Real>(
    samples: &impl Columns<T>,
    targets: &impl Columns<T>,
    weights: Option<&[T]>,
) -> Result<Vec<f64>> {
    let count = samples.whole().ncols();
    matrix("samples", samples)?;
    matrix("targets", targets)?;
    size("columns of targets", count, targets.whole().ncols())?;
    let Some(weights) = weights else { return Ok(vec![1.0; count]) };
    size("sample weights", count, weights.len())?;
    let weights: Vec<f64> = weights.iter().map(|weight| weight.wide()).collect();
    weights.iter().try_for_each(|&weight| non_negative("a sample's weight", weight))?;
    positive("the sum of the samples' weights", weights.iter().sum())?;
    Ok(weights)
}
