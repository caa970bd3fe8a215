use kernel_core::linalg::symmetric_eigen;
use kernel_core::*;
use proptest::prelude::*;

use crate::support::{message, on_threads, seeded, uniform};

type Formula = fn(&[f64], &[f64]) -> f64;

fn total(x: &[f64], y: &[f64], term: fn(f64, f64) -> f64) -> f64 {
    x.iter().zip(y).map(|(&a, &b)| term(a, b)).sum()
}

const LINEAR: Formula = |x, y| total(x, y, |a, b| a * b);
const GAUSSIAN: Formula = |x, y| (-total(x, y, |a, b| (a - b) * (a - b)) / 3.0).exp();
const CUBIC: Formula = |x, y| (0.5 * LINEAR(x, y) + 1.0).powi(3);

fn matches_in<T: Real>(kernel: &impl Kernel<T>, formula: Formula, data: [&DMatrix<f64>; 2]) {
    let [x, y] = data.map(|it| it.map(T::of));
    let (own, cross) = (gram(kernel, &x).unwrap(), cross_gram(kernel, &x, &y).unwrap());
    assert_eq!(own, own.transpose());
    for (found, others) in [(&own, data[0]), (&cross, data[1])] {
        let wanted = DMatrix::from_fn(x.ncols(), others.ncols(), |i, j| {
            formula(data[0].col(i), others.col(j))
        });
        let slack = 200.0 * T::EPSILON.wide() * wanted.amax().max(1.0);
        assert!((found.map(T::wide) - wanted).amax() <= slack);
    }
    let single = kernel.eval(x.col(0), y.col(0));
    assert!((single - cross[(0, 0)]).abs() <= T::of(200.0) * T::EPSILON * own.amax().max(single));
    let size = x.ncols().min(60);
    let values = symmetric_eigen(&own.view((0, 0), (size, size))).unwrap().values;
    assert!(values[size - 1] >= -T::of(200.0) * T::EPSILON * values[0]);
}

fn matches<K: Kernel<f32> + Kernel<f64>>(kernel: K, formula: Formula, data: [&DMatrix<f64>; 2]) {
    matches_in::<f32>(&kernel, formula, data);
    matches_in::<f64>(&kernel, formula, data);
}

fn awkward() -> impl Strategy<Value = usize> {
    prop::sample::select(vec![1, 2, 7, 31, 33, 191, 192, 193, 401])
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn every_kernel_matches_its_formula(
        features in 1..40_usize, count in awkward(), others in awkward(), seed: u64,
    ) {
        // Rounded to single precision, and with zeros, which the chi-squared term divides by.
        let data = |count, seed| {
            uniform(features, count, seed).cast::<f32>().map(|it| if it < 0.2 { 0.0 } else { it.wide() })
        };
        let data = [&data(count, seed), &data(others, !seed)];
        let (gaussian, cubic) = (Gaussian::with_width(3.0), Polynomial::new(3).gamma(0.5).offset(1.0));
        matches(Linear, LINEAR, data);
        matches(gaussian, GAUSSIAN, data);
        matches(cubic, CUBIC, data);
        matches(Polynomial::new(4), |x, y| LINEAR(x, y).powi(4), data);
        matches(Laplacian::with_gamma(0.25), |x, y| (-total(x, y, |a, b| (a - b).abs()) / 4.0).exp(), data);
        matches(
            ChiSquared::with_width(2.0),
            |x, y| (-total(x, y, |a, b| if a + b > 0.0 { (a - b).powi(2) / (a + b) } else { 0.0 }) / 2.0).exp(),
            data,
        );
        matches(Intersection, |x, y| total(x, y, f64::min), data);
        matches(Sum(gaussian, Linear), |x, y| GAUSSIAN(x, y) + LINEAR(x, y), data);
        matches(Product(gaussian, cubic), |x, y| GAUSSIAN(x, y) * CUBIC(x, y), data);
        matches(Normalised(cubic), |x, y| CUBIC(x, y) / (CUBIC(x, x) * CUBIC(y, y)).sqrt(), data);
    }

    #[test]
    fn the_fast_exponential_is_accurate(x in -700.0..700.0_f64) {
        prop_assert!((x.fast_exp() / x.exp() - 1.0).abs() < 4.0 * f64::EPSILON);
        let x = (x / 9.0) as f32;
        prop_assert!((x.fast_exp() / x.exp() - 1.0).abs() < 4.0 * f32::EPSILON);
    }
}

#[test]
fn the_fast_exponential_has_exact_ends() {
    assert_eq!(
        [0.0_f64.fast_exp(), (-1e300_f64).fast_exp(), f64::NEG_INFINITY.fast_exp()],
        [1.0, 0.0, 0.0]
    );
}

#[test]
fn one_thread_and_two_give_the_same_bits() {
    let x = uniform(40, 700, 1);
    let [one, two] = [1, 2].map(|count| on_threads(count, || gram(&Gaussian::default(), &x)));
    assert_eq!(one, two);
}

fn far_from_the_origin<T: Real>(offset: f64) {
    for features in [1, 20] {
        // The third point keeps the mean away from the first two.
        for points in [&[offset, offset + 1.0][..], &[offset, offset + 1.0, -offset]] {
            let value = |row, column: usize| T::of(if row == 0 { points[column] } else { 0.0 });
            let x = DMatrix::from_fn(features, points.len(), value);
            let kernel = Gaussian::with_width(1.0);
            for matrix in [gram(&kernel, &x).unwrap(), cross_gram(&kernel, &x, &x).unwrap()] {
                assert!((matrix[(0, 1)].wide() - (-1.0_f64).exp()).abs() < 4.0 * T::EPSILON.wide());
                assert!(matrix.diagonal().iter().all(|&value| value == T::ONE));
            }
        }
    }
}

#[test]
fn points_far_from_the_origin_keep_their_digits() {
    far_from_the_origin::<f64>(1e8);
    far_from_the_origin::<f32>(1e4);
}

#[test]
fn a_very_narrow_gaussian_gives_the_identity() {
    let x = uniform(30, 200, 2);
    let matrix = cross_gram(&Gaussian::with_width(1e-20), &x, &x).unwrap();
    assert_eq!(matrix, DMatrix::identity(200, 200));
}

#[test]
fn an_open_width_follows_the_scale_of_the_data() {
    let x = DMatrix::from_row_slice(1, 2, &[0.0, 2.0]);
    assert_eq!(Gaussian::default().fit(x.whole()).unwrap().width, Some(2.0));
    let x = uniform(20, 50, 3);
    let large = &x * 1e6;
    assert!(
        (gram(&Gaussian::default(), &x).unwrap() - gram(&Gaussian::default(), &large).unwrap())
            .amax()
            < 1e-12
    );
    assert!(
        (gram(&Laplacian::default(), &x).unwrap() - gram(&Laplacian::default(), &large).unwrap())
            .amax()
            < 1e-12
    );
    let equal = DMatrix::from_element(3, 4, 0.1);
    assert_eq!(gram(&Gaussian::default(), &equal).unwrap(), DMatrix::from_element(4, 4, 1.0));
}

#[test]
fn a_precomputed_matrix_stands_in_for_its_kernel() {
    let (x, y, kernel) = (uniform(5, 210, 4), uniform(5, 9, 5), Gaussian::with_width(1.0));
    let (own, cross) = (gram(&kernel, &x).unwrap(), cross_gram(&kernel, &x, &y).unwrap());
    let training = Precomputed::training(&own).unwrap();
    let unseen = Precomputed::unseen(&cross, &[1.0; 9]).unwrap();
    assert_eq!(gram(&Precomputed, &training).unwrap(), own);
    let some = [200, 3, 77];
    assert_eq!(
        cross_gram(&Precomputed, &training.gather(&some), &unseen).unwrap(),
        cross.select_rows(&some)
    );
    assert!(message(gram(&Precomputed, &unseen)).contains("Precomputed::training"));
    assert!(message(Precomputed::training(&uniform(3, 3, 6))).contains("not symmetric"));
}

#[test]
fn a_blank_sample_stays_zero_under_normalising() {
    let x = DMatrix::from_column_slice(2, 2, &[0.0, 0.0, 1.0, 2.0]);
    assert_eq!(gram(&Normalised(Polynomial::new(4)), &x).unwrap().as_slice(), [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn bad_input_is_refused_by_name() {
    let row = |values: &[f64]| DMatrix::from_row_slice(1, values.len(), values);
    let good = row(&[1.0, 2.0]);
    for (found, wanted) in [
        (gram(&Linear, &row(&[1.0, f64::NAN])), "NaN at row 0, column 1"),
        (gram(&Linear, &row(&[f64::INFINITY])), "inf at row 0, column 0"),
        (gram(&Linear, &row(&[1e200])), "rescale"),
        (gram(&Polynomial::new(9), &row(&[1e100])), "not finite"),
        (gram(&Linear, &row(&[])), "empty"),
        (
            cross_gram(&Linear, &good, &DMatrix::zeros(2, 1)),
            "expected 1 features per sample, found 2",
        ),
        (gram(&Gaussian::with_width(0.0), &good), "width"),
        (gram(&Polynomial::new(0), &good), "degree is 0"),
        (gram(&Polynomial::new(2).offset(-1.0), &good), "offset is -1"),
        (gram(&ChiSquared::default(), &row(&[1.0, -1.0])), "non-negative"),
        (cross_gram(&Intersection, &good, &row(&[-1.0])), "non-negative"),
    ] {
        let found = message(found);
        assert!(found.contains(wanted), "{found}");
    }
}

#[test]
fn an_expansion_projects_batches_of_any_length() {
    let (x, weights) = (uniform(300, 900, 1), uniform(900, 5, 2));
    let basis = Basis::new(&Gaussian::default(), x).unwrap();
    for count in [1, 40, 400] {
        let others = uniform(300, count, 3);
        let cross = basis.cross(&others);
        let plain = Expansion::new(basis.clone(), None).unwrap();
        assert!((plain.project(&others).unwrap() - &cross).amax() < 1e-14);
        let combined = plain.combined(weights.clone()).unwrap();
        assert!((combined.project(&others).unwrap() - weights.transpose() * cross).amax() < 1e-12);
    }
}

#[test]
fn few_long_samples_match_the_formula_and_are_still_checked() {
    let near = uniform(1031, 33, 0).map(|it| (it as f32 / 16.0).wide());
    let data = [&near, &near.columns(3, 1).into_owned()];
    matches(Linear, LINEAR, data);
    matches(Gaussian::with_width(3.0), GAUSSIAN, data);
    matches(Polynomial::new(3).gamma(0.5).offset(1.0), CUBIC, data);

    let gaussian = |x: &DMatrix<f64>| gram(&Gaussian::with_width(3.0), x);
    let moved = gaussian(&near.add_scalar(1e6)).unwrap();
    assert!((moved - gaussian(&near).unwrap()).amax() < 1e-9);
    let mut damaged = near.clone();
    damaged[(1000, 7)] = f64::NAN;
    assert!(matches!(gaussian(&damaged), Err(Error::NotFinite { row: 1000, column: 7, .. })));
    assert!(matches!(gram(&Polynomial::new(64), &(near * 1e9)), Err(Error::OutOfRange { .. })));
}
