//! Values of Φ(t) = ∫ φ(s) φ(s − t) ds, the autocorrelation of a scaling function.
//!
//! Φ is 1 at 0 and 0 at the other integers, and it has a two-scale relation of its own. Applied m
//! times, that reads Φ(t) = Σ_k Φ(k / 2^m) Φ(2^m t − k). So one table for the leading digits of t
//! and one for the next digits give Φ on a very fine grid, for one short inner product.

use crate::Real;
use crate::simd::{Pack, Simd};

/// The binary digits of t that each table resolves. A straight line between points 2⁻²⁵ apart is
/// within 5e-15 of Φ for the roughest family, db2, and the tables of db4 take about 1 MiB.
const LEADING_DIGITS: u32 = 14;
const NEXT_DIGITS: u32 = 11;

/// Rows are padded to a multiple of the widest pack.
const PADDING: usize = 8;

/// The tables that evaluate Φ for one wavelet.
pub(super) struct Autocorrelation {
    /// Φ is zero from this distance on.
    support: usize,
    /// Φ(k / 2^LEADING_DIGITS), from k = 1 − support to a row's width past the end of Φ.
    leading: Vec<f64>,
    /// For each r = i / 2^NEXT_DIGITS from 0 to 1, a row of Φ(r − k) from k = 1 − support.
    next: Vec<f64>,
    width: usize,
}

impl Autocorrelation {
    pub fn new(filter: &[f64]) -> Self {
        let support = filter.len() - 1;
        let lagged = |lag: usize| filter.iter().zip(&filter[lag..]).map(|(a, b)| a * b).sum();
        let lags: Vec<f64> = (0..=support).map(lagged).collect();
        let halves: Vec<f64> = lags.iter().skip(1).step_by(2).map(|lag| lag / lags[0]).collect();

        let mut values = vec![0.0; support + 1];
        values[0] = 1.0;
        for _ in 0..LEADING_DIGITS {
            values = subdivided(&values, &halves);
        }

        let width = (2 * support).next_multiple_of(PADDING);
        let first = 1 - support as isize;
        let shifts = |count: usize| first..first + count as isize;
        let row = |index: isize| {
            let (values, fraction) = (&values, index << (LEADING_DIGITS - NEXT_DIGITS));
            shifts(width).map(move |k| mirrored(values, fraction - (k << LEADING_DIGITS)))
        };
        Self {
            support,
            leading: shifts(values.len() + width).map(|k| mirrored(&values, k)).collect(),
            next: (0..=1 << NEXT_DIGITS).flat_map(row).collect(),
            width,
        }
    }

    /// Φ(`distance`) for a distance of at least 0, exact to the rounding of `T`.
    #[inline(always)]
    pub fn at<T: Real, S: Simd>(&self, simd: S, distance: f64) -> f64 {
        let distance = distance.min(self.support as f64);
        // The leading table alone is within 1e-8.
        if T::EPSILON.wide() > 1e-8 {
            let (index, fraction) = split(distance, LEADING_DIGITS);
            let ends = &self.leading[index + self.support - 1..][..2];
            return ends[0] + fraction * (ends[1] - ends[0]);
        }
        let (index, fraction) = split(distance, LEADING_DIGITS + NEXT_DIGITS);
        let leading = &self.leading[index >> NEXT_DIGITS..][..self.width];
        let rows = &self.next[index % (1 << NEXT_DIGITS) * self.width..][..2 * self.width];
        let (below, above) = rows.split_at(self.width);

        let lanes = Pack::<f64, S>::LEN;
        let (fraction, mut sum) = (Pack::splat(simd, fraction), Pack::splat(simd, 0.0));
        let ends = below.chunks_exact(lanes).zip(above.chunks_exact(lanes));
        for (leading, (below, above)) in leading.chunks_exact(lanes).zip(ends) {
            let below = Pack::load(simd, below);
            let between = (Pack::load(simd, above) - below).mul_add(fraction, below);
            sum = between.mul_add(Pack::load(simd, leading), sum);
        }
        sum.sum()
    }
}

/// The whole part and the fraction of `distance` × 2^`digits`.
#[inline(always)]
fn split(distance: f64, digits: u32) -> (usize, f64) {
    let scaled = distance * f64::from(1 << digits);
    (scaled as u32 as usize, scaled - scaled.floor())
}

/// An entry of an even sequence, of which `values` holds the right half.
fn mirrored(values: &[f64], index: isize) -> f64 {
    values.get(index.unsigned_abs()).copied().unwrap_or(0.0)
}

/// Φ on a grid twice as fine. `halves` holds Φ(1/2), Φ(3/2) and so on.
fn subdivided(values: &[f64], halves: &[f64]) -> Vec<f64> {
    let value = |index: usize| {
        let left = index as isize / 2;
        let pair = |k: isize| mirrored(values, left - k) + mirrored(values, left + 1 + k);
        match index % 2 {
            0 => values[index / 2],
            _ => halves.iter().zip(0..).map(|(half, k)| half * pair(k)).sum(),
        }
    };
    (0..2 * values.len() - 1).map(value).collect()
}
