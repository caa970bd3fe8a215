use kernel_core::DMatrix;
use kernel_core::random::stream;
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;

/// Entries drawn evenly from −1 to 1.
pub fn uniform(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut random = stream(seed, 0);
    DMatrix::from_fn(rows, columns, |_, _| random.random_range(-1.0..1.0))
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

pub fn on_threads<R: Send>(count: usize, job: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(job)
}

pub fn message<T>(result: kernel_core::Result<T>) -> String {
    result.err().expect("an error").to_string()
}
