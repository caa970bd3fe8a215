//! The decision rules of section 5, on the atoms' responses to a sample.

use std::ops::Range;

use kernel_core::{Columns, ColumnsMut, DMatrix, Real, Result, ViewMut, check};
use serde::{Deserialize, Serialize};
use sparse_pursuit::{AtomGram, Code, Pursuit, Solver};

use crate::ReadOut;

/// How a sample's class is decided. Under the paper's rules, a class's score is minus the quantity
/// that they minimise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// Case 1, Eq. 29-31: code the sample over each class's atoms, and take the least residual.
    PerClass,
    /// Case 2, Eq. 32-34: code it once over all atoms, and take the class whose part of the code
    /// leaves the least residual, less `eta` times that part's share of the code's l1 norm.
    Joint {
        /// η, at least 0. The paper has 0.5, for samples of unit length in feature space.
        eta: f64,
    },
    /// Beyond the paper: a ridge regression on the responses, whose scores are calibrated logits.
    Ridge(ReadOut),
}

impl Rule {
    /// The paper's η.
    pub const ETA: f64 = 0.5;

    /// The rule for classes of these sizes: [`PerClass`](Self::PerClass) if each has 40 samples,
    /// and otherwise [`Joint`](Self::Joint), under which a small class is at no disadvantage.
    pub fn for_sizes(sizes: &[usize]) -> Self {
        if sizes.iter().all(|&size| size >= 40) {
            Self::PerClass
        } else {
            Self::Joint { eta: Self::ETA }
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        match *self {
            Self::PerClass => Ok(()),
            Self::Joint { eta } => check::non_negative("eta", eta),
            Self::Ridge(read_out) => read_out.validate(),
        }
    }
}

/// Eq. 29, for a batch.
pub(crate) fn per_class_scores<T: Real>(
    pursuit: Pursuit,
    classes: &[Range<usize>],
    grams: &[AtomGram<T>],
    (responses, lengths): (DMatrix<T>, Vec<T>),
    mut scores: ViewMut<T>,
) -> Result<()> {
    for (class, (atoms, gram)) in classes.iter().zip(grams).enumerate() {
        let mut solver = Solver::new(pursuit.into(), gram.count())?;
        for (sample, &length) in lengths.iter().enumerate() {
            scores[(class, sample)] =
                -solver.residual(gram, &responses.col(sample)[atoms.clone()], length)?;
        }
    }
    Ok(())
}

/// Eq. 32-34, for a batch.
pub(crate) fn joint_scores<T: Real>(
    (pursuit, eta): (Pursuit, T),
    classes: &[Range<usize>],
    (gram, prepared): (&DMatrix<T>, &AtomGram<T>),
    (responses, lengths): (DMatrix<T>, Vec<T>),
    mut scores: ViewMut<T>,
) -> Result<()> {
    let mut solver = Solver::new(pursuit.into(), prepared.count())?;
    for (sample, &length) in lengths.iter().enumerate() {
        let (responses, scores) = (responses.col(sample), scores.col_mut(sample));
        let Code { atoms, weights, .. } = solver.code(prepared, responses, length)?;
        let class_of = |atom: usize| classes.partition_point(|class| class.end <= atom);
        let mut terms: Vec<_> =
            atoms.into_iter().zip(weights).map(|(atom, it)| (class_of(atom), atom, it)).collect();
        terms.sort_by_key(|term| term.0);
        let total: T = terms.iter().map(|term| term.2.abs()).sum();

        scores.fill(-length);
        for own in terms.chunk_by(|a, b| a.0 == b.0) {
            let (mut squared, mut share) = (length * length, T::ZERO);
            for &(_, atom, weight) in own {
                let overlap: T = own.iter().map(|&(_, other, it)| it * gram[(other, atom)]).sum();
                squared += weight * (overlap - responses[atom] - responses[atom]);
                share += weight.abs() / total;
            }
            scores[own[0].0] = eta * share - squared.max(T::ZERO).sqrt();
        }
    }
    Ok(())
}
