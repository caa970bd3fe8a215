//! A kernel, by name and settings.

use std::ops::RangeInclusive;

use kernel_core::{
    Band, ChiSquared, Gaussian, Grid, Intersection, Laplacian, Linear, Matern, Morlet, Polynomial,
    Precomputed, Result, Wavelet, WaveletKernel, check,
};
use serde::Deserialize;

use super::Idle;
use crate::AnyKernel;

/// The kernels that a user can name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the variants are those of `AnyKernel`")]
pub enum KernelName {
    #[default]
    #[serde(alias = "rbf")]
    Gaussian,
    Linear,
    /// The linear kernel on samples of unit length.
    Cosine,
    #[serde(alias = "poly")]
    Polynomial,
    Matern,
    Laplacian,
    #[serde(alias = "chi2")]
    ChiSquared,
    Intersection,
    Wavelet,
    Morlet,
    Precomputed,
}

/// What a user has said about the kernel. See [`Spec`](super::Spec).
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KernelSpec {
    /// By default Gaussian.
    pub name: Option<KernelName>,
    /// One over the width, or a polynomial's factor.
    pub gamma: Option<f64>,
    /// What a distance is divided by.
    pub width: Option<f64>,
    /// A polynomial's degree. By default 3.
    pub degree: Option<u32>,
    /// A polynomial's constant. By default 1.
    pub offset: Option<f64>,
    /// The wavelet. By default db4.
    pub wavelet: Option<Wavelet>,
    /// Its levels. Only MKPCA takes more than the first.
    pub levels: Option<RangeInclusive<i32>>,
    /// Its band.
    pub band: Option<Band>,
    /// Whether it is scaled to a unit diagonal, as it is by default.
    pub normalised: Option<bool>,
    /// Its grid. By default fixed, unless the default model is to weigh the levels.
    pub grid: Option<Grid>,
}

impl KernelSpec {
    /// The kernel for samples whose squared length is about `scale`.
    ///
    /// # Errors
    /// `Setting`, unless `gamma` is positive. Fitting the kernel checks the rest.
    pub fn resolve(&self, scale: usize) -> Result<AnyKernel> {
        self.gamma.iter().try_for_each(|&gamma| check::positive("gamma", gamma))?;
        let width = self.gamma.map(f64::recip).or(self.width);
        Ok(match self.name.unwrap_or_default() {
            KernelName::Gaussian => Gaussian { width }.into(),
            KernelName::Linear | KernelName::Cosine => Linear.into(),
            KernelName::Polynomial => Polynomial::new(self.degree.unwrap_or(3))
                .gamma(self.gamma.unwrap_or(1.0 / scale as f64))
                .offset(self.offset.unwrap_or(1.0))
                .into(),
            KernelName::Matern => Matern { width }.into(),
            KernelName::Laplacian => Laplacian { width }.into(),
            KernelName::ChiSquared => ChiSquared { width }.into(),
            KernelName::Intersection => Intersection.into(),
            KernelName::Wavelet => AnyKernel::Wavelet(WaveletKernel {
                wavelet: self.wavelet.clone().unwrap_or_default(),
                level: self.levels.as_ref().map(|levels| *levels.start()),
                band: self.band.unwrap_or_default(),
                normalised: self.normalised.unwrap_or(true),
                grid: self.grid.unwrap_or_default(),
            }),
            KernelName::Morlet => Morlet { width: self.width }.into(),
            KernelName::Precomputed => Precomputed.into(),
        })
    }

    /// Whether the user has chosen a kernel, by its name or by its width.
    pub(super) fn is_chosen(&self) -> bool {
        self.name.is_some() || self.gamma.or(self.width).is_some()
    }

    /// Whether it says nothing in the units of the data, and takes values of any sign.
    pub(super) fn is_unit_free(&self) -> bool {
        use KernelName::{ChiSquared, Intersection, Precomputed};
        !matches!(self.name, Some(ChiSquared | Intersection | Precomputed))
            && self.gamma.or(self.width).is_none()
            && self.levels.is_none()
    }

    /// The settings of other kernels.
    pub(super) fn idle(&self) -> impl Iterator<Item = Idle> {
        use KernelName::{ChiSquared, Gaussian, Laplacian, Matern, Morlet, Polynomial, Wavelet};
        let name = self.name.unwrap_or_default();
        let fades = matches!(name, Gaussian | Matern | Laplacian | ChiSquared);
        let (polynomial, wavelet) = (name == Polynomial, name == Wavelet);
        [
            (
                "gamma",
                self.gamma.is_some() && !fades && !polynomial,
                "gaussian, matern, laplacian, chi-squared or polynomial",
            ),
            (
                "width",
                self.width.is_some() && !fades && name != Morlet,
                "gaussian, matern, laplacian, chi-squared or morlet",
            ),
            ("degree", self.degree.is_some() && !polynomial, "polynomial"),
            ("offset", self.offset.is_some() && !polynomial, "polynomial"),
            ("wavelet", self.wavelet.is_some() && !wavelet, "wavelet"),
            ("levels", self.levels.is_some() && !wavelet, "wavelet"),
            ("band", self.band.is_some() && !wavelet, "wavelet"),
            ("grid", self.grid.is_some() && !wavelet, "wavelet"),
            ("normalised", self.normalised.is_some() && !wavelet, "wavelet"),
        ]
        .into_iter()
        .filter_map(|(setting, idle, values)| {
            idle.then_some(Idle { setting, needs: "kernel", values })
        })
    }
}
