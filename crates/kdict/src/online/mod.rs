//! Online dictionary learning: the settings, and passes over samples that are all in memory.

mod learner;

use kernel_core::random::{shuffled, stream};
use kernel_core::{
    Columns, DEFAULT_MEMORY, DMatrix, Observer, Real, Remedy, Result, Silent, check,
};
pub use learner::{OnlineLearner, OnlineState};
use sparse_pursuit::{Coder, Mask};

use crate::training::{check_known, starting_atoms};

/// Unless told otherwise, a fit goes through at least this many mini-batches.
const FEWEST_BATCHES: usize = 200;

/// Dictionary learning in mini-batches (Mairal, Bach, Ponce and Sapiro 2010), on plain vectors.
/// Its memory does not grow with the number of samples.
///
/// ```
/// use kdict::{DMatrix, Lasso, Linear, Online};
///
/// // Points on two lines through the origin.
/// let x = DMatrix::from_column_slice(2, 4, &[1.0, 1.0, 2.0, 0.0, -3.0, -3.0, 5.0, 0.0]);
/// let settings = Online::new(Lasso::new(0.01)).atoms(2);
/// let mut learner = settings.begin(2)?;
/// learner.partial_fit(&x)?;
///
/// // The state is plain numbers, so it can be stored, and taken up later.
/// let mut learner = settings.resume(learner.state().clone())?;
/// learner.partial_fit(&x)?;
/// assert!(learner.model(&Linear)?.reconstruction_errors(&x)?.iter().all(|&it| it < 1e-3));
/// # Ok::<(), kdict::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Online {
    coder: Coder,
    atoms: usize,
    batch_size: usize,
    non_negative: bool,
    start: Option<DMatrix<f64>>,
    duration: Option<Duration>,
    seed: u64,
    memory: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Duration {
    Passes(usize),
    Batches(usize),
}

impl Online {
    /// The default settings under `coder`.
    pub fn new(coder: impl Into<Coder>) -> Self {
        Self {
            coder: coder.into(),
            atoms: 100,
            batch_size: 256,
            non_negative: false,
            start: None,
            duration: None,
            seed: 0,
            memory: DEFAULT_MEMORY,
        }
    }

    /// Sets the number of atoms. The default is 100.
    pub fn atoms(self, atoms: usize) -> Self {
        Self { atoms, ..self }
    }

    /// Sets the number of samples between two updates of the atoms. The default is 256.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Sets whether the atoms are kept free of negative entries. They then start as magnitudes.
    pub fn non_negative_atoms(self, non_negative: bool) -> Self {
        Self { non_negative, ..self }
    }

    /// Starts from these atoms, a column each, not from the first samples.
    pub fn start_atoms(self, atoms: DMatrix<f64>) -> Self {
        Self { atoms: atoms.ncols(), start: Some(atoms), ..self }
    }

    /// Sets how often [`fit`](Self::fit) goes through the samples. By default it goes through them
    /// once, and on until it has seen 200 mini-batches.
    pub fn passes(self, passes: usize) -> Self {
        Self { duration: Some(Duration::Passes(passes)), ..self }
    }

    /// Sets how many mini-batches [`fit`](Self::fit) takes, in place of a number of passes.
    pub fn batches(self, batches: usize) -> Self {
        Self { duration: Some(Duration::Batches(batches)), ..self }
    }

    /// Sets the seed for the order in which [`fit`](Self::fit) takes the samples. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the memory budget in bytes, beside the samples themselves. The default is 4 GiB.
    pub fn memory(self, memory: u64) -> Self {
        Self { memory, ..self }
    }

    /// A learner for samples of so many `features`, which has seen none yet.
    ///
    /// # Errors
    /// [`Error`](crate::Error)'s `Setting` for a setting out of range, `Shape` for starting atoms
    /// of another size, and `Memory` past the budget.
    pub fn begin<T: Real>(&self, features: usize) -> Result<OnlineLearner<T>> {
        self.validate::<T>(features)?;
        let atoms = match &self.start {
            Some(start) => starting_atoms(start, (features, self.atoms), self.non_negative)?,
            None => DMatrix::zeros(features, self.atoms),
        };
        OnlineLearner::new(self, OnlineState::fresh(atoms))
    }

    /// A learner that goes on from a stored `state`. Under the same coder, batch size and bound on
    /// the atoms, it gives what the unbroken one would. The other settings play no part.
    ///
    /// # Errors
    /// As [`begin`](Self::begin), and for a state whose parts do not fit together or are not finite.
    pub fn resume<T: Real>(&self, state: OnlineState<T>) -> Result<OnlineLearner<T>> {
        Self { atoms: state.atoms.ncols(), start: None, ..*self }
            .validate::<T>(state.atoms.nrows())?;
        OnlineLearner::new(self, state)
    }

    /// Learns from `samples`, in a new random order on each pass.
    ///
    /// # Errors
    /// Those of [`begin`](Self::begin) and [`OnlineLearner::partial_fit`].
    pub fn fit<T: Real>(&self, samples: &impl Columns<T>) -> Result<OnlineLearner<T>> {
        self.fit_masked(samples, None, &Silent)
    }

    /// [`fit`](Self::fit) on the `known` entries, as in [`Coder::encode_masked`], reporting to an
    /// observer that may cancel.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_masked<T: Real>(
        &self,
        samples: &impl Columns<T>,
        known: Option<&[bool]>,
        observer: &dyn Observer,
    ) -> Result<OnlineLearner<T>> {
        let (samples, count) = (samples.whole(), samples.whole().ncols());
        check_known(samples, known)?;
        let mut learner = self.begin(samples.nrows())?;
        let mask = known.map(|known| Mask::new(known, samples)).transpose()?;
        let per_pass = count.div_ceil(self.batch_size);
        let total = match self.duration {
            Some(Duration::Passes(passes)) => passes.saturating_mul(per_pass),
            Some(Duration::Batches(batches)) => batches,
            None => per_pass.max(FEWEST_BATCHES),
        };
        check::at_least_one("the number of passes or mini-batches", total)?;
        let mut order = Vec::new();
        for batch in 0..total {
            if batch % per_pass == 0 {
                order = shuffled(count, &mut stream(self.seed, (batch / per_pass) as u64));
            }
            let first = batch % per_pass * self.batch_size;
            let chosen = &order[first..count.min(first + self.batch_size)];
            let known = mask.map(|mask| mask.gather(chosen));
            learner.partial_fit_masked(&samples.gather(chosen), known.as_deref())?;
            observer.report("learning atoms", batch + 1, total)?;
        }
        Ok(learner)
    }

    fn validate<T: Real>(&self, features: usize) -> Result<()> {
        self.coder.validate()?;
        check::at_least_one("the number of features", features)?;
        check::at_least_one("the number of atoms", self.atoms)?;
        check::at_least_one("the batch size", self.batch_size)?;
        // The state, and twice its size for coding.
        let (atoms, features) = (self.atoms as f64, features as f64);
        let needed = (3.0 * atoms * (atoms + features) * size_of::<T>() as f64) as u64;
        let what = format!("online learning of {} atoms", self.atoms);
        check::memory(what, needed, self.memory, Remedy::FewerAtoms)
    }
}
