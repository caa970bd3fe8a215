//! The largest eigenvalues of a symmetric operator, by block Lanczos with thick restarts.
//!
//! A product with a large matrix is bound by memory, so a cache line of vectors costs about as
//! much as one. A block also finds repeated eigenvalues, which a single vector cannot.

use nalgebra::DMatrix;
use rand::RngExt;

use super::{Eigen, multiply_add, product, symmetric_eigen, transpose_into, transposed, zeros};
use crate::random::{Stream, stream};
use crate::simd::{add_scaled, dot, scale};
use crate::{Columns, ColumnsMut, Error, Observer, Real, Result, View, ViewMut};

/// After this many restarts, half the digits are accepted: the eigenvalues then lie so close that
/// any vectors in their span are as good as the true ones.
const PATIENT_RESTARTS: usize = 30;
const MOST_RESTARTS: usize = 1000;
/// Up to this size, the dense solver takes over from an iteration that has cost as much.
const DENSE_RESCUE: usize = 2048;

/// A symmetric matrix that is known by its products.
pub trait Operator<T: Real>: Sync {
    /// The number of rows and columns.
    fn size(&self) -> usize;

    /// `vectors * self`. The vectors are rows, and their number is a multiple of [`block_rows`].
    fn apply(&self, vectors: &DMatrix<T>) -> DMatrix<T>;

    /// The whole matrix.
    fn to_dense(&self) -> DMatrix<T> {
        let size = self.size();
        let identity = DMatrix::identity(size.next_multiple_of(block_rows::<T>()), size);
        self.apply(&identity).rows(0, size).copied()
    }
}

impl<T: Real> Operator<T> for DMatrix<T> {
    fn size(&self) -> usize {
        self.nrows()
    }

    fn apply(&self, vectors: &DMatrix<T>) -> DMatrix<T> {
        transposed(&product(self, vectors.t()))
    }

    fn to_dense(&self) -> DMatrix<T> {
        self.clone()
    }
}

/// How many numbers fill a cache line, and so the widest vector register.
pub const fn block_rows<T>() -> usize {
    64 / size_of::<T>()
}

/// The top of a spectrum, and a glimpse of its bottom.
#[derive(Clone, Debug)]
pub struct Leading<T: Real> {
    /// The largest eigenvalues, by sign and not by magnitude, with their vectors.
    pub eigen: Eigen<T>,
    /// The least eigenvalue from the dense solver. From Lanczos, an estimate that is not below it.
    pub least: T,
}

/// The memory that [`leading_eigen`] takes beside the operator, in numbers.
pub fn leading_eigen_workspace<T>(size: usize, count: usize) -> u64 {
    let (count, block) = (count.min(size), first_block::<T>(size));
    let columns = match capacity(size, count, block) {
        Some(capacity) => capacity * 3 / 2 + count + 4 * block,
        None => 6 * size,
    };
    (size as u64).saturating_mul(columns as u64)
}

/// The `count` largest eigenpairs, or all if there are fewer. It picks the dense solver or Lanczos.
///
/// `noise` is the absolute error in the operator's products, below which nothing is resolved.
/// Eigenvalues above it have residuals of about ε^(2/3) times their size.
pub fn leading_eigen<T: Real>(
    operator: &dyn Operator<T>,
    count: usize,
    noise: T,
    seed: u64,
    observer: &dyn Observer,
) -> Result<Leading<T>> {
    let size = operator.size();
    let (count, mut block) = (count.min(size), first_block::<T>(size));
    while let Some(capacity) = capacity(size, count, block) {
        let krylov = Krylov::new(operator, block, capacity, stream(seed, block as u64));
        match krylov.solve(count, noise, observer)? {
            Some(found) if may_hide_copies(&found.eigen.values, block, noise) => block *= 2,
            Some(found) => return Ok(found),
            None => break,
        }
    }
    observer.report("finding components", 0, count)?;
    let Eigen { values, vectors } = symmetric_eigen(&operator.to_dense())?;
    let least = values.last().copied().unwrap_or(T::ZERO);
    let vectors = vectors.columns(0, count).copied();
    Ok(Leading { eigen: Eigen { values: values[..count].to_vec(), vectors }, least })
}

/// Products with a small operator cost less than the work on the basis, which a narrow block
/// keeps short.
fn first_block<T>(size: usize) -> usize {
    if size <= 400 { 2 } else { block_rows::<T>() }
}

/// The most vectors to keep, or `None` if the dense solver is the faster.
fn capacity(size: usize, count: usize, block: usize) -> Option<usize> {
    let capacity = (3 * count).next_multiple_of(block) + 10 * block.max(3);
    (count > 0 && 4 * capacity <= 3 * size).then_some(capacity)
}

/// How many vectors to gather before the first test. Fewer are seldom enough, and with many
/// eigenvalues a test that fails costs as much as all the steps.
fn first_test(count: usize, block: usize) -> usize {
    count * 5 / 2 + 2 * block.max(6)
}

/// A block finds at most as many copies of an eigenvalue as it has vectors. If it found that many,
/// further copies may belong in place of the smaller values.
fn may_hide_copies<T: Real>(values: &[T], block: usize, noise: T) -> bool {
    let same = |a: T, b: T| a - b <= a.abs() * T::EPSILON.sqrt() + noise;
    let last = values[values.len() - 1];
    values.windows(block).any(|run| same(run[0], run[block - 1]) && !same(run[0], last))
}

/// An orthonormal basis V with A V = V H + Q R Eᵀ, where Q is the next block and E picks the last.
struct Krylov<'a, T: Real> {
    operator: &'a dyn Operator<T>,
    block: usize,
    /// The columns of V, then those of Q.
    basis: DMatrix<T>,
    /// The number of columns in V.
    len: usize,
    /// The first column of V that the image of Q has a part along, beyond rounding.
    coupled: usize,
    /// H, in its lower triangle.
    projected: DMatrix<T>,
    /// A is the operator over this, so that squares stay in range. The first product sets it.
    unit: T,
    random: Stream,
}

impl<'a, T: Real> Krylov<'a, T> {
    fn new(operator: &'a dyn Operator<T>, block: usize, capacity: usize, random: Stream) -> Self {
        let (basis, projected) =
            (zeros(operator.size(), capacity + block), zeros(capacity, capacity));
        let mut krylov =
            Self { operator, block, basis, len: 0, coupled: 0, projected, unit: T::ONE, random };
        krylov.orthonormalise_next(T::ZERO);
        krylov
    }

    /// `None` leaves the problem to the dense solver.
    fn solve(
        mut self,
        count: usize,
        noise: T,
        observer: &dyn Observer,
    ) -> Result<Option<Leading<T>>> {
        let (size, block, capacity) = (self.operator.size(), self.block, self.projected.nrows());
        let kept = (count + (capacity - count) / 3).next_multiple_of(block);
        let (mut least, mut settled, mut next_test) = (T::LARGEST, 0, first_test(count, block));
        let (mut restarts, mut products) = (0, 0);
        while restarts < MOST_RESTARTS {
            observer.report("finding components", settled, count)?;
            let coupling = self.extend();
            products += block;
            if self.len < next_test.min(capacity) {
                continue;
            }

            let ritz = symmetric_eigen(&self.projected.view((0, 0), (self.len, self.len)))?;
            least = least.min(ritz.values[self.len - 1]);
            let residuals = &coupling * ritz.vectors.view((self.len - block, 0), (block, count));
            let digits = if restarts < PATIENT_RESTARTS { 2.0 / 3.0 } else { 0.5 };
            let floor = (noise / self.unit).max(ritz.values[0].max(-least) * T::EPSILON);
            let bound = |value: T| value.abs() * T::EPSILON.powf(T::of(digits)) + floor;
            settled =
                (0..count).filter(|&i| residuals.column(i).norm() <= bound(ritz.values[i])).count();
            if settled == count {
                let vectors = self.combine(&ritz, count);
                let values = ritz.values[..count].iter().map(|&value| value * self.unit).collect();
                return Ok(Some(Leading {
                    eigen: Eigen { values, vectors },
                    least: least * self.unit,
                }));
            } else if size <= DENSE_RESCUE && products > size {
                return Ok(None);
            } else if self.len == capacity {
                self.restart(&ritz, kept);
                restarts += 1;
            }
            // A test costs about 10 len³ operations. Space them so that the steps cost more.
            let step_cost = block * size * (8 * self.len + size.min(20_000));
            let spacing = (block * (60 * self.len.pow(3) / step_cost)).min(self.len / 3);
            // Near the end, eigenvalues settle at a steady pace, which tells how many are needed.
            next_test = self.len + spacing.min(4 * (count - settled) + 2 * block);
        }
        Err(Error::NotConverged { found: settled, wanted: count })
    }

    /// Takes Q into V, finds the next Q, and returns R.
    fn extend(&mut self) -> DMatrix<T> {
        let (old, len) = (self.len, self.len + self.block);
        let mut rows = zeros(self.block.next_multiple_of(block_rows::<T>()), self.operator.size());
        transpose_into(&mut rows.rows_mut(0, self.block), &self.basis.columns_range(old..len));
        let mut image = self.operator.apply(&rows);
        if old == 0 {
            self.unit = image.amax().max(T::SMALLEST);
        }
        scale(image.as_mut_slice(), self.unit.recip());
        let (known, mut next) = self.basis.columns_range_pair_mut(..len, len..len + self.block);
        transpose_into(&mut next, &image.rows(0, self.block));
        // What rounding leaves along the other columns is removed when Q is made orthonormal.
        let shares = remove_span(known.columns_range(self.coupled..), &mut next);
        transpose_into(&mut self.projected.view_range_mut(old..len, self.coupled..len), &shares);
        let remainder = next.copied();
        (self.len, self.coupled) = (len, old);
        self.orthonormalise_next(T::EPSILON);
        product(self.basis.columns(len, self.block).t(), &remainder)
    }

    /// Makes Q orthonormal, and orthogonal to V. A column that is shorter than `rounding` shows
    /// that the space is invariant there, and a random one takes its place.
    fn orthonormalise_next(&mut self, rounding: T) {
        const MOST_PASSES: usize = 5;
        let (known, mut next) =
            self.basis.columns_range_pair_mut(..self.len, self.len..self.len + self.block);
        orthonormalise(&mut next, rounding, &mut self.random);
        for _ in 0..MOST_PASSES {
            remove_span(known.whole(), &mut next);
            // Unit vectors that keep most of their length have lost no digits.
            if orthonormalise(&mut next, T::EPSILON.sqrt(), &mut self.random) > T::of(0.5) {
                break;
            }
        }
    }

    /// The first `count` Ritz vectors.
    fn combine(&self, ritz: &Eigen<T>, count: usize) -> DMatrix<T> {
        product(&self.basis.columns(0, self.len), &ritz.vectors.columns(0, count))
    }

    /// Shrinks V to its `kept` best Ritz vectors.
    fn restart(&mut self, ritz: &Eigen<T>, kept: usize) {
        let (best, next) =
            (self.combine(ritz, kept), self.basis.columns(self.len, self.block).copied());
        self.basis.columns_mut(0, kept).assign(&best);
        self.basis.columns_mut(kept, self.block).assign(&next);
        self.projected.fill(T::ZERO);
        for (index, &value) in ritz.values[..kept].iter().enumerate() {
            self.projected[(index, index)] = value;
        }
        (self.len, self.coupled) = (kept, 0);
    }
}

/// Subtracts from `vectors` their parts along the orthonormal `basis`, and returns those shares.
fn remove_span<T: Real>(basis: View<T>, vectors: &mut ViewMut<T>) -> DMatrix<T> {
    let shares = product(basis.t(), &*vectors);
    multiply_add(vectors, -T::ONE, &basis, &shares);
    shares
}

/// Gram-Schmidt on the columns, with a random one for each that is left no longer than `rounding`.
/// Returns the least length that was left.
fn orthonormalise<T: Real>(vectors: &mut ViewMut<T>, rounding: T, random: &mut Stream) -> T {
    let mut least = T::LARGEST;
    for index in 0..vectors.ncols() {
        let (done, mut rest) = vectors.columns_range_pair_mut(..index, index..);
        let vector = rest.col_mut(0);
        for other in (0..index).map(|other| done.col(other)) {
            add_scaled(vector, -dot(vector, other), other);
        }
        let mut length = dot(vector, vector).sqrt();
        least = least.min(length);
        if length <= rounding.max(T::SMALLEST.sqrt()) {
            vector.fill_with(|| T::of(random.random::<f64>() - 0.5));
            length = dot(vector, vector).sqrt();
        }
        scale(vector, length.recip());
    }
    least
}
