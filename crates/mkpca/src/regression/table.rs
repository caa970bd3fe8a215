//! The training data in standard form: distinct points of the unit cube, with scaled targets.

use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, View, check, parallel};
use serde::{Deserialize, Serialize};

use super::MOST_FEATURES;

/// A point of the unit cube. Coordinates past the last feature are 0.
pub(super) type Point = [f64; MOST_FEATURES];

/// The range, centre and spread of one feature or output in the training data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// The smallest value.
    pub least: f64,
    /// The largest value.
    pub most: f64,
    /// What is subtracted from a value.
    pub centre: f64,
    /// What it is then divided by.
    pub spread: f64,
}

impl Extent {
    /// Centres a feature on its median, with twice the distance between its quartiles as spread.
    fn of_feature(mut values: Vec<f64>) -> Self {
        /// Keeps a far value over the spread finite.
        const LEAST_SPREAD: f64 = 1e-300;
        let last = values.len() - 1;
        let [least, low, centre, high, most] = [0, 1, 2, 3, 4]
            .map(|quarter| *values.select_nth_unstable_by(last * quarter / 4, f64::total_cmp).1);
        let spread = if high > low { 2.0 * (high - low) } else { most - least };
        let spread = spread.max(LEAST_SPREAD * (most - least)).max(f64::MIN_POSITIVE);
        Self { least, most, centre, spread }
    }

    /// Centres an output on its mean, with its deviation as spread. The `shares` sum to 1.
    fn of_output(values: &[f64], shares: &[f64]) -> Self {
        let (least, most) = values
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), &it| (low.min(it), high.max(it)));
        let range = (most - least).max(f64::MIN_POSITIVE);
        let mean = |of: &dyn Fn(f64) -> f64| -> f64 {
            values.iter().zip(shares).map(|(&value, share)| share * of(value)).sum()
        };
        let centre = least + mean(&|value| value - least);
        let deviation = mean(&|value| ((value - centre) / range).powi(2)).sqrt();
        Self { least, most, centre, spread: (range * deviation).max(f64::MIN_POSITIVE) }
    }

    /// A smooth map that is nearly linear over the bulk of a feature, and logarithmic in its tails.
    fn compressed(&self, value: f64) -> f64 {
        ((value.clamp(self.least, self.most) - self.centre) / self.spread).asinh()
    }

    /// An output in its own units, within the range of the training targets.
    pub(super) fn restored(&self, scaled: f64) -> f64 {
        (self.centre + self.spread * scaled).clamp(self.least, self.most)
    }

    pub(super) fn check(&self) -> Result<()> {
        check::non_negative("the length of a range", self.most - self.least)?;
        check::non_negative("the size of a centre", self.centre.abs())?;
        check::positive("a spread", self.spread)
    }
}

/// The map from samples into the unit cube. All features are shrunk by one factor after they are
/// compressed, so that an outlier does not change the shape of the cells.
pub(super) fn into_cube<T: Real>(features: &[Extent]) -> impl Fn(&[T]) -> Point + Sync {
    let starts: Vec<f64> = features.iter().map(|it| it.compressed(it.least)).collect();
    let lengths = features.iter().zip(&starts).map(|(it, start)| it.compressed(it.most) - start);
    let side = lengths.fold(f64::MIN_POSITIVE, f64::max);
    move |sample| {
        let mut point = [0.0; MOST_FEATURES];
        for (axis, feature) in features.iter().enumerate() {
            point[axis] = (feature.compressed(sample[axis].wide()) - starts[axis]) / side;
        }
        point
    }
}

/// The samples that share one point, merged.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub point: Point,
    /// The sum of their weights. Over all rows it averages 1.
    pub weight: f64,
    /// How their targets scatter about their mean.
    pub scatter: Energy,
}

/// A weighted sum of squares, as a mean over the outputs, and its degrees of freedom.
#[derive(Clone, Copy, Default)]
pub(super) struct Energy {
    pub squares: f64,
    pub freedom: f64,
}

impl std::ops::Add for Energy {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { squares: self.squares + other.squares, freedom: self.freedom + other.freedom }
    }
}

pub(super) struct Table {
    pub features: Vec<Extent>,
    pub outputs: Vec<Extent>,
    pub rows: Vec<Row>,
    /// The mean targets of each row as a column, centred and scaled.
    pub targets: DMatrix<f64>,
}

impl Table {
    /// Takes checked input.
    pub fn new<T: Real>(samples: View<T>, targets: View<T>, mut shares: Vec<f64>) -> Self {
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        // A smaller share is lost in rounding, and its square may underflow.
        let mut order: Vec<usize> = (0..shares.len()).filter(|&at| shares[at] > 1e-100).collect();
        parallel::sort(&mut order, &|a, b| {
            samples.col(a).partial_cmp(samples.col(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        let groups = || order.chunk_by(|&a, &b| samples.col(a) == samples.col(b));

        let feature = |axis| groups().map(|group| samples[(axis, group[0])].wide()).collect();
        let features: Vec<Extent> =
            (0..samples.nrows()).map(feature).map(Extent::of_feature).collect();
        let sorted_shares: Vec<f64> = order.iter().map(|&at| shares[at]).collect();
        let output = |output: usize| {
            let values: Vec<f64> = order.iter().map(|&at| targets[(output, at)].wide()).collect();
            Extent::of_output(&values, &sorted_shares)
        };
        let outputs: Vec<Extent> = (0..targets.nrows()).map(output).collect();

        let count = groups().count();
        let (mut rows, mut means) = (Vec::with_capacity(count), zeros(outputs.len(), count));
        let place = into_cube(&features);
        for group in groups() {
            let members = group.iter().map(|&at| (targets.col(at), shares[at] * count as f64));
            let (weight, scatter) = merge(members, &outputs, means.col_mut(rows.len()));
            rows.push(Row { point: place(samples.col(group[0])), weight, scatter });
        }
        drop(place);
        Self { features, outputs, rows, targets: means }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }
}

/// Writes the weighted mean of some samples' scaled targets, and returns their weight and scatter.
fn merge<'a, T: Real>(
    members: impl Iterator<Item = (&'a [T], f64)>,
    outputs: &[Extent],
    means: &mut [f64],
) -> (f64, Energy) {
    let (mut total, mut squares, mut count) = (0.0, 0.0, 0.0);
    for (targets, weight) in members {
        let share = weight / (total + weight);
        for ((mean, target), output) in means.iter_mut().zip(targets).zip(outputs) {
            let step = (target.wide() - output.centre) / output.spread - *mean;
            *mean += share * step;
            squares += total * share * step * step / outputs.len() as f64;
        }
        (total, count) = (total + weight, count + 1.0);
    }
    // Samples that agree exactly may be copies of one, and then say nothing about the noise.
    (total, Energy { squares, freedom: if squares > 0.0 { count - 1.0 } else { 0.0 } })
}
