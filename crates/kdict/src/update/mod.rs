//! The dictionary update: approximate K-SVD (Algorithm 2).

mod averaged;
mod factored;
mod stored;

pub(crate) use averaged::{Averaged, add_products};
pub(crate) use factored::{Factored, Group};
use kernel_core::simd::add_combination;
use kernel_core::{Columns, DMatrix, Real, View, parallel};
use sparse_pursuit::Code;
pub(crate) use stored::Stored;

use crate::space::Atoms;
use crate::training::is_usable;

/// The codes Γ and their error X − AΓ. Eₖ is that error without atom k's part, on the signals that
/// use the atom (Eq. 25 and 26), and γ is the atom's row of weights.
pub(crate) trait CodingError<T: Real>: Send {
    /// Writes Eₖγ, or a positive multiple of it, to `out`.
    fn times_weights(&mut self, atom: usize, atoms: &Atoms<T>, out: &mut Atoms<T>);

    /// Takes note of the `fresh` atom a that is about to replace atom k. An error that refits the
    /// weights sets γ = EₖᵀKa.
    fn replace(&mut self, atom: usize, atoms: &Atoms<T>, fresh: &Atoms<T>);
}

/// How an atom moves.
#[derive(Clone, Copy, Default)]
pub(crate) struct Step {
    /// Whether it is kept free of negative entries.
    pub(crate) non_negative: bool,
    /// How far it goes past its best place, as a share of the way there. Below 1 the error still
    /// never rises. It saves iterations, since the next codes pull the same way again.
    pub(crate) overshoot: f64,
}

impl Step {
    /// Scales the first of `fresh` to unit length, and returns false if it has no length. Under
    /// `non_negative`, negative entries first become zero, which gives the nearest allowed atom.
    fn finish<T: Real>(self, fresh: &mut Atoms<T>) -> bool {
        if self.non_negative {
            fresh.coordinates.apply(|value| *value = value.max(T::ZERO));
        }
        fresh.normalise()
    }
}

/// Lowers the error of Eq. 24 one atom after another: Eq. 27 refits an atom and its weights to the
/// error that the others leave, and Eq. 28 is one alternating step towards its solution.
/// Returns the atoms that moved: those that some signal gives a weight.
pub(crate) fn update_atoms<T: Real>(
    atoms: &mut Atoms<T>,
    mut error: impl CodingError<T>,
    step: Step,
) -> Vec<usize> {
    let mut moved = Vec::new();
    // The steps are short, so they run inside the pool, where sharing one wakes no thread.
    parallel::inside(|| {
        for atom in 0..atoms.count() {
            let mut fresh = atoms.gather(&[atom]);
            error.times_weights(atom, atoms, &mut fresh);
            let mut usable = step.finish(&mut fresh);
            if usable && step.overshoot > 0.0 {
                fresh.move_away(T::of(step.overshoot), atoms, atom);
                usable = step.finish(&mut fresh);
            }
            if usable {
                error.replace(atom, atoms, &fresh);
                atoms.set(atom, &fresh);
                moved.push(atom);
            }
        }
    });
    moved
}

/// The signals, with each missing entry taken from the signal's reconstruction. Those entries then
/// have no error, so an update that lowers the whole error lowers that on the known entries.
pub(crate) fn completed<T: Real>(
    signals: View<T>,
    known: &[bool],
    atoms: &DMatrix<T>,
    codes: &[Code<T>],
) -> DMatrix<T> {
    let rows = signals.nrows();
    let mut whole = DMatrix::zeros(rows, signals.ncols());
    parallel::chunks(whole.as_mut_slice(), (rows, 1), |signal, whole| {
        let known = &known[signal * rows..];
        add_combination(whole, codes[signal].terms().map(|(atom, it)| (it, atoms.col(atom))));
        for ((whole, &known), &value) in whole.iter_mut().zip(known).zip(signals.col(signal)) {
            *whole = if known { value } else { *whole };
        }
    });
    whole
}

/// The signals that have more than rounding left in their residuals, the worst fitted first.
pub(crate) fn worst_fitted<T: Real>(codes: &[Code<T>], lengths: &[T]) -> Vec<usize> {
    let residual = |signal: usize| codes[signal].residual;
    let is_left = |&it: &usize| is_usable(residual(it) - T::of(64.0) * T::EPSILON * lengths[it]);
    let mut worst: Vec<usize> = (0..codes.len()).filter(is_left).collect();
    parallel::sort(&mut worst, &|a, b| residual(b).wide().total_cmp(&residual(a).wide()));
    worst
}
