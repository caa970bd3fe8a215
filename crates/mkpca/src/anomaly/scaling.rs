//! Bringing features to one scale, in a way that anomalies among the samples hardly disturb.

use kernel_core::linalg::zeros;
use kernel_core::{Columns, DMatrix, Real, Result, View, check, parallel};
use serde::{Deserialize, Serialize};

/// Values are clipped at this share from each end before their deviation is taken.
const CLIPPED: f64 = 0.05;
/// A feature that is constant after clipping takes this share of its plain deviation as its spread.
const LEAST_SHARE: f64 = 0.25;
/// Past about this many spreads from the centre, a scaled value grows only logarithmically.
const KNEE: f64 = 4.0;

/// How one feature is scaled: x becomes 4 asinh((x − centre) / (4 spread)).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// The median, or 0 for an indicator.
    pub centre: f64,
    /// A robust deviation, or 1 for an indicator.
    pub spread: f64,
}

impl Scaling {
    /// Dividing an indicator by its deviation would make every rare category an anomaly.
    pub(super) const INDICATOR: Self = Self { centre: 0.0, spread: 1.0 };

    pub(super) fn of_features<T: Real>(samples: View<T>) -> Vec<Self> {
        let feature = |at: usize| Self::new(samples.row(at).iter().map(|it| it.wide()).collect());
        parallel::map(0..samples.nrows(), feature)
    }

    fn new(mut values: Vec<f64>) -> Self {
        if values.iter().all(|&value| value == 0.0 || value == 1.0) {
            return Self::INDICATOR;
        }
        let (outer, last) = ((values.len() as f64 * CLIPPED) as usize, values.len() - 1);
        let [centre, low, high] = [last / 2, outer, last - outer]
            .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
        let clipped = deviation(values.iter().map(|value| value.clamp(low, high) - centre));
        // A few wild values must not flatten a feature whose bulk does vary.
        let spread = if low < high {
            clipped
        } else {
            LEAST_SHARE * deviation(values.iter().map(|value| value - centre))
        };
        // A constant has no spread, so a change is measured against its size.
        let spread = if spread > 0.0 { spread } else { centre.abs() / 10.0 };
        Self { centre, spread: spread.max(f64::MIN_POSITIVE) }
    }

    pub(super) fn check(&self) -> Result<()> {
        check::non_negative("the size of a centre", self.centre.abs())?;
        check::positive("a spread", self.spread)
    }

    fn apply(&self, value: f64) -> f32 {
        /// The square of this is still finite.
        const FARTHEST: f64 = 1e153;
        let offset = (value - self.centre) / self.spread / KNEE;
        let size = offset.abs().min(FARTHEST);
        // This is `asinh` at a third of its cost. Adding zero turns −0 into 0.
        (KNEE * (size + (size * size + 1.0).sqrt()).ln()).copysign(offset) as f32 + 0.0
    }
}

/// The standard deviation, also of values whose squares would overflow or underflow.
fn deviation(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let count = values.len() as f64;
    let unit = values.clone().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let (sum, squares) = values
        .map(|value| value / unit)
        .fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
    unit * (squares / count - (sum / count).powi(2)).max(0.0).sqrt()
}

/// Checked `samples`, with every feature scaled. No scaled value is past ±1,500.
pub(super) fn scaled<T: Real>(scalings: &[Scaling], samples: View<T>) -> DMatrix<f32> {
    const SAMPLES_PER_JOB: usize = 128;
    let mut out = zeros(samples.nrows(), samples.ncols());
    parallel::chunks(out.as_mut_slice(), (samples.nrows(), SAMPLES_PER_JOB), |index, out| {
        for ((out, value), scaling) in out.iter_mut().zip(samples.col(index)).zip(scalings) {
            *out = scaling.apply(value.wide());
        }
    });
    out
}
