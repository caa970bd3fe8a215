//! Kernels under scikit-learn's names, and back.

use kdict_pipeline::AnyKernel;
use kernel_core::{
    Band, ChiSquared, Error, Gaussian, Intersection, Laplacian, Linear, Morlet, Polynomial,
    Precomputed, Result, Wavelet, WaveletKernel, check,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::params::Params;

/// The values of `kernel`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KernelName {
    #[default]
    Linear,
    /// The linear kernel on samples of unit length.
    Cosine,
    #[serde(alias = "polynomial")]
    Poly,
    #[serde(alias = "gaussian")]
    Rbf,
    Laplacian,
    #[serde(alias = "chi-squared")]
    Chi2,
    Intersection,
    Wavelet,
    Morlet,
    Precomputed,
}

/// The entries of `kernel_params`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KernelParams {
    wavelet: Option<Wavelet>,
    level: Option<i32>,
    band: Option<Band>,
    normalised: Option<bool>,
    width: Option<f64>,
}

/// What `gamma=None` means under a kernel exp(−gamma · distance).
#[derive(Clone, Copy, PartialEq)]
pub enum OpenGamma {
    ScikitLearn,
    FromData,
}

impl Params {
    /// The kernel for samples of `features` values.
    pub fn kernel(&self, features: usize, open: OpenGamma) -> Result<AnyKernel> {
        self.gamma.iter().try_for_each(|&gamma| check::positive("gamma", gamma))?;
        let features = features as f64;
        let width = |default: f64| {
            self.gamma.map(f64::recip).or((open == OpenGamma::ScikitLearn).then_some(default))
        };
        let own = self.kernel_params.clone().unwrap_or_default();
        Ok(match self.kernel {
            KernelName::Linear | KernelName::Cosine => Linear.into(),
            KernelName::Poly if self.degree.fract() != 0.0 || self.degree < 1.0 => {
                return Err(Error::setting("degree", self.degree, "a whole number from 1"));
            }
            KernelName::Poly => {
                let gamma = self.gamma.unwrap_or(features.recip());
                Polynomial::new(self.degree as u32).gamma(gamma).offset(self.coef0).into()
            }
            KernelName::Rbf => Gaussian { width: width(features) }.into(),
            KernelName::Laplacian => Laplacian { width: width(features) }.into(),
            KernelName::Chi2 => ChiSquared { width: width(1.0) }.into(),
            KernelName::Intersection => Intersection.into(),
            KernelName::Wavelet => AnyKernel::Wavelet(WaveletKernel {
                wavelet: own.wavelet.unwrap_or_default(),
                level: own.level,
                band: own.band.unwrap_or_default(),
                normalised: own.normalised.unwrap_or(true),
            }),
            KernelName::Morlet => Morlet { width: own.width }.into(),
            KernelName::Precomputed => Precomputed.into(),
        })
    }
}

/// The parameters that give a fitted kernel.
pub fn params_of(kernel: &AnyKernel) -> Value {
    match kernel {
        AnyKernel::Gaussian(it) => json!({"kernel": KernelName::Rbf, "gamma": it.gamma()}),
        AnyKernel::Laplacian(it) => json!({"kernel": KernelName::Laplacian, "gamma": it.gamma()}),
        AnyKernel::ChiSquared(it) => json!({"kernel": KernelName::Chi2, "gamma": it.gamma()}),
        AnyKernel::Polynomial(Polynomial { degree, gamma, offset }) => {
            json!({"kernel": KernelName::Poly, "gamma": gamma, "degree": degree, "coef0": offset})
        }
        AnyKernel::Wavelet(it) => json!({"kernel": KernelName::Wavelet, "kernel_params": it}),
        AnyKernel::Morlet(it) => json!({"kernel": KernelName::Morlet, "kernel_params": it}),
        other => json!({"kernel": other.name()}),
    }
}
