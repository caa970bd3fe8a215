//! The translation-invariant wavelet kernel.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::kernel::{Panels, Prepared, Tiles};
use crate::linalg::zeros;
use crate::{Columns, ColumnsMut, Gaussian, Kernel, Real, Result, View, check, dispatch};

/// The frequency of the Morlet wavelet under a Gaussian of unit deviation.
const FREQUENCY: f64 = 1.75;

/// The kernel of Zhang, Zhou and Jiao: k(x, y) = Π_d h((x_d − y_d) / width), with the Morlet
/// wavelet h(t) = cos(1.75 t) exp(−t² / 2).
///
/// By default the width is such that near samples look as they do to the default [`Gaussian`].
/// Until the kernel is fitted, [`eval`](Kernel::eval) takes an open width as 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Morlet {
    /// The dilation, in the units of the data, or `None` to choose it from them.
    pub width: Option<f64>,
}

impl Morlet {
    /// The kernel with this dilation.
    pub fn with_width(width: f64) -> Self {
        Self { width: Some(width) }
    }

    fn envelope(&self) -> Gaussian {
        Gaussian::with_width(2.0 * self.width.unwrap_or(1.0).powi(2))
    }

    fn frequency(&self) -> f64 {
        FREQUENCY / self.width.unwrap_or(1.0)
    }

    /// The cosine and the sine of each coordinate's phase, in turn.
    fn phases<T: Real>(&self, samples: View<T>) -> DMatrix<T> {
        let (frequency, mut phases) =
            (self.frequency(), zeros(2 * samples.nrows(), samples.ncols()));
        for index in 0..samples.ncols() {
            for (pair, x) in phases.col_mut(index).chunks_exact_mut(2).zip(samples.col(index)) {
                // Far from the origin, the rounding of the phase is an angle that matters.
                let phase = frequency * x.wide();
                let (sin, cos) = phase.sin_cos();
                let (rest_sin, rest_cos) = frequency.mul_add(x.wide(), -phase).sin_cos();
                pair[0] = T::of(cos * rest_cos - sin * rest_sin);
                pair[1] = T::of(sin * rest_cos + cos * rest_sin);
            }
        }
        phases
    }
}

impl<T: Real> Kernel<T> for Morlet {
    fn eval(&self, x: &[T], y: &[T]) -> T {
        let frequency = T::of(self.frequency());
        let waves = x.iter().zip(y).map(|(&x, &y)| (frequency * (x - y)).cos());
        waves.fold(self.envelope().eval(x, y), |product, wave| product * wave)
    }

    fn diagonal(&self, _: &[T]) -> T {
        T::ONE
    }

    fn fit(&self, samples: View<T>) -> Result<Self> {
        let width = match self.width {
            Some(width) => width,
            // Near 0, h(t) is exp(−(1 + 1.75²) t² / 2).
            None => {
                let gamma = Gaussian::default().fit(samples)?.gamma();
                ((1.0 + FREQUENCY * FREQUENCY) / (2.0 * gamma)).sqrt()
            }
        };
        check::positive("the Morlet kernel's width", width)?;
        let fitted = Self::with_width(width);
        fitted.envelope().fit(samples)?;
        Ok(fitted)
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        let (envelope, phases) = (self.envelope().prepare(samples), self.phases(samples));
        Box::new(Waves { kernel: *self, envelope, phases: Panels::new(&phases) })
    }
}

/// cos(a − b) = cos a cos b + sin a sin b, so the tiles need no trigonometry.
struct Waves<T: Real> {
    kernel: Morlet,
    envelope: Box<dyn Prepared<T>>,
    phases: Panels<T>,
}

impl<T: Real> Prepared<T> for Waves<T> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        /// Coordinates are taken this many at a time, so that their part of the panel stays in cache.
        const STRIP: usize = 8;
        let (envelope, phases) = (self.envelope.against(others), self.kernel.phases(others));
        Box::new(move |rows, columns, mut out| {
            envelope(rows.clone(), columns.clone(), out.whole_mut());
            let panel = self.phases.panel(&rows);
            dispatch!(|_simd| for start in (0..others.nrows()).step_by(STRIP) {
                for (place, other) in columns.clone().enumerate() {
                    let (values, other) = (out.col_mut(place), phases.col(other));
                    for coordinate in start..others.nrows().min(start + STRIP) {
                        let (cos, sin) = (other[2 * coordinate], other[2 * coordinate + 1]);
                        let own =
                            panel.col(2 * coordinate).iter().zip(panel.col(2 * coordinate + 1));
                        for (value, (&own_cos, &own_sin)) in values.iter_mut().zip(own) {
                            *value *= own_cos * cos + own_sin * sin;
                        }
                    }
                }
            });
        })
    }
}
