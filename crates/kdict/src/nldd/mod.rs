//! Non-linear discriminative dictionary learning (Algorithm 3).

mod candidates;
mod measure;

use candidates::Candidates;
use kernel_core::{Basis, Columns, Kernel, Observer, Real, Result, Silent, check};
use serde::{Deserialize, Serialize};
use sparse_pursuit::Pursuit;

use crate::classes::ranges;
use crate::embedding::Embedding;
use crate::training::{Training, training_setters};
use crate::{Classes, Classifier, Dictionary};

/// Which atoms a class may choose from in Algorithm 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pool {
    /// Its own candidates: twice as many as it keeps, where it has the samples. The coherence term
    /// is averaged over the atoms that the other classes held when the iteration began.
    #[default]
    Own,
    /// All atoms, as printed. Unless the data is whitened, classes take each other's atoms.
    Shared,
}

/// The three terms of Eq. 12, unweighted, over the atoms that the classes hold at the end of an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Objective {
    /// The summed squared residual.
    pub reconstruction: f64,
    /// F₁ of Eq. 13, which is maximised.
    pub fisher: f64,
    /// F₂ of Eq. 14.
    pub coherence: f64,
}

/// The settings of NLDD. See the [crate] for an example.
#[derive(Clone, Debug, PartialEq)]
pub struct Nldd<K> {
    kernel: K,
    training: Training,
    fisher: f64,
    coherence: f64,
    pool: Pool,
}

impl<K> Nldd<K> {
    /// The paper's settings under `kernel`.
    pub fn new(kernel: K) -> Self {
        let (training, pool) = (Training::default(), Pool::default());
        Self { kernel, training, fisher: 0.7, coherence: 0.4, pool }
    }

    /// Sets T₀ in training: the most atoms that a class keeps. The default is 100.
    pub fn atoms_per_class(mut self, atoms: usize) -> Self {
        self.training.atoms = atoms;
        self
    }

    /// Sets the most atoms in a code at prediction. The default is a tenth of those to choose from.
    pub fn sparsity(mut self, sparsity: usize) -> Self {
        self.training.sparsity = Some(sparsity);
        self
    }

    /// Sets λ₁, the weight of the Fisher term. The default is 0.7.
    pub fn fisher(self, fisher: f64) -> Self {
        Self { fisher, ..self }
    }

    /// Sets λ₂, the weight of the coherence term. The default is 0.4.
    pub fn coherence(self, coherence: f64) -> Self {
        Self { coherence, ..self }
    }

    /// Sets which atoms a class may choose from.
    pub fn pool(self, pool: Pool) -> Self {
        Self { pool, ..self }
    }

    training_setters!();

    /// The kernel, as it was given.
    pub fn kernel(&self) -> &K {
        &self.kernel
    }

    /// Learns a classifier from `samples` and a label for each.
    ///
    /// # Errors
    /// [`Error`](crate::Error)'s `Setting` for a setting out of range, `SingleClass`, `Blank` if no
    /// sample gives an atom, `Memory` past the budget, and those of [`check::matrix`].
    pub fn fit<T: Real>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
    ) -> Result<Classifier<T, K>>
    where
        K: Kernel<T>,
    {
        self.fit_observed(samples, labels, &Silent)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel.
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
        observer: &dyn Observer,
    ) -> Result<Classifier<T, K>>
    where
        K: Kernel<T>,
    {
        let training = &self.training;
        training.validate()?;
        check::non_negative("the Fisher weight", self.fisher)?;
        check::non_negative("the coherence weight", self.coherence)?;
        let kernel = Basis::fit_kernel(&self.kernel, samples)?;
        let classes = Classes::new(labels, samples.whole().ncols())?;
        training.check_rule::<T>(&classes)?;

        // Step 1, on the samples sorted by class.
        let sizes = classes.sizes();
        let (atoms, working) = self.pool.needs(&sizes, training.atoms);
        let sorted = samples.gather(&classes.members.concat());
        let embedding = Embedding::new(&kernel, sorted, training, atoms, working, observer)?;
        let mut candidates =
            Candidates::new(embedding.space(), ranges(classes.sizes()), self.pool, training);

        // Steps 2 to 4.
        let pursuit = Pursuit::atoms(training.atoms).selection(training.selection);
        let mut history = Vec::new();
        for iteration in 1..=training.iterations {
            candidates.iterate(pursuit, T::of(self.fisher), T::of(self.coherence))?;
            history.push(candidates.measure());
            observer.report("learning atoms", iteration, training.iterations)?;
        }

        // Step 5.
        let (parts, grams) = candidates.chosen().into_iter().unzip();
        let dictionary = Dictionary::from_parts(embedding.blocks(parts)?, embedding.landmarks())?;
        Classifier::trained(
            dictionary,
            grams,
            history,
            (samples.whole(), &classes),
            training,
            observer,
        )
    }
}
