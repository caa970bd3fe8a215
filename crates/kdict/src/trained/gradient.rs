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
