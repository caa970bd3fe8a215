//! Trained atoms at the sizes of the USPS digits, on generated classes.

use criterion::{Criterion, criterion_main};
use kdict::ridge::Goals;
use kdict::trained::{Task, TrainedAtoms};
use kdict::{Classes, DMatrix};
use kernel_core::random::stream;
use rand::RngExt;

fn benches() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut random = stream(0, 0);
    let mut noise = |rows, columns| DMatrix::from_fn(rows, columns, |_, _| random.random::<f64>());
    let hidden = noise(10, 7291);
    let labels: Vec<usize> = hidden.column_iter().map(|it| it.imax()).collect();
    let samples = noise(256, 10) * hidden + noise(256, 7291);
    let goals = Goals::of_classes(&Classes::new(&labels, 7291).expect("there are ten classes"));

    let settings = TrainedAtoms::new(Task::Classes).atoms_per_class(10);
    criterion.bench_function("trained/fit", |timer| timer.iter(|| settings.fit(&samples, &goals)));
    let model = settings.fit(&samples, &goals).expect("the settings are valid").model;
    criterion.bench_function("trained/scores", |timer| timer.iter(|| model.scores(&samples)));
}

criterion_main!(benches);
