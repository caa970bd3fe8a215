//! The tiles of the Gaussian and Matérn kernels, through a matrix product: ‖x − y‖² = ‖x‖² + ‖y‖² − 2xᵀy.
//!
//! That difference cancels far from the origin. So such samples are centred first, and the few
//! pairs that are close together and still far from the centre are evaluated directly.

use std::ops::Range;

use nalgebra::DMatrix;

use super::distance::Falloff;
use super::{Panels, Prepared, Tiles};
use crate::linalg::{mean_column, zeros};
use crate::simd::dot;
use crate::{Columns, ColumnsMut, Real, View, ViewMut, dispatch};

pub(super) struct Centred<T: Real> {
    gamma: f64,
    falloff: Falloff,
    /// `None` if the samples are near enough to the origin as they are.
    centre: Option<Vec<T>>,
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
    let (mean, mut offset) = (mean_column(&samples), vec![T::ZERO; samples.nrows()]);
    let squared = |index| {
        subtract(samples.col(index), &mean, &mut offset);
        dot(&offset, &offset).wide()
    };
    2.0 * (0..samples.ncols()).map(squared).sum::<f64>() / samples.ncols() as f64
}

fn subtract<T: Real>(sample: &[T], centre: &[T], out: &mut [T]) {
    out.iter_mut().zip(sample).zip(centre).for_each(|((out, &own), &centre)| *out = own - centre);
}

fn centred<T: Real>(samples: View<T>, centre: &[T]) -> DMatrix<T> {
    let mut centred = zeros(samples.nrows(), samples.ncols());
    (0..samples.ncols()).for_each(|at| subtract(samples.col(at), centre, centred.col_mut(at)));
    centred
}

fn squared_lengths<T: Real>(samples: View<T>) -> Vec<T> {
    (0..samples.ncols()).map(|index| dot(samples.col(index), samples.col(index))).collect()
}

/// The squared length within which the product loses no more than four bits.
pub(super) fn near<T: Real>(gamma: f64) -> T {
    T::of(8.0 / gamma)
}

/// The squared length past which rounding in the product would cost a fifth of the digits.
fn far<T: Real>(gamma: f64) -> T {
    T::of(T::EPSILON.wide().powf(-0.2) / gamma)
}

impl<T: Real> Centred<T> {
    pub(super) fn new(gamma: f64, falloff: Falloff, samples: View<T>) -> Self {
        let mut lengths = squared_lengths(samples);
        let beyond = |lengths: &[T], bound: T| lengths.iter().any(|&length| length > bound);
        let centre = beyond(&lengths, near(gamma)).then(|| mean_column(&samples));
        let panels = match &centre {
            None => Panels::new(&samples),
            Some(centre) => {
                let centred = centred(samples, centre);
                lengths = squared_lengths(centred.whole());
                Panels::new(&centred)
            }
        };
        let samples = beyond(&lengths, far(gamma)).then(|| samples.copied());
        Self { gamma, falloff, centre, panels, squared_lengths: lengths, samples }
    }

    /// Evaluates directly each pair whose sample is far out, unless its value is negligible even
    /// after allowing for the rounding. `out` holds the products, and receives kernel values.
    fn finish_with_care(&self, rows: Range<usize>, other: &[T], length: T, out: &mut [T]) {
        let Some(samples) = &self.samples else { return };
        let (gamma, far) = (T::of(self.gamma), far::<T>(self.gamma));
        let rounding = T::EPSILON * T::count(other.len() + 4);
        for (value, row) in out.iter_mut().zip(rows) {
            let lengths = self.squared_lengths[row] + length;
            let distance = (lengths - (*value + *value)).max(T::ZERO);
            let doubtful = self.squared_lengths[row] > far
                && distance < lengths * T::of(0.25)
                && self.falloff.at(gamma * (distance - rounding * lengths).max(T::ZERO))
                    > T::EPSILON;
            let direct =
                || samples.col(row).iter().zip(other).map(|(&x, &y)| (x - y) * (x - y)).sum();
            *value = self.falloff.at(gamma * if doubtful { direct() } else { distance });
        }
    }
}

impl<T: Real> Prepared<T> for Centred<T> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        let moved = self.centre.as_ref().map(|centre| centred(others, centre));
        let other_lengths = squared_lengths(moved.as_ref().map_or(others, Columns::whole));
        let gamma = T::of(self.gamma);
        Box::new(move |rows, columns, mut out: ViewMut<T>| {
            let moved = moved.as_ref().map_or(others, Columns::whole);
            self.panels.products(&rows, moved.columns_range(columns.clone()), &mut out);
            let lengths = &self.squared_lengths[rows.clone()];
            let careful = self.samples.is_some();
            dispatch!(|_simd| for (place, other) in columns.enumerate() {
                let (values, other_length) = (out.col_mut(place), other_lengths[other]);
                if careful && any_close(values, lengths, other_length) {
                    self.finish_with_care(rows.clone(), others.col(other), other_length, values);
                    continue;
                }
                for (value, &length) in values.iter_mut().zip(lengths) {
                    let distance = (length + other_length) - (*value + *value);
                    *value = if distance > T::ZERO { distance } else { T::ZERO };
                }
                self.falloff.apply(gamma, values);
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
