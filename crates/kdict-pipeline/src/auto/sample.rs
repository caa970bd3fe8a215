//! Seeded subsamples of labelled data.

use kdict::Classes;
use kernel_core::random::{shuffled, stream};

/// A class in a subsample should have about this many samples, or it tells little about settings.
const USEFUL_CLASS: usize = 12;

/// All samples in a seeded random order, each with the number of its class that came before it.
pub(super) fn ranked(classes: &Classes, seed: u64) -> Vec<(usize, usize)> {
    let mut seen = vec![0; classes.count()];
    let rank = |sample: usize| {
        let count = &mut seen[classes.of_sample[sample]];
        *count += 1;
        (sample, *count - 1)
    };
    shuffled(classes.of_sample.len(), &mut stream(seed, 1)).into_iter().map(rank).collect()
}

/// About `size` samples in random order. Classes keep their shares, except that rare ones get a
/// few more. Of very many classes, only some are taken.
pub(super) fn subsample(classes: &Classes, size: usize, seed: u64) -> Vec<usize> {
    let order = ranked(classes, seed);
    if size >= order.len() {
        return order.into_iter().map(|(sample, _)| sample).collect();
    }
    let (mut taken, mut useful) = (Vec::new(), 0);
    for &(sample, _) in order.iter().filter(|&&(_, rank)| rank == 0) {
        let class = classes.of_sample[sample];
        if useful < size || taken.len() < 2 {
            useful += classes.members[class].len().min(USEFUL_CLASS);
            taken.push(class);
        }
    }
    let total: usize = taken.iter().map(|&class| classes.members[class].len()).sum();
    let fewest = (size / (5 * taken.len())).max(3);
    let mut quotas = vec![0; classes.count()];
    for class in taken {
        quotas[class] = (classes.members[class].len() * size / total).max(fewest);
    }
    let within = |&(sample, rank): &(usize, usize)| rank < quotas[classes.of_sample[sample]];
    order.into_iter().filter(within).map(|(sample, _)| sample).collect()
}
