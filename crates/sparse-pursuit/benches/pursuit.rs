//! Coding with 512 atoms, at the size of the USPS training set.

use criterion::{Criterion, criterion_main};
use kernel_core::random::stream;
use rand::RngExt;
use sparse_pursuit::{Coder, DMatrix, Lasso, Pursuit, Selection};

fn benches() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut random = stream(0, 0);
    let mut noise = |count| DMatrix::from_fn(256, count, |_, _| random.random::<f64>() - 0.5);
    let (atoms, signals) = (noise(512), noise(7280));

    for selection in [Selection::Correlation, Selection::Residual] {
        let pursuit = |sparsity| Pursuit::atoms(sparsity).selection(selection);
        for sparsity in [10, 30] {
            criterion.bench_function(&format!("omp/{selection:?}/{sparsity}"), |timer| {
                timer.iter(|| pursuit(sparsity).omp(&atoms, &signals));
            });
        }
        criterion.bench_function(&format!("somp/{selection:?}/10"), |timer| {
            timer.iter(|| pursuit(10).somp_groups(&atoms, &signals, &[20; 364]));
        });
    }

    let (omp, lasso) = (Pursuit::atoms(10), Lasso::new(3.0));
    let known: Vec<bool> = noise(7280).iter().map(|&value| value > 0.0).collect();
    for (name, coder, known) in [
        ("lasso", lasso.into(), None),
        ("lasso/non-negative", lasso.non_negative(true).into(), None),
        ("omp/non-negative", Coder::NonNegativeOmp(omp), None),
        ("omp/masked", omp.into(), Some(&known[..])),
    ] {
        criterion.bench_function(name, |timer| {
            timer.iter(|| coder.encode_masked(&atoms, &signals, known))
        });
    }
    let encoder = Coder::from(omp).prepare(&atoms).expect("the settings are valid");
    let signal = &signals.as_slice()[..256];
    criterion.bench_function("omp/one", |timer| timer.iter(|| omp.omp_one(&atoms, signal)));
    criterion.bench_function("omp/one/prepared", |timer| timer.iter(|| encoder.encode_one(signal)));
}

criterion_main!(benches);
