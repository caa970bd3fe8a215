//! The schedule of training: how many rounds, and their rate and noise.

use super::descent::Round;
use super::{AtomParts, Task};

/// The lengths of the rounds, as shares of a whole run. Each carries on from the one before, so
/// three stopping points cost no more than the last alone.
pub(super) const ROUNDS: [f64; 3] = [1.0 / 13.0, 3.0 / 13.0, 9.0 / 13.0];
/// The largest step of a round, as a share of each part's size.
const RATE: f32 = 0.08;
/// Without slopes, a whole run would shrink the projection and the atoms by e to this power.
const DECAY: f32 = 1.3;

/// What the held-out samples of a fit chose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Course {
    pub(super) noise: f64,
    pub(super) rounds: usize,
}

impl Course {
    /// The level of noise: the jitter along one axis, over the projected samples' total deviation.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// How many rounds were kept, from 1 to 3.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// The round that ends this course, if a whole run has so many `draws`.
    pub(super) fn last(self, draws: f64) -> Round {
        let share = ROUNDS[self.rounds - 1];
        let (draws, decay) = ((share * draws) as usize, DECAY * share as f32);
        Round { draws, rate: RATE, noise: self.noise as f32, decay }
    }

    /// A short and gentle round, which takes in new samples without losing what was learned.
    pub(super) fn follow_up(self, draws: f64) -> Round {
        let Round { draws, rate, noise, decay } = self.last(draws);
        // The decay is scaled by both the length and the rate, or it would outweigh the slopes.
        Round { draws: draws / 4, rate: rate / 5.0, noise: 0.7 * noise, decay: decay / 20.0 }
    }
}

/// How many samples a whole run draws, counting repeats.
pub(super) fn whole_run(parts: &AtomParts<f32>, samples: usize) -> f64 {
    /// A run on n samples draws this many times √n, since larger sets need fewer passes.
    const DRAWS: f64 = 6000.0;
    /// A model with a wide projection learns in fewer draws, so a run is cut to this much work.
    const MOST_MULTIPLICATIONS: f64 = 7e11;
    const FEWEST_PASSES: f64 = 8.0;
    let wanted = DRAWS * (samples as f64).sqrt();
    wanted.min(MOST_MULTIPLICATIONS / multiplications(parts)).max(FEWEST_PASSES * samples as f64)
}

/// The multiplications for one sample's gradient.
pub(super) fn multiplications(parts: &AtomParts<f32>) -> f64 {
    (2 * parts.projection.len() + 3 * (parts.atoms.len() + parts.votes.numbers().len())) as f64
}

/// The first guess at the noise. It is in proportion to the distance from a sample to its atom, and
/// falls slowly with the number of samples. `left_out` is the share of the variance that the atoms
/// do not explain.
pub(super) fn first_noise(task: Task, left_out: f32, samples: usize) -> f64 {
    /// More than this drowns any signal.
    const MOST: f64 = 0.25;
    // Jitter blurs a value wherever it has a slope, and a class only at its border.
    let factor = if task == Task::Classes { 1.0 } else { 0.6 };
    (factor * f64::from(left_out).sqrt() * (samples as f64).powf(-0.25)).min(MOST)
}
