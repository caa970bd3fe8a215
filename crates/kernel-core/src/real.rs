//! The two precisions.

use crate::linalg::Backend;
use crate::simd::Lanes;

/// `f32` or `f64`.
pub trait Real:
    nalgebra::RealField + bytemuck::Pod + Default + std::iter::Sum + Lanes + Backend
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The gap between 1 and the next larger number.
    const EPSILON: Self;
    /// The smallest positive normal number.
    const SMALLEST: Self;
    /// The largest finite number.
    const LARGEST: Self;

    /// The nearest number to `value`.
    fn of(value: f64) -> Self;

    /// The same number as an `f64`.
    fn wide(self) -> f64;

    /// A count as a number.
    #[inline(always)]
    fn count(count: usize) -> Self {
        Self::of(count as f64)
    }

    /// The exponential, within a few units in the last place, in a form that vectorises inside
    /// [`dispatch!`](crate::dispatch). It gives 0 in place of subnormal results, and saturates
    /// near the largest number.
    fn fast_exp(self) -> Self;
}

/// 1/n! for n from 0.
const TAYLOR: [f64; 13] = {
    let mut terms = [1.0; 13];
    let mut n = 1;
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    terms
};

/// ln 2 in two parts. The first is so short that its multiples are exact in both precisions.
const LN_2: (f64, f64) = (0.693_359_375, -2.121_944_400_546_905_8e-4);

macro_rules! real {
    ($float:ident, degree: $degree:literal, range: $range:literal) => {
        impl Real for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: Self = $float::EPSILON;
            const SMALLEST: Self = $float::MIN_POSITIVE;
            const LARGEST: Self = $float::MAX;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn fast_exp(self) -> Self {
                const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
                // Adding this rounds to an integer and leaves its biased exponent in the low bits.
                const ROUND: $float =
                    ((3_u64 << (FRACTION_BITS - 1)) + $float::MAX_EXP as u64 - 1) as $float;

                let x = if self > $range { $range } else { self };
                let rounded = x.mul_add(std::$float::consts::LOG2_E, ROUND);
                let power = rounded - ROUND;
                let rest = power.mul_add(Self::of(-LN_2.1), power.mul_add(Self::of(-LN_2.0), x));
                let mut series = Self::of(TAYLOR[$degree]);
                for n in (0..$degree).rev() {
                    series = series.mul_add(rest, Self::of(TAYLOR[n]));
                }
                let value = series * $float::from_bits(rounded.to_bits() << FRACTION_BITS);
                if self < -$range { 0.0 } else { value }
            }
        }
    };
}

real!(f32, degree: 7, range: 87.0);
real!(f64, degree: 12, range: 708.0);
