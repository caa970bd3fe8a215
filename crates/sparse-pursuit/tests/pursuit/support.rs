use kernel_core::{DMatrix, random};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use sparse_pursuit::{Coder, Lasso, Pursuit, Selection};

pub fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub fn noise(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut random = random::stream(seed, 0);
    DMatrix::from_fn(rows, columns, |_, _| random.random_range(-1.0..1.0))
}

pub fn selections() -> impl Strategy<Value = Selection> {
    prop::sample::select(vec![Selection::Correlation, Selection::Residual])
}

/// One coder of each kind.
pub fn coders() -> [Coder; 7] {
    let (pursuit, lasso) = (Pursuit::atoms(4), Lasso::new(0.2));
    [
        pursuit.into(),
        Pursuit::within(0.7).selection(Selection::Residual).into(),
        Coder::NonNegativeOmp(pursuit),
        Coder::NonNegativeOmp(pursuit.selection(Selection::Residual)),
        lasso.into(),
        lasso.ridge(0.3).into(),
        lasso.non_negative(true).into(),
    ]
}
