//! Seeded randomness.

use rand::SeedableRng;
use rand::seq::SliceRandom;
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
