//! Learning in mini-batches.

use std::ops::ControlFlow;

use kdict::*;
use kernel_core::{Columns, Silent};
use proptest::prelude::*;

use crate::support::{cases, planted, recovered, spoiled};

fn online() -> Online {
    Online::new(Lasso::new(0.2)).atoms(16).batch_size(50)
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn a_resumed_fit_equals_an_unbroken_one(
        size in 1..60_usize, batches in 1..8_usize, greedy: bool, masked: bool, non_negative: bool,
    ) {
        let (x, known) = spoiled(&planted(500, !non_negative).1, if masked { 0.3 } else { 0.0 });
        let coder = if greedy { Pursuit::atoms(1).into() } else { Coder::from(Lasso::new(0.2)) };
        let settings = Online::new(coder).atoms(18).batch_size(size).non_negative_atoms(non_negative);
        let feed = |mut learner: OnlineLearner<f64>, from: usize, to: usize| {
            let known = masked.then(|| &known[24 * from..24 * to]);
            learner.partial_fit_masked(&x.columns_range(from..to), known).unwrap();
            learner.state().clone()
        };
        let stored = feed(settings.begin(24).unwrap(), 0, size * batches);
        let resumed = feed(settings.resume(stored).unwrap(), size * batches, 500);
        prop_assert_eq!(resumed, feed(settings.begin(24).unwrap(), 0, 500));
    }
}

#[test]
fn a_step_follows_the_paper() {
    let ((_, x), coder) = (planted(150, true), Coder::from(Lasso::new(0.1)));
    let mut atoms = x.columns(100, 20).copied();
    atoms.column_iter_mut().for_each(|mut atom| atom /= atom.norm());
    let mut learner =
        Online::new(coder).start_atoms(atoms.clone()).batch_size(50).begin(24).unwrap();
    let (mut a, mut b) = (DMatrix::zeros(20, 20), DMatrix::zeros(24, 20));
    for batch in 0..2 {
        let samples = x.columns(50 * batch, 50);
        let codes = coder.encode(&atoms, &samples).unwrap();
        let objective = codes.iter().map(|code| coder.objective(code)).sum::<f64>() / 50.0;
        let codes = DMatrix::from_iterator(20, 50, codes.iter().flat_map(|code| code.dense(20)));
        let kept = (batch as f64 / (batch + 1) as f64).powi(6);
        a = a * kept + &codes * codes.transpose() * (1.0 - kept);
        b = b * kept + samples * codes.transpose() * (1.0 - kept);
        for j in (0..20).filter(|&j| a[(j, j)] > 0.0) {
            let moved = (b.column(j) - &atoms * a.column(j)) / a[(j, j)] + atoms.column(j);
            atoms.set_column(j, &moved.normalize());
        }
        assert!((learner.partial_fit(&samples).unwrap() - objective).abs() < 1e-10);
        assert!((&learner.state().atoms - &atoms).amax() < 1e-10);
    }
}

#[test]
fn it_finds_planted_atoms() {
    let (truth, x) = planted(1000, true);
    let (holed, known) = spoiled(&x, 0.4);
    let (parts, mixes) = planted(1000, false);
    let bound = Online::new(Lasso::new(0.1).non_negative(true)).atoms(16).batch_size(50);
    let bound = bound.non_negative_atoms(true).fit(&mixes).unwrap();
    assert!(bound.state().atoms.min() >= 0.0);
    for (truth, learner) in [
        (&truth, online().fit(&x).unwrap()),
        (&truth, online().batch_size(1).passes(3).fit(&x).unwrap()),
        (&truth, online().fit_masked(&holed, Some(&known), &Silent).unwrap()),
        (&parts, bound),
    ] {
        let found = recovered(truth, &learner.state().atoms);
        assert!(found >= 10, "{found} after {} samples", learner.state().seen);
    }
}

#[test]
fn an_idle_atom_is_replaced() {
    let start = DMatrix::from_column_slice(2, 2, &[1.0, 0.0, 1.0, 0.0]);
    let x = DMatrix::from_column_slice(2, 2, &[2.0, 0.0, 0.0, 1.0]);
    let learner = Online::new(Pursuit::atoms(1)).start_atoms(start).fit(&x).unwrap();
    assert_eq!(learner.state().atoms, DMatrix::identity(2, 2));
}

#[test]
fn one_thread_and_two_agree() {
    let x = planted(700, true).1.cast::<f32>();
    let [one, two] = [1, 2].map(|count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| online().batch_size(300).passes(2).fit(&x).unwrap().state().clone())
    });
    assert_eq!(one, two);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let x = planted(120, true).1;
    let mut learner = online().passes(1).fit(&x).unwrap();
    let (state, mut late) = (learner.state().clone(), x.clone());
    late[(3, 110)] = f64::NAN;
    let cancel = |_: &str, _, _| ControlFlow::Break(());
    let blank = online().fit(&DMatrix::<f64>::zeros(3, 5)).unwrap();
    for (found, wanted) in [
        (learner.partial_fit(&late).err(), "NaN at row 3, column 110"),
        (learner.partial_fit(&x.rows(0, 5)).err(), "expected 24 features"),
        (learner.model(&Gaussian::default()).err(), "no non-linear kernels"),
        (blank.model(&Linear).err(), "blank"),
        (online().resume(OnlineState { idle: vec![], ..state.clone() }).err(), "16 idle counts"),
        (online().batch_size(0).fit(&x).err(), "batch size is 0"),
        (online().passes(0).fit(&x).err(), "mini-batches is 0"),
        (online().atoms(usize::MAX).fit(&x).err(), "fewer atoms"),
        (online().fit_masked(&x, None, &cancel).err(), "cancelled"),
    ] {
        let found = found.expect(wanted).to_string();
        assert!(found.contains(wanted), "{found}");
    }
    assert_eq!(learner.state(), &state);
}
