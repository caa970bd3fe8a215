use std::ops::ControlFlow;

use kernel_core::linalg::Cholesky;
use kernel_core::{DMatrix, Error, LearnedScales, Scales, Wavelet, cross_gram, gram};

use crate::support::{on_threads, uniform};

/// Kernel ridge under what was learned.
fn predict(learned: &LearnedScales, [x, y, new]: [&DMatrix<f64>; 3]) -> DMatrix<f64> {
    let ridge = DMatrix::identity(x.ncols(), x.ncols()) * learned.ridge;
    let mut weights = y.transpose();
    Cholesky::new(gram(&learned.kernel, x).unwrap() + ridge).unwrap().solve(&mut weights);
    weights.transpose() * cross_gram(&learned.kernel, x, new).unwrap()
}

#[test]
fn a_checkerboard_is_learned_wherever_it_lies() {
    let board = |x: &DMatrix<f64>| {
        let black = |at| x.column(at).map(|x| (3.0 * x).floor()).sum().rem_euclid(2.0) == 0.0;
        DMatrix::from_fn(2, x.ncols(), |class, at| f64::from(black(at) == (class == 0)) - 0.5)
    };
    let (x, new) = (uniform(2, 1500, 0), uniform(2, 500, 1));
    for (name, shift) in [("haar", 0.0), ("haar", 0.37), ("db4", 1e6)] {
        let (moved, y) = (x.add_scalar(shift), board(&x));
        let learned = Scales::new(name.parse().unwrap()).fit(&moved, &y, None).unwrap();
        let found = predict(&learned, [&moved, &y, &new.add_scalar(shift)]);
        let right = found.component_mul(&board(&new)).iter().filter(|&&it| it > 0.0).count();
        assert!(right > 900, "{name}: {right} of 1000");
    }
}

#[test]
fn the_shares_find_two_scales_and_the_noise_at_any_size() {
    for count in [3000, 200_000] {
        // Variances of 1/2 at each of two scales, and of 1/3 in the noise.
        let x = uniform(1, count, 2);
        let y = x.map(|x| (12.0 * x).sin() + (400.0 * x).sin()) + uniform(1, count, 3);
        let learned = Scales::new(Wavelet::default()).fit(&x, &y, None).unwrap();
        let share = |levels: std::ops::RangeInclusive<i32>| -> f64 {
            let all = learned.kernel.levels().zip(&learned.shares);
            all.filter(|((level, _), _)| levels.contains(level)).map(|(_, share)| share).sum()
        };
        assert!(share(-8..=-7) > 0.25 && share(-3..=-2) > 0.2, "{learned:?}");
        assert!(share(-6..=-4) + share(-99..=-9) < 0.1, "{learned:?}");
        assert!((learned.noise_share - 0.25).abs() < 0.08, "{learned:?}");
        assert!((share(-99..=99) + learned.noise_share - 1.0).abs() < 1e-12);
    }
}

#[test]
fn weights_are_counts_and_neither_units_nor_threads_matter() {
    let x = uniform(2, 400, 4);
    let y = x.rows(0, 1).map(|x| (5.0 * x).sin()) + uniform(1, 400, 5) * 0.2;
    let plain = Scales::default().fit(&x, &y, None).unwrap();
    assert_eq!(on_threads(1, || Scales::default().fit(&x, &y, None).unwrap()), plain);

    let (more_x, more_y) = (x.resize_horizontally(450, 0.5), y.resize_horizontally(450, 9.0));
    let weights: Vec<f64> = (0..450).map(|at| if at < 400 { 4.0 } else { 0.0 }).collect();
    let other = Scales::default().fit(&(more_x * 8.0), &(more_y * 1e-9), Some(&weights)).unwrap();
    assert_eq!(other.kernel.finest, plain.kernel.finest + 3);
    assert!((other.ridge / plain.ridge - 4.0).abs() < 1e-6);
}

#[test]
fn degenerate_data_gives_a_usable_kernel_and_bad_data_an_error() {
    let (x, y, flat) = (uniform(1, 300, 6), uniform(1, 300, 7), DMatrix::from_element(1, 300, 2.0));
    let (one, mut wild) = (uniform(1, 1, 8), x.clone());
    wild[0] = 1e100;
    for (x, y) in [(&flat, &y), (&x, &flat), (&x, &x), (&one, &one), (&wild, &y)] {
        let learned = Scales::new(Wavelet::default()).fit(x, y, None).unwrap();
        assert!(predict(&learned, [x, y, x]).iter().all(|value| value.is_finite()));
        assert!(learned.shares.iter().all(|share| (0.0..=1.0).contains(share)));
    }
    let scales = Scales::default();
    assert!(scales.fit(&x, &one, None).is_err() && scales.fit(&x, &(&y / 0.0), None).is_err());
    for weights in [vec![1.0; 7], vec![0.0; 300], vec![-1.0; 300]] {
        assert!(scales.fit(&x, &y, Some(&weights)).is_err());
    }
    let stop = |_: &str, _, _| ControlFlow::Break(());
    assert_eq!(scales.fit_observed(&x, &y, None, &stop), Err(Error::Cancelled));
}
