//! Gram matrices at the size of the USPS training set, and of each kernel on fewer samples.

use criterion::{Criterion, criterion_main};
use kernel_core::random::stream;
use kernel_core::*;
use rand::RngExt;

fn time<T: Real>(criterion: &mut Criterion, name: &str, kernel: impl Kernel<T>, shape: [usize; 2]) {
    let mut random = stream(0, 0);
    let samples = DMatrix::from_fn(shape[0], shape[1], |_, _| T::of(random.random()));
    let name = format!("gram/{name}/{}x{}/{}", shape[1], shape[0], std::any::type_name::<T>());
    criterion.bench_function(&name, |timer| timer.iter(|| gram(&kernel, &samples)));
}

fn benches() {
    let criterion = &mut Criterion::default().sample_size(10).configure_from_args();
    time::<f64>(criterion, "gaussian", Gaussian::default(), [256, 7291]);
    time::<f32>(criterion, "gaussian", Gaussian::default(), [256, 7291]);
    time::<f64>(criterion, "gaussian", Gaussian::default(), [64, 7291]);
    time::<f64>(criterion, "linear", Linear, [256, 7291]);
    time::<f64>(criterion, "polynomial", Polynomial::new(4), [256, 2000]);
    time::<f64>(criterion, "laplacian", Laplacian::default(), [256, 2000]);
    time::<f64>(criterion, "chi-squared", ChiSquared::default(), [256, 2000]);
    time::<f64>(criterion, "intersection", Intersection, [256, 2000]);
}

criterion_main!(benches);
