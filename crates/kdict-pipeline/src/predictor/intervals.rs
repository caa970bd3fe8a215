//! Prediction intervals from held-out residuals.

use kernel_core::{Error, Result};

/// More residuals than this are thinned to as many quantiles.
const MOST_KEPT: usize = 999;
/// No prediction's spread is under this share of the mean spread.
const LEAST_SPREAD: f64 = 0.3;

/// Errors often grow with the value, so each residual is measured against a straight line through
/// the residuals' sizes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Intervals {
    pub intercept: f64,
    pub slope: f64,
    /// The residuals' sizes over their spreads, rising.
    pub ratios: Vec<f64>,
}

impl Intervals {
    /// From pairs of a held-out prediction and the size of its error.
    pub fn new(pairs: &[(f64, f64)]) -> Self {
        let count = pairs.len().max(1) as f64;
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            pairs.iter().map(|&(x, size)| of(x, size)).sum::<f64>() / count
        };
        let (centre, size) = (mean(&|x, _| x), mean(&|_, size| size).max(f64::MIN_POSITIVE));
        // Few rows cannot show a slope, so it is pulled towards 0.
        let variance = mean(&|x, _| (x - centre).powi(2)) * (1.0 + 50.0 / count);
        let slope = mean(&|x, own| (x - centre) * own / size) / variance.max(f64::EPSILON);
        let mut intervals = Self { intercept: 1.0 - slope * centre, slope, ratios: Vec::new() };
        let mut ratios: Vec<f64> =
            pairs.iter().map(|&(x, size)| size / intervals.spread(x)).collect();
        ratios.sort_by(f64::total_cmp);
        let (all, kept) = (ratios.len(), ratios.len().min(MOST_KEPT));
        intervals.ratios =
            (1..=kept).map(|at| ratios[(at * (all + 1)).div_ceil(kept + 1).min(all) - 1]).collect();
        intervals
    }

    pub fn spread(&self, prediction: f64) -> f64 {
        (self.intercept + self.slope * prediction).max(LEAST_SPREAD)
    }

    /// How many spreads an interval reaches to each side. A new residual is as likely to fall in
    /// any gap between the N known ones as in any other.
    pub fn reach(&self, coverage: f64) -> Result<f64> {
        let gaps = self.ratios.len() as f64 + 1.0;
        let place = ((coverage * gaps - 1e-9).ceil() as usize).checked_sub(1);
        place.and_then(|place| self.ratios.get(place).copied()).ok_or_else(|| {
            let most = ((1.0 - gaps.recip()) * 1e3).floor() / 1e3;
            Error::setting(
                "the coverage",
                coverage,
                format!("above 0 and at most {most} for this model"),
            )
        })
    }
}
