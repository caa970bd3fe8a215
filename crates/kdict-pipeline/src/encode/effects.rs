//! A few numbers for each of very many categories: how it shifts the targets.

use kdict::ridge::Goals;
use kernel_core::{Columns, Real, View, parallel};

use super::{Coding, Encoder, level_of};

/// Only the commonest classes get an effect each.
const MOST_EFFECTS: usize = 8;
/// An effect of one deviation of the target counts as this many spreads of a number.
const GAIN: f64 = 2.0;

impl Coding {
    /// Whether it is a column of categories, most of which have no output of their own.
    fn needs_effects(&self) -> bool {
        matches!(self, Self::Category { levels, slots, .. } if *levels > slots.len() + 1)
    }
}

impl Encoder {
    pub(crate) fn needs_effects(&self) -> bool {
        self.columns.iter().any(Coding::needs_effects)
    }

    /// The encoder with effects from the samples `rows`, whose targets are `goals`. `mean` is the
    /// mean of all goals. A row must never be encoded by effects that its own target went into.
    pub(crate) fn with_effects<T: Real>(
        &self,
        (samples, rows): (View<T>, &[usize]),
        goals: &Goals,
        mean: &[f64],
    ) -> Self {
        let mut outputs: Vec<usize> = (0..mean.len()).collect();
        parallel::sort(&mut outputs, &|a, b| mean[b].total_cmp(&mean[a]));
        // Two classes mirror each other.
        outputs.truncate(if mean.len() == 2 { 1 } else { MOST_EFFECTS });
        let mut encoder = self.clone();
        for (column, coding) in
            encoder.columns.iter_mut().enumerate().filter(|it| it.1.needs_effects())
        {
            let Coding::Category { levels, effects, .. } = coding else { continue };
            let level = |&row: &usize| {
                level_of(samples.col(row)[column].wide(), *levels).unwrap_or(*levels)
            };
            let cells: Vec<usize> = rows.iter().map(level).collect();
            let effect = |&output: &usize| {
                let value =
                    |at| goals.of(at).iter().find(|it| it.0 == output).map_or(0.0, |it| it.1);
                shrunken_means(&cells, (0..cells.len()).map(value).collect(), *levels + 1)
            };
            *effects = outputs.iter().map(effect).collect();
        }
        encoder
    }
}

/// Each category's mean of `values`, less the overall mean, pulled towards 0 as far as the
/// variance within the categories explains it.
fn shrunken_means(cells: &[usize], values: Vec<f64>, levels: usize) -> Vec<f64> {
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count;
    let mut sums = vec![(0.0_f64, 0.0); levels];
    for (&level, value) in cells.iter().zip(&values) {
        sums[level] = (sums[level].0 + value - mean, sums[level].1 + 1.0);
    }
    // The mean product of two values of one category estimates the variance between categories.
    let products = sums.iter().map(|it| it.0 * it.0).sum::<f64>() - count * variance;
    let pairs = sums.iter().map(|it| it.1 * (it.1 - 1.0)).sum::<f64>().max(1.0);
    let between = (products / pairs / variance.max(f64::MIN_POSITIVE)).clamp(1e-3, 0.9);
    let unit = GAIN / variance.max(f64::MIN_POSITIVE).sqrt();
    sums.iter().map(|(sum, size)| unit * sum / (size + (1.0 - between) / between)).collect()
}
