//! From raw scores to probabilities and decisions.

mod balance;

pub use balance::boosts;
use kernel_core::simd::{dot, softmax};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, View, check, minimise};

use crate::Classes;

/// Turns a rule's raw scores into probabilities, and those into decision scores.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// The probabilities are the softmax of `temperature` · scores + `offsets`.
    pub temperature: f64,
    /// One for each class.
    pub offsets: Vec<f64>,
    /// What is added to each class's logit before the label is chosen: zero, except for rare
    /// classes under balancing.
    pub boosts: Vec<f64>,
}

impl Calibration {
    /// Fits to the `held_out` scores of a regression on class indicators, a column for each of the
    /// `validated` samples. Returns the Brier score too. With `balance`, decisions favour rare
    /// classes: see [`boosts`].
    pub(crate) fn fit(
        held_out: &DMatrix<f64>,
        validated: &[usize],
        classes: &Classes,
        balance: bool,
    ) -> Result<(Self, f64)> {
        let sizes: Vec<f64> = classes.sizes().into_iter().map(|size| size as f64).collect();
        let log_sizes: Vec<f64> = sizes.iter().map(|size| size.ln()).collect();
        let truth: Vec<usize> = validated.iter().map(|&at| classes.of_sample[at]).collect();
        // Scores run from about 0 to 1. At this temperature, a score of 1 against 0 for all other
        // classes gives a probability of about 0.9. The fit is pulled towards it.
        let default_temperature = (sizes.len() as f64).ln() + 2.0;
        let plain = |[log_temperature, size_weight]: [f64; 2]| Self {
            temperature: default_temperature * log_temperature.exp(),
            offsets: log_sizes.iter().map(|log_size| size_weight * log_size).collect(),
            boosts: vec![0.0; sizes.len()],
        };
        let logits = |calibration: &Self| {
            let mut logits = held_out.clone();
            calibration.decide(&mut logits);
            logits
        };
        let (mut point, mut brier) = ([0.0; 2], 0.0);
        minimise(&mut point, (50, 1e-3), &mut |point, gradient| {
            let calibration = plain([point[0], point[1]]);
            let (mut errors, mut loss) = (logits(&calibration), dot(point, point) / 2.0);
            softmax(errors.as_mut_slice(), sizes.len());
            gradient.copy_from_slice(point);
            brier = 0.0;
            // A class of one sample is unknown while that sample is held out.
            for (at, &class) in truth.iter().enumerate().filter(|it| sizes[*it.1] > 1.0) {
                let error = errors.col_mut(at);
                loss -= error[class].max(f64::MIN_POSITIVE).ln();
                error[class] -= 1.0;
                gradient[0] += calibration.temperature * dot(error, held_out.col(at));
                gradient[1] += dot(error, &log_sizes);
                brier += dot(error, error) / truth.len() as f64;
            }
            loss
        });
        let mut calibration = plain(point);
        if balance {
            calibration.boosts = boosts(&logits(&calibration), &truth, &sizes)?;
        }
        Ok((calibration, brier))
    }

    /// Refuses a calibration that is not finite, or not for `classes` classes.
    pub(crate) fn check(&self, classes: usize) -> Result<()> {
        check::positive("the temperature", self.temperature)?;
        for values in [&self.offsets, &self.boosts] {
            check::size("calibrated classes", classes, values.len())?;
            check::finite("calibration values", &View::from_slice(values, classes, 1))?;
        }
        Ok(())
    }

    /// Replaces raw scores, a column per sample, by decision scores.
    pub(crate) fn decide<T: Real>(&self, scores: &mut impl ColumnsMut<T>) {
        for sample in 0..scores.whole().ncols() {
            let column = scores.col_mut(sample);
            for ((score, offset), boost) in column.iter_mut().zip(&self.offsets).zip(&self.boosts) {
                *score = T::of(self.temperature * score.wide() + offset + boost);
            }
        }
    }

    /// Replaces decision scores by probabilities.
    pub(crate) fn to_probabilities<T: Real>(&self, scores: &mut DMatrix<T>) {
        for column in scores.as_mut_slice().chunks_exact_mut(self.boosts.len()) {
            column.iter_mut().zip(&self.boosts).for_each(|(score, &boost)| *score -= T::of(boost));
        }
        softmax(scores.as_mut_slice(), self.boosts.len());
    }
}
