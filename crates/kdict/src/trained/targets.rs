//! The goals of a fit, as training needs them.

use kernel_core::simd::{dot, length, sum};
use kernel_core::{ColumnsMut, DMatrix, Error, Result};

use super::Task;
use super::layers::softmax;
use crate::ridge::Goals;

/// Checked goals, with weights of mean 1 and standardised values.
pub(super) struct Targets {
    pub(super) task: Task,
    pub(super) outputs: usize,
    pub(super) weights: Vec<f32>,
    /// The mean and the deviation of each value. It is empty for classes.
    pub(super) scales: Vec<(f64, f64)>,
    /// All samples' outputs and their values, and where each sample's begin. Training reads them in
    /// random order, so they are kept close together.
    entries: Vec<(usize, f32)>,
    starts: Vec<usize>,
}

impl Targets {
    /// The targets of `members`. All other samples get none.
    pub(super) fn new(goals: &Goals, members: &[usize], task: Task) -> Result<Self> {
        let (range, allowed) = match task {
            Task::Classes if goals.outputs() < 2 => return Err(Error::SingleClass),
            Task::Classes => (0.0..=1.0 + 1e-6, "a share from 0 to 1"),
            Task::Values => (-1e150..=1e150, "a number within ±1e150"),
        };
        let mut given = members.iter().flat_map(|&sample| goals.of(sample));
        if let Some((_, value)) = given.find(|(_, value)| !range.contains(value)) {
            return Err(Error::setting("a target", format!("{value:e}"), allowed));
        }
        let heaviest = members.iter().map(|&sample| goals.weights()[sample]).fold(0.0, f64::max);
        let shares: Vec<f64> = members.iter().map(|&it| goals.weights()[it] / heaviest).collect();
        let (total, mut weights) = (sum(&shares), vec![0.0; goals.count()]);
        for (&sample, share) in members.iter().zip(&shares) {
            weights[sample] = (share / total * members.len() as f64) as f32;
        }

        let value = |sample: usize, output: usize| {
            goals.of(sample).iter().find(|entry| entry.0 == output).map_or(0.0, |entry| entry.1)
        };
        let scale = |output: usize| {
            let values: Vec<f64> = members.iter().map(|&sample| value(sample, output)).collect();
            let mean = dot(&values, &shares) / total;
            let offsets =
                values.iter().zip(&shares).map(|(it, share)| (it - mean) * (share / total).sqrt());
            (mean, length(&offsets.collect::<Vec<_>>()).max(f64::MIN_POSITIVE))
        };
        let valued = if task == Task::Values { goals.outputs() } else { 0 };
        let scales: Vec<(f64, f64)> = (0..valued).map(scale).collect();

        let (mut entries, mut starts) = (Vec::new(), vec![0]);
        for (sample, &weight) in weights.iter().enumerate() {
            let standard = |(output, (mean, deviation)): (usize, &(f64, f64))| {
                (output, ((value(sample, output) - mean) / deviation) as f32)
            };
            match task {
                _ if weight == 0.0 => {}
                Task::Classes => {
                    entries.extend(goals.of(sample).iter().map(|it| (it.0, it.1 as f32)))
                }
                Task::Values => entries.extend(scales.iter().enumerate().map(standard)),
            }
            starts.push(entries.len());
        }
        Ok(Self { task, outputs: goals.outputs(), weights, scales, entries, starts })
    }

    /// A sample's classes and its shares in them, or its outputs and their standardised values.
    pub(super) fn of(&self, sample: usize) -> &[(usize, f32)] {
        &self.entries[self.starts[sample]..self.starts[sample + 1]]
    }

    /// Adds `factor` times the goal of `sample` to `out`.
    pub(super) fn add(&self, sample: usize, factor: f32, out: &mut [f32]) {
        self.of(sample).iter().for_each(|&(output, value)| out[output] += factor * value);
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
