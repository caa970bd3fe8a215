//! The Gram matrix of a few long samples, under a kernel that depends on inner products alone.
//!
//! They make a single tile, so laying them out and checking them would cost as much as the product.

use nalgebra::DMatrix;

use super::gaussian::near;
use super::{Form, Kernel, TILE};
use crate::linalg::{mirror_lower, zeros};
use crate::{Columns, ColumnsMut, Real, View, check, parallel};

/// Shorter samples are as quick by tiles.
const LEAST_FEATURES: usize = 1024;
/// Threads share the features in this many bands. It is fixed, so that the rounding is too.
const BANDS: usize = 4;

/// `None` leaves the matrix, or the error, to the general route.
pub(crate) fn wide_gram<T: Real>(kernel: &impl Kernel<T>, samples: View<T>) -> Option<DMatrix<T>> {
    let is_wide = samples.nrows() >= LEAST_FEATURES && (1..=TILE).contains(&samples.ncols());
    if !is_wide || !matches!(kernel.form(), Form::Linear | Form::Polynomial(_) | Form::Gaussian(_))
    {
        return None;
    }
    let mut gram = inner_products(samples);
    let squares = gram.diagonal();
    let all_within = |bound: T| squares.iter().all(|&square| square <= bound);
    // Samples of modest length hold no NaN, and no value that is too large.
    let kernel = all_within(T::LARGEST.sqrt()).then(|| kernel.fit(samples).ok())??;
    kernel.check(samples).ok()?;
    match kernel.form() {
        Form::Linear => {}
        Form::Polynomial(power) => gram.apply(|value| *value = power.of_product(*value)),
        Form::Gaussian(gaussian) if all_within(near(gaussian.gamma())) => {
            let gamma = T::of(gaussian.gamma());
            gram = gram.map_with_location(|row, column, product| {
                let distance = (squares[row] + squares[column]) - (product + product);
                (-gamma * distance.max(T::ZERO)).exp()
            });
        }
        _ => return None,
    }
    check::finite("kernel values", &gram).ok().map(|()| gram)
}

fn inner_products<T: Real>(samples: View<T>) -> DMatrix<T> {
    let (features, count) = samples.shape();
    let mut parts = parallel::map(0..BANDS, |band| {
        let band = samples.rows_range(band * features / BANDS..(band + 1) * features / BANDS);
        let mut part = zeros(count, count);
        T::gemm(part.whole_mut(), false, true, T::ONE, [band.t(), (&band).into()]);
        part
    });
    let mut sum = parts.remove(0);
    parts.iter().for_each(|part| sum += part);
    mirror_lower(&mut sum);
    sum
}
