//! From raw scores to probabilities and decisions.

mod balance;
mod logistic;

use kernel_core::linalg::{mean_column, product, symmetric_eigen, symmetric_product};
use kernel_core::simd::{add_scaled, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, View, check};
use serde::{Deserialize, Serialize};

use self::balance::boosts;
use self::logistic::{Family, Layer, Tempered, softmax};
use crate::Classes;
use crate::ridge::Solution;

/// What a fitted parameter takes off the summed Brier score by chance alone.
const OPTIMISM: f64 = 0.7;
/// A layer needs this many samples for each class and direction.
const SAMPLES_PER_WEIGHT: usize = 15;
/// Newton's method is too slow for a layer with more weights.
const MOST_WEIGHTS: usize = 200;

/// Turns a rule's raw scores into probabilities, and those into decision scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The probabilities are the softmax of `temperature` · scores + `offsets`.
    pub temperature: f64,
    /// One for each class.
    pub offsets: Vec<f64>,
    /// What is added to each class's logit before the label is chosen: zero, except for rare
    /// classes under balancing.
    pub boosts: Vec<f64>,
}

/// How well a model did on samples that it had not learned from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// The number of those samples.
    pub samples: usize,
    /// The share that were labelled correctly, from 0 to 1.
    pub accuracy: f64,
    /// The mean squared distance between probabilities and class indicators, from 0 to 2, raised
    /// by what the calibration's own parameters gain by chance.
    pub brier: f64,
}

/// A calibration, fresh from its fit.
#[derive(Clone, Debug)]
pub struct Calibrated {
    /// What to apply to the scores, after `layer`.
    pub calibration: Calibration,
    /// The scores become layerᵀ · scores first, where that is clearly better.
    pub layer: Option<DMatrix<f64>>,
    /// The quality of the held-out scores under both.
    pub validation: Validation,
    /// For each validated sample, the probability that went to wrong classes.
    pub misses: Vec<f64>,
}

impl Calibration {
    /// Fits to the `held_out` scores, a column for each of the `validated` samples of `classes`.
    ///
    /// The plain form is one temperature. With `may_mix`, a multinomial logistic layer on the scores'
    /// leading directions competes with it: least squares masks the middle ones of ordered classes,
    /// and the layer brings them back. With `balance`, decisions favour classes under half the
    /// size of the largest: a probability counts as multiplied by the square root of that ratio.
    pub fn fit(
        held_out: &DMatrix<f64>,
        validated: &[usize],
        classes: &Classes,
        may_mix: bool,
        balance: bool,
    ) -> Result<Calibrated> {
        check::size("rows of held-out scores", classes.count(), held_out.nrows())?;
        check::size("columns of held-out scores", validated.len(), held_out.ncols())?;
        check::finite("held-out scores", held_out)?;
        let known = |&sample: &usize| classes.of_sample.get(sample).copied();
        let truth: Vec<usize> = validated.iter().filter_map(known).collect();
        check::size("validated samples that have a class", validated.len(), truth.len())?;
        let sizes: Vec<f64> =
            (0..classes.count()).map(|c| classes.members[c].len() as f64).collect();
        let largest = sizes.iter().copied().fold(0.0, f64::max);

        // A class of one sample is unknown while that sample is held out, so it teaches nothing.
        let useful: Vec<usize> = (0..truth.len()).filter(|&at| sizes[truth[at]] > 1.0).collect();
        let lesson = Lesson {
            scores: held_out.gather(&useful),
            classes: useful.iter().map(|&at| truth[at]).collect(),
            log_shares: sizes.iter().map(|size| (size / largest).ln()).collect(),
        };
        let mut maps = vec![lesson.tempered()];
        if may_mix {
            maps.extend(lesson.layers()?);
        }
        let judged =
            maps.into_iter().map(|map| map.judge(held_out, &truth, balance.then_some(&sizes)));
        let best = judged.min_by(|a, b| a.validation.brier.total_cmp(&b.validation.brier));
        Ok(best.expect("the plain form is always among them"))
    }

    /// Refuses a calibration that is not finite, or not for `classes` classes.
    pub fn check(&self, classes: usize) -> Result<()> {
        check::positive("the temperature", self.temperature)?;
        for values in [&self.offsets, &self.boosts] {
            check::size("calibrated classes", classes, values.len())?;
            check::finite("calibration values", &View::from_slice(values, classes, 1))?;
        }
        Ok(())
    }

    /// This calibration of the logits that `earlier` gives.
    pub fn after(mut self, earlier: &Self) -> Self {
        add_scaled(&mut self.offsets, self.temperature, &earlier.offsets);
        self.temperature *= earlier.temperature;
        self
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
        softmax(scores);
    }
}

impl Solution {
    /// Calibrates a regression on class indicators. Returns its weights, with any layer folded in.
    pub fn calibrated(
        self,
        validated: &[usize],
        classes: &Classes,
        balance: bool,
    ) -> Result<(DMatrix<f64>, Calibrated)> {
        let mut fit = Calibration::fit(&self.held_out, validated, classes, true, balance)?;
        let (layer, calibration) = (fit.layer.take(), &mut fit.calibration);
        for (class, offset) in calibration.offsets.iter_mut().enumerate() {
            let mixed = layer.as_ref().map(|layer| dot(layer.col(class), &self.offsets));
            *offset += calibration.temperature * mixed.unwrap_or(self.offsets[class]);
        }
        Ok((layer.map(|it| product(&self.weights, &it)).unwrap_or(self.weights), fit))
    }
}

/// One way from scores to logits.
struct Map {
    layer: Option<DMatrix<f64>>,
    temperature: f64,
    offsets: Vec<f64>,
    parameters: usize,
}

impl Map {
    /// Tries the map on held-out scores. Decisions are balanced if the classes' `sizes` are given.
    fn judge(self, held_out: &DMatrix<f64>, truth: &[usize], sizes: Option<&[f64]>) -> Calibrated {
        let Self { layer, temperature, offsets, parameters } = self;
        let mut calibration =
            Calibration { temperature, boosts: vec![0.0; offsets.len()], offsets };
        let mut scores =
            layer.as_ref().map_or_else(|| held_out.clone(), |it| product(it.t(), held_out));
        calibration.decide(&mut scores);
        if let Some(sizes) = sizes {
            calibration.boosts = boosts(&scores, truth, sizes);
            (0..truth.len())
                .for_each(|at| add_scaled(scores.col_mut(at), 1.0, &calibration.boosts));
        }
        let right =
            (0..truth.len()).filter(|&at| scores.column(at).argmax().0 == truth[at]).count();
        calibration.to_probabilities(&mut scores);
        truth.iter().enumerate().for_each(|(at, &class)| scores[(class, at)] -= 1.0);
        let misses = truth.iter().enumerate().map(|(at, &class)| -scores[(class, at)]).collect();
        let squares = dot(scores.as_slice(), scores.as_slice()) + OPTIMISM * parameters as f64;
        let count = truth.len().max(1) as f64;
        let validation = Validation {
            samples: truth.len(),
            accuracy: right as f64 / count,
            brier: squares / count,
        };
        Calibrated { calibration, layer, validation, misses }
    }
}

/// The held-out scores that a calibration learns from.
struct Lesson {
    scores: DMatrix<f64>,
    classes: Vec<usize>,
    log_shares: Vec<f64>,
}

impl Lesson {
    fn tempered(&self) -> Map {
        let count = self.log_shares.len();
        let spreads = self.scores.column_iter().map(|column| column.max() - column.min());
        let unit = spreads.sum::<f64>() / self.classes.len() as f64;
        // Without a lesson, scores are taken to run from 0 to 1, and are trusted modestly.
        let modest = (count as f64).ln() + 2.0;
        if !unit.is_normal() {
            return Map {
                layer: None,
                temperature: modest,
                offsets: vec![0.0; count],
                parameters: 0,
            };
        }
        let family = Tempered { scores: &(&self.scores / unit), log_shares: &self.log_shares };
        let fitted = family.fit(vec![modest, 0.0], &self.classes);
        // By chance a few held-out scores can point the wrong way. That must not flip decisions.
        let temperature = fitted[0].max(0.1) / unit;
        let offsets = self.log_shares.iter().map(|share| fitted[1] * share).collect();
        Map { layer: None, temperature, offsets, parameters: 0 }
    }

    /// Layers on the scores' first principal direction and on as many as the samples can support,
    /// each only if its directions hold most of the variance.
    fn layers(&self) -> Result<Vec<Map>> {
        let (count, samples) = self.scores.shape();
        let supported = (samples / SAMPLES_PER_WEIGHT).min(MOST_WEIGHTS) / count;
        let mut ranks = vec![1, supported.clamp(1, count - 1)];
        ranks.dedup();
        if samples < 8 * count || 2 * count > MOST_WEIGHTS {
            return Ok(Vec::new());
        }
        let (mean, mut centred) = (mean_column(&self.scores), self.scores.clone());
        (0..samples).for_each(|at| add_scaled(centred.col_mut(at), -1.0, &mean));
        let eigen = symmetric_eigen(&symmetric_product(&centred, centred.t()))?;
        let (deviation, total) =
            ((eigen.values[0] / samples as f64).sqrt(), eigen.values.iter().sum::<f64>());
        // Scores that hardly vary hold only rounding.
        if deviation <= 1e-7 * self.scores.amax() {
            return Ok(Vec::new());
        }
        let holds_most = |&rank: &usize| {
            eigen.values[..rank].iter().sum::<f64>() >= total * if rank == 1 { 0.4 } else { 0.85 }
        };
        let fit = |rank: usize| {
            let axes = eigen.vectors.columns(0, rank) / deviation;
            let family = Layer { inputs: product(axes.t(), &centred).insert_row(rank, 1.0) };
            let weights = family.weights(&family.fit(vec![0.0; (rank + 1) * count], &self.classes));
            let layer = product(&axes, &weights.rows(0, rank));
            let offsets =
                (0..count).map(|c| weights[(rank, c)] - dot(layer.col(c), &mean)).collect();
            let parameters = (rank + 1) * (count - 1) - 1;
            Map { layer: Some(layer), temperature: 1.0, offsets, parameters }
        };
        Ok(ranks.into_iter().filter(holds_most).map(fit).collect())
    }
}
