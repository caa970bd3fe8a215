//! Sparse-representation classification (Wright, Yang, Ganesh, Sastry and Ma 2009).

use std::ops::Range;

use anyhow::Result;
use kdict::sparse_pursuit::AtomGram;
use kdict::{Coder, Lasso};
use kernel_core::linalg::{multiply_add, product, symmetric_product, zeros};
use kernel_core::preprocess::to_unit_length;
use kernel_core::simd::dot;
use kernel_core::{Columns, ColumnsMut, DMatrix};

use super::{Contender, Fitted, Validated, cheapest, dense};
use crate::Samples;

/// The lasso's duality gap, which is far below the differences between classes.
const GAP: f64 = 1e-3;

/// Codes a sample over all training samples by minimising ‖y − Dx‖² + λ‖x‖₁, and picks the class
/// whose own coefficients leave the least residual.
#[derive(Clone, Copy, Debug)]
pub struct Src {
    /// λ.
    pub penalty: f64,
}

impl Src {
    /// The classifier whose λ is chosen by validation.
    pub fn validated() -> Validated<Self> {
        Validated([0.1, 0.3, 0.01, 0.001].map(|penalty| Self { penalty }).into())
    }
}

impl Contender for Src {
    fn fit(&self, train: &Samples, _seed: u64) -> Result<Fitted> {
        let dictionary = ClassAtoms::from_samples(&train.x, &train.members());
        let (gram, penalty) = (AtomGram::new(&dictionary.gram())?, self.penalty);
        Ok(Fitted::new(format!("λ {}", self.penalty), move |samples| {
            let correlations = product(dictionary.atoms.t(), samples);
            let codes = l1_codes(&gram, &correlations, &energies(samples), penalty)?;
            let errors = dictionary.class_errors(samples, &codes);
            Ok(cheapest(errors.nrows(), errors.ncols(), |class, at| errors[(class, at)]))
        }))
    }
}

/// For each signal y, the x that minimises ‖y − Dx‖² + `penalty` ‖x‖₁, from DᵀD, Dᵀy and ‖y‖².
pub(super) fn l1_codes(
    gram: &AtomGram<f64>,
    correlations: &DMatrix<f64>,
    energies: &[f64],
    penalty: f64,
) -> Result<DMatrix<f64>> {
    let coder = Coder::Lasso(Lasso::new(penalty / 2.0).gap(GAP));
    let codes = coder.encode_gram(gram, energies.len(), &|batch, mut out, lengths| {
        out.assign(&correlations.columns_range(batch.clone()));
        lengths.iter_mut().zip(&energies[batch]).for_each(|(length, it)| *length = it.sqrt());
    })?;
    Ok(dense(&codes, gram.count()))
}

/// The squared length of each column.
pub(super) fn energies(samples: &DMatrix<f64>) -> Vec<f64> {
    (0..samples.ncols()).map(|sample| dot(samples.col(sample), samples.col(sample))).collect()
}

/// A linear dictionary D = [D₁ … D_C].
#[derive(Clone, Debug)]
pub struct ClassAtoms {
    /// A column for each atom.
    pub atoms: DMatrix<f64>,
    /// The atoms of each class.
    pub blocks: Vec<Range<usize>>,
}

impl ClassAtoms {
    /// The `chosen` samples of each class, at unit length.
    pub(super) fn from_samples(samples: &DMatrix<f64>, chosen: &[Vec<usize>]) -> Self {
        let mut atoms = samples.gather(&chosen.concat());
        (0..atoms.ncols()).for_each(|atom| to_unit_length(atoms.col_mut(atom)));
        let blocks = chosen.iter().scan(0, |end, members| {
            *end += members.len();
            Some(*end - members.len()..*end)
        });
        Self { atoms, blocks: blocks.collect() }
    }

    pub(super) fn gram(&self) -> DMatrix<f64> {
        symmetric_product(self.atoms.t(), &self.atoms)
    }

    /// ‖y − D_c x_c‖², with a row for each class c and a column for each sample y.
    pub(super) fn class_errors(
        &self,
        samples: &DMatrix<f64>,
        codes: &DMatrix<f64>,
    ) -> DMatrix<f64> {
        let mut errors = zeros(self.blocks.len(), samples.ncols());
        let mut residuals = samples.clone();
        for (class, block) in self.blocks.iter().enumerate() {
            residuals.assign(samples);
            let atoms = self.atoms.columns_range(block.clone());
            multiply_add(&mut residuals, -1.0, &atoms, &codes.rows_range(block.clone()));
            for sample in 0..samples.ncols() {
                errors[(class, sample)] = dot(residuals.col(sample), residuals.col(sample));
            }
        }
        errors
    }
}
