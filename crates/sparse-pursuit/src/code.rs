//! What a coder returns.

use kernel_core::{DMatrix, Real};

/// Why a coder stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It has as many atoms as were allowed.
    AtomCount,
    /// The residual is within the tolerance.
    Tolerance,
    /// No atom could help: those left are orthogonal to the residual, or in the chosen span.
    NoAtomHelps,
    /// The lasso's duality gap is within its bound.
    Gap,
    /// Rounding hides whether an atom could help. Use `f64`, or bring the features to like sizes.
    Precision,
}

/// The sparse code of one signal.
#[derive(Clone, Debug, PartialEq)]
pub struct Code<T> {
    /// The chosen atoms. Under OMP they stand in the order in which they were chosen.
    pub atoms: Vec<usize>,
    /// The weight of each chosen atom.
    pub weights: Vec<T>,
    /// The length of the signal less its reconstruction.
    pub residual: T,
    /// Why no further atom was chosen.
    pub stop: Stop,
}

impl<T: Real> Code<T> {
    pub(crate) fn empty(residual: T, stop: Stop) -> Self {
        Self { atoms: Vec::new(), weights: Vec::new(), residual, stop }
    }

    /// Each chosen atom with its weight.
    pub fn terms(&self) -> impl Iterator<Item = (usize, T)> + Clone {
        self.atoms.iter().copied().zip(self.weights.iter().copied())
    }

    /// The weights of all `count` atoms, zeros included.
    pub fn dense(&self, count: usize) -> Vec<T> {
        let mut dense = vec![T::ZERO; count];
        for (atom, weight) in self.terms().filter(|it| it.0 < count) {
            dense[atom] = weight;
        }
        dense
    }
}

/// The codes of signals that share their atoms.
#[derive(Clone, Debug, PartialEq)]
pub struct JointCode<T: Real> {
    /// The atoms, in the order in which they were chosen.
    pub atoms: Vec<usize>,
    /// A row for each signal, and a column for each chosen atom.
    pub weights: DMatrix<T>,
    /// The length of each signal's residual.
    pub residuals: Vec<T>,
    /// Why no further atom was chosen.
    pub stop: Stop,
}
