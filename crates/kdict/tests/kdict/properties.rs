use kdict::*;
use kernel_core::{Columns, cross_gram, gram};
use proptest::prelude::*;

use crate::paper::{self, Matrix};
use crate::support::{blobs, cases};

fn pools() -> impl Strategy<Value = Pool> {
    prop::sample::select(vec![Pool::Own, Pool::Shared])
}

fn side_by_side(parts: &[Matrix]) -> Matrix {
    Matrix::from_columns(&parts.iter().flat_map(|it| it.column_iter()).collect::<Vec<_>>())
}

fn nldd_follows_the_paper(kernel: impl Kernel<f64>, settings: &paper::Settings) {
    let (x, labels) = blobs(14, &[12, 7, 10], 0.6, settings.seed);
    let (unseen, _) = blobs(14, &[2, 2, 2], 0.6, !settings.seed);
    let (k, cross) = (gram(&kernel, &x).unwrap(), cross_gram(&kernel, &x, &unseen).unwrap());
    let (atoms, history) = paper::nldd(&k, &labels, settings);
    let a = side_by_side(&atoms);
    let nldd = Nldd::new(kernel.clone())
        .atoms_per_class(settings.atoms)
        .fisher(settings.fisher)
        .coherence(settings.coherence)
        .pool(settings.pool)
        .iterations(settings.iterations)
        .seed(settings.seed)
        .sparsity(2);
    let per_class = nldd.clone().rule(Rule::PerClass).fit(&x, &labels).unwrap();
    let joint = nldd.rule(Rule::Joint { eta: 0.5 }).fit(&x, &labels).unwrap();

    assert!((per_class.dictionary().responses(&x).unwrap() - a.transpose() * &k).amax() < 1e-8);
    assert_eq!([per_class.history().len(), history.len()], [settings.iterations; 2]);
    for (ours, theirs) in per_class.history().iter().zip(&history) {
        let terms = |it: &Objective| [it.reconstruction, it.fisher, it.coherence];
        let close = terms(ours).iter().zip(terms(theirs)).all(|(a, b)| (a - b).abs() < 1e-8);
        assert!(close, "{ours:?} against {theirs:?}");
    }
    let scores = [&per_class, &joint].map(|model| model.scores(&unseen).unwrap());
    for sample in 0..unseen.ncols() {
        let (column, own) = (cross.gather(&[sample]), kernel.diagonal(unseen.col(sample)));
        let whole = paper::kernel_omp(&k, &a, &column, 2);
        for (class, atoms) in atoms.iter().enumerate() {
            let case_1 = paper::residual(
                &k,
                &column,
                own,
                &(atoms * paper::kernel_omp(&k, atoms, &column, 2)),
            );
            assert!((scores[0][(class, sample)] + case_1).abs() < 1e-8);
            // In a shared pool two classes may hold one atom, and a tie decides whose it is.
            if settings.pool == Pool::Own {
                let part = whole.rows(class * settings.atoms, settings.atoms);
                let share = part.abs().sum() / whole.abs().sum();
                let case_2 = paper::residual(&k, &column, own, &(atoms * part)) - 0.5 * share;
                assert!((scores[1][(class, sample)] + case_2).abs() < 1e-8);
            }
        }
    }
}

fn ksvd_follows_the_paper(kernel: impl Kernel<f64>, seed: u64) {
    let (x, _) = blobs(9, &[15, 15], 0.6, seed);
    let k = gram(&kernel, &x).unwrap();
    let mut a = paper::first_atoms(&k, &(0..30).collect::<Vec<_>>(), 6, seed, 0);
    let model = KSvd::new(kernel).atoms(6).sparsity(3).iterations(3).seed(seed).fit(&x).unwrap();
    for &found in model.history() {
        let codes: Vec<_> =
            (0..30).map(|i| paper::kernel_omp(&k, &a, &k.gather(&[i]), 3)).collect();
        let mut codes = side_by_side(&codes);
        assert!((paper::error(&k, &a, &codes) - found).abs() < 1e-8);
        paper::update(&k, &mut a, &mut codes);
    }
    assert!((model.dictionary().responses(&x).unwrap() - a.transpose() * &k).amax() < 1e-8);
    assert!((model.gram() - a.transpose() * &k * &a).amax() < 1e-8);
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn nldd_equals_the_transcription(
        atoms in 2..5_usize, fisher in 0.0..30.0, coherence in 0.0..5.0, pool in pools(), seed: u64,
    ) {
        let settings = paper::Settings { atoms, fisher, coherence, pool, iterations: 3, seed };
        nldd_follows_the_paper(Gaussian::with_width(4.0), &settings);
        nldd_follows_the_paper(Polynomial::new(2).gamma(0.5), &settings);
        nldd_follows_the_paper(Linear, &settings);
    }

    #[test]
    fn ksvd_equals_the_transcription(seed: u64) {
        ksvd_follows_the_paper(Gaussian::with_width(4.0), seed);
        ksvd_follows_the_paper(Linear, seed);
    }

    /// With all atoms in every code, or one, pursuit is optimal: only the update could do harm.
    #[test]
    fn an_update_never_raises_the_error(sparsity in prop::sample::select(vec![1, 8]), seed: u64) {
        let (x, _) = blobs(10, &[30, 30], 0.8, seed);
        let model = KSvd::new(Gaussian::default()).atoms(8).sparsity(sparsity).seed(seed).fit(&x).unwrap();
        prop_assert!(model.history().is_sorted_by(|before, after| *after <= before * (1.0 + 1e-12)));
        prop_assert!(model.history()[9] < model.history()[0]);
        let lengths = model.dictionary().gram().unwrap().diagonal();
        prop_assert!(lengths.iter().all(|length| (length - 1.0).abs() < 1e-12));
    }

    #[test]
    fn all_samples_as_landmarks_equal_the_exact_fit(pool in pools(), seed: u64) {
        let ((x, labels), (unseen, _)) = (blobs(6, &[45, 40], 0.8, seed), blobs(6, &[5, 5], 0.8, !seed));
        let [exact, landmarks] = [Route::Exact, Route::Landmarks(Landmarks::new(85))].map(|route| {
            let nldd = Nldd::new(Gaussian::default()).atoms_per_class(9).pool(pool).route(route);
            let ksvd = KSvd::new(Gaussian::default()).atoms(9).sparsity(2).route(route);
            [nldd.fit(&x, &labels).unwrap(), ksvd.fit_classes(&x, &labels).unwrap()]
        });
        for (exact, landmarks) in exact.iter().zip(&landmarks) {
            prop_assert_eq!(exact.dictionary().landmarks(), None);
            prop_assert_eq!(landmarks.dictionary().landmarks(), Some(85));
            prop_assert!((exact.scores(&unseen).unwrap() - landmarks.scores(&unseen).unwrap()).amax() < 1e-7);
        }
    }
}

#[test]
fn one_thread_and_two_agree() {
    let (x, labels) = blobs(20, &[250, 200, 210], 0.8, 1);
    let [one, two] = [1, 2].map(|count| {
        rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(|| {
            let nldd = Nldd::new(Gaussian::default()).atoms_per_class(40).fit(&x, &labels);
            let ksvd = KSvd::new(Gaussian::default()).atoms(40).fit_classes(&x, &labels);
            [nldd, ksvd].map(|model| model.unwrap().scores(&x).unwrap())
        })
    });
    assert_eq!(one, two);
}

#[test]
fn plain_vectors_equal_the_kernel_form() {
    // Long signals have their residuals in several shares, and many signals have their weights held.
    for (features, size) in [(600, 70), (20, 450)] {
        let (x, _) = blobs(features, &[size, size + 1], 0.8, 1);
        let linear = KSvd::new(Linear).atoms(8).sparsity(5).iterations(3).fit(&x).unwrap();
        let kernel =
            KSvd::new(Polynomial::new(1)).atoms(8).sparsity(5).iterations(3).fit(&x).unwrap();
        let responses = [linear.dictionary().responses(&x), kernel.dictionary().responses(&x)];
        let [linear, kernel] = responses.map(Result::unwrap);
        assert!((linear - kernel).amax() < 1e-9);
    }
}

#[test]
fn a_long_fit_keeps_its_atoms_at_unit_length() {
    // A smooth kernel in the plane is all but singular, which is where rounding builds up.
    let (x, _) = blobs(2, &[150, 150], 0.8, 1);
    let ksvd = KSvd::new(Gaussian::default()).atoms(30).sparsity(4).iterations(100);
    let (wide, narrow) = (ksvd.fit(&x).unwrap(), ksvd.fit(&x.clone().cast::<f32>()).unwrap());
    assert!((wide.dictionary().gram().unwrap() - wide.gram()).amax() < 1e-9);
    assert!((narrow.dictionary().gram().unwrap() - narrow.gram()).amax() < 1e-3);
}

#[test]
fn a_precomputed_matrix_gives_the_same_scores() {
    let ((x, labels), (unseen, _)) = (blobs(5, &[20, 20], 0.8, 1), blobs(5, &[3, 3], 0.8, 2));
    let kernel = Gaussian::with_width(2.0);
    let training = Precomputed::training(&gram(&kernel, &x).unwrap()).unwrap();
    let given = Precomputed::unseen(&cross_gram(&kernel, &x, &unseen).unwrap(), &[1.0; 6]).unwrap();
    let direct = Nldd::new(kernel).atoms_per_class(8).fit(&x, &labels).unwrap();
    let looked_up = Nldd::new(Precomputed).atoms_per_class(8).fit(&training, &labels).unwrap();
    assert!((direct.scores(&unseen).unwrap() - looked_up.scores(&given).unwrap()).amax() < 1e-10);
}
