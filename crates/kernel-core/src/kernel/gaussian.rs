//! The Gaussian kernel's tiles through a matrix product: ‖x − y‖² = ‖x‖² + ‖y‖² − 2xᵀy.
//!
//! That difference cancels far from the origin. So samples are centred first, and the few pairs
//! that are close together and still far from the centre are evaluated directly.

use std::ops::Range;

use nalgebra::DMatrix;

use super::{Gaussian, Kernel, Panels, Prepared, Tiles};
use crate::linalg::{mean_column, zeros};
use crate::simd::dot;
use crate::{Columns, ColumnsMut, Real, View, ViewMut, dispatch};

pub(super) struct Centred<T: Real> {
    kernel: Gaussian,
    centre: Vec<T>,
    panels: Panels<T>,
    squared_lengths: Vec<T>,
    /// Kept only if some sample is far enough out to need direct evaluation.
    samples: Option<DMatrix<T>>,
}

/// The mean of ‖x − y‖² over all ordered pairs, which is twice the total variance.
pub(super) fn mean_squared_distance<T: Real>(samples: View<T>) -> f64 {
    if samples.is_empty() {
        return 0.0;
    }
    let (_, squared_lengths) = centre(&samples, &mean_column(&samples));
    2.0 * squared_lengths.iter().map(|length| length.wide()).sum::<f64>() / samples.ncols() as f64
}

/// The samples less `centre`, and their squared lengths.
fn centre<T: Real>(samples: &View<T>, centre: &[T]) -> (DMatrix<T>, Vec<T>) {
    let mut centred = zeros(samples.nrows(), samples.ncols());
    let squared_lengths = (0..samples.ncols())
        .map(|index| {
            let column = centred.col_mut(index);
            for ((out, &value), &centre) in column.iter_mut().zip(samples.col(index)).zip(centre) {
                *out = value - centre;
            }
            dot(column, column)
        })
        .collect();
    (centred, squared_lengths)
}

/// The squared length past which rounding in the product would cost a fifth of the digits.
fn far<T: Real>(kernel: &Gaussian) -> T {
    T::of(T::EPSILON.wide().powf(-0.2) / kernel.gamma())
}

impl<T: Real> Centred<T> {
    pub(super) fn new(kernel: Gaussian, samples: View<T>) -> Self {
        let mean = mean_column(&samples);
        let (centred, squared_lengths) = centre(&samples, &mean);
        let far = far::<T>(&kernel);
        let samples = squared_lengths.iter().any(|&length| length > far).then(|| samples.copied());
        Self { kernel, centre: mean, panels: Panels::new(&centred), squared_lengths, samples }
    }

    /// Evaluates directly each pair whose sample is far out, unless its value is negligible even
    /// after allowing for the rounding. `out` holds the products, and receives kernel values.
    fn finish_with_care(&self, rows: Range<usize>, other: &[T], length: T, out: &mut [T]) {
        let Some(samples) = &self.samples else { return };
        let (gamma, far) = (T::of(self.kernel.gamma()), far::<T>(&self.kernel));
        let negligible = -T::EPSILON.ln() / gamma;
        let rounding = T::EPSILON * T::count(other.len() + 4);
        for (value, row) in out.iter_mut().zip(rows) {
            let lengths = self.squared_lengths[row] + length;
            let distance = (lengths - (*value + *value)).max(T::ZERO);
            let doubtful = self.squared_lengths[row] > far
                && distance < negligible + rounding * lengths
                && distance < lengths * T::of(0.25);
            *value = if doubtful {
                self.kernel.eval(samples.col(row), other)
            } else {
                (-gamma * distance).exp()
            };
        }
    }
}

impl<T: Real> Prepared<T> for Centred<T> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        let (centred, other_lengths) = centre(&others, &self.centre);
        let gamma = T::of(self.kernel.gamma());
        Box::new(move |rows, columns, mut out: ViewMut<T>| {
            self.panels.products(&rows, centred.columns_range(columns.clone()), &mut out);
            let lengths = &self.squared_lengths[rows.clone()];
            let careful = self.samples.is_some();
            dispatch!(|_simd| for (place, other) in columns.enumerate() {
                let (values, other_length) = (out.col_mut(place), other_lengths[other]);
                if careful && any_close(values, lengths, other_length) {
                    self.finish_with_care(rows.clone(), others.col(other), other_length, values);
                    continue;
                }
                for (value, &length) in values.iter_mut().zip(lengths) {
                    let exponent = gamma * (*value + *value - (length + other_length));
                    *value = if exponent < T::ZERO { exponent } else { T::ZERO }.fast_exp();
                }
            });
        })
    }
}

/// Whether any squared distance is under a quarter of the squared lengths that it came from.
/// The others lose at most two bits.
#[inline(always)]
fn any_close<T: Real>(products: &[T], lengths: &[T], other_length: T) -> bool {
    let mut any = false;
    for (&product, &length) in products.iter().zip(lengths) {
        any |= product > T::of(0.375) * (length + other_length);
    }
    any
}
