//! The crate's integration tests, in one binary.

mod anomaly;
mod edge_cases;
mod kernel_pca;
mod landmarks;
mod multiresolution;
mod regression;
mod stored;

use mkpca::kernel_core::linalg::{product, symmetric_eigen};
use mkpca::kernel_core::random::stream;
use mkpca::kernel_core::{Columns, DMatrix, Kernel, cross_gram, gram};
use rand::RngExt;

/// Entries drawn evenly from −1 to 1.
fn uniform(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut random = stream(seed, 0);
    DMatrix::from_fn(rows, columns, |_, _| random.random_range(-1.0..1.0))
}

#[track_caller]
fn assert_close(found: &DMatrix<f64>, expected: &DMatrix<f64>, tolerance: f64) {
    assert_eq!(found.shape(), expected.shape());
    let error = (found - expected).iter().map(|x| x.abs()).max_by(f64::total_cmp).unwrap_or(0.0);
    assert!(error <= tolerance * expected.amax(), "off by {error:e} in {:e}", expected.amax());
}

fn on_threads<R: Send>(count: usize, job: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(job)
}

fn row(values: &[f64]) -> DMatrix<f64> {
    DMatrix::from_row_slice(1, values.len(), values)
}

/// Kernel PCA as its paper writes it, with this crate's signs.
struct Textbook {
    eigenvalues: Vec<f64>,
    shares: Vec<f64>,
    train_scores: DMatrix<f64>,
    test_scores: DMatrix<f64>,
    test_errors: Vec<f64>,
}

impl Textbook {
    fn new(
        kernel: &impl Kernel<f64>,
        train: &DMatrix<f64>,
        test: &DMatrix<f64>,
        count: usize,
    ) -> Self {
        let (matrix, cross) =
            (gram(kernel, train).unwrap(), cross_gram(kernel, train, test).unwrap());
        let (means, overall) = (matrix.column_mean(), matrix.mean());
        let centre = |values: &DMatrix<f64>| {
            let own = values.row_mean();
            values.map_with_location(|i, j, value| value - means[i] - own[j] + overall)
        };
        let centred = centre(&matrix);
        let eigen = symmetric_eigen(&centred).unwrap();
        let mut axes = eigen.vectors.columns(0, count).copied();
        for (mut axis, value) in axes.column_iter_mut().zip(&eigen.values) {
            axis *= axis[axis.iamax()].signum() / value.sqrt();
        }
        let test_scores = product(axes.t(), &centre(&cross));
        let error = |j: usize| {
            let from_mean = kernel.diagonal(test.col(j)) - 2.0 * cross.column(j).mean() + overall;
            from_mean - test_scores.column(j).norm_squared()
        };
        Self {
            eigenvalues: eigen.values[..count].to_vec(),
            shares: eigen.values[..count].iter().map(|value| value / centred.trace()).collect(),
            train_scores: product(axes.t(), &centred),
            test_errors: (0..test.ncols()).map(error).collect(),
            test_scores,
        }
    }
}

/// Fits `settings`, whose kernel leaves nothing open, and compares all results with the textbook's.
#[track_caller]
fn assert_textbook<K: Kernel<f64>>(
    settings: &mkpca::KernelPca<K>,
    train: &DMatrix<f64>,
    test: &DMatrix<f64>,
) -> mkpca::Method {
    let (model, scores) = settings.fit_transform(train).unwrap();
    let expected = Textbook::new(&settings.kernel, train, test, settings.options.components);
    assert_close(&row(model.eigenvalues()), &row(&expected.eigenvalues), 1e-11);
    assert_close(&row(&model.explained_variance_ratio()), &row(&expected.shares), 1e-11);
    assert_close(&scores, &expected.train_scores, 1e-8);
    assert_close(&model.transform(train).unwrap(), &scores, 1e-8);
    assert_close(&model.transform(test).unwrap(), &expected.test_scores, 1e-8);
    assert_close(
        &row(&model.reconstruction_errors(test).unwrap()),
        &row(&expected.test_errors),
        1e-8,
    );
    assert_eq!(model.negative_eigenvalue(), None);
    model.method()
}
