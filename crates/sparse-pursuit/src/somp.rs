//! Simultaneous orthogonal matching pursuit in the Gram domain, a step at a time.

use kernel_core::simd::{Pack, Simd};
use kernel_core::{Columns, DMatrix, Real, Result, View, check, dispatch};

use crate::padded::{Padded, STRIP};
use crate::precision::{least_correlation, least_distance, residual};
use crate::span::Span;
use crate::strip::{Best, Strip, load, store, strips};
use crate::{AtomGram, JointCode, Pursuit, Selection, Stop};

impl Pursuit {
    /// SOMP on the signals with these inner products with the atoms, a column each, and lengths.
    /// It solves Eq. 16 of the NLDD paper greedily.
    pub fn somp_gram<T: Real>(
        &self,
        gram: &AtomGram<T>,
        correlations: &impl Columns<T>,
        lengths: &[T],
    ) -> Result<JointCode<T>> {
        Ok(Somp::new(*self, gram, correlations.whole(), lengths)?.run())
    }
}

/// A SOMP in progress. Signals are held in units of the longest one's length.
pub(crate) struct Somp<'a, T: Real> {
    pursuit: Pursuit,
    gram: &'a AtomGram<T>,
    span: Span<T>,
    lengths: &'a [T],
    unit: T,
    /// The unit atoms' correlations with each signal's residual.
    correlations: Padded<T>,
    /// Their sums over the signals: of magnitudes or of squares, by the selection rule.
    sums: Padded<T>,
    /// What is added to each atom's score.
    bonus: Padded<T>,
    /// The signals' coordinates along each of the span's directions in turn.
    coordinates: Vec<T>,
    /// The signals' squared lengths in all, and what is left of that.
    energy: (T, T),
    /// Set once the pursuit is over; the inner `None` is for running out of atoms.
    ended: Option<Option<Stop>>,
}

impl<'a, T: Real> Somp<'a, T> {
    pub(crate) fn new(
        pursuit: Pursuit,
        gram: &'a AtomGram<T>,
        given: View<T>,
        lengths: &'a [T],
    ) -> Result<Self> {
        pursuit.validate()?;
        check::size("correlations per signal", gram.count(), given.nrows())?;
        check::size("signal lengths", given.ncols(), lengths.len())?;
        check::at_least_one("the number of signals", lengths.len())?;
        check::finite("correlations", &given)?;
        lengths.iter().try_for_each(|it| check::non_negative("a signal's length", it.wide()))?;

        let unit = lengths.iter().fold(T::SMALLEST, |longest, &length| longest.max(length));
        let mut correlations = Padded::zeros(gram.count(), lengths.len());
        let inverse = unit.recip();
        dispatch!(|_simd| for signal in 0..lengths.len() {
            let given = given.col(signal).iter().zip(gram.factors());
            for (own, (&given, &factor)) in correlations.col_mut(signal).iter_mut().zip(given) {
                *own = given * factor * inverse;
            }
        });
        let energy = lengths.iter().map(|&length| (length / unit).powi(2)).sum();
        let mut span = Span::new(gram.count());
        span.clear(gram);
        Ok(Self {
            pursuit,
            gram,
            span,
            lengths,
            unit,
            correlations,
            sums: Padded::zeros(gram.count(), 1),
            bonus: Padded::zeros(gram.count(), 1),
            coordinates: Vec::new(),
            energy: (energy, energy),
            ended: None,
        })
    }

    /// Sets what is added to each atom's score in the steps to come.
    pub(crate) fn set_bonus(&mut self, bonus: impl Iterator<Item = T>) {
        let unit = match self.pursuit.selection {
            Selection::Correlation => self.unit.recip(),
            Selection::Residual => self.unit.powi(-2),
        };
        for (own, bonus) in self.bonus.col_mut(0).iter_mut().zip(bonus) {
            *own = bonus * unit;
        }
    }

    pub(crate) fn run(mut self) -> JointCode<T> {
        // Each step chooses a new atom, so there is at most one for each.
        while self.ended.is_none() {
            self.prepare();
            self.choose();
        }
        self.finish()
    }

    /// The costly half of a step, which the bonus plays no part in: decides whether to go on, and
    /// brings the correlations up to date.
    pub(crate) fn prepare(&mut self) {
        let (total, left) = self.energy;
        let share = if total > T::ZERO { left / total } else { T::ZERO };
        let stop = self.pursuit.stop(self.span.chosen.len(), share, total.sqrt() * self.unit);
        self.ended = self.ended.or(stop.map(Some));
        if self.ended.is_none() {
            dispatch!(|simd| self.update_sums(simd));
        }
    }

    /// The other half: chooses one more atom, unless the pursuit is over.
    pub(crate) fn choose(&mut self) -> Option<usize> {
        if self.ended.is_some() {
            return None;
        }
        let Some(atom) = dispatch!(|simd| self.best(simd)) else {
            self.ended = Some(None);
            return None;
        };
        let inverse = self.span.push(atom);
        for signal in 0..self.lengths.len() {
            let coordinate = self.correlations.col(signal)[atom] * inverse;
            self.coordinates.push(coordinate);
            self.energy.1 -= coordinate * coordinate;
        }
        Some(atom)
    }

    /// Takes the newest direction, if any, out of every residual, and sums the new correlations.
    /// Those are Eq. 21, so the residuals of Eq. 18 to 20 are never formed.
    #[inline(always)]
    fn update_sums<S: Simd>(&mut self, simd: S) {
        let (rows, stride) = (self.correlations.rows(), self.correlations.stride());
        let (correlations, sums) = (self.correlations.values_mut(), self.sums.col_mut(0));
        let (selection, zero) = (self.pursuit.selection, Pack::splat(simd, T::ZERO));
        if self.span.chosen.is_empty() {
            for at in strips::<T, S>(rows) {
                let mut sum = [zero; STRIP];
                for column in correlations.chunks_exact(stride) {
                    accumulate(selection, &mut sum, load(simd, &column[at..]));
                }
                store(sum, &mut sums[at..]);
            }
            return;
        }
        let newest = &self.coordinates[self.coordinates.len() - self.lengths.len()..];
        self.span.sweep(
            simd,
            self.gram,
            #[inline(always)]
            |at, direction, _| {
                let mut sum = [zero; STRIP];
                for (column, &coordinate) in correlations.chunks_exact_mut(stride).zip(newest) {
                    let (mut strip, factor) =
                        (load(simd, &column[at..]), Pack::splat(simd, -coordinate));
                    for k in 0..STRIP {
                        strip[k] = direction[k].mul_add(factor, strip[k]);
                    }
                    store(strip, &mut column[at..]);
                    accumulate(selection, &mut sum, strip);
                }
                store(sum, &mut sums[at..]);
            },
        );
    }

    #[inline(always)]
    fn best<S: Simd>(&self, simd: S) -> Option<usize> {
        let (selection, least) = (self.pursuit.selection, least_correlation::<T>());
        let least = if selection == Selection::Residual { least * least } else { least };
        let least_sum = Pack::splat(simd, least * T::count(self.lengths.len()));
        let least_distance = Pack::splat(simd, least_distance());
        let (mut best, barred) = (Best::new(simd), Best::barred(simd));
        for at in strips::<T, S>(self.sums.rows()) {
            let sum = load(simd, &self.sums.col(0)[at..]);
            let distance = load(simd, &self.span.distances.col(0)[at..]);
            let bonus = load(simd, &self.bonus.col(0)[at..]);
            for k in 0..STRIP {
                let gain = match selection {
                    Selection::Correlation => sum[k],
                    Selection::Residual => sum[k] / distance[k],
                };
                let score = sum[k].if_above(least_sum, gain + bonus[k], barred);
                best.offer(distance[k].if_above(least_distance, score, barred));
            }
        }
        best.place()
    }

    pub(crate) fn finish(mut self) -> JointCode<T> {
        let (signals, count) = (self.lengths.len(), self.span.chosen.len());
        let mut explained = vec![T::ZERO; signals];
        for coordinates in self.coordinates.chunks_exact(signals) {
            explained.iter_mut().zip(coordinates).for_each(|(sum, &it)| *sum += it * it);
        }
        let residual_of = |(&length, explained): (&T, T)| {
            let energy = (length / self.unit).powi(2).max(T::SMALLEST);
            residual(count, T::ONE - explained / energy, length)
        };
        let residuals: Vec<T> = self.lengths.iter().zip(explained).map(residual_of).collect();
        let total = residuals.iter().map(|&it| it * it).sum::<T>().sqrt();
        let length = self.energy.0.sqrt() * self.unit;
        let stop =
            self.ended.flatten().unwrap_or_else(|| self.pursuit.exhausted(count, total, length));
        self.span.to_weights(self.gram, &mut self.coordinates, signals, self.unit);
        let weights = DMatrix::from_vec(signals, count, self.coordinates);
        JointCode { atoms: self.span.chosen, weights, residuals, stop }
    }
}

#[inline(always)]
fn accumulate<T: Real, S: Simd>(selection: Selection, sum: &mut Strip<T, S>, strip: Strip<T, S>) {
    for k in 0..STRIP {
        sum[k] = match selection {
            Selection::Correlation => sum[k] + strip[k].abs(),
            Selection::Residual => strip[k].mul_add(strip[k], sum[k]),
        };
    }
}
