//! The `kdict` crate's classifiers as methods.

use anyhow::Result;
use kdict::{Classifier, Code, KSvd, Nldd, Pool, Rule};
use kernel_core::{DMatrix, Kernel};

use super::{Contender, Fitted};
use crate::Samples;

/// What the dictionary methods of one table have in common.
#[derive(Clone, Copy, Debug)]
pub struct Design {
    /// The most atoms of a class.
    pub atoms: usize,
    /// The most atoms in a test sample's code.
    pub sparsity: usize,
    /// The decision rule.
    pub rule: Rule,
}

impl Design {
    fn describe(&self) -> String {
        let rule = match self.rule {
            Rule::Joint { eta } => format!("case 2, η {eta}"),
            _ => "case 1".into(),
        };
        format!("{} atoms a class, sparsity {}, {rule}", self.atoms, self.sparsity)
    }
}

/// K-SVD (Aharon and others 2006) or kernel K-SVD (Nguyen and others 2012), class by class.
#[derive(Clone, Copy, Debug)]
pub struct ClassKSvd<K> {
    /// The kernel, which is linear for plain K-SVD.
    pub kernel: K,
    /// The sizes and the rule.
    pub design: Design,
}

impl<K: Kernel<f64>> ClassKSvd<K> {
    /// The classifier itself.
    pub fn learn(&self, train: &Samples, seed: u64) -> Result<Classifier<f64, K>> {
        let Design { atoms, sparsity, rule } = self.design;
        let settings = KSvd::new(self.kernel.clone()).atoms(atoms).sparsity(sparsity).rule(rule);
        Ok(settings.seed(seed).fit_classes(&train.x, &train.labels)?)
    }
}

impl<K: Kernel<f64>> Contender for ClassKSvd<K> {
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted> {
        let model = self.learn(train, seed)?;
        Ok(Fitted::new(self.design.describe(), move |samples| Ok(model.predict(samples)?)))
    }
}

/// NLDD.
#[derive(Clone, Copy, Debug)]
pub struct Discriminative<K> {
    /// The kernel.
    pub kernel: K,
    /// The sizes and the rule.
    pub design: Design,
    /// λ₁.
    pub fisher: f64,
    /// λ₂.
    pub coherence: f64,
    /// Which atoms a class may choose from.
    pub pool: Pool,
}

impl<K: Kernel<f64>> Discriminative<K> {
    /// With the paper's weights, and each class's own candidates.
    pub fn new(kernel: K, design: Design) -> Self {
        Self { kernel, design, fisher: 0.7, coherence: 0.4, pool: Pool::Own }
    }

    /// The classifier itself.
    pub fn learn(&self, train: &Samples, seed: u64) -> Result<Classifier<f64, K>> {
        let Design { atoms, sparsity, rule } = self.design;
        let settings = Nldd::new(self.kernel.clone()).atoms_per_class(atoms).sparsity(sparsity);
        let settings = settings.rule(rule).fisher(self.fisher).coherence(self.coherence);
        Ok(settings.pool(self.pool).seed(seed).fit(&train.x, &train.labels)?)
    }
}

impl<K: Kernel<f64>> Contender for Discriminative<K> {
    fn fit(&self, train: &Samples, seed: u64) -> Result<Fitted> {
        let (model, sizes) = (self.learn(train, seed)?, self.design.describe());
        let settings = format!("{sizes}, λ₁ {}, λ₂ {}", self.fisher, self.coherence);
        Ok(Fitted::new(settings, move |samples| Ok(model.predict(samples)?)))
    }
}

/// Sparse `codes` over so many `atoms`, as the columns of a matrix.
pub fn dense(codes: &[Code<f64>], atoms: usize) -> DMatrix<f64> {
    DMatrix::from_iterator(atoms, codes.len(), codes.iter().flat_map(|code| code.dense(atoms)))
}
