//! One view of the samples: some of their features, and references to compare them with.

use kernel_core::simd::{Pack, Simd};
use kernel_core::{Columns, DMatrix, Error, Result, View, check, dispatch, parallel};
use serde::{Deserialize, Serialize};

use super::nearest::{LANES, Lanes, MOST_REFERENCES, NEIGHBOURS, nearest};
use super::residual::{Neighbours, POWER, residuals};
use super::threshold::quantile;

/// Distances below this share of a typical one all count as small.
const FINEST_DISTANCE: f32 = 0.01;
/// The least spread of the residuals' logarithms. On a lattice they would have none.
const LEAST_SPREAD: f32 = 0.1;

/// All of one resolution of an [`AnomalyModel`](super::AnomalyModel) but its references.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResolutionSummary {
    /// The features that it looks at.
    pub features: Vec<usize>,
    /// The references, in rising order, that stand for more than one training sample.
    pub repeated: Vec<usize>,
    /// What is added to every ridge.
    pub floor: f64,
    /// The logarithm of the residual that scores 0.
    pub centre: f64,
    /// The rise in that logarithm that adds 1 to the score.
    pub spread: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Resolution {
    pub summary: ResolutionSummary,
    /// At least two distinct scaled samples, with only those features.
    pub references: DMatrix<f32>,
}

/// How many training samples that equal the scored one are held out.
#[derive(Clone, Copy, PartialEq)]
enum HeldOut {
    /// One, so that a training sample scores as it would have if it were new.
    One,
    All,
}

impl Resolution {
    /// Takes distinct `references` in random order, and how often each occurred.
    pub fn new(features: Vec<usize>, references: DMatrix<f32>, counts: &[usize]) -> Self {
        let gap = |at: usize| (references.column(at) - references.column(at - 1)).norm();
        let typical = quantile(&mut (1..references.ncols()).map(gap).collect::<Vec<_>>(), 0.5);
        let floor = (FINEST_DISTANCE * typical).max(f32::EPSILON).powf(POWER).into();
        let repeated = (0..references.ncols()).filter(|&at| counts[at] > 1).collect();
        let summary = ResolutionSummary { features, repeated, floor, centre: 0.0, spread: 1.0 };
        Self { summary, references }
    }

    /// Checks stored parts, for samples with so many `features`.
    pub fn from_parts(
        summary: ResolutionSummary,
        references: DMatrix<f32>,
        features: usize,
    ) -> Result<Self> {
        check::matrix("references", &references)?;
        check::size("features of a reference", summary.features.len(), references.nrows())?;
        if !(2..=MOST_REFERENCES).contains(&references.ncols()) {
            let allowed = format!("from 2 to {MOST_REFERENCES}");
            return Err(Error::setting("the number of references", references.ncols(), allowed));
        }
        if let Some(feature) = summary.features.iter().find(|&&feature| feature >= features) {
            return Err(Error::setting(
                "a resolution's feature",
                feature,
                format!("below {features}"),
            ));
        }
        let narrowed = |value: f64| f64::from(value as f32);
        check::positive("a resolution's floor", narrowed(summary.floor))?;
        check::positive("a resolution's spread", narrowed(summary.spread))?;
        check::non_negative("the size of a resolution's centre", narrowed(summary.centre).abs())?;
        Ok(Self { summary, references })
    }

    /// Sets the scores' scale from distinct training `samples`, so that their median is −`handicap`
    /// and their spread 1. Returns their scores, with all copies of each held out.
    pub fn calibrate(&mut self, samples: View<f32>, handicap: f32) -> Vec<f32> {
        /// The distance between the first and last deciles of a normal distribution.
        const DECILES: f32 = 2.563;
        let logarithms = self.logarithms(samples, HeldOut::All);
        let mut sorted = logarithms.clone();
        let [low, middle, high] = [0.1, 0.5, 0.9].map(|share| quantile(&mut sorted, share));
        let spread = ((high - low) / DECILES).max(LEAST_SPREAD);
        (self.summary.centre, self.summary.spread) =
            ((middle + handicap * spread).into(), spread.into());
        logarithms.into_iter().map(|logarithm| self.score(logarithm)).collect()
    }

    /// Calls `visit` with each sample's index, its score, and for each of this resolution's
    /// features how far it lies from the combination of the references.
    pub fn explain(&self, samples: View<f32>, visit: &mut dyn FnMut(usize, f32, &[f32])) {
        self.each_fit(samples, HeldOut::One, &mut |index, fit, lane| {
            let miss = |offsets: &Neighbours| {
                offsets
                    .iter()
                    .zip(&fit.weights)
                    .map(|(offset, weight)| offset[lane] * weight[lane])
                    .sum()
            };
            let misses: Vec<f32> = fit.offsets.iter().map(miss).collect();
            visit(index, self.score(fit.residuals[lane].ln()), &misses);
        });
    }

    fn score(&self, logarithm: f32) -> f32 {
        (logarithm - self.summary.centre as f32) / self.summary.spread as f32
    }

    /// The logarithm of each sample's residual.
    fn logarithms(&self, samples: View<f32>, held_out: HeldOut) -> Vec<f32> {
        const JOB: usize = 4 * LANES;
        let mut out = vec![0.0; samples.ncols()];
        parallel::chunks(&mut out, (JOB, 1), |job, out| {
            let samples = samples.columns(job * JOB, out.len());
            self.each_fit(samples, held_out, &mut |at, fit, lane| {
                out[at] = fit.residuals[lane].ln()
            });
        });
        out
    }

    /// Calls `visit` with each sample's index and the fit of its pack, in which it has a lane.
    fn each_fit(
        &self,
        samples: View<f32>,
        held_out: HeldOut,
        visit: &mut dyn FnMut(usize, &Fit, usize),
    ) {
        dispatch!(|simd| self.each_fit_with(simd, samples, held_out, visit));
    }

    #[inline(always)]
    fn each_fit_with<S: Simd>(
        &self,
        simd: S,
        samples: View<f32>,
        held_out: HeldOut,
        visit: &mut dyn FnMut(usize, &Fit, usize),
    ) {
        let (features, lanes) = (&self.summary.features, Pack::<f32, S>::LEN);
        // One reference is always left out, so that held-out samples have as many as others.
        let count = NEIGHBOURS.min(self.references.ncols() - 1);
        let mut pack = vec![[0.0; LANES]; features.len()];
        let mut offsets = vec![[[0.0; LANES]; NEIGHBOURS]; features.len()];
        for first in (0..samples.ncols()).step_by(lanes) {
            let members = first..samples.ncols().min(first + lanes);
            for (lane, sample) in members.clone().map(|index| samples.col(index)).enumerate() {
                for (values, &feature) in pack.iter_mut().zip(features) {
                    values[lane] = sample[feature];
                }
            }
            let ranks = nearest(simd, &self.references, &pack);
            for lane in 0..members.len() {
                let skipped =
                    self.is_held_out(ranks[0][lane], pack.iter().map(|it| it[lane]), held_out);
                for (place, rank) in ranks[usize::from(skipped)..][..count].iter().enumerate() {
                    for (offsets, &value) in offsets.iter_mut().zip(self.references.col(rank[lane]))
                    {
                        offsets[place][lane] = value;
                    }
                }
            }
            for (offsets, values) in offsets.iter_mut().zip(&pack) {
                for offsets in &mut offsets[..count] {
                    (Pack::load(simd, offsets) - Pack::load(simd, values)).store(offsets);
                }
            }
            let (residuals, weights) = residuals(simd, &offsets, count, self.summary.floor as f32);
            let fit = Fit { offsets: &offsets, residuals, weights };
            members.enumerate().for_each(|(lane, index)| visit(index, &fit, lane));
        }
    }

    /// Whether a reference is to be held out when `sample` is scored.
    fn is_held_out(
        &self,
        reference: usize,
        sample: impl Iterator<Item = f32>,
        held_out: HeldOut,
    ) -> bool {
        sample.eq(self.references.col(reference).iter().copied())
            && (held_out == HeldOut::All
                || self.summary.repeated.binary_search(&reference).is_err())
    }
}

/// A pack of samples, each as a combination of its nearest references.
struct Fit<'a> {
    /// For each feature, each reference less its sample.
    offsets: &'a [Neighbours],
    residuals: Lanes,
    weights: Neighbours,
}

/// The largest score of each scaled sample, over all resolutions.
pub(super) fn largest_scores(resolutions: &[Resolution], samples: View<f32>) -> Vec<f32> {
    let mut largest = vec![f32::MIN; samples.ncols()];
    for resolution in resolutions {
        for (most, logarithm) in
            largest.iter_mut().zip(resolution.logarithms(samples, HeldOut::One))
        {
            *most = most.max(resolution.score(logarithm));
        }
    }
    largest
}
