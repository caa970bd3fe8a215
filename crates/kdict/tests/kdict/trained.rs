//! Trained atoms: what they learn, their formula, their parts, and awkward inputs.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use kdict::ridge::Goals;
use kdict::trained::{AtomFit, AtomModel, AtomParts, Rows, Task, TrainedAtoms, Votes};
use kdict::{Classes, DMatrix, Error, Real};
use kernel_core::random::stream;
use kernel_core::{Columns, Silent};
use rand::RngExt;

use crate::support::blobs;

fn classifier() -> TrainedAtoms {
    TrainedAtoms::new(Task::Classes)
}

fn uniform(features: usize, count: usize, seed: u64) -> DMatrix<f64> {
    let mut random = stream(seed, 0);
    DMatrix::from_fn(features, count, |_, _| random.random_range(-1.0..1.0))
}

fn goals(labels: &[usize]) -> Goals {
    Goals::of_classes(&Classes::new(labels, labels.len()).unwrap())
}

fn accuracy<T: Real>(model: &AtomModel<T>, x: &DMatrix<T>, labels: &[usize]) -> f64 {
    let scores = model.scores(x).unwrap();
    assert!(scores.iter().all(|score| score.is_finite()));
    let right = scores.column_iter().zip(labels).filter(|(it, label)| it.imax() == **label);
    right.count() as f64 / labels.len() as f64
}

/// Whether the first two features have the same sign.
fn quadrants(x: &DMatrix<f64>) -> Vec<usize> {
    x.column_iter().map(|it| usize::from(it[0] * it[1] > 0.0)).collect()
}

fn small_fit() -> (AtomFit<f64>, DMatrix<f64>, Vec<usize>) {
    let (x, labels) = blobs(5, &[20, 20, 20], 0.5, 1);
    (classifier().atoms_per_class(3).fit(&x, &goals(&labels)).unwrap(), x, labels)
}

#[test]
fn the_projection_finds_two_features_among_ten() {
    let (x, unseen) = (uniform(10, 600, 1), uniform(10, 500, 2));
    let model = classifier().fit(&x, &goals(&quadrants(&x))).unwrap().model;
    assert!(accuracy(&model, &unseen, &quadrants(&unseen)) > 0.93);
}

#[test]
fn values_are_learned_in_their_own_units() {
    let curve = |x: &DMatrix<f64>| x.row(0).map(|it| 1e6 + 50.0 * (3.0 * it).sin());
    let (x, unseen) = (uniform(3, 400, 1), uniform(3, 200, 2));
    let values = Goals::of_values(curve(&x).as_slice());
    let model = TrainedAtoms::new(Task::Values).fit(&x, &values).unwrap().model;
    assert_eq!((model.parts().task(), model.outputs()), (Task::Values, 1));
    assert!((model.scores(&unseen).unwrap().row(0) - curve(&unseen)).amax() < 5.0);
}

#[test]
fn scores_codes_and_points_follow_their_definition() {
    let (model, x) = (small_fit().0.model, uniform(5, 300, 3));
    let AtomParts { centre, projection, atoms, classes, votes } = model.parts();
    assert_eq!(classes, &[0, 0, 0, 1, 1, 1, 2, 2, 2]);
    let project = |x: &DMatrix<f64>| projection * x.map_with_location(|at, _, it| it - centre[at]);
    let places = project(&x).transpose();
    let mut codes = DMatrix::from_fn(9, 300, |atom, sample| {
        (-(places.row(sample) - atoms.row(atom)).norm_squared()).exp()
    });
    codes.column_iter_mut().for_each(|mut code| code /= code.sum());
    assert!((model.codes(&x).unwrap() - &codes).amax() < 1e-10);
    let Votes::Trained(votes) = votes else { panic!("three classes have trained votes") };
    assert!((model.scores(&x).unwrap() - votes.transpose() * &codes).amax() < 1e-9);
    assert!((project(&model.points().unwrap()) - atoms.transpose()).amax() < 1e-6);

    let own = AtomParts { votes: Votes::OwnClass(3), ..model.parts().clone() };
    let shares = AtomModel::from_parts(own).unwrap().scores(&x).unwrap().map(f64::exp);
    assert!((shares.row(1) - codes.rows(3, 3).row_sum()).amax() < 1e-10);
}

#[test]
fn parts_give_the_same_bits_and_damaged_ones_are_refused() {
    let (AtomFit { model, .. }, x, _) = small_fit();
    let rebuilt = AtomModel::from_parts(model.parts().clone()).unwrap();
    assert_eq!(rebuilt.scores(&x).unwrap(), model.scores(&x).unwrap());
    assert!(model.scores(&uniform(4, 2, 0)).is_err());
    let damages: [fn(&mut AtomParts<f64>); 11] = [
        |it| it.centre.clear(),
        |it| it.centre.push(0.0),
        |it| it.projection[0] = f64::NAN,
        |it| it.atoms = DMatrix::zeros(0, 5),
        |it| it.atoms = DMatrix::zeros(9, 4),
        |it| it.classes[0] = 3,
        |it| it.classes.truncate(1),
        |it| it.votes = Votes::Trained(DMatrix::zeros(8, 3)),
        |it| it.votes = Votes::Trained(DMatrix::zeros(9, 0)),
        |it| it.votes = Votes::OwnClass(usize::MAX),
        |it| (it.votes, it.classes) = (Votes::OwnClass(3), Vec::new()),
    ];
    for (index, damage) in damages.iter().enumerate() {
        let mut parts = model.parts().clone();
        damage(&mut parts);
        assert!(AtomModel::from_parts(parts).is_err(), "damage {index}");
    }
}

#[test]
fn only_the_seed_changes_the_result() {
    let (x, labels) = blobs(4, &[150, 150], 1.0, 1);
    let (goals, members) = (goals(&labels), Vec::from_iter(0..300));
    let fit = |threads, memory, seed| {
        let read = |block: &[usize]| Ok(x.gather(block));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let rows = Rows::new(300, &read, memory, &Silent).unwrap();
            let settings = classifier().atoms_per_class(2).seed(seed);
            settings.fit_rows::<f64>(&rows, &goals, &members, &Silent).unwrap()
        })
    };
    let first = fit(1, u64::MAX, 0);
    // The second budget holds 256 of the samples, and the third none.
    assert_eq!(first, fit(3, 256 * 12, 0));
    assert_eq!(first, fit(1, 0, 0));
    assert_ne!(first, fit(1, u64::MAX, 1));
}

#[test]
fn a_fit_ignores_other_samples_and_resuming_takes_them_in() {
    // The later samples lie where the first ones leave a gap, and contradict their neighbours.
    let place = |at: usize| if at < 200 { 1.0 + (at % 10) as f64 / 9.0 } else { -0.3 };
    let x =
        DMatrix::from_fn(1, 300, |_, at| if at.is_multiple_of(2) { place(at) } else { -place(at) });
    let value = |at: usize| if at.is_multiple_of(2) { 1.0 } else { -1.0 };
    let read = |block: &[usize]| Ok(x.gather(block));
    let (rows, all) = (Rows::new(300, &read, u64::MAX, &Silent).unwrap(), Vec::from_iter(0..300));
    let hidden = Vec::from_iter((0..300).map(|at| if at < 200 { value(at) } else { f64::NAN }));
    let settings = TrainedAtoms::new(Task::Values);
    let fit = settings.fit_rows(&rows, &Goals::of_values(&hidden), &all[..200], &Silent).unwrap();
    let values = Goals::of_values(&Vec::from_iter((0..300).map(value)));
    let resumed = settings.resume(&fit, &rows, &values, &all, &Silent).unwrap();
    let error = |model: &AtomModel<f64>| (model.scores(&x).unwrap() - values.dense()).norm();
    assert!(error(&resumed) < 0.8 * error(&fit.model));
    assert!(classifier().resume(&fit, &rows, &values, &all, &Silent).is_err());
}

#[test]
fn random_labels_stop_training_early_even_with_copies() {
    let (x, labels) = (uniform(30, 400, 1), quadrants(&uniform(2, 400, 2)).repeat(2));
    let read = |block: &[usize]| Ok(x.gather(&Vec::from_iter(block.iter().map(|at| at % 400))));
    let course = |originals| {
        let rows = Rows::new(800, &read, u64::MAX, &Silent).unwrap().with_originals(originals);
        let (goals, all) = (goals(&labels), Vec::from_iter(0..800));
        classifier().fit_rows::<f32>(&rows.unwrap(), &goals, &all, &Silent).unwrap().course
    };
    let (declared, undeclared) = (course(400), course(800));
    assert!(declared.rounds() < undeclared.rounds(), "{declared:?} and {undeclared:?}");
}

#[test]
fn weights_decide_between_equal_samples() {
    let (x, labels) = (DMatrix::from_element(2, 8, 3.0), [0, 1].repeat(4));
    let weighted = goals(&labels).weighted([1e-200, 3e-200].repeat(4)).unwrap();
    let scores = classifier().fit(&x, &weighted).unwrap().model.scores(&x).unwrap();
    assert!((scores[1] - scores[0] - f64::ln(3.0)).abs() < 0.1, "{scores}");
}

#[test]
fn hundreds_of_tiny_classes_need_no_matrix_of_votes() {
    let labels = Vec::from_iter((0..300).map(|at| at % 150));
    let draw = |seed| uniform(12, 150, 0).gather(&labels) + uniform(12, 300, seed) * 0.2;
    let model = classifier().fit(&draw(1), &goals(&labels)).unwrap().model;
    assert_eq!((model.count(), &model.parts().votes), (150, &Votes::OwnClass(150)));
    assert!(accuracy(&model, &draw(2), &labels) > 0.97);
}

#[test]
fn awkward_tables_are_learned() {
    type Change = fn(&mut DMatrix<f64>);
    let (keep, wild_cell, wild_row): (Change, Change, Change) =
        (|_| {}, |x| x[(2, 5)] = 1e30, |x| x.column_mut(3).fill(-9999.0));
    let cases: [(&str, usize, &[usize], Change, Change); 8] = [
        ("a wild cell", 6, &[30, 30], keep, wild_cell),
        ("a wild sample", 6, &[30, 30], keep, wild_row),
        ("tiny numbers", 6, &[30, 30], |x| *x *= 1e-140, keep),
        ("huge numbers", 6, &[30, 30], |x| *x *= 1e140, keep),
        ("a far origin", 6, &[30, 30], |x| x.add_scalar_mut(1.7e9), keep),
        ("constant features", 40, &[30, 30], |x| x.rows_mut(2, 38).fill(7.0), keep),
        ("a class of one", 6, &[1, 30, 30], keep, keep),
        ("more features than samples", 150, &[12, 12], keep, keep),
    ];
    for (name, features, sizes, both, training) in cases {
        let [(mut x, labels), (mut unseen, _)] = [1, 2].map(|it| blobs(features, sizes, 0.2, it));
        both(&mut x);
        both(&mut unseen);
        training(&mut x);
        let model = classifier().fit(&x, &goals(&labels)).unwrap().model;
        assert!(accuracy(&model, &unseen, &labels) > 0.95, "{name}");
    }
}

#[test]
fn one_sample_or_one_value_gives_that_value() {
    for count in [1, 30] {
        let (x, values) =
            (uniform(40, count, 1).cast::<f32>(), Goals::of_values(&vec![2.5; count]));
        let model = TrainedAtoms::new(Task::Values).fit(&x, &values).unwrap().model;
        assert!(model.scores(&x).unwrap().add_scalar(-2.5).amax() < 1e-4);
        assert_eq!(model.points().unwrap().shape(), (40, model.count()));
    }
}

#[test]
fn bad_input_is_refused_and_an_observer_can_cancel() {
    let (x, labels) = blobs(3, &[10, 10], 0.5, 1);
    let good = goals(&labels);
    assert!(classifier().atoms_per_class(0).fit(&x, &good).is_err());
    assert!(classifier().fit(&x, &good.gather(&[0, 1])).is_err());
    assert!(classifier().fit(&(&x * f64::NAN), &good).is_err());
    assert_eq!(classifier().fit(&x, &Goals::of_values(&[1.0; 20])), Err(Error::SingleClass));
    assert!(TrainedAtoms::new(Task::Values).fit(&x, &Goals::of_values(&[f64::NAN; 20])).is_err());
    assert!(Rows::new(20, &|_| Ok(x.gather(&[0])), u64::MAX, &Silent).is_err());

    let read = |block: &[usize]| Ok(x.gather(block));
    let rows = Rows::new(20, &read, u64::MAX, &Silent).unwrap();
    for members in [&[][..], &[20]] {
        assert!(classifier().fit_rows::<f64>(&rows, &good, members, &Silent).is_err());
    }
    let calls = AtomicUsize::new(0);
    let third = |_: &str, _: usize, _: usize| match calls.fetch_add(1, Ordering::Relaxed) {
        2 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let cancelled = classifier().fit_rows::<f64>(&rows, &good, &Vec::from_iter(0..20), &third);
    assert_eq!((cancelled, calls.into_inner()), (Err(Error::Cancelled), 3));
}
