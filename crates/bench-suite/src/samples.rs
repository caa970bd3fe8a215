//! Labelled samples, and seeded ways to split them.

use kernel_core::linalg::{mean_column, zeros};
use kernel_core::random::{shuffled, stream};
use kernel_core::{Columns, ColumnsMut, DMatrix};

/// Samples with their classes.
#[derive(Clone, Debug)]
pub struct Samples {
    /// A column for each sample.
    pub x: DMatrix<f64>,
    /// Each sample's class. Classes count from 0, and a training set has all of them.
    pub labels: Vec<usize>,
}

/// Samples to learn from, and others to score on.
#[derive(Clone, Debug)]
pub struct Split {
    /// What a method sees.
    pub train: Samples,
    /// What it is scored on.
    pub test: Samples,
}

impl Samples {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.labels.iter().max().map_or(0, |last| last + 1)
    }

    /// The indices of each class's samples.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.classes()];
        for (index, &label) in self.labels.iter().enumerate() {
            members[label].push(index);
        }
        members
    }

    /// The indices of each class's samples, in an order that `seed` fixes.
    pub fn shuffled_members(&self, seed: u64) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.classes()];
        for index in shuffled(self.labels.len(), &mut stream(seed, 0)) {
            members[self.labels[index]].push(index);
        }
        members
    }

    /// A copy of the given samples.
    pub fn select(&self, indices: &[usize]) -> Self {
        let labels = indices.iter().map(|&index| self.labels[index]).collect();
        Self { x: self.x.gather(indices), labels }
    }

    /// The same labels on other features.
    pub fn with_features(&self, x: DMatrix<f64>) -> Self {
        Self { x, labels: self.labels.clone() }
    }

    /// Draws `train` samples of each class, and at most `test` of the others.
    pub fn draw(&self, train: usize, test: usize, seed: u64) -> Split {
        self.split(seed, |_| train, test)
    }

    /// Holds out a quarter of each class, rounded down.
    pub fn hold_out(&self, seed: u64) -> Split {
        self.split(seed, |size| size - size / 4, usize::MAX)
    }

    fn split(&self, seed: u64, train_size: impl Fn(usize) -> usize, test_size: usize) -> Split {
        let (mut train, mut test) = (Vec::new(), Vec::new());
        for members in self.shuffled_members(seed) {
            let size = train_size(members.len());
            train.extend(members.iter().take(size));
            test.extend(members.iter().skip(size).take(test_size));
        }
        Split { train: self.select(&train), test: self.select(&test) }
    }

    /// Whether each of `predicted` is the sample's class.
    pub fn hits(&self, predicted: &[usize]) -> Vec<bool> {
        self.labels.iter().zip(predicted).map(|(label, guess)| label == guess).collect()
    }

    /// The percentage of `predicted` that is right.
    pub fn accuracy(&self, predicted: &[usize]) -> f64 {
        let hits = self.hits(predicted).into_iter().filter(|&hit| hit).count();
        100.0 * hits as f64 / self.labels.len() as f64
    }
}

/// The mean of each class's columns of `values`.
pub fn class_means(values: &DMatrix<f64>, members: &[Vec<usize>]) -> DMatrix<f64> {
    let mut means = zeros(values.nrows(), members.len());
    for (class, members) in members.iter().enumerate() {
        means.col_mut(class).copy_from_slice(&mean_column(&values.gather(members)));
    }
    means
}
