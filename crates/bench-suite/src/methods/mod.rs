//! NLDD and its rivals, behind one trait.

mod dictionaries;
mod dksvd;
mod fddl;
mod klda;
mod kpca;
mod src;
mod svm;

use anyhow::{Context, Result};
pub use dictionaries::{ClassKSvd, Design, Discriminative, dense};
pub use dksvd::{Dksvd, DksvdModel};
pub use fddl::{Fddl, FddlModel, FddlRule};
use kernel_core::DMatrix;
pub use klda::Klda;
pub use kpca::Kpca;
pub use src::{ClassAtoms, Src};
pub use svm::{Hyperplane, Svm};

use crate::Samples;

/// A way to learn a classifier. A closure of the same signature is one too.
pub trait Contender {
    /// Learns from `train`. All randomness comes from `seed`.
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted>;
}

impl<F: Fn(&Samples, u64) -> Result<Fitted>> Contender for F {
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted> {
        self(train, seed)
    }
}

type Predict = dyn Fn(&DMatrix<f64>) -> Result<Vec<usize>>;

/// A learned classifier.
pub struct Fitted {
    /// Its settings in words, for the report.
    pub settings: String,
    predict: Box<Predict>,
}

impl Fitted {
    /// The classifier whose function is `predict`.
    pub fn new(
        settings: impl Into<String>,
        predict: impl Fn(&DMatrix<f64>) -> Result<Vec<usize>> + 'static,
    ) -> Self {
        Self { settings: settings.into(), predict: Box::new(predict) }
    }

    /// The class of each column of `samples`.
    pub fn predict(&self, samples: &DMatrix<f64>) -> Result<Vec<usize>> {
        (self.predict)(samples)
    }
}

/// The candidate that does best on a held-out quarter of the training samples, fitted again to
/// all of them. A tie goes to the earlier one.
pub struct Validated<M>(pub Vec<M>);

impl<M: Contender> Contender for Validated<M> {
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted> {
        let inner = train.hold_out(seed);
        let mut best = None;
        for candidate in &self.0 {
            let predicted = candidate.fit(&inner.train, seed)?.predict(&inner.test.x)?;
            let accuracy = inner.test.accuracy(&predicted);
            if best.is_none_or(|(highest, _)| accuracy > highest) {
                best = Some((accuracy, candidate));
            }
        }
        best.context("there are no candidates to validate")?.1.fit(train, seed)
    }
}

/// For each of `samples`, the first of `classes` whose `cost(class, sample)` is least.
fn cheapest(classes: usize, samples: usize, cost: impl Fn(usize, usize) -> f64) -> Vec<usize> {
    let choose = |sample| {
        let costs = (0..classes).map(|class| (class, cost(class, sample)));
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(class, _)| class)
    };
    (0..samples).map(choose).collect()
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

fn add_to_diagonal(matrix: &mut DMatrix<f64>, value: f64) {
    (0..matrix.nrows()).for_each(|index| matrix[(index, index)] += value);
}
