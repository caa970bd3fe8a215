//! Fits at the sizes of the USPS protocols, on generated classes.

use criterion::{Criterion, criterion_main};
use kdict::{DMatrix, KSvd, Lasso, Linear, Nldd, Online, Polynomial};
use kernel_core::random::stream;
use rand::RngExt;

/// Ten classes of unit-length samples, each mixed from 30 patterns of its own, with noise.
fn classes(count: usize) -> (DMatrix<f64>, Vec<usize>) {
    let mut random = stream(0, 0);
    let mut noise =
        |rows, columns| DMatrix::from_fn(rows, columns, |_, _| random.random::<f64>().powi(8));
    let (patterns, mut samples) = (noise(256, 300), noise(256, count) * 0.3);
    for (index, mut sample) in samples.column_iter_mut().enumerate() {
        sample += patterns.columns(index % 10 * 30, 30) * noise(30, 1);
        sample.normalize_mut();
    }
    (samples, (0..count).map(|index| index % 10).collect())
}

fn benches() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let ((few, few_labels), (all, labels)) = (classes(2000), classes(7291));

    let nldd = Nldd::new(Polynomial::new(4)).atoms_per_class(100).iterations(10);
    criterion.bench_function("nldd/fit", |timer| timer.iter(|| nldd.fit(&few, &few_labels)));
    let model = nldd.fit(&few, &few_labels).expect("the settings are valid");
    criterion.bench_function("nldd/predict", |timer| timer.iter(|| model.predict(&few)));

    let ksvd = KSvd::new(Linear).atoms(512).sparsity(10).iterations(10);
    criterion.bench_function("ksvd/fit", |timer| timer.iter(|| ksvd.fit(&all)));
    let online = Online::new(Lasso::new(0.15)).atoms(256).batch_size(512).batches(50);
    criterion.bench_function("online/fit", |timer| timer.iter(|| online.fit(&all)));
    let kernel = KSvd::new(Polynomial::new(4)).atoms(300).sparsity(5).iterations(5);
    criterion.bench_function("kernel-ksvd/fit", |timer| {
        timer.iter(|| kernel.fit_classes(&all, &labels))
    });
}

criterion_main!(benches);
