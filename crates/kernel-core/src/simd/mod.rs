//! Vector instructions, chosen at run time, for both precisions from one body.
//!
//! Inside [`dispatch!`](crate::dispatch) the compiler may use the best instruction set of the
//! machine. Plain element-wise loops vectorise by themselves; reductions use [`Pack`]. Whatever
//! the body calls must be `#[inline(always)]`, or it is compiled without those instructions.

mod pack;
mod slices;

pub use pack::{Lanes, Pack};
#[doc(hidden)]
pub use pulp;
pub use pulp::Simd;
pub use slices::{add_combination, add_scaled, dot, length, scale, softmax, sum};

/// Runs `|simd| body` with the best instruction set of this machine. See [`simd`](crate::simd).
#[macro_export]
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {{
        use $crate::simd::pulp::Arch;
        match Arch::new() {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Arch::V4($simd) => $crate::dispatch!(@ $simd, $body),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Arch::V3($simd) => $crate::dispatch!(@ $simd, $body),
            #[cfg(target_arch = "aarch64")]
            Arch::Neon($simd) => $crate::dispatch!(@ $simd, $body),
            _ => {
                let $simd = $crate::simd::pulp::Scalar::new();
                $crate::dispatch!(@ $simd, $body)
            }
        }
    }};
    (@ $simd:ident, $body:expr) => {
        $crate::simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}
