//! Online dictionary learning, a mini-batch at a time.

use kernel_core::simd::{length, scale};
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Error, Kernel, Real, Result, View, check, parallel,
};
use sparse_pursuit::{Code, Coder, Mask};

use super::Online;
use crate::KSvdModel;
use crate::space::{Atoms, Space};
use crate::training::{check_known, is_usable, make_atom};
use crate::update::{Averaged, Step, add_products, completed, update_atoms, worst_fitted};

/// A sample's weight in the averages grows about as this power of its place in the stream, since early
/// codes came from poor atoms.
const FORGETTING: f64 = 6.0;
/// An atom is replaced once no code has used it for this many samples times the number of atoms.
const PATIENCE: u64 = 16;

/// All that an online fit knows. Store it to go on later with [`Online::resume`].
#[derive(Clone, Debug, PartialEq)]
pub struct OnlineState<T: Real> {
    /// A column for each atom, at unit length. One that still waits for a sample to start from is zero.
    pub atoms: DMatrix<T>,
    /// The running average of ccᵀ over the codes c: atoms by atoms.
    pub weight_products: DMatrix<T>,
    /// The running average of xcᵀ over the samples x and their codes: features by atoms.
    pub sample_products: DMatrix<T>,
    /// For each atom, the number of samples since a code last used it.
    pub idle: Vec<u64>,
    /// The number of samples so far.
    pub seen: u64,
}

impl<T: Real> OnlineState<T> {
    pub(super) fn fresh(atoms: DMatrix<T>) -> Self {
        let (features, count) = atoms.shape();
        Self {
            atoms,
            weight_products: DMatrix::zeros(count, count),
            sample_products: DMatrix::zeros(features, count),
            idle: vec![0; count],
            seen: 0,
        }
    }

    fn check(&self) -> Result<()> {
        let (features, count) = self.atoms.shape();
        check::matrix("atoms", &self.atoms)?;
        check::size("idle counts, one for each atom", count, self.idle.len())?;
        for (products, rows) in [(&self.weight_products, count), (&self.sample_products, features)]
        {
            check::size("rows in a running average", rows, products.nrows())?;
            check::size("columns in a running average", count, products.ncols())?;
            check::finite("running averages", products)?;
        }
        Ok(())
    }

    /// Takes a mini-batch and its codes into the averages.
    fn absorb(&mut self, samples: View<T>, codes: &[Code<T>]) {
        let (before, count) = (self.seen, codes.len() as u64);
        self.seen = before.saturating_add(count);
        self.idle.iter_mut().for_each(|idle| *idle = idle.saturating_add(count));
        let kept = (before as f64 / self.seen as f64).powf(FORGETTING);
        scale(self.weight_products.as_mut_slice(), T::of(kept));
        scale(self.sample_products.as_mut_slice(), T::of(kept));
        let share = T::of((1.0 - kept) / count as f64);
        add_products((&mut self.weight_products, &mut self.sample_products), share, samples, codes);
        codes.iter().flat_map(|code| &code.atoms).for_each(|&atom| self.idle[atom] = 0);
    }

    /// Drops what is known of an atom that has been replaced.
    fn forget(&mut self, atom: usize) {
        self.weight_products.row_mut(atom).fill(T::ZERO);
        self.weight_products.col_mut(atom).fill(T::ZERO);
        self.sample_products.col_mut(atom).fill(T::ZERO);
        self.idle[atom] = 0;
    }
}

/// An online fit in progress. See [`Online`] for an example.
#[derive(Clone, Debug)]
pub struct OnlineLearner<T: Real> {
    coder: Coder,
    batch_size: usize,
    non_negative: bool,
    state: OnlineState<T>,
}

impl<T: Real> OnlineLearner<T> {
    pub(super) fn new(settings: &Online, state: OnlineState<T>) -> Result<Self> {
        state.check()?;
        let Online { coder, batch_size, non_negative, .. } = *settings;
        Ok(Self { coder, batch_size, non_negative, state })
    }

    /// The settings that [`Online::resume`] reads: the coder, the batch size, and whether the atoms
    /// are kept free of negative entries.
    pub fn settings(&self) -> (Coder, usize, bool) {
        (self.coder, self.batch_size, self.non_negative)
    }

    /// What to store, beside the settings, to go on later.
    pub fn state(&self) -> &OnlineState<T> {
        &self.state
    }

    /// The atoms as they are now, with the coder. `kernel` only gives the model its type, and must
    /// be linear.
    ///
    /// # Errors
    /// [`Error::Blank`] if no atom has started yet, and [`Error::Unsupported`] for another kernel.
    pub fn model<K: Kernel<T>>(&self, kernel: &K) -> Result<KSvdModel<T, K>> {
        if !kernel.is_linear() {
            return Err(Error::unsupported("online learning", "non-linear kernels"));
        }
        if self.state.atoms.iter().all(|&value| value == T::ZERO) {
            return Err(Error::Blank { lacks: "atoms" });
        }
        KSvdModel::from_atoms(kernel, self.state.atoms.clone(), self.coder)
    }

    /// Learns from `samples` in their given order, a mini-batch at a time, and returns the mean
    /// [objective](Coder::objective) of their codes. The last mini-batch may be short. So calls of
    /// whole mini-batches give what one call on all their samples would.
    ///
    /// # Errors
    /// If the samples are empty, not finite or of the wrong size. Nothing is then learned.
    pub fn partial_fit(&mut self, samples: &impl Columns<T>) -> Result<f64> {
        self.partial_fit_masked(samples, None)
    }

    /// [`partial_fit`](Self::partial_fit) on the `known` entries, as in [`Coder::encode_masked`].
    ///
    /// # Errors
    /// As [`partial_fit`](Self::partial_fit), and for a wrong number of flags.
    pub fn partial_fit_masked(
        &mut self,
        samples: &impl Columns<T>,
        known: Option<&[bool]>,
    ) -> Result<f64> {
        let (samples, (features, count)) = (samples.whole(), samples.whole().shape());
        check_known(samples, known)?;
        check::size("features per sample", self.state.atoms.nrows(), features)?;
        // The steps are short, so they run inside the pool, where sharing one wakes no thread.
        parallel::inside(|| {
            let mut objective = 0.0;
            for first in (0..count).step_by(self.batch_size) {
                let batch = samples.columns(first, self.batch_size.min(count - first));
                objective +=
                    self.step(batch, known.map(|it| &it[first * features..][..batch.len()]))?;
            }
            Ok(objective / count as f64)
        })
    }

    /// One round of Algorithm 1 of Mairal and others. Returns the codes' summed objective.
    fn step(&mut self, samples: View<T>, known: Option<&[bool]>) -> Result<f64> {
        let mask = known.map(|known| Mask::new(known, samples)).transpose()?;
        let zeroed = mask.map(|mask| mask.zeroed(samples, 0..samples.ncols()));
        let samples = zeroed.as_ref().map_or(samples, Columns::whole);
        let lengths = Space::Explicit(samples).lengths();
        let (count, state) = (self.state.idle.len(), &self.state);

        let blank = (0..count).filter(|&atom| length(state.atoms.col(atom)) == T::ZERO);
        let usable = (0..lengths.len()).filter(|&sample| is_usable(lengths[sample]));
        self.restart(blank.zip(usable).collect(), samples);

        let codes = self.coder.encode_masked(&self.state.atoms, &samples, known)?;
        let whole = known.map(|known| completed(samples, known, &self.state.atoms, &codes));
        let samples = whole.as_ref().map_or(samples, Columns::whole);
        self.state.absorb(samples, &codes);

        let OnlineState { atoms, weight_products, sample_products, idle, .. } = &mut self.state;
        let mut updated = Atoms::plain(atoms.clone());
        update_atoms(
            &mut updated,
            Averaged::new(weight_products, sample_products),
            Step { non_negative: self.non_negative, overshoot: 0.0 },
        );
        *atoms = updated.coordinates;

        let dead: Vec<usize> =
            (0..count).filter(|&it| idle[it] >= PATIENCE * count as u64).collect();
        if !dead.is_empty() {
            self.restart(dead.into_iter().zip(worst_fitted(&codes, &lengths)).collect(), samples);
        }
        Ok(codes.iter().map(|code| self.coder.objective(code)).sum())
    }

    /// Makes each atom of these pairs its sample, at unit length.
    fn restart(&mut self, pairs: Vec<(usize, usize)>, samples: View<T>) {
        for (atom, sample) in pairs {
            let own = self.state.atoms.col_mut(atom);
            own.copy_from_slice(samples.col(sample));
            make_atom(own, self.non_negative);
            self.state.forget(atom);
        }
    }
}
