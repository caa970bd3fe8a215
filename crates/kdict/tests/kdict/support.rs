use kdict::DMatrix;
use kernel_core::random::{shuffled, stream};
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

/// Twelve unit atoms of 24 entries, and `count` samples that each mix two. All are non-negative
/// unless `signed`.
pub fn planted(count: usize, signed: bool) -> (DMatrix<f64>, DMatrix<f64>) {
    let mut random = stream(1, 0);
    let mut atoms = DMatrix::from_fn(24, 12, |_, _| random.random_range(-1.0..1.0_f64));
    if !signed {
        atoms.apply(|value| *value = (*value - 0.3).max(0.0));
    }
    atoms.column_iter_mut().for_each(|mut atom| atom /= atom.norm());
    let mut codes = DMatrix::zeros(12, count);
    for mut code in codes.column_iter_mut() {
        for &atom in &shuffled(12, &mut random)[..2] {
            let sign = if signed && random.random() { -1.0 } else { 1.0 };
            code[atom] = sign * random.random_range(0.5..1.5);
        }
    }
    let samples = &atoms * codes;
    (atoms, samples)
}

/// How many of the `planted` atoms are among the `learned` ones.
pub fn recovered(planted: &DMatrix<f64>, learned: &DMatrix<f64>) -> usize {
    (learned.transpose() * planted).column_iter().filter(|it| it.amax() > 0.99).count()
}

/// The samples with NaN in place of a `share` of their entries, and the flags of the others.
pub fn spoiled(samples: &DMatrix<f64>, share: f64) -> (DMatrix<f64>, Vec<bool>) {
    let mut random = stream(2, 0);
    let spoiled = samples.map(|value| if random.random_bool(share) { f64::NAN } else { value });
    let known = spoiled.iter().map(|value| !value.is_nan()).collect();
    (spoiled, known)
}
