//! What a fit learns from.

use kernel_core::{Columns, Error, Real, Result, View, check};

/// What each sample should give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Targets<'a> {
    /// Nothing: the fit is unsupervised.
    None,
    /// A label.
    Classes(&'a [usize]),
    /// A number.
    Values(&'a [f64]),
}

/// Samples, with a target and a weight for each.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a, T: Real> {
    /// A column for each sample.
    pub samples: View<'a, T>,
    /// What each should give.
    pub targets: Targets<'a>,
    /// How much each counts: a weight of 2 is the same as a repeat. By default 1.
    pub weights: Option<&'a [f64]>,
}

impl<'a, T: Real> Data<'a, T> {
    /// Samples of equal weight.
    pub fn new(samples: &'a impl Columns<T>, targets: Targets<'a>) -> Self {
        Self { samples: samples.whole(), targets, weights: None }
    }

    /// Refuses targets and weights that do not suit the samples.
    ///
    /// # Errors
    /// [`Error::Shape`] unless there is one for each sample, [`Error::NotFinite`] for a value, and
    /// [`Error::Setting`] for a negative weight or if all are zero.
    pub fn check(&self) -> Result<()> {
        let count = self.samples.ncols();
        match self.targets {
            Targets::None => {}
            Targets::Classes(labels) => check::size("labels", count, labels.len())?,
            Targets::Values(values) => {
                check::size("target values", count, values.len())?;
                check::values("target values", &View::from_slice(values, 1, count))?;
            }
        }
        let Some(weights) = self.weights else { return Ok(()) };
        check::size("weights", count, weights.len())?;
        weights.iter().try_for_each(|&weight| check::non_negative("a weight", weight))?;
        match weights.iter().any(|&weight| weight > 0.0) {
            true => Ok(()),
            false => Err(Error::setting("every weight", "zero", "above zero for some sample")),
        }
    }
}
