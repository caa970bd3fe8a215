//! The choice of kernel.

use std::ops::RangeInclusive;

use anyhow::Result;
use clap::{Args, ValueEnum};
use kdict_pipeline::AnyKernel;
use kernel_core::{
    Band, ChiSquared, Gaussian, Intersection, Laplacian, Linear, Morlet, Polynomial, Wavelet,
    WaveletKernel,
};

use super::{Misuse, no_effect, non_negative, positive};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Name {
    #[value(alias = "rbf")]
    Gaussian,
    Linear,
    #[value(alias = "poly")]
    Polynomial,
    Laplacian,
    #[value(alias = "chi2")]
    ChiSquared,
    Intersection,
    Wavelet,
    Morlet,
}

#[derive(Args)]
#[command(next_help_heading = "Kernel")]
pub struct KernelFlags {
    /// The kernel
    #[arg(long, value_name = "NAME", default_value = "gaussian", ignore_case = true)]
    kernel: Name,
    /// G in the Gaussian exp(-G d²) or the polynomial (G x·y + C)^D, as in scikit-learn
    /// [default: from the data]
    #[arg(long, value_name = "G", value_parser = positive, allow_negative_numbers = true)]
    gamma: Option<f64>,
    /// W in exp(-d²/W), in place of --gamma; the Morlet kernel's dilation
    #[arg(long, value_name = "W", value_parser = positive, allow_negative_numbers = true)]
    #[arg(conflicts_with = "gamma")]
    width: Option<f64>,
    /// The polynomial's degree [default: 3]
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u32).range(1..=64))]
    degree: Option<u32>,
    /// The polynomial's constant [default: 1]
    #[arg(long, alias = "coef0", value_name = "C", value_parser = non_negative)]
    #[arg(allow_negative_numbers = true)]
    offset: Option<f64>,
    /// The wavelet: haar, dbN, symN or coifN [default: db4]
    #[arg(long, value_name = "NAME")]
    wavelet: Option<Wavelet>,
    /// The wavelet's level, or for pca a range such as -2..1; larger is coarser [default: from
    /// the data]
    #[arg(long, alias = "level", value_name = "J", value_parser = levels)]
    #[arg(allow_hyphen_values = true)]
    pub levels: Option<RangeInclusive<i32>>,
    /// The wavelet's band: approximation, detail or diagonal [default: approximation]
    #[arg(long, value_name = "BAND")]
    band: Option<Band>,
    /// Do not scale the wavelet kernel to a unit diagonal
    #[arg(long)]
    raw: bool,
}

fn levels(text: &str) -> Result<RangeInclusive<i32>, &'static str> {
    let (finest, coarsest) = text.split_once("..").unwrap_or((text, text));
    match (finest.parse(), coarsest.trim_start_matches('=').parse()) {
        (Ok(finest), Ok(coarsest)) if finest <= coarsest => Ok(finest..=coarsest),
        _ => Err("expected a level, or a rising range such as -2..1"),
    }
}

impl KernelFlags {
    /// Refuses the flags of other kernels, and a range of levels unless `several` are allowed.
    pub fn check(&self, several: bool) -> Result<()> {
        use Name::{ChiSquared, Gaussian, Laplacian, Morlet, Polynomial, Wavelet};
        let flags: [(&str, bool, &[Name]); 8] = [
            ("--gamma", self.gamma.is_some(), &[Gaussian, Laplacian, ChiSquared, Polynomial]),
            ("--width", self.width.is_some(), &[Gaussian, Laplacian, ChiSquared, Morlet]),
            ("--degree", self.degree.is_some(), &[Polynomial]),
            ("--offset", self.offset.is_some(), &[Polynomial]),
            ("--wavelet", self.wavelet.is_some(), &[Wavelet]),
            ("--levels", self.levels.is_some(), &[Wavelet]),
            ("--band", self.band.is_some(), &[Wavelet]),
            ("--raw", self.raw, &[Wavelet]),
        ];
        let name = |it: &Name| it.to_possible_value().unwrap_or_default().get_name().to_owned();
        for (flag, set, kernels) in flags {
            let others = kernels.iter().map(name).collect::<Vec<_>>().join(" or ");
            let context =
                format!("on the {} kernel; it needs --kernel {others}", name(&self.kernel));
            no_effect(flag, set && !kernels.contains(&self.kernel), context)?;
        }
        if !several && self.levels.as_ref().is_some_and(|levels| levels.start() != levels.end()) {
            return Err(Misuse("only pca takes a range of --levels; give one level".into()).into());
        }
        Ok(())
    }

    /// The kernel for samples whose squared length is about `scale`, and at the finest level.
    pub fn kernel(&self, scale: usize) -> AnyKernel {
        let width = self.width.or(self.gamma.map(f64::recip));
        match self.kernel {
            Name::Gaussian => Gaussian { width }.into(),
            Name::Linear => Linear.into(),
            Name::Polynomial => Polynomial::new(self.degree.unwrap_or(3))
                .gamma(self.gamma.unwrap_or(1.0 / scale as f64))
                .offset(self.offset.unwrap_or(1.0))
                .into(),
            Name::Laplacian => Laplacian { width }.into(),
            Name::ChiSquared => ChiSquared { width }.into(),
            Name::Intersection => Intersection.into(),
            Name::Morlet => Morlet { width }.into(),
            Name::Wavelet => AnyKernel::Wavelet(WaveletKernel {
                wavelet: self.wavelet.clone().unwrap_or_default(),
                level: self.levels.as_ref().map(|levels| *levels.start()),
                band: self.band.unwrap_or_default(),
                normalised: !self.raw,
            }),
        }
    }

    /// Whether the flags say nothing in the units of the data, and the kernel takes any sign.
    pub fn is_unit_free(&self) -> bool {
        let signed = !matches!(self.kernel, Name::ChiSquared | Name::Intersection);
        signed && self.gamma.is_none() && self.width.is_none() && self.levels.is_none()
    }
}
