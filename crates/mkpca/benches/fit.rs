//! Fits and transforms on generated data. `cargo xtask compare` has the side-by-side timings.

use std::hint::black_box;
use std::time::Duration;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use mkpca::kernel_core::random::stream;
use mkpca::kernel_core::{Band, DMatrix, Gaussian, Linear, Morlet, WaveletKernel, gram};
use mkpca::{KernelPca, Mkpca};
use rand::RngExt;

/// Three overlapping clusters, whose spread falls from one feature to the next.
fn clusters(features: usize, count: usize) -> DMatrix<f64> {
    let mut random = stream(0, 0);
    DMatrix::from_fn(features, count, |feature, index| {
        let noise: f64 = (0..3).map(|_| random.random_range(-0.2..0.2)).sum();
        (((index + feature) % 3) as f64 / 2.0 + noise) / (1.0 + feature as f64).sqrt()
    })
}

/// Times `job` on each of `counts` samples.
fn sizes<R>(
    c: &mut Criterion,
    name: &str,
    features: usize,
    counts: &[usize],
    job: impl Fn(&DMatrix<f64>) -> R,
) {
    let mut group = c.benchmark_group(name);
    group
        .sample_size(10)
        .sampling_mode(SamplingMode::Flat)
        .warm_up_time(Duration::from_millis(300));
    for &count in counts {
        group.throughput(Throughput::Elements(count as u64));
        let samples = std::cell::LazyCell::new(|| clusters(features, count));
        group.bench_function(BenchmarkId::from_parameter(count), |b| {
            let samples = &*samples;
            b.iter(|| job(black_box(samples)));
        });
    }
}

fn fits(c: &mut Criterion) {
    let gaussian = KernelPca::new(Gaussian::default());
    let (fifty, linear) = (gaussian.clone().components(50), KernelPca::new(Linear));
    sizes(c, "gaussian", 256, &[100, 1000, 7291], |x| fifty.fit_transform(x).unwrap());
    sizes(c, "landmarks", 50, &[60_000, 600_000], |x| gaussian.fit_transform(x).unwrap());
    sizes(c, "linear", 50, &[100, 600_000], |x| linear.fit_transform(x).unwrap());
    let levels = Mkpca::default().levels(-2..=1);
    sizes(c, "plane", 2, &[100, 5000, 100_000, 1_000_000], |x| levels.fit_transform(x).unwrap());
}

fn transforms(c: &mut Criterion) {
    let model = KernelPca::new(Gaussian::default()).fit(&clusters(64, 2000)).unwrap();
    sizes(c, "transform-gaussian", 64, &[1, 10_000], |x| model.transform(x).unwrap());
    let denoise = |x: &DMatrix<f64>| model.inverse_transform(&model.transform(x)?);
    sizes(c, "denoise-gaussian", 64, &[1, 500], |x| denoise(x).unwrap());
    let model = Mkpca::default().fit(&clusters(2, 5000)).unwrap();
    sizes(c, "transform-plane", 2, &[1, 1_000_000], |x| model.transform(x).unwrap());
}

fn gram_matrices(c: &mut Criterion) {
    for band in [Band::Approximation, Band::Detail] {
        let kernel = WaveletKernel::default().band(band);
        sizes(c, &format!("gram-{band}"), 256, &[2000], |x| gram(&kernel, x).unwrap());
    }
    sizes(c, "gram-morlet", 256, &[2000], |x| gram(&Morlet::default(), x).unwrap());
}

criterion_group!(benches, fits, transforms, gram_matrices);
criterion_main!(benches);
