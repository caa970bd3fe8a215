//! Adam (Kingma and Ba 2015), with steps relative to the size of each part.

use kernel_core::simd::length;
use kernel_core::{DMatrix, dispatch, parallel};

use super::gradient::{self, Shard};
use super::layers::{fill_keys, keys_of};
use super::{AtomParts, Task, Votes};

/// The share of a new slope in the running mean, and in the running mean square.
const MEANS: f32 = 0.1;
const SQUARES: f32 = 0.01;
/// The projection is updated in pieces of this many features, which stay in the cache.
const PIECE: usize = 96;

/// The optimiser's state during one round.
pub(super) struct Adam {
    projection: Moments,
    atoms: Moments,
    votes: Moments,
    keys: DMatrix<f32>,
    steps: i32,
}

/// The running moments of the slopes by one part.
struct Moments {
    means: Vec<f32>,
    squares: Vec<f32>,
    /// The size of a step at rate 1.
    unit: f32,
}

impl Moments {
    fn new(values: &[f32]) -> Self {
        let unit = length(values) / (values.len().max(1) as f32).sqrt();
        Self { means: vec![0.0; values.len()], squares: vec![0.0; values.len()], unit }
    }
}

impl Adam {
    pub(super) fn new(parts: &AtomParts<f32>) -> Self {
        let keys = keys_of(&parts.atoms);
        let mut votes = Moments::new(parts.votes.numbers());
        if parts.task() == Task::Values {
            // Votes may start near 0, but the values are standardised.
            votes.unit = 1.0;
        }
        let projection = Moments::new(parts.projection.as_slice());
        Self { projection, atoms: Moments::new(parts.atoms.as_slice()), votes, keys, steps: 0 }
    }

    /// The keys of the atoms as they are now.
    pub(super) fn keys(&self) -> &DMatrix<f32> {
        &self.keys
    }

    /// Moves `parts` against the slopes in `shards`. All but the votes also shrink by `decay`.
    pub(super) fn step(
        &mut self,
        parts: &mut AtomParts<f32>,
        shards: &[Shard],
        rate: f32,
        decay: f32,
    ) {
        self.steps = self.steps.saturating_add(1);
        let filled = |share: f32| 1.0 - (1.0 - share).powi(self.steps);
        let rate = rate * filled(SQUARES).sqrt() / filled(MEANS);
        let AtomParts { projection, atoms, votes, .. } = parts;
        let (rank, piece) = (projection.nrows(), PIECE * projection.nrows());
        let move_projection = || {
            let Moments { means, squares, unit } = &mut self.projection;
            let moments = means.chunks_mut(piece).zip(squares.chunks_mut(piece));
            let pieces = projection.as_mut_slice().chunks_mut(piece).zip(moments);
            parallel::map(pieces.enumerate(), |(index, (values, moments))| {
                let features = index * PIECE..index * PIECE + values.len() / rank;
                update(
                    values,
                    &gradient::by_projection(shards, features),
                    moments,
                    rate * *unit,
                    decay,
                );
            });
        };
        let move_atoms = || {
            let (Moments { means, squares, unit }, slopes) =
                (&mut self.atoms, gradient::by_atoms(shards, atoms));
            update(atoms.as_mut_slice(), &slopes, (means, squares), rate * *unit, decay);
            fill_keys(atoms, &mut self.keys);
        };
        let move_votes = || {
            let Votes::Trained(votes) = votes else { return };
            let (Moments { means, squares, unit }, slopes) =
                (&mut self.votes, gradient::by_votes(shards));
            update(votes.as_mut_slice(), &slopes, (means, squares), rate * *unit, 0.0);
        };
        parallel::join(|| parallel::join(move_atoms, move_projection), move_votes);
    }
}

/// No value moves by more than a few times `step`, whatever the slopes.
fn update(
    values: &mut [f32],
    slopes: &DMatrix<f32>,
    (means, squares): (&mut [f32], &mut [f32]),
    step: f32,
    decay: f32,
) {
    /// Slopes well below this are rounding, and move nothing.
    const FLAT: f32 = 1e-6;
    /// Keeps the moments of an unused atom from becoming subnormal, which is slow.
    const TRACE: f32 = 1e-15;
    let moments = means.iter_mut().zip(squares);
    dispatch!(|_simd| for ((value, slope), (mean, square)) in
        values.iter_mut().zip(slopes.as_slice()).zip(moments)
    {
        let slope = slope + TRACE;
        *mean += MEANS * (slope - *mean);
        *square += SQUARES * (slope * slope - *square);
        *value -= decay * *value + step * *mean / (square.sqrt() + FLAT);
    });
}
