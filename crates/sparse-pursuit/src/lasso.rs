//! The settings of l1 coding.

use kernel_core::{Real, Result, check};
use serde::{Deserialize, Serialize};

use crate::precision::is_single;

/// The lasso: the weights c that minimise ½‖x − Dc‖² + alpha‖c‖₁ for a signal x and atoms D, as in
/// scikit-learn's `sparse_encode`. With a ridge, ½ ridge‖c‖² is added, which is the elastic net.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lasso {
    /// The weight of the l1 norm. A larger one gives sparser codes.
    pub alpha: f64,
    /// The weight of half the squared l2 norm.
    pub ridge: f64,
    /// Whether the weights are kept from falling below zero.
    pub non_negative: bool,
    /// The duality gap that is small enough, as a share of the objective. The gap bounds how far the
    /// objective is above its minimum. By default the solver goes on to the minimum itself, and then
    /// checks for a gap of 1e-9 in `f64`, or 1e-4 in `f32`.
    pub gap: Option<f64>,
}

impl Lasso {
    /// The plain lasso.
    pub fn new(alpha: f64) -> Self {
        Self { alpha, ridge: 0.0, non_negative: false, gap: None }
    }

    /// Makes it the elastic net.
    pub fn ridge(self, ridge: f64) -> Self {
        Self { ridge, ..self }
    }

    /// Sets whether the weights are kept from falling below zero.
    pub fn non_negative(self, non_negative: bool) -> Self {
        Self { non_negative, ..self }
    }

    /// Sets the duality gap that is small enough.
    pub fn gap(self, gap: f64) -> Self {
        Self { gap: Some(gap), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check::non_negative("alpha", self.alpha)?;
        check::non_negative("the ridge", self.ridge)?;
        check::positive("the duality gap", self.gap.unwrap_or(1.0))
    }

    /// What one weight adds to the objective.
    pub(crate) fn penalty(&self, weight: f64) -> f64 {
        self.alpha * weight.abs() + self.ridge * weight * weight / 2.0
    }

    pub(crate) fn allowed_gap<T: Real>(&self) -> T {
        T::of(self.gap.unwrap_or(if is_single::<T>() { 1e-4 } else { 1e-9 }))
    }
}
