//! The two ways to hold signals and atoms, so that each algorithm is written once for both.

use std::ops::Range;

use kernel_core::linalg::{
    multiply_tile, product, symmetric_product, transpose_into, transposed, zeros,
};
use kernel_core::simd::{add_combination, add_scaled, dot, length, scale};
use kernel_core::{Columns, ColumnsMut, DMatrix, Real, View, ViewMut, parallel};

/// The training signals.
#[derive(Clone, Copy)]
pub(crate) enum Space<'a, T: Real> {
    /// Their kernel matrix K. An atom is Φ(X)a, and its coordinates are a.
    Kernel(View<'a, T>),
    /// The signals themselves. An atom's coordinates are the atom.
    Explicit(View<'a, T>),
}

/// Weights, each with the index of the vector that it multiplies.
type Terms<T> = [(T, usize)];

/// Vectors of a [`Space`], a column each.
#[derive(Clone)]
pub(crate) struct Atoms<T: Real> {
    /// A.
    pub(crate) coordinates: DMatrix<T>,
    /// B = KA, kept beside A in a kernel space so that an inner product is one pass.
    duals: Option<DMatrix<T>>,
}

impl<T: Real> Atoms<T> {
    /// Atoms of an explicit space.
    pub(crate) fn plain(coordinates: DMatrix<T>) -> Self {
        Self { coordinates, duals: None }
    }

    pub(crate) fn count(&self) -> usize {
        self.coordinates.ncols()
    }

    fn duals(&self) -> &DMatrix<T> {
        self.duals.as_ref().unwrap_or(&self.coordinates)
    }

    /// G = AᵀKA (Eq. 10).
    pub(crate) fn gram(&self) -> DMatrix<T> {
        symmetric_product(self.coordinates.t(), self.duals())
    }

    /// Scales the first of these to unit length, and says whether it had a length to scale.
    pub(crate) fn normalise(&mut self) -> bool {
        let squared = self.inner(0, self);
        let usable = squared.is_finite() && squared > T::SMALLEST / T::EPSILON;
        for own in [&mut self.coordinates].into_iter().chain(&mut self.duals).filter(|_| usable) {
            scale(own.col_mut(0), squared.sqrt().recip());
        }
        usable
    }

    /// Moves the first of these away from an atom of `other`, by a `share` of the way between them.
    pub(crate) fn move_away(&mut self, share: T, other: &Self, atom: usize) {
        let duals = self.duals.as_mut().zip(other.duals.as_ref());
        for (own, other) in [(&mut self.coordinates, &other.coordinates)].into_iter().chain(duals) {
            scale(own.col_mut(0), T::ONE + share);
            add_scaled(own.col_mut(0), -share, other.col(atom));
        }
    }

    /// The inner product of one of these with the first of `other`.
    pub(crate) fn inner(&self, atom: usize, other: &Self) -> T {
        dot(self.coordinates.col(atom), other.duals().col(0))
    }

    pub(crate) fn gather(&self, atoms: &[usize]) -> Self {
        let duals = self.duals.as_ref().map(|duals| duals.gather(atoms));
        Self { coordinates: self.coordinates.gather(atoms), duals }
    }

    /// Overwrites an atom with the first of `other`.
    pub(crate) fn set(&mut self, atom: usize, other: &Self) {
        let duals = self.duals.as_mut().zip(other.duals.as_ref());
        for (own, other) in [(&mut self.coordinates, &other.coordinates)].into_iter().chain(duals) {
            own.col_mut(atom).copy_from_slice(other.col(0));
        }
    }
}

impl<T: Real> Space<'_, T> {
    fn matrix(&self) -> &View<'_, T> {
        let (Self::Kernel(matrix) | Self::Explicit(matrix)) = self;
        matrix
    }

    pub(crate) fn is_explicit(&self) -> bool {
        matches!(self, Self::Explicit(_))
    }

    pub(crate) fn signals(&self) -> usize {
        self.matrix().ncols()
    }

    /// The space of some of the signals alone.
    pub(crate) fn part(&self, signals: Range<usize>) -> Space<'_, T> {
        match self {
            Self::Kernel(gram) => Space::Kernel(gram.view_range(signals.clone(), signals)),
            Self::Explicit(samples) => Space::Explicit(samples.columns_range(signals)),
        }
    }

    fn length(&self, signal: usize) -> T {
        match self {
            Self::Kernel(gram) => gram[(signal, signal)].max(T::ZERO).sqrt(),
            Self::Explicit(samples) => length(samples.col(signal)),
        }
    }

    pub(crate) fn lengths(&self) -> Vec<T> {
        (0..self.signals()).map(|signal| self.length(signal)).collect()
    }

    pub(crate) fn zeros(&self, count: usize) -> Atoms<T> {
        let blank = || zeros(self.matrix().nrows(), count);
        Atoms { coordinates: blank(), duals: matches!(self, Self::Kernel(_)).then(blank) }
    }

    /// The given signals, scaled to unit length.
    pub(crate) fn atoms_from(&self, signals: &[usize]) -> Atoms<T> {
        let mut atoms = self.zeros(signals.len());
        for (atom, &signal) in signals.iter().enumerate() {
            self.adopt(&mut atoms, atom, signal);
        }
        atoms
    }

    /// Overwrites an atom with a signal, scaled to unit length.
    pub(crate) fn adopt(&self, atoms: &mut Atoms<T>, atom: usize, signal: usize) {
        let mut fresh = self.zeros(1);
        self.combine(&[(self.length(signal).recip(), signal)], (atoms, &[]), &mut fresh);
        atoms.set(atom, &fresh);
    }

    /// Writes Σ weight · signal + Σ weight · atom to the first of `out`.
    pub(crate) fn combine(
        &self,
        signals: &Terms<T>,
        (atoms, terms): (&Atoms<T>, &Terms<T>),
        out: &mut Atoms<T>,
    ) {
        let (matrix, coordinates) = (self.matrix(), out.coordinates.col_mut(0));
        let of_signals = signals.iter().map(|&(weight, signal)| (weight, matrix.col(signal)));
        coordinates.fill(T::ZERO);
        add_combination(coordinates, terms.iter().map(|&(it, at)| (it, atoms.coordinates.col(at))));
        let Some(dual) = &mut out.duals else { return add_combination(coordinates, of_signals) };
        signals.iter().for_each(|&(weight, signal)| coordinates[signal] += weight);

        // Ka is the same combination of the columns of K and B, unless K alone has fewer.
        let columns: Vec<(T, &[T])> = if signals.len() + terms.len() < coordinates.len() {
            of_signals.chain(terms.iter().map(|&(it, at)| (it, atoms.duals().col(at)))).collect()
        } else {
            coordinates.iter().enumerate().map(|(at, &weight)| (weight, matrix.col(at))).collect()
        };
        // Many long columns come from main memory, so threads each take a band of their rows.
        let band = ((1 << 17) / columns.len().max(1)).max(512).next_multiple_of(16);
        parallel::chunks(dual.as_mut_slice(), (band, 1), |index, dual| {
            dual.fill(T::ZERO);
            add_combination(
                dual,
                columns.iter().map(|&(weight, it)| (weight, &it[index * band..])),
            );
        });
    }

    /// Writes the inner products of the signals from `first` on with the first of `atoms`.
    pub(crate) fn respond(&self, first: usize, atoms: &Atoms<T>, out: &mut [T]) {
        let dual = atoms.duals().col(0);
        for (signal, out) in (first..).zip(out) {
            *out = match self {
                Self::Kernel(_) => dual[signal],
                Self::Explicit(samples) => dot(samples.col(signal), dual),
            };
        }
    }

    /// Writes the atoms' inner products with some `signals`, a column per signal.
    pub(crate) fn correlate(&self, atoms: &Atoms<T>, signals: Range<usize>, mut out: ViewMut<T>) {
        match self {
            Self::Kernel(_) => transpose_into(&mut out, &atoms.duals().rows_range(signals)),
            Self::Explicit(samples) => {
                // As rows, the atoms multiply faster.
                let rows = transposed(&atoms.coordinates);
                multiply_tile(&mut out, false, &rows, &samples.columns_range(signals));
            }
        }
    }

    /// All signals' inner products (rows) with atoms (columns) of the [`part`](Self::part) `own`.
    pub(crate) fn responses(&self, own: Range<usize>, coordinates: &DMatrix<T>) -> DMatrix<T> {
        match self {
            Self::Kernel(gram) => {
                let (gram, count) = (gram.columns_range(own), coordinates.ncols());
                let sole = (0..count).map(|atom| sole_coordinate(coordinates.col(atom)));
                let Some(sole) = sole.collect::<Option<Vec<_>>>() else {
                    return product(&gram, coordinates);
                };
                let mut responses = zeros(gram.nrows(), count);
                for (atom, (signal, weight)) in sole.into_iter().enumerate() {
                    add_scaled(responses.col_mut(atom), weight, gram.col(signal));
                }
                responses
            }
            Self::Explicit(samples) => product(samples.t(), coordinates),
        }
    }
}

/// The place and the value of an atom's one coordinate, if it has no other. In a kernel space that is
/// so until the atom first moves, and a product with it is then a scaled copy.
pub(crate) fn sole_coordinate<T: Real>(coordinates: &[T]) -> Option<(usize, T)> {
    let mut entries = coordinates.iter().copied().enumerate().filter(|it| it.1 != T::ZERO);
    entries.next().filter(|_| entries.next().is_none())
}
