//! The built-in kernels as one type.

use std::fmt;

use kernel_core::kernel::{Form, Prepared};
use kernel_core::{
    ChiSquared, Gaussian, Grid, Intersection, Kernel, Laplacian, LevelSum, Linear, Matern, Morlet,
    Polynomial, Precomputed, Real, Result, View, WaveletKernel,
};
use serde::{Deserialize, Serialize};

macro_rules! any_kernel {
    ($($variant:ident($kernel:ident) $name:literal,)*) => {
        /// Any built-in kernel: those that a model file can hold. Each converts with `into`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "name")]
        pub enum AnyKernel {
            $(#[doc = concat!("See [`", stringify!($kernel), "`].")]
            #[serde(rename = $name)]
            $variant($kernel),)*
        }

        $(impl From<$kernel> for AnyKernel {
            fn from(kernel: $kernel) -> Self {
                Self::$variant(kernel)
            }
        })*

        impl AnyKernel {
            /// The name that the model file and the command line use.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name,)* }
            }
        }

        impl<T: Real> Kernel<T> for AnyKernel {
            fn eval(&self, x: &[T], y: &[T]) -> T {
                match self { $(Self::$variant(kernel) => kernel.eval(x, y),)* }
            }

            fn diagonal(&self, x: &[T]) -> T {
                match self { $(Self::$variant(kernel) => kernel.diagonal(x),)* }
            }

            fn fit(&self, samples: View<T>) -> Result<Self> {
                match self { $(Self::$variant(kernel) => kernel.fit(samples).map(Self::$variant),)* }
            }

            fn check(&self, samples: View<T>) -> Result<()> {
                match self { $(Self::$variant(kernel) => kernel.check(samples),)* }
            }

            fn form(&self) -> Form<'_> {
                match self { $(Self::$variant(kernel) => Kernel::<T>::form(kernel),)* }
            }

            fn prepare(&self, samples: View<T>) -> Box<dyn Prepared<T>> {
                match self { $(Self::$variant(kernel) => kernel.prepare(samples),)* }
            }
        }
    };
}

any_kernel! {
    Linear(Linear) "linear",
    Polynomial(Polynomial) "polynomial",
    Gaussian(Gaussian) "gaussian",
    Matern(Matern) "matern",
    Laplacian(Laplacian) "laplacian",
    ChiSquared(ChiSquared) "chi-squared",
    Intersection(Intersection) "intersection",
    Wavelet(WaveletKernel) "wavelet",
    Levels(LevelSum) "levels",
    Morlet(Morlet) "morlet",
    Precomputed(Precomputed) "precomputed",
}

impl Default for AnyKernel {
    fn default() -> Self {
        Gaussian::default().into()
    }
}

impl AnyKernel {
    fn width_mut(&mut self) -> Option<&mut Option<f64>> {
        match self {
            Self::Gaussian(Gaussian { width })
            | Self::Matern(Matern { width })
            | Self::Laplacian(Laplacian { width })
            | Self::ChiSquared(ChiSquared { width })
            | Self::Morlet(Morlet { width }) => Some(width),
            _ => None,
        }
    }

    /// The width, if the kernel has one and it is not open.
    pub fn width(&self) -> Option<f64> {
        *self.clone().width_mut()?
    }

    /// Whether its width, or a wavelet's level, is left to be chosen.
    pub(crate) fn has_open_width(&self) -> bool {
        matches!(self, Self::Wavelet(WaveletKernel { level: None, .. }))
            || self.clone().width_mut().is_some_and(|width| width.is_none())
    }

    /// The fitted kernel with its width, or a wavelet's cell, doubled `octaves` times.
    pub(crate) fn widened(&self, octaves: i32) -> Self {
        let mut kernel = self.clone();
        if let Self::Wavelet(WaveletKernel { level: Some(level), .. }) = &mut kernel {
            *level += octaves;
        } else if let Some(Some(width)) = kernel.width_mut() {
            *width *= 2.0_f64.powi(octaves);
        }
        kernel
    }

    /// Whether it depends on x − y alone, and has a unit diagonal.
    pub(crate) fn is_stationary(&self) -> bool {
        matches!(self, Self::Gaussian(_) | Self::Matern(_) | Self::Laplacian(_))
    }
}

/// The name and the settings that are not open, to four digits.
impl fmt::Display for AnyKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::Morlet(Morlet { width: Some(width) }) => write!(f, ", width {}", rounded(*width)),
            Self::Polynomial(Polynomial { degree, gamma, offset }) => {
                write!(f, ", degree {degree}, gamma {}, offset {offset}", rounded(*gamma))
            }
            Self::Wavelet(WaveletKernel { wavelet, level, band, normalised, grid }) => {
                write!(f, " {wavelet}, {band} band{}", if *normalised { "" } else { ", raw" })?;
                f.write_str(if *grid == Grid::Averaged { ", averaged grid" } else { "" })?;
                level.map_or(Ok(()), |level| write!(f, ", level {level}"))
            }
            Self::Levels(sum) => write!(f, " of {}, {} in all", sum.wavelet, sum.weights.len()),
            _ => self.width().map_or(Ok(()), |width| {
                write!(f, ", width {} (gamma {})", rounded(width), rounded(width.recip()))
            }),
        }
    }
}

/// A number to four significant digits, for people to read.
pub fn rounded(value: f64) -> String {
    let short: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    let plain = short == 0.0 || (1e-4..1e7).contains(&short.abs());
    if plain { short.to_string() } else { format!("{short:e}") }
}
