//! The choice of a way to code signals, and the solver that it leads to.

use std::ops::Range;

use kernel_core::kernel::TILE;
use kernel_core::linalg::zeros;
use kernel_core::{Columns, ColumnsMut, Real, Result, ViewMut, check, parallel};
use serde::{Deserialize, Serialize};

use crate::active::ActiveSet;
use crate::omp::Omp;
use crate::{AtomGram, Code, Lasso, Pursuit, Stop};

/// A way to find sparse codes, with its settings. A [`Pursuit`] or a [`Lasso`] converts into one.
///
/// ```
/// use sparse_pursuit::{Coder, DMatrix, Lasso};
///
/// let (atoms, signal) = (DMatrix::identity(2, 2), DMatrix::from_vec(2, 1, vec![4.0, 0.5]));
/// let codes = Coder::from(Lasso::new(1.0)).encode(&atoms, &signal)?;
/// assert_eq!(codes[0].atoms, [0]);
/// assert!(f64::abs(codes[0].weights[0] - 3.0) < 1e-12);
/// # Ok::<(), sparse_pursuit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coder {
    /// Orthogonal matching pursuit.
    Omp(Pursuit),
    /// OMP with weights above zero. It chooses among the atoms whose correlation is positive, and
    /// lets go of an atom whose weight falls to zero.
    NonNegativeOmp(Pursuit),
    /// The lasso or the elastic net.
    Lasso(Lasso),
}

impl From<Pursuit> for Coder {
    fn from(pursuit: Pursuit) -> Self {
        Self::Omp(pursuit)
    }
}

impl From<Lasso> for Coder {
    fn from(lasso: Lasso) -> Self {
        Self::Lasso(lasso)
    }
}

/// `describe(signals, correlations, lengths)` writes a batch of signals' inner products with the
/// atoms, a column per signal, and their lengths.
pub type Describe<'a, T> = dyn Fn(Range<usize>, ViewMut<T>, &mut [T]) + Sync + 'a;

impl Coder {
    /// Refuses settings outside their range.
    ///
    /// # Errors
    /// [`Error::Setting`](crate::Error::Setting).
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Omp(pursuit) | Self::NonNegativeOmp(pursuit) => pursuit.validate(),
            Self::Lasso(lasso) => lasso.validate(),
        }
    }

    /// The settings of a greedy coder.
    pub fn pursuit(&self) -> Option<Pursuit> {
        match *self {
            Self::Omp(pursuit) | Self::NonNegativeOmp(pursuit) => Some(pursuit),
            Self::Lasso(_) => None,
        }
    }

    /// What this coder minimises: half the squared residual of `code`, plus a lasso's penalties.
    pub fn objective<T: Real>(&self, code: &Code<T>) -> f64 {
        let penalties = match self {
            Self::Lasso(lasso) => code.weights.iter().map(|it| lasso.penalty(it.wide())).sum(),
            _ => 0.0,
        };
        code.residual.wide().powi(2) / 2.0 + penalties
    }

    /// The codes of `count` signals that are known by their inner products, in threaded batches.
    ///
    /// # Errors
    /// Those of [`Solver::new`] and [`Solver::code`].
    pub fn encode_gram<T: Real>(
        &self,
        gram: &AtomGram<T>,
        count: usize,
        describe: &Describe<T>,
    ) -> Result<Vec<Code<T>>> {
        self.in_batches(gram.count(), count, &|signals, solver, mut correlations, codes| {
            let mut lengths = [T::ZERO; TILE];
            describe(signals, correlations.whole_mut(), &mut lengths[..codes.len()]);
            for (index, code) in codes.iter_mut().enumerate() {
                *code = solver.code(gram, correlations.col(index), lengths[index])?;
            }
            Ok(())
        })
    }

    /// Runs `work` on `count` signals a batch at a time. Of several errors it returns the first.
    pub(crate) fn in_batches<T: Real>(
        &self,
        atoms: usize,
        count: usize,
        work: &Work<T>,
    ) -> Result<Vec<Code<T>>> {
        self.validate()?;
        // A lasso takes long enough that one small call should still be shared between threads.
        let size = if self.pursuit().is_some() { TILE } else { TILE / 3 };
        let mut codes = vec![Code::empty(T::ZERO, Stop::AtomCount); count];
        let scratch = || (Solver::unchecked(*self, atoms), zeros(atoms, size.min(count)));
        let batches = codes.chunks_mut(size).enumerate();
        parallel::try_map_with(batches, scratch, |(solver, correlations), (batch, codes)| {
            let signals = batch * size..batch * size + codes.len();
            work(signals, solver, correlations.columns_mut(0, codes.len()), codes)
        })?;
        Ok(codes)
    }
}

/// `work(signals, solver, correlations, codes)` fills a batch's codes. `correlations` is scratch.
type Work<'a, T> =
    dyn Fn(Range<usize>, &mut Solver<T>, ViewMut<T>, &mut [Code<T>]) -> Result<()> + Sync + 'a;

/// Codes one signal after another from its inner products, and keeps its scratch space between
/// them. For plain vectors, use an [`Encoder`](crate::Encoder).
pub struct Solver<T: Real> {
    atoms: usize,
    method: Method<T>,
}

enum Method<T: Real> {
    Omp(Omp<T>),
    ActiveSet(ActiveSet<T>),
}

impl<T: Real> Solver<T> {
    /// A solver for dictionaries of so many `atoms`.
    ///
    /// # Errors
    /// Those of [`Coder::validate`].
    pub fn new(coder: Coder, atoms: usize) -> Result<Self> {
        coder.validate()?;
        Ok(Self::unchecked(coder, atoms))
    }

    fn unchecked(coder: Coder, atoms: usize) -> Self {
        let method = match coder {
            Coder::Omp(pursuit) => Method::Omp(Omp::new(pursuit, atoms)),
            _ => Method::ActiveSet(ActiveSet::new(coder, atoms)),
        };
        Self { atoms, method }
    }

    /// The code of the signal with these inner products with the atoms, and this length.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) for another number of atoms, and
    /// [`Error::Setting`](crate::Error::Setting) for a length that is negative or not finite.
    pub fn code(&mut self, gram: &AtomGram<T>, correlations: &[T], length: T) -> Result<Code<T>> {
        self.check(gram, correlations, length)?;
        Ok(match &mut self.method {
            Method::Omp(omp) => omp.code(gram, correlations, length),
            Method::ActiveSet(set) => set.code(gram, correlations, length),
        })
    }

    /// The residual of [`code`](Self::code) alone, which is cheaper.
    ///
    /// # Errors
    /// As [`code`](Self::code).
    pub fn residual(&mut self, gram: &AtomGram<T>, correlations: &[T], length: T) -> Result<T> {
        self.check(gram, correlations, length)?;
        Ok(match &mut self.method {
            Method::Omp(omp) => omp.pursue(gram, correlations, length).0,
            Method::ActiveSet(set) => set.code(gram, correlations, length).residual,
        })
    }

    fn check(&self, gram: &AtomGram<T>, correlations: &[T], length: T) -> Result<()> {
        check::size("atoms", self.atoms, gram.count())?;
        check::size("correlations", self.atoms, correlations.len())?;
        check::non_negative("a signal's length", length.wide())
    }
}
