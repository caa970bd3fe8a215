//! Orthogonal matching pursuit in the Gram domain.

use kernel_core::simd::{Pack, Simd};
use kernel_core::{Real, dispatch};

use crate::padded::{Padded, STRIP};
use crate::precision::{least_correlation, least_distance, residual};
use crate::span::Span;
use crate::strip::{Best, load, store, strips};
use crate::{AtomGram, Code, Pursuit, Selection, Stop};

/// OMP on one signal after another, with its scratch space kept between them.
pub(crate) struct Omp<T: Real> {
    pursuit: Pursuit,
    span: Span<T>,
    /// The unit atoms' correlations with the residual of the signal at unit length.
    correlations: Padded<T>,
    /// That signal's coordinates along the span's directions.
    coordinates: Vec<T>,
}

impl<T: Real> Omp<T> {
    pub(crate) fn new(pursuit: Pursuit, atoms: usize) -> Self {
        let correlations = Padded::zeros(atoms, 1);
        Self { pursuit, span: Span::new(atoms), correlations, coordinates: Vec::new() }
    }

    pub(crate) fn code(&mut self, gram: &AtomGram<T>, correlations: &[T], length: T) -> Code<T> {
        let (residual, stop) = self.pursue(gram, correlations, length);
        let mut weights = self.coordinates.clone();
        self.span.to_weights(gram, &mut weights, 1, length);
        Code { atoms: self.span.chosen.clone(), weights, residual, stop }
    }

    /// Chooses the atoms, and returns the residual that they leave.
    pub(crate) fn pursue(
        &mut self,
        gram: &AtomGram<T>,
        correlations: &[T],
        length: T,
    ) -> (T, Stop) {
        dispatch!(|simd| self.pursue_with(simd, gram, correlations, length))
    }

    #[inline(always)]
    fn pursue_with<S: Simd>(
        &mut self,
        simd: S,
        gram: &AtomGram<T>,
        correlations: &[T],
        length: T,
    ) -> (T, Stop) {
        let mut best = self.start(simd, gram, correlations, length);
        // What is left of the signal's squared length.
        let mut share = T::ONE;
        // Each pass chooses a new atom, so there is at most one for each.
        let stop = loop {
            if let Some(stop) = self.pursuit.stop(self.coordinates.len(), share, length) {
                break Some(stop);
            }
            if let Some(&coordinate) = self.coordinates.last() {
                best = self.deflate(simd, gram, coordinate);
            }
            let Some(atom) = best else { break None };
            let coordinate = self.correlations.col(0)[atom] * self.span.push(atom);
            self.coordinates.push(coordinate);
            share -= coordinate * coordinate;
        };
        let count = self.coordinates.len();
        let residual = residual(count, share, length);
        (residual, stop.unwrap_or_else(|| self.pursuit.exhausted(count, residual, length)))
    }

    /// Takes in a signal, and finds its first atom.
    #[inline(always)]
    fn start<S: Simd>(
        &mut self,
        simd: S,
        gram: &AtomGram<T>,
        correlations: &[T],
        length: T,
    ) -> Option<usize> {
        self.span.clear(gram);
        self.coordinates.clear();
        let own = self.correlations.col_mut(0);
        gram.normalise(correlations, length, own);
        let mut best = Best::new(simd);
        let score = Scorer::new(simd, Selection::Correlation);
        for at in strips::<T, S>(own.len()) {
            for correlation in load(simd, &own[at..]) {
                best.offer(score.of(correlation, Pack::splat(simd, T::ONE)));
            }
        }
        best.place()
    }

    /// Takes the newest direction out of the residual, and finds the next atom.
    #[inline(always)]
    fn deflate<S: Simd>(&mut self, simd: S, gram: &AtomGram<T>, coordinate: T) -> Option<usize> {
        let (correlations, factor) = (self.correlations.col_mut(0), Pack::splat(simd, -coordinate));
        let score = Scorer::new(simd, self.pursuit.selection);
        let mut best = Best::new(simd);
        self.span.sweep(
            simd,
            gram,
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
    fn new(simd: S, selection: Selection) -> Self {
        Self {
            selection,
            least_distance: Pack::splat(simd, least_distance()),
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
