//! Wavelet kernels averaged over all positions of their grid, which depend on x − y alone.
//!
//! The average of Σ_k φ(x − k) φ(y − k) is Φ(x − y), the autocorrelation of φ. That of ψ is
//! Ψ(t) = 2Φ(2t) − Φ(t). So every band, and every sum over levels, is a [`Profile`].

use std::ops::Range;

use super::autocorrelation::Autocorrelation;
use super::{Band, Wavelet, WaveletKernel};
use crate::kernel::{Panels, Prepared, TILE, Tiles};
use crate::simd::{Pack, Simd};
use crate::{Columns, ColumnsMut, Real, View, ViewMut, dispatch};

/// k(x, y) = Σ weight · Π_d f(|x_d − y_d| / 2^level) over some levels, where f is Φ or Ψ.
#[derive(Clone)]
pub(super) struct Profile {
    wavelet: Wavelet,
    /// Whether f is Ψ.
    oscillates: bool,
    /// 2^(−level) and the weight, from coarse to fine.
    terms: Vec<(f64, f64)>,
}

impl Profile {
    /// The sum of Φ's products over `(level, weight)`, from coarse to fine.
    pub fn new(wavelet: &Wavelet, levels: impl Iterator<Item = (i32, f64)>) -> Self {
        let terms = levels.map(|(level, weight)| (0.5_f64.powi(level), weight)).collect();
        Self { wavelet: wavelet.clone(), oscillates: false, terms }
    }

    /// The average of `kernel`, for samples with so many `features`.
    pub fn of(kernel: &WaveletKernel, features: usize) -> Self {
        let (level, features) = (kernel.level.unwrap_or(0), features as f64);
        let raw_diagonal = |level: i32| (-f64::from(level) * features).exp2();
        let (finer, ratio) = (level.saturating_sub(1), (-features).exp2());
        let terms = match (kernel.band, kernel.normalised) {
            (Band::Detail, true) => {
                vec![(level, ratio / (ratio - 1.0)), (finer, 1.0 / (1.0 - ratio))]
            }
            (Band::Detail, false) => {
                vec![(level, -raw_diagonal(level)), (finer, raw_diagonal(finer))]
            }
            (_, true) => vec![(level, 1.0)],
            (_, false) => vec![(level, raw_diagonal(level))],
        };
        let oscillates = kernel.band == Band::Diagonal;
        Self { oscillates, ..Self::new(&kernel.wavelet, terms.into_iter()) }
    }

    pub fn diagonal(&self) -> f64 {
        self.terms.iter().map(|(_, weight)| weight).sum()
    }

    pub fn eval<T: Real>(&self, x: &[T], y: &[T]) -> T {
        let (table, mut sum) = (self.wavelet.autocorrelation(), 0.0);
        dispatch!(|simd| for &(unit, weight) in &self.terms {
            let mut product = weight;
            for (&x, &y) in x.iter().zip(y) {
                product *= self.factor::<T, _>(simd, table, (x - y).abs().wide() * unit);
            }
            sum += product;
        });
        T::of(sum)
    }

    pub fn prepare<T: Real>(self, samples: View<T>) -> Box<dyn Prepared<T>> {
        Box::new(PreparedProfile { profile: self, panels: Panels::new(&samples) })
    }

    #[inline(always)]
    fn factor<T: Real, S: Simd>(&self, simd: S, table: &Autocorrelation, distance: f64) -> f64 {
        let plain = table.at::<T, S>(simd, distance);
        if self.oscillates { 2.0 * table.at::<T, S>(simd, 2.0 * distance) - plain } else { plain }
    }

    /// One column of a tile from its `gaps`, |x_d − y_d| for each coordinate, under Haar's
    /// Φ(t) = max(0, 1 − t). That needs no table.
    #[inline(always)]
    fn triangles<T: Real, S: Simd>(&self, simd: S, gaps: &[[T; TILE]], out: &mut [T]) {
        /// Enough packs to hide the latency of their products. They divide a tile.
        const PACKS: usize = 4;
        let lanes = Pack::<T, S>::LEN;
        let (zero, one) = (Pack::splat(simd, T::ZERO), Pack::splat(simd, T::ONE));
        for (start, out) in (0..TILE).step_by(PACKS * lanes).zip(out.chunks_mut(PACKS * lanes)) {
            let mut sums = [zero; PACKS];
            for &(unit, weight) in &self.terms {
                let slope = Pack::splat(simd, -T::of(unit).min(T::LARGEST));
                let mut products = [Pack::splat(simd, T::of(weight)); PACKS];
                for gaps in gaps {
                    let gaps = &gaps[start..start + PACKS * lanes];
                    for (pack, product) in products.iter_mut().enumerate() {
                        let gap = Pack::load(simd, &gaps[pack * lanes..]);
                        *product = *product * gap.mul_add(slope, one).max(zero);
                    }
                }
                for pack in 0..PACKS {
                    sums[pack] = sums[pack] + products[pack];
                }
            }
            for (out, sum) in out.chunks_mut(lanes).zip(sums) {
                sum.store_some(out);
            }
        }
    }

    /// The same for any wavelet. Each finer level visits only the pairs that it still reaches.
    #[inline(always)]
    fn look_up<T: Real, S: Simd>(&self, simd: S, gaps: &[[T; TILE]], out: &mut [T]) {
        let (table, support) = (self.wavelet.autocorrelation(), self.wavelet.support() as f64);
        let mut widest = [T::ZERO; TILE];
        for gaps in gaps {
            for (widest, &gap) in widest.iter_mut().zip(gaps) {
                *widest = if gap > *widest { gap } else { *widest };
            }
        }
        let mut near: [usize; TILE] = std::array::from_fn(|row| row);
        let (mut count, mut sums, mut products) = (out.len(), [0.0; TILE], [0.0; TILE]);
        for &(unit, weight) in &self.terms {
            for place in 0..std::mem::take(&mut count) {
                near[count] = near[place];
                count += usize::from(widest[near[place]].wide() * unit < support);
            }
            products[..count].fill(weight);
            for gaps in gaps {
                for (product, &row) in products.iter_mut().zip(&near[..count]) {
                    *product *= self.factor::<T, S>(simd, table, gaps[row].wide() * unit);
                }
            }
            for (product, &row) in products.iter().zip(&near[..count]) {
                sums[row] += product;
            }
        }
        for (out, &sum) in out.iter_mut().zip(&sums) {
            *out = T::of(sum);
        }
    }
}

struct PreparedProfile<T: Real> {
    profile: Profile,
    panels: Panels<T>,
}

impl<T: Real> PreparedProfile<T> {
    fn tile(&self, rows: Range<usize>, others: View<T>, mut out: ViewMut<T>) {
        let (profile, panel) = (&self.profile, self.panels.panel(&rows));
        let is_triangle = profile.wavelet.support() == 1 && !profile.oscillates;
        let mut gaps = vec![[T::ZERO; TILE]; others.nrows()];
        dispatch!(|simd| for column in 0..others.ncols() {
            for (feature, (gaps, &other)) in gaps.iter_mut().zip(others.col(column)).enumerate() {
                for (gap, &own) in gaps.iter_mut().zip(panel.col(feature)) {
                    *gap = (own - other).abs();
                }
            }
            if is_triangle {
                profile.triangles(simd, &gaps, out.col_mut(column));
            } else {
                profile.look_up(simd, &gaps, out.col_mut(column));
            }
        });
    }
}

impl<T: Real> Prepared<T> for PreparedProfile<T> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        Box::new(move |rows, columns, out| self.tile(rows, others.columns_range(columns), out))
    }
}
