//! Kernels that sum a term over the coordinates.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::gaussian::{self, Centred};
use super::panels::Term;
use super::{Form, Kernel, Panels, Prepared, Tiles};
use crate::simd::{Pack, Simd};
use crate::{Columns, ColumnsMut, Error, Real, Result, View, check, dispatch};

/// How a kernel falls from 1 as t, the distance over the width, grows.
#[derive(Clone, Copy)]
pub(super) enum Falloff {
    /// exp(−t).
    Exponential,
    /// (1 + √t) exp(−√t).
    Matern,
}

impl Falloff {
    pub(super) fn at<T: Real>(self, t: T) -> T {
        match self {
            Self::Exponential => (-t).exp(),
            Self::Matern => (T::ONE + t.sqrt()) * (-t.sqrt()).exp(),
        }
    }

    /// Replaces each distance by its kernel value, in a form that vectorises.
    #[inline(always)]
    pub(super) fn apply<T: Real>(self, gamma: T, distances: &mut [T]) {
        match self {
            Self::Exponential => {
                for value in distances {
                    *value = (-gamma * *value).fast_exp();
                }
            }
            Self::Matern => {
                for value in distances {
                    let root = (gamma * *value).sqrt();
                    let decay = (-root).fast_exp();
                    // An infinite distance must give 0, not infinity times 0.
                    *value = if decay > T::ZERO { root * decay + decay } else { decay };
                }
            }
        }
    }
}

/// Declares a kernel that falls with distance / width, and the methods of [`Kernel`] that all share.
macro_rules! exponential_kernel {
    ($(#[$doc:meta])* $name:ident, $falloff:ident, $distance:ident, $mean_distance:expr, { $($methods:tt)* }) => {
        $(#[$doc])*
        ///
        /// By default the width is the mean of that distance between training samples. Until the
        /// kernel is fitted, [`eval`](Kernel::eval) takes an open width as 1.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            /// What the distance is divided by, or `None` to choose it from the data.
            pub width: Option<f64>,
        }

        impl $name {
            /// The kernel with this `width`.
            pub fn with_width(width: f64) -> Self {
                Self { width: Some(width) }
            }

            /// The kernel whose width is one over `gamma`.
            pub fn with_gamma(gamma: f64) -> Self {
                Self::with_width(1.0 / gamma)
            }

            /// One over the width.
            pub fn gamma(&self) -> f64 {
                1.0 / self.width.unwrap_or(1.0)
            }
        }

        impl<T: Real> Kernel<T> for $name {
            fn eval(&self, x: &[T], y: &[T]) -> T {
                Falloff::$falloff.at(T::of(self.gamma()) * $distance::total(x, y))
            }

            fn diagonal(&self, _: &[T]) -> T {
                T::ONE
            }

            fn fit(&self, samples: View<T>) -> Result<Self> {
                // Samples that are all equal have no scale, and any width serves.
                let chosen = || Some($mean_distance(samples)).filter(|mean| mean.is_normal() && *mean > 0.0);
                let width = self.width.or_else(chosen).unwrap_or(1.0);
                check::positive("the kernel's width (1/gamma)", width)?;
                if width < T::SMALLEST.wide() {
                    let allowed = format!("at least {:e} at this precision", T::SMALLEST.wide());
                    return Err(Error::setting("the kernel's width", format!("{width:e}"), allowed));
                }
                Ok(Self::with_width(width))
            }

            $($methods)*
        }
    };
}

exponential_kernel!(
    /// k(x, y) = exp(−‖x − y‖² / width).
    Gaussian, Exponential, Squared, gaussian::mean_squared_distance, {
    fn form(&self) -> Form<'_> {
        Form::Gaussian(*self)
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        euclidean(samples, self.gamma(), Falloff::Exponential)
    }
});

exponential_kernel!(
    /// The Matérn kernel of order 3/2: k(x, y) = (1 + r) exp(−r), where r² = ‖x − y‖² / width.
    /// It suits functions that are less smooth than the Gaussian kernel assumes.
    Matern, Matern, Squared, gaussian::mean_squared_distance, {
    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        euclidean(samples, self.gamma(), Falloff::Matern)
    }
});

fn euclidean<T: Real>(samples: View<T>, gamma: f64, falloff: Falloff) -> Box<dyn Prepared<T>> {
    // In few dimensions the differences cost less than a product's bookkeeping.
    if samples.nrows() <= 12 {
        Sums::<T, Squared>::prepare(samples, Some((gamma, falloff)))
    } else {
        Box::new(Centred::new(gamma, falloff, samples))
    }
}

exponential_kernel!(
    /// k(x, y) = exp(−‖x − y‖₁ / width).
    Laplacian, Exponential, Absolute, mean_distance::<T, Absolute>, {
    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        Sums::<T, Absolute>::prepare(samples, Some((self.gamma(), Falloff::Exponential)))
    }
});

exponential_kernel!(
    /// k(x, y) = exp(−Σ (xᵢ − yᵢ)² / (xᵢ + yᵢ) / width), for non-negative samples.
    ChiSquared, Exponential, Chi, mean_distance::<T, Chi>, {
    fn check(&self, samples: View<T>) -> Result<()> {
        refuse_negative("chi-squared", samples)
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        Sums::<T, Chi>::prepare(samples, Some((self.gamma(), Falloff::Exponential)))
    }
});

/// The histogram intersection k(x, y) = Σ min(xᵢ, yᵢ), for non-negative samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Intersection;

impl<T: Real> Kernel<T> for Intersection {
    fn eval(&self, x: &[T], y: &[T]) -> T {
        Smaller::total(x, y)
    }

    fn check(&self, samples: View<T>) -> Result<()> {
        refuse_negative("intersection", samples)
    }

    fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
        Sums::<T, Smaller>::prepare(samples, None)
    }
}

fn refuse_negative<T: Real>(kernel: &'static str, samples: View<T>) -> Result<()> {
    for sample in 0..samples.ncols() {
        if let Some(feature) = samples.col(sample).iter().position(|&value| value < T::ZERO) {
            let value = samples[(feature, sample)].wide();
            return Err(Error::Negative { kernel, feature, sample, value });
        }
    }
    Ok(())
}

/// The mean distance among up to 64 evenly spaced samples.
fn mean_distance<T: Real, F: Term>(samples: View<T>) -> f64 {
    let count = samples.ncols().min(64);
    let sample = |index: usize| samples.col(index * samples.ncols() / count);
    let pairs = (0..count).flat_map(|i| (0..i).map(move |j| (i, j)));
    let sum: f64 = pairs.map(|(i, j)| F::total(sample(i), sample(j)).wide()).sum();
    2.0 * sum / (count * count.saturating_sub(1)).max(1) as f64
}

/// Declares a [`Term`] from its formula on numbers and on packs.
macro_rules! term {
    ($name:ident, |$simd:ident, $sum:ident, $x:ident, $y:ident| $single:expr, $packed:expr) => {
        struct $name;

        impl Term for $name {
            #[inline(always)]
            fn single<T: Real>($x: T, $y: T) -> T {
                $single
            }

            #[inline(always)]
            fn add<T: Real, S: Simd>(
                $simd: S,
                $sum: Pack<T, S>,
                $x: Pack<T, S>,
                $y: Pack<T, S>,
            ) -> Pack<T, S> {
                $packed
            }
        }
    };
}

term!(Squared, |_simd, sum, x, y| (x - y) * (x - y), (x - y).mul_add(x - y, sum));
term!(Absolute, |_simd, sum, x, y| (x - y).abs(), sum + (x - y).abs());
term!(Smaller, |_simd, sum, x, y| x.min(y), sum + x.min(y));
// The floor under the divisor makes 0/0 count as 0.
term!(
    Chi,
    |simd, sum, x, y| (x - y) * (x - y) / (x + y).max(T::SMALLEST),
    sum + (x - y) * (x - y) / (x + y).max(Pack::splat(simd, T::SMALLEST))
);

/// The sum of `F`, or its falloff under a gamma.
struct Sums<T: Real, F> {
    panels: Panels<T>,
    falloff: Option<(f64, Falloff)>,
    term: PhantomData<fn() -> F>,
}

impl<T: Real, F: Term + 'static> Sums<T, F> {
    fn prepare(samples: View<T>, falloff: Option<(f64, Falloff)>) -> Box<dyn Prepared<T>> {
        Box::new(Self { panels: Panels::new(&samples), falloff, term: PhantomData })
    }
}

impl<T: Real, F: Term> Prepared<T> for Sums<T, F> {
    fn against<'a>(&'a self, others: View<'a, T>) -> Tiles<'a, T> {
        Box::new(move |rows, columns, mut out| {
            self.panels.sums::<F>(&rows, others.columns_range(columns), &mut out);
            if let Some((gamma, falloff)) = self.falloff {
                dispatch!(|_simd| for column in 0..out.ncols() {
                    falloff.apply(T::of(gamma), out.col_mut(column));
                });
            }
        })
    }
}
