//! Generated data, and how well a model does on it.

use kdict_pipeline::{Auto, Tuned};
use kernel_core::linalg::mean_column;
use kernel_core::random::stream;
use kernel_core::{Columns, DMatrix};
use rand::RngExt;
use rand_distr::StandardNormal;

pub type Data = (DMatrix<f64>, Vec<usize>);

pub fn normal(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut random = stream(seed, 9);
    DMatrix::from_fn(rows, columns, |_, _| random.sample(StandardNormal))
}

/// Gaussian classes of these sizes. The centres do not depend on the seed.
pub fn blobs(sizes: &[usize], features: usize, spread: f64, seed: u64) -> Data {
    let labels: Vec<usize> = (0..sizes.len()).flat_map(|class| vec![class; sizes[class]]).collect();
    let centres = spread * normal(features, sizes.len(), 0);
    (centres.gather(&labels) + normal(features, labels.len(), seed), labels)
}

pub fn accuracy(tuned: &Tuned<f64>, (x, labels): &Data) -> f64 {
    for column in tuned.predictor.probabilities(x).unwrap().column_iter() {
        assert!((column.sum() - 1.0).abs() < 1e-9 && column.min() >= 0.0);
    }
    share_equal(&tuned.predictor.predict(x).unwrap(), labels)
}

pub fn share_equal(a: &[usize], b: &[usize]) -> f64 {
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

pub fn fit(settings: &Auto, (x, labels): &Data) -> Tuned<f64> {
    settings.fit(x, labels).unwrap()
}

pub fn nearest_centroid((x, labels): &Data, test: &Data) -> f64 {
    let centroids: Vec<_> = (kdict::Classes::new(labels, labels.len()).unwrap().members.iter())
        .map(|members| DMatrix::from_vec(x.nrows(), 1, mean_column(&x.gather(members))))
        .collect();
    let nearest = |at| {
        let distances = centroids.iter().map(|it| (it - test.0.columns(at, 1)).norm());
        distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    };
    share_equal(&(0..test.1.len()).map(nearest).collect::<Vec<_>>(), &test.1)
}

pub fn uniform(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut random = stream(seed, 8);
    DMatrix::from_fn(rows, columns, |_, _| random.random())
}

pub fn labelled(x: DMatrix<f64>, label: impl Fn(&[f64]) -> usize) -> Data {
    let labels = (0..x.ncols()).map(|at| label(x.col(at))).collect();
    (x, labels)
}

pub fn rows((x, labels): &Data, rows: impl IntoIterator<Item = usize>) -> Data {
    let rows = Vec::from_iter(rows);
    (x.gather(&rows), rows.iter().map(|&at| labels[at]).collect())
}

/// The first `count` samples, and the others.
pub fn split(data: &Data, count: usize) -> (Data, Data) {
    (rows(data, 0..count), rows(data, count..data.1.len()))
}
