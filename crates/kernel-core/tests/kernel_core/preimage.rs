use kernel_core::{
    Basis, ChiSquared, Columns, DMatrix, Expansion, Gaussian, Kernel, Laplacian, Linear,
    Polynomial, Precomputed, Preimages, WaveletKernel, preimages,
};

use crate::support::uniform;

fn expansion<K: Kernel<f64>>(
    kernel: K,
    samples: &DMatrix<f64>,
    weights: DMatrix<f64>,
) -> Expansion<f64, K> {
    Expansion::new(Basis::new(&kernel, samples.clone()).unwrap(), Some(weights)).unwrap()
}

/// ‖Φ(z) − Ψ‖² − ‖Ψ‖², for the vector Ψ with this index.
fn cost<K: Kernel<f64>>(vectors: &Expansion<f64, K>, index: usize, z: &[f64]) -> f64 {
    let products = vectors.project(&DMatrix::from_column_slice(z.len(), 1, z)).unwrap();
    vectors.basis().kernel().diagonal(z) - 2.0 * products[index]
}

#[test]
fn linear_preimages_are_exact() {
    let (samples, weights) = (uniform(4, 9, 0), uniform(9, 70, 1));
    let found = preimages(&expansion(Linear, &samples, weights.clone())).unwrap();
    assert!((found - samples * weights).amax() < 1e-14);
}

#[test]
fn the_image_of_a_sample_leads_back_to_it() {
    fn check(kernel: impl Kernel<f64>) {
        let samples = uniform(3, 70, 2).add_scalar(1.0);
        let found = preimages(&expansion(kernel, &samples, DMatrix::identity(70, 70))).unwrap();
        assert!((found - samples).amax() < 1e-7);
    }
    check(Gaussian::default());
    check(Polynomial::new(3).offset(1.0));
    check(ChiSquared::default());
    check(WaveletKernel::default());
}

#[test]
fn smooth_preimages_are_local_minima_that_beat_every_sample() {
    fn check(kernel: impl Kernel<f64>) {
        let samples = uniform(3, 40, 3);
        let vectors = expansion(kernel, &samples, uniform(40, 6, 4).add_scalar(0.6) / 20.0);
        let found = preimages(&vectors).unwrap();
        let nudges = uniform(3, 20, 5) * 1e-4;
        for index in 0..6 {
            let least = cost(&vectors, index, found.col(index));
            let nearby = nudges.column_iter().map(|nudge| nudge + found.column(index));
            for rival in nearby.chain(samples.column_iter().map(|sample| sample.into_owned())) {
                assert!(least <= cost(&vectors, index, rival.as_slice()));
            }
        }
    }
    check(Gaussian::with_width(1.0));
    check(Polynomial::new(4));
    check(Polynomial::new(3).gamma(0.5).offset(1.0));
}

#[test]
fn a_scaled_image_leaves_the_samples_under_a_polynomial() {
    let samples = uniform(5, 1, 6);
    let vectors = expansion(Polynomial::new(3), &samples, DMatrix::from_element(1, 1, 8.0));
    assert!((preimages(&vectors).unwrap() - samples * 2.0).amax() < 1e-6);
}

#[test]
fn any_kernel_interpolates_between_samples() {
    let samples = DMatrix::from_row_slice(1, 3, &[0.0, 1.0, 9.0]);
    let blend = DMatrix::from_column_slice(3, 1, &[0.25, 0.75, 0.0]);
    let found = preimages(&expansion(Laplacian::default(), &samples, blend)).unwrap();
    assert!((found[0] - 0.75).abs() < 1e-12);
}

#[test]
fn hopeless_vectors_give_finite_points_and_bad_input_an_error() {
    let samples = uniform(2, 5, 7);
    for weight in [0.0, -1.0, 1e100] {
        let weights = DMatrix::from_element(5, 1, weight);
        let gaussian = preimages(&expansion(Gaussian::with_width(1e-9), &samples, weights.clone()));
        let polynomial = preimages(&expansion(Polynomial::new(4), &samples, weights));
        assert!(gaussian.unwrap().iter().chain(&polynomial.unwrap()).all(|x| x.is_finite()));
    }
    let finder = Preimages::new(&expansion(Linear, &samples, uniform(5, 2, 8))).unwrap();
    assert!(finder.find(&uniform(3, 1, 9)).is_err());
    let stand_ins = Precomputed::training(&DMatrix::identity(2, 2)).unwrap();
    assert!(preimages(&expansion(Precomputed, &stand_ins, uniform(2, 1, 9))).is_err());
}
