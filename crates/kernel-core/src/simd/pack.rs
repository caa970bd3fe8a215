//! One vector register of either precision.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use pulp::Simd;

/// Declares [`Lanes`] and maps each operation to its two spellings in `pulp`.
macro_rules! lanes {
    ($($name:ident($($arg:ident: $kind:ty),*) -> $out:ty = $narrow:ident | $wide:ident;)*) => {
        /// The vector operations of one precision. Use them through [`Pack`].
        pub trait Lanes: Pod {
            #[doc(hidden)]
            type Raw<S: Simd>: Pod;
            #[doc(hidden)]
            type Mask<S: Simd>: Copy;
            $(#[doc(hidden)] fn $name<S: Simd>(simd: S, $($arg: $kind),*) -> $out;)*
        }

        impl Lanes for f32 {
            type Raw<S: Simd> = S::f32s;
            type Mask<S: Simd> = S::m32s;
            $(#[inline(always)]
            fn $name<S: Simd>(simd: S, $($arg: $kind),*) -> $out { simd.$narrow($($arg),*) })*
        }

        impl Lanes for f64 {
            type Raw<S: Simd> = S::f64s;
            type Mask<S: Simd> = S::m64s;
            $(#[inline(always)]
            fn $name<S: Simd>(simd: S, $($arg: $kind),*) -> $out { simd.$wide($($arg),*) })*
        }
    };
}

type Raw<T, S> = <T as Lanes>::Raw<S>;

lanes! {
    lanes_splat(a: Self) -> Raw<Self, S> = splat_f32s | splat_f64s;
    lanes_load(a: &[Self]) -> Raw<Self, S> = partial_load_f32s | partial_load_f64s;
    lanes_store(a: &mut [Self], b: Raw<Self, S>) -> () = partial_store_f32s | partial_store_f64s;
    lanes_add(a: Raw<Self, S>, b: Raw<Self, S>) -> Raw<Self, S> = add_f32s | add_f64s;
    lanes_sub(a: Raw<Self, S>, b: Raw<Self, S>) -> Raw<Self, S> = sub_f32s | sub_f64s;
    lanes_mul(a: Raw<Self, S>, b: Raw<Self, S>) -> Raw<Self, S> = mul_f32s | mul_f64s;
    lanes_div(a: Raw<Self, S>, b: Raw<Self, S>) -> Raw<Self, S> = div_f32s | div_f64s;
    lanes_min(a: Raw<Self, S>, b: Raw<Self, S>) -> Raw<Self, S> = min_f32s | min_f64s;
    lanes_max(a: Raw<Self, S>, b: Raw<Self, S>) -> Raw<Self, S> = max_f32s | max_f64s;
    lanes_abs(a: Raw<Self, S>) -> Raw<Self, S> = abs_f32s | abs_f64s;
    lanes_sqrt(a: Raw<Self, S>) -> Raw<Self, S> = sqrt_f32s | sqrt_f64s;
    lanes_sum(a: Raw<Self, S>) -> Self = reduce_sum_f32s | reduce_sum_f64s;
    lanes_largest(a: Raw<Self, S>) -> Self = reduce_max_f32s | reduce_max_f64s;
    lanes_mul_add(a: Raw<Self, S>, b: Raw<Self, S>, c: Raw<Self, S>) -> Raw<Self, S>
        = mul_add_e_f32s | mul_add_e_f64s;
    lanes_above(a: Raw<Self, S>, b: Raw<Self, S>) -> Self::Mask<S>
        = greater_than_f32s | greater_than_f64s;
    lanes_select(mask: Self::Mask<S>, a: Raw<Self, S>, b: Raw<Self, S>) -> Raw<Self, S>
        = select_f32s | select_f64s;
}

/// As many numbers as one register holds, with element-wise arithmetic.
#[derive(Clone, Copy)]
pub struct Pack<T: Lanes, S: Simd> {
    simd: S,
    raw: T::Raw<S>,
}

/// Methods that map packs to a pack, lane by lane.
macro_rules! lane_by_lane {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident),*) = $lanes:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $vis fn $name(self, $($arg: Self),*) -> Self {
            Self { simd: self.simd, raw: T::$lanes(self.simd, self.raw, $($arg.raw),*) }
        }
    )*};
}

impl<T: Lanes, S: Simd> Pack<T, S> {
    /// How many numbers a pack holds. It divides 16.
    pub const LEN: usize = size_of::<T::Raw<S>>() / size_of::<T>();

    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self { simd, raw: T::lanes_splat(simd, value) }
    }

    /// The first [`LEN`](Self::LEN) of `values`, which must be that long.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        Self { simd, raw: bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..Self::LEN])) }
    }

    /// Writes the first [`LEN`](Self::LEN) of `values`, which must be that long.
    #[inline(always)]
    pub fn store(self, values: &mut [T]) {
        values[..Self::LEN].copy_from_slice(bytemuck::cast_slice(std::slice::from_ref(&self.raw)));
    }

    /// As many of `values` as there are and fit, then zeros.
    #[inline(always)]
    pub fn load_some(simd: S, values: &[T]) -> Self {
        Self { simd, raw: T::lanes_load(simd, values) }
    }

    /// Writes as many lanes as `values` has room for.
    #[inline(always)]
    pub fn store_some(self, values: &mut [T]) {
        T::lanes_store(self.simd, values, self.raw);
    }

    lane_by_lane! {
        /// The smaller of the two.
        pub fn min(other) = lanes_min;
        /// The larger of the two.
        pub fn max(other) = lanes_max;
        /// The absolute value.
        pub fn abs() = lanes_abs;
        /// The square root.
        pub fn sqrt() = lanes_sqrt;
        /// `self * factor + term`, fused where the machine can.
        pub fn mul_add(factor, term) = lanes_mul_add;
    }

    /// `yes` in the lanes where `self > bound`, and `no` in the others.
    #[inline(always)]
    pub fn if_above(self, bound: Self, yes: Self, no: Self) -> Self {
        let mask = T::lanes_above(self.simd, self.raw, bound.raw);
        Self { simd: self.simd, raw: T::lanes_select(self.simd, mask, yes.raw, no.raw) }
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> T {
        T::lanes_sum(self.simd, self.raw)
    }

    /// The largest lane.
    #[inline(always)]
    pub fn largest(self) -> T {
        T::lanes_largest(self.simd, self.raw)
    }
}

macro_rules! operators {
    ($($operator:ident::$name:ident = $lanes:ident),*) => {$(
        impl<T: Lanes, S: Simd> $operator for Pack<T, S> {
            type Output = Self;
            lane_by_lane! { fn $name(other) = $lanes; }
        }
    )*};
}

operators!(Add::add = lanes_add, Sub::sub = lanes_sub, Mul::mul = lanes_mul, Div::div = lanes_div);
