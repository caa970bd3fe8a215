//! A batch's loss under kernel ridge, and its gradient by the samples' positions.
//!
//! With H = (K + Λ)⁻¹ and α = HY, the leave-one-out residual of row i is αᵢ / Hᵢᵢ. Each criterion
//! gives G, its derivative by K, and the rest is the chain rule through the kernel.

use kdict::ridge::Goals;
use kernel_core::linalg::{
    Cholesky, mirror_lower, multiply_add, multiply_add_lower, product, symmetric_product,
    transposed, zeros,
};
use kernel_core::simd::{Pack, Simd, add_scaled, dot, scale, softmax, sum};
use kernel_core::{Columns, ColumnsMut, DMatrix, Laplacian, Real, Result, dispatch, gram};

/// What a metric minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::auto) enum Criterion {
    /// Minus the logarithm of a Gaussian process's marginal likelihood.
    Evidence,
    /// The leave-one-out cross-entropy for classes, or squared error for values.
    HeldOut,
}

/// The targets of a batch.
pub(super) struct Batch<P: Real> {
    /// Centred, a column for each row.
    targets: DMatrix<P>,
    /// The mean that was taken off, for classes.
    shares: Option<Vec<P>>,
    weights: Vec<P>,
}

/// A batch's kernel ridge regression.
pub(super) struct Fit<'a, P: Real> {
    batch: &'a Batch<P>,
    points: &'a DMatrix<P>,
    is_rough: bool,
    ridge: P,
    /// Minus the kernel's derivative: by the L1 distance, or by half the squared distance.
    slopes: DMatrix<P>,
    factor: Cholesky<P>,
    inverse: DMatrix<P>,
    alpha: DMatrix<P>,
    residuals: DMatrix<P>,
}

/// Derivatives of the loss. The last two are by logarithms.
pub(super) struct Gradient<P: Real> {
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests differentiate it"))]
    pub loss: f64,
    pub by_points: DMatrix<P>,
    pub by_ridge: f64,
    pub by_temperature: f64,
}

impl<P: Real> Batch<P> {
    pub fn new(goals: Goals, has_classes: bool) -> Self {
        let goals = goals.compacted();
        let mean: Vec<P> = goals.mean().into_iter().map(P::of).collect();
        let targets = goals.dense().map_with_location(|row, _, value| P::of(value) - mean[row]);
        // Far heavier rows would leave too little ridge for single precision.
        let weights =
            goals.weights().iter().map(|&weight| P::of(weight.clamp(1e-6, 8.0))).collect();
        Self { targets, shares: has_classes.then_some(mean), weights }
    }

    pub fn fit<'a>(
        &'a self,
        points: &'a DMatrix<P>,
        is_rough: bool,
        ridge: f64,
    ) -> Result<Fit<'a, P>> {
        let (mut kernel, slopes) = if is_rough { laplacian(points)? } else { matern(points) };
        let ridge = P::of(ridge);
        self.weights
            .iter()
            .enumerate()
            .for_each(|(at, &weight)| kernel[(at, at)] = P::ONE + ridge / weight);
        let factor = Cholesky::new(kernel)?;
        let inverse = factor.inverse();
        let alpha = product(&self.targets, &inverse);
        let residuals = alpha.map_with_location(|_, at, value| value / inverse[(at, at)]);
        Ok(Fit { batch: self, points, is_rough, ridge, slopes, factor, inverse, alpha, residuals })
    }

    /// The weighted sum of the columns' squared lengths.
    fn squares(&self, values: &DMatrix<P>) -> P {
        let terms = self
            .weights
            .iter()
            .enumerate()
            .map(|(at, &weight)| weight * dot(values.col(at), values.col(at)));
        terms.sum::<P>() + P::EPSILON
    }
}

/// Kernel values under this would only slow the factorisation down, as subnormal products.
const NEGLIGIBLE: f64 = 1e-10;

fn laplacian<P: Real>(points: &DMatrix<P>) -> Result<(DMatrix<P>, DMatrix<P>)> {
    let mut kernel = gram(&Laplacian::with_width(1.0), points)?;
    kernel
        .as_mut_slice()
        .iter_mut()
        .for_each(|value| *value = if *value > P::of(NEGLIGIBLE) { *value } else { P::ZERO });
    Ok((kernel.copied(), kernel))
}

fn matern<P: Real>(points: &DMatrix<P>) -> (DMatrix<P>, DMatrix<P>) {
    let mut kernel = symmetric_product(points.t(), points);
    let (squares, mut slopes) = (kernel.diagonal(), zeros(points.ncols(), points.ncols()));
    let floor = P::of(NEGLIGIBLE);
    dispatch!(|_simd| for (at, &own) in squares.iter().enumerate() {
        let pairs = kernel.col_mut(at).iter_mut().zip(slopes.col_mut(at));
        for ((value, slope), &other) in pairs.zip(squares.as_slice()) {
            let squared = own + other - *value - *value;
            let distance = if squared > P::ZERO { squared } else { P::ZERO }.sqrt();
            let decay = (-distance).fast_exp();
            *slope = if decay > floor { decay } else { P::ZERO };
            *value = distance * *slope + *slope;
        }
    });
    (kernel, slopes)
}

impl<P: Real> Fit<'_, P> {
    /// The share of the targets' variance that is left in the leave-one-out residuals.
    pub fn unexplained(&self) -> f64 {
        (self.batch.squares(&self.residuals) / self.batch.squares(&self.batch.targets)).wide()
    }

    pub fn gradient(self, criterion: Criterion, temperature: f64) -> Gradient<P> {
        let (loss, mut by_kernel, by_temperature) = match criterion {
            Criterion::Evidence => self.evidence(),
            Criterion::HeldOut => self.held_out(P::of(temperature)),
        };
        let own =
            self.batch.weights.iter().enumerate().map(|(at, &weight)| by_kernel[(at, at)] / weight);
        let by_ridge = (self.ridge * own.sum()).wide();
        dispatch!(|_simd| for (value, &slope) in
            by_kernel.as_mut_slice().iter_mut().zip(self.slopes.as_slice())
        {
            *value *= -(slope + slope);
        });
        let (pulls, points) = (by_kernel, self.points);
        let mut by_points = zeros(points.nrows(), points.ncols());
        if self.is_rough {
            let rows = transposed(points);
            dispatch!(|simd| for at in 0..points.ncols() {
                for (row, out) in by_points.col_mut(at).iter_mut().enumerate() {
                    *out = signed_sum(simd, pulls.col(at), rows.col(row), points[(row, at)]);
                }
            });
        } else {
            multiply_add(&mut by_points, -P::ONE, points, &pulls);
            (0..points.ncols()).for_each(|at| {
                add_scaled(by_points.col_mut(at), sum(pulls.col(at)), points.col(at))
            });
        }
        Gradient { loss, by_points, by_ridge, by_temperature }
    }

    /// ½ (N ln YᵀHY − ln det H) for each free output: the signal's variance is at its best value.
    fn evidence(&self) -> (f64, DMatrix<P>, f64) {
        let Batch { targets, .. } = self.batch;
        let (half, rows) =
            (P::count(targets.nrows().max(2) - 1) / P::of(2.0), P::count(targets.ncols()));
        let fit = dot(targets.as_slice(), self.alpha.as_slice()) + P::EPSILON;
        let mut by_kernel = self.inverse.copied();
        multiply_add(&mut by_kernel, -rows / fit, self.alpha.t(), &self.alpha);
        scale(by_kernel.as_mut_slice(), half);
        let determinant: P = self.factor.lower().diagonal().iter().map(|it| (*it * *it).ln()).sum();
        ((half * (rows * fit.ln() + determinant)).wide(), by_kernel, 0.0)
    }

    fn held_out(&self, temperature: P) -> (f64, DMatrix<P>, f64) {
        let (Self { inverse, alpha, residuals, .. }, Batch { targets, shares, weights }) =
            (self, self.batch);
        let (loss, mut by_residuals, by_temperature) = match shares {
            None => {
                let (squares, rows) = (self.batch.squares(residuals), P::count(weights.len()));
                let by_residuals =
                    residuals.map_with_location(|_, at, it| it * weights[at] * rows / squares);
                (rows * squares.ln() / P::of(2.0), by_residuals, P::ZERO)
            }
            Some(shares) => {
                let (logits, mut loss) = ((targets - residuals) * temperature, P::ZERO);
                let mut probabilities = logits.clone();
                softmax(probabilities.as_mut_slice(), shares.len());
                let errors = probabilities.map_with_location(|class, at, probability| {
                    let wanted = targets[(class, at)] + shares[class];
                    if wanted > P::of(1e-4) {
                        loss -= weights[at] * wanted * probability.max(P::SMALLEST).ln();
                    }
                    weights[at] * (probability - wanted)
                });
                (loss, &errors * -temperature, errors.dot(&logits))
            }
        };
        let mut scaled = inverse.copied();
        for at in 0..weights.len() {
            scale(by_residuals.col_mut(at), inverse[(at, at)].recip());
            scale(scaled.col_mut(at), dot(by_residuals.col(at), residuals.col(at)));
        }
        let (spread, half) = (product(&by_residuals, inverse), P::of(-0.5));
        let mut by_kernel = zeros(weights.len(), weights.len());
        multiply_add_lower(&mut by_kernel, P::ONE, &scaled, inverse);
        multiply_add_lower(&mut by_kernel, half, spread.t(), alpha);
        multiply_add_lower(&mut by_kernel, half, alpha.t(), &spread);
        mirror_lower(&mut by_kernel);
        (loss.wide(), by_kernel, by_temperature.wide())
    }
}

/// Σ weight · sign(`own` − value).
#[inline(always)]
fn signed_sum<P: Real, S: Simd>(simd: S, weights: &[P], values: &[P], own: P) -> P {
    let (zero, own) = (Pack::splat(simd, P::ZERO), Pack::splat(simd, own));
    let (weights, values) =
        (weights.chunks_exact(Pack::<P, S>::LEN), values.chunks_exact(Pack::<P, S>::LEN));
    let (weight, value) =
        (Pack::load_some(simd, weights.remainder()), Pack::load_some(simd, values.remainder()));
    let (mut above, mut below) =
        (own.if_above(value, weight, zero), value.if_above(own, weight, zero));
    for (weight, value) in weights.zip(values) {
        let (weight, value) = (Pack::load(simd, weight), Pack::load(simd, value));
        above = above + own.if_above(value, weight, zero);
        below = below + value.if_above(own, weight, zero);
    }
    (above - below).sum()
}

#[cfg(test)]
mod tests {
    use kdict::Classes;

    use super::*;

    #[test]
    fn each_gradient_agrees_with_finite_differences() {
        let points =
            DMatrix::from_fn(3, 21, |row, at| ((7 * row + at * at + row * at) as f64).sin());
        let labels: Vec<usize> = (0..21).map(|at| at % 3).collect();
        let values: Vec<f64> = points.column_iter().map(|it| it.norm()).collect();
        let weights: Vec<f64> = (0..21).map(|at| 0.5 + (at % 4) as f64).collect();
        let classes = Goals::of_classes(&Classes::new(&labels, 21).unwrap());
        for (goals, has_classes) in [(classes, true), (Goals::of_values(&values), false)] {
            let batch = Batch::<f64>::new(goals.weighted(weights.clone()).unwrap(), has_classes);
            for (is_rough, criterion) in [false, true]
                .into_iter()
                .flat_map(|it| [(it, Criterion::Evidence), (it, Criterion::HeldOut)])
            {
                let at = |points: &DMatrix<f64>, ridge: f64, heat: f64| {
                    batch
                        .fit(points, is_rough, 0.2 * ridge.exp())
                        .unwrap()
                        .gradient(criterion, 3.0 * heat.exp())
                };
                let check = |found: f64, loss: &dyn Fn(f64) -> f64| {
                    let expected = (loss(1e-6) - loss(-1e-6)) / 2e-6;
                    assert!(
                        (found - expected).abs() < 1e-5 * (1.0 + expected.abs()),
                        "{found} against {expected}"
                    );
                };
                let found = at(&points, 0.0, 0.0);
                check(found.by_ridge, &|step| at(&points, step, 0.0).loss);
                check(found.by_temperature, &|step| at(&points, 0.0, step).loss);
                for entry in 0..points.len() {
                    check(found.by_points[entry], &|step| {
                        let mut moved = points.clone();
                        moved[entry] += step;
                        at(&moved, 0.0, 0.0).loss
                    });
                }
            }
        }
    }
}
