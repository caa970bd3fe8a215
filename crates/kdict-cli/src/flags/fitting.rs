//! The flags of every command that fits a model.

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use kdict::Selection;
use kdict_pipeline::Spec;
use kernel_core::preprocess::Step;
use kernel_core::{Landmarks, Route, Sampler};
use serde_json::{Value, json};

use super::{KernelFlags, count, named};

#[derive(Clone, Copy, ValueEnum)]
pub enum Float {
    #[value(alias = "single", alias = "float32", alias = "32")]
    F32,
    #[value(alias = "double", alias = "float64", alias = "64")]
    F64,
}

#[derive(Args)]
#[command(next_help_heading = "Fitting")]
pub struct FittingFlags {
    /// Steps before the kernel, in order: standardise, unit-length, pca=K, whiten=K, or none
    /// [default: a table is standardised, unless you set the kernel's scale]
    #[arg(long, value_name = "STEP,...", value_parser = steps)]
    preprocess: Option<Steps>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The precision of the arithmetic and of the model
    #[arg(long, value_name = "TYPE", default_value = "f64", ignore_case = true)]
    pub precision: Float,
    /// The memory budget beside the data, such as 2GiB. Past it, landmarks take over [default:
    /// half of what the machine or container allows]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<u64>,
    /// Approximate the kernel with up to this many landmarks
    #[arg(long, value_name = "N", value_parser = count)]
    landmarks: Option<usize>,
    /// How landmarks are drawn: pivoted-cholesky or uniform [default: pivoted-cholesky]
    #[arg(long, value_name = "NAME", value_parser = named::<Sampler>, requires = "landmarks")]
    sampler: Option<Sampler>,
    /// Never use landmarks
    #[arg(long, conflicts_with = "landmarks")]
    exact: bool,
}

#[derive(Clone)]
struct Steps(Vec<Step>);

fn steps(text: &str) -> Result<Steps, &'static str> {
    let step = |text: &str| match text.trim().split_once('=').unwrap_or((text.trim(), "")) {
        ("standardise" | "standardize", "") => Ok(Step::Standardise),
        ("unit-length", "") => Ok(Step::UnitLength),
        (name @ ("pca" | "whiten"), components) => Ok(Step::Pca {
            components: count(components).map_err(|_| "expected a count, as in pca=50")?,
            whiten: name == "whiten",
            centre: true,
        }),
        _ => Err("expected none, or a list of standardise, unit-length, pca=K and whiten=K"),
    };
    let steps = if text == "none" { Ok(Vec::new()) } else { text.split(',').map(step).collect() };
    steps.map(Steps)
}

pub fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = text.parse::<ByteSize>().ok().filter(|&size| size >= ByteSize::mb(1));
    bytes.map(|size| size.0).ok_or("expected 1MB or more, with a unit, such as 500MB or 2GiB")
}

impl FittingFlags {
    pub fn spec(&self, kernel: &KernelFlags) -> Spec {
        let preprocess = self.preprocess.clone().map(|steps| steps.0);
        let (kernel, route, memory, seed) = (kernel.spec(), self.route(), self.memory, self.seed);
        Spec { kernel, preprocess, route, memory, seed, ..Spec::default() }
    }

    /// What a model remembers of these flags.
    pub fn record(&self) -> Value {
        json!({"seed": self.seed, "route": self.route()})
    }

    fn route(&self) -> Route {
        match self.landmarks {
            Some(count) => {
                Route::Landmarks(Landmarks::new(count).sampler(self.sampler.unwrap_or_default()))
            }
            None if self.exact => Route::Exact,
            None => Route::Automatic,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Dictionary")]
pub struct DictionaryFlags {
    /// The most atoms in the dictionary, or in each class's [default: 100, or chosen]
    #[arg(long, value_name = "N", value_parser = count)]
    pub atoms: Option<usize>,
    /// The most atoms in a code [default: a tenth of them, up to 30]
    #[arg(long, value_name = "N", value_parser = count)]
    pub sparsity: Option<usize>,
    /// Rounds of coding and updating [default: 10]
    #[arg(long, value_name = "N", value_parser = count)]
    pub iterations: Option<usize>,
    /// How pursuit picks the next atom: correlation or residual [default: correlation]
    #[arg(long, value_name = "RULE", value_parser = named::<Selection>)]
    pub selection: Option<Selection>,
}

impl DictionaryFlags {
    pub fn add_to(&self, spec: Spec) -> Spec {
        let Self { atoms, sparsity, iterations, selection } = *self;
        Spec { atoms, sparsity, iterations, selection, ..spec }
    }
}
