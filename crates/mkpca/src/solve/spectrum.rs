//! What every way shares: which eigenvalues count, centring, and signs.

use kernel_core::linalg::{
    Eigen, Leading, Operator, block_rows, leading_eigen, mean_column, transposed,
};
use kernel_core::simd::{dot, scale};
use kernel_core::{Columns, ColumnsMut, DMatrix, Error, Kernel, Real, Result, View, parallel};

use super::Problem;
use crate::axes::subtract_from_columns;
use crate::{Method, Summary};

/// The eigenpairs that give components, in the precision `P` of the solver.
pub(super) struct Spectrum<P: Real> {
    values: Vec<f64>,
    pub vectors: DMatrix<P>,
    negative: Option<f64>,
}

/// Axes as weights on something, before their signs are settled.
pub(super) struct Components<P: Real> {
    values: Vec<f64>,
    negative: Option<f64>,
    /// A column for each axis, then one for the mean.
    pub weights: DMatrix<P>,
    /// The inner products of the mean with those columns.
    pub offsets: Vec<P>,
}

/// Σ k(x, x) over the samples.
pub(super) fn trace<T: Real>(kernel: &impl Kernel<T>, samples: View<T>) -> f64 {
    const CHUNK: usize = 4096;
    let part = |start: usize| -> f64 {
        let chunk = start..samples.ncols().min(start + CHUNK);
        chunk.map(|index| kernel.diagonal(samples.col(index)).wide()).sum()
    };
    parallel::map((0..samples.ncols()).step_by(CHUNK), part).iter().sum()
}

impl<P: Real> Spectrum<P> {
    /// The leading eigenpairs of a centred operator, down to the rounding that the centring left.
    /// That is relative to the `trace` from before it.
    pub fn new<T: Real>(
        centred: &dyn Operator<P>,
        trace: f64,
        problem: &Problem<T>,
    ) -> Result<Self> {
        if trace.abs() >= P::LARGEST.wide() / 4.0 {
            let what = "the sum of the kernel's values".into();
            return Err(Error::OutOfRange { what, advice: "rescale the data" });
        }
        let rounding = (4.0 * T::EPSILON.wide()).max(64.0 * f64::EPSILON);
        let (count, seed) = (problem.options.components, problem.options.seed);
        let noise = P::of(trace.abs() * rounding / 16.0);
        let Leading { eigen: Eigen { values, vectors }, least } =
            leading_eigen(centred, count, noise, seed, problem.observer)?;

        let (least, largest) = (least.wide(), values[0].wide());
        let floor = (trace.abs().max(largest).max(-least) * rounding).max(T::SMALLEST.wide());
        let values: Vec<f64> =
            values.iter().map(|value| value.wide()).take_while(|&value| value > floor).collect();
        let vectors = vectors.resize_horizontally(values.len(), P::ZERO);
        // Rounding in the kernel's values may reach a little further than that in the solver.
        Ok(Self { values, vectors, negative: (least < -16.0 * floor).then_some(least) })
    }

    /// The components, if the operator was the scatter matrix of features with this `mean`.
    pub fn in_features(self, mean: &[P]) -> Components<P> {
        let Self { values, vectors, negative } = self;
        let mut weights = vectors.insert_column(values.len(), P::ZERO);
        weights.col_mut(values.len()).copy_from_slice(mean);
        let offsets = (0..weights.ncols()).map(|axis| dot(weights.col(axis), mean)).collect();
        Components { values, negative, weights, offsets }
    }
}

impl<P: Real> Components<P> {
    /// The components of an uncentred kernel matrix as weights on the samples, and their scores.
    pub fn of_samples<T: Real>(
        matrix: &dyn Operator<P>,
        trace: f64,
        problem: &Problem<T>,
    ) -> Result<(Self, DMatrix<P>)> {
        let Spectrum { values, vectors, negative } =
            Spectrum::new(&Centred(matrix), trace, problem)?;
        // Any constant part left in a vector would be multiplied by the large mean of the matrix.
        let mut scores = centred(transposed(&vectors));
        let share = P::count(matrix.size()).recip();
        let mut weights = transposed(&scores).insert_column(values.len(), share);
        let deviations: Vec<P> = values.iter().map(|value| P::of(value.sqrt())).collect();
        for (axis, deviation) in deviations.iter().enumerate() {
            scale(weights.col_mut(axis), deviation.recip());
        }
        scale_rows(&mut scores, &deviations);

        let means = matrix.apply(&DMatrix::from_element(block_rows::<P>(), matrix.size(), share));
        let means: Vec<P> = means.row(0).iter().copied().collect();
        let offsets = (0..weights.ncols()).map(|axis| dot(weights.col(axis), &means)).collect();
        Ok((Self { values, negative, weights, offsets }, scores))
    }

    /// The number of axes.
    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// Settles the signs from the training `scores`. Returns the weights and their summary.
    pub fn finish<T: Real>(
        self,
        scores: &mut DMatrix<T>,
        method: Method,
        trace: f64,
    ) -> (DMatrix<P>, Summary) {
        let Self { values, negative, mut weights, offsets } = self;
        let mut offsets: Vec<f64> = offsets.into_iter().map(Real::wide).collect();
        let signs = signs(scores);
        scale_rows(scores, &signs);
        for (axis, sign) in signs.iter().enumerate() {
            scale(weights.col_mut(axis), P::of(sign.wide()));
            offsets[axis] *= sign.wide();
        }
        let summary = Summary {
            method,
            training_samples: scores.ncols(),
            centred_trace: (trace - scores.ncols() as f64 * offsets[values.len()]).max(0.0),
            eigenvalues: values,
            negative_eigenvalue: negative,
            offsets,
        };
        (weights, summary)
    }
}

/// For each row, the sign of its first score that ties with the largest in magnitude.
fn signs<T: Real>(scores: &DMatrix<T>) -> Vec<T> {
    let rows = scores.nrows();
    let columns = || scores.as_slice().chunks_exact(rows.max(1));
    let mut bars = vec![T::ZERO; rows];
    for column in columns() {
        bars.iter_mut().zip(column).for_each(|(bar, score)| *bar = score.abs().max(*bar));
    }
    scale(&mut bars, T::ONE - T::EPSILON.sqrt());
    let mut signs = vec![T::ZERO; rows];
    for column in columns().rev() {
        for ((sign, &bar), &score) in signs.iter_mut().zip(&bars).zip(column) {
            *sign = if score.abs() >= bar { T::ONE.copysign(score) } else { *sign };
        }
    }
    signs
}

fn scale_rows<T: Real>(matrix: &mut DMatrix<T>, factors: &[T]) {
    for column in matrix.as_mut_slice().chunks_exact_mut(factors.len().max(1)) {
        column.iter_mut().zip(factors).for_each(|(value, &factor)| *value *= factor);
    }
}

/// `matrix` less the mean of its columns.
pub(super) fn centred<T: Real>(mut matrix: DMatrix<T>) -> DMatrix<T> {
    let mean = mean_column(&matrix);
    subtract_from_columns(&mut matrix, &mean);
    matrix
}

/// A kernel matrix, centred in feature space without being changed.
struct Centred<'a, T>(&'a dyn Operator<T>);

impl<T: Real> Operator<T> for Centred<'_, T> {
    fn size(&self) -> usize {
        self.0.size()
    }

    fn apply(&self, vectors: &DMatrix<T>) -> DMatrix<T> {
        centred(self.0.apply(&centred(vectors.clone())))
    }

    fn to_dense(&self) -> DMatrix<T> {
        centred(transposed(&centred(self.0.to_dense())))
    }
}
