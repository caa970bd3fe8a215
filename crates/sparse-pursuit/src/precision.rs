//! What rounding lets a coder tell apart. Atoms and signals are at unit length here.

use kernel_core::Real;

/// Below this, the correlation of an atom with a residual is rounding.
#[inline(always)]
pub(crate) fn least_correlation<T: Real>() -> T {
    T::EPSILON * T::of(64.0)
}

/// The squared distance under which an atom counts as inside the span of others. It is the machine
/// epsilon to the power of 2/3, which leaves the distance a third of its digits.
#[inline(always)]
pub(crate) fn least_distance<T: Real>() -> T {
    T::of(if is_single::<T>() { 2.42e-5 } else { 3.67e-11 })
}

pub(crate) const fn is_single<T>() -> bool {
    size_of::<T>() == size_of::<f32>()
}

/// The error in a squared residual, after `count` subtractions.
#[inline(always)]
pub(crate) fn rounding<T: Real>(count: usize) -> T {
    T::EPSILON * T::count(4 + count)
}

/// The residual of a signal of `length`, of whose square `count` atoms leave this `share`.
pub(crate) fn residual<T: Real>(count: usize, share: T, length: T) -> T {
    if share > rounding(count) { share.sqrt() * length } else { T::ZERO }
}

/// Whether a residual is more than the rounding of the signal itself, and yet so short that atoms
/// which count as inside the span might have shortened it.
pub(crate) fn is_unresolved<T: Real>(count: usize, residual: T, length: T) -> bool {
    residual > T::of(8.0) * rounding::<T>(count) * length
        && residual < T::of(2.0) * least_distance::<T>().sqrt() * length
}
