//! The noise that keeps training from overfitting.

use std::hint::black_box;

use kernel_core::random::Stream;
use kernel_core::simd::{add_scaled, dot};
use kernel_core::{ColumnsMut, dispatch};
use rand::RngExt;

use super::gradient::Shard;
use super::rows::Row;
use super::targets::Targets;
use super::{AtomParts, Task, Votes};

/// Noise is read from a table, from one of this many offsets. Drawing it afresh would cost more
/// than the products.
const OFFSETS: u32 = 4096;
/// How many of a row's 16-bit levels fill a cache line.
const LINE: usize = 32;
/// A feature is dropped at no higher odds than these, which is about a quarter of the time.
const MOST_ODDS: f32 = 0.35;
/// The other sample's share in a blend is half a uniform number to this power: mostly tiny.
const BLEND_POWER: i32 = 10;
/// With this share of each goal spread over all classes, the best votes are finite.
const SMOOTHING: f32 = 0.005;

/// Three kinds of noise: blends of two samples, dropped features, and jitter after the projection.
pub(super) struct Noise {
    /// 0 for a dropped feature, and for the others the factor that keeps the mean.
    mask: Vec<f32>,
    /// Numbers of mean 0 and deviation 1.
    jitter: Vec<f32>,
    /// The share of a goal that is spread over all classes.
    smoothing: f32,
}

impl Noise {
    /// Noise at `level`, which is the jitter along one axis over the places' total deviation.
    pub(super) fn new(level: f32, parts: &AtomParts<f32>, random: &mut Stream) -> Self {
        let features = parts.centre.len();
        // These odds move a sample along a principal axis about half as far as the jitter does.
        let odds = ((0.5 * level).powi(2) * features as f32).min(MOST_ODDS);
        let size = OFFSETS as usize + features;
        let kept = |_| if random.random::<f32>() * (1.0 + odds) < 1.0 { 1.0 + odds } else { 0.0 };
        let mask = (0..size).map(kept).collect();
        let jitter = (0..size).map(|_| 3_f32.sqrt() * random.random_range(-1.0..1.0)).collect();
        let has_logits = parts.task() == Task::Classes && matches!(parts.votes, Votes::Trained(_));
        Self { mask, jitter, smoothing: if has_logits { SMOOTHING } else { 0.0 } }
    }

    /// Fills the inputs, goals and weights of `shard` from `samples`, whose `rows` are given.
    pub(super) fn load(
        &self,
        shard: &mut Shard,
        (samples, rows): (&[usize], &[Row]),
        centre: &[f32],
        targets: &Targets,
        random: &mut Stream,
    ) {
        // Values are not blended, since a blend is right only where the function is linear.
        let most = if targets.task == Task::Classes { 0.5 } else { 0.0 };
        // Prefetch: touch each cache line first, so that the waits for memory overlap.
        let lines = rows.iter().flat_map(|row| row.levels.iter().step_by(LINE));
        black_box(lines.fold(0, |all, level| all ^ level));
        black_box(samples.iter().flat_map(|&it| targets.of(it)).fold(0, |all, it| all ^ it.0));
        for own in 0..samples.len() {
            let other = (own + 1) % samples.len();
            let blend = most * random.random::<f32>().powi(BLEND_POWER);
            let (first, second) = ((1.0 - blend) * rows[own].step, blend * rows[other].step);
            let mask = &self.mask[random.random_range(0..OFFSETS) as usize..];
            let inputs = shard.inputs.col_mut(own).iter_mut().zip(centre).zip(mask);
            let levels = rows[own].levels.iter().zip(rows[other].levels);
            dispatch!(|_simd| for (((input, centre), mask), (&a, &b)) in inputs.zip(levels) {
                *input = (first * f32::from(a) + second * f32::from(b) - centre) * mask;
            });

            let blended = [(samples[own], 1.0 - blend), (samples[other], blend)]
                .map(|(sample, share)| (sample, share * targets.weights[sample]));
            shard.weights[own] = blended[0].1 + blended[1].1;
            let goal = shard.goals.col_mut(own);
            goal.fill(self.smoothing * shard.weights[own] / goal.len() as f32);
            for (sample, weight) in blended {
                targets.add(sample, (1.0 - self.smoothing) * weight, goal);
            }
        }
    }

    /// Jitters the places of `shard` at `level`.
    pub(super) fn jitter(&self, shard: &mut Shard, level: f32, random: &mut Stream) {
        let (rank, samples) = (shard.places.nrows() - 1, shard.places.ncols());
        // The row of ones adds 1 to each squared length.
        let variance = dot(shard.places.as_slice(), shard.places.as_slice()) / samples as f32 - 1.0;
        let size = level * variance.max(0.0).sqrt();
        for sample in 0..samples {
            let jitter = &self.jitter[random.random_range(0..OFFSETS) as usize..];
            add_scaled(&mut shard.places.col_mut(sample)[..rank], size, jitter);
        }
    }
}
