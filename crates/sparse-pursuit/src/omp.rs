//! Orthogonal matching pursuit in the Gram domain.

use std::ops::Range;

use kernel_core::kernel::TILE;
use kernel_core::linalg::zeros;
use kernel_core::simd::{Pack, Simd};
use kernel_core::{Columns, ColumnsMut, Real, Result, ViewMut, check, dispatch};
use rayon::prelude::*;

use crate::padded::{Padded, STRIP};
use crate::settings::{least_correlation, residual};
use crate::span::{Best, Span, load, store, strips};
use crate::{AtomGram, Code, Pursuit, Selection, Stop};

/// `describe(signals, correlations, lengths)` writes a batch of signals' inner products with the
/// atoms, a column per signal, and their lengths.
pub type Describe<'a, T> = dyn Fn(Range<usize>, ViewMut<T>, &mut [T]) + Sync + 'a;

/// OMP on one signal after another, with its scratch space kept between them.
pub struct Coder<'a, T: Real> {
    pursuit: Pursuit,
    span: Span<'a, T>,
    /// The unit atoms' correlations with the residual of the signal at unit length.
    correlations: Padded<T>,
    /// That signal's coordinates along the span's directions.
    coordinates: Vec<T>,
}

impl Pursuit {
    /// A coder for the atoms whose inner products are `gram`.
    pub fn coder<'a, T: Real>(&self, gram: &'a AtomGram<T>) -> Result<Coder<'a, T>> {
        self.validate()?;
        Ok(Coder::new(*self, gram))
    }

    /// OMP on `count` signals, in threaded batches.
    pub fn omp_gram<T: Real>(
        &self,
        gram: &AtomGram<T>,
        count: usize,
        describe: &Describe<T>,
    ) -> Result<Vec<Code<T>>> {
        self.validate()?;
        let empty =
            Code { atoms: vec![], weights: vec![], residual: T::ZERO, stop: Stop::AtomCount };
        let mut codes = vec![empty; count];
        let scratch = || (Coder::new(*self, gram), zeros(gram.count(), TILE.min(count)));
        codes.par_chunks_mut(TILE).enumerate().try_for_each_init(
            scratch,
            |(coder, correlations), (batch, codes)| {
                let mut lengths = [T::ZERO; TILE];
                let mut correlations = correlations.columns_mut(0, codes.len());
                let signals = batch * TILE..batch * TILE + codes.len();
                describe(signals, correlations.whole_mut(), &mut lengths[..codes.len()]);
                for (index, code) in codes.iter_mut().enumerate() {
                    *code = coder.code(correlations.col(index), lengths[index])?;
                }
                Ok(())
            },
        )?;
        Ok(codes)
    }
}

impl<'a, T: Real> Coder<'a, T> {
    fn new(pursuit: Pursuit, gram: &'a AtomGram<T>) -> Self {
        let correlations = Padded::zeros(gram.count(), 1);
        Self { pursuit, span: Span::new(gram), correlations, coordinates: Vec::new() }
    }

    /// The code of the signal with these inner products with the atoms, and this length.
    pub fn code(&mut self, correlations: &[T], length: T) -> Result<Code<T>> {
        let (residual, stop) = self.pursue(correlations, length)?;
        let mut weights = self.coordinates.clone();
        self.span.to_weights(&mut weights, 1, length);
        Ok(Code { atoms: self.span.chosen.clone(), weights, residual, stop })
    }

    /// The residual of [`code`](Self::code) alone, which is cheaper.
    pub fn residual(&mut self, correlations: &[T], length: T) -> Result<T> {
        Ok(self.pursue(correlations, length)?.0)
    }

    fn pursue(&mut self, correlations: &[T], length: T) -> Result<(T, Stop)> {
        check::size("correlations", self.span.gram.count(), correlations.len())?;
        check::non_negative("a signal's length", length.wide())?;
        Ok(dispatch!(|simd| self.pursue_with(simd, correlations, length)))
    }

    #[inline(always)]
    fn pursue_with<S: Simd>(&mut self, simd: S, correlations: &[T], length: T) -> (T, Stop) {
        let mut best = self.start(simd, correlations, length);
        // What is left of the signal's squared length.
        let mut share = T::ONE;
        // Each pass chooses a new atom, so there is at most one for each.
        let stop = loop {
            if let Some(stop) = self.pursuit.stop(self.coordinates.len(), share, length) {
                break Some(stop);
            }
            if let Some(&coordinate) = self.coordinates.last() {
                best = self.deflate(simd, coordinate);
            }
            let Some(atom) = best else { break None };
            let coordinate = self.correlations.col(0)[atom] * self.span.push(atom);
            self.coordinates.push(coordinate);
            share -= coordinate * coordinate;
        };
        let residual = residual(self.coordinates.len(), share, length);
        (residual, stop.unwrap_or_else(|| self.pursuit.exhausted(residual)))
    }

    /// Takes in a signal, and finds its first atom.
    #[inline(always)]
    fn start<S: Simd>(&mut self, simd: S, correlations: &[T], length: T) -> Option<usize> {
        self.span.clear();
        self.coordinates.clear();
        let unit = if length > T::SMALLEST { length.recip() } else { T::ZERO };
        let own = self.correlations.col_mut(0);
        for ((own, &given), &factor) in
            own.iter_mut().zip(correlations).zip(&self.span.gram.factors)
        {
            *own = given * factor * unit;
        }
        let mut best = Best::new(simd);
        let score = Scorer::new(simd, Selection::Correlation, self.span.least_distance);
        for at in strips::<T, S>(own.len()) {
            for correlation in load(simd, &own[at..]) {
                best.offer(score.of(correlation, Pack::splat(simd, T::ONE)));
            }
        }
        best.place()
    }

    /// Takes the newest direction out of the residual, and finds the next atom.
    #[inline(always)]
    fn deflate<S: Simd>(&mut self, simd: S, coordinate: T) -> Option<usize> {
        let (correlations, factor) = (self.correlations.col_mut(0), Pack::splat(simd, -coordinate));
        let score = Scorer::new(simd, self.pursuit.selection, self.span.least_distance);
        let mut best = Best::new(simd);
        self.span.sweep(
            simd,
            #[inline(always)]
            |at, direction, distance| {
                let mut strip = load(simd, &correlations[at..]);
                for k in 0..STRIP {
                    strip[k] = direction[k].mul_add(factor, strip[k]);
                    best.offer(score.of(strip[k], distance[k]));
                }
                store(strip, &mut correlations[at..]);
            },
        );
        best.place()
    }
}

struct Scorer<T: Real, S: Simd> {
    selection: Selection,
    least_distance: Pack<T, S>,
    least_square: Pack<T, S>,
    barred: Pack<T, S>,
}

impl<T: Real, S: Simd> Scorer<T, S> {
    #[inline(always)]
    fn new(simd: S, selection: Selection, least_distance: T) -> Self {
        Self {
            selection,
            least_distance: Pack::splat(simd, least_distance),
            least_square: Pack::splat(simd, least_correlation::<T>() * least_correlation()),
            barred: Best::barred(simd),
        }
    }

    #[inline(always)]
    fn of(&self, correlation: Pack<T, S>, distance: Pack<T, S>) -> Pack<T, S> {
        let square = correlation * correlation;
        let score = match self.selection {
            Selection::Correlation => square,
            Selection::Residual => square / distance,
        };
        let score = square.if_above(self.least_square, score, self.barred);
        distance.if_above(self.least_distance, score, self.barred)
    }
}
