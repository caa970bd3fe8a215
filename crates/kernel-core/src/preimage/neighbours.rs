//! Pre-images from inner products alone, which serve any kernel.

use nalgebra::DMatrix;

use crate::linalg::zeros;
use crate::simd::add_scaled;
use crate::{Basis, Columns, ColumnsMut, Kernel, Real, Result, gram};

const NEIGHBOURS: usize = 16;
const MOST_STEPS: usize = 20 * NEIGHBOURS;

/// For each vector, given as a column of inner `products` with the samples: the best average of
/// its neighbours, and the index of the nearest.
pub(super) fn interpolate<T: Real, K: Kernel<T>>(
    basis: &Basis<T, K>,
    diagonal: &[T],
    products: &DMatrix<T>,
) -> Result<(DMatrix<T>, Vec<usize>)> {
    let samples = basis.samples();
    let mut averages = zeros(samples.nrows(), products.ncols());
    let mut nearest = Vec::new();
    for target in 0..products.ncols() {
        let products = products.col(target);
        let neighbours = nearest_samples(diagonal, products);
        let local = gram(basis.kernel(), &samples.gather(&neighbours))?;
        let weights = convex_weights(&local, neighbours.iter().map(|&index| products[index]));
        for (&index, weight) in neighbours.iter().zip(weights) {
            add_scaled(averages.col_mut(target), weight, samples.col(index));
        }
        nearest.push(neighbours[0]);
    }
    Ok((averages, nearest))
}

/// The samples with the least ‖Φ(x) − Ψ‖², nearest first.
fn nearest_samples<T: Real>(diagonal: &[T], products: &[T]) -> Vec<usize> {
    let distance = |index: usize| diagonal[index].wide() - 2.0 * products[index].wide();
    let closer = |a: &usize, b: &usize| distance(*a).total_cmp(&distance(*b)).then(a.cmp(b));
    let mut order: Vec<usize> = (0..products.len()).collect();
    if order.len() > NEIGHBOURS {
        order.select_nth_unstable_by(NEIGHBOURS, closer);
        order.truncate(NEIGHBOURS);
    }
    order.sort_by(closer);
    order
}

/// The weights, not negative and of sum 1, that minimise ‖Σ wᵢ Φ(xᵢ) − Ψ‖². All weight starts on
/// the first sample, and each step moves some between the pair whose slopes differ most.
fn convex_weights<T: Real>(gram: &DMatrix<T>, products: impl Iterator<Item = T>) -> Vec<T> {
    let mut slopes: Vec<T> = gram.col(0).iter().zip(products).map(|(&own, p)| own - p).collect();
    let mut weights = vec![T::ZERO; slopes.len()];
    weights[0] = T::ONE;
    for _ in 0..MOST_STEPS {
        let (mut from, mut to) = (None, 0);
        for (index, &slope) in slopes.iter().enumerate() {
            if weights[index] > T::ZERO && from.is_none_or(|from| slope > slopes[from]) {
                from = Some(index);
            }
            if slope < slopes[to] {
                to = index;
            }
        }
        let Some(from) = from else { break };
        let (gain, lengths) = (slopes[from] - slopes[to], gram[(from, from)] + gram[(to, to)]);
        if gain <= lengths * T::EPSILON * T::of(16.0) {
            break;
        }
        let curvature = (lengths - gram[(from, to)] * T::of(2.0)).max(T::SMALLEST);
        let moved = (gain / curvature).min(weights[from]);
        weights[from] -= moved;
        weights[to] += moved;
        add_scaled(&mut slopes, moved, gram.col(to));
        add_scaled(&mut slopes, -moved, gram.col(from));
    }
    weights
}
