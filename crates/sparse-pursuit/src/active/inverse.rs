//! The inverse of the active atoms' Gram matrix, kept as atoms come and go.

use kernel_core::Real;
use kernel_core::simd::{Pack, Simd};

use crate::padded::Padded;

/// The inverse as QQᵀ, which rounds far less than the inverse itself would. Each column of Q mixes
/// the active atoms into a direction, and the directions are orthonormal.
///
/// Vectors have an entry for each active atom, and then zeros up to a whole pack.
pub(super) struct Inverse<T: Real> {
    size: usize,
    /// Q, with zeros below it.
    root: Padded<T>,
}

impl<T: Real> Inverse<T> {
    pub(super) fn new() -> Self {
        Self { size: 0, root: Padded::zeros(1, 0) }
    }

    pub(super) fn clear(&mut self) {
        self.size = 0;
    }

    /// The length of a vector, with its zeros.
    #[inline(always)]
    fn padded<S: Simd>(&self) -> usize {
        self.size.next_multiple_of(Pack::<T, S>::LEN)
    }

    /// Writes the inverse times `vector`, and returns the inner product of the two.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(&self, simd: S, vector: &[T], out: &mut [T]) -> T {
        let padded = self.padded::<S>();
        let (vector, out) = (&vector[..padded], &mut out[..padded]);
        out.fill(T::ZERO);
        let mut product = T::ZERO;
        for index in 0..self.size {
            let column = &self.root.col(index)[..padded];
            let coordinate = dot(simd, column, vector);
            add_scaled(simd, out, coordinate, column);
            product += coordinate * coordinate;
        }
        product
    }

    /// Adds an atom, which is the mix `projection` of the others plus a part outside their span.
    /// `distance` is that part's squared length.
    #[inline(always)]
    pub(super) fn push(&mut self, projection: &[T], distance: T) {
        if self.size == self.root.rows() {
            self.root.double_rows();
        }
        self.root.grow(self.size + 1);
        let (column, scale) = (self.root.col_mut(self.size), distance.sqrt().recip());
        column.fill(T::ZERO);
        for (out, &weight) in column[..self.size].iter_mut().zip(projection) {
            *out = -weight * scale;
        }
        column[self.size] = scale;
        self.size += 1;
    }

    /// Takes out the atom at `place`, and moves the last one there.
    ///
    /// A reflection first turns the directions so that only the last of them holds the atom.
    /// `lost` receives that direction, in the old order of the atoms.
    #[inline(always)]
    pub(super) fn swap_remove<S: Simd>(&mut self, simd: S, place: usize, lost: &mut [T]) {
        let (padded, last) = (self.padded::<S>(), self.size - 1);
        let lost = &mut lost[..padded];
        lost.fill(T::ZERO);
        for index in 0..self.size {
            let column = &self.root.col(index)[..padded];
            add_scaled(simd, lost, column[place], column);
        }
        let corner = self.root.col(last)[place];
        let length = lost[place].sqrt().copysign(corner);
        // The last column becomes Q times the mirror's normal.
        let stride = self.root.stride();
        let (kept, turned) = self.root.values_mut().split_at_mut(last * stride);
        for (turned, lost) in turned.iter_mut().zip(lost) {
            *lost /= length;
            *turned += *lost;
        }
        let scale = -(length + corner).recip();
        for column in kept.chunks_exact_mut(stride) {
            let factor = scale * column[place];
            add_scaled(simd, &mut column[..padded], factor, &turned[..padded]);
            (column[place], column[last]) = (column[last], T::ZERO);
        }
        self.size = last;
    }

    /// The direction that the latest [`push`](Self::push) added.
    #[inline(always)]
    pub(super) fn newest(&self) -> &[T] {
        &self.root.col(self.size - 1)[..self.size]
    }
}

// The vectors are often a pack or two long, so these are inlined and have no tail.

#[inline(always)]
fn dot<T: Real, S: Simd>(simd: S, a: &[T], b: &[T]) -> T {
    let (lanes, mut sum) = (Pack::<T, S>::LEN, Pack::splat(simd, T::ZERO));
    for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
        sum = Pack::load(simd, a).mul_add(Pack::load(simd, b), sum);
    }
    sum.sum()
}

#[inline(always)]
fn add_scaled<T: Real, S: Simd>(simd: S, sum: &mut [T], factor: T, term: &[T]) {
    let (lanes, factor) = (Pack::<T, S>::LEN, Pack::splat(simd, factor));
    for (sum, term) in sum.chunks_exact_mut(lanes).zip(term.chunks_exact(lanes)) {
        Pack::load(simd, term).mul_add(factor, Pack::load(simd, sum)).store(sum);
    }
}
