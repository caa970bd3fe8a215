//! The span of the chosen atoms, which OMP and SOMP both grow by Gram-Schmidt in the Gram domain.

use kernel_core::Real;
use kernel_core::simd::{Pack, Simd, add_scaled, scale};

use crate::AtomGram;
use crate::padded::{Padded, STRIP};

/// A few packs that a loop handles together.
pub(crate) type Strip<T, S> = [Pack<T, S>; STRIP];

#[inline(always)]
pub(crate) fn load<T: Real, S: Simd>(simd: S, values: &[T]) -> Strip<T, S> {
    let values = &values[..STRIP * Pack::<T, S>::LEN];
    let mut strip = [Pack::splat(simd, T::ZERO); STRIP];
    for k in 0..STRIP {
        strip[k] = Pack::load(simd, &values[k * Pack::<T, S>::LEN..]);
    }
    strip
}

#[inline(always)]
pub(crate) fn store<T: Real, S: Simd>(strip: Strip<T, S>, values: &mut [T]) {
    let values = &mut values[..STRIP * Pack::<T, S>::LEN];
    for k in 0..STRIP {
        strip[k].store(&mut values[k * Pack::<T, S>::LEN..]);
    }
}

/// Where the strips of a padded column of `rows` start.
#[inline(always)]
pub(crate) fn strips<T: Real, S: Simd>(rows: usize) -> impl Iterator<Item = usize> {
    let width = STRIP * Pack::<T, S>::LEN;
    (0..rows / width).map(move |index| index * width)
}

pub(crate) struct Span<'a, T: Real> {
    pub(crate) gram: &'a AtomGram<T>,
    pub(crate) chosen: Vec<usize>,
    /// Each unit atom's squared distance from the span.
    pub(crate) distances: Padded<T>,
    /// The distance under which an atom counts as inside the span.
    pub(crate) least_distance: T,
    /// Column t: every atom's coordinate along the span's t-th orthonormal direction.
    directions: Padded<T>,
    /// The chosen atoms' own coordinates: a Cholesky factor, packed by rows, with its diagonal
    /// inverted.
    triangle: Vec<T>,
    spare: Padded<T>,
}

impl<'a, T: Real> Span<'a, T> {
    pub(crate) fn new(gram: &'a AtomGram<T>) -> Self {
        let column = Padded::zeros(gram.count(), 1);
        let mut span = Self {
            gram,
            chosen: Vec::new(),
            distances: column.clone(),
            least_distance: T::EPSILON.powf(T::of(2.0 / 3.0)),
            directions: column.clone(),
            triangle: Vec::new(),
            spare: column,
        };
        span.clear();
        span
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.chosen.clear();
        self.triangle.clear();
        for (distance, &factor) in self.distances.col_mut(0).iter_mut().zip(&self.gram.factors) {
            *distance = if factor > T::ZERO { T::ONE } else { T::ZERO };
        }
    }

    /// Chooses `atom`, and returns one over its distance from the span so far.
    /// [`sweep`](Self::sweep) must follow before the next one is chosen.
    #[inline(always)]
    pub(crate) fn push(&mut self, atom: usize) -> T {
        let inverse = self.distances.col(0)[atom].sqrt().recip();
        for step in 0..self.chosen.len() {
            self.triangle.push(self.directions.col(step)[atom]);
        }
        self.triangle.push(inverse);
        self.chosen.push(atom);
        self.distances.col_mut(0)[atom] = T::ZERO;
        inverse
    }

    /// Computes the newest direction and the distances that it leaves, and hands each strip of both
    /// to `visit` while they are in registers.
    #[inline(always)]
    pub(crate) fn sweep<S: Simd>(
        &mut self,
        simd: S,
        mut visit: impl FnMut(usize, Strip<T, S>, Strip<T, S>),
    ) {
        let step = self.chosen.len() - 1;
        let own = &self.triangle[step * (step + 1) / 2..];
        let inverse = Pack::splat(simd, own[step]);
        let products = self.gram.column(self.chosen[step], self.spare.col_mut(0));
        self.directions.grow(step + 1);
        let (rows, stride) = (self.directions.rows(), self.directions.stride());
        let (earlier, newest) = self.directions.values_mut().split_at_mut(step * stride);
        let distances = self.distances.col_mut(0);

        for at in strips::<T, S>(rows) {
            let mut direction = load(simd, &products[at..]);
            for (column, &coordinate) in earlier.chunks_exact(stride).zip(own) {
                let (column, factor) = (load(simd, &column[at..]), Pack::splat(simd, -coordinate));
                for k in 0..STRIP {
                    direction[k] = column[k].mul_add(factor, direction[k]);
                }
            }
            let mut distance = load(simd, &distances[at..]);
            for k in 0..STRIP {
                direction[k] = direction[k] * inverse;
                distance[k] = distance[k] - direction[k] * direction[k];
            }
            store(direction, &mut newest[at..]);
            store(distance, &mut distances[at..]);
            visit(at, direction, distance);
        }
    }

    /// Turns coordinates along the directions into weights of the chosen atoms, by back
    /// substitution (Eq. 23). `values` has a run of `signals` for each direction, in units of `unit`.
    pub(crate) fn to_weights(&self, values: &mut [T], signals: usize, unit: T) {
        for (step, &atom) in self.chosen.iter().enumerate().rev() {
            let own = &self.triangle[step * (step + 1) / 2..][..=step];
            let (earlier, weights) = values[..(step + 1) * signals].split_at_mut(step * signals);
            let rescale = unit * self.gram.factors[atom];
            if let [weight] = weights {
                *weight *= own[step];
                earlier.iter_mut().zip(own).for_each(|(value, &own)| *value -= own * *weight);
                *weight *= rescale;
            } else {
                scale(weights, own[step]);
                for (values, &own) in earlier.chunks_exact_mut(signals).zip(own) {
                    add_scaled(values, -own, weights);
                }
                scale(weights, rescale);
            }
        }
    }
}

/// The largest of a column of scores that is offered pack by pack, and its first place.
pub(crate) struct Best<T: Real, S: Simd> {
    simd: S,
    scores: Pack<T, S>,
    /// Places are negated, so that the first is the largest.
    places: Pack<T, S>,
    next: Pack<T, S>,
}

impl<T: Real, S: Simd> Best<T, S> {
    /// The score of an atom that must not be chosen.
    #[inline(always)]
    pub(crate) fn barred(simd: S) -> Pack<T, S> {
        Pack::splat(simd, -T::LARGEST)
    }

    #[inline(always)]
    pub(crate) fn new(simd: S) -> Self {
        let next = Pack::load(simd, &std::array::from_fn::<T, 16, _>(|lane| -T::count(lane)));
        Self { simd, scores: Self::barred(simd), places: next, next }
    }

    #[inline(always)]
    pub(crate) fn offer(&mut self, scores: Pack<T, S>) {
        self.places = scores.if_above(self.scores, self.next, self.places);
        self.scores = self.scores.max(scores);
        self.next = self.next - Pack::splat(self.simd, T::count(Pack::<T, S>::LEN));
    }

    /// The winner, unless all were barred.
    #[inline(always)]
    pub(crate) fn place(&self) -> Option<usize> {
        let top = self.scores.largest();
        let beaten = Pack::splat(self.simd, top);
        let first = beaten.if_above(self.scores, Self::barred(self.simd), self.places).largest();
        (top > -T::LARGEST).then(|| -first.wide() as usize)
    }
}
