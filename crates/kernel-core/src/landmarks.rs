//! Nyström landmarks: a few samples whose span stands in for the whole feature space.

use nalgebra::DMatrix;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::linalg::{Cholesky, multiply_add, symmetric_product, transposed, zeros};
use crate::random::{Stream, shuffled, stream, weighted_draw};
use crate::simd::{add_scaled, dot, scale};
use crate::{
    Basis, Columns, ColumnsMut, Error, Expansion, Kernel, Observer, Real, Result, check, gram,
};

/// Pivots are proposed this many at a time, so that the work is in matrix products.
const BLOCK: usize = 192;

/// How landmarks are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sampler {
    /// Every sample is as likely as any other.
    Uniform,
    /// Randomly pivoted Cholesky: a sample is drawn in proportion to its squared distance from the
    /// span of those drawn before, among four times as many uniform candidates.
    #[default]
    PivotedCholesky,
}

/// How many landmarks to draw, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmarks {
    /// An upper bound: samples that add nothing to the span are passed over.
    pub count: usize,
    /// How they are drawn.
    pub sampler: Sampler,
}

impl Landmarks {
    /// Up to `count` landmarks from the default sampler.
    pub fn new(count: usize) -> Self {
        Self { count, sampler: Sampler::default() }
    }

    /// Sets the sampler.
    pub fn sampler(self, sampler: Sampler) -> Self {
        Self { sampler, ..self }
    }

    /// The memory that drawing from `samples` samples takes, in numbers.
    pub fn workspace(&self, samples: usize) -> u64 {
        let (candidates, count) = (self.candidates(samples) as u64, self.count.min(samples) as u64);
        (candidates + count) * (count + BLOCK as u64)
    }

    fn candidates(&self, samples: usize) -> usize {
        match self.sampler {
            Sampler::Uniform => self.count.min(samples),
            Sampler::PivotedCholesky => self.count.saturating_mul(4).min(samples),
        }
    }

    /// An orthonormal basis of the landmarks' span. [Projecting](Expansion::project) on it gives
    /// the Nyström features, whose inner products approximate the kernel.
    ///
    /// ```
    /// use kernel_core::{DMatrix, Gaussian, Landmarks, Silent, gram};
    ///
    /// let points = DMatrix::from_fn(1, 500, |_, index| index as f64 / 500.0);
    /// let kernel = Gaussian::with_width(0.1);
    /// let features = Landmarks::new(30).fit(&kernel, &points, 7, &Silent)?.project(&points)?;
    /// assert!((features.transpose() * &features - gram(&kernel, &points)?).amax() < 1e-6);
    /// # Ok::<(), kernel_core::Error>(())
    /// ```
    pub fn fit<T: Real, K: Kernel<T>>(
        &self,
        kernel: &K,
        samples: &impl Columns<T>,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<Expansion<T, K>> {
        let (basis, factor) = self.select(kernel, samples, seed, observer)?;
        Expansion::new(basis, Some(transposed(&factor.inverse_lower())))
    }

    /// The landmarks, and the Cholesky factor of their Gram matrix.
    pub fn select<T: Real, K: Kernel<T>>(
        &self,
        kernel: &K,
        samples: &impl Columns<T>,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<(Basis<T, K>, Cholesky<T>)> {
        let kernel = Basis::fit_kernel(kernel, samples)?;
        let (chosen, factor) = self.choose(&kernel, samples, seed, observer)?;
        Ok((Basis::new(&kernel, samples.gather(&chosen))?, factor))
    }

    /// Which of `samples` are the landmarks, and the Cholesky factor of their Gram matrix.
    pub fn choose<T: Real, K: Kernel<T>>(
        &self,
        kernel: &K,
        samples: &impl Columns<T>,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<(Vec<usize>, Cholesky<T>)> {
        check::at_least_one("the number of landmarks", self.count)?;
        let kernel = Basis::fit_kernel(kernel, samples)?;
        let mut random = stream(seed, u64::MAX);
        let total = samples.whole().ncols();
        let order = shuffled(total, &mut random);
        let candidates = Basis::new(&kernel, samples.gather(&order[..self.candidates(total)]))?;
        let count = self.count.min(total);

        let mut partial = PartialCholesky::new(&candidates, count);
        // Each round takes a pivot or rules out a candidate, so this many rounds are enough.
        for _ in 0..candidates.samples().ncols() {
            observer.report("choosing landmarks", partial.pivots.len(), count)?;
            let proposals = partial.propose(&mut random);
            if partial.pivots.len() == count || proposals.is_empty() {
                break;
            }
            partial.extend(&proposals, &mut random)?;
        }
        let PartialCholesky { pivots, factor, .. } = partial;
        if pivots.is_empty() {
            return Err(Error::Blank { lacks: "landmarks" });
        }
        let lower = DMatrix::from_fn(pivots.len(), pivots.len(), |i, j| factor[(pivots[i], j)]);
        Ok((pivots.iter().map(|&at| order[at]).collect(), Cholesky::from_lower(lower)))
    }
}

/// The leading columns of a pivoted Cholesky factor of the candidates' Gram matrix.
struct PartialCholesky<'a, T: Real, K> {
    candidates: &'a Basis<T, K>,
    pivots: Vec<usize>,
    /// A row for each candidate, and room for a column per pivot.
    factor: DMatrix<T>,
    /// Each candidate's squared distance from the span of the pivots.
    distances: Vec<T>,
    /// The distances at which only rounding is left.
    floors: Vec<T>,
}

impl<'a, T: Real, K: Kernel<T>> PartialCholesky<'a, T, K> {
    fn new(candidates: &'a Basis<T, K>, capacity: usize) -> Self {
        let samples = candidates.samples();
        let distances: Vec<T> =
            (0..samples.ncols()).map(|i| candidates.kernel().diagonal(samples.col(i))).collect();
        let floors = distances.iter().map(|own| own.abs() * T::EPSILON * T::of(256.0)).collect();
        let factor = zeros(samples.ncols(), capacity);
        Self { candidates, pivots: Vec::new(), factor, distances, floors }
    }

    /// Distinct candidates, drawn in proportion to their distances.
    fn propose(&self, random: &mut Stream) -> Vec<usize> {
        let open = (0..self.distances.len()).filter(|&at| self.distances[at] > self.floors[at]);
        weighted_draw(open.map(|at| (at, self.distances[at].wide())), BLOCK, random)
    }

    /// Adds the proposals that [`thin`](Self::thin) keeps as pivots.
    fn extend(&mut self, proposals: &[usize], random: &mut Stream) -> Result<()> {
        let (rank, samples) = (self.pivots.len(), self.candidates.samples());
        let known = DMatrix::from_fn(proposals.len(), rank, |i, j| self.factor[(proposals[i], j)]);
        let mut block = gram(self.candidates.kernel(), &samples.gather(proposals))?;
        block -= symmetric_product(&known, known.t());
        let (kept, triangle) = self.thin(proposals, block, random);
        if kept.is_empty() {
            return Ok(());
        }

        let pivots: Vec<usize> = kept.iter().map(|&place| proposals[place]).collect();
        let (old, mut new) = self.factor.columns_range_pair_mut(..rank, rank..rank + kept.len());
        self.candidates.cross_into(&samples.gather(&pivots), &mut new);
        multiply_add(&mut new, -T::ONE, &old, known.select_rows(&kept).t());
        let mut rows = transposed(&new);
        triangle.solve_lower(&mut rows);
        for (place, &pivot) in pivots.iter().enumerate() {
            rows.set_column(pivot, &triangle.lower().row(place).transpose());
            self.distances[pivot] = T::ZERO;
        }
        for (index, distance) in self.distances.iter_mut().enumerate() {
            *distance -= dot(rows.col(index), rows.col(index));
        }
        new.assign(&transposed(&rows));
        self.pivots.extend(pivots);
        Ok(())
    }

    /// Keeps each proposal with the share of its distance that those kept before it leave, which
    /// makes a block behave like single draws. Returns their places and their Cholesky factor.
    fn thin(
        &mut self,
        proposals: &[usize],
        mut block: DMatrix<T>,
        random: &mut Stream,
    ) -> (Vec<usize>, Cholesky<T>) {
        let (size, room) = (proposals.len(), self.factor.ncols() - self.pivots.len());
        let mut kept = Vec::new();
        for (place, &candidate) in proposals.iter().enumerate() {
            let left = block[(place, place)];
            if left <= self.floors[candidate] {
                self.distances[candidate] = T::ZERO;
                continue;
            }
            let bar = T::of(random.random()) * self.distances[candidate];
            if kept.len() == room || (!kept.is_empty() && left < bar) {
                continue;
            }
            let (done, later) = block.as_mut_slice().split_at_mut((place + 1) * size);
            let column = &mut done[place * size..];
            scale(column, left.sqrt().recip());
            for (other, values) in (place + 1..).zip(later.chunks_mut(size)) {
                add_scaled(&mut values[other..], -column[other], &column[other..]);
            }
            kept.push(place);
        }
        let lower = DMatrix::from_fn(kept.len(), kept.len(), |i, j| block[(kept[i], kept[j])]);
        (kept, Cholesky::from_lower(lower))
    }
}
