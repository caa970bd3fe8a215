use sparse_pursuit::{DMatrix, Pursuit, Selection, Stop};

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
    assert!(one.somp_groups(&atoms, &atoms, &[1]).unwrap_err().to_string().contains("groups"));
}
