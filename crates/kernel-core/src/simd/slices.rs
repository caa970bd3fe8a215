//! Vectorised arithmetic on slices.

use super::{Pack, Simd};
use crate::{Real, dispatch};

/// The inner product, over the length of the shorter slice.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let len = a.len().min(b.len());
    dispatch!(|simd| dot_with(simd, &a[..len], &b[..len]))
}

#[inline(always)]
fn dot_with<T: Real, S: Simd>(simd: S, a: &[T], b: &[T]) -> T {
    let lanes = Pack::<T, S>::LEN;
    // Four sums hide the latency of the additions.
    let mut sums = [Pack::splat(simd, T::ZERO); 4];
    let (a, b) = (a.chunks_exact(4 * lanes), b.chunks_exact(4 * lanes));
    let rest = a.remainder().chunks(lanes).zip(b.remainder().chunks(lanes));
    for (a, b) in a.zip(b) {
        for (k, sum) in sums.iter_mut().enumerate() {
            let at = k * lanes;
            *sum = Pack::load(simd, &a[at..]).mul_add(Pack::load(simd, &b[at..]), *sum);
        }
    }
    for (a, b) in rest {
        sums[0] = Pack::load_some(simd, a).mul_add(Pack::load_some(simd, b), sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum()
}

/// The sum of the values.
pub fn sum<T: Real>(values: &[T]) -> T {
    dispatch!(|simd| sum_with(simd, values))
}

#[inline(always)]
fn sum_with<T: Real, S: Simd>(simd: S, values: &[T]) -> T {
    let packs = values.chunks_exact(Pack::<T, S>::LEN);
    let mut sum = Pack::load_some(simd, packs.remainder());
    for pack in packs {
        sum = sum + Pack::load(simd, pack);
    }
    sum.sum()
}

/// The Euclidean length, also of values so small that their squares underflow.
pub fn length<T: Real>(values: &[T]) -> T {
    let squared = dot(values, values);
    if squared >= T::SMALLEST / T::EPSILON {
        return squared.sqrt();
    }
    let boost = T::SMALLEST.sqrt().recip() / T::EPSILON;
    values.iter().map(|&value| (value * boost).powi(2)).sum::<T>().sqrt() / boost
}

/// Replaces each run of `classes` logits by its probabilities.
pub fn softmax<T: Real>(logits: &mut [T], classes: usize) {
    dispatch!(|_simd| {
        for run in logits.chunks_exact_mut(classes) {
            let top = run.iter().fold(run[0], |top, &value| if value > top { value } else { top });
            run.iter_mut().for_each(|value| *value -= top);
        }
        for value in logits.iter_mut() {
            *value = value.fast_exp();
        }
        for run in logits.chunks_exact_mut(classes) {
            let factor = run.iter().copied().sum::<T>().recip();
            run.iter_mut().for_each(|value| *value *= factor);
        }
    });
}

/// `values *= factor`.
pub fn scale<T: Real>(values: &mut [T], factor: T) {
    dispatch!(|_simd| for value in values {
        *value *= factor;
    });
}

/// `sum += factor * term`, over the length of the shorter slice.
pub fn add_scaled<T: Real>(sum: &mut [T], factor: T, term: &[T]) {
    let len = sum.len().min(term.len());
    add_terms(&mut sum[..len], [(factor, term)]);
}

/// `sum += Σ factor * term`, four terms to a pass over `sum`. No term may be shorter than `sum`.
pub fn add_combination<'a, T: Real>(sum: &mut [T], terms: impl IntoIterator<Item = (T, &'a [T])>) {
    let mut group = [(T::ZERO, &[][..]); 4];
    let mut filled = 0;
    terms.into_iter().for_each(|term| {
        group[filled] = term;
        filled = (filled + 1) % group.len();
        if filled == 0 {
            add_terms(sum, group);
        }
    });
    match group[..filled] {
        [a] => add_terms(sum, [a]),
        [a, b] => add_terms(sum, [a, b]),
        [a, b, c] => add_terms(sum, [a, b, c]),
        _ => {}
    }
}

fn add_terms<T: Real, const N: usize>(sum: &mut [T], terms: [(T, &[T]); N]) {
    dispatch!(|simd| add_terms_with(simd, sum, terms));
}

#[inline(always)]
fn add_terms_with<T: Real, S: Simd, const N: usize>(simd: S, sum: &mut [T], terms: [(T, &[T]); N]) {
    let (lanes, len) = (Pack::<T, S>::LEN, sum.len());
    let (mut factors, mut slices) = ([Pack::splat(simd, T::ZERO); N], [&[][..]; N]);
    for k in 0..N {
        (factors[k], slices[k]) = (Pack::splat(simd, terms[k].0), &terms[k].1[..len]);
    }
    let mut at = 0;
    while len - at >= lanes {
        let mut pack = Pack::load(simd, &sum[at..]);
        for k in 0..N {
            pack = Pack::load(simd, &slices[k][at..]).mul_add(factors[k], pack);
        }
        pack.store(&mut sum[at..]);
        at += lanes;
    }
    if at < len {
        let mut pack = Pack::load_some(simd, &sum[at..]);
        for k in 0..N {
            pack = Pack::load_some(simd, &slices[k][at..]).mul_add(factors[k], pack);
        }
        pack.store_some(&mut sum[at..]);
    }
}
