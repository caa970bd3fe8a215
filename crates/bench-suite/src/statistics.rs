//! Means, deviations and paired intervals.

use std::fmt;

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The mean, unless there are no values.
pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The sample standard deviation, which takes two values.
pub fn deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt())
}

/// A mean difference with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The mean.
    pub mean: f64,
    /// Half the interval's width.
    pub margin: f64,
}

impl Interval {
    /// Student's interval for the mean of two or more paired `differences`.
    pub fn of(differences: &[f64]) -> Option<Self> {
        let (deviation, count) = (deviation(differences)?, differences.len() as f64);
        let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975);
        Some(Self { mean: mean(differences)?, margin: quantile * deviation / count.sqrt() })
    }

    /// What it says of a claim that the difference is positive.
    pub fn verdict(&self) -> &'static str {
        if self.mean > self.margin {
            "holds"
        } else if self.mean < -self.margin {
            "the reverse holds"
        } else {
            "no clear difference"
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { mean, margin } = self;
        write!(formatter, "{mean:+.2} ({:+.2} to {:+.2})", mean - margin, mean + margin)
    }
}
