//! The goals of a fit, as training needs them.

use kernel_core::simd::{dot, length, sum};
use kernel_core::{ColumnsMut, DMatrix, Error, Result};

use super::Task;
use super::layers::softmax;
use crate::ridge::Goals;

/// Checked goals, with weights of mean 1 and standardised values.
pub(super) struct Targets<'a> {
    pub(super) goals: &'a Goals,
    pub(super) task: Task,
    pub(super) weights: Vec<f32>,
    /// The mean and the deviation of each value. It is empty for classes.
    pub(super) scales: Vec<(f64, f64)>,
}

impl<'a> Targets<'a> {
    /// The targets of `members`. Those of other samples must not be asked for.
    pub(super) fn new(goals: &'a Goals, members: &[usize], task: Task) -> Result<Self> {
        let (range, allowed) = match task {
            Task::Classes if goals.outputs() < 2 => return Err(Error::SingleClass),
            Task::Classes => (0.0..=1.0 + 1e-6, "a share from 0 to 1"),
            Task::Values => (-1e150..=1e150, "a number within ±1e150"),
        };
        let mut entries = members.iter().flat_map(|&sample| goals.of(sample));
        if let Some((_, value)) = entries.find(|(_, value)| !range.contains(value)) {
            return Err(Error::setting("a target", format!("{value:e}"), allowed));
        }
        let heaviest = members.iter().map(|&sample| goals.weights()[sample]).fold(0.0, f64::max);
        let shares: Vec<f64> = members.iter().map(|&it| goals.weights()[it] / heaviest).collect();
        let (total, mut weights) = (sum(&shares), vec![0.0; goals.count()]);
        for (&sample, share) in members.iter().zip(&shares) {
            weights[sample] = (share / total * members.len() as f64) as f32;
        }
        let scale = |output: usize| {
            let values: Vec<f64> = members.iter().map(|&it| value(goals, it, output)).collect();
            let mean = dot(&values, &shares) / total;
            let offsets =
                values.iter().zip(&shares).map(|(it, share)| (it - mean) * (share / total).sqrt());
            (mean, length(&offsets.collect::<Vec<_>>()).max(f64::MIN_POSITIVE))
        };
        let scales =
            (0..if task == Task::Values { goals.outputs() } else { 0 }).map(scale).collect();
        Ok(Self { goals, task, weights, scales })
    }

    /// Adds `factor` times the goal of `sample` to `out`.
    pub(super) fn add(&self, sample: usize, factor: f32, out: &mut [f32]) {
        match self.task {
            Task::Classes => self
                .goals
                .of(sample)
                .iter()
                .for_each(|&(at, share)| out[at] += factor * share as f32),
            Task::Values => {
                for (output, (mean, deviation)) in self.scales.iter().enumerate() {
                    let offset = value(self.goals, sample, output) - mean;
                    out[output] += (f64::from(factor) * offset / deviation) as f32;
                }
            }
        }
    }

    /// The weighted squared error of each of `samples`, given their `scores`. For classes it is that
    /// of the probabilities (the Brier score), at the best of a few temperatures: noise leaves them
    /// too flat, by an amount that says nothing about accuracy.
    pub(super) fn losses(&self, samples: &[usize], scores: &DMatrix<f32>) -> Vec<f64> {
        const SHARPNESS: [f32; 6] = [0.5, 0.7, 1.0, 1.4, 2.0, 2.8];
        let squared_errors = |mut answers: DMatrix<f32>| {
            let loss = |(place, &sample): (usize, &usize)| {
                let error = answers.col_mut(place);
                self.add(sample, -1.0, error);
                f64::from(self.weights[sample] * dot(error, error))
            };
            Vec::from_iter(samples.iter().enumerate().map(loss))
        };
        if self.task == Task::Values {
            return squared_errors(scores.clone());
        }
        let tempered = SHARPNESS.into_iter().map(|sharpness| {
            let mut probabilities = scores * sharpness;
            softmax(&mut probabilities);
            squared_errors(probabilities)
        });
        tempered.min_by(|a, b| sum(a).total_cmp(&sum(b))).unwrap_or_default()
    }
}

fn value(goals: &Goals, sample: usize, output: usize) -> f64 {
    goals.of(sample).iter().find(|entry| entry.0 == output).map_or(0.0, |entry| entry.1)
}
