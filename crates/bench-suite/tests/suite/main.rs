//! The tests of the bench suite's library.

mod dictionaries;
mod kernel_methods;
mod l1_methods;
#[path = "../mat_file/mod.rs"]
mod mat_file;
mod protocols;
mod reports;

use bench_suite::Samples;
use kernel_core::DMatrix;
use kernel_core::random::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

fn gaussian_matrix(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut random = stream(seed, 0);
    DMatrix::from_fn(rows, columns, |_, _| random.sample(StandardNormal))
}

/// Samples of unit length around one direction for each class, with the classes interleaved.
fn clusters(features: usize, sizes: &[usize], spread: f64) -> Samples {
    let rounds = 0..sizes.iter().copied().max().unwrap();
    let labels: Vec<usize> =
        rounds.flat_map(|round| (0..sizes.len()).filter(move |&it| round < sizes[it])).collect();
    let centres = gaussian_matrix(features, sizes.len(), 1);
    let mut x =
        centres.select_columns(&labels) + gaussian_matrix(features, labels.len(), 2) * spread;
    for mut sample in x.column_iter_mut() {
        sample.normalize_mut();
    }
    Samples { x, labels }
}

/// The features whose inner product is (xᵀy)².
fn squares(x: &DMatrix<f64>) -> DMatrix<f64> {
    let size = x.nrows();
    DMatrix::from_fn(size * size, x.ncols(), |at, j| x[(at / size, j)] * x[(at % size, j)])
}
