//! SRC and FDDL.

use bench_suite::methods::{ClassAtoms, Fddl, FddlModel, FddlRule, Src};
use bench_suite::{Contender, Samples};
use kernel_core::DMatrix;
use kernel_core::nalgebra::DVector;

use crate::{clusters, gaussian_matrix};

/// How far `slope`, the smooth part's derivative at `value`, is from balancing λ|value|.
fn violation(value: f64, slope: f64, penalty: f64) -> f64 {
    if value == 0.0 { slope.abs() - penalty } else { (slope + penalty * value.signum()).abs() }
}

/// The minimiser of ‖y − Dx‖² + λ‖x‖₁ + γ‖x − m‖², a coordinate at a time.
fn descend(
    atoms: &DMatrix<f64>,
    y: &DVector<f64>,
    penalty: f64,
    pull: (f64, &[f64]),
) -> DVector<f64> {
    let (mut code, mut residual) = (DVector::<f64>::zeros(atoms.ncols()), y.clone());
    for _ in 0..500 {
        for (index, atom) in atoms.column_iter().enumerate() {
            residual += atom * code[index];
            let target = atom.dot(&residual) + pull.0 * pull.1[index];
            let shrunk = target.signum() * (target.abs() - penalty / 2.0).max(0.0);
            code[index] = shrunk / (atom.norm_squared() + pull.0);
            residual -= atom * code[index];
        }
    }
    code
}

#[test]
fn src_follows_the_class_residuals_of_the_l1_code() {
    let split = clusters(12, &[25, 25, 25], 2.0).draw(6, usize::MAX, 0);
    let predicted =
        Src { penalty: 0.1 }.fit(&split.train, 0).unwrap().predict(&split.test.x).unwrap();
    let atoms = &split.train.x;
    for (y, predicted) in split.test.x.column_iter().zip(predicted) {
        let code = descend(atoms, &y.into(), 0.1, (0.0, &[0.0; 18]));
        let error = |class| (y - atoms.columns(6 * class, 6) * code.rows(6 * class, 6)).norm();
        assert!((0..3).all(|class| error(predicted) < error(class) + 0.01));
    }
}

const FDDL: Fddl = Fddl {
    atoms: 3,
    penalty: 0.05,
    fisher: 0.1,
    iterations: 1,
    rule: FddlRule::Global { penalty: 0.05, weight: 0.3 },
};

/// FDDL's objective without its l1 term, as its paper writes it.
fn smooth_objective(train: &Samples, model: &FddlModel) -> f64 {
    let FddlModel { dictionary: ClassAtoms { atoms, blocks }, codes } = model;
    let (mut residuals, mut within, mut between) = (0.0, 0.0, 0.0);
    for (class, members) in train.members().iter().enumerate() {
        let (samples, own) = (train.x.select_columns(members), codes.select_columns(members));
        residuals += (&samples - atoms * &own).norm_squared();
        for (other, block) in blocks.iter().enumerate() {
            let part = atoms.columns_range(block.clone()) * own.rows_range(block.clone());
            residuals += if other == class { &samples - part } else { part }.norm_squared();
        }
        let mean = own.column_mean();
        within += own.column_iter().map(|code| (code - &mean).norm_squared()).sum::<f64>();
        between += members.len() as f64 * (mean - codes.column_mean()).norm_squared();
    }
    residuals + FDDL.fisher * (within - between + codes.norm_squared())
}

#[test]
fn fddl_lowers_its_objective_in_every_round() {
    let train = clusters(10, &[8, 12, 6], 1.0);
    let objective = |iterations| {
        let model = Fddl { iterations, ..FDDL }.learn(&train, 0).unwrap();
        assert!(model.dictionary.atoms.column_iter().all(|it| (it.norm() - 1.0).abs() < 1e-12));
        smooth_objective(&train, &model) + FDDL.penalty * model.codes.abs().sum()
    };
    let history: Vec<f64> = (0..10).map(objective).collect();
    assert!(history.is_sorted_by(|earlier, later| earlier > later), "{history:?}");
}

#[test]
fn fddl_ends_where_neither_codes_nor_atoms_can_improve() {
    let train = clusters(10, &[8, 12, 6], 1.0);
    let model = Fddl { iterations: 1500, ..FDDL }.learn(&train, 0).unwrap();
    let slope = |nudge: &dyn Fn(&mut FddlModel, f64)| {
        let [ahead, behind] = [1e-5, -1e-5].map(|step| {
            let mut moved = model.clone();
            nudge(&mut moved, step);
            smooth_objective(&train, &moved)
        });
        (ahead - behind) / 2e-5
    };
    for (index, &value) in model.codes.iter().enumerate() {
        let slope = slope(&|model, step| model.codes[index] += step);
        assert!(violation(value, slope, FDDL.penalty) < 1e-3, "code entry {index}");
    }
    for (index, atom) in model.dictionary.atoms.column_iter().enumerate() {
        let gradient = DVector::from_fn(atom.len(), |row, _| {
            slope(&|model, step| model.dictionary.atoms[(row, index)] += step)
        });
        assert!((&gradient - atom * atom.dot(&gradient)).norm() < 1e-3, "atom {index}");
    }
}

#[test]
fn fddl_rules_give_the_costs_of_their_paper() {
    let split = clusters(10, &[10, 10, 10], 1.0).draw(8, 2, 0);
    let dictionary = FDDL.learn(&split.train, 0).unwrap().dictionary;
    let (means, penalty, weight) = (gaussian_matrix(9, 3, 5) * 0.3, 0.05, 0.3);
    let [global, local] =
        [FddlRule::Global { penalty, weight }, FddlRule::Local { penalty, weight }]
            .map(|rule| rule.costs(&dictionary, &means, &split.test.x).unwrap());
    for (sample, y) in split.test.x.column_iter().enumerate() {
        let code = descend(&dictionary.atoms, &y.into(), penalty, (0.0, &[0.0; 9]));
        for (class, mean) in means.column_iter().enumerate() {
            let atoms = dictionary.atoms.columns(3 * class, 3).into_owned();
            let cost = (y - &atoms * code.rows(3 * class, 3)).norm_squared()
                + weight * (&code - mean).norm_squared();
            assert!((global[(class, sample)] - cost).abs() < 0.01);

            let mean = mean.rows(3 * class, 3).into_owned();
            let own = descend(&atoms, &y.into(), penalty, (weight, mean.as_slice()));
            let cost = (y - atoms * &own).norm_squared()
                + penalty * own.abs().sum()
                + weight * (own - mean).norm_squared();
            assert!((local[(class, sample)] - cost).abs() < 1e-4);
        }
    }
}
