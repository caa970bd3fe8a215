//! Components from the scatter of dense features, summed a block of samples at a time.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use kernel_core::linalg::{mean_column, mirror_lower, multiply_add_lower, zeros};
use kernel_core::simd::add_scaled;
use kernel_core::{
    Columns, ColumnsMut, DMatrix, Expansion, Kernel, Landmarks, Real, Result, View, parallel,
};

use super::spectrum::{Spectrum, trace};
use super::{Problem, Solution};
use crate::Method;
use crate::axes::{
    Axes, cached_samples, centre_into, project_centred, subtract_from_columns, top_rows,
};

/// The number of samples whose features are held at once.
pub(super) const BLOCK: usize = 1536;
/// With up to `SMALL` features, the samples are summed in `SHARES` parts side by side.
const SMALL: usize = 256;
const SHARES: usize = 4;

/// The numbers held while summing the scatter of `size` features.
pub(super) fn workspace(size: usize) -> usize {
    shares(size) * size * (size + 2 * BLOCK)
}

fn shares(size: usize) -> usize {
    if size <= SMALL { SHARES } else { 1 }
}

/// Ordinary PCA of at least as many samples as features.
pub(super) fn solve_linear<T: Real, K>(problem: &Problem<T>) -> Result<Solution<T, K>> {
    let features = problem.samples.nrows();
    let (mean, scatter) = moments(problem, features, |block, moments| moments.add_block(block))?;
    let trace = scatter.trace().wide();
    let components = Spectrum::new(&scatter, trace, problem)?.in_features(&vec![T::ZERO; features]);
    let mut scores =
        project_centred(components.weights.columns(0, components.count()), &mean, problem.samples);
    let (directions, summary) = components.finish(&mut scores, Method::Linear, trace);
    Ok((Axes::Linear { mean: DMatrix::from_vec(features, 1, mean), directions }, summary, scores))
}

/// PCA of the Nyström features L⁻¹ k(landmarks, x), where L Lᵀ is the landmarks' Gram matrix.
pub(super) fn solve_on_landmarks<T: Real, K: Kernel<T>>(
    kernel: &K,
    problem: &Problem<T>,
    landmarks: Landmarks,
) -> Result<Solution<T, K>> {
    let (basis, factor) =
        landmarks.select(kernel, &problem.samples, problem.options.seed, problem.observer)?;
    // Solving once, after the sum, would be cheaper but would square the condition number.
    let (mean, scatter) = moments(problem, basis.samples().ncols(), |block, moments| {
        let mut features = basis.cross(&block);
        factor.solve_lower(&mut features);
        moments.add_block(features.whole());
    })?;
    let trace = trace(kernel, problem.samples);
    let mut components = Spectrum::new(&scatter, trace, problem)?.in_features(&mean);
    factor.solve_upper(&mut components.weights);

    let unsigned = Expansion::new(basis.clone(), Some(components.weights.clone()))?;
    let mut responses = zeros(unsigned.count(), problem.samples.ncols());
    for (start, block) in blocks(&problem.samples, BLOCK) {
        problem.observer.report("scores", start, problem.samples.ncols())?;
        responses.columns_mut(start, block.ncols()).assign(&unsigned.project(&block)?);
    }
    subtract_from_columns(&mut responses, &components.offsets);
    let mut scores = top_rows(responses, components.count());
    let (weights, summary) = components.finish(&mut scores, Method::Landmarks, trace);
    Ok((Axes::Samples(Expansion::new(basis, Some(weights))?), summary, scores))
}

fn blocks<'a, T: Real>(
    samples: &'a View<T>,
    size: usize,
) -> impl Iterator<Item = (usize, View<'a, T>)> {
    let count = samples.ncols();
    (0..count)
        .step_by(size)
        .map(move |start| (start, samples.columns(start, size.min(count - start))))
}

/// The mean of the samples' `size` features, and their scatter about it.
fn moments<T: Real>(
    problem: &Problem<T>,
    size: usize,
    add_features: impl Fn(View<T>, &mut Moments<T>) + Sync,
) -> Result<(Vec<T>, DMatrix<T>)> {
    let (count, seen) = (problem.samples.ncols(), AtomicUsize::new(0));
    // A large product runs on all threads by itself. For small ones, the samples are split between
    // threads.
    let share = count.div_ceil(shares(size)).max(BLOCK);
    let at_once = if size <= SMALL { cached_samples(size) } else { BLOCK };
    let sum_share = |index: usize| {
        let samples = problem.samples.columns_range(index * share..count.min((index + 1) * share));
        let mut moments = Moments::new(size, at_once.min(samples.ncols()));
        for (_, block) in blocks(&samples, at_once) {
            problem.observer.report("covariance", seen.fetch_add(block.ncols(), Relaxed), count)?;
            add_features(block, &mut moments);
        }
        Ok(moments)
    };
    let mut shares = parallel::try_map(0..count.div_ceil(share), sum_share)?;
    let mut all = shares.remove(0);
    shares.into_iter().for_each(|share| all.merge(share));
    mirror_lower(&mut all.scatter);
    Ok((all.mean.into_iter().map(T::of).collect(), all.scatter))
}

/// Each part is centred on its own mean and then merged (Chan, Golub and LeVeque), so that nothing
/// cancels, in whatever order the samples come.
struct Moments<T: Real> {
    count: usize,
    mean: Vec<f64>,
    /// The lower triangle.
    scatter: DMatrix<T>,
    /// Room for a centred block.
    centred: DMatrix<T>,
}

impl<T: Real> Moments<T> {
    fn new(size: usize, block: usize) -> Self {
        let centred = zeros(size, block);
        Self { count: 0, mean: vec![0.0; size], scatter: zeros(size, size), centred }
    }

    /// Takes in the `mean` of `count` more samples. Returns the vector whose outer product, times
    /// `count`, the move adds to the scatter.
    fn move_mean(&mut self, mean: impl Iterator<Item = f64>, count: usize) -> Vec<f64> {
        self.count += count;
        let share = count as f64 / self.count as f64;
        let step: Vec<f64> = mean.zip(&self.mean).map(|(other, own)| other - own).collect();
        add_scaled(&mut self.mean, share, &step);
        step.iter().map(|step| step * (1.0 - share).sqrt()).collect()
    }

    fn add_block(&mut self, block: View<T>) {
        let own = mean_column(&block);
        let lever = self.move_mean(own.iter().map(|it| it.wide()), block.ncols());
        // Moving the centre by `lever` adds the term for the change of mean within the same
        // product.
        let centre: Vec<T> =
            own.iter().zip(lever).map(|(own, it)| T::of(own.wide() - it)).collect();
        centre_into(&mut self.centred, block, &centre);
        let centred = self.centred.columns(0, block.ncols());
        multiply_add_lower(&mut self.scatter, T::ONE, &centred, centred.t());
    }

    fn merge(&mut self, other: Self) {
        let lever = self.move_mean(other.mean.into_iter(), other.count);
        let lever = DMatrix::from_iterator(lever.len(), 1, lever.into_iter().map(T::of));
        multiply_add_lower(&mut self.scatter, T::count(other.count), &lever, lever.t());
        self.scatter += other.scatter;
    }
}
