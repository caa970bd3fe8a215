//! What every candidate of the mix does.

use kernel_core::{DMatrix, Real, Result};

use super::inputs::Inputs;
use super::task::Task;
use crate::Expert;
use crate::predictor::Scale;

/// A way to model the targets.
pub(super) trait Candidate<T: Real>: Sync + Send {
    fn name(&self) -> &'static str;

    /// Scores each of the task's folds with a model that no target of that fold has tuned, and that
    /// was not fitted to the row that it scores.
    fn validate<'a>(&'a self, task: &'a Task<T>) -> Result<Trial<'a, T>>;

    fn role(&self) -> Role {
        Role::Kernel
    }
}

/// The kinds of candidate that the selection treats apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It holds training rows, and grows slow on many.
    Kernel,
    /// Class means or a linear model, which gain little from further rows.
    Plain,
    /// These two are quick on any number of rows, and show their worth only on all of them.
    Trained,
    Wavelets,
}

/// A validated candidate.
pub(super) struct Trial<'a, T: Real> {
    /// A column for each of [`Task::validated`].
    pub held_out: DMatrix<f64>,
    pub scale: Scale,
    /// Fits the candidate to all rows.
    pub finish: Box<dyn FnOnce() -> Result<Built<T>> + Send + 'a>,
}

/// A candidate that is fitted to all rows. It scores `unit` · (the expert's scores + `offsets`).
pub(super) struct Built<T: Real> {
    pub inputs: Inputs<T>,
    pub expert: Expert<T>,
    pub offsets: Vec<f64>,
    pub unit: f64,
    /// Whether it has learned from mirror images too.
    pub is_mirrored: bool,
}

impl<T: Real> Built<T> {
    pub fn new(inputs: Inputs<T>, expert: Expert<T>, offsets: Vec<f64>) -> Self {
        Self { inputs, expert, offsets, unit: 1.0, is_mirrored: false }
    }
}

/// Matrices of equal height, side by side.
pub(super) fn joined(rows: usize, parts: &[DMatrix<f64>]) -> DMatrix<f64> {
    let values: Vec<f64> = parts.iter().flat_map(|part| part.as_slice()).copied().collect();
    DMatrix::from_vec(rows, values.len() / rows, values)
}
