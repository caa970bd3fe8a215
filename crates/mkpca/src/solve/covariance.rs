//! Components from the scatter of dense features, summed a block of samples at a time.

use kernel_core::linalg::{mean_column, mirror_lower, multiply_add_lower, zeros};
use kernel_core::simd::add_scaled;
use kernel_core::{Columns, ColumnsMut, DMatrix, Expansion, Kernel, Landmarks, Real, Result, View};

use super::spectrum::{Spectrum, trace};
use super::{Job, Solution};
use crate::Method;
use crate::axes::{Axes, project_centred, subtract_from_columns, top_rows};

/// The number of samples whose features are held at once.
pub(super) const BLOCK: usize = 1536;

/// Ordinary PCA of at least as many samples as features.
pub(super) fn solve_linear<T: Real, K>(job: &Job<T>) -> Result<Solution<T, K>> {
    let features = job.samples.nrows();
    let (mean, scatter) = moments(job, features, |block| block.copied())?;
    let trace = scatter.trace().wide();
    let components = Spectrum::new(&scatter, trace, job)?.in_features(&vec![T::ZERO; features]);
    let scores = project_centred(&components.weights, &mean, job.samples);
    let mut scores = top_rows(scores, components.count());
    let (directions, summary) = components.finish(&mut scores, Method::Linear, trace);
    Ok((Axes::Linear { mean: DMatrix::from_vec(features, 1, mean), directions }, summary, scores))
}

/// PCA of the Nyström features L⁻¹ k(landmarks, x), where L Lᵀ is the landmarks' Gram matrix.
pub(super) fn solve_on_landmarks<T: Real, K: Kernel<T>>(
    kernel: &K,
    job: &Job<T>,
    landmarks: Landmarks,
) -> Result<Solution<T, K>> {
    let (basis, factor) = landmarks.select(kernel, &job.samples, job.options.seed, job.observer)?;
    // Solving once, after the sum, would be cheaper but would square the condition number.
    let (mean, scatter) = moments(job, basis.samples().ncols(), |block| {
        let mut features = basis.cross(&block);
        factor.solve_lower(&mut features);
        features
    })?;
    let trace = trace(kernel, job.samples);
    let mut components = Spectrum::new(&scatter, trace, job)?.in_features(&mean);
    factor.solve_upper(&mut components.weights);

    let unsigned = Expansion::new(basis.clone(), Some(components.weights.clone()))?;
    let mut responses = zeros(unsigned.count(), job.samples.ncols());
    for (start, block) in blocks(&job.samples) {
        job.observer.report("scores", start, job.samples.ncols())?;
        responses.columns_mut(start, block.ncols()).assign(&unsigned.project(&block)?);
    }
    subtract_from_columns(&mut responses, &components.offsets);
    let mut scores = top_rows(responses, components.count());
    let (weights, summary) = components.finish(&mut scores, Method::Landmarks, trace);
    Ok((Axes::Samples(Expansion::new(basis, Some(weights))?), summary, scores))
}

fn blocks<'a, T: Real>(samples: &'a View<T>) -> impl Iterator<Item = (usize, View<'a, T>)> {
    let count = samples.ncols();
    (0..count)
        .step_by(BLOCK)
        .map(move |start| (start, samples.columns(start, BLOCK.min(count - start))))
}

/// The mean of the samples' `size` features, and their scatter about it.
///
/// Each block is centred on its own mean and then merged (Chan, Golub and LeVeque), so that nothing
/// cancels, in whatever order the samples come.
fn moments<T: Real>(
    job: &Job<T>,
    size: usize,
    features: impl Fn(View<T>) -> DMatrix<T>,
) -> Result<(Vec<T>, DMatrix<T>)> {
    let (mut mean, mut scatter) = (vec![0.0; size], zeros(size, size));
    for (seen, block) in blocks(&job.samples) {
        job.observer.report("covariance", seen, job.samples.ncols())?;
        let mut block = features(block);
        let own = mean_column(&block);
        let share = block.ncols() as f64 / (seen + block.ncols()) as f64;
        let step: Vec<f64> = own.iter().zip(&mean).map(|(own, mean)| own.wide() - mean).collect();
        add_scaled(&mut mean, share, &step);
        // Centring off the block's mean by this much adds the merge's rank-one term to the product.
        let lever = (1.0 - share).sqrt();
        let centre: Vec<T> =
            own.iter().zip(&step).map(|(own, step)| T::of(own.wide() - lever * step)).collect();
        subtract_from_columns(&mut block, &centre);
        multiply_add_lower(&mut scatter, T::ONE, &block, block.t());
    }
    mirror_lower(&mut scatter);
    Ok((mean.into_iter().map(T::of).collect(), scatter))
}
