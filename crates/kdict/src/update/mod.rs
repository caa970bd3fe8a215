//! The dictionary update: approximate K-SVD (Algorithm 2).

mod factored;
mod stored;

pub(crate) use factored::{Factored, Group};
use kernel_core::Real;
pub(crate) use stored::Stored;

use crate::space::Atoms;

/// The codes Γ and their error X − AΓ. Eₖ is that error without atom k's part, on the signals that
/// use the atom (Eq. 25 and 26), and γ is the atom's row of weights.
pub(crate) trait CodingError<T: Real>: Send {
    /// Writes Eₖγ to `out`.
    fn times_weights(&mut self, atom: usize, atoms: &Atoms<T>, out: &mut Atoms<T>);

    /// Sets γ = EₖᵀKa, for the `fresh` atom a that is about to replace atom k.
    fn refit_weights(&mut self, atom: usize, atoms: &Atoms<T>, fresh: &Atoms<T>);
}

/// Lowers the error of Eq. 24 one atom after another: Eq. 27 refits an atom and its weights to the
/// error that the others leave, and Eq. 28 is one alternating step towards its solution.
/// Returns the atoms that moved: those that some signal gives a weight.
pub(crate) fn update_atoms<T: Real>(
    atoms: &mut Atoms<T>,
    mut error: impl CodingError<T>,
) -> Vec<usize> {
    let mut moved = Vec::new();
    // The steps are short, so they run inside the pool, where sharing one wakes no thread.
    rayon::scope(|_| {
        for atom in 0..atoms.count() {
            let mut fresh = atoms.gather(&[atom]);
            error.times_weights(atom, atoms, &mut fresh);
            if fresh.normalise() {
                error.refit_weights(atom, atoms, &fresh);
                atoms.set(atom, &fresh);
                moved.push(atom);
            }
        }
    });
    moved
}
