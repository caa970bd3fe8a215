//! The nearest references to a pack of samples, without a branch that depends on the data.
//!
//! A lane belongs to one sample, so a sample's result does not depend on the others.

use kernel_core::simd::{Pack, Simd};
use kernel_core::{Columns, DMatrix};

/// The most lanes in a pack.
pub(super) const LANES: usize = 16;
/// How many references a sample is compared with. More change little, and cost their square.
pub(super) const NEIGHBOURS: usize = 12;
/// A reference's index takes the place of the last bits of its squared distance, so that one
/// number sorts both. Distances that differ by under 0.05% may then change places.
pub(super) const MOST_REFERENCES: usize = 1 << 13;

/// Room for a pack: a number for each sample.
pub(super) type Lanes<T = f32> = [T; LANES];

/// For each rank, the index of each sample's reference of that rank, nearest first. There is one
/// rank to spare. Ranks past the number of references hold nothing of use.
#[inline(always)]
pub(super) fn nearest<S: Simd>(
    simd: S,
    references: &DMatrix<f32>,
    samples: &[Lanes],
) -> [Lanes<usize>; NEIGHBOURS + 1] {
    /// This many sums hide the latency of their additions.
    const GROUP: usize = 8;
    const INDEX: u32 = MOST_REFERENCES as u32 - 1;
    let (features, count) = (samples.len(), references.ncols());
    let (mut best, mut keys) = ([Pack::splat(simd, f32::MAX); NEIGHBOURS + 1], [0.0; LANES]);
    for first in (0..count).step_by(GROUP) {
        let mut group = [&[][..]; GROUP];
        for (place, reference) in group.iter_mut().enumerate() {
            *reference = &references.col((first + place).min(count - 1))[..features];
        }
        // Starting above zero keeps the keys from being subnormal, which is slow.
        let mut sums = [Pack::splat(simd, f32::MIN_POSITIVE); GROUP];
        for feature in 0..features {
            let values = Pack::load(simd, &samples[feature]);
            for place in 0..GROUP {
                let gaps = values - Pack::splat(simd, group[place][feature]);
                sums[place] = gaps.mul_add(gaps, sums[place]);
            }
        }
        for (index, sum) in (first..count).zip(sums) {
            sum.store(&mut keys);
            for key in &mut keys[..Pack::<f32, S>::LEN] {
                *key = f32::from_bits(key.to_bits() & !INDEX | index as u32);
            }
            let mut key = Pack::load(simd, &keys);
            for kept in &mut best {
                (*kept, key) = (kept.min(key), kept.max(key));
            }
        }
    }
    let mut ranks = [[0; LANES]; NEIGHBOURS + 1];
    for (indices, best) in ranks.iter_mut().zip(best) {
        best.store(&mut keys);
        *indices = keys.map(|key| (key.to_bits() & INDEX) as usize);
    }
    ranks
}
