//! Algorithms 1 to 3 and the decision rules as printed, with the slips corrected and nothing tuned.

use kdict::{DMatrix, Objective, Pool};
use kernel_core::random::{shuffled, stream};

pub type Matrix = DMatrix<f64>;

/// Each class's samples.
pub fn members(labels: &[usize]) -> Vec<Vec<usize>> {
    let of = |class| (0..labels.len()).filter(|&i| labels[i] == class).collect();
    (0..=*labels.iter().max().unwrap()).map(of).collect()
}

/// Step 1: A, with a column for each of `count` random samples of a class.
pub fn first_atoms(k: &Matrix, own: &[usize], count: usize, seed: u64, class: usize) -> Matrix {
    let order = shuffled(own.len(), &mut stream(seed, class as u64));
    let value = |row, atom: usize| f64::from(row == own[order[atom]]) / k[(row, row)].sqrt();
    Matrix::from_fn(k.nrows(), count.min(own.len()), value)
}

/// S_b − S_w, Eq. 8 and 9.
fn scatter_difference(k: &Matrix, classes: &[Vec<usize>]) -> Matrix {
    let mut difference = Matrix::zeros(k.nrows(), k.nrows());
    for own in classes {
        let mean = k.select_columns(own).column_mean();
        let offset = &mean - k.column_mean();
        difference += own.len() as f64 * &offset * offset.transpose();
        for &i in own {
            difference -= (k.column(i) - &mean) * (k.column(i) - &mean).transpose();
        }
    }
    difference / k.nrows() as f64
}

/// Eq. 23, as rows of a full code matrix. `columns` holds K(X, x) for each signal.
fn weights(k: &Matrix, a: &Matrix, chosen: &[usize], columns: &Matrix) -> Matrix {
    let some = a.select_columns(chosen);
    let reduced =
        (some.transpose() * k * &some).try_inverse().unwrap() * some.transpose() * columns;
    // A chosen atom counts as used by Algorithm 2, even where rounding makes its weight exactly 0.
    let reduced = reduced.map(|weight| if weight == 0.0 { f64::MIN_POSITIVE } else { weight });
    let mut full = Matrix::zeros(a.ncols(), columns.ncols());
    chosen.iter().enumerate().for_each(|(place, &atom)| full.set_row(atom, &reduced.row(place)));
    full
}

fn best(open: impl Iterator<Item = usize>, score: impl Fn(usize) -> f64) -> usize {
    open.map(|atom| (score(atom), atom)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

/// Kernel OMP of the signal whose K(X, x) is `column`.
pub fn kernel_omp(k: &Matrix, a: &Matrix, column: &Matrix, sparsity: usize) -> Matrix {
    let (mut chosen, mut code) = (Vec::new(), Matrix::zeros(a.ncols(), 1));
    for _ in 0..sparsity.min(a.ncols()) {
        let correlations = a.transpose() * (column - k * a * &code);
        if correlations.amax() < 1e-12 {
            break;
        }
        chosen.push(best((0..a.ncols()).filter(|it| !chosen.contains(it)), |it| {
            correlations[it].abs()
        }));
        code = weights(k, a, &chosen, column);
    }
    code
}

/// ‖Φ(X) − Φ(X)AΓ‖².
pub fn error(k: &Matrix, a: &Matrix, codes: &Matrix) -> f64 {
    let rest = Matrix::identity(k.nrows(), k.nrows()) - a * codes;
    (rest.transpose() * k * rest).trace()
}

/// Algorithm 2, through Eq. 26 and 28.
pub fn update(k: &Matrix, a: &mut Matrix, codes: &mut Matrix) {
    for atom in 0..a.ncols() {
        let users: Vec<usize> = (0..k.nrows()).filter(|&i| codes[(atom, i)] != 0.0).collect();
        if users.is_empty() {
            continue;
        }
        let others = &*a * &*codes - a.column(atom) * codes.row(atom);
        let e = (Matrix::identity(k.nrows(), k.nrows()) - others).select_columns(&users);
        let direction = &e * codes.row(atom).select_columns(&users).transpose();
        a.set_column(atom, &(&direction / direction.dot(&(k * &direction)).sqrt()));
        let row = e.transpose() * k * a.column(atom);
        users.iter().zip(&row).for_each(|(&i, &weight)| codes[(atom, i)] = weight);
    }
}

pub struct Settings {
    pub atoms: usize,
    pub fisher: f64,
    pub coherence: f64,
    pub pool: Pool,
    pub iterations: usize,
    pub seed: u64,
}

/// Algorithm 3: each class's A, and the objective after each iteration.
pub fn nldd(k: &Matrix, labels: &[usize], settings: &Settings) -> (Vec<Matrix>, Vec<Objective>) {
    let (classes, own_pool) = (members(labels), settings.pool == Pool::Own);
    let scatter = scatter_difference(k, &classes);
    let (mut columns, mut owners) = (Vec::new(), Vec::new());
    for (class, own) in classes.iter().enumerate() {
        let count = if own_pool { 2 * settings.atoms } else { settings.atoms };
        let atoms = first_atoms(k, own, count, settings.seed, class);
        columns.extend(atoms.column_iter().map(|it| it.into_owned()));
        owners.resize(columns.len(), class);
    }
    let mut a = Matrix::from_columns(&columns);
    let owned = |class| (0..owners.len()).filter(|&atom| owners[atom] == class).collect();
    let mut chosen: Vec<Vec<usize>> = (0..classes.len()).map(owned).collect();
    let mut history = Vec::new();
    let fisher = |a: &Matrix| (a.transpose() * &scatter * a).diagonal();
    let others = |a: &Matrix, chosen: &[Vec<usize>], class: usize, atom: usize| -> Vec<f64> {
        let others = chosen.iter().enumerate().filter(|it| it.0 != class).flat_map(|it| it.1);
        others.map(|&other| a.column(other).dot(&(k * a.column(atom))).powi(2)).collect()
    };

    for _ in 0..settings.iterations {
        // Algorithm 1.
        let (held, separations) = (chosen, fisher(&a));
        let mut codes = Matrix::zeros(a.ncols(), k.nrows());
        chosen = vec![Vec::new(); classes.len()];
        for _ in 0..settings.atoms {
            for (class, own) in classes.iter().enumerate() {
                let correlations = a.transpose() * (k - k * &a * &codes).select_columns(own);
                let open =
                    |it: &usize| !chosen[class].contains(it) && (!own_pool || owners[*it] == class);
                let atom = best((0..a.ncols()).filter(open), |atom| {
                    let squares = others(&a, if own_pool { &held } else { &chosen }, class, atom);
                    let divisor = if own_pool { squares.len().max(1) as f64 } else { 1.0 };
                    correlations.row(atom).abs().sum() + settings.fisher * separations[atom]
                        - settings.coherence * squares.iter().sum::<f64>() / divisor
                });
                chosen[class].push(atom);
                let own_codes = weights(k, &a, &chosen[class], &k.select_columns(own));
                own.iter()
                    .enumerate()
                    .for_each(|(place, &i)| codes.set_column(i, &own_codes.column(place)));
            }
        }
        update(k, &mut a, &mut codes);
        let pairs = || {
            chosen
                .iter()
                .enumerate()
                .flat_map(|(class, own)| own.iter().map(move |&it| (class, it)))
        };
        history.push(Objective {
            reconstruction: error(k, &a, &codes),
            fisher: pairs().map(|(_, atom)| fisher(&a)[atom]).sum(),
            coherence: pairs().flat_map(|(class, atom)| others(&a, &chosen, class, atom)).sum(),
        });
    }
    (chosen.iter().map(|own| a.select_columns(own)).collect(), history)
}

/// Eq. 6 and its root, for a signal with K(X, x) = `column` and k(x, x) = `own`.
pub fn residual(k: &Matrix, column: &Matrix, own: f64, combination: &Matrix) -> f64 {
    (own + combination.dot(&(k * combination)) - 2.0 * combination.dot(column)).sqrt()
}
