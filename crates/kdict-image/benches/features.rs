//! Learning and extracting features of 1,000 generated images, in grey and in colour.

use criterion::{Criterion, criterion_main};
use kdict_image::{ImageShape, PatchLearner};
use kernel_core::DMatrix;
use kernel_core::random::stream;
use rand::RngExt;

fn benches() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut random = stream(0, 0);
    for (name, side, channels) in [("grey", 28, 1), ("colour", 32, 3)] {
        let images = DMatrix::from_fn(side * side * channels, 1000, |_, _| random.random::<f32>());
        let learner = PatchLearner::new(ImageShape { height: side, width: side, channels });
        let features = learner.fit(&images).expect("the images are not plain");
        let mut group = criterion.benchmark_group(name);
        group.bench_function("fit", |timer| timer.iter(|| learner.fit(&images)));
        group.bench_function("transform", |timer| timer.iter(|| features.transform(&images)));
    }
}

criterion_main!(benches);
