//! When a pursuit stops, and how it chooses.

use kernel_core::{Real, Result, check};
use serde::{Deserialize, Serialize};

use crate::Stop;
use crate::precision::{is_unresolved, rounding};

/// How the next atom is chosen. Ties go to the lowest index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    /// The largest correlation with the residual, at unit length. SOMP sums its magnitude over the
    /// signals.
    #[default]
    Correlation,
    /// The largest drop in the squared residual, also known as orthogonal least squares.
    Residual,
}

/// The settings of a pursuit, and the way in to each of its forms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pursuit {
    /// The most atoms in a code.
    pub max_atoms: Option<usize>,
    /// The residual length that is short enough. For SOMP it is the Frobenius norm over all signals.
    pub tolerance: Option<f64>,
    /// How atoms are chosen.
    pub selection: Selection,
}

impl Pursuit {
    /// Stops at `count` atoms.
    pub fn atoms(count: usize) -> Self {
        Self { max_atoms: Some(count), tolerance: None, selection: Selection::default() }
    }

    /// Stops once the residual is no longer than `length`.
    pub fn within(length: f64) -> Self {
        Self { max_atoms: None, tolerance: Some(length), selection: Selection::default() }
    }

    /// Also stops once the residual is no longer than `length`.
    pub fn tolerance(self, length: f64) -> Self {
        Self { tolerance: Some(length), ..self }
    }

    /// Sets how atoms are chosen.
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Refuses settings outside their range.
    pub fn validate(&self) -> Result<()> {
        check::at_least_one("the sparsity", self.max_atoms.unwrap_or(1))?;
        check::non_negative("the tolerance", self.tolerance.unwrap_or(0.0))
    }

    /// Whether to stop with `count` atoms and the `share` of the squared `length` that they leave.
    #[inline(always)]
    pub(crate) fn stop<T: Real>(&self, count: usize, share: T, length: T) -> Option<Stop> {
        // A share below the rounding says nothing, so a tighter tolerance goes on while atoms help.
        if self.is_met(share.max(rounding(count)).sqrt() * length) {
            Some(Stop::Tolerance)
        } else {
            self.max_atoms.is_some_and(|most| count >= most).then_some(Stop::AtomCount)
        }
    }

    /// Why a pursuit that ran out of useful atoms after `count` ended, given its `residual`.
    pub(crate) fn exhausted<T: Real>(&self, count: usize, residual: T, length: T) -> Stop {
        if self.is_met(residual) {
            Stop::Tolerance
        } else if is_unresolved(count, residual, length) {
            Stop::Precision
        } else {
            Stop::NoAtomHelps
        }
    }

    #[inline(always)]
    fn is_met<T: Real>(&self, residual: T) -> bool {
        self.tolerance.is_some_and(|tolerance| residual.wide() <= tolerance)
    }
}
