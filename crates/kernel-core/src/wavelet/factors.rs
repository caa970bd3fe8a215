//! The function values at each coordinate of each sample, from which all else is multiplied.

use nalgebra::DMatrix;

use super::refinement::{Dyadic, MAX_TAPS};
use super::{Band, WaveletKernel};
use crate::linalg::zeros;
use crate::{Columns, Real, View, parallel};

/// Where every shift of ψ vanishes, one is given this value, so that the point has a direction.
const LEAST_WAVELET: f64 = 1e-15;

/// Samples in the feature space of a [`WaveletKernel`], in factored form.
///
/// Φ(x) is the sample's [scale](Self::scale) times the tensor product of its coordinates'
/// [values](Self::values). In the detail band the products of φ alone are left out.
#[derive(Clone, Debug)]
pub struct Factors<T: Real> {
    support: usize,
    detail: bool,
    cells: DMatrix<f64>,
    values: DMatrix<T>,
    scales: Vec<T>,
}

impl<T: Real> Factors<T> {
    /// Evaluates the functions of a fitted `kernel` at `samples`, on the fixed grid.
    pub fn new(kernel: &WaveletKernel, samples: View<T>) -> Self {
        const VALUES_PER_JOB: usize = 1024;
        let (features, count) = samples.shape();
        let (width, least) = (kernel.functions_per_coordinate(), features.max(1));
        let mut cells = zeros(least, count);
        let mut values = zeros(least * width, count);
        let mut scales = vec![T::ZERO; count];
        let job = VALUES_PER_JOB.div_ceil(least);
        let jobs = (cells.as_mut_slice().chunks_mut(job * least))
            .zip(values.as_mut_slice().chunks_mut(job * least * width))
            .zip(scales.chunks_mut(job));
        parallel::map(jobs.enumerate(), |(index, ((cells, values), scales))| {
            let each = cells.chunks_mut(least).zip(values.chunks_mut(least * width)).zip(scales);
            for (sample, ((cells, values), scale)) in (index * job..).zip(each) {
                *scale = T::of(factorise(kernel, samples.col(sample), cells, values));
            }
        });
        let (support, detail) = (kernel.wavelet.support(), kernel.band == Band::Detail);
        Self { support, detail, cells, values, scales }
    }

    /// ⌊2^(−level) x⌋ for each coordinate x of a sample.
    #[inline(always)]
    pub fn cells(&self, sample: usize) -> &[f64] {
        self.cells.col(sample)
    }

    /// For each coordinate in turn, a unit vector along the functions with shifts k = cell,
    /// cell − 1, and so on. In the detail band those of φ are followed by those of ψ.
    #[inline(always)]
    pub fn values(&self, sample: usize) -> &[T] {
        self.values.col(sample)
    }

    /// The factor that gives a sample its length.
    #[inline(always)]
    pub fn scale(&self, sample: usize) -> T {
        self.scales[sample]
    }

    /// The kernel's value on one of these samples and one of `others`.
    pub(super) fn kernel_value(&self, sample: usize, others: &Self, other: usize) -> T {
        let (support, width) = (self.support, self.support * (1 + usize::from(self.detail)));
        let xs = self.cells(sample).iter().zip(self.values(sample).chunks_exact(width));
        let ys = others.cells(other).iter().zip(others.values(other).chunks_exact(width));
        let (mut product, mut detail) = (T::ONE, T::ZERO);
        for ((x_cell, x), (y_cell, y)) in xs.zip(ys) {
            let shift = x_cell - y_cell;
            if shift.abs() >= support as f64 {
                return T::ZERO;
            }
            let first = overlap(&x[..support], &y[..support], shift);
            if self.detail {
                detail = grow_detail(
                    detail,
                    product,
                    first,
                    overlap(&x[support..], &y[support..], shift),
                );
            }
            product *= first;
        }
        (if self.detail { detail } else { product }) * self.scale(sample) * others.scale(other)
    }
}

/// Σ_k f(x − k) f(y − k), from the values at x and y, where x is `shift` cells above y.
#[inline(always)]
pub(super) fn overlap<T: Real>(x: &[T], y: &[T], shift: f64) -> T {
    let (upper, lower) = if shift > 0.0 { (x, y) } else { (y, x) };
    let shared = upper.get(shift.abs() as usize..).unwrap_or_default();
    shared.iter().zip(lower).fold(T::ZERO, |sum, (&a, &b)| sum + a * b)
}

/// Takes one more coordinate into Π(φ + ψ) − Πφ, whose second term so far is `product`.
/// Unlike the subtraction, this loses no digits.
#[inline(always)]
pub(super) fn grow_detail<T: Real>(detail: T, product: T, scaling: T, wavelet: T) -> T {
    detail * (scaling + wavelet) + product * wavelet
}

/// Fills the cells and values of one sample, and returns its scale.
fn factorise<T: Real>(
    kernel: &WaveletKernel,
    sample: &[T],
    cells: &mut [f64],
    values: &mut [T],
) -> f64 {
    let (refinement, unit) = (kernel.wavelet.refinement(), kernel.cells_per_unit());
    let width = kernel.functions_per_coordinate();
    let scalings = if kernel.band == Band::Diagonal { 0 } else { kernel.wavelet.support() };
    let squared = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();

    let buffer = &mut [0.0; 2 * MAX_TAPS][..width];
    let (mut log_length, mut product, mut detail) = (0.0, 1.0, 0.0);
    for ((x, cell), values) in sample.iter().zip(cells).zip(values.chunks_exact_mut(width)) {
        let point = Dyadic::new(x.wide() * unit);
        let (scaling, wavelet) = buffer.split_at_mut(scalings);
        refinement.evaluate(point, scaling, wavelet);
        if !wavelet.is_empty() && squared(wavelet) < LEAST_WAVELET.powi(2) {
            wavelet[0] = LEAST_WAVELET;
        }
        let (low, high) = (squared(scaling), squared(wavelet));
        let shrink = (low + high).sqrt().recip();
        *cell = point.cell;
        for (value, exact) in values.iter_mut().zip(&*buffer) {
            *value = T::of(exact * shrink);
        }
        if !kernel.normalised {
            log_length += ((low + high).log2() - f64::from(kernel.level.unwrap_or(0))) / 2.0;
        }
        let share = shrink * shrink;
        detail = grow_detail(detail, product, low * share, high * share);
        product *= low * share;
    }
    match (kernel.normalised, kernel.band) {
        (false, _) => log_length.exp2(),
        (true, Band::Detail) => detail.sqrt().recip(),
        (true, _) => 1.0,
    }
}
