//! Components from the kernel matrix.

use kernel_core::linalg::{mean_column, product};
use kernel_core::{
    Basis, Columns, ColumnsMut, DMatrix, Expansion, Kernel, Linear, Real, Result, batches,
};

use super::spectrum::{Components, centred, trace};
use super::triangle::Triangle;
use super::{Problem, Solution};
use crate::axes::Axes;
use crate::{Method, Summary};

pub(super) fn solve<T: Real, K: Kernel<T>>(
    kernel: &K,
    problem: &Problem<T>,
) -> Result<Solution<T, K>> {
    // Wide samples take a while to copy, so all threads do it.
    let copy = batches::columns(problem.samples, problem.samples.nrows(), &|batch, mut out| {
        out.assign(&batch);
        Ok(())
    })?;
    let basis = Basis::new(kernel, copy)?;
    let (weights, summary, scores) = decompose(&basis, problem, Method::KernelMatrix)?;
    Ok((Axes::Samples(Expansion::new(basis, Some(weights))?), summary, scores))
}

/// Ordinary PCA of fewer samples than features.
pub(super) fn solve_linear<T: Real, K>(problem: &Problem<T>) -> Result<Solution<T, K>> {
    let mean = DMatrix::from_vec(problem.samples.nrows(), 1, mean_column(&problem.samples));
    let basis = Basis::new(&Linear, centred(problem.samples.copied()))?;
    let (weights, mut summary, scores) = decompose(&basis, problem, Method::Linear)?;
    let mut directions = product(basis.samples(), &weights);
    directions.col_mut(scores.nrows()).fill(T::ZERO);
    summary.offsets.fill(0.0);
    Ok((Axes::Linear { mean, directions }, summary, scores))
}

/// The weights on the samples of `basis`, their summary, and the scores.
fn decompose<T: Real, K: Kernel<T>>(
    basis: &Basis<T, K>,
    problem: &Problem<T>,
    method: Method,
) -> Result<(DMatrix<T>, Summary, DMatrix<T>)> {
    let trace = trace(basis.kernel(), basis.samples().whole());
    let matrix = Triangle::new(basis, problem.observer)?;
    let (components, mut scores) = Components::of_samples(&matrix, trace, problem)?;
    let (weights, summary) = components.finish(&mut scores, method, trace);
    Ok((weights, summary, scores))
}
