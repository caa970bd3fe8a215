//! Coding on the known entries.

use kernel_core::{Columns, DMatrix};
use proptest::prelude::*;
use sparse_pursuit::{Coder, Pursuit};

use crate::support::{cases, coders, noise};

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn masked_coding_is_coding_on_the_known_rows(features in 24..90_usize, count in 5..70_usize, seed: u64) {
        let (atoms, signals) = (noise(features, count, seed), noise(features, 4, !seed));
        let known: Vec<bool> = noise(features, 4, seed / 2).iter().map(|&it| it > -0.3).collect();
        let mut spoiled = signals.clone();
        for (index, value) in spoiled.iter_mut().enumerate().filter(|it| !known[it.0]) {
            *value = [f64::NAN, f64::INFINITY, 900.0][index % 3];
        }
        for coder in coders() {
            let codes = coder.encode_masked(&atoms, &spoiled, Some(&known)).unwrap();
            let encoder = coder.prepare(&atoms).unwrap();
            prop_assert_eq!(&codes, &encoder.encode_masked(&spoiled, Some(&known)).unwrap());
            for (index, code) in codes.iter().enumerate() {
                let rows: Vec<usize> = (0..features).filter(|row| known[index * features + row]).collect();
                let (atoms, signal) = (atoms.select_rows(&rows), signals.gather(&[index]).select_rows(&rows));
                let plain = coder.encode(&atoms, &signal).unwrap().remove(0);
                prop_assert!(code.dense(count).iter().zip(plain.dense(count)).all(|(a, b)| (a - b).abs() < 1e-9));
                prop_assert!((code.residual - plain.residual).abs() < 1e-9 && code.stop == plain.stop);
            }
        }
    }
}

#[test]
fn a_signal_with_nothing_known_has_an_empty_code() {
    let signal = DMatrix::from_element(3, 1, f64::NAN);
    for coder in coders() {
        let codes = coder.encode_masked(&noise(3, 5, 1), &signal, Some(&[false; 3])).unwrap();
        assert!(codes[0].atoms.is_empty() && codes[0].residual == 0.0);
    }
}

#[test]
fn only_the_known_values_count() {
    let (coder, atoms) = (Coder::from(Pursuit::atoms(3)), DMatrix::identity(3, 3));
    let encode = |signal: [f32; 3], known: &[bool]| {
        coder.encode_masked(&atoms, &DMatrix::from_vec(3, 1, signal.into()), Some(known))
    };
    let code = encode([3.0, 900.0, 4.0], &[true, false, true]).unwrap().remove(0);
    assert_eq!((code.dense(3), code.residual), (vec![3.0, 0.0, 4.0], 0.0));
    let refusal = |found: sparse_pursuit::Result<_>| found.unwrap_err().to_string();
    assert!(refusal(encode([f32::NAN, 0.0, 0.0], &[true, false, true])).contains("NaN at row 0"));
    assert!(refusal(encode([0.0; 3], &[true])).contains("expected 3 flags"));
}
