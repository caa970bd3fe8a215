//! A dictionary learned without labels.

use kernel_core::{Columns, DMatrix, Kernel, Real, Result, check};
use sparse_pursuit::{AtomGram, Code, Pursuit};

use crate::Dictionary;

/// A dictionary from [`KSvd::fit`](crate::KSvd::fit), which codes new samples.
#[derive(Clone, Debug)]
pub struct KSvdModel<T: Real, K> {
    dictionary: Dictionary<T, K>,
    gram: DMatrix<T>,
    prepared: AtomGram<T>,
    pursuit: Pursuit,
    history: Vec<f64>,
}

impl<T: Real, K: Kernel<T>> KSvdModel<T, K> {
    /// Rebuilds a model from what the accessors of the same names return.
    pub fn from_parts(
        dictionary: Dictionary<T, K>,
        gram: DMatrix<T>,
        pursuit: Pursuit,
        history: Vec<f64>,
    ) -> Result<Self> {
        pursuit.validate()?;
        check::size("atoms in the Gram matrix", dictionary.count(), gram.nrows())?;
        Ok(Self { prepared: AtomGram::new(&gram)?, dictionary, gram, pursuit, history })
    }

    /// The atoms.
    pub fn dictionary(&self) -> &Dictionary<T, K> {
        &self.dictionary
    }

    /// The atoms' inner products.
    pub fn gram(&self) -> &DMatrix<T> {
        &self.gram
    }

    /// How samples are coded.
    pub fn pursuit(&self) -> Pursuit {
        self.pursuit
    }

    /// The training samples' summed squared residual at the start of each iteration. With
    /// landmarks, it leaves out what lies outside their span.
    pub fn history(&self) -> &[f64] {
        &self.history
    }

    /// The sparse code of each sample.
    pub fn encode(&self, samples: &impl Columns<T>) -> Result<Vec<Code<T>>> {
        self.dictionary.encode(&self.pursuit, &self.prepared, samples)
    }

    /// Each sample's squared distance from its reconstruction, in feature space.
    pub fn reconstruction_errors(&self, samples: &impl Columns<T>) -> Result<Vec<T>> {
        Ok(self.encode(samples)?.iter().map(|code| code.residual * code.residual).collect())
    }
}
