//! Seeded randomness.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
pub use rand_chacha::ChaCha8Rng as Stream;

/// One of the independent streams of a seed. Parallel jobs take one each, so that the result does
/// not depend on their order.
pub fn stream(seed: u64, number: u64) -> Stream {
    let mut stream = Stream::seed_from_u64(seed);
    stream.set_stream(number);
    stream
}

/// The numbers below `count`, in random order.
pub fn shuffled(count: usize, stream: &mut Stream) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.shuffle(stream);
    order
}

/// Up to `count` of `items`, drawn without replacement in proportion to their positive weights.
pub fn weighted_draw(
    items: impl Iterator<Item = (usize, f64)>,
    count: usize,
    stream: &mut Stream,
) -> Vec<usize> {
    // An exponential race: the heavier the item, the sooner it tends to finish.
    let finish =
        |(item, weight): (usize, f64)| (-(1.0 - stream.random::<f64>()).ln() / weight, item);
    let mut race: Vec<(f64, usize)> = items.map(finish).collect();
    race.sort_by(|a, b| a.0.total_cmp(&b.0));
    race.into_iter().take(count).map(|(_, item)| item).collect()
}
