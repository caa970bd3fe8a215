//! Vector loops over padded columns.

use kernel_core::Real;
use kernel_core::simd::{Pack, Simd};

use crate::padded::STRIP;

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

/// `strip` plus the strip at `at` of each column, times its weight.
#[inline(always)]
pub(crate) fn add_columns<'a, T: Real, S: Simd>(
    simd: S,
    mut strip: Strip<T, S>,
    terms: impl Iterator<Item = (T, &'a [T])>,
    at: usize,
) -> Strip<T, S> {
    for (weight, column) in terms {
        let (column, weight) = (load(simd, &column[at..]), Pack::splat(simd, weight));
        for k in 0..STRIP {
            strip[k] = column[k].mul_add(weight, strip[k]);
        }
    }
    strip
}

/// Where the strips of a padded column of `rows` start.
#[inline(always)]
pub(crate) fn strips<T: Real, S: Simd>(rows: usize) -> impl Iterator<Item = usize> {
    let width = STRIP * Pack::<T, S>::LEN;
    (0..rows / width).map(move |index| index * width)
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
