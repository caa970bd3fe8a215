//! Targets as the numbers that a regression fits.

use kernel_core::simd::add_scaled;
use kernel_core::{ColumnsMut, DMatrix, Result, check};

use crate::Classes;

/// For each sample, a vector to fit and a weight. Only the vectors' non-zero entries are held, so
/// thousands of classes cost no more than two.
#[derive(Clone, Debug, PartialEq)]
pub struct Goals {
    outputs: usize,
    /// Each sample's outputs and their values.
    entries: Vec<Vec<(usize, f64)>>,
    weights: Vec<f64>,
}

impl Goals {
    /// A 1 at each sample's class, and 0 at the others.
    pub fn of_classes(classes: &Classes) -> Self {
        let entries: Vec<_> = classes.of_sample.iter().map(|&class| vec![(class, 1.0)]).collect();
        Self { outputs: classes.count(), weights: vec![1.0; entries.len()], entries }
    }

    /// One value for each sample.
    pub fn of_values(values: &[f64]) -> Self {
        let entries = values.iter().map(|&value| vec![(0, value)]).collect();
        Self { outputs: 1, entries, weights: vec![1.0; values.len()] }
    }

    /// The same goals under these weights.
    ///
    /// # Errors
    /// Unless there is a positive weight for each sample.
    pub fn weighted(self, weights: Vec<f64>) -> Result<Self> {
        check::size("weights", self.count(), weights.len())?;
        weights.iter().try_for_each(|&weight| check::positive("a weight", weight))?;
        Ok(Self { weights, ..self })
    }

    /// The goals of some of the samples.
    pub fn gather(&self, samples: &[usize]) -> Self {
        let entries = samples.iter().map(|&at| self.entries[at].clone()).collect();
        Self { entries, weights: samples.iter().map(|&at| self.weights[at]).collect(), ..*self }
    }

    /// One sample for each of `groups`, with the group's weighted mean vector and total weight. If
    /// the samples within each group are equal, a regression gives the same result on either. An
    /// empty group gets no goal and no weight.
    pub fn merged<'a>(&self, groups: impl Iterator<Item = &'a [usize]>) -> Self {
        let merge = |group: &[usize]| {
            let mut terms: Vec<(usize, f64)> = Vec::new();
            for &at in group {
                terms.extend(
                    self.of(at).iter().map(|&(output, value)| (output, self.weights[at] * value)),
                );
            }
            terms.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let total: f64 = group.iter().map(|&at| self.weights[at]).sum();
            let mean =
                |run: &[(usize, f64)]| (run[0].0, run.iter().map(|it| it.1).sum::<f64>() / total);
            // Equal goals stay as they are, to the last bit.
            let agree =
                !group.is_empty() && group.iter().all(|&at| self.of(at) == self.of(group[0]));
            let entries = if agree {
                self.of(group[0]).to_vec()
            } else {
                terms.chunk_by(|a, b| a.0 == b.0).map(mean).collect()
            };
            (entries, total)
        };
        let (entries, weights) = groups.map(merge).unzip();
        Self { outputs: self.outputs, entries, weights }
    }

    /// The same goals without the outputs that no sample has.
    pub fn compacted(mut self) -> Self {
        let mut used: Vec<usize> = self.entries.iter().flatten().map(|entry| entry.0).collect();
        used.sort_unstable();
        used.dedup();
        for entry in self.entries.iter_mut().flatten() {
            entry.0 = used.partition_point(|&output| output < entry.0);
        }
        Self { outputs: used.len(), ..self }
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.weights.len()
    }

    /// The length of a sample's vector.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// Each sample's weight.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// A sample's non-zero outputs, with their values.
    pub fn of(&self, sample: usize) -> &[(usize, f64)] {
        &self.entries[sample]
    }

    /// The vectors, a column each.
    pub fn dense(&self) -> DMatrix<f64> {
        let mut dense = DMatrix::zeros(self.outputs, self.count());
        for (sample, entries) in self.entries.iter().enumerate() {
            entries.iter().for_each(|&(output, value)| dense[(output, sample)] = value);
        }
        dense
    }

    /// The weighted mean of the vectors.
    pub fn mean(&self) -> Vec<f64> {
        let (mut mean, total) = (vec![0.0; self.outputs], self.weights.iter().sum::<f64>());
        for (entries, weight) in self.entries.iter().zip(&self.weights) {
            entries.iter().for_each(|&(output, value)| mean[output] += weight / total * value);
        }
        mean
    }

    /// The leave-one-out scores of the `validated` samples, from their leave-one-out `residuals`.
    ///
    /// Leaving a sample out moves the others' mean away from its goal, so the goal could be read
    /// back from the scores. That shift is undone. The correction is capped at the one for equal
    /// weights, so that it stays small for a heavy sample.
    pub(super) fn held_out(&self, validated: &[usize], residuals: &DMatrix<f64>) -> DMatrix<f64> {
        let (mean, total) = (self.mean(), self.weights.iter().sum::<f64>());
        let mut scores = -residuals;
        for (place, &sample) in validated.iter().enumerate() {
            let (own, column) = (self.weights[sample], scores.col_mut(place));
            let shift = (own / (total - own)).min(1.0 / (self.count() - 1).max(1) as f64);
            add_scaled(column, -shift, &mean);
            self.of(sample).iter().for_each(|&(at, value)| column[at] += (1.0 + shift) * value);
        }
        scores
    }
}
