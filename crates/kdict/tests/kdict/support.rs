use kdict::DMatrix;
use kernel_core::random::stream;
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;

pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Classes of the given sizes, in order. Class c is noise about 1 along feature c.
pub fn blobs(
    features: usize,
    sizes: &[usize],
    noise: f64,
    seed: u64,
) -> (DMatrix<f64>, Vec<usize>) {
    let labels: Vec<usize> =
        sizes.iter().enumerate().flat_map(|(class, &size)| vec![class; size]).collect();
    let mut random = stream(seed, 0);
    let value = |row, column: usize| {
        f64::from(row == labels[column]) + noise * random.random_range(-1.0..1.0)
    };
    (DMatrix::from_fn(features, labels.len(), value), labels)
}
