//! The scores of a regressor.

use super::ratio;

/// The most residuals that are held for a plot.
const MOST_RESIDUALS: usize = 4096;

/// How predicted values compare with the true ones. See [`Evaluation`](super::Evaluation).
#[derive(Clone, Debug, Default)]
pub struct ValueScores {
    samples: usize,
    weight: f64,
    squared_error: f64,
    absolute_error: f64,
    /// The true values' mean, and the sum of their squared distances from it.
    centre: f64,
    scatter: f64,
    /// One sample in 2^`halvings` is among the residuals.
    residuals: Vec<(f64, f64)>,
    halvings: u32,
}

impl ValueScores {
    pub(super) fn add(&mut self, truth: f64, predicted: f64, weight: f64) {
        let residual = truth - predicted;
        if self.samples.is_multiple_of(1 << self.halvings) {
            if self.residuals.len() == MOST_RESIDUALS {
                self.residuals = self.residuals.iter().copied().step_by(2).collect();
                self.halvings += 1;
            }
            self.residuals.push((predicted, residual));
        }
        self.samples += 1;
        self.weight += weight;
        self.squared_error += weight * residual * residual;
        self.absolute_error += weight * residual.abs();
        // Welford's update loses no digits to values that are far from 0.
        let distance = truth - self.centre;
        self.centre += distance * ratio(weight, self.weight).unwrap_or(0.0);
        self.scatter += weight * distance * (truth - self.centre);
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> Option<f64> {
        ratio(self.squared_error, self.weight).map(f64::sqrt)
    }

    /// The mean absolute error.
    pub fn mae(&self) -> Option<f64> {
        ratio(self.absolute_error, self.weight)
    }

    /// The share of the true values' variance that is explained, if they vary.
    pub fn r2(&self) -> Option<f64> {
        ratio(self.squared_error, self.scatter).map(|share| 1.0 - share)
    }

    /// Pairs of a prediction and the true value less that prediction: of every sample, or of an
    /// even spread of up to 4,096.
    pub fn residuals(&self) -> &[(f64, f64)] {
        &self.residuals
    }
}
