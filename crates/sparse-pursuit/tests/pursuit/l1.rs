//! The lasso and non-negative OMP.

use kernel_core::{Basis, Columns, DMatrix, Expansion, Gaussian, Linear, Real, gram};
use proptest::prelude::*;
use sparse_pursuit::{Code, Coder, Lasso, Pursuit, Selection, Stop};

use crate::support::{cases, coders, noise, selections};

fn lassos() -> impl Strategy<Value = Lasso> {
    let ridges = prop::sample::select(vec![0.0, 0.0, 1e-3, 0.5]);
    (-3.0..0.5, ridges, any::<bool>()).prop_map(|(power, ridge, non_negative)| {
        Lasso::new(10_f64.powf(power)).ridge(ridge).non_negative(non_negative)
    })
}

/// Atoms of unlike lengths, among them copies, opposites, sums, means and a blank.
fn dependent(features: usize, seed: u64) -> DMatrix<f64> {
    let mut atoms = noise(features, 40, seed);
    for atom in 0..5 {
        let (a, b) = (atoms.column(atom).into_owned(), atoms.column(atom + 1).into_owned());
        for (place, column) in [a.clone(), -&a, &a + &b, (a + &b) / 2.0, b * 0.1].iter().enumerate()
        {
            atoms.set_column(10 + 5 * atom + place, column);
        }
    }
    atoms.column_mut(39).fill(0.0);
    atoms
}

/// The worst breach of the optimality conditions over ‖x‖, and the duality gap over the objective.
fn shortfall<T: Real>(
    lasso: Lasso,
    atoms: &DMatrix<f64>,
    signal: &DMatrix<f64>,
    code: &Code<T>,
) -> [f64; 2] {
    let weights = DMatrix::from_vec(atoms.ncols(), 1, code.dense(atoms.ncols())).map(T::wide);
    assert!(!lasso.non_negative || weights.min() >= 0.0);
    let rest = signal - atoms * &weights;
    let slopes = atoms.transpose() * &rest - lasso.ridge * &weights;
    let pulls = if lasso.non_negative { slopes.clone() } else { slopes.abs() };
    let breach = |atom: usize| match weights[atom] {
        0.0 => pulls[atom] - lasso.alpha,
        weight => (slopes[atom] - lasso.alpha * weight.signum()).abs(),
    };
    let squared = rest.norm_squared() + lasso.ridge * weights.norm_squared();
    let shrink = lasso.alpha / pulls.max().max(lasso.alpha);
    let primal = squared / 2.0 + lasso.alpha * weights.abs().sum();
    let dual = shrink * signal.dot(&rest) - shrink * shrink * squared / 2.0;
    assert!(
        (Coder::Lasso(lasso).objective(code) - primal).abs()
            <= 200.0 * T::EPSILON.wide() * signal.norm_squared()
    );
    let worst = (0..atoms.ncols()).map(breach).fold(0.0, f64::max);
    [worst / signal.norm(), (primal - dual) / primal]
}

fn is_optimal<T: Real>(lasso: Lasso, atoms: &DMatrix<f64>, signals: &DMatrix<f64>, slack: f64) {
    let codes = Coder::Lasso(lasso).encode(&atoms.map(T::of), &signals.map(T::of)).unwrap();
    for (index, code) in codes.iter().enumerate() {
        let found = shortfall(lasso, atoms, &signals.gather(&[index]), code);
        assert!(found[0] < slack && code.stop == Stop::Gap, "{found:?} {code:?}");
        // Weights that were found in f64 lose their certificate when they are rounded.
        assert!(found[1] < slack.max(1e3 * T::EPSILON.wide() / lasso.alpha), "{found:?}");
    }
}

/// Non-negative least squares on the `chosen` atoms, by trying every subset.
fn best_subset(
    atoms: &DMatrix<f64>,
    chosen: &[usize],
    signal: &DMatrix<f64>,
) -> (Vec<usize>, DMatrix<f64>) {
    let fits = (1..1_usize << chosen.len()).filter_map(|bits| {
        let subset: Vec<usize> =
            (0..chosen.len()).filter(|at| bits >> at & 1 == 1).map(|at| chosen[at]).collect();
        let few = atoms.gather(&subset);
        let weights = (few.transpose() * &few).cholesky()?.solve(&(few.transpose() * signal));
        (weights.min() > 0.0).then(|| (subset, signal - few * weights))
    });
    fits.min_by(|a, b| a.1.norm().total_cmp(&b.1.norm())).unwrap()
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn the_lasso_is_optimal(lasso in lassos(), features in 2..70_usize, count in 1..150_usize, seed: u64) {
        let (atoms, signals) = (noise(features, count, seed), noise(features, 3, !seed));
        is_optimal::<f64>(lasso, &atoms, &signals, 1e-9);
        is_optimal::<f32>(lasso, &atoms, &signals, 2e-4);
    }

    #[test]
    fn the_lasso_is_optimal_on_dependent_atoms(lasso in lassos(), features in 2..25_usize, seed: u64) {
        let (atoms, signals) = (dependent(features, seed), noise(features, 8, !seed));
        is_optimal::<f64>(lasso, &atoms, &signals, 1e-9);
        is_optimal::<f32>(lasso, &atoms, &signals, 2e-4);
    }

    #[test]
    fn the_gap_is_as_stated(lasso in lassos(), gap in 1e-4..0.5, seed: u64) {
        let (atoms, signal) = (noise(20, 60, seed), noise(20, 1, !seed));
        let code = Coder::Lasso(lasso.gap(gap)).encode(&atoms, &signal).unwrap().remove(0);
        prop_assert!(code.stop == Stop::Gap && shortfall(lasso, &atoms, &signal, &code)[1] <= gap);
    }

    #[test]
    fn non_negative_omp_follows_its_definition(count in 1..7_usize, rule in selections(), seed: u64) {
        // Atoms that resemble each other often push one another out.
        let (atoms, signal) = (noise(10, 40, seed).add_scalar(0.8), noise(10, 1, !seed).add_scalar(1.0));
        let (mut chosen, mut rest) = (Vec::new(), signal.clone());
        while chosen.len() < count {
            let score = |atom: usize| {
                let mut column = atoms.gather(&[atom]);
                if rule == Selection::Residual && !chosen.is_empty() {
                    let span = atoms.gather(&chosen).qr().q();
                    column -= &span * (span.transpose() * &column);
                }
                column.normalize().dot(&rest)
            };
            let open = (0..40).filter(|atom| !chosen.contains(atom)).map(|atom| (score(atom), atom));
            let Some(best) = open.filter(|it| it.0 > 1e-9).max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            (chosen, rest) = best_subset(&atoms, &[&chosen[..], &[best.1]].concat(), &signal);
        }
        let coder = Coder::NonNegativeOmp(Pursuit::atoms(count).selection(rule));
        let mut code = coder.encode(&atoms, &signal).unwrap().remove(0);
        prop_assert!(code.weights.iter().all(|&it| it > 0.0) && (code.residual - rest.norm()).abs() < 1e-10);
        code.atoms.sort_unstable();
        chosen.sort_unstable();
        prop_assert_eq!(code.atoms, chosen);
    }

    #[test]
    fn every_coder_agrees_with_its_kernel_form(seed: u64) {
        let (samples, mixing, signals) = (noise(10, 15, seed), noise(15, 30, !seed), noise(10, 3, seed / 2));
        let atoms = &samples * &mixing;
        let expansion = Expansion::new(Basis::new(&Linear, samples).unwrap(), Some(mixing)).unwrap();
        for coder in coders() {
            let (encoder, kernel) = (coder.prepare(&atoms).unwrap(), coder.encode_kernel(&expansion, &signals).unwrap());
            for (index, plain) in coder.encode(&atoms, &signals).unwrap().iter().enumerate() {
                for other in [&kernel[index], &encoder.encode_one(signals.col(index)).unwrap()] {
                    prop_assert!(plain.dense(30).iter().zip(other.dense(30)).all(|(a, b)| (a - b).abs() < 1e-9));
                }
            }
        }
    }
}

#[test]
fn the_lasso_is_optimal_under_a_nearly_singular_kernel() {
    let (points, kernel) = (noise(2, 120, 1), Gaussian::with_width(2.0));
    let eigen = gram(&kernel, &points).unwrap().symmetric_eigen();
    let roots = DMatrix::from_diagonal(&eigen.eigenvalues.map(|it| it.max(0.0).sqrt()));
    let features = roots * eigen.eigenvectors.transpose();
    let atoms = Expansion::new(Basis::new(&kernel, points.columns(0, 100).copied()).unwrap(), None)
        .unwrap();
    for lasso in [1e-1, 1e-3, 1e-5].map(Lasso::new) {
        let codes = Coder::Lasso(lasso).encode_kernel(&atoms, &points.columns(100, 20)).unwrap();
        for (index, code) in (100..).zip(&codes) {
            let found = shortfall(
                lasso,
                &features.columns(0, 100).copied(),
                &features.gather(&[index]),
                code,
            );
            assert!(found[0] < 1e-9 && found[1] < 1e-6, "{found:?}");
        }
    }
}

#[test]
fn without_a_penalty_it_is_least_squares() {
    let (atoms, signal) = (noise(9, 5, 1), noise(9, 1, 2));
    let [free, bound] = [false, true].map(|non_negative| {
        Coder::Lasso(Lasso::new(0.0).non_negative(non_negative))
            .encode(&atoms, &signal)
            .unwrap()
            .remove(0)
    });
    assert!(
        (free.residual - Pursuit::atoms(5).omp(&atoms, &signal).unwrap()[0].residual).abs() < 1e-12
    );
    assert!(
        (bound.residual - best_subset(&atoms, &[0, 1, 2, 3, 4], &signal).1.norm()).abs() < 1e-12
    );
    assert_eq!([free.stop, bound.stop], [Stop::NoAtomHelps; 2]);
}
