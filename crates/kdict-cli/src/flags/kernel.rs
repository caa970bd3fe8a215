//! The choice of kernel.

use std::ops::RangeInclusive;

use clap::Args;
use kdict_pipeline::{KernelName, KernelSpec};
use kernel_core::{Band, Grid, Wavelet};

use super::{named, non_negative, positive};

#[derive(Args)]
#[command(next_help_heading = "Kernel")]
pub struct KernelFlags {
    /// gaussian, matern, laplacian, chi-squared, intersection, linear, cosine, polynomial, wavelet
    /// or morlet [default: gaussian, or a mix for the default model on a table]
    #[arg(long, value_name = "NAME", value_parser = named::<KernelName>)]
    kernel: Option<KernelName>,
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
    levels: Option<RangeInclusive<i32>>,
    /// The wavelet's band: approximation, detail or diagonal [default: approximation]
    #[arg(long, value_name = "BAND")]
    band: Option<Band>,
    /// The wavelet's grid: fixed, or averaged over its positions so that the origin has no effect
    /// [default: fixed, but averaged where fit chooses the levels]
    #[arg(long, value_name = "GRID", value_parser = named::<Grid>)]
    grid: Option<Grid>,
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
    pub fn spec(&self) -> KernelSpec {
        let Self { kernel: name, gamma, width, degree, offset, band, raw, grid, .. } = *self;
        let (wavelet, levels) = (self.wavelet.clone(), self.levels.clone());
        let normalised = raw.then_some(false);
        KernelSpec { name, gamma, width, degree, offset, wavelet, levels, band, normalised, grid }
    }
}
