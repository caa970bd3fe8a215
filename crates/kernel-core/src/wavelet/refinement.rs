//! Exact values of φ and ψ, by the matrix products of Daubechies and Lagarias.
//!
//! For `t` in `[0, 1)` let `v(t) = (φ(t), φ(t + 1), …)`. The two-scale relation says that
//! `v(t) = T[d] v(2t − d)`, where `d` is the first binary digit of `t`. A double has finitely many
//! digits, so the recursion ends at `v(0)`, the fixed point of `T[0]`.

use std::f64::consts::SQRT_2;

/// The longest filter, which bounds the buffers on the stack.
pub(super) const MAX_TAPS: usize = 64;

/// Columns are padded to a multiple of this, so that products run without a remainder loop.
const CHUNK: usize = 8;

/// A point of the line, split into its whole part and its first 128 binary digits.
///
/// Only points within 2⁻⁷⁵ of zero have more digits, and those move φ by less than rounding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dyadic {
    pub cell: f64,
    digits: u128,
}

impl Dyadic {
    pub fn new(x: f64) -> Self {
        // `x - x.floor()` would round for negative x, and φ is rough enough to notice.
        let bits = x.to_bits();
        let mantissa = i128::from((bits & ((1 << 52) - 1)) | (1 << 52));
        let signed = if x < 0.0 { -mantissa } else { mantissa };
        let digits = match ((bits >> 52) & 0x7ff) as i32 - 1075 + 128 {
            _ if x == 0.0 => 0,
            128.. => 0,
            shift @ 0.. => signed << shift,
            shift => signed >> (-shift).min(127),
        };
        // Adding zero turns −0 into 0, so that equal cells have equal bits.
        Self { cell: x.floor() + 0.0, digits: digits as u128 }
    }
}

/// A small square matrix, by padded columns.
#[derive(Clone)]
struct Step {
    width: usize,
    entries: Vec<f64>,
}

impl Step {
    fn from_fn(width: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let rows = width.next_multiple_of(CHUNK);
        let padded = |i, j| if i < width { entry(i, j) } else { 0.0 };
        Self { width, entries: (0..rows * width).map(|n| padded(n % rows, n / rows)).collect() }
    }

    /// The two-scale relation of `filter`, for points whose first digit is `digit`.
    fn two_scale(filter: &[f64], digit: usize) -> Self {
        let tap = |n: Option<usize>| n.and_then(|n| filter.get(n)).copied().unwrap_or(0.0);
        // √2 times its rounded inverse is not 1, and the steps of Haar should be exactly ±1.
        let gain = if filter.len() == 2 { 1.0 / filter[0].abs() } else { SQRT_2 };
        Self::from_fn(filter.len() - 1, |i, j| gain * tap((2 * i + digit).checked_sub(j)))
    }

    fn rows(&self) -> usize {
        self.width.next_multiple_of(CHUNK)
    }

    fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.entries.chunks_exact(self.rows())
    }

    #[inline(always)]
    fn apply(&self, vector: &[f64], out: &mut [f64]) {
        let chunks = self.rows() / CHUNK;
        let entries = self.entries.as_chunks::<CHUNK>().0;
        for (chunk, out) in out.as_chunks_mut::<CHUNK>().0[..chunks].iter_mut().enumerate() {
            let mut sum = [0.0; CHUNK];
            for (j, weight) in vector[..self.width].iter().enumerate() {
                let column = &entries[j * chunks + chunk];
                sum = std::array::from_fn(|i| sum[i] + weight * column[i]);
            }
            *out = sum;
        }
    }

    fn times(&self, right: &Self) -> Self {
        let mut product = right.clone();
        for (out, column) in product.entries.chunks_exact_mut(self.rows()).zip(right.columns()) {
            self.apply(column, out);
        }
        product
    }

    fn squared(&self, times: usize) -> Self {
        (0..times).fold(self.clone(), |power, _| power.times(&power))
    }
}

/// The tables that evaluate one wavelet.
pub(super) struct Refinement {
    low: [Step; 2],
    high: [Step; 2],
    /// The product of the eight steps that each byte spells.
    bytes: Vec<Step>,
    at_zero: [f64; MAX_TAPS],
}

impl Refinement {
    pub fn new(low_pass: &[f64], high_pass: &[f64]) -> Self {
        let low = [0, 1].map(|digit| Step::two_scale(low_pass, digit));
        let high = [0, 1].map(|digit| Step::two_scale(high_pass, digit));
        let mut bytes = low.to_vec();
        for _ in 0..3 {
            bytes = bytes.iter().flat_map(|a| bytes.iter().map(|b| a.times(b))).collect();
        }
        let limit = low[0].squared(11);
        let column = &limit.entries[..limit.width];
        let sum: f64 = column.iter().sum();
        let at_zero = std::array::from_fn(|i| column.get(i).map_or(0.0, |value| value / sum));
        Self { low, high, bytes, at_zero }
    }

    /// Whether long products forget the vector that they start from, as they do when φ is
    /// continuous. Every pattern of digits with a period of eight is tried.
    pub fn converges(&self) -> bool {
        self.bytes.iter().all(|step| {
            let limit = step.squared(7);
            let first = &limit.entries[..limit.rows()];
            limit.columns().all(|other| other.iter().zip(first).all(|(a, b)| (a - b).abs() < 1e-6))
        })
    }

    /// Writes `φ(t + i)` to `scaling[i]` and `ψ(t + i)` to `wavelet[i]`, where `t` is the
    /// fraction of `point`. Either may be empty.
    pub fn evaluate(&self, point: Dyadic, scaling: &mut [f64], wavelet: &mut [f64]) {
        let (first, rest) = ((point.digits >> 127) as usize, point.digits << 1);
        let (mut vector, mut next) = (&mut self.at_zero.clone(), &mut [0.0; MAX_TAPS]);
        for &byte in &rest.to_le_bytes()[rest.trailing_zeros() as usize / 8..] {
            self.bytes[usize::from(byte)].apply(vector, next);
            std::mem::swap(&mut vector, &mut next);
        }
        for (steps, out) in [(&self.low, scaling), (&self.high, wavelet)] {
            if !out.is_empty() {
                steps[first].apply(vector, next);
                out.copy_from_slice(&next[..out.len()]);
            }
        }
    }
}
