//! One round of stochastic gradient descent.

use kernel_core::random::{Stream, shuffled, stream};
use kernel_core::{Observer, Result, parallel};
use rand::SeedableRng;

use super::adam::Adam;
use super::gradient::Shard;
use super::noise::Noise;
use super::targets::Targets;
use super::{AtomParts, Rows};

/// The samples in a [`Shard`]. It does not depend on the threads, so neither does the result.
const SHARD: usize = 64;
/// The rate rises over this many steps, while Adam's moments settle.
const WARM_UP: f32 = 30.0;
/// The share of the jitter that is gone by the end of a round, so that it ends on sharp borders.
const FADE: f32 = 0.9;

/// What all rounds of a fit share.
pub(super) struct Job<'a> {
    pub(super) rows: &'a Rows<'a>,
    pub(super) targets: Targets,
    pub(super) seed: u64,
    pub(super) observer: &'a dyn Observer,
}

/// The settings of a round.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// How many samples it sees, counting repeats.
    pub(super) draws: usize,
    /// The largest step, as a share of each part's size.
    pub(super) rate: f32,
    /// The level of [`Noise`].
    pub(super) noise: f32,
    /// Without slopes, the projection and the atoms would shrink by e to this power.
    pub(super) decay: f32,
}

/// How far a fit has come, in draws and in its random numbers.
pub(super) struct Progress {
    done: usize,
    total: usize,
    random: Stream,
}

impl Job<'_> {
    /// The start of a fit that will draw about `total` samples.
    pub(super) fn progress(&self, total: usize) -> Progress {
        Progress { done: 0, total, random: stream(self.seed, 2) }
    }

    /// Trains `parts` on the samples `members`. The rate rises quickly and then falls to 0, so that
    /// the round ends on a settled model.
    pub(super) fn descend(
        &self,
        parts: &mut AtomParts<f32>,
        members: &[usize],
        round: Round,
        Progress { done, total, random }: &mut Progress,
    ) -> Result<()> {
        // Batches of 128 to 512 samples give a whole run a thousand steps or more.
        let count = 2 * (members.len().isqrt() / 20).clamp(1, 4);
        let (batch, steps) = (count * SHARD, round.draws.div_ceil(count * SHARD));
        let mut shards: Vec<Shard> = (0..count).map(|_| Shard::new(parts, SHARD)).collect();
        let mut streams: Vec<Stream> = (0..count).map(|_| Stream::from_rng(random)).collect();
        let (noise, mut adam) = (Noise::new(round.noise, parts, random), Adam::new(parts));
        let passes = std::iter::repeat_with(|| shuffled(members.len(), random));
        let mut order = passes.flatten().map(|place| members[place]);

        // Inside the pool, a step does not have to wake a thread and wait for it.
        parallel::inside(|| {
            for step in 0..steps {
                if step % 16 == 0 {
                    self.observer.report("training atoms", (*done).min(*total), *total)?;
                }
                *done += batch;
                let samples = Vec::from_iter(order.by_ref().take(batch));
                let elapsed = step as f32 / steps as f32;
                let jobs = shards.iter_mut().zip(&mut streams).zip(samples.chunks(SHARD));
                parallel::try_map(jobs, |((shard, random), samples)| -> Result<()> {
                    self.rows.with(samples, |rows| {
                        noise.load(shard, (samples, rows), &parts.centre, &self.targets, random);
                    })?;
                    shard.project(&parts.projection);
                    noise.jitter(shard, round.noise * (1.0 - FADE * elapsed), random);
                    shard.differentiate(parts, adam.keys());
                    Ok(())
                })?;
                let rise = ((step + 1) as f32 / WARM_UP.min(steps as f32 / 4.0)).min(1.0);
                let pace = rise * (1.0 - elapsed);
                adam.step(
                    parts,
                    &shards,
                    round.rate * pace,
                    2.0 * round.decay * pace / steps as f32,
                );
            }
            Ok(())
        })
    }
}
