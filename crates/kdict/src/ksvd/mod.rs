//! K-SVD and kernel K-SVD: the settings, and fitting with or without labels.

mod learn;
mod model;

use std::sync::atomic::{AtomicUsize, Ordering};

use kernel_core::{
    Basis, Columns, ColumnsMut, DMatrix, Error, Kernel, Observer, Real, Result, Route, Silent,
    parallel,
};
use learn::Round;
pub use model::KSvdModel;
use sparse_pursuit::{Coder, Mask, Pursuit, Selection};

use crate::embedding::Embedding;
use crate::space::{Atoms, Space};
use crate::training::{Training, is_usable, make_atom, starting_atoms, training_setters};
use crate::{Classes, Classifier, Dictionary};

/// The atoms in a code that the memory plan allows for, where the coder sets no limit.
const USUAL_ATOMS: usize = 64;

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
    start: Option<Start>,
    coder: Option<Coder>,
    non_negative: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Start {
    Samples(Vec<usize>),
    Atoms(DMatrix<f64>),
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
        Self {
            kernel,
            training: Training::default(),
            start: None,
            coder: None,
            non_negative: false,
        }
    }

    /// Sets the most atoms in the dictionary, or in each class's. Random
    /// samples start them, so there are never more than samples. The default is 100.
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
        self.start = Some(Start::Samples(samples));
        self
    }

    /// Starts [`fit`](Self::fit) from these atoms, a column each, such as an
    /// [`overcomplete_dct`](crate::overcomplete_dct). They may outnumber the samples. It needs the
    /// linear kernel.
    pub fn start_atoms(mut self, atoms: DMatrix<f64>) -> Self {
        self.training.atoms = atoms.ncols();
        self.start = Some(Start::Atoms(atoms));
        self
    }

    /// Sets how samples are coded, in place of OMP to a [`sparsity`](Self::sparsity).
    /// [`Pursuit::within`] trains to an error target.
    ///
    /// A classifier uses it in training. Its residual rules then code by OMP, to the sparsity if
    /// that is set, and else to this coder's number of atoms if it has one.
    pub fn coder(mut self, coder: impl Into<Coder>) -> Self {
        self.coder = Some(coder.into());
        self
    }

    /// Sets whether the atoms are kept free of negative entries. They then start as magnitudes. It
    /// needs the linear kernel.
    pub fn non_negative_atoms(mut self, non_negative: bool) -> Self {
        self.non_negative = non_negative;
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
        self.fit_masked(samples, None, observer)
    }

    /// [`fit_observed`](Self::fit_observed) on the `known` entries, as in [`Coder::encode_masked`].
    /// A mask needs the linear kernel.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), and for a wrong number of flags.
    pub fn fit_masked<T: Real>(
        &self,
        samples: &impl Columns<T>,
        known: Option<&[bool]>,
        observer: &dyn Observer,
    ) -> Result<KSvdModel<T, K>>
    where
        K: Kernel<T>,
    {
        let training = self.checked(known.is_some())?;
        let Training { sparsity, selection, .. } = self.training;
        if self.coder.is_some() && (sparsity.is_some() || selection != Selection::default()) {
            return Err(Error::setting("the sparsity or selection", "set", "unset beside a coder"));
        }
        if let Some(rule) = self.training.rule {
            return Err(Error::setting("the rule", format!("{rule:?}"), "unset without labels"));
        }
        let samples = samples.whole();
        let samples = match known {
            Some(known) => Mask::new(known, samples)?.zeroed(samples, 0..samples.ncols()),
            None => samples.copied(),
        };
        let kernel = Basis::fit_kernel(&self.kernel, &samples)?;
        let coder = self.coder_for(&kernel, samples.shape());
        let progress = Progress::new(observer, self.training.iterations);
        let Learned { blocks, landmarks, gram, errors } =
            self.learn(&kernel, (samples, known), 0, (&training, coder), &progress)?;
        KSvdModel::from_parts(Dictionary::from_parts(blocks, landmarks)?, gram, coder, errors)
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
        let training = self.checked(false)?;
        if self.start.is_some() {
            return Err(Error::setting("the start", "set", "unset for a dictionary per class"));
        }
        let samples = samples.whole();
        let kernel = Basis::fit_kernel(&self.kernel, &samples)?;
        let classes = Classes::new(labels, samples.ncols())?;
        self.training.check_rule::<T>(&classes)?;
        let largest = classes.sizes().into_iter().max().unwrap_or(0);
        let coder = self.coder_for(&kernel, (samples.nrows(), largest));
        let steps = self.training.iterations.saturating_mul(classes.count());
        let progress = Progress::new(observer, steps);

        // Classes are learned side by side while that many exact fits stay within the budget.
        let each =
            (largest * (largest + 4 * self.training.atoms.min(largest)) * size_of::<T>()) as u64;
        let at_once = (self.training.memory / (2 * each)).clamp(1, classes.count() as u64);
        let training = Training { memory: training.memory / at_once, ..training };
        let mut learned = Vec::new();
        for members in classes.members.chunks(at_once as usize) {
            let first = learned.len();
            let fits = parallel::try_map(members.iter().enumerate(), |(place, members)| {
                let own = samples.gather(members);
                self.learn(&kernel, (own, None), first + place, (&training, coder), &progress)
            });
            learned.extend(fits?);
        }

        let landmarks = learned.iter().filter_map(|class| class.landmarks).reduce(|a, b| a + b);
        let (blocks, grams): (Vec<_>, _) =
            learned.into_iter().map(|it| (it.blocks, it.gram)).unzip();
        let dictionary = Dictionary::from_parts(blocks.into_iter().flatten().collect(), landmarks)?;
        let sparsity = self.training.sparsity.or(self.coder.and_then(|it| it.pursuit()?.max_atoms));
        Classifier::trained(
            dictionary,
            grams,
            Vec::new(),
            (samples.whole(), &classes),
            &Training { sparsity, ..self.training },
            observer,
        )
    }

    /// Checks the settings, and returns those to train with.
    fn checked<T: Real>(&self, masked: bool) -> Result<Training>
    where
        K: Kernel<T>,
    {
        self.training.validate()?;
        self.coder.iter().try_for_each(Coder::validate)?;
        // These options act on an atom's entries, so the atoms must be plain vectors.
        let needs = [
            (masked, "masks"),
            (self.non_negative, "non-negative atoms"),
            (matches!(self.start, Some(Start::Atoms(_))), "start from given atoms"),
        ];
        let Some((_, lacks)) = needs.into_iter().find(|need| need.0) else {
            return Ok(self.training);
        };
        if !self.kernel.is_linear() || matches!(self.training.route, Route::Landmarks(_)) {
            return Err(Error::unsupported("K-SVD with a kernel or landmarks", lacks));
        }
        Ok(Training { route: Route::Exact, ..self.training })
    }

    /// The number of atoms that are learned from so many `samples`.
    fn size(&self, samples: usize) -> usize {
        match self.start {
            Some(Start::Atoms(_)) => self.training.atoms,
            _ => self.training.atoms.min(samples),
        }
    }

    fn coder_for<T: Real>(&self, kernel: &K, (features, samples): (usize, usize)) -> Coder
    where
        K: Kernel<T>,
    {
        let dimension = kernel.is_linear().then_some(features);
        let sparsity = self.training.sparsity_for(self.size(samples), dimension);
        self.coder.unwrap_or(Pursuit::atoms(sparsity).selection(self.training.selection).into())
    }

    fn first_atoms<T: Real>(
        &self,
        space: Space<T>,
        lengths: &[T],
        class: usize,
    ) -> Result<Atoms<T>> {
        let signals = match (&self.start, space) {
            (Some(Start::Atoms(given)), Space::Explicit(signals)) => {
                let shape = (signals.nrows(), self.training.atoms);
                return starting_atoms(given, shape, self.non_negative).map(Atoms::plain);
            }
            (Some(Start::Samples(signals)), _) => signals.clone(),
            _ => self.training.draw(class, lengths, self.size(lengths.len())),
        };
        let usable = |sample: usize| lengths.get(sample).is_some_and(|&length| is_usable(length));
        if let Some(sample) = signals.iter().find(|&&sample| !usable(sample)) {
            let allowed = format!("below {}, and not blank", lengths.len());
            return Err(Error::setting("a starting sample", sample, allowed));
        }
        let mut atoms = space.atoms_from(&signals);
        for atom in (0..atoms.count()).filter(|_| self.non_negative) {
            make_atom(atoms.coordinates.col_mut(atom), true);
        }
        Ok(atoms)
    }

    fn learn<T: Real>(
        &self,
        kernel: &K,
        (samples, known): (DMatrix<T>, Option<&[bool]>),
        class: usize,
        (training, coder): (&Training, Coder),
        progress: &Progress,
    ) -> Result<Learned<T, K>>
    where
        K: Kernel<T>,
    {
        let (features, count) = samples.shape();
        let size = self.size(count);
        let most = coder.pursuit().and_then(|pursuit| pursuit.max_atoms);
        let code = 4 * most.unwrap_or(features.min(USUAL_ATOMS)).min(size) as u64 + 16;
        // An explicit space stores the residuals, which are as large as its signals. A kernel
        // space, whose dimension is the number of samples, does not.
        let is_explicit = |dimension| kernel.is_linear() || dimension < count as u64;
        let working = |dimension| {
            let residual = if is_explicit(dimension) { dimension } else { 0 };
            let residual = residual * (1 + u64::from(known.is_some()));
            2 * size as u64 * (dimension + size as u64) + (code + residual) * count as u64
        };
        let embedding =
            Embedding::new(kernel, samples, training, size, working, progress.observer)?;
        let space = embedding.space();
        let lengths = space.lengths();

        let mut atoms = self.first_atoms(space, &lengths, class)?;
        let mut errors = Vec::new();
        for iteration in 1..=training.iterations {
            let is_last = iteration == training.iterations;
            let round = Round { coder, non_negative: self.non_negative, is_last };
            errors.push(learn::iterate(space, known, &lengths, &mut atoms, round)?);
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
