//! K-SVD and kernel K-SVD: the settings, and fitting with or without labels.

mod learn;
mod model;

use std::sync::atomic::{AtomicUsize, Ordering};

use kernel_core::{Basis, Columns, DMatrix, Error, Kernel, Observer, Real, Result, Silent};
pub use model::KSvdModel;
use rayon::prelude::*;
use sparse_pursuit::Pursuit;

use crate::embedding::Embedding;
use crate::training::{Training, is_usable, training_setters};
use crate::{Classes, Classifier, Dictionary};

/// K-SVD in a kernel's feature space (Aharon et al. 2006; Nguyen et al. 2012), with the
/// approximate update of Algorithm 2. Under [`Linear`](crate::Linear) it is plain K-SVD.
///
/// ```
/// use kdict::{DMatrix, KSvd, Linear};
///
/// // Points on two lines through the origin.
/// let x = DMatrix::from_column_slice(2, 4, &[1.0, 1.0, -3.0, -3.0, 2.0, 0.0, 5.0, 0.0]);
/// let model = KSvd::new(Linear).atoms(2).sparsity(1).fit(&x)?;
/// assert!(model.reconstruction_errors(&x)?.iter().all(|&error| error < 1e-12));
/// # Ok::<(), kdict::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KSvd<K> {
    kernel: K,
    training: Training,
    start: Option<Vec<usize>>,
}

/// One dictionary, before it is put in a model.
struct Learned<T: Real, K> {
    blocks: Vec<kernel_core::Expansion<T, K>>,
    landmarks: Option<usize>,
    gram: DMatrix<T>,
    errors: Vec<f64>,
}

impl<K> KSvd<K> {
    /// The default settings under `kernel`.
    pub fn new(kernel: K) -> Self {
        Self { kernel, training: Training::default(), start: None }
    }

    /// Sets the most atoms in the dictionary, or in each class's. There are never more than
    /// samples. The default is 100.
    pub fn atoms(mut self, atoms: usize) -> Self {
        self.training.atoms = atoms;
        self
    }

    /// Sets the most atoms in a code, in training and after. The default is a tenth of the atoms.
    pub fn sparsity(mut self, sparsity: usize) -> Self {
        self.training.sparsity = Some(sparsity);
        self
    }

    /// Starts [`fit`](Self::fit) with an atom for each of these samples, not random ones.
    pub fn start(mut self, samples: Vec<usize>) -> Self {
        self.training.atoms = samples.len();
        self.start = Some(samples);
        self
    }

    training_setters!();

    /// The kernel, as it was given.
    pub fn kernel(&self) -> &K {
        &self.kernel
    }

    /// Learns one dictionary for all `samples`.
    ///
    /// # Errors
    /// As [`Nldd::fit`](crate::Nldd::fit).
    pub fn fit<T: Real>(&self, samples: &impl Columns<T>) -> Result<KSvdModel<T, K>>
    where
        K: Kernel<T>,
    {
        self.fit_observed(samples, &Silent)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel.
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        observer: &dyn Observer,
    ) -> Result<KSvdModel<T, K>>
    where
        K: Kernel<T>,
    {
        self.training.validate()?;
        if let Some(rule) = self.training.rule {
            return Err(Error::setting("the rule", format!("{rule:?}"), "unset without labels"));
        }
        let kernel = Basis::fit_kernel(&self.kernel, samples)?;
        let pursuit = self.pursuit(&kernel, samples.whole().shape());
        let progress = Progress::new(observer, self.training.iterations);
        let Learned { blocks, landmarks, gram, errors } =
            self.learn(&kernel, samples.copied(), 0, (&self.training, pursuit), &progress)?;
        KSvdModel::from_parts(Dictionary::from_parts(blocks, landmarks)?, gram, pursuit, errors)
    }

    /// Learns a dictionary for each class, on its own samples. A class that takes the landmark
    /// route has landmarks of its own.
    pub fn fit_classes<T: Real>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
    ) -> Result<Classifier<T, K>>
    where
        K: Kernel<T>,
    {
        self.fit_classes_observed(samples, labels, &Silent)
    }

    /// [`fit_classes`](Self::fit_classes), reporting to an observer that may cancel.
    pub fn fit_classes_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
        observer: &dyn Observer,
    ) -> Result<Classifier<T, K>>
    where
        K: Kernel<T>,
    {
        self.training.validate()?;
        if self.start.is_some() {
            return Err(Error::setting("the start", "set", "unset for a dictionary per class"));
        }
        let samples = samples.whole();
        let kernel = Basis::fit_kernel(&self.kernel, &samples)?;
        let classes = Classes::new(labels, samples.ncols())?;
        self.training.check_rule::<T>(&classes)?;
        let largest = classes.sizes().into_iter().max().unwrap_or(0);
        let pursuit = self.pursuit(&kernel, (samples.nrows(), largest));
        let steps = self.training.iterations.saturating_mul(classes.count());
        let progress = Progress::new(observer, steps);

        // Classes are learned side by side while that many exact fits stay within the budget.
        let each =
            (largest * (largest + 4 * self.training.atoms.min(largest)) * size_of::<T>()) as u64;
        let at_once = (self.training.memory / (2 * each)).clamp(1, classes.count() as u64);
        let training = Training { memory: self.training.memory / at_once, ..self.training };
        let mut learned = Vec::new();
        for members in classes.members.chunks(at_once as usize) {
            let first = learned.len();
            let fits = members.par_iter().with_max_len(1).enumerate().map(|(place, members)| {
                let own = samples.gather(members);
                self.learn(&kernel, own, first + place, (&training, pursuit), &progress)
            });
            learned.extend(fits.collect::<Result<Vec<_>>>()?);
        }

        let landmarks = learned.iter().filter_map(|class| class.landmarks).reduce(|a, b| a + b);
        let (blocks, grams): (Vec<_>, _) =
            learned.into_iter().map(|it| (it.blocks, it.gram)).unzip();
        let dictionary = Dictionary::from_parts(blocks.into_iter().flatten().collect(), landmarks)?;
        Classifier::trained(
            dictionary,
            grams,
            Vec::new(),
            (samples.whole(), &classes),
            &self.training,
            observer,
        )
    }

    fn pursuit<T: Real>(&self, kernel: &K, (features, samples): (usize, usize)) -> Pursuit
    where
        K: Kernel<T>,
    {
        let Training { atoms, selection, .. } = self.training;
        let dimension = kernel.is_linear().then_some(features);
        Pursuit::atoms(self.training.sparsity_for(atoms.min(samples), dimension))
            .selection(selection)
    }

    fn learn<T: Real>(
        &self,
        kernel: &K,
        samples: DMatrix<T>,
        class: usize,
        (training, pursuit): (&Training, Pursuit),
        progress: &Progress,
    ) -> Result<Learned<T, K>>
    where
        K: Kernel<T>,
    {
        let (count, size) = (samples.ncols(), training.atoms.min(samples.ncols()));
        let code = 4 * pursuit.max_atoms.unwrap_or(size).min(size) as u64 + 16;
        // An explicit space stores the residuals, which are as large as its signals. A kernel
        // space, whose dimension is the number of samples, does not.
        let is_explicit = |dimension| kernel.is_linear() || dimension < count as u64;
        let working = |dimension| {
            let residual = if is_explicit(dimension) { dimension } else { 0 };
            2 * size as u64 * (dimension + size as u64) + (code + residual) * count as u64
        };
        let embedding =
            Embedding::new(kernel, samples, training, size, working, progress.observer)?;
        let space = embedding.space();
        let lengths = space.lengths();

        let start = self.start.clone().unwrap_or_else(|| training.draw(class, &lengths, size));
        let usable = |sample: usize| lengths.get(sample).is_some_and(|&length| is_usable(length));
        if let Some(sample) = start.iter().find(|&&sample| !usable(sample)) {
            let allowed = format!("below {count}, and not blank");
            return Err(Error::setting("a starting sample", sample, allowed));
        }
        let mut atoms = space.atoms_from(&start, &lengths);
        let mut errors = Vec::new();
        for _ in 0..training.iterations {
            errors.push(learn::iterate(space, &lengths, &mut atoms, pursuit)?);
            progress.advance()?;
        }
        let gram = atoms.gram();
        let blocks = embedding.blocks(vec![(0..count, atoms.coordinates)])?;
        Ok(Learned { blocks, landmarks: embedding.landmarks(), gram, errors })
    }
}

/// Counts the iterations of dictionaries that are learned side by side.
struct Progress<'a> {
    observer: &'a dyn Observer,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Progress<'a> {
    fn new(observer: &'a dyn Observer, total: usize) -> Self {
        Self { observer, done: AtomicUsize::new(0), total }
    }

    fn advance(&self) -> Result<()> {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        self.observer.report("learning atoms", done, self.total)
    }
}
