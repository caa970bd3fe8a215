//! The gradient of the loss.
//!
//! The loss is a sum over samples: −Σ y ln p for classes, where p is the softmax of the scores, and
//! w ‖scores − y / w‖² / 2 for values. The goal y includes the sample's weight w. A *slope* is a
//! derivative of the loss.

use std::ops::Range;

use kernel_core::linalg::multiply_tile;
use kernel_core::simd::{add_combination, dot};
use kernel_core::{Columns, ColumnsMut, DMatrix, dispatch};

use super::layers::{Votes, class_shares, encode, softmax};
use super::{AtomParts, Task};

/// The samples that one thread differentiates, and the room for that.
pub(super) struct Shard {
    pub(super) inputs: DMatrix<f32>,
    pub(super) goals: DMatrix<f32>,
    pub(super) weights: Vec<f32>,
    /// The projected inputs, with a last row of ones.
    pub(super) places: DMatrix<f32>,
    codes: DMatrix<f32>,
    by_scores: DMatrix<f32>,
    /// The slopes by the arguments of the code's softmax.
    by_closeness: DMatrix<f32>,
    by_places: DMatrix<f32>,
    by_keys: DMatrix<f32>,
    by_votes: DMatrix<f32>,
}

impl Shard {
    pub(super) fn new(parts: &AtomParts<f32>, samples: usize) -> Self {
        let ((atoms, rank), outputs) = (parts.atoms.shape(), parts.votes.outputs());
        Self {
            inputs: DMatrix::zeros(parts.centre.len(), samples),
            goals: DMatrix::zeros(outputs, samples),
            weights: vec![0.0; samples],
            places: DMatrix::from_element(rank + 1, samples, 1.0),
            codes: DMatrix::zeros(atoms, samples),
            by_scores: DMatrix::zeros(outputs, samples),
            by_closeness: DMatrix::zeros(atoms, samples),
            by_places: DMatrix::zeros(rank, samples),
            by_keys: DMatrix::zeros(atoms, rank + 1),
            by_votes: DMatrix::zeros(atoms, parts.votes.numbers().len() / atoms),
        }
    }

    /// Fills the places from the inputs, which are centred already.
    pub(super) fn project(&mut self, projection: &DMatrix<f32>) {
        let mut places = self.places.rows_mut(0, projection.nrows());
        multiply_tile(&mut places, false, projection, &self.inputs);
    }

    /// Finds the slopes from the places, goals and weights.
    pub(super) fn differentiate(&mut self, parts: &AtomParts<f32>, keys: &DMatrix<f32>) {
        let Self { codes, by_scores, by_closeness, .. } = self;
        encode(keys, &self.places, codes);
        match &parts.votes {
            Votes::Trained(votes) => {
                parts.votes.tally(&parts.classes, codes, by_scores);
                if parts.task() == Task::Classes {
                    softmax(by_scores);
                }
                for (sample, &weight) in self.weights.iter().enumerate() {
                    let pairs = by_scores.col_mut(sample).iter_mut().zip(self.goals.col(sample));
                    pairs.for_each(|(answer, &goal)| *answer = weight * *answer - goal);
                }
                multiply_tile(&mut self.by_votes, false, &*codes, by_scores.t());
                multiply_tile(by_closeness, false, votes, &*by_scores);
            }
            Votes::OwnClass(_) => {
                for sample in 0..codes.ncols() {
                    let (shares, goal) = (by_scores.col_mut(sample), self.goals.col(sample));
                    class_shares(&parts.classes, codes.col(sample), shares);
                    let slopes = by_closeness.col_mut(sample).iter_mut().zip(&parts.classes);
                    slopes.for_each(|(slope, &class)| *slope = -goal[class] / shares[class]);
                }
            }
        }
        // So far these are slopes by the codes. Take them back through the softmax.
        dispatch!(|_simd| for sample in 0..codes.ncols() {
            let (slopes, code) = (by_closeness.col_mut(sample), codes.col(sample));
            let mean = dot(slopes, code);
            for (slope, &share) in slopes.iter_mut().zip(code) {
                *slope = (*slope - mean) * share;
            }
        });
        let rank = self.by_places.nrows();
        multiply_tile(&mut self.by_places, false, keys.columns(0, rank).t(), &*by_closeness);
        multiply_tile(&mut self.by_keys, false, &*by_closeness, self.places.t());
    }
}

/// The slopes by the projection's columns for these `features`.
pub(super) fn by_projection(shards: &[Shard], features: Range<usize>) -> DMatrix<f32> {
    let mut slopes = DMatrix::zeros(shards[0].by_places.nrows(), features.len());
    for shard in shards {
        let inputs = shard.inputs.rows_range(features.clone());
        multiply_tile(&mut slopes, true, &shard.by_places, inputs.t());
    }
    slopes
}

/// The slopes by the `atoms`, from those by their keys (2a, −‖a‖²).
pub(super) fn by_atoms(shards: &[Shard], atoms: &DMatrix<f32>) -> DMatrix<f32> {
    let (mut slopes, mut by_lengths) = (atoms.clone(), vec![0.0; atoms.nrows()]);
    add_combination(&mut by_lengths, shards.iter().map(|it| (-2.0, it.by_keys.col(atoms.ncols()))));
    dispatch!(|_simd| for axis in 0..atoms.ncols() {
        for (slope, by_length) in slopes.col_mut(axis).iter_mut().zip(&by_lengths) {
            *slope *= by_length;
        }
    });
    add_combination(slopes.as_mut_slice(), shards.iter().map(|it| (2.0, it.by_keys.as_slice())));
    slopes
}

/// The slopes by the trained votes.
pub(super) fn by_votes(shards: &[Shard]) -> DMatrix<f32> {
    let mut slopes = DMatrix::zeros(shards[0].by_votes.nrows(), shards[0].by_votes.ncols());
    add_combination(slopes.as_mut_slice(), shards.iter().map(|it| (1.0, it.by_votes.as_slice())));
    slopes
}

#[cfg(test)]
mod tests {
    use kernel_core::random::stream;
    use rand::RngExt;

    use super::super::layers::keys_of;
    use super::*;

    /// The loss from its formula, for a projection, atoms and votes in double precision.
    fn loss(numbers: &[DMatrix<f64>; 3], parts: &AtomParts<f32>, shards: &[Shard]) -> f64 {
        let [projection, atoms, votes] = numbers;
        let of_sample = |shard: &Shard, sample: usize| {
            let place = (projection * shard.inputs.column(sample).map(f64::from)).transpose();
            let near = |atom, _| (-(&place - atoms.row(atom)).norm_squared()).exp();
            let responses = DMatrix::from_fn(atoms.nrows(), 1, near);
            let scores = votes.transpose() * &responses / responses.sum();
            let goal = shard.goals.columns(sample, 1).map(f64::from);
            let weight = f64::from(shard.weights[sample]);
            match (&parts.votes, parts.task()) {
                (Votes::OwnClass(_), _) => -goal.dot(&scores.map(f64::ln)),
                (_, Task::Classes) => weight * scores.map(f64::exp).sum().ln() - goal.dot(&scores),
                (_, Task::Values) => weight * (scores - goal / weight).norm_squared() / 2.0,
            }
        };
        shards.iter().flat_map(|it| (0..it.weights.len()).map(move |at| of_sample(it, at))).sum()
    }

    #[test]
    fn slopes_agree_with_finite_differences() {
        let mut random = stream(1, 0);
        let mut noise =
            |rows, columns| DMatrix::from_fn(rows, columns, |_, _| random.random::<f32>());
        let classes = Vec::from_iter((0..19).map(|atom| atom % 3));
        let own = DMatrix::from_fn(19, 3, |atom, class| f32::from(classes[atom] == class));
        let trained = noise(19, 3) * 4.0;
        for (classes, votes, matrix) in [
            (classes.clone(), Votes::Trained(trained.clone()), &trained),
            (Vec::new(), Votes::Trained(trained.clone()), &trained),
            (classes, Votes::OwnClass(3), &own),
        ] {
            let (projection, atoms) = (noise(4, 6) * 0.5, noise(19, 4) * 2.0);
            let parts = AtomParts { centre: vec![0.0; 6], projection, atoms, classes, votes };
            let keys = keys_of(&parts.atoms);
            let shards = [5, 3].map(|samples| {
                let mut shard = Shard::new(&parts, samples);
                // Soft goals, under uneven weights.
                (shard.inputs, shard.goals) = (noise(6, samples), noise(3, samples));
                shard.weights = shard.goals.row_sum().as_slice().to_vec();
                shard.project(&parts.projection);
                shard.differentiate(&parts, &keys);
                shard
            });

            let numbers = [&parts.projection, &parts.atoms, matrix].map(|it| it.map(f64::from));
            let slopes =
                [by_projection(&shards, 0..6), by_atoms(&shards, &parts.atoms), by_votes(&shards)];
            for (part, slopes) in slopes.iter().enumerate() {
                for (index, &slope) in slopes.iter().enumerate() {
                    let moved = |by: f64| {
                        let mut numbers = numbers.clone();
                        numbers[part][index] += by;
                        loss(&numbers, &parts, &shards)
                    };
                    let difference = (moved(1e-5) - moved(-1e-5)) / 2e-5;
                    assert!((difference - f64::from(slope)).abs() < 1e-4, "{part}, {index}");
                }
            }
        }
    }
}
