//! A fitted anomaly detector.

use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, batches, check};
use serde::{Deserialize, Serialize};

use super::check_settings;
use super::resolution::{Resolution, ResolutionSummary, largest_scores};
use super::scaling::{Scaling, scaled};

/// Scores samples by how unusual they are. See [`AnomalyDetector`](super::AnomalyDetector).
///
/// One model serves both precisions, and a sample's score does not depend on the others in a call.
#[derive(Clone, Debug)]
pub struct AnomalyModel {
    pub(super) scalings: Vec<Scaling>,
    pub(super) columns: Vec<usize>,
    /// The fine one, the coarse one, and one for each related pair.
    pub(super) resolutions: Vec<Resolution>,
    pub(super) false_alarms: f64,
    pub(super) threshold: f32,
}

/// An [`AnomalyModel`] as plain data, for storing it.
#[derive(Clone, Debug, PartialEq)]
pub struct AnomalyParts<T: Real> {
    /// All that is not in a matrix.
    pub summary: AnomalySummary,
    /// For each resolution, the scaled training samples that it compares new ones with.
    pub references: Vec<DMatrix<T>>,
}

/// All of an [`AnomalyModel`] but its references.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnomalySummary {
    /// How each feature is scaled.
    pub scalings: Vec<Scaling>,
    /// The column of each feature.
    pub columns: Vec<usize>,
    /// The fine resolution, the coarse one, and one for each related pair of features.
    pub resolutions: Vec<ResolutionSummary>,
    /// The rate of false alarms that the threshold was set for.
    pub false_alarms: f64,
    /// Higher scores are anomalies.
    pub threshold: f64,
}

impl AnomalyModel {
    /// A score for each sample. Usual samples score about 0, give or take 1, and those above the
    /// [threshold](Self::threshold) are anomalies.
    ///
    /// A training sample is not compared with itself, so these scores also find the anomalies in
    /// the training data.
    ///
    /// # Errors
    /// Those of [`check::samples`].
    pub fn scores<T: Real>(&self, samples: &impl Columns<T>) -> Result<Vec<f64>> {
        check::samples(self.features(), samples)?;
        let mut scores = vec![0.0; samples.whole().ncols()];
        batches::fill(samples.whole(), &mut scores, &|batch, out| {
            let scores = largest_scores(&self.resolutions, scaled(&self.scalings, batch).whole());
            out.iter_mut().zip(scores).for_each(|(out, score)| *out = score.into());
            Ok(())
        })?;
        Ok(scores)
    }

    /// How much each of the user's [`columns`](Self::columns) is to blame for each sample's score.
    /// The result has a row for each of those, and for each sample a column of shares that sum to 1.
    /// They are all 0 for a sample that its references explain exactly.
    ///
    /// # Errors
    /// Those of [`check::samples`].
    pub fn blame<T: Real>(&self, samples: &impl Columns<T>) -> Result<DMatrix<T>> {
        check::samples(self.features(), samples)?;
        batches::columns(samples.whole(), self.columns(), &|batch, mut out| {
            let batch = scaled(&self.scalings, batch);
            let largest = largest_scores(&self.resolutions, batch.whole());
            for resolution in &self.resolutions {
                resolution.explain(batch.whole(), &mut |index, score, misses| {
                    // The resolution with the largest score gets the most weight.
                    let squares: f64 = misses.iter().map(|miss| miss.wide().powi(2)).sum();
                    let factor =
                        (score - largest[index]).wide().exp() / squares.max(f64::MIN_POSITIVE);
                    for (miss, &feature) in misses.iter().zip(&resolution.summary.features) {
                        out.col_mut(index)[self.columns[feature]] +=
                            T::of(factor * miss.wide().powi(2));
                    }
                });
            }
            for mut shares in out.column_iter_mut() {
                shares /= shares.sum().max(T::SMALLEST);
            }
            Ok(())
        })
    }

    /// Samples that score above this are anomalies.
    pub fn threshold(&self) -> f64 {
        self.threshold.into()
    }

    /// The share of usual samples that may score above the threshold.
    pub fn false_alarms(&self) -> f64 {
        self.false_alarms
    }

    /// The number of features in a sample.
    pub fn features(&self) -> usize {
        self.scalings.len()
    }

    /// The number of the user's columns, up to the last one that gave a feature.
    pub fn columns(&self) -> usize {
        self.columns.iter().max().map_or(0, |last| last + 1)
    }

    /// The pairs of columns whose close relation is watched on its own, the closest first.
    pub fn related_columns(&self) -> Vec<[usize; 2]> {
        let pair = |it: &Resolution| <[usize; 2]>::try_from(&it.summary.features[..]).ok();
        let pairs = self.resolutions.iter().skip(2).filter_map(pair);
        pairs.map(|pair| pair.map(|feature| self.columns[feature])).collect()
    }

    /// The model as plain data. Either precision holds it exactly.
    pub fn to_parts<T: Real>(&self) -> AnomalyParts<T> {
        let resolutions = || self.resolutions.iter();
        AnomalyParts {
            summary: AnomalySummary {
                scalings: self.scalings.clone(),
                columns: self.columns.clone(),
                resolutions: resolutions().map(|it| it.summary.clone()).collect(),
                false_alarms: self.false_alarms,
                threshold: self.threshold(),
            },
            references: resolutions().map(|it| it.references.map(|it| T::of(it.into()))).collect(),
        }
    }

    /// The model that [`to_parts`](Self::to_parts) took apart, to the bit.
    ///
    /// # Errors
    /// `Shape`, `Setting`, or those of [`check::matrix`], for parts that do not belong together.
    pub fn from_parts<T: Real>(parts: AnomalyParts<T>) -> Result<Self> {
        let AnomalyParts { summary, references } = parts;
        let AnomalySummary { scalings, columns, resolutions, false_alarms, threshold } = summary;
        let (features, threshold) = (scalings.len(), threshold as f32);
        check_settings(false_alarms, &columns, features)?;
        scalings.iter().try_for_each(Scaling::check)?;
        check::non_negative("the size of the threshold", threshold.abs().into())?;
        check::at_least_one("the number of resolutions", resolutions.len())?;
        check::size("sets of references", resolutions.len(), references.len())?;
        let resolution = |(summary, references): (_, DMatrix<T>)| {
            Resolution::from_parts(summary, references.map(|it| it.wide() as f32), features)
        };
        let resolutions =
            resolutions.into_iter().zip(references).map(resolution).collect::<Result<_>>()?;
        Ok(Self { scalings, columns, resolutions, false_alarms, threshold })
    }
}
