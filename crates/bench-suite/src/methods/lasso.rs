//! The l1 solver that SRC and FDDL share.

use anyhow::Result;
use kernel_core::linalg::{Cholesky, multiply_tile, symmetric_product, zeros};
use kernel_core::{Columns, DMatrix, dispatch};
use rayon::prelude::*;

use super::add_to_diagonal;

/// Signals that share each product, few enough to stay in cache.
const BATCH: usize = 96;
/// ρ / λ.
const STEP: f64 = 8.0;
/// Far more than a batch takes, which is some tens.
const MOST_STEPS: usize = 5000;
/// Over-relaxation, which saves steps.
const RELAXATION: f64 = 1.8;

/// Minimises ½ xᵀGx − cᵀx + λ‖x‖₁ for many c, by the alternating direction method of multipliers.
///
/// With G = DᵀD and c = Dᵀy that is ½‖y − Dx‖² + λ‖x‖₁. A step is one matrix product for a whole
/// batch of signals. The step size suits atoms and signals of about unit length.
pub struct Lasso {
    /// (G + ρI)⁻¹.
    inverse: DMatrix<f64>,
    penalty: f64,
    rho: f64,
    /// A batch stops when a step moves no ρx by more than this share of λ.
    pub tolerance: f64,
}

/// Where the solver stopped, from which it can start on a similar problem.
#[derive(Clone)]
pub struct Solution {
    /// A column x for each signal.
    pub codes: DMatrix<f64>,
    /// The multipliers, over ρ.
    duals: DMatrix<f64>,
}

impl Solution {
    /// The start for `signals` codes of `atoms` entries.
    pub fn zero(atoms: usize, signals: usize) -> Self {
        Self { codes: zeros(atoms, signals), duals: zeros(atoms, signals) }
    }
}

impl Lasso {
    /// The solver for G = `gram` and λ = `penalty`.
    pub fn new(mut gram: DMatrix<f64>, penalty: f64) -> Result<Self> {
        let rho = penalty * STEP;
        add_to_diagonal(&mut gram, rho);
        let half = Cholesky::new(gram)?.inverse_lower();
        let inverse = symmetric_product(half.t(), &half);
        Ok(Self { inverse, penalty, rho, tolerance: 0.01 })
    }

    /// The code for each column c of `correlations`.
    pub fn solve(&self, correlations: &DMatrix<f64>) -> DMatrix<f64> {
        let mut solution = Solution::zero(correlations.nrows(), correlations.ncols());
        self.improve(correlations, &mut solution);
        solution.codes
    }

    /// Solves from where an earlier `solution` stopped.
    pub fn improve(&self, correlations: &DMatrix<f64>, solution: &mut Solution) {
        let size = BATCH * self.inverse.nrows();
        let codes = solution.codes.as_mut_slice().par_chunks_mut(size);
        let duals = solution.duals.as_mut_slice().par_chunks_mut(size);
        (correlations.as_slice().par_chunks(size).zip(codes).zip(duals))
            .for_each(|((correlations, codes), duals)| self.batch(correlations, codes, duals));
    }

    fn batch(&self, correlations: &[f64], codes: &mut [f64], duals: &mut [f64]) {
        let (atoms, rho) = (self.inverse.nrows(), self.rho);
        let threshold = self.penalty / rho;
        let limit = self.tolerance * threshold;
        let mut sides = zeros(atoms, codes.len() / atoms);
        let mut smooth = sides.clone();
        for _ in 0..MOST_STEPS {
            let inputs = correlations.iter().zip(codes.iter().zip(duals.iter()));
            for (side, (correlation, (code, dual))) in sides.as_mut_slice().iter_mut().zip(inputs) {
                *side = correlation + rho * (code - dual);
            }
            multiply_tile(&mut smooth, false, &self.inverse, &sides);
            let mut moving = false;
            let states = codes.iter_mut().zip(duals.iter_mut());
            dispatch!(
                |_simd| for (&smooth, (code, dual)) in smooth.as_slice().iter().zip(states) {
                    moving |= (smooth - *code).abs() > limit;
                    let target = RELAXATION * smooth + (1.0 - RELAXATION) * *code + *dual;
                    *dual = target.max(-threshold).min(threshold);
                    *code = target - *dual;
                }
            );
            if !moving {
                break;
            }
        }
    }
}
