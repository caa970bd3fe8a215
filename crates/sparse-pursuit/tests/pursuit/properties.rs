use kernel_core::{Basis, Columns, DMatrix, Expansion, Gaussian, Linear, gram, random};
use proptest::prelude::*;
use sparse_pursuit::{Pursuit, Selection, Stop};

use crate::support::{cases, noise, selections};

/// The least-squares weights of `signals` on the `chosen` atoms, and what they leave.
fn project(atoms: &DMatrix<f64>, chosen: &[usize], signals: &DMatrix<f64>) -> [DMatrix<f64>; 2] {
    let atoms = atoms.select_columns(chosen);
    let normal = (atoms.transpose() * &atoms).cholesky().unwrap();
    let weights = normal.solve(&(atoms.transpose() * signals));
    let rest = signals - atoms * &weights;
    [weights, rest]
}

/// SOMP as defined, with a fresh least-squares fit at every step.
fn plain_somp(
    atoms: &DMatrix<f64>,
    signals: &DMatrix<f64>,
    count: usize,
    rule: Selection,
) -> Vec<usize> {
    let (mut chosen, mut rest) = (Vec::new(), signals.clone());
    for _ in 0..count {
        let score = |atom: usize| match rule {
            Selection::Correlation => {
                (rest.transpose() * atoms.column(atom).normalize()).abs().sum()
            }
            Selection::Residual => {
                -project(atoms, &[&chosen[..], &[atom]].concat(), signals)[1].norm()
            }
        };
        let open = (0..atoms.ncols()).filter(|atom| !chosen.contains(atom));
        let best = open.map(|atom| (score(atom), atom)).max_by(|a, b| a.0.total_cmp(&b.0));
        chosen.push(best.unwrap().1);
        [_, rest] = project(atoms, &chosen, signals);
    }
    chosen
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn omp_follows_its_definition(size in 8..140_usize, count in 1..8_usize, rule in selections(), seed: u64) {
        let (atoms, signals) = (noise(12, size, seed), noise(12, 9, !seed));
        let pursuit = Pursuit::atoms(count).selection(rule);
        for (index, code) in pursuit.omp(&atoms, &signals).unwrap().into_iter().enumerate() {
            let signal = signals.gather(&[index]);
            prop_assert_eq!(&code.atoms, &plain_somp(&atoms, &signal, count, rule));
            prop_assert_eq!(&code.atoms, &pursuit.omp_one(&atoms, signal.as_slice()).unwrap().atoms);
            let rest = signal - &atoms * DMatrix::from_vec(size, 1, code.dense(size));
            prop_assert!((atoms.gather(&code.atoms).transpose() * &rest).amax() < 1e-12);
            prop_assert!((rest.norm() - code.residual).abs() < 1e-12);
            prop_assert_eq!(code.stop, Stop::AtomCount);
        }
    }

    #[test]
    fn somp_follows_its_definition(size in 8..80_usize, count in 1..8_usize, rule in selections(), seed: u64) {
        let (atoms, signals) = (noise(12, size, seed), noise(12, 11, !seed));
        let codes = Pursuit::atoms(count).selection(rule).somp_groups(&atoms, &signals, &[4, 7]).unwrap();
        for (code, group) in codes.iter().zip([signals.columns(0, 4), signals.columns(4, 7)]) {
            let group = group.copied();
            prop_assert_eq!(&code.atoms, &plain_somp(&atoms, &group, count, rule));
            let [weights, rest] = project(&atoms, &code.atoms, &group);
            prop_assert!((weights.transpose() - &code.weights).amax() < 1e-10);
            for (rest, residual) in rest.column_iter().zip(&code.residuals) {
                prop_assert!((rest.norm() - residual).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn somp_on_a_long_group_follows_its_definition(rank in 8..14_usize, rule in selections(), seed: u64) {
        let (atoms, signals) = (noise(12, 30, seed), noise(12, rank, !seed) * noise(rank, 70, seed / 2));
        let code = Pursuit::atoms(5).selection(rule).somp(&atoms, &signals).unwrap();
        prop_assert_eq!(&code.atoms, &plain_somp(&atoms, &signals, 5, rule));
        prop_assert!((project(&atoms, &code.atoms, &signals)[0].transpose() - &code.weights).amax() < 1e-10);
    }

    #[test]
    fn omp_recovers_codes_within_the_coherence_bound(rule in selections(), seed: u64) {
        let mut atoms = noise(600, 40, seed);
        atoms.column_iter_mut().for_each(|mut atom| { atom.normalize_mut(); });
        let coherence = (atoms.transpose() * &atoms - DMatrix::identity(40, 40)).amax();
        let count = ((1.0 + 1.0 / coherence) / 2.0).ceil() as usize - 1;
        prop_assert!(count >= 2);
        let mut planted = DMatrix::zeros(40, 1);
        let places = random::shuffled(40, &mut random::stream(seed, 1));
        for (&atom, weight) in places.iter().zip(noise(count, 1, !seed).iter()) {
            planted[atom] = weight + 0.01 * weight.signum();
        }
        let signal = &atoms * &planted;
        let code = Pursuit::atoms(count + 3).selection(rule).omp_one(&atoms, signal.as_slice()).unwrap();
        prop_assert_eq!((code.atoms.len(), code.stop), (count, Stop::NoAtomHelps));
        prop_assert!((DMatrix::from_vec(40, 1, code.dense(40)) - planted).amax() < 1e-12);
    }

    #[test]
    fn the_forms_agree(rule in selections(), tolerance in 0.2..1.5, seed: u64) {
        let (samples, mixing, signal) = (noise(10, 15, seed), noise(15, 30, !seed), noise(10, 1, seed / 2));
        let atoms = &samples * &mixing;
        let expansion = Expansion::new(Basis::new(&Linear, samples).unwrap(), Some(mixing)).unwrap();
        let pursuit = Pursuit::atoms(6).tolerance(tolerance).selection(rule);
        let plain = pursuit.omp_one(&atoms, signal.as_slice()).unwrap();
        let close = |weights: &[f64]| weights.iter().zip(&plain.weights).all(|(a, b)| (a - b).abs() < 1e-10);

        let kernel = pursuit.kernel_omp(&expansion, &signal).unwrap().remove(0);
        prop_assert!(kernel.atoms == plain.atoms && kernel.stop == plain.stop && close(&kernel.weights));
        for joint in [pursuit.somp(&atoms, &signal).unwrap(), pursuit.kernel_somp(&expansion, &signal).unwrap()] {
            prop_assert!(joint.atoms == plain.atoms && joint.stop == plain.stop && close(joint.weights.as_slice()));
            prop_assert!((joint.residuals[0] - plain.residual).abs() < 1e-10);
        }
    }
}

#[test]
fn kernel_omp_is_omp_on_explicit_features() {
    let (points, kernel) = (noise(3, 40, 1), Gaussian::with_width(1.0));
    let features = gram(&kernel, &points).unwrap().cholesky().unwrap().l().transpose();
    let basis = Basis::new(&kernel, points.columns(0, 30).copied()).unwrap();
    let pursuit = Pursuit::atoms(5);
    let implicit =
        pursuit.kernel_omp(&Expansion::new(basis, None).unwrap(), &points.columns(30, 10));
    let explicit = pursuit.omp(&features.columns(0, 30), &features.columns(30, 10));
    for (implicit, explicit) in implicit.unwrap().iter().zip(explicit.unwrap()) {
        assert_eq!(implicit.atoms, explicit.atoms);
        assert!((implicit.residual - explicit.residual).abs() < 1e-10);
    }
}

#[test]
fn threads_give_the_same_bits_and_single_precision_the_same_fit() {
    let (atoms, signals, pursuit) = (noise(30, 100, 1), noise(30, 700, 2), Pursuit::atoms(8));
    let [one, two] = [1, 2].map(|count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| pursuit.omp(&atoms, &signals).unwrap())
    });
    assert_eq!(one, two);
    let narrow = pursuit.omp(&atoms.cast::<f32>(), &signals.cast::<f32>()).unwrap();
    let same =
        one.iter().zip(narrow).filter(|(a, b)| (a.residual - f64::from(b.residual)).abs() < 1e-4);
    assert!(same.count() >= 695);
}
