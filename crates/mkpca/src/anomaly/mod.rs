//! Anomaly scores from residuals in feature space.
//!
//! Samples are [scaled](scaling), and then each [`Resolution`] measures how far a sample lies from
//! what its nearest references span. The score is the largest of those residuals, each in units of
//! its usual spread. The arithmetic is in `f32`, which the scaling makes safe.

mod choose;
mod model;
mod nearest;
mod residual;
mod resolution;
mod scaling;
mod threshold;

use kernel_core::random::stream;
use kernel_core::{
    Columns, DEFAULT_MEMORY, DMatrix, Error, Observer, Real, Remedy, Result, Silent, check,
};
use rand::seq::index;
use serde::{Deserialize, Serialize};

use self::choose::Distinct;
pub use self::model::{AnomalyModel, AnomalyParts, AnomalySummary};
use self::resolution::Resolution;
pub use self::resolution::ResolutionSummary;
pub use self::scaling::Scaling;
use self::threshold::threshold;

/// The most samples that a fit looks at. They leave 200 above a threshold for 1%.
const MOST_SAMPLES: usize = 20_000;
/// The budget must hold this many samples, or all of them if there are fewer.
const FEWEST_SAMPLES: usize = 500;

/// Learns what usual samples look like, so as to score new ones. It needs no tuning or scaling,
/// and the training samples may hold some anomalies.
///
/// Past one look at the input, a fit's time and memory do not grow with the number of samples.
///
/// ```
/// use mkpca::AnomalyDetector;
/// use mkpca::kernel_core::DMatrix;
///
/// // The second feature follows the first, and the third is unrelated.
/// let usual = DMatrix::from_fn(3, 500, |feature, index| {
///     let time = index as f64;
///     [time.sin(), 20.0 * time.sin().powi(2), (time * time).cos()][feature]
/// });
/// let model = AnomalyDetector::default().fit(&usual)?;
///
/// let new = DMatrix::from_column_slice(3, 2, &[0.5, 5.0, 0.0, 0.5, 15.0, 0.0]);
/// let scores = model.scores(&new)?;
/// assert!(scores[0] <= model.threshold() && scores[1] > model.threshold());
/// assert!(model.blame(&new)?[(2, 1)] < 0.05);
/// # Ok::<(), mkpca::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnomalyDetector {
    /// The share of usual samples that may score above the threshold. It is above 0 and at most
    /// 0.5, and 0.01 by default.
    pub false_alarms: f64,
    /// For each feature, the column of the user's table that it came from, counted from 0. Blame is
    /// summed by column. With `None`, each feature is a column.
    pub columns: Option<Vec<usize>>,
    /// The memory budget of the fit, in bytes. A small one makes it look at fewer samples.
    pub memory: u64,
    /// Seeds the choice of references.
    pub seed: u64,
}

impl Default for AnomalyDetector {
    fn default() -> Self {
        Self { false_alarms: 0.01, columns: None, memory: DEFAULT_MEMORY, seed: 0 }
    }
}

impl AnomalyDetector {
    /// Sets the rate of false alarms.
    pub fn false_alarms(self, false_alarms: f64) -> Self {
        Self { false_alarms, ..self }
    }

    /// Sets the column of each feature.
    pub fn columns(self, columns: Vec<usize>) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// Sets the memory budget.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Learns from `samples`. A feature that holds only 0 and 1 is taken as an indicator, such as
    /// that of a category or of a missing cell, and is not scaled.
    ///
    /// # Errors
    /// Those of [`check::matrix`], [`Error::Setting`] for the rate, [`Error::Shape`] or
    /// [`Error::Setting`] for the columns, [`Error::Blank`] if the samples are all equal, and
    /// [`Error::Memory`] past the budget.
    pub fn fit<T: Real>(&self, samples: &impl Columns<T>) -> Result<AnomalyModel> {
        self.fit_observed(samples, &Silent)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel it.
    ///
    /// # Errors
    /// Those of [`fit`](Self::fit), and [`Error::Cancelled`].
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<AnomalyModel> {
        check::matrix("samples", samples)?;
        let (features, count) = samples.whole().shape();
        let columns = self.columns.clone().unwrap_or_else(|| (0..features).collect());
        check_settings(self.false_alarms, &columns, features)?;
        let drawn = index::sample(&mut stream(self.seed, 0), count, self.to_draw(features, count)?);
        let drawn = samples.gather(&drawn.into_vec());
        let scalings = Scaling::of_features(drawn.whole());
        self.calibrate(&scaling::scaled(&scalings, drawn.whole()), scalings, columns, observer)
    }

    /// How many of the samples to look at.
    fn to_draw(&self, features: usize, count: usize) -> Result<usize> {
        // A value is held as it came, and in `f32` in the scaled samples, the search for distinct
        // ones, and the references.
        let each = 24 * features as u64 + 128;
        let needed = each * count.min(FEWEST_SAMPLES) as u64;
        let what = format!("anomaly detection on {features} features");
        check::memory(what, needed, self.memory, Remedy::LargerBudget)?;
        Ok((self.memory / each).min(count.min(MOST_SAMPLES) as u64) as usize)
    }

    /// Chooses the resolutions and the threshold, from scaled samples in random order.
    fn calibrate(
        &self,
        samples: &DMatrix<f32>,
        scalings: Vec<Scaling>,
        columns: Vec<usize>,
        observer: &dyn Observer,
    ) -> Result<AnomalyModel> {
        let distinct = Distinct::new(samples);
        if distinct.counts.len() < 2 {
            return Err(Error::Blank { lacks: "usual differences between samples" });
        }
        let mut resolutions = choose::resolutions(samples, &distinct, &scalings, &columns);
        let (total, mut held_out) = (resolutions.len(), vec![f32::MIN; distinct.counts.len()]);
        for (done, (resolution, handicap)) in resolutions.iter_mut().enumerate() {
            observer.report("held-out residuals", done, total)?;
            let scores = resolution.calibrate(distinct.samples.whole(), *handicap);
            held_out.iter_mut().zip(scores).for_each(|(most, score)| *most = most.max(score));
        }
        let resolutions: Vec<Resolution> = resolutions.into_iter().map(|it| it.0).collect();

        // Copies may be an accident of the training data, so the rate must hold for samples that
        // have none there. They may also be real, so it must hold with every copy counted too.
        let (repeated, single): (Vec<usize>, Vec<usize>) =
            (0..held_out.len()).partition(|&at| distinct.counts[at] > 1);
        let mut with_copies: Vec<f32> = single.iter().map(|&at| held_out[at]).collect();
        let scores =
            resolution::largest_scores(&resolutions, distinct.samples.gather(&repeated).whole());
        for (&at, score) in repeated.iter().zip(scores) {
            with_copies.extend(std::iter::repeat_n(score, distinct.counts[at]));
        }
        let false_alarms = self.false_alarms;
        let threshold = threshold(held_out, false_alarms).max(threshold(with_copies, false_alarms));
        Ok(AnomalyModel { scalings, columns, resolutions, false_alarms, threshold })
    }
}

fn check_settings(false_alarms: f64, columns: &[usize], features: usize) -> Result<()> {
    /// More columns than this are a mistake, and each would take a row of blame.
    const MOST_COLUMNS: usize = 1 << 20;
    if !(false_alarms > 0.0 && false_alarms <= 0.5) {
        let allowed = "above 0 and at most 0.5";
        return Err(Error::setting("the rate of false alarms", false_alarms, allowed));
    }
    check::size("columns of features", features, columns.len())?;
    let limit = MOST_COLUMNS.max(features);
    match columns.iter().find(|&&column| column >= limit) {
        Some(column) => Err(Error::setting("a feature's column", column, format!("below {limit}"))),
        None => Ok(()),
    }
}
