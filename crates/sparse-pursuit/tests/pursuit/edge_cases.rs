use kernel_core::{Basis, Expansion, Linear};
use sparse_pursuit::{Code, Coder, DMatrix, Lasso, Pursuit, Selection, Stop};

use crate::support::{coders, noise};

/// Checks the code, its residual and its stop, under both rules and through OMP and SOMP.
fn expect(pursuit: Pursuit, atoms: &[&[f64]], signal: &[f64], wanted: (&[f64], f64, Stop)) {
    let count = atoms.len();
    let atoms = DMatrix::from_vec(signal.len(), count, atoms.concat());
    let slack = 1e-14 * signal.iter().fold(0.0, |most, it| it.abs().max(most));
    for selection in [Selection::Correlation, Selection::Residual] {
        let pursuit = pursuit.selection(selection);
        let code = pursuit.omp_one(&atoms, signal).unwrap();
        assert!(
            code.dense(count).iter().zip(wanted.0).all(|(a, b)| (a - b).abs() <= slack),
            "{code:?}"
        );
        assert_eq!(code.atoms.len(), wanted.0.iter().filter(|&&it| it != 0.0).count());
        assert!((code.residual - wanted.1).abs() <= slack && code.stop == wanted.2, "{code:?}");
        let joint =
            pursuit.somp(&atoms, &DMatrix::from_column_slice(signal.len(), 1, signal)).unwrap();
        assert_eq!((joint.atoms, joint.stop), (code.atoms, code.stop));
    }
}

const PLANE: &[&[f64]] = &[&[1.0, 0.0], &[0.0, 1.0]];

#[test]
fn atoms_need_no_unit_length() {
    let atoms: &[&[f64]] = &[&[10.0, 0.0], &[0.6, 0.8], &[0.0, 0.0]];
    expect(Pursuit::atoms(1), atoms, &[3.0, 4.0], (&[0.0, 5.0, 0.0], 0.0, Stop::AtomCount));
    expect(Pursuit::atoms(1), atoms, &[3.0, 0.0], (&[0.3, 0.0, 0.0], 0.0, Stop::AtomCount));
}

#[test]
fn dependent_atoms_are_passed_over() {
    let atoms: &[&[f64]] = &[&[1.0, 0.0, 0.0], &[1.0, 0.0, 0.0], &[0.0, 1.0, 0.0]];
    expect(Pursuit::atoms(3), atoms, &[2.0, 1.0, 5.0], (&[2.0, 0.0, 1.0], 5.0, Stop::NoAtomHelps));
}

#[test]
fn codes_scale_with_the_signal() {
    for scale in [1e-9, 1e-200, 1e100] {
        let signal = [3.0 * scale, 4.0 * scale];
        expect(Pursuit::atoms(2), PLANE, &signal, (&signal, 0.0, Stop::AtomCount));
    }
    expect(Pursuit::atoms(2), PLANE, &[0.0, 0.0], (&[0.0, 0.0], 0.0, Stop::NoAtomHelps));
}

#[test]
fn the_tolerance_is_a_length() {
    let atoms: &[&[f64]] = &[&[1.0, 0.0, 0.0], &[0.0, 1.0, 0.0], &[0.0, 0.0, 1.0]];
    expect(Pursuit::within(0.3), atoms, &[4.0, 0.5, 0.1], (&[4.0, 0.5, 0.0], 0.1, Stop::Tolerance));
    expect(
        Pursuit::within(1.0),
        PLANE,
        &[0.1, 0.2],
        (&[0.0, 0.0], 0.05_f64.sqrt(), Stop::Tolerance),
    );
    expect(Pursuit::within(1e-12), PLANE, &[1.0, 1e-9], (&[1.0, 1e-9], 0.0, Stop::Tolerance));
}

#[test]
fn a_cap_is_an_upper_bound() {
    for cap in [5, usize::MAX] {
        expect(Pursuit::atoms(cap), PLANE, &[1.0, 2.0], (&[1.0, 2.0], 0.0, Stop::NoAtomHelps));
    }
}

#[test]
fn every_coder_takes_blank_signals_and_atoms() {
    for coder in coders() {
        let codes = coder.encode(&noise(3, 5, 1), &DMatrix::zeros(3, 1)).unwrap();
        assert!(codes[0].atoms.is_empty() && codes[0].residual == 0.0, "{coder:?}");
        let codes = coder.encode(&DMatrix::zeros(4, 5), &DMatrix::from_element(4, 1, 1.0)).unwrap();
        assert!(codes[0].atoms.is_empty() && codes[0].residual == 2.0, "{coder:?}");
    }
}

/// Samples whose first feature is `ratio` times as large as the other eleven.
fn lopsided(count: usize, ratio: f64, seed: u64) -> DMatrix<f32> {
    let value = |row, _, it: f64| if row == 0 { ratio * (2.0 + it) } else { it } as f32;
    noise(12, count, seed).map_with_location(value)
}

#[test]
fn single_precision_copes_with_features_of_unlike_size() {
    let (atoms, signals) = (lopsided(40, 1e3, 1), lopsided(50, 1e3, 2));
    let wide = (atoms.clone().cast::<f64>(), signals.clone().cast::<f64>());
    for coder in coders() {
        let exact = coder.encode(&wide.0, &wide.1).unwrap();
        for (code, exact) in coder.encode(&atoms, &signals).unwrap().iter().zip(exact) {
            let (found, wanted) = (coder.objective(code), coder.objective(&exact));
            assert!(
                found < 1.01 * wanted || code.stop == Stop::Tolerance,
                "{coder:?} {found} {wanted}"
            );
        }
    }
}

#[test]
fn inner_products_alone_say_when_the_precision_ran_out() {
    let (atoms, signals) = (lopsided(40, 400.0, 1), lopsided(50, 400.0, 2));
    let atoms = Expansion::new(Basis::new(&Linear, atoms).unwrap(), None).unwrap();
    let codes = Pursuit::atoms(8).kernel_omp(&atoms, &signals).unwrap();
    let early: Vec<&Code<f32>> =
        codes.iter().filter(|it| it.atoms.len() < 8 && it.residual > 0.0).collect();
    assert!(early.len() > 10 && early.iter().all(|code| code.stop == Stop::Precision));
}

#[test]
fn bad_input_is_refused_by_name() {
    let (atoms, one) = (DMatrix::<f64>::identity(2, 2), Pursuit::atoms(1));
    for (found, wanted) in [
        (one.omp_one(&atoms, &[f64::NAN, 0.0]), "signals hold NaN"),
        (one.omp_one(&(&atoms * f64::INFINITY), &[1.0, 0.0]), "atoms hold inf"),
        (one.omp_one(&atoms, &[]), "empty"),
        (one.omp_one(&atoms, &[1.0]), "expected 2 values per signal, found 1"),
        (Pursuit::atoms(0).omp_one(&atoms, &[1.0, 0.0]), "sparsity is 0"),
        (Pursuit::within(-1.0).omp_one(&atoms, &[1.0, 0.0]), "tolerance is -1"),
    ] {
        let found = found.unwrap_err().to_string();
        assert!(found.contains(wanted), "{found}");
    }
    for (lasso, wanted) in [
        (Lasso::new(-1.0), "alpha is -1"),
        (Lasso::new(1.0).ridge(f64::NAN), "ridge is NaN"),
        (Lasso::new(1.0).gap(0.0), "gap is 0"),
    ] {
        assert!(Coder::from(lasso).prepare(&atoms).unwrap_err().to_string().contains(wanted));
    }
    let mut many = noise(2, 700, 1);
    (many[(1, 450)], many[(0, 650)]) = (f64::NAN, f64::NAN);
    for error in [one.omp(&atoms, &many).err(), one.somp_groups(&atoms, &many, &[7; 100]).err()] {
        assert!(error.unwrap().to_string().contains("row 1, column 450"));
    }
    assert!(one.somp_groups(&atoms, &atoms, &[1]).unwrap_err().to_string().contains("groups"));
}
